//! Step 1: whether the provider can be installed, and what `apply` does when it cannot.

use memchr::memmem;
use rayon::prelude::*;

use super::{Migration, Step, StepState};
use crate::dependencies::{Blocker, MINIMUM_AIRFLOW, PROVIDER, ReleaseNumber};
use crate::workspace::FileKind;

const UNDECLARED_LEGACY: &str = "The code imports modules of the plugin's 0.x, which cannot be installed beside the \
     provider. Move all of it, and change the packages in the same deploy.";

impl Migration {
    /// Why `apply` refuses until `Options::airflow` names a version that the provider supports.
    pub fn refusal(&self) -> Option<String> {
        if self.named_airflow.is_some() {
            return self.named_too_old();
        }
        let blocker = self.main_blocker()?;
        Some(format!(
            "{blocker}. The migrated code could not be imported there. Change that line, or name the Airflow that \
             the code will run on, as in --airflow {MINIMUM_AIRFLOW}, and deploy that change first."
        ))
    }

    /// Of the lines that rule out the provider, the one to name: Airflow's own version, if that is one.
    pub fn main_blocker(&self) -> Option<&Blocker> {
        let blockers = &self.dependencies.blockers;
        blockers.iter().find(|blocker| blocker.is_airflow).or(blockers.first())
    }

    /// The Airflow that must be deployed before our commits, because the files still pin an older one.
    pub(super) fn upgrade(&self) -> Option<ReleaseNumber> {
        let is_pinned_low = self.dependencies.blockers.iter().any(|blocker| blocker.is_airflow);
        is_pinned_low.then(|| self.named_airflow.unwrap_or(MINIMUM_AIRFLOW).max(MINIMUM_AIRFLOW))
    }

    pub(super) fn install_notices(&self) -> Vec<String> {
        if self.findings.is_empty() {
            return Vec::new();
        }
        let notice = || {
            format!(
                "No file says which Airflow runs here; the provider needs {MINIMUM_AIRFLOW} or later. --airflow VERSION names it."
            )
        };
        let mut notices = self.dependencies.constrained_installs.clone();
        notices.extend((!self.knows_airflow()).then(notice));
        notices.extend(self.dependencies.has_undeclared_legacy.then(|| UNDECLARED_LEGACY.to_owned()));
        let needs_bridge = || self.findings.iter().any(|finding| finding.usage.is_for_bridge());
        notices.extend(self.dependencies.unbounded_connect.clone().filter(|_| needs_bridge()));
        notices
    }

    pub(super) fn judge_prerequisites(&self, step: &mut Step) {
        step.notes.extend(self.named_too_old());
        step.notes.extend(self.dependencies.blockers.iter().map(ToString::to_string));
        if !step.notes.is_empty() {
            // An old Airflow is no fault in a repository that has nothing to migrate.
            step.state = if self.concerns_clickhouse() { StepState::Blocked } else { StepState::Unknown };
        } else if step.state == StepState::Done {
            step.notes.extend((!self.knows_airflow()).then(|| "No file says which Airflow runs here.".to_owned()));
            step.notes
                .extend((!self.dependencies.declares_provider()).then(|| format!("No file declares {PROVIDER}.")));
            if !step.notes.is_empty() {
                step.state = StepState::Unknown;
            }
        }
    }

    fn named_too_old(&self) -> Option<String> {
        let version = self.named_airflow.filter(|version| *version < MINIMUM_AIRFLOW)?;
        Some(format!("Airflow {version} is too old: the provider needs {MINIMUM_AIRFLOW} or later."))
    }

    fn knows_airflow(&self) -> bool {
        self.named_airflow.is_some() || !self.dependencies.airflow.is_empty()
    }

    fn concerns_clickhouse(&self) -> bool {
        let mentions = |path: &String| {
            let bytes = FileKind::is_python(path).then(|| self.workspace.searchable(path).ok()).flatten();
            bytes.is_some_and(|bytes| memmem::find(&bytes.to_ascii_lowercase(), b"clickhouse").is_some())
        };
        !self.findings.is_empty()
            || self.dependencies.declares_provider()
            || self.workspace.files().par_iter().any(mentions)
    }
}
