//! The SQL that an argument may hold: one statement or a list, written out, built, or loaded from a template file.

use super::context::Context;
use super::draft::{Draft, Outcome, manual};
use super::template;
use crate::python::{Field, Flow, Kind, Node, Text, Value};
use crate::sql::{self, Action, Cuts, GAP, Statement, Values};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    One,
    /// A list or tuple that cannot be empty.
    List,
    /// Some other iterable, or one that may be empty.
    Iterable,
    Unknown,
}

/// One statement that may run.
struct Part<'a> {
    text: Text<'a>,
    may_be_last: bool,
    cuts: Cuts,
}

impl Part<'_> {
    fn statement(&self) -> Statement<'_> {
        Statement::remembered(&self.text.content, &self.cuts)
    }
}

#[derive(Default)]
pub struct Script<'a> {
    forms: Vec<Form>,
    parts: Vec<Part<'a>>,
    pub has_files: bool,
}

impl<'a> Script<'a> {
    pub fn of(flow: &Flow<'a>, origins: impl IntoIterator<Item = Value<'a>>) -> Self {
        let mut script = Self::default();
        for origin in origins {
            let form = origin.made().map_or(Form::Unknown, |made| form_of(flow, made));
            script.forms.push(form);
            match (form, origin.made()) {
                (Form::List, Some(list)) if flow.is_fixed(list) => {
                    let last = list.children().last();
                    list.children().for_each(|item| script.add(flow.texts(item), Some(item) == last));
                }
                (Form::List | Form::Iterable, Some(list)) => {
                    let items =
                        if list.is(Kind::AugmentedAssignment) { vec![Value::Unknown] } else { flow.elements(list) };
                    items.iter().for_each(|item| script.add(flow.texts_of(item).to_vec(), true));
                }
                _ => script.add(flow.texts_of(&origin).to_vec(), true),
            }
        }
        script
    }

    fn add(&mut self, texts: impl IntoIterator<Item = Text<'a>>, may_be_last: bool) {
        self.parts.extend(texts.into_iter().map(|text| Part { text, may_be_last, cuts: Cuts::default() }));
    }

    /// As Airflow will send it for the task at `site`: `.sql` files loaded and Jinja filled in.
    pub fn rendered(mut self, context: &Context<'a>, site: Node<'a>) -> Self {
        let render = |content: &str, literals| Text { content: sql::with_gaps_for_jinja(content), literals };
        for Part { text, may_be_last, .. } in std::mem::take(&mut self.parts) {
            if template::names_file(&text.content) {
                self.has_files = true;
                let contents = template::files(context, site, &text.content);
                self.add(contents.iter().map(|content| render(content, Vec::new())), may_be_last);
            } else {
                self.add([render(&text.content, text.literals)], may_be_last);
            }
        }
        self
    }

    /// For text that reaches a hook, perhaps through `op_kwargs` or a template field: both as written and as rendered.
    pub fn perhaps_rendered(self, context: &Context<'a>, site: Node<'a>) -> Self {
        let has_jinja = |part: &&Part| ["{{", "{%"].iter().any(|tag| part.text.content.contains(tag));
        let statements = self.parts.iter().filter(has_jinja).filter(|it| it.statement().action() != Action::Unknown);
        let written: Vec<_> = statements.map(|part| (part.text.clone(), part.may_be_last)).collect();
        let mut script = self.rendered(context, site);
        written.into_iter().for_each(|(text, may_be_last)| script.add([text], may_be_last));
        script
    }

    /// As `split_statements` sends it. The result of any statement may then be kept.
    pub fn split_statements(&mut self) {
        for Part { text, .. } in std::mem::take(&mut self.parts) {
            let part = |content: &str| Text { content: content.to_owned(), literals: text.literals.clone() };
            self.add(sql::split_statements(&text.content).into_iter().map(part), true);
        }
    }

    /// Every statement that may run, with the text that it is read from.
    pub fn statements(&self) -> impl Iterator<Item = (Statement<'_>, &Text<'a>)> {
        self.parts.iter().map(|part| (part.statement(), &part.text))
    }

    /// The one form that it always has.
    pub fn form(&self) -> Form {
        let first = self.forms.first().copied().unwrap_or(Form::Unknown);
        if self.forms.iter().all(|form| *form == first) { first } else { Form::Unknown }
    }

    pub fn may_be(&self, form: Form) -> bool {
        self.forms.contains(&form)
    }

    pub fn any<'s>(&'s self, test: impl Fn(&Statement<'s>) -> bool) -> bool {
        self.parts.iter().any(|part| test(&part.statement()))
    }

    pub fn always(&self, action: Action) -> bool {
        !self.parts.is_empty() && !self.any(|statement| statement.action() != action)
    }

    /// The statements whose result may be the one returned.
    pub fn last(&self) -> impl Iterator<Item = Statement<'_>> {
        self.parts.iter().filter(|part| part.may_be_last).map(Part::statement)
    }

    pub fn is_opaque(&self) -> bool {
        self.any(|statement| statement.action() == Action::Unknown)
    }

    pub fn values(&self, context: &Context) -> Values {
        self.last()
            .map(|statement| statement.values(&|| context.repository.schema()))
            .max()
            .unwrap_or(Values::MayDiffer)
    }

    /// Refuses a statement that HTTP does not take.
    pub fn check_statements(&self) -> Outcome<()> {
        match self.any(|statement| statement.writes_outfile()) {
            true => manual(
                "the old driver ignored `INTO OUTFILE`, and over HTTP it is an error",
                "Take that clause out, since it never wrote a file, then scan again.",
            ),
            false => Ok(()),
        }
    }

    /// Refuses a result that HTTP cannot give, and asks where the text does not tell.
    pub fn check_result(&self, draft: &mut Draft) -> Outcome<()> {
        self.check_statements()?;
        if self.last().any(|statement| statement.looks_empty()) {
            return manual(
                "the provider's driver takes a query that ends in `LIMIT 0` to have no rows",
                "Put the last part of the query in brackets, then scan again.",
            );
        }
        if self.last().any(|statement| statement.has_extra_rows()) {
            return manual(
                "the result is read, and over HTTP it lacks the row that `WITH TOTALS` or `extremes` adds",
                "Compute that row with `UNION ALL` or `WITH ROLLUP`, then scan again.",
            );
        }
        if self.last().any(|statement| statement.reports()) {
            return manual(
                "the rows that this command reports are read, and over HTTP they come as text",
                "Call `get_client().command(...)` on the provider's hook and read its reply, \
                 or stop using the result and scan again.",
            );
        }
        if self.last().any(|statement| statement.discards_rows()) {
            return manual(
                "`FORMAT Null` kept this query's rows on the server, and the provider would fetch them",
                "Select `count()` from the query in its place, then scan again.",
            );
        }
        let may_hide_totals = |statement: Statement| {
            statement.action() == Action::Unknown
                || statement.has_words(&["GROUP", "BY"]) && statement.ends_in_clause_gap()
        };
        if self.last().any(may_hide_totals) {
            draft.assume(
                "no-totals",
                "Is the SQL that is known only at run time free of `WITH TOTALS`, whose extra row HTTP leaves out?",
            );
        }
        Ok(())
    }
}

pub fn form_of<'a>(flow: &Flow<'a>, made: Node<'a>) -> Form {
    let operand_form = |field| made.get(field).map_or(Form::Unknown, |operand: Node<'a>| shallow_form(flow, operand));
    match made.kind() {
        Kind::String | Kind::ConcatenatedString => Form::One,
        _ if made.is_sequence() && made.children().any(|item| !item.is(Kind::ListSplat)) => Form::List,
        Kind::List | Kind::Tuple | Kind::ListComprehension | Kind::Generator | Kind::Subscript => Form::Iterable,
        Kind::Binary | Kind::AugmentedAssignment => match (operand_form(Field::Left), operand_form(Field::Right)) {
            (Form::List, _) | (_, Form::List) if made.text_of(Field::Operator).starts_with('+') => Form::List,
            _ if flow.texts_of(&Value::Made(made)).iter().all(|text| text.content.contains(|c| c != GAP)) => Form::One,
            _ => Form::Unknown,
        },
        Kind::Call => match made.text_of(Field::Function).rsplit('.').next().unwrap_or_default() {
            "format" | "join" | "strip" | "lstrip" | "rstrip" | "replace" | "read" | "read_text" | "dedent"
            | "cleandoc" | "str" | "render" => Form::One,
            "split" | "list" | "tuple" | "sorted" | "map" | "filter" => Form::Iterable,
            _ if flow.called_by(made).into_iter().any(Node::is_generator) => Form::Iterable,
            _ => Form::Unknown,
        },
        _ => Form::Unknown,
    }
}

fn shallow_form<'a>(flow: &Flow<'a>, operand: Node<'a>) -> Form {
    let is_list = flow.sole_origin(operand).is_some_and(|made| made.is_sequence() && made.first().is_some());
    if is_list { Form::List } else { Form::Unknown }
}
