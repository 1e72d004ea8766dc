//! The methods that send SQL, and which of their parameters each argument of a call fills.

use crate::python::{Entry, Field, Flow, Kind, Node};
use crate::rules::draft::{Outcome, manual};
use crate::rules::plugin::Hook;

/// The parameters of `execute` that the helper functions name alike, so that they may arrive through `**`.
const KEPT_NAMES: [&str; 5] = ["params", "with_column_types", "columnar", "query_id", "settings"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Execute,
    /// The DB-API hook's `run`, which returns nothing.
    Run,
    Records,
    First,
    Frame,
    Stream,
    InsertFrame,
}

impl Method {
    pub fn named(kind: Hook, name: &str) -> Option<Self> {
        Some(match (kind, name) {
            (Hook::Native | Hook::Client, "execute") | (Hook::Legacy, "run") => Self::Execute,
            (Hook::DbApi, "run") => Self::Run,
            (Hook::Legacy | Hook::DbApi, "get_records") => Self::Records,
            (Hook::Legacy | Hook::DbApi, "get_first") => Self::First,
            (Hook::Legacy | Hook::DbApi, "get_pandas_df") | (Hook::Client, "query_dataframe") => Self::Frame,
            (Hook::Client, "execute_iter") => Self::Stream,
            (Hook::Client, "insert_dataframe") => Self::InsertFrame,
            _ => return None,
        })
    }

    /// The parameters that we can carry over, in order.
    fn parameters(self, kind: Hook) -> &'static [&'static str] {
        const EXECUTE: [&str; 8] = [
            "sql",
            "params",
            "with_column_types",
            "external_tables",
            "query_id",
            "settings",
            "types_check",
            "columnar",
        ];
        match (self, kind) {
            (Self::Execute, Hook::Legacy) => &["sql", "params", "with_column_types", "types_check"],
            (Self::Execute, _) => &EXECUTE,
            (Self::Run, _) => &["sql", "autocommit", "params"],
            (Self::Frame, Hook::Client) => {
                &["sql", "params", "external_tables", "query_id", "settings", "replace_nonwords"]
            }
            (Self::Records | Self::First | Self::Frame, _) => &EXECUTE[..2],
            (Self::Stream, _) => &["sql", "params", "", "", "query_id", "settings", "types_check"],
            (Self::InsertFrame, _) => &["sql", "params", "", "query_id", "settings"],
        }
    }
}

#[derive(Clone, Copy)]
pub struct Argument<'a> {
    pub name: &'static str,
    pub item: Node<'a>,
    pub value: Node<'a>,
}

impl Argument<'_> {
    pub fn is_spread(&self) -> bool {
        is_spread(self.item)
    }
}

/// Whether this is a `*args` or a `**kwargs`.
pub fn is_spread(item: Node) -> bool {
    matches!(item.kind(), Kind::ListSplat | Kind::DictSplat)
}

pub fn bind<'a>(flow: &Flow<'a>, call: Node<'a>, method: Method, kind: Hook) -> Outcome<Vec<Argument<'a>>> {
    let is_execute = method == Method::Execute && kind != Hook::Legacy;
    let mut arguments = Vec::new();
    for (position, item) in call.written_arguments().into_iter().enumerate() {
        let spread = match item.kind() {
            Kind::ListSplat => forwarded_parameters(flow, item).filter(|_| position == 1),
            Kind::DictSplat => spread_keywords(flow, item),
            _ => {
                arguments.push(written(item, position, method.parameters(kind))?);
                continue;
            }
        };
        let Some(spread) = spread.filter(|_| is_execute) else {
            return manual(
                format!("`{}` may bring arguments that need a new name", item.text().trim_end_matches(|c| c != '*')),
                "Pass each argument by name, as in `execute(sql, params=params)`, then scan again.",
            );
        };
        arguments.extend(spread);
    }
    Ok(arguments)
}

fn written<'a>(item: Node<'a>, position: usize, parameters: &[&'static str]) -> Outcome<Argument<'a>> {
    let (name, value) = match (item.kind(), item.text_of(Field::Name), item.get(Field::Value)) {
        (Kind::Keyword, "query", Some(value)) => ("sql", value),
        (Kind::Keyword, "parameters" | "dataframe", Some(value)) => ("params", value),
        (Kind::Keyword, name, Some(value)) => (name, value),
        _ => (parameters.get(position).copied().unwrap_or_default(), item),
    };
    if let Some(name) = parameters.iter().find(|known| **known == name && !name.is_empty()) {
        return Ok(Argument { name, item, value });
    }
    let shown = if name.is_empty() { format!("argument {}", position + 1) } else { format!("`{name}`") };
    manual(
        format!("{shown} has no counterpart in this call"),
        format!("Do without {shown} and scan again, or move the call by hand to `get_client()`."),
    )
}

/// For the `*args` of a wrapper whose callers give it `params` at most: what they give.
fn forwarded_parameters<'a>(flow: &Flow<'a>, item: Node<'a>) -> Option<Vec<Argument<'a>>> {
    let [name] = item.first()?.bindings()[..] else { return None };
    let is_last_positional =
        item.parent().children().skip(2).all(|later| matches!(later.kind(), Kind::Keyword | Kind::DictSplat));
    let is_collector = name.parameter().is_some() && name.parent().is(Kind::ListSplatPattern);
    let collected = (is_collector && is_last_positional).then(|| flow.collected_positionals(name.scope()))??;
    let values = collected.iter().flatten().map(|&value| Argument { name: "params", item, value });
    collected.iter().all(|values| values.len() <= 1).then(|| values.collect())
}

fn spread_keywords<'a>(flow: &Flow<'a>, item: Node<'a>) -> Option<Vec<Argument<'a>>> {
    let entries = Some(flow.entries(item.first()?)).filter(|entries| !entries.is_open)?;
    let argument = |entry: &Entry<'a>| {
        let name = KEPT_NAMES.into_iter().find(|name| *name == entry.key)?;
        Some(Argument { name, item, value: entry.value })
    };
    entries.items.iter().map(argument).collect()
}
