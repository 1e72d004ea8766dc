//! Where `common.sql` has nothing faithful, the task becomes a Python task over the helper module.

use super::given::Given;
use super::moved::{self, Item};
use super::take::Taken;
use super::text::Sent;
use super::{Construction, conn_id, rename};
use crate::python::{Node, Value, quoted};
use crate::rules::draft::{Draft, Outcome, manual};
use crate::rules::helper::Function;
use crate::rules::plugin::Operator;

const QUERY_ARGUMENTS: [&str; 9] = [
    "clickhouse_conn_id",
    "database",
    "sql",
    "parameters",
    "settings",
    "query_id",
    "with_column_types",
    "columnar",
    "external_tables",
];

pub fn operator<'a>(
    draft: &mut Draft<'a, '_>,
    construction: &Construction<'a>,
    given: &mut Given<'a>,
    sent: &Sent,
    why: &str,
) -> Outcome {
    let recipe = "Build this task with a direct call and named arguments and scan again, \
                  or write a PythonOperator that calls the provider's hook.";
    let class = construction.class.filter(|class| class.call().is_some() && given.is_direct());
    // 0.x left its parameters as they were, and every task that could take its place renders them.
    let sources = given.origins(draft, "parameters");
    let has_jinja =
        sources.iter().filter_map(Value::made).any(|made| made.text().contains("{{") || made.text().contains(".sql"));
    let Some(class) = class.filter(|_| construction.kind != Operator::Legacy || !has_jinja) else {
        return manual(format!("`SQLExecuteQueryOperator` cannot stand in for this task, because {why}"), recipe);
    };
    let callable = draft.helper(given.call, Function::SqlTask);
    let (place, items) = take_query(draft, given)?;
    put_callable(given, place, &callable, &items);
    if sent.script.has_files || sent.script.is_opaque() {
        given.put(None, "templates_exts", &format!("[{}]", quoted(".sql", given.call)));
    }
    rename(draft, class, &standard_module(draft, "operators"), "PythonOperator");
    Ok(format!("the task becomes a `PythonOperator`, because {why}"))
}

pub fn sensor<'a>(
    draft: &mut Draft<'a, '_>,
    construction: &Construction<'a>,
    given: &mut Given<'a>,
    sent: &Sent,
) -> Outcome {
    let Some(class) =
        construction.class.filter(|class| class.call().is_some() && given.is_direct() && !sent.script.has_files)
    else {
        return manual(
            "`SqlSensor` shows its callables one cell, and a `PythonSensor` cannot take this one's place",
            "Make the query return one true or false cell and drop the callables, \
             or write the SQL in the call; then scan again.",
        );
    };
    let mut checks = Vec::new();
    for key in ["is_success", "is_failure"] {
        if let Some(taken) = given.take(draft, key, "None")? {
            checks.push(format!("{key}={}", taken.text));
            given.remove(taken.holder);
        }
    }
    let callable = format!("{}({})", draft.helper(given.call, Function::RowsCheck), checks.join(", "));
    let (place, items) = take_query(draft, given)?;
    put_callable(given, place, &callable, &items);
    rename(draft, class, &standard_module(draft, "sensors"), "PythonSensor");
    Ok("the task becomes a `PythonSensor`, whose callables still see every row".to_owned())
}

/// Takes out the arguments that describe the query. Returns where the first stood, and all as items of a dict.
fn take_query<'a>(draft: &mut Draft<'a, '_>, given: &mut Given<'a>) -> Outcome<(Option<Node<'a>>, Vec<Item<'a>>)> {
    check_fit(draft, given)?;
    let (call, mut place, mut items) = (given.call, None, Vec::new());
    for key in QUERY_ARGUMENTS {
        let taken =
            if key == "clickhouse_conn_id" { conn_id::take(draft, given, key) } else { given.take(draft, key, "None") };
        let Some(Taken { text, holder }) = taken? else { continue };
        if holder.is_some_and(|holder| given.is_shared(holder)) {
            return manual(
                format!("`{key}` must move into `op_kwargs`, and it is in a shared dict"),
                format!("Pass `{key}` by name in this call, then scan again."),
            );
        }
        if given.variant.is_some() {
            return manual(
                "one of the dicts that are spread here needs a Python task",
                "Build that task in a call of its own, then scan again.",
            );
        }
        match key {
            "sql" => place = holder,
            _ => given.remove(holder),
        }
        items.push(match key {
            "external_tables" => Item::new("external_data", &external_data(draft, &text)?, holder, call),
            _ => Item::new(key, &text, holder, call),
        });
    }
    given.discard(draft, "types_check")?;
    Ok((place, items))
}

/// What a Python task would act on, where the plugin's did not.
fn check_fit<'a>(draft: &Draft<'a, '_>, given: &Given<'a>) -> Outcome<()> {
    if given.has("op_args") {
        return manual(
            "`op_args` in `default_args` was ignored, and the Python task that takes this one's place would use it",
            "Set `op_args` on the tasks that it is meant for, then scan again.",
        );
    }
    // A Python task writes its arguments into the context, where the next one would find them.
    let sinks = draft.context.flow.sinks(given.call);
    if sinks.iter().any(|sink| matches!(sink.node.member(), Some(("execute" | "poke", _)))) {
        return manual(
            "the task is run by hand, and a Python task in its place would need and change the caller's context",
            "Build a `ClickHouseHook` here and call its `execute` with the same SQL and parameters, then scan again.",
        );
    }
    Ok(())
}

fn external_data(draft: &mut Draft, tables: &str) -> Outcome {
    if tables.contains("{{") || tables.contains(".output") {
        return manual(
            "the external tables are filled in when the task runs",
            "Write a PythonOperator that builds `ExternalData` and calls `get_client().query`.",
        );
    }
    Ok(format!("{}({tables})", draft.helper(draft.site, Function::ExternalTables)))
}

fn put_callable<'a>(given: &mut Given<'a>, place: Option<Node<'a>>, callable: &str, items: &[Item<'a>]) {
    let arguments = moved::dict(given, items, place.unwrap_or(given.call));
    given.put(place, "python_callable", callable);
    let edit = given.edit(None);
    edit.add(place, edit.item("op_kwargs", &arguments));
}

/// The old paths work on both versions, with a warning on Airflow 3.
fn standard_module(draft: &Draft, group: &str) -> String {
    let is_airflow_3 = draft.context.repository.options.airflow_major.is_some_and(|major| major >= 3);
    format!("airflow.{}{group}.python", if is_airflow_3 { "providers.standard." } else { "" })
}
