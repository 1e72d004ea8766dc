//! Finds the dependency files, and which of them are installed together.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use memchr::memmem;
use rayon::prelude::*;

use super::manifest::{Include, Manifest, ManifestRole};
use super::packages::{self, PLUGIN};
use super::readers::{self, ManifestFormat};
use crate::workspace::{Workspace, file_name, folder_of, folders_above, join};

/// One of these is in every file that can matter, once it is folded.
static SIGNS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let signs = packages::signs().chain(readers::signs()).map(|sign| folded(sign.as_bytes()));
    let mut builder = AhoCorasick::builder();
    builder.match_kind(MatchKind::LeftmostFirst).kind(Some(AhoCorasickKind::NoncontiguousNFA));
    builder.build(signs).expect("the signs are few")
});

pub struct Manifests {
    pub all: Vec<Manifest>,
    /// The files that each names with `-r` or `-c`.
    included: Vec<Vec<usize>>,
}

/// Text in which a package's name reads the same however it was spelled. Offsets do not move.
pub fn folded(bytes: &[u8]) -> Vec<u8> {
    bytes.iter().map(|&byte| if byte == b'_' || byte == b'.' { b'-' } else { byte.to_ascii_lowercase() }).collect()
}

impl Manifests {
    pub fn find(workspace: &Workspace, exclude: &globset::GlobSet) -> Self {
        let candidates: Vec<_> =
            workspace.files().iter().filter_map(|path| Some((path, ManifestFormat::of(path)?))).collect();
        let wanted = candidates.into_par_iter().filter(|(path, _)| !exclude.is_match(path));
        let mut all: Vec<_> = wanted.filter_map(|(path, format)| read(workspace, path, format)).collect();
        let mut included = Vec::new();
        while let Some(manifest) = all.get(included.len()) {
            let resolve =
                |include: &Include| Some((locate(workspace, &manifest.path, include)?, include.is_constraint));
            let targets: Vec<_> = manifest.includes.iter().filter_map(resolve).collect();
            let mut indices = Vec::new();
            for (path, is_constraint) in targets.into_iter().filter(|(path, _)| !exclude.is_match(path)) {
                let index = all.iter().position(|known| known.path == path).unwrap_or_else(|| {
                    let unremarkable = || Manifest { path: path.clone(), ..Manifest::default() };
                    all.push(read(workspace, &path, ManifestFormat::Requirements).unwrap_or_else(unremarkable));
                    all.len() - 1
                });
                if is_constraint && all[index].role == ManifestRole::Source && is_only_pins(&all[index]) {
                    all[index].role = ManifestRole::Constraints;
                }
                indices.push(index);
            }
            included.push(indices);
        }
        Self { all, included }
    }

    /// The file and those that it includes, at any depth.
    pub fn with_included(&self, index: usize) -> BTreeSet<usize> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![index]);
        while let Some(next) = pending.pop() {
            if found.insert(next) {
                pending.extend(&self.included[next]);
            }
        }
        found
    }

    pub fn any_is_airflows(&self, environment: &BTreeSet<usize>) -> bool {
        environment.iter().any(|&index| self.all[index].is_airflows())
    }

    /// For each file, the files that some install reads along with it.
    pub fn environments(&self) -> Vec<BTreeSet<usize>> {
        let mut environments = vec![BTreeSet::new(); self.all.len()];
        for together in (0..self.all.len()).map(|index| self.with_included(index)) {
            together.iter().for_each(|&member| environments[member].extend(&together));
        }
        environments
    }
}

/// A file given to `-c` may be installed from as well, as `requirements.txt` often is.
fn is_only_pins(manifest: &Manifest) -> bool {
    !file_name(&manifest.path).contains("requirements")
}

fn read(workspace: &Workspace, path: &str, format: ManifestFormat) -> Option<Manifest> {
    let mut manifest = Manifest { path: path.to_owned(), ..Manifest::default() };
    let mut searched = match workspace.searchable(path) {
        Ok(bytes) => folded(&bytes),
        Err(error) => {
            return surely_lists_packages(path).then(|| Manifest { fault: Some(error.to_string()), ..manifest });
        }
    };
    // With the zero bytes gone, UTF-16 that lacks its byte order mark is noticed too.
    searched.retain(|&byte| byte != 0);
    let holds = |sign: &str| memmem::find(&searched, sign.as_bytes()).is_some();
    let may_include = matches!(format, ManifestFormat::Requirements | ManifestFormat::Dockerfile);
    let includes = || may_include && readers::INCLUDE_OPTIONS.into_iter().any(holds);
    if !workspace.lets_through(|| SIGNS.is_match(&searched) || includes()) {
        return None;
    }
    match workspace.text(path) {
        Ok(text) if text.contains('\r') && !text.contains('\n') && holds(PLUGIN) => {
            manifest.fault = Some("its lines end in a carriage return alone".to_owned());
        }
        Ok(text) => {
            manifest.text = text;
            manifest.fault = readers::read(format, &mut manifest, workspace).err().map(|error| error.to_string());
        }
        Err(error) if holds(PLUGIN) => manifest.fault = Some(error.to_string()),
        Err(_) => return None,
    }
    Some(manifest)
}

fn surely_lists_packages(path: &str) -> bool {
    ["requirements", "pyproject.toml", "Pipfile", "setup.", "Dockerfile"]
        .iter()
        .any(|name| file_name(path).starts_with(name))
}

/// The workspace file that `include` names. A path inside an image is matched by its last part.
fn locate(workspace: &Workspace, from: &str, include: &Include) -> Option<String> {
    let mut parts: Vec<_> = folder_of(from).split_terminator('/').collect();
    for part in include.path.split('/').filter(|part| !["", "."].contains(part)) {
        if part == ".." { parts.truncate(parts.len().saturating_sub(1)) } else { parts.push(part) }
    }
    let nearby = folders_above(from).map(|folder| join(folder, file_name(&include.path)));
    std::iter::once(parts.join("/"))
        .chain(nearby)
        .find(|path| workspace.contains(path) && !include.path.contains("://"))
}
