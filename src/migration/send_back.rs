//! Puts the plain uses that `verify` found to differ on the bridge, by migrating the base commit again with marks.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::{CONFIG_FILE, Filter, Migration, Selection, Split};
use crate::rules::{BRIDGE_MARK, is_bridge};
use crate::uses::Form;
use crate::verify::{self, Trees};
use crate::workspace::FileChange;
use crate::{rule, splice};

impl Migration {
    /// Returns the files that it changed. Nothing is committed.
    pub fn send_back(&self) -> Result<Vec<String>> {
        let last = verify::last(&self.workspace).filter(|last| !last.is_stale);
        let last = last.context("today's code has not been verified: run `clickshift verify --python EXE` first")?;
        let causes = last.results.iter().filter(|it| it.differs() && it.follows.is_none());
        let sites: BTreeSet<_> = causes.flat_map(|it| &it.sites).map(|(path, line)| (path.as_str(), *line)).collect();
        let trees = Trees::make(&self.workspace, Some(&last.base))?;
        if self.workspace.root().join(CONFIG_FILE).exists() {
            fs::copy(self.workspace.root().join(CONFIG_FILE), trees.before().join(CONFIG_FILE))?;
        }
        let unmarked = Self::scan(&trees.before(), &self.options)?;
        let (marks, as_migrated) = (unmarked.plain_uses_at(&sites), unmarked.migrated_code()?);
        ensure!(
            !marks.is_empty(),
            "no plain call of clickshift's is behind a difference, so there is none to send back"
        );
        marks.iter().try_for_each(|(path, lines)| mark(&trees.before().join(path), lines))?;
        let mut changes = Vec::new();
        for (path, text) in Self::scan(&trees.before(), &self.options)?.migrated_code()? {
            let (before, expected) = (self.workspace.text(&path).ok(), as_migrated.get(&path));
            if expected != Some(&text) {
                ensure!(
                    before.as_ref() == expected,
                    "{path} is not as clickshift wrote it, so nothing was changed. Restore the calls that differ from \
                     {:.7}, put `{BRIDGE_MARK}` on the line above each, and run `clickshift apply`",
                    last.base
                );
                changes.push(FileChange { path, before, after: Some(text) });
            }
        }
        // No file may import what the bridge does not offer yet.
        changes.sort_by_key(|change| !is_bridge(&change.path));
        self.workspace.write(&changes)?;
        Ok(changes.into_iter().map(|change| change.path).collect())
    }

    /// The lines of the hooks and tasks that are plain, and are made or called at one of `sites`.
    fn plain_uses_at(&self, sites: &BTreeSet<(&str, usize)>) -> BTreeMap<String, BTreeSet<usize>> {
        let is_plain = |it: &&super::Finding| it.usage.form == Some(Form::Plain) && it.usage.rule != rule!("import");
        let met = self.findings.iter().filter(is_plain).filter(|it| sites.contains(&(&it.usage.path, it.usage.line)));
        let mut lines = BTreeMap::<_, BTreeSet<_>>::new();
        for finding in met {
            let makers = self.findings_of(&self.changes[finding.change]).filter(is_plain);
            let mut makers = std::iter::once(finding).chain(makers);
            let maker = makers.find(|it| !it.usage.connections.is_empty()).unwrap_or(finding);
            lines.entry(maker.usage.path.clone()).or_default().insert(maker.usage.line);
        }
        lines
    }

    fn migrated_code(&self) -> Result<BTreeMap<String, Arc<str>>> {
        let everything = self.select(&Filter { review: true, ..Filter::default() });
        let files = self.plan(&Selection { split: Split::Keep, ..everything })?.files();
        Ok(files
            .into_iter()
            .filter(|it| it.path.ends_with(".py"))
            .filter_map(|it| Some((it.path, it.after?)))
            .collect())
    }
}

fn mark(file: &Path, lines: &BTreeSet<usize>) -> Result<()> {
    let (text, mut marked) = (fs::read_to_string(file)?, String::new());
    for (number, line) in (1..).zip(text.split_inclusive('\n')) {
        if lines.contains(&number) {
            ensure!(
                !marked.trim_end().ends_with('\\'),
                "no comment can stand above line {number} of a use that differs"
            );
            let indent = &line[..line.len() - line.trim_start().len()];
            marked += &format!("{indent}{BRIDGE_MARK}{}", splice::newline(&text));
        }
        marked += line;
    }
    Ok(fs::write(file, marked)?)
}
