//! Uses that a person has taken off the list, in `clickshift.toml` or with a comment.

use anyhow::{Result, bail, ensure};

use super::{CONFIG_FILE, Config, Finding, Key, Kind, Migration, StepState};
use crate::question::Answers;
use crate::uses::Risk;
use crate::workspace::Workspace;

/// Why something no longer counts as work.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Dismissal {
    /// It stays on the plugin, so its connection and the plugin stay too.
    Skipped(String),
    /// Someone checked that it needs nothing.
    Confirmed(String),
}

impl Dismissal {
    /// Also the name of its table in `clickshift.toml`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Skipped(_) => "skipped",
            Self::Confirmed(_) => "confirmed",
        }
    }

    pub fn reason(&self) -> &str {
        let (Self::Skipped(reason) | Self::Confirmed(reason)) = self;
        reason
    }

    /// The `# clickshift: ignore` that ends `line`, or that stands alone on the line `above`.
    pub(super) fn inline(above: &str, line: &str) -> Option<Self> {
        let in_line = |line: &str| {
            let (before, after) = line.split_once("clickshift:")?;
            let reason = after.trim_start().strip_prefix("ignore")?.trim_end().trim_end_matches("-->");
            let opens_comment = ["#", "<!--"].iter().any(|mark| before.trim_end().ends_with(mark));
            let reason = (opens_comment && !reason.starts_with(char::is_alphanumeric)).then_some(reason)?;
            let reason = reason.trim_start_matches([' ', '\t', ':', '-', ',']).trim_end();
            Some(Self::Skipped(if reason.is_empty() { "marked with a comment" } else { reason }.to_owned()))
        };
        let is_comment = ["#", "<!--"].iter().any(|mark| above.trim_start().starts_with(mark));
        in_line(line).or_else(|| in_line(above).filter(|_| is_comment))
    }
}

/// Whether anything in the file at `path` may be skipped or confirmed.
pub(super) fn may_be_in(path: &str, config: &Config, workspace: &Workspace) -> bool {
    config.dismissed.keys().any(|key| key.path() == path)
        || workspace.text(path).is_ok_and(|it| it.contains("clickshift:"))
}

impl Migration {
    /// Writes the user's yes and no to questions into `clickshift.toml`.
    pub fn record_answers(&self, answers: &Answers) -> Result<()> {
        let entry = |is_yes| move |id: &String| (id.clone(), is_yes, super::config::ANSWERED.to_owned());
        let entries: Vec<_> =
            answers.ids.iter().map(entry(true)).chain(answers.denied.iter().map(entry(false))).collect();
        self.workspace.write(&[self.config.answering(&entries)])
    }

    /// Those of `answers` that `clickshift.toml` lacks.
    pub fn unrecorded(&self, answers: &Answers) -> Answers {
        let mut left = answers.clone();
        left.ids.retain(|id| !self.config.assumed.contains_key(id));
        left.denied.retain(|id| !self.config.denied.contains_key(id));
        left
    }

    /// Whether it still counts as work.
    pub fn is_open(&self, finding: &Finding) -> bool {
        finding.kind != Kind::Bridged && !self.is_dismissed(finding)
    }

    pub fn is_dismissed(&self, finding: &Finding) -> bool {
        finding.dismissal.is_some() || self.changes[finding.change].dismissed
    }

    /// The keys for `step:N`, `connection:ID`, `path:line` or a key itself.
    pub fn keys_named(&self, name: &str) -> Result<Vec<Key>> {
        let steps = self.steps.iter().map(|step| Key::step(step.number));
        let others = steps.chain(self.connections.iter().map(|it| Key::connection(&it.id)));
        let mut keys: Vec<_> =
            others.chain(self.config.dismissed.keys().cloned()).filter(|key| key.as_str() == name).collect();
        let is_named =
            |finding: &&Finding| finding.key.as_str() == name || finding.place() == name.trim_start_matches("./");
        keys.extend(self.findings.iter().filter(is_named).map(|finding| finding.key.clone()));
        ensure!(!keys.is_empty(), "there is no use, step or connection `{name}`: `clickshift check` lists them");
        Ok(keys)
    }

    /// Records the decision in `clickshift.toml`, or with `None` takes it back. Nothing is committed.
    pub fn dismiss(&self, keys: &[Key], dismissal: Option<&Dismissal>) -> Result<()> {
        ensure!(dismissal.is_none_or(|it| !it.reason().trim().is_empty()), "give a reason, for your teammates");
        if let Some(Dismissal::Skipped(_)) = dismissal {
            ensure!(keys.iter().all(|key| self.change(key).is_some()), "only a use can be skipped: give its FILE:LINE");
        }
        if let Some(Dismissal::Confirmed(_)) = dismissal {
            for step in self.steps.iter().filter(|step| keys.contains(&Key::step(step.number))) {
                let is_computed = step.state != StepState::Done && !step.can_be_confirmed();
                ensure!(
                    !is_computed,
                    "step {} is {}: only an unknown step can be confirmed",
                    step.number,
                    step.state.name()
                );
            }
            for finding in self.findings.iter().filter(|finding| keys.contains(&finding.key)) {
                let is_manual = finding.usage.verdict.risk() == Risk::Manual;
                ensure!(is_manual, "{} has a rewrite, so it needs one: apply it, or skip it", finding.place());
                let mut tied = self.findings_of(&self.changes[finding.change]);
                if let Some(other) = tied.find(|other| other.usage.verdict.risk() != Risk::Manual) {
                    bail!(
                        "confirming {} would release nothing, since {} must move with it and still needs the plugin: \
                         follow its recipe, or exclude the file if it never runs",
                        finding.place(),
                        other.place()
                    );
                }
            }
            for connection in self.connections.iter().filter(|it| keys.contains(&Key::connection(&it.id))) {
                let open = connection.switches.iter().find(|&&change| !self.changes[change].dismissed);
                if let Some(place) = open.map(|&change| self.place(change)) {
                    bail!(
                        "{place} still defines `{}` for the plugin: switch it there, or skip that line",
                        connection.id
                    );
                }
            }
        }
        if dismissal.is_none() {
            self.check_recorded(keys)?;
        }
        self.workspace.write(&[self.config.dismissing(keys, dismissal)])
    }

    /// The open uses that share a change with one of `keys`.
    pub fn still_holding<'a>(&'a self, keys: &'a [Key]) -> impl Iterator<Item = &'a Finding> {
        let is_tied =
            |finding: &Finding| self.findings_of(&self.changes[finding.change]).any(|it| keys.contains(&it.key));
        self.findings.iter().filter(move |it| it.dismissal.is_none() && !keys.contains(&it.key) && is_tied(it))
    }

    /// Only what `clickshift.toml` records can be taken back there.
    fn check_recorded(&self, keys: &[Key]) -> Result<()> {
        let is_recorded = |key: &Key| self.config.dismissed.contains_key(key);
        let mut named = self.findings.iter().filter(|finding| keys.contains(&finding.key));
        if let Some(marked) = named.find(|finding| finding.dismissal.is_some() && !is_recorded(&finding.key)) {
            bail!("delete the `clickshift: ignore` comment at {} to bring that use back", marked.place());
        }
        ensure!(keys.iter().any(is_recorded), "that is neither skipped nor confirmed in {CONFIG_FILE}");
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_comment_on_the_line_or_alone_above_it_counts() {
        let reason = |above, line| Dismissal::inline(above, line).map(|it| it.reason().to_owned());
        assert_eq!(reason("", "f(  # noqa # clickshift: ignore - retired soon\r\n").unwrap(), "retired soon");
        assert_eq!(reason("\t#clickshift:ignore", "f()").unwrap(), "marked with a comment");
        assert_eq!(reason("<!-- clickshift: ignore history -->", "text").unwrap(), "history");
        assert_eq!(reason("g()  # clickshift: ignore", "f()"), None);
        assert_eq!(reason("", "f('clickshift: ignore')"), None);
        assert_eq!(reason("", "f()  # clickshift: ignored this before"), None);
    }
}
