//! The two steps around a deploy in which code and connection have to change at one moment.

use super::{DeployStep, Deployment, names, run, say};
use crate::formats::shell;
use crate::migration::message::trailer;
use crate::migration::run_book::in_code;
use crate::rules::is_bridge;
use crate::workspace::FileKind;

/// `pause` lists only the DAGs that were running, so one that was paused on purpose is not woken.
const PAUSED: &str = "~/clickshift-paused-dags.txt";

impl Deployment<'_> {
    /// The step that pauses, which gets this `number`, and the step that unpauses.
    pub(super) fn pause(&self, ids: &[&str], number: usize) -> Option<(DeployStep, DeployStep)> {
        if ids.is_empty() {
            return None;
        }
        let dags = if ids.contains(&trailer::ANY_CONNECTION) { self.dags_of_code() } else { self.dags_on(ids) };
        let (mut pause, mut unpause) = (Vec::new(), Vec::new());
        if !dags.ids.is_empty() {
            let patterns: Vec<_> = dags.ids.iter().map(|id| regex::escape(id)).collect();
            let pattern = shell::quote(&format!("^({})$", patterns.join("|")));
            pause.push(run(format!(
                "airflow dags pause --treat-dag-id-as-regex -y -o plain {pattern} | tee -a {PAUSED}"
            )));
            unpause.push(run(format!(
                "awk '$2 ~ /^(True|False)$/ {{print $1}}' {PAUSED} | xargs -r -n 1 airflow dags unpause && rm {PAUSED}"
            )));
        }
        if dags.ids.is_empty() || !dags.unnamed_in.is_empty() {
            let files = if dags.unnamed_in.is_empty() { "the changed files".into() } else { in_code(&dags.unnamed_in) };
            pause.push(say(format!("Pause the DAGs of {files} by hand, since their ids are not written out.")));
            unpause.push(say("Unpause the DAGs that you paused by hand."));
        }
        if ids.contains(&trailer::ANY_CONNECTION) {
            let files = self.commits.files(|commit| commit.opened().any(|id| id == trailer::ANY_CONNECTION));
            let code: Vec<_> = files.into_iter().filter(|path| FileKind::is_python(path) && !is_bridge(path)).collect();
            pause.push(say(format!(
                "Some code in {} works out its connection id as it runs. If each id that it can take serves both packages \
                 by now, you need neither pause nor switch.",
                in_code(&code)
            )));
        }
        let way_around =
            if ids.contains(&trailer::ANY_CONNECTION) { "" } else { ". To avoid this, apply with `--split twin`" };
        let pause = DeployStep {
            title: format!("Pause the DAGs that use {}, and let their tasks end{way_around}", names(ids)),
            actions: pause,
            dags: Some(dags.clone()),
            check: vec![say("Airflow shows them as paused, with no task queued or running.")],
            way_back: unpause.clone(),
            ..DeployStep::default()
        };
        let unpause = DeployStep {
            title: "Unpause the DAGs".to_owned(),
            actions: unpause,
            dags: Some(dags),
            check: vec![say("The next run of each succeeds.")],
            way_back: vec![say(format!("Take step {number} again."))],
            ..DeployStep::default()
        };
        Some((pause, unpause))
    }
}
