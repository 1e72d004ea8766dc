//! Which changes depend on which connection, and what follows when only some of them can move.

use std::collections::BTreeMap;

use super::{Change, Kind, Split};
use crate::connections;
use crate::uses::ConnectionId;

#[derive(Clone, Debug, Default)]
pub struct Connection {
    pub id: String,
    /// The code changes that name it, as indices in `Migration::changes`.
    pub users: Vec<usize>,
    /// The changes that switch its definitions.
    pub switches: Vec<usize>,
    /// It works with the plugin and with the provider, so its uses may move one by one.
    pub serves_both: bool,
}

/// A connection of which only some uses can move: the question that `Split` answers.
#[derive(Clone, Debug)]
pub struct Division {
    pub connection: ConnectionId,
    /// Selected changes that could move, as indices in `Migration::changes`.
    pub moving: Vec<usize>,
    /// The changes that stay on the plugin, and so are in the way.
    pub staying: Vec<usize>,
    /// One sentence that says so.
    pub message: String,
}

/// Sorted by id.
pub(super) fn connections(changes: &[Change], definitions: &connections::Scan) -> Vec<Connection> {
    let unused = |it: &connections::Connection| Connection {
        id: it.id.clone(),
        serves_both: it.serves_both(),
        ..Connection::default()
    };
    let mut found: BTreeMap<&str, _> = definitions.connections.iter().map(|it| (&*it.id, unused(it))).collect();
    for (index, change) in changes.iter().enumerate() {
        for connection in &change.connections {
            let ConnectionId::Named(id) = connection else { continue };
            let connection = found.entry(id).or_insert_with(|| Connection { id: id.clone(), ..Connection::default() });
            if change.kind == Kind::Code { &mut connection.users } else { &mut connection.switches }.push(index);
        }
    }
    found.into_values().collect()
}

/// The connections that stay native, because code on the plugin still opens them.
pub(super) struct Native<'a> {
    /// For each, the changes in the way. Those under `Unknown` are in the way of every connection.
    stayers: BTreeMap<&'a ConnectionId, Vec<usize>>,
    connections: &'a [Connection],
}

impl<'a> Native<'a> {
    /// Takes from `moving` each code change that `split` does not let go, with the connection that holds it.
    /// A change that is held stays on its other connections too, so holds spread.
    pub fn settle(
        changes: &'a [Change],
        connections: &'a [Connection],
        moving: &mut [bool],
        split: Split,
    ) -> (Self, Vec<(usize, &'a ConnectionId)>) {
        let mut native = Self { stayers: BTreeMap::new(), connections };
        let (mut movers, mut staying) = (BTreeMap::<&ConnectionId, Vec<usize>>::new(), Vec::new());
        for (index, change) in changes.iter().enumerate().filter(|(_, change)| change.kind == Kind::Code) {
            // A twin needs the id to be written out.
            let can_part =
                split == Split::Keep || split == Split::Twin && !change.connections.contains(&ConnectionId::Unknown);
            if !moving[index] {
                staying.push(index);
            } else if !can_part {
                native.exclusive(change).for_each(|connection| movers.entry(connection).or_default().push(index));
            }
        }
        let mut held = Vec::new();
        while !staying.is_empty() {
            let mut reached = Vec::new();
            for index in std::mem::take(&mut staying) {
                for connection in native.exclusive(&changes[index]).collect::<Vec<_>>() {
                    if !native.stayers.contains_key(connection) {
                        reached.push(connection);
                    }
                    let in_the_way = native.stayers.entry(connection).or_default();
                    // Only the first wave is a cause; later ones are its effect.
                    if held.is_empty() || in_the_way.is_empty() {
                        in_the_way.push(index);
                    }
                }
            }
            if reached.contains(&&ConnectionId::Unknown) {
                reached.extend(movers.keys());
            } else if !reached.is_empty() {
                reached.push(&ConnectionId::Unknown);
            }
            for connection in reached {
                for index in movers.remove(connection).unwrap_or_default() {
                    if std::mem::take(&mut moving[index]) {
                        held.push((index, connection));
                        staying.push(index);
                    }
                }
            }
        }
        (native, held)
    }

    /// The connections of `change` that can serve only one package.
    pub fn exclusive(&self, change: &'a Change) -> impl Iterator<Item = &'a ConnectionId> + use<'a> {
        let all = self.connections;
        change.connections.iter().filter(move |connection| match connection {
            ConnectionId::Named(id) => !all.binary_search_by(|it| it.id.cmp(id)).is_ok_and(|at| all[at].serves_both),
            ConnectionId::Unknown => true,
        })
    }

    /// The changes that keep `connection` native. None: it can be switched.
    pub fn in_the_way(&self, connection: &ConnectionId) -> impl Iterator<Item = usize> {
        let lists: Vec<_> = match connection {
            ConnectionId::Unknown => self.stayers.values().collect(),
            named => [named, &ConnectionId::Unknown].into_iter().filter_map(|it| self.stayers.get(it)).collect(),
        };
        lists.into_iter().flatten().copied()
    }
}
