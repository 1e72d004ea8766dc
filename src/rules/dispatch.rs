//! Gives each use in a file its form: plain if a rule proves that and its questions are answered, else the bridge.

use std::collections::BTreeSet;

use super::draft::Draft;
use super::facts::mocks;
use super::manual::{Manual, check_syntax, manual, place, tie, use_at};
use super::options::BRIDGE_MARK;
use super::plain::{self, Detour, Plain};
use super::plugin::{PACKAGE, Role, Symbol, Task};
use super::references::{self, Reference, is_on_bridge};
use super::repository::Repository;
use super::sites::{self, UseSite};
use super::{mention, onto_bridge, totals};
use crate::python::{Field, Flow, Import, Kind, Module, Node};
use crate::question::Question;
use crate::rule;
use crate::uses::{ConnectionId, Form, Rewrite, Use, Verdict};

#[derive(Default)]
pub struct InFile {
    pub uses: Vec<Use>,
    pub bridged: Vec<Use>,
    pub mentions: Vec<(String, usize)>,
}

/// References that take one form together: a task alone, or all the hooks of the file.
struct Group<'a> {
    references: Vec<Reference<'a>>,
    sites: Vec<UseSite<'a>>,
    /// What rules out the plain form before any rule is tried.
    detour: Option<Detour<'a>>,
}

pub fn in_file<'a>(repository: &'a Repository<'a>, module: &'a Module) -> InFile {
    let flow = &Flow::new(repository.program, module);
    let (mut found, mut groups) = (InFile::default(), Vec::new());
    let imports: Vec<_> = references::imports(module).collect();
    for import in &imports {
        let unexplained = gather(repository, flow, import, &mut groups);
        found.uses.extend(
            unexplained.into_iter().filter(|_| !is_on_bridge(import)).map(|name| unexplained_use(import, name)),
        );
    }
    // Aliases come last, since they follow the rest of the file onto the bridge.
    groups.sort_by_key(|group| group.role() == Role::Alias);
    let mut bridged_imports = Vec::new();
    let mut settled = Vec::new();
    for group in &mut groups {
        if group.role() == Role::Alias && !bridged_imports.is_empty() {
            group.detour = Some(Detour::new(group.sites[0].node, "its file imports the bridge anyway"));
        }
        let uses = group.settle(repository, flow);
        if uses.iter().any(|usage| usage.form != Some(Form::Plain)) {
            bridged_imports.extend(group.references.iter().map(|reference| reference.import.binding));
        }
        settled.push(uses);
    }
    let mut on_plugin = Vec::new();
    for (group, mut uses) in groups.iter().zip(settled) {
        // An import that comes to mean the bridge takes along all that it binds.
        let bindings = group.references.iter().map(|reference| reference.import.binding);
        let shared: Vec<_> = bindings.filter(|binding| bridged_imports.contains(binding)).map(tie).collect();
        if group.references.iter().all(|reference| is_on_bridge(&reference.import)) {
            found.bridged.append(&mut uses);
        } else {
            uses[0].ties.extend(shared);
            on_plugin.push((group, uses));
        }
    }
    for import in imports.iter().filter(|import| !is_on_bridge(import)) {
        let needing =
            on_plugin.iter().filter(|(group, _)| group.references.iter().any(|it| it.import.binding == import.binding));
        let last = needing.flat_map(|(_, uses)| uses).max_by_key(|usage| (usage.verdict.risk(), usage.rule.step()));
        found.uses.push(import_use(repository, flow, import, last));
    }
    found.uses.extend(on_plugin.into_iter().flat_map(|(_, uses)| uses));
    found.mentions = mention::in_code(repository, flow, &mut found.uses);
    if mocks::is_test(module) {
        found.uses.iter_mut().chain(&mut found.bridged).for_each(|usage| usage.connections.clear());
    }
    found
}

/// Adds the references to what `import` binds to `groups`, and returns the names that mean nothing known.
fn gather<'a>(
    repository: &'a Repository<'a>,
    flow: &Flow<'a>,
    import: &Import<'a>,
    groups: &mut Vec<Group<'a>>,
) -> Vec<Node<'a>> {
    let (binding, mut names) = (import.binding, references::names_needing(import));
    let (reimports, foreign, is_followed) = match flow.exported(binding) {
        Ok((reimports, foreign)) => (reimports, foreign, true),
        Err(_) => (Vec::new(), Vec::new(), false),
    };
    let is_passed_on =
        !is_followed || !reimports.is_empty() || !foreign.is_empty() || references::is_listed_in_all(binding);
    let has_fallback = is_guarded(import.statement())
        || names.iter().flat_map(|name| name.bindings()).any(|other| is_rival(import, other));
    let is_broken = flow.home.syntax_error.is_some();
    let reason = match repository.mocks().over(repository.program, flow.home) {
        _ if is_broken => Some("its file is not valid Python".to_owned()),
        Some(test) => Some(format!("{test} may mock the plugin in this code")),
        None if let Some(file) = repository.unseen_importer(&flow.home.path) => {
            Some(format!("{file} may import this module, and clickshift cannot analyse that file"))
        }
        None if is_passed_on => Some("other modules may import the class from this one".to_owned()),
        None if has_fallback => Some("its import is conditional, or has a fallback".to_owned()),
        None => None,
    };
    let hidden = flow.check_no_reflection(flow.home).err();
    let cause = flow.home.syntax_error.map_or(binding, |offset| flow.home.node_at(offset));
    let detour = reason.map(|reason| Detour::new(cause, reason)).or(hidden.map(Detour::from));
    if names.is_empty() && (is_passed_on || is_broken || has_fallback && !is_on_bridge(import) || hidden.is_some()) {
        names.push(binding);
    }
    let (mut unexplained, mut foreign) = (Vec::new(), foreign);
    for name in names {
        let Some(reference) = references::resolve(import, name) else {
            unexplained.push(name);
            continue;
        };
        let mut sites = if name == binding {
            vec![UseSite::of_import(binding)]
        } else {
            sites::of(flow, reference.node, &reference)
        };
        sites.extend(foreign.drain(..).flat_map(|read| sites::of(flow, read, &reference)));
        sites[0].connections.extend((!is_followed || is_broken).then_some(ConnectionId::Unknown));
        let is_hook = |role| matches!(role, Role::Hook(_));
        match groups.iter_mut().find(|group| is_hook(group.role()) && is_hook(reference.symbol.role)) {
            Some(hooks) => {
                sites.retain(|site| hooks.sites.iter().all(|known| known.node != site.node));
                hooks.references.push(reference);
                hooks.sites.append(&mut sites);
                hooks.detour = hooks.detour.take().or(detour.clone());
            }
            None => groups.push(Group { references: vec![reference], sites, detour: detour.clone() }),
        }
    }
    unexplained
}

impl<'a> Group<'a> {
    fn role(&self) -> Role {
        self.references[0].symbol.role
    }

    fn try_plain(&self, draft: &mut Draft<'a, '_>) -> Plain<'a, ()> {
        self.detour.clone().map_or(Ok(()), Err)?;
        let bridges_all = draft.repository.options.bridges_all;
        if let Some(site) = self.sites.iter().find(|site| bridges_all || is_marked_for_bridge(site.node)) {
            return Err(Detour::new(site.node, "a `# clickshift: bridge` comment asks for that"));
        }
        match self.role() {
            Role::Hook(_) => plain::hooks(draft, &self.references, &self.sites),
            Role::Task(Task::WrapperBase) => plain::mixin(draft, &self.references[0], &self.sites),
            Role::Task(task) => plain::task(draft, &self.references[0], task, &self.sites[0]),
            Role::Alias => plain::alias(draft, &self.references[0]),
        }
    }

    /// One use for each site, all tied. The first holds the edits.
    fn settle(&self, repository: &'a Repository<'a>, flow: &Flow<'a>) -> Vec<Use> {
        let mut draft = Draft::new(repository, flow);
        let attempt = self.try_plain(&mut draft);
        let mut probes = if attempt.is_ok() { std::mem::take(&mut draft.probes) } else { Vec::new() };
        let connections: BTreeSet<_> = self.sites.iter().flat_map(|site| &site.connections).cloned().collect();
        probes.iter_mut().for_each(|probe| probe.connections.clone_from(&connections));
        let attempt = attempt.and_then(|()| {
            let denied =
                draft.questions.iter().map(Question::id).find(|id| repository.options.answers.denied.contains(id));
            denied.map_or(Ok(()), |id| Err(Detour::new(self.sites[0].node, format!("the answer to `{id}` is no"))))
        });
        let asked = draft.questions.iter().filter(|_| attempt.is_ok());
        let (answered, open): (Vec<_>, Vec<_>) = asked.cloned().partition(|it| repository.options.answers.accept(it));
        let (form, mut sentences, verdict) = match attempt {
            Ok(()) if open.is_empty() => (Form::Plain, std::mem::take(&mut draft.sentences), draft.finish()),
            attempt => {
                let sentences = self.sites.iter().map(|site| (site.node, None, self.why_bridge(site, &attempt)));
                (Form::Bridge, sentences.collect(), self.onto_bridge(repository, flow))
            }
        };
        let mut outcome = Some(verdict);
        let form = outcome.as_ref().is_some_and(Result::is_ok).then_some(form);
        let mut uses = Vec::new();
        for site in &self.sites {
            let own = sentences.iter().position(|(node, rule, _)| *node == site.node && rule.is_none());
            let sentence = own.map_or_else(|| "this moves with its hook".to_owned(), |at| sentences.swap_remove(at).2);
            let verdict = outcome.take().unwrap_or(Ok(Verdict::Safe(Rewrite::default())));
            let verdict = totals::check(flow, site).and(verdict);
            uses.push(Use {
                connections: site.connections.clone(),
                ..use_at(site.node, site.rule, verdict.map(|it| (sentence, it)))
            });
        }
        for (node, rule, sentence) in sentences.into_iter().filter(|_| form.is_some()) {
            uses.extend(rule.map(|rule| use_at(node, rule, Ok((sentence, Verdict::Safe(Rewrite::default()))))));
        }
        for usage in &mut uses {
            usage.ties.push(tie(self.sites[0].node));
            usage.form = form.filter(|_| usage.verdict.rewrite().is_some());
            (usage.questions, usage.answered) = (open.clone(), answered.clone());
        }
        uses[0].probes = probes;
        uses
    }

    fn onto_bridge(&self, repository: &'a Repository<'a>, flow: &Flow<'a>) -> Result<Verdict, Manual> {
        let mut draft = Draft::new(repository, flow);
        let mut moving = self.references.iter().filter(|reference| !is_on_bridge(&reference.import)).peekable();
        if moving.peek().is_some() {
            moving.try_for_each(|reference| onto_bridge::redirect(&mut draft, reference))?;
            onto_bridge::take_twins(&mut draft, &self.sites, self.role())?;
            totals::ask_about_unseen(&mut draft);
        }
        draft.finish()
    }

    fn why_bridge(&self, site: &UseSite<'a>, attempt: &Plain<'a, ()>) -> String {
        let opening = if is_on_bridge(&self.references[0].import) { "on the bridge" } else { "goes to the bridge" };
        match attempt {
            Ok(()) => format!("{opening}: its plain form needs a yes to a question"),
            Err(Detour { at, reason }) if site.node.contains(*at) => format!("{opening}: {reason}"),
            Err(Detour { at, reason }) if at.module.path == site.node.module.path => {
                format!("{opening}: {reason} (line {})", at.line())
            }
            Err(Detour { at, reason }) => format!("{opening}: {reason} ({})", place(*at)),
        }
    }
}

/// The import goes with `last`, the last of the uses that need it.
fn import_use<'a>(repository: &'a Repository<'a>, flow: &Flow<'a>, import: &Import<'a>, last: Option<&Use>) -> Use {
    let (name, mut draft) = (import.name.unwrap_or(&import.module), Draft::new(repository, flow));
    let is_unused = last.is_none() && references::names_needing(import).is_empty();
    if is_unused {
        draft.release(import, import.binding);
    }
    let message = format!("`{name}` is imported {}", if is_unused { "and never used" } else { "from the plugin" });
    let outcome = check_import(repository, flow, import).and(draft.finish());
    let mut usage = use_at(import.binding, rule!("import"), outcome.map(|verdict| (message, verdict)));
    let needs_all = usage.verdict.rewrite().is_none() || last.is_none();
    usage.ties =
        last.into_iter().flat_map(|last| last.ties.clone()).chain(needs_all.then(|| tie(import.binding))).collect();
    usage.form = last.map_or(Some(Form::Plain), |last| last.form).filter(|_| usage.verdict.rewrite().is_some());
    usage
}

/// What keeps an import from moving in either form.
fn check_import<'a>(repository: &Repository, flow: &Flow<'a>, import: &Import<'a>) -> Result<(), Manual> {
    let (binding, name) = (import.binding, import.binding.text());
    // Above a syntax error, a class that is imported by name can still be swapped for the bridge's.
    let is_swapped_whole = import.name.is_some() && Symbol::named(&import.target()).is_some();
    if !is_swapped_whole || flow.home.syntax_error.is_some_and(|at| at < import.statement().end()) {
        check_syntax(flow.home)?;
    }
    let meaning = |import: &Import| Symbol::named(&import.target());
    let mut namesakes = binding.scope().declared(name).into_iter().filter_map(Import::binding);
    if namesakes.any(|other| meaning(&other).is_some_and(|its| Some(its) != meaning(import)) && !is_on_bridge(&other)) {
        return manual(
            format!("`{name}` is imported from two versions of the plugin, and the installed one decides"),
            format!("Keep the one import of `{name}` that production uses, then scan again."),
        );
    }
    if import.statement().function().is_some_and(|function| runs_elsewhere(flow, function)) {
        return manual(
            "this function runs in a virtualenv or container, which has the plugin and may not have your modules",
            "Put the provider in that environment's requirements, and move the function's calls by hand.",
        );
    }
    if !import.module.starts_with(PACKAGE) {
        return manual(
            "the plugin is imported from a copy in the repository",
            format!("If the copy is unchanged, import from `{PACKAGE}` and scan again."),
        );
    }
    if name == "*" && !repository.program.importers(&binding.module.path).is_empty() {
        return manual(
            "this module imports `*` from the plugin, and other modules import it",
            format!("Import what you need of `{}` by name, then scan again.", import.target()),
        );
    }
    Ok(())
}

fn unexplained_use(import: &Import, name: Node) -> Use {
    let reason = format!(
        "`{}` is not among the plugin's classes that the bridge has",
        name.parent().label().unwrap_or(name.text())
    );
    let recipe = "Import a hook, operator or sensor by name in its place, or move this code to the provider by hand.";
    let outcome = check_syntax(name.module).and(manual(reason, recipe));
    Use { ties: vec![tie(import.binding)], ..use_at(name, rule!("unexplained"), outcome) }
}

/// Whether the mark stands on the line above `site`.
fn is_marked_for_bridge(site: Node) -> bool {
    let above = site.module.text[..site.start()].rsplit('\n').nth(1);
    above.is_some_and(|line| line.trim_start().starts_with(BRIDGE_MARK))
}

fn is_rival(import: &Import, other: Node) -> bool {
    Import::binding(other).is_none_or(|other| other.target() != import.target())
}

/// Whether an import stands in an `except`, or in a `try` that may be there in case it fails.
fn is_guarded(statement: Node) -> bool {
    matches!(statement.parent().parent().kind(), Kind::Try | Kind::Except) && statement.function().is_none()
}

fn runs_elsewhere<'a>(flow: &Flow<'a>, function: Node<'a>) -> bool {
    let references = function.get(Field::Name).map(Node::reads).unwrap_or_default();
    let operators = references.into_iter().filter_map(|name| name.enclosing(Kind::Call));
    let wrappers = function.decorators().chain(operators).map(|call| call.get(Field::Function).unwrap_or(call));
    let mut names = wrappers.map(|it| flow.external(it).unwrap_or_else(|_| it.text().to_owned()).to_ascii_lowercase());
    names.any(|name| {
        ["virtualenv", "external_python", "externalpython", "task.docker", "task.kubernetes"]
            .iter()
            .any(|word| name.contains(word))
    })
}
