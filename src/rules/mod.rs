//! Finds the uses of the plugin in Python code and works out their rewrites. Rules read facts and return edits.

mod alias;
mod connection;
mod context;
mod draft;
mod driver_imports;
mod exception;
mod helper;
mod home;
mod hook;
mod import;
mod mention;
mod native_port;
mod needs;
mod operator;
mod payload;
mod plugin;
mod render;
mod script;
mod settings;
mod template;
mod unparsed;

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::python::{Module, Program};
use crate::uses::{ConnectionId, Use};
use crate::workspace::Workspace;
use context::{Context, Repository, Word};
pub use helper::MODULE as HELPER_MODULE;

/// Files that one worker takes together, sharing what it has learned about the modules they have in common.
/// Batches differ much in cost, so each is a job of its own.
const FILES_PER_BATCH: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The major version of the Airflow that the code will run on, if known.
    pub airflow_major: Option<u64>,
    /// The folder that Airflow imports from, as `clickshift.toml` gives it.
    pub dags_folder: Option<String>,
    /// For `--split twin`: code that moves takes the second id in place of the first.
    pub twins: BTreeMap<String, String>,
    /// Files that the user has excluded from the migration.
    pub exclude: globset::GlobSet,
    /// Column types read from a live server: table, then column, then type.
    pub column_types: BTreeMap<String, BTreeMap<String, String>>,
}

#[derive(Default)]
pub struct Scan {
    /// Sorted by path and line.
    pub uses: Vec<Use>,
    /// Files that import `clickhouse_driver` and will still do so when every rewrite has landed.
    pub driver_importers: Vec<String>,
    /// The connections that code opens through the provider's hook.
    pub provider_connections: BTreeSet<ConnectionId>,
    /// Comments and documents that name the plugin, by path and line. Nothing depends on them.
    pub mentions: Vec<(String, usize)>,
    modules: FxHashMap<String, Module>,
}

pub fn scan(workspace: &Workspace, options: &Options) -> Scan {
    let program = Program::new(workspace);
    let mut scan = find_uses(&Repository::new(&program, options));
    scan.modules = program.into_parsed().map(|module| (module.path.clone(), module)).collect();
    scan
}

fn find_uses<'a>(repository: &'a Repository<'a>) -> Scan {
    let seeds = repository.own_files_with(&[Word::Plugin]);
    let in_batch = |paths: &[&str]| {
        let context = Context::new(repository);
        paths.iter().for_each(|path| import::in_file(&context, path));
        context.into_findings()
    };
    let ((mut uses, mut mentions), batches) = rayon::join(
        || unparsed::other_formats(repository.program.workspace),
        || seeds.par_chunks(FILES_PER_BATCH).with_max_len(1).map(in_batch).collect::<Vec<_>>(),
    );

    let context = Context::new(repository);
    batches.into_iter().flatten().for_each(|finding| context.add(finding));
    let provider_connections = connection::of_provider_hooks(&context);
    uses.extend(native_port::find_readers(&context, &provider_connections));
    exception::in_repository(&context);
    operator::internals::in_repository(&context);
    mention::mock_targets(&context);
    mentions.extend(seeds.iter().flat_map(|path| mention::in_code(&context, path)));
    mentions.sort();

    uses.extend(unparsed::unreadable(repository));
    uses.extend(unparsed::vendored(repository.program.workspace));
    uses.extend(context.into_findings().into_iter().map(|finding| finding.found));
    uses.retain(|found| !repository.options.exclude.is_match(&found.path));
    uses.sort_by(|a, b| (&a.path, a.line, a.rule.step()).cmp(&(&b.path, b.line, b.rule.step())));
    let driver_importers = driver_imports::remaining(repository, &uses);
    Scan { uses, driver_importers, provider_connections, mentions, modules: FxHashMap::default() }
}
