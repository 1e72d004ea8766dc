//! The steps that install the provider and, on the evidence of the query log, uninstall the plugin.

use std::collections::BTreeSet;

use super::commits::WHAT_RAN_BEFORE;
use super::{DeployStep, DeployedCommit, Deployment, FROM_AIRFLOW, IMPORT_ERRORS, RESTART, id_flags, run, say};
use crate::dependencies::{MINIMUM_AIRFLOW, PLUGIN, PROVIDER};
use crate::migration::Kind;
use crate::migration::message::trailer;
use crate::migration::run_book::{DeployInstruction, in_code};

const OLD_PLUGIN: &str = "A plugin below 1.5 rules that Airflow out, and must be upgraded with it.";

impl Deployment<'_> {
    pub(super) fn install(&self) -> Vec<DeployStep> {
        // A plugin that must be swapped cannot run on the newer Airflow either.
        let version =
            self.commits.values(trailer::AIRFLOW).pop_last().filter(|_| !self.commits.any(DeployedCommit::is_swap));
        let mut steps = Vec::from_iter(version.map(upgrade));
        // Code that only leaves the bridge has been running on the provider.
        let is_installed = self.migration.dependencies.declares_provider()
            && !self.migration.changes.iter().any(|change| change.needs_plugin)
            && !self.commits.any(|commit| commit.removes_plugin() || commit.opened().next().is_some());
        if self.commits.any(|commit| commit.moves_code() && !is_installed || commit.installs_provider()) {
            let blockers = self.migration.dependencies.blockers.iter().filter(|it| !it.is_airflow);
            steps.extend(blockers.map(|it| DeployStep { title: format!("Change {it}"), ..DeployStep::default() }));
            steps.push(self.provider());
        }
        steps
    }

    fn provider(&self) -> DeployStep {
        let changes = &self.migration.changes;
        // The pin may have been raised on this very branch.
        let upgrade_first = || {
            let condition = format!("If production runs an Airflow below {MINIMUM_AIRFLOW}");
            format!("{condition}, upgrade that first, in a deploy of its own. {OLD_PLUGIN}")
        };
        let needs_airflow = match self.commits.any(DeployedCommit::is_swap) {
            true => Some(format!("It needs Airflow {MINIMUM_AIRFLOW} or later, which the old plugin rules out too.")),
            false => self.commits.values(trailer::AIRFLOW).is_empty().then(upgrade_first),
        };
        let mut step = DeployStep {
            title: format!("Install {PROVIDER} beside the plugin"),
            actions: needs_airflow.iter().chain(&self.migration.dependencies.constrained_installs).map(say).collect(),
            check: vec![say("Each scheduler and worker has it."), run(format!("airflow providers get {PROVIDER}"))],
            way_back: vec![say("Nothing to do: until the code is deployed, nothing uses it.")],
            ..DeployStep::default()
        };
        if self.commits.any(DeployedCommit::is_swap) {
            step.title = format!(
                "Build an environment with {PROVIDER} and without the plugin, which cannot be installed beside it. \
                 Do not switch to it yet"
            );
            step.check[0] = say("The new environment has it.");
        } else if let Some((deploy, way_back)) = self.commits.ship_before_code(DeployedCommit::installs_provider) {
            step.actions.extend(deploy.into_iter().chain([say(RESTART)]));
            step.way_back = vec![way_back];
        }
        if let Some(places) = self.left_out((0..changes.len()).filter(|&index| changes[index].kind == Kind::Install)) {
            step.title += &format!(". It is not declared yet: see {places}");
        }
        step
    }

    pub(super) fn uninstall(&self, native_copies: &[(&str, Vec<&str>)]) -> Vec<DeployStep> {
        let (actions, way_back) = match self.commits.without_plugin() {
            Some(actions) => (actions, Some(self.commits.code()).filter(|instructions| !instructions.is_empty())),
            None if self.outgrows_undeclared_plugin() => {
                (self.uninstall_by_hand(), Some(vec![say("Install it again.")]))
            }
            None => return Vec::new(),
        };
        let uninstall = DeployStep {
            title: format!("Uninstall {PLUGIN}"),
            actions,
            check: vec![say("No file fails to load."), run(IMPORT_ERRORS)],
            way_back: way_back.unwrap_or_else(|| vec![say(WHAT_RAN_BEFORE)]),
            ..DeployStep::default()
        };
        vec![self.evidence(native_copies), uninstall]
    }

    /// Whether these commits move the last code off a plugin that no commit can remove.
    fn outgrows_undeclared_plugin(&self) -> bool {
        let mut changes = self.migration.changes.iter().zip(&self.landed);
        self.commits.any(|commit| commit.opened().next().is_some())
            && !self.commits.any(DeployedCommit::removes_plugin)
            && !changes.any(|(change, landed)| !landed && (change.needs_plugin || change.kind == Kind::Uninstall))
    }

    fn uninstall_by_hand(&self) -> Vec<DeployInstruction> {
        let importers = &self.migration.code.driver_importers;
        let driver = (!importers.is_empty())
            .then(|| say(format!("Keep clickhouse-driver, which {} may need.", in_code(importers))));
        [say("No file here declares it, so take it out wherever it is installed.")].into_iter().chain(driver).collect()
    }

    fn evidence(&self, native_copies: &[(&str, Vec<&str>)]) -> DeployStep {
        let (in_files, in_airflow): (Vec<_>, Vec<_>) =
            self.opened().into_iter().partition(|id| self.migration.is_defined(id));
        let mut sources = Vec::new();
        sources.extend((!in_files.is_empty() || in_airflow.is_empty()).then(|| id_flags(&in_files)));
        sources.extend((!in_airflow.is_empty()).then(|| format!(" {FROM_AIRFLOW}{}", id_flags(&in_airflow))));
        let wait = "Wait until each DAG has run on the new code, and the last task on the old code is an hour past. \
                    Raise `--hours` to cover DAGs that run less often.";
        let importers = self.migration.code.driver_importers.iter().map(String::as_str);
        let native = importers.chain(native_copies.iter().flat_map(|(_, paths)| paths).copied());
        let native = Vec::from_iter(BTreeSet::from_iter(native));
        let exception = (!native.is_empty()).then(|| {
            say(format!(
                "But {} will go on using the native protocol. Under the same login, those queries are counted too: then \
                 choose hours in which that code did not run, or give it a login of its own.",
                in_code(&native)
            ))
        });
        let ask = sources.iter().map(|source| run(format!("clickshift connections ask{source} --hours 1")));
        DeployStep {
            title: "Let the DAGs run, and see that nothing arrives over the native protocol".to_owned(),
            actions: [say(wait)].into_iter().chain(ask).collect(),
            check: [say("It ends with exit code 0: no query came natively, and none failed over HTTP.")]
                .into_iter()
                .chain(exception)
                .collect(),
            way_back: vec![say("Nothing to do: it only reads from Airflow and ClickHouse.")],
            ..DeployStep::default()
        }
    }
}

fn upgrade(version: &str) -> DeployStep {
    DeployStep {
        title: format!("Upgrade Airflow to {version}"),
        actions: vec![say("The new code cannot be imported before that."), say(OLD_PLUGIN)],
        check: vec![
            say("It prints that version or a later one, and no file fails to load."),
            run("airflow version"),
            run(IMPORT_ERRORS),
        ],
        way_back: vec![say("Follow Airflow's own guide to downgrading.")],
        ..DeployStep::default()
    }
}
