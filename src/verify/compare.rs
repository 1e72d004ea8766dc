//! Sets the two sides against each other.

use std::collections::{BTreeMap, BTreeSet};

use super::observed::{Dag, File, Run, Statement, Task};
use super::{Difference, Finding, Outcome};

/// Connection ids that the migration replaced on purpose: the old one, then the new.
type Twins<'a> = BTreeSet<(&'a str, &'a str)>;
const ABSENT: &str = "(none)";

pub fn findings(before: &[File], after: &[File], twins: &Twins) -> Vec<Finding> {
    let (errors_before, errors_after) = (errors(before), errors(after));
    let mut findings = Vec::new();
    let mut report = |path: &str, dag: Option<&str>, task: Option<&str>, outcome| {
        let (dag, task) = (dag.map(str::to_owned), task.map(str::to_owned));
        findings.push(Finding { path: path.to_owned(), dag, task, outcome });
    };
    for (path, before, after) in paired(&errors_before, &errors_after) {
        let outcome = match (before, after) {
            (Some(before), Some(after)) if before != after => {
                not_compared(format!("it did not load before ({before}) and does not now ({after})"))
            }
            (Some(error), _) => not_compared(format!("it did not load before the migration: {error}")),
            (None, error) => different("import error", ABSENT, error.copied().unwrap_or_default()),
        };
        report(path, None, None, outcome);
    }
    let (dags_before, dags_after) = (dags(before), dags(after));
    for (&(id, _), before, after) in paired(&dags_before, &dags_after) {
        match (before, after) {
            (Some((_, before)), Some((path, after))) => {
                for (task, before, after) in paired(before, after) {
                    compare_task(before, after, twins)
                        .into_iter()
                        .for_each(|it| report(path, Some(id), Some(task), it));
                }
            }
            (Some((path, _)), None) if !errors_after.contains_key(path) => {
                report(path, Some(id), None, different("DAG", "present", "missing"));
            }
            (None, Some((path, _))) if !errors_before.contains_key(path) => {
                report(path, Some(id), None, different("DAG", "missing", "present"));
            }
            _ => {}
        }
    }
    findings.sort_by(|a, b| a.path.cmp(&b.path));
    findings
}

/// The last line of each file's error, which is the one that names it.
fn errors(files: &[File]) -> BTreeMap<&str, &str> {
    files.iter().filter_map(|file| Some((&*file.path, file.error.as_ref()?.trim_end().lines().last()?))).collect()
}

/// By id and, where several files define one id, by their order.
fn dags(files: &[File]) -> BTreeMap<(&str, usize), (&str, &Dag)> {
    let mut repeats = BTreeMap::new();
    let all = files.iter().flat_map(|file| file.dags.iter().map(|(id, dag)| (&**id, (&*file.path, dag))));
    all.map(|(id, dag)| ((id, *repeats.entry(id).and_modify(|nth| *nth += 1).or_insert(0)), dag)).collect()
}

fn paired<'a, K: Ord, V>(
    before: &'a BTreeMap<K, V>,
    after: &'a BTreeMap<K, V>,
) -> impl Iterator<Item = (&'a K, Option<&'a V>, Option<&'a V>)> {
    let keys: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    keys.into_iter().map(|key| (key, before.get(key), after.get(key)))
}

fn not_compared(reason: impl Into<String>) -> Outcome {
    Outcome::NotCompared { reason: reason.into() }
}

fn different(what: &str, before: &str, after: &str) -> Outcome {
    Outcome::Different { differences: difference(what, before, after).into_iter().collect() }
}

fn difference(what: &str, before: &str, after: &str) -> Option<Difference> {
    (before != after).then(|| Difference { what: what.to_owned(), before: before.to_owned(), after: after.to_owned() })
}

/// `None` for a task that has nothing to do with ClickHouse and has not changed.
fn compare_task(before: Option<&Task>, after: Option<&Task>, twins: &Twins) -> Option<Outcome> {
    let (before, after) = match (before, after) {
        (Some(before), Some(after)) => (before, after),
        (Some(_), None) => return Some(different("task", "present", "missing")),
        (None, _) => return Some(different("task", "missing", "present")),
    };
    let outcome = match (&before.run, &after.run) {
        (Some(old), Some(new)) => Some(compare_runs(old, new, before.is_custom, twins)),
        (Some(_), None) => Some(not_compared("it is now a task of another kind, which is not run")),
        (None, Some(_)) => Some(not_compared("it was a task of another kind, which is not run")),
        (None, None) => (before.calls_hook || after.calls_hook)
            .then(|| not_compared("it calls a hook from Python code, which is not run")),
    };
    let upstream = |task: &Task| if task.upstream.is_empty() { ABSENT.to_owned() } else { task.upstream.join(", ") };
    let mut differences = Vec::new();
    differences.extend(difference("upstream tasks", &upstream(before), &upstream(after)));
    differences.extend(difference("trigger rule", &before.trigger_rule, &after.trigger_rule));
    match outcome {
        Some(Outcome::Different { differences: more }) => differences.extend(more),
        outcome if differences.is_empty() => return outcome,
        _ => {}
    }
    Some(Outcome::Different { differences })
}

fn compare_runs(before: &Run, after: &Run, is_custom: bool, twins: &Twins) -> Outcome {
    let mut differences: Vec<Difference> = Vec::new();
    for (index, (old, new)) in before.sent.iter().zip(&after.sent).enumerate() {
        let number = if before.sent.len() > 1 { format!(" {}", index + 1) } else { String::new() };
        let found = compare_statements(old, new, &number, twins);
        differences.extend(found.into_iter().filter(|it| !differences.contains(it)).collect::<Vec<_>>());
    }
    let lacks = before.lacks.as_ref().or(after.lacks.as_ref());
    // The stand-in answer can fail a check, on both sides alike, once everything has been sent.
    let stopped_early = before.error.as_ref().filter(|_| is_custom || before.sent.is_empty() || after.error.is_none());
    if lacks.is_none() && stopped_early.is_none() {
        let stopped_now =
            after.error.as_ref().filter(|_| before.error.is_none() || after.sent.len() < before.sent.len());
        let counts = [before, after].map(|run| run.sent.len().to_string());
        differences.extend(match stopped_now {
            Some(error) => difference("error", ABSENT, error),
            None => difference("number of statements", &counts[0], &counts[1]),
        });
    }
    match (lacks, stopped_early) {
        _ if !differences.is_empty() => Outcome::Different { differences },
        (Some(lack), _) => not_compared(lack),
        (_, Some(error)) => not_compared(format!("it stopped early before the migration: {error}")),
        _ if before.sent.is_empty() => not_compared("it sent nothing on either side"),
        _ => Outcome::Same,
    }
}

fn compare_statements(before: &Statement, after: &Statement, number: &str, twins: &Twins) -> Vec<Difference> {
    let mut found = Vec::new();
    if !twins.iter().any(|(old, new)| old.eq_ignore_ascii_case(&before.connection) && *new == after.connection) {
        found.extend(difference("connection", &before.connection, &after.connection));
    }
    found.extend(difference("database", &before.database, &after.database));
    let named = |kind: &str, before, after| -> Vec<_> {
        let shown = |value: Option<&String>| value.cloned().unwrap_or_else(|| ABSENT.to_owned());
        let each = |(name, old, new)| difference(&format!("{kind} {name}"), &shown(old), &shown(new));
        paired(before, after).filter_map(each).collect()
    };
    found.extend(named("setting", &before.settings, &after.settings));
    found.extend(difference(&format!("statement{number}"), &before.sql, &after.sql));
    // Other parameters have been filled in, and so were compared with the statement.
    let is_server_side = |it: &Difference| before.sql.contains(&format!("{{{}:", &it.what["parameter ".len()..]));
    found.extend(named("parameter", &before.parameters, &after.parameters).into_iter().filter(is_server_side));
    found.extend(difference("number of rows", &before.rows.len().to_string(), &after.rows.len().to_string()));
    let mut rows = before.rows.iter().zip(&after.rows).enumerate();
    found.extend(rows.find_map(|(index, (old, new))| difference(&format!("row {}", index + 1), old, new)));
    found
}
