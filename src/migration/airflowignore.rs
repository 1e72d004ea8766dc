//! Tells which files Airflow passes over when it looks for DAGs.

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use regex::Regex;

use crate::workspace::{Workspace, file_name, folder_of};

pub struct AirflowIgnore(Vec<Patterns>);

/// One `.airflowignore`. Airflow 2 reads its lines as regular expressions, and Airflow 3 as globs.
struct Patterns {
    folder: String,
    expressions: Vec<Regex>,
    globs: Gitignore,
}

impl AirflowIgnore {
    pub fn read(workspace: &Workspace, airflow_major: Option<u64>) -> Self {
        let patterns = |path: &String| {
            let text = workspace.text(path).ok()?;
            let lines =
                text.trim_start_matches('\u{feff}').split(['\r', '\n']).filter_map(|line| line.split('#').next());
            let (mut expressions, mut globs) = (Vec::new(), GitignoreBuilder::new(""));
            // Airflow too goes on without a line that it cannot compile.
            for line in lines.map(str::trim).filter(|line| !line.is_empty()) {
                if airflow_major.is_none_or(|major| major < 3) {
                    expressions.extend(Regex::new(line));
                }
                if airflow_major.is_none_or(|major| major >= 3) {
                    globs.add_line(None, line).ok();
                }
            }
            Some(Patterns { folder: folder_of(path).to_owned(), expressions, globs: globs.build().ok()? })
        };
        Self(workspace.files().iter().filter(|path| file_name(path) == ".airflowignore").filter_map(patterns).collect())
    }

    pub fn covers(&self, path: &str) -> bool {
        self.0.iter().any(|Patterns { folder, expressions, globs }| {
            let below = if folder.is_empty() {
                Some(path)
            } else {
                path.strip_prefix(folder).and_then(|it| it.strip_prefix('/'))
            };
            below.is_some_and(|below| {
                expressions.iter().any(|expression| expression.is_match(below))
                    || globs.matched_path_or_any_parents(below, false).is_ignore()
            })
        })
    }
}
