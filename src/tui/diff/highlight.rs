//! Says what kind of token each byte of a file belongs to.

use std::ops::Range;

use tree_sitter::{Node, Parser, Tree};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Highlight {
    Plain,
    Keyword,
    Function,
    Constant,
    String,
    Comment,
    SqlKeyword,
}

/// A syntax tree can take hundreds of bytes for each byte of text, so a larger file gets only its comments marked.
const MAX_PARSED_BYTES: usize = 2 << 20;

const SQL_OPENERS: &str = "alter create delete describe drop exchange insert optimize rename select show system \
    truncate update with";
const SQL_WORDS: &str = "add all and array as asc between by case cluster column database desc distinct else end \
    engine except exists final format from full group having if in inner interval into is join left like limit \
    materialized not null on or order outer over partition prewhere replace right set settings table tables then to \
    union using values view when where";

/// One token for each byte of `text`, right at least in the sorted ranges that are `wanted`.
///
/// Python also gives its tree. Edited and passed back as `earlier`, that makes the next version quick to parse.
pub fn tokens(
    path: &str,
    text: &str,
    earlier: Option<&Tree>,
    wanted: &[Range<usize>],
) -> (Vec<Highlight>, Option<Tree>) {
    let (mut tokens, mut tree) = (vec![Highlight::Plain; text.len()], None);
    match path.rsplit_once('.').map(|(_, extension)| extension) {
        Some("py") if text.len() <= MAX_PARSED_BYTES => {
            let mut parser = Parser::new();
            parser.set_language(&tree_sitter_python::LANGUAGE.into()).expect("the grammar matches tree-sitter");
            tree = parser.parse(text, earlier);
            tree.iter().for_each(|tree| python(tree, text, wanted, &mut tokens));
        }
        Some("sql") => {
            sql(text, &mut tokens);
            comment_lines(text, "--", &mut tokens);
        }
        _ => comment_lines(text, "#", &mut tokens),
    }
    (tokens, tree)
}

fn python(tree: &Tree, text: &str, wanted: &[Range<usize>], tokens: &mut [Highlight]) {
    let mut cursor = tree.walk();
    loop {
        let node = cursor.node();
        let next = wanted.get(wanted.partition_point(|range| range.end <= node.start_byte()));
        if next.is_some_and(|range| range.start < node.end_byte()) {
            paint(node, text, tokens);
            if cursor.goto_first_child() {
                continue;
            }
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
        }
    }
}

/// Parents are painted before their children, so the code inside an f-string ends up as code.
fn paint(node: Node, text: &str, tokens: &mut [Highlight]) {
    let range = node.byte_range();
    match node.kind() {
        "comment" => tokens[range].fill(Highlight::Comment),
        "integer" | "float" | "true" | "false" | "none" => tokens[range].fill(Highlight::Constant),
        "interpolation" => tokens[range].fill(Highlight::Plain),
        "string" => {
            tokens[range.clone()].fill(Highlight::String);
            let content = node.child(0).map_or(range.start, |quote| quote.end_byte())..range.end;
            if words(&text[content.clone()]).next().is_some_and(|(_, word)| is_one_of(SQL_OPENERS, word)) {
                sql(&text[content.clone()], &mut tokens[content]);
            }
        }
        "call" | "function_definition" | "class_definition" => {
            let named = node.child_by_field_name("function").or_else(|| node.child_by_field_name("name"));
            let name = named.map(|named| named.child_by_field_name("attribute").unwrap_or(named));
            if let Some(name) = name.filter(|name| name.kind() == "identifier") {
                tokens[name.byte_range()].fill(Highlight::Function);
            }
        }
        kind if !node.is_named() && kind.starts_with(char::is_alphabetic) => tokens[range].fill(Highlight::Keyword),
        _ => {}
    }
}

fn sql(text: &str, tokens: &mut [Highlight]) {
    if !text.trim().contains(char::is_whitespace) {
        return;
    }
    for (range, word) in words(text) {
        if is_one_of(SQL_OPENERS, word) || is_one_of(SQL_WORDS, word) {
            tokens[range].fill(Highlight::SqlKeyword);
        }
    }
}

fn comment_lines(text: &str, opener: &str, tokens: &mut [Highlight]) {
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        if line.trim_start().starts_with(opener) {
            tokens[start..start + line.len()].fill(Highlight::Comment);
        }
        start += line.len();
    }
}

fn is_one_of(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

fn words(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    pieces(text).map(|range| (range.clone(), &text[range])).filter(|(_, piece)| piece.starts_with(is_in_word))
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Cuts `text` into words, runs of spaces and single signs.
pub fn pieces(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = &text[start..];
        let first = rest.chars().next()?;
        let after = match first {
            ' ' => rest.trim_start_matches(' '),
            _ if is_in_word(first) => rest.trim_start_matches(is_in_word),
            _ => &rest[first.len_utf8()..],
        };
        let range = start..text.len() - after.len();
        start = range.end;
        Some(range)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn token_at(path: &str, text: &str, word: &str) -> Highlight {
        let at = text.find(word).unwrap();
        let wanted = at..at + word.len();
        tokens(path, text, None, &[wanted]).0[at]
    }

    #[test]
    fn sql_inside_python_is_highlighted_and_prose_is_not() {
        let text = "if ready:  # note\n    hook.run(f'select día FROM {table}', 'rows in all', 12)\n";
        let expected = [
            ("if", Highlight::Keyword),
            ("note", Highlight::Comment),
            ("hook", Highlight::Plain),
            ("run", Highlight::Function),
            ("select", Highlight::SqlKeyword),
            ("día", Highlight::String),
            ("FROM", Highlight::SqlKeyword),
            ("table", Highlight::Plain),
            ("all", Highlight::String),
            ("12", Highlight::Constant),
        ];
        for (word, token) in expected {
            assert_eq!(token_at("a.py", text, word), token, "{word}");
        }
    }

    #[test]
    fn a_huge_file_is_not_parsed() {
        let text = format!("if {}", "[".repeat(MAX_PARSED_BYTES));
        assert_eq!(token_at("a.py", &text, "if"), Highlight::Plain);
    }

    #[test]
    fn other_files_get_their_comments_and_keywords() {
        assert_eq!(token_at("a.sql", "-- select\nDROP TABLE t", "select"), Highlight::Comment);
        assert_eq!(token_at("a.sql", "-- select\nDROP TABLE t", "TABLE"), Highlight::SqlKeyword);
        assert_eq!(token_at(".env", "A=1\n # why", "why"), Highlight::Comment);
    }
}
