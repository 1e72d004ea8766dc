//! The SQL that an argument may hold: one statement or a list, written out, built, or loaded from a template file.

use super::context::Context;
use super::draft::{Draft, Outcome, manual};
use super::template;
use crate::python::{Field, Flow, Kind, Node, Text, Value};
use crate::sql::{self, Action, GAP, Statement, Values};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    One,
    /// A list or tuple that cannot be empty.
    List,
    /// Some other iterable, or one that may be empty.
    Iterable,
    Unknown,
}

#[derive(Default)]
pub struct Script<'a> {
    forms: Vec<Form>,
    /// Every statement that may run, and whether it may be the last.
    pub texts: Vec<(Text<'a>, bool)>,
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
                    for item in list.children() {
                        script.texts.extend(flow.texts(item).into_iter().map(|text| (text, Some(item) == last)));
                    }
                }
                (Form::List | Form::Iterable, Some(list)) => {
                    let items =
                        if list.is(Kind::AugmentedAssignment) { vec![Value::Unknown] } else { flow.elements(list) };
                    script
                        .texts
                        .extend(items.iter().flat_map(|item| flow.texts_of(item).to_vec()).map(|text| (text, true)));
                }
                _ => script.texts.extend(flow.texts_of(&origin).iter().map(|text| (text.clone(), true))),
            }
        }
        script
    }

    /// As Airflow will send it for the task at `site`: `.sql` files loaded and Jinja filled in.
    pub fn rendered(mut self, context: &Context<'a>, site: Node<'a>) -> Self {
        for (text, is_last) in std::mem::take(&mut self.texts) {
            let render =
                |content: &str, literals| (Text { content: sql::with_gaps_for_jinja(content), literals }, is_last);
            if template::names_file(&text.content) {
                self.has_files = true;
                let contents = template::files(context, site, &text.content);
                self.texts.extend(contents.iter().map(|content| render(content, Vec::new())));
            } else {
                self.texts.push(render(&text.content, text.literals));
            }
        }
        self
    }

    /// For text that reaches a hook, perhaps through `op_kwargs` or a template field: both as written and as rendered.
    pub fn perhaps_rendered(self, context: &Context<'a>, site: Node<'a>) -> Self {
        let written = self.texts.iter().filter(|(text, _)| ["{{", "{%"].iter().any(|tag| text.content.contains(tag)));
        let is_statement = |(text, _): &&(Text, bool)| Statement::new(&text.content).action() != Action::Unknown;
        let written: Vec<_> = written.filter(is_statement).cloned().collect();
        let mut script = self.rendered(context, site);
        script.texts.extend(written);
        script
    }

    /// As `split_statements` sends it. The result of any statement may then be kept.
    pub fn split_statements(&mut self) {
        for (text, _) in std::mem::take(&mut self.texts) {
            let part = |content: &str| (Text { content: content.to_owned(), literals: text.literals.clone() }, true);
            self.texts.extend(sql::split_statements(&text.content).into_iter().map(part));
        }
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
        self.texts.iter().any(|(text, _)| test(&Statement::new(&text.content)))
    }

    pub fn always(&self, action: Action) -> bool {
        !self.texts.is_empty() && !self.any(|statement| statement.action() != action)
    }

    /// The statements whose result may be the one returned.
    pub fn last(&self) -> impl Iterator<Item = Statement<'_>> {
        self.texts.iter().filter(|(_, is_last)| *is_last).map(|(text, _)| Statement::new(&text.content))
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

    /// Refuses a result that HTTP cannot give, and asks where the text does not tell.
    pub fn check_result(&self, draft: &mut Draft) -> Outcome<()> {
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
