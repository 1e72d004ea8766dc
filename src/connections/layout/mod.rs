//! Where the fields of a definition stand in its text, so that they can be read and edited in place.

mod editing;
mod record;
mod uri;

use super::fields::Fields;
use crate::formats::{Text, json, references};
use crate::splice::Splice;

pub(super) use record::{ASTRO, CHART, COMMAND_LINE, Names, Record, RecordReader, STANDARD};
use uri::Uri;

#[derive(Clone)]
pub(super) enum FieldLayout {
    Uri(Box<Uri>),
    Record(Record),
    /// The whole value is a reference to something outside the repository.
    Elsewhere(String),
    /// With the reason, which never quotes the definition.
    Unreadable(String),
}

/// How the values of a definition are read: as they are written, or with their references filled in.
pub(super) trait Reading {
    fn text(&mut self, text: &Text) -> String;

    /// A Python expression, and the constant or reference that it is known to stand for.
    fn expression(&mut self, source: &Text, meaning: Option<&str>) -> String;
}

pub(super) struct AsWritten;

impl Reading for AsWritten {
    fn text(&mut self, text: &Text) -> String {
        text.to_string()
    }

    fn expression(&mut self, source: &Text, _: Option<&str>) -> String {
        format!("${{{}}}", source.split_whitespace().collect::<Vec<_>>().join(" "))
    }
}

impl FieldLayout {
    pub fn reader(&self) -> &RecordReader {
        if let Self::Record(record) = self { &record.reader } else { &RecordReader::Airflow }
    }

    /// A URI or a JSON object, told apart as Airflow does.
    pub fn of_value(value: &Text) -> Self {
        let value = value.trimmed();
        if references::is_whole(&value) {
            return match references::variable(&value) {
                Some((_, Some(default))) if !default.is_empty() => Self::of_value(&value.slice(default)),
                variable => Self::Elsewhere(variable.map_or("a template or command", |(name, _)| name).to_owned()),
            };
        }
        if value.starts_with('{') && !value.starts_with("{{") {
            let record = json::parse(&value).map(|node| Self::Record(Record::new(node, &STANDARD)));
            return record.unwrap_or_else(|error| Self::Unreadable(error.to_string()));
        }
        Uri::parse(&value).map_or_else(|reason| Self::Unreadable(reason.to_owned()), |uri| Self::Uri(Box::new(uri)))
    }

    pub fn fields(&self, reading: &mut dyn Reading) -> Result<Fields, String> {
        match self {
            Self::Uri(uri) => uri.fields(reading),
            Self::Record(record) => record.fields(reading),
            Self::Elsewhere(source) => Err(format!("its value comes from {source}, which is not set here")),
            Self::Unreadable(reason) => Err(reason.clone()),
        }
    }

    /// The edits after which the definition says `after`; `None` if its quoting cannot hold them.
    pub fn edit(&self, before: &Fields, after: &Fields) -> Option<Vec<Splice>> {
        match self {
            Self::Uri(uri) => uri.edit(before, after),
            Self::Record(record) => record.edit(before, after),
            Self::Elsewhere(_) | Self::Unreadable(_) => None,
        }
    }
}
