//! Which connections code opens.

use std::collections::BTreeSet;

use super::context::{Context, Word};
use super::draft::{Draft, Outcome, manual};
use super::plugin::{self, DEFAULT_CONNECTION, HOOK, PROVIDER_HOOKS};
use crate::python::{Field, Flow, Kind, Node, Text};
use crate::rule;
use crate::uses::ConnectionId;

/// The ids that `values` may hold; the default connection if there are none.
pub fn ids<'a>(flow: &Flow<'a>, values: &[Node<'a>]) -> BTreeSet<ConnectionId> {
    let id = |text: Text| match text.content.as_str() {
        "None" => ConnectionId::Named(DEFAULT_CONNECTION.to_owned()),
        content if text.is_constant() && !content.contains("{{") => ConnectionId::Named(text.content),
        _ => ConnectionId::Unknown,
    };
    let found: BTreeSet<_> = values.iter().flat_map(|&value| flow.texts(value)).map(id).collect();
    if found.is_empty() { [ConnectionId::Named(DEFAULT_CONNECTION.to_owned())].into() } else { found }
}

/// The id that takes the place of the draft's connection under `--split twin`.
pub fn twin(draft: &Draft) -> Outcome<Option<String>> {
    let twins = &draft.context.repository.options.twins;
    let twin_of = |id: &ConnectionId| if let ConnectionId::Named(name) = id { twins.get(name).cloned() } else { None };
    match draft.connections.iter().find_map(twin_of) {
        Some(_) if draft.connections.len() > 1 => manual(
            "the connection id varies here, so it cannot be changed to its twin",
            "Use `--split keep`, or move what holds the connection back and scan again.",
        ),
        twin => Ok(twin),
    }
}

pub fn of_provider_hooks(context: &Context) -> BTreeSet<ConnectionId> {
    let (flow, hook) = (&context.flow, format!("{PROVIDER_HOOKS}.{HOOK}"));
    let modules = context
        .repository
        .modules_with(&[Word::Provider])
        .into_iter()
        .filter(|module| !super::helper::is_module(&module.path));
    let imports = modules.flat_map(|module| module.imports().filter(|import| import.target() == hook));
    let calls = imports.flat_map(|import| import.binding.reads()).filter_map(Node::call);
    calls.flat_map(|call| ids(flow, flow.arguments(call).get(0, "clickhouse_conn_id").as_slice())).collect()
}

/// Code with a `clickhouse_driver` client of its own stays native, so it must not take its port from a connection that moves.
pub fn read_for_driver(context: &Context, provider_connections: &BTreeSet<ConnectionId>) {
    let flow = &context.flow;
    let mut moving = provider_connections.clone();
    moving.extend(context.findings().iter().flat_map(|finding| finding.found.connections.iter().cloned()));
    read_in_templates(context, &moving);
    read_from_environment(context, &moving);
    let may_be_ours = |text: &str| {
        let names_id = |id: &ConnectionId| matches!(id, ConnectionId::Named(id) if text.contains(&format!("'{id}'")) || text.contains(&format!("\"{id}\"")));
        let lookups = text
            .match_indices("get_connection")
            .map(|(at, _)| text[at..].split(')').next().unwrap_or_default().to_ascii_lowercase());
        text.contains("clickhouse_driver")
            || moving.iter().any(names_id)
            || lookups.into_iter().any(|lookup| ["click", "(ch", "_ch", ".ch"].iter().any(|word| lookup.contains(word)))
    };
    for module in context.repository.modules_where(&[Word::GetConnection], may_be_ours) {
        let lookups =
            ["get_connection", "get_connection_from_secrets"].into_iter().flat_map(|name| module.identifiers(name));
        for call in lookups.filter_map(|name| name.parent().call()) {
            let mut read = ids(flow, flow.arguments(call).get(0, "conn_id").as_slice());
            let is_through_plugin = call.method().is_some_and(|(owner, _)| {
                let mut classes = flow
                    .origins(owner)
                    .iter()
                    .filter_map(|origin| origin.made()?.get(Field::Function))
                    .collect::<Vec<_>>();
                classes.push(owner);
                classes.into_iter().any(|class| plugin::symbol_at(flow, class).is_some())
            });
            read.retain(|id| *id != ConnectionId::Unknown && (is_through_plugin || moving.contains(id)));
            let takes_port = |node: Node| {
                let is_native = node.module.text.contains("clickhouse_driver");
                let callee = node.enclosing(Kind::Call).map_or("", |call| call.text_of(Field::Function));
                let is_only_shown = callee == "print" || callee.contains("log");
                node.member().is_some_and(|(name, _)| {
                    !is_only_shown && (matches!(name, "port" | "get_uri") || is_native && name.starts_with("extra"))
                })
            };
            if let (Some(ConnectionId::Named(id)), true) =
                (read.first().cloned(), flow.sinks(call).iter().any(|sink| takes_port(sink.node)))
            {
                context.report(call, rule!("driver-connection"), &[], |draft| {
                    draft.connections = read;
                    manual(
                        format!("this code takes its port or options from the connection `{id}`, which will switch to HTTP"),
                        format!("Give this code a connection of its own, such as `{id}_native`, that keeps the native port. Or move it to the provider's `get_client()`."),
                    )
                });
            }
        }
    }
}

/// As in `clickhouse-client --port {{ conn.warehouse.port }}`.
fn read_in_templates(context: &Context, moving: &BTreeSet<ConnectionId>) {
    for module in context.repository.modules_where(&[Word::TemplatedConnection], |text| {
        moving.iter().any(|id| matches!(id, ConnectionId::Named(id) if text.contains(&format!("conn.{id}.port"))))
    }) {
        for (at, _) in module.text.match_indices("conn.") {
            let Some((id, field)) = module.text[at + "conn.".len()..].split_once('.') else { continue };
            let (string, connection) =
                (module.node_at(at), field.starts_with("port").then(|| ConnectionId::Named(id.to_owned())));
            if let Some(connection) = connection.filter(|id| moving.contains(id) && string.is(Kind::StringContent)) {
                context.report(string, rule!("driver-connection"), &[], |draft| {
                    draft.connections.insert(connection);
                    manual(
                        format!("a template reads the port of the connection `{id}`, which will switch to HTTP"),
                        format!("Give it a connection of its own, such as `{id}_native`, that keeps the native port."),
                    )
                });
            }
        }
    }
}

/// As in `Client.from_url(os.environ["AIRFLOW_CONN_WAREHOUSE"])`.
fn read_from_environment(context: &Context, moving: &BTreeSet<ConnectionId>) {
    for module in context.repository.modules_where(&[Word::Driver], |text| text.contains("AIRFLOW_CONN_")) {
        for (at, _) in module.text.match_indices("AIRFLOW_CONN_") {
            let string = module.node_at(at);
            let is_named = |id: &&ConnectionId| matches!(id, ConnectionId::Named(id) if string.text().strip_prefix("AIRFLOW_CONN_").is_some_and(|name| name.eq_ignore_ascii_case(id)));
            if let Some(id) = moving.iter().find(is_named).filter(|_| !string.parent().parent().is_target()) {
                context.report(string, rule!("driver-connection"), &[], |draft| {
                    draft.connections.insert(id.clone());
                    manual(
                        format!("`{}` is read here, and will switch to HTTP", string.text()),
                        "Give this code a variable of its own that keeps the native port.",
                    )
                });
            }
        }
    }
}
