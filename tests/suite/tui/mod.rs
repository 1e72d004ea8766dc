//! The real binary in a pseudo-terminal.

mod committing;
mod connections;
mod reviewing;
mod screens;
mod summary;
mod terminal;

use portable_pty::CommandBuilder;

use crate::support::repo::{BINARY, Repo};
use crate::support::terminal::{Terminal, command};

const SMALL: (u16, u16) = (80, 24);
const LARGE: (u16, u16) = (200, 60);
const ENTER: &str = "\r";
const ESCAPE: &str = "\x1b";
const CONTROL_C: &str = "\x03";
const CLEAR_FIELD: &str = "\x15";

const PLUGIN: &str = "airflow_clickhouse_plugin";
const REQUIREMENTS: &str = "apache-airflow==2.11.0\nairflow-clickhouse-plugin==1.5.0\n";

/// A DAG with one safe change.
fn operator_dag(name: &str) -> String {
    format!(
        r#"from airflow import DAG
from {PLUGIN}.operators.clickhouse import ClickHouseOperator

with DAG("{name}_rollup"):
    # Итоги за день, 每日汇总
    ClickHouseOperator(
        task_id="rollup",
        clickhouse_conn_id="warehouse",
        database="analytics",
        sql="INSERT INTO {name} SELECT day, count() FROM events GROUP BY day",
    )
"#
    )
}

/// A DAG with one change that asks a question, the same whatever its name.
fn templated_dag(name: &str) -> String {
    operator_dag(name).replace("GROUP BY day", "WHERE page LIKE '{{ params.page }}' GROUP BY day")
}

/// A module with one use that has no rewrite.
fn dynamic_import() -> String {
    format!("import importlib\n\nhooks = importlib.import_module(\"{PLUGIN}.hooks.clickhouse\")\n")
}

fn connection(port: u16) -> String {
    format!("AIRFLOW_CONN_WAREHOUSE=clickhouse://airflow:secret@127.0.0.1:{port}/default\n")
}

/// Every change in it is safe.
fn simple_repo() -> Repo {
    let repo = Repo::with(&[("requirements.txt", REQUIREMENTS), ("airflow.env", &connection(9440))]);
    ["daily", "weekly"].into_iter().for_each(|name| repo.write(&format!("dags/{name}.py"), operator_dag(name)));
    repo.committed()
}

fn clickshift(repo: &Repo) -> CommandBuilder {
    command(BINARY, repo.path())
}

fn start(command: CommandBuilder, size: (u16, u16)) -> Terminal {
    let mut terminal = Terminal::start(command, size);
    terminal.see("steps done");
    terminal
}

fn open(repo: &Repo) -> Terminal {
    start(clickshift(repo), SMALL)
}

fn commits(repo: &Repo) -> Vec<String> {
    repo.git(&["log", "--format=%s"]).lines().map(str::to_owned).collect()
}

/// A rehearsal may outlast the usual patience.
fn await_rehearsal(terminal: &mut Terminal) -> &mut Terminal {
    while !terminal.text().contains(" not compared, against") {
        assert!(!terminal.text().contains("Verify failed"), "{}", terminal.text());
        terminal.read(std::time::Duration::from_secs(900)).expect("the rehearsal goes on");
    }
    terminal
}

/// From the checklist to the question of where the commits go.
fn accept_all_and_commit(terminal: &mut Terminal) -> &mut Terminal {
    terminal.press("a").see("Accepted").press("c").see("Enter commit").press(ENTER)
}
