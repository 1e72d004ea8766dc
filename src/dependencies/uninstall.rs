//! Step 12: the plugin goes, and the driver with it unless something else needs it.

use std::ops::Range;

use memchr::memmem;

use super::driver_users::DriverUsers;
use super::list::{List, ListLayout};
use super::manifest::{Manifest, ManifestRole};
use super::packages::{self, DRIVER, DRIVER_BOUND, PLUGIN};
use super::{Blocker, discover, old_plugin};
use crate::formats::references;
use crate::splice::{self, Splice};
use crate::uses::{Action, Edit, Rewrite, Tie, Use, Verdict};
use crate::wording::with_hidden_character;
use crate::{catalogue::Rule, rule};

const PLUGIN_RULE: Rule = rule!("uninstall-plugin");

pub struct InstallSite<'a> {
    pub manifest: &'a Manifest,
    /// The files that are installed along with it, itself included.
    pub environment: Vec<&'a Manifest>,
    pub blocker: Option<&'a Blocker>,
    /// A file of the environment is blocked, and so goes on installing the plugin.
    pub keeps_plugin: bool,
}

pub fn uses(place: &InstallSite, needs: &DriverUsers) -> Vec<Use> {
    let manifest = place.manifest;
    let mut uses = mentions(manifest);
    let left = match (&manifest.role, place.blocker) {
        (ManifestRole::Lock(command), _) => Some((
            "the lock file still lists the plugin".to_owned(),
            format!("Once the plugin is no longer declared, run `{command}` and commit the result."),
        )),
        (_, Some(blocker)) => Some((
            format!("the plugin stays until the provider can take its place: see {}:{}", blocker.path, blocker.line),
            format!("{blocker}. Change that line, and clickshift can replace the plugin here."),
        )),
        (ManifestRole::Hashed, _) if !super::install::has_provider(manifest) => Some((
            "the plugin stays until the provider is in this file, with its hashes".to_owned(),
            format!("Add {} with the tool that wrote the other hashes.", packages::PROVIDER),
        )),
        _ => None,
    };
    match left {
        Some((message, recipe)) => {
            let plugins = manifest.items().filter(|item| item.requirement.name == PLUGIN);
            let awaits_pins = manifest.is_stopped_by(place.blocker);
            uses.extend(
                plugins.map(|item| Use { awaits_pins, ..manual(manifest, item.span.start, &message, &recipe) }),
            );
        }
        None => uses.extend(manifest.lists.iter().flat_map(|list| removals(place, list, needs))),
    }
    uses
}

fn removals(place: &InstallSite, list: &List, needs: &DriverUsers) -> Vec<Use> {
    let InstallSite { manifest, environment, .. } = place;
    let text = &*manifest.text;
    let installers =
        || environment.iter().filter(|other| matches!(other.role, ManifestRole::Source | ManifestRole::Hashed));
    let Some(owner) = environment.iter().find(|other| other.declares(PLUGIN)) else { return Vec::new() };
    let first_plugin = list.position(PLUGIN);
    // Alone in a command, the driver cannot go without the command.
    let may_lose_driver = manifest.role != ManifestRole::Constraints
        && !place.keeps_plugin
        && (first_plugin.is_some() || list.layout != ListLayout::Command);
    let importer = needs.importer.filter(|_| manifest.role != ManifestRole::Constraints);
    let importer = importer.filter(|_| !installers().any(|other| other.declares(DRIVER)));
    let replaced = importer.and(first_plugin);
    let goes = |&index: &usize| {
        let name = &list.items[index].requirement.name;
        name == PLUGIN || may_lose_driver && needs.is_unused(name)
    };
    let leaving: Vec<_> = (0..list.items.len()).filter(goes).collect();
    let removed: Vec<_> = leaving.iter().copied().filter(|&index| Some(index) != replaced).collect();
    let removal = |index: usize| {
        let item = &list.items[index];
        let (rule, mut message) = match item.requirement.name.as_str() {
            PLUGIN => (PLUGIN_RULE, format!("remove {PLUGIN}")),
            name => (rule!("uninstall-driver"), format!("remove {name}, which only the plugin needed")),
        };
        let mut splices = match importer.filter(|_| Some(index) == replaced) {
            Some(importer) if manifest.role == ManifestRole::Hashed => {
                let recipe = format!("Replace it with {DRIVER}, using the tool that wrote the hashes.");
                return manual(
                    manifest,
                    item.span.start,
                    &format!("{importer} gets its driver from the plugin"),
                    &recipe,
                );
            }
            Some(importer) => {
                message += &format!(", and declare {DRIVER}, which {importer} may need");
                vec![Splice::replace(item.span.clone(), item.spell(DRIVER, DRIVER_BOUND))]
            }
            None => vec![list.remove(text, index, &removed)],
        };
        for name in variables_in(&text[item.span.clone()]) {
            match unread_argument(text, name) {
                Some(line) => splices.push(Splice::delete(line)),
                None => {
                    message += &format!("; the variable `{name}` stays, for you to delete if nothing else reads it")
                }
            }
        }
        if item.requirement.has_extra("pandas") && !installers().any(|other| other.declares("pandas")) {
            message += ", and declare pandas, which came with it";
            splices.extend(list.insert(text, index, &[item.spell("pandas", ">=1")]));
        }
        let mut rewrite = Rewrite::splices(&manifest.path, splices);
        let withdraw = |raise| Edit { path: manifest.path.clone(), action: Action::Withdraw(raise) };
        rewrite.edits.extend(old_plugin::raise(manifest, item).map(withdraw));
        let verdict = Verdict::Safe(rewrite);
        let mut usage = Use::new(&manifest.path, manifest.line(item.span.start), rule, message, verdict);
        // One environment loses its packages in one change.
        usage.ties = [manifest, owner].map(|file| Tie { path: file.path.clone(), offset: usize::MAX }).into();
        usage
    };
    leaving.into_iter().map(removal).collect()
}

fn variables_in(entry: &str) -> impl Iterator<Item = &str> {
    references::find(entry).into_iter().filter_map(|range| {
        let reference = &entry[range];
        let of_make = || reference.strip_prefix("$(")?.strip_suffix(')');
        references::variable(reference).map(|(name, _)| name).or_else(of_make)
    })
}

/// The line of a Dockerfile that declares `name` and no more, if the entry that goes is the only other to name it.
/// A script that the build runs could read it too, so its name must say that it is about ClickHouse.
fn unread_argument(text: &str, name: &str) -> Option<Range<usize>> {
    let [declared, _] = text.match_indices(name).map(|(at, _)| at).collect::<Vec<_>>()[..] else { return None };
    let line = splice::line_start(text, declared)..splice::next_line_start(text, declared);
    let ["ARG", argument] = text[line.clone()].split_whitespace().collect::<Vec<_>>()[..] else { return None };
    let is_ours = ["clickhouse", "plugin"].iter().any(|word| name.to_ascii_lowercase().contains(word));
    (is_ours && argument.split('=').next() == Some(name) && !argument.ends_with('\\')).then_some(line)
}

/// Places that name the plugin where no requirement was recognised.
fn mentions(manifest: &Manifest) -> Vec<Use> {
    let recipe = format!("If this installs the plugin, put {} in its place.", packages::PROVIDER);
    let cause = manifest.fault.as_deref().unwrap_or("this is not a requirement that clickshift can edit");
    let message = format!("the plugin is named here, but {cause}");
    if manifest.text.is_empty() && manifest.fault.is_some() {
        return vec![manual(
            manifest,
            0,
            &format!("it may install the plugin, but {cause}"),
            &format!("Save it as a readable file, in UTF-8 or UTF-16, with LF or CRLF line endings. {recipe}"),
        )];
    }
    if matches!(manifest.role, ManifestRole::Lock(_)) && manifest.declares(PLUGIN) {
        return Vec::new();
    }
    let (text, folded) = (&*manifest.text, discover::folded(manifest.text.as_bytes()));
    let is_unexplained = |&at: &usize| {
        let is_name = |next: char| next.is_ascii_alphanumeric() || next == '-' || next == '_';
        let (name, after) = text[at..].split_at(PLUGIN.len());
        let is_module = name.contains('_') && after.starts_with('.');
        let before = &text[splice::line_start(text, at)..at];
        let is_comment = before.trim_start().starts_with(['#', ';']) || before.contains(" #");
        let is_read = manifest.items().any(|item| item.requirement.name == PLUGIN && item.span.contains(&at));
        !(before.ends_with(is_name) || after.starts_with(is_name) || is_module || is_comment || is_read)
    };
    let describe =
        |at: usize| manual(manifest, at, &message, &with_hidden_character(&recipe, splice::whole_line(text, at)));
    let mut uses: Vec<_> = memmem::find_iter(&folded, PLUGIN).filter(is_unexplained).map(describe).collect();
    uses.dedup_by_key(|usage| usage.line);
    uses
}

fn manual(manifest: &Manifest, offset: usize, message: &str, recipe: &str) -> Use {
    Use::new(&manifest.path, manifest.line(offset), PLUGIN_RULE, message, Verdict::Manual { recipe: recipe.to_owned() })
}
