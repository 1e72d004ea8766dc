//! Works out, in memory, what the files would be without some commits, and whether later work depends on those.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use git2::{Commit, MergeFileInput};
use rustc_hash::FxHashSet;

use super::Git;

pub struct Reversal<'a> {
    git: &'a Git,
    head: Commit<'a>,
    /// The files that differ from HEAD so far; `None` for one that is deleted.
    pub files: BTreeMap<String, Option<String>>,
}

impl<'a> Reversal<'a> {
    pub fn new(git: &'a Git) -> Result<Self> {
        Ok(Self { git, head: git.head()?, files: BTreeMap::new() })
    }

    /// Give the newest commit first.
    pub fn take_back(&mut self, commit: &Commit) -> Result<()> {
        let (parent, mut provided) = (commit.parent(0)?, Vec::new());
        for name in self.git.names_changed_by(commit)? {
            let (old, new) = (self.git.text_at(&parent, &name)?, self.git.text_at(commit, &name)?);
            provided.extend(provided_names(&name, old.as_deref().unwrap_or(""), new.as_deref().unwrap_or("")));
            let latest = self.latest(&name)?;
            let reverted = match (&old, &new, &latest) {
                _ if latest == old => continue,
                _ if latest == new => old,
                (Some(old), Some(new), Some(latest)) => Some(revert_within(&name, old, new, latest)?),
                _ => bail!("a later commit changed {name}"),
            };
            self.files.insert(name, reverted);
        }
        self.check_unused_since(commit, &provided)
    }

    fn latest(&self, name: &str) -> Result<Option<String>> {
        self.files.get(name).map_or_else(|| self.git.text_at(&self.head, name), |text| Ok(text.clone()))
    }

    fn check_unused_since(&self, commit: &Commit, provided: &[String]) -> Result<()> {
        if provided.is_empty() {
            return Ok(());
        }
        for name in self.git.names_changed_between(commit, &self.head)?.iter().filter(|name| name.ends_with(".py")) {
            let [then, now] =
                [self.git.text_at(commit, name), self.latest(name)].map(|text| text.ok().flatten().unwrap_or_default());
            let is_new = |word: &&String| words(&now).any(|it| it == *word) && words(&then).all(|it| it != *word);
            if let Some(word) = provided.iter().find(is_new) {
                bail!("{name} has since come to use {word}");
            }
        }
        Ok(())
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric() && character != '_').filter(|word| !word.is_empty())
}

/// What code in other files could rely on: the functions that a module gained, or the provider that a manifest did.
fn provided_names(name: &str, old: &str, new: &str) -> Vec<String> {
    let offered = |text: &str| -> Vec<String> {
        if name.ends_with(".py") && !name.ends_with("setup.py") {
            text.lines().filter_map(|line| words(line.strip_prefix("def ")?).next()).map(str::to_owned).collect()
        } else {
            words(text).filter(|word| *word == "clickhousedb").map(str::to_owned).collect()
        }
    };
    let known = offered(old);
    offered(new).into_iter().filter(|word| !known.contains(word)).collect()
}

/// `latest` without the change from `old` to `new`.
fn revert_within(name: &str, old: &str, new: &str, latest: &str) -> Result<String> {
    let [mut ancestor, mut ours, mut theirs] = std::array::from_fn(|_| MergeFileInput::new());
    let merged = git2::merge_file(
        ancestor.content(new.as_bytes()),
        ours.content(latest.as_bytes()),
        theirs.content(old.as_bytes()),
        None,
    )?;
    ensure!(merged.is_automergeable(), "a later commit changed the same lines of {name}");
    let merged = String::from_utf8(merged.content().to_owned())?;
    if name.ends_with(".py") {
        let known: FxHashSet<_> = words(old).collect();
        let imports = new.lines().filter(|line| !merged.contains(line) && words(line).any(|word| word == "import"));
        let imported: FxHashSet<_> = imports.flat_map(words).filter(|word| !known.contains(word)).collect();
        if let Some(word) = words(&merged).find(|word| imported.contains(word)) {
            bail!("{name} has since come to use {word}");
        }
    }
    Ok(merged)
}
