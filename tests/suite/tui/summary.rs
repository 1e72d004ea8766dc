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
    // A rehearsal may outlast the usual patience.
    while !terminal.text().contains("1 different") {
        assert!(!terminal.text().contains("Verify failed"), "{}", terminal.text());
        terminal.read(std::time::Duration::from_secs(300)).expect("the rehearsal goes on");
    }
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
fn the_report_never_replaces_a_file() {
    let repo = simple_repo();
    open(&repo).press("6w").press(CLEAR_FIELD).press("requirements.txt\r").see("cannot create");
    assert_eq!(repo.read("requirements.txt"), REQUIREMENTS);
}
