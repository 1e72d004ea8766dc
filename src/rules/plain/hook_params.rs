//! The dict through which alone a task's database and settings reach the provider's hook, with the comments that stood
//! beside and above the arguments that move into it.

use crate::python::{CallEdit, Kind, Node, opens_line, quoted};
use crate::splice::{self, Splice};

/// An argument as the new call must spell it.
pub struct Moved<'a> {
    pub text: String,
    /// The `name=value` in the call that it replaces. An inherited argument has none.
    pub keyword: Option<Node<'a>>,
}

/// `settings`, with more items.
pub fn with_items<'a>(settings: Option<Moved<'a>>, items: Vec<String>) -> Option<Moved<'a>> {
    let Some(Moved { text, keyword }) = settings else {
        return (!items.is_empty()).then(|| Moved { text: format!("{{{}}}", items.join(", ")), keyword: None });
    };
    let text = match keyword.and_then(|keyword| keyword.children().last()).filter(|value| value.is(Kind::Dict)) {
        _ if items.is_empty() => text,
        Some(dict) => {
            let mut edit = CallEdit::new(dict);
            items.into_iter().for_each(|item| edit.add(None, item));
            edit.into_text()
        }
        None => format!("{{**{text}, {}}}", items.join(", ")),
    };
    Some(Moved { text, keyword })
}

/// Writes `hook_params` in place of the first of the arguments, and removes the others.
pub fn write<'a>(edit: &mut CallEdit<'a>, call: Node<'a>, items: &[(&str, Moved<'a>)], dropped: Option<Node<'a>>) {
    let mut keywords: Vec<_> = items.iter().filter_map(|(_, moved)| moved.keyword).chain(dropped).collect();
    keywords.sort_by_key(|keyword| keyword.start());
    keywords.dedup();
    let place = keywords.first().copied().filter(|_| !items.is_empty());
    keywords.into_iter().filter(|keyword| Some(*keyword) != place).for_each(|keyword| edit.remove(keyword));
    if items.is_empty() {
        return;
    }
    let near = place.filter(|place| place.and_descendants().any(Node::is_string)).unwrap_or(call);
    let lines: Vec<_> =
        items.iter().map(|(key, it)| (format!("{}: {}", quoted(key, near), it.text), it.keyword)).collect();
    let dict = dict(edit, &lines, place.or(call.written_arguments().pop()).unwrap_or(call));
    let item = edit.item("hook_params", &dict);
    match place {
        Some(place) => edit.splice(Splice::replace(place.range(), item)),
        None => edit.add(None, item),
    }
}

/// A dict of `items` for the argument that stands where `place` does.
fn dict<'a>(edit: &mut CallEdit<'a>, items: &[(String, Option<Node<'a>>)], place: Node) -> String {
    let one_line = format!("{{{}}}", items.iter().map(|(text, _)| text.as_str()).collect::<Vec<_>>().join(", "));
    let text = &*place.module.text;
    if !opens_line(text, place.start()) || items.len() == 1 && one_line.contains('\n') {
        return one_line;
    }
    let (indentation, newline) = (splice::indentation(text, place.start()), splice::newline(text));
    let step = if indentation.contains('\t') { "\t" } else { "    " };
    let line_break = format!("{newline}{indentation}{step}");
    let (mut lines, mut has_comments) = (String::new(), false);
    for (text, keyword) in items {
        // A lone item takes the place of its argument, and the comments around that still fit.
        let (above, beside) = match keyword.filter(|_| items.len() > 1) {
            Some(keyword) => (edit.take_comments_above(keyword), edit.take_comment(keyword)),
            None => (Vec::new(), None),
        };
        has_comments |= !above.is_empty() || beside.is_some();
        lines.extend(above.into_iter().flat_map(|comment| [&line_break, comment]));
        // Indenting the lines of a long string would change it.
        let has_long_string = ["\"\"\"", "'''", "\\\n", "\\\r"].iter().any(|sign| text.contains(sign));
        let text = if has_long_string { text.clone() } else { text.replace('\n', &format!("\n{step}")) };
        lines += &format!("{line_break}{text},{}", beside.unwrap_or_default());
    }
    if has_comments || one_line.contains('\n') { format!("{{{lines}{newline}{indentation}}}") } else { one_line }
}
