//! Breaks a line that our edits made too long, and joins one that they made short enough, at its brackets.

use std::cell::OnceCell;
use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::{FileStyle, content, is_in_string};
use crate::python::Module;
use crate::splice;

/// That of ruff and black.
const DEFAULT_WIDTH: usize = 88;
/// Past this, a file without settings is taken to have long lines by accident and not by habit.
const WIDEST_HABIT: usize = 160;
/// Brackets inside more than these are left on one line.
const MAX_DEPTH: usize = 12;

pub(super) struct LineWrapper<'a> {
    before: &'a Module,
    style: &'a FileStyle<'a>,
    width: OnceCell<usize>,
}

/// The parts of one line of code that stand outside all brackets, by position.
#[derive(Default)]
struct OuterParts {
    /// Those that open and close in it.
    brackets: Vec<Range<usize>>,
    commas: Vec<usize>,
    /// Where each `for` of a comprehension starts, and each `if` after one.
    clauses: Vec<usize>,
    /// At any depth.
    strings: Vec<Range<usize>>,
    /// Where the code ends and its comment, if any, starts.
    end: usize,
}

impl<'a> LineWrapper<'a> {
    pub fn new(before: &'a Module, style: &'a FileStyle<'a>) -> Self {
        Self { before, style, width: OnceCell::new() }
    }

    /// Without settings, a file whose author lets lines run on keeps doing so.
    fn width(&self) -> usize {
        let habit = || {
            let text = &*self.before.text;
            let could_break = |line: &&str| {
                OuterParts::read(line)
                    .is_some_and(|it| it.brackets.iter().any(|span| span.len() > 2) && it.end == line.len())
                    && !is_in_string(self.before, line.as_ptr().addr() - text.as_ptr().addr())
            };
            let long = text.lines().filter(|line| (DEFAULT_WIDTH + 1..=WIDEST_HABIT).contains(&line.width()));
            long.filter(could_break)
                .map(UnicodeWidthStr::width)
                .max()
                .map_or(DEFAULT_WIDTH, |widest| widest.next_multiple_of(20))
        };
        *self.width.get_or_init(|| self.style.line_length().unwrap_or_else(habit))
    }

    fn fits(&self, line: &str) -> bool {
        let is_pragma =
            |comment: &str| ["noqa", "type:", "pylint:", "pyright:"].iter().any(|it| comment.starts_with(it));
        let code = line.split_once("  # ").filter(|(_, comment)| is_pragma(comment)).map_or(line, |(code, _)| code);
        code.replace('\t', &" ".repeat(self.style.indent_width())).width() <= self.width()
    }

    /// What takes the place of some of the lines `new`, around the changed one at `index`. `former` are its old lines.
    pub fn lay_out(
        &self,
        new: &[&str],
        index: usize,
        old: &[&str],
        former: Range<usize>,
    ) -> Option<(Range<usize>, String)> {
        // The changed line may be inside the brackets, open them, or close them.
        let rejoined = [0, 1, -1].into_iter().find_map(|shift| {
            let body = index.checked_add_signed(shift)?;
            let had_to_break = !self.fits(&joined(old, former.start.checked_add_signed(shift)?)?);
            joined(new, body).filter(|_| had_to_break).map(|line| (body, line))
        });
        let (taken, line) = match rejoined {
            Some((body, line)) => (body - 1..body + 2, line),
            None => (index..index + 1, content(new[index]).to_owned()),
        };
        let line = self.requoted(line);
        let may_break = taken.len() > 1 || old[former].iter().all(|line| self.fits(content(line)));
        let mut lines = Vec::new();
        match as_import(&line).filter(|_| may_break && !self.fits(&line)) {
            Some(bracketed) => self.split(bracketed, &mut lines, 0),
            None if may_break && !self.fits(&line) => self.split(line, &mut lines, 0),
            None => lines.push(line),
        }
        let last = new[taken.end - 1];
        Some((taken, lines.join(splice::newline(&self.before.text)) + &last[content(last).len()..]))
    }

    /// Gives the strings that are ours the quote of the settings.
    fn requoted(&self, mut line: String) -> String {
        let Some(quote) = self.style.quote().map(String::from) else { return line };
        for string in OuterParts::read(&line).unwrap_or_default().strings {
            let (literal, inside) = (&line[string.clone()], &line[string.start + 1..string.end - 1]);
            if !inside.contains(['"', '\'', '\\']) && !self.before.text.contains(literal) {
                line.replace_range(string.clone(), &[&*quote, inside, &quote].concat());
            }
        }
        line
    }

    /// Breaks the first pair of brackets that does not fit together with what must follow it on its line.
    fn split(&self, line: String, lines: &mut Vec<String>, depth: usize) {
        let parts = OuterParts::read(&line).filter(|_| depth < MAX_DEPTH).unwrap_or_default();
        let pairs: Vec<_> = parts.brackets.iter().filter(|span| span.len() > 2).collect();
        let must_break = |&index: &usize| {
            let next_break = pairs.get(index + 1).map_or(line.len(), |next| next.start + 1);
            let body = line[pairs[index].start + 1..pairs[index].end - 1].trim_end();
            !self.fits(&line[..next_break]) || body.ends_with(',') && is_import(&line)
        };
        let Some(pair) = (0..pairs.len()).find(must_break).map(|index| pairs[index]) else { return lines.push(line) };
        let (head, body, tail) =
            (&line[..=pair.start], line[pair.start + 1..pair.end - 1].trim(), &line[pair.end - 1..]);
        let outer = splice::indentation(&line, 0).trim_start_matches('\u{feff}');
        let inner = format!("{outer}{}", step(if outer.is_empty() { &self.before.text } else { outer }, self.style));
        let follows_value = head[..pair.start].ends_with(|last: char| last.is_alphanumeric() || "_)]".contains(last));
        let items = OuterParts::read(body).unwrap_or_default();
        let is_collection =
            !follows_value && items.clauses.is_empty() && !(head.ends_with('(') && items.commas.is_empty());
        lines.push(head.to_owned());
        if !is_collection && !body.ends_with(',') && self.fits(&format!("{inner}{body}")) {
            lines.push(format!("{inner}{body}"));
        } else {
            let cuts = if items.clauses.is_empty() { &items.commas } else { &items.clauses };
            let comma = if items.clauses.is_empty() && (is_collection || !cuts.is_empty()) { "," } else { "" };
            let bounds: Vec<_> = [0].iter().chain(cuts).copied().chain([body.len()]).collect();
            for item in bounds.windows(2).map(|ends| body[ends[0]..ends[1]].trim_start_matches(',').trim()) {
                if !item.is_empty() {
                    self.split(format!("{inner}{item}{comma}"), lines, depth + 1);
                }
            }
        }
        self.split(format!("{outer}{tail}"), lines, depth + 1);
    }
}

/// One level of indentation, in the manner of `text`.
pub(super) fn step(text: &str, style: &FileStyle) -> String {
    if text.starts_with('\t') || text.contains("\n\t") { "\t".to_owned() } else { " ".repeat(style.indent_width()) }
}

fn is_import(line: &str) -> bool {
    line.trim_start_matches(['\u{feff}', ' ', '\t']).starts_with("from ") && line.contains(" import ")
}

/// With its names in brackets, where they can be broken.
fn as_import(line: &str) -> Option<String> {
    let end = OuterParts::read(line).filter(|_| is_import(line) && !line.contains(['(', '*', ';']))?.end;
    let (module, names) = line[..end].split_once(" import ")?;
    Some(format!("{module} import ({},){}", names.trim_end(), &line[end..]))
}

/// The line at `index` with its neighbours, if it is all that their brackets hold and no comma asks to keep it apart.
fn joined(lines: &[&str], index: usize) -> Option<String> {
    let [head, body, tail] = [index.checked_sub(1)?, index, index + 1].map(|at| lines.get(at).copied().map(content));
    let (head, body, tail) = (head?, body?.trim(), tail?.trim_start());
    let line = format!("{head}{body}{tail}");
    let pair = head.len().checked_sub(1)?..head.len() + body.len() + 1;
    let is_call = head.strip_suffix('(')?.ends_with(|last: char| last.is_alphanumeric() || "_)]".contains(last));
    let is_whole = OuterParts::read(body)?.end == body.len() && OuterParts::read(&line)?.brackets.contains(&pair);
    (is_call && is_whole && !body.ends_with(',')).then_some(line)
}

impl OuterParts {
    /// `None` for a line that ends inside a string, or that a backslash continues.
    fn read(text: &str) -> Option<Self> {
        let (bytes, mut line) = (text.as_bytes(), Self { end: text.len(), ..Self::default() });
        let (mut open, mut at, mut lambdas) = (Vec::new(), 0, 0_usize);
        while at < line.end {
            let opens_word = at == 0 || !bytes[at - 1].is_ascii_alphanumeric() && bytes[at - 1] != b'_';
            let is_word = |word: &str| opens_word && bytes[at..].starts_with(word.as_bytes());
            match bytes[at] {
                b'\\' => return None,
                b'#' => line.end = text[..at].trim_end().len(),
                b'"' | b'\'' => {
                    line.strings.push(at..string_end(bytes, at)?);
                    at = line.strings.last()?.end - 1;
                }
                b'(' | b'[' | b'{' => open.push(at),
                b')' | b']' | b'}' => {
                    line.brackets.extend(open.pop().filter(|_| open.is_empty()).map(|start| start..at + 1))
                }
                _ if !open.is_empty() => {}
                b',' if lambdas == 0 => line.commas.push(at),
                b':' => lambdas = lambdas.saturating_sub(1),
                _ if is_word("lambda ") || is_word("lambda:") => lambdas += 1,
                _ if at > 0 && (is_word("for ") || is_word("if ") && !line.clauses.is_empty()) => line.clauses.push(at),
                _ => {}
            }
            at += 1;
        }
        Some(line)
    }
}

fn string_end(bytes: &[u8], start: usize) -> Option<usize> {
    let triple = [bytes[start]; 3];
    let quote = if bytes[start..].starts_with(&triple) { &triple[..] } else { &triple[..1] };
    let mut at = start + quote.len();
    while !bytes.get(at..)?.starts_with(quote) {
        at += if *bytes.get(at)? == b'\\' { 2 } else { 1 };
    }
    Some(at + quote.len())
}
