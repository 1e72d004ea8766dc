//! Edits a copy of a dependency file and reads it again. An edit that breaks its syntax is left to the user.

use super::manifest::Manifest;
use crate::formats::{Text, yaml};
use crate::python::Module;
use crate::splice;
use crate::uses::{Use, Verdict, net_splices};

/// `uses` as they are, or with a `recipe` in place of their edits. They may land after `earlier`, or alone.
pub fn checked(manifest: &Manifest, earlier: &[Use], mut uses: Vec<Use>, recipe: &str) -> Vec<Use> {
    let is_sound = |uses: &[&[Use]]| {
        let splices = net_splices(uses.iter().copied().flatten().flat_map(Use::actions));
        splice::apply(&manifest.text, splices).is_ok_and(|text| is_valid(&manifest.path, text))
    };
    let has_edits = |usage: &Use| usage.verdict.rewrite().is_some();
    if uses.iter().any(has_edits) && !(is_sound(&[&uses]) && (earlier.is_empty() || is_sound(&[earlier, &uses]))) {
        for usage in uses.iter_mut().filter(|usage| has_edits(usage)) {
            usage.message = "clickshift cannot edit a list that is written this way".to_owned();
            usage.verdict = Verdict::Manual { recipe: recipe.to_owned() };
        }
    }
    uses
}

fn is_valid(path: &str, text: String) -> bool {
    match path.rsplit('.').next() {
        Some("py") => Module::parse(path, text.into()).syntax_error.is_none(),
        Some("yml" | "yaml") => yaml::parse(&Text::file(text)).is_ok(),
        _ if path.ends_with(".toml") || path.ends_with("Pipfile") => text.parse::<toml_edit::DocumentMut>().is_ok(),
        _ => true,
    }
}
