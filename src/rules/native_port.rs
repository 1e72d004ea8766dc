//! Code that stays on the native protocol, and so must not take its port from a connection that moves.

use std::collections::BTreeSet;

use memchr::memmem;
use rayon::prelude::*;

use super::connection::{ConnectionIds, ids};
use super::manual::{manual, use_at};
use super::plugin;
use super::repository::Repository;
use crate::python::{Field, Flow, Kind, Node, Usage};
use crate::uses::{ConnectionId, Use, Verdict, native_copy};
use crate::wording::some_of;
use crate::workspace::Word;
use crate::{rule, splice};

/// `moving` are the connections that code opens through the plugin or the provider.
pub fn find_readers(repository: &Repository, moving: &ConnectionIds) -> Vec<Use> {
    if moving.is_empty() {
        return Vec::new();
    }
    [in_lookups, in_environment, in_strings, in_template_files]
        .par_iter()
        .flat_map_iter(|find| find(repository, moving))
        .collect()
}

fn reader(site: Node, connections: ConnectionIds, (reason, recipe): (String, String)) -> Use {
    let connections = if super::facts::mocks::is_test(site.module) { ConnectionIds::new() } else { connections };
    Use { connections, ..use_at(site, rule!("driver-connection"), manual(reason, recipe)) }
}

fn names(ids: &ConnectionIds) -> impl Iterator<Item = &str> {
    ids.iter().filter_map(ConnectionId::name).map(String::as_str)
}

/// As in `Client(port=BaseHook.get_connection("warehouse").port)`.
fn in_lookups(repository: &Repository, moving: &ConnectionIds) -> Vec<Use> {
    let (mut calls, mut found) = (Vec::new(), Vec::new());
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
        let flow = &Flow::new(repository.program, call.module);
        let is_through_plugin = flow.callee(call).is_ok_and(|name| plugin::is_in_plugin(&name));
        let reads = || flow.usages(call).each().filter_map(|usage| port_read(usage.ok()?)).collect::<Vec<_>>();
        let id = flow.arguments(call).map(|arguments| arguments.get(Some(0), "conn_id"));
        let mut read = id.map_or([ConnectionId::Unknown].into(), |id| ids(flow, id));
        read.retain(|id| match id {
            _ if is_through_plugin => true,
            ConnectionId::Unknown => reads().into_iter().any(|read| is_argument_of_driver(flow, read)),
            named => moving.contains(named),
        });
        if read.is_empty() || reads().is_empty() {
            continue;
        }
        let which = match names(&read).next() {
            Some(id) => format!("the connection `{id}`, which will"),
            None => "a connection that is chosen at run time, and may".to_owned(),
        };
        let reason = format!("this code takes its port or options from {which} switch to HTTP");
        let recipe = lookup_recipe(flow, call, &reads(), names(&read).next());
        found.push(reader(call, read, (reason, recipe)));
    }
    found
}

fn lookup_recipe<'a>(flow: &Flow<'a>, call: Node<'a>, reads: &[Node], id: Option<&str>) -> String {
    let places = |nodes: &[Node]| {
        let places: BTreeSet<_> = nodes.iter().map(|node| (&node.module.path, node.line())).collect();
        some_of(places.into_iter().map(|(path, line)| match *path == call.module.path {
            true => format!("line {line}"),
            false => format!("{path}:{line}"),
        }))
    };
    let gives_id = |usage| if let Ok(Usage::Member("conn_id", attribute)) = usage { Some(attribute) } else { None };
    let ids: Vec<_> = flow.usages(call).each().filter_map(gives_id).collect();
    let (own, reads) = (own_connection(id), places(reads));
    match ids.is_empty() {
        true => format!("Give this code {own}. Or move it, at {reads}, to the provider's `get_client()`."),
        false => format!(
            "Keep this id, since it is handed on at {}. With a second lookup, give the code at {reads} {own}.",
            places(&ids)
        ),
    }
}

/// Code that has the copy's name already has taken its tasks along, and needs no third name.
fn own_connection(id: Option<&str>) -> String {
    let example =
        id.filter(|id| !id.ends_with(Word::Native.spelling())).map(|id| format!(", such as `{}`,", native_copy(id)));
    format!("a connection of its own{} that keeps the native port", example.unwrap_or_default())
}

/// Whether a file that looks up connections is worth parsing.
fn may_look_up(text: &str, moving: &ConnectionIds) -> bool {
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

/// The attribute, if this use of a connection takes its port.
fn port_read(usage: Usage<'_>) -> Option<Node<'_>> {
    let Usage::Member(name, attribute) = usage else { return None };
    let callee = attribute.enclosing(Kind::Call).map_or("", |call| call.text_of(Field::Function));
    let is_for_driver = name.starts_with("extra") && attribute.module.text.contains("clickhouse_driver");
    let is_shown = callee == "print" || callee.contains("log");
    (!is_shown && (matches!(name, "port" | "get_uri") || is_for_driver)).then_some(attribute)
}

fn is_argument_of_driver<'a>(flow: &Flow<'a>, node: Node<'a>) -> bool {
    let mut callees = node.and_ancestors().filter_map(|call| flow.callee(call).ok());
    callees.any(|name| name.starts_with("clickhouse_driver."))
}

/// As in `Client.from_url(os.environ["AIRFLOW_CONN_WAREHOUSE"])`.
fn in_environment(repository: &Repository, moving: &ConnectionIds) -> Vec<Use> {
    let mut found = Vec::new();
    const PREFIX: &str = Word::ConnVariable.spelling();
    for module in repository.modules_where(&[Word::Driver], |text| text.contains(PREFIX)) {
        for string in module.text.match_indices(PREFIX).map(|(at, _)| module.node_at(at)) {
            let name = string.text().strip_prefix(PREFIX).filter(|_| !string.parent().parent().is_target());
            let Some(id) = name.and_then(|name| names(moving).find(|id| name.eq_ignore_ascii_case(id))) else {
                continue;
            };
            let reason = format!("`{}` is read here, and will switch to HTTP", string.text());
            let recipe = "Give this code a variable of its own that keeps the native port.".to_owned();
            found.push(reader(string, [ConnectionId::Named(id.to_owned())].into(), (reason, recipe)));
        }
    }
    found
}

/// As in `bash_command="clickhouse-client --port {{ conn.warehouse.port }}"`.
fn in_strings(repository: &Repository, moving: &ConnectionIds) -> Vec<Use> {
    let modules = repository.modules_where(&[Word::Port], |text| templated_ports(text, moving).next().is_some());
    let ports =
        modules.into_iter().flat_map(|it| templated_ports(&it.text, moving).map(|(at, id)| (it.node_at(at), id)));
    let strings = ports.filter(|(string, _)| string.is(Kind::StringContent));
    strings
        .map(|(string, id)| reader(string, [ConnectionId::Named(id.to_owned())].into(), template_advice(id)))
        .collect()
}

/// As in `FROM remote('{{ conn.warehouse.host }}:{{ conn.warehouse.port }}', ...)`.
fn in_template_files(repository: &Repository, moving: &ConnectionIds) -> Vec<Use> {
    let workspace = repository.program.workspace;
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
fn templated_ports<'t>(text: &'t str, moving: &'t ConnectionIds) -> impl Iterator<Item = (usize, &'t str)> {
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
        format!("Give it {}.", own_connection(Some(id))),
    )
}
