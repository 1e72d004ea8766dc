//! After a cutover through twins: code takes its old connection ids again, so that the twins can go.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::Migration;
use crate::connections::{DefinitionPlace, Standing};
use crate::python::{Kind, Module};
use crate::splice::{self, Splice};
use crate::workspace::FileChange;

pub struct Fold {
    /// The twin's id, then the old one.
    pub ids: BTreeMap<String, String>,
    pub files: Vec<FileChange>,
}

impl Migration {
    /// For the twins that the migration's commits gave to code. `only` picks some, by either id.
    pub fn fold(&self, only: &[String]) -> Result<Fold> {
        let commits = self.logged_commits()?;
        let pairs = commits.iter().flat_map(|commit| commit.twins());
        let is_picked = |(id, twin): &(&str, &str)| only.is_empty() || only.iter().any(|it| it == id || it == twin);
        let ids: BTreeMap<_, _> = pairs.filter(is_picked).map(|(id, twin)| (twin.to_owned(), id.to_owned())).collect();
        ensure!(!ids.is_empty(), "no commit of the migration has given code such a second connection");
        for id in ids.values() {
            ensure!(
                self.definitions
                    .connection(id)
                    .is_some_and(|connection| self.is_switched(connection) == Standing::Done),
                "`{id}` must have the provider's form first: run `clickshift apply`, or `clickshift connections push`"
            );
        }
        let python =
            self.workspace.files().iter().filter(|path| path.ends_with(".py") && !self.defines_any(path, &ids));
        let files = python.filter_map(|path| self.with_old_ids(path, &ids).transpose()).collect::<Result<_>>()?;
        Ok(Fold { ids, files })
    }

    /// A twin must stay defined until the folded code is deployed.
    fn defines_any(&self, path: &str, twins: &BTreeMap<String, String>) -> bool {
        let definitions = twins.keys().filter_map(|id| self.definitions.connection(id)).flat_map(|it| &it.definitions);
        definitions.into_iter().any(|it| matches!(&it.place, DefinitionPlace::File { path: own, .. } if own == path))
    }

    fn with_old_ids(&self, path: &str, ids: &BTreeMap<String, String>) -> Result<Option<FileChange>> {
        let Some(text) = self.workspace.text(path).ok().filter(|text| ids.keys().any(|twin| text.contains(twin)))
        else {
            return Ok(None);
        };
        let module = Module::parse(path, text.clone());
        let strings = module.root().and_descendants().filter(|node| node.is(Kind::StringContent));
        let splices: Vec<_> = strings.filter_map(|it| Some(Splice::replace(it.range(), ids.get(it.text())?))).collect();
        let after = splice::apply(&text, &splices)?.into();
        Ok(Some(FileChange { path: path.to_owned(), before: Some(text), after: Some(after) })
            .filter(|it| !it.is_idle()))
    }
}
