//! The packages that matter to the migration, by their normalised names.

use super::ReleaseNumber;

pub const PLUGIN: &str = "airflow-clickhouse-plugin";
pub const PROVIDER: &str = "apache-airflow-providers-clickhousedb";
/// The provider itself requires the common-sql that our rewrites need.
pub const PROVIDER_BOUND: &str = ">=1.0.0";
pub const CONNECT: &str = "clickhouse-connect";
/// The bridge reaches into the client, and is tested with these versions.
pub const CONNECT_BOUND: &str = ">=1.3.0,<1.15";
pub const CONNECT_TOO_NEW: ReleaseNumber = ReleaseNumber::new(1, 15, 0);
/// The first that allows an Airflow which the provider runs on, and the one that an older 1.x is lifted to.
pub const PLUGIN_BESIDE_PROVIDER: ReleaseNumber = ReleaseNumber::new(1, 5, 0);
pub const RAISED_PLUGIN: &str = "1.8.0";
pub const DRIVER: &str = "clickhouse-driver";
pub const DRIVER_BOUND: &str = ">=0.2.9";
pub const CITYHASH: &str = "clickhouse-cityhash";
pub const AIRFLOW: &str = "apache-airflow";
pub const PYTHON: &str = "python";
/// It registers the connection type `clickhouse` too.
pub const RIVAL: &str = "airflow-providers-clickhouse";

pub const MINIMUM_AIRFLOW: ReleaseNumber = ReleaseNumber::new(2, 11, 0);

/// What the migrated code needs, and what to call it.
pub const MINIMUMS: [(&str, &str, ReleaseNumber); 9] = [
    (AIRFLOW, "Airflow", MINIMUM_AIRFLOW),
    (PYTHON, "Python", ReleaseNumber::new(3, 10, 0)),
    ("apache-airflow-providers-common-sql", "common-sql", ReleaseNumber::new(1, 32, 0)),
    (CONNECT, CONNECT, ReleaseNumber::new(1, 3, 0)),
    // What those two require in turn.
    ("apache-airflow-providers-common-compat", "common-compat", ReleaseNumber::new(1, 12, 0)),
    ("sqlparse", "sqlparse", ReleaseNumber::new(0, 5, 1)),
    ("more-itertools", "more-itertools", ReleaseNumber::new(9, 0, 0)),
    ("methodtools", "methodtools", ReleaseNumber::new(0, 4, 7)),
    ("urllib3", "urllib3", ReleaseNumber::new(1, 26, 0)),
];

/// Built on the driver.
const DEPENDENTS: [&str; 7] = [
    "aioch",
    "clickhouse-migrations",
    "clickhouse-pool",
    "clickhouse-sqlalchemy",
    "dbt-clickhouse",
    "django-clickhouse-backend",
    RIVAL,
];

/// A file that names a package that matters holds one of these. The last ones are for extras.
pub fn signs() -> impl Iterator<Item = &'static str> {
    [AIRFLOW, PLUGIN, CONNECT, DRIVER, CITYHASH].into_iter().chain(DEPENDENTS).chain([
        "[clickhouse",
        "clickhouse]",
        "clickhouse,",
    ])
}

pub fn needs_driver(name: &str, extras: &[String]) -> bool {
    // As in `dlt[clickhouse]` and `astronomer-cosmos[dbt-clickhouse]`.
    let has_clickhouse_extra = extras.iter().any(|extra| extra.contains("clickhouse") && extra != "clickhousedb");
    DEPENDENTS.contains(&name) || has_clickhouse_extra
}

/// Whether an environment that holds this package is Airflow's.
pub fn is_airflows(name: &str) -> bool {
    name.starts_with(AIRFLOW) || [PLUGIN, RIVAL].contains(&name)
}

/// As PEP 503 compares names.
pub fn normalise(name: &str) -> String {
    let parts: Vec<_> = name.split(['-', '_', '.']).filter(|part| !part.is_empty()).collect();
    parts.join("-").to_ascii_lowercase()
}
