//! Turns a set of edits into file contents.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::bridge_path;
use super::references::names_needing;
use super::scan::CodeScan;
use crate::python::{Import, Module, NewImport, import_splices, restyled, without_loose_space};
use crate::splice::{self, Splice};
use crate::uses::{self, Action, Edit};
use crate::workspace::{FileChange, FileKind, Workspace};

impl CodeScan {
    /// The syntax of a file that the rules have read.
    pub fn module(&self, path: &str) -> Option<&crate::python::Module> {
        self.modules.get(path)
    }

    /// The files that `edits` change, of any kind, sorted by path. Any set of whole changes may be given.
    pub fn render<'a>(
        &self,
        workspace: &Workspace,
        edits: impl IntoIterator<Item = &'a Edit>,
    ) -> Result<Vec<FileChange>> {
        let mut by_path: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for edit in edits {
            by_path.entry(&edit.path).or_default().push(&edit.action);
        }
        let render = |(path, actions): (&str, Vec<&Action>)| {
            self.render_file(workspace, path, &actions).with_context(|| format!("cannot rewrite {path}"))
        };
        by_path.into_par_iter().map(render).collect()
    }

    fn render_file(&self, workspace: &Workspace, path: &str, actions: &[&Action]) -> Result<FileChange> {
        if bridge_path::is_module(path) {
            let (before, mut after) = self.copies.render(path, actions);
            if before.is_none() {
                after = after.map(|text| text.replace('\n', self.styles.of(workspace, path, &[]).newline()).into());
            }
            return Ok(FileChange { path: path.to_owned(), before, after });
        }
        let before = workspace.text(path)?;
        let imports = self.modules.get(path).map(|module| import_edits(module, actions)).unwrap_or_default();
        let edited = splice::apply(&before, imports.iter().chain(uses::net_splices(actions.iter().copied())))?;
        let unparsed = (FileKind::is_python(path) && !self.modules.contains_key(path))
            .then(|| Module::parse(path, before.clone()));
        let after = match self.modules.get(path).or(unparsed.as_ref()) {
            Some(module) => {
                let bridges: Vec<_> = self.bridges.iter().map(String::as_str).collect();
                restyled(module, &edited, &self.styles.of(workspace, path, &bridges)).into()
            }
            None => without_loose_space(&before, &edited, false).into(),
        };
        Ok(FileChange { path: path.to_owned(), before: Some(before), after: Some(after) })
    }
}

fn import_edits(module: &Module, actions: &[&Action]) -> Vec<Splice> {
    let mut added = BTreeSet::new();
    let mut released: BTreeMap<usize, BTreeSet<usize>> = BTreeMap::new();
    for action in actions {
        match action {
            Action::Import { module, name, beside } => added.insert(NewImport { module, name, beside: *beside }),
            Action::Release { import, reference } => released.entry(*import).or_default().insert(*reference),
            _ => false,
        };
    }
    let unneeded = |(binding, references): (usize, BTreeSet<usize>)| {
        Import::binding(module.node_at(binding))
            .filter(|import| names_needing(import).iter().all(|read| references.contains(&read.start())))
    };
    import_splices(module, &Vec::from_iter(added), &released.into_iter().filter_map(unneeded).collect::<Vec<_>>())
}
