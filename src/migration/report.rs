//! The Markdown for the pull request.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::Result;

use super::{ABOUT_BRIDGE, DeployInstruction, Finding, Migration, RunBook, StepState};
use crate::question::Question;
use crate::rules::is_bridge;
use crate::secrets;
use crate::verify;
use crate::wording::{count, printable, some_of};

/// Keeps each list short enough for GitHub, which takes 65,536 characters in a description.
const LISTED: usize = 60;
pub(super) const TITLE: &str = "# Move from airflow-clickhouse-plugin to the ClickHouse provider";

impl Migration {
    pub fn report(&self) -> Result<String> {
        markdown(self)
    }
}

fn markdown(migration: &Migration) -> Result<String> {
    let out = &mut Vec::new();
    let history = migration.history()?;
    write_checklist(migration, out)?;

    let commit = |it: &crate::git::LoggedCommit| {
        format!("- {} {} ({})", it.short_id(), escaped(&it.subject), count(it.files.len(), "file"))
    };
    section("Commits", history.commits.iter().map(commit), out)?;
    write_bridge(migration, out)?;
    let assumed = history.assumptions.iter().map(|(id, source)| {
        let question = history.questions.get(id).map(|it| format!("\n  - {} **Yes.**", escaped(it)));
        format!("- {}: {}{}", code(id), escaped(source), question.unwrap_or_default())
    });
    section("Assumptions accepted", assumed, out)?;
    let denied = migration.config.denied.iter().map(|(id, source)| {
        let question = Question::of_id(id, |path| migration.workspace().contains(path));
        let question = question.map(|it| format!("\n  - {} **No.**", escaped(&it.text())));
        format!("- {}: {}{}", code(id), escaped(source), question.unwrap_or_default())
    });
    section_if_any("Answered with no, which keeps code on the bridge", denied, out)?;

    let changes = migration.changes.iter().filter(|change| change.is_open());
    let mut open: Vec<_> = changes.map(|change| &migration.findings[change.lead]).collect();
    open.sort_by_key(|finding| std::cmp::Reverse(finding.usage.verdict.risk()));
    let left = |finding: &Finding| {
        let verdict = migration.changes[finding.change].risk.name();
        format!("- {} **{verdict}** {}", code(&finding.place()), escaped(&finding.usage.message))
    };
    section("What is left", open.into_iter().map(left), out)?;
    let dismissed: Vec<_> = migration.findings.iter().filter_map(|it| Some((it, it.dismissal.as_ref()?))).collect();
    let dismissed = dismissed
        .iter()
        .map(|(it, why)| format!("- {} **{}** {}", code(&it.place()), why.name(), escaped(why.reason())));
    section("Skipped or confirmed", dismissed, out)?;
    let mentions = migration.mentions().iter().map(|(path, line)| format!("- {}", code(&format!("{path}:{line}"))));
    section_if_any("Comments and documents that still name the plugin", mentions, out)?;
    write_run_book(&migration.run_book()?, out)?;
    section("Last verify", verification(migration).into_iter(), out)?;
    let notices = migration.notices.iter().map(|notice| format!("- {}", escaped(notice)));
    section("Notices", notices, out)?;
    Ok(String::from_utf8(std::mem::take(out))?)
}

fn write_run_book(book: &RunBook, out: &mut Vec<u8>) -> Result<()> {
    if book.steps.is_empty() {
        let nothing = "Nothing is committed yet. `clickshift diff` shows the order that its changes would need.";
        return section("Deploy order", std::iter::once(nothing.to_owned()), out);
    }
    writeln!(out, "\n## Deploy order\n\n{}", escaped(&[&book.setup[..], &[RunBook::PACE.into()]].concat().join(" ")))?;
    for (number, step) in (1..).zip(&book.steps) {
        writeln!(out, "\n### {number}. {}", escaped(&step.title))?;
        write_instructions("", &step.actions, out)?;
        step.dags.iter().try_for_each(|dags| writeln!(out, "\n**DAGs:** {}.", escaped(&dags.to_string())))?;
        step.afterwards().try_for_each(|(label, part)| write_instructions(&format!("**{label}:**"), part, out))?;
    }
    Ok(())
}

fn write_instructions(label: &str, instructions: &[DeployInstruction], out: &mut Vec<u8>) -> Result<()> {
    let is_command = |it: &DeployInstruction| matches!(it, DeployInstruction::Run(_));
    let mut paragraphs = Vec::new();
    for alike in instructions.chunk_by(|one, other| is_command(one) == is_command(other)) {
        let texts = alike.iter().map(DeployInstruction::to_string);
        paragraphs.push(if is_command(&alike[0]) {
            // No command is a line of backticks alone, so none can close the fence.
            format!("```sh\n{}```", texts.map(|it| format!("{}\n", printable(&secrets::mask(&it)))).collect::<String>())
        } else {
            texts.map(|it| escaped(&it)).collect::<Vec<_>>().join(" ")
        });
    }
    if let Some(first) = instructions.first() {
        let gap = if is_command(first) { "\n\n" } else { " " };
        writeln!(out, "\n{}", format!("{label}{gap}{}", paragraphs.join("\n\n")).trim_start())?;
    }
    Ok(())
}

fn write_bridge(migration: &Migration, out: &mut Vec<u8>) -> Result<()> {
    let copies: Vec<_> =
        migration.workspace().files().iter().filter(|path| is_bridge(path)).map(|it| code(it)).collect();
    if !copies.is_empty() {
        let uses = migration.forms().on_bridge;
        writeln!(
            out,
            "\n## The bridge\n\n{ABOUT_BRIDGE}\n\nIt is in {}. Tasks and calls that use it: {uses}.\n",
            copies.join(" and ")
        )?;
        let mut by_cause = BTreeMap::<_, Vec<_>>::new();
        migration.bridged().for_each(|it| by_cause.entry(it.usage.gist()).or_default().push(code(&it.place())));
        for (cause, places) in by_cause.into_iter().take(LISTED) {
            writeln!(out, "- {}, {}", some_of(places.into_iter()), escaped(cause))?;
        }
    }
    Ok(())
}

/// It names what differs and quotes no SQL, since the report is published.
fn verification(migration: &Migration) -> Vec<String> {
    let Some(last) = verify::last(migration.workspace()) else { return Vec::new() };
    let (mut different, mut not_compared) = (Vec::new(), Vec::new());
    for finding in &last.results {
        let item =
            |what: &str| format!("- {} **{}** {}", code(&finding.place()), finding.outcome.label(), escaped(what));
        match &finding.outcome {
            verify::Comparison::Same => {}
            verify::Comparison::Different { differences } => {
                different.push(item(&differences.iter().map(|it| &*it.what).collect::<Vec<_>>().join(", ")));
            }
            verify::Comparison::NotCompared { reason } => not_compared.push(item(reason)),
        }
    }
    [vec![format!("- {}", escaped(&last.summary()))], different, not_compared].concat()
}

fn write_checklist(migration: &Migration, out: &mut Vec<u8>) -> Result<()> {
    let done = migration.steps.iter().filter(|step| step.state == StepState::Done).count();
    writeln!(out, "{TITLE}\n")?;
    writeln!(out, "## Checklist\n\n{done} of {} steps are done.\n", migration.steps.len())?;
    for step in &migration.steps {
        let (mark, counts) = (if step.state == StepState::Done { 'x' } else { ' ' }, step.counts.to_string());
        let counts = if counts.is_empty() { counts } else { format!(" ({counts})") };
        writeln!(out, "- [{mark}] Step {}, {}: {}{counts}", step.number, step.title, step.state.name())?;
        step.notes.iter().try_for_each(|note| writeln!(out, "  - {}", escaped(note)))?;
    }
    Ok(())
}

fn section(title: &str, items: impl ExactSizeIterator<Item = String>, out: &mut Vec<u8>) -> Result<()> {
    let total = items.len();
    writeln!(out, "\n## {title}\n{}", if total == 0 { "\nNone." } else { "" })?;
    items.take(LISTED).try_for_each(|item| writeln!(out, "{item}"))?;
    if total > LISTED {
        writeln!(out, "\nAnd {} more.", total - LISTED)?;
    }
    Ok(())
}

fn section_if_any(title: &str, items: impl ExactSizeIterator<Item = String>, out: &mut Vec<u8>) -> Result<()> {
    if items.len() == 0 { Ok(()) } else { section(title, items, out) }
}

/// Text that shows as typed. What it has between backticks shows as code.
fn escaped(text: &str) -> String {
    let text = secrets::mask(text);
    let parts: Vec<_> = text.split('`').collect();
    let part = |(at, part): (usize, &&str)| match at % 2 == 1 {
        true if at + 1 < parts.len() && !part.is_empty() => code(part),
        unpaired => format!("{}{}", if unpaired { "\\`" } else { "" }, prose(part)),
    };
    parts.iter().enumerate().map(part).collect()
}

fn prose(text: &str) -> String {
    let special = |it: char| "\\*_[]<>&~|#@!$".contains(it);
    printable(text).chars().flat_map(|it| special(it).then_some('\\').into_iter().chain([it])).collect()
}

fn code(text: &str) -> String {
    let longest = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let (fence, padding) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{fence}{padding}{}{padding}{fence}", printable(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_users_text_stays_text() {
        assert_eq!(escaped("<b>[x](y) in `a_b`\n# `z"), "\\<b\\>\\[x\\](y) in `a_b`\\\\n\\# \\`z");
        assert_eq!(code("a`b.py:1"), "`` a`b.py:1 ``");
    }
}
