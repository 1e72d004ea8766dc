//! Live tests, against a real ClickHouse, and the whole journey that they are part of.

use super::*;
use crate::support::services::{ClickHouse, free_port};

fn never_showed_the_password(terminal: &Terminal) -> bool {
    !String::from_utf8_lossy(&terminal.transcript).contains(":secret")
}

#[test]
fn the_suggestions_and_one_live_test_lead_to_twelve_of_twelve() {
    let server = ClickHouse::start();
    let repo = simple_repo();
    repo.write("airflow.env", connection(server.native_port));
    repo.git(&["commit", "-qam", "Point at the server"]);
    let mut terminal = open(&repo);

    terminal.press("3").see("not tested").press("t").see("✓ works").see("✓ version");
    terminal.see("1 reached over HTTP").press("1").see("Next: review").press(ENTER);
    for accepted in 1..=5 {
        terminal.press("y").see(&format!("{accepted} accepted"));
    }
    terminal.see("0 to decide").press("1").see("Next: commit 5 changes").press(ENTER).see("Enter commit");
    terminal.press(ENTER).see("On a new branch").press(ENTER).see("Made ");
    terminal.press("1").see("12 of 12 steps done").press("6").see("all twelve steps are done");
    terminal.press("w\r").see("Wrote ");
    assert!(terminal.press("q").finish().success());
    assert!(never_showed_the_password(&terminal));

    assert_eq!(repo.git(&["branch", "--show-current"]), "clickhouse-provider\n");
    assert_eq!(repo.git(&["status", "--porcelain"]), "?? clickshift-report.md\n");
    assert_eq!(repo.read("clickshift-report.md"), repo.clickshift(&["report"]).stdout);
    assert_eq!(repo.read("airflow.env"), connection(server.http_port));
    assert!(repo.read("dags/daily.py").contains("SQLExecuteQueryOperator("));
    open(&repo).see("12 of 12 steps done");
}

#[test]
fn a_connection_that_no_file_defines_is_entered_corrected_and_tested() {
    let server = ClickHouse::start();
    let repo = Repo::with(&[("dags/daily.py", &operator_dag("daily"))]).committed();
    let mut terminal = start(clickshift(&repo), LARGE);
    terminal.press("3").see("airflow connections export").see("daily_rollup in dags/daily.py");
    terminal.press("t").see("Test warehouse").press("127.0.0.1\tx\r").see("The port is a number");
    terminal.press(CLEAR_FIELD).press(&format!("{}\r", free_port())).see("✗ TCP");
    terminal.press("\r\t").press(CLEAR_FIELD).press(&format!("{}\t\t", server.http_port));
    terminal.press(CLEAR_FIELD).press("airflow\tZzwrong\r").see("✗ login");
    terminal.press("\r\t\t\t\tsecret").see("••••••").press(ENTER).see("✓ works").see("1 reached over HTTP");
    terminal.press("d").see("What the servers say").see("in the last 24 hours");
    assert!(!String::from_utf8_lossy(&terminal.transcript).contains("Zz"));
    assert!(!repo.read(".git/clickshift/connection-tests.json").contains("secret"));
}
