//! The hooks of a file become the provider's, all or none, if each stays within the file and each call on it is plain.

use rustc_hash::{FxHashMap, FxHashSet};

use super::client_needs::{ClientNeeds, held_reply, patient_client};
use super::detour::{EXTENDS, Plain, detour};
use super::sql_call::Receiver;
use super::{client, hook_call, settings};
use crate::python::{CallEdit, Field, Kind, Node, Usage};
use crate::rule;
use crate::rules::draft::Draft;
use crate::rules::plugin::{HOOK, Hook, PROVIDER_HOOKS, Role};
use crate::rules::references::Reference;
use crate::rules::sites::{UseSite, is_annotation};
use crate::rules::twin_ids;

/// A call that builds a hook.
struct NewHook<'a> {
    kind: Hook,
    database: Option<Node<'a>>,
    needs: ClientNeeds,
}

type Hooks<'a> = FxHashMap<Node<'a>, NewHook<'a>>;

pub fn rewrite<'a>(draft: &mut Draft<'a, '_>, references: &[Reference<'a>], sites: &[UseSite<'a>]) -> Plain<'a, ()> {
    let mut hooks = Hooks::default();
    let calls: Vec<_> = references.iter().filter_map(|it| Some((it.node.call()?, it.symbol.role))).collect();
    for &(call, role) in &calls {
        let Role::Hook(kind) = role else { continue };
        hooks.insert(
            call,
            NewHook { kind, database: check_arguments(draft, call, kind)?, needs: ClientNeeds::default() },
        );
    }
    for reference in references {
        if reference.node.call().is_none() {
            check_annotation(draft, reference.node, &hooks)?;
            draft.say(reference.node, "the name now means the provider's hook");
        }
        draft.redirect(
            reference,
            PROVIDER_HOOKS,
            HOOK,
            reference.import.item.is(Kind::AliasedImport) && reference.import.binding.text() != HOOK,
        );
    }
    let mut done = FxHashSet::default();
    for &(call, _) in &calls {
        for usage in draft.flow.usages(call).complete()? {
            match usage {
                Usage::Member(name, method) if done.insert(method) => rewrite_member(draft, name, method, &mut hooks)?,
                Usage::Member(..) => {}
                Usage::Read(read) if !matches!(read.parent().kind(), Kind::Interpolation | Kind::Binary) => {}
                Usage::Argument { call: at, .. } | Usage::Called(at) | Usage::Read(at) | Usage::Base(at) => {
                    return detour(at, "the hook is passed to other code, which may call the plugin's methods");
                }
            }
        }
    }
    for site in sites {
        hooks.get(&site.node).map_or(Ok(()), |built| rewrite_construction(draft, site, built))?;
    }
    Ok(())
}

/// Returns the argument that names the database.
fn check_arguments<'a>(draft: &mut Draft<'a, '_>, call: Node<'a>, kind: Hook) -> Plain<'a, Option<Node<'a>>> {
    let (database_key, positions) = match kind {
        // It ignored a positional argument, which the provider's hook takes for the connection id.
        Hook::Native => ("database", 0),
        Hook::Legacy => ("database", 2),
        Hook::DbApi => ("schema", 1),
    };
    let arguments = draft.flow.arguments(call)?;
    let is_known = |key: &str| {
        key == "clickhouse_conn_id" || key == database_key && (key == "database" || call.keyword(key).is_some())
    };
    if arguments.positional.len() > positions || !arguments.named.iter().all(|entry| is_known(&entry.key)) {
        return detour(call, "the provider's hook may read one of its arguments differently");
    }
    let database = arguments.get(Some(1), database_key).filter(|database| !database.is(Kind::None));
    database.filter(|_| kind != Hook::Legacy).map_or(Ok(()), |database| settings::check_database(draft, database))?;
    Ok(database)
}

/// The hooks of this file that `expression` may be. Fails if it may be anything else.
fn built_at<'a>(draft: &Draft<'a, '_>, expression: Node<'a>, hooks: &Hooks<'a>) -> Plain<'a, Vec<Node<'a>>> {
    let origins = draft.flow.origins_through_callers(expression).complete()?;
    let made = origins.iter().map(|origin| origin.made()).filter(|made| !made.is_some_and(|made| made.is(Kind::None)));
    match made.map(|made| made.filter(|made| hooks.contains_key(made))).collect::<Option<Vec<_>>>() {
        Some(calls) if !calls.is_empty() && expression.module.path == draft.flow.home.path => Ok(calls),
        _ => detour(expression, "the hook may come from another file, or be used there"),
    }
}

fn check_annotation<'a>(draft: &Draft<'a, '_>, class: Node<'a>, hooks: &Hooks<'a>) -> Plain<'a, ()> {
    let annotated = class.and_ancestors().filter(|node| node.is(Kind::Type)).last().and_then(|it| it.parent().first());
    match annotated {
        _ if class.parent().role() == Field::Superclasses => detour(class, EXTENDS),
        _ if !is_annotation(class) => detour(class, "the class is passed on or tested, not only called"),
        _ if hooks.is_empty() => detour(class, "the hook is created in another file"),
        Some(name) if name.parameter().is_some() => {
            name.reads().into_iter().try_for_each(|read| built_at(draft, read, hooks).map(drop))
        }
        _ => Ok(()),
    }
}

fn rewrite_member<'a>(draft: &mut Draft<'a, '_>, name: &str, method: Node<'a>, hooks: &mut Hooks<'a>) -> Plain<'a, ()> {
    let (Some(call), Some(object)) = (method.call(), method.get(Field::Object)) else {
        return detour(method, format!("code uses the hook's `{name}`"));
    };
    let built = built_at(draft, object, hooks)?;
    let (first, mut others) = (&hooks[&built[0]], built.iter().map(|call| &hooks[call]));
    if others.any(|other| other.kind != first.kind || other.database.map(Node::text) != first.database.map(Node::text))
    {
        return detour(call, "one call may get hooks of different classes or databases");
    }
    let receiver = Receiver { kind: first.kind, database: first.database, is_client: false };
    let needs = match name {
        "get_conn" if first.kind != Hook::DbApi => client::rewrite(draft, call, receiver)?,
        "get_connection" => ClientNeeds::default(),
        _ => hook_call::rewrite(draft, call, receiver)?,
    };
    for call in built {
        hooks.entry(call).and_modify(|built| built.needs |= needs);
    }
    Ok(())
}

fn rewrite_construction<'a>(draft: &mut Draft<'a, '_>, site: &UseSite<'a>, built: &NewHook<'a>) -> Plain<'a, ()> {
    let (call, mut edit) = (site.node, CallEdit::new(site.node));
    if let Some(keyword) = call.keyword("schema") {
        edit.name(keyword, "database");
        draft.note(call, rule!("database"), "`schema`, which the provider would ignore, becomes `database`");
    }
    if let Some(&database) =
        call.written_arguments().get(1).filter(|it| !matches!(it.kind(), Kind::Keyword | Kind::DictSplat))
    {
        edit.name(database, "database");
    }
    if built.needs.held_reply {
        edit.add(None, edit.item("session_settings", &format!("{{{}}}", held_reply(draft, call))));
    }
    if built.needs.patience {
        edit.add(None, edit.item("client_kwargs", &patient_client(draft, call)));
    }
    let twin = twin_ids::twin(draft.repository, site).and_then(|twin| {
        twin.map_or(Ok(()), |twin| twin_ids::point_at_twin(draft, call, Role::Hook(built.kind), &twin, &mut edit))
    });
    twin.or_else(|manual| detour(call, manual.reason))?;
    draft.splice(edit.finish());
    draft.say(call, "the provider's hook takes the place of the plugin's");
    Ok(())
}
