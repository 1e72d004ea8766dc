//! The arguments of an operator, wherever they come from, and the means to take them out and put others in.

use super::Construction;
use super::defaults::Defaults;
use crate::python::{CallEdit, Entries, Entry, Field, Kind, Node, Value, quoted};
use crate::rules::connection;
use crate::rules::draft::{Draft, Outcome, label, manual};
use crate::rules::plugin::{self, DEFAULT_CONNECTION, Operator, Symbol};
use crate::splice::Splice;
use crate::uses::ConnectionId;

/// An argument that is on its way to a new name.
pub struct Taken<'a> {
    /// Python that gives its value.
    pub text: String,
    /// The `name=value` or `"name": value` that it is written as, which the taker must replace or remove.
    pub holder: Option<Node<'a>>,
}

pub struct Given<'a> {
    pub call: Node<'a>,
    /// The keywords of the call, with those that `**` spreads into it.
    pub named: Entries<'a>,
    /// The keywords that come later: from `.expand(...)`, or from calls of a `functools.partial`.
    pub later: Entries<'a>,
    is_mapped: bool,
    pub defaults: Defaults<'a>,
    edits: Vec<(Node<'a>, CallEdit<'a>)>,
    /// Parameters to add to the function whose `**kwargs` is spread here.
    hoisted: Vec<String>,
}

impl<'a> Given<'a> {
    pub fn read(draft: &mut Draft<'a, '_>, construction: &Construction<'a>) -> Outcome<Self> {
        let (flow, call) = (&draft.context.flow, construction.call);
        let arguments = flow.arguments(call);
        let is_curried = construction.class.is_some_and(|class| arguments.positional.first() == Some(&class));
        let is_mapped = !is_curried && call.method().is_some_and(|(_, name)| name == "partial");
        let sinks = if is_curried || is_mapped { flow.sinks(call).to_vec() } else { Vec::new() };
        let completion = |sink: &crate::python::Sink<'a>| {
            if is_curried {
                sink.node.call()
            } else {
                sink.node.member().filter(|(name, _)| *name == "expand")?.1.call()
            }
        };
        let completions: Option<Vec<_>> = sinks.iter().map(completion).collect();
        let later =
            Entries::any_of(completions.iter().flatten().map(|&completion| flow.arguments(completion).named).collect());
        let tasks = completions.clone().filter(|_| is_curried).unwrap_or_else(|| construction.tasks.clone());
        let given = Self {
            call,
            named: arguments.named,
            later,
            is_mapped,
            defaults: Defaults::of_tasks(flow, &tasks).for_class(construction.kind),
            edits: Vec::new(),
            hoisted: Vec::new(),
        };

        let key = connection_key(construction.kind);
        let is_unseen = given.named.is_open || given.later.is_open || completions.is_none();
        draft.connections = connection::ids(flow, &given.values(key));
        if !given.is_certain(key) {
            draft
                .connections
                .extend(connection::ids(flow, &[]).into_iter().chain(is_unseen.then_some(ConnectionId::Unknown)));
        }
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
        if given.defaults.entries.is_open && !(is_set_here(key) && is_set_here("database") && is_set_here("settings")) {
            draft.assume("default-args", "Are the `default_args` that are built at run time free of `clickhouse_conn_id`, `database`, `settings` and `hook_params`?");
        }
        Ok(given)
    }

    fn is_certain(&self, key: &str) -> bool {
        [&self.named, &self.later, &self.defaults.entries]
            .iter()
            .any(|entries| entries.all(key).any(|entry| entry.is_certain))
    }

    fn sources(&self, key: &str) -> Vec<&Entry<'a>> {
        let own: Vec<_> = self.named.items.iter().chain(&self.later.items).filter(|entry| entry.key == key).collect();
        let inherited = self
            .defaults
            .entries
            .items
            .iter()
            .filter(|entry| entry.key == key && !own.iter().any(|entry| entry.is_certain));
        inherited.chain(own.iter().copied()).collect()
    }

    /// The expressions that may give the argument.
    pub fn values(&self, key: &str) -> Vec<Node<'a>> {
        self.sources(key).into_iter().map(|entry| entry.value).collect()
    }

    pub fn origins(&self, draft: &Draft<'a, '_>, key: &str) -> Vec<Value<'a>> {
        let flow = &draft.context.flow;
        let is_expanded = self.is_mapped && self.later.get(key).is_some();
        self.values(key)
            .into_iter()
            .flat_map(|value| if is_expanded { flow.elements(value) } else { flow.origins(value).to_vec() })
            .collect()
    }

    /// Whether the argument may be something other than `None` or `False`.
    pub fn has(&self, key: &str) -> bool {
        self.values(key).iter().any(|value| !matches!(value.kind(), Kind::None | Kind::False))
    }

    /// The argument, if it is written in the call itself.
    pub fn written(&self, key: &str) -> Option<&Entry<'a>> {
        self.named.get(key).filter(|entry| entry.holder.parent().parent() == self.call)
    }

    pub fn is_direct(&self) -> bool {
        !self.is_mapped && self.later.items.is_empty()
    }

    /// The edit of the call, or of the dict, that holds `holder`.
    pub fn edit(&mut self, holder: Option<Node<'a>>) -> &mut CallEdit<'a> {
        let list = holder.map(Node::parent).or(self.call.get(Field::Arguments)).unwrap_or(self.call);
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

    pub fn discard(&mut self, draft: &mut Draft<'a, '_>, key: &str) -> Outcome<()> {
        if self.named.get(key).or(self.later.get(key)).is_some() {
            let taken = self.take(draft, key, "None")?;
            taken.and_then(|taken| taken.holder).into_iter().for_each(|holder| self.edit(Some(holder)).remove(holder));
        }
        Ok(())
    }

    /// Takes an argument that the new class does not know. `fallback` is Python for its value when it is left out.
    pub fn take(&mut self, draft: &mut Draft<'a, '_>, key: &str, fallback: &str) -> Outcome<Option<Taken<'a>>> {
        let entries: Vec<_> = self.named.all(key).cloned().collect();
        let forwarder =
            self.forwarder(draft).filter(|function| !entries.iter().any(|entry| function.contains(entry.holder)));
        let stuck = |why: &str| {
            manual(format!("`{key}` {why}"), format!("Pass `{key}` by name in this call, then scan again."))
        };
        if self.later.get(key).is_some() {
            return stuck("is given later than the other arguments");
        }
        match (entries.as_slice(), forwarder) {
            ([entry], _)
                if entry.is_certain
                    && (self.written(key).is_some()
                        || forwarder.is_none() && is_only_for_operators(draft, entry.holder)) =>
            {
                draft.tie(entry.holder.parent());
                Ok(Some(Taken { text: entry.value.text().to_owned(), holder: Some(entry.holder) }))
            }
            // A function that passes on `**kwargs` still lets its next caller choose the connection.
            ([], _)
                if self.defaults.entries.get(key).is_none()
                    && !(key == "clickhouse_conn_id" && forwarder.is_some()) =>
            {
                Ok(None)
            }
            // Airflow fills an operator's named parameters from `default_args`; a plain function gets no such help.
            (_, Some(function))
                if function.text_of(Field::Name) == "__init__" || self.defaults.entries.get(key).is_none() =>
            {
                if function
                    .and_descendants()
                    .any(|node| node.is(Kind::Identifier) && node.text() == key && node.is_read())
                {
                    return stuck("arrives through `**`, and the name is already in use here");
                }
                self.hoisted.push(format!("{key}={fallback}"));
                Ok(Some(Taken { text: key.to_owned(), holder: None }))
            }
            ([], _) => match self.spell_default(draft, key) {
                Some(text) => Ok(Some(Taken { text, holder: None })),
                None => stuck("comes from `default_args` that cannot be named here"),
            },
            _ => stuck("comes from a dict that varies or is also used for something else"),
        }
    }

    /// The function whose `**kwargs` is spread into this call and used for nothing else.
    fn forwarder(&self, draft: &Draft<'a, '_>) -> Option<Node<'a>> {
        let spread =
            self.call.written_arguments().into_iter().filter(|item| item.is(Kind::DictSplat)).filter_map(Node::first);
        let parameter = spread
            .filter_map(|name| {
                draft.context.flow.sole_origin(name)?.first().filter(|found| name.bindings() == [*found])
            })
            .find(|name| name.parameter().is_some())?;
        let is_harmless = |read: &Node| {
            self.call.contains(*read)
                || read.parent().get(Field::Subscript).is_some_and(|key| key.text().contains("task_id"))
        };
        parameter
            .reads()
            .iter()
            .all(is_harmless)
            .then(|| parameter.scope())
            .filter(|function| function.is(Kind::Function))
    }

    /// Python that gives the value of `key` in `default_args` at the call.
    fn spell_default(&self, draft: &Draft<'a, '_>, key: &str) -> Option<String> {
        let flow = &draft.context.flow;
        let entries: Vec<_> = self.defaults.entries.all(key).filter(|entry| entry.is_certain).collect();
        let means_the_same_here = |expression: Node<'a>| {
            let names = expression.and_descendants().filter(|node| node.is(Kind::Identifier) && node.is_read());
            let is_same =
                |name: Node<'a>| name.bindings().len() == 1 && self.call.visible(name.text()) == name.bindings();
            !expression.and_descendants().any(|node| node.is(Kind::Call))
                && !expression.text().contains('\n')
                && names.into_iter().all(is_same)
        };
        let holds_it =
            |source: &&Node<'a>| flow.entries(**source).all(key).count() == entries.len() && entries.len() == 1;
        let dict = self
            .defaults
            .sources
            .iter()
            .rfind(holds_it)
            .filter(|source| !label(**source, "").is_empty() && means_the_same_here(**source));
        let first = entries.first()?.value;
        if let Some(dict) = dict {
            return Some(format!("{}[{}]", dict.text(), quoted(key, self.call)));
        }
        if entries.len() == 1 && !first.is_string() && means_the_same_here(first) {
            return Some(first.text().to_owned());
        }
        let constant = flow
            .constant(first)
            .filter(|constant| entries.iter().all(|entry| flow.constant(entry.value).as_ref() == Some(constant)));
        constant
            .filter(|_| flow.origins(first).iter().all(|origin| origin.made().is_some_and(Node::is_string)))
            .map(|constant| quoted(&constant, self.call))
    }

    /// Gives the task its `conn_id`, which has no default in `common.sql` and must not come from `default_args`.
    pub fn move_connection(&mut self, draft: &mut Draft<'a, '_>, kind: Operator) -> Outcome<()> {
        let (key, twin) = (connection_key(kind), connection::twin(draft)?.map(|twin| quoted(&twin, self.call)));
        let default = quoted(DEFAULT_CONNECTION, self.call);
        let is_none = self
            .values(key)
            .iter()
            .any(|&value| draft.context.flow.origins(value).iter().any(|origin| origin.is(Kind::None)));
        if key == "conn_id" && self.is_certain(key) && twin.is_none() && !is_none {
            return Ok(());
        }
        if let Some(holder) = self.later.get(key).map(|entry| entry.holder).filter(|_| self.is_mapped && twin.is_none())
        {
            self.edit(Some(holder)).name(holder, "conn_id");
            return Ok(());
        }
        let is_left_out = self.values(key).is_empty();
        let (default, twin) = match twin {
            Some(twin) if is_left_out => (twin, None),
            twin => (default, twin),
        };
        match (self.take(draft, key, &default)?, twin) {
            (Some(Taken { holder: Some(holder), .. }), None) if !(key == "conn_id" && is_none) => {
                self.edit(Some(holder)).name(holder, "conn_id")
            }
            (Some(Taken { holder: Some(holder), text }), twin) => {
                let value =
                    twin.unwrap_or_else(|| if text == "None" { default } else { format!("{text} or {default}") });
                self.put(Some(holder), "conn_id", &value);
            }
            (taken, twin) => {
                let anchor = self.written("task_id").map(|entry| entry.holder);
                let edit = self.edit(None);
                edit.add(anchor, edit.item("conn_id", &twin.or(taken.map(|taken| taken.text)).unwrap_or(default)));
            }
        }
        Ok(())
    }

    pub fn finish(self, draft: &mut Draft<'a, '_>) {
        if let Some(parameters) = self
            .forwarder(draft)
            .and_then(|function| function.get(Field::Parameters))
            .filter(|_| !self.hoisted.is_empty())
        {
            let mut edit = CallEdit::new(parameters);
            self.hoisted.into_iter().for_each(|parameter| edit.add(None, parameter));
            draft.splice(parameters, edit.finish());
        }
        self.edits.into_iter().for_each(|(list, edit)| draft.splice(list, edit.finish()));
    }
}

fn connection_key(kind: Operator) -> &'static str {
    if matches!(kind, Operator::Wrapper(_) | Operator::WrapperSensor | Operator::Mixin) {
        "conn_id"
    } else {
        "clickhouse_conn_id"
    }
}

/// Whether the dict that holds `holder` is only ever spread into the plugin's operators, so that its keys may change.
fn is_only_for_operators<'a>(draft: &Draft<'a, '_>, holder: Node<'a>) -> bool {
    let flow = &draft.context.flow;
    let dict = if holder.is(Kind::Pair) { holder.parent() } else { holder.parent().parent() };
    let is_operator = |call: Node<'a>| {
        let class =
            call.method().filter(|(_, name)| *name == "partial").map(|(class, _)| class).or(call.get(Field::Function));
        class.is_some_and(|class| matches!(plugin::symbol_at(flow, class), Some(Symbol::Operator(_))))
    };
    matches!(holder.kind(), Kind::Pair | Kind::Keyword)
        && flow
            .sinks(dict)
            .iter()
            .all(|sink| sink.node.parent().is(Kind::DictSplat) && is_operator(sink.node.parent().parent().parent()))
}
