//! `clickshift explain`

use std::io::Write;

use anyhow::{Context, Result};

use super::{Outcome, Output};
use crate::catalogue::Rule;
use crate::migration::Step;
use crate::question::Topic;

#[derive(clap::Args)]
pub struct ExplainArguments {
    /// The id of a rule or a question, as `check` prints it, or the number of a step
    rule: Option<String>,
}

pub fn run(arguments: &ExplainArguments, out: &mut Output) -> Result<Outcome> {
    let Some(name) = &arguments.rule else {
        for step in (1..).map_while(Step::numbered) {
            out.heading(&format!("{:>2} {}", step.number, step.title))?;
            list_rules(&step, out)?;
        }
        out.heading("Questions")?;
        Topic::ALL.iter().try_for_each(|topic| writeln!(out, "     {:<26} {}", topic.id(), topic.title()))?;
        return Ok(Outcome::Done);
    };
    if let Some(step) = name.parse().ok().and_then(Step::numbered) {
        out.heading(&format!("Step {}: {}", step.number, step.title))?;
        writeln!(out, "\n{}\n", step.explanation)?;
        list_rules(&step, out)?;
    } else if let Some(topic) = Topic::of_id(name) {
        out.heading(&format!("{}: {}", topic.id(), topic.title()))?;
        writeln!(out, "\n{}", topic.explanation())?;
    } else {
        // The questions about a connection's definition are on the page of its rule.
        let is_about_connection =
            name.contains(':') && (name.starts_with("connection-") || name.starts_with("edit-ignored"));
        let rule =
            Rule::all().into_iter().find(|rule| rule.id == if is_about_connection { "connection" } else { name });
        let rule = rule
            .with_context(|| format!("there is no rule, step or question `{name}`: `clickshift explain` lists them"))?;
        out.heading(&format!("{} (step {}): {}", rule.id, rule.step(), rule.title()))?;
        writeln!(out, "\n{}", rule.explanation())?;
    }
    Ok(Outcome::Done)
}

fn list_rules(step: &Step, out: &mut Output) -> Result<()> {
    for rule in Rule::all().into_iter().filter(|rule| rule.step() == step.number) {
        writeln!(out, "     {:<26} {}", rule.id, rule.title())?;
    }
    Ok(())
}
