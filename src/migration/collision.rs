//! Connections are found apart from code and dependencies, so two of them can claim the same text.

use super::{Finding, Kind};
use crate::uses::{Action, Verdict};

/// Makes both uses manual where an edit of a connection overlaps an edit of another kind. All are in one file.
pub(super) fn leave_to_user(in_file: &mut [Finding]) {
    if in_file.iter().all(|finding| finding.kind != Kind::Connection) {
        return;
    }
    let mut claims = Vec::new();
    for (index, Finding { usage, kind, .. }) in in_file.iter().enumerate() {
        for edit in usage.verdict.rewrite().iter().flat_map(|rewrite| &rewrite.edits) {
            if let (Action::Splice(splice), true) = (&edit.action, edit.path == usage.path) {
                claims.push((splice.range.start, splice.range.end, usize::from(*kind == Kind::Connection), index));
            }
        }
    }
    claims.sort_unstable();
    // For each side, the claim so far that ends last: its end, and its finding.
    let mut furthest = [(0, 0); 2];
    for (start, end, side, index) in claims {
        let (other_end, other) = furthest[1 - side];
        for colliding in [index, other].into_iter().filter(|_| start < other_end) {
            let usage = &mut in_file[colliding].usage;
            usage.message = "a connection is defined inside other text that has to change".to_owned();
            let recipe = "Move the connection's definition to a line of its own, then scan again.".to_owned();
            usage.verdict = Verdict::Manual { recipe };
        }
        furthest[side] = furthest[side].max((end, index));
    }
}
