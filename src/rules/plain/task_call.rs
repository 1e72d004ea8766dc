//! The call that builds an operator or a sensor: its arguments, wherever those come from, and how they reach the hook.

use super::client_needs::{ClientNeeds, held_reply, patient_client};
use super::detour::{Plain, detour};
use super::hook_params::{self, Moved};
use super::sql_argument::{Channel, SqlArgument};
use super::{failures, inspection, parameters, settings};
use crate::python::{CallEdit, Entries, Field, Kind, Node, quoted};
use crate::rule;
use crate::rules::default_args::{Inherited, inherited_arguments};
use crate::rules::draft::Draft;
use crate::rules::plugin::{DEFAULT_CONNECTION, Role, Task};
use crate::rules::sites::UseSite;
use crate::rules::twin_ids;

/// Arguments that only the old driver could act on.
const DRIVERS_OWN: [&str; 2] = ["columnar", "external_tables"];
/// Arguments that the plugin's own classes passed over in `default_args`, and those of `common.sql` would obey.
const NEWLY_OBEYED: [&str; 10] = [
    "hook_params",
    "handler",
    "output_processor",
    "split_statements",
    "return_last",
    "show_return_value_in_logs",
    "success",
    "failure",
    "selector",
    "fail_on_empty",
];
/// Arguments through which code gets hold of the task or its result.
const SEE_THE_TASK: [&str; 3] = ["pre_execute", "post_execute", "on_execute_callback"];

/// One call that builds a task, and the pending edit of its arguments.
pub struct TaskCall<'a> {
    pub kind: Task,
    pub call: Node<'a>,
    /// The `.expand(...)` of a mapped task.
    pub expand: Option<Node<'a>>,
    pub inherited: Vec<Inherited<'a>>,
    pub edit: CallEdit<'a>,
    own: Entries<'a>,
}

impl<'a> TaskCall<'a> {
    pub fn read(draft: &Draft<'a, '_>, kind: Task, call: Node<'a>) -> Plain<'a, Self> {
        let arguments = draft.flow.arguments(call)?;
        if let Some(&first) = arguments.positional.first() {
            return detour(first, "it has a positional argument");
        }
        let expand = call.member().filter(|(name, _)| *name == "expand").and_then(|(_, method)| method.call());
        let is_mapped_over_sql =
            expand.is_some_and(|it| it.written_arguments().len() == 1 && it.keyword("sql").is_some());
        if matches!(call.method(), Some((_, "partial"))) && !is_mapped_over_sql {
            return detour(call, "it is a mapped task that may expand more than `sql`");
        }
        let inherited = inherited_arguments(draft.flow, call)?;
        inherited.iter().flat_map(|it| &it.modules).try_for_each(|module| inspection::check_module(module))?;
        let task = Self { kind, call, expand, inherited, edit: CallEdit::new(call), own: arguments.named };

        let refused = match kind {
            Task::Operator => [&DRIVERS_OWN[..], &NEWLY_OBEYED, &SEE_THE_TASK].concat(),
            Task::Sensor => [&DRIVERS_OWN[..], &["with_column_types"], &NEWLY_OBEYED, &SEE_THE_TASK].concat(),
            // The others had those of their kind already.
            Task::WrapperSensor | Task::LegacySensor => [&NEWLY_OBEYED[..1], &SEE_THE_TASK].concat(),
            _ => [&NEWLY_OBEYED[..], &SEE_THE_TASK].concat(),
        };
        for key in refused {
            if let Some(value) = task.value(key)? {
                return detour(value, format!("`{key}` may work differently on the new operator or sensor"));
            }
        }
        Ok(task)
    }

    /// The argument, its own or inherited, unless it is `None` or `False` as written.
    pub fn value(&self, key: &str) -> Plain<'a, Option<Node<'a>>> {
        Ok(self.given(key)?.filter(|value| !matches!(value.kind(), Kind::None | Kind::False)))
    }

    pub fn given(&self, key: &str) -> Plain<'a, Option<Node<'a>>> {
        let mut inherited = self.inherited.iter().map(|inherited| inherited.entries.value(key));
        match (self.own.value(key), inherited.next().flatten()) {
            (Some(own), _) => Ok(Some(own)),
            (None, first) if inherited.all(|other| other == first) => Ok(first),
            _ => detour(self.call, format!("its `{key}` differs between the DAGs that it is part of")),
        }
    }

    /// As `value`, for a key that only the classes of 1.x have.
    pub fn value_since_1(&self, key: &str) -> Plain<'a, Option<Node<'a>>> {
        if matches!(self.kind, Task::Operator | Task::Sensor) { self.value(key) } else { Ok(None) }
    }

    pub fn database(&self) -> Plain<'a, Option<Node<'a>>> {
        if self.kind == Task::WrapperSensor { Ok(None) } else { self.value("database") }
    }

    /// The name of the task in a question.
    pub fn label(&self, draft: &Draft<'a, '_>) -> String {
        let id = self.own.value("task_id").and_then(|id| draft.flow.constant(id).ok());
        id.filter(|id| id.chars().all(|it| it.is_alphanumeric() || "_-".contains(it)))
            .unwrap_or("the result".to_owned())
    }

    /// Its SQL, once it is proved or asked that the new class sends and fails alike.
    pub fn sql(&self, draft: &mut Draft<'a, '_>) -> Plain<'a, (SqlArgument<'a>, ClientNeeds)> {
        let mapped = self.expand.and_then(|expand| expand.keyword("sql")?.get(Field::Value));
        let sql = match (mapped, self.value("sql")?) {
            (Some(list), _) => SqlArgument::of_each(draft.flow, list),
            (None, Some(sql)) => SqlArgument::of(draft.flow, sql),
            (None, None) => return detour(self.call, "it has no SQL"),
        };
        let (sql, given) = (sql.rendered(draft)?, self.value("parameters")?);
        let has_parameters = parameters::check(draft, given, &sql)?;
        let needs = sql.check_sending(draft, Channel { is_cursor: true, has_parameters })?;
        let mappings =
            given.into_iter().chain(self.value_since_1("settings")?).filter_map(|it| draft.flow.entries(it).ok());
        let values: Vec<_> =
            mappings.flat_map(|entries| entries.iter().map(|entry| entry.value).collect::<Vec<_>>()).collect();
        values.into_iter().chain(self.database()?).try_for_each(|value| self.check_rendered_alike(draft, value))?;
        self.check_failures(draft, sql.may_store_a_query())?;
        Ok((sql, needs))
    }

    pub fn check_failures(&self, draft: &mut Draft<'a, '_>, stores_a_query: bool) -> Plain<'a, ()> {
        for inherited in &self.inherited {
            let mut arguments = inherited.entries.clone();
            arguments.update(&self.own);
            failures::check_task(draft, &arguments, inherited.dag, stores_a_query)?;
            if let Some(option) = inherited.dag.and_then(|dag| dag.keyword("jinja_environment_kwargs")) {
                return detour(
                    option,
                    "its DAG sets `jinja_environment_kwargs`, which may change how its SQL is rendered",
                );
            }
        }
        Ok(())
    }

    /// The new classes load more kinds of file as templates, and render Jinja where 0.x did not.
    fn check_rendered_alike(&self, draft: &Draft<'a, '_>, value: Node<'a>) -> Plain<'a, ()> {
        let is_legacy = matches!(self.kind, Task::LegacyOperator | Task::LegacySensor);
        let differs = |text: &String| {
            text.ends_with(".json")
                || text.ends_with(".hql")
                || is_legacy && (text.contains("{{") || text.ends_with(".sql"))
        };
        let items = draft
            .flow
            .makers(value)
            .unwrap_or_default()
            .into_iter()
            .filter(|it| it.is_sequence())
            .flat_map(Node::children);
        match items.chain([value]).any(|value| draft.flow.texts(value).iter().any(differs)) {
            true => detour(value, "one of its arguments may be rendered as a template, which the plugin did not do"),
            false => Ok(()),
        }
    }

    /// The argument as the call can spell it, whether it is its own or inherited.
    fn moved(&self, draft: &Draft<'a, '_>, key: &str) -> Plain<'a, Option<Moved<'a>>> {
        let Some(value) = self.given(key)? else { return Ok(None) };
        if let Some(keyword) = self.call.keyword(key) {
            return Ok(Some(Moved { text: value.text().to_owned(), keyword: Some(keyword) }));
        }
        if self.own.get(key).is_some() {
            return detour(value, format!("`{key}` is passed with `**`, from a dict that other tasks may share"));
        }
        let is_in_sight = |source: &&Node<'a>| {
            let holds_it = draft.flow.entries(**source).is_ok_and(|entries| entries.value(key) == Some(value));
            holds_it
                && source.is(Kind::Identifier)
                && !source.bindings().is_empty()
                && self.call.visible(source.text()) == source.bindings()
        };
        let text = match self.inherited[0].sources.iter().rfind(is_in_sight) {
            _ if value.is(Kind::None) => "None".to_owned(),
            Some(source) => format!("{}[{}]", source.text(), quoted(key, self.call)),
            None if draft.flow.makers(value)?.into_iter().all(|made| draft.flow.is_text(made)) => {
                quoted(&draft.flow.constant(value)?, self.call)
            }
            None => {
                return detour(
                    value,
                    format!("`{key}` is set in `default_args`, and no variable in scope at this task has that dict"),
                );
            }
        };
        Ok(Some(Moved { text, keyword: None }))
    }

    /// `conn_id` has no default, and one in `default_args` is meant for other tasks, so each task gets its own.
    pub fn write_connection(&mut self, draft: &mut Draft<'a, '_>, site: &UseSite<'a>) -> Plain<'a, ()> {
        let (flow, key) = (draft.flow, Role::Task(self.kind).connection_key());
        let twin = twin_ids::twin(draft.repository, site).or_else(|manual| detour(self.call, manual.reason))?;
        let given = self.given(key)?;
        if given.is_some_and(|id| {
            flow.texts(id).iter().any(|text| text == "None" || key != "conn_id" && text.contains("{{"))
        }) {
            return detour(
                self.call,
                "its connection id may be `None` or a template, which the new task treats differently",
            );
        }
        if key == "conn_id" && given.is_some() && twin.is_none() {
            return Ok(());
        }
        match (self.moved(draft, key)?, given) {
            (Some(Moved { keyword: Some(keyword), .. }), Some(id)) => {
                self.edit.name(keyword, "conn_id");
                twin.into_iter().for_each(|twin| twin_ids::replace_id(draft, id, &twin));
            }
            (moved, _) => {
                let twin = twin.map(|twin| quoted(&twin, self.call));
                let id = twin.or(moved.map(|moved| moved.text)).unwrap_or(quoted(DEFAULT_CONNECTION, self.call));
                self.edit.add(self.call.keyword("task_id"), self.edit.item("conn_id", &id));
            }
        }
        Ok(())
    }

    pub fn write_hook_params(&mut self, draft: &mut Draft<'a, '_>, needs: ClientNeeds) -> Plain<'a, ()> {
        let (call, mut items, mut added, mut dropped) = (self.call, Vec::new(), Vec::new(), None);
        if let Some(database) = self.database()? {
            settings::check_database(draft, database)?;
            items.extend(self.moved(draft, "database")?.map(|moved| ("database", moved)));
            draft.note(
                call,
                rule!("database"),
                "`database` moves to `hook_params`; left as an argument it would be ignored",
            );
        }
        if let Some(query_id) = self.value_since_1("query_id")?.and(self.moved(draft, "query_id")?) {
            added.push(format!("{}: {}", quoted("query_id", call), query_id.text));
            dropped = query_id.keyword;
            draft.note(call, rule!("driver-argument"), "`query_id` becomes a session setting");
        }
        added.extend(needs.held_reply.then(|| held_reply(draft, call)));
        let mut own_settings = None;
        if let Some(given) = self.value_since_1("settings")? {
            settings::check(draft, given)?;
            own_settings = self.moved(draft, "settings")?;
            draft.note(call, rule!("settings"), "`settings` becomes `session_settings` in `hook_params`");
        }
        let session = hook_params::with_items(own_settings, added);
        items.extend(session.map(|moved| ("session_settings", Moved { keyword: moved.keyword.or(dropped), ..moved })));
        if needs.patience {
            items.push(("client_kwargs", Moved { text: patient_client(draft, call), keyword: None }));
        }
        hook_params::write(&mut self.edit, call, &items, dropped);
        self.drop_idle_arguments()
    }

    /// Those of the plugin that are switched off, or have no effect without rows to insert.
    fn drop_idle_arguments(&mut self) -> Plain<'a, ()> {
        let keys = DRIVERS_OWN.iter().chain(&[
            "database",
            "settings",
            "query_id",
            "with_column_types",
            "is_success",
            "is_failure",
            "types_check",
        ]);
        for key in keys.filter(|key| self.own.get(key).is_some()) {
            match (self.value(key)?.filter(|_| *key != "types_check"), self.call.keyword(key)) {
                (Some(_), _) => {}
                (None, Some(keyword)) => self.edit.remove(keyword),
                (None, None) => {
                    return detour(
                        self.call,
                        format!("`{key}` is passed with `**`, from a dict that other tasks may share"),
                    );
                }
            }
        }
        Ok(())
    }
}
