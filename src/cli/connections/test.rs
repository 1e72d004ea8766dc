//! `clickshift connections test`.

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::live_tests::{LiveTest, Reach, run_tests};
use super::{ConnectionReading, ConnectionSource, Outcome, Output, list, print_json};
use crate::connections::live;

#[derive(Args)]
pub struct TestArguments {
    #[command(flatten)]
    pub source: ConnectionSource,
    #[command(flatten)]
    reach: Reach,
}

pub(super) fn run(arguments: &TestArguments, reading: &ConnectionReading, out: &mut Output) -> Result<Outcome> {
    let reach = &arguments.reach;
    let mut tests = LiveTest::of_each_connection(reach, reading);
    if reading.source.id.is_empty() && reach.host.is_none() {
        tests.extend(reading.scan.neighbours.iter().filter_map(LiveTest::of_neighbour));
    }
    run_tests(&mut tests, reach, reading)?;
    let all_passed = !tests.is_empty() && tests.iter().all(LiveTest::passed);
    if reading.is_json() {
        let tests: Vec<_> = tests.iter().map(LiveTest::to_json).collect();
        print_json(out, &json!({"passed": all_passed, "tests": tests, "note": live::CAVEAT}))?;
    } else if tests.is_empty() {
        out.lines("", list::NOTHING_FOUND)?;
    } else {
        tests.iter().try_for_each(|test| test.print(out))?;
        let passed = tests.iter().filter(|test| test.passed()).count();
        out.lines("", &format!("{passed} of {} passed. {}", tests.len(), live::CAVEAT))?;
    }
    Ok(Outcome::done_if(all_passed))
}
