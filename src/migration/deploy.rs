//! What to deploy in which order. It is read from trailers, so a plan and the history it leaves tell the same.

use std::collections::{BTreeMap, BTreeSet};

use super::graph::Native;
use super::message::trailer;
use super::{Kind, Migration, Split, Step};
use crate::dependencies::{PLUGIN, PROVIDER};
use crate::formats::shell;
use crate::uses::ConnectionId;
use crate::wording::some_of;

const EVIDENCE: &str = "Once the DAGs have run, `clickshift connections ask --hours 1` must show no native query and \
                        no failure over HTTP.";

struct Deployment<'a> {
    migration: &'a Migration,
    trailers: BTreeMap<&'a str, BTreeSet<&'a str>>,
    /// For each change of the scan, whether the commits hold it.
    landed: Vec<bool>,
}

impl Migration {
    /// `landing` are the changes that the commits with these trailers hold, if they have yet to be applied.
    pub(super) fn deploy_order<'a>(
        &'a self,
        trailers: impl IntoIterator<Item = &'a (String, String)>,
        landing: &[usize],
    ) -> Vec<String> {
        let mut deployment =
            Deployment { migration: self, trailers: BTreeMap::new(), landed: vec![false; self.changes.len()] };
        for (key, value) in trailers {
            deployment.trailers.entry(key).or_default().insert(value);
        }
        landing.iter().for_each(|&index| deployment.landed[index] = true);
        let is_apart = deployment.removes_plugin() && !deployment.is_swap();
        let uninstall = is_apart.then(|| format!("Uninstall {PLUGIN}, as the last commit does."));
        let evidence = is_apart.then(|| EVIDENCE.to_owned());
        let ending = [evidence, uninstall, deployment.fold()].into_iter().flatten().collect();
        [deployment.packages(), deployment.twins(), deployment.code_and_connections(), ending].concat()
    }
}

impl<'a> Deployment<'a> {
    fn values(&self, key: &str) -> impl Iterator<Item = &'a str> {
        self.trailers.get(key).into_iter().flatten().copied()
    }

    fn has_step(&self, test: impl Fn(u8) -> bool) -> bool {
        self.values(trailer::STEP).flat_map(str::parse).any(test)
    }

    fn removes_plugin(&self) -> bool {
        self.has_step(|step| step == Step::UNINSTALL)
    }

    fn is_swap(&self) -> bool {
        self.values(trailer::SWAP).next().is_some()
    }

    fn moves_code(&self) -> bool {
        self.has_step(Step::moves_code)
    }

    /// The places of those `changes` that are still to be made after these commits.
    fn left_out(&self, changes: impl Iterator<Item = usize>) -> Option<String> {
        let left = changes.filter(|&index| !self.landed[index] && !self.migration.changes[index].dismissed);
        let places: Vec<_> = left.map(|index| self.migration.place(index)).collect();
        (!places.is_empty()).then(|| some_of(places.into_iter()))
    }

    fn packages(&self) -> Vec<String> {
        let upgrade = |version| format!("Upgrade Airflow to {version}. The new code cannot be imported before that.");
        let mut order = Vec::from_iter(self.values(trailer::AIRFLOW).last().map(upgrade));
        if self.moves_code() || self.has_step(|step| step == Step::INSTALL) {
            let Migration { dependencies, changes, .. } = self.migration;
            order.extend(dependencies.blockers.iter().filter(|it| !it.is_airflow).map(|it| format!("Change {it}.")));
            let undeclared = self.left_out((0..changes.len()).filter(|&index| changes[index].kind == Kind::Install));
            let note = undeclared.map(|places| format!(" It is not declared yet: see {places}.")).unwrap_or_default();
            order.extend(dependencies.constrained_installs.iter().cloned());
            order.push(match (self.is_swap(), self.removes_plugin()) {
                (true, _) => format!(
                    "Build an environment with {PROVIDER} and without the plugin, which cannot be installed beside it. \
                     Switch to it together with the code.{note}"
                ),
                (false, true) => format!(
                    "Install {PROVIDER} beside the plugin, wherever Airflow runs, from the commit before the last: the \
                     last one removes the plugin. If packages ship with the DAGs, as in one image, deploy the whole \
                     branch as the code.{note}"
                ),
                (false, false) => format!("Install {PROVIDER} beside the plugin, wherever Airflow runs.{note}"),
            });
        }
        order
    }

    fn twins(&self) -> Vec<String> {
        let twin = |(id, twin)| {
            let is_defined = self.migration.is_defined(twin) || self.values(trailer::DEFINES).any(|it| it == twin);
            match self.migration.definitions.connection(id).filter(|_| !is_defined) {
                Some(connection) => {
                    format!("Create connection `{twin}` beside `{id}`: `{}`", connection.twin_command(twin))
                }
                None => format!("Deploy the definition of connection `{twin}`, and leave `{id}` as it is."),
            }
        };
        self.values(trailer::TWIN).filter_map(|pair| pair.split_once(trailer::TWIN_ARROW)).map(twin).collect()
    }

    fn fold(&self) -> Option<String> {
        let has_twins = self.removes_plugin() && self.values(trailer::TWIN).next().is_some();
        has_twins
            .then(|| "To have the old ids back, switch those connections and run `clickshift connections fold`.".into())
    }

    fn code_and_connections(&self) -> Vec<String> {
        let Migration { changes, connections, .. } = self.migration;
        let (native, _) = Native::settle(changes, connections, &mut self.landed.clone(), Split::Keep);
        let (mut order, mut with_code) = (Vec::new(), Vec::new());
        for id in self.values(trailer::MOVES).chain(self.values(trailer::SWITCHES)).collect::<BTreeSet<_>>() {
            let connection =
                if id == trailer::ANY_CONNECTION { ConnectionId::Unknown } else { ConnectionId::Named(id.into()) };
            if self.migration.connection(id).is_some_and(|it| it.serves_both) {
                // The plugin works with its new form too, so that can go first.
                order.extend(self.switch_in_files(id));
            } else if let Some(user) = native.in_the_way(&connection).next() {
                let (name, place) = (name(id), self.migration.place(user));
                order.push(format!(
                    "Do not deploy the code yet: {name} cannot serve both packages, and {place} is still on the plugin."
                ));
            } else {
                with_code.push(id);
            }
        }
        let elsewhere = |id: &str| {
            let only =
                if id == trailer::ANY_CONNECTION { String::new() } else { format!(" --id {}", shell::quote(id)) };
            let command = format!("clickshift connections push --from \"$AIRFLOW_URL\"{only}");
            format!("Switch {} where Airflow keeps it: `{command}`. With `--rollback` it goes back.", name(id))
        };
        let switches = with_code.iter().map(|id| self.switch_in_files(id).unwrap_or_else(|| elsewhere(id)));
        if !self.moves_code() {
            order.extend(switches);
        } else if with_code.is_empty() {
            order.push("Deploy the code.".to_owned());
        } else {
            let names = some_of(with_code.iter().map(|id| name(id)));
            let way_around =
                if with_code.contains(&trailer::ANY_CONNECTION) { "" } else { " `--split twin` needs no pause." };
            order.push(format!(
                "Pause the DAGs that use {names}, let their tasks end, and deploy the code.{way_around}"
            ));
            order.extend(switches.chain(["Unpause the DAGs.".to_owned()]));
        }
        order
    }

    fn switch_in_files(&self, id: &str) -> Option<String> {
        let switches = self.migration.connection(id).into_iter().flat_map(|it| &it.switches).copied();
        let left = self.left_out(switches).map(|places| format!("Switch {} in {places}, and deploy that.", name(id)));
        let is_switched = self.values(trailer::SWITCHES).any(|switched| switched == id);
        left.or_else(|| is_switched.then(|| format!("Deploy the new definition of {}.", name(id))))
    }
}

fn name(id: &str) -> String {
    if id == trailer::ANY_CONNECTION {
        "each connection that is chosen at run time".to_owned()
    } else {
        format!("connection `{id}`")
    }
}
