//! Writes a plan to the files and to git.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};

use super::decision::Obstacles;
use super::last_check::imports_plugin;
use super::{CONFIG_FILE, Key, Kind, Migration, Plan, PlannedCommit, RunBook};
use crate::git::{CommitMessage, CommitWriter, Formatter, Git, Reason};
use crate::rules::is_bridge;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Destination {
    #[default]
    CurrentBranch,
    NewBranch(String),
    /// Write the files and commit nothing.
    Files,
}

#[derive(Clone, Debug, Default)]
pub struct Applied {
    /// What was carried out: the given plan, less what could not be written and what depends on that.
    pub plan: Plan,
    /// The short id of each commit of `plan`. It is empty where the files were written and not committed.
    pub ids: Vec<String>,
    /// One message for each file that could not be written, or for the commit at which the work stopped.
    pub failures: Vec<String>,
    pub notices: Vec<String>,
    pub run_book: RunBook,
}

impl Migration {
    /// `progress` is told how many commits are done, and how many there are.
    pub fn apply(&self, plan: &Plan, to: &Destination, mut progress: impl FnMut(usize, usize)) -> Result<Applied> {
        if plan.commits.is_empty() {
            return Ok(Applied { plan: plan.clone(), ..Applied::default() });
        }
        if let Some(refusal) = self.refusal() {
            bail!(refusal);
        }
        let formatter = self.options.format_with.clone().map(Formatter);
        if *to == Destination::Files {
            let (mut applied, _) = self.what_can_be_written(plan, None)?;
            let files = applied.plan.files();
            self.workspace.write(&files)?;
            let formatted = formatter.map(|it| it.run(self.workspace.root(), files.iter().map(|file| &*file.path)));
            applied.failures.extend(formatted.and_then(Result::err).map(|error| format!("{error:#}")));
            applied.ids.resize(applied.plan.commits.len(), String::new());
            applied.run_book = self.run_book_of(&applied.plan, &[]);
            return Ok(applied);
        }
        let root = self.workspace.root();
        let outside =
            || format!("{} is not in a git repository: `apply --no-commit` only writes the files", root.display());
        let git = Git::open(root)?.with_context(outside)?;
        let mut writer = git.lock()?;
        writer.formatter = formatter;
        git.check_ready()?;
        let (mut applied, config_is_users) = self.what_can_be_written(plan, Some(&git))?;
        applied.notices.extend(writer.recovered.clone());
        if let (Destination::NewBranch(name), false) = (to, applied.plan.commits.is_empty()) {
            writer.create_branch(name)?;
        }
        for commit in &applied.plan.commits {
            progress(applied.ids.len(), applied.plan.commits.len());
            match self.commit(&writer, commit, config_is_users) {
                Ok(id) => applied.ids.push(id.unwrap_or_default().chars().take(7).collect()),
                Err(error) => {
                    applied.failures.push(format!("cannot commit \"{}\": {error:#}", commit.subject()));
                    break;
                }
            }
        }
        if applied.ids.len() < applied.plan.commits.len() {
            applied.plan.commits.truncate(applied.ids.len());
            applied.run_book = RunBook::of_one_step("Deploy nothing yet: remove the cause and apply again");
        } else {
            applied.run_book = self.run_book_of(&applied.plan, &applied.ids);
            applied.notices.extend((!applied.ids.is_empty()).then(|| self.edits_left_out(&git)).flatten());
        }
        Ok(applied)
    }

    /// Also tells whether `clickshift.toml` holds uncommitted work, and so must stay out of our commits.
    fn what_can_be_written(&self, wanted: &Plan, git: Option<&Git>) -> Result<(Applied, bool)> {
        let (mut plan, mut obstacles, mut notices) = (wanted.clone(), Obstacles::default(), Vec::new());
        obstacles.changes = git.map(|git| self.held_by_committed_code(wanted, git)).transpose()?.unwrap_or_default();
        if !obstacles.changes.is_empty() {
            plan = self.plan_around(&wanted.selection, obstacles.clone())?;
            keep_messages(wanted, &mut plan);
        }
        loop {
            let files = plan.files();
            let refused = |file| Some((file, self.workspace.check_writable(file).err()?));
            let mut found: BTreeMap<_, _> = files
                .iter()
                .filter_map(refused)
                .map(|(file, error)| (file.path.clone(), format!("{error:#}")))
                .collect();
            notices.clear();
            let mut config_is_users = false;
            for obstacle in
                git.map(|git| git.obstacles(files.iter().map(|file| &*file.path))).transpose()?.unwrap_or_default()
            {
                // Committed code must not import a module that stays out of git.
                if obstacle.reason == Reason::Ignored && !is_bridge(&obstacle.path) {
                    notices.push(obstacle.to_string());
                } else if obstacle.path == CONFIG_FILE {
                    config_is_users = true;
                    notices.push(format!(
                        "{CONFIG_FILE} holds work of yours, so it is updated and left for you to commit"
                    ));
                } else {
                    found.entry(obstacle.path.clone()).or_insert(obstacle.to_string());
                }
            }
            if found.is_empty() {
                let failures = obstacles.files.into_values().collect();
                return Ok((Applied { plan, failures, notices, ..Applied::default() }, config_is_users));
            }
            if let Some((_, reason)) = found.iter().find(|(path, _)| obstacles.files.contains_key(*path)) {
                bail!("{reason}");
            }
            obstacles.files.extend(found);
            plan = self.plan_around(&wanted.selection, obstacles.clone())?;
            keep_messages(wanted, &mut plan);
        }
    }

    /// Our commits go on top of the latest one, where a file that was moved by hand since may still use the plugin.
    fn held_by_committed_code(&self, plan: &Plan, git: &Git) -> Result<BTreeMap<Key, String>> {
        let changes = plan.landing().map(|index| &self.changes[index]);
        let last: Vec<_> = changes.filter(|it| it.kind >= Kind::Connection && !self.precedes_code(it)).collect();
        if last.is_empty() {
            return Ok(BTreeMap::new());
        }
        let exclude = &self.connection_options.exclude;
        let is_moved_by_hand = |(path, committed): &(String, String)| {
            !exclude.is_match(path)
                && imports_plugin(committed)
                && !self.workspace.text(path).is_ok_and(|text| imports_plugin(&text))
        };
        let Some((path, _)) = git.committed_versions()?.into_iter().find(is_moved_by_hand) else {
            return Ok(BTreeMap::new());
        };
        let reason = format!("{path} still imports the plugin in the latest commit: commit your work on it first");
        Ok(last.into_iter().map(|change| (change.key.clone(), reason.clone())).collect())
    }

    fn commit(&self, writer: &CommitWriter, commit: &PlannedCommit, config_is_users: bool) -> Result<Option<String>> {
        let files = commit.files.iter().cloned();
        let (apart, ours): (Vec<_>, Vec<_>) = files.partition(|file| config_is_users && file.path == CONFIG_FILE);
        let body = commit.message.trim_start().split_once('\n').map_or("", |(_, body)| body).to_owned();
        let message = CommitMessage { subject: commit.subject().to_owned(), body, trailers: commit.trailers.clone() };
        let id = writer.commit(&self.workspace, &ours, &message)?;
        self.workspace.write(&apart)?;
        Ok(id)
    }
}

/// The user may have edited the messages, which still hold for each commit that has kept all its changes.
fn keep_messages(wanted: &Plan, plan: &mut Plan) {
    let messages: BTreeMap<_, _> = wanted.commits.iter().map(|commit| (&commit.changes, &commit.message)).collect();
    for commit in &mut plan.commits {
        if let Some(message) = messages.get(&commit.changes) {
            commit.message.clone_from(message);
        }
    }
}
