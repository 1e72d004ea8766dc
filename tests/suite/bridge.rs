//! The bridge against the plugin and its driver, on real ClickHouse. The tests are Python, in `tests/bridge`.

use std::process::Command;

use crate::support::repo::{Run, project_path};

fn assert_passes(setting: &str) {
    let run = Run::of(Command::new(project_path("tests/bridge/run")).arg(setting));
    let ran_both_kinds = run.stderr.contains("\nOK\n") && run.stdout.contains("'differences': 0, 'scenarios': 500");
    assert!(run.code == 0 && ran_both_kinds, "{}{}", run.stdout, run.stderr);
}

#[test]
fn the_bridge_matches_the_plugin_on_airflow_3_without_pytz_across_time_zones() {
    assert_passes("newest");
}

#[test]
fn the_bridge_matches_the_plugin_on_airflow_2_with_the_oldest_library() {
    assert_passes("oldest");
}
