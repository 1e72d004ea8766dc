//! What the settings of ruff, black, isort and flake8 say about a file. They are only read: no tool is run.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;
use toml_edit::{DocumentMut, Item};

use crate::workspace::{Workspace, folder_of, folders_above, join};

/// In each folder, the first file that sets a key decides it. With each, the tables that are read.
const FILES: [(&str, &[&str]); 7] = [
    (".ruff.toml", &[""]),
    ("ruff.toml", &[""]),
    ("pyproject.toml", &["tool.ruff", "tool.black", "tool.isort"]),
    (".isort.cfg", &["settings", "isort"]),
    ("setup.cfg", &["isort", "tool:isort", "flake8"]),
    ("tox.ini", &["isort", "tool:isort", "flake8"]),
    (".flake8", &["flake8"]),
];
/// Where ruff keeps the keys that matter here.
const RUFF_TABLES: [&str; 4] = ["", "format", "lint.isort", "isort"];
const MAX_EXTENDS: usize = 8;
const STANDARD_LIBRARY: &str = include_str!("../../../assets/standard-library.txt");
const SECTIONS: [&str; 5] = ["future", "standardlibrary", "thirdparty", "firstparty", "localfolder"];

/// By key, with `-` for `_`. A plain value is a list of one.
type Settings = BTreeMap<String, Vec<String>>;

#[derive(Default)]
pub struct Styles(Mutex<FxHashMap<String, Arc<(String, Settings)>>>);

pub struct FileStyle<'a> {
    workspace: &'a Workspace,
    path: &'a str,
    /// The folder of the settings, and what they say.
    found: Arc<(String, Settings)>,
    /// Modules that do not exist yet, and will.
    coming: &'a [&'a str],
}

impl Styles {
    pub fn of<'a>(&self, workspace: &'a Workspace, path: &'a str, coming: &'a [&'a str]) -> FileStyle<'a> {
        let nearest = || {
            let mut all = folders_above(path).map(|folder| (folder.to_owned(), in_folder(workspace, folder)));
            Arc::new(all.find(|(_, settings)| !settings.is_empty()).unwrap_or_default())
        };
        let mut known = self.0.lock().expect("no panic while the lock is held");
        FileStyle {
            workspace,
            path,
            coming,
            found: known.entry(folder_of(path).to_owned()).or_insert_with(nearest).clone(),
        }
    }
}

impl FileStyle<'_> {
    fn list(&self, key: &str) -> &[String] {
        self.found.1.get(key).map_or(&[], Vec::as_slice)
    }

    fn value(&self, key: &str) -> Option<&str> {
        self.list(key).first().map(String::as_str)
    }

    pub(super) fn flag(&self, key: &str) -> Option<bool> {
        self.value(key).map(|value| value.eq_ignore_ascii_case("true"))
    }

    pub(super) fn line_length(&self) -> Option<usize> {
        self.value("line-length").or(self.value("max-line-length"))?.parse().ok()
    }

    pub(super) fn indent_width(&self) -> usize {
        self.value("indent-width")
            .and_then(|width| width.parse().ok())
            .filter(|width| (1..=16).contains(width))
            .unwrap_or(4)
    }

    /// For a new file. One that exists keeps its own.
    pub fn newline(&self) -> &'static str {
        if self.value("line-ending") == Some("cr-lf") { "\r\n" } else { "\n" }
    }

    /// The quote that the settings name.
    pub(super) fn quote(&self) -> Option<char> {
        match self.value("quote-style")? {
            "single" => Some('\''),
            "double" => Some('"'),
            _ => None,
        }
    }

    /// The place of the module's section among the sections, and whether a blank line comes before that section.
    pub(super) fn section(&self, module: &str) -> (usize, bool) {
        let name = self.section_name(module);
        let mut order: Vec<_> =
            self.list("section-order").iter().chain(self.list("sections")).map(|it| plain(it)).collect();
        order.extend(SECTIONS.map(str::to_owned));
        let is_joined = self.list("no-lines-before").iter().any(|section| plain(section) == name);
        (order.iter().position(|section| *section == name).unwrap_or(order.len()), !is_joined)
    }

    fn section_name(&self, module: &str) -> String {
        let is_within = |package: &String| {
            let rest = module.strip_prefix(package.trim_end_matches(['*', '.']));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.') || package.ends_with('*'))
        };
        let lists = self.found.1.iter().filter_map(|(key, packages)| Some((key.strip_prefix("known-")?, packages)));
        let known = lists.flat_map(|(section, packages)| {
            packages.iter().filter(|it| is_within(it)).map(move |it| (it.len(), section))
        });
        let package = module.split('.').next().unwrap_or_default();
        plain(match known.max() {
            _ if module == "__future__" => SECTIONS[0],
            _ if package.is_empty() => SECTIONS[4],
            Some((_, section)) => section,
            None if STANDARD_LIBRARY.lines().any(|name| name == package) => SECTIONS[1],
            None if self.is_first_party(module, package) => SECTIONS[3],
            None => self.value("default-section").unwrap_or(SECTIONS[2]),
        })
    }

    /// It is found under a source folder, or is in the package of the file itself.
    fn is_first_party(&self, module: &str, package: &str) -> bool {
        let (files, relative) = (self.workspace.files(), module.replace('.', "/"));
        let exists = |path: String| {
            let (file, folder) = (format!("{path}.py"), format!("{path}/"));
            self.workspace.contains(&file)
                || self.coming.contains(&file.as_str())
                || files.get(files.partition_point(|it| *it < folder)).is_some_and(|it| it.starts_with(&folder))
        };
        let named: Vec<_> = self.list("src").iter().chain(self.list("src-paths")).map(String::as_str).collect();
        let sources = if named.is_empty() { vec![".", "src"] } else { named };
        let is_package = |folder: &&str| !folder.is_empty() && self.workspace.contains(&join(folder, "__init__.py"));
        sources.into_iter().any(|source| exists(join(&below(&self.found.0, source), &relative)))
            || folders_above(self.path).take_while(is_package).last().map(crate::workspace::file_name) == Some(package)
    }
}

/// ruff's `standard-library` and isort's `STDLIB` alike.
fn plain(section: &str) -> String {
    section.to_ascii_lowercase().replace(['-', '_'], "").replace("stdlib", SECTIONS[1])
}

fn below(folder: &str, relative: &str) -> String {
    relative.split('/').fold(folder.to_owned(), |path, part| match part {
        "" | "." => path,
        ".." => folder_of(&path).to_owned(),
        name => join(&path, name),
    })
}

fn in_folder(workspace: &Workspace, folder: &str) -> Settings {
    let mut settings = Settings::new();
    for (name, tables) in FILES {
        read(workspace, &join(folder, name), tables, &mut settings, MAX_EXTENDS);
    }
    settings
}

fn read(workspace: &Workspace, path: &str, tables: &[&str], settings: &mut Settings, depth: usize) {
    let Some(text) = workspace.contains(path).then(|| workspace.text(path).ok()).flatten() else { return };
    let text = text.trim_start_matches('\u{feff}');
    if !path.ends_with(".toml") {
        return read_ini(text, tables, settings);
    }
    let Ok(document) = text.parse::<DocumentMut>() else { return };
    for table in tables.iter().filter_map(|name| table_at(document.as_item(), name)) {
        // A table with none of our keys still marks the top of a project.
        settings.entry(String::new()).or_default();
        let parts = RUFF_TABLES.iter().filter_map(|name| table_at(table, name)?.as_table_like());
        for (key, item) in parts.flat_map(|part| part.iter()) {
            let sections = item.as_table_like().filter(|_| key == "sections").into_iter().flat_map(|it| it.iter());
            for (key, item) in sections.map(|(name, it)| (format!("known-{name}"), it)).chain([(key.to_owned(), item)])
            {
                settings.entry(key.replace('_', "-")).or_insert_with(|| values(item));
            }
        }
        if let Some(base) = table.get("extend").and_then(Item::as_str).filter(|_| depth > 0) {
            let table = if base.ends_with("pyproject.toml") { "tool.ruff" } else { "" };
            read(workspace, &below(folder_of(path), base), &[table], settings, depth - 1);
        }
    }
}

fn table_at<'a>(item: &'a Item, dotted: &str) -> Option<&'a Item> {
    dotted.split_terminator('.').try_fold(item, |item, key| item.get(key))
}

fn values(item: &Item) -> Vec<String> {
    let text = |value: &toml_edit::Value| {
        let other = || value.as_integer().map(|it| it.to_string()).or(value.as_bool().map(|it| it.to_string()));
        value.as_str().map(str::to_owned).or_else(other)
    };
    item.as_array().map_or_else(
        || item.as_value().and_then(text).into_iter().collect(),
        |all| all.iter().filter_map(text).collect(),
    )
}

fn read_ini(text: &str, tables: &[&str], settings: &mut Settings) {
    let (mut own, mut is_wanted, mut key) = (Settings::new(), false, String::new());
    for line in text.lines().map(|line| line.split(['#', ';']).next().unwrap_or_default()) {
        if let Some(table) = line.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            is_wanted = tables.contains(&table);
        } else if is_wanted {
            let assignment = line.split_once(['=', ':']).filter(|_| !line.starts_with([' ', '\t']));
            key = assignment.map_or(key, |(name, _)| name.trim().to_ascii_lowercase().replace('_', "-"));
            let words = assignment.map_or(line, |(_, value)| value).split([',', ' ', '\t', '"', '\'']);
            own.entry(key.clone()).or_default().extend(words.filter(|word| !word.is_empty()).map(str::to_owned));
        }
    }
    own.into_iter().for_each(|(key, values)| _ = settings.entry(key).or_insert(values));
}
