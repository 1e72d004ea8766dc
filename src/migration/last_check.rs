//! The last check: whatever the rules concluded, does the tree as it will be still import the plugin?

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::Regex;

use crate::uses::{ConnectionId, Risk, Use, Verdict};
use crate::workspace::{Scope, Swept, Whereabouts, Word, Workspace, imports_in};
use crate::{rule, rules};

const PACKAGE: &str = "airflow_clickhouse_plugin";
/// Part of the package's name, and of each old name of its modules.
const IN_EVERY_NAME: &str = "clickhouse_";
/// Up to 0.5, Airflow's plugin manager offered the modules under its own name.
static OLD_MODULE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"(?-u)\bairflow\.(hooks|operators|sensors)(\.|\s+import\s[\w\s,(]*)clickhouse_(hook|operator|sql_sensor)\b";
    Regex::new(pattern).expect("the pattern is valid")
});

/// The imports of the plugin that will be there when every rewrite in `code` has landed, and that no use stands for.
pub(super) fn leftovers(
    workspace: &Workspace,
    code: &rules::CodeScan,
    exclude: &globset::GlobSet,
    scope: Scope,
) -> Vec<Use> {
    let (read_earlier, read_now) = match scope {
        Scope::Everything => (&[][..], workspace.sweep(scope, IN_EVERY_NAME)),
        Scope::Unparsed => (workspace.unparsed_imports(), with_old_names(workspace, code)),
    };
    let mut swept: Vec<_> = read_earlier.iter().chain(&read_now).collect();
    let manual = code.uses.iter().filter(|usage| usage.verdict.risk() == Risk::Manual);
    let left_to_user: BTreeSet<_> = manual.map(|usage| usage.path.as_str()).collect();
    swept.retain(|file| first_import(file, &[]).is_some() && !is_plugins_own(file) && !exclude.is_match(&file.path));
    swept.retain(|file| !left_to_user.contains(file.path.as_str()));

    let edits = code.uses.iter().filter_map(|usage| usage.verdict.rewrite()).flat_map(|rewrite| &rewrite.edits);
    let mut by_path = BTreeMap::<&str, Vec<_>>::new();
    edits.filter(|_| !swept.is_empty()).for_each(|edit| by_path.entry(&edit.path).or_default().push(edit));
    let leftover = |file: &Swept| {
        let in_docstrings = mentioned(file, code);
        let line = first_import(file, &in_docstrings)?;
        if let Some(edits) = by_path.get(file.path.as_str()) {
            // A file that cannot be rendered is never written, and the plan says why.
            let rewritten = code.render(workspace, edits.iter().copied()).ok()?.pop()?;
            first_import(
                &Swept { imports: Ok(imports_in(rewritten.text().as_bytes(), IN_EVERY_NAME)), ..file.clone() },
                &in_docstrings,
            )?;
        }
        Some(describe(workspace, file, line))
    };
    let mut found: Vec<_> = swept.into_par_iter().filter_map(leftover).collect();
    found.dedup_by(|later, earlier| later.path == earlier.path);
    found
}

pub(super) fn imports_plugin(text: &str) -> bool {
    imports_in(text.as_bytes(), IN_EVERY_NAME).iter().any(|(_, statement)| is_of_plugin(statement))
}

/// The rules do not look at modules that have only these names, so a short check must.
fn with_old_names(workspace: &Workspace, code: &rules::CodeScan) -> Vec<Swept> {
    let with_uses: BTreeSet<_> = code.uses.iter().map(|usage| usage.path.as_str()).collect();
    let read = |path: &str| {
        let imports = Ok(imports_in(&*workspace.searchable(path).ok()?, IN_EVERY_NAME));
        Some(Swept { path: path.to_owned(), whereabouts: Whereabouts::OnDisk, imports })
    };
    workspace.known_to_hold(Word::OldModule).filter(|path| !with_uses.contains(path)).filter_map(read).collect()
}

fn is_of_plugin(statement: &str) -> bool {
    if !statement.contains(IN_EVERY_NAME) {
        return false;
    }
    let Some((before, after)) = statement.split_once("import") else { return false };
    let names_it = |dotted: &str| dotted.split('.').any(|part| part == PACKAGE);
    let is_name = |next: char| next.is_alphanumeric() || next == '_' || next == '.';
    let words_before: Vec<_> = before.split(|next| !is_name(next)).filter(|word| !word.is_empty()).collect();
    let imported = after.split(|next: char| !is_name(next) && !" \t,(".contains(next)).next().unwrap_or_default();
    words_before.windows(2).any(|pair| pair[0] == "from" && names_it(pair[1]))
        || imported.split([',', '(']).filter_map(|item| item.split_whitespace().next()).any(names_it)
        || statement.contains("airflow.") && OLD_MODULE.is_match(statement)
}

fn first_import(file: &Swept, but_for: &[&str]) -> Option<usize> {
    let Ok(imports) = &file.imports else { return Some(1) };
    let counts = |statement: &str| is_of_plugin(statement) && !but_for.contains(&statement);
    imports.iter().find(|(_, statement)| counts(statement)).map(|(line, _)| *line)
}

/// The statements that the rules have seen to be part of a docstring.
fn mentioned<'a>(file: &'a Swept, code: &rules::CodeScan) -> Vec<&'a str> {
    let is_mention = |line: usize| code.mentions.binary_search(&(file.path.clone(), line)).is_ok();
    let (in_text, in_code): (Vec<_>, Vec<_>) = file.imports.iter().flatten().partition(|(line, _)| is_mention(*line));
    let is_also_code = |statement: &str| {
        let has_use = |line: usize| code.uses.iter().any(|usage| usage.line == line && usage.path == file.path);
        in_code.iter().any(|(line, other)| other == statement && !has_use(*line))
    };
    in_text.into_iter().map(|(_, statement)| statement.as_str()).filter(|it| !is_also_code(it)).collect()
}

/// A wheel of the plugin, or a copy of it, imports itself.
fn is_plugins_own(file: &Swept) -> bool {
    let path = if let Whereabouts::InZip(member) = &file.whereabouts { member } else { &file.path };
    path.split('/').rev().skip(1).any(|folder| folder == PACKAGE)
}

fn describe(workspace: &Workspace, file: &Swept, line: usize) -> Use {
    const BY_HAND: &str = "Import the same class from `clickhouse_calls` in its place, and run `clickshift apply`";
    let has_old_names = file.imports.iter().flatten().any(|(at, it)| *at == line && !it.contains(PACKAGE));
    let (line, message, remedy) = match (&file.imports, &file.whereabouts) {
        (Err(why), _) => (1, format!("this {why}, and may use the plugin"), "Bring its files into the working tree"),
        (_, Whereabouts::InZip(member)) => (
            1,
            format!("`{member}` in this zip imports the plugin, on line {line}"),
            "Unpack it and scan again, or build it anew from migrated files",
        ),
        (_, Whereabouts::Absent) => (
            line,
            "this file imports the plugin, and is committed but not in the working tree".to_owned(),
            "Check it out and scan again, or commit its deletion",
        ),
        _ if !workspace.contains(&file.path) => (
            line,
            "this file imports the plugin, and git ignores it".to_owned(),
            "Add it to git and scan again, or make it anew from migrated files",
        ),
        _ if has_old_names => (
            line,
            "this imports the plugin under the module names of its version 0.5".to_owned(),
            "Write `airflow_clickhouse_plugin` for `airflow` in that import, and scan again",
        ),
        _ => (line, "this imports the plugin, and no rule can rewrite it".to_owned(), BY_HAND),
    };
    let recipe = format!("{remedy}. If it never runs, confirm it, or exclude it in clickshift.toml.");
    let found = Use::new(&file.path, line, rule!("leftover"), message, Verdict::Manual { recipe });
    Use { connections: [ConnectionId::Unknown].into(), ..found }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_import_counts_in_any_wrapping_and_a_mention_does_not() {
        for text in [
            "import os, PLUGIN.hooks as h",
            "from vendor.PLUGIN.hooks.clickhouse \\\r\n  import (\r\n A)",
            r#"{"source": "x = 1\nfrom PLUGIN import hooks"}"#,
            "python -c 'import PLUGIN'",
            "from PLUGIN.{{ kind }}.clickhouse import {{ name }}",
            "from airflow.hooks.clickhouse_hook import ClickHouseHook",
            "from airflow.operators import (\n  bash,\n  clickhouse_operator,\n)",
        ] {
            assert!(imports_plugin(&text.replace("PLUGIN", PACKAGE)), "{text}");
        }
        for text in [
            "# from PLUGIN import a",
            r##"   "# import PLUGIN\n","##,
            "import a  # was: import PLUGIN",
            "import PLUGIN_extras",
            "we import rows with PLUGIN",
            "from hooks.clickhouse_hook import ClickHouseHook",
        ] {
            assert!(!imports_plugin(&text.replace("PLUGIN", PACKAGE)), "{text}");
        }
    }
}
