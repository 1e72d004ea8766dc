//! Where the helper module goes: a folder on Airflow's import path, for each file that imports it.

use std::collections::BTreeSet;

use super::context::{Repository, Word};
use super::helper;
use crate::workspace::{Workspace, file_name, folder_of, folders_above, join};

pub enum Place<'a> {
    Known(&'a str),
    Guessed(&'a str),
    /// The DAGs folder is above the one that is scanned.
    OutOfReach,
}

pub struct Home {
    /// From `clickshift.toml`.
    configured: Option<String>,
    /// Folders that have the module already.
    existing: BTreeSet<String>,
    /// `plugins` folders with code that uses the plugin. Airflow's web server imports from these alone.
    plugins: BTreeSet<String>,
    /// Folders named `dags`, or mounted as that.
    dags: BTreeSet<String>,
    is_inside_dags: bool,
    is_root_on_path: bool,
}

impl Home {
    pub fn find(repository: &Repository) -> Self {
        let (workspace, program) = (repository.program.workspace, repository.program);
        let (root, outermost) = (workspace.root(), |path: &str, name: &str| {
            folders_above(path).filter(|folder| file_name(folder) == name).last().map(str::to_owned)
        });
        let users = repository.own_files_with(&[Word::Plugin]);
        let python = || workspace.files().iter().filter(|path| path.ends_with(".py"));
        let mut folders: Vec<_> = if root.ends_with("dags") { Vec::new() } else { python().collect() };
        folders.dedup_by_key(|path| folder_of(path));
        let mut dags: BTreeSet<_> = folders.into_iter().filter_map(|path| outermost(path, "dags")).collect();
        dags.extend(mounted_as_dags(workspace).chain(root.ends_with("dags").then(String::new)));
        let is_in_dags = |path: &&&str| folders_above(path).any(|folder| dags.contains(folder));
        let plugins =
            users.iter().filter(|path| !is_in_dags(path)).filter_map(|path| outermost(path, "plugins")).collect();

        // DAG files at the top of a git repository prove nothing, since it may be cloned into a folder below the DAGs folder.
        let is_clone = root.join(".git").exists();
        let imports_from_root = |path: &str| {
            let mut imports = program.module(path).into_iter().flat_map(|module| module.imports());
            !path.contains("test")
                && imports.any(|import| {
                    program
                        .resolve(path, &import.module)
                        .is_some_and(|found| found.starts_with(&import.module.replace('.', "/")))
                })
        };
        let is_root_on_path = dags.is_empty()
            && (workspace.contains(".airflowignore")
                || users.iter().any(|path| {
                    !is_clone && !path.contains('/')
                        || imports_from_root(path)
                        || program.importers(path).into_iter().any(imports_from_root)
                }));
        let top = root.ancestors().find(|folder| folder.join(".git").exists());
        let is_inside_dags = top
            .and_then(|top| root.parent()?.strip_prefix(top).ok())
            .is_some_and(|between| between.iter().any(|name| name == "dags"));
        Self {
            configured: repository.options.dags_folder.as_deref().map(|folder| below("", folder)),
            existing: python().filter(|path| helper::is_module(path)).map(|path| folder_of(path).to_owned()).collect(),
            plugins,
            dags,
            is_inside_dags,
            is_root_on_path,
        }
    }

    /// The folder for the module that the file at `path` will import.
    pub fn place_for(&self, path: &str) -> Place<'_> {
        let own = folders_above(path).filter_map(|folder| self.dags.get(folder)).last();
        let is_beside = |folder: &&String| {
            ["dags", "plugins", "include"]
                .iter()
                .any(|name| path.starts_with(&join(folder_of(folder), &format!("{name}/"))))
        };
        let serves = |folder: &&String| match own {
            Some(own) => *folder == own || file_name(folder) == "plugins" && folder_of(folder) == folder_of(own),
            None => folders_above(path).any(|above| above == *folder) || !folder.is_empty() && is_beside(folder),
        };
        let is_elsewhere = |folder: &&String| self.dags.contains(*folder) && own.is_some_and(|own| own != *folder);
        let configured = self.configured.as_ref().filter(|folder| !is_elsewhere(folder));
        let known = configured
            .or(self.existing.iter().find(serves))
            .or(self.plugins.iter().find(serves))
            .or(own)
            .or(self.dags.iter().find(serves));
        match known {
            _ if self.is_inside_dags && configured.is_none() => Place::OutOfReach,
            Some(folder) => Place::Known(folder),
            None if self.is_root_on_path => Place::Known(""),
            None => Place::Guessed(
                folders_above(path).find_map(|folder| self.dags.get(&join(folder, "dags"))).map_or("", String::as_str),
            ),
        }
    }
}

/// The folders that a compose file mounts at a path that ends in `/dags`.
fn mounted_as_dags(workspace: &Workspace) -> impl Iterator<Item = String> {
    let files = workspace.files().iter().filter(|path| file_name(path).contains("compose") && path.ends_with("ml"));
    let mounts = files.flat_map(|path| {
        let text = workspace.text(path).unwrap_or_default();
        let source = |line: &str| {
            let (host, target) = line.trim().strip_prefix("- ")?.trim_matches([' ', '"', '\'']).split_once(":/")?;
            (host.starts_with('.') && target.split(':').next()?.trim_end_matches('/').ends_with("/dags"))
                .then(|| below(folder_of(path), host))
        };
        text.lines().filter_map(source).collect::<Vec<_>>()
    });
    mounts.filter(|folder| workspace.root().join(folder).is_dir())
}

/// The workspace path of `relative`, which may have `.` and `..`, as seen from `folder`.
fn below(folder: &str, relative: &str) -> String {
    relative.split('/').fold(folder.to_owned(), |path, part| match part {
        "" | "." => path,
        ".." if !path.is_empty() => folder_of(&path).to_owned(),
        name => join(&path, name),
    })
}
