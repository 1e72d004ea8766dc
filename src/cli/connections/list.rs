//! `clickshift connections list`, and how the other commands show a definition.

use anyhow::Result;
use serde_json::{Value, json};

use super::{ConnectionReading, Outcome, Output, print_json};
use crate::connections::neighbours::{self, Neighbour, Tool};
use crate::connections::{Connection, Definition, DefinitionPlace, Fields, Progress, Standing};

pub(super) const NOTHING_FOUND: &str =
    "No ClickHouse connection was found. Name one with --id if its type is not clickhouse.";

pub(super) fn run(reading: &ConnectionReading, out: &mut Output) -> Result<Outcome> {
    let mut neighbours = neighbours::sql_operators(reading.migration.workspace(), &reading.scan);
    let is_wanted = |it: &&Neighbour| {
        reading.source.id.is_empty() || reading.source.id.iter().any(|id| it.connection.as_ref() == Some(id))
    };
    neighbours.extend(reading.scan.neighbours.iter().filter(is_wanted).cloned());
    if reading.is_json() {
        let neighbours: Vec<_> = neighbours.iter().map(neighbour_json).collect();
        print_json(out, &json!({"connections": connections_json(reading), "neighbours": neighbours}))?;
    } else {
        print_connections(reading, out)?;
        print_neighbours(&neighbours, out)?;
    }
    Ok(Outcome::Done)
}

pub(super) fn print_connections(reading: &ConnectionReading, out: &mut Output) -> Result<()> {
    if reading.scan.connections.is_empty() {
        out.lines("", NOTHING_FOUND)?;
    }
    for connection in &reading.scan.connections {
        out.heading(&connection.id)?;
        if connection.definitions.is_empty() {
            out.lines("  ", &reading.advice(connection))?;
        }
        connection.definitions.iter().try_for_each(|definition| print_definition(definition, out))?;
    }
    Ok(())
}

pub(super) fn print_definition(definition: &Definition, out: &mut Output) -> Result<()> {
    let state = match definition.progress {
        Progress::Switched => "is in the provider's form",
        Progress::Pending => "has to switch",
        Progress::Manual => "has to switch, and needs you",
        Progress::Unconfirmed => "is not confirmed",
    };
    out.lines("  ", &format!("{} {state}", definition.place))?;
    let after = definition.after.as_ref().filter(|_| definition.progress != Progress::Switched);
    let forms = [("now:   ", definition.before.as_ref()), ("after: ", after)];
    let forms = forms.into_iter().filter_map(|(label, fields)| Some(format!("{label}{}", fields?.summary())));
    let dropped = definition.dropped.iter().map(|(name, cost)| format!("drops `{name}`: {cost}"));
    let assumed = definition.assumptions.iter().map(|it| format!("assumes {}: {}", it.id, it.question));
    forms
        .chain(dropped)
        .chain(definition.notes.clone())
        .chain(assumed)
        .try_for_each(|line| out.lines("    ", &line))?;
    Ok(())
}

fn print_neighbours(neighbours: &[Neighbour], out: &mut Output) -> Result<()> {
    for same_tool in neighbours.chunk_by(|one, other| one.tool == other.tool && one.needs() == other.needs()) {
        let first = &same_tool[0];
        out.heading(&match first.tool {
            Tool::CommonSql => "Tasks of common.sql, those that clickshift has rewritten included".to_owned(),
            tool => format!("Another tool: {}, left as it is", tool.name()),
        })?;
        out.lines("  ", &format!("{}; {}", first.needs(), first.tool.note()))?;
        for Neighbour { path, line, connection, .. } in same_tool {
            let connection = connection.as_ref().map(|id| format!(" on `{id}`")).unwrap_or_default();
            out.lines("  ", &format!("{path}:{line}{connection}"))?;
        }
    }
    Ok(())
}

pub(super) fn connections_json(reading: &ConnectionReading) -> Value {
    let connection = |connection: &Connection| {
        let state = |standing| match standing {
            Standing::Done => "done",
            Standing::Unknown => "unknown",
            Standing::Todo => "todo",
        };
        json!({
            "id": connection.id,
            "http_reachable": state(connection.http_reachable()),
            "switched": state(connection.switched()),
            "definitions": connection.definitions.iter().map(definition_json).collect::<Vec<_>>(),
            "command": connection.switch_command(),
        })
    };
    reading.scan.connections.iter().map(connection).collect()
}

pub(super) fn definition_json(definition: &Definition) -> Value {
    let file = if let DefinitionPlace::File { path, line } = &definition.place { Some((path, line)) } else { None };
    let dropped = definition.dropped.iter().map(|(name, cost)| json!({"name": name, "cost": cost}));
    let assumptions = definition.assumptions.iter().map(|it| json!({"id": it.id, "question": it.question}));
    json!({
        "source": definition.place.to_string(),
        "path": file.map(|file| file.0),
        "line": file.map(|file| file.1),
        "progress": definition.progress,
        "before": definition.before.as_ref().map(Fields::to_json),
        "after": definition.after.as_ref().map(Fields::to_json),
        "dropped": dropped.collect::<Vec<_>>(),
        "assumptions": assumptions.collect::<Vec<_>>(),
        "notes": definition.notes,
    })
}

fn neighbour_json(neighbour: &Neighbour) -> Value {
    json!({
        "tool": neighbour.tool.name(),
        "path": neighbour.path,
        "line": neighbour.line,
        "connection": neighbour.connection,
        "needs_driver": neighbour.tool.needs_driver(),
        "needs_native_port": neighbour.needs_native_port,
        "note": neighbour.tool.note(),
    })
}
