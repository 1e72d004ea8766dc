//! Forward: what is done with a value. This one analysis serves hooks, tasks, functions, dicts and lists.
//! A value is followed through the forms listed here, and anywhere else it has escaped.

use super::{Flow, Invocation, Known, Traced, Unknown, Why, Worklist};
use crate::python::{Field, Kind, Node};

/// A value inside more containers than this has escaped.
const MAX_DEPTH: usize = 4;
/// Installed functions that give a new container with the same items.
const COPIES: [&str; 6] = ["list", "tuple", "sorted", "reversed", "dict", "copy.copy"];

/// A use that does not pass the value on. Whether it is harmless is for the reader to say.
#[derive(Clone)]
pub enum Usage<'a> {
    /// `value.name`, read or set: the name, and the whole attribute.
    Member(&'a str, Node<'a>),
    Called(Node<'a>),
    /// It is given to an installed function, by itself or inside a container.
    Argument {
        call: Node<'a>,
        callee: String,
        keyword: Option<&'a str>,
    },
    /// The expression is compared, formatted, indexed, iterated, spread, tested or an operand.
    Read(Node<'a>),
    /// It is a base of this class.
    Base(Node<'a>),
}

/// Where in a container the value is: at which position or under which literal key, if that is known.
#[derive(Clone, PartialEq, Eq, Hash)]
enum ContainerSlot {
    Item(Option<usize>),
    Value(Option<String>),
}

/// An expression that holds the value, inside these containers, the outermost last.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Carrier<'a> {
    node: Node<'a>,
    slots: Vec<ContainerSlot>,
}

impl<'a> Carrier<'a> {
    fn at(&self, node: Node<'a>) -> Self {
        Self { node, slots: self.slots.clone() }
    }

    fn inside(&self, node: Node<'a>, slots: impl IntoIterator<Item = ContainerSlot>) -> Self {
        Self { node, slots: self.slots.iter().cloned().chain(slots).collect() }
    }

    /// As an item that is taken out of its outermost container.
    fn taken_out(&self, node: Node<'a>) -> Self {
        Self { node, slots: self.slots[..self.slots.len().saturating_sub(1)].to_vec() }
    }

    fn escape(&self) -> Unknown<'a> {
        Why::Escapes.at(self.node)
    }
}

type Carriers<'a> = Known<'a, Vec<Carrier<'a>>>;

impl<'a> Flow<'a> {
    /// What is done with the value of an expression, a definition or a parameter.
    pub fn usages(&self, source: Node<'a>) -> Traced<'a, Usage<'a>> {
        self.remember(&self.usages, source, Traced::from, || {
            let start = Carrier { node: source, slots: Vec::new() };
            let binding = match source.kind() {
                Kind::Function | Kind::Class => source.get(Field::Name),
                _ => source.parameter().map(|_| source),
            };
            let (mut work, mut usages) = (Worklist::of([]), Vec::new());
            let mut next = binding.map_or(Ok(vec![start.clone()]), |binding| self.stored_in(start.at(binding)));
            loop {
                match next {
                    Ok(carriers) => work.extend(carriers),
                    Err(unknown) => usages.push(Err(unknown)),
                }
                let Some(carrier) = work.pop() else { return usages.into_iter().collect() };
                next = self.take_step(carrier.node).and_then(|()| self.pass_on(carrier, &mut |it| usages.push(Ok(it))));
            }
        })
    }

    /// Whether anything may look at the value of `expression`.
    pub fn may_be_read(&self, expression: Node<'a>) -> bool {
        self.usages(expression).each().next().is_some()
    }

    /// Fails unless the dict or list that `made` builds keeps the items that it is written with.
    pub fn check_unchanged(&self, made: Node<'a>) -> Known<'a, ()> {
        self.usages(made).each().try_for_each(|usage| check_harmless(&usage?))
    }

    /// Where the value goes from `carrier`. What is done with it there is given to `note`.
    fn pass_on(&self, carrier: Carrier<'a>, note: &mut dyn FnMut(Usage<'a>)) -> Carriers<'a> {
        let (node, parent, is_inside) = (carrier.node, carrier.node.parent(), !carrier.slots.is_empty());
        let part = |node: Option<Node<'a>>| node.ok_or(carrier.escape());
        let next = match parent.kind() {
            _ if carrier.slots.len() > MAX_DEPTH => return Err(carrier.escape()),
            _ if node.is_target() && !parent.is(Kind::AugmentedAssignment) => return Err(Why::Changed.at(node)),
            Kind::ExpressionStatement | Kind::Delete | Kind::Type => None,
            Kind::Parenthesized => Some(carrier.at(parent)),
            Kind::Assignment | Kind::Walrus => {
                return Ok([self.stored_in(carrier.at(part(parent.first())?))?, vec![carrier.at(parent)]].concat());
            }
            Kind::AsPattern | Kind::WithItem if node.and_ancestors().take(3).any(|it| it.is(Kind::WithItem)) => {
                note(Usage::Member("__enter__", node));
                let target = parent.get(Field::Alias).and_then(Node::first);
                return target.map_or(Ok(Vec::new()), |target| self.stored_in(carrier.at(target)));
            }
            Kind::DefaultParameter | Kind::TypedDefaultParameter => {
                return self.stored_in(carrier.at(part(parent.first())?));
            }
            Kind::Return => return self.returned_from(part(parent.function())?, &carrier),
            Kind::Tuple | Kind::List | Kind::ExpressionList => {
                let earlier = parent.children().take_while(|item| *item != node);
                let position = earlier.map(|item| (!item.is(Kind::ListSplat)).then_some(1)).sum();
                Some(carrier.inside(parent, [ContainerSlot::Item(position)]))
            }
            Kind::ListComprehension if node.role() == Field::Body => {
                Some(carrier.inside(parent, [ContainerSlot::Item(None)]))
            }
            Kind::Pair if node.role() == Field::Value => {
                Some(carrier.inside(parent.parent(), [ContainerSlot::Value(parent.first().and_then(Node::string))]))
            }
            Kind::ArgumentList if parent.role() == Field::Superclasses => {
                note(Usage::Base(parent.parent()));
                None
            }
            Kind::ArgumentList => return self.given_to(parent.parent(), node, &carrier, note),
            Kind::Keyword => return self.given_to(parent.parent().parent(), parent, &carrier, note),
            Kind::Subscript if node.role() == Field::Value && (parent.is_target() || is_deleted(parent)) => {
                return if is_inside { Ok(Vec::new()) } else { Err(Why::Changed.at(node)) };
            }
            Kind::AugmentedAssignment if node.role() == Field::Left && !is_inside => return Err(Why::Changed.at(node)),
            _ if is_inside => return self.out_of_container(carrier, note),
            Kind::Attribute => {
                note(Usage::Member(parent.text_of(Field::Attribute), parent));
                None
            }
            Kind::Call if node.role() == Field::Function => {
                note(Usage::Called(parent));
                None
            }
            Kind::Subscript | Kind::For | Kind::ForIn | Kind::ListSplat | Kind::DictSplat | Kind::Binary => {
                note(Usage::Read(node));
                is_dependency(parent).then(|| carrier.at(parent))
            }
            _ => return only_read(carrier, note),
        };
        Ok(Vec::from_iter(next))
    }

    /// Where the value goes when something is done with the container that it is in.
    fn out_of_container(&self, carrier: Carrier<'a>, note: &mut dyn FnMut(Usage<'a>)) -> Carriers<'a> {
        let (parent, is_in_dict) =
            (carrier.node.parent(), matches!(carrier.slots.last(), Some(ContainerSlot::Value(_))));
        let part = |node: Option<Node<'a>>| node.ok_or(carrier.escape());
        let selected = |key: Option<Node<'a>>, result| may_select(key, &carrier).then(|| carrier.taken_out(result));
        let moved_to = |container| {
            let slot = if is_in_dict { carrier.slots.last().cloned() } else { Some(ContainerSlot::Item(None)) };
            carrier.taken_out(container).inside(container, slot)
        };
        let next = match parent.kind() {
            Kind::Subscript if parent.get(Field::Subscript).is_some_and(|key| key.is(Kind::Slice)) => {
                Some(moved_to(parent))
            }
            Kind::Subscript if carrier.node.role() == Field::Value => selected(parent.get(Field::Subscript), parent),
            Kind::For | Kind::ForIn if is_in_dict => None,
            Kind::For | Kind::ForIn => return self.stored_in(carrier.taken_out(part(parent.get(Field::Left))?)),
            Kind::ListSplat | Kind::DictSplat if parent.parent().is(Kind::ArgumentList) => {
                return self.given_to(parent.parent().parent(), parent, &carrier, note);
            }
            Kind::ListSplat | Kind::DictSplat => Some(moved_to(parent.parent())),
            Kind::Binary => {
                note(Usage::Read(carrier.node));
                Some(moved_to(parent))
            }
            Kind::AugmentedAssignment => return self.stored_in(moved_to(part(parent.first())?)),
            Kind::Attribute => {
                let call = part(parent.call())?;
                match parent.text_of(Field::Attribute) {
                    "get" | "pop" | "setdefault" if is_in_dict => {
                        selected(call.written_arguments().first().copied(), call)
                    }
                    "values" => Some(carrier.taken_out(call).inside(call, [ContainerSlot::Item(None)])),
                    "items" => Some(
                        carrier.taken_out(call).inside(call, [ContainerSlot::Item(Some(1)), ContainerSlot::Item(None)]),
                    ),
                    "copy" => Some(carrier.at(call)),
                    "keys" | "append" | "extend" | "update" => None,
                    _ => return Err(carrier.escape()),
                }
            }
            _ => return only_read(carrier, note),
        };
        Ok(Vec::from_iter(next))
    }

    /// The value is, or is in, the argument of `call` that is written as `item`.
    fn given_to(
        &self,
        call: Node<'a>,
        item: Node<'a>,
        carrier: &Carrier<'a>,
        note: &mut dyn FnMut(Usage<'a>),
    ) -> Carriers<'a> {
        let is_spread = matches!(item.kind(), Kind::ListSplat | Kind::DictSplat);
        let Ok(callee) = self.callee(call) else {
            let receiver = self.receiver(call, item).filter(|_| !is_spread).ok_or(carrier.escape())?;
            return self.stored_in(carrier.at(receiver));
        };
        let keyword = item.is(Kind::Keyword).then(|| item.text_of(Field::Name));
        let copy = carrier.taken_out(call);
        match (callee.as_str(), call.method(), carrier.slots.last()) {
            ("list.append", Some((list, _)), _) => self.put_into(list, carrier, ContainerSlot::Item(None)),
            ("dict", _, _) if keyword.is_some() => {
                Ok(vec![carrier.inside(call, [ContainerSlot::Value(keyword.map(Into::into))])])
            }
            ("enumerate" | "zip", _, Some(ContainerSlot::Item(_))) => {
                Ok(vec![copy.inside(call, [ContainerSlot::Item(None), ContainerSlot::Item(None)])])
            }
            (name, _, Some(ContainerSlot::Item(_))) if COPIES.contains(&name) => {
                Ok(vec![copy.inside(call, [ContainerSlot::Item(None)])])
            }
            (name, _, Some(ContainerSlot::Value(_))) if COPIES.contains(&name) => Ok(vec![carrier.at(call)]),
            _ => {
                note(Usage::Argument { call, callee, keyword });
                Ok(Vec::new())
            }
        }
    }

    /// The value becomes an item of a list or dict that the repository writes out.
    fn put_into(&self, container: Node<'a>, carrier: &Carrier<'a>, slot: ContainerSlot) -> Carriers<'a> {
        let literals =
            self.makers(container).ok().filter(|all| all.iter().all(|it| it.is(Kind::List) || it.is(Kind::Dict)));
        Ok(literals
            .ok_or(carrier.escape())?
            .into_iter()
            .map(|literal| carrier.inside(literal, [slot.clone()]))
            .collect())
    }

    /// The value is assigned to the target that `carrier` stands at.
    fn stored_in(&self, carrier: Carrier<'a>) -> Carriers<'a> {
        let target = carrier.node;
        match (target.kind(), target.first(), carrier.slots.last()) {
            (Kind::Identifier, ..) => Ok(self.references(target)?.into_iter().map(|read| carrier.at(read)).collect()),
            (Kind::Subscript, Some(dict), _) if self.sole_origin(dict).is_ok_and(|made| made.is(Kind::Dict)) => {
                self.put_into(dict, &carrier, ContainerSlot::Value(None))
            }
            (Kind::PatternList | Kind::TuplePattern | Kind::ListPattern, _, Some(ContainerSlot::Item(position)))
                if !target.children().any(|name| name.is(Kind::ListSplatPattern)) =>
            {
                let names = target.children().enumerate().filter(|(at, _)| position.is_none_or(|own| own == *at));
                Ok(names.map(|(_, name)| self.stored_in(carrier.taken_out(name))).collect::<Known<Vec<_>>>()?.concat())
            }
            _ => Err(carrier.escape()),
        }
    }

    fn returned_from(&self, function: Node<'a>, carrier: &Carrier<'a>) -> Carriers<'a> {
        let result = |invocation| match invocation {
            Invocation::Call(call) => Ok(carrier.at(call)),
            Invocation::Task(_) => Err(carrier.escape()),
        };
        self.callers(function).complete()?.into_iter().map(result).collect()
    }
}

/// The places that look at a value and keep no hold of it, but for `or` and `if`, which may give it on.
fn only_read<'a>(carrier: Carrier<'a>, note: &mut dyn FnMut(Usage<'a>)) -> Carriers<'a> {
    let parent = carrier.node.parent();
    let next = match parent.kind() {
        Kind::Boolean | Kind::Conditional => vec![carrier.at(parent)],
        Kind::Comparison | Kind::Not | Kind::Interpolation | Kind::If | Kind::Elif | Kind::While | Kind::Assert => {
            Vec::new()
        }
        _ => return Err(carrier.escape()),
    };
    note(Usage::Read(carrier.node));
    Ok(next)
}

/// Fails unless this use leaves a dict or a list as it is.
pub(super) fn check_harmless<'a>(usage: &Usage<'a>) -> Known<'a, ()> {
    const READERS: [&str; 13] = [
        "len",
        "str",
        "repr",
        "print",
        "enumerate",
        "zip",
        "set",
        "sum",
        "min",
        "max",
        "isinstance",
        "json.dumps",
        "copy.deepcopy",
    ];
    // Airflow copies the dicts that it is given before it changes them.
    const PACKAGES: [&str; 4] = ["str.", "logging.", "airflow.", "airflow_clickhouse_plugin."];
    match usage {
        Usage::Read(_) | Usage::Member("get" | "items" | "keys" | "values" | "copy" | "index" | "count", _) => Ok(()),
        Usage::Argument { callee, .. }
            if READERS.iter().chain(&COPIES).any(|name| name == callee)
                || PACKAGES.iter().any(|package| callee.starts_with(package))
                || callee.split('.').any(|part| part == crate::workspace::Word::Bridge.spelling()) =>
        {
            Ok(())
        }
        Usage::Member(_, attribute) => Err(Why::Changed.at(attribute.first().unwrap_or(*attribute))),
        Usage::Argument { call: node, .. } | Usage::Called(node) | Usage::Base(node) => Err(Why::Escapes.at(*node)),
    }
}

/// `a >> b` gives one of its sides.
fn is_dependency(operation: Node) -> bool {
    operation.is(Kind::Binary) && matches!(operation.text_of(Field::Operator), ">>" | "<<")
}

fn is_deleted(node: Node) -> bool {
    node.and_ancestors().take(3).any(|outer| outer.is(Kind::Delete))
}

/// Whether indexing the outermost container with `key` may give the value.
fn may_select(key: Option<Node>, carrier: &Carrier) -> bool {
    match (carrier.slots.last(), key) {
        (Some(ContainerSlot::Value(Some(own))), Some(key)) => key.string().is_none_or(|asked| asked == *own),
        (Some(ContainerSlot::Item(Some(own))), Some(key)) => {
            key.text().parse().map_or(true, |asked: usize| asked == *own)
        }
        _ => true,
    }
}
