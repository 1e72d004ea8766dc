//! Neighbours that are set up in Python.

use rayon::prelude::*;

use super::{Endpoint, Neighbour, Tool};
use crate::connections::ConnectionScan;
use crate::connections::sources::PythonReader;
use crate::formats::{DataKind, DataNode, Text};
use crate::python::{self, Field, Flow, Kind, Module, Program};
use crate::workspace::{Word, Workspace};

/// A file with none of these has no neighbour in it.
pub(in crate::connections) const WORDS: [Word; 5] =
    [Word::Dlt, Word::Amp, Word::Adbc, Word::CosmosClass, Word::CosmosFunction];

pub(super) fn find(path: &str, text: &Text) -> Vec<Neighbour> {
    let module = Module::parse(path, text.file_text().into());
    let reader = PythonReader::new(&module, text);
    let calls = module.root().and_descendants().filter(|node| node.is(Kind::Call));
    let mut found: Vec<_> = calls.filter_map(|call| of_call(call, &reader)).collect();
    found.dedup_by(|later, earlier| later.tool == Tool::Dlt && earlier.tool == Tool::Dlt);
    found
}

fn of_call(call: python::Node, reader: &PythonReader) -> Option<Neighbour> {
    let (callee, arguments) = (call.text_of(Field::Function), call.written_arguments());
    let (path, line) = (&call.module.path, call.line());
    let positional = |index: usize| arguments.get(index).map(|argument| reader.node(*argument));
    let argument = |index: usize, name: &str| reader.mapping(call, 0).get(name).cloned().or_else(|| positional(index));
    let says_clickhouse =
        |node: Option<DataNode>| node.and_then(|node| value(&node)).is_some_and(|text| text == "clickhouse");
    let opening = |tool, name: &str| {
        let connection = argument(0, name).map(|id| value(&id).unwrap_or_else(|| id.source.to_string()));
        Some(Neighbour { connection, ..Neighbour::new(tool, path, line) })
    };
    match callee.rsplit('.').next()? {
        "ClickhouseUserPasswordProfileMapping" | "get_automatic_profile_mapping" => opening(Tool::Cosmos, "conn_id"),
        "AdbcHook" => opening(Tool::Adbc, "adbc_conn_id"),
        "clickhouse_adapter" => Some(Neighbour::new(Tool::Dlt, path, line)),
        "clickhouse" if call.module.text.contains("destinations") => Some(Neighbour::new(Tool::Dlt, path, line)),
        "pipeline" | "run" if says_clickhouse(argument(usize::MAX, "destination")) => {
            Some(Neighbour::new(Tool::Dlt, path, line))
        }
        "configure_connection" if says_clickhouse(argument(1, "loader")) => {
            Some(amp(&argument(2, "config")?, path, line))
        }
        _ => None,
    }
}

fn amp(config: &DataNode, path: &str, line: usize) -> Neighbour {
    if config.get("host").is_none() {
        return Neighbour::new(Tool::Amp, path, line);
    }
    let field = |node: Option<&DataNode>| {
        node.map(|node| value(node).unwrap_or_else(|| "$(python)".to_owned())).unwrap_or_default()
    };
    let [host, port, login, password, database] =
        ["host", "port", "username", "password", "database"].map(|key| field(config.get(key)));
    let secure = field(config.get("connection_params").and_then(|parameters| parameters.get("secure")));
    let port = if port.is_empty() { crate::connections::ports::HTTP.to_string() } else { port };
    Endpoint { host, port, secure, login, password, database }.of(Tool::Amp, path, line)
}

fn value(node: &DataNode) -> Option<String> {
    match &node.kind {
        DataKind::Computed(meaning) => Some(meaning.clone()),
        _ => node.scalar().map(|text| str::replace(text, '$', "$$")),
    }
}

/// The `common.sql` operators and sensors on the connections of `scan`. This parses many files, so `scan` leaves it out.
pub fn sql_operators(workspace: &Workspace, scan: &ConnectionScan) -> Vec<Neighbour> {
    let program = Program::new(workspace);
    let paths = program.files_where(|words| words.has_any(&[Word::CommonSql, Word::GenericTransfer]));
    let modules: Vec<_> = paths.par_iter().filter_map(|path| program.module(path)).collect();
    let flows: Vec<_> = modules.iter().map(|module| Flow::new(&program, module)).collect();
    let nodes = flows.iter().flat_map(|flow| flow.home.root().and_descendants().map(move |node| (flow, node)));
    let mut found = Vec::new();
    for (flow, call) in nodes.filter(|(_, node)| node.is(Kind::Call)) {
        let tool = match flow.callee(call) {
            Ok(name) if name.ends_with(".GenericTransfer") => Tool::GenericTransfer,
            Ok(name) if name.starts_with("airflow.providers.common.sql.") => Tool::CommonSql,
            _ => continue,
        };
        let spread = flow.arguments(call).unwrap_or_default().named;
        let value = |key| call.keyword(key).and_then(|keyword| keyword.get(Field::Value)).or(spread.value(key));
        let keys = ["conn_id", "source_conn_id", "destination_conn_id"];
        let ids = keys.into_iter().filter_map(|key| flow.constant(value(key)?).ok());
        let neighbour = |id| Neighbour { connection: Some(id), ..Neighbour::new(tool, &call.module.path, call.line()) };
        found.extend(ids.filter(|id| scan.connection(id).is_some()).map(neighbour));
    }
    found
}
