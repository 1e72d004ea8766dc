//! Arguments that move into a dict, with the comments that stood beside them.

use super::given::Given;
use crate::python::{Node, quoted};
use crate::splice;

/// A dict that would make its line longer than this is written one item to a line.
const LINE_WIDTH: usize = 100;

pub struct Item<'a> {
    text: String,
    /// The argument that it was.
    holder: Option<Node<'a>>,
}

impl<'a> Item<'a> {
    pub fn new(key: &str, value: &str, holder: Option<Node<'a>>, call: Node) -> Self {
        Self { text: format!("{}: {value}", quoted(key, call)), holder }
    }
}

/// A dict of `items` for the argument that stands where `place` does.
pub fn dict<'a>(given: &mut Given<'a>, items: &[Item<'a>], place: Node) -> String {
    let text = &*place.module.text;
    let (indentation, newline) = (splice::indentation(text, place.start()), splice::newline(text));
    let one_line = format!("{{{}}}", items.iter().map(|item| item.text.as_str()).collect::<Vec<_>>().join(", "));
    let opens_line = splice::line_start(text, place.start()) + indentation.len() == place.start();
    if !opens_line || items.len() == 1 && one_line.contains('\n') {
        return one_line;
    }
    let movable = |item: &Item<'a>| item.holder.filter(|_| items.len() > 1);
    let comments: Vec<_> = items
        .iter()
        .map(|item| movable(item).and_then(|holder| given.edit(Some(holder)).take_comment(holder)))
        .collect();
    let is_long = indentation.len() + "hook_params=,".len() + one_line.chars().count() > LINE_WIDTH;
    if !is_long && !one_line.contains('\n') && comments.iter().all(Option::is_none) {
        return one_line;
    }
    let step = if indentation.contains('\t') { "\t" } else { "    " };
    let line = |(Item { text, .. }, comment): (&Item, Option<&str>)| {
        // Indenting the lines of a long string would change it.
        let has_long_string = ["\"\"\"", "'''", "\\\n", "\\\r"].iter().any(|sign| text.contains(sign));
        let text = if has_long_string { text.clone() } else { text.replace('\n', &format!("\n{step}")) };
        format!("{newline}{indentation}{step}{text},{}", comment.unwrap_or_default())
    };
    format!("{{{}{newline}{indentation}}}", items.iter().zip(comments).map(line).collect::<String>())
}
