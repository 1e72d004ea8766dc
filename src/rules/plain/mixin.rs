//! A class that only joins an operator of `common.sql` with the plugin's hook, as the plugin's own wrappers do.

use super::detour::{EXTENDS, Plain, detour};
use super::{inspection, task};
use crate::python::{CallEdit, Field, Kind, Node, Usage};
use crate::rules::draft::Draft;
use crate::rules::plugin::{SQL_OPERATORS, Task};
use crate::rules::references::Reference;
use crate::rules::sites::UseSite;

/// The first site is the class, and the others build it.
pub fn rewrite<'a>(draft: &mut Draft<'a, '_>, reference: &Reference<'a>, sites: &[UseSite<'a>]) -> Plain<'a, ()> {
    let (flow, class, bases) = (draft.flow, sites[0].node, reference.node.parent());
    inspection::check_repository(draft.repository, class)?;
    let is_idle = |line: Node| line.text() == "pass" || line.first().is_some_and(Node::is_string);
    let is_empty = class.is(Kind::Class) && class.get(Field::Body).is_some_and(|body| body.children().all(is_idle));
    let others: Vec<_> = bases.children().filter(|base| *base != reference.node).collect();
    let (true, &[base]) = (is_empty && class.decorators().next().is_none(), &others[..]) else {
        return detour(class, EXTENDS);
    };
    let dotted = flow.external(base)?;
    let name = dotted.strip_prefix(SQL_OPERATORS).and_then(|rest| rest.strip_prefix('.'));
    let is_built_here = |usage: &Usage| matches!(usage, Usage::Called(call) if call.module.path == flow.home.path);
    let (Some(name), true) = (name, flow.usages(class).complete()?.iter().all(is_built_here)) else {
        return detour(class, EXTENDS);
    };
    sites[1..].iter().try_for_each(|site| task::rewrite_call(draft, site, Task::Wrapper, name))?;
    let mut edit = CallEdit::new(bases);
    edit.remove(reference.node);
    draft.splice(edit.finish());
    draft.release(&reference.import, reference.name);
    draft.say(class, format!("`{name}` finds the provider's hook by itself, so the plugin's base class goes"));
    Ok(())
}
