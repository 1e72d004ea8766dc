//! Writes the run book. It is read from trailers, so a plan and the history it leaves tell the same.

mod commits;
mod connections;
mod native_copies;
mod packages;
mod pause;
mod reach;
mod twins;

use std::cell::OnceCell;

use anyhow::Result;

use super::graph::Native;
use super::history::RECENT_COMMITS;
use super::message::trailer;
use super::run_book::{DeployInstruction, DeployStep, RunBook};
use super::{Migration, Plan, Split};
use crate::connections::{Connection, live};
use crate::git::Git;
use crate::python::Program;
use crate::rules::is_bridge;
use crate::uses::ConnectionId;
use crate::wording::some_of;
use commits::{Commits, DeployedCommit};

struct Deployment<'a> {
    migration: &'a Migration,
    commits: Commits<'a>,
    /// For each change of the scan, whether the commits hold it.
    landed: Vec<bool>,
    program: OnceCell<Program<'a>>,
    /// Finding them reads every file again, which the short form can do without.
    lists_dags: bool,
}

/// The connections that keep their id, by when they can take the provider's form.
#[derive(Default)]
struct Timing<'a> {
    /// The plugin works with their new form too.
    before_code: Vec<&'a str>,
    /// No file defines them, so only Airflow can tell whether they are like those.
    in_airflow: Vec<&'a str>,
    with_code: Vec<&'a str>,
    /// Code on the plugin still opens them: the id, and where.
    not_yet: Vec<(&'a str, String)>,
}

impl Migration {
    /// For the commits of the migration on this branch.
    pub fn run_book(&self) -> Result<RunBook> {
        let Some(git) = Git::open(self.workspace.root())? else { return Ok(RunBook::default()) };
        let log = git.log()?;
        Ok(Deployment::new(self, Commits::logged(&log, &git), []).run_book())
    }

    /// For a plan of this scan. `ids` are those of its commits, once they are made.
    pub(super) fn run_book_of(&self, plan: &Plan, ids: &[String]) -> RunBook {
        let git = ids.first().and_then(|_| Git::open(self.workspace.root()).ok().flatten());
        let earlier = git.as_ref().and_then(|git| git.recent_log(ids.len() + RECENT_COMMITS).ok());
        let has_earlier_commits = earlier.is_some_and(|log| log.len() > ids.iter().filter(|id| !id.is_empty()).count());
        let book = Deployment::new(self, Commits::planned(plan, ids, git.as_ref()), plan.landing()).run_book();
        RunBook { has_earlier_commits, ..book }
    }

    /// As `RunBook::brief`, for a plan that is not committed.
    pub fn brief_run_book(&self, plan: &Plan) -> Vec<String> {
        let deployment = Deployment::new(self, Commits::planned(plan, &[], None), plan.landing());
        Deployment { lists_dags: false, ..deployment }.run_book().brief()
    }
}

impl<'a> Deployment<'a> {
    fn new(migration: &'a Migration, commits: Commits<'a>, landing: impl IntoIterator<Item = usize>) -> Self {
        let mut landed = vec![false; migration.changes.len()];
        landing.into_iter().for_each(|index| landed[index] = true);
        Self { migration, commits, landed, program: OnceCell::new(), lists_dags: true }
    }

    fn run_book(&self) -> RunBook {
        let Timing { before_code, in_airflow, with_code, not_yet } = self.timing();
        let copies = self.native_copies();
        let mut steps: Vec<_> = copies.iter().map(|(id, paths)| self.create_native_copy(id, paths)).collect();
        steps.extend(self.install());
        steps.extend(self.serve_both_in_files(&before_code));
        steps.extend(self.serve_both_in_airflow(&in_airflow));
        steps.extend(self.create_twins());
        if !not_yet.is_empty() {
            steps.extend(not_yet.iter().map(|(id, place)| do_not_deploy(id, place)));
        } else if !self.commits.any(DeployedCommit::moves_code) {
            steps.extend(self.switch_without_code(&with_code));
            steps.extend(self.uninstall(&copies));
        } else {
            let (pause, unpause) = self.pause(&with_code, steps.len() + 1).unzip();
            steps.extend(pause.into_iter().chain([self.code(&with_code)]));
            steps.extend(self.switch_outside_commits(&with_code).into_iter().chain(unpause));
            steps.extend(self.uninstall(&copies));
            steps.extend(self.fold_twins());
        }
        RunBook { setup: self.setup(&steps), steps, has_earlier_commits: false }
    }

    fn timing(&self) -> Timing<'a> {
        let Migration { changes, connections, .. } = self.migration;
        let (native, _) = Native::settle(changes, connections, &mut self.landed.clone(), Split::Keep);
        let (mut timing, twins) = (Timing::default(), self.commits.twins());
        let mut ids = self.commits.values(trailer::MOVES);
        // Where code took a twin, the old connection is switched only after the plugin has gone.
        ids.extend(self.commits.values(trailer::SWITCHES).into_iter().filter(|id| !twins.contains_key(id)));
        for id in ids {
            let is_any = id == trailer::ANY_CONNECTION;
            let connection = if is_any { ConnectionId::Unknown } else { ConnectionId::Named(id.into()) };
            if self.migration.connection(id).is_some_and(|it| it.serves_both) {
                timing.before_code.push(id);
            } else if let Some(user) = native.in_the_way(&connection).next() {
                timing.not_yet.push((id, self.migration.place(user)));
            } else if is_any || self.migration.is_defined(id) {
                timing.with_code.push(id);
            } else {
                timing.in_airflow.push(id);
            }
        }
        timing
    }

    fn code(&self, with_code: &[&str]) -> DeployStep {
        let switched = self.commits.values(trailer::SWITCHES);
        let switched: Vec<_> = with_code.iter().copied().filter(|id| switched.contains(id)).collect();
        let mut step = DeployStep {
            title: "Deploy the code".to_owned(),
            actions: self.commits.code(),
            dags: self.lists_dags.then(|| self.dags_of_code()),
            check: vec![say("No file fails to load, and the next run of each DAG succeeds."), run(IMPORT_ERRORS)],
            way_back: vec![self.commits.back_from_code()],
            ..DeployStep::default()
        };
        if self.commits.any(DeployedCommit::is_swap) {
            step.title += ", and switch to the new environment together with it";
            step.way_back = vec![say("Return to the old environment together with the code that ran in it.")];
        }
        if !switched.is_empty() {
            step.title += &format!(", with the new definition of {}", names(&switched));
            step.actions.push(say(RESTART));
        }
        if let Some(bridge) = self.commits.files(DeployedCommit::moves_code).into_iter().find(|path| is_bridge(path)) {
            step.actions.push(say(format!("If files are copied one by one, copy `{bridge}` first.")));
            step.way_back.push(say(format!("Leave `{bridge}` in place until the tasks that began before have ended.")));
        }
        step
    }

    fn setup(&self, steps: &[DeployStep]) -> Vec<String> {
        let instructions = steps.iter().flat_map(|step| [&step.actions, &step.check, &step.way_back]).flatten();
        let mut commands = instructions.filter(|it| matches!(it, DeployInstruction::Run(_))).peekable();
        let mut setup = Vec::from_iter(commands.peek().map(|_| WHERE_TO_RUN.to_owned()));
        if commands.any(|it| it.to_string().contains(FROM_AIRFLOW)) {
            let in_airflow = self.opened().into_iter().filter(|id| self.may_be_in_database(id));
            let passwords: String = in_airflow.map(|id| format!(", `{}`", live::password_variable(id))).collect();
            setup.push(format!("Export `AIRFLOW_URL`, `AIRFLOW_USERNAME`, `AIRFLOW_PASSWORD`{passwords} first."));
        }
        setup
    }

    /// The named connections whose code has moved, by the ids that they had.
    fn opened(&self) -> Vec<&'a str> {
        let mut ids = self.commits.values(trailer::MOVES);
        ids.extend(self.commits.twins().into_keys());
        ids.into_iter().filter(|id| *id != trailer::ANY_CONNECTION).collect()
    }

    fn may_be_in_database(&self, id: &str) -> bool {
        self.migration.definitions.connection(id).is_none_or(Connection::may_be_in_database)
    }

    /// The places of those `changes` that are still to be made after these commits.
    fn left_out(&self, changes: impl Iterator<Item = usize>) -> Option<String> {
        let left = changes.filter(|&index| !self.landed[index] && !self.migration.changes[index].dismissed);
        let places: Vec<_> = left.map(|index| self.migration.place(index)).collect();
        (!places.is_empty()).then(|| some_of(places.into_iter()))
    }
}

const WHERE_TO_RUN: &str =
    "Run `clickshift` and `git` in a clone of this branch, and `airflow` where Airflow's own command works.";
const FROM_AIRFLOW: &str = "--from \"$AIRFLOW_URL\"";
const IMPORT_ERRORS: &str = "airflow dags list-import-errors";
const RESTART: &str = "Airflow reads a changed variable or package only when its processes restart.";

fn do_not_deploy(id: &str, place: &str) -> DeployStep {
    let title = format!(
        "Do not deploy the code yet: {} cannot serve both packages, and {place} is still on the plugin",
        names(&[id])
    );
    DeployStep { title, actions: vec![say("Move that code, and apply again.")], ..DeployStep::default() }
}

fn say(sentence: impl Into<String>) -> DeployInstruction {
    DeployInstruction::Say(sentence.into())
}

fn run(command: impl Into<String>) -> DeployInstruction {
    DeployInstruction::Run(command.into())
}

/// `--id` for each. Where code picks its id at run time, any connection may be meant, so there is none.
fn id_flags(ids: &[&str]) -> String {
    let flag =
        |id: &&str| format!(" --id{}{}", if id.starts_with('-') { '=' } else { ' ' }, crate::formats::shell::quote(id));
    if ids.contains(&trailer::ANY_CONNECTION) { String::new() } else { ids.iter().map(flag).collect() }
}

fn push(ids: &[&str], flags: &str) -> DeployInstruction {
    run(format!("clickshift connections push {FROM_AIRFLOW}{}{flags}", id_flags(ids)))
}

fn names(ids: &[&str]) -> String {
    let name = |id: &&str| match *id {
        trailer::ANY_CONNECTION => "each connection that is chosen at run time".to_owned(),
        id => format!("connection `{id}`"),
    };
    some_of(ids.iter().map(name))
}
