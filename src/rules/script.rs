//! The SQL that an argument may hold: one statement or a list, written out, built, or loaded from a template file.

use super::context::Context;
use super::draft::{Draft, Outcome, manual};
use crate::python::{Field, Flow, Kind, Node, Text, Value};
use crate::sql::{self, Action, GAP, PLAIN_GAP, Statement, Values};
use crate::workspace::{folder_of, join};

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
                    script.texts.extend(
                        list.children()
                            .flat_map(|item| flow.texts(item).into_iter().map(move |text| (text, Some(item) == last))),
                    );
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

    pub fn unknown(flow: &Flow<'a>) -> Self {
        Self::of(flow, [Value::Unknown])
    }

    /// As Airflow will send it for the task at `site`: `.sql` files loaded and Jinja filled in.
    pub fn rendered(mut self, context: &Context<'a>, site: Node<'a>) -> Self {
        for (text, is_last) in std::mem::take(&mut self.texts) {
            // A subclass may load files with other endings.
            let is_file = text.content.ends_with(".sql")
                || text.content.contains('.') && !text.content.contains(char::is_whitespace);
            self.has_files |= is_file;
            let render =
                |content: &str, literals| (Text { content: sql::with_gaps_for_jinja(content), literals }, is_last);
            if is_file {
                self.texts.extend(
                    template_files(context, site, &text.content).iter().map(|content| render(content, Vec::new())),
                );
            } else {
                self.texts.push(render(&text.content, text.literals));
            }
        }
        self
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
                "Call `get_client().command(...)` on the provider's hook and read its reply, or stop using the result and scan again.",
            );
        }
        if self.last().any(|statement| statement.action() == Action::Unknown) {
            draft.assume(
                "no-totals",
                "Is the SQL that is known only at run time free of `WITH TOTALS`, whose extra row HTTP leaves out?",
            );
        }
        Ok(())
    }
}

fn form_of<'a>(flow: &Flow<'a>, made: Node<'a>) -> Form {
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

/// The contents of each file that the template name may mean, or one gap if there is none.
fn template_files(context: &Context, site: Node, name: &str) -> Vec<String> {
    let workspace = context.repository.program.workspace;
    let name = name.trim_start_matches(['.', '/']);
    let parts: Vec<_> = name.split([GAP, PLAIN_GAP]).collect();
    let is_match = |path: &&&str| match parts.as_slice() {
        [whole] => path.strip_suffix(whole).is_some_and(|folder| folder.is_empty() || folder.ends_with('/')),
        [head, .., tail] => path.contains(head) && path.ends_with(tail),
        [] => false,
    };
    let beside = join(folder_of(&site.module.path), name);
    let paths = if workspace.contains(&beside) {
        vec![beside.as_str()]
    } else {
        context.repository.sql_files().iter().filter(is_match).copied().collect()
    };
    let contents: Option<Vec<_>> = paths.into_iter().map(|path| Some(workspace.text(path).ok()?.to_string())).collect();
    contents.filter(|contents| !contents.is_empty()).unwrap_or_else(|| vec![GAP.to_string()])
}

/// What the second argument of a call is: values for placeholders, or rows to insert.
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
        let takes_no_rows = |statement: &Statement| match statement.action() {
            Action::Query => true,
            Action::Command => !statement.opens_with("INSERT") || statement.has_words(&["SELECT"]),
            Action::AwaitsRows | Action::Unknown => false,
        };
        match first {
            _ if first != Self::Unknown && kinds.iter().all(|kind| *kind == first) => first,
            _ if script.always(Action::AwaitsRows) && !kinds.contains(&Self::Parameters) => Self::Rows,
            _ if !kinds.contains(&Self::Rows)
                && (!kinds.contains(&Self::Unknown) || !script.any(|statement| !takes_no_rows(statement))) =>
            {
                Self::MaybeParameters
            }
            _ => Self::Unknown,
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
        if self.may_be_rows() && script.any(Statement::inserts_into_function) {
            return manual(
                "rows are sent to a table function, whose columns the provider cannot look up",
                "Insert them into a table, or format them yourself for `get_client().raw_insert(...)`.",
            );
        }
        Ok(())
    }
}
