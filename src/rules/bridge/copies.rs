//! The copies of the bridge that a repository has: whether each is up to date, who needs what of it, and its next text.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::fingerprint::{edited_statements, of_source, of_statement};
use super::location::{BridgePlace, Location};
use super::source::{self, SOURCE, VERSION, VERSION_LINE, defined_by, extent};
use crate::python::{Kind, Module, Node, Program, reachable};
use crate::rules::bridge_path::{MODULE, is_module, path_in};
use crate::rules::manual::{Manual, manual};
use crate::rules::references::{is_listed_in_all, is_on_bridge, names_needing};
use crate::rules::user_code;
use crate::uses::{Action, Edit, Rewrite, Use, Verdict};
use crate::workspace::{FileKind, Word};
use crate::{rule, splice, wording};

/// How the header of every release opens a sentence.
const SIGNATURE: &str = "clickshift";

/// By path. One that files import and that is missing is here too.
#[derive(Clone, Default)]
pub struct Copies {
    by_path: BTreeMap<String, BridgeCopy>,
    /// By the file that imports it.
    imported: BTreeMap<String, String>,
}

#[derive(Clone, Default)]
struct BridgeCopy {
    text: Option<Arc<str>>,
    state: CopyState,
    /// The public names that it defines.
    offered: BTreeSet<String>,
    needs: Vec<Need>,
    /// The user's own statements, which are kept when an edited copy is replaced.
    additions: String,
}

#[derive(Clone, Default, PartialEq)]
enum CopyState {
    #[default]
    Unedited,
    /// With the names of the statements that are not as released.
    Edited {
        names: Vec<String>,
        is_outdated: bool,
    },
    Outdated,
    /// A module of the user's that only shares the name.
    Foreign,
}

/// A place that needs a name, or with `None`, that may need any.
#[derive(Clone)]
struct Need {
    name: Option<String>,
    user: String,
    reference: usize,
}

impl Copies {
    /// `location` is asked only if some file imports the bridge.
    pub fn find<'l>(program: &Program, location: impl Fn() -> &'l Location, replaces_edited: bool) -> Self {
        let workspace = program.workspace;
        let modules = workspace.files().iter().filter(|path| is_module(path));
        let read = |path: &String| (path.clone(), BridgeCopy::read(program.module(path), replaces_edited));
        let mut copies = Self { by_path: modules.map(read).collect(), imported: BTreeMap::new() };
        let others = workspace.each_file().filter(|file| FileKind::may_run(file.path) && file.holds(Word::Bridge));
        let mut users: Vec<_> = others.map(|file| file.path).collect();
        let swept = workspace.unparsed_imports().iter().filter(|file| !FileKind::may_run(&file.path));
        users.extend(
            swept
                .filter(|file| file.imports.iter().flatten().any(|(_, it)| it.contains(MODULE)))
                .map(|file| &*file.path),
        );
        users.extend(user_code::files_with(program, &[Word::Bridge]));
        let needs: Vec<_> = users.par_iter().map(|user| needs_of(program, user)).collect();
        for (user, needs) in users.into_iter().zip(needs).filter(|(_, needs)| !needs.is_empty()) {
            let own = match location().place_for(program, user) {
                BridgePlace::Known { folder, .. } => Some(path_in(folder)),
                _ => None,
            };
            match own.filter(|path| copies.by_path.contains_key(path) || copies.by_path.is_empty()) {
                Some(path) => {
                    copies.by_path.entry(path.clone()).or_default().needs.extend(needs);
                    copies.imported.insert(user.to_owned(), path);
                }
                // It may mean any copy, so each keeps all that it has.
                None => {
                    let any = Need { name: None, user: user.to_owned(), reference: 0 };
                    copies.by_path.values_mut().for_each(|copy| copy.needs.push(any.clone()));
                }
            }
        }
        copies
    }

    pub fn imported_by(&self, user: &str) -> Option<&str> {
        self.imported.get(user).map(String::as_str)
    }

    pub fn check_can_define(&self, path: &str) -> Result<(), Manual> {
        match self.by_path.get(path).map(|copy| &copy.state) {
            Some(CopyState::Foreign) => manual(
                format!("{path} is a module of your own, where the bridge must go"),
                "Rename that module and its imports, then scan again.",
            ),
            Some(CopyState::Edited { is_outdated: true, .. }) => manual(
                format!("{path} must be brought up to date first, and it was edited"),
                "Follow the recipe for that file, then scan again.",
            ),
            _ => Ok(()),
        }
    }

    /// The copies that must be mended, and those that only hold more than is needed.
    pub fn uses(&self) -> (Vec<Use>, Vec<Use>) {
        let (mut repairs, mut spare) = (Vec::new(), Vec::new());
        for (path, copy) in &self.by_path {
            let refresh = Verdict::Safe(Rewrite { edits: vec![Edit { path: path.clone(), action: Action::Refresh }] });
            let found = |message: String, verdict| Use::new(path, 1, rule!("bridge-module"), message, verdict);
            let needed = copy.needed(&BTreeSet::new());
            let lacking = needed.iter().filter(|name| !copy.offered.contains(**name)).map(|name| format!("`{name}`"));
            let lacking = Some(lacking.collect::<Vec<_>>()).filter(|names| !names.is_empty());
            match (&copy.state, lacking) {
                (CopyState::Foreign, _) => {}
                (CopyState::Edited { names, is_outdated: true }, _) => {
                    let names = wording::some_of(names.iter().map(|name| format!("`{name}`")));
                    let recipe = format!(
                        "`clickshift diff --replace-bridge --only {MODULE}.py` prints the patch that mends it. \
                         The patch keeps what you added, and drops what you changed in ours: apply it with \
                         `git apply`, then make those changes again."
                    );
                    let message = format!("this version has known faults, and was edited: {names}");
                    repairs.push(found(message, Verdict::Manual { recipe }));
                }
                (CopyState::Outdated, _) => {
                    repairs.push(found("this version has known faults, and is replaced".into(), refresh))
                }
                (_, Some(names)) => {
                    repairs.push(found(format!("{} must be added", wording::some_of(names.into_iter())), refresh))
                }
                (CopyState::Unedited, _) if needed.is_empty() => {
                    spare.push(found("nothing imports it, so it goes".into(), refresh))
                }
                _ => {}
            }
        }
        (repairs, spare)
    }

    /// What the copy at `path` holds now, and after `actions`. `None` stands for no file.
    pub fn render(&self, path: &str, actions: &[&Action]) -> (Option<Arc<str>>, Option<Arc<str>>) {
        let copy = self.by_path.get(path).cloned().unwrap_or_default();
        let (mut vacated, mut defined) = (BTreeSet::new(), Vec::new());
        for action in actions {
            match action {
                Action::Vacate { user, reference } => _ = vacated.insert((user.as_str(), *reference)),
                Action::Define(name) => defined.push(name.as_str()),
                _ => {}
            }
        }
        let mut names = copy.needed(&vacated);
        names.extend(defined);
        let before = copy.text.as_deref().unwrap_or_default();
        let in_own_endings = |text: String| text.replace('\n', splice::newline(before));
        let after = match &copy.state {
            CopyState::Edited { .. } | CopyState::Foreign => {
                Some(before.to_owned() + &in_own_endings(SOURCE.addition(&Module::parse(path, before.into()), &names)))
            }
            _ if names.is_empty() && copy.additions.is_empty() => None,
            _ => {
                let module = SOURCE.module(&names);
                let is_reformatted = || of_source(Some(&module)) == of_source(Some(before));
                let is_same = copy.text.is_some() && copy.state == CopyState::Unedited && is_reformatted();
                let licence: String =
                    before.split_inclusive('\n').take_while(|line| is_comment_or_blank(line)).collect();
                Some(if is_same { before.to_owned() } else { licence + &in_own_endings(module) + &copy.additions })
            }
        };
        (copy.text.clone(), after.map(Into::into))
    }
}

fn is_comment_or_blank(line: &str) -> bool {
    line.trim_start_matches('\u{feff}').starts_with('#') || line.trim().is_empty()
}

impl BridgeCopy {
    fn read(module: Option<&Module>, replaces_edited: bool) -> Self {
        let Some(module) = module else { return Self { state: CopyState::Foreign, ..Self::default() } };
        let version =
            module.text.split_once(VERSION_LINE).and_then(|(_, rest)| rest.lines().next()?.trim().parse().ok());
        let (edited, is_outdated) = (edited_statements(module), version.unwrap_or(1) < VERSION);
        let is_ours = module.text.contains(SIGNATURE)
            || module.root().children().any(|it| defined_by(it).is_some() && !edited.contains(&it));
        let names = edited.iter().map(|it| {
            defined_by(*it).unwrap_or(if of_statement(*it).len() == 1 && it.is(Kind::ExpressionStatement) {
                "its header"
            } else {
                "an import"
            })
        });
        let state = match () {
            _ if !is_ours => CopyState::Foreign,
            _ if is_outdated && (edited.is_empty() || replaces_edited) => CopyState::Outdated,
            // A later release knows better what its copy needs.
            _ if edited.is_empty() && version == Some(VERSION) && module.syntax_error.is_none() => CopyState::Unedited,
            _ => CopyState::Edited { names: names.map(str::to_owned).collect(), is_outdated },
        };
        let offered = module.root().children().filter_map(defined_by).filter(|name| source::has(name));
        let additions = if state == CopyState::Outdated { users_own(module, &edited) } else { String::new() };
        Self {
            text: Some(module.text.clone()),
            state,
            offered: offered.map(str::to_owned).collect(),
            needs: Vec::new(),
            additions,
        }
    }

    /// The public names that are still needed once those references are gone.
    fn needed(&self, vacated: &BTreeSet<(&str, usize)>) -> BTreeSet<&str> {
        let left = self.needs.iter().filter(|need| !vacated.contains(&(&need.user, need.reference)));
        let names =
            left.flat_map(|need| need.name.as_ref().map_or_else(|| self.offered.iter().collect(), |name| vec![name]));
        let in_additions = self.offered.iter().filter(|name| self.additions.contains(name.as_str()));
        names.chain(in_additions).map(String::as_str).filter(|name| source::has(name)).collect()
    }
}

/// The public definitions that the user has added to a copy, after all else of that copy that they read.
fn users_own(module: &Module, edited: &[Node]) -> String {
    let is_own = |statement: &Node| defined_by(*statement).is_some_and(|name| !source::has(name));
    let reads = |statement: &Option<Node<'_>>| -> Vec<_> {
        let Some(statement) = *statement else {
            return edited
                .iter()
                .copied()
                .filter(|it| is_own(it) && !defined_by(*it).is_some_and(|name| name.starts_with('_')))
                .map(|it| Some(it.start()))
                .collect();
        };
        let bindings = statement.and_descendants().filter(|it| it.is(Kind::Identifier)).flat_map(|it| it.bindings());
        let statements = bindings
            .filter(|it| it.scope() == module.root())
            .map(|it| it.and_ancestors().find(|it| it.parent() == module.root()).unwrap_or(it));
        statements.filter(|it| is_own(it) || defined_by(*it).is_none()).map(|it| Some(it.start())).collect()
    };
    let at = |start: usize| module.root().children().find(|statement| statement.start() == start);
    let kept: BTreeSet<_> = reachable(None, |start| reads(&start.and_then(at))).into_iter().flatten().collect();
    let newline = splice::newline(&module.text);
    kept.into_iter().filter_map(at).map(|it| format!("{newline}{newline}{}", &module.text[extent(it)])).collect()
}

/// What the file at `user` takes from the bridge.
fn needs_of(program: &Program, user: &str) -> Vec<Need> {
    let need = |name: Option<&str>, reference| Need { name: name.map(str::to_owned), user: user.to_owned(), reference };
    let mut needs = Vec::new();
    let module = program.module(user);
    let imports: Vec<_> = module.into_iter().flat_map(Module::imports).filter(is_on_bridge).collect();
    for import in &imports {
        let name = import.name.filter(|name| *name != "*");
        let references = names_needing(import);
        needs.extend(references.iter().map(|reference| need(name, reference.start())));
        if references.is_empty() || is_listed_in_all(import.binding) {
            needs.push(need(name, usize::MAX));
        }
    }
    let source = program.workspace.searchable(user).unwrap_or_default();
    if module.is_none() {
        let swept = program.workspace.unparsed_imports().iter().filter(|file| file.path == user);
        let statements = swept.flat_map(|file| file.imports.iter().flatten()).filter(|(_, it)| it.contains(MODULE));
        let words = statements.flat_map(|(_, it)| it.split(|next: char| !next.is_alphanumeric() && next != '_'));
        needs.extend(words.filter(|word| source::has(word)).map(|name| need(Some(name), usize::MAX)));
    }
    for at in memchr::memmem::find_iter(&source, MODULE) {
        let is_in_from = imports.iter().any(|it| it.name.is_some() && it.statement().range().contains(&at));
        let is_comment = module.is_some_and(|module| !module.comments_in(at..at + 1).is_empty());
        let rest = source[at + MODULE.len()..].strip_prefix(b".").unwrap_or_default();
        let name = rest
            .split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_')
            .next()
            .and_then(|it| str::from_utf8(it).ok());
        needs.extend((!is_in_from && !is_comment).then(|| need(name.filter(|name| source::has(name)), usize::MAX)));
    }
    needs
}
