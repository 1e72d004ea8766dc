//! What code takes from a module that it imports by a call, as in `import_module("ch").hook`.

use super::{Field, Kind, Module, Node};

/// At least one of `module` and `name` is spelled out. A loader that computes both says nothing about any one name.
pub struct DynamicRead {
    pub path: String,
    pub offset: usize,
    /// The last word of its dotted name.
    module: Option<String>,
    name: Option<String>,
}

impl DynamicRead {
    pub fn may_take(&self, module: &str, name: &str) -> bool {
        self.module.as_ref().is_none_or(|its| its == module) && self.name.as_ref().is_none_or(|its| its == name)
    }
}

pub fn reads(loader: &Module) -> Vec<DynamicRead> {
    let mut found = Vec::new();
    let mut add = |call: Node, module: Option<&str>, name: Option<String>| {
        let module = module.and_then(|dotted| dotted.rsplit('.').next()).map(str::to_owned);
        let read = DynamicRead { path: loader.path.clone(), offset: call.start(), module, name };
        found.extend((read.module.is_some() || read.name.is_some()).then_some(read));
    };
    for (call, dotted) in calls(loader, "import_module").chain(calls(loader, "__import__")) {
        let variable = Some(call.parent()).filter(|it| it.is(Kind::Assignment)).and_then(|it| it.get(Field::Left));
        let values = variable.filter(|it| it.is(Kind::Identifier)).map_or(vec![call], Node::reads);
        // A module that is loaded only for its effects gives nothing away.
        let used = values.into_iter().filter(|value| !value.parent().is(Kind::ExpressionStatement));
        used.for_each(|value| add(call, dotted.as_deref(), name_taken_from(value)));
    }
    for (call, dotted) in calls(loader, "import_string") {
        if let Some((module, name)) = dotted.as_ref().and_then(|dotted| dotted.rsplit_once('.')) {
            add(call, Some(module), Some(name.to_owned()));
        }
    }
    found
}

/// Each call of `function`, with its first argument if that is spelled out.
fn calls<'a>(loader: &'a Module, function: &str) -> impl Iterator<Item = (Node<'a>, Option<String>)> + use<'a> {
    let callee = |name: Node<'a>| if name.role() == Field::Attribute { name.parent() } else { name };
    let calls = loader.identifiers(function).filter_map(move |name| callee(name).call());
    calls.map(|call| (call, call.written_arguments().first().and_then(|it| it.string())))
}

fn name_taken_from(module: Node) -> Option<String> {
    if let Some((name, _)) = module.member() {
        return Some(name.to_owned());
    }
    let lookup = module.parent().parent();
    let name = lookup.written_arguments().get(1).copied().filter(|_| lookup.text_of(Field::Function) == "getattr");
    name?.string()
}
