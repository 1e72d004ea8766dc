//! What to deploy in which order. It is read from trailers, so a plan and the history it leaves tell the same.

use std::collections::{BTreeMap, BTreeSet};

use super::graph::Native;
use super::message::trailer;
use super::{Kind, Migration, Split, Step};
use crate::uses::ConnectionId;
use crate::wording::some_of;

impl Migration {
    /// `landing` are the changes that the commits with these trailers hold, if they have yet to be applied.
    pub(super) fn deploy_order<'a>(
        &self,
        trailers: impl IntoIterator<Item = &'a (String, String)>,
        landing: &[usize],
    ) -> Vec<String> {
        let mut found = BTreeMap::<&str, BTreeSet<&str>>::new();
        for (key, value) in trailers {
            found.entry(key).or_default().insert(value);
        }
        let values = |key| found.get(key).into_iter().flatten().copied();
        let steps: BTreeSet<u8> = values(trailer::STEP).flat_map(str::parse).collect();
        let mut moving = vec![false; self.changes.len()];
        landing.iter().for_each(|&index| moving[index] = true);
        let (native, _) = Native::settle(&self.changes, &self.connections, &mut moving, Split::Keep);

        let mut order = Vec::new();
        if let Some(version) = values(trailer::AIRFLOW).next_back() {
            order.push(format!("Upgrade Airflow to {version}. The new code cannot be imported before that."));
        }
        if !steps.is_empty() {
            let packages = self.dependencies.blockers.iter().filter(|blocker| !blocker.is_airflow);
            order.extend(packages.map(|blocker| format!("Change {blocker}.")));
        }
        let moves_code = steps.iter().any(|step| (Step::CONNECTIONS + 1..Step::UNINSTALL).contains(step));
        if moves_code || steps.contains(&Step::INSTALL) {
            order.push(
                "Install apache-airflow-providers-clickhousedb beside the plugin, wherever Airflow runs.".to_owned(),
            );
        }
        let is_undeclared = |&index: &usize| {
            self.changes[index].kind == Kind::Install && !moving[index] && !self.changes[index].dismissed
        };
        let undeclared: Vec<_> = (0..moving.len()).filter(is_undeclared).map(|index| self.place(index)).collect();
        if let (Some(install), false) = (order.last_mut().filter(|_| moves_code), undeclared.is_empty()) {
            *install += &format!(" It is not declared yet: see {}.", some_of(undeclared.into_iter()));
        }
        for (id, twin) in values(trailer::TWIN).filter_map(|pair| pair.split_once(trailer::TWIN_ARROW)) {
            let is_defined = self.is_defined(twin) || values(trailer::DEFINES).any(|defined| defined == twin);
            order.push(match self.definitions.connection(id).filter(|_| !is_defined) {
                Some(connection) => format!("Create connection `{twin}` beside `{id}`: `{}`", connection.command(twin)),
                None => format!("Deploy the definition of connection `{twin}`, and leave `{id}` as it is."),
            });
        }
        let mut switched: BTreeSet<_> = values(trailer::SWITCHES).collect();
        for id in values(trailer::MOVES).filter(|id| !self.connection(id).is_some_and(|it| it.serves_both)) {
            let connection = match id {
                trailer::ANY_CONNECTION => ConnectionId::Unknown,
                _ => ConnectionId::Named(id.to_owned()),
            };
            match native.in_the_way(&connection).next() {
                None => drop(switched.insert(id)),
                Some(user) => order.push(format!(
                    "Do not deploy the code yet: {} cannot serve both packages, and {} is still on the plugin.",
                    name(id),
                    self.place(user)
                )),
            }
        }
        let names = some_of(switched.iter().map(|id| name(id)));
        match (moves_code, switched.is_empty()) {
            (true, true) => order.push("Deploy the code.".to_owned()),
            (true, false) => {
                order.push(format!("Pause the DAGs that use {names}, let their tasks end, and deploy the code."))
            }
            (false, _) => {}
        }
        for id in &switched {
            order.push(match values(trailer::SWITCHES).any(|defined| defined == *id) {
                true => format!("Deploy the new definition of {}.", name(id)),
                false => {
                    format!("Switch {} where Airflow keeps it: `clickshift connections convert` shows how.", name(id))
                }
            });
        }
        if moves_code && !switched.is_empty() {
            order.push("Unpause the DAGs.".to_owned());
        }
        if steps.contains(&Step::UNINSTALL) {
            order.push("Uninstall airflow-clickhouse-plugin.".to_owned());
        }
        order
    }
}

fn name(id: &str) -> String {
    if id == trailer::ANY_CONNECTION {
        "each connection that is chosen at run time".to_owned()
    } else {
        format!("connection `{id}`")
    }
}
