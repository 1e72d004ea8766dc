//! Code that reaches into tasks from a distance: through `dag.tasks`, a callback's context, a policy or Jinja.

use std::collections::BTreeMap;

use super::members;
use crate::python::{Field, Kind, Node};
use crate::rule;
use crate::rules::context::Context;
use crate::rules::draft::{Finding, manual};

/// Every name that `is_internal` accepts holds one of these.
const SIGNS: [&str; 8] =
    ["._sql", "_database", "._settings", "._parameters", "_query_id", "_clickhouse_conn_id", "'_sql", "\"_sql"];

/// Such a place cannot be matched with one task, so it holds back all tasks of the modules that it is in or serves.
pub fn in_repository<'a>(context: &Context<'a>) {
    let program = context.repository.program;
    let mut tasks: BTreeMap<&str, Vec<Node>> = BTreeMap::new();
    let is_task = |finding: &&Finding| matches!(finding.found.rule.id, "operator" | "operator-insert" | "sensor");
    for finding in context.findings().iter().filter(is_task) {
        tasks.entry(&finding.site.module.path).or_default().push(finding.site);
    }
    let policies: Vec<_> =
        program.workspace.files().iter().filter(|path| path.ends_with("airflow_local_settings.py")).collect();
    let mut served: BTreeMap<&str, Vec<Node>> = BTreeMap::new();
    for (path, sites) in tasks {
        let imported = program.imported_by(path).filter(|path| !program.is_widely_used(path));
        for server in imported.chain([path]).chain(policies.iter().map(|path| path.as_str())) {
            served.entry(server).or_default().extend(&sites);
        }
    }
    for (path, sites) in served {
        let has_sign = |text: &str| text.contains("task_type") || SIGNS.iter().any(|sign| text.contains(sign));
        let is_suspect = program.workspace.text(path).is_ok_and(|text| has_sign(&text));
        let Some(module) = is_suspect.then(|| program.module(path)).flatten() else { continue };
        for (node, name) in module.root().and_descendants().filter_map(|node| Some((node, internal_named(node)?))) {
            context.report(node, rule!("unexplained"), &sites, |_| {
                manual(
                    format!("`{name}` may belong to a task of the plugin, which the new class would not match"),
                    format!("Do without `{name}` and scan again. If it is about something else, rename it."),
                )
            });
        }
    }
}

/// The private attribute or the class name of the plugin's that `node` spells.
fn internal_named(node: Node<'_>) -> Option<&str> {
    let is_internal = |name: &&str| name.starts_with('_') && members::is_plugins_own(name);
    let statement_has = |word: &str| node.statement().text().contains(word);
    match (node.kind(), node.text()) {
        (Kind::Attribute, _) if !matches!(node.text_of(Field::Object), "self" | "cls") => {
            Some(node.text_of(Field::Attribute)).filter(is_internal)
        }
        (Kind::StringContent, text) if text.starts_with("ClickHouse") && statement_has("task_type") => Some(text),
        (Kind::StringContent, text) if is_internal(&text) => {
            (statement_has("attr(") || statement_has("template_fields")).then_some(text)
        }
        (Kind::StringContent, template) => {
            let attributes = template.split("task.").skip(1);
            attributes
                .filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next())
                .find(is_internal)
        }
        _ => None,
    }
}
