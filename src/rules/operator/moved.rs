//! Arguments that move into a dict, with the comments that stood beside and above them.

use super::given::Given;
use crate::python::{Node, opens_line, quoted};
use crate::splice;

/// A dict that would make its line longer than this is written one item to a line.
const LINE_WIDTH: usize = 100;

pub struct Item<'a> {
    text: String,
    /// The argument that it was.
    holder: Option<Node<'a>>,
}

impl<'a> Item<'a> {
    pub fn new(key: &str, value: &str, holder: Option<Node<'a>>, near: Node) -> Self {
        Self { text: format!("{}: {value}", quoted(key, near)), holder }
    }
}

pub fn on_one_line(items: &[Item]) -> String {
    format!("{{{}}}", items.iter().map(|item| item.text.as_str()).collect::<Vec<_>>().join(", "))
}

/// A dict of `items` for the argument that stands where `place` does.
pub fn dict<'a>(given: &mut Given<'a>, items: &[Item<'a>], place: Node) -> String {
    let (text, one_line) = (&*place.module.text, on_one_line(items));
    if !opens_line(text, place.start()) || place == given.call || items.len() == 1 && one_line.contains('\n') {
        return one_line;
    }
    let (indentation, newline) = (splice::indentation(text, place.start()), splice::newline(text));
    let step = if indentation.contains('\t') { "\t" } else { "    " };
    let line_break = format!("{newline}{indentation}{step}");
    let (mut lines, mut has_comments) = (String::new(), false);
    for Item { text, holder } in items {
        // A lone item takes the place of its argument, and the comments around that still fit.
        let (above, beside) = match holder.filter(|_| items.len() > 1) {
            Some(holder) => {
                let edit = given.edit(Some(holder));
                (edit.take_comments_above(holder), edit.take_comment(holder))
            }
            None => (Vec::new(), None),
        };
        has_comments |= !above.is_empty() || beside.is_some();
        lines.extend(above.into_iter().flat_map(|comment| [&line_break, comment]));
        // Indenting the lines of a long string would change it.
        let has_long_string = ["\"\"\"", "'''", "\\\n", "\\\r"].iter().any(|sign| text.contains(sign));
        let text = if has_long_string { text.clone() } else { text.replace('\n', &format!("\n{step}")) };
        lines += &format!("{line_break}{text},{}", beside.unwrap_or_default());
    }
    let is_long = indentation.len() + "hook_params=,".len() + one_line.chars().count() > LINE_WIDTH;
    if is_long || has_comments || one_line.contains('\n') {
        format!("{{{lines}{newline}{indentation}}}")
    } else {
        one_line
    }
}
