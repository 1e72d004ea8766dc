//! What the user calls a use: its DAG, and its task id, its function or its line of code.

use std::cell::LazyCell;

use super::dags::declared;
use super::{Finding, Kind, Migration};
use crate::python::{self, Field, Module, Node};
use crate::rule;
use crate::secrets;
use crate::uses::Risk;

/// A line of code is cut here, since a generated one may run to megabytes.
const LONGEST_NAME: usize = 120;

pub struct Label {
    pub dag: Option<String>,
    /// Masked.
    pub name: String,
}

impl Migration {
    /// One label for each of the findings of one file, which declares `dags`.
    pub fn labels(&self, in_file: &[Finding], dags: &[String]) -> Vec<Label> {
        let path = &in_file[0].usage.path;
        let module = self.code.module(path);
        let masked = LazyCell::new(|| {
            let text = self.workspace.text(path).unwrap_or_default();
            let text = text.trim_start_matches('\u{feff}');
            Vec::from_iter(secrets::mask_file(path, text).lines().map(|line| cut(line.trim())))
        });
        let label = |finding: &Finding| {
            let Finding { usage, kind, .. } = finding;
            let site = module.and_then(|module| site(module, usage.line));
            let line_of_code = || masked.get(usage.line.wrapping_sub(1)).filter(|line| !line.is_empty()).cloned();
            let name = match kind {
                Kind::Connection => {
                    usage.connections.first().and_then(|id| id.name()).map(|id| format!("connection {id}"))
                }
                Kind::Install if usage.awaits_pins => Some("fix a requirement".to_owned()),
                Kind::Install => Some("add the provider".to_owned()),
                Kind::Uninstall if usage.rule == rule!("uninstall-plugin") => Some("remove the plugin".to_owned()),
                Kind::Uninstall => Some("remove the old driver".to_owned()),
                _ if usage.rule == rule!("exception") => line_of_code(),
                _ if usage.verdict.risk() == Risk::Manual => site.and_then(task_id).or_else(line_of_code),
                _ => site.and_then(|site| task_id(site).or_else(|| definition(site))).or_else(line_of_code),
            };
            let dag = match dags {
                [only] => Some(only.clone()),
                _ => site.and_then(enclosing_dag),
            };
            Label { dag, name: name.unwrap_or_else(|| usage.rule.title().replace('`', "")) }
        };
        in_file.iter().map(label).collect()
    }
}

/// The task that is built on `line`, or else the first call, or else whatever starts there.
pub(super) fn site(module: &Module, line: usize) -> Option<Node<'_>> {
    let calls = || module.starting_on(line).filter(|node| node.is(python::Kind::Call));
    let first =
        || module.starting_on(line).find(|node| !matches!(node.kind(), python::Kind::Module | python::Kind::Block));
    calls().find(|call| call.keyword("task_id").is_some()).or_else(|| calls().next()).or_else(first)
}

fn task_id(call: Node) -> Option<String> {
    let id = call.keyword("task_id")?.get(Field::Value)?;
    let inside_quotes = || id.text().trim_start_matches(['f', 'F']).trim_matches(['"', '\'']).to_owned();
    let shown = id.string().or_else(|| id.is(python::Kind::String).then(inside_quotes));
    Some(cut(&secrets::mask(&shown.unwrap_or_else(|| format!("task {}", id.label().unwrap_or("…"))))))
}

/// `load()`, or `class Loader`.
fn definition(site: Node) -> Option<String> {
    let is_definition = |node: &Node| matches!(node.kind(), python::Kind::Function | python::Kind::Class);
    let nearest = site.and_ancestors().find(is_definition)?;
    let name = nearest.text_of(Field::Name);
    Some(if nearest.is(python::Kind::Class) { format!("class {name}") } else { format!("{name}()") })
}

/// The DAG whose `with` block or decorated function holds `site`.
fn enclosing_dag(site: Node) -> Option<String> {
    let header = |node: Node| {
        let opener = match node.kind() {
            python::Kind::With => node,
            python::Kind::Decorated => node.children().last()?,
            _ => return None,
        };
        declared(&node.module.text[node.start()..opener.get(Field::Body)?.start()]).pop()
    };
    site.and_ancestors().find_map(header)
}

fn cut(name: &str) -> String {
    name.chars().take(LONGEST_NAME).collect()
}
