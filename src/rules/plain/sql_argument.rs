//! The SQL that an argument may hold: one statement or a list, written out, built, or loaded from a template file.

use super::client_needs::ClientNeeds;
use super::detour::{Plain, detour};
use super::{settings, template};
use crate::python::{Flow, Known, Node, Value};
use crate::question::{Check, Question, Topic, UNNAMED_SQL};
use crate::rules::draft::Draft;
use crate::sql::{self, Filling, Likeness, Statement, StatementKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SqlShape {
    One,
    /// A list or tuple that is not empty.
    List,
    /// A list on some path, or one whose length is not known.
    Varying,
    Unknown,
}

impl SqlShape {
    pub fn is_seen_as_list(self) -> bool {
        matches!(self, Self::List | Self::Varying)
    }
}

pub struct SqlArgument<'a> {
    /// The argument.
    pub node: Node<'a>,
    pub shape: SqlShape,
    /// Each statement that may run, and whether it may be the last.
    texts: Vec<(String, bool)>,
}

/// How the statements travel.
#[derive(Clone, Copy)]
pub struct Channel {
    /// With no parameters, the DB-API cursor turns `%%` into `%`, which the plugin did not.
    pub is_cursor: bool,
    pub has_parameters: bool,
}

impl<'a> SqlArgument<'a> {
    pub fn of(flow: &Flow<'a>, node: Node<'a>) -> Self {
        Self::of_origins(flow, node, flow.origins(node).each())
    }

    /// Of a task that is mapped over the list `node`.
    pub fn of_each(flow: &Flow<'a>, node: Node<'a>) -> Self {
        Self::of_origins(flow, node, flow.elements(node).each())
    }

    fn of_origins(flow: &Flow<'a>, node: Node<'a>, origins: impl Iterator<Item = Known<'a, Value<'a>>>) -> Self {
        let (mut shapes, mut texts) = (Vec::new(), Vec::new());
        for made in origins.map(|origin| origin.ok().and_then(|origin| origin.made())) {
            let items = made.and_then(|made| flow.items(made).ok()).filter(|items| !items.is_empty());
            shapes.push(match (made, items) {
                (_, Some(items)) => {
                    let with_place = |item: &Node<'a>| {
                        flow.texts(*item).into_iter().zip(std::iter::repeat(items.last() == Some(item)))
                    };
                    texts.extend(items.iter().flat_map(with_place));
                    SqlShape::List
                }
                (Some(made), _) if flow.is_text(made) => {
                    texts.extend(flow.made_texts(made).iter().map(|text| (text.clone(), true)));
                    SqlShape::One
                }
                _ => {
                    texts.push((flow.gap_named(node.label().unwrap_or(UNNAMED_SQL)).into(), true));
                    // What is seen of a list that changes can still speak against it.
                    let seen = made
                        .into_iter()
                        .flat_map(|list| flow.elements(list).each())
                        .flatten()
                        .filter_map(|it| it.made());
                    texts.extend(seen.flat_map(|item| flow.made_texts(item).to_vec()).map(|text| (text, true)));
                    if made.is_some_and(Node::is_sequence) { SqlShape::Varying } else { SqlShape::Unknown }
                }
            });
        }
        let shape = shapes.first().copied().filter(|first| shapes.iter().all(|shape| shape == first));
        let mixed =
            if shapes.iter().any(|shape| shape.is_seen_as_list()) { SqlShape::Varying } else { SqlShape::Unknown };
        Self { node, shape: shape.unwrap_or(mixed), texts }
    }

    /// As Airflow will send it: `.sql` files loaded and Jinja filled in.
    pub fn rendered(self, draft: &Draft<'a, '_>) -> Plain<'a, Self> {
        let (flow, mut texts) = (draft.flow, Vec::new());
        for (text, may_be_last) in self.texts {
            let unseen = || vec![flow.gap_named(self.node.label().unwrap_or(UNNAMED_SQL)).into()];
            let templates =
                if text.ends_with(".sql") { template::files(draft, &text).unwrap_or_else(unseen) } else { vec![text] };
            for template in templates {
                if template.ends_with(".json") || template.ends_with(".hql") || template.contains("task._") {
                    return detour(self.node, "the new task may render its template differently");
                }
                if template.contains("{{") && redefines_date(flow.home) {
                    return detour(self.node, "its DAG may define `ds` or another of Airflow's dates for itself");
                }
                let Some(text) = sql::with_gaps_for_jinja(&template, |name| flow.gap_named(name)) else {
                    return detour(self.node, "its SQL has a Jinja block, which may render to any SQL");
                };
                texts.push((text, may_be_last));
            }
        }
        Ok(Self { texts, ..self })
    }

    pub fn statements(&self) -> impl Iterator<Item = Statement<'_>> {
        self.texts.iter().map(|(text, _)| Statement::new(text))
    }

    /// The statements whose result may be the one returned.
    pub fn last(&self) -> impl Iterator<Item = Statement<'_>> {
        self.texts.iter().filter(|(_, may_be_last)| *may_be_last).map(|(text, _)| Statement::new(text))
    }

    pub fn may_be(&self, kind: StatementKind) -> bool {
        self.texts.iter().any(|(text, _)| StatementKind::of(text) == kind)
    }

    pub fn may_end_in(&self, kind: StatementKind) -> bool {
        self.texts.iter().any(|(text, may_be_last)| *may_be_last && StatementKind::of(text) == kind)
    }

    pub fn may_store_a_query(&self) -> bool {
        self.statements().any(|statement| statement.stores_a_query() || statement.kind() == StatementKind::Unknown)
    }

    /// As for `read("load.sql")`. Such a file proves nothing, but what it holds can speak against a yes.
    fn files_that_may_be_loaded(&self, draft: &Draft<'a, '_>) -> Vec<String> {
        if self.shape != SqlShape::Unknown {
            return Vec::new();
        }
        let calls = draft.flow.origins(self.node).each().flatten().filter_map(|origin| origin.made());
        let names = calls.chain([self.node]).flat_map(Node::and_descendants).filter_map(Node::string);
        let files = names.filter(|name| name.ends_with(".sql")).filter_map(|name| template::files(draft, &name));
        files.flatten().filter_map(|text| sql::with_gaps_for_jinja(&text, |_| sql::PLAIN_GAP)).collect()
    }

    /// Proves that the provider sends the statements as the plugin did, or asks what that depends on.
    pub fn check_sending(&self, draft: &mut Draft<'a, '_>, channel: Channel) -> Plain<'a, ClientNeeds> {
        let (loses_percent, mut needs) = (channel.is_cursor && !channel.has_parameters, ClientNeeds::default());
        let loaded = self.files_that_may_be_loaded(draft);
        for statement in self.statements().chain(loaded.iter().flat_map(|script| Statement::each_in(script))) {
            let oddity = match statement.oddity() {
                _ if statement.kind() == StatementKind::AwaitsRows => {
                    Some("is an `INSERT` that takes its rows from Python")
                }
                None if loses_percent && statement.has_double_percent() => {
                    Some("has a `%%`, which the provider would send as `%`")
                }
                None if channel.has_parameters && statement.has_typed_placeholder() => {
                    Some("has a `{name:Type}` beside parameters")
                }
                None if !statement.names_set().all(settings::is_kept) => {
                    Some("has a `SET` that may have no effect over HTTP")
                }
                oddity => oddity,
            };
            if let Some(oddity) = oddity {
                return detour(self.node, format!("its SQL {oddity}"));
            }
            for (gap, filling) in statement.fillings() {
                match filling {
                    Filling::Clause => draft.ask(Topic::SqlText, &draft.flow.name_of_gap(gap)),
                    Filling::Data if loses_percent => draft.ask(Topic::Percent, &draft.flow.name_of_gap(gap)),
                    Filling::Data => {}
                }
            }
            needs |= ClientNeeds { patience: statement.may_stall(), held_reply: statement.is_on_cluster() };
        }
        Ok(needs)
    }

    /// Proves that the rows of the last statement are what the plugin gave, or asks what that depends on.
    /// `database` is the argument that names it, and `owner` names the task or call in a question.
    pub fn check_result(&self, draft: &mut Draft<'a, '_>, database: Option<Node<'a>>, owner: &str) -> Plain<'a, ()> {
        let (flow, repository) = (draft.flow, draft.repository);
        let database = database.map(|name| flow.constant(name).unwrap_or_else(|_| flow.gap_named("database").into()));
        let database = database.as_deref().filter(|name| *name != "None");
        for statement in self.last() {
            if statement.kind() == StatementKind::Command {
                return detour(self.node, "code may use the result of a statement that is not a query");
            }
            let columns = statement.result_columns(database, &|| repository.schema());
            for (position, column) in columns.iter().enumerate() {
                let name = if column.name.is_empty() { owner } else { &column.name };
                let about = |topic| match name.matches('.').count() {
                    2 => Question::in_database(topic, name),
                    _ => Question::in_file(topic, &flow.home.path, name),
                };
                match column.likeness {
                    Likeness::Same => {}
                    Likeness::Decimal => _ = draft.questions.insert(about(Topic::Decimals)),
                    Likeness::ServerTime => {
                        draft.ask_server(Question::in_database(Topic::ServerZone, ""), vec![Check::TimeZone], None)
                    }
                    Likeness::Unknown => {
                        let (has_subquery, width) = (statement.has_subquery(), columns.len());
                        let query = |sql: &str| Check::Query { sql: sql.to_owned(), has_subquery, position, width };
                        let source = |(table, name)| Check::Column { table, name, is_written: false };
                        let checks =
                            statement.describable().map(query).into_iter().chain(column.source.clone().map(source));
                        draft.ask_server(about(Topic::ResultTypes), checks.collect(), database);
                    }
                    Likeness::Different => {
                        return detour(self.node, format!("the provider may return other Python values for `{name}`"));
                    }
                }
            }
        }
        Ok(())
    }
}

fn redefines_date(module: &crate::python::Module) -> bool {
    let own = ["user_defined_macros", "user_defined_filters"].into_iter().flat_map(|name| module.identifiers(name));
    let mut words = own.flat_map(|name| name.parent().text().split(|it: char| !it.is_alphanumeric() && it != '_'));
    words.any(sql::is_airflow_date)
}
