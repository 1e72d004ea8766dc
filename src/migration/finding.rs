//! Gives each use its key, and notes what the team has said about it.

use std::borrow::Cow;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::airflowignore::AirflowIgnore;
use super::{Config, Dismissal, Key, Kind, collision};
use crate::secrets;
use crate::uses::{ConnectionId, Tie, Use, Verdict};
use crate::workspace::{FileKind, Workspace};

/// A use, and its place in the migration. Its message, recipe and questions are already masked.
#[derive(Clone, Debug)]
pub struct Finding {
    pub usage: Use,
    pub key: Key,
    pub kind: Kind,
    pub step: u8,
    /// Its index in `Migration::changes`. Show that change's risk as the verdict, not the use's own.
    pub change: usize,
    pub dismissal: Option<Dismissal>,
    /// Airflow does not look for DAGs in this file, though a DAG may still import it.
    pub airflow_ignored: bool,
}

impl Finding {
    /// `path:line`
    pub fn place(&self) -> String {
        format!("{}:{}", self.usage.path, self.usage.line)
    }

    fn new(kind: Kind, usage: Use) -> Self {
        let (key, step) = (Key::stored(""), usage.rule.step());
        Self { usage, key, kind, step, change: 0, dismissal: None, airflow_ignored: false }
    }
}

pub(super) fn findings(
    by_kind: impl IntoIterator<Item = (Kind, Vec<Use>)>,
    workspace: &Workspace,
    config: &Config,
    ignored: &AirflowIgnore,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (kind, uses) in by_kind {
        findings.extend(uses.into_iter().map(|usage| Finding::new(kind, usage)));
    }
    findings.sort_by(|a, b| (&a.usage.path, a.usage.line).cmp(&(&b.usage.path, b.usage.line)));
    let by_file = findings.par_chunk_by_mut(|a, b| a.usage.path == b.usage.path);
    by_file.for_each_init(CleanTexts::default, |clean, in_file| {
        collision::leave_to_user(in_file);
        let text = workspace.text(&in_file[0].usage.path).unwrap_or_default();
        let airflow_ignored = ignored.covers(&in_file[0].usage.path);
        let (mut above, mut rest, mut line) = ("", text.trim_start_matches('\u{feff}'), 1);
        let mut repeats = FxHashMap::<Key, usize>::default();
        for finding in in_file.iter_mut() {
            while line < finding.usage.line {
                (above, rest) = rest.split_once('\n').unwrap_or((rest, ""));
                line += 1;
            }
            let key = key_of(finding, rest);
            let nth = repeats.entry(key.clone()).and_modify(|nth| *nth += 1).or_insert(1);
            finding.key = if *nth > 1 { key.repeated(*nth) } else { key };
            let inline = || Dismissal::inline(above, rest.lines().next().unwrap_or_default());
            let stored = config.dismissed.get(&finding.key).cloned();
            finding.dismissal = stored.or_else(inline).filter(|_| finding.kind != Kind::Bridged);
            finding.airflow_ignored = airflow_ignored && finding.kind == Kind::Code;
            mask(&mut finding.usage, clean);
        }
        keep_stray_skips(in_file, &text, config);
        tie_skipped_handlers(in_file);
    });
    findings
}

/// A stored skip may name a statement that is no use of its own under today's rules, or one of another rule.
/// It was meant to keep that code on the plugin, so it goes to the use at or before that line.
fn keep_stray_skips(in_file: &mut [Finding], text: &str, config: &Config) {
    let path = in_file[0].usage.path.clone();
    let in_this_file =
        config.dismissed.range(Key::stored(&path)..).take_while(|(key, _)| key.as_str().starts_with(&path));
    for (key, skip) in in_this_file.filter(|(key, it)| key.path() == path && matches!(it, Dismissal::Skipped(_))) {
        if in_file.iter().any(|finding| finding.key == *key) {
            continue;
        }
        let text = text.trim_start_matches('\u{feff}');
        let mut starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1));
        let Some(line) = starts.position(|start| key.is_of(&text[start..])).map(|index| index + 1) else { continue };
        let mut code = in_file.iter_mut().filter(|finding| finding.kind == Kind::Code && finding.usage.line <= line);
        if let Some(finding) = code.next_back() {
            (finding.key, finding.dismissal) = (key.clone(), Some(skip.clone()));
        }
    }
}

/// Whoever skips a handler of the driver's errors means the code that raises them too.
fn tie_skipped_handlers(in_file: &mut [Finding]) {
    let mut ties_before: &[Tie] = &[];
    for Finding { usage, dismissal, .. } in in_file.iter_mut().filter(|finding| finding.kind == Kind::Code) {
        match (usage.rule.id, dismissal) {
            ("exception", Some(Dismissal::Skipped(_))) => usage.ties.extend_from_slice(ties_before),
            ("exception", _) => {}
            _ => ties_before = &usage.ties,
        }
    }
}

fn key_of(Finding { usage, kind, .. }: &Finding, source: &str) -> Key {
    match usage.connections.first() {
        // A definition holds a password, of which not even a fingerprint may be committed.
        Some(ConnectionId::Named(id)) if *kind == Kind::Connection => Key::new(&usage.path, usage.rule.id, id),
        _ => Key::new(&usage.path, usage.rule.id, source),
    }
}

/// Sentences about Python files that hold no secret. Most uses repeat one.
type CleanTexts = FxHashSet<String>;

fn mask(Use { path, message, verdict, .. }: &mut Use, clean: &mut CleanTexts) {
    let is_python = FileKind::is_python(path);
    let mut mask = |text: &mut String| {
        if is_python && clean.contains(text) {
            return;
        }
        match secrets::mask_file(path, text) {
            Cow::Owned(masked) => *text = masked,
            Cow::Borrowed(_) => clean.extend(is_python.then(|| text.clone())),
        }
    };
    mask(message);
    match verdict {
        Verdict::Safe(_) => {}
        Verdict::Review(_, assumptions) => assumptions.iter_mut().for_each(|it| mask(&mut it.question)),
        Verdict::Manual { recipe } => mask(recipe),
    }
}
