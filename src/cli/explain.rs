//! `clickshift explain`

use std::io::Write;

use anyhow::{Context, Result};

use super::{Outcome, Output};
use crate::catalogue::Rule;
use crate::migration::Step;

#[derive(clap::Args)]
pub struct Arguments {
    /// A rule's id, as `check` prints it, or the number of a step
    rule: Option<String>,
}

pub fn run(arguments: &Arguments, out: &mut Output) -> Result<Outcome> {
    let Some(name) = &arguments.rule else {
        for step in (1..).map_while(Step::numbered) {
            out.heading(&format!("{:>2} {}", step.number, step.title))?;
            list_rules(&step, out)?;
        }
        return Ok(Outcome::Done);
    };
    if let Some(step) = name.parse().ok().and_then(Step::numbered) {
        out.heading(&format!("Step {}: {}", step.number, step.title))?;
        writeln!(out, "\n{}\n", step.explanation)?;
        list_rules(&step, out)?;
    } else {
        let rule = Rule::all().into_iter().find(|rule| rule.id == name);
        let rule =
            rule.with_context(|| format!("there is no rule or step `{name}`: `clickshift explain` lists them"))?;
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
