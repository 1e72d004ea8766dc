//! The last screen.

use super::*;
use crate::support::services::airflow_python;

#[test]
fn verify_shows_a_difference_beside_its_diff_and_goes_stale_with_the_code() {
    let ddl = "CREATE TABLE events (day Date) ENGINE = Log; CREATE TABLE daily (day Date, n UInt64) ENGINE = Log;";
    let ddl = format!("USE analytics; {ddl} USE elsewhere; {ddl}");
    let repo = Repo::with(&[("dags/daily.py", &operator_dag("daily")), ("tables.sql", &ddl)]).committed();
    let mut terminal = start(clickshift(&repo), LARGE);
    terminal.press("6jj").see("It has not been run here");

    repo.write("dags/daily.py", operator_dag("daily").replace("analytics", "elsewhere"));
    terminal.press("v").see("Server zone").press(CLEAR_FIELD).press(airflow_python("2").to_str().unwrap()).press(ENTER);
    terminal.see("Starting Airflow");
    await_rehearsal(&mut terminal).see("1 different");
    terminal
        .press("jj")
        .see("daily_rollup.rollup")
        .see("table analytics.daily")
        .see("database=\"elsewhere\"")
        .press("kk");
    repo.write("dags/daily.py", operator_dag("daily"));
    terminal.see("has changed since");
}

#[test]
fn a_plain_hook_that_differs_is_sent_back_to_the_bridge_with_one_key() {
    let code = format!(
        "from airflow import DAG\nfrom airflow.decorators import task\nfrom {PLUGIN}.hooks.clickhouse import ClickHouseHook\n\n\
         with DAG('codes'):\n\n    @task\n    def store(params=None):\n        \
         ClickHouseHook().execute(f\"INSERT INTO codes SELECT '{{params.get('code', '5%' + '%')}}'\")\n\n    store()\n"
    );
    let repo = Repo::airflow(&[("dags/codes.py", &code), ("tables.sql", "CREATE TABLE codes (s String) ENGINE = Log")]);
    assert_eq!(repo.clickshift(&["apply", "--plain"]).code, 0);
    assert!(!repo.read("dags/codes.py").contains("clickhouse_calls"));
    let mut terminal = start(clickshift(&repo), LARGE);
    terminal.press("6v").see("Server zone").press(airflow_python("2").to_str().unwrap()).press(ENTER);
    await_rehearsal(&mut terminal).see("1 different").press("b").see("Back on the bridge");
    assert!(repo.read("dags/codes.py").contains("from clickhouse_calls import ClickHouseHook"));
}

#[test]
fn the_report_never_replaces_a_file() {
    let repo = simple_repo();
    open(&repo).press("6w").press(CLEAR_FIELD).press("requirements.txt\r").see("cannot create");
    assert_eq!(repo.read("requirements.txt"), REQUIREMENTS);
}
