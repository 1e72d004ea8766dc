//! Changes the items of a call, a dict or an import in the layout and quotes that the file already has.

use std::ops::Range;

use super::quoted;
use super::syntax::{Field, Kind, Node};
use crate::splice::{self, Splice};

/// Whether only indentation precedes byte `offset` on its line.
pub fn opens_line(text: &str, offset: usize) -> bool {
    splice::line_start(text, offset) + splice::indentation(text, offset).len() == offset
}

/// Pending changes to a comma-separated list.
pub struct CallEdit<'a> {
    list: Node<'a>,
    items: Vec<Node<'a>>,
    removed: Vec<Node<'a>>,
    /// The comments that have moved elsewhere, with the space that goes with them.
    taken_comments: Vec<Range<usize>>,
    added: Vec<(Option<Node<'a>>, String)>,
    splices: Vec<Splice>,
}

impl<'a> CallEdit<'a> {
    /// For a call, or for the node whose children are the items.
    pub fn new(node: Node<'a>) -> Self {
        let list = node.get(Field::Arguments).unwrap_or(node);
        let items = list.children().filter(|item| item.role() != Field::ModuleName).collect();
        Self { list, items, removed: Vec::new(), taken_comments: Vec::new(), added: Vec::new(), splices: Vec::new() }
    }

    pub fn splice(&mut self, splice: Splice) {
        self.splices.push(splice);
    }

    /// Gives an item the keyword or key `name`, whether or not it had one.
    pub fn name(&mut self, item: Node<'a>, name: &str) {
        self.splices.push(match (item.kind(), item.first()) {
            (Kind::Keyword, Some(keyword)) => Splice::replace(keyword.range(), name),
            (Kind::Pair, Some(key)) => Splice::replace(key.range(), quoted(name, item)),
            _ => Splice::insert(item.start(), format!("{name}=")),
        });
    }

    pub fn remove(&mut self, item: Node<'a>) {
        self.removed.push(item);
    }

    /// Removes the comment beside an item that has its line to itself, and returns it with the space before it.
    pub fn take_comment(&mut self, item: Node<'a>) -> Option<&'a str> {
        let start = self.comma_end(item).unwrap_or(item.end());
        let rest = start..self.line_break(item).and(self.free_line_end(start))?;
        let comment = Some(&self.text()[rest.clone()]).filter(|rest| rest.contains('#'))?;
        self.taken_comments.push(rest);
        Some(comment)
    }

    /// Removes the lines of comment directly above an item that opens its line, and returns them.
    pub fn take_comments_above(&mut self, item: Node<'a>) -> Vec<&'a str> {
        let text = self.text();
        let previous = self.items.iter().rfind(|previous| previous.start() < item.start());
        let from = previous.map_or(self.list.start(), |previous| previous.end());
        let end = splice::line_start(text, item.start());
        let (mut start, mut comments) = (end, Vec::new());
        for comment in self.list.module.comments_in(from..item.start()).iter().rev() {
            let touches = splice::next_line_start(text, comment.start) == start;
            if !touches || !opens_line(text, comment.start) || !opens_line(text, item.start()) {
                break;
            }
            start = splice::line_start(text, comment.start);
            comments.insert(0, text[comment.clone()].trim_end());
        }
        self.taken_comments.extend((start < end).then_some(start..end));
        comments
    }

    /// Adds an item after `anchor`, or by default last but before any `**`.
    pub fn add(&mut self, anchor: Option<Node<'a>>, text: String) {
        self.added.push((anchor, text));
    }

    /// `name=value`, or `"name": value` in a dict.
    pub fn item(&self, name: &str, value: &str) -> String {
        match self.list.kind() {
            Kind::Dict => format!("{}: {value}", quoted(name, self.list)),
            _ => {
                let keywords = || self.items.iter().filter(|item| item.is(Kind::Keyword));
                let is_spaced = |item: &&Node| item.text()[item.text_of(Field::Name).len()..].starts_with(" = ");
                let spaced = keywords().filter(is_spaced).count() * 2 > keywords().count();
                format!("{name}{}{value}", if spaced { " = " } else { "=" })
            }
        }
    }

    pub fn finish(mut self) -> Vec<Splice> {
        let kept: Vec<_> = self.items.iter().copied().filter(|item| !self.removed.contains(item)).collect();
        let is_spread = |item: Node| {
            item.is(Kind::DictSplat)
                || item.is(Kind::DictSplatPattern)
                || item.first().is_some_and(|inner| inner.is(Kind::DictSplatPattern))
        };
        let last_plain = kept.iter().copied().rfind(|&item| !is_spread(item));
        let mut groups: Vec<(Option<Node>, Vec<String>)> = Vec::new();
        for (anchor, text) in std::mem::take(&mut self.added) {
            let anchor = anchor.filter(|anchor| kept.contains(anchor)).or(last_plain);
            match groups.iter_mut().find(|(known, _)| *known == anchor) {
                Some((_, texts)) => texts.push(text),
                None => groups.push((anchor, vec![text])),
            }
        }
        for (anchor, texts) in groups {
            match (anchor, kept.first()) {
                (Some(anchor), _) => self.insert_after(anchor, &texts),
                (None, Some(first)) => {
                    let separator =
                        self.line_break(*first).map_or(", ".to_owned(), |line_break| format!(",{line_break}"));
                    self.splices.push(Splice::insert(first.start(), texts.join(&separator) + &separator));
                }
                (None, None) => self.splices.push(Splice::insert(self.list.start() + 1, texts.join(", "))),
            }
        }
        let runs = self.items.split(|item| kept.contains(item)).filter(|run| !run.is_empty());
        let deletions: Vec<_> = runs.map(|run| self.deletion(run)).collect();
        let is_left =
            |comment: &&Range<usize>| !deletions.iter().any(|deletion| deletion.range.contains(&comment.start));
        self.splices.extend(self.taken_comments.iter().filter(is_left).cloned().map(Splice::delete));
        self.splices.extend(deletions);
        self.splices
    }

    /// The list as it reads after the changes.
    pub fn into_text(self) -> String {
        let (list, start) = (self.list, self.list.start());
        let inside =
            |splice: Splice| Splice::replace(splice.range.start - start..splice.range.end - start, splice.text);
        let splices: Vec<_> = self.finish().into_iter().map(inside).collect();
        splice::apply(list.text(), &splices).expect("the changes of one list do not overlap")
    }

    fn text(&self) -> &'a str {
        &self.list.module.text
    }

    /// The line ending and indentation before `item`, if it opens its line.
    fn line_break(&self, item: Node) -> Option<String> {
        let (text, start) = (self.text(), item.start());
        opens_line(text, start).then(|| format!("{}{}", splice::newline(text), splice::indentation(text, start)))
    }

    /// Where the comma after `item` ends, if it has one.
    fn comma_end(&self, item: Node) -> Option<usize> {
        let limit =
            self.items.iter().find(|next| next.start() > item.start()).map_or(self.list.end(), |next| next.start());
        let is_code = |at: &usize| self.list.module.comments_in(*at..at + 1).is_empty();
        self.text()[item.end()..limit].match_indices(',').map(|(at, _)| item.end() + at).find(is_code).map(|at| at + 1)
    }

    /// The end of the line, before its line ending, if only a comment follows `offset` there.
    fn free_line_end(&self, offset: usize) -> Option<usize> {
        let rest = self.text()[offset..splice::next_line_start(self.text(), offset)].trim_end_matches(['\r', '\n']);
        (rest.trim().is_empty() || rest.trim_start().starts_with('#')).then_some(offset + rest.len())
    }

    fn insert_after(&mut self, anchor: Node<'a>, texts: &[String]) {
        let comma = self.comma_end(anchor);
        let line_break = self.line_break(anchor).or_else(|| {
            let next = self.items.iter().find(|next| next.start() > anchor.start())?;
            self.line_break(*next)
        });
        let each =
            |prefix: &str, suffix: &str| texts.iter().map(|text| format!("{prefix}{text}{suffix}")).collect::<String>();
        match (line_break, self.free_line_end(comma.unwrap_or(anchor.end())), comma) {
            (Some(line_break), Some(end), Some(_)) => self.splices.push(Splice::insert(end, each(&line_break, ","))),
            (Some(line_break), Some(end), None) if end > anchor.end() => {
                let lines = format!("{line_break}{}", texts.join(&format!(",{line_break}")));
                self.splices.extend([Splice::insert(anchor.end(), ","), Splice::insert(end, lines)]);
            }
            (Some(line_break), _, None) => {
                self.splices.push(Splice::insert(anchor.end(), each(&format!(",{line_break}"), "")))
            }
            _ => self.splices.push(Splice::insert(anchor.end(), each(", ", ""))),
        }
    }

    /// Deletes neighbouring items and one comma for each. The comments between and after them stay.
    fn deletion(&self, run: &[Node<'a>]) -> Splice {
        let (text, first, last) = (self.text(), run[0], run[run.len() - 1]);
        let previous = self.items.iter().rfind(|item| item.start() < first.start());
        let next = self.items.iter().find(|item| item.start() > last.start());
        let end = self.comma_end(last).unwrap_or(last.end());
        let is_taken = |at: usize| self.taken_comments.iter().any(|comment| comment.contains(&at));
        let continues_line = |previous: &&Node| {
            let between = &text[previous.end()..first.start()];
            !between.contains('\n') || between.contains('\\') && !between.contains('#')
        };
        let range: Range<usize> = match (previous.filter(continues_line), next, self.free_line_end(end)) {
            (Some(previous), None, _) => previous.end()..last.end(),
            (_, _, Some(line_end)) if self.line_break(first).is_some() => {
                match text[end..line_end].find('#').filter(|_| !is_taken(end)) {
                    Some(comment) => first.start()..end + comment,
                    None => splice::line_start(text, first.start())..splice::next_line_start(text, line_end),
                }
            }
            (_, Some(next), None) => first.start()..next.start(),
            _ if self.line_break(first).is_some() => first.start()..end,
            _ => text[..first.start()].trim_end_matches(' ').len()..end,
        };
        let (indentation, newline) = (splice::indentation(text, first.start()), splice::newline(text));
        let is_whole_lines = range.start < first.start() && text[range.clone()].ends_with('\n');
        // A comment inside an item goes wherever its value has moved to.
        let comments = self.list.module.comments_in(range.clone()).iter().filter(|comment| {
            !is_taken(comment.start) && !run.iter().any(|item| item.range().contains(&comment.start))
        });
        let keep = |comment: &Range<usize>| match text[comment.clone()].trim_end() {
            comment if is_whole_lines => format!("{indentation}{comment}{newline}"),
            comment => format!("{comment}{newline}{indentation}"),
        };
        Splice::replace(range, comments.map(keep).collect::<String>())
    }
}
