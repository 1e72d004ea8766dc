//! Takes an argument that the new class does not know out of a call, wherever its value comes from.

use super::given::Given;
use super::spread;
use crate::python::{Field, Flow, Kind, Node, quoted};
use crate::rules::draft::{Draft, Outcome, label, manual};

/// The arguments whose value always reappears in the call, and is evaluated with it.
const USED_AT_ONCE: [&str; 5] = ["clickhouse_conn_id", "conn_id", "database", "settings", "query_id"];

/// An argument that is on its way to a new name.
pub struct Taken<'a> {
    /// Python that gives its value.
    pub text: String,
    /// The `name=value` or `"name": value` that it is written as, which the taker must replace or remove.
    pub holder: Option<Node<'a>>,
}

impl<'a> Given<'a> {
    pub fn discard(&mut self, draft: &mut Draft<'a, '_>, key: &str) -> Outcome<()> {
        if self.named.get(key).or(self.later.get(key)).is_some() {
            let taken = self.take(draft, key, "None")?;
            self.remove(taken.and_then(|taken| taken.holder));
        }
        Ok(())
    }

    /// `fallback` is Python for the argument's value when it is left out.
    pub fn take(&mut self, draft: &mut Draft<'a, '_>, key: &str, fallback: &str) -> Outcome<Option<Taken<'a>>> {
        if self.later.get(key).is_some() {
            return stuck(key, "is given later than the other arguments");
        }
        let (flow, entries) = (&draft.context.flow, self.named.all(key).cloned().collect::<Vec<_>>());
        let is_written_in = |function: &Node| entries.iter().any(|entry| function.contains(entry.holder));
        let forwarder = spread::forwarder(self.call).filter(|function| !is_written_in(function));
        let has_default = self.defaults.entries.get(key).is_some();
        let is_editable =
            |entry| self.written(key).is_some() || forwarder.is_none() && spread::is_only_for_operators(flow, entry);
        let text = match (entries.as_slice(), forwarder) {
            ([entry], _) if entry.is_certain && is_editable(entry) && !self.is_from_callers(entry.holder) => {
                draft.tie(entry.holder.parent());
                return Ok(Some(Taken { text: entry.value.text().to_owned(), holder: Some(entry.holder) }));
            }
            // A function that passes on `**kwargs` still lets its next caller choose the connection.
            ([], _) if !has_default && (key != "clickhouse_conn_id" || forwarder.is_none()) => return Ok(None),
            // Airflow fills an operator's named parameters from `default_args`; a plain function gets no such help.
            (_, Some(function)) if function.text_of(Field::Name) == "__init__" || !has_default => {
                self.add_parameter(function, key, fallback)?
            }
            ([], _) => match self.spell_default(flow, key) {
                Some(text) => text,
                None => return stuck(key, "comes from `default_args` that cannot be named here"),
            },
            ([first, ..], _) => match spread::spent_kwargs(self.call).filter(|_| USED_AT_ONCE.contains(&key)) {
                Some(kwargs) if first.is_certain => format!("{kwargs}.pop({})", quoted(key, self.call)),
                Some(kwargs) if !has_default => format!("{kwargs}.pop({}, {fallback})", quoted(key, self.call)),
                _ => return stuck(key, "comes from a dict that varies or is also used for something else"),
            },
        };
        Ok(Some(Taken { text, holder: None }))
    }

    /// Whether `holder` is a keyword of a call that hands it on to this one.
    fn is_from_callers(&self, holder: Node<'a>) -> bool {
        let container = holder.container();
        container != self.call && container.is(Kind::Call) && container.text_of(Field::Function) != "dict"
    }

    /// Names `key` before the `**kwargs` of `function`, so that its callers stay as they are.
    fn add_parameter(&mut self, function: Node<'a>, key: &str, default: &str) -> Outcome<String> {
        let is_in_use = |name: Node| function.contains(name) && name.is_read();
        match function.get(Field::Parameters) {
            Some(parameters) if !function.module.identifiers(key).any(is_in_use) => {
                self.edit_list(parameters).add(None, format!("{key}={default}"));
                Ok(key.to_owned())
            }
            _ => stuck(key, "arrives through `**`, and the name is already in use here"),
        }
    }

    /// Python that gives the value of `key` in `default_args` at the call.
    fn spell_default(&self, flow: &Flow<'a>, key: &str) -> Option<String> {
        let entries: Vec<_> = self.defaults.entries.all(key).filter(|entry| entry.is_certain).collect();
        let first = entries.first()?.value;
        if entries.len() == 1 {
            let holds_it = |source: &&Node<'a>| flow.entries(**source).all(key).count() == 1;
            let is_nameable = |dict: &&Node<'a>| !label(**dict, "").is_empty() && self.means_the_same_here(**dict);
            if let Some(dict) = self.defaults.sources.iter().rfind(holds_it).filter(is_nameable) {
                return Some(format!("{}[{}]", dict.text(), quoted(key, self.call)));
            }
            if !first.is_string() && self.means_the_same_here(first) {
                return Some(first.text().to_owned());
            }
        }
        let constant = flow.constant(first)?;
        let is_text = flow.origins(first).iter().all(|origin| origin.made().is_some_and(Node::is_string));
        let is_agreed = entries.iter().all(|entry| flow.constant(entry.value).as_ref() == Some(&constant));
        (is_text && is_agreed).then(|| quoted(&constant, self.call))
    }

    fn means_the_same_here(&self, expression: Node<'a>) -> bool {
        let is_same = |part: Node<'a>| match part.kind() {
            Kind::Identifier if part.is_read() => {
                part.bindings().len() == 1 && self.call.visible(part.text()) == part.bindings()
            }
            kind => kind != Kind::Call,
        };
        // A variant may be written before the name is bound.
        self.variant.is_none() && !expression.text().contains('\n') && expression.and_descendants().all(is_same)
    }
}

fn stuck<T>(key: &str, why: &str) -> Outcome<T> {
    manual(format!("`{key}` {why}"), format!("Pass `{key}` by name in this call, then scan again."))
}
