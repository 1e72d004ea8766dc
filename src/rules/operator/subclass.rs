//! A user's subclass moves to the new base class, together with everything that builds it.

use super::{Conduct, Construction, building_call, members, rename_to_provider, report};
use crate::python::{CallEdit, Field, Kind, Node, opens_line, quoted};
use crate::rules::context::Context;
use crate::rules::draft::{Draft, Outcome, manual, place};
use crate::rules::plugin::Operator;
use crate::splice::Splice;
use crate::{rule, splice};

pub fn rewrite<'a>(context: &Context<'a>, base: Node<'a>, kind: Operator, ties: &[Node<'a>]) {
    let (flow, class) = (&context.flow, base.parent().parent());
    let (family, ties) = (flow.family(class), [ties, &[class]].concat());
    let (constructions, strays) = constructions(context, &family, kind);
    context.report(class, rule!("subclass"), &ties, |draft| {
        let name = class.text_of(Field::Name);
        if let Some(&stray) = strays.first() {
            return manual(
                format!("`{name}` is built at {} in a way that cannot be followed", place(stray)),
                "Call the class directly, and have its `__init__` call `super().__init__`; then scan again.",
            );
        }
        let ancestors = family.iter().flat_map(|&heir| flow.lineage(heir));
        members::check_mixins(&ancestors.filter(|class| !family.contains(class)).collect::<Vec<_>>())?;
        let used = members::used_in(&family);
        members::check(&family, &used, kind)?;
        used.iter().try_for_each(|&member| members::rewrite(draft, member))?;
        if kind == Operator::Mixin && base.parent().children().count() > 1 {
            let mut bases = CallEdit::new(base.parent());
            bases.remove(base);
            draft.splice(base, bases.finish());
            draft.release(base);
            return Ok(format!("`{name}` needs no mixin: the connection's type now chooses the hook"));
        }
        if matches!(kind, Operator::Native | Operator::Legacy | Operator::Base) {
            keep_template_endings(draft, &family);
        }
        if kind == Operator::Base {
            keep_execute(draft, base, &family)?;
        }
        Ok(format!("`{name}` now extends `{}`", rename_to_provider(draft, base, kind)))
    });
    constructions.iter().for_each(|construction| report(context, construction, &ties));
}

/// The calls that hand arguments to the plugin's class, and the references that cannot be followed to one.
fn constructions<'a>(
    context: &Context<'a>,
    family: &[Node<'a>],
    kind: Operator,
) -> (Vec<Construction<'a>>, Vec<Node<'a>>) {
    let flow = &context.flow;
    let (mut constructions, mut strays): (Vec<Construction>, Vec<Node>) = Default::default();
    for &heir in family {
        let lineage = flow.lineage(heir);
        let conduct = members::conduct(&lineage, kind);
        let construction = |call, tasks| Construction { kind, call, class: None, tasks, conduct };
        // The `__init__` nearest to the plugin is the one that hands it the arguments.
        let own_classes = lineage.iter().filter(|class| family.contains(class));
        let initializer = own_classes.rev().find_map(|class| class.declared("__init__").pop());
        let handing = initializer.and_then(|name| name.parent().and_descendants().find(|&node| calls_super_init(node)));
        strays.extend(initializer.filter(|_| handing.is_none()));
        let shared = handing.map(|call| {
            constructions.iter().position(|known| known.call == call).unwrap_or_else(|| {
                constructions.push(construction(call, Vec::new()));
                constructions.len() - 1
            })
        });
        for reference in flow.class_references(heir).into_iter().filter(|&reference| !is_type(reference)) {
            match (building_call(context, reference), shared) {
                (Some(task), None) if initializer.is_none() => constructions.push(construction(task, vec![task])),
                (Some(task), Some(shared)) if reference.call().is_some() => {
                    constructions[shared].add_task(task, conduct)
                }
                _ => strays.push(reference),
            }
        }
    }
    (constructions, strays)
}

impl<'a> Construction<'a> {
    /// One `__init__` may serve classes that treat the SQL differently. If only some send it, no rewrite suits all.
    fn add_task(&mut self, task: Node<'a>, conduct: Conduct) {
        self.conduct = match self.conduct.max(conduct) {
            _ if self.tasks.is_empty() || self.conduct == conduct => conduct,
            Conduct::Replaces => Conduct::ChangesSql,
            most => most,
        };
        self.tasks.push(task);
    }
}

fn calls_super_init(node: Node) -> bool {
    node.method().is_some_and(|(owner, name)| name == "__init__" && owner.text().starts_with("super"))
}

fn is_type(reference: Node) -> bool {
    let callee = reference.parent().parent().text_of(Field::Function);
    let extends_setting = reference.member().is_some_and(|(name, _)| name.starts_with("template_"));
    reference.is_base_or_annotation()
        || extends_setting && reference.scope().is(Kind::Class)
        || matches!(callee, "super" | "isinstance")
}

/// The new base would load a template field of the user's that ends in `.json` as a file.
fn keep_template_endings<'a>(draft: &mut Draft<'a, '_>, family: &[Node<'a>]) {
    for &class in family {
        let is_set = draft.context.flow.lineage(class).iter().any(|class| class.defines("template_ext"));
        let Some(fields) = class.declared("template_fields").pop().map(Node::statement).filter(|_| !is_set) else {
            continue;
        };
        let text = &*class.module.text;
        let line = format!("template_ext = ({},)", quoted(".sql", class));
        let line_end = text[fields.end()..].find(['\r', '\n']).map_or(text.len(), |length| fields.end() + length);
        let splice = match opens_line(text, fields.start()) {
            true => Splice::insert(
                line_end,
                [splice::newline(text), splice::indentation(text, fields.start()), &line].concat(),
            ),
            false => Splice::insert(fields.end(), format!("; {line}")),
        };
        draft.splice(class, [splice]);
    }
}

/// `BaseClickHouseOperator` had no `execute`. The new base has, and would hide that of a base after it.
fn keep_execute<'a>(draft: &mut Draft<'a, '_>, base: Node<'a>, family: &[Node<'a>]) -> Outcome<()> {
    let bases = base.parent();
    let is_bare = |other: &Node| other.text().ends_with("BaseOperator") || other.is(Kind::Keyword);
    let later: Vec<_> = bases.children().skip_while(|other| *other != base).skip(1).filter(|it| !is_bare(it)).collect();
    let calls_super =
        |member: &Node| member.text().starts_with("super") && member.text_of(Field::Attribute) == "execute";
    let is_own = !bases.parent().declared("execute").is_empty() && !members::used_in(family).iter().any(calls_super);
    match later[..] {
        [] => Ok(()),
        _ if is_own => Ok(()),
        [other] if ["BaseSensorOperator", "BaseBranchOperator"].iter().any(|name| other.text().ends_with(name)) => {
            let mut edit = CallEdit::new(bases);
            edit.remove(other);
            edit.splice(Splice::insert(base.start(), format!("{}, ", other.text())));
            draft.splice(bases, edit.finish());
            Ok(())
        }
        _ => manual(
            "`SQLExecuteQueryOperator` has an `execute`, which would hide the one that this class inherits",
            "Name the base whose `execute` should run before `BaseClickHouseOperator`, then scan again.",
        ),
    }
}
