//! Which bindings of a name reach which reads of it, within one module. Worked out one name at a time, on demand.

use std::hash::BuildHasher;
use std::mem;
use std::num::NonZeroU32;
use std::sync::OnceLock;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::syntax::{Field, Kind, Module, Node};

#[derive(Default)]
pub(super) struct Names {
    by_spelling: HashTable<Occurrences>,
    /// All of them, in source order.
    identifiers: Vec<Identifier>,
    wildcards: Vec<u32>,
    import_statements: Vec<u32>,
}

struct Occurrences {
    hash: u64,
    /// Positions in `Names::identifiers`.
    first: u32,
    last: u32,
    links: OnceLock<Box<Links>>,
}

struct Identifier {
    node: u32,
    /// The position of the next one that is spelled the same.
    next: Option<NonZeroU32>,
}

#[derive(Default)]
struct Links {
    bindings_of: FxHashMap<u32, Vec<u32>>,
    reads_of: FxHashMap<u32, Vec<u32>>,
    by_scope: FxHashMap<u32, Vec<u32>>,
    free_reads: Vec<u32>,
}

impl Names {
    pub fn of(module: &Module) -> Self {
        // About half of the nodes are identifiers, and each spelling comes several times.
        let nodes = module.root().and_descendants().size_hint().0;
        let (by_spelling, identifiers) = (HashTable::with_capacity(nodes / 12), Vec::with_capacity(nodes / 2));
        let mut names = Self { by_spelling, identifiers, ..Self::default() };
        for node in module.root().and_descendants() {
            match node.kind() {
                Kind::Wildcard => names.wildcards.push(node.index),
                Kind::Import | Kind::ImportFrom => names.import_statements.push(node.index),
                Kind::Identifier => names.add(node),
                _ => {}
            }
        }
        names
    }

    fn add(&mut self, identifier: Node) {
        let Self { by_spelling, identifiers, .. } = self;
        let (name, position) = (identifier.text(), identifiers.len() as u32);
        let hash = FxBuildHasher.hash_one(name);
        match by_spelling.find_mut(hash, |known| known.is(name, identifiers, identifier.module)) {
            Some(known) => {
                identifiers[mem::replace(&mut known.last, position) as usize].next = NonZeroU32::new(position)
            }
            None => {
                let spelling = Occurrences { hash, first: position, last: position, links: OnceLock::new() };
                by_spelling.insert_unique(hash, spelling, |known| known.hash);
            }
        }
        identifiers.push(Identifier { node: identifier.index, next: None });
    }
}

impl Occurrences {
    fn is(&self, name: &str, identifiers: &[Identifier], module: &Module) -> bool {
        module.node(identifiers[self.first as usize].node).text() == name
    }
}

impl Module {
    /// Every identifier with this spelling: variables, attributes and keywords alike.
    pub fn identifiers(&self, name: &str) -> impl Iterator<Item = Node<'_>> + use<'_> {
        let at = |position: u32| &self.names.identifiers[position as usize];
        let first = self.spelling(name).map(|spelling| at(spelling.first));
        std::iter::successors(first, move |earlier| Some(at(earlier.next?.get()))).map(|found| self.node(found.node))
    }

    /// The `*` of each star import.
    pub fn wildcards(&self) -> impl Iterator<Item = Node<'_>> {
        self.nodes_of(Some(&self.names.wildcards))
    }

    /// The reads of `name` that nothing in this module binds.
    pub fn free_reads(&self, name: &str) -> impl Iterator<Item = Node<'_>> + use<'_> {
        self.nodes_of(self.links(name).map(|links| &links.free_reads))
    }

    pub(super) fn import_statements(&self) -> impl Iterator<Item = Node<'_>> {
        self.nodes_of(Some(&self.names.import_statements))
    }

    fn nodes_of<'a>(&'a self, indexes: Option<&'a Vec<u32>>) -> impl Iterator<Item = Node<'a>> {
        indexes.into_iter().flatten().map(|&index| self.node(index))
    }

    fn spelling(&self, name: &str) -> Option<&Occurrences> {
        let Names { by_spelling, identifiers, .. } = &self.names;
        by_spelling.find(FxBuildHasher.hash_one(name), |known| known.is(name, identifiers, self))
    }

    fn links(&self, name: &str) -> Option<&Links> {
        Some(self.spelling(name)?.links.get_or_init(|| Box::new(link(self, name))))
    }
}

impl<'a> Node<'a> {
    /// The bindings whose value this read may see.
    pub fn bindings(self) -> Vec<Self> {
        self.module
            .nodes_of(self.module.links(self.text()).and_then(|links| links.bindings_of.get(&self.index)))
            .collect()
    }

    /// The reads, in this module, that may see this binding.
    pub fn reads(self) -> Vec<Self> {
        self.module.nodes_of(self.module.links(self.text()).and_then(|links| links.reads_of.get(&self.index))).collect()
    }

    /// The bindings of `name` in the scope that this module, class or function opens.
    pub fn declared(self, name: &str) -> Vec<Self> {
        self.module.nodes_of(self.module.links(name).and_then(|links| links.by_scope.get(&self.index))).collect()
    }

    /// The bindings that `name` would have if it were written here.
    pub fn visible(self, name: &str) -> Vec<Self> {
        self.visible_scopes().map(|scope| scope.declared(name)).find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// The module, class, function, lambda or comprehension whose namespace this node is evaluated in.
    pub fn scope(self) -> Self {
        let is_parameter = self.is(Kind::Identifier) && self.parameter().is_some();
        let in_first_iterable = |comprehension: Self| {
            let first_loop = comprehension.children().find(|child| child.is(Kind::ForIn));
            first_loop.and_then(|clause| clause.get(Field::Right)).is_some_and(|iterable| iterable.contains(self))
        };
        let opens_scope = |child: &Self| match child.parent().kind() {
            Kind::Function | Kind::Lambda => child.role() == Field::Body || is_parameter,
            Kind::Class => child.role() == Field::Body,
            Kind::ListComprehension | Kind::SetComprehension | Kind::DictComprehension | Kind::Generator => {
                !in_first_iterable(child.parent())
            }
            _ => false,
        };
        self.and_ancestors().find(opens_scope).map_or(self.module.root(), Self::parent)
    }

    fn visible_scopes(self) -> impl Iterator<Item = Self> {
        let scopes = std::iter::successors(Some(self.scope()), |scope| (scope.index != 0).then(|| scope.scope()));
        scopes.enumerate().filter(|(depth, scope)| *depth == 0 || !scope.is(Kind::Class)).map(|(_, scope)| scope)
    }

    /// For the name of a parameter: its whole entry in the parameter list.
    pub fn parameter(self) -> Option<Self> {
        let names_its_parent = |node: Self| {
            node.parent().first() == Some(node)
                && matches!(
                    node.parent().kind(),
                    Kind::DefaultParameter
                        | Kind::TypedParameter
                        | Kind::TypedDefaultParameter
                        | Kind::ListSplatPattern
                        | Kind::DictSplatPattern
                )
        };
        let entry = self.and_ancestors().find(|&node| !names_its_parent(node))?;
        matches!(entry.parent().kind(), Kind::Parameters | Kind::LambdaParameters).then_some(entry)
    }

    /// Whether this name, attribute or subscript is assigned to.
    pub fn is_target(self) -> bool {
        let parent = self.parent();
        match parent.kind() {
            Kind::Assignment => self.role() == Field::Left && parent.get(Field::Right).is_some(),
            Kind::AugmentedAssignment | Kind::For | Kind::ForIn => self.role() == Field::Left,
            Kind::Walrus => self.role() == Field::Name,
            Kind::AsTarget | Kind::PatternList | Kind::TuplePattern | Kind::ListPattern | Kind::ListSplatPattern => {
                true
            }
            Kind::Tuple | Kind::List => parent.parent().is(Kind::AsTarget),
            Kind::Except => self.role() == Field::Alias,
            _ => false,
        }
    }

    pub fn is_binding(self) -> bool {
        match self.parent().kind() {
            Kind::Function | Kind::Class => self.role() == Field::Name,
            Kind::AliasedImport => self.role() == Field::Alias,
            Kind::DottedName => {
                let dotted = self.parent();
                dotted.first() == Some(self) && dotted.role() == Field::Name && !dotted.parent().is(Kind::AliasedImport)
            }
            _ => self.is_target() || self.parameter().is_some(),
        }
    }

    pub fn is_read(self) -> bool {
        match self.parent().kind() {
            Kind::AugmentedAssignment => true,
            Kind::Attribute => self.role() == Field::Object,
            Kind::Keyword => self.role() == Field::Value,
            Kind::Assignment => self.role() != Field::Left,
            Kind::DottedName | Kind::Global | Kind::Nonlocal => false,
            _ => !self.is_binding(),
        }
    }
}

fn link(module: &Module, name: &str) -> Links {
    let borrowed: FxHashMap<_, _> = (module.identifiers(name))
        .filter(|node| matches!(node.parent().kind(), Kind::Global | Kind::Nonlocal))
        .map(|node| (node.scope(), if node.parent().is(Kind::Global) { module.root() } else { node.scope().scope() }))
        .collect();
    let mut links = Links::default();
    for binding in module.identifiers(name).filter(|node| node.is_binding()) {
        let scope = binding.scope();
        links.by_scope.entry(borrowed.get(&scope).unwrap_or(&scope).index).or_default().push(binding.index);
    }
    for read in module.identifiers(name).filter(|node| node.is_read()) {
        let mut owners = read.visible_scopes().filter_map(|scope| Some((scope, links.by_scope.get(&scope.index)?)));
        // Until a class body has bound a name, it sees the outer one.
        let owner = owners.find(|(scope, bindings)| !scope.is(Kind::Class) || !reaching(read, bindings).is_empty());
        let Some((scope, bindings)) = owner else {
            links.free_reads.push(read.index);
            continue;
        };
        let runs_in_order = borrowed.is_empty()
            && scope == read.scope()
            && scope.get(Field::Body).is_none_or(|body| body.is(Kind::Block));
        let seen = if runs_in_order { reaching(read, bindings) } else { bindings.clone() };
        seen.iter().for_each(|&binding| links.reads_of.entry(binding).or_default().push(read.index));
        links.bindings_of.insert(read.index, seen);
    }
    links
}

/// Walks back from `read` to the first binding that must have run, then adds those that a loop brings round.
fn reaching(read: Node, bindings: &[u32]) -> Vec<u32> {
    let node = |index| read.module.node(index);
    let earlier = bindings.partition_point(|&binding| binding < read.index);
    let mut seen = Vec::new();
    let mut certain = None;
    for &index in bindings[..earlier].iter().rev() {
        let binding = node(index);
        let is_still_evaluating = binding.statement().is(Kind::ExpressionStatement)
            && binding.statement().contains(read)
            && !binding.parent().is(Kind::Walrus);
        if is_still_evaluating || in_other_branch(binding, read) {
            continue;
        }
        seen.push(index);
        if must_precede(binding, read) {
            certain = Some(binding);
            break;
        }
    }
    let repeats = |outer: &Node| {
        matches!(outer.kind(), Kind::For | Kind::While) && certain.is_none_or(|binding| !outer.contains(binding))
    };
    if let Some(outermost) = read.and_ancestors().filter(repeats).last() {
        let from = bindings.partition_point(|&binding| binding < outermost.index);
        seen.extend(bindings[from..].iter().take_while(|&&binding| outermost.contains(node(binding))));
    }
    seen.sort_unstable();
    seen.dedup();
    seen
}

fn must_precede(binding: Node, read: Node) -> bool {
    let statement = binding.statement();
    match statement.kind() {
        _ if binding.parent().is(Kind::Walrus) => false,
        Kind::For => statement.get(Field::Body).is_some_and(|body| body.contains(read)),
        Kind::Try => binding.enclosing(Kind::Except).is_some_and(|handler| handler.contains(read)),
        _ => {
            let in_with = |node: &Node| node.parent().parent().is(Kind::With) && !node.parent().contains(read);
            let outer = std::iter::successors(Some(statement), |node| in_with(node).then(|| node.parent().parent()));
            outer.last().is_some_and(|statement| statement.parent().contains(read))
        }
    }
}

/// Whether the two stand in different arms of one `if`.
fn in_other_branch(binding: Node, read: Node) -> bool {
    let arm = binding.and_ancestors().take_while(|node| !node.contains(read)).last();
    arm.is_some_and(|arm| arm.parent().is(Kind::If) && !binding.parent().is(Kind::Walrus))
}
