//! Finds the uses of the plugin in Python code and works out their rewrites: plain where that is proved, and the bridge
//! otherwise. Rules read facts and return edits.

mod bridge;
mod connection;
mod dispatch;
mod draft;
mod driver_errors;
mod driver_imports;
mod id_constant;
mod mention;
mod mocks;
mod native_port;
mod plain;
mod plugin;
mod references;
mod render;
mod repository;
mod sites;
mod totals;
mod traps;
mod unparsed;
mod unseen_importers;

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::python::{Module, Program, Styles};
use crate::question::Answers;
use crate::uses::{ConnectionId, Use};
use crate::workspace::{Word, Workspace};
pub use bridge::{MODULE as BRIDGE_MODULE, fingerprints as bridge_fingerprints, is_module as is_bridge};
pub use id_constant::TwinIds;
use repository::Repository;

/// A comment that keeps the use on the next line from going plain.
pub const BRIDGE_MARK: &str = "# clickshift: bridge";

#[derive(Clone, Debug, Default)]
pub struct CodeOptions {
    /// The folder that Airflow imports from, as `clickshift.toml` gives it.
    pub dags_folder: Option<String>,
    pub twins: TwinIds,
    /// Files that the user has excluded from the migration.
    pub exclude: globset::GlobSet,
    pub answers: Answers,
    /// Try no plain form.
    pub bridges_all: bool,
    /// Take a copy of the bridge that the user has edited for one that may be rewritten.
    pub replaces_edited_bridge: bool,
}

#[derive(Default)]
pub struct CodeScan {
    /// Sorted by path and line.
    pub uses: Vec<Use>,
    /// Uses that are off the plugin already, with a rewrite if they can now be plain. None of them is work to do.
    pub bridged: Vec<Use>,
    /// Copies of the bridge that have known faults, or lack what is imported from them.
    pub repairs: Vec<Use>,
    /// Faults of code that was moved to the provider by hand.
    pub traps: Vec<traps::Trap>,
    /// Files that import `clickhouse_driver` and will still do so when every rewrite has landed.
    pub driver_importers: Vec<String>,
    /// The connections that code opens through the provider's hook.
    pub provider_connections: BTreeSet<ConnectionId>,
    /// Whether code gives the provider's client a timeout of its own, or will once it has moved.
    pub has_long_statements: bool,
    /// Comments and documents that name the plugin, by path and line. Nothing depends on them.
    pub mentions: Vec<(String, usize)>,
    modules: FxHashMap<String, Module>,
    copies: bridge::Copies,
    /// Where rewrites put the bridge.
    bridges: BTreeSet<String>,
    styles: Styles,
}

pub fn scan(workspace: &Workspace, options: &CodeOptions) -> CodeScan {
    let (program, _) = rayon::join(|| Program::new(workspace), || workspace.unparsed_imports());
    let mut scan = find_uses(&Repository::new(&program, options));
    scan.modules = program.into_parsed().map(|module| (module.path.clone(), module)).collect();
    scan
}

fn find_uses<'a>(repository: &'a Repository<'a>) -> CodeScan {
    let (program, exclude) = (repository.program, &repository.options.exclude);
    let mut paths =
        program.files_where(|words| program.workspace.lets_through(|| words.has_any(&[Word::Plugin, Word::Bridge])));
    paths.retain(|path| !plugin::is_vendored(path) && !bridge::is_module(path) && !exclude.is_match(path));
    repository.prepare(&paths);
    let in_file = |path: &&str| program.module(path).map(|module| dispatch::in_file(repository, module));
    let ((uses, mentions), in_files) = rayon::join(
        || unparsed::other_formats(program.workspace),
        || paths.par_iter().with_max_len(4).filter_map(in_file).collect::<Vec<_>>(),
    );

    let mut scan = CodeScan { uses, mentions, ..CodeScan::default() };
    for mut found in in_files {
        scan.uses.append(&mut found.uses);
        scan.bridged.append(&mut found.bridged);
        scan.mentions.append(&mut found.mentions);
    }
    scan.provider_connections = connection::of_provider_hooks(repository);
    let sets_timeout = |path: &&str| program.workspace.text_passes(path, |text| text.contains("client_kwargs"));
    scan.has_long_statements =
        scan.uses.iter().chain(&scan.bridged).any(|found| found.rule == crate::rule!("long-statement"))
            || repository.files_with(&[Word::Timeout]).iter().any(sets_timeout);
    scan.bridged.iter_mut().for_each(|found| scan.provider_connections.append(&mut found.connections));
    let moving = scan.uses.iter().flat_map(|found| &found.connections).chain(&scan.provider_connections);
    scan.uses.extend(native_port::find_readers(repository, &moving.cloned().collect()));
    if !paths.is_empty() {
        scan.uses.extend(driver_errors::uses(repository));
    }
    scan.uses.extend(unparsed::unreadable(repository));
    scan.uses.extend(unparsed::vendored(program.workspace));
    scan.copies = repository.copies().clone();
    (scan.repairs, scan.bridged) = {
        let (repairs, spare) = scan.copies.uses();
        (repairs, [scan.bridged, spare].concat())
    };
    for uses in [&mut scan.uses, &mut scan.bridged, &mut scan.repairs] {
        uses.retain(|found| !exclude.is_match(&found.path));
        uses.sort_by(|a, b| (&a.path, a.line, a.rule.step()).cmp(&(&b.path, b.line, b.rule.step())));
    }
    scan.mentions.sort();
    scan.traps = traps::find(repository);
    let edits = scan.uses.iter().filter_map(|found| found.verdict.rewrite()).flat_map(|rewrite| &rewrite.edits);
    scan.bridges = edits.map(|edit| &edit.path).filter(|path| is_bridge(path)).cloned().collect();
    scan.driver_importers = driver_imports::remaining(repository, &scan.uses);
    scan
}
