//! One reader for each kind of file that installs packages or names an Airflow version.

mod dockerfile;
mod env;
mod lock;
mod release;
mod requirements;
mod script;
mod setup_cfg;
mod setup_py;
mod terraform;
mod toml;
mod variables;
mod yaml;

use anyhow::Result;

use super::manifest::Manifest;
use crate::formats::{self, Text};
use crate::workspace::{Workspace, file_name};
use variables::Variables;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Requirements,
    Toml,
    SetupPy,
    SetupCfg,
    Dockerfile,
    Yaml,
    Env,
    Script,
    Terraform,
    /// With the command that refreshes it.
    Lock(&'static str),
}

impl Format {
    pub fn of(path: &str) -> Option<Self> {
        let name = file_name(path);
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        // Data and documents are `.txt` too. A file of any other name is read when another one includes it.
        let lists_packages = || {
            let path = path.to_ascii_lowercase();
            ["req", "constraint", "dep", "pip", "package", "freeze"].iter().any(|word| path.contains(word))
        };
        Some(match (name, extension) {
            ("setup.py", _) => Self::SetupPy,
            (_, "py" | "sql" | "md") => return None,
            _ if let Some(command) = lock::command(name) => Self::Lock(command),
            ("pyproject.toml" | "Pipfile", _) => Self::Toml,
            ("setup.cfg" | "tox.ini", _) => Self::SetupCfg,
            (_, "txt" | "in" | "pip" | "lock") if lists_packages() => Self::Requirements,
            (_, "yml" | "yaml") => Self::Yaml,
            ("Makefile" | "makefile" | "justfile", _) | (_, "sh" | "bash" | "mk") => Self::Script,
            (_, "tf" | "tfvars") => Self::Terraform,
            _ if formats::dockerfile::is_dockerfile(name) => Self::Dockerfile,
            _ if formats::env::is_env_file(name) => Self::Env,
            _ => return None,
        })
    }
}

pub fn read(format: Format, manifest: &mut Manifest, workspace: &Workspace) -> Result<()> {
    let text = Text::file(manifest.text.clone());
    match format {
        Format::Requirements => requirements::read_file(&text, manifest),
        Format::Toml => toml::read(&text, manifest)?,
        Format::SetupPy => setup_py::read(&text, manifest),
        Format::SetupCfg => setup_cfg::read(&text, manifest),
        Format::Dockerfile => dockerfile::read(&text, manifest),
        Format::Yaml => yaml::read(&text, manifest, &env::beside(&manifest.path, workspace))?,
        Format::Env => env::read(&text, manifest),
        Format::Script => script::read(&text, manifest, &mut Variables::default()),
        Format::Terraform => terraform::read(&text, manifest),
        Format::Lock(command) => lock::read(&text, manifest, command),
    }
    Ok(())
}
