//! The Airflow version of a managed environment: Amazon MWAA or Cloud Composer.

use super::release;
use super::variables::Variables;
use crate::dependencies::manifest::Manifest;
use crate::formats::{Text, env};

const MWAA_KEY: &str = "airflow_version";
const IN_COMPOSER_IMAGE: &str = "-airflow-";
pub const SIGNS: [&str; 2] = [MWAA_KEY, IN_COMPOSER_IMAGE];

pub fn read(text: &Text, manifest: &mut Manifest) {
    for env::Assignment { name, value, .. } in env::assignments(text) {
        let start = match &*name {
            MWAA_KEY => Some(0),
            "image_version" => value.find(IN_COMPOSER_IMAGE).map(|at| at + IN_COMPOSER_IMAGE.len()),
            _ => None,
        };
        if let Some(start) = start {
            release::read_tag(&value.after(start), manifest, &Variables::default());
        }
    }
}
