//! The arguments of a call, and who calls a function.

use super::{DictEntry, Entries, Flow, Known, Traced, Usage, Why, Worklist};
use crate::python::{Field, Kind, Node};

/// Keywords through which an operator of Airflow is given a function to run as its task.
const CALLABLE: &str = "python_callable";

#[derive(Clone, Default)]
pub struct CallArguments<'a> {
    pub positional: Vec<Node<'a>>,
    /// Keywords, with those that `**` spreads.
    pub named: Entries<'a>,
}

impl<'a> CallArguments<'a> {
    /// The argument for the parameter with this position and name.
    pub fn get(&self, position: Option<usize>, name: &str) -> Option<Node<'a>> {
        position.and_then(|position| self.positional.get(position).copied()).or_else(|| self.named.value(name))
    }
}

#[derive(Clone, Copy)]
pub enum Invocation<'a> {
    /// A call that runs the function there and then.
    Call(Node<'a>),
    /// A call that makes an Airflow task of it.
    Task(Node<'a>),
}

impl<'a> Flow<'a> {
    pub fn arguments(&self, call: Node<'a>) -> Known<'a, CallArguments<'a>> {
        let mut arguments = CallArguments::default();
        for written in call.written_arguments() {
            match (written.kind(), written.children().last()) {
                (Kind::Keyword, Some(value)) => {
                    arguments.named.set(DictEntry::new(written.text_of(Field::Name), value, written));
                }
                (Kind::DictSplat, Some(mapping)) => arguments.named.update(&self.entries(mapping)?),
                (Kind::ListSplat, starred) => return Err(Why::RunTime.at(starred.unwrap_or(written))),
                _ => arguments.positional.push(written),
            }
        }
        Ok(arguments)
    }

    /// The name under `airflow` of the function's one decorator, such as `task.branch`, if it has any.
    pub fn airflow_decorator(&self, function: Node<'a>) -> Known<'a, Option<String>> {
        let decorator = match function.decorators().collect::<Vec<_>>()[..] {
            [] => return Ok(None),
            [only] => only.get(Field::Function).unwrap_or(only),
            [_, second, ..] => return Err(Why::Escapes.at(second)),
        };
        let dotted = self.external(decorator).unwrap_or_default();
        let packages = ["airflow.decorators.", "airflow.sdk.", "airflow.models.dag."];
        let name = packages.iter().find_map(|package| dotted.strip_prefix(package));
        name.map(|name| Some(name.to_owned())).ok_or(Why::Escapes.at(function))
    }

    /// With no caller in sight, it may be called by name from a YAML file, or from another repository.
    pub fn callers(&self, function: Node<'a>) -> Traced<'a, Invocation<'a>> {
        let is_task = match self.airflow_decorator(function) {
            Ok(name) => name.is_some_and(|name| name == "task" || name.starts_with("task.")),
            Err(unknown) => return unknown.into(),
        };
        let unseen = Why::UnseenCaller.at(function);
        let invocation = |usage: Known<'a, Usage<'a>>| match usage {
            Ok(Usage::Called(call)) => Ok(if is_task { Invocation::Task(call) } else { Invocation::Call(call) }),
            Ok(Usage::Member("override" | "partial" | "expand", method)) if is_task => {
                method.call().map(Invocation::Task).ok_or(unseen)
            }
            Ok(Usage::Argument { call, callee, keyword: Some(CALLABLE) }) if callee.starts_with("airflow.") => {
                Ok(Invocation::Task(call))
            }
            Err(unknown) if unknown.why == Why::OutOfWork => Err(unknown),
            _ => Err(unseen),
        };
        let found: Vec<_> = self.usages(function).each().map(invocation).collect();
        if found.is_empty() { Why::NoCaller.at(function).into() } else { found.into_iter().collect() }
    }

    /// What the callers in sight pass for the parameter `name`.
    pub fn passed_as(&self, name: Node<'a>) -> Traced<'a, Node<'a>> {
        let function = name.scope();
        let entry = name.parameter().filter(|entry| !entry.text().starts_with('*'));
        let position = function.parameters().into_iter().find(|(known, _)| *known == name).and_then(|found| found.1);
        let (default, unknown) = (entry.and_then(|entry| entry.get(Field::Value)), Why::RunTime.at(name));
        let passed = |invocation: Known<'a, Invocation<'a>>| match (invocation?, entry) {
            (_, None) => Err(unknown),
            (Invocation::Call(call), _) => self.arguments(call)?.get(position, name.text()).or(default).ok_or(unknown),
            // Airflow fills the parameters of a task from its context too.
            (Invocation::Task(call), _) => {
                let given = call.keyword("op_kwargs").and_then(|keyword| keyword.get(Field::Value));
                let named = given.map_or_else(|| Ok(self.arguments(call)?.named), |mapping| self.entries(mapping))?;
                named.value(name.text()).ok_or(unknown)
            }
        };
        let found: Vec<_> = self.callers(function).each().map(passed).collect();
        let is_open = found.iter().any(Result::is_err);
        found.into_iter().chain(default.filter(|_| is_open).map(Ok)).collect()
    }

    /// As `origins`, but a parameter holds what today's callers pass.
    pub fn origins_through_callers(&self, expression: Node<'a>) -> Traced<'a, super::Value<'a>> {
        let (mut work, mut found) = (Worklist::of([Ok(expression)]), Vec::new());
        while let Some(expression) = work.pop() {
            for origin in expression.map_or_else(Traced::from, |expression| self.origins(expression)).each() {
                match origin {
                    Err(unknown) if unknown.why == Why::Parameter && expression.is_ok() => {
                        work.extend(self.passed_as(unknown.at).each());
                    }
                    other => found.push(other),
                }
            }
        }
        if found.is_empty() { Why::RunTime.at(expression).into() } else { found.into_iter().collect() }
    }

    /// The parameter of a function of the repository that receives the argument written as `item`.
    pub(super) fn receiver(&self, call: Node<'a>, item: Node<'a>) -> Option<Node<'a>> {
        let function = self.sole_origin(call.get(Field::Function)?).ok()?;
        let is_group = || self.airflow_decorator(function).is_ok_and(|name| name.as_deref() == Some("task_group"));
        let is_followed = (function.runs_when_called() || is_group()) && !function.scope().is(Kind::Class);
        let earlier: Vec<_> = call.written_arguments().into_iter().take_while(|other| *other != item).collect();
        let is_placed = !earlier.iter().any(|other| other.is(Kind::ListSplat));
        let receives = |(name, position): &(Node, Option<usize>)| match item.kind() {
            Kind::Keyword => name.text() == item.text_of(Field::Name),
            _ => is_placed && *position == Some(earlier.len()),
        };
        function.parameters().into_iter().find(receives).filter(|_| is_followed).map(|(name, _)| name)
    }
}
