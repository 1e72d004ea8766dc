//! For people: each cause once with its places beneath, and the checklist last, so that it stays on the screen.

use std::collections::BTreeMap;
use std::io::{Result, Write};

use clap::builder::styling::{AnsiColor, Style};

use super::causes::{self, CauseList};
use super::{headline, open_findings, recipe};
use crate::cli::output::{Output, printable};
use crate::cli::summary;
use crate::migration::{Filter, Finding, Kind, Migration, OpenQuestion, Split, StepState};
use crate::question::Question;
use crate::uses::{Form, Risk};
use crate::wording::count;

/// With the checklist, the causes then fill two screens at most.
const ROOM: usize = 64;
const MOST_QUESTIONS: usize = 8;
const MOST_NOTES: usize = 4;
const TO_PLAIN: &str = "moves to the provider's own API";

/// `lists_all` gives every use a line of its own, and cuts nothing.
pub fn write(migration: &Migration, lists_all: bool, out: &mut Output) -> Result<()> {
    let divisions = || migration.decide(&migration.select(&Filter::default())).divisions;
    let outlook = || (migration.counts().total() > 0).then(|| summary::outlook(migration));
    let ((questions, divisions), outlook) = rayon::join(|| (migration.open_questions(), divisions()), outlook);
    let sentence = |it: &OpenQuestion| (format!("{} {}", it.question.text(), it.gain()), it.question.id());
    let sentences = (lists_all || questions.len() <= MOST_QUESTIONS)
        .then(|| questions.iter().map(|it| (it.question, sentence(it))).collect());
    let mut mentions = CauseList::new("Comments and documents that name the plugin", Style::new());
    migration.mentions().iter().for_each(|(path, line)| mentions.add("", "", "", (path, *line)));
    let mut sections = vec![on_bridge(migration), to_plain(migration, sentences.as_ref()), to_review(migration)];
    if lists_all {
        write_every_use(migration, out)?;
    } else {
        sections.insert(1, safe(migration));
        sections.extend([to_fix(migration), under_airflowignore(migration)]);
    }
    sections.push(mentions);
    let is_cut = causes::write(sections, (!lists_all).then_some(ROOM), out)?;
    out.section(summary::SHARED_CONNECTIONS, summary::divisions(migration, &divisions, Split::Hold))?;
    out.section("Notices", migration.notices.iter().cloned())?;
    write_checklist(migration, lists_all, out)?;
    write_standing(migration, outlook, out)?;
    let has_long_notes = migration.steps.iter().any(|step| step.notes.len() > MOST_NOTES + 1);
    if !lists_all && (is_cut || has_long_notes || questions.len() > MOST_QUESTIONS) {
        writeln!(out, "Long lists are cut short: `clickshift check --all` has everything.")?;
    }
    Ok(())
}

fn place(finding: &Finding) -> (&str, usize) {
    (&finding.usage.path, finding.usage.line)
}

fn add_message<'a>(section: &mut CauseList<'a>, finding: &'a Finding) {
    section.add(&finding.usage.message, finding.usage.rule.id, recipe(finding).unwrap_or_default(), place(finding));
}

fn on_bridge(migration: &Migration) -> CauseList<'_> {
    let mut section = CauseList::new("Off the plugin, through the bridge (clickhouse_calls.py)", Style::new());
    migration
        .bridged()
        .for_each(|finding| section.add(finding.usage.gist(), finding.usage.rule.id, "", place(finding)));
    section
}

fn safe(migration: &Migration) -> CauseList<'_> {
    let heading = format!("safe: {}, which will behave as before", count(migration.counts().safe, "change"));
    let mut section = CauseList::new(heading, AnsiColor::Green.on_default());
    let is_safe = |it: &&Finding| migration.is_open(it) && migration.changes[it.change].risk == Risk::Safe;
    for finding in migration.with_form().filter(is_safe) {
        let is_plain = finding.usage.form == Some(Form::Plain);
        let (text, id) = if is_plain { (TO_PLAIN, "") } else { (finding.usage.gist(), finding.usage.rule.id) };
        section.add(text, id, "", place(finding));
    }
    // An import or a handler is told only where nothing else of its change is.
    let is_told = |it: &Finding| {
        it.kind == Kind::Code && migration.findings_of(&migration.changes[it.change]).any(Finding::has_form)
    };
    migration
        .findings
        .iter()
        .filter(|it| is_safe(it) && !is_told(it))
        .for_each(|finding| add_message(&mut section, finding));
    section
}

/// With no `sentences`, which hold the text and the id of each question, only their topics are named.
fn to_plain<'a>(
    migration: &'a Migration,
    sentences: Option<&'a BTreeMap<&Question, (String, String)>>,
) -> CauseList<'a> {
    let heading = "Optional questions that make code plain. `apply --assume ID` says yes, --plain to all";
    let mut section = CauseList::new(heading, Style::new());
    for finding in migration.with_form() {
        for question in &finding.usage.questions {
            match sentences.map(|sentences| &sentences[question]) {
                Some((text, id)) => section.add(text, id, "", place(finding)),
                None => section.add(question.topic.title(), question.topic.id(), "", place(finding)),
            }
        }
    }
    section
}

fn to_review(migration: &Migration) -> CauseList<'_> {
    let changes = count(migration.counts().review, "change");
    let heading =
        format!("review: {changes}, right if the answer is yes. `apply --assume ID` says yes, --review to all");
    let mut section = CauseList::new(heading, AnsiColor::Yellow.on_default()).urgent();
    for finding in migration.findings.iter().filter(|finding| migration.is_open(finding)) {
        let change = &migration.changes[finding.change];
        let own = finding.usage.verdict.assumptions().iter().filter(|_| change.risk == Risk::Review);
        for assumption in own.filter(|it| !migration.config.assumed.contains_key(&it.id)) {
            section.add(&assumption.question, &assumption.id, "", place(finding));
        }
    }

    section
}

fn to_fix(migration: &Migration) -> CauseList<'_> {
    let (changes, lines) = (count(migration.counts().manual, "change"), migration.lines_to_fix());
    let heading = format!("manual: {changes}, for which you edit {} as > says", count(lines.len(), "line"));
    let mut section = CauseList::new(heading, AnsiColor::Red.on_default()).urgent();
    lines.iter().for_each(|it| section.add(it.message, it.rule, it.recipe, (it.path, it.line)));
    section.with_footnote("If you have checked that one needs no edit: clickshift confirm FILE:LINE --reason TEXT")
}

fn under_airflowignore(migration: &Migration) -> CauseList<'_> {
    let mut section =
        CauseList::new("Under .airflowignore (not loaded as DAGs, but DAGs may import them)", Style::new());
    open_findings(migration).filter(|it| it.airflow_ignored).for_each(|it| section.add("", "", "", place(it)));
    section
}

/// In the form that editors and `grep` take.
fn write_every_use(migration: &Migration, out: &mut Output) -> Result<()> {
    for finding in open_findings(migration) {
        let (verdict, rule) = (migration.changes[finding.change].risk.name(), finding.usage.rule.id);
        let line = format!("{}: {verdict} [{rule}] {}", finding.place(), headline(migration, finding));
        writeln!(out, "{}", printable(&line))?;
        out.lines("    ", recipe(finding).unwrap_or_default())?;
    }
    writeln!(out)
}

fn write_standing(migration: &Migration, outlook: Option<Vec<String>>, out: &mut Output) -> Result<()> {
    let (counts, done) = (migration.counts(), migration.steps.iter().filter(|it| it.state == StepState::Done).count());
    write!(out, "\n{done} of {} steps done. ", migration.steps.len())?;
    match counts.total() {
        0 => write!(out, "No use of the plugin is left")?,
        total => write!(out, "{} left: {counts}", count(total, "change"))?,
    }
    match migration.changes.iter().filter(|change| change.dismissed && change.needs_plugin).count() {
        0 => writeln!(out, ".")?,
        dismissed => writeln!(out, ", apart from {dismissed} that you skipped.")?,
    }
    out.lines("", &summary::forms(migration.forms()))?;
    if !migration.has_work_left() && done < migration.steps.len() {
        writeln!(out, "A step that is `unknown` cannot be seen from here. It is yours to check, and fails no build.")?;
    }
    if let Some(outlook) = outlook {
        out.lines("", &outlook.join("\n"))?;
        writeln!(
            out,
            "`clickshift` reviews it all, `clickshift diff` previews it, and `clickshift explain ID` says why."
        )?;
    }
    Ok(())
}

fn write_checklist(migration: &Migration, lists_all: bool, out: &mut Output) -> Result<()> {
    for step in &migration.steps {
        let style = match step.state {
            StepState::Done => AnsiColor::Green.on_default(),
            StepState::Todo => AnsiColor::Yellow.on_default(),
            StepState::Blocked => AnsiColor::Red.on_default(),
            StepState::Unknown => Style::new().dimmed(),
        };
        let (state, counts) = (step.state.name(), step.counts.to_string());
        let (painted, gap) = (out.paint(style, state), if counts.is_empty() { 0 } else { 9 - state.len() });
        let on_bridge = if step.on_bridge > 0 { format!(", {} on the bridge", step.on_bridge) } else { String::new() };
        writeln!(out, "{:>2} {:<22} {painted}{:gap$}{counts}{on_bridge}", step.number, step.title, "")?;
        let (shown, rest) = causes::first(&step.notes, if lists_all { usize::MAX } else { MOST_NOTES });
        shown.iter().try_for_each(|note| out.lines("     ", note))?;
        if !rest.is_empty() {
            writeln!(out, "     and {} more", rest.len())?;
        }
    }
    Ok(())
}
