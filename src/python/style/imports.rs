//! Puts new imports in their place among imports that were sorted. Others stay as the edits left them.

use std::cmp::Reverse;
use std::ops::Range;

use super::FileStyle;
use crate::python::{Field, Import, Kind, Module, Node, opens_line};
use crate::splice::{self, Splice};

/// Import statements with nothing but comments and blank lines between them.
struct ImportBlock<'m> {
    /// Whole lines, from the first statement to the last.
    range: Range<usize>,
    entries: Vec<ImportLine>,
    text: &'m str,
}

#[derive(Clone)]
struct ImportLine {
    module: String,
    /// What follows the `import` of a `from`.
    names: Vec<String>,
    comments_above: String,
    /// Whole lines.
    text: String,
    /// Where those start in the file.
    start: usize,
}

pub(super) fn arranged(before: &Module, after: Module, style: &FileStyle) -> Module {
    let (old, new) = (runs(before), runs(&after));
    let is_tidy = |run: &ImportBlock| laid_out(run.entries.clone(), style) == run.text;
    let mut splices = Vec::new();
    for (index, run) in new.iter().enumerate().filter(|(_, run)| old.iter().all(|former| former.text != run.text)) {
        let former = if old.len() == new.len() { &old[index..=index] } else { &old[..] };
        let is_new = |entry: &ImportLine| former.iter().flat_map(|run| &run.entries).all(|it| it.text != entry.text);
        if former.iter().all(is_tidy) {
            let text = laid_out(regrouped(&run.entries, is_new, style), style);
            splices.extend((text != run.text).then(|| Splice::replace(run.range.clone(), text)));
        } else {
            let paragraphs = run.entries.chunk_by(|above, below| above.start + above.text.len() == below.start);
            splices.extend(paragraphs.filter_map(|paragraph| in_alphabetical_order(paragraph, is_new)));
        }
    }
    match splice::apply(&after.text, &splices) {
        Ok(text) if !splices.is_empty() => Module::parse(&after.path, text.into()),
        _ => after,
    }
}

/// For lines that are sorted by hand, and not into isort's sections.
fn in_alphabetical_order(lines: &[ImportLine], is_new: impl Fn(&ImportLine) -> bool) -> Option<Splice> {
    let key = |line: &&ImportLine| (line.module != "__future__", !line.names.is_empty(), natural(&line.module));
    let old: Vec<_> = lines.iter().filter(|line| !is_new(line)).collect();
    // What a star brings depends on the order, and tools disagree on where relative imports go.
    let is_pinned = |line: &ImportLine| line.text.contains('*') || line.module.starts_with('.');
    if old.len() < 2 || !old.iter().map(key).is_sorted() || lines.iter().any(is_pinned) {
        return None;
    }
    let mut sorted: Vec<_> = lines.iter().collect();
    sorted.sort_by_cached_key(key);
    let text: String = sorted.iter().map(|line| line.text.as_str()).collect();
    Some(Splice::replace(lines[0].start..lines[0].start + text.len(), text))
}

fn runs(module: &Module) -> Vec<ImportBlock<'_>> {
    let text = &*module.text;
    let is_alone = |statement: &Node| {
        let rest = &text[statement.end()..splice::next_line_start(text, statement.end())];
        opens_line(text, statement.start()) && rest.ends_with('\n') && !rest.trim_start().starts_with([';', '\\'])
    };
    let is_import =
        |it: &Node| matches!(it.kind(), Kind::Import | Kind::ImportFrom | Kind::FutureImport) && is_alone(it);
    let mut blocks: Vec<_> = module.import_statements().map(Node::parent).collect();
    blocks.sort_by_key(|block| block.start());
    blocks.dedup();
    let mut found = Vec::new();
    for statements in blocks.into_iter().map(|block| block.children().collect::<Vec<_>>()) {
        for run in statements.split(|statement| !is_import(statement)).filter(|run| !run.is_empty()) {
            let start = splice::line_start(text, run[0].start());
            let (mut end, mut entries) = (start, Vec::new());
            for &statement in run {
                let (first, previous) = (splice::line_start(text, statement.start()), end);
                end = splice::next_line_start(text, statement.end());
                let comments = text[previous..first].split_inclusive('\n').filter(|line| !line.trim().is_empty());
                entries.push(ImportLine::new(statement, comments.collect(), first..end));
            }
            found.push(ImportBlock { range: start..end, entries, text: &text[start..end] });
        }
    }
    // Past such a comment the order is the author's.
    found.retain(|run| !run.text.contains("isort:"));
    found.sort_by_key(|run| run.range.start);
    found
}

impl ImportLine {
    fn new(statement: Node, comments_above: String, lines: Range<usize>) -> Self {
        let items = || Import::of_statement(statement).map(|import| import.item.text().to_owned()).collect();
        let (module, names) = match statement.kind() {
            Kind::Import => {
                (Import::of_statement(statement).next().map(|it| it.module).unwrap_or_default(), Vec::new())
            }
            Kind::FutureImport => ("__future__".to_owned(), vec![String::new()]),
            _ => (statement.text_of(Field::ModuleName).to_owned(), items()),
        };
        Self { module, names, comments_above, start: lines.start, text: statement.module.text[lines].to_owned() }
    }

    /// One line for each name if it had that, since a comma at the end keeps a formatter from joining them.
    fn with_names(&self, names: Vec<String>, style: &FileStyle) -> Self {
        let (indentation, newline) = (splice::indentation(&self.text, 0), splice::newline(&self.text));
        let listed = match self.text.trim_end().strip_suffix(')').is_some_and(|it| it.trim_end().ends_with(',')) {
            true => {
                let step = super::wrap::step(&self.text, style);
                let lines: String = names.iter().map(|name| format!("{indentation}{step}{name},{newline}")).collect();
                format!("({newline}{lines}{indentation})")
            }
            false => names.join(", "),
        };
        Self { text: format!("{indentation}from {} import {listed}{newline}", self.module), names, ..self.clone() }
    }
}

/// New names join those of their module, in order; a name with `as` has a statement of its own.
fn regrouped(entries: &[ImportLine], is_new: impl Fn(&ImportLine) -> bool, style: &FileStyle) -> Vec<ImportLine> {
    let can_move = |it: &ImportLine| !it.names.is_empty() && !it.text.contains(['#', '*']) && it.module != "__future__";
    let is_touched = |entry: &ImportLine| entries.iter().any(|it| it.module == entry.module && is_new(it));
    let (mut moving, mut result): (Vec<_>, Vec<_>) =
        entries.iter().cloned().partition(|it| can_move(it) && is_touched(it));
    moving.sort_by(|a, b| a.module.cmp(&b.module));
    let keeps_aliases = style.flag("combine-as-imports").unwrap_or(false);
    let is_apart =
        |name: &String| style.flag("force-single-line").unwrap_or(false) || !keeps_aliases && name.contains(" as ");
    for same in moving.chunk_by(|a, b| a.module == b.module) {
        let mut names: Vec<_> = same.iter().flat_map(|entry| entry.names.clone()).collect();
        names.sort_by_key(|name| name_key(name, style));
        names.dedup();
        let (apart, together): (Vec<_>, Vec<_>) = names.into_iter().partition(is_apart);
        let lists =
            (!together.is_empty()).then_some(together).into_iter().chain(apart.into_iter().map(|name| vec![name]));
        let mut comments: String = same.iter().map(|entry| entry.comments_above.as_str()).collect();
        for names in lists {
            let model = same.iter().find(|entry| entry.names.contains(&names[0])).unwrap_or(&same[0]);
            result.push(ImportLine { comments_above: std::mem::take(&mut comments), ..model.with_names(names, style) });
        }
    }
    result
}

fn laid_out(mut entries: Vec<ImportLine>, style: &FileStyle) -> String {
    let is_mixed = style.flag("force-sort-within-sections").unwrap_or(false);
    let from_first = style.flag("from-first").unwrap_or(false);
    entries.sort_by_cached_key(|ImportLine { module, names, .. }| {
        let (is_from, name) = (!names.is_empty(), module.trim_start_matches('.'));
        let kind = !is_mixed && is_from != from_first;
        let first = names.first().map(|name| name_key(name, style));
        (style.section(module).0, kind, Reverse(module.len() - name.len()), natural(name), name.to_owned(), first)
    });
    let (mut text, mut section) = (String::new(), None);
    for entry in entries {
        let (own, is_set_off) = style.section(&entry.module);
        if section.replace(own).is_some_and(|last| last != own && is_set_off || !entry.comments_above.is_empty()) {
            text += splice::newline(&entry.text);
        }
        text.extend([entry.comments_above, entry.text]);
    }
    text
}

/// Constants, then classes, then the rest.
fn name_key(item: &str, style: &FileStyle) -> (u8, Vec<(String, u64)>, String) {
    let name = item.split(' ').next().unwrap_or_default();
    let kind = match name.starts_with(char::is_uppercase) {
        _ if style.flag("order-by-type") == Some(false) => 0,
        _ if name.len() > 1 && !name.contains(char::is_lowercase) => 0,
        true => 1,
        false => 2,
    };
    (kind, natural(name), item.to_owned())
}

/// Sorts without regard to case, and `s3` before `s10`.
fn natural(name: &str) -> Vec<(String, u64)> {
    let parts = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
    let part = |bytes: &[u8]| match String::from_utf8_lossy(bytes).to_ascii_lowercase() {
        text if let Ok(number) = text.parse() => ("0".to_owned(), number),
        text => (text, 0),
    };
    parts.map(part).collect()
}
