//! `clickshift.toml`: the decisions of a team, which no scan can compute.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use toml_edit::{DocumentMut, Item, Table, value};

use super::{Dismissal, Key};
use crate::splice;
use crate::uses::Assumption;
use crate::workspace::{FileChange, Workspace};

pub const CONFIG_FILE: &str = "clickshift.toml";
const FORMAT: i64 = 1;
/// The assumption that the rules make when they have to guess the import root. The folder follows.
pub(super) const DAGS_FOLDER_ASSUMPTION: &str = "dags-folder:";

pub(super) const ANSWERED: &str = "answered when asked";

#[derive(Clone, Debug, Default)]
pub struct Config {
    pub dags_folder: Option<String>,
    pub exclude: Vec<String>,
    /// Accepted assumptions: the id, then where the answer came from.
    pub assumed: BTreeMap<String, String>,
    /// The questions whose answer is no, in the same form.
    pub denied: BTreeMap<String, String>,
    pub dismissed: BTreeMap<Key, Dismissal>,
    text: Option<Arc<str>>,
    document: DocumentMut,
}

impl Config {
    pub(super) fn read(workspace: &Workspace) -> Result<Self> {
        // Asked of the disk, because the file counts even where git ignores it.
        if !workspace.root().join(CONFIG_FILE).exists() {
            return Ok(Self::default());
        }
        workspace.text(CONFIG_FILE).map_err(Into::into).and_then(Self::parse).context(CONFIG_FILE)
    }

    fn parse(text: Arc<str>) -> Result<Self> {
        let document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
            let line = error.span().map_or(1, |span| splice::line_of(&text, span.start));
            anyhow!("line {line}: {}", error.message().trim_end())
        })?;
        match document.get("format").map(Item::as_integer) {
            None | Some(Some(FORMAT)) => {}
            Some(Some(later)) if later > FORMAT => bail!("format {later} needs a newer clickshift"),
            Some(_) => bail!("`format` must be the number {FORMAT}"),
        }
        let mut config = Self::default();
        for (name, item) in document.iter() {
            match name {
                "format" => {}
                "dags_folder" => config.dags_folder = Some(folder(item)?),
                "exclude" => {
                    let patterns =
                        item.as_array().and_then(|all| all.iter().map(|it| it.as_str().map(Into::into)).collect());
                    config.exclude = patterns.context("`exclude` must be a list of patterns in quotes")?;
                }
                "assumed" => config.assumed.extend(entries(name, item)?),
                "denied" => config.denied.extend(entries(name, item)?),
                "skipped" | "confirmed" => {
                    let dismissal = if name == "skipped" { Dismissal::Skipped } else { Dismissal::Confirmed };
                    for (key, reason) in entries(name, item)? {
                        let earlier = config.dismissed.insert(Key::stored(&key), dismissal(reason));
                        ensure!(earlier.is_none(), "`{key}` is both skipped and confirmed: keep one");
                    }
                }
                _ => {
                    bail!("`{name}` is not one of format, dags_folder, exclude, assumed, denied, skipped and confirmed")
                }
            }
        }
        Ok(Self { text: Some(text), document, ..config })
    }

    /// The file with these assumptions recorded, each with where its answer came from, and a no to the `denied`.
    pub(super) fn assuming<'a>(
        &self,
        assumptions: impl IntoIterator<Item = (&'a Assumption, &'a str)>,
        denied: &[String],
    ) -> FileChange {
        self.edited(|document| {
            denied.iter().for_each(|id| insert(document, "denied", id, ANSWERED));
            for (assumption, source) in assumptions {
                match assumption.id.strip_prefix(DAGS_FOLDER_ASSUMPTION) {
                    Some(folder) if !document.contains_key("dags_folder") => {
                        document["dags_folder"] = value(if folder.is_empty() { "." } else { folder });
                    }
                    _ => insert(document, "assumed", &assumption.id, source),
                }
            }
        })
    }

    /// The file with these answers in place of earlier ones: the id, whether it is yes, and where it came from.
    pub(super) fn answering(&self, answers: &[(String, bool, String)]) -> FileChange {
        self.edited(|document| {
            for (id, is_yes, source) in answers {
                let (table, other) = if *is_yes { ("assumed", "denied") } else { ("denied", "assumed") };
                document.get_mut(other).and_then(Item::as_table_like_mut).map(|other| other.remove(id));
                insert(document, table, id, source);
            }
        })
    }

    /// The file with these keys dismissed, or open again.
    pub(super) fn dismissing(&self, keys: &[Key], dismissal: Option<&Dismissal>) -> FileChange {
        self.edited(|document| {
            for key in keys {
                for table in ["skipped", "confirmed"] {
                    document.get_mut(table).and_then(Item::as_table_like_mut).map(|table| table.remove(key.as_str()));
                }
                if let Some(dismissal) = dismissal {
                    insert(document, dismissal.name(), key.as_str(), dismissal.reason());
                }
            }
        })
    }

    fn edited(&self, edit: impl FnOnce(&mut DocumentMut)) -> FileChange {
        let mut document = self.document.clone();
        document.entry("format").or_insert(value(FORMAT));
        edit(&mut document);
        // toml_edit prints neither a byte order mark nor carriage returns.
        let before = self.text.as_deref().unwrap_or_default();
        let mark = if before.starts_with('\u{feff}') { "\u{feff}" } else { "" };
        let after = document.to_string().replace("\r\n", "\n").replace('\n', splice::newline(before));
        FileChange {
            path: CONFIG_FILE.to_owned(),
            before: self.text.clone(),
            after: Some(format!("{mark}{after}").into()),
        }
    }
}

/// One sorted line for each entry, so that two people's additions seldom meet in a merge.
fn insert(document: &mut DocumentMut, table: &str, key: &str, text: &str) {
    let table = document.entry(table).or_insert(Table::new().into()).as_table_like_mut().expect("checked when read");
    table.insert(key, value(text.replace(char::is_control, " ")));
    table.sort_values();
}

fn entries(name: &str, item: &Item) -> Result<Vec<(String, String)>> {
    let table = item.as_table_like().with_context(|| format!("`{name}` must be a table: write [{name}]"))?;
    let entry = |(key, reason): (&str, &Item)| {
        let reason = reason.as_str().with_context(|| format!("under [{name}], write \"{key}\" = \"the reason\""))?;
        Ok((key.to_owned(), reason.to_owned()))
    };
    table.iter().map(entry).collect()
}

/// A workspace path, however it was typed.
fn folder(item: &Item) -> Result<String> {
    let typed = item.as_str().context("`dags_folder` must be a path in quotes")?;
    let parts: Vec<_> = typed.split(['/', '\\']).filter(|part| !["", "."].contains(part)).collect();
    ensure!(!typed.starts_with('/') && !parts.contains(&".."), "`dags_folder` must be a path inside the repository");
    Ok(parts.join("/"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn assumption(id: &str) -> Assumption {
        Assumption { id: id.to_owned(), question: String::new() }
    }

    #[test]
    fn an_edit_keeps_comments_line_endings_and_the_byte_order_mark() {
        let text = "\u{feff}# ours\r\nformat = 1\r\n\r\n[assumed]\r\n# asked the DBA\r\nb = 'DDL'\r\n";
        let after = Config::parse(text.into()).unwrap().assuming([(&assumption("a:1"), "asked")], &[]).after.unwrap();
        assert_eq!(&*after, text.replace("[assumed]\r\n", "[assumed]\r\n\"a:1\" = \"asked\"\r\n"));
    }

    #[test]
    fn a_confirmed_import_root_becomes_the_dags_folder() {
        let after =
            Config::default().assuming([(&assumption("dags-folder:airflow/dags"), "asked")], &[]).after.unwrap();
        assert_eq!(&*after, "format = 1\ndags_folder = \"airflow/dags\"\n");
    }

    #[test]
    fn a_mistake_is_named() {
        for (text, message) in [
            ("format = 2", "format 2 needs a newer clickshift"),
            ("exclude = 'a'", "`exclude` must be a list"),
            ("excludes = []", "`excludes` is not one of"),
            ("dags_folder = '../x'", "inside the repository"),
            ("[skipped]\na = true", "write \"a\" = \"the reason\""),
            ("format = 1\n<<<<<<< HEAD\n", "line 2"),
        ] {
            let error = Config::parse(text.into()).unwrap_err().to_string();
            assert!(error.contains(message), "{text}: {error}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_key_and_reason_read_back(key in "(?s).{0,20}", reason in "\\PC{0,20}", crlf: bool) {
            let (key, dismissal) = (Key::stored(&key), Dismissal::Skipped(reason));
            let start = Config::parse(if crlf { "format = 1\r\n" } else { "" }.into()).unwrap();
            let config = Config::parse(start.dismissing(std::slice::from_ref(&key), Some(&dismissal)).after.unwrap()).unwrap();
            prop_assert_eq!(&config.dismissed, &BTreeMap::from([(key.clone(), dismissal)]));
            prop_assert!(Config::parse(config.dismissing(&[key], None).after.unwrap()).unwrap().dismissed.is_empty());
        }

        #[test]
        fn whatever_is_read_can_be_edited(
            text in r#"((format|exclude|assumed|skipped|dags_folder|a)(\.a)? ?= ?(1|'a'|\[\]|\{\}|\{a='b'\})\r?\n|\[\[?(assumed|skipped)(\.a)?\]\]?\n|#.\n|.){0,5}"#,
        ) {
            if let Ok(config) = Config::parse(text.into()) {
                let edited = Config::parse(config.assuming([(&assumption("x"), "asked")], &[]).after.unwrap()).unwrap();
                prop_assert_eq!(&edited.assumed["x"], "asked");
            }
        }
    }
}
