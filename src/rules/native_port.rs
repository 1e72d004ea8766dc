//! Code that stays on the native protocol, and so must not take its port from a connection that moves.

use std::collections::BTreeSet;

use memchr::memmem;
use rayon::prelude::*;

use super::connection::ids;
use super::context::{Context, Word};
use super::draft::manual;
use super::plugin;
use crate::python::{Field, Flow, Kind, Node};
use crate::uses::{ConnectionId, Use, Verdict};
use crate::{rule, splice};

type Ids = BTreeSet<ConnectionId>;

/// Reports the readers in Python, and returns those in template files.
pub fn find_readers(context: &Context, provider_connections: &Ids) -> Vec<Use> {
    let mut moving = provider_connections.clone();
    moving.extend(context.findings().iter().flat_map(|finding| finding.found.connections.iter().cloned()));
    if moving.is_empty() {
        return Vec::new();
    }
    in_lookups(context, &moving);
    in_environment(context, &moving);
    in_strings(context, &moving);
    in_template_files(context, &moving)
}

fn names(ids: &Ids) -> impl Iterator<Item = &str> {
    ids.iter().filter_map(|id| if let ConnectionId::Named(name) = id { Some(name.as_str()) } else { None })
}

/// As in `Client(port=BaseHook.get_connection("warehouse").port)`.
fn in_lookups<'a>(context: &Context<'a>, moving: &Ids) {
    let (flow, repository) = (&context.flow, context.repository);
    let mut calls = Vec::new();
    for module in repository.modules_where(&[Word::GetConnection], |text| may_look_up(text, moving)) {
        let methods = ["get_connection", "get_connection_from_secrets"].map(|name| module.identifiers(name));
        calls.extend(methods.into_iter().flatten().filter_map(|name| name.parent().call()));
    }
    for module in
        repository.modules_where(&[Word::Port], |text| text.contains("Connection.get(") && may_look_up(text, moving))
    {
        let methods = module.identifiers("Connection").filter_map(Node::member).filter(|(name, _)| *name == "get");
        calls.extend(methods.filter_map(|(_, method)| method.call()));
    }
    for call in calls {
        let is_through_plugin = is_on_plugins_hook(flow, call);
        let reads =
            || flow.sinks(call).iter().map(|sink| sink.node).filter(|&read| takes_port(read)).collect::<Vec<_>>();
        let mut read = ids(flow, flow.arguments(call).get(0, "conn_id").as_slice());
        read.retain(|id| match id {
            _ if is_through_plugin => true,
            ConnectionId::Unknown => reads().into_iter().any(|read| is_argument_of_driver(flow, read)),
            named => moving.contains(named),
        });
        if read.is_empty() || reads().is_empty() {
            continue;
        }
        let (which, example) = match names(&read).next() {
            Some(id) => (format!("the connection `{id}`, which will"), format!(", such as `{id}_native`,")),
            None => ("a connection that is chosen at run time, and may".to_owned(), String::new()),
        };
        context.report(call, rule!("driver-connection"), &[], |draft| {
            draft.connections = read;
            manual(
                format!("this code takes its port or options from {which} switch to HTTP"),
                format!(
                    "Give this code a connection of its own{example} that keeps the native port. \
                     Or move it to the provider's `get_client()`."
                ),
            )
        });
    }
}

/// Whether a file that looks up connections is worth parsing.
fn may_look_up(text: &str, moving: &Ids) -> bool {
    let find = |word| memmem::find_iter(text.as_bytes(), word);
    let is_quoted =
        |id| find(id).any(|at| text[..at].ends_with(['\'', '"']) && text[at + str::len(id)..].starts_with(['\'', '"']));
    let sounds_like_ours = |at: usize| {
        let lookup = text[at..].split(')').next().unwrap_or_default().to_ascii_lowercase();
        ["click", "(ch", "_ch", ".ch"].iter().any(|word| lookup.contains(word))
    };
    text.contains("clickhouse_driver")
        || text.contains(plugin::PACKAGE)
        || names(moving).filter(|id| !id.is_empty()).any(is_quoted)
        || find("get_connection").any(sounds_like_ours)
}

fn is_on_plugins_hook<'a>(flow: &Flow<'a>, call: Node<'a>) -> bool {
    let Some((owner, _)) = call.method() else { return false };
    let classes = flow.makers(owner).into_iter().filter_map(|built| built.get(Field::Function));
    classes.chain([owner]).any(|class| plugin::symbol_at(flow, class).is_some())
}

fn takes_port(connection: Node) -> bool {
    let callee = connection.enclosing(Kind::Call).map_or("", |call| call.text_of(Field::Function));
    match connection.member() {
        _ if callee == "print" || callee.contains("log") => false,
        Some(("port" | "get_uri", _)) => true,
        Some((name, _)) => name.starts_with("extra") && connection.module.text.contains("clickhouse_driver"),
        None => false,
    }
}

fn is_argument_of_driver<'a>(flow: &Flow<'a>, node: Node<'a>) -> bool {
    let mut callees = node.and_ancestors().filter_map(|call| flow.external_callee(call));
    callees.any(|name| name.starts_with("clickhouse_driver."))
}

/// As in `Client.from_url(os.environ["AIRFLOW_CONN_WAREHOUSE"])`.
fn in_environment(context: &Context, moving: &Ids) {
    const PREFIX: &str = Word::ConnVariable.spelling();
    for module in context.repository.modules_where(&[Word::Driver], |text| text.contains(PREFIX)) {
        for string in module.text.match_indices(PREFIX).map(|(at, _)| module.node_at(at)) {
            let name = string.text().strip_prefix(PREFIX).filter(|_| !string.parent().parent().is_target());
            let Some(id) = name.and_then(|name| names(moving).find(|id| name.eq_ignore_ascii_case(id))) else {
                continue;
            };
            context.report(string, rule!("driver-connection"), &[], |draft| {
                draft.connections.insert(ConnectionId::Named(id.to_owned()));
                manual(
                    format!("`{}` is read here, and will switch to HTTP", string.text()),
                    "Give this code a variable of its own that keeps the native port.",
                )
            });
        }
    }
}

/// As in `bash_command="clickhouse-client --port {{ conn.warehouse.port }}"`.
fn in_strings(context: &Context, moving: &Ids) {
    for module in context.repository.modules_where(&[Word::Port], |text| templated_ports(text, moving).next().is_some())
    {
        for (at, id) in templated_ports(&module.text, moving) {
            let (string, (reason, recipe)) = (module.node_at(at), template_advice(id));
            if string.is(Kind::StringContent) {
                context.report(string, rule!("driver-connection"), &[], |draft| {
                    draft.connections.insert(ConnectionId::Named(id.to_owned()));
                    manual(reason, recipe)
                });
            }
        }
    }
}

/// As in `FROM remote('{{ conn.warehouse.host }}:{{ conn.warehouse.port }}', ...)`.
fn in_template_files(context: &Context, moving: &Ids) -> Vec<Use> {
    let workspace = context.repository.program.workspace;
    let in_file = |path: &str| {
        let source = workspace.searchable(path).unwrap_or_default();
        let text = String::from_utf8_lossy(&source);
        let (at, id) = templated_ports(&text, moving).next()?;
        let (reason, recipe) = template_advice(id);
        let line = splice::line_of(&text, at);
        let mut found = Use::new(path, line, rule!("driver-connection"), reason, Verdict::Manual { recipe });
        found.connections.insert(ConnectionId::Named(id.to_owned()));
        Some(found)
    };
    let templates = workspace.each_file().filter(|file| file.path.ends_with(".sql") || file.path.ends_with(".sh"));
    templates.filter(|file| file.holds(Word::Port)).filter_map(|file| in_file(file.path)).collect()
}

/// Each `conn.ID.port`, `conn["ID"].port` and `conn.get("ID").port` of a connection that moves, with its id.
fn templated_ports<'t>(text: &'t str, moving: &'t Ids) -> impl Iterator<Item = (usize, &'t str)> {
    const QUOTES: [char; 3] = ['"', '\'', '\\'];
    memchr::memmem::find_iter(text.as_bytes(), ".port").filter_map(move |at| {
        let before = text[..at].trim_end_matches([')', ']']).trim_end_matches(QUOTES);
        let is_looked_up = |id: &&str| {
            let owner = before.strip_suffix(*id).unwrap_or_default().trim_end_matches(QUOTES);
            ["conn.", "conn[", "conn.get("].iter().any(|lookup| owner.ends_with(lookup))
        };
        Some((at, names(moving).find(is_looked_up)?))
    })
}

fn template_advice(id: &str) -> (String, String) {
    (
        format!("a template reads the port of the connection `{id}`, which will switch to HTTP"),
        format!("Give it a connection of its own, such as `{id}_native`, that keeps the native port."),
    )
}
