//! The Airflow version of a managed environment: Amazon MWAA or Cloud Composer.

use super::release;
use super::variables::Variables;
use crate::dependencies::manifest::Manifest;
use crate::formats::{Text, env};

pub fn read(text: &Text, manifest: &mut Manifest) {
    for env::Assignment { name, value, .. } in env::assignments(text) {
        let start = match &*name {
            "airflow_version" => Some(0),
            "image_version" => value.find("-airflow-").map(|at| at + "-airflow-".len()),
            _ => None,
        };
        if let Some(start) = start {
            release::read_tag(&value.after(start), manifest, &Variables::default());
        }
    }
}
