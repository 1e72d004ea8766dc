//! Places that name the plugin without importing it. None is rewritten, and none is passed over in silence.

use memchr::memmem;
use rayon::prelude::*;

use super::context::{Context, Repository, Word};
use super::draft::manual;
use super::plugin::{self, PACKAGE};
use crate::python::{Kind, Node};
use crate::uses::{ConnectionId, Use, Verdict};
use crate::{rule, splice};

const DOCUMENTS: [&str; 4] = [".md", ".rst", ".adoc", ".html"];
/// Files that can build DAGs, as dag-factory's do, or run Python.
const MAY_RUN: [&str; 9] = [".ipynb", ".yaml", ".yml", ".json", ".j2", ".jinja", ".jinja2", ".pyi", ".sh"];

type Mentions = Vec<(String, usize)>;

/// Reports the strings of a Python file that name the plugin, and returns the comments and docstrings that do.
pub fn in_code(context: &Context, path: &str) -> Mentions {
    let Some(module) = context.repository.program.module(path) else { return Vec::new() };
    let mut mentions = Vec::new();
    for offset in memmem::find_iter(module.text.as_bytes(), PACKAGE) {
        let node = module.node_at(offset);
        let string = node.enclosing(Kind::String).filter(|_| node.is(Kind::StringContent));
        if !module.comments_in(offset..offset + 1).is_empty()
            || string.is_some_and(|string| string.parent().is(Kind::ExpressionStatement))
        {
            mentions.push((path.to_owned(), module.line_at(offset)));
        } else if string.is_some()
            || module.syntax_error.is_some() && !matches!(node.statement().kind(), Kind::Import | Kind::ImportFrom)
        {
            let rule = if string.is_some_and(is_patched) { rule!("mock-target") } else { rule!("unexplained") };
            context.report(node, rule, &[], |_| match string {
                Some(_) => manual("a string names the plugin", format!("Point it at the class that replaces it, such as `{}.ClickHouseHook`, once the code that it refers to has moved.", plugin::PROVIDER_HOOKS)),
                None => Ok(String::new()),
            });
        }
    }
    mentions
}

fn is_patched(string: Node) -> bool {
    string
        .enclosing(Kind::Call)
        .and_then(Node::first)
        .is_some_and(|callee| callee.text().contains("patch") || callee.text().ends_with("setattr"))
}

/// Tests that patch the plugin's classes where the user's modules import them.
pub fn mock_targets(context: &Context) {
    let flow = &context.flow;
    for module in context
        .repository
        .modules_where(&[Word::DottedClass, Word::Patch], |text| text.contains("mock") || text.contains("monkeypatch"))
    {
        let strings = module
            .root()
            .and_descendants()
            .filter(|node| node.is(Kind::String) && node.text().contains("ClickHouse") && is_patched(*node));
        for (string, target) in strings.filter_map(|string| Some((string, string.string()?))) {
            let owner = string
                .parent()
                .first()
                .filter(|owner| *owner != string)
                .map(|owner| flow.origins(owner))
                .unwrap_or_default();
            let class_end =
                target.rfind("ClickHouse").map_or(0, |at| target[at..].find('.').map_or(target.len(), |dot| at + dot));
            let found = match owner.first() {
                Some(crate::python::Value::Module(root)) => root
                    .declared(&target)
                    .into_iter()
                    .flat_map(|name| name.reads())
                    .find_map(|read| plugin::symbol_at(flow, read)),
                _ => plugin::symbol_among(&flow.lookup(&module.path, &target[..class_end])),
            };
            if found.is_some() && !target.contains(PACKAGE) {
                context.report(string, rule!("mock-target"), &[], |_| {
                    manual(
                        "a test replaces a class of the plugin, and expects the calls that the rewrite changes",
                        "When the module under test has moved, patch the names that it then imports, and assert on `run`, `get_records` or the helper function in place of `execute`.",
                    )
                });
            }
        }
    }
}

/// Files that are not Python that we can read: the uses among them, and the documents that only mention the plugin.
pub fn outside_code(repository: &Repository) -> (Vec<Use>, Mentions) {
    let workspace = repository.program.workspace;
    let ends_with = |path: &str, endings: &[&str]| endings.iter().any(|ending| path.ends_with(ending));
    let first_line = |path: &str| {
        let source = workspace.searchable(path).ok()?;
        // Without the dot it is the name of the package, in a list of dependencies.
        let needle = if ends_with(path, &DOCUMENTS) { PACKAGE.to_owned() } else { format!("{PACKAGE}.") };
        let at = memmem::find(&source, needle.as_bytes())?;
        Some((path.to_owned(), memchr::memchr_iter(b'\n', &source[..at]).count() + 1))
    };
    let candidates = (workspace.each_file())
        .filter(|file| ends_with(file.path, &DOCUMENTS) || ends_with(file.path, &MAY_RUN))
        .filter(|file| file.words().has(Word::Plugin) && !plugin::is_vendored(file.path))
        .map(|file| file.path);
    let (mentions, runnable): (Vec<_>, Vec<_>) =
        candidates.filter_map(first_line).partition(|(path, _)| ends_with(path, &DOCUMENTS));

    let by_hand = |path: &str, line, rule, reason: String, recipe: &str| {
        Use::new(path, line, rule, reason, Verdict::Manual { recipe: recipe.to_owned() })
    };
    let unexplained = |(path, line): &(String, usize)| {
        let reason = "this file names a module of the plugin, and is not Python".to_owned();
        let recipe = "Move it by hand; `clickshift explain unexplained` lists the new classes.";
        by_hand(path, *line, rule!("unexplained"), reason, recipe)
    };
    let mut uses: Vec<_> = runnable.iter().map(unexplained).collect();
    for (path, cause) in unreadable(repository) {
        let line = workspace.contains(path).then(|| first_line(path)).flatten().map_or(1, |(_, line)| line);
        let recipe = "Make it a readable UTF-8 file with LF or CRLF line endings and scan again, or exclude it in clickshift.toml.";
        let mut found = by_hand(path, line, rule!("unreadable"), cause, recipe);
        found.connections.insert(ConnectionId::Unknown);
        uses.push(found);
    }
    let mut copies: Vec<_> = workspace
        .files()
        .iter()
        .filter(|path| path.ends_with(".py") && path.contains(PACKAGE))
        .filter_map(|path| Some((plugin::vendored_folder(path)?, path)))
        .collect();
    copies.retain(|(_, path)| first_line(path).is_some() || !path.ends_with("__init__.py"));
    for (folder, path) in copies {
        let recipe = format!("When nothing imports it, check that it holds no changes of yours, then delete {folder}.");
        uses.push(by_hand(
            path,
            1,
            rule!("vendored-plugin"),
            "this file is part of a copy of the plugin".into(),
            &recipe,
        ));
    }
    (uses, mentions)
}

/// Python that names the plugin, or may, and cannot be analysed, with the cause.
fn unreadable<'a>(repository: &Repository<'a>) -> Vec<(&'a str, String)> {
    let (program, workspace) = (repository.program, repository.program.workspace);
    let undecoded = repository.files_with(&[Word::Plugin]).into_iter().filter_map(|path| match workspace.text(path) {
        Ok(text) => {
            splice::lone_carriage_return(&text).map(|_| (path, "lines end in a carriage return alone".to_owned()))
        }
        Err(cause) => Some((path, cause.to_string())),
    });
    let unread = program.unreadable().iter().map(|(path, cause)| (*path, cause.to_string()));
    let unlisted = workspace.out_of_reach().iter().map(|(path, cause)| (path.as_str(), cause.clone()));
    undecoded.chain(unread).chain(unlisted).collect()
}
