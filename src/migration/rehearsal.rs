//! Gives `verify` what only a scan knows: the connections of both sides, and the server behind one.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::{Migration, Options};
use crate::connections::{self, Definition, live};
use crate::formats::references;
use crate::verify::{self, SandboxConnection, Setting, TableScript, Trees, Verification, Watcher};

impl Migration {
    /// Runs the user's code.
    pub fn verify(&self, options: &verify::VerifyOptions, watcher: &Watcher) -> Result<Verification> {
        let trees = Trees::make(&self.workspace, options.base.as_deref())?;
        let base = Self::scan(&trees.before(), &Options::default()).context("cannot scan the base commit")?;
        let (old, new) = (base.defined_connections(), self.defined_connections());
        // A definition that only one side has, as in a file that git ignores, serves both.
        let with_fallback = |own: &BTreeMap<String, Option<SandboxConnection>>| {
            let defined = |id| [own, &new, &old].into_iter().find_map(|side| side.get(id)?.clone()).unwrap_or_default();
            old.keys().chain(new.keys()).map(|id| (id.clone(), defined(id))).collect()
        };
        let read_tables =
            |id| self.live_tables(id, options.sample).with_context(|| format!("cannot read the tables of `{id}`"));
        let setting = Setting {
            dags_folder: self.config.dags_folder.clone(),
            connections: [with_fallback(&old), with_fallback(&new)],
            tables: options.tables_from.as_deref().map(read_tables).transpose()?,
        };
        verify::run(&self.workspace, &trees, &setting, options, watcher)
    }

    fn defined_connections(&self) -> BTreeMap<String, Option<SandboxConnection>> {
        let defined = |connection: &connections::Connection| {
            let readable = connection.definitions.iter().filter(|it| it.before.is_some());
            (connection.id.to_lowercase(), readable.min_by_key(|it| it.is_example()).and_then(without_server))
        };
        self.definitions.connections.iter().map(defined).collect()
    }

    fn live_tables(&self, id: &str, sample: u32) -> Result<Vec<TableScript>> {
        let (chosen_ids, base) = ([id.to_owned()].into(), self.connection_options.clone());
        let scan = connections::scan(
            &self.workspace,
            &connections::ConnectionOptions { chosen_ids, process_environment: true, ..base },
        );
        let definitions = scan.connections.iter().filter(|it| it.answers_to(id)).flat_map(|it| &it.definitions);
        let real =
            definitions.filter(|it| !it.is_example()).filter_map(|it| Some((&it.place, it.target.as_ref().ok()?)));
        let (_, target) = real
            .max_by_key(|(place, _)| **place == connections::DefinitionPlace::Environment)
            .with_context(|| format!("nothing here says where it is: set AIRFLOW_CONN_{}", id.to_uppercase()))?;
        let mut scripts = Vec::new();
        let mut samples = Vec::new();
        for live::SampledTable { name, definition, rows } in live::tables(target, sample)? {
            let sql = format!("INSERT INTO {name} FORMAT RowBinary");
            samples.extend((!rows.is_empty()).then(|| TableScript { name: format!("the rows of {name}"), sql, rows }));
            scripts.push(TableScript { name, sql: definition, rows: String::new() });
        }
        scripts.append(&mut samples);
        Ok(scripts)
    }
}

fn without_server(definition: &Definition) -> Option<SandboxConnection> {
    let written = definition.before.as_ref()?;
    let for_provider = definition.after.as_ref().unwrap_or(written);
    let http_settings = for_provider.settings("session_settings").unwrap_or_default();
    let native_settings = written.settings("settings").unwrap_or_else(|| http_settings.clone());
    let mut connection = SandboxConnection { database: for_provider.schema.clone(), native_settings, http_settings };
    // A target has its references filled in.
    if !references::find(&connection.database).is_empty() {
        connection.database = definition.target.as_ref().map(|it| it.database.clone()).unwrap_or_default();
    }
    Some(connection)
}
