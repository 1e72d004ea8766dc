//! Steps 2 and 3, and what the migration asks of the scan for connections.

use std::collections::BTreeSet;

use super::{Dismissal, Key, Migration, Step, StepState};
use crate::connections::{self, Standing};
use crate::uses::{Assumption, Use, Verdict};
use crate::wording::some_of;
use crate::workspace::Workspace;

/// A permission for one person's own file, which is therefore never recorded for the team. The path follows.
const EDIT_IGNORED: &str = "edit-ignored:";

pub(super) fn is_personal(assumption: &Assumption) -> bool {
    assumption.id.starts_with(EDIT_IGNORED)
}

/// The uses of step 3. A file that git ignores is edited only on request, because no undo can bring it back.
pub(super) fn uses(scan: &connections::ConnectionScan, workspace: &Workspace) -> Vec<Use> {
    let mut uses: Vec<_> = scan.uses().cloned().collect();
    for Use { path, verdict, .. } in uses.iter_mut().filter(|usage| workspace.is_git_ignored(&usage.path)) {
        if let Some(rewrite) = verdict.rewrite() {
            let question =
                format!("May {path} be edited? Git ignores it, so the edit is not committed and cannot be undone.");
            let permission = Assumption { id: format!("{EDIT_IGNORED}{path}"), question };
            *verdict = Verdict::Review(rewrite.clone(), [verdict.assumptions(), &[permission]].concat());
        }
    }
    uses
}

impl Migration {
    pub(super) fn judge_reach(&self, step: &mut Step) {
        self.judge_each(step, connections::Connection::http_reachable, |standing, ids| match standing {
            Standing::Todo => format!("The last test of {ids} failed: `clickshift connections test` says why."),
            _ => format!("Not tested yet: {ids}. Run `clickshift connections test`."),
        });
    }

    pub(super) fn is_switched(&self, connection: &connections::Connection) -> Standing {
        let switches = self.connection(&connection.id).map_or(&[][..], |it| &it.switches);
        let is_set_aside = !switches.is_empty() && switches.iter().all(|&index| self.changes[index].dismissed);
        let confirmation = self.config.dismissed.get(&Key::connection(&connection.id));
        match connection.switched() {
            Standing::Unknown if matches!(confirmation, Some(Dismissal::Confirmed(_))) => Standing::Done,
            Standing::Todo if is_set_aside => Standing::Done,
            standing => standing,
        }
    }

    pub(super) fn judge_switch(&self, step: &mut Step) {
        self.judge_each(
            step,
            |it| self.is_switched(it),
            |standing, ids| match standing {
                Standing::Todo => format!("Still to switch: {ids}."),
                _ => format!(
                    "No file here shows the present form of {ids}: `clickshift connections list` says what to do."
                ),
            },
        );
    }

    /// A step is as far as the connection that lags most.
    fn judge_each(
        &self,
        step: &mut Step,
        standing: impl Fn(&connections::Connection) -> Standing,
        note: impl Fn(Standing, String) -> String,
    ) {
        let all = &self.definitions.connections;
        if all.is_empty() {
            step.state = StepState::Unknown;
            step.notes.push("No connection is defined or named here.".to_owned());
        }
        for (lag, state) in [(Standing::Unknown, StepState::Unknown), (Standing::Todo, StepState::Todo)] {
            let ids: BTreeSet<_> =
                all.iter().filter(|it| standing(it) == lag).map(|it| format!("`{}`", it.id)).collect();
            if !ids.is_empty() {
                step.state = if step.counts.total() > 0 { StepState::Todo } else { state };
                step.notes.push(note(lag, some_of(ids.into_iter())));
            }
        }
    }
}
