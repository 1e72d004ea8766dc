//! The Airflow release behind an image tag or a constraint URL.

use super::variables::Variables;
use crate::dependencies::manifest::Manifest;
use crate::dependencies::packages::{AIRFLOW, PYTHON};
use crate::formats::Text;

/// Images that are tagged by their Airflow version. A team's own image may be tagged by anything.
pub const IMAGES: [&str; 5] =
    ["apache/airflow", "bitnami/airflow", "bitnamilegacy/airflow", "/ap-airflow", "puckel/docker-airflow"];

const ASTRO_IMAGES: [&str; 2] = ["/astro-runtime", "astrocrpublic.azurecr.io/runtime"];
pub const CONSTRAINTS: &str = "/apache/airflow/constraints-";
pub const SIGNS: [&str; 3] = [ASTRO_IMAGES[0], ASTRO_IMAGES[1], CONSTRAINTS];

/// The `X.Y` or `X.Y.Z` that opens `text`.
fn number(text: &str) -> Option<&str> {
    let number = text.split(|next: char| !next.is_ascii_digit() && next != '.').next()?.trim_end_matches('.');
    Some(number).filter(|number| number.contains('.') && !number.starts_with('.'))
}

/// For a value that is known to be an Airflow version or the tag of an Airflow image.
pub fn read_tag(value: &Text, manifest: &mut Manifest, variables: &Variables) {
    pin_tag(&variables.expand(value), value, manifest, variables);
}

fn pin_tag(tag: &str, value: &Text, manifest: &mut Manifest, variables: &Variables) {
    let Some(version) = number(tag.trim_start_matches("slim-")) else { return };
    manifest.pin(AIRFLOW, version, variables.origin(value, version));
    if let Some(python) = tag.split_once("-python").and_then(|(_, rest)| number(rest)) {
        manifest.pin(PYTHON, python, variables.origin(value, python));
    }
}

pub fn is_airflow_image(repository: &str) -> bool {
    IMAGES.iter().any(|image| repository.ends_with(image))
}

/// For any value: it counts if it is an Airflow image or the URL of Airflow's constraints.
pub fn read(value: &Text, manifest: &mut Manifest, variables: &Variables) {
    let expanded = variables.expand(value);
    // A URL and an image with a tag both have one, and most values do not.
    if !expanded.contains([':', '/']) {
        return;
    }
    if let Some((_, rest)) = expanded.split_once(CONSTRAINTS) {
        manifest.constraint_urls.push((value.span().start, rest.parse().ok()));
        return pin_tag(&rest.replace("/constraints-", "-python"), value, manifest, variables);
    }
    let Some((repository, tag)) = expanded.split('@').next().and_then(|image| image.rsplit_once(':')) else { return };
    if repository.contains(char::is_whitespace) {
        return;
    }
    if is_airflow_image(repository) {
        pin_tag(tag, value, manifest, variables);
    } else if ASTRO_IMAGES.iter().any(|image| repository.ends_with(image)) {
        let Some(runtime) = number(tag) else { return };
        // Astro Runtime 4 to 13 carry Airflow 2.2 to 2.11; since Airflow 3 the tag opens with its version.
        let version = match runtime.split('.').next().and_then(|major| major.parse::<u64>().ok()) {
            Some(major @ 4..=13) if !tag.starts_with(&format!("{runtime}-")) || runtime.matches('.').count() == 2 => {
                format!("2.{}", major - 2)
            }
            _ => runtime.to_owned(),
        };
        manifest.pin(AIRFLOW, &version, variables.origin(value, runtime));
    }
}
