//! Each connection before and after, who uses it, and how its live test went.

use std::collections::BTreeSet;

use crossterm::event::KeyCode;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::connection_tests::{self, RowKey};
use super::{Detail, Screen, bullets, dismissing, review_list};
use crate::connections::{Connection, Definition, DefinitionPlace, Fields, Progress, Standing};
use crate::migration::Key;
use crate::tui::commands::Act;
use crate::tui::indexed_scan::IndexedScan;
use crate::tui::keys::Command;
use crate::tui::state::State;
use crate::tui::text::{self, span};
use crate::tui::theme;
use crate::tui::widgets::prose::Prose;
use crate::wording::count;

pub struct Connections;

/// A row: one definition of a connection, or a connection that no file defines.
#[derive(Clone, Copy)]
pub struct ConnectionRow<'a> {
    pub connection: &'a Connection,
    pub definition: Option<&'a Definition>,
    nth: usize,
}

impl ConnectionRow<'_> {
    pub fn key(self) -> RowKey {
        (self.connection.id.clone(), self.nth)
    }

    fn place(self) -> String {
        self.definition.map_or("not in the repository".to_owned(), |definition| definition.place.to_string())
    }
}

fn connections(state: &State) -> &[Connection] {
    state.scan.as_ref().map_or(&[], |scan| &scan.migration.definitions.connections)
}

pub fn all_rows(state: &State) -> impl Iterator<Item = ConnectionRow<'_>> {
    connections(state).iter().flat_map(|connection| {
        let row = move |nth| ConnectionRow { connection, definition: connection.definitions.get(nth), nth };
        (0..connection.definitions.len().max(1)).map(row)
    })
}

pub fn selected(state: &State) -> Option<ConnectionRow<'_>> {
    all_rows(state).nth(state.pane().selected)
}

impl Screen for Connections {
    fn commands(&self, state: &State) -> Vec<Command<Act>> {
        let Some(row) = selected(state) else { return Vec::new() };
        let letter = |letter, act, help| Command::letter(letter, Act::Do(act), help);
        let has_uses = state.scan.as_ref().is_some_and(|it| it.migration.connection(&row.connection.id).is_some());
        let mut commands = vec![
            letter('t', connection_tests::test_selected, "connect to this server and test it; it only reads")
                .hint("test"),
            Command::new(
                [KeyCode::Enter],
                Act::Do(connection_tests::ask_for_target),
                "test with another host, port or login",
            )
            .hint("test with…"),
        ];
        if connection_tests::passed(state, row).is_some() {
            commands.push(
                letter('d', connection_tests::ask_servers, "ask the tested servers for types and for their query log")
                    .hint("ask server"),
            );
        }
        commands.extend([
            letter('T', connection_tests::test_all, "test every connection")
                .hint_if(all_rows(state).nth(1).is_some(), "test all"),
            letter('r', review_uses, "review the changes that depend on it").hint_if(has_uses, "review"),
        ]);
        if row.definition.is_some_and(|definition| matches!(definition.place, DefinitionPlace::File { .. })) {
            commands.push(letter('e', edit, "open its definition in $VISUAL or $EDITOR").hint("edit"));
        }
        if row.connection.switched() == Standing::Unknown {
            let hint = if is_confirmed(state, row.connection) { "reopen" } else { "mark switched" };
            commands.push(letter('x', confirm, "confirm that you switched it in Airflow, or reopen it").hint(hint));
        }
        commands
    }

    fn banner(&self, state: &State, prose: &mut Prose) {
        let all = connections(state);
        let reachable = all.iter().filter(|it| it.http_reachable() == Standing::Done).count();
        let switched = all.iter().filter(|it| it.switched() == Standing::Done || is_confirmed(state, it)).count();
        let progress =
            span(format!("{reachable} reached over HTTP, {switched} switched to the provider"), theme::PLAIN);
        prose.spans(span(format!("{}: ", count(all.len(), "connection")), theme::STRONG), vec![progress]);
    }

    fn title(&self, _: &State) -> String {
        "Connections".to_owned()
    }

    fn rows(&self, state: &State) -> usize {
        all_rows(state).count()
    }

    fn row(&self, state: &State, index: usize, width: usize) -> Line<'static> {
        let Some(row) = all_rows(state).nth(index) else { return Line::default() };
        let left = vec![span(&row.connection.id, theme::STRONG), span(format!("  {}", row.place()), theme::QUIET)];
        text::spread(left, vec![Span::raw(" "), connection_tests::status(state, row)], width)
    }

    fn widest_row(&self, _: &State) -> u16 {
        56
    }

    fn detail(&self, state: &State, _: Option<usize>) -> Detail {
        let mut prose = Prose::default();
        let Some((scan, row)) = state.scan.as_ref().zip(selected(state)) else {
            prose.say(if state.scan.is_some() {
                "No code here names a connection, and no file defines one."
            } else {
                "Scanning…"
            });
            return Detail { title: "Details".to_owned(), prose, ..Detail::default() };
        };
        connection_tests::describe(state, row, &mut prose);
        match row.definition {
            Some(definition) => describe(definition, prose.gap()),
            None => {
                prose.gap().markdown(&row.connection.advice());
                prose.styled("`clickshift connections convert` prints this, ready to copy.", theme::QUIET);
            }
        }
        users(scan, &row.connection.id, &mut prose);
        Detail { title: format!("{} · {}", row.connection.id, row.place()), prose, ..Detail::default() }
    }
}

fn describe(definition: &Definition, prose: &mut Prose) {
    let mut show = |label: &str, fields: &Option<Fields>, style: Style| {
        if let Some(fields) = fields {
            prose.spans(span(format!("{label:<7}"), style.bold()), vec![span(fields.summary(), theme::PLAIN)]);
        }
    };
    if definition.progress == Progress::Switched {
        show("done", &definition.after, theme::GOOD);
    } else {
        show("before", &definition.before, theme::BAD);
        show("after", &definition.after, theme::GOOD);
    }
    bullets(prose, definition.dropped.iter().map(|(name, cost)| format!("`{name}` is dropped: {cost}.")));
    bullets(prose, definition.notes.iter().cloned());
}

/// By DAG where the file declares one, else by file.
fn users(scan: &IndexedScan, id: &str, prose: &mut Prose) {
    let migration = &scan.migration;
    let changes = migration.connection(id).into_iter().flat_map(|connection| &connection.users);
    let uses = changes.flat_map(|&change| migration.findings_of(&migration.changes[change]));
    let paths: BTreeSet<_> = uses.map(|finding| &finding.usage.path).collect();
    let named = |path: &String| match scan.dags_in(path) {
        [] => path.clone(),
        dags => format!("`{}` in {path}", dags.join("`, `")),
    };
    if paths.is_empty() {
        prose.gap().say("No code here opens it by name through the plugin.");
    } else {
        bullets(prose.heading("Used by"), paths.into_iter().map(named));
    }
}

fn review_uses(state: &mut State) {
    if let Some(filter) = selected(state).map(|row| format!("connection:{}", row.connection.id)) {
        review_list::browse(state, &filter);
    }
}

fn edit(state: &mut State) {
    if let Some(DefinitionPlace::File { path, line }) =
        selected(state).and_then(|row| Some(row.definition?.place.clone()))
    {
        state.edit(&path, line);
    }
}

fn is_confirmed(state: &State, connection: &Connection) -> bool {
    let key = Key::connection(&connection.id);
    state.scan.as_ref().is_some_and(|scan| scan.migration.config.dismissed.contains_key(&key))
}

fn confirm(state: &mut State) {
    if let Some(key) = selected(state).map(|row| Key::connection(&row.connection.id)) {
        dismissing::toggle_confirmed(state, key);
    }
}
