//! Places in Python that name the plugin without importing it. None is passed over in silence.

use memchr::memmem;

use super::draft::Draft;
use super::facts::mocks;
use super::manual::{Manual, check_syntax, manual, use_at};
use super::onto_bridge;
use super::plugin::{PACKAGE, Symbol};
use super::repository::Repository;
use crate::python::{Flow, Kind, Node};
use crate::rule;
use crate::splice::Splice;
use crate::uses::{ConnectionId, Form, Use, Verdict};

/// Comments and documents that name the plugin, by path and line.
pub type Mentions = Vec<(String, usize)>;

pub const RECIPE: &str = "Name the class of the bridge in its place, as in `clickhouse_calls.ClickHouseOperator`, \
     and run `clickshift apply`, which writes that class. Classes of 0.x have the prefix `Legacy` there.";

/// Adds the strings of a Python file that name the plugin to `uses`, and returns the comments and docstrings that do.
pub fn in_code<'a>(repository: &'a Repository<'a>, flow: &Flow<'a>, uses: &mut Vec<Use>) -> Mentions {
    let (module, mut mentions) = (flow.home, Vec::new());
    for offset in memmem::find_iter(module.text.as_bytes(), PACKAGE).filter(|_| module.past_limit.is_none()) {
        let node = module.node_at(offset);
        let string = node.enclosing(Kind::String).filter(|_| node.is(Kind::StringContent));
        let is_docstring = string.is_some_and(|string| string.parent().is(Kind::ExpressionStatement));
        if is_docstring || !module.comments_in(offset..offset + 1).is_empty() {
            mentions.push((module.path.clone(), module.line_at(offset)));
        } else if string.is_some() && mocks::is_test(module) {
            let outcome = point_at_bridge(Draft::new(repository, flow), node);
            let form = outcome.is_ok().then_some(Form::Bridge);
            uses.push(Use { form, ..use_at(node, rule!("mock-target"), outcome) });
        } else if string.is_some() {
            let connections = [ConnectionId::Unknown].into();
            uses.push(Use {
                connections,
                ..use_at(node, rule!("unexplained"), manual("a string names the plugin", RECIPE))
            });
        } else if module.syntax_error.is_some() && !matches!(node.statement().kind(), Kind::Import | Kind::ImportFrom) {
            uses.extend(check_syntax(module).err().map(|cause| use_at(node, rule!("unexplained"), Err(cause))));
        }
    }
    mentions
}

/// For the target of a patch, or the key of a stub in `sys.modules`.
fn point_at_bridge<'a>(mut draft: Draft<'a, '_>, content: Node<'a>) -> Result<(String, Verdict), Manual> {
    let parts: Vec<_> = content.text().split('.').collect();
    let is_dotted_name =
        parts[0] == PACKAGE && content.text().chars().all(|it| it.is_alphanumeric() || "_.".contains(it));
    let symbol = parts.get(..4).and_then(|class| Symbol::named(&class.join(".")));
    let target = match symbol {
        Some(symbol) if is_dotted_name => {
            [&[&*onto_bridge::define(&mut draft, symbol.name)?, symbol.name], &parts[4..]].concat().join(".")
        }
        None if is_dotted_name && parts.len() < 4 => onto_bridge::locate(&mut draft)?.1,
        _ => {
            return manual(
                "a test names a part of the plugin that the bridge does not have",
                "Patch `execute` or `get_conn` of `ClickHouseHook` in its place, then scan again.",
            );
        }
    };
    draft.splice([Splice::replace(content.range(), &target)]);
    Ok((format!("the test's target becomes `{target}`"), draft.finish()?))
}
