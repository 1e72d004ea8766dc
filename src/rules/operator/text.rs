//! An operator's SQL always goes through the DB-API cursor, which undoubles `%%` and adds a `FORMAT` of its own.

use super::Conduct;
use super::given::Given;
use crate::python::{Kind, Node, Text, Value};
use crate::rule;
use crate::rules::draft::Draft;
use crate::rules::payload::Payload;
use crate::rules::script::Script;
use crate::splice::Splice;
use crate::sql::Statement;

pub struct Sent<'a> {
    pub script: Script<'a>,
    pub payload: Payload,
}

/// An edit to a string literal that makes the cursor send what the driver sent.
pub struct Repair<'a> {
    content: Node<'a>,
    splice: Splice,
    message: &'static str,
}

impl<'a> Sent<'a> {
    pub fn read(draft: &Draft<'a, '_>, given: &Given<'a>, conduct: Conduct) -> Self {
        let flow = &draft.context.flow;
        let origins = if conduct == Conduct::ChangesSql { vec![Value::Unknown] } else { given.origins(draft, "sql") };
        let script = Script::of(flow, origins).rendered(draft.context, given.call);
        Self { payload: Payload::of(flow, &given.origins(draft, "parameters"), &script), script }
    }

    /// `None` if the text needs a repair that cannot be made in the literals that only this task uses.
    pub fn repairs(&self, draft: &Draft<'a, '_>, given: &Given<'a>) -> Option<Vec<Repair<'a>>> {
        let is_in_sql = |node: Node<'a>| given.values("sql").iter().any(|sql| sql.contains(node));
        let is_only_ours = |literal: &Node<'a>| draft.context.flow.sinks(*literal).iter().all(|it| is_in_sql(it.node));
        let mut all = Vec::new();
        for (statement, text) in self.script.statements() {
            let repairs = self.repairs_of(&statement, text)?;
            let is_edited = |literal: &&Node| repairs.iter().any(|repair| literal.contains(repair.content));
            if !text.literals.iter().filter(is_edited).all(is_only_ours) {
                return None;
            }
            all.extend(repairs);
        }
        Some(all)
    }

    fn repairs_of(&self, statement: &Statement, text: &Text<'a>) -> Option<Vec<Repair<'a>>> {
        let parts = text.literals.iter().flat_map(|literal| literal.and_descendants());
        let contents: Vec<_> = parts.filter(|node| node.is(Kind::StringContent)).collect();
        let mut repairs = Vec::new();
        if statement.has_double_percent() && self.payload.leaves_percent_to_cursor() {
            let message = "`%%` is written twice, since the cursor halves it";
            for &content in &contents {
                let pairs = content.text().match_indices("%%").map(|(at, _)| content.start() + at);
                repairs.extend(pairs.map(|at| Repair { content, splice: Splice::insert(at, "%%"), message }));
            }
            if self.payload != Payload::Nothing || repairs.len() != text.content.matches("%%").count() {
                return None;
            }
        }
        if let Some(clause) = statement.format_clause().map(|range| &text.content[range]) {
            let find = |&content: &Node<'a>| Some((content, content.start() + content.text().rfind(clause)?));
            let (content, at) = contents.iter().rev().find_map(find)?;
            let message = "the `FORMAT` clause goes: the driver ignored it, and HTTP would refuse it";
            repairs.push(Repair { content, splice: Splice::delete(at..at + clause.len()), message });
        }
        Some(repairs)
    }

    /// Makes the repairs, and asks about the text that cannot be seen.
    pub fn send_through_cursor(&self, draft: &mut Draft<'a, '_>, repairs: Vec<Repair<'a>>) {
        for Repair { content, splice, message } in repairs {
            draft.splice(content, [splice]);
            draft.note(rule!("sql-text"), message);
        }
        if self.script.is_opaque() {
            draft.assume(
                "unseen-sql",
                "Is the SQL that operators get only at run time never empty, \
                 and free of `%%`, `USE`, a closing `FORMAT` and FixedString results?",
            );
        } else if self.payload.leaves_percent_to_cursor() && self.script.any(Statement::may_hold_data) {
            draft.assume(
                "no-double-percent",
                "Are the values that get filled into operators' SQL free of `%%`, \
                 which the provider would send as `%`?",
            );
        }
    }
}
