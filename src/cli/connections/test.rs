//! `clickshift connections test`.

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::trials::{Reach, Trial, run_trials};
use super::{Outcome, Output, Source, Survey, list, print_json};
use crate::connections::live;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    pub source: Source,
    #[command(flatten)]
    reach: Reach,
}

pub(super) fn run(arguments: &Arguments, survey: &Survey, out: &mut Output) -> Result<Outcome> {
    let reach = &arguments.reach;
    let mut trials = Trial::of_each_connection(reach, survey);
    if survey.source.id.is_empty() && reach.host.is_none() {
        trials.extend(survey.scan.neighbours.iter().filter_map(Trial::of_neighbour));
    }
    run_trials(&mut trials, reach, survey)?;
    let all_passed = !trials.is_empty() && trials.iter().all(Trial::passed);
    if survey.is_json() {
        let tests: Vec<_> = trials.iter().map(Trial::to_json).collect();
        print_json(out, &json!({"passed": all_passed, "tests": tests, "note": live::CAVEAT}))?;
    } else if trials.is_empty() {
        out.lines("", list::NOTHING_FOUND)?;
    } else {
        trials.iter().try_for_each(|trial| trial.print(out))?;
        let passed = trials.iter().filter(|trial| trial.passed()).count();
        out.lines("", &format!("{passed} of {} passed. {}", trials.len(), live::CAVEAT))?;
    }
    Ok(Outcome::done_if(all_passed))
}
