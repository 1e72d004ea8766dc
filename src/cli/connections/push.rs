//! `clickshift connections push`: show, test, ask, write.

use std::io::Write;

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::json;

use super::live_tests::{LiveTest, Reach, run_tests};
use super::{ConnectionReading, ConnectionSource, Consent, Outcome, Output, list, print_json};
use crate::connections::{airflow, live};
use crate::migration::{Options, Push, PushAction, SwitchMode, SwitchRequest};
use crate::wording::printable;

#[derive(Args)]
#[command(mut_arg("split", super::split_of_connections))]
pub struct PushArguments {
    #[command(flatten)]
    source: ConnectionSource,
    /// Write only a form that the plugin can use too, so that the code can follow at any pace
    #[arg(long, conflicts_with = "split")]
    serve_both: bool,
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

const NEEDS_ADDRESS: &str = "push needs the address of Airflow: --from https://airflow.example.com";

pub(super) fn run(arguments: &PushArguments, options: &Options, out: &mut Output) -> Result<Outcome> {
    ensure!(arguments.source.from.as_deref().is_some_and(airflow::is_url), NEEDS_ADDRESS);
    let mode = if arguments.serve_both { SwitchMode::ServeBoth } else { arguments.consent.split.into() };
    let action = if arguments.rollback { PushAction::RollBack(mode) } else { PushAction::Write(mode) };
    let mut reading = ConnectionReading::for_switch(&arguments.source, options, mode)?;
    if let PushAction::Write(_) = action {
        ask_for_ports_and_databases(&mut reading, &arguments.reach)?;
    }
    let airflow = reading.airflow.as_ref().context(NEEDS_ADDRESS)?;
    let mut push = reading.migration.push(airflow, action)?;
    let tests = match action {
        PushAction::Write(mode) => prepare_writes(&mut push, mode, arguments, &reading, out)?,
        PushAction::RollBack(_) => prepare_rollback(&mut push, &reading, out).map(|()| Vec::new())?,
    };
    let ids: Vec<_> = push.ready().map(|update| format!("`{}`", update.id)).collect();
    let question = format!("{} {} in {}? Every DAG sees it at once.", verbs(action).0, ids.join(", "), airflow.url());
    if ids.is_empty() || arguments.yes || confirm(&question, out)? {
        push.carry_out()?;
    } else {
        push.decline("not confirmed; answer y, or add --yes");
    }
    if reading.is_json() {
        let held: Vec<_> = push.left.iter().map(|(id, reason)| json!({"id": id, "reason": reason})).collect();
        let tests: Vec<_> = tests.iter().map(LiveTest::to_json).collect();
        let connections = list::connections_json(&reading);
        print_json(out, &json!({"connections": connections, "tests": tests, "written": push.written, "held": held}))?;
    } else {
        print_result(&push, action, &reading, out)?;
    }
    Ok(Outcome::done_if(push.left.is_empty()))
}

fn verbs(action: PushAction) -> (&'static str, &'static str) {
    match action {
        PushAction::RollBack(_) => ("Roll back", "rolled back"),
        PushAction::Write(SwitchMode::Twin) => ("Create", "created"),
        PushAction::Write(_) => ("Switch", "switched"),
    }
}

fn ask_for_ports_and_databases(reading: &mut ConnectionReading, reach: &Reach) -> Result<()> {
    let asking = reading.definitions().filter(|(_, definition)| definition.needs_server());
    let mut tests: Vec<_> = asking.map(|(connection, definition)| LiveTest::of(connection, definition)).collect();
    if !tests.is_empty() {
        run_tests(&mut tests, reach, reading)?;
        reading.read()?;
    }
    Ok(())
}

fn prepare_writes(
    push: &mut Push,
    mode: SwitchMode,
    arguments: &PushArguments,
    reading: &ConnectionReading,
    out: &mut Output,
) -> Result<Vec<LiveTest>> {
    let request = SwitchRequest { mode, accepts: &|assumption| arguments.consent.accepts(assumption) };
    let untested = push.prepare(&reading.scan, !reading.source.id.is_empty(), &request);
    let mut tests: Vec<_> = untested.iter().map(|it| LiveTest::of(it.connection, it.definition)).collect();
    run_tests(&mut tests, &arguments.reach, reading)?;
    for (untested, test) in untested.into_iter().zip(&tests) {
        push.admit(untested, test.target.as_ref().ok().zip(test.report.as_ref()));
    }
    if !reading.is_json() {
        list::print_connections(reading, out)?;
        tests.iter().try_for_each(|test| test.print(out))?;
        if !tests.is_empty() {
            out.lines("", live::CAVEAT)?;
        }
    }
    Ok(tests)
}

fn prepare_rollback(push: &mut Push, reading: &ConnectionReading, out: &mut Output) -> Result<()> {
    push.prepare_rollback(&reading.source.id)?;
    for update in push.ready().filter(|_| !reading.is_json()) {
        let fate = match update.creates() {
            true => "is deleted".to_owned(),
            false => format!("gets back its {}", update.field_names().join(", ")),
        };
        out.lines("", &format!("`{}` {fate}", update.id))?;
    }
    Ok(())
}

fn confirm(question: &str, out: &mut Output) -> Result<bool> {
    out.flush()?;
    write!(std::io::stderr(), "{} [y/N] ", printable(question))?;
    let answer = std::io::stdin().lines().next().transpose()?.unwrap_or_default();
    Ok(["y", "yes"].contains(&&*answer.trim().to_lowercase()))
}

fn print_result(push: &Push, action: PushAction, reading: &ConnectionReading, out: &mut Output) -> Result<()> {
    for id in &push.written {
        out.lines("", &format!("`{id}` was {}.", verbs(action).1))?;
    }
    for (id, reason) in &push.left {
        out.lines("", &format!("`{id}` was left as it is: {reason}"))?;
    }
    if push.written.is_empty() {
        out.lines("", "Nothing was written.")?;
    } else if let PushAction::Write(_) = action {
        if push.written.iter().filter_map(|id| reading.scan.connection(id)).any(|it| !it.serves_both()) {
            out.lines("", "Code on the plugin can no longer use what was switched.")?;
        }
        out.lines(
            "",
            &format!("The same command with --rollback undoes it, from {}.", push.rollback_file().display()),
        )?;
    }
    Ok(())
}
