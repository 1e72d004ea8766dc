//! What the plugin exports, in 1.x and 0.x, and what the provider and the bridge have in its place.

use crate::workspace::{FileKind, Word, Workspace, file_name, folders_above};

pub const PACKAGE: &str = Word::Plugin.spelling();
pub const PROVIDER_HOOKS: &str = "airflow.providers.clickhousedb.hooks.clickhouse";
pub const SQL_OPERATORS: &str = "airflow.providers.common.sql.operators.sql";
pub const SQL_SENSORS: &str = "airflow.providers.common.sql.sensors.sql";
pub const HOOK: &str = "ClickHouseHook";
pub const DEFAULT_CONNECTION: &str = "clickhouse_default";

/// The modules of 0.x. The bridge has their classes under the prefix `Legacy`.
const LEGACY_MODULES: [&str; 3] = ["clickhouse_hook", "clickhouse_operator", "clickhouse_sql_sensor"];

const SYMBOLS: [(&str, Role); 23] = [
    (HOOK, Role::Hook(Hook::Native)),
    ("LegacyClickHouseHook", Role::Hook(Hook::Legacy)),
    ("ClickHouseDbApiHook", Role::Hook(Hook::DbApi)),
    ("ClickHouseOperator", Role::Task(Task::Operator)),
    ("LegacyClickHouseOperator", Role::Task(Task::LegacyOperator)),
    ("ClickHouseSensor", Role::Task(Task::Sensor)),
    ("LegacyClickHouseSqlSensor", Role::Task(Task::LegacySensor)),
    ("ClickHouseSqlSensor", Role::Task(Task::WrapperSensor)),
    ("ClickHouseSQLExecuteQueryOperator", Role::Task(Task::Wrapper)),
    ("ClickHouseSQLCheckOperator", Role::Task(Task::Wrapper)),
    ("ClickHouseSQLValueCheckOperator", Role::Task(Task::Wrapper)),
    ("ClickHouseSQLIntervalCheckOperator", Role::Task(Task::Wrapper)),
    ("ClickHouseSQLThresholdCheckOperator", Role::Task(Task::Wrapper)),
    ("ClickHouseSQLColumnCheckOperator", Role::Task(Task::Wrapper)),
    ("ClickHouseSQLTableCheckOperator", Role::Task(Task::Wrapper)),
    ("ClickHouseBranchSQLOperator", Role::Task(Task::Wrapper)),
    ("BaseClickHouseOperator", Role::Task(Task::Base)),
    ("ClickHouseBaseDbApiOperator", Role::Task(Task::WrapperBase)),
    ("ClickHouseDbApiHookMixin", Role::Task(Task::WrapperBase)),
    ("ExecuteReturnT", Role::Alias),
    ("ExecuteParamsT", Role::Alias),
    ("ExternalTable", Role::Alias),
    ("default_conn_name", Role::Alias),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Symbol {
    /// Its name in the bridge.
    pub name: &'static str,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Hook(Hook),
    Task(Task),
    /// A type alias or a constant.
    Alias,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hook {
    /// 1.x, with `execute`.
    Native,
    /// 0.x, with `run` and `get_records`.
    Legacy,
    DbApi,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Task {
    Operator,
    /// 0.x, which renders Jinja in `sql` alone.
    LegacyOperator,
    Sensor,
    LegacySensor,
    /// The `common.sql` operator that is named like it without the prefix, on the plugin's DB-API hook.
    Wrapper,
    WrapperSensor,
    /// It has no `execute`.
    Base,
    WrapperBase,
}

impl Task {
    pub fn is_sensor(self) -> bool {
        matches!(self, Self::Sensor | Self::LegacySensor | Self::WrapperSensor)
    }
}

impl Role {
    /// The argument that names the connection.
    pub fn connection_key(self) -> &'static str {
        match self {
            Self::Task(Task::Wrapper | Task::WrapperSensor | Task::WrapperBase) => "conn_id",
            _ => "clickhouse_conn_id",
        }
    }

    /// Where a caller can give that argument without its name.
    pub fn connection_position(self) -> Option<usize> {
        match self {
            Self::Hook(Hook::Legacy | Hook::DbApi) => Some(0),
            Self::Task(Task::LegacyOperator | Task::LegacySensor) => Some(1),
            _ => None,
        }
    }
}

impl Symbol {
    /// What a dotted name means in the plugin or in the bridge.
    pub fn named(dotted: &str) -> Option<Self> {
        let (module, name) = dotted.rsplit_once('.')?;
        let is_legacy = LEGACY_MODULES.iter().any(|legacy| module.ends_with(legacy));
        let is_ours = is_bridge(module) || module.strip_prefix(PACKAGE)?.matches('.').count() == 2;
        let is_named =
            |(own, _): &(&str, _)| if is_legacy { own.strip_prefix("Legacy") == Some(name) } else { *own == name };
        SYMBOLS.into_iter().find(is_named).filter(|_| is_ours).map(|(name, role)| Self { name, role })
    }
}

/// Whether the code imports modules of 0.x and of no later release, which tells the version where no pin does.
pub fn imports_only_legacy(workspace: &Workspace, exclude: &globset::GlobSet) -> bool {
    let is_legacy = |line: &str| {
        let dotted = line.trim_start().strip_prefix("from ").or(line.trim_start().strip_prefix("import "))?;
        let module = dotted.split_whitespace().next()?.strip_prefix(PACKAGE)?.split('.').nth(2)?;
        Some(LEGACY_MODULES.contains(&module))
    };
    let importers = workspace.known_to_hold(Word::Plugin);
    let importers = importers.filter(|path| FileKind::is_python(path) && !exclude.is_match(path));
    let texts = importers.filter_map(|path| workspace.text(path).ok());
    let mut imports =
        texts.flat_map(|text| Vec::from_iter(text.trim_start_matches('\u{feff}').lines().filter_map(is_legacy)));
    imports.next() == Some(true) && imports.all(|is_legacy| is_legacy)
}

/// Whether a dotted name is that of the bridge's module.
pub fn is_bridge(module: &str) -> bool {
    module.rsplit('.').next() == Some(Word::Bridge.spelling())
}

/// A copy of the plugin may be imported through the folder that holds it.
pub fn is_in_plugin(dotted: &str) -> bool {
    dotted.split('.').any(|part| part == PACKAGE)
}

/// The folder of the copy of the plugin that `path` is in.
pub fn vendored_folder(path: &str) -> Option<&str> {
    folders_above(path).filter(|folder| file_name(folder) == PACKAGE).last()
}

pub fn is_vendored(path: &str) -> bool {
    path.contains(PACKAGE) && vendored_folder(path).is_some()
}
