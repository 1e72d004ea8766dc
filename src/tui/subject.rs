//! What the details can show that takes a while to prepare, such as a diff.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::diff::FileDiff;
use super::indexed_scan::IndexedScan;
use super::screens::drafting::DraftPlan;
use super::screens::summary::Section;
use super::screens::{change_details, question_places, rehearsal};
use super::theme;
use super::widgets::reader::Page;
use crate::git::{self, Git};
use crate::migration::Key;
use crate::question::Question;
use crate::rules::is_bridge;
use crate::workspace::FileChange;

#[derive(Clone)]
pub enum Subject {
    Change(Key),
    /// A change on the bridge, against the same change in its plain form.
    BothForms(Key),
    Question(Question),
    /// A file under every change that edits it.
    File(String),
    Excerpt {
        path: String,
        line: usize,
    },
    Planned {
        draft: Arc<DraftPlan>,
        commit: usize,
    },
    Commit(git::LoggedCommit),
    /// These files, from a commit until now.
    Since {
        base: String,
        paths: BTreeSet<String>,
    },
    Summary(Section),
}

impl PartialEq for Subject {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Change(one), Self::Change(other)) | (Self::BothForms(one), Self::BothForms(other)) => one == other,
            (Self::Question(one), Self::Question(other)) => one == other,
            (Self::File(one), Self::File(other)) => one == other,
            (Self::Excerpt { path, line }, Self::Excerpt { path: other, line: at }) => path == other && line == at,
            (Self::Planned { draft, commit }, Self::Planned { draft: other, commit: at }) => {
                Arc::ptr_eq(draft, other) && commit == at
            }
            (Self::Commit(one), Self::Commit(other)) => one.id == other.id,
            (Self::Since { base, paths }, Self::Since { base: other, paths: its }) => base == other && paths == its,
            (Self::Summary(one), Self::Summary(other)) => one == other,
            _ => false,
        }
    }
}

impl Subject {
    pub fn load(&self, scan: &IndexedScan, page: &mut Page) -> Result<()> {
        let migration = &scan.migration;
        let diff = |file: &FileChange| FileDiff::new(&file.path, file.before.as_deref().unwrap_or(""), file.text());
        page.files = match self {
            Self::Summary(section) => return section.write(migration, &mut page.prose),
            Self::Since { base, paths } => rehearsal::diffs(migration, base, paths)?,
            Self::Change(key) => {
                let change = migration.change(key).context("the change is gone")?;
                let mut files = migration.preview(change)?;
                question_places::write_totals(migration, change, &mut page.prose);
                // The same thousands of lines would follow every change that needs them.
                if let Some(bridge) = files.extract_if(.., |file| is_bridge(&file.path) && file.before.is_none()).next()
                {
                    let note = format!("It adds `{}`.", bridge.path);
                    page.prose.styled(&note, theme::QUIET);
                }
                files.iter().map(diff).collect()
            }
            Self::BothForms(key) => {
                let change = migration.change(key).context("the change is gone")?;
                let files = migration.compare(change, scan.both_forms()?)?;
                change_details::write_forms_legend(migration, change, !files.is_empty(), &mut page.prose);
                files.iter().map(|file| FileDiff::new(&file.path, &file.bridge, &file.plain)).collect()
            }
            Self::Question(question) => {
                question_places::write_places(scan, question, &mut page.prose);
                Vec::new()
            }
            Self::File(path) => {
                let open = migration.changes.iter().filter(|change| !change.dismissed);
                migration.preview_file(path, open)?.iter().map(diff).collect()
            }
            Self::Excerpt { path, line } => {
                // The use's own message says why a file cannot be read.
                let text = migration.workspace().text(path);
                text.iter().map(|text| FileDiff::excerpt(path, text, *line)).collect()
            }
            Self::Planned { draft, commit } => draft.plan.commits[*commit].files.iter().map(diff).collect(),
            Self::Commit(commit) => {
                let files = Git::require(migration.workspace().root())?.versions(commit)?;
                let diff = |file: &git::FileVersions| {
                    let [before, after] = [&file.before, &file.after].map(|text| text.as_deref().unwrap_or(""));
                    FileDiff::new(&file.path, before, after)
                };
                files.iter().map(diff).collect()
            }
        };
        // The user's own files come before a new bridge.
        page.files.sort_by_key(FileDiff::is_new);
        Ok(())
    }
}
