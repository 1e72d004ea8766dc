//! A tree that is put together from shapes must be the one that tree-sitter gives for the whole text.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::assembly::from_shapes;
use super::{Kind, grammar, parse};

const ATOMS: &[&str] = &[
    "rows",
    "_",
    "type",
    "match",
    "print",
    "имя",
    "None",
    "7",
    "1_000",
    "0x1f",
    "2.5",
    "1e-3",
    ".5j",
    "...",
    "''",
    "'a#b'",
    r#""it's""#,
    r"'a\'b\\'",
    r"r'\\'",
    r"rb'\d'",
    "'''a\n'b''\n'''",
    "'' \"a\"",
    "'a\\\nb'",
    r"f'\N{DASH}'",
    r"rf'{a}\''",
    "f'{{a}}'",
    r"f'\{a}'",
];
const EXPRESSIONS: &[&str] = &[
    "@.name",
    "@(@,~key=@)",
    "@(*@, **@)",
    "@[@:@]",
    "(~@~)",
    "[@,~@,~]",
    "{@:~@}",
    "(@ +~@)",
    "@ ** -@",
    "(@ is not @)",
    "(lambda a, b=1: @)",
    "(@ if @ else @)",
    "[@ for a in @~if @]",
    "(a := @)",
    "f'''a{ @ }b'''",
    "f'''{ @!r:>{width}}'''",
    "f'''{ @ = }'''",
    "(await @)",
    "@ \\\n        % @",
];
const SIMPLE: &[&str] = &[
    "@",
    "a = @",
    "a.b[0], c = @",
    "a: int = @",
    "a //= @",
    "return @",
    "del a; assert @",
    "import a.b as c",
    "from ..a import (~b,~c as d)",
    "from __future__ import annotations",
    "from a import *",
    "raise @ from None",
    "pass",
    "if @: a = @",
    "class A: pass",
];
/// Each line that ends in a colon gets a block.
const COMPOUND: &[&str] = &[
    "if @:",
    "if @:\nelif @:\nelse:",
    "if @: a\nelse:",
    "for a, b in @:\nelse:",
    "while @:",
    "match @:\n\tcase [1, *_] | A(b='c') if @:\n\tcase {'a': b.c}: pass\n\tcase _:",
    "with @ as a, @:",
    "async with @:",
    "try:\nexcept (A, B) as a:\nexcept:\nelse:\nfinally:",
    "def a(b, /, c: int = @, *d, **e) -> A:",
    "$a.b(@)\n$c\nasync def a():",
    "$a\nclass A(B, c=@):",
];
/// What may stand between two atoms, whether or not that is valid.
const LINKS: &[&str] = &[".", "=", ":", "-", "**", "==", ":=", ",", "if a else", "or", "not in", ""];
const ENCLOSURES: &[&str] = &["@", "a(@)", "a[@]", "{ @ }", "f'''{ @ }'''", "if @ : pass", "def a(@): pass"];
const IN_BRACKETS: [&str; 4] = ["", " ", "\n            ", "  # why\n            "];
const AFTER_LINE: [&str; 7] = ["\n", "\n", "\n\n", "  # why\n", "\n# why\n", "\n    # why\n", " \n\t\t\t# why\n"];

/// Writes Python as a list of numbers dictates, so that a failure shrinks.
struct PythonGenerator {
    choices: std::vec::IntoIter<usize>,
    indent: &'static str,
}

impl PythonGenerator {
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.choices.next().unwrap_or(0) % options.len()]
    }

    fn fill(&mut self, template: &str, depth: usize) -> String {
        let mut piece = |character| match character {
            '@' if depth > 2 || self.pick(&[true, false]) => format!("({})", self.pick(ATOMS)),
            '@' => {
                let expression = self.pick(EXPRESSIONS);
                self.fill(expression, depth + 1)
            }
            '~' => format!(" {}", self.pick(&IN_BRACKETS)),
            '$' => "@".to_owned(),
            other => other.to_string(),
        };
        template.chars().map(&mut piece).collect()
    }

    fn block(&mut self, depth: usize) -> String {
        let mut text = String::new();
        for _ in 0..self.pick(&[1, 2, 3]) {
            let kinds = if depth < 3 { self.pick(&[SIMPLE, COMPOUND]) } else { SIMPLE };
            for line in self.pick(kinds).lines() {
                let (line, depth) = line.strip_prefix('\t').map_or((line, depth), |case| (case, depth + 1));
                text += &(self.indent.repeat(depth) + &self.fill(line, 0) + self.pick(&AFTER_LINE));
                if line.ends_with(':') && !line.starts_with("match") {
                    text += &self.block(depth + 1);
                }
            }
        }
        text
    }
}

fn programs() -> impl Strategy<Value = String> {
    let layout =
        (select(&["  ", "    ", "\t"][..]), select(&["\n", "\r\n"][..]), select(&["", "\u{feff}", "\n# a\n"][..]));
    (prop::collection::vec(0..1000_usize, 0..150), layout).prop_map(|(choices, (indent, ending, opening))| {
        let text = PythonGenerator { choices: choices.into_iter(), indent }.block(0);
        format!("{opening}{text}").replace('\n', ending)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn valid_python_is_put_together_from_shapes(text in programs()) {
        let (assembled, whole) = (from_shapes(text.as_bytes()), grammar::parse(text.as_bytes()));
        prop_assert!(assembled.is_some());
        // The grammar alone stumbles over a line inside brackets that is indented less than its block.
        prop_assume!(!whole.is_repaired);
        prop_assert_eq!(assembled, Some(whole));
    }

    #[test]
    fn a_gap_is_dropped_only_where_it_means_nothing(
        first in select(ATOMS),
        rest in prop::collection::vec((" ?", select(LINKS), " ?", select(ATOMS)), 1..3),
        enclosure in select(ENCLOSURES),
    ) {
        let rest: String = rest.iter().flat_map(|(before, link, after, atom)| [before, *link, after, *atom]).collect();
        let text = enclosure.replace('@', &format!("{first}{rest}"));
        let (assembled, whole) = (from_shapes(text.as_bytes()), grammar::parse(text.as_bytes()));
        prop_assert!(assembled.is_none_or(|assembled| assembled == whole), "{:?}", text);
    }

    #[test]
    fn damaged_python_is_read_alike_or_parsed_whole(
        text in programs(),
        place: prop::sample::Index,
        piece in "[ \t\n'\"(){}:=,.#@a1\\\\]{0,2}",
        length in 0..3_usize,
    ) {
        let start = text.floor_char_boundary(place.index(text.len()));
        let damaged = [&text[..start], &piece, &text[text.floor_char_boundary(start + length)..]].concat();
        let whole = grammar::parse(damaged.as_bytes());
        if let Some(assembled) = from_shapes(damaged.as_bytes()).filter(|_| !whole.is_repaired) {
            prop_assert_eq!(assembled, whole, "{:?}", damaged);
        }
    }
}

#[test]
fn an_odd_file_is_parsed_whole() {
    for text in ["  a\n", "a\n\x0c\nb\n", "if a:\n        b\n    c\n", "a = (\n", ""] {
        assert_eq!(from_shapes(text.as_bytes()), None, "{text:?}");
        assert_eq!(parse(text.as_bytes()), grammar::parse(text.as_bytes()));
    }
}

#[test]
fn a_raw_string_of_escapes_keeps_its_content() {
    let text = br"r'\\'";
    let content = grammar::parse(text).nodes.into_iter().find(|node| node.kind == Kind::StringContent);
    assert_eq!(content.map(|node| node.start..node.end), Some(2..4));
}

#[test]
fn a_missing_line_break_is_an_error() {
    for text in ["from a.b import ClickHouse Operator\nc = 1\n", "from a.b import ClickHouse\\\nOperator\n\nc = 1\n"] {
        assert!(parse(text.as_bytes()).syntax_error.is_some(), "{text:?}");
    }
}
