//! Uses first and the checklist last, so that the summary is what stays on the screen.

use std::io::{Result, Write};

use clap::builder::styling::{AnsiColor, Style};

use super::{headline, open_findings, recipe};
use crate::cli::output::{Output, printable};
use crate::cli::summary;
use crate::migration::{Filter, Finding, Migration, State};
use crate::uses::Risk;
use crate::wording::count;

pub fn write(migration: &Migration, out: &mut Output) -> Result<()> {
    for (apart, heading) in
        [(false, None), (true, Some("Under .airflowignore (not loaded as DAGs, but DAGs may import them)"))]
    {
        let mut findings = open_findings(migration).filter(|finding| finding.airflow_ignored == apart).peekable();
        if findings.peek().is_some() {
            heading.into_iter().try_for_each(|heading| out.heading(heading))?;
            findings.try_for_each(|finding| write_finding(migration, finding, out))?;
            writeln!(out)?;
        }
    }
    let on_bridge =
        migration.bridged().map(|it| format!("{}: {}", printable(&it.place()), printable(&it.usage.message)));
    out.section("Off the plugin, through clickhouse_calls.py", on_bridge)?;
    let open = migration.open_questions().into_iter();
    out.section(
        "To make uses plain: say yes to one with --assume ID, or to all with --plain",
        open.map(|it| format!("{} ({})\n  {}", it.question.id(), it.gain(), it.question.text())),
    )?;
    let question = |(it, changes): (&crate::uses::Assumption, _)| {
        format!("{} ({})\n  {}", it.id, count(changes, "change"), it.question)
    };
    out.section(
        "To review: accept one with --assume ID, or all with --review",
        migration.open_assumptions().into_iter().map(question),
    )?;
    let decision = migration.decide(&migration.select(&Filter::default()));
    out.section("Held by a connection", summary::divisions(&decision.divisions, Default::default()))?;
    let mentions = migration.mentions().iter().map(|(path, line)| format!("{}:{line}", printable(path)));
    out.section("Comments and documents that name the plugin", mentions)?;
    out.section("Notices", migration.notices.iter().cloned())?;
    write_checklist(migration, out)?;

    let (counts, done) = (migration.counts(), migration.steps.iter().filter(|it| it.state == State::Done).count());
    write!(out, "\n{done} of {} steps done. ", migration.steps.len())?;
    match counts.total() {
        0 => write!(out, "No use of the plugin is left")?,
        total => write!(out, "{} left: {}", count(total, "use"), summary::counts(counts))?,
    }
    match migration.findings.iter().filter(|finding| migration.is_dismissed(finding)).count() {
        0 => writeln!(out, ".")?,
        dismissed => writeln!(out, ", apart from {dismissed} skipped or confirmed.")?,
    }
    out.lines("", &summary::forms(migration.forms()))?;
    if counts.total() > 0 {
        writeln!(out, "Next: `clickshift` to review, `clickshift diff` to preview, or `clickshift explain RULE`.")?;
    }
    Ok(())
}

fn write_finding(migration: &Migration, finding: &Finding, out: &mut Output) -> Result<()> {
    let risk = migration.changes[finding.change].risk;
    let colour = match risk {
        Risk::Safe => AnsiColor::Green,
        Risk::Review => AnsiColor::Yellow,
        Risk::Manual => AnsiColor::Red,
    };
    let (usage, verdict) = (&finding.usage, out.paint(colour.on_default(), risk.name()));
    let (path, rule) = (out.paint(Style::new().bold(), &usage.path), out.paint(Style::new().dimmed(), usage.rule.id));
    writeln!(out, "{path}:{}: {verdict} [{rule}] {}", usage.line, printable(&headline(migration, finding)))?;
    for assumption in usage.verdict.assumptions().iter().filter(|_| risk == Risk::Review) {
        out.lines("    assumes ", &assumption.id)?;
    }
    out.lines("    ", recipe(finding).unwrap_or_default())
}

fn write_checklist(migration: &Migration, out: &mut Output) -> Result<()> {
    for step in &migration.steps {
        let style = match step.state {
            State::Done => AnsiColor::Green.on_default(),
            State::Todo => AnsiColor::Yellow.on_default(),
            State::Blocked => AnsiColor::Red.on_default(),
            State::Unknown => Style::new().dimmed(),
        };
        let (state, counts) = (step.state.name(), summary::counts(step.counts));
        let (painted, gap) = (out.paint(style, state), if counts.is_empty() { 0 } else { 9 - state.len() });
        let on_bridge = if step.on_bridge > 0 { format!(", {} on the bridge", step.on_bridge) } else { String::new() };
        writeln!(out, "{:>2} {:<22} {painted}{:gap$}{counts}{on_bridge}", step.number, step.title, "")?;
        step.notes.iter().try_for_each(|note| out.lines("     ", note))?;
    }
    Ok(())
}
