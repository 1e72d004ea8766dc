//! Hooks: where they are built or named as a type, and everywhere that they then go.

mod call;
mod plain;
mod subclass;
mod usage;

use super::context::Context;
use super::draft::{Draft, Outcome, manual};
use super::plugin::{HOOK, Hook, PROVIDER_HOOKS};
use super::{connection, import, settings};
use crate::python::{CallEdit, Field, Import, Kind, Node, quoted};
use crate::rule;

pub fn at_reference<'a>(context: &Context<'a>, reference: Node<'a>, kind: Hook, ties: &[Node<'a>]) {
    if let Some(call) = reference.call() {
        context.report(call, rule!("hook"), ties, |draft| {
            rename_class(draft, reference);
            construct(draft, kind)
        });
        return usage::follow(context, call, kind, call);
    }
    if reference.parent().role() == Field::Superclasses && reference.parent().children().count() == 1 {
        return subclass::rewrite(context, reference, kind, ties);
    }
    let annotation = reference.and_ancestors().filter(|node| node.is(Kind::Type)).last();
    let is_class_member =
        reference.member().is_some_and(|(name, _)| matches!(name, "get_connection" | "default_conn_name"));
    let is_type_test =
        reference.enclosing(Kind::Call).is_some_and(|call| call.text_of(Field::Function) == "isinstance");
    if annotation.is_none() && !is_class_member && !is_type_test {
        return import::unexplained(context, reference, ties);
    }
    context.report(reference, rule!("hook"), ties, |draft| {
        rename_class(draft, reference);
        Ok("the name now means the provider's hook".to_owned())
    });
    // The annotation says what a parameter holds even when no caller is in sight.
    if let Some(parameter) =
        annotation.and_then(|annotation| annotation.parent().first()).filter(|name| name.parameter().is_some())
    {
        usage::follow(context, parameter, kind, reference);
    }
}

fn rename_class<'a>(draft: &mut Draft<'a, '_>, reference: Node<'a>) {
    if reference.is(Kind::StringContent) {
        draft.import(reference, PROVIDER_HOOKS, HOOK);
        let imports = reference.visible(HOOK).into_iter().filter_map(Import::binding);
        return imports.for_each(|import| draft.release_import(&import, reference));
    }
    let has_alias =
        reference.bindings().into_iter().filter_map(Import::binding).any(|import| import.item.is(Kind::AliasedImport));
    let name = if has_alias {
        draft.import_as(reference, PROVIDER_HOOKS, HOOK, reference.text())
    } else {
        draft.import(reference, PROVIDER_HOOKS, HOOK)
    };
    draft.release(reference);
    if name != reference.text() {
        draft.replace(reference, name);
    }
}

fn construct(draft: &mut Draft, kind: Hook) -> Outcome {
    let (call, flow) = (draft.site, &draft.context.flow);
    let arguments = flow.arguments(call);
    let mut ids: Vec<_> = arguments
        .positional
        .first()
        .copied()
        .into_iter()
        .chain(arguments.named.all("clickhouse_conn_id").map(|entry| entry.value))
        .collect();
    let is_unseen = arguments.starred.is_some() || arguments.named.is_open;
    draft.connections = connection::ids(flow, &ids);
    if is_unseen && ids.is_empty() {
        draft.connections = [crate::uses::ConnectionId::Unknown].into();
    }
    if kind == Hook::Native && !arguments.positional.is_empty() {
        draft.connections.extend(connection::ids(flow, &[]));
        return manual(
            "the plugin ignored this positional argument and used `clickhouse_default`; the provider would take it as the connection id",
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
    if let Some(&database) = arguments.positional.get(1) {
        edit.name(database, "database");
    }
    for entry in &arguments.named.items {
        match (entry.key.as_str(), kind) {
            ("database", Hook::Native) if entry.value.string().is_some_and(|name| name.is_empty()) => {
                draft.replace(entry.value, quoted("default", call))
            }
            ("clickhouse_conn_id" | "log_sql" | "logger_name", _) | ("database", Hook::Native | Hook::Legacy) => {}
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
    if usage::may_stall(draft.context, call) {
        edit.add(None, edit.item("client_kwargs", &settings::patient_client(draft)));
    }
    if let Some(twin) = connection::twin(draft)? {
        match ids.pop() {
            Some(id) if id.enclosing(Kind::Call) == Some(call) => draft.replace(id, quoted(&twin, call)),
            None => edit.add(None, edit.item("clickhouse_conn_id", &quoted(&twin, call))),
            Some(_) => {
                return manual(
                    "the connection id is set elsewhere, so it cannot be changed to its twin",
                    "Pass `clickhouse_conn_id` here, then scan again.",
                );
            }
        }
    }
    draft.splice(call, edit.finish());
    Ok("the provider's hook takes the place of the plugin's".to_owned())
}
