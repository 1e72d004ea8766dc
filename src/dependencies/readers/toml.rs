//! `pyproject.toml` (PEP 621, dependency groups, Poetry, PDM, uv, Hatch) and `Pipfile`.

use anyhow::{Result, anyhow};
use toml_edit::{Array, Document, Item as Toml, Key, TableLike, Value};

use crate::dependencies::list::{EntrySyntax, Item, ListLayout};
use crate::dependencies::manifest::Manifest;
use crate::dependencies::packages;
use crate::dependencies::requirement::Requirement;
use crate::dependencies::version::Bounds;
use crate::formats::Text;

/// What decides when a package is installed, and so passes from the plugin to the provider.
const CONDITIONS: [&str; 5] = ["optional", "python", "markers", "platform", "sys_platform"];

pub fn read(text: &Text, manifest: &mut Manifest) -> Result<()> {
    let document = Document::parse(&**text).map_err(|error| {
        anyhow!("the TOML is not valid near line {}", text.after(error.span().map_or(0, |span| span.start)).line())
    })?;
    read_table(text, document.as_table(), &mut Vec::new(), manifest);
    Ok(())
}

fn read_table<'a>(text: &Text, table: &'a dyn TableLike, path: &mut Vec<&'a str>, manifest: &mut Manifest) {
    let is_keyed = match path[..] {
        ["tool", "poetry" | "pixi", .., last] => last.ends_with("dependencies"),
        [section] => manifest.path.ends_with("Pipfile") && !["requires", "scripts", "pipenv"].contains(&section),
        _ => false,
    };
    if is_keyed {
        let entries = table.iter().filter_map(|(name, _)| table.get_key_value(name));
        return manifest.add_list(ListLayout::Lines, entries.filter_map(|(key, value)| keyed_item(text, key, value)));
    }
    for (key, value) in table.iter() {
        path.push(key);
        let names_only = path.starts_with(&["tool", "poetry", "extras"]);
        let holds_requirements = path.iter().any(|part| part.contains("dependenc"));
        let only_limits = key.starts_with("constraint-") || key.starts_with("override-");
        match (value.as_table_like(), value.as_array()) {
            (Some(table), _) => read_table(text, table, path, manifest),
            (_, Some(array)) if names_only || holds_requirements && !only_limits => {
                manifest.add_list(ListLayout::Commas, array_items(text, array, names_only));
            }
            _ => {}
        }
        path.pop();
    }
}

fn array_items(text: &Text, array: &Array, names_only: bool) -> Vec<Item> {
    let item = |value: &Value| {
        let source = text.slice(value.span()?);
        let quotes = (source.len() - source.trim_start_matches(['"', '\'']).len()).min(source.len() / 2);
        let mut item = Item::new(&source, &source.slice(quotes..source.len() - quotes));
        item.requirement = value.as_str().map(Requirement::parse).unwrap_or_default();
        item.spelling.omits_bound = names_only;
        Some(item)
    };
    array.iter().filter_map(item).collect()
}

/// `name = "constraint"` or `name = { version = "constraint", ... }` on a line of its own.
fn keyed_item(text: &Text, key: &Key, value: &Toml) -> Option<Item> {
    let (name, value) = (text.slice(key.span()?), value.as_value()?);
    let written = text.slice(value.span()?);
    let line_start = name.line_before().trim().is_empty();
    let details = value.as_inline_table();
    let detail = |key| details.and_then(|details| details.get(key));
    let extras = detail("extras").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
    let requirement = Requirement {
        name: packages::normalise(key.get()),
        extras: extras.map(packages::normalise).collect(),
        bounds: Bounds::parse(detail("version").unwrap_or(value).as_str().unwrap_or_default()),
        version_offset: None,
    };
    let conditions: String =
        CONDITIONS.iter().filter_map(|key| Some(format!(", {key} = {}", &text[detail(key)?.span()?]))).collect();
    let quote = if written.starts_with('\'') { '\'' } else { '"' };
    let (between, after) = match conditions.is_empty() {
        true => (format!(" = {quote}"), quote.to_string()),
        false => (" = { version = \"".to_owned(), format!("\"{conditions} }}")),
    };
    let spelling = EntrySyntax { between, after, ..EntrySyntax::default() };
    line_start.then(|| Item { requirement, span: name.through(&written).span(), spelling })
}
