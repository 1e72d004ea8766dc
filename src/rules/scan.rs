//! Runs every search and rule over a repository, and gathers what they find.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::options::CodeOptions;
use super::repository::Repository;
use super::{
    bridge, bridge_path, connection, dispatch, driver_errors, driver_imports, moved_by_hand, native_port, unparsed,
    user_code,
};
use crate::python::{Module, Program, Styles};
use crate::uses::{ConnectionId, Use};
use crate::workspace::{Word, Workspace};

#[derive(Default)]
pub struct CodeScan {
    /// Sorted by path and line.
    pub uses: Vec<Use>,
    /// Uses that are off the plugin already, with a rewrite if they can now be plain. None of them is work to do.
    pub bridged: Vec<Use>,
    /// Copies of the bridge that have known faults, or lack what is imported from them.
    pub repairs: Vec<Use>,
    /// Faults of code that was moved to the provider by hand.
    pub traps: Vec<moved_by_hand::Trap>,
    /// Files that import `clickhouse_driver` and will still do so when every rewrite has landed.
    pub driver_importers: Vec<String>,
    /// The connections that code opens through the provider's hook.
    pub provider_connections: BTreeSet<ConnectionId>,
    /// Whether code gives the provider's client a timeout of its own, or will once it has moved.
    pub has_long_statements: bool,
    /// Comments and documents that name the plugin, by path and line. Nothing depends on them.
    pub mentions: Vec<(String, usize)>,
    pub(super) modules: FxHashMap<String, Module>,
    pub(super) copies: bridge::Copies,
    /// Where rewrites put the bridge.
    pub(super) bridges: BTreeSet<String>,
    pub(super) styles: Styles,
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
    paths.retain(|path| user_code::includes(path) && !exclude.is_match(path));
    repository.prepare(&paths);
    let in_file = |path: &&str| {
        let mut found = dispatch::in_file(repository, program.module(path)?);
        // Here all cores sort, and little is left for the sort of the whole.
        sort(&mut found.uses);
        sort(&mut found.bridged);
        Some(found)
    };
    // These need nothing of the uses, and so run beside them.
    let apart = || {
        let (uses, mentions) = unparsed::other_formats(program.workspace);
        let (provider_connections, traps) =
            (connection::of_provider_hooks(repository), moved_by_hand::find(repository));
        let handlers = if paths.is_empty() { Vec::new() } else { driver_errors::uses(repository) };
        let vendored = unparsed::vendored(program.workspace);
        (CodeScan { uses, mentions, provider_connections, traps, ..CodeScan::default() }, handlers, vendored)
    };
    let ((mut scan, handlers, vendored), in_files) =
        rayon::join(apart, || paths.par_iter().with_max_len(1).filter_map(in_file).collect::<Vec<_>>());
    scan.uses.reserve(in_files.iter().map(|found| found.uses.len()).sum());
    for mut found in in_files {
        scan.uses.append(&mut found.uses);
        scan.bridged.append(&mut found.bridged);
        scan.mentions.append(&mut found.mentions);
    }
    let sets_timeout = |path: &&str| program.workspace.text(path).is_ok_and(|text| text.contains("client_kwargs"));
    scan.has_long_statements =
        scan.uses.iter().chain(&scan.bridged).any(|found| found.rule == crate::rule!("long-statement"))
            || repository.files_with(&[Word::Timeout]).iter().any(sets_timeout);
    scan.bridged.iter_mut().for_each(|found| scan.provider_connections.append(&mut found.connections));
    let moving = scan.uses.iter().flat_map(|found| &found.connections).chain(&scan.provider_connections);
    scan.uses.extend(native_port::find_readers(repository, &moving.cloned().collect()));
    scan.uses.extend(handlers);
    scan.uses.extend(unparsed::unreadable(repository));
    scan.uses.extend(vendored);
    scan.copies = repository.copies().clone();
    let (repairs, spare) = scan.copies.uses();
    scan.repairs = repairs;
    scan.bridged.extend(spare);
    for uses in [&mut scan.uses, &mut scan.bridged, &mut scan.repairs] {
        uses.retain(|found| exclude.is_empty() || !exclude.is_match(&found.path));
        sort(uses);
    }
    scan.mentions.sort();
    let edits = scan.uses.iter().filter_map(|found| found.verdict.rewrite()).flat_map(|rewrite| &rewrite.edits);
    scan.bridges = edits.map(|edit| &edit.path).filter(|path| bridge_path::is_module(path)).cloned().collect();
    scan.driver_importers = driver_imports::remaining(repository, &scan.uses);
    scan
}

fn sort(uses: &mut [Use]) {
    uses.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)).then_with(|| a.rule.step().cmp(&b.rule.step())));
}
