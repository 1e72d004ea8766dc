//! Code that was moved to the provider by hand, and kept something of the plugin's that now fails or is ignored.

use memchr::memmem;
use rayon::prelude::*;

use super::default_args::inherited_arguments;
use super::manual::{manual, use_at};
use super::plugin::{HOOK, PROVIDER_HOOKS};
use super::repository::Repository;
use crate::catalogue::Rule;
use crate::python::{CallEdit, Field, Flow, Kind, Module, Node, Usage, quoted};
use crate::question::{Question, Topic};
use crate::rule;
use crate::splice::Splice;
use crate::sql::{Statement, StatementKind};
use crate::uses::{Rewrite, Use, Verdict};
use crate::workspace::Word;

/// Arguments of the plugin's operator that go into `hook_params`, with their keys there.
const MOVED: [(&str, &str); 2] = [("database", "database"), ("settings", "session_settings")];
const OF_DRIVER: [&str; 5] = ["with_column_types", "external_tables", "columnar", "query_id", "types_check"];
const OLD_ID: &str = "clickhouse_conn_id";

pub struct Trap {
    pub usage: Use,
    /// It is one only if this connection leads to ClickHouse.
    pub connection: Option<String>,
}

pub fn find<'a>(repository: &'a Repository<'a>) -> Vec<Trap> {
    let (program, workspace) = (repository.program, repository.program.workspace);
    let may_have_task_trap = |text: &str| {
        let mut keywords = MOVED.iter().map(|(old, _)| *old).chain(OF_DRIVER).chain([OLD_ID]);
        let is_given = |keyword: &str| {
            memmem::find_iter(text.as_bytes(), keyword)
                .any(|at| !text[..at].ends_with('_') && text[at + keyword.len()..].trim_start().starts_with('='))
        };
        keywords.any(is_given) || text.contains("hook_params") && text.contains("schema")
    };
    let mut modules = repository.modules_where(&[Word::Provider], |_| true);
    let tasks =
        repository.modules_where(&[Word::CommonSql], |text| workspace.lets_through(|| may_have_task_trap(text)));
    modules.extend(tasks.into_iter().filter(|module| !program.words(&module.path).has(Word::Provider)));
    let in_module = |module: &&'a Module| {
        let flow = Flow::new(program, module);
        let imports = module.imports().filter(|import| import.module.starts_with("airflow"));
        let reads: Vec<_> = imports.flat_map(|import| import.binding.reads()).collect();
        reads.into_iter().flat_map(|read| at_name(&flow, read)).collect::<Vec<_>>()
    };
    let mut traps: Vec<_> = modules.par_iter().flat_map_iter(in_module).collect();
    traps.retain(|trap| !repository.options.exclude.is_match(&trap.usage.path));
    let place = |trap: &Trap| {
        (
            trap.usage.path.clone(),
            trap.usage.line,
            trap.usage.splices().next().map(|it| it.range.start),
            trap.usage.message.clone(),
        )
    };
    traps.sort_by_cached_key(place);
    traps.dedup_by_key(|trap| place(trap));
    traps
}

/// `read` names something of Airflow's, which may be a class or lead to one.
fn at_name<'a>(flow: &Flow<'a>, read: Node<'a>) -> Vec<Trap> {
    let whole = std::iter::successors(Some(read), |node| Some(node.member()?.1)).last().unwrap_or(read);
    let name = flow.external(whole).unwrap_or_default();
    let is_hook = name.strip_prefix(PROVIDER_HOOKS).and_then(|rest| rest.strip_prefix('.')) == Some(HOOK);
    let is_task =
        ["operators", "sensors"].iter().any(|kind| name.starts_with(&format!("airflow.providers.common.sql.{kind}.")));
    let annotated = || whole.enclosing(Kind::Type)?.parent().first().filter(|name| name.parameter().is_some());
    match whole.call() {
        Some(call) if is_task => of_task(flow, call).into_iter().collect(),
        call if is_hook => {
            let uses = call.or_else(annotated).into_iter().flat_map(|source| of_hook(flow, source));
            uses.map(|usage| Trap { usage, connection: None }).collect()
        }
        _ => Vec::new(),
    }
}

/// The fix changes what the code does, to what its author seems to mean, so it is never `safe`.
fn fix(site: Node, rule: Rule, message: String, splices: Vec<Splice>) -> Use {
    let question = Question::in_file(Topic::MovedByHand, &site.module.path, "");
    let verdict = Verdict::Review(Rewrite::splices(&site.module.path, splices), vec![(&question).into()]);
    use_at(site, rule, Ok((message, verdict)))
}

fn of_task<'a>(flow: &Flow<'a>, call: Node<'a>) -> Option<Trap> {
    const RULE: Rule = rule!("provider-task");
    let arguments = flow.arguments(call).map(|arguments| arguments.named).unwrap_or_default();
    let given = |key: &str| call.keyword(key).and_then(|it| it.get(Field::Value)).or(arguments.value(key));
    let inherited = || inherited_arguments(flow, call).ok()?.first()?.entries.value("conn_id");
    let connection = match given(OLD_ID) {
        Some(_) => None,
        None => Some(flow.constant(given("conn_id").or_else(inherited)?).ok()?),
    };
    let is_given = |key: &str| given(key).is_some_and(|value| !value.is(Kind::None));
    let moved: Vec<_> = MOVED.into_iter().filter(|(old, _)| is_given(old)).collect();
    let dict = given("hook_params").filter(|value| value.is(Kind::Dict) && call.contains(*value));
    let pair = |key: &str| dict?.children().find(|pair| pair.first().and_then(Node::string).as_deref() == Some(key));
    let schema = pair("schema").filter(|_| pair("database").is_none() && !is_given("database"));
    let mut faults: Vec<_> =
        moved.iter().map(|(old, _)| format!("`{old}` reaches the hook only through `hook_params`")).collect();
    faults.extend(given(OLD_ID).map(|_| format!("`{OLD_ID}` must be `conn_id`")));
    faults.extend(schema.map(|_| "the hook ignores `schema` and reads `database`".to_owned()));
    let foreign = OF_DRIVER.into_iter().find(|key| given(key).is_some());
    faults.extend(foreign.map(|key| format!("`{key}` belongs to the old driver")));
    let message = Some(faults.join(", and ")).filter(|message| !message.is_empty())?;

    let is_written = |key: &str| call.keyword(key).is_some();
    let can_move = given("hook_params").is_none() || dict.is_some() && moved.iter().all(|(_, new)| pair(new).is_none());
    let can_fix = foreign.is_none()
        && (moved.is_empty() || can_move && moved.iter().all(|(old, _)| is_written(old)))
        && (given(OLD_ID).is_none() || is_written(OLD_ID) && given("conn_id").is_none());
    if !can_fix {
        let recipe = "Give the task `conn_id`, and `hook_params={\"database\": ..., \"session_settings\": ...}`.";
        return Some(Trap { usage: use_at(call, RULE, manual(message, recipe)), connection });
    }
    let mut edit = CallEdit::new(call);
    call.keyword(OLD_ID).into_iter().for_each(|keyword| edit.name(keyword, "conn_id"));
    schema.into_iter().for_each(|pair| edit.name(pair, "database"));
    let mut keywords: Vec<_> = moved.iter().filter_map(|(old, new)| Some((call.keyword(old)?, *new))).collect();
    let items: Vec<_> =
        keywords.iter().map(|(it, new)| format!("{}: {}", quoted(new, call), it.text_of(Field::Value))).collect();
    match dict {
        Some(dict) => {
            let mut inner = CallEdit::new(dict);
            items.into_iter().for_each(|item| inner.add(None, item));
            inner.finish().into_iter().for_each(|splice| edit.splice(splice));
        }
        None if items.is_empty() => {}
        None => {
            let item = edit.item("hook_params", &format!("{{{}}}", items.join(", ")));
            edit.splice(Splice::replace(keywords.remove(0).0.range(), item));
        }
    }
    keywords.into_iter().for_each(|(keyword, _)| edit.remove(keyword));
    Some(Trap { usage: fix(call, RULE, message, edit.finish()), connection })
}

/// `source` builds the provider's hook, or is a parameter that is said to hold one.
fn of_hook<'a>(flow: &Flow<'a>, source: Node<'a>) -> Vec<Use> {
    const RULE: Rule = rule!("provider-hook");
    let mut found = Vec::new();
    if let Some(schema) = source.keyword("schema").filter(|_| source.keyword("database").is_none()) {
        let mut edit = CallEdit::new(source);
        edit.name(schema, "database");
        found.push(fix(
            source,
            RULE,
            "the provider's hook ignores `schema` and reads `database`".into(),
            edit.finish(),
        ));
    }
    for (name, call) in method_calls(flow, source) {
        let arguments = call.written_arguments();
        let sql = arguments.first().map(|it| it.get(Field::Value).filter(|_| it.is(Kind::Keyword)).unwrap_or(*it));
        let awaits_rows = |sql| flow.texts(sql).iter().any(|it| Statement::new(it).kind() == StatementKind::AwaitsRows);
        let inserts = arguments.len() > 1 && sql.is_some_and(awaits_rows);
        match name {
            "execute" | "run" if inserts => {
                let reason = format!("the provider's hook takes no rows through `{name}`");
                found.push(use_at(call, RULE, manual(reason, "Call `bulk_insert_rows(table, rows, column_names)`.")));
            }
            "execute" => found.push(of_execute(flow, call, &arguments)),
            "get_conn" => {
                let calls = method_calls(flow, call).into_iter();
                for (name, call) in
                    calls.filter(|(name, _)| name.starts_with("execute") || name.ends_with("_dataframe"))
                {
                    let reason = format!("`get_conn()` no longer gives the old driver's client, and has no `{name}`");
                    let recipe = "Call `query`, `command` or `insert` of `get_client()`, and close that client.";
                    found.push(use_at(call, RULE, manual(reason, recipe)));
                }
            }
            _ => {}
        }
    }
    found
}

fn of_execute<'a>(flow: &Flow<'a>, call: Node<'a>, arguments: &[Node<'a>]) -> Use {
    const RULE: Rule = rule!("provider-hook");
    let (reason, new) =
        ("the provider's hook has no `execute`", if flow.may_be_read(call) { "get_records" } else { "run" });
    let is_kept = |(position, argument): (usize, &Node)| match argument.kind() {
        Kind::Keyword => ["sql", "params"].contains(&argument.text_of(Field::Name)),
        kind => position < 2 && !matches!(kind, Kind::ListSplat | Kind::DictSplat),
    };
    let method = call.get(Field::Function).and_then(|method| method.get(Field::Attribute));
    let Some(method) = method.filter(|_| arguments.iter().enumerate().all(is_kept)) else {
        return use_at(call, RULE, manual(reason, format!("Call `{new}`, without the old driver's arguments.")));
    };
    let mut edit = CallEdit::new(call);
    let positional = arguments.get(1).copied().filter(|it| !it.is(Kind::Keyword));
    call.keyword("params").or(positional).into_iter().for_each(|parameters| edit.name(parameters, "parameters"));
    edit.splice(Splice::replace(method.range(), new));
    fix(call, RULE, format!("{reason}: it becomes `{new}`"), edit.finish())
}

/// The calls of methods on the value of `source`, also where a class keeps it in an attribute.
fn method_calls<'a>(flow: &Flow<'a>, source: Node<'a>) -> Vec<(&'a str, Node<'a>)> {
    let target = source.parent().get(Field::Left).filter(|target| target.is(Kind::Attribute));
    let in_class = target.zip(source.enclosing(Kind::Class)).into_iter().flat_map(|(target, class)| {
        class
            .and_descendants()
            .filter(move |it| it.is(Kind::Attribute) && it.text() == target.text() && !it.is_target())
    });
    let usages = in_class.chain([source]).flat_map(|value| flow.usages(value).each());
    let call = |usage| match usage {
        Ok(Usage::Member(name, method)) => Some((name, method.call()?)),
        _ => None,
    };
    usages.filter_map(call).collect()
}
