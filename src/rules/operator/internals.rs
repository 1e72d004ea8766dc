//! Code that reaches into tasks from a distance: through `dag.tasks`, a callback's context, a policy or Jinja.

use std::collections::BTreeMap;

use super::subclass;
use crate::python::{Field, Kind, Module, Node};
use crate::rule;
use crate::rules::context::Context;
use crate::rules::draft::manual;

/// Every name that `is_internal` accepts holds one of these.
const SIGNS: [&str; 8] =
    ["._sql", "_database", "._settings", "._parameters", "_query_id", "_clickhouse_conn_id", "'_sql", "\"_sql"];

/// Such a place cannot be matched with one task, so it holds back all tasks of the modules that it is in or serves.
pub fn in_repository<'a>(context: &Context<'a>) {
    let program = context.repository.program;
    let mut tasks: BTreeMap<&str, Vec<Node>> = BTreeMap::new();
    for finding in context
        .findings()
        .iter()
        .filter(|finding| matches!(finding.found.rule.id, "operator" | "operator-insert" | "sensor"))
    {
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
        let has_sign = program
            .workspace
            .text(path)
            .is_ok_and(|text| text.contains("task_type") || SIGNS.iter().any(|sign| text.contains(sign)));
        for (node, name) in has_sign.then(|| program.module(path)).flatten().map(internals).unwrap_or_default() {
            context.report(node, rule!("unexplained"), &sites, |_| {
                manual(
                    format!("`{name}` may belong to a task of the plugin, which the new class would not match"),
                    format!("Do without `{name}` and scan again. If it is about something else, rename it."),
                )
            });
        }
    }
}

fn internals(module: &Module) -> Vec<(Node<'_>, &str)> {
    let is_internal = |name: &&str| name.starts_with('_') && subclass::is_plugins_own(name);
    let found = |node: Node<'_>| -> Option<std::ops::Range<usize>> {
        let name = match node.kind() {
            Kind::Attribute if !matches!(node.text_of(Field::Object), "self" | "cls") => {
                Some(node.text_of(Field::Attribute)).filter(is_internal)
            }
            Kind::StringContent
                if node.text().starts_with("ClickHouse") && node.statement().text().contains("task_type") =>
            {
                Some(node.text())
            }
            Kind::StringContent if is_internal(&node.text()) => Some(node.text())
                .filter(|_| ["attr(", "template_fields"].iter().any(|word| node.statement().text().contains(word))),
            Kind::StringContent => node
                .text()
                .split("task.")
                .skip(1)
                .filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next())
                .find(is_internal),
            _ => None,
        }?;
        let start = node.start() + node.text().rfind(name)?;
        Some(start..start + name.len())
    };
    module.root().and_descendants().filter_map(|node| Some((node, &module.text[found(node)?]))).collect()
}
