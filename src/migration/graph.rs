//! Which changes depend on which connection.

use std::collections::BTreeMap;

use super::{Change, Kind};
use crate::uses::ConnectionId;

#[derive(Clone, Debug)]
pub struct Connection {
    pub id: String,
    /// The code changes that name it, as indices in `Migration::changes`.
    pub users: Vec<usize>,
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

pub(super) fn connections(changes: &[Change]) -> Vec<Connection> {
    let mut users = BTreeMap::<_, Vec<_>>::new();
    for (index, change) in changes.iter().enumerate().filter(|(_, change)| change.kind == Kind::Code) {
        for connection in &change.connections {
            if let ConnectionId::Named(id) = connection {
                users.entry(id.clone()).or_default().push(index);
            }
        }
    }
    users.into_iter().map(|(id, users)| Connection { id, users }).collect()
}
