//! Compose files, Helm values, conda environments and CI workflows.

use super::variables::Variables;
use super::{env, release, requirements, script};
use crate::dependencies::list::{Item, ListLayout};
use crate::dependencies::manifest::Manifest;
use crate::dependencies::packages::{self, AIRFLOW};
use crate::dependencies::requirement::Requirement;
use crate::formats::{DataNode, Text};

const CHART_VERSION: &str = "airflowVersion";
const CHART_TAG: &str = "defaultAirflowTag";
/// The last two are Airflow in a list of conda packages, without and with its channel.
pub const SIGNS: [&str; 4] = [CHART_VERSION, CHART_TAG, "- airflow", "::airflow"];
const PACKAGE_LISTS: [&str; 3] = ["pip", "extraPipPackages", "pip_packages"];

pub fn read(documents: &[DataNode], manifest: &mut Manifest, variables: &Variables) {
    for document in documents {
        if let Some(dependencies) = document.get("dependencies") {
            read_conda(dependencies, manifest);
        }
        read_node(document, manifest, variables);
    }
}

pub fn read_node(root: &DataNode, manifest: &mut Manifest, variables: &Variables) {
    for node in root.descendants() {
        for entry in node.entries() {
            match (&*entry.key, entry.value.scalar()) {
                (CHART_VERSION | CHART_TAG, Some(value)) => release::read_tag(value, manifest, variables),
                (key, Some(value)) if key.ends_with("requirements.txt") => {
                    requirements::read(value, manifest, variables)
                }
                (key, Some(value)) => read_scalar(key, value, manifest, variables),
                (key, None) if PACKAGE_LISTS.contains(&key) => read_list(&entry.value, manifest, variables),
                _ => {}
            }
        }
        if let Some((name, value)) = node.text_of("name").zip(node.text_of("value")) {
            env::read_value(name, value, manifest, variables);
        }
        let image = node.text_of("repository").filter(|repository| release::is_airflow_image(repository));
        if let Some(tag) = image.and(node.text_of("tag")) {
            release::read_tag(tag, manifest, variables);
        }
        let scalars = || node.items().iter().filter_map(DataNode::scalar);
        let names_package = |value: &Text| {
            let name = Requirement::parse(value).name;
            [packages::PLUGIN, packages::PROVIDER].contains(&&*name)
        };
        if scalars().any(names_package) {
            read_list(node, manifest, variables);
            continue;
        }
        for value in scalars() {
            match value.split_at_first('=').filter(|(name, _)| !name.contains(char::is_whitespace)) {
                Some((name, value)) => env::read_value(&name, &value, manifest, variables),
                None => read_scalar("", value, manifest, variables),
            }
        }
    }
}

fn read_scalar(key: &str, value: &Text, manifest: &mut Manifest, variables: &Variables) {
    if value.contains(" install") || value.contains(" add ") {
        script::read(value, manifest, &mut variables.clone());
    } else {
        env::read_value(key, value, manifest, variables);
    }
}

fn items(list: &DataNode) -> (ListLayout, impl Iterator<Item = Item>) {
    let item = |node: &DataNode| match node.scalar() {
        Some(value) => Item::new(&node.source, value),
        None => Item { span: node.source.span(), requirement: Requirement::default(), spelling: Default::default() },
    };
    (if list.source.starts_with('[') { ListLayout::Commas } else { ListLayout::Lines }, list.items().iter().map(item))
}

fn read_list(list: &DataNode, manifest: &mut Manifest, variables: &Variables) {
    for value in list.items().iter().filter_map(DataNode::scalar) {
        requirements::read_option(value, manifest, variables);
    }
    let (layout, items) = items(list);
    manifest.add_list(layout, items);
}

/// Conda's own packages, which may name a channel, and where Airflow is `airflow`.
fn read_conda(list: &DataNode, manifest: &mut Manifest) {
    let (layout, items) = items(list);
    let items = items.zip(list.items()).map(|(mut item, node)| {
        if let Some(value) = node.scalar() {
            item.requirement = Requirement::parse(value.rsplit("::").next().unwrap_or_default());
        }
        if item.requirement.name == "airflow" {
            item.requirement.name = AIRFLOW.to_owned();
        }
        item
    });
    manifest.add_list(if layout == ListLayout::Lines { ListLayout::Conda } else { layout }, items);
}
