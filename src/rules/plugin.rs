//! What the plugin exports, in 1.x and 0.x, and what the provider has in its place.

use crate::python::{Flow, Import, Node, Value};

pub const PACKAGE: &str = crate::workspace::Word::Plugin.spelling();
pub const PROVIDER_HOOKS: &str = "airflow.providers.clickhousedb.hooks.clickhouse";
pub const SQL_OPERATORS: &str = "airflow.providers.common.sql.operators.sql";
pub const SQL_SENSORS: &str = "airflow.providers.common.sql.sensors.sql";
pub const HOOK: &str = "ClickHouseHook";
pub const EXECUTE_QUERY: &str = "SQLExecuteQueryOperator";
pub const DEFAULT_CONNECTION: &str = "clickhouse_default";

/// The operators of `common.sql` that the plugin wraps under the prefix `ClickHouse`.
const WRAPPED: [&str; 8] = [
    EXECUTE_QUERY,
    "SQLCheckOperator",
    "SQLValueCheckOperator",
    "SQLIntervalCheckOperator",
    "SQLThresholdCheckOperator",
    "SQLColumnCheckOperator",
    "SQLTableCheckOperator",
    "BranchSQLOperator",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Symbol {
    Hook(Hook),
    Operator(Operator),
    /// A type alias or a constant.
    Alias(&'static str),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Hook {
    /// 1.x, with `execute`.
    Native,
    /// 0.x, with `run` and `get_records`.
    Legacy,
    DbApi,
    /// What `get_conn()` of the first two returns.
    Client,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Native,
    /// 0.x, which renders Jinja in `sql` alone.
    Legacy,
    /// `BaseClickHouseOperator`, which has no `execute`.
    Base,
    Sensor,
    LegacySensor,
    /// The `common.sql` operator of this name, on the plugin's DB-API hook.
    Wrapper(&'static str),
    WrapperSensor,
    /// `ClickHouseBaseDbApiOperator`, mixed into a `common.sql` operator.
    Mixin,
}

impl Operator {
    /// The argument that names the connection.
    pub fn connection_key(self) -> &'static str {
        if matches!(self, Self::Wrapper(_) | Self::WrapperSensor | Self::Mixin) {
            "conn_id"
        } else {
            "clickhouse_conn_id"
        }
    }
}

impl Symbol {
    pub fn named(dotted: &str) -> Option<Self> {
        let (module, name) = dotted.strip_prefix(PACKAGE)?.strip_prefix('.')?.rsplit_once('.')?;
        let alias = ["ExecuteReturnT", "ExecuteParamsT", "ExternalTable", "default_conn_name"]
            .into_iter()
            .find(|alias| *alias == name);
        Some(match (module, name) {
            ("hooks.clickhouse" | "operators.clickhouse", HOOK) => Self::Hook(Hook::Native),
            ("hooks.clickhouse_hook" | "operators.clickhouse_operator" | "sensors.clickhouse_sql_sensor", HOOK) => {
                Self::Hook(Hook::Legacy)
            }
            (
                "hooks.clickhouse_dbapi" | "operators.clickhouse_dbapi" | "sensors.clickhouse_dbapi",
                "ClickHouseDbApiHook",
            ) => Self::Hook(Hook::DbApi),
            ("operators.clickhouse", "ClickHouseOperator") => Self::Operator(Operator::Native),
            ("operators.clickhouse" | "sensors.clickhouse", "BaseClickHouseOperator") => Self::Operator(Operator::Base),
            ("operators.clickhouse_operator", "ClickHouseOperator") => Self::Operator(Operator::Legacy),
            ("sensors.clickhouse", "ClickHouseSensor") => Self::Operator(Operator::Sensor),
            ("sensors.clickhouse_sql_sensor", "ClickHouseSqlSensor") => Self::Operator(Operator::LegacySensor),
            ("sensors.clickhouse_dbapi", "ClickHouseSqlSensor") => Self::Operator(Operator::WrapperSensor),
            ("operators.clickhouse_dbapi", "ClickHouseBaseDbApiOperator") => Self::Operator(Operator::Mixin),
            ("operators.clickhouse_dbapi", _) => Self::Operator(Operator::Wrapper(
                WRAPPED.into_iter().find(|wrapped| name.strip_prefix("ClickHouse") == Some(wrapped))?,
            )),
            _ => Self::Alias(alias?),
        })
    }
}

/// What `expression` names in the plugin.
pub fn symbol_at<'a>(flow: &Flow<'a>, expression: Node<'a>) -> Option<Symbol> {
    symbol_among(&flow.origins(expression))
}

pub fn symbol_among(values: &[Value]) -> Option<Symbol> {
    values.iter().find_map(|value| if let Value::External(dotted) = value { Symbol::named(dotted) } else { None })
}

/// Whether `import` brings a hook of the plugin under the name that the provider's will take.
pub fn is_hook_named(flow: &Flow, import: &Import, name: &str) -> bool {
    name == HOOK
        && matches!(symbol_among(&flow.lookup(&import.binding.module.path, &import.target())), Some(Symbol::Hook(_)))
}

/// The folder of the copy of the plugin that `path` is in.
pub fn vendored_folder(path: &str) -> Option<&str> {
    crate::workspace::folders_above(path).filter(|folder| crate::workspace::file_name(folder) == PACKAGE).last()
}

pub fn is_vendored(path: &str) -> bool {
    vendored_folder(path).is_some()
}
