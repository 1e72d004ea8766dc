//! The second argument of a call that sends SQL: values for placeholders, or rows to insert.

use super::draft::{Outcome, manual};
use super::script::{Form, Script, form_of};
use crate::python::{Flow, Kind, Value};
use crate::sql::{Action, Statement};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Payload {
    Nothing,
    /// Always a dict.
    Parameters,
    /// Not rows, but perhaps `None`.
    MaybeParameters,
    Rows,
    Unknown,
}

impl Payload {
    pub fn of<'a>(flow: &Flow<'a>, origins: &[Value<'a>], script: &Script) -> Self {
        let of_origin = |origin: &Value<'a>| match origin.made().map(|made| (made, made.kind())) {
            Some((_, Kind::None)) => Self::Nothing,
            Some((_, Kind::Dict | Kind::DictComprehension)) => Self::Parameters,
            Some((made, Kind::Call)) if flow.external_callee(made).as_deref() == Some("dict") => Self::Parameters,
            Some((made, _)) if matches!(form_of(flow, made), Form::List | Form::Iterable) => Self::Rows,
            _ => Self::Unknown,
        };
        let kinds: Vec<_> = origins.iter().map(of_origin).collect();
        let first = kinds.first().copied().unwrap_or(Self::Nothing);
        let may_be_rows =
            kinds.contains(&Self::Rows) || kinds.contains(&Self::Unknown) && script.any(Statement::may_take_rows);
        match first {
            _ if first != Self::Unknown && kinds.iter().all(|kind| *kind == first) => first,
            _ if script.always(Action::AwaitsRows) && !kinds.contains(&Self::Parameters) => Self::Rows,
            _ if may_be_rows => Self::Unknown,
            _ => Self::MaybeParameters,
        }
    }

    /// For an argument that some calls leave out.
    pub fn or_nothing(self) -> Self {
        match self {
            Self::Parameters => Self::MaybeParameters,
            Self::Rows => Self::Unknown,
            other => other,
        }
    }

    pub fn may_be_rows(self) -> bool {
        matches!(self, Self::Rows | Self::Unknown)
    }

    /// Whether the DB-API cursor may turn a `%%` into `%` where the driver did not.
    pub fn leaves_percent_to_cursor(self) -> bool {
        self != Self::Parameters
    }

    pub fn check_target(self, script: &Script) -> Outcome<()> {
        if self.may_be_rows() && script.any(Statement::has_computed_target) {
            return manual(
                "rows are sent to a table function or a pattern of columns, which the provider cannot look up",
                "Insert them into listed columns of a table, \
                 or format them yourself for `get_client().raw_insert(...)`.",
            );
        }
        Ok(())
    }
}
