//! What the walk met and could not list, and whether code on the plugin may hide there.

use std::io;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use super::{FileKind, Word, Words, file_name, read};

pub enum Gap {
    /// A symbolic link, with where it ends.
    Link(PathBuf),
    /// A file whose name is not UTF-8.
    Name,
    /// A folder that cannot be listed.
    Folder(io::ErrorKind),
}

#[derive(Default)]
pub struct Gaps {
    /// One message for each gap in which nothing points to the plugin.
    pub notices: Vec<String>,
    /// The others, by path and with the reason.
    pub code: Vec<(String, String)>,
}

impl Gaps {
    /// `files` are those that are listed, and `tracked` those that git knows.
    pub(super) fn add(&mut self, root: &Path, relative: &Path, gap: Gap, files: &[String], tracked: &[String]) {
        let shown = |path: &Path| path.to_string_lossy().replace(MAIN_SEPARATOR, "/");
        let path = shown(relative);
        let names_plugin = || {
            (FileKind::is_python(&path) || FileKind::may_run(&path))
                && read(&root.join(relative)).is_ok_and(|bytes| Words::of(&bytes).has(Word::Plugin))
        };
        let (reason, may_hold_code) = match gap {
            Gap::Name => ("has a name that is not UTF-8".to_owned(), names_plugin()),
            Gap::Link(target) => match target.strip_prefix(root) {
                Ok(inside) if files.binary_search(&shown(inside)).is_err() && names_plugin() => {
                    ("is a link to a file that git ignores".to_owned(), true)
                }
                Err(_) if target.is_dir() || may_be_read(&path) => {
                    ("is a link that leaves the repository".to_owned(), names_plugin())
                }
                _ => return,
            },
            Gap::Folder(cause) => {
                let holds_python = |file: &String| Path::new(file).starts_with(relative) && FileKind::is_python(file);
                let is_imported_from = path.split('/').any(|folder| folder == "dags" || folder == "plugins");
                (format!("cannot be listed ({cause})"), is_imported_from || tracked.iter().any(holds_python))
            }
        };
        match may_hold_code {
            true => self.code.push((path, format!("it {reason}"))),
            false => self.notices.push(format!("{path} {reason}, and was not read")),
        }
    }
}

/// Whether a file of this name can hold code, connections or dependencies.
fn may_be_read(path: &str) -> bool {
    use FileKind::{Env, Python, Settings, Yaml};
    file_name(path).contains("requirements") || matches!(FileKind::of(path), Python | Env | Yaml | Settings)
}
