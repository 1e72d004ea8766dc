//! Changes connections in a running Airflow: which, on the strength of what test, and how that is taken back.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};

use super::{Migration, SwitchMode, SwitchRequest};
use crate::connections::airflow::{AirflowApi, Rollback, Update};
use crate::connections::live::{self, Stage, TestReport, TestTarget};
use crate::connections::{Connection, ConnectionScan, Definition, Progress};
use crate::secrets::Secret;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PushAction {
    Write(SwitchMode),
    /// Takes back what `Write` did in that mode.
    RollBack(SwitchMode),
}

/// One run, from the writes that are ready to what became of each connection.
pub struct Push<'a> {
    migration: &'a Migration,
    airflow: &'a AirflowApi,
    state_dir: &'a Path,
    action: PushAction,
    rollback: Rollback,
    /// Each with the password that its test used.
    ready: Vec<(Update, Secret)>,
    pub written: Vec<String>,
    /// The id, and why it was left as it is.
    pub left: Vec<(String, String)>,
}

/// A write that only waits for its test.
pub struct Untested<'s> {
    pub connection: &'s Connection,
    pub definition: &'s Definition,
    update: Update,
}

impl Migration {
    pub fn push<'a>(&'a self, airflow: &'a AirflowApi, action: PushAction) -> Result<Push<'a>> {
        let state_dir = self.connection_options.state_dir.as_deref();
        let state_dir = state_dir.context("push keeps its way back under the git directory: run it in a repository")?;
        let (rollback, ready, written, left) = (Rollback::open(state_dir)?, Vec::new(), Vec::new(), Vec::new());
        Ok(Push { migration: self, airflow, state_dir, action, rollback, ready, written, left })
    }
}

impl Push<'_> {
    /// `are_named` says that the user has picked the connections of `scan` by id.
    pub fn prepare<'s>(
        &mut self,
        scan: &'s ConnectionScan,
        are_named: bool,
        request: &SwitchRequest,
    ) -> Vec<Untested<'s>> {
        let mut untested = Vec::new();
        for connection in &scan.connections {
            if connection.definitions.is_empty() && are_named {
                self.left.push((connection.id.clone(), "Airflow's database does not have it".to_owned()));
            }
            // One that is switched can still be copied, which brings back a second connection that was deleted.
            let is_copied = are_named && request.mode == SwitchMode::Twin;
            for definition in connection.definitions.iter().filter(|it| is_copied || it.progress != Progress::Switched)
            {
                match self.update(scan, connection, definition, request) {
                    Ok(update) => untested.push(Untested { connection, definition, update }),
                    Err(error) => self.left.push((connection.id.clone(), format!("{error:#}"))),
                }
            }
        }
        untested
    }

    fn update(
        &self,
        scan: &ConnectionScan,
        connection: &Connection,
        definition: &Definition,
        request: &SwitchRequest,
    ) -> Result<Update> {
        match (self.migration.obstacle_to_switch(scan, connection, definition, request), request.mode) {
            (Some(reason), _) => Err(anyhow!(reason)),
            (None, SwitchMode::Twin) => self.airflow.prepare_twin(&self.migration.twin_of(&connection.id)?, definition),
            (None, _) => self.airflow.prepare(&connection.id, definition),
        }
    }

    /// Makes the write ready, if its test has shown enough.
    pub fn admit(&mut self, untested: Untested, test: Option<(&TestTarget, &TestReport)>) {
        let Untested { connection, update, .. } = untested;
        // A switch leaves the login alone, so without the password it is enough that ClickHouse answers. Only a
        // login can check settings, though, and a new connection gets the password that the test used.
        let is_enough = |(target, report): &(&TestTarget, &TestReport)| {
            report.passed(Stage::Version) || report.lacked_password && !target.has_settings() && !update.creates()
        };
        match test.filter(is_enough) {
            Some((target, _)) => self.ready.push((update, target.password.clone())),
            None => self.left.push((connection.id.clone(), "its test did not pass".to_owned())),
        }
    }

    /// With no `ids`, for every connection that was pushed to this Airflow.
    pub fn prepare_rollback(&mut self, ids: &[String]) -> Result<()> {
        let mut updates = self.rollback.latest(self.airflow);
        match self.action {
            PushAction::RollBack(SwitchMode::Twin) => updates.retain(Update::creates),
            PushAction::RollBack(SwitchMode::ServeBoth) => updates.retain(|update| !update.creates()),
            _ => {}
        }
        if !ids.is_empty() {
            // A connection's own switch comes first: until that is taken back, code may depend on its twin.
            let (all, mut picked) = (std::mem::take(&mut updates), std::collections::BTreeSet::new());
            for id in ids {
                picked.insert(if all.iter().any(|it| it.id == *id) {
                    id.clone()
                } else {
                    self.migration.twin_of(id)?
                });
            }
            updates.extend(all.into_iter().filter(|update| picked.contains(&update.id)));
        }
        ensure!(!updates.is_empty(), "there is no push to {} to roll back", self.airflow.url());
        self.ready = updates.into_iter().map(|update| (update, Secret::default())).collect();
        Ok(())
    }

    pub fn ready(&self) -> impl Iterator<Item = &Update> {
        self.ready.iter().map(|(update, _)| update)
    }

    pub fn decline(&mut self, reason: &str) {
        self.left.extend(self.ready.drain(..).map(|(update, _)| (update.id, reason.to_owned())));
    }

    pub fn carry_out(&mut self) -> Result<()> {
        for (update, password) in std::mem::take(&mut self.ready) {
            let result = match self.action {
                PushAction::RollBack(_) => self.airflow.roll_back(&update, &mut self.rollback),
                PushAction::Write(SwitchMode::Twin) => self.airflow.create(&update, &password, &mut self.rollback),
                PushAction::Write(_) => self.airflow.push(&update, &mut self.rollback),
            };
            match result {
                Ok(()) => self.written.push(update.id),
                Err(error) => self.left.push((update.id, format!("{error:#}"))),
            }
        }
        live::note_switched_in_airflow(self.state_dir, &self.written, matches!(self.action, PushAction::Write(_)))
    }

    pub fn rollback_file(&self) -> &Path {
        self.rollback.path()
    }
}
