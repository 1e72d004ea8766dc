//! Commit messages for a reviewer, and the trailers from which another clone rebuilds the story.

use std::collections::{BTreeMap, BTreeSet};

use super::rollout::is_personal;
use super::twins::Twins;
use super::{Change, CommitPer, Finding, Kind, Migration, PlannedCommit, Step};
use crate::dependencies::PLUGIN;
use crate::rules::is_bridge;
use crate::uses::ConnectionId;
use crate::wording::count;
use crate::workspace::{FileChange, file_name};
use crate::{rule, secrets};

pub mod trailer {
    pub const STEP: &str = "Clickshift-Step";
    /// The Airflow that must be running first.
    pub const AIRFLOW: &str = "Clickshift-Airflow";
    /// A connection that code now opens through the provider.
    pub const MOVES: &str = "Clickshift-Moves";
    /// As `MOVES`, under a second id: `old -> new`.
    pub const TWIN: &str = crate::git::TWIN_TRAILER;
    /// A connection whose definition now has the provider's form.
    pub const SWITCHES: &str = "Clickshift-Switches";
    /// A twin that the repository defines wherever it defines the first connection.
    pub const DEFINES: &str = "Clickshift-Defines";
    /// The plugin leaves in the commit that brings the provider, since they cannot be installed together.
    pub const SWAP: &str = "Clickshift-Replaces";
    pub const ASSUMES: &str = "Clickshift-Assumes";

    pub const TWIN_ARROW: &str = crate::git::TWIN_ARROW;
    /// Stands for an id that is known only at run time.
    pub const ANY_CONNECTION: &str = "*";
}

pub const ABOUT_BRIDGE: &str = "`clickhouse_calls.py` is the bridge: classes that take the plugin's arguments and give its \
     results and errors, built over the provider. It is there for code that could not be shown to behave the same on \
     the provider's own API, and only the imports of that code change. clickshift wrote it, and keeps it up to date: \
     do not edit it. `clickshift check` says what keeps each use on it, and `clickshift apply` deletes it once \
     nothing imports it.";
const QUESTIONS: &str = "Right only if the answer is yes:";
const WIDTH: usize = 72;
/// Past this, the diff is the better list.
const LISTED_FILES: usize = 4;
const LISTED_EDITS: usize = 30;

impl Migration {
    pub(super) fn describe(
        &self,
        batch: &[usize],
        twins: Option<&Twins>,
        per: CommitPer,
        files: Vec<FileChange>,
    ) -> PlannedCommit {
        let changes = || batch.iter().map(|&index| &self.changes[index]);
        let first = &self.changes[batch[0]];
        let (subject, why) = self.gist(batch);
        let mut paragraphs = vec![
            match per {
                CommitPer::Change if !self.is_swap(batch) => {
                    at(&subject, file_name(&self.findings[first.lead].usage.path))
                }
                _ => subject,
            },
            fill("", why),
        ];
        if files.iter().any(|file| file.before.is_none() && is_bridge(&file.path)) {
            paragraphs.push(fill("", ABOUT_BRIDGE));
        }
        let later_steps = changes().map(|change| change.step).filter(|step| *step != first.step);
        let mut trailers: BTreeSet<_> = later_steps.map(|step| (trailer::STEP, step.to_string())).collect();
        trailers.extend(self.is_swap(batch).then(|| (trailer::SWAP, PLUGIN.to_owned())));
        if let Some(version) = self.upgrade() {
            paragraphs.push(fill("", &format!("Needs Airflow {version}: deploy that upgrade first.")));
            trailers.insert((trailer::AIRFLOW, version.to_string()));
        }
        paragraphs.extend(self.list_uses(batch, &files));
        let assumptions: BTreeMap<_, _> = changes()
            .flat_map(Change::rests_on)
            .filter(|it| !is_personal(it))
            .map(|it| (&it.id, &it.question))
            .collect();
        if !assumptions.is_empty() {
            paragraphs.push(list(QUESTIONS, assumptions.iter().map(|(id, question)| format!("{question} ({id})"))));
            trailers.extend(assumptions.keys().map(|id| (trailer::ASSUMES, (*id).clone())));
        }
        let connections = changes().flat_map(|change| change.connections.iter().map(|it| (change.kind, it)));
        trailers.extend(connections.map(|(kind, connection)| match connection {
            ConnectionId::Unknown => (trailer::MOVES, trailer::ANY_CONNECTION.to_owned()),
            ConnectionId::Named(id) if kind == Kind::Connection => (trailer::SWITCHES, id.clone()),
            ConnectionId::Named(id) => match twins.and_then(|twins| twins.ids.get(id)) {
                Some(twin) => (trailer::TWIN, format!("{id}{}{twin}", trailer::TWIN_ARROW)),
                None => (trailer::MOVES, id.clone()),
            },
        }));
        commit(first.step, &paragraphs, trailers, batch, files)
    }

    /// Commits that would share a subject get the full place of their change, and if that is not enough, a number.
    pub(super) fn tell_apart(&self, commits: &mut [PlannedCommit], per: CommitPer) {
        let mut totals = BTreeMap::<String, usize>::new();
        commits.iter().for_each(|commit| *totals.entry(commit.subject().to_owned()).or_default() += 1);
        let mut repeats = BTreeMap::<String, usize>::new();
        for commit in commits.iter_mut().filter(|commit| totals[commit.subject()] > 1) {
            let mut subject = match (per, commit.changes.first()) {
                (CommitPer::Change, Some(&change)) => at(&self.gist(&[change]).0, &self.place(change)),
                _ => commit.subject().to_owned(),
            };
            if let nth @ 2.. = *repeats.entry(subject.clone()).and_modify(|nth| *nth += 1).or_insert(1) {
                subject += &format!(", part {nth}");
            }
            commit.message.replace_range(..commit.subject().len(), &subject);
        }
    }

    pub(super) fn describe_twins(&self, twins: &Twins, files: Vec<FileChange>) -> PlannedCommit {
        let why = "One connection cannot serve both packages, and code on the plugin still runs.";
        let ids = twins.ids.iter().map(|(id, twin)| format!("{twin} is {id} over HTTP."));
        let paragraphs =
            ["Define second ClickHouse connections for the provider".to_owned(), fill("", why), list("New:", ids)];
        let trailers = twins.complete.iter().map(|twin| (trailer::DEFINES, twin.clone())).collect();
        commit(Step::CONNECTIONS, &paragraphs, trailers, &[], files)
    }

    /// One paragraph per file, or one for many. Line numbers are left out, since earlier commits have moved them.
    fn list_uses(&self, batch: &[usize], edited: &[FileChange]) -> Vec<String> {
        let edited: BTreeSet<_> = edited.iter().map(|file| &file.path).collect();
        let mut files = BTreeMap::<&str, BTreeMap<_, usize>>::new();
        // That an import goes with its uses needs no saying.
        let is_telling =
            |it: &&Finding| it.usage.rule != rule!("import") || self.changes[it.change].findings.len() == 1;
        let findings = batch.iter().flat_map(|&index| self.findings_of(&self.changes[index]));
        // One cause may hold for uses of several steps, and is listed under the first that it is met in.
        let mut steps = BTreeMap::new();
        for Finding { usage, step, .. } in findings.filter(is_telling).filter(|it| edited.contains(&it.usage.path)) {
            let step = *steps.entry(usage.gist()).or_insert(*step);
            *files.entry(&usage.path).or_default().entry((step, usage.gist())).or_default() += 1;
        }
        let item = |((_, message), times): (&(u8, &str), &usize)| match times {
            1 => (*message).to_owned(),
            _ => format!("{message} ({times} times)"),
        };
        if files.len() <= LISTED_FILES {
            return files.iter().map(|(path, uses)| list(&format!("In {path}:"), uses.iter().map(item))).collect();
        }
        let mut in_all = BTreeMap::new();
        files.values().flatten().for_each(|(what, times)| *in_all.entry(*what).or_default() += times);
        let more = (in_all.len() > LISTED_EDITS).then(|| format!("and {} more", in_all.len() - LISTED_EDITS));
        vec![list(
            &format!("In {}:", count(files.len(), "file")),
            in_all.iter().take(LISTED_EDITS).map(item).chain(more),
        )]
    }
}

/// The question that the commit's body gives for an assumption of its trailers.
pub(super) fn question_in(body: &str, id: &str) -> Option<String> {
    let list = body.split_once(QUESTIONS)?.1.split("\n\n").next()?;
    let one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    list.split("\n- ").find_map(|item| Some(one_line(item).strip_suffix(&format!(" ({})", one_line(id)))?.to_owned()))
}

fn at(subject: &str, place: &str) -> String {
    format!("{subject} ({})", place.replace(char::is_control, " "))
}

fn commit(
    step: u8,
    paragraphs: &[String],
    trailers: BTreeSet<(&str, String)>,
    changes: &[usize],
    files: Vec<FileChange>,
) -> PlannedCommit {
    let trailers = [(trailer::STEP, step.to_string())].into_iter().chain(trailers);
    let trailers = trailers.map(|(key, value)| (key.to_owned(), secrets::mask(&value).into_owned())).collect();
    let message = paragraphs.join("\n\n").replace(|it: char| it.is_control() && it != '\n', " ");
    PlannedCommit { message, trailers, step, changes: changes.to_vec(), files }
}

fn list(heading: &str, items: impl Iterator<Item = String>) -> String {
    items.fold(heading.replace('\n', " "), |text, item| text + "\n" + &fill("- ", &item))
}

fn fill(bullet: &str, text: &str) -> String {
    let hanging = " ".repeat(bullet.len());
    let options = textwrap::Options::new(WIDTH).initial_indent(bullet).subsequent_indent(&hanging).break_words(false);
    textwrap::fill(text, options.word_splitter(textwrap::WordSplitter::NoHyphenation))
}
