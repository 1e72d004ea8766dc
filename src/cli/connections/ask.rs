//! `clickshift connections ask`.

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;

use super::live_tests::{LiveTest, Reach, run_tests};
use super::{ConnectionReading, ConnectionSource, Outcome, Output, list, print_json};
use crate::cli::progress;
use crate::migration::{DEFAULT_HOURS, ServerAnswer};

#[derive(Args)]
pub struct AskArguments {
    #[command(flatten)]
    pub source: ConnectionSource,
    /// How far back to read the query log
    #[arg(long, value_name = "N", default_value_t = DEFAULT_HOURS, value_parser = clap::value_parser!(u32).range(1..=8784))]
    hours: u32,
    #[command(flatten)]
    reach: Reach,
}

pub(super) fn run(arguments: &AskArguments, reading: &ConnectionReading, out: &mut Output) -> Result<Outcome> {
    let mut tests = LiveTest::of_each_connection(&arguments.reach, reading);
    ensure!(!tests.is_empty(), list::NOTHING_FOUND);
    run_tests(&mut tests, &arguments.reach, reading)?;
    let (passed, failed): (Vec<_>, Vec<_>) = tests.iter().partition(|test| test.passed());
    let reached: Vec<_> =
        passed.iter().filter_map(|it| Some((it.target.clone().ok()?, it.report.as_ref()?.port))).collect();
    let evidence = progress::during("Asking", |_| reading.migration.ask_servers(&reached, arguments.hours))?;
    let word =
        |answer: &Option<ServerAnswer>| answer.as_ref().map_or("open", |it| if it.is_yes { "yes" } else { "no" });
    if reading.is_json() {
        let answers =
            evidence.answers.iter().map(|(question, answer)| json!({"id": question.id(), "answer": word(answer)}));
        let logs = evidence.traffic.iter();
        let logs =
            logs.map(|(id, log)| json!({"id": id, "queries": log.as_ref().ok(), "no_answer": log.as_ref().err()}));
        let tests = tests.iter().map(LiveTest::to_json);
        let [answers, logs, tests]: [Vec<_>; 3] = [answers.collect(), logs.collect(), tests.collect()];
        print_json(out, &json!({"answers": answers, "logs": logs, "tests": tests}))?;
    } else {
        failed.iter().try_for_each(|test| test.print(out))?;
        let answers =
            evidence.answers.iter().map(|(question, answer)| format!("{:<4} {}", word(answer), question.id()));
        out.section("Questions", answers)?;
        out.lines("", &evidence.summary().join("\n"))?;
    }
    Ok(Outcome::done_if(failed.is_empty() && evidence.shows_clean_cutover()))
}
