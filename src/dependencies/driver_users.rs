//! Whether anything but the plugin relies on the packages that came with it.

use std::cell::OnceCell;

use rayon::prelude::*;

use super::manifest::Manifest;
use super::packages::{self, CITYHASH, DRIVER, PLUGIN};
use crate::workspace::{FileKind, Word, Workspace};

pub struct DriverUsers<'a> {
    workspace: &'a Workspace,
    /// A file that imports the driver.
    pub importer: Option<&'a str>,
    has_dependent: bool,
    imports_cityhash: OnceCell<bool>,
}

impl<'a> DriverUsers<'a> {
    pub fn new(manifests: &[Manifest], workspace: &'a Workspace, driver_importers: &'a [String]) -> Self {
        let mut requirements = manifests.iter().flat_map(Manifest::items).map(|item| &item.requirement);
        let has_dependent = requirements.any(|it| packages::needs_driver(&it.name, &it.extras));
        let notebook = || {
            let is_needed = manifests.iter().any(|manifest| manifest.declares(PLUGIN));
            is_needed.then(|| file_holding(workspace, FileKind::Notebook, Word::Driver)).flatten()
        };
        let importer = driver_importers.first().map(String::as_str).or_else(notebook);
        Self { workspace, importer, has_dependent, imports_cityhash: OnceCell::new() }
    }

    pub fn is_unused(&self, name: &str) -> bool {
        let imports_cityhash = || file_holding(self.workspace, FileKind::Python, Word::Cityhash).is_some();
        let is_candidate = self.importer.is_none() && !self.has_dependent;
        is_candidate && (name == DRIVER || name == CITYHASH && !self.imports_cityhash.get_or_init(imports_cityhash))
    }
}

fn file_holding(workspace: &Workspace, kind: FileKind, word: Word) -> Option<&str> {
    workspace.each_file().find_first(|file| FileKind::of(file.path) == kind && file.holds(word)).map(|file| file.path)
}
