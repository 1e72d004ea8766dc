//! The steps of `--split twin`: a second connection before the code, and the old id back afterwards.

use super::{DeployStep, DeployedCommit, Deployment, RESTART, id_flags, names, push, run, say};
use crate::formats::shell;
use crate::migration::message::trailer;
use crate::migration::run_book::in_code;

const AS_TWIN: &str = " --split twin";

impl Deployment<'_> {
    pub(super) fn create_twins(&self) -> Option<DeployStep> {
        let twins = self.commits.twins();
        let (old, new): (Vec<_>, Vec<_>) = twins.iter().map(|(id, twin)| (*id, *twin)).unzip();
        let mut step = DeployStep {
            title: match new[..] {
                [] => return None,
                [twin] => format!("Create a second connection (`{twin}`) beside {}", in_code(&old)),
                _ => format!("Create second connections ({}) beside {}", in_code(&new), in_code(&old)),
            },
            ..DeployStep::default()
        };
        if let Some((deploy, way_back)) = self.commits.ship_before_code(DeployedCommit::defines_twins) {
            step.actions.extend(deploy.into_iter().chain([say(RESTART)]));
            step.way_back.push(way_back);
        }
        let (mut from_airflow, mut in_files) = (Vec::new(), Vec::new());
        for (id, twin) in twins {
            let connection = self.migration.definitions.connection(id).filter(|it| it.has_new_form());
            if self.defines(twin) {
                in_files.push(twin);
                let load = format!("Load `{twin}` into Airflow's database from that file, as you loaded `{id}`.");
                step.actions.extend(self.may_be_in_database(id).then(|| say(load)));
            } else if let Some(connection) = connection {
                let why = "No password is copied into a file. Export the variables that this names, and run it:";
                step.actions.extend([say(why), run(connection.command(twin))]);
                step.way_back.push(run(delete(twin)));
            } else {
                from_airflow.push(id);
            }
        }
        if !from_airflow.is_empty() {
            step.actions.push(push(&from_airflow, AS_TWIN));
            step.way_back.push(push(&from_airflow, &format!("{AS_TWIN} --rollback")));
        }
        step.check.push(say("Each command ends with exit code 0. No DAG uses the new id yet."));
        step.check
            .extend((!in_files.is_empty()).then(|| run(format!("clickshift connections test{}", id_flags(&in_files)))));
        Some(step)
    }

    /// Nothing breaks if these steps are never taken.
    pub(super) fn fold_twins(&self) -> Vec<DeployStep> {
        let (old, new): (Vec<_>, Vec<_>) = self.commits.twins().into_iter().unzip();
        if old.is_empty() || !self.commits.any(DeployedCommit::removes_plugin) {
            return Vec::new();
        }
        let fold = DeployStep {
            title: "Optional: give the code its old connection ids again".to_owned(),
            actions: vec![
                run("clickshift connections fold"),
                run("git commit --message 'Use the old ClickHouse connection ids again' -- '*.py'"),
                say("Deploy the new commit."),
            ],
            dags: self.lists_dags.then(|| self.dags_on(&old)),
            check: vec![say("The next run of each DAG succeeds.")],
            way_back: vec![self.commits.back_to_last()],
            ..DeployStep::default()
        };
        let title = format!("Optional: switch {}, which no code uses by now", names(&old));
        let switch = self.switch_without_code(&old).map(|step| DeployStep { title, ..step });
        switch.into_iter().chain([fold, self.delete_twins(&new)]).collect()
    }

    fn delete_twins(&self, ids: &[&str]) -> DeployStep {
        let mut step = DeployStep {
            title: format!("Optional: delete {}", names(ids)),
            check: vec![say("The next run of each DAG succeeds.")],
            ..DeployStep::default()
        };
        for (id, twin) in self.commits.twins() {
            let connection = self.migration.definitions.connection(id).filter(|it| it.has_new_form());
            if self.defines(twin) {
                step.actions.push(say(format!("Take `{twin}` out of the files that define it, and deploy that.")));
                step.way_back.push(say(format!("Put `{twin}` back, and deploy that.")));
            } else {
                step.actions.push(run(delete(twin)));
                step.way_back.push(connection.map_or_else(|| push(&[id], AS_TWIN), |it| run(it.command(twin))));
            }
        }
        step
    }

    fn defines(&self, twin: &str) -> bool {
        self.migration.is_defined(twin) || self.commits.values(trailer::DEFINES).contains(twin)
    }
}

fn delete(id: &str) -> String {
    format!("airflow connections delete {}", shell::quote(id))
}
