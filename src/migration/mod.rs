//! From uses to changes, from changes to the checklist, and from a selection of changes to commits.

mod airflowignore;
mod apply;
mod change;
mod checklist;
mod collision;
mod commits;
mod comparison;
mod config;
mod dags;
mod dags_folder;
mod decision;
mod deploy;
mod dismissal;
mod evidence;
mod excerpts;
mod finding;
mod fold;
mod forms;
mod gist;
mod graph;
mod history;
mod key;
mod labels;
mod last_check;
mod message;
mod outlook;
mod own_edits;
mod patch;
mod plan;
mod prerequisites;
mod preview;
mod push;
mod rehearsal;
mod report;
mod rollout;
mod run_book;
mod selection;
mod send_back;
mod switching;
mod twins;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};

pub use apply::{Applied, Destination};
pub use change::{Change, Kind};
pub use checklist::{Counts, Step, StepState};
pub use commits::PlannedCommit;
pub use comparison::BothForms;
pub use config::{CONFIG_FILE, Config};
pub use decision::{Decision, Held};
pub use dismissal::Dismissal;
pub use evidence::{DEFAULT_HOURS, Evidence, Reached, ServerAnswer};
pub use excerpts::{Excerpt, Excerpts};
pub use finding::Finding;
pub use fold::Fold;
pub use forms::{Forms, OpenQuestion};
pub use graph::{ConnectionUsers, Division};
pub use history::AppliedHistory;
pub use key::Key;
pub use labels::Label;
pub use message::ABOUT_BRIDGE;
pub use outlook::{LineToFix, Outlook};
pub use own_edits::OWN_EDITS_SUBJECT;
pub use patch::Patch;
pub use plan::Plan;
pub use push::{Push, PushAction};
pub use run_book::{DeployInstruction, RunBook};
pub use selection::{CommitPer, Filter, Selection, Split, globs};
pub use switching::{SwitchMode, SwitchRequest};

use crate::dependencies::{self, ReleaseNumber};
use crate::question::Answers;
use crate::uses::{ConnectionId, Use};
use crate::workspace::{Scope, Workspace};
use crate::{connections, git, rules};
use airflowignore::AirflowIgnore;

const PART_OF_REPOSITORY: &str = "Only this folder was read. If code outside it uses its hooks or connections, scan from the top and choose files with --only.";

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The Airflow that the code will run on, in place of the one found in the repository.
    pub airflow: Option<String>,
    /// The user's own answers: the HTTP port of a connection, by its id.
    pub http_ports: BTreeMap<String, u16>,
    /// Yes to questions that make uses plain, beside those that `clickshift.toml` records.
    pub answers: Answers,
    /// Send every use to the bridge, to show that form beside the plain one.
    pub bridges_all: bool,
    /// Take a copy of the bridge that the user has edited for one that may be rewritten.
    pub replaces_edited_bridge: bool,
    /// Nothing will be written, so while code still needs the plugin, the last check may be the short one.
    pub only_lists: bool,
    /// The user's command that formats the Python files of each commit.
    pub format_with: Option<String>,
}

/// A repository as it was when scanned. After any write, scan again.
pub struct Migration {
    /// Sorted by path and line.
    pub findings: Vec<Finding>,
    /// Sorted by their first use.
    pub changes: Vec<Change>,
    /// All twelve, in order.
    pub steps: Vec<Step>,
    /// Sorted by id.
    pub connections: Vec<ConnectionUsers>,
    /// Where and how each connection is defined, and its live-test results.
    pub definitions: connections::ConnectionScan,
    /// What `definitions` was scanned with.
    pub connection_options: connections::ConnectionOptions,
    /// What the user should know, though it stops nothing.
    pub notices: Vec<String>,
    pub config: Config,
    workspace: Arc<Workspace>,
    options: Options,
    named_airflow: Option<ReleaseNumber>,
    code: rules::CodeScan,
    dependencies: dependencies::DependencyScan,
}

impl Migration {
    pub fn scan(path: &Path, options: &Options) -> Result<Self> {
        let recovered = git::recover(path)?;
        let mut migration = Self::analyse(Workspace::open(path)?.into(), options, Default::default())?;
        migration.notices.splice(..0, recovered);
        Ok(migration)
    }

    /// As `scan`, with no file spared its parse.
    pub fn scan_without_filters(path: &Path, options: &Options) -> Result<Self> {
        Self::analyse(Workspace::open(path)?.without_filters().into(), options, Default::default())
    }

    fn analyse(workspace: Arc<Workspace>, options: &Options, twins: rules::TwinIds) -> Result<Self> {
        let named_airflow: Option<ReleaseNumber> = options.airflow.as_deref().map(str::parse).transpose()?;
        let config = Config::read(&workspace)?;
        let exclude = globs(&config.exclude).context(CONFIG_FILE)?;
        let mut answers = options.answers.clone();
        answers.ids.extend(config.assumed.keys().cloned());
        answers.denied.extend(config.denied.keys().cloned());
        let code_options = rules::CodeOptions {
            dags_folder: config.dags_folder.clone(),
            twins,
            exclude: exclude.clone(),
            answers,
            bridges_all: options.bridges_all,
            replaces_edited_bridge: options.replaces_edited_bridge,
        };
        let read_git = || {
            let git = git::Git::open(workspace.root()).ok().flatten();
            let is_part = git.as_ref().is_some_and(|git| !git.prefix.is_empty());
            (history::moved_connections(git.as_ref(), &config), git.map(|git| git.state_dir()), is_part)
        };
        let (mut code, (moved, state_dir, is_part)) = rayon::join(|| rules::scan(&workspace, &code_options), read_git);
        // Work that the team has set aside does not fail a check, and so must not shorten this one.
        let is_work =
            |usage: &Use| usage.verdict.rewrite().is_some() && !dismissal::may_be_in(&usage.path, &config, &workspace);
        let is_short = options.only_lists && code.uses.iter().any(is_work);
        let scope = if is_short { Scope::Unparsed } else { Scope::Everything };
        let leftovers = last_check::leftovers(&workspace, &code, &exclude, scope);
        code.uses.extend(leftovers);
        let is_report = |path: &str| workspace.text(path).is_ok_and(|text| text.starts_with(report::TITLE));
        code.mentions.retain(|(path, line)| *line > 1 || !is_report(path));
        let connection_options = connections::ConnectionOptions {
            plugin_ids: code.uses.iter().flat_map(|usage| &usage.connections).cloned().collect(),
            provider_ids: &code.provider_connections | &moved,
            moved_ids: moved,
            port_readers: (code.uses.iter().filter(|usage| usage.rule == crate::rule!("driver-connection")))
                .flat_map(|usage| usage.connections.clone())
                .collect(),
            has_long_statements: code.has_long_statements,
            state_dir,
            http_ports: options.http_ports.clone(),
            exclude,
            ..Default::default()
        };
        let (definitions, dependencies) = rayon::join(
            || connections::scan(&workspace, &connection_options),
            || {
                let exclude = &connection_options.exclude;
                dependencies::scan(&workspace, exclude, rules::imports_only_legacy(&workspace, exclude))
            },
        );
        let airflow_major = named_airflow.map(|version| version.major).or(dependencies.airflow_major());

        code.uses.extend(definitions.native_neighbours());
        definitions.unify_spellings(&mut code.uses);
        // Code that reads the port of a connection sees no change if that has no port, and gets none.
        let keeps_form =
            |id: &ConnectionId| id.name().and_then(|id| definitions.connection(id)).is_some_and(|it| it.serves_both());
        let is_undisturbed = |usage: &Use| !usage.connections.is_empty() && usage.connections.iter().all(keeps_form);
        code.uses.retain(|usage| usage.rule != crate::rule!("driver-connection") || !is_undisturbed(usage));
        code.driver_importers.extend(definitions.driver_users());

        let is_clickhouse =
            |id: &String| definitions.connection(id).is_some() || id.to_ascii_lowercase().contains("clickhouse");
        let traps = code.traps.drain(..).filter(|trap| trap.connection.as_ref().is_none_or(is_clickhouse));
        code.repairs.extend(traps.map(|trap| trap.usage));

        let by_kind = [
            (Kind::Install, dependencies.install()),
            (Kind::Code, std::mem::take(&mut code.uses)),
            (Kind::Repair, std::mem::take(&mut code.repairs)),
            (Kind::Bridged, std::mem::take(&mut code.bridged)),
            (Kind::Connection, rollout::uses(&definitions, &workspace)),
            (Kind::Uninstall, dependencies.uninstall(&workspace, &code.driver_importers)),
        ];
        let ignored = AirflowIgnore::read(&workspace, airflow_major);
        let mut findings = finding::findings(by_kind, &workspace, &config, &ignored);
        let changes = change::group(&mut findings, &config);
        let mut migration = Self {
            connections: graph::connections(&changes, &definitions),
            notices: [workspace.skipped(), &definitions.notices].concat(),
            steps: Vec::new(),
            options: options.clone(),
            findings,
            changes,
            definitions,
            connection_options,
            config,
            workspace,
            named_airflow,
            code,
            dependencies,
        };
        migration.steps = migration.checklist();
        migration.notices.extend(migration.install_notices());
        migration.notices.extend(is_part.then(|| PART_OF_REPOSITORY.to_owned()));
        Ok(migration)
    }

    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Comments and documents that name the plugin, by path and line. Nothing depends on them.
    pub fn mentions(&self) -> &[(String, usize)] {
        &self.code.mentions
    }

    pub fn change(&self, key: &Key) -> Option<&Change> {
        // A key opens with its path, by which the findings are sorted.
        let first = self.findings.partition_point(|finding| finding.usage.path.as_str() < key.path());
        let mut in_file = self.findings[first..].iter().take_while(|finding| finding.usage.path == key.path());
        Some(&self.changes[in_file.find(|finding| finding.key == *key)?.change])
    }

    pub fn connection(&self, id: &str) -> Option<&ConnectionUsers> {
        self.connections
            .binary_search_by(|connection| connection.id.as_str().cmp(id))
            .ok()
            .map(|at| &self.connections[at])
    }

    pub fn findings_of<'a>(&'a self, change: &'a Change) -> impl Iterator<Item = &'a Finding> + Clone {
        change.findings.iter().map(|&index| &self.findings[index])
    }

    /// The use that makes the verdict of `finding` worse than its own.
    pub fn waits_for(&self, finding: &Finding) -> Option<&Finding> {
        let change = &self.changes[finding.change];
        (finding.usage.verdict.risk() < change.risk).then(|| &self.findings[change.lead])
    }

    /// Where that use is, unless it is on the same line.
    pub fn awaited_place(&self, finding: &Finding) -> Option<String> {
        self.waits_for(finding).map(Finding::place).filter(|place| *place != finding.place())
    }

    /// The assumptions that are still to be accepted, each with the number of changes that rest on it.
    pub fn open_assumptions(&self) -> Vec<(&crate::uses::Assumption, usize)> {
        let mut found = BTreeMap::new();
        for assumption in self.changes.iter().filter(|it| it.is_applicable()).flat_map(|change| &change.assumptions) {
            found.entry(&assumption.id).or_insert((assumption, 0)).1 += 1;
        }
        found.into_values().collect()
    }

    /// Where the workspace lies in its git repository; empty at the top, or outside one.
    pub fn folder_in_git(&self) -> String {
        git::Git::open(self.workspace.root()).ok().flatten().map(|git| git.prefix).unwrap_or_default()
    }
}
