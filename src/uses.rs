//! A use is one place that depends on the plugin. Code, connections and dependencies all report in this form.

use std::collections::BTreeSet;

use crate::catalogue::Rule;
use crate::question::{Probe, Question};
use crate::splice::Splice;

#[derive(Clone, Debug)]
pub struct Use {
    /// Relative to the workspace root, with `/` between folders.
    pub path: String,
    pub line: usize,
    pub rule: Rule,
    /// One sentence: what changes here, or why it cannot be rewritten. It never quotes SQL or a secret.
    pub message: String,
    pub verdict: Verdict,
    /// What code becomes, if it can move.
    pub form: Option<Form>,
    /// If there are any, yes to all of them makes it plain.
    pub questions: Vec<Question>,
    /// Those of its plain form that have their yes.
    pub answered: Vec<Question>,
    /// How a server could answer them.
    pub probes: Vec<Probe>,
    /// The connections that this use opens through the plugin.
    pub connections: BTreeSet<ConnectionId>,
    /// Uses that share a tie must land together, and so form one change.
    pub ties: Vec<Tie>,
    /// It is `manual` only because other lines pin versions that rule out the provider.
    pub awaits_pins: bool,
}

impl Use {
    pub fn new(path: &str, line: usize, rule: Rule, message: impl Into<String>, verdict: Verdict) -> Self {
        let (path, message) = (path.to_owned(), message.into());
        let (form, questions, answered, probes, connections, ties) = Default::default();
        Self {
            path,
            line,
            rule,
            message,
            verdict,
            form,
            questions,
            answered,
            probes,
            connections,
            ties,
            awaits_pins: false,
        }
    }

    pub fn is_for_bridge(&self) -> bool {
        self.form == Some(Form::Bridge)
    }

    /// The message without a closing `(line 3)` or `(path:3)`, so that uses with one cause read alike.
    pub fn gist(&self) -> &str {
        let place = self.message.strip_suffix(')').and_then(|rest| rest.rsplit_once(" ("));
        let is_place =
            |place: &str| place.rsplit_once([' ', ':']).is_some_and(|(_, line)| line.parse::<usize>().is_ok());
        place.filter(|(_, place)| is_place(place)).map_or(&self.message, |(gist, _)| gist)
    }

    /// What its rewrite does in its own file.
    pub fn actions(&self) -> impl Iterator<Item = &Action> + Clone {
        let edits = self.verdict.rewrite().into_iter().flat_map(|rewrite| &rewrite.edits);
        edits.filter(|edit| edit.path == self.path).map(|edit| &edit.action)
    }

    /// What its rewrite replaces in its own file.
    pub fn splices(&self) -> impl Iterator<Item = &Splice> {
        net_splices(self.actions())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    /// The provider's own API.
    Plain,
    /// A class of `clickhouse_calls.py`.
    Bridge,
}

impl Form {
    pub fn name(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Bridge => "bridge",
        }
    }
}

#[derive(Clone, Debug)]
pub enum Verdict {
    /// The rewrite behaves as before, given a migrated connection.
    Safe(Rewrite),
    /// The rewrite is right if every assumption holds.
    Review(Rewrite, Vec<Assumption>),
    /// No rewrite. The recipe says what to do, in the user's own names.
    Manual { recipe: String },
}

impl Verdict {
    /// `Safe` when nothing is assumed, else `Review`.
    pub fn assuming(rewrite: Rewrite, assumptions: Vec<Assumption>) -> Self {
        if assumptions.is_empty() { Self::Safe(rewrite) } else { Self::Review(rewrite, assumptions) }
    }

    pub fn risk(&self) -> Risk {
        match self {
            Self::Safe(_) => Risk::Safe,
            Self::Review(..) => Risk::Review,
            Self::Manual { .. } => Risk::Manual,
        }
    }

    pub fn rewrite(&self) -> Option<&Rewrite> {
        match self {
            Self::Safe(rewrite) | Self::Review(rewrite, _) => Some(rewrite),
            Self::Manual { .. } => None,
        }
    }

    pub fn assumptions(&self) -> &[Assumption] {
        match self {
            Self::Review(_, assumptions) => assumptions,
            _ => &[],
        }
    }
}

/// A verdict without its contents, from least to most risky.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Risk {
    Safe,
    Review,
    Manual,
}

impl Risk {
    pub fn name(self) -> &'static str {
        match self {
            Self::Safe => "safe",
            Self::Review => "review",
            Self::Manual => "manual",
        }
    }
}

/// Something that the source cannot settle. One answer settles every use with the same id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Assumption {
    /// What `--assume` takes. It holds no line number, so it survives edits.
    pub id: String,
    /// A question to which yes means that the rewrite is right.
    pub question: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ConnectionId {
    Named(String),
    /// Known only at run time, so it may be any of them.
    Unknown,
}

impl ConnectionId {
    pub fn name(&self) -> Option<&String> {
        match self {
            Self::Named(id) => Some(id),
            Self::Unknown => None,
        }
    }
}

/// The id that recipes suggest for a copy of a connection that stays on the native protocol.
pub fn native_copy(id: &str) -> String {
    format!("{id}{}", crate::workspace::Word::Native.spelling())
}

/// A place in a file that several uses depend on, such as the call that builds a hook.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tie {
    pub path: String,
    pub offset: usize,
}

/// The edits of one use. `rules::CodeScan::render` turns any set of rewrites into file contents.
#[derive(Clone, Debug, Default)]
pub struct Rewrite {
    pub edits: Vec<Edit>,
}

impl Rewrite {
    pub fn splices(path: &str, splices: impl IntoIterator<Item = Splice>) -> Self {
        let edit = |splice| Edit { path: path.to_owned(), action: Action::Splice(splice) };
        Self { edits: splices.into_iter().map(edit).collect() }
    }
}

#[derive(Clone, Debug)]
pub struct Edit {
    pub path: String,
    pub action: Action,
}

#[derive(Clone, Debug)]
pub enum Action {
    Splice(Splice),
    /// This splice of an earlier change is moot, since what it edits goes.
    Withdraw(Splice),
    /// Make `from module import name` hold, next to the import at byte `beside`.
    Import {
        module: String,
        name: String,
        beside: Option<usize>,
    },
    /// The reference at byte `reference` no longer needs the import at byte `import`, which goes with its last one.
    Release {
        import: usize,
        reference: usize,
    },
    /// Make the bridge at this path offer the name.
    Define(String),
    /// The name at byte `reference` of the file `user` no longer needs the bridge at this path.
    Vacate {
        user: String,
        reference: usize,
    },
    /// Make the bridge at this path hold today's version of what is imported from it, and no more.
    Refresh,
}

/// The splices among `actions` that none of them withdraws.
pub fn net_splices<'a>(actions: impl Iterator<Item = &'a Action> + Clone) -> impl Iterator<Item = &'a Splice> {
    let withdrawn: Vec<_> = actions
        .clone()
        .filter_map(|action| if let Action::Withdraw(splice) = action { Some(splice) } else { None })
        .collect();
    let splices = actions.filter_map(|action| if let Action::Splice(splice) = action { Some(splice) } else { None });
    splices.filter(move |splice| !withdrawn.contains(splice))
}
