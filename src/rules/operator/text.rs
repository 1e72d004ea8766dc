//! An operator's SQL always goes through the DB-API cursor, which undoubles `%%` and adds a `FORMAT` of its own.

use super::given::Given;
use crate::python::{Kind, Node};
use crate::rule;
use crate::rules::draft::Draft;
use crate::rules::script::{Payload, Script};
use crate::splice::Splice;
use crate::sql::Statement;

pub struct Sent<'a> {
    pub script: Script<'a>,
    pub payload: Payload,
}

/// Edits to string literals that make the cursor send what the driver sent.
pub struct Repairs<'a>(Vec<(Node<'a>, Splice, &'static str)>);

impl<'a> Sent<'a> {
    pub fn read(draft: &Draft<'a, '_>, given: &Given<'a>) -> Self {
        let flow = &draft.context.flow;
        let script = Script::of(flow, given.origins(draft, "sql")).rendered(draft.context, given.call);
        Self { payload: Payload::of(flow, &given.origins(draft, "parameters"), &script), script }
    }

    /// `None` if the text needs a repair that cannot be made in the literals that only this task uses.
    pub fn repairs(&self, draft: &Draft<'a, '_>, given: &Given<'a>) -> Option<Repairs<'a>> {
        let mut repairs = Vec::new();
        for (text, _) in &self.script.texts {
            let statement = Statement::new(&text.content);
            let contents = || {
                text.literals
                    .iter()
                    .flat_map(|literal| literal.and_descendants())
                    .filter(|node| node.is(Kind::StringContent))
            };
            let first_repair = repairs.len();
            if statement.has_double_percent() && self.payload.leaves_percent_to_cursor() {
                let pairs = contents().flat_map(|content| {
                    content.text().match_indices("%%").map(move |(at, _)| (content, content.start() + at))
                });
                repairs.extend(pairs.map(|(content, at)| {
                    (content, Splice::insert(at, "%%"), "`%%` is written twice, since the cursor halves it")
                }));
                if self.payload != Payload::Nothing
                    || repairs.len() - first_repair != text.content.matches("%%").count()
                {
                    return None;
                }
            }
            if let Some(clause) = statement.format_clause().map(|range| &text.content[range]) {
                let (content, at) = contents()
                    .filter_map(|content| Some((content, content.start() + content.text().rfind(clause)?)))
                    .last()?;
                repairs.push((
                    content,
                    Splice::delete(at..at + clause.len()),
                    "the `FORMAT` clause goes: the driver ignored it, and HTTP would refuse it",
                ));
            }
            let is_only_ours = |literal: &Node<'a>| {
                let is_in_sql = |node: Node<'a>| given.values("sql").iter().any(|sql| sql.contains(node));
                draft.context.flow.sinks(*literal).iter().all(|sink| is_in_sql(sink.node))
            };
            let edited = text
                .literals
                .iter()
                .filter(|literal| repairs[first_repair..].iter().any(|(content, ..)| literal.contains(*content)));
            if !edited.into_iter().all(is_only_ours) {
                return None;
            }
        }
        Some(Repairs(repairs))
    }

    /// Makes the repairs, and asks about the text that cannot be seen.
    pub fn send_through_cursor(&self, draft: &mut Draft<'a, '_>, repairs: Repairs<'a>) {
        for (content, splice, message) in repairs.0 {
            draft.splice(content, [splice]);
            draft.note(rule!("sql-text"), message);
        }
        if self.script.is_opaque() {
            draft.assume("unseen-sql", "Is the SQL that operators get only at run time never empty, and free of `%%`, `USE`, a closing `FORMAT` and FixedString results?");
        } else if self.payload.leaves_percent_to_cursor() && self.script.any(Statement::may_hold_data) {
            draft.assume("no-double-percent", "Are the values that get filled into operators' SQL free of `%%`, which the provider would send as `%`?");
        }
    }
}
