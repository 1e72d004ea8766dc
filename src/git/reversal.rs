//! Works out, in memory, what the files would be without some commits, and whether later work depends on those.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Result, bail, ensure};
use git2::{Commit, MergeFileInput};
use rustc_hash::FxHashSet;

use super::Git;
use crate::workspace::{FileKind, file_name};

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
            provided.extend(Provided::by(&name, old.as_deref(), new.as_deref().unwrap_or("")));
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

    /// Work that is not committed counts too: Airflow loads it all the same.
    fn check_unused_since(&self, commit: &Commit, provided: &[Provided]) -> Result<()> {
        if provided.is_empty() {
            return Ok(());
        }
        let check = |name: &str, now: &str| {
            let then = self.git.text_at(commit, name).ok().flatten().unwrap_or_default();
            match provided.iter().find(|it| it.is_used_in(now) && !it.is_used_in(&then)) {
                Some(Provided { word, .. }) => bail!("{name} has since come to use {word}"),
                None => Ok(()),
            }
        };
        for name in self.git.names_changed_between(commit, &self.head)?.iter().filter(|name| FileKind::is_python(name))
        {
            check(name, &self.latest(name).ok().flatten().unwrap_or_default())?;
        }
        // A file that is being taken back is refused later, for having uncommitted changes at all.
        for name in self.git.uncommitted_python()?.iter().filter(|name| !self.files.contains_key(*name)) {
            check(name, &String::from_utf8_lossy(&fs::read(self.git.top.join(name)).unwrap_or_default()))?;
        }
        Ok(())
    }
}

/// Something that a commit brought in, and that code in other files could rely on.
struct Provided {
    word: String,
    /// What a file must name as well, to get at it.
    module: String,
}

impl Provided {
    const PROVIDER: &str = "clickhousedb";

    /// A new module and the functions and classes that a module gained, or the provider that a manifest did.
    fn by(path: &str, old: Option<&str>, new: &str) -> Vec<Self> {
        let stem = path.strip_suffix(".py").filter(|_| file_name(path) != "setup.py");
        let module = stem.map_or(Self::PROVIDER, |stem| file_name(stem.trim_end_matches("/__init__")));
        let offered = |text: &str| -> Vec<String> {
            match stem {
                Some(_) => {
                    let defined = text
                        .lines()
                        .filter_map(|line| words(line.strip_prefix("def ").or(line.strip_prefix("class "))?).next());
                    defined.chain([module]).map(str::to_owned).collect()
                }
                None => words(text).filter(|word| *word == Self::PROVIDER).map(str::to_owned).collect(),
            }
        };
        let known = old.map(offered).unwrap_or_default();
        let gained = offered(new).into_iter().filter(|word| !known.contains(word));
        gained.map(|word| Self { word, module: module.to_owned() }).collect()
    }

    fn is_used_in(&self, text: &str) -> bool {
        [&self.module, &self.word].iter().all(|wanted| words(text).any(|word| word == *wanted))
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric() && character != '_').filter(|word| !word.is_empty())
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
    if FileKind::is_python(name) {
        let known: FxHashSet<_> = words(old).collect();
        let imports = new.lines().filter(|line| !merged.contains(line) && words(line).any(|word| word == "import"));
        let imported: FxHashSet<_> = imports.flat_map(words).filter(|word| !known.contains(word)).collect();
        if let Some(word) = words(&merged).find(|word| imported.contains(word)) {
            bail!("{name} has since come to use {word}");
        }
    }
    Ok(merged)
}
