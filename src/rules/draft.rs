//! A use while its rule works on it.

use std::collections::BTreeSet;

use super::context::Context;
use crate::catalogue::Rule;
use crate::python::{Kind, Node};
use crate::splice::Splice;
use crate::uses::{Action, Assumption, ConnectionId, Edit, Rewrite, Tie, Use, Verdict};

pub struct Finding<'a> {
    pub site: Node<'a>,
    pub found: Use,
}

/// Why there is no rewrite, and what to do.
pub struct Manual {
    reason: String,
    recipe: String,
}

/// What changes, in a sentence.
pub type Outcome<T = String> = Result<T, Manual>;

pub fn manual<T>(reason: impl Into<String>, recipe: impl Into<String>) -> Outcome<T> {
    Err(Manual { reason: reason.into(), recipe: recipe.into() })
}

/// A short name for an expression in a message. Anything longer may hold SQL or a secret.
pub fn label<'a>(node: Node<'a>, otherwise: &'a str) -> &'a str {
    let is_name = node.and_descendants().all(|part| matches!(part.kind(), Kind::Identifier | Kind::Attribute));
    if is_name && !node.text().contains('\n') { node.text() } else { otherwise }
}

/// `path:line`, for a message.
pub fn place(node: Node) -> String {
    format!("{}:{}", node.module.path, node.line())
}

pub struct Draft<'a, 'c> {
    pub context: &'c Context<'a>,
    pub site: Node<'a>,
    pub rule: Rule,
    pub connections: BTreeSet<ConnectionId>,
    edits: Vec<Edit>,
    assumptions: Vec<Assumption>,
    ties: Vec<Node<'a>>,
    edited: Vec<Node<'a>>,
    notes: Vec<(Rule, String)>,
    obstacle: Outcome<()>,
}

impl<'a, 'c> Draft<'a, 'c> {
    pub fn new(context: &'c Context<'a>, site: Node<'a>, rule: Rule) -> Self {
        let (connections, edits, assumptions, edited, notes) = Default::default();
        Self { context, site, rule, connections, edits, assumptions, ties: vec![site], edited, notes, obstacle: Ok(()) }
    }

    pub fn tie(&mut self, node: Node<'a>) {
        self.ties.push(node);
    }

    pub fn assume(&mut self, id: impl Into<String>, question: impl Into<String>) {
        self.assumptions.push(Assumption { id: id.into(), question: question.into() });
    }

    /// Counts this place under a further step of the checklist.
    pub fn note(&mut self, rule: Rule, message: impl Into<String>) {
        self.notes.push((rule, message.into()));
    }

    /// Overrules the rule's own outcome.
    pub fn refuse(&mut self, reason: impl Into<String>, recipe: impl Into<String>) {
        self.obstacle = manual(reason, recipe);
    }

    /// Makes the helper module at `path` define a function.
    pub fn define(&mut self, path: String, function: &'static str) {
        self.edits.push(Edit { path, action: Action::Define(function) });
    }

    pub fn act(&mut self, within: Node<'a>, action: Action) {
        self.edited.push(within);
        self.edits.push(Edit { path: within.module.path.clone(), action });
    }

    /// Edits the file that holds `within`.
    pub fn splice(&mut self, within: Node<'a>, splices: impl IntoIterator<Item = Splice>) {
        splices.into_iter().for_each(|splice| self.act(within, Action::Splice(splice)));
    }

    pub fn replace(&mut self, node: Node<'a>, text: impl Into<String>) {
        self.splice(node, [Splice::replace(node.range(), text)]);
    }

    pub fn edit_count(&self) -> usize {
        self.edits.len()
    }

    /// The splices from the edit numbered `first` on that leave `node` as it is.
    pub fn splices_outside(&self, node: Node, first: usize) -> Vec<Splice> {
        let outside = |edit: &Edit| match &edit.action {
            Action::Splice(splice) if edit.path != node.module.path || !node.range().contains(&splice.range.start) => {
                Some(splice.clone())
            }
            _ => None,
        };
        self.edits[first..].iter().filter_map(outside).collect()
    }

    pub fn finish(mut self, outcome: Outcome) -> Vec<Finding<'a>> {
        let checked = self.check_edited_files().and(self.obstacle);
        let outcome = outcome.and_then(|message| checked.map(|()| message));
        self.assumptions.sort();
        self.assumptions.dedup();
        let (message, verdict) = match outcome {
            Ok(message) => (message, Verdict::assuming(Rewrite { edits: self.edits }, self.assumptions)),
            Err(Manual { reason, recipe }) => {
                self.notes.clear();
                (reason, Verdict::Manual { recipe })
            }
        };
        let tie = |node: &Node| Tie { path: node.module.path.clone(), offset: node.start() };
        let site = self.site;
        let finding = |rule, message, verdict, ties| Finding {
            site,
            found: Use { ties, ..Use::new(&site.module.path, site.line(), rule, message, verdict) },
        };
        let mut main = finding(self.rule, message, verdict, self.ties.iter().map(tie).collect());
        main.found.connections = self.connections;
        let notes = self
            .notes
            .into_iter()
            .map(|(rule, message)| finding(rule, message, Verdict::Safe(Rewrite::default()), vec![tie(&site)]));
        std::iter::once(main).chain(notes).collect()
    }

    fn check_edited_files(&self) -> Outcome<()> {
        for module in self.edited.iter().chain([&self.site]).map(|node| node.module) {
            if let Some(offset) = module.syntax_error {
                let place = format!("{}:{}", module.path, module.line_at(offset));
                return manual(
                    format!("{place} is not valid Python, so that file is not edited"),
                    format!("Fix the syntax at {place}, then scan again."),
                );
            }
            if module.path != self.site.module.path && self.context.repository.options.exclude.is_match(&module.path) {
                return manual(
                    format!("the rewrite would edit {}, which is excluded", module.path),
                    "Stop excluding that file, or move this use by hand.",
                );
            }
        }
        Ok(())
    }
}
