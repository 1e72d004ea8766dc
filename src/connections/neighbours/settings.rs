//! Neighbours that are set up in files of their own or in variables: dlt and dbt.

use std::collections::BTreeSet;

use super::{Endpoint, Neighbour, Tool};
use crate::connections::ports;
use crate::formats::{DataNode, Text, yaml};
use crate::splice::line_of;
use crate::workspace::{Workspace, file_name, folder_of, join};

pub(super) const DLT_PREFIX: &str = "DESTINATION__CLICKHOUSE__CREDENTIALS";

fn dlt(path: &str, line: usize, value: impl Fn(&str) -> Option<String>) -> Neighbour {
    let Some(host) = value("host") else { return Neighbour::new(Tool::Dlt, path, line) };
    let or = |key: &str, default: &str| value(key).unwrap_or_else(|| default.to_owned());
    let (port, secure) = (or("http_port", &ports::HTTPS.to_string()), or("secure", "1"));
    let (login, password, database) = (or("username", ""), or("password", ""), or("database", ""));
    Endpoint { host, port, secure, login, password, database }.of(Tool::Dlt, path, line)
}

pub(super) fn dlt_variables(path: &str, variables: &[(Text, Text)]) -> Option<Neighbour> {
    let (first, _) = variables.iter().find(|(name, _)| name.contains(DLT_PREFIX))?;
    let value = |key: &str| {
        let ending = format!("{DLT_PREFIX}__{}", key.to_ascii_uppercase());
        variables.iter().rfind(|(name, _)| name.ends_with(&ending)).map(|(_, value)| value.to_string())
    };
    Some(dlt(path, first.line(), value))
}

/// `secrets.toml` is usually git-ignored, so it is looked for beside the files of `.dlt` that are not.
pub(in crate::connections) fn dlt_files(workspace: &Workspace) -> Vec<Neighbour> {
    let folders = workspace.files().iter().map(|path| folder_of(path)).filter(|folder| file_name(folder) == ".dlt");
    let in_folder = |folder: &str| {
        let read = |name: &str| {
            let path = join(folder, name);
            workspace.root().join(&path).symlink_metadata().ok().filter(std::fs::Metadata::is_file)?;
            let text = workspace.text(&path).ok()?;
            let document: toml_edit::DocumentMut = text.parse().ok()?;
            let credentials = document.get("destination")?.get("clickhouse")?.get("credentials")?.clone();
            Some((line_of(&text, text.find("clickhouse")?), path, credentials))
        };
        let files: Vec<_> = ["secrets.toml", "config.toml"].into_iter().filter_map(read).collect();
        let value = |key: &str| {
            let value = files.iter().find_map(|(.., credentials)| credentials.get(key)?.as_value())?;
            Some(value.as_str().map_or_else(|| value.clone().decorated("", "").to_string(), str::to_owned))
        };
        files.first().map(|(line, path, _)| dlt(path, *line, value))
    };
    folders.chain([".dlt"]).collect::<BTreeSet<_>>().into_iter().filter_map(in_folder).collect()
}

pub(super) fn is_dbt_profiles(path: &str) -> bool {
    file_name(path).starts_with("profiles.y")
}

pub(super) fn dbt(path: &str, text: &Text) -> Vec<Neighbour> {
    let output = |node: &DataNode| {
        let kind = node.text_of("type").filter(|kind| &***kind == "clickhouse")?;
        let value = |key: &str| node.text_of(key).map(|text| without_jinja(text)).unwrap_or_default();
        let (driver, port) = (value("driver"), value("port"));
        let default_port = port.trim_end_matches('}').rsplit('-').next().unwrap_or_default();
        if driver == "native" || (driver.is_empty() && ports::is_native(default_port)) {
            return Some(Neighbour { needs_native_port: true, ..Neighbour::new(Tool::Dbt, path, kind.line()) });
        }
        // dbt creates its schema, so that need not exist yet.
        let (host, secure, login, password) = (value("host"), value("secure"), value("user"), value("password"));
        Some(Endpoint { host, port, secure, login, password, database: String::new() }.of(Tool::Dbt, path, kind.line()))
    };
    yaml::parse(text).unwrap_or_default().iter().flat_map(DataNode::descendants).filter_map(output).collect()
}

/// `{{ env_var('NAME', 'default') }}` as `${NAME:-default}`.
fn without_jinja(value: &str) -> String {
    let Some((arguments, _)) = value.split_once("env_var(").and_then(|(_, call)| call.rsplit_once(')')) else {
        return value.replace('$', "$$");
    };
    let arguments: Vec<_> =
        arguments.splitn(2, ',').map(|argument| argument.trim().trim_matches(['"', '\''])).collect();
    format!("${{{}}}", arguments.join(":-"))
}
