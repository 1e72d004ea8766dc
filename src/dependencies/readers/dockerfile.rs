//! Dockerfiles: the base image, and what `RUN` installs.

use super::variables::Variables;
use super::{env, release, script, yaml};
use crate::dependencies::manifest::Manifest;
use crate::formats::{Text, dockerfile, json, shell};

pub fn read(text: &Text, manifest: &mut Manifest) {
    let mut variables = Variables::default();
    for instruction in dockerfile::instructions(text) {
        let arguments = &instruction.arguments;
        match instruction.keyword.as_str() {
            "FROM" => shell::words(arguments).iter().for_each(|word| release::read(&word.value, manifest, &variables)),
            "RUN" | "CMD" | "ENTRYPOINT" => match arguments.starts_with('[').then(|| json::parse(arguments).ok()) {
                Some(Some(command)) => yaml::read_node(&command, manifest, &variables),
                // A here-document with no command before it is the script itself.
                _ if arguments.starts_with("<<") => {
                    let body = arguments.after(arguments.find('\n').unwrap_or(0));
                    script::read(&body, manifest, &mut variables.clone());
                }
                _ => script::read(arguments, manifest, &mut variables.clone()),
            },
            _ => {
                for (name, value) in instruction.variables() {
                    env::read_variable(&name, &value, manifest, &mut variables);
                }
            }
        }
    }
}
