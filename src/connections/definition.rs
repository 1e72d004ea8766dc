//! One place that defines a connection, and what has to change there.

use std::fmt;

use super::fields::Fields;
use super::live::TestTarget;
use super::sources::DefinitionSite;
use crate::rule;
use crate::splice::Splice;
use crate::uses::{Assumption, ConnectionId, Rewrite, Tie, Use, Verdict};

#[derive(Clone)]
pub struct Definition {
    pub place: DefinitionPlace,
    pub progress: Progress,
    /// As it is written; `None` if it cannot be read.
    pub before: Option<Fields>,
    /// As the provider needs it; `None` if that cannot be worked out.
    pub after: Option<Fields>,
    /// The name of each extra that is dropped, and what that costs.
    pub dropped: Vec<(String, &'static str)>,
    /// What else the user should know, and why the progress is `Manual` or `Unconfirmed`.
    pub notes: Vec<String>,
    /// What has to hold for `after` to behave as `before` did.
    pub assumptions: Vec<Assumption>,
    /// Step 3's use, for a definition in a file that still has to switch.
    pub usage: Option<Use>,
    /// What a live test connects to, or why there is nothing to connect to.
    pub target: Result<TestTarget, String>,
    /// With `present_port`, what a stored result is matched by.
    pub(super) identity: String,
    pub(super) present_port: Option<u16>,
    pub(super) site: DefinitionSite,
    pub(super) splices: Vec<Splice>,
    pub(super) is_git_ignored: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DefinitionPlace {
    File {
        path: String,
        line: usize,
    },
    /// A variable of this process.
    Environment,
    /// The database of a running Airflow, by its address.
    Airflow(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Progress {
    /// It is as the provider needs it.
    Switched,
    /// It has to switch, and `after` says to what.
    Pending,
    /// It has to switch, and clickshift cannot do that yet.
    Manual,
    /// Only a live test can tell.
    Unconfirmed,
}

impl fmt::Display for DefinitionPlace {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::File { path, line } => write!(out, "{path}:{line}"),
            Self::Environment => out.write_str("the environment"),
            Self::Airflow(url) => out.write_str(url),
        }
    }
}

impl Definition {
    /// Whether it stands in a file such as `.env.example`, whose values are placeholders.
    pub fn is_example(&self) -> bool {
        matches!(&self.place, DefinitionPlace::File { path, .. } if super::variables::is_example(path))
    }

    /// Whether its new port is not known or its new schema is a guess, either of which a live test would settle.
    pub fn needs_server(&self) -> bool {
        let lacks_port = matches!(self.progress, Progress::Manual | Progress::Unconfirmed) && self.target.is_ok();
        lacks_port || self.assumptions.iter().any(|it| it.id.starts_with("connection-database:"))
    }

    /// The plugin ignores the type, and with no port and no extras each package picks its own default.
    pub(super) fn serves_both(&self) -> bool {
        let is_bare = |fields: &Option<Fields>| {
            fields.as_ref().is_some_and(|fields| fields.port.is_empty() && fields.extra.is_empty())
        };
        self.before.as_ref().is_some_and(|fields| fields.extra.is_empty()) && is_bare(&self.after)
    }

    /// Each field that changes, with its masked value before and after. An absent value is empty.
    pub fn differences(&self) -> Vec<(&'static str, String, String)> {
        let (Some(before), Some(after)) = (&self.before, &self.after) else { return Vec::new() };
        let (before, after) = (before.rows(), after.rows());
        let value = |rows: &[(&str, String)], name| rows.iter().find(|row| row.0 == name).map(|row| row.1.clone());
        let row = |name| (name, value(&before, name).unwrap_or_default(), value(&after, name).unwrap_or_default());
        let names = ["type", "host", "port", "login", "password", "schema", "extra"];
        names.into_iter().map(row).filter(|(_, before, after)| before != after).collect()
    }

    fn describe(&self, id: &str) -> String {
        let describe = |(name, before, after): (&str, String, String)| match name {
            "extra" => "its extras are translated".to_owned(),
            "port" if after.is_empty() => format!("port {before} goes, so that each package takes its own default"),
            "type" | "port" if !before.is_empty() => format!("{name} {before} becomes {after}"),
            "type" | "port" => format!("{name} becomes {after}"),
            "schema" if self.before.as_ref().is_some_and(|it| !it.extra.contains_key("database")) => {
                format!("the login's default database, {after}, is written as its schema")
            }
            _ => format!("{name} moves out of the extras"),
        };
        let dropped = self.dropped.iter().map(|(name, _)| format!("`{name}` is dropped"));
        let changes: Vec<_> = self.differences().into_iter().map(describe).chain(dropped).collect();
        let notes: String = self.notes.iter().map(|note| format!("; {note}")).collect();
        format!("connection `{id}`: {}{notes}", changes.join(", "))
    }

    /// Records the new form and, for a definition in a file, the edits that lead to it.
    pub(super) fn switch_to(&mut self, id: &str, before: &Fields, after: Fields, assumptions: Vec<Assumption>) {
        (self.progress, self.after, self.assumptions) = (Progress::Pending, Some(after.clone()), assumptions);
        let DefinitionPlace::File { path, line } = self.place.clone() else { return };
        if !self.site.is_variable && self.site.anchor.is_none() {
            let note = "a database that already has it keeps the old form until it is deleted or pushed";
            self.notes.push(note.to_owned());
        }
        let splices = self.site.layout.edit(before, &after);
        self.splices = splices.clone().unwrap_or_default();
        let verdict = Verdict::assuming(Rewrite::splices(&path, self.splices.clone()), self.assumptions.clone());
        let mut usage = Use::new(&path, line, rule!("connection"), self.describe(id), verdict);
        usage.connections.insert(ConnectionId::Named(id.to_owned()));
        // Two names for one value switch together.
        usage.ties.extend(self.splices.first().map(|splice| Tie { path, offset: splice.range.start }));
        self.usage = Some(usage);
        if splices.is_none() {
            self.give_up();
        }
    }

    pub(super) fn leave_unconfirmed(&mut self, reason: String) {
        self.progress = Progress::Unconfirmed;
        self.notes.push(reason);
    }

    pub(super) fn leave_to_user(&mut self, id: &str, reason: &str, recipe: &str) {
        self.progress = Progress::Manual;
        self.notes.extend([reason.to_owned(), recipe.to_owned()]);
        let DefinitionPlace::File { path, line } = &self.place else { return };
        let (message, verdict) =
            (format!("connection `{id}`: {reason}"), Verdict::Manual { recipe: recipe.to_owned() });
        let mut usage = Use::new(path, *line, rule!("connection"), message, verdict);
        usage.connections.insert(ConnectionId::Named(id.to_owned()));
        self.usage = Some(usage);
    }

    /// Withdraws the edits of a definition whose new form is known.
    pub(super) fn give_up(&mut self) {
        let ids = self.usage.take().map(|usage| usage.connections).unwrap_or_default();
        let recipe = format!("Change it by hand to {}", self.after.as_ref().map(Fields::summary).unwrap_or_default());
        self.splices.clear();
        super::ownership::named(&ids)
            .for_each(|id| self.leave_to_user(id, "its quoting cannot hold the new value", &recipe));
    }
}
