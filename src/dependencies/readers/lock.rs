//! Lock files, which are read and left to their own tool to write.

use crate::dependencies::list::{Item, ListLayout};
use crate::dependencies::manifest::{Manifest, ManifestRole};
use crate::dependencies::packages;
use crate::dependencies::requirement::Requirement;
use crate::dependencies::version::Bounds;
use crate::formats::Text;

pub fn command(file_name: &str) -> Option<&'static str> {
    Some(match file_name {
        "poetry.lock" => "poetry lock",
        "uv.lock" => "uv lock",
        "pdm.lock" => "pdm lock --update-reuse",
        "Pipfile.lock" => "pipenv lock",
        "pixi.lock" => "pixi lock",
        "conda-lock.yml" => "conda-lock",
        "pylock.toml" => "uv export -o pylock.toml",
        _ => return None,
    })
}

/// Every format gives a package's name on one line and its version on a later one, so none needs a full parse.
pub fn read(text: &Text, manifest: &mut Manifest, command: &str) {
    let (mut items, mut at, mut awaits_version) = (Vec::<Item>::new(), 0, false);
    for line in text.split_inclusive('\n') {
        let source = text.slice(at..at + line.len());
        at += line.len();
        let Some((key, value)) = line.split_once(['=', ':']) else { continue };
        let [key, value] = [key, value].map(|part| part.trim_matches([' ', '\t', '\r', '\n', '"', '\'', ',', '-']));
        if key == "name" || value == "{" {
            let name = packages::normalise(if key == "name" { value } else { key });
            let requirement = Requirement { name, ..Requirement::default() };
            items.push(Item { requirement, span: source.span(), spelling: Default::default() });
            awaits_version = true;
        } else if let Some(item) = items.last_mut().filter(|_| key == "version" && awaits_version) {
            item.requirement.bounds = Bounds::parse(value);
            awaits_version = false;
        }
    }
    manifest.add_list(ListLayout::Lines, items);
    manifest.role = ManifestRole::Lock(command.to_owned());
}
