//! One requirement, as pip or conda writes it.

use super::packages::{self, PLUGIN};
use super::version::Bounds;

/// The default is an entry of a list that names no package, such as an option.
#[derive(Clone, Debug, Default)]
pub struct Requirement {
    /// Normalised.
    pub name: String,
    pub extras: Vec<String>,
    pub bounds: Bounds,
    /// Where the version is written, if that is in a variable.
    pub version_offset: Option<usize>,
}

impl Requirement {
    pub fn parse(text: &str) -> Self {
        let text = text.trim();
        let rest = text.trim_start_matches(|next: char| next.is_ascii_alphanumeric() || "-_.".contains(next));
        let name = &text[..text.len() - rest.len()];
        let is_location = rest.starts_with(['/', ':', '+', '\\']) || name.ends_with(".whl") || name.ends_with(".gz");
        if is_location || text.starts_with("-e") {
            return Self::located(text);
        }
        if !name.starts_with(|first: char| first.is_ascii_alphanumeric()) {
            return Self::default();
        }
        let rest = rest.trim_start();
        let (extras, rest) = rest.strip_prefix('[').and_then(|rest| rest.split_once(']')).unwrap_or(("", rest));
        let constraint = rest.split([';', '@', '\\']).next().unwrap_or_default();
        Self {
            name: packages::normalise(name),
            extras: extras.split_terminator(',').map(|extra| packages::normalise(extra.trim())).collect(),
            bounds: Bounds::parse(constraint),
            version_offset: None,
        }
    }

    /// A URL or a path, which names its package only by convention.
    fn located(text: &str) -> Self {
        let location = text.split(';').next().unwrap_or_default().trim_end();
        let starts_with_digit = |text: &str| text.starts_with(|first: char| first.is_ascii_digit());
        let is_plugin = location.split(['/', '=', ' ']).any(|part| {
            let name = packages::normalise(part.split(['@', '#', '[', '&']).next().unwrap_or_default());
            name.strip_prefix(PLUGIN).is_some_and(|rest| {
                ["", "-git"].contains(&rest) || rest.strip_prefix('-').is_some_and(starts_with_digit)
            })
        });
        Self { name: if is_plugin { PLUGIN.to_owned() } else { String::new() }, ..Self::default() }
    }

    pub fn has_extra(&self, extra: &str) -> bool {
        self.extras.iter().any(|own| own == extra)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_names_the_plugin_only_by_its_whole_name() {
        assert_eq!(Requirement::parse("wheels/airflow_clickhouse_plugin-1.4.0-py3-none-any.whl").name, PLUGIN);
        assert_eq!(Requirement::parse("forks/airflow-clickhouse-plugin副本").name, "");
    }
}
