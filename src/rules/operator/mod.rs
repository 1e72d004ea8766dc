//! Operators and sensors: each place where one is built becomes a task of `common.sql`, or of Python over the helper.

mod conn_id;
mod defaults;
mod given;
mod hook_params;
pub mod internals;
mod members;
mod moved;
mod pulls;
mod python_task;
mod query;
mod readers;
mod sensor;
mod spread;
mod subclass;
mod take;
mod text;
mod wrapper;

pub use pulls::Pulls;

use super::context::Context;
use super::draft::{Draft, Outcome, manual, place};
use super::plugin::{EXECUTE_QUERY, Operator, SQL_OPERATORS, SQL_SENSORS};
use super::{connection, import};
use crate::python::{Field, Kind, Node};
use crate::rule;
use given::Given;

/// One call that hands arguments to a class of the plugin.
pub struct Construction<'a> {
    pub kind: Operator,
    pub call: Node<'a>,
    /// The name of the plugin's class, unless the call goes through a subclass.
    pub class: Option<Node<'a>>,
    /// The calls whose value is the task: `call` itself, or those of the subclass whose `__init__` holds it.
    pub tasks: Vec<Node<'a>>,
    pub conduct: Conduct,
}

/// What a subclass does with the plugin's `execute`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Conduct {
    Inherits,
    /// Calls it and may look at the result.
    Wraps,
    /// Changes the SQL and then calls it.
    ChangesSql,
    /// Sends the SQL itself.
    Replaces,
}

pub fn at_reference<'a>(context: &Context<'a>, reference: Node<'a>, kind: Operator, ties: &[Node<'a>]) {
    // Whatever a subclass says about its base must move with it.
    let ties = &[ties, reference.enclosing(Kind::Class).as_slice()].concat();
    if let Some(call) = building_call(context, reference) {
        report(
            context,
            &Construction { kind, call, class: Some(reference), tasks: vec![call], conduct: Conduct::Inherits },
            ties,
        );
    } else if reference.parent().role() == Field::Superclasses {
        subclass::rewrite(context, reference, kind, ties);
    } else if reference.enclosing(Kind::Type).is_some() || extends_own_setting(reference) {
        context.report(reference, rule!("operator"), ties, |draft| {
            Ok(format!("the type becomes `{}`", rename_to_provider(draft, reference, kind)))
        });
    } else {
        import::unexplained(context, reference, ties);
    }
}

/// As in `template_fields = ClickHouseOperator.template_fields + (...)`, in a subclass.
fn extends_own_setting(reference: Node) -> bool {
    let is_base = |bases: Node| bases.children().any(|base| base.text() == reference.text());
    reference.member().is_some_and(|(name, _)| name.starts_with("template_"))
        && reference.scope().get(Field::Superclasses).is_some_and(is_base)
}

/// The call in `Class(...)`, `Class.partial(...)` or `functools.partial(Class, ...)`.
fn building_call<'a>(context: &Context<'a>, class: Node<'a>) -> Option<Node<'a>> {
    let mapped = || class.member().filter(|(name, _)| *name == "partial")?.1.call();
    let curried = || {
        let call = class.parent().parent();
        (class.parent().first() == Some(class) && context.flow.external_callee(call)? == "functools.partial")
            .then_some(call)
    };
    class.call().or_else(mapped).or_else(curried)
}

fn report<'a>(context: &Context<'a>, construction: &Construction<'a>, ties: &[Node<'a>]) {
    let is_sensor = matches!(construction.kind, Operator::Sensor | Operator::LegacySensor | Operator::WrapperSensor);
    context.report(construction.call, if is_sensor { rule!("sensor") } else { rule!("operator") }, ties, |draft| {
        let variants = Given::read(draft, construction)?;
        check_later_use(draft, construction)?;
        let (mut message, mut common_edits) = (String::new(), None);
        for mut given in variants {
            let (variant, first_edit) = (given.variant, draft.edit_count());
            connection::ask_if_database_is_empty(draft, given.values("database"));
            message = decide(draft, construction, &mut given)?;
            given.finish(draft);
            let Some(variant) = variant else { break };
            let outside = draft.splices_outside(variant, first_edit);
            if *common_edits.get_or_insert_with(|| outside.clone()) != outside {
                return manual(
                    "the dicts that are spread here need different changes to the call",
                    "Set `database`, `settings` and `query_id` all in the dicts or all in the call, \
                     and build tasks that insert rows in a call of their own; then scan again.",
                );
            }
        }
        Ok(message)
    });
}

/// Code that reaches into a built task relies on attributes that the new class lacks or ignores.
fn check_later_use<'a>(draft: &Draft<'a, '_>, construction: &Construction<'a>) -> Outcome<()> {
    let is_changed = |name: &str| members::is_plugins_own(name) || matches!(name, "database" | "template_fields");
    let sinks = construction.tasks.iter().flat_map(|&task| draft.context.flow.sinks(task).to_vec());
    match sinks.filter_map(|sink| sink.node.member()).find(|(name, _)| is_changed(name)) {
        Some((name, attribute)) => manual(
            format!("{} uses the task's `{name}`, which the new class lacks or ignores", place(attribute)),
            "Pass the value when the task is built, and keep it in a variable if it is needed again; then scan again.",
        ),
        None => Ok(()),
    }
}

fn decide<'a>(draft: &mut Draft<'a, '_>, construction: &Construction<'a>, given: &mut Given<'a>) -> Outcome {
    match construction.kind {
        Operator::Native | Operator::Legacy | Operator::Base | Operator::Sensor
            if construction.conduct == Conduct::Replaces =>
        {
            query::for_own_execute(draft, construction, given)
        }
        Operator::Native | Operator::Legacy | Operator::Base => query::rewrite(draft, construction, given),
        Operator::Sensor => sensor::rewrite(draft, construction, given),
        Operator::LegacySensor | Operator::Wrapper(_) | Operator::WrapperSensor | Operator::Mixin => {
            wrapper::rewrite(draft, construction, given)
        }
    }
}

impl<'a> Construction<'a> {
    /// Renames the class, if it is named here, and says what the task now is.
    fn keep_as_sql_task(&self, draft: &mut Draft<'a, '_>) -> String {
        match self.class {
            Some(class) => format!(
                "the task becomes a `{}`, with its `conn_id` written out",
                rename_to_provider(draft, class, self.kind)
            ),
            None => "the arguments take the names that the new base class knows".to_owned(),
        }
    }
}

fn rename_to_provider<'a>(draft: &mut Draft<'a, '_>, class: Node<'a>, kind: Operator) -> &'static str {
    let (module, name) = match kind {
        Operator::Native | Operator::Legacy | Operator::Base => (SQL_OPERATORS, EXECUTE_QUERY),
        Operator::Sensor | Operator::LegacySensor | Operator::WrapperSensor => (SQL_SENSORS, "SqlSensor"),
        Operator::Wrapper(name) => (SQL_OPERATORS, name),
        Operator::Mixin => (SQL_OPERATORS, "BaseSQLOperator"),
    };
    rename(draft, class, module, name);
    name
}

fn rename<'a>(draft: &mut Draft<'a, '_>, class: Node<'a>, module: &str, name: &str) {
    let spelled = draft.import(class, module, name);
    draft.release(class);
    draft.replace(class, spelled);
}
