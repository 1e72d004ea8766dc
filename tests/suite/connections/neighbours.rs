//! The tools beside the plugin: listed, tested, and left byte for byte as they are.

use super::{assert_says, connections, dag};
use crate::support::repo::Repo;
use crate::support::services::ClickHouse;

const NEIGHBOURS: [(&str, &str); 9] = [
    (
        "dags/copy.py",
        "from airflow.providers.common.sql.operators.generic_transfer import GenericTransfer\n\
         from airflow.providers.common.sql.operators.sql import SQLCheckOperator\n\n\
         GenericTransfer(task_id='a', source_conn_id='shop', destination_conn_id='wh', sql='')\n\
         SQLCheckOperator(task_id='b', conn_id='wh', sql='')\n\
         SQLCheckOperator(task_id='c', conn_id='shop', sql='')\n",
    ),
    (
        "dags/ingest.py",
        "import dlt\nfrom dlt.destinations.adapters import clickhouse_adapter\n\n\
         dlt.pipeline(destination='clickhouse').run(clickhouse_adapter(rows, table_engine_type='merge_tree'))\n",
    ),
    (
        ".dlt/secrets.toml",
        "[destination.clickhouse.credentials]\nhost = \"127.0.0.1\"\nport = 9000\nhttp_port = 18123\nsecure = 0\n\
         username = \"airflow\"\npassword = \"secret\"\n",
    ),
    (
        "dlt.env",
        "DESTINATION__CLICKHOUSE__CREDENTIALS__HOST=127.0.0.1\nDESTINATION__CLICKHOUSE__CREDENTIALS__PORT=9000\n\
         DESTINATION__CLICKHOUSE__CREDENTIALS__HTTP_PORT=18123\nDESTINATION__CLICKHOUSE__CREDENTIALS__SECURE=0\n",
    ),
    (
        "dags/chain.py",
        "from amp import Client\n\n\
         Client().configure_connection('out', 'clickhouse', {'host': '127.0.0.1', 'port': 18123})\n",
    ),
    (
        "dags/arrow.py",
        "from airflow.providers.apache.arrow.hooks.adbc import AdbcHook, fetch_all_handler\n\n\
         AdbcHook(adbc_conn_id='clickhouse_arrow').run('SELECT 1', handler=fetch_all_handler)\n",
    ),
    (
        "other.env",
        "AIRFLOW_CONN_CLICKHOUSE_ARROW='{\"conn_type\": \"adbc\", \"extra\": {\"db_kwargs\": {\"uri\": \"http://127.0.0.1:18123\"}}}'\n\
         AIRFLOW_CONN_CLICKHOUSE_DBT=generic://127.0.0.1:9000\n",
    ),
    (
        "dbt/profiles.yml",
        "shop:\n  outputs:\n    dev:\n      type: clickhouse\n      host: 127.0.0.1\n      port: \"{{ env_var('DBT_PORT', '18123') }}\"\n    \
         prod:\n      type: clickhouse\n      port: 9440\n",
    ),
    (
        "dags/models.py",
        "from cosmos.profiles import ClickhouseUserPasswordProfileMapping\n\n\
         ClickhouseUserPasswordProfileMapping(conn_id='clickhouse_dbt')\n",
    ),
];

fn repository(http_port: u16) -> Repo {
    let repo = Repo::with(&[
        ("dags/load.py", &dag(&["wh"])),
        (".env", "AIRFLOW_CONN_WH=generic://127.0.0.1:9000\n"),
        ("compose.yaml", &format!("services:\n  db:\n    ports: ['9000:9000', '{http_port}:8123']\n")),
        ("requirements.txt", "apache-airflow==2.11.2\nairflow-clickhouse-plugin\nclickhouse-driver\ndlt\n"),
    ]);
    NEIGHBOURS.iter().for_each(|(path, text)| repo.write(path, text.replace("18123", &http_port.to_string())));
    repo.committed()
}

#[test]
fn each_is_listed_with_what_it_still_needs() {
    let listed = connections(&repository(8123), "list --format json", &[]).json();
    let row = |it: &serde_json::Value| {
        format!("{} {} {} {}", it["tool"], it["path"], it["needs_driver"], it["needs_native_port"]).replace('"', "")
    };
    assert_eq!(
        listed["neighbours"].as_array().unwrap().iter().map(row).collect::<Vec<_>>(),
        [
            "GenericTransfer dags/copy.py false false",
            "common.sql dags/copy.py false false",
            "dlt .dlt/secrets.toml true true",
            "dlt dags/ingest.py true true",
            "dlt dlt.env true true",
            "Amp dags/chain.py false false",
            "ADBC dags/arrow.py false false",
            "ADBC other.env false false",
            "dbt dbt/profiles.yml true false",
            "dbt dbt/profiles.yml true true",
            "Cosmos dags/models.py true true",
        ]
    );
    assert_eq!(listed["connections"].as_array().unwrap().len(), 1);
}

#[test]
fn their_http_endpoints_are_tested_too() {
    let clickhouse = ClickHouse::start();
    assert_says(&connections(&repository(clickhouse.http_port), "test --timeout 60", &[]).stdout, "6 of 6 passed");
}

#[test]
fn a_migration_leaves_them_and_their_driver_alone() {
    let repo = repository(8123);
    let start = repo.git(&["rev-parse", "HEAD"]);
    let run = repo.clickshift(&["apply", "--review"]);
    assert_eq!(
        repo.git(&["diff", "--name-only", start.trim()]).replace("clickshift.toml\n", ""),
        ".env\ndags/load.py\nrequirements.txt\n",
        "{run:#?}"
    );
    let requirements = repo.read("requirements.txt");
    assert!(requirements.contains("clickhouse-driver") && !requirements.contains("plugin"), "{requirements}");
}

#[test]
fn a_connection_that_cosmos_shares_does_not_switch() {
    let repo = repository(8123);
    repo.write("dags/models.py", repo.read("dags/models.py").replace("clickhouse_dbt", "wh"));
    let run = repo.clickshift(&["apply", "--review", "--no-commit"]);
    assert_eq!(
        (repo.read(".env"), repo.read("dags/load.py")),
        ("AIRFLOW_CONN_WH=generic://127.0.0.1:9000\n".to_owned(), dag(&["wh"]))
    );
    assert_says(&run.stdout, "dags/models.py:3");
}
