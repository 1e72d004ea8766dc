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
use crate::formats::Text;
use crate::workspace::{FileKind, Workspace, file_name};
use variables::Variables;

/// Each reader's words. A file has one of them, once both are folded, if a reader can find a version or a package in it.
pub fn signs() -> impl Iterator<Item = &'static str> {
    let lists = [&release::SIGNS[..], &release::IMAGES, &yaml::SIGNS, &[env::VERSION], &terraform::SIGNS];
    lists.into_iter().flatten().copied()
}

pub use requirements::INCLUDE_OPTIONS;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ManifestFormat {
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

impl ManifestFormat {
    pub fn of(path: &str) -> Option<Self> {
        let name = file_name(path);
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        // Data and documents are `.txt` too. A file of any other name is read when another one includes it.
        let lists_packages = || {
            let path = path.to_ascii_lowercase();
            ["req", "constraint", "dep", "pip", "package", "freeze"].iter().any(|word| path.contains(word))
        };
        Some(match (name, FileKind::of(path)) {
            ("setup.py", _) => Self::SetupPy,
            (_, FileKind::Python | FileKind::Sql | FileKind::Document) => return None,
            _ if let Some(command) = lock::command(name) => Self::Lock(command),
            ("pyproject.toml" | "Pipfile", _) => Self::Toml,
            ("setup.cfg" | "tox.ini", _) => Self::SetupCfg,
            _ if ["txt", "in", "pip", "lock"].contains(&extension) && lists_packages() => Self::Requirements,
            (_, FileKind::Yaml) => Self::Yaml,
            (_, FileKind::Script) => Self::Script,
            (_, FileKind::Settings) if extension.starts_with("tf") => Self::Terraform,
            (_, FileKind::Dockerfile) => Self::Dockerfile,
            (_, FileKind::Env) => Self::Env,
            _ => return None,
        })
    }
}

pub fn read(format: ManifestFormat, manifest: &mut Manifest, workspace: &Workspace) -> Result<()> {
    let text = Text::file(manifest.text.clone());
    match format {
        ManifestFormat::Requirements => requirements::read_file(&text, manifest),
        ManifestFormat::Toml => toml::read(&text, manifest)?,
        ManifestFormat::SetupPy => setup_py::read(&text, manifest),
        ManifestFormat::SetupCfg => setup_cfg::read(&text, manifest),
        ManifestFormat::Dockerfile => dockerfile::read(&text, manifest),
        ManifestFormat::Yaml => {
            yaml::read(&workspace.yaml(&manifest.path)?, manifest, &env::beside(&manifest.path, workspace))
        }
        ManifestFormat::Env => env::read(&text, manifest),
        ManifestFormat::Script => script::read(&text, manifest, &mut Variables::default()),
        ManifestFormat::Terraform => terraform::read(&text, manifest),
        ManifestFormat::Lock(command) => lock::read(&text, manifest, command),
    }
    Ok(())
}
