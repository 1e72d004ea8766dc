//! The arguments that a hook is built with.

use super::usage;
use crate::python::{Arguments, CallEdit, Kind, Node, quoted};
use crate::rule;
use crate::rules::draft::{Draft, Outcome, manual};
use crate::rules::plugin::Hook;
use crate::rules::{connection, settings};
use crate::uses::ConnectionId;

pub fn rewrite(draft: &mut Draft, kind: Hook) -> Outcome {
    let (call, flow) = (draft.site, &draft.context.flow);
    let arguments = flow.arguments(call);
    let named_ids = arguments.named.all("clickhouse_conn_id").map(|entry| entry.value);
    let ids: Vec<_> = arguments.positional.first().copied().into_iter().chain(named_ids).collect();
    let is_unseen = arguments.starred.is_some() || arguments.named.is_open;
    draft.connections =
        if is_unseen && ids.is_empty() { [ConnectionId::Unknown].into() } else { connection::ids(flow, &ids) };
    if kind == Hook::Native && !arguments.positional.is_empty() {
        draft.connections.insert(connection::default_id());
        return manual(
            "the plugin ignored this positional argument and used `clickhouse_default`; \
             the provider would take it as the connection id",
            "Write `clickhouse_conn_id=` with the connection that you mean, then scan again.",
        );
    }
    if arguments.starred.is_some() || is_unseen && kind == Hook::DbApi {
        return manual(
            "the hook's arguments come from somewhere that cannot be followed",
            "Pass `clickhouse_conn_id` and the database by name, then scan again.",
        );
    }

    let mut edit = CallEdit::new(call);
    name_database(draft, &mut edit, &arguments, kind)?;
    if usage::may_stall(draft.context, call) {
        edit.add(None, edit.item("client_kwargs", &settings::patient_client(draft, call)));
    }
    if let Some(twin) = connection::twin(draft)? {
        take_twin(draft, &mut edit, ids.last().copied(), &twin)?;
    }
    draft.splice(call, edit.finish());
    Ok("the provider's hook takes the place of the plugin's".to_owned())
}

fn name_database<'a>(
    draft: &mut Draft<'a, '_>,
    edit: &mut CallEdit<'a>,
    arguments: &Arguments<'a>,
    kind: Hook,
) -> Outcome<()> {
    let call = draft.site;
    if let Some(&database) = arguments.positional.get(1) {
        edit.name(database, "database");
    }
    for entry in &arguments.named.items {
        match (entry.key.as_str(), kind) {
            ("database", Hook::Native) => connection::ask_if_database_is_empty(draft, [entry.value]),
            ("clickhouse_conn_id" | "log_sql" | "logger_name", _) | ("database", Hook::Legacy) => {}
            ("schema", Hook::DbApi) if entry.holder.parent().parent() == call => {
                edit.name(entry.holder, "database");
                draft.note(rule!("database"), "`schema`, which the provider would ignore, becomes `database`");
            }
            (key, _) => {
                return manual(
                    format!("`{key}` does not mean the same to the provider's hook"),
                    "Pass only `clickhouse_conn_id` and the database, by name, then scan again.",
                );
            }
        }
    }
    Ok(())
}

fn take_twin<'a>(draft: &mut Draft<'a, '_>, edit: &mut CallEdit<'a>, id: Option<Node<'a>>, twin: &str) -> Outcome<()> {
    match id {
        Some(id) if id.enclosing(Kind::Call) == Some(draft.site) => connection::point_at_twin(draft, id, twin),
        Some(_) => return connection::twin_is_out_of_reach(),
        None => edit.add(None, edit.item("clickhouse_conn_id", &quoted(twin, draft.site))),
    }
    Ok(())
}
