//! Steps 1 and 12: which Airflow the repository runs, adding the provider, and removing the plugin.

mod discover;
mod driver_users;
mod install;
mod list;
mod manifest;
mod old_plugin;
mod packages;
mod pins;
mod read_back;
mod readers;
mod requirement;
mod uninstall;
mod version;

pub use packages::{MINIMUM_AIRFLOW, PLUGIN, PROVIDER, PROVIDER_BOUND};
pub use pins::{AirflowPin, Blocker};
pub use version::ReleaseNumber;

use discover::Manifests;
use manifest::ManifestRole;

use crate::uses::Use;
use crate::workspace::Workspace;

/// The dependency files, read once. `uninstall` also needs the result of the scan of the code.
pub struct DependencyScan {
    /// Every place that settles the Airflow version, oldest version first.
    pub airflow: Vec<AirflowPin>,
    /// The lines that keep step 1 blocked, sorted. Their files get `manual` uses in place of edits.
    pub blockers: Vec<Blocker>,
    /// What to do at each install under constraints at a URL, which may keep the provider out.
    pub constrained_installs: Vec<String>,
    /// What to do about a clickhouse-connect that may be newer than the bridge knows.
    pub unbounded_connect: Option<String>,
    /// The code needs a plugin below 1.0, and no file here installs it.
    pub has_undeclared_legacy: bool,
    manifests: Manifests,
    /// For each file, the files that are installed along with it.
    environments: Vec<std::collections::BTreeSet<usize>>,
    /// For each file, its uses of step 1.
    additions: Vec<Vec<Use>>,
}

/// `is_legacy` says that the code can run only on a plugin below 1.0.
pub fn scan(workspace: &Workspace, exclude: &globset::GlobSet, is_legacy: bool) -> DependencyScan {
    let mut manifests = Manifests::find(workspace, exclude);
    let has_provider = installs_provider(&manifests);
    let declares_neither = !has_provider && !manifests.all.iter().any(|it| it.declares(PLUGIN));
    // A copy of the plugin is declared nowhere, but the driver that it needs is.
    let is_vendored =
        declares_neither && workspace.files().iter().any(|path| path.contains("airflow_clickhouse_plugin/hooks/"));
    if is_legacy && !has_provider {
        manifests.all.iter_mut().for_each(old_plugin::narrow_to_legacy);
    }
    let environments = manifests.environments();
    let is_airflows = |index: &usize| manifests.any_is_airflows(&environments[*index]);
    let relevant: Vec<_> = (0..environments.len()).filter(is_airflows).map(|index| &manifests.all[index]).collect();
    let (airflow, blockers) = (pins::airflow(&relevant), pins::blockers(&relevant));
    let constrained_installs = pins::constrained_installs(&relevant);
    let unbounded_connect = pins::unbounded_connect(&relevant);
    let has_undeclared_legacy = is_legacy && declares_neither && !is_vendored;
    let scan = DependencyScan {
        airflow,
        blockers,
        constrained_installs,
        unbounded_connect,
        has_undeclared_legacy,
        manifests,
        environments,
        additions: Vec::new(),
    };
    let additions = |index: usize| {
        let anchors_at_driver = is_vendored && scan.manifests.any_is_airflows(&scan.environments[index]);
        scan.additions_to(index, if anchors_at_driver { packages::DRIVER } else { PLUGIN })
    };
    DependencyScan { additions: (0..scan.environments.len()).map(additions).collect(), ..scan }
}

fn installs_provider(manifests: &Manifests) -> bool {
    manifests.all.iter().any(|manifest| manifest.role != ManifestRole::Constraints && install::has_provider(manifest))
}

impl DependencyScan {
    /// The major version of Airflow, if the files agree on one.
    pub fn airflow_major(&self) -> Option<u64> {
        let mut majors = self.airflow.iter().filter_map(|found| found.major);
        majors.next().filter(|first| majors.all(|other| other == *first))
    }

    /// Whether some file installs the provider. With neither this nor an `install` use, the files do not say.
    pub fn declares_provider(&self) -> bool {
        installs_provider(&self.manifests)
    }

    /// Where a plugin is held that the provider cannot be installed beside, so that one commit must swap them.
    pub fn plugin_to_swap(&self) -> Option<String> {
        let unblocked = (0..self.additions.len()).filter(|&index| self.blocker_of(index).is_none());
        unblocked.into_iter().find_map(|index| old_plugin::to_swap(&self.manifests.all[index]))
    }

    /// The uses of step 1. Their edits apply to the scanned text with or without those of `uninstall`.
    pub fn install(&self) -> Vec<Use> {
        self.additions.concat()
    }

    /// The uses of step 12, given the files that will still import the driver.
    pub fn uninstall(&self, workspace: &Workspace, driver_importers: &[String]) -> Vec<Use> {
        let needs = driver_users::DriverUsers::new(&self.manifests.all, workspace, driver_importers);
        let uses = |(index, manifest): (usize, _)| {
            let environment: Vec<_> =
                self.environments[index].iter().map(|&other| &self.manifests.all[other]).collect();
            let is_held =
                |&other: &usize| self.manifests.all[other].declares(PLUGIN) && self.blocker_of(other).is_some();
            let keeps_plugin = self.environments[index].iter().any(is_held);
            let place = uninstall::InstallSite { manifest, environment, blocker: self.blocker_of(index), keeps_plugin };
            let recipe = "Take the plugin out by hand, once no code needs it.";
            read_back::checked(manifest, &self.additions[index], uninstall::uses(&place, &needs), recipe)
        };
        self.manifests.all.iter().enumerate().flat_map(uses).collect()
    }

    fn additions_to(&self, index: usize, anchor: &str) -> Vec<Use> {
        let (manifest, recipe) = (&self.manifests.all[index], format!("Add {PROVIDER}{PROVIDER_BOUND} by hand."));
        read_back::checked(manifest, &[], install::uses(manifest, anchor, self.blocker_of(index)), &recipe)
    }

    /// A line that makes the provider uninstallable from this file: in it, or in a file that it includes.
    fn blocker_of(&self, index: usize) -> Option<&Blocker> {
        let included = self.manifests.with_included(index);
        self.blockers.iter().find(|blocker| included.iter().any(|&file| self.manifests.all[file].path == blocker.path))
    }
}
