//! A plugin below 1.5 caps Airflow below the provider's minimum, so the two cannot be installed together.

use std::sync::LazyLock;

use regex::Regex;

use super::list::Item;
use super::manifest::{Manifest, ManifestRole};
use super::packages::{PLUGIN, PLUGIN_BESIDE_PROVIDER, RAISED_PLUGIN};
use super::version::ReleaseNumber;
use crate::splice::Splice;

static CONSTRAINT: LazyLock<Regex> = LazyLock::new(|| {
    let clause = r"(?:(?:===?|[~<>!]=|[<>~^]) *|=)?\b[0-9][0-9a-z.*]*";
    Regex::new(&format!("(?-u){clause}(?: *, *{clause})*")).expect("the pattern is valid")
});

const RENAMING: ReleaseNumber = ReleaseNumber::new(1, 0, 0);

/// For code on the modules of 0.x: a requirement that allows later releases too can only be met by those.
pub fn narrow_to_legacy(manifest: &mut Manifest) {
    let requirements = manifest.lists.iter_mut().flat_map(|list| &mut list.items).map(|item| &mut item.requirement);
    for requirement in requirements.filter(|it| it.name == PLUGIN && it.bounds.from < Some(RENAMING)) {
        requirement.bounds.below = Some(RENAMING);
    }
}

fn is_old(item: &Item) -> bool {
    item.requirement.name == PLUGIN && !item.requirement.bounds.allows_at_least(PLUGIN_BESIDE_PROVIDER)
}

/// 1.0 renamed the modules, so code on 0.x cannot run on any plugin that the provider lives with.
fn is_before_renaming(item: &Item) -> bool {
    is_old(item) && !item.requirement.bounds.allows_at_least(RENAMING)
}

/// The edit that lifts an old 1.x, whose code runs on the later ones as it is.
pub fn raise(manifest: &Manifest, item: &Item) -> Option<Splice> {
    let entry = Some(&manifest.text[item.span.clone()]).filter(|_| is_old(item) && !is_before_renaming(item))?;
    let found = CONSTRAINT.find(entry)?;
    let is_written_out = !entry[..found.start()].contains(['$', ';']);
    let range = item.span.start + found.start()..item.span.start + found.end();
    is_written_out.then(|| Splice::replace(range, format!("=={RAISED_PLUGIN}")))
}

/// Where the file holds a plugin that cannot be lifted, and so must go in the commit that brings the provider.
pub fn to_swap(manifest: &Manifest) -> Option<String> {
    let is_stuck = |item: &&Item| is_old(item) && raise(manifest, item).is_none();
    let item = manifest
        .items()
        .find(is_stuck)
        .filter(|_| matches!(manifest.role, ManifestRole::Source | ManifestRole::Constraints))?;
    Some(format!("{}:{}", manifest.path, manifest.line(item.span.start)))
}
