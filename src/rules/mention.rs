//! Places in Python that name the plugin without importing it. None is rewritten, and none is passed over in silence.

use memchr::memmem;

use super::context::{Context, Word};
use super::draft::manual;
use super::plugin::{self, PACKAGE};
use crate::python::{Kind, Node};
use crate::rule;

/// Comments and documents that name the plugin, by path and line.
pub type Mentions = Vec<(String, usize)>;

/// Reports the strings of a Python file that name the plugin, and returns the comments and docstrings that do.
pub fn in_code(context: &Context, path: &str) -> Mentions {
    let parsed = context.repository.program.module(path).filter(|module| module.past_limit.is_none());
    let Some(module) = parsed else { return Vec::new() };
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
