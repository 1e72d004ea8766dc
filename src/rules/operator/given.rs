//! The arguments of an operator, wherever they come from, and the edits that are pending on them.

use super::Construction;
use super::defaults::Defaults;
use super::spread;
use crate::python::{CallEdit, Entries, Entry, Field, Kind, Node, Sink, Value};
use crate::rules::connection;
use crate::rules::draft::{Draft, Outcome, manual};
use crate::splice::Splice;
use crate::uses::ConnectionId;

pub struct Given<'a> {
    pub call: Node<'a>,
    /// The keywords of the call, with those that `**` spreads into it.
    pub named: Entries<'a>,
    /// The keywords that come later: from `.expand(...)`, or from calls of a `functools.partial`.
    pub later: Entries<'a>,
    pub is_mapped: bool,
    pub defaults: Defaults<'a>,
    /// Where one call spreads several dicts in turn: the one at hand, which also takes the new arguments.
    pub variant: Option<Node<'a>>,
    /// By the argument list, dict or parameter list that each changes.
    edits: Vec<(Node<'a>, CallEdit<'a>)>,
}

impl<'a> Given<'a> {
    /// One for each set of arguments that must be rewritten on its own.
    pub fn read(draft: &mut Draft<'a, '_>, construction: &Construction<'a>) -> Outcome<Vec<Self>> {
        let (flow, call) = (&draft.context.flow, construction.call);
        let arguments = flow.arguments(call);
        let is_curried = construction.class.is_some_and(|class| arguments.positional.first() == Some(&class));
        let is_mapped = !is_curried && call.method().is_some_and(|(_, name)| name == "partial");
        let sinks = if is_curried || is_mapped { flow.sinks(call).to_vec() } else { Vec::new() };
        let completion = |sink: &Sink<'a>| match sink.node.member() {
            Some(("expand", method)) if is_mapped => method.call(),
            _ => sink.node.call().filter(|_| is_curried),
        };
        let completions: Option<Vec<_>> = sinks.iter().map(completion).collect();
        let later = Entries::any_of(completions.iter().flatten().map(|&call| flow.arguments(call).named).collect());
        let tasks = completions.as_ref().filter(|_| is_curried).unwrap_or(&construction.tasks);
        let defaults = Defaults::of_tasks(flow, tasks).for_class(construction.kind);
        let named = spread::settled(call, arguments.named);
        let given = Self { call, named, later, is_mapped, defaults, variant: None, edits: Vec::new() };

        let is_unseen = given.named.is_open || given.later.is_open || completions.is_none();
        given.name_connections(draft, construction.kind.connection_key(), is_unseen);
        if arguments.positional.len() > usize::from(is_curried) {
            return manual(
                "the new operators take no positional arguments",
                "Name each argument, as in `sql=...`, then scan again.",
            );
        }
        if is_unseen {
            return manual(
                "some arguments come from a place that cannot be followed",
                "Pass `sql`, the connection id, `database` and `settings` by name in this call, then scan again.",
            );
        }
        let is_set_here = |key| given.named.all(key).any(|entry| entry.is_certain);
        let overrides_defaults =
            [construction.kind.connection_key(), "database", "settings"].into_iter().all(is_set_here);
        if given.defaults.entries.is_open && !overrides_defaults {
            draft.assume(
                "default-args",
                "Are the `default_args` that are built at run time free of \
                 `clickhouse_conn_id`, `database`, `settings` and `hook_params`?",
            );
        }
        Ok(match spread::variants(flow, call).filter(|_| given.is_direct()) {
            Some(dicts) => dicts.into_iter().map(|dict| given.for_variant(dict)).collect(),
            None => vec![given],
        })
    }

    fn name_connections(&self, draft: &mut Draft<'a, '_>, key: &str, is_unseen: bool) {
        draft.connections = connection::ids(&draft.context.flow, &self.values(key));
        if !self.is_certain(key) {
            draft.connections.insert(connection::default_id());
            draft.connections.extend(is_unseen.then_some(ConnectionId::Unknown));
        }
    }

    fn for_variant(&self, dict: Node<'a>) -> Self {
        let own = self.named.items.iter().filter(|entry| [self.call, dict].contains(&entry.container()));
        let items = own.map(|entry| Entry { is_certain: true, ..entry.clone() }).collect();
        let (named, defaults) = (Entries { items, is_open: false }, self.defaults.clone());
        Self { named, defaults, later: Entries::default(), variant: Some(dict), edits: Vec::new(), ..*self }
    }

    pub fn is_certain(&self, key: &str) -> bool {
        [&self.named, &self.later, &self.defaults.entries].iter().any(|all| all.all(key).any(|entry| entry.is_certain))
    }

    /// The expressions that may give the argument.
    pub fn values(&self, key: &str) -> Vec<Node<'a>> {
        let own: Vec<_> = self.named.all(key).chain(self.later.all(key)).collect();
        let inherited = self.defaults.entries.all(key).filter(|_| !own.iter().any(|entry| entry.is_certain));
        inherited.chain(own.iter().copied()).map(|entry| entry.value).collect()
    }

    pub fn origins(&self, draft: &Draft<'a, '_>, key: &str) -> Vec<Value<'a>> {
        let (flow, is_expanded) = (&draft.context.flow, self.expanded(key).is_some());
        let origins = |value| if is_expanded { flow.elements(value) } else { flow.origins(value).to_vec() };
        self.values(key).into_iter().flat_map(origins).collect()
    }

    /// Whether the argument may be something other than `None` or `False`.
    pub fn has(&self, key: &str) -> bool {
        self.values(key).iter().any(|value| !matches!(value.kind(), Kind::None | Kind::False))
    }

    pub fn may_push_result(&self) -> bool {
        !self.is_certain("do_xcom_push") || self.has("do_xcom_push")
    }

    /// The argument, if it is written in the call itself.
    pub fn written(&self, key: &str) -> Option<&Entry<'a>> {
        self.named.get(key).filter(|entry| entry.container() == self.call)
    }

    /// The argument, if the task is mapped over it.
    pub fn expanded(&self, key: &str) -> Option<&Entry<'a>> {
        self.later.get(key).filter(|_| self.is_mapped)
    }

    /// Whether other tasks may get the argument that is written as `holder`.
    pub fn is_shared(&self, holder: Node<'a>) -> bool {
        let container = holder.container();
        container != self.call && Some(container) != self.variant
    }

    pub fn is_direct(&self) -> bool {
        !self.is_mapped && self.later.items.is_empty()
    }

    /// The call or dict that takes new arguments.
    pub fn site(&self) -> Node<'a> {
        self.variant.unwrap_or(self.call)
    }

    /// The edit of the call or dict that holds `holder`; for `None`, of the site.
    pub fn edit(&mut self, holder: Option<Node<'a>>) -> &mut CallEdit<'a> {
        self.edit_list(holder.map_or(self.site(), Node::parent))
    }

    /// The edit of a call, a dict or a list of parameters.
    pub fn edit_list(&mut self, node: Node<'a>) -> &mut CallEdit<'a> {
        let list = node.get(Field::Arguments).unwrap_or(node);
        let position = self.edits.iter().position(|(known, _)| *known == list).unwrap_or_else(|| {
            self.edits.push((list, CallEdit::new(list)));
            self.edits.len() - 1
        });
        &mut self.edits[position].1
    }

    /// Writes `name=value` where `holder` stood, or else as a new argument.
    pub fn put(&mut self, holder: Option<Node<'a>>, name: &str, value: &str) {
        let edit = self.edit(holder);
        let item = edit.item(name, value);
        match holder {
            Some(holder) => edit.splice(Splice::replace(holder.range(), item)),
            None => edit.add(None, item),
        }
    }

    pub fn rename(&mut self, holder: Node<'a>, name: &str) {
        self.edit(Some(holder)).name(holder, name);
    }

    pub fn remove(&mut self, holder: Option<Node<'a>>) {
        holder.into_iter().for_each(|holder| self.edit(Some(holder)).remove(holder));
    }

    pub fn finish(self, draft: &mut Draft<'a, '_>) {
        self.edits.into_iter().for_each(|(list, edit)| draft.splice(list, edit.finish()));
    }
}
