//! Which changes depend on which connection, and what follows when only some of them can move.

use std::collections::BTreeMap;

use super::{Change, Kind, Split};
use crate::connections;
use crate::uses::ConnectionId;

#[derive(Clone, Debug, Default)]
pub struct ConnectionUsers {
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
}

/// Sorted by id.
pub(super) fn connections(changes: &[Change], definitions: &connections::ConnectionScan) -> Vec<ConnectionUsers> {
    // Cosmos needs the type that the connection has now.
    let neighbours: Vec<_> = definitions.native_neighbours().collect();
    let unused = |it: &connections::Connection| ConnectionUsers {
        id: it.id.clone(),
        serves_both: it.serves_both() && !neighbours.iter().any(|usage| it.is_among(&usage.connections)),
        ..ConnectionUsers::default()
    };
    let mut found: BTreeMap<&str, _> = definitions.connections.iter().map(|it| (&*it.id, unused(it))).collect();
    for (index, change) in changes.iter().enumerate() {
        for connection in &change.connections {
            let ConnectionId::Named(id) = connection else { continue };
            let connection =
                found.entry(id).or_insert_with(|| ConnectionUsers { id: id.clone(), ..ConnectionUsers::default() });
            if change.kind == Kind::Code { &mut connection.users } else { &mut connection.switches }.push(index);
        }
    }
    found.into_values().collect()
}

/// The connections that stay native, because code on the plugin still opens them.
pub(super) struct Native<'a> {
    /// For each, the changes in the way. Those under `Unknown` are in the way of every connection.
    stayers: BTreeMap<&'a ConnectionId, Vec<usize>>,
    connections: &'a [ConnectionUsers],
}

impl<'a> Native<'a> {
    /// Takes from `moving` each code change that `split` does not let go, with the connection that holds it.
    /// A change that is held stays on its other connections too, so holds spread.
    pub fn settle(
        changes: &'a [Change],
        connections: &'a [ConnectionUsers],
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

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::migration::Key;
    use crate::uses::Risk;

    /// Code on the connections with these letters, where `?` is one chosen at run time.
    fn code(letters: &str) -> Change {
        let id = |letter: char| if letter == '?' { ConnectionId::Unknown } else { ConnectionId::Named(letter.into()) };
        Change {
            key: Key::stored(letters),
            kind: Kind::Code,
            findings: Vec::new(),
            lead: 0,
            risk: Risk::Safe,
            step: 5,
            assumptions: Vec::new(),
            connections: letters.chars().map(id).collect(),
            paths: BTreeSet::new(),
            dismissed: false,
            needs_plugin: true,
            answers: Vec::new(),
            is_settled: false,
        }
    }

    /// Which changes move, of those that are ready to. Connection `z` serves both packages.
    fn moved(changes: &[(&str, bool)], split: Split) -> Vec<bool> {
        let (changes, mut moving): (Vec<_>, Vec<_>) = changes.iter().map(|(ids, ready)| (code(ids), *ready)).unzip();
        let connections = [ConnectionUsers { id: "z".to_owned(), serves_both: true, ..ConnectionUsers::default() }];
        Native::settle(&changes, &connections, &mut moving, split);
        moving
    }

    #[test]
    fn a_hold_spreads_through_a_change_on_two_connections() {
        let changes = [("a", false), ("ab", true), ("b", true), ("c", true), ("", true)];
        assert_eq!(moved(&changes, Split::Hold), [false, false, false, true, true]);
        assert_eq!(moved(&changes, Split::Twin), [false, true, true, true, true]);
    }

    #[test]
    fn an_id_chosen_at_run_time_may_be_any_and_cannot_take_a_twin() {
        assert_eq!(moved(&[("?", false), ("a", true), ("z", true)], Split::Hold), [false, false, true]);
        assert_eq!(moved(&[("a", false), ("?", true), ("b", true)], Split::Twin), [false, false, true]);
        assert_eq!(moved(&[("", false), ("?", true), ("a", true)], Split::Hold), [false, true, true]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn hold_moves_exactly_what_shares_no_connection_with_what_stays(
            changes in prop::collection::vec(("[a-fz]{0,2}|[a-fz]|[a-fz?]", prop::bool::weighted(0.85)), 0..10),
        ) {
            let changes: Vec<_> = changes.iter().map(|(letters, ready)| (letters.as_str(), *ready)).collect();
            let may_be_one = |a: char, b: char| a != 'z' && b != 'z' && (a == b || a == '?' || b == '?');
            let share = |a: usize, b: usize| changes[a].0.chars().any(|a| changes[b].0.chars().any(|b| may_be_one(a, b)));
            let mut expected: Vec<_> = changes.iter().map(|(_, ready)| *ready).collect();
            let all = 0..changes.len();
            while let Some(held) = all.clone().find(|&a| expected[a] && all.clone().any(|b| !expected[b] && share(a, b))) {
                expected[held] = false;
            }
            prop_assert_eq!(moved(&changes, Split::Hold), expected);
        }
    }
}
