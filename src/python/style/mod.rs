//! Lays out what our edits touched as the repository's formatter and import sorter would. Nothing else is touched.

mod imports;
mod settings;
mod wrap;

use std::ops::Range;

use similar::{Algorithm, DiffOp};

pub use settings::{FileStyle, Styles};

use super::{Kind, Module};
use crate::splice;

/// `after`, which our edits made of the module `before`.
pub fn restyled(before: &Module, after: &str, style: &FileStyle) -> String {
    let after = without_loose_space(&before.text, after, true);
    let after = imports::arranged(before, Module::parse(&before.path, after.into()), style);
    let (old, new) = (lines(&before.text), lines(&after.text));
    let starts: Vec<_> = new.iter().map(|line| line.as_ptr().addr() - after.text.as_ptr().addr()).collect();
    let page = wrap::LineWrapper::new(before, style);
    let (mut text, mut copied) = (String::with_capacity(after.text.len()), 0);
    for (was, now) in changes(&old, &new) {
        for index in now.clone().filter(|&index| !is_in_string(&after, starts[index])) {
            let former = if was.len() == now.len() {
                was.start + index - now.start..was.start + index - now.start + 1
            } else {
                was.clone()
            };
            let Some((taken, laid_out)) = page.lay_out(&new, index, &old, former).filter(|it| it.0.start >= copied)
            else {
                continue;
            };
            text.extend(new[copied..taken.start].iter().copied());
            text += &laid_out;
            copied = taken.end;
        }
    }
    text.extend(new[copied..].iter().copied());
    // Lines are read without a grammar, which an f-string that holds its own quote can mislead.
    let is_broken = *text != *after.text && Module::parse(&after.path, text.as_str().into()).syntax_error.is_some();
    if is_broken { after.text.to_string() } else { text }
}

/// `after` without the spaces that our edits left at the ends of lines, or the blank lines that a deletion joined.
pub fn without_loose_space(before: &str, after: &str, is_python: bool) -> String {
    let (old, new) = (lines(before), lines(after));
    let is_blank = |line: &&&str| line.trim().is_empty();
    let has_loose_end = |line: &str| content(line).ends_with([' ', '\t']);
    let mut kept: Vec<_> = new.iter().map(|line| (*line).to_owned()).collect();
    for (was, now) in changes(&old, &new) {
        if !old[was].iter().any(|line| has_loose_end(line)) {
            for line in kept[now.clone()].iter_mut().filter(|line| has_loose_end(line)) {
                let end = content(line).len();
                line.replace_range(content(line).trim_end().len()..end, "");
            }
        }
        if is_python && now.is_empty() {
            let above = new[..now.start].iter().rev().take_while(is_blank).count();
            let below = new[now.start..].iter().take_while(is_blank).count();
            let opens_block = now.start == 0 || content(new[now.start - 1]).ends_with(':');
            let spare = if opens_block {
                below
            } else if now.start == new.len() {
                above
            } else {
                above.min(below)
            };
            let first = if opens_block { now.start } else { now.start - spare };
            kept[first..first + spare].iter_mut().for_each(String::clear);
        }
    }
    kept.concat()
}

fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

/// A line without its ending.
fn content(line: &str) -> &str {
    line.trim_end_matches(['\r', '\n'])
}

/// The lines that differ: where they were, and where they are.
fn changes(old: &[&str], new: &[&str]) -> impl Iterator<Item = (Range<usize>, Range<usize>)> + use<> {
    let operations = similar::capture_diff_slices(Algorithm::Myers, old, new).into_iter();
    operations.filter(|it| !matches!(it, DiffOp::Equal { .. })).map(|it| (it.old_range(), it.new_range()))
}

/// Whether the line at `offset` continues a string or, after a backslash, a statement.
fn is_in_string(module: &Module, offset: usize) -> bool {
    let start = splice::line_start(&module.text, offset);
    content(&module.text[..start]).ends_with('\\')
        || module.node_at(start).and_ancestors().any(|node| node.is(Kind::String) && node.start() < start)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::workspace::Workspace;

    fn expression() -> impl Strategy<Value = String> {
        let leaf = r#"[a-eя]{1,12}_|'[a-c ,(#я\]]{0,20}'|"""a', \) """|f'\{a\[1\]\}'|lambda a, b: a|a if b else c"#;
        leaf.prop_recursive(4, 24, 3, |inner| {
            let shapes =
                ["f(@)", "f(@).g(@)", "[@]", "(@,)", "a[@]", "a[@,]", "(@)", "{1: (@)}", "[(@) for a, b in c if d]"];
            (prop::collection::vec(inner, 1..4), prop::sample::select(shapes.to_vec()))
                .prop_map(|(items, shape)| shape.replace('@', &items.join(", ")))
        })
    }

    /// The kinds of its nodes, the text of its leaves, and whether each subscript has a comma, which makes it a tuple.
    fn meaning(text: &str) -> Vec<String> {
        let module = Module::parse("a.py", text.into());
        assert!(module.syntax_error.is_none(), "{text}");
        let describe = |node: crate::python::Node| match node.kind() {
            Kind::Subscript => format!(
                "{}",
                node.children().count() > 2 || node.text()[..node.text().len() - 1].trim_end().ends_with(',')
            ),
            kind => format!("{kind:?} {}", if node.first().is_none() { node.text() } else { "" }),
        };
        module.root().and_descendants().map(describe).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn breaking_a_line_keeps_its_meaning_and_its_comment(value in expression(), newline in "\r?\n", indent in "\t|    ") {
            let folder = tempfile::tempdir().unwrap();
            std::fs::write(folder.path().join("ruff.toml"), "line-length = 30").unwrap();
            let workspace = Workspace::open(folder.path()).unwrap();
            let file = |value: &str| format!("if a:{newline}{indent}x = {value}  # why{newline}");
            let style = Styles::default().of(&workspace, "a.py", &[]);
            let after = restyled(&Module::parse("a.py", file("1").into()), &file(&value), &style);
            prop_assert_eq!(meaning(&after), meaning(&file(&value)), "{}", after);
            prop_assert!(after.ends_with(&format!("  # why{newline}")), "{}", after);
        }
    }
}
