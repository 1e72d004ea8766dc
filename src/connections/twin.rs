//! A second connection, in the provider's form, beside one that the plugin still needs.

use super::Connection;
use super::definition::{Definition, DefinitionPlace, Progress};
use super::sources::Whole;
use crate::rule;
use crate::splice::{self, Splice};
use crate::uses::{ConnectionId, Rewrite, Use, Verdict};

/// Not `_http`, which teams already give to connections of Airflow's HTTP provider.
pub fn twin_id(id: &str) -> String {
    format!("{id}_provider")
}

pub struct Twin {
    /// One for each definition that can be copied. They take the place of the connection's own uses.
    pub uses: Vec<Use>,
    /// What the user must run before deploying, unless every definition was copied.
    pub command: Option<String>,
}

impl Connection {
    /// A definition with its password written out is never copied: the password would stand in a second place.
    pub fn twin(&self, twin_id: &str) -> Twin {
        let uses: Vec<_> =
            self.definitions.iter().filter_map(|definition| definition.twin(&self.id, twin_id)).collect();
        let is_complete = !uses.is_empty() && uses.len() == self.definitions.len();
        Twin { uses, command: (!is_complete).then(|| self.twin_command(twin_id)) }
    }
}

impl Definition {
    fn twin(&self, id: &str, twin_id: &str) -> Option<Use> {
        let DefinitionPlace::File { path, line } = &self.place else { return None };
        let addition = self.twin_splice(twin_id)?;
        let shows_secret = self.before.as_ref()?.holds_literal_secret() || crate::secrets::holds(path, &addition.text);
        if shows_secret && !self.is_git_ignored {
            return None;
        }
        let verdict = Verdict::assuming(Rewrite::splices(path, [addition]), self.assumptions.clone());
        let message = format!("connection `{twin_id}` is defined for the provider beside `{id}`");
        let mut usage = Use::new(path, *line, rule!("connection-twin"), message, verdict);
        usage.connections.insert(ConnectionId::Named(id.to_owned()));
        Some(usage)
    }

    /// Adds a copy in the provider's form, with whatever secrets it holds, after this definition.
    pub(super) fn twin_splice(&self, twin_id: &str) -> Option<Splice> {
        let is_known = matches!(self.progress, Progress::Pending | Progress::Switched);
        let (Whole::Lines(member) | Whole::Entry(member)) = self.site.whole.as_ref().filter(|_| is_known)?;
        let is_lines = matches!(self.site.whole, Some(Whole::Lines(_)));
        let original = if is_lines { member.in_file().whole_lines() } else { member.in_file() };
        let name = if self.site.is_variable { twin_id.to_ascii_uppercase() } else { twin_id.to_owned() };
        let span = original.span();
        let within = |splice: &Splice| {
            let is_inside = span.start <= splice.range.start && splice.range.end <= span.end;
            is_inside
                .then(|| Splice::replace(splice.range.start - span.start..splice.range.end - span.start, &splice.text))
        };
        let renaming = self.site.name.replace(&name)?;
        let splices = self.splices.iter().chain([&renaming]).map(within).collect::<Option<Vec<_>>>()?;
        let copy = splice::apply(&original, &splices).ok()?;
        let (newline, margin) = (splice::newline(original.file_text()), original.line_before());
        let addition = match () {
            () if is_lines && original.ends_with('\n') => copy,
            () if is_lines => format!("{newline}{copy}"),
            () if margin.trim().is_empty() => format!(",{newline}{margin}{copy}"),
            () => format!(", {copy}"),
        };
        Some(Splice::insert(span.end, addition))
    }
}
