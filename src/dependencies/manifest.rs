//! What a dependency file says, whatever its format.

use std::sync::Arc;

use super::list::{Item, List, ListLayout};
use super::packages::{self, AIRFLOW};
use super::version::{Bounds, ReleaseNumber};
use crate::splice;

#[derive(Default)]
pub struct Manifest {
    pub path: String,
    pub text: Arc<str>,
    pub role: ManifestRole,
    pub lists: Vec<List>,
    /// Versions set by other means than a requirement, such as an image tag.
    pub pins: Vec<Pin>,
    /// Files named by `-r` or `-c`, as written.
    pub includes: Vec<Include>,
    /// Where the file installs under constraints at a URL, and if they are Airflow's, of which release.
    pub constraint_urls: Vec<(usize, Option<ReleaseNumber>)>,
    /// Why some or all of the file was not understood.
    pub fault: Option<String>,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub enum ManifestRole {
    #[default]
    Source,
    /// It limits versions and installs nothing.
    Constraints,
    /// Kept by hand, and pip takes no entry without hashes.
    Hashed,
    /// Written by this command.
    Lock(String),
}

#[derive(Clone)]
pub struct Pin {
    pub package: String,
    pub bounds: Bounds,
    pub offset: usize,
}

pub struct Include {
    pub path: String,
    pub is_constraint: bool,
}

impl Manifest {
    /// A lock file is refreshed by its own tool, whatever else is in the way.
    pub fn is_stopped_by(&self, blocker: Option<&super::Blocker>) -> bool {
        blocker.is_some() && !matches!(self.role, ManifestRole::Lock(_))
    }

    pub fn add_list(&mut self, layout: ListLayout, items: impl IntoIterator<Item = Item>) {
        let items: Vec<_> = items.into_iter().collect();
        // A YAML alias is read at the place of its anchor, and so may come twice.
        let is_new = |first: &Item| self.lists.iter().all(|list| list.items[0].span != first.span);
        if items.first().is_some_and(is_new) {
            self.lists.push(List { items, layout });
        }
    }

    pub fn pin(&mut self, package: &str, constraint: &str, offset: usize) {
        self.pins.push(Pin { package: package.to_owned(), bounds: Bounds::parse(constraint), offset });
    }

    pub fn items(&self) -> impl Iterator<Item = &Item> {
        self.lists.iter().flat_map(|list| &list.items)
    }

    pub fn declares(&self, name: &str) -> bool {
        self.items().any(|item| item.requirement.name == name)
    }

    /// Whether the file sets up Airflow's environment, and not only that of a dashboard or a notebook.
    pub fn is_airflows(&self) -> bool {
        self.items().any(|item| packages::is_airflows(&item.requirement.name))
            || self.pins.iter().any(|pin| pin.package == AIRFLOW)
    }

    /// Whether `list` installs into the same environment as Airflow, given that the file does.
    pub fn shares_environment(&self, list: &List) -> bool {
        let may_serve_others = list.layout == ListLayout::Command && !self.path.to_lowercase().contains("dockerfile");
        !may_serve_others || list.items.iter().any(|item| packages::is_airflows(&item.requirement.name))
    }

    pub fn line(&self, offset: usize) -> usize {
        splice::line_of(&self.text, offset)
    }
}
