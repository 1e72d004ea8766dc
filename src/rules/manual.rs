//! A use, made from a rewrite or from the reason why it has none.

use crate::catalogue::Rule;
use crate::python::{Module, Node};
use crate::splice::{lone_carriage_return, whole_line};
use crate::uses::{Tie, Use, Verdict};
use crate::wording::with_hidden_character;

/// Why there is no rewrite in either form, and what to do.
#[derive(Clone)]
pub struct Manual {
    pub reason: String,
    pub recipe: String,
}

pub fn manual<T>(reason: impl Into<String>, recipe: impl Into<String>) -> Result<T, Manual> {
    Err(Manual { reason: reason.into(), recipe: recipe.into() })
}

/// `path:line`, for a message.
pub fn place(node: Node) -> String {
    format!("{}:{}", node.module.path, node.line())
}

pub fn tie(node: Node) -> Tie {
    Tie { path: node.module.path.clone(), offset: node.start() }
}

/// The use at `site`: what `outcome` says and does, or why there is no rewrite.
pub fn use_at(site: Node, rule: Rule, outcome: Result<(String, Verdict), Manual>) -> Use {
    let (message, verdict) = outcome.unwrap_or_else(|Manual { reason, recipe }| (reason, Verdict::Manual { recipe }));
    Use::new(&site.module.path, site.line(), rule, message, verdict)
}

pub fn check_syntax(module: &Module) -> Result<(), Manual> {
    let Some(offset) = module.syntax_error else { return Ok(()) };
    if lone_carriage_return(&module.text) == Some(offset) {
        return manual(
            format!("the lines of {} end in a carriage return alone, so that file is not edited", module.path),
            "Save it with LF or CRLF line endings, then scan again.",
        );
    }
    let place = format!("{}:{}", module.path, module.line_at(offset));
    manual(
        format!("{place} is not valid Python, so that file is not edited"),
        with_hidden_character(
            &format!("Fix the syntax at {place}, then scan again."),
            whole_line(&module.text, offset),
        ),
    )
}
