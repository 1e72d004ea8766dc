//! One change in both forms: on the bridge, and on the provider's own API.

use std::collections::BTreeSet;

use anyhow::Result;

use super::{Change, Migration, Options};
use crate::question::Answers;
use crate::rules::is_bridge;

/// The repository scanned again: once with every use on the bridge, and once with yes to every question.
pub struct BothForms {
    bridge: Migration,
    plain: Migration,
}

pub struct FileInBothForms {
    pub path: String,
    pub bridge: String,
    pub plain: String,
}

impl Migration {
    pub fn both_forms(&self) -> Result<BothForms> {
        let scan = |options: Options| Self::analyse(self.workspace.clone(), &options, Default::default());
        let (bridge, plain) = rayon::join(
            || scan(Options { bridges_all: true, ..self.options.clone() }),
            || scan(Options { answers: Answers { all: true, ..Answers::default() }, ..self.options.clone() }),
        );
        Ok(BothForms { bridge: bridge?, plain: plain? })
    }

    /// The files of `change`, each with all its rewrites in either form. There are none if it has no plain form.
    pub fn compare(&self, change: &Change, forms: &BothForms) -> Result<Vec<FileInBothForms>> {
        let places: BTreeSet<_> = self.findings_of(change).map(|it| (&it.usage.path, it.usage.line)).collect();
        let mut plain = forms.plain.with_form().filter(|finding| !finding.usage.is_for_bridge());
        if !plain.any(|it| places.contains(&(&it.usage.path, it.usage.line))) {
            return Ok(Vec::new());
        }
        let file = |path: &String| {
            Ok(FileInBothForms {
                path: path.clone(),
                bridge: forms.bridge.rewritten(path)?,
                plain: forms.plain.rewritten(path)?,
            })
        };
        change.paths.iter().filter(|path| !is_bridge(path)).map(file).collect()
    }

    fn rewritten(&self, path: &str) -> Result<String> {
        Ok(match self.preview_file(path, self.changes.iter().filter(|change| !change.dismissed))? {
            Some(file) => file.text().to_owned(),
            None => self.workspace.text(path).unwrap_or_default().to_string(),
        })
    }
}
