//! Decides which of the selected changes can land now, and says why the others cannot.

use std::collections::{BTreeMap, BTreeSet};

use super::graph::Native;
use super::{CONFIG_FILE, Change, Division, Key, Kind, Migration, Selection, Split};
use crate::uses::{ConnectionId, Risk};
use crate::wording::{count, some_of};

#[derive(Clone, Debug)]
pub struct Held {
    /// Its index in `Migration::changes`.
    pub change: usize,
    pub reason: String,
}

#[derive(Clone, Debug, Default)]
pub struct Decision {
    /// Indices in `Migration::changes`, in order.
    pub landing: Vec<usize>,
    /// Selected changes that do not land, in order.
    pub held: Vec<Held>,
    pub divisions: Vec<Division>,
    /// The connections that stay as they are, because what lands takes a twin of each.
    pub twinned: BTreeSet<String>,
}

/// What turned out to be impossible after it was selected, each with the reason.
#[derive(Clone, Debug, Default)]
pub(super) struct Obstacles {
    pub files: BTreeMap<String, String>,
    pub changes: BTreeMap<Key, String>,
    /// Let `manual` changes land, to learn what mending them would free.
    pub supposes_fixes: bool,
}

struct Sieve<'a> {
    migration: &'a Migration,
    moving: Vec<bool>,
    held: Vec<Held>,
}

impl Migration {
    /// What `plan` would take, without rendering a file.
    pub fn decide(&self, selection: &Selection) -> Decision {
        self.decide_around(selection, &Obstacles::default())
    }

    pub(super) fn decide_around(&self, selection: &Selection, obstacles: &Obstacles) -> Decision {
        let choices: Vec<_> = self.changes.iter().map(|it| (it, selection.changes.contains(&it.key))).collect();
        let code = || choices.iter().filter(|(change, is_selected)| *is_selected && change.kind == Kind::Code);
        let wants_code = code().next().is_some();
        let opened: BTreeSet<_> = code().flat_map(|(change, _)| &change.connections).collect();
        let is_needed = |change: &Change| {
            let is_used = change.connections.iter().any(|connection| opened.contains(connection));
            change.is_applicable()
                && (wants_code && change.kind == Kind::Install || is_used && self.precedes_code(change))
        };
        let moving = choices.iter().map(|&(change, is_selected)| is_selected || is_needed(change)).collect();
        let mut sieve = Sieve { migration: self, moving, held: Vec::new() };

        sieve.hold(|change| own_obstacle(change, selection, obstacles));
        let install = sieve.first_staying(|change| change.kind == Kind::Install && change.is_applicable());
        let awaits_install = |change: &Change| {
            let place = install.as_ref().filter(|_| change.kind != Kind::Install)?;
            Some(format!("the provider must be declared first, in {place}"))
        };
        sieve.hold(|change| awaits_install(change).filter(|_| change.kind != Kind::Uninstall));
        let (native, divisions) = sieve.follow_connections(selection.split);
        sieve.hold(|change| {
            let mut ids = native.exclusive(change).filter(|_| change.kind == Kind::Connection);
            let (id, user) = ids.find_map(|id| Some((id, native.in_the_way(id).next()?)))?;
            Some(format!(
                "{} is switched after the code, and {} may still open it through the plugin",
                name(id),
                self.place(user)
            ))
        });
        let twinned = if selection.split == Split::Twin { sieve.twinned(&native) } else { BTreeSet::new() };
        sieve.hold(|change| {
            let is_twinned = |it: &&ConnectionId| matches!(it, ConnectionId::Named(id) if twinned.contains(id));
            let id = change.connections.iter().filter(|_| change.kind == Kind::Connection).find(is_twinned)?;
            Some(format!("{} stays as it is for the code that runs now, and is switched after the deploy", name(id)))
        });
        let user = sieve.first_staying(|change| change.needs_plugin);
        sieve.hold(|change| {
            let place = user.as_ref().filter(|_| change.kind == Kind::Uninstall)?;
            Some(format!("the plugin is removed last, and {place} still needs it"))
        });

        sieve.hold(awaits_install);
        if let Some(pin) = self.dependencies.plugin_to_swap()
            && let Some(left) =
                user.or_else(|| sieve.first_staying(|it| it.kind == Kind::Uninstall && it.is_applicable()))
        {
            let reason = format!(
                "the provider cannot be installed beside the plugin of {pin}, so all moves at once, and {left} does not"
            );
            // A branch that is not deployed may have moved code, but no requirements that cannot be installed.
            sieve.hold(|change| {
                (change.kind == Kind::Install || selection.split != Split::Keep).then(|| reason.clone())
            });
        }

        let Sieve { moving, mut held, .. } = sieve;
        held.sort_by_key(|held| held.change);
        Decision { landing: (0..moving.len()).filter(|&index| moving[index]).collect(), held, divisions, twinned }
    }

    /// Whether it only switches connections that then serve both packages.
    pub(super) fn precedes_code(&self, change: &Change) -> bool {
        let serves_both = |it: &ConnectionId| matches!(it, ConnectionId::Named(id) if self.connection(id).is_some_and(|it| it.serves_both));
        change.kind == Kind::Connection && change.connections.iter().all(serves_both)
    }

    /// One sentence for each set of places that is in the way, however many connections it keeps native.
    pub fn explain_divisions(&self, divisions: &[Division]) -> Vec<String> {
        let mut by_cause = BTreeMap::<_, Vec<_>>::new();
        divisions.iter().for_each(|division| by_cause.entry(&division.staying).or_default().push(division));
        let sentence = |(staying, divisions): (&Vec<usize>, Vec<&Division>)| {
            let is_named = |it: &&Division| {
                it.connection != ConnectionId::Unknown
                    && staying.iter().any(|&index| self.changes[index].connections.contains(&it.connection))
            };
            let opens = match (divisions.iter().all(is_named), staying.len()) {
                (false, _) => "may still open",
                (true, 1) => "still opens",
                (true, _) => "still open",
            };
            let moving: BTreeSet<_> = divisions.iter().flat_map(|division| &division.moving).collect();
            format!(
                "{} on {} can move, but {} {opens} {} through the plugin, and one connection cannot serve both.",
                count(moving.len(), "change"),
                some_of(divisions.iter().map(|division| name(&division.connection))),
                some_of(staying.iter().map(|&index| self.place(index))),
                if divisions.len() == 1 { "it" } else { "them" },
            )
        };
        by_cause.into_iter().map(sentence).collect()
    }

    /// Where the change at this index is best looked at.
    pub fn place(&self, change: usize) -> String {
        self.findings[self.changes[change].lead].place()
    }
}

fn own_obstacle(change: &Change, selection: &Selection, obstacles: &Obstacles) -> Option<String> {
    if change.dismissed {
        return Some("it is skipped".to_owned());
    }
    if change.is_settled {
        return Some("it stays on the bridge".to_owned());
    }
    if change.risk == Risk::Manual && !obstacles.supposes_fixes {
        return Some("it has no rewrite".to_owned());
    }
    let unanswered = change.assumptions.iter().find(|assumption| !selection.assumptions.contains(&assumption.id));
    let unanswered = unanswered.map(|assumption| format!("the assumption {} is not accepted", assumption.id));
    let mut paths = change.paths.iter().map(String::as_str).chain(change.rests_on().next().map(|_| CONFIG_FILE));
    unanswered.or_else(|| obstacles.changes.get(&change.key).or(paths.find_map(|it| obstacles.files.get(it))).cloned())
}

fn name(connection: &ConnectionId) -> String {
    match connection {
        ConnectionId::Named(id) => format!("connection `{id}`"),
        ConnectionId::Unknown => "a connection chosen at run time".to_owned(),
    }
}

impl<'a> Sieve<'a> {
    fn hold(&mut self, reason: impl Fn(&'a Change) -> Option<String>) {
        for (index, change) in self.migration.changes.iter().enumerate() {
            if let Some(reason) = self.moving[index].then(|| reason(change)).flatten() {
                self.moving[index] = false;
                self.held.push(Held { change: index, reason });
            }
        }
    }

    fn first_staying(&self, matters: impl Fn(&Change) -> bool) -> Option<String> {
        let changes = &self.migration.changes;
        (0..changes.len()).find(|&at| !self.moving[at] && matters(&changes[at])).map(|at| self.migration.place(at))
    }

    fn follow_connections(&mut self, split: Split) -> (Native<'a>, Vec<Division>) {
        let Migration { changes, connections, .. } = self.migration;
        let ready = self.moving.clone();
        let (native, held) = Native::settle(changes, connections, &mut self.moving, split);
        let mut movers = BTreeMap::<_, Vec<_>>::new();
        for (index, change) in changes.iter().enumerate().filter(|(at, it)| ready[*at] && it.kind == Kind::Code) {
            native.exclusive(change).for_each(|connection| movers.entry(connection).or_default().push(index));
        }
        let division = |(connection, moving): (&ConnectionId, Vec<usize>)| {
            let all: BTreeSet<_> = native.in_the_way(connection).collect();
            // A change that is only held is named when nothing else explains the hold.
            let causes: Vec<_> = all.iter().copied().filter(|&index| !ready[index]).collect();
            let mut staying = if causes.is_empty() { all.into_iter().collect() } else { causes };
            staying.sort_by_key(|&index| changes[index].lead);
            (!staying.is_empty()).then(|| Division { connection: connection.clone(), moving, staying })
        };
        let divisions: Vec<_> = movers.into_iter().filter_map(division).collect();
        for (change, connection) in held {
            let at = divisions.binary_search_by(|it| it.connection.cmp(connection)).expect("a hold has its division");
            let place = self.migration.place(divisions[at].staying[0]);
            let reason = format!("it may share {} with {place}, which stays on the plugin", name(connection));
            self.held.push(Held { change, reason });
        }
        (native, divisions)
    }

    /// Code that picks its id at run time cannot take a twin, so beside it only the divided connections get one.
    fn twinned(&self, native: &Native<'a>) -> BTreeSet<String> {
        let changes = self.migration.changes.iter().zip(&self.moving);
        let moving = changes.filter(|(change, moves)| **moves && change.kind == Kind::Code);
        let opened: BTreeSet<_> = moving.flat_map(|(change, _)| native.exclusive(change)).collect();
        let takes_twin = |id| !opened.contains(&ConnectionId::Unknown) || native.in_the_way(id).next().is_some();
        opened.iter().copied().filter(|id| takes_twin(id)).filter_map(ConnectionId::name).cloned().collect()
    }
}
