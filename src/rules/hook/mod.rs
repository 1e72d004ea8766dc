//! Hooks: where they are built or named as a type, and everywhere that they then go.

mod arguments;
mod call;
mod construction;
mod handlers;
mod plain;
mod receiver;
mod subclass;
mod through_helper;
mod usage;

use super::context::Context;
use super::draft::Draft;
use super::import;
use super::plugin::{HOOK, Hook, PROVIDER_HOOKS};
use crate::python::{Field, Import, Kind, Node};
use crate::rule;

pub fn at_reference<'a>(context: &Context<'a>, reference: Node<'a>, kind: Hook, ties: &[Node<'a>]) {
    if let Some(call) = reference.call() {
        context.report(call, rule!("hook"), ties, |draft| {
            rename_class(draft, reference);
            construction::rewrite(draft, kind)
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
    for value in annotation.map(annotated_values).unwrap_or_default() {
        usage::follow(context, value, kind, reference);
    }
}

/// What an annotation says is a hook, even when the code that builds it is out of sight.
fn annotated_values(annotation: Node<'_>) -> Vec<Node<'_>> {
    let owner = annotation.parent();
    let is_container = annotation.text().replace("Optional[", "").contains('[');
    let is_own_return = |node: &Node| node.is(Kind::Return) && node.scope() == owner;
    let mut values: Vec<_> = match owner.kind() {
        Kind::Assignment if !is_container => owner.get(Field::Right).into_iter().collect(),
        Kind::Function if !is_container => {
            owner.and_descendants().filter(is_own_return).filter_map(Node::first).collect()
        }
        _ => return owner.first().filter(|name| name.parameter().is_some()).into_iter().collect(),
    };
    values.retain(|value| !value.is(Kind::None));
    values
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
