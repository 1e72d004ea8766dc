//! Step 1: the provider goes wherever the plugin is installed.

use super::list::{List, ListLayout};
use super::manifest::{Manifest, ManifestRole};
use super::packages::{AIRFLOW, CONNECT, CONNECT_BOUND, PLUGIN, PROVIDER, PROVIDER_BOUND, RAISED_PLUGIN};
use super::{Blocker, old_plugin};
use crate::rule;
use crate::splice::{self, Splice};
use crate::uses::{Rewrite, Use, Verdict};

pub fn has_provider(manifest: &Manifest) -> bool {
    manifest.lists.iter().any(lists_provider)
}

fn lists_provider(list: &List) -> bool {
    let mut requirements = list.items.iter().map(|item| &item.requirement);
    requirements.any(|it| it.name == PROVIDER || it.name == AIRFLOW && it.has_extra("clickhousedb"))
}

/// `anchor` is the package beside which the provider goes.
pub fn uses(manifest: &Manifest, anchor: &str, blocker: Option<&Blocker>) -> Vec<Use> {
    let requirement = format!("{PROVIDER}{PROVIDER_BOUND}");
    let add = |list: &List| {
        let index = list.position(anchor).filter(|_| anchor == PLUGIN || manifest.shares_environment(list))?;
        let (plugin, manual) = (&list.items[index], |recipe| Verdict::Manual { recipe });
        let raise = old_plugin::raise(manifest, plugin)
            .filter(|_| matches!(manifest.role, ManifestRole::Source | ManifestRole::Constraints));
        let lifted = format!(
            "upgrade the plugin to {RAISED_PLUGIN}, since the provider cannot be installed beside one below 1.5"
        );
        let (message, verdict) = match (&manifest.role, blocker) {
            (role, _) if *role == ManifestRole::Constraints || lists_provider(list) => {
                (lifted, Verdict::Safe(Rewrite::splices(&manifest.path, [raise.filter(|_| blocker.is_none())?])))
            }
            (ManifestRole::Lock(command), _) => (
                "the lock file does not list the provider yet".to_owned(),
                manual(format!("Once {requirement} is declared, run `{command}` and commit the result.")),
            ),
            (_, Some(blocker)) => (
                format!("the provider cannot be installed until {}:{} changes", blocker.path, blocker.line),
                manual(format!("{blocker}. Change that line, and clickshift can add {requirement} here.")),
            ),
            (ManifestRole::Hashed, _) => (
                "this file needs hashes for the provider and for what it depends on".to_owned(),
                manual(format!("Add {requirement} with the tool that wrote the other hashes.")),
            ),
            (_, None) => {
                let mut additions = vec![(PROVIDER, PROVIDER_BOUND)];
                additions.extend((!manifest.declares(CONNECT)).then_some((CONNECT, CONNECT_BOUND)));
                let splices = match list.layout {
                    ListLayout::Conda => add_through_pip(manifest, list, index, &additions)?,
                    _ => {
                        let entries: Vec<_> =
                            additions.iter().map(|(name, bound)| list.spell(index, name, bound)).collect();
                        list.insert(&manifest.text, index, &entries)
                    }
                };
                let added = match additions.len() {
                    1 => PROVIDER.to_owned(),
                    _ => format!("{PROVIDER} (with a bound on its driver, {CONNECT})"),
                };
                let message = match (&raise, old_plugin::to_swap(manifest)) {
                    (Some(_), _) => format!("add {added}, and {lifted}"),
                    (None, Some(_)) => {
                        format!("add {added} in the place of a plugin that it cannot be installed beside")
                    }
                    (None, None) if anchor != PLUGIN => {
                        format!("add {added}, to replace this repository's copy of the plugin")
                    }
                    (None, None) => format!("add {added} beside the plugin"),
                };
                (message, Verdict::Safe(Rewrite::splices(&manifest.path, splices.into_iter().chain(raise))))
            }
        };
        let usage =
            Use::new(&manifest.path, manifest.line(plugin.span.start), rule!("install-provider"), message, verdict);
        Some(Use { awaits_pins: manifest.is_stopped_by(blocker), ..usage })
    };
    manifest.lists.iter().filter_map(add).collect()
}

/// Conda channels may lack the provider, so it goes in the environment's `pip:` list.
fn add_through_pip(manifest: &Manifest, conda: &List, plugin: usize, new: &[(&str, &str)]) -> Option<Vec<Splice>> {
    let text = &*manifest.text;
    let requirements: Vec<_> = new.iter().map(|(name, bound)| format!("{name}{bound}")).collect();
    let is_nested = |list: &&List| {
        list.layout != ListLayout::Conda && conda.items.iter().any(|item| item.span.contains(&list.items[0].span.start))
    };
    if let Some(pip) = manifest.lists.iter().find(is_nested) {
        return (!lists_provider(pip) && pip.position(PLUGIN).is_none()).then(|| pip.insert(text, 0, &requirements));
    }
    let bullet =
        format!("{}{}    - ", splice::newline(text), splice::indentation(text, conda.items[plugin].span.start));
    let section = format!("pip:{bullet}{}", requirements.join(&bullet));
    let entries: Vec<_> =
        conda.position("pip").is_none().then(|| "pip".to_owned()).into_iter().chain([section]).collect();
    Some(conda.insert(text, plugin, &entries))
}
