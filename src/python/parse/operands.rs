//! Takes a shape apart at its brackets, since the arguments of a long call repeat more often than the call does.

use std::ops::Range;

use super::shapes::Shape;
use super::{Field, FlatNode, Kind};

/// In a shape, the first byte of a name, a string, a bracket, a number, `True`, `False` and `None`.
const OPERAND_STARTS: &[u8] = b"af\"([{0TFN";

/// The arguments, items, keys and values in the outermost brackets of `shape` that are not just a name.
/// A wrong guess does no harm, because `is_slot` and `expression` check each against the grammar.
pub(super) fn operands(shape: &[u8]) -> Vec<Range<usize>> {
    let (mut found, mut in_group) = (Vec::new(), Vec::new());
    let (mut depth, mut start, mut is_plain) = (0_usize, 0, false);
    for (at, &byte) in shape.iter().enumerate() {
        let previous = at.checked_sub(1).map_or(b' ', |before| shape[before]);
        let is_lone_equals = || !b"=!<>:".contains(&previous) && shape.get(at + 1) != Some(&b'=');
        match byte {
            b'(' | b'[' | b'{' => {
                depth += 1;
                if depth == 1 {
                    // After a name or a quote, a square bracket is an index and a brace is part of an f-string.
                    (start, is_plain) = (at + 1, byte == b'(' || !b"a\"})]".contains(&previous));
                }
            }
            b',' | b':' | b'=' | b')' | b']' | b'}' if depth == 1 && (byte != b'=' || is_lone_equals()) => {
                let operand = shape[start..at].trim_ascii();
                if operand != b"a" && operand.first().is_some_and(|first| OPERAND_STARTS.contains(first)) {
                    let first = at - shape[start..at].trim_ascii_start().len();
                    in_group.push(first..first + operand.len());
                }
                start = at + 1;
                if matches!(byte, b')' | b']' | b'}') {
                    found.extend(in_group.drain(..).filter(|_| is_plain));
                    depth = 0;
                }
            }
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            b'f' | b'l' if depth == 1 => {
                is_plain &= !shape[at..].starts_with(b"for") && !shape[at..].starts_with(b"lambda")
            }
            _ => {}
        }
    }
    found
}

/// `shape` with a name in the place of each operand.
pub(super) fn without(shape: &[u8], operands: &[Range<usize>]) -> Shape {
    let (mut outer, mut copied) = (Shape::with_capacity(shape.len()), 0);
    for operand in operands {
        outer.copy(shape, copied..operand.start);
        outer.push(b'a', operand.start, operand.end);
        copied = operand.end;
    }
    outer.copy(shape, copied..shape.len());
    outer
}

/// Whether any expression could stand where this name does.
pub(super) fn is_slot(name: &FlatNode, parent: &FlatNode) -> bool {
    match parent.kind {
        Kind::ArgumentList | Kind::List | Kind::Pair | Kind::Parenthesized | Kind::Set | Kind::Tuple => true,
        Kind::Keyword | Kind::DefaultParameter | Kind::TypedDefaultParameter => name.field == Field::Value,
        _ => false,
    }
}

/// Where the expression starts among the nodes of an operand, unless the operand is more than one expression.
pub(super) fn expression(nodes: &[FlatNode]) -> Option<usize> {
    let [module, statement, expression, ..] = nodes else { return None };
    let is_whole = statement.kind == Kind::ExpressionStatement && expression.end == module.end;
    let binds = matches!(expression.kind, Kind::Assignment | Kind::AugmentedAssignment | Kind::AsPattern);
    (is_whole && !binds).then_some(2)
}
