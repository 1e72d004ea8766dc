//! The versions that the files settle, and those that keep the provider out.

use super::manifest::{Manifest, ManifestRole, Pin};
use super::packages::{AIRFLOW, CONNECT, CONNECT_BOUND, CONNECT_TOO_NEW, MINIMUM_AIRFLOW, MINIMUMS, PROVIDER, RIVAL};
use super::version::{Bounds, ReleaseNumber};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct AirflowPin {
    /// For a range, its lowest version.
    pub version: ReleaseNumber,
    /// `None` for a range that spans major versions.
    pub major: Option<u64>,
    pub path: String,
    pub line: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Blocker {
    pub path: String,
    pub line: usize,
    /// What is wrong with the line.
    pub message: String,
    /// Airflow itself is too old, as opposed to a package beside it.
    pub is_airflow: bool,
}

impl std::fmt::Display for Blocker {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}:{}: {}", self.path, self.line, self.message)
    }
}

fn pins(manifest: &Manifest) -> impl Iterator<Item = Pin> {
    let items = manifest.lists.iter().filter(|list| manifest.shares_environment(list)).flat_map(|list| &list.items);
    let declared = items.map(|item| {
        let (name, bounds) = (item.requirement.name.as_str(), item.requirement.bounds);
        let package = if name == "apache-airflow-core" { AIRFLOW } else { name };
        Pin { package: package.to_owned(), bounds, offset: item.requirement.version_offset.unwrap_or(item.span.start) }
    });
    // Refreshing a lock file lifts what only the lock holds down, but that must not be how Airflow is upgraded.
    let binds = |pin: &Pin| pin.package == AIRFLOW || !matches!(manifest.role, ManifestRole::Lock(_));
    declared.chain(manifest.pins.iter().cloned()).filter(binds)
}

pub fn airflow(manifests: &[&Manifest]) -> Vec<AirflowPin> {
    let settled = |manifest: &Manifest, Pin { bounds, offset, .. }| {
        let version = match bounds.from {
            _ if !bounds.allows_at_least(MINIMUM_AIRFLOW) => bounds.from.unwrap_or(ReleaseNumber::new(2, 0, 0)),
            from => from.filter(|from| *from >= MINIMUM_AIRFLOW)?,
        };
        let stays = version.major >= 3 || !bounds.allows_at_least(ReleaseNumber::new(3, 0, 0));
        let (path, line) = (manifest.path.clone(), manifest.line(offset));
        Some(AirflowPin { version, major: stays.then_some(version.major), path, line })
    };
    sorted(manifests.iter().flat_map(|manifest| {
        pins(manifest).filter(|pin| pin.package == AIRFLOW).filter_map(|pin| settled(manifest, pin))
    }))
}

pub fn blockers(manifests: &[&Manifest]) -> Vec<Blocker> {
    let blocker = |manifest: &Manifest, pin: Pin| {
        let message = if pin.package == RIVAL && manifest.role != ManifestRole::Constraints {
            format!("{RIVAL} claims the connection type clickhouse, as the provider does: remove it")
        } else if pin.package == CONNECT && pin.bounds.from.is_some_and(|from| from >= CONNECT_TOO_NEW) {
            format!("this pins {CONNECT} to {CONNECT_TOO_NEW} or later, and the migration needs {CONNECT_BOUND}")
        } else {
            let (_, name, needed) = MINIMUMS.iter().find(|(package, ..)| *package == pin.package)?;
            let pinned = Some(pin.bounds).filter(|bounds| !bounds.allows_at_least(*needed))?;
            let needed = if pin.package == CONNECT { CONNECT_BOUND.to_owned() } else { format!("{needed} or later") };
            format!("this pins {name} {}, and the migration needs {needed}", describe(pinned))
        };
        let is_constraint = manifest.role == ManifestRole::Constraints && pin.package != AIRFLOW;
        let message = if is_constraint { message + ": change or delete this constraint first" } else { message };
        let (path, line) = (manifest.path.clone(), manifest.line(pin.offset));
        Some(Blocker { path, line, message, is_airflow: pin.package == AIRFLOW })
    };
    sorted(manifests.iter().flat_map(|manifest| pins(manifest).filter_map(|pin| blocker(manifest, pin))))
}

/// Where clickhouse-connect is declared, if no line keeps it to the releases that the bridge is tested with.
pub fn unbounded_connect(manifests: &[&Manifest]) -> Option<String> {
    let declared = manifests.iter().flat_map(|manifest| manifest.items().map(move |item| (manifest, item)));
    let declared: Vec<_> = declared.filter(|(_, item)| item.requirement.name == CONNECT).collect();
    let is_open = declared.iter().all(|(_, item)| item.requirement.bounds.allows_at_least(CONNECT_TOO_NEW));
    let (manifest, item) = declared.first().filter(|_| is_open)?;
    Some(format!(
        "{}:{}: give {CONNECT} the bound {CONNECT_BOUND}, since the bridge is tested with no other release.",
        manifest.path,
        manifest.line(item.span.start)
    ))
}

fn describe(bounds: Bounds) -> String {
    match (bounds.from, bounds.below) {
        (Some(from), Some(below)) if below <= ReleaseNumber::new(from.major, from.minor.saturating_add(1), 0) => {
            format!("to {from}")
        }
        (_, below) => below.map(|below| format!("below {below}")).unwrap_or_default(),
    }
}

/// A URL is never fetched. Which release it is for tells what can be known.
pub fn constrained_installs(manifests: &[&Manifest]) -> Vec<String> {
    let notice = |manifest: &Manifest, (offset, release): (usize, Option<ReleaseNumber>)| {
        let predates_provider = release.is_some_and(|it| it <= MINIMUM_AIRFLOW || it.major == 3 && it.minor < 2);
        let cause = match predates_provider {
            true => {
                "Airflow's constraints for this release pin common-sql below the provider's minimum, 1.32".to_owned()
            }
            false => {
                format!("these constraints were not read, and may rule out common-sql 1.32 or {CONNECT}{CONNECT_BOUND}")
            }
        };
        format!(
            "{}:{}: {cause}. {} Airflow under them first, and {PROVIDER} in a second install without them.",
            manifest.path,
            manifest.line(offset),
            if predates_provider { "Install" } else { "If the install fails, install" }
        )
    };
    sorted(manifests.iter().flat_map(|manifest| manifest.constraint_urls.iter().map(|&url| notice(manifest, url))))
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
