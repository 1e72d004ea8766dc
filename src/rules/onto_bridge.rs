//! The fallback form: only an import changes, to a class of `clickhouse_calls.py` that behaves as the plugin's did.

use super::bridge::BridgePlace;
use super::bridge_path::{MODULE, path_in};
use super::draft::Draft;
use super::manual::{Manual, manual};
use super::plugin::Role;
use super::references::Reference;
use super::sites::UseSite;
use super::twin_ids;
use crate::python::CallEdit;
use crate::question::{Question, Topic};
use crate::uses::Action;

/// Makes `reference` mean the bridge's class, under the name that the file uses already.
pub fn redirect<'a>(draft: &mut Draft<'a, '_>, reference: &Reference<'a>) -> Result<(), Manual> {
    let module = define(draft, reference.symbol.name)?;
    draft.redirect(reference, &module, reference.symbol.name, true);
    Ok(())
}

/// Makes the bridge have `name`, and returns the dotted name by which the file at hand imports the bridge.
pub fn define(draft: &mut Draft, name: &str) -> Result<String, Manual> {
    let (path, module) = locate(draft)?;
    draft.repository.copies().check_can_define(&path)?;
    draft.act(&path, Action::Define(name.to_owned()));
    Ok(module)
}

/// The path of the bridge for the file at hand, and its dotted name there.
pub fn locate(draft: &mut Draft) -> Result<(String, String), Manual> {
    let (folder, package) =
        match draft.repository.bridge_location().place_for(draft.repository.program, &draft.flow.home.path) {
            BridgePlace::Known { folder, package } => (folder, package),
            BridgePlace::Guessed(folder) => {
                draft.assume(&Question::in_database(Topic::DagsFolder, if folder.is_empty() { "." } else { folder }));
                (folder, "")
            }
            BridgePlace::OutOfReach => {
                return manual(
                    "the bridge belongs in the DAGs folder, above the folder that is scanned",
                    "Scan the whole repository, and choose files with `--only`.",
                );
            }
        };
    Ok((path_in(folder), format!("{package}{MODULE}")))
}

/// Under `--split twin`, points each of the sites at the twin of its connection.
pub fn take_twins<'a>(draft: &mut Draft<'a, '_>, sites: &[UseSite<'a>], role: Role) -> Result<(), Manual> {
    for site in sites {
        if let Some(twin) = twin_ids::twin(draft.repository, site)? {
            let mut edit = CallEdit::new(site.node);
            twin_ids::point_at_twin(draft, site.node, role, &twin, &mut edit)?;
            draft.splice(edit.finish());
        }
    }
    Ok(())
}
