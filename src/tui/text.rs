//! Text that is safe to put on a terminal, measured in columns.

use std::borrow::Cow;

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

const TAB_STOP: usize = 4;

/// What is drawn for a character at `column` that a terminal would obey or that would hide other text.
pub fn stand_in(character: char, column: usize) -> Option<String> {
    match character {
        '\t' => Some(" ".repeat(TAB_STOP - column % TAB_STOP)),
        '\0'..='\x1f' | '\x7f' => Some(format!("^{}", (character as u8 ^ 0x40) as char)),
        '\u{80}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
            Some(format!("<U+{:04X}>", character as u32))
        }
        _ => None,
    }
}

/// One line of anybody's text, with every control character shown and not obeyed.
pub fn visible(text: &str) -> Cow<'_, str> {
    if text.chars().all(|character| stand_in(character, 0).is_none()) {
        return text.into();
    }
    let (mut shown, mut column) = (String::new(), 0);
    for character in text.chars() {
        let piece = stand_in(character, column).unwrap_or_else(|| character.to_string());
        column += piece.width();
        shown.push_str(&piece);
    }
    shown.into()
}

pub fn span(text: impl AsRef<str>, style: Style) -> Span<'static> {
    Span::styled(visible(text.as_ref()).into_owned(), style)
}

/// How many of `characters` fit in `width` columns, counted in bytes.
pub fn fitting(characters: impl Iterator<Item = char>, width: usize) -> usize {
    let mut used = 0;
    let fits = |character: &char| {
        used += character.width().unwrap_or(0);
        used <= width
    };
    characters.take_while(fits).map(char::len_utf8).sum()
}

/// Where to break `text` so that its first row has at most `width` columns: after a space if one is near the end, or
/// else after a sign that parts two names.
pub fn break_within(text: &str, width: usize) -> usize {
    let fits = fitting(text.chars(), width);
    if fits == text.len() || text[fits..].starts_with(' ') {
        return fits;
    }
    let after_last = |signs: &[char]| {
        text[..fits].rfind(signs).map(|sign| sign + 1).filter(|&at| text[..at].trim_end().width() > width / 3)
    };
    after_last(&[' ']).or_else(|| after_last(&['(', '[', '{', ',', '=', '.', '/', ':'])).unwrap_or(fits)
}

/// A path in at most `width` columns. Its start goes first, since its end tells files apart.
pub fn path_within(path: &str, width: usize) -> String {
    let path = visible(path);
    if path.width() <= width {
        return path.into_owned();
    }
    format!("…{}", &path[path.len() - fitting(path.chars().rev(), width.saturating_sub(1))..])
}

/// A line of `width` columns with `right` against its right edge. `left` is cut to make room.
pub fn spread(left: Vec<Span<'static>>, right: Vec<Span<'static>>, width: usize) -> Line<'static> {
    let mut room = width.saturating_sub(right.iter().map(Span::width).sum());
    let mut spans = Vec::new();
    let mut remaining = left.iter().map(Span::width).sum::<usize>();
    for span in left {
        if remaining > room && span.width() >= room {
            let kept = &span.content[..fitting(span.content.chars(), room.saturating_sub(1))];
            let cut = Span::styled(format!("{kept}{}", if room > 0 { "…" } else { "" }), span.style);
            room = room.saturating_sub(cut.width());
            spans.push(cut);
            break;
        }
        remaining -= span.width();
        room -= span.width();
        spans.push(span);
    }
    spans.push(Span::raw(" ".repeat(room)));
    spans.extend(right);
    Line::from(spans)
}

/// As `spread`, but `right` is left out where it would cut `left`.
pub fn spread_if_room(left: Vec<Span<'static>>, right: Span<'static>, width: usize) -> Line<'static> {
    let has_room = left.iter().map(Span::width).sum::<usize>() + right.width() <= width;
    spread(left, Vec::from_iter(has_room.then_some(right)), width)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::tui::theme::PLAIN;

    #[test]
    fn escape_sequences_and_direction_overrides_are_shown() {
        assert_eq!(visible("a\x1b]0;x\x07\u{9b}\u{202e}"), "a^[]0;x^G<U+009B><U+202E>");
    }

    #[test]
    fn tabs_stop_by_column_and_not_by_character() {
        assert_eq!(visible("表\tx\ty"), "表  x   y");
    }

    #[test]
    fn code_with_no_space_breaks_between_two_names() {
        let code = "from airflow.providers.common.sql.operators.sql";
        assert_eq!(&code[..break_within(code, 27)], "from airflow.providers.");
    }

    #[test]
    fn a_long_path_keeps_its_end() {
        assert_eq!(path_within("dags/загрузка/订单.py", 9), "…/订单.py");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_spread_line_fills_its_width_exactly(left in prop::collection::vec("[a я表\t\x1b]{0,12}", 0..4), width in 2..40usize) {
            let line = spread(left.iter().map(|text| span(text, PLAIN)).collect(), vec![span("ok", PLAIN)], width);
            prop_assert_eq!(line.width(), width);
            prop_assert!(!line.to_string().contains(char::is_control));
        }
    }
}
