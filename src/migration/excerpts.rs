//! The code that a question is about, at each place that its answer would settle.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Finding, Migration, labels};
use crate::python::{Field, Kind, Module, Node};
use crate::question::{Question, Topic, UNNAMED_SQL};
use crate::secrets;

/// How many assignments are followed from a call to the value in question.
const DEPTH: usize = 3;
/// A longer statement that only uses the value is shown by its first line and those around the value.
const MOST_WHOLE_LINES: usize = 12;
const LINES_AROUND: usize = 1;

pub struct Excerpt {
    pub path: String,
    /// Whole and masked, each with its number.
    pub lines: Vec<(usize, String)>,
}

/// Reads each file once, however many places it has.
pub struct Excerpts<'a> {
    migration: &'a Migration,
    /// The code is about the question where it holds one of these, in any case.
    words: Vec<String>,
    subject: &'a str,
    masked: FxHashMap<&'a str, Vec<String>>,
}

impl<'a> Excerpts<'a> {
    pub fn about(migration: &'a Migration, question: &'a Question) -> Self {
        let words = match question.topic {
            Topic::KilledWrite => vec!["insert".to_owned(), "create".to_owned()],
            Topic::Totals => vec!["totals".to_owned()],
            // What has no name is known by how text is put together.
            Topic::SqlText | Topic::Percent if question.subject == UNNAMED_SQL => {
                [UNNAMED_SQL, ".join(", ".format(", "f\"", "f'", " + ", " += ", " % "].map(str::to_owned).into()
            }
            // A table or a column is seldom written with its database.
            _ if question.path.is_empty() => question.subject.rsplit('.').take(1).map(str::to_lowercase).collect(),
            _ => vec![question.subject.to_lowercase()],
        };
        Self { migration, words, subject: &question.subject, masked: FxHashMap::default() }
    }

    /// The call at `finding`, the assignments that give it the value, and its SQL files. `None` if none of them is
    /// about the question, as for a call that only waits for another on the same hook.
    pub fn at(&mut self, finding: &'a Finding) -> Option<Vec<Excerpt>> {
        let module = self.migration.code.module(&finding.usage.path)?;
        let site = labels::site(module, finding.usage.line)?;
        let mut nodes = self.sources(site);
        let mut excerpts: Vec<_> = nodes.iter().flat_map(|node| self.sql_files(*node)).collect();
        nodes.retain(|node| *node == site || self.is_about(&module.text[shown(*node)]));
        if excerpts.is_empty() && nodes.len() == 1 && !self.is_about(&module.text[shown(site)]) {
            return None;
        }
        nodes.extend(self.entries(module));
        let numbers = nodes.into_iter().flat_map(|node| self.telling_lines(node)).collect();
        excerpts.insert(0, self.excerpt(&module.path, numbers));
        Some(excerpts)
    }

    /// The call at `finding` alone.
    pub fn call(&mut self, finding: &'a Finding) -> Excerpt {
        let site = self.migration.code.module(&finding.usage.path).and_then(|it| labels::site(it, finding.usage.line));
        let last = site.map_or(finding.usage.line, |site| site.module.line_at(shown(site).end - 1));
        self.excerpt(&finding.usage.path, (finding.usage.line..=last).collect())
    }

    /// The lines of `path` that are about the question, if any are.
    pub fn in_file(&mut self, path: &'a str) -> Option<Excerpt> {
        let text = self.migration.workspace().text(path).ok()?;
        let about = (1..).zip(text.lines()).filter(|(_, line)| self.is_about(line));
        let numbers: BTreeSet<_> = about.map(|(number, _)| number).collect();
        (!numbers.is_empty()).then(|| self.excerpt(path, numbers))
    }

    /// The numbers of those lines of a statement that show the value.
    fn telling_lines(&self, node: Node) -> Vec<usize> {
        let (first, code) = (node.module.line_at(node.start()), &node.module.text[shown(node)]);
        let lines: Vec<_> = code.lines().map(|line| self.is_about(line)).collect();
        let gives_value = lines.first() == Some(&true) && !self.subject.is_empty();
        let is_whole = gives_value || lines.len() <= MOST_WHOLE_LINES || !lines.contains(&true);
        let is_near =
            |at: usize| lines[at.saturating_sub(LINES_AROUND)..lines.len().min(at + LINES_AROUND + 1)].contains(&true);
        (0..lines.len()).filter(|&at| is_whole || at == 0 || is_near(at)).map(|at| first + at).collect()
    }

    fn is_about(&self, code: &str) -> bool {
        let code = code.to_lowercase();
        self.words.iter().any(|word| code.contains(word))
    }

    /// `site`, and the statements that bind the names in it.
    fn sources(&self, site: Node<'a>) -> Vec<Node<'a>> {
        let (mut found, mut seen, mut followed) = (vec![site], FxHashSet::from_iter([site]), 0);
        for _ in 0..DEPTH {
            let inside = |node: &Node<'a>| {
                let end = shown(*node).end;
                node.and_descendants().take_while(move |part| part.start() < end)
            };
            let reads = found[followed..].iter().flat_map(inside).filter(|it| it.is(Kind::Identifier) && it.is_read());
            let statements: Vec<_> = reads.flat_map(Node::bindings).map(Node::statement).collect();
            followed = found.len();
            let is_value = |it: &Node| !matches!(it.kind(), Kind::Import | Kind::ImportFrom | Kind::With);
            found.extend(statements.into_iter().filter(|it| is_value(it) && seen.insert(*it)));
        }
        found
    }

    /// For `params.country`, each `"country": ...` of the file.
    fn entries(&self, module: &'a Module) -> Vec<Node<'a>> {
        let Some(key) = self.subject.strip_prefix("params.") else { return Vec::new() };
        let has_key = |pair: &Node| pair.get(Field::Key).and_then(Node::string).is_some_and(|its| its == key);
        module.root().and_descendants().filter(|node| node.is(Kind::Pair) && has_key(node)).collect()
    }

    fn sql_files(&mut self, node: Node<'a>) -> Vec<Excerpt> {
        let end = shown(node).end;
        let strings = node.and_descendants().take_while(|it| it.start() < end).filter(|it| it.is(Kind::String));
        let names = strings.filter_map(Node::string).filter(|name| name.ends_with(".sql"));
        let (workspace, mut excerpts) = (self.migration.workspace(), Vec::new());
        for name in names {
            let ending = format!("/{}", name.trim_start_matches(['.', '/']));
            for path in workspace.files().iter().filter(|path| path.ends_with(&ending) || **path == ending[1..]) {
                excerpts.extend(self.in_file(path));
            }
        }
        excerpts
    }

    fn excerpt(&mut self, path: &'a str, numbers: BTreeSet<usize>) -> Excerpt {
        let all = self.masked.entry(path).or_insert_with(|| {
            let text = self.migration.workspace().text(path).unwrap_or_default();
            secrets::mask_file(path, text.trim_start_matches('\u{feff}')).lines().map(str::to_owned).collect()
        });
        let lines = numbers.into_iter().filter_map(|number| Some((number, all.get(number - 1)?.clone())));
        Excerpt { path: path.to_owned(), lines: lines.collect() }
    }
}

/// All of a simple statement, and the head of one that has a body.
fn shown(node: Node) -> Range<usize> {
    let opener = if node.is(Kind::Decorated) { node.children().last().unwrap_or(node) } else { node };
    let body = opener.children().find(|child| child.is(Kind::Block));
    let head = body.map_or(node.text(), |body| node.module.text[node.start()..body.start()].trim_end());
    node.start()..node.start() + head.len().max(1)
}
