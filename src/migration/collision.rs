//! Each use is rewritten without regard to the others, so two of them can claim the same text.

use super::Finding;
use crate::splice::Splice;
use crate::uses::{Action, Verdict};

/// Makes both uses manual where their edits overlap, as when one task is built in an argument that another moves.
pub(super) fn leave_to_user(in_file: &mut [Finding]) {
    for index in colliding(in_file) {
        let usage = &mut in_file[index].usage;
        usage.message = "two uses here would change the same text".to_owned();
        let recipe = "Move the inner one to a line of its own, then scan again.".to_owned();
        usage.verdict = Verdict::Manual { recipe };
    }
}

fn colliding(in_file: &[Finding]) -> Vec<usize> {
    let mut claims: Vec<(&Splice, usize)> = Vec::new();
    for (index, Finding { usage, .. }) in in_file.iter().enumerate() {
        for edit in usage.verdict.rewrite().iter().flat_map(|rewrite| &rewrite.edits) {
            if let (Action::Splice(splice), true) = (&edit.action, edit.path == usage.path) {
                claims.push((splice, index));
            }
        }
    }
    claims.sort_unstable_by_key(|(splice, _)| (splice.range.start, splice.range.end));
    let (mut found, mut furthest) = (Vec::new(), None::<(&Splice, usize)>);
    for (splice, index) in claims {
        if let Some((_, other)) = furthest.filter(|(other, _)| splice.range.start < other.range.end && *other != splice)
        {
            found.extend([other, index]);
        }
        furthest = furthest.filter(|(other, _)| other.range.end >= splice.range.end).or(Some((splice, index)));
    }
    found
}
