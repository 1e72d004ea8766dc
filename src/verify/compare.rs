//! Sets the two sides against each other.

use std::collections::{BTreeMap, BTreeSet};

use super::observed::{Dag, ObservedFile, ObservedTask, TaskRun};
use super::{Comparison, Difference, TaskComparison, facets};

pub const ABSENT: &str = "(none)";

pub fn findings(before: &[ObservedFile], after: &[ObservedFile]) -> Vec<TaskComparison> {
    let (errors_before, errors_after) = (errors(before), errors(after));
    let mut findings = Vec::new();
    for (path, before, after) in paired(&errors_before, &errors_after) {
        let outcome = match (before, after) {
            (Some(before), Some(after)) if before != after => {
                not_compared(format!("it did not load before ({before}) and does not now ({after})"))
            }
            (Some(error), _) => not_compared(format!("it did not load before the migration: {error}")),
            (None, error) => different("import error", ABSENT, error.copied().unwrap_or_default()),
        };
        findings.push(TaskComparison::of(path, None, outcome));
    }
    let (dags_before, dags_after) = (dags(before), dags(after));
    for (&(id, _), before, after) in paired(&dags_before, &dags_after) {
        match (before, after) {
            (Some((_, before)), Some((path, after))) => {
                let first = findings.len();
                for (task, old, new) in paired(before, after) {
                    let Some(outcome) = compare_task(old, new) else { continue };
                    let uses_clickhouse = old.into_iter().chain(new).any(ObservedTask::uses_clickhouse);
                    let sites =
                        old.filter(|_| outcome != Comparison::Same).map(ObservedTask::lines).unwrap_or_default();
                    let task = Some(task.clone());
                    findings.push(TaskComparison {
                        task,
                        uses_clickhouse,
                        sites,
                        ..TaskComparison::of(path, Some(id), outcome)
                    });
                }
                trace_causes(&mut findings[first..], before);
            }
            (Some((path, _)), None) if !errors_after.contains_key(path) => {
                findings.push(TaskComparison::of(path, Some(id), different("DAG", "present", "missing")));
            }
            (None, Some((path, _))) if !errors_before.contains_key(path) => {
                findings.push(TaskComparison::of(path, Some(id), different("DAG", "missing", "present")));
            }
            _ => {}
        }
    }
    findings.sort_by(|a, b| a.path.cmp(&b.path));
    findings
}

/// The last line of each file's error, which is the one that names it.
fn errors(files: &[ObservedFile]) -> BTreeMap<&str, &str> {
    files.iter().filter_map(|file| Some((&*file.path, file.error.as_ref()?.trim_end().lines().last()?))).collect()
}

/// By id and, where several files define one id, by their order.
fn dags(files: &[ObservedFile]) -> BTreeMap<(&str, usize), (&str, &Dag)> {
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

fn not_compared(reason: impl Into<String>) -> Comparison {
    Comparison::NotCompared { reason: reason.into() }
}

fn different(what: &str, before: &str, after: &str) -> Comparison {
    Comparison::Different { differences: difference(what, before, after).into_iter().collect() }
}

fn difference(what: &str, before: &str, after: &str) -> Option<Difference> {
    (before != after).then(|| Difference {
        what: what.to_owned(),
        before: before.to_owned(),
        after: after.to_owned(),
        columns: Vec::new(),
    })
}

/// `None` for a task that has nothing to do with ClickHouse, ran to its end and has not changed.
fn compare_task(before: Option<&ObservedTask>, after: Option<&ObservedTask>) -> Option<Comparison> {
    let (before, after) = match (before, after) {
        (Some(before), Some(after)) => (before, after),
        (Some(_), None) => return Some(different("task", "present", "missing")),
        (None, _) => return Some(different("task", "missing", "present")),
    };
    let upstream =
        |task: &ObservedTask| if task.upstream.is_empty() { ABSENT.to_owned() } else { task.upstream.join(", ") };
    let mut differences = Vec::new();
    differences.extend(difference("upstream tasks", &upstream(before), &upstream(after)));
    differences.extend(difference("trigger rule", &before.trigger_rule, &after.trigger_rule));
    let (old, new) = (before.runs.first()?, after.runs.first()?);
    // It lacks what an earlier task should have made, and that task is the one to report.
    let is_starved = new.obstacle.as_ref().is_some_and(|it| it.starts_with("it needs the XCom"));
    if !is_starved && (old.obstacle.is_none() || old.obstacle == new.obstacle) {
        let stop = |run: &TaskRun| run.obstacle.clone().or(run.error.clone());
        // If only one side stops, all else that differs follows from that.
        if before.runs.iter().all(|run| stop(run).is_some() != stop(new).is_some()) {
            let [old, new] = [old, new].map(|run| stop(run).unwrap_or_else(|| ABSENT.to_owned()));
            differences.extend(difference("error", &old, &new));
        } else {
            differences.extend(facets::differences(&before.runs, new));
        }
    }
    let uses_clickhouse = before.uses_clickhouse() || after.uses_clickhouse();
    let refusal = old.refusal.as_ref().or(new.refusal.as_ref());
    Some(match (old.obstacle.as_ref().or(new.obstacle.as_ref()), &old.error, refusal) {
        _ if !differences.is_empty() => Comparison::Different { differences },
        (Some(obstacle), ..) => not_compared(obstacle),
        (_, Some(error), _) => not_compared(format!("it fails on both sides: {error}")),
        (.., Some(refusal)) => not_compared(format!("the server refused a statement: {refusal}")),
        _ if !uses_clickhouse => return None,
        _ if !old.has_called => not_compared("it did not reach ClickHouse in this run"),
        _ => Comparison::Same,
    })
}

/// Says, for each task that differs, whether one upstream of it does too, and may be the cause.
fn trace_causes(findings: &mut [TaskComparison], dag: &Dag) {
    let differing: BTreeSet<_> = findings.iter().filter(|it| it.differs()).filter_map(|it| it.task.clone()).collect();
    for finding in findings.iter_mut().filter(|it| it.differs()) {
        let (mut pending, mut seen) = (Vec::from_iter(&finding.task), BTreeSet::new());
        while let Some(task) = pending.pop() {
            pending.extend(dag.get(task).into_iter().flat_map(|it| &it.upstream).filter(|id| seen.insert(*id)));
        }
        finding.follows = seen.into_iter().find(|id| differing.contains(*id)).cloned();
    }
}
