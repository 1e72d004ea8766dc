//! `clickshift connections push`: show, test, ask, write.

use std::io::Write;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use serde_json::json;

use super::live_tests::{LiveTest, Reach, run_tests};
use super::{ConnectionSource, Consent, Outcome, Output, Reading, list, print_json};
use crate::connections::airflow::{AirflowApi, Rollback, Update};
use crate::connections::{Progress, live, twin_id};
use crate::migration::Split;

#[derive(Args)]
#[command(mut_arg("split", super::split_of_connections))]
pub struct Arguments {
    #[command(flatten)]
    pub source: ConnectionSource,
    /// Do not ask before writing
    #[arg(long, short)]
    yes: bool,
    /// Put back what the last push replaced
    #[arg(long)]
    rollback: bool,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    reach: Reach,
}

/// What became of each connection: its id, and why it was left as it is.
#[derive(Default)]
struct Tally {
    written: Vec<String>,
    held: Vec<(String, String)>,
}

impl Tally {
    fn record(&mut self, id: &str, result: Result<()>) {
        match result {
            Ok(()) => self.written.push(id.to_owned()),
            Err(error) => self.held.push((id.to_owned(), format!("{error:#}"))),
        }
    }
}

/// Tests the connections whose schema only their server knows. Returns whether there were any.
pub(super) fn ask_for_databases(arguments: &Arguments, reading: &Reading) -> Result<bool> {
    let asking = reading.definitions().filter(|(_, definition)| !arguments.rollback && definition.lacks_database());
    let mut tests: Vec<_> = asking.map(|(connection, definition)| LiveTest::of(connection, definition)).collect();
    if !tests.is_empty() {
        run_tests(&mut tests, &arguments.reach, reading)?;
    }
    Ok(!tests.is_empty())
}

pub(super) fn run(arguments: &Arguments, reading: &Reading, out: &mut Output) -> Result<Outcome> {
    let airflow = reading.airflow.as_ref().context("push needs the address of Airflow")?;
    let state_dir =
        reading.state_dir().context("push keeps its way back under the git directory: run it in a repository")?;
    let (mut rollback, mut tally) = (Rollback::open(state_dir)?, Tally::default());
    let (updates, tests) = if arguments.rollback {
        (to_roll_back(airflow, &rollback, reading, out)?, Vec::new())
    } else {
        to_push(arguments, airflow, reading, &mut tally, out)?
    };
    let (verb, done) = match arguments.consent.split {
        _ if arguments.rollback => ("Roll back", "rolled back"),
        Split::Twin => ("Create", "created"),
        _ => ("Switch", "switched"),
    };
    let ids: Vec<_> = updates.iter().map(|update| format!("`{}`", update.id)).collect();
    let question = format!("{verb} {} in {}? Every DAG sees it at once.", ids.join(", "), airflow.url());
    let is_confirmed = updates.is_empty() || arguments.yes || confirm(&question, out)?;
    for update in &updates {
        let result = if !is_confirmed {
            Err(anyhow!("not confirmed; answer y, or add --yes"))
        } else if arguments.rollback {
            airflow.roll_back(update, &mut rollback)
        } else if update.creates() {
            let tested = tests.iter().find(|test| twin_id(&test.name) == update.id);
            let target = tested.and_then(|test| test.target.as_ref().ok()).context("it was not tested");
            target.and_then(|target| airflow.create(update, &target.password, &mut rollback))
        } else {
            airflow.push(update, &mut rollback)
        };
        tally.record(&update.id, result);
    }
    live::note_switched_in_airflow(state_dir, &tally.written, !arguments.rollback)?;
    if reading.is_json() {
        let held: Vec<_> = tally.held.iter().map(|(id, reason)| json!({"id": id, "reason": reason})).collect();
        let tests: Vec<_> = tests.iter().map(LiveTest::to_json).collect();
        let connections = list::connections_json(reading);
        print_json(out, &json!({"connections": connections, "tests": tests, "written": tally.written, "held": held}))?;
    } else {
        print_tally(&tally, done, arguments, reading, &rollback, out)?;
    }
    Ok(Outcome::done_if(tally.held.is_empty()))
}

fn to_push(
    arguments: &Arguments,
    airflow: &AirflowApi,
    reading: &Reading,
    tally: &mut Tally,
    out: &mut Output,
) -> Result<(Vec<Update>, Vec<LiveTest>)> {
    let (mut updates, mut tests) = (Vec::new(), Vec::new());
    let as_twins = arguments.consent.split == Split::Twin;
    let is_left = |progress| matches!(progress, Progress::Pending | Progress::Manual);
    for (connection, definition) in reading.definitions().filter(|(_, definition)| is_left(definition.progress)) {
        let prepared = match reading.obstacle(connection, definition, &arguments.consent) {
            Some(reason) => Err(anyhow!(reason)),
            None if as_twins => airflow.prepare_twin(&twin_id(&connection.id), definition),
            None => airflow.prepare(&connection.id, definition),
        };
        match prepared {
            Ok(update) => {
                updates.push(update);
                tests.push(LiveTest::of(connection, definition));
            }
            Err(error) => tally.record(&connection.id, Err(error)),
        }
    }
    let missing =
        reading.scan.connections.iter().filter(|it| it.definitions.is_empty() && !reading.source.id.is_empty());
    tally
        .held
        .extend(missing.map(|connection| (connection.id.clone(), "Airflow's database does not have it".to_owned())));
    run_tests(&mut tests, &arguments.reach, reading)?;
    if !reading.is_json() {
        list::print_connections(reading, out)?;
        tests.iter().try_for_each(|test| test.print(out))?;
        if !tests.is_empty() {
            out.lines("", live::CAVEAT)?;
        }
    }
    // A twin gets the password that the test used, so its login must have passed.
    let has_failed = |test: &LiveTest| if as_twins { !test.passed() } else { !is_enough(test) };
    let failed: Vec<_> = tests.iter().filter(|test| has_failed(test)).map(|test| test.name.clone()).collect();
    let passed = updates.into_iter().zip(&tests).filter(|(_, test)| !has_failed(test));
    let updates = passed.map(|(update, _)| update).collect();
    tally.held.extend(failed.into_iter().map(|id| (id, "its test did not pass".to_owned())));
    Ok((updates, tests))
}

/// A push leaves the login alone, so without the password it is enough that ClickHouse answers, unless there
/// are settings, which only a login can check.
fn is_enough(test: &LiveTest) -> bool {
    let may_skip_login = test.target.as_ref().is_ok_and(|target| target.lacks_password && !target.has_settings());
    let failure = test.report.as_ref().and_then(live::TestReport::failure);
    test.passed() || (may_skip_login && failure.is_some_and(|failure| failure.detail == live::NO_PASSWORD))
}

fn to_roll_back(airflow: &AirflowApi, rollback: &Rollback, reading: &Reading, out: &mut Output) -> Result<Vec<Update>> {
    let mut updates = rollback.latest(airflow);
    updates.retain(|update| {
        let is_meant = |id: &String| *id == update.id || twin_id(id) == update.id;
        reading.source.id.is_empty() || reading.source.id.iter().any(is_meant)
    });
    ensure!(!updates.is_empty(), "there is no push to {} to roll back", airflow.url());
    for update in updates.iter().filter(|_| !reading.is_json()) {
        let fate = match update.creates() {
            true => "is deleted".to_owned(),
            false => format!("gets back its {}", update.field_names().join(", ")),
        };
        out.lines("", &format!("`{}` {fate}", update.id))?;
    }
    Ok(updates)
}

fn confirm(question: &str, out: &mut Output) -> Result<bool> {
    out.flush()?;
    write!(std::io::stderr(), "{} [y/N] ", crate::cli::output::printable(question))?;
    let answer = std::io::stdin().lines().next().transpose()?.unwrap_or_default();
    Ok(["y", "yes"].contains(&&*answer.trim().to_lowercase()))
}

fn print_tally(
    tally: &Tally,
    done: &str,
    arguments: &Arguments,
    reading: &Reading,
    rollback: &Rollback,
    out: &mut Output,
) -> Result<()> {
    for id in &tally.written {
        out.lines("", &format!("`{id}` was {done}."))?;
    }
    for (id, reason) in &tally.held {
        out.lines("", &format!("`{id}` was left as it is: {reason}"))?;
    }
    if tally.written.is_empty() {
        out.lines("", "Nothing was written.")?;
    } else if !arguments.rollback {
        if tally.written.iter().filter_map(|id| reading.scan.connection(id)).any(|it| !it.serves_both()) {
            out.lines("", "Code on the plugin can no longer use what was switched: deploy the migrated code now.")?;
        }
        out.lines("", &format!("The same command with --rollback undoes it, from {}.", rollback.path().display()))?;
    }
    Ok(())
}
