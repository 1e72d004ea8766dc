//! The commits that are to be deployed, and which of them each step ships.

use std::collections::{BTreeMap, BTreeSet};

use super::say;
use crate::git::{Git, LoggedCommit};
use crate::migration::message::trailer;
use crate::migration::run_book::DeployInstruction;
use crate::migration::{CONFIG_FILE, Plan, Step};

pub(super) const WHAT_RAN_BEFORE: &str = "Deploy what ran before this step.";

pub(super) struct DeployedCommit<'a> {
    /// Both are `None` until it is made.
    id: Option<String>,
    parent: Option<String>,
    trailers: &'a [(String, String)],
    files: Vec<&'a str>,
}

pub(super) struct Commits<'a> {
    /// Oldest first.
    all: Vec<DeployedCommit<'a>>,
    /// The branch's latest commit, which may be the user's own.
    tip: Option<String>,
    /// What any commit has changed since the first of `all`, and since the one that is `waiting`.
    changed_since_first: Vec<String>,
    changed_since_waiting: Vec<String>,
}

impl<'a> DeployedCommit<'a> {
    fn new(id: Option<&str>, git: Option<&Git>, trailers: &'a [(String, String)], files: Vec<&'a str>) -> Self {
        let parent = id.zip(git).and_then(|(id, git)| git.short_id_of(&format!("{id}~1")));
        Self { id: id.map(str::to_owned), parent, trailers, files }
    }

    fn values(&self, key: &str) -> impl Iterator<Item = &'a str> {
        self.trailers.iter().filter(move |(own, _)| own == key).map(|(_, value)| value.as_str())
    }

    fn steps(&self) -> impl Iterator<Item = u8> {
        self.values(trailer::STEP).flat_map(str::parse)
    }

    fn twins(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.values(trailer::TWIN).filter_map(|pair| pair.split_once(trailer::TWIN_ARROW))
    }

    pub fn installs_provider(&self) -> bool {
        self.steps().any(|step| step == Step::INSTALL)
    }

    pub fn moves_code(&self) -> bool {
        self.steps().any(Step::moves_code)
    }

    pub fn removes_plugin(&self) -> bool {
        self.steps().any(|step| step == Step::UNINSTALL)
    }

    /// Whether it removes the plugin and no more, and so can wait until the code has run.
    pub fn uninstalls(&self) -> bool {
        self.removes_plugin() && !self.is_swap()
    }

    pub fn is_swap(&self) -> bool {
        self.values(trailer::SWAP).next().is_some()
    }

    pub fn switches(&self, ids: &[&str]) -> bool {
        self.values(trailer::SWITCHES).any(|id| ids.contains(&id))
    }

    /// Of the commits that edit definitions, it is the one that switches none.
    pub fn defines_twins(&self) -> bool {
        self.steps().eq([Step::CONNECTIONS]) && self.values(trailer::SWITCHES).next().is_none()
    }

    /// The connections that its code opened through the plugin until now.
    pub fn opened(&self) -> impl Iterator<Item = &'a str> {
        self.values(trailer::MOVES).chain(self.twins().map(|(id, _)| id))
    }

    pub fn moves_code_on(&self, ids: &[&str]) -> bool {
        self.opened().any(|id| id == trailer::ANY_CONNECTION || ids.contains(&id))
    }
}

impl<'a> Commits<'a> {
    pub fn logged(log: &'a [LoggedCommit], git: &Git) -> Self {
        let commit = |it: &'a LoggedCommit| {
            DeployedCommit::new(Some(it.short_id()), Some(git), &it.trailers, it.files.iter().map(|it| &**it).collect())
        };
        let commits = Self::new(log.iter().map(commit).collect(), git.short_id_of("HEAD"));
        let changed_since = |at: Option<usize>| git.files_changed_since(log.get(at?)?).ok();
        Self {
            changed_since_first: changed_since(Some(0)).unwrap_or_default(),
            changed_since_waiting: changed_since(commits.waiting()).unwrap_or_default(),
            ..commits
        }
    }

    pub fn planned(plan: &'a Plan, ids: &[String], git: Option<&Git>) -> Self {
        let all = plan.commits.iter().enumerate().map(|(at, commit)| {
            let id = ids.get(at).map(String::as_str).filter(|id| !id.is_empty());
            DeployedCommit::new(id, git, &commit.trailers, commit.files.iter().map(|file| &*file.path).collect())
        });
        Self::new(all.collect(), ids.iter().rfind(|id| !id.is_empty()).cloned())
    }

    fn new(all: Vec<DeployedCommit<'a>>, tip: Option<String>) -> Self {
        Self { all, tip, changed_since_first: Vec::new(), changed_since_waiting: Vec::new() }
    }

    pub fn any(&self, test: impl Fn(&DeployedCommit<'a>) -> bool) -> bool {
        self.all.iter().any(test)
    }

    pub fn values(&self, key: &str) -> BTreeSet<&'a str> {
        self.all.iter().flat_map(|commit| commit.values(key)).collect()
    }

    /// The old id, then the new one.
    pub fn twins(&self) -> BTreeMap<&'a str, &'a str> {
        self.all.iter().flat_map(DeployedCommit::twins).collect()
    }

    pub fn files(&self, test: impl Fn(&DeployedCommit<'a>) -> bool) -> BTreeSet<&'a str> {
        self.all.iter().filter(|commit| test(commit)).flat_map(|commit| &commit.files).copied().collect()
    }

    /// How to deploy the commits that pass the test, and how to take that back. `None` if there are none.
    pub fn ship(
        &self,
        test: impl Fn(&DeployedCommit<'a>) -> bool,
    ) -> Option<(Option<DeployInstruction>, DeployInstruction)> {
        let (first, last) = (self.all.iter().position(&test)?, self.all.iter().rposition(&test)?);
        Some(between(&self.all[first].parent, &self.all[last].id, Vec::new()))
    }

    /// As `ship`, for what must run before any moved code does. A later `apply` puts it after such code in history.
    pub fn ship_before_code(
        &self,
        test: impl Fn(&DeployedCommit<'a>) -> bool,
    ) -> Option<(Option<DeployInstruction>, DeployInstruction)> {
        let (first, last) = (self.all.iter().position(&test)?, self.all.iter().rposition(&test)?);
        let carries_code = self.all[..=last].iter().any(DeployedCommit::moves_code);
        let only = if carries_code { self.files(test).into_iter().map(str::to_owned).collect() } else { Vec::new() };
        Some(between(&self.all[first].parent, &self.all[last].id, only))
    }

    fn switches_twinned(&self, commit: &DeployedCommit) -> bool {
        commit.switches(&Vec::from_iter(self.twins().into_keys()))
    }

    fn must_wait(&self, commit: &DeployedCommit) -> bool {
        commit.uninstalls() || self.switches_twinned(commit)
    }

    /// The position of the first commit that must wait until the code has run. More code may follow it, as when an
    /// answer has since moved tasks off the bridge.
    fn waiting(&self) -> Option<usize> {
        let end = self.all.iter().rposition(DeployedCommit::uninstalls).map_or(self.all.len(), |at| at + 1);
        let after_code = (0..end).rev().take_while(|&at| !self.all[at].moves_code());
        after_code.filter(|&at| self.must_wait(&self.all[at])).last()
    }

    /// The whole branch but for what must wait, so that the lines that the user moved by hand are in it.
    pub fn code(&self) -> Vec<DeployInstruction> {
        let commit = self.waiting().map_or(&self.tip, |at| &self.all[at].parent);
        whole(commit).into_iter().chain(self.later_work()).collect()
    }

    pub fn back_from_code(&self) -> DeployInstruction {
        between(&self.all.iter().find(|commit| commit.moves_code()).and_then(|it| it.parent.clone()), &None, Vec::new())
            .1
    }

    /// The whole branch, unless it goes on to switch a connection that has a twin. `None` if the plugin stays.
    pub fn without_plugin(&self) -> Option<Vec<DeployInstruction>> {
        let at = self.all.iter().rposition(DeployedCommit::uninstalls)?;
        Some(match self.all[at..].iter().any(|commit| self.switches_twinned(commit)) {
            true => whole(&self.all[at].id).into_iter().chain(self.later_work()).collect(),
            false => Vec::from_iter(whole(&self.tip)),
        })
    }

    /// What adds the files of later commits to one that is held back.
    fn later_work(&self) -> Vec<DeployInstruction> {
        let waiting = self.files(|commit| self.must_wait(commit));
        let is_due = |path: &&String| !waiting.contains(path.as_str()) && *path != CONFIG_FILE;
        let only: Vec<_> = self.changed_since_waiting.iter().filter(is_due).cloned().collect();
        let Some(commit) = self.tip.clone().filter(|_| !only.is_empty()) else { return Vec::new() };
        vec![say("Later commits are not in that one, so add them."), DeployInstruction::Deploy { commit, only }]
    }

    /// Those of `paths` that only the user has changed, after the migration's first commit, and a commit that has them.
    pub fn edited_late<'p>(&self, paths: &[&'p str]) -> Option<(Vec<&'p str>, &str)> {
        let ours = self.files(|_| true);
        let is_late = |path: &&str| !ours.contains(path) && self.changed_since_first.iter().any(|it| it == path);
        let late: Vec<_> = paths.iter().copied().filter(is_late).collect();
        (!late.is_empty()).then_some(late).zip(self.tip.as_deref())
    }

    /// How to go back from a commit that the user has yet to make.
    pub fn back_to_last(&self) -> DeployInstruction {
        between(&self.all.last().and_then(|commit| commit.id.clone()), &None, Vec::new()).1
    }
}

fn whole(commit: &Option<String>) -> Option<DeployInstruction> {
    Some(DeployInstruction::Deploy { commit: commit.clone()?, only: Vec::new() })
}

fn between(
    before: &Option<String>,
    after: &Option<String>,
    only: Vec<String>,
) -> (Option<DeployInstruction>, DeployInstruction) {
    let deploy =
        |commit: &Option<String>| Some(DeployInstruction::Deploy { commit: commit.clone()?, only: only.clone() });
    (deploy(after), deploy(before).unwrap_or_else(|| say(WHAT_RAN_BEFORE)))
}
