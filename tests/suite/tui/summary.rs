//! The last screen.

use super::*;
use crate::support::services::airflow_python;

#[test]
fn the_last_verify_is_shown_and_goes_stale_with_the_code() {
    let repo = Repo::with(&[("dags/daily.py", &operator_dag("daily"))]).committed();
    let mut terminal = start(clickshift(&repo), LARGE);
    terminal.press("6jj").see("It has not been run here");

    repo.write("dags/daily.py", operator_dag("daily").replace("analytics", "elsewhere"));
    let run = repo.clickshift(&["verify", "--python", airflow_python("3").to_str().unwrap()]);
    assert_eq!(run.code, 1, "{run:?}");
    terminal.press("kj").see("1 different").see("daily_rollup.rollup").see("elsewhere");
    repo.write("dags/daily.py", operator_dag("daily"));
    terminal.see("has changed since");
}

#[test]
fn the_report_never_replaces_a_file() {
    let repo = simple_repo();
    open(&repo).press("6w").press(CLEAR_FIELD).press("requirements.txt\r").see("cannot create");
    assert_eq!(repo.read("requirements.txt"), REQUIREMENTS);
}
