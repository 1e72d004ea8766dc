//! The steps that give a connection the provider's form under the id that it has.

use super::{DeployInstruction, DeployStep, Deployment, FROM_AIRFLOW, RESTART, id_flags, names, push, run, say};
use crate::connections::Standing;
use crate::migration::Migration;
use crate::migration::message::trailer;
use crate::uses::Risk;

const SERVE_BOTH: &str = " --serve-both";
const STILL_RUNS: &str = "The test passes, and the next run of each DAG still succeeds on the plugin.";

impl Deployment<'_> {
    pub(super) fn serve_both_in_files(&self, ids: &[&str]) -> Option<DeployStep> {
        let (switched, mut step) = (self.commits.values(trailer::SWITCHES), DeployStep::default());
        let ids: Vec<_> =
            ids.iter().copied().filter(|id| switched.contains(id) || self.left_in_files(id).is_some()).collect();
        if let Some((deploy, way_back)) = self.commits.ship_before_code(|commit| commit.switches(&ids)) {
            step.actions.extend(deploy.into_iter().chain([say(RESTART)]));
            step.way_back.push(way_back);
        }
        self.add_rest_of_switch(&mut step, &ids, SERVE_BOTH);
        step.title = format!("Make {} serve both packages", names(&ids));
        step.check = vec![say(STILL_RUNS), run(format!("clickshift connections test{}", id_flags(&ids)))];
        (!ids.is_empty()).then(|| DeployStep { dags: self.lists_dags.then(|| self.dags_on(&ids)), ..step })
    }

    pub(super) fn serve_both_in_airflow(&self, ids: &[&str]) -> Option<DeployStep> {
        let why = "No file here has the definition, so `push` reads it from Airflow. It writes only what the plugin \
                   can still use: the type `clickhouse`, and no port in place of 9000. In a secrets backend, make that \
                   edit by hand, if the connection has port 9000 or none, and no extras.";
        let instead = "Do not go on. If it says that a connection cannot serve both packages, let the code take a \
                       second connection: run these, with the flags that you gave `apply` before, and follow the new \
                       deploy order. No DAG is paused that way either.";
        (!ids.is_empty()).then(|| DeployStep {
            title: format!("Make {} serve both packages, in Airflow's database", names(ids)),
            actions: vec![say(why), push(ids, SERVE_BOTH)],
            dags: self.lists_dags.then(|| self.dags_on(ids)),
            check: vec![say(STILL_RUNS), run(format!("clickshift connections test {FROM_AIRFLOW}{}", id_flags(ids)))],
            fallback: vec![say(instead), run("clickshift undo --all"), run("clickshift apply --split twin")],
            way_back: vec![push(ids, &format!("{SERVE_BOTH} --rollback"))],
        })
    }

    /// What deploying the code leaves to do for the connections that switch with it.
    pub(super) fn switch_outside_commits(&self, ids: &[&str]) -> Option<DeployStep> {
        let mut step = self.switch(ids);
        self.add_rest_of_switch(&mut step, ids, "");
        (!step.actions.is_empty()).then_some(step)
    }

    /// For connections that no code on the plugin opens any longer.
    pub(super) fn switch_without_code(&self, ids: &[&str]) -> Option<DeployStep> {
        let mut step = self.switch(ids);
        if let Some((deploy, way_back)) = self.commits.ship(|commit| commit.switches(ids)) {
            step.actions.extend(deploy.into_iter().chain([say(RESTART)]));
            step.way_back.push(way_back);
        }
        self.add_rest_of_switch(&mut step, ids, "");
        (!step.actions.is_empty()).then_some(step)
    }

    fn switch(&self, ids: &[&str]) -> DeployStep {
        let is_defined = ids.iter().all(|id| self.migration.is_defined(id));
        let source = if is_defined { String::new() } else { format!(" {FROM_AIRFLOW}") };
        DeployStep {
            title: format!("Switch {}", names(ids)),
            check: vec![say("The test passes."), run(format!("clickshift connections test{source}{}", id_flags(ids)))],
            ..DeployStep::default()
        }
    }

    /// What no commit does: the files that were left, and Airflow's database.
    fn add_rest_of_switch(&self, step: &mut DeployStep, ids: &[&str], flags: &str) {
        for id in ids {
            let is_unsettled =
                |it| self.migration.is_defined(id) && self.migration.is_switched(it) == Standing::Unknown;
            let is_elsewhere = self.migration.definitions.connection(id).is_some_and(is_unsettled);
            let place = self.left_in_files(id).or_else(|| is_elsewhere.then(|| "the place that has its value".into()));
            if let Some(place) = place {
                step.actions.push(say(format!("Switch {} in {place}, and deploy that.", names(&[id]))));
                step.actions.extend(self.how_to_switch(id));
                step.way_back.push(say(format!("Put the old definition back in {place}, and deploy that.")));
            }
        }
        let in_database: Vec<_> = ids.iter().copied().filter(|id| self.may_be_in_database(id)).collect();
        if !in_database.is_empty() {
            let why = "Deploying a file does not change a connection that is in Airflow's database. If it is there:";
            step.actions.extend([say(why), push(&in_database, flags)]);
            step.way_back.insert(0, push(&in_database, &format!("{flags} --rollback")));
        }
    }

    fn left_in_files(&self, id: &str) -> Option<String> {
        self.left_out(self.migration.connection(id).into_iter().flat_map(|it| &it.switches).copied())
    }

    fn how_to_switch(&self, id: &str) -> [DeployInstruction; 2] {
        let Migration { changes, workspace, .. } = self.migration;
        let switches = self.migration.connection(id).map_or(&[][..], |it| &it.switches);
        let can_commit = |&index: &usize| {
            changes[index].risk == Risk::Safe && !changes[index].paths.iter().any(|path| workspace.is_git_ignored(path))
        };
        if !switches.is_empty() && switches.iter().all(can_commit) {
            [say("This commits the edit:"), run("clickshift apply --step 3")]
        } else {
            [say("This shows its new form:"), run(format!("clickshift connections list{}", id_flags(&[id])))]
        }
    }
}
