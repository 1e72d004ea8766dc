//! Environment variables that install packages or choose an Airflow version, and the files that set them.

use super::release;
use super::variables::Variables;
use crate::dependencies::list::{Item, ListLayout};
use crate::dependencies::manifest::Manifest;
use crate::dependencies::requirement::Requirement;
use crate::formats::{Quoting, Text, env, references};
use crate::workspace::{Workspace, folder_of, join};

/// The Airflow image hands its words to pip at every start.
const EXTRA_PACKAGES: &str = "_PIP_ADDITIONAL_REQUIREMENTS";
pub const VERSION: &str = "AIRFLOW_VERSION";

pub fn read(text: &Text, manifest: &mut Manifest) {
    let mut variables = Variables::default();
    for assignment in env::assignments(text) {
        read_variable(&assignment.name, &assignment.value, manifest, &mut variables);
    }
}

/// What Compose would fill in from the `.env` beside `path`.
pub fn beside(path: &str, workspace: &Workspace) -> Variables {
    let (file, mut variables) = (join(folder_of(path), ".env"), Variables::default());
    if let Some(text) = workspace.contains(&file).then(|| workspace.text(&file).ok()).flatten() {
        env::assignments(&Text::file(text)).iter().for_each(|found| variables.import(&found.name, &found.value));
    }
    variables
}

pub fn read_variable(name: &str, value: &Text, manifest: &mut Manifest, variables: &mut Variables) {
    read_value(name, value, manifest, variables);
    variables.set(name, value);
}

pub fn read_value(name: &str, value: &Text, manifest: &mut Manifest, variables: &Variables) {
    match name {
        VERSION => release::read_tag(value, manifest, variables),
        // Dockerfiles keep packages in arguments of their own naming too.
        _ if name == EXTRA_PACKAGES || ["_DEPS", "_PACKAGES"].iter().any(|ending| name.ends_with(ending)) => {
            let is_bare = value.is_within(|quoting| matches!(quoting, Quoting::ShellBare | Quoting::EnvBare));
            read_words(value, is_bare && !value.contains(' '), manifest, variables);
        }
        _ => release::read(value, manifest, variables),
    }
}

fn read_words(value: &Text, needs_quotes: bool, manifest: &mut Manifest, variables: &Variables) {
    let blanked = references::blanked(value);
    let mut items = Vec::new();
    for word in blanked.split_ascii_whitespace() {
        let start = word.as_ptr().addr() - blanked.as_ptr().addr();
        let word = value.slice(start..start + word.len());
        let reference = references::is_whole(&word).then(|| references::variable(&word)).flatten();
        let mut item = Item::new(&word, &word);
        match reference {
            Some((_, Some(default))) => read_words(&word.slice(default), false, manifest, variables),
            Some(_) => {}
            None => item.requirement = Requirement::parse(&variables.expand(&word)),
        }
        items.push(item);
    }
    manifest.add_list(ListLayout::Words { needs_quotes }, items);
}
