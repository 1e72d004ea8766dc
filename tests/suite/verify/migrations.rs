//! Our own migrations pass.

use super::*;

fn assert_verified(repo: &Repo) {
    let applied = repo.clickshift(&["apply", "--review", "--split", "keep", "--airflow", "2.11"]);
    assert!(applied.code < 2, "{applied:?}");
    for airflow in VERSIONS {
        let run = verify(repo, airflow, &[]);
        let count = |name: &str| run.json()["counts"][name].as_u64().unwrap();
        assert!(run.code == 0 && count("same") >= 4 * count("not_compared"), "{}{}", run.stdout, run.stderr);
        assert_eq!(run.json()["still_on_plugin"], 0);
    }
}

#[test]
fn the_operator_sensor_and_wrapper_cases_send_the_same() {
    let repo = Repo::copy_of("tests/cases");
    for entry in std::fs::read_dir(repo.path()).unwrap().flatten().filter(|entry| entry.path().is_dir()) {
        if !["operator_", "sensor_", "wrapper_"]
            .iter()
            .any(|kind| entry.file_name().to_string_lossy().starts_with(kind))
        {
            std::fs::remove_dir_all(entry.path()).unwrap();
        }
    }
    assert_verified(&repo.committed());
}

#[test]
fn the_demo_sends_the_same() {
    assert_verified(&Repo::copy_of("assets/demo").committed());
}
