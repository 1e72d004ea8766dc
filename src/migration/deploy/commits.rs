//! The commits that are to be deployed, and which of them each step ships.

use std::collections::{BTreeMap, BTreeSet};

use super::say;
use crate::git::{Git, LoggedCommit};
use crate::migration::message::trailer;
use crate::migration::run_book::DeployInstruction;
use crate::migration::{Plan, Step};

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
    /// What the user has changed since the last of `all`.
    later_files: Vec<String>,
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

    pub fn moves_code_on(&self, ids: &[&str]) -> bool {
        let mut opened = self.values(trailer::MOVES).chain(self.twins().map(|(id, _)| id));
        opened.any(|id| id == trailer::ANY_CONNECTION || ids.contains(&id))
    }
}

impl<'a> Commits<'a> {
    pub fn logged(log: &'a [LoggedCommit], git: &Git) -> Self {
        let commit = |it: &'a LoggedCommit| {
            DeployedCommit::new(Some(it.short_id()), Some(git), &it.trailers, it.files.iter().map(|it| &**it).collect())
        };
        let later_files = log.last().and_then(|last| git.files_changed_since(last).ok()).unwrap_or_default();
        Self { all: log.iter().map(commit).collect(), tip: git.short_id_of("HEAD"), later_files }
    }

    pub fn planned(plan: &'a Plan, ids: &[String], git: Option<&Git>) -> Self {
        let all = plan.commits.iter().enumerate().map(|(at, commit)| {
            let id = ids.get(at).map(String::as_str).filter(|id| !id.is_empty());
            DeployedCommit::new(id, git, &commit.trailers, commit.files.iter().map(|file| &*file.path).collect())
        });
        Self { all: all.collect(), tip: ids.iter().rfind(|id| !id.is_empty()).cloned(), later_files: Vec::new() }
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

    /// All up to what must wait for the code to run, so that the lines that the user moved by hand are in it.
    pub fn code(&self) -> (Option<DeployInstruction>, DeployInstruction) {
        let twinned: Vec<_> = self.twins().into_keys().collect();
        let after_code = self.all.iter().rev().take_while(|commit| !commit.moves_code());
        let waiting = after_code.filter(|commit| commit.removes_plugin() || commit.switches(&twinned)).last();
        let before = self.all.iter().find(|commit| commit.moves_code()).and_then(|commit| commit.parent.clone());
        between(&before, waiting.map_or(&self.tip, |commit| &commit.parent), Vec::new())
    }

    /// What adds the user's later commits to one of ours. A file from which the plugin is removed has to wait.
    pub fn later_work(&self) -> Vec<DeployInstruction> {
        let waiting = self.files(DeployedCommit::removes_plugin);
        let only: Vec<_> = self.later_files.iter().filter(|path| !waiting.contains(path.as_str())).cloned().collect();
        let Some(commit) = self.tip.clone().filter(|_| !only.is_empty()) else { return Vec::new() };
        let why =
            "Your own later commits are not in that one, so add them. A connection that they name must exist first.";
        vec![say(why), DeployInstruction::Deploy { commit, only }]
    }

    /// How to go back from a commit that the user has yet to make.
    pub fn back_to_last(&self) -> DeployInstruction {
        between(&self.all.last().and_then(|commit| commit.id.clone()), &None, Vec::new()).1
    }
}

fn between(
    before: &Option<String>,
    after: &Option<String>,
    only: Vec<String>,
) -> (Option<DeployInstruction>, DeployInstruction) {
    let deploy =
        |commit: &Option<String>| Some(DeployInstruction::Deploy { commit: commit.clone()?, only: only.clone() });
    (deploy(after), deploy(before).unwrap_or_else(|| say("Deploy what ran before this step.")))
}
