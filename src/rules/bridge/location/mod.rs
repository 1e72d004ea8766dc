//! Where the bridge goes, and the name by which each file can import it from there.

mod deployment;
mod import_roots;
mod packages;

use std::collections::BTreeSet;

use crate::python::Program;
use crate::rules::bridge_path::is_module;
use crate::rules::user_code;
use crate::workspace::{FileKind, Word, file_name, folder_of, folders_above, is_inside, join};
use packages::{Packages, below};

pub enum BridgePlace<'a> {
    /// `package` is what an import of a module in the folder starts with: nothing, or names that each end in a dot.
    Known {
        folder: &'a str,
        package: &'a str,
    },
    Guessed(&'a str),
    /// The DAGs folder is above the one that is scanned.
    OutOfReach,
}

pub struct Location {
    /// From `clickshift.toml`.
    configured: Option<String>,
    /// Folders that have the module already.
    existing: BTreeSet<String>,
    /// `plugins` folders with code that uses the plugin. Airflow's web server imports from these alone.
    plugins: BTreeSet<String>,
    /// Folders named `dags`, or deployed into that.
    dags: BTreeSet<String>,
    /// Where there is no such folder: those that the DAGs show to be on the import path.
    roots: BTreeSet<String>,
    packages: Packages,
    is_inside_dags: bool,
}

impl Location {
    /// `configured` is the DAGs folder that `clickshift.toml` gives.
    pub fn find<'a>(program: &'a Program<'a>, configured: Option<&str>) -> Self {
        let workspace = program.workspace;
        let (root, users) =
            (workspace.root(), [Word::Plugin, Word::Bridge].map(|it| user_code::files_with(program, &[it])).concat());
        let python: Vec<_> =
            workspace.files().iter().map(String::as_str).filter(|it| FileKind::is_python(it)).collect();

        let mut packages = deployment::packages(workspace);
        let mut dags: BTreeSet<_> = packages.keys().cloned().collect();
        if root.ends_with("dags") {
            dags.insert(String::new());
        } else {
            let one_of_each_folder = python.chunk_by(|a, b| folder_of(a) == folder_of(b)).map(|files| files[0]);
            dags.extend(one_of_each_folder.filter_map(|path| outermost(path, "dags")));
        }
        let is_in_dags = |path: &str| folders_above(path).any(|folder| dags.contains(folder));
        let plugins: BTreeSet<_> =
            users.iter().filter(|path| !is_in_dags(path)).filter_map(|path| outermost(path, "plugins")).collect();

        let mut roots = Packages::new();
        if dags.is_empty() {
            roots = import_roots::roots(program, &users);
            // DAG files at the top of a git repository prove nothing: it may be cloned below the DAGs folder.
            if !root.join(".git").exists() && users.iter().any(|path| !path.contains('/')) {
                roots.entry(String::new()).or_default();
            }
        } else {
            let loaded = users.iter().chain(&python).copied().filter(|path| is_in_dags(path));
            packages.extend(import_roots::packages(program, loaded, dags.iter().chain(&plugins)));
        }
        packages.extend(roots.clone());

        let top = root.ancestors().find(|folder| folder.join(".git").exists());
        let between = top.and_then(|top| root.parent()?.strip_prefix(top).ok());
        Self {
            configured: configured.map(|folder| below("", folder)),
            existing: python.iter().filter(|it| is_module(it)).map(|it| folder_of(it).to_owned()).collect(),
            plugins,
            dags,
            roots: roots.into_keys().collect(),
            packages,
            is_inside_dags: between.is_some_and(|between| between.iter().any(|name| name == "dags")),
        }
    }

    /// The place of the module that the file at `path` will import.
    pub fn place_for(&self, program: &Program, path: &str) -> BridgePlace<'_> {
        let own = self.place_by_folder(path);
        if !matches!(own, BridgePlace::Guessed(_)) {
            return own;
        }
        // A module that a DAG imports, and a test that imports a DAG, run with that DAG's import path.
        let neighbours = program.importers(path).into_iter().chain(program.imported_by(path));
        neighbours
            .map(|path| self.place_by_folder(path))
            .find(|it| matches!(it, BridgePlace::Known { .. }))
            .unwrap_or(own)
    }

    fn place_by_folder(&self, path: &str) -> BridgePlace<'_> {
        let own = folders_above(path).filter_map(|folder| self.dags.get(folder)).last();
        let is_elsewhere = |folder: &&String| self.dags.contains(*folder) && own.is_some_and(|own| own != *folder);
        if let Some(folder) = self.configured.as_ref().filter(|folder| !is_elsewhere(folder)) {
            return BridgePlace::Known { folder, package: "" };
        }
        let is_beside = |folder: &str| {
            let is_sibling = |above: &str| {
                folder_of(above) == folder_of(folder)
                    && ["dags", "plugins", "include", "tests"].contains(&file_name(above))
            };
            !folder.is_empty() && path.starts_with(folder_of(folder)) && folders_above(path).any(is_sibling)
        };
        let serves = |folder: &&String| match own {
            Some(own) => *folder == own || file_name(folder) == "plugins" && folder_of(folder) == folder_of(own),
            None => is_inside(path, folder) || is_beside(folder),
        };
        let by_preference = [&self.existing, &self.plugins, &self.dags, &self.roots];
        match by_preference.into_iter().flatten().find(serves) {
            _ if self.is_inside_dags => BridgePlace::OutOfReach,
            Some(folder) => {
                BridgePlace::Known { folder, package: self.packages.get(folder).map_or("", String::as_str) }
            }
            None => {
                let nearest = folders_above(path).find_map(|folder| self.dags.get(&join(folder, "dags")));
                BridgePlace::Guessed(nearest.map_or("", String::as_str))
            }
        }
    }
}

/// The highest folder of this name that `path` is in.
fn outermost(path: &str, name: &str) -> Option<String> {
    folders_above(path).filter(|folder| file_name(folder) == name).last().map(str::to_owned)
}
