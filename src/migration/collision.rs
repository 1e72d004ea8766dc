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
    for (index, finding) in in_file.iter().enumerate() {
        claims.extend(finding.usage.splices().map(|splice| (splice, index)));
    }
    for action in in_file.iter().flat_map(|finding| finding.usage.actions()) {
        if let Action::Withdraw(withdrawn) = action {
            claims.retain(|(splice, _)| *splice != withdrawn);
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
