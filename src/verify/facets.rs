//! Compares what two runs of a task left behind, passing over what the old side does not repeat.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use super::Difference;
use super::compare::ABSENT;
use super::observed::{Facet, TaskRun};

const MOST_ROWS_SHOWN: usize = 8;
static TIME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d").expect("valid"));
/// A time, a UUID or a number is one word, since any part of it may repeat by chance.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    let time = r"[Dd]ate[Tt]ime\([\d, ]+|\d{4}-\d\d-\d\d[ T][\d:.]+";
    Regex::new(&format!(r"{time}|[\w.-]+|\S")).expect("valid")
});

/// `olds` ran first and last, and `new` between them.
pub fn differences(olds: &[TaskRun], new: &TaskRun) -> Vec<Difference> {
    let (names, absent): (BTreeSet<_>, _) =
        (olds[0].facets.keys().chain(new.facets.keys()).collect(), Facet::default());
    let differing = |name: &String| {
        let olds: Vec<_> = olds.iter().map(|run| run.facets.get(name).unwrap_or(&absent)).collect();
        let new = new.facets.get(name).unwrap_or(&absent);
        compare(name, &olds, new)
    };
    let mut found: Vec<_> = names.into_iter().filter_map(differing).collect();
    found.sort_by_key(|it| !it.what.starts_with("table "));
    found
}

fn compare(name: &str, olds: &[&Facet], new: &Facet) -> Option<Difference> {
    let old = olds[0];
    if olds.contains(&new) || olds.iter().any(|it| it.rows.len() != old.rows.len() || it.columns != old.columns) {
        return None;
    }
    let width = old.rows.first().map_or(0, Vec::len);
    let is_alike = old.columns == new.columns && old.rows.len() == new.rows.len();
    let is_noise = |at: &usize| {
        let (olds, new): (Vec<_>, _) = (olds.iter().map(|it| column(it, *at)).collect(), column(new, *at));
        olds.iter().any(|it| *it != olds[0]) && (!is_alike || varies_alike(&olds, &new))
    };
    let noise: Vec<_> = (0..width).filter(is_noise).collect();
    let (gone, come) = (surplus(old, new, &noise), surplus(new, old, &noise));
    let (before, after) = match old.columns != new.columns && !old.columns.is_empty() && !new.columns.is_empty() {
        true => (old.columns.join("\t"), new.columns.join("\t")),
        false if gone.is_empty() && come.is_empty() && old.columns == new.columns => return None,
        false => (shown(&gone, old), shown(&come, new)),
    };
    let columns = if old.columns.is_empty() { &new.columns } else { &old.columns }.clone();
    Some(Difference { what: name.to_owned(), before, after, columns })
}

fn column(facet: &Facet, at: usize) -> Vec<&str> {
    let mut values: Vec<_> = facet.rows.iter().filter_map(|row| row.get(at)).map(String::as_str).collect();
    values.sort_unstable();
    values
}

/// Whether `new` departs from the old values only where they depart from each other.
fn varies_alike(olds: &[Vec<&str>], new: &[&str]) -> bool {
    !is_shifted(olds, new) && (new.len() != 1 || has_steady_words(olds.iter().map(|it| it[0]), new[0]))
}

/// A clock read between two others lies between them, unless it is in another zone.
fn is_shifted(olds: &[Vec<&str>], new: &[&str]) -> bool {
    fn latest<'a>(values: &[&'a str]) -> Option<&'a str> {
        values.iter().flat_map(|value| TIME.find_iter(value)).map(|time| time.as_str()).max()
    }
    let Some(times) = olds.iter().map(|it| latest(it)).collect::<Option<Vec<_>>>() else { return false };
    let (first, last) = (times[0], times[times.len() - 1]);
    // Random times are in no order, and seldom within one hour.
    let is_clock = times.is_sorted() && first.get(..13) == last.get(..13);
    is_clock && latest(new).is_some_and(|time| !(first..=last).contains(&time))
}

fn has_steady_words<'a>(olds: impl Iterator<Item = &'a str>, new: &'a str) -> bool {
    let words = |text: &'a str| WORD.find_iter(text).map(|word| word.as_str()).collect::<Vec<_>>();
    let (olds, new): (Vec<_>, _) = (olds.map(words).collect(), words(new));
    let is_kept = |at: usize| olds.iter().any(|old| old[at] != olds[0][at]) || new[at] == olds[0][at];
    olds.iter().any(|old| old.len() != olds[0].len()) || new.len() == olds[0].len() && (0..new.len()).all(is_kept)
}

/// The rows of `one` that `other` lacks, whatever they hold in the columns of `noise`.
fn surplus<'a>(one: &'a Facet, other: &'a Facet, noise: &[usize]) -> Vec<&'a Vec<String>> {
    let key = |row: &'a Vec<String>| Vec::from_iter(row.iter().enumerate().filter(|(at, _)| !noise.contains(at)));
    let mut unmatched = BTreeMap::<_, isize>::new();
    other.rows.iter().for_each(|row| *unmatched.entry(key(row)).or_default() += 1);
    let is_surplus = |row: &&'a Vec<String>| {
        let left = unmatched.entry(key(row)).or_default();
        *left -= 1;
        *left < 0
    };
    one.rows.iter().filter(is_surplus).collect()
}

fn shown(rows: &[&Vec<String>], of: &Facet) -> String {
    if rows.is_empty() {
        return if of.columns.is_empty() { ABSENT } else { "(no such row)" }.to_owned();
    }
    let more = (rows.len() > MOST_ROWS_SHOWN).then(|| format!("(and {} more)", rows.len() - MOST_ROWS_SHOWN));
    rows.iter().take(MOST_ROWS_SHOWN).map(|row| row.join("\t")).chain(more).collect::<Vec<_>>().join("\n")
}
