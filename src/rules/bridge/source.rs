//! Makes one module of the package in `assets/bridge`, with only what some of its names need.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::LazyLock;

use include_dir::{Dir, include_dir};

use crate::python::{Field, Import, Kind, Module, Node, reachable};
use crate::splice;

/// Raise it with each release that mends a fault of the bridge, so that `check` finds the copies that have it.
pub const VERSION: u32 = 2;
pub const VERSION_LINE: &str = "# Version of the bridge: ";
/// The module follows no repository's style, and a formatter would only make its updates harder to read.
const EXEMPTIONS: &str = "# flake8: noqa\n# isort: skip_file\n# fmt: off\n";
const LINE_WIDTH: usize = 120;
const THIRD_PARTY: [&str; 3] = ["airflow", "clickhouse_connect", "urllib3"];

static PACKAGE: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/bridge/clickhouse_calls");
pub static SOURCE: LazyLock<BridgeSource> = LazyLock::new(BridgeSource::read);

#[derive(Default)]
pub struct BridgeSource {
    header: String,
    /// Each after those that it needs when it is defined.
    definitions: Vec<TopLevelStatement>,
    /// By the name that each binds: the module, and the item as written after `import`, for a `from`.
    imports: BTreeMap<String, (String, Option<String>)>,
}

struct TopLevelStatement {
    name: String,
    text: String,
    /// The other top-level names that it reads.
    needs: Vec<String>,
}

/// Whether the bridge offers this name. This parses nothing, since each `check` may ask.
pub fn has(name: &str) -> bool {
    let index = PACKAGE.get_file("__init__.py").and_then(|file| file.contents_utf8()).unwrap_or_default();
    index.contains(&format!("\"{name}\""))
}

/// The name that a top-level statement defines.
pub fn defined_by(statement: Node<'_>) -> Option<&str> {
    let inner = if statement.is(Kind::Decorated) { statement.children().last()? } else { statement };
    let assigned = || inner.first().filter(|first| first.is(Kind::Assignment))?.first();
    inner
        .get(Field::Name)
        .filter(|_| matches!(inner.kind(), Kind::Function | Kind::Class))
        .or_else(assigned)
        .map(Node::text)
}

/// A top-level statement with the comments directly above it and at its end.
pub fn extent(statement: Node) -> Range<usize> {
    let text = &*statement.module.text;
    let above = text[..statement.start()].split_inclusive('\n').rev().take_while(|line| line.starts_with('#'));
    statement.start() - above.map(str::len).sum::<usize>()..splice::next_line_start(text, statement.end() - 1)
}

impl BridgeSource {
    fn read() -> Self {
        let mut source = Self::default();
        source.add_part("__init__", &mut BTreeSet::new());
        source
    }

    fn add_part(&mut self, name: &str, added: &mut BTreeSet<String>) {
        if !added.insert(name.to_owned()) {
            return;
        }
        let text = PACKAGE.get_file(format!("{name}.py")).and_then(|file| file.contents_utf8());
        let part = Module::parse(name, text.expect("a part imports only other parts").into());
        for import in part.imports().filter(|import| import.statement().parent() == part.root()) {
            match import.module.strip_prefix('.') {
                Some(other) => self.add_part(other, added),
                None => {
                    let item = import.name.map(|_| import.item.text().to_owned());
                    let module = if item.is_some() { import.module } else { import.item.text().to_owned() };
                    self.imports.insert(import.binding.text().to_owned(), (module, item));
                }
            }
        }
        if name == "__init__" {
            return self.header = part.root().first().map_or("", Node::text).to_owned();
        }
        for statement in part.root().children() {
            let Some(name) = defined_by(statement) else { continue };
            let reads = statement.and_descendants().filter(|node| node.is(Kind::Identifier) && node.is_read());
            let globals = reads.filter(|read| read.bindings().iter().any(|binding| binding.scope() == part.root()));
            let (text, needs) =
                (part.text[extent(statement)].to_owned(), globals.map(|it| it.text().to_owned()).collect());
            self.definitions.push(TopLevelStatement { name: name.to_owned(), text, needs });
        }
    }

    /// Every definition that a copy can have.
    pub fn whole(&self) -> String {
        self.module(&self.definitions.iter().map(|definition| definition.name.as_str()).collect())
    }

    /// The module that offers `names`.
    pub fn module(&self, names: &BTreeSet<&str>) -> String {
        let (imports, definitions) = self.needed_by(names, |_| false);
        let sections = [false, true].map(|wanted| {
            let is_third_party = |module: &str| THIRD_PARTY.iter().any(|package| module.starts_with(package));
            import_lines(imports.iter().copied().filter(|(module, _)| is_third_party(module) == wanted))
        });
        let imports: String =
            sections.iter().filter(|section| !section.is_empty()).map(|it| format!("\n{it}")).collect();
        let opening = format!("{}\n\n{VERSION_LINE}{VERSION}\n{EXEMPTIONS}", self.header);
        format!("{opening}\nfrom __future__ import annotations\n{imports}{definitions}")
    }

    /// What `module` lacks in order to offer `names`, to go at its end.
    pub fn addition(&self, module: &Module, names: &BTreeSet<&str>) -> String {
        let (imports, definitions) = self.needed_by(names, |name| !module.root().declared(name).is_empty());
        let gap = if imports.is_empty() { "" } else { "\n\n" };
        format!("{gap}{}{definitions}", import_lines(imports.into_iter()))
    }

    fn needed_by(
        &self,
        names: &BTreeSet<&str>,
        is_there: impl Fn(&str) -> bool,
    ) -> (Vec<&(String, Option<String>)>, String) {
        let needs = |name: &Option<&str>| {
            let definition = self.definitions.iter().find(|definition| Some(&*definition.name) == *name);
            let next = definition.into_iter().flat_map(|it| it.needs.iter().map(String::as_str));
            let all: Vec<_> = next.chain(names.iter().copied().filter(|_| name.is_none())).collect();
            all.into_iter().filter(|name| !is_there(name)).map(Some)
        };
        let needed: BTreeSet<_> = reachable(None, needs).into_iter().flatten().collect();
        let imports = self.imports.iter().filter(|(name, _)| needed.contains(name.as_str())).map(|(_, import)| import);
        let (mut text, mut follows_constant) = (String::new(), false);
        for definition in self.definitions.iter().filter(|definition| needed.contains(definition.name.as_str())) {
            let opens_block = |line: &str| ["def ", "class "].iter().any(|word| line.starts_with(word));
            let is_constant = !definition.text.lines().any(opens_block);
            text += if is_constant && follows_constant { "" } else { "\n\n" };
            text += &definition.text;
            follows_constant = is_constant;
        }
        (imports.collect(), text)
    }
}

fn import_lines<'i>(imports: impl Iterator<Item = &'i (String, Option<String>)>) -> String {
    let mut by_module = BTreeMap::<_, Vec<&str>>::new();
    imports.for_each(|(module, item)| by_module.entry((item.is_some(), module)).or_default().extend(item.as_deref()));
    let line = |((is_from, module), items): ((bool, &String), Vec<&str>)| match format!(
        "from {module} import {}\n",
        items.join(", ")
    ) {
        _ if !is_from => format!("import {module}\n"),
        line if line.len() <= LINE_WIDTH => line,
        _ => format!("from {module} import (\n    {},\n)\n", items.join(",\n    ")),
    };
    by_module.into_iter().map(line).collect()
}

/// What each import of `statement` binds to what.
pub fn imports_of(statement: Node) -> Vec<String> {
    let is_import = matches!(statement.kind(), Kind::Import | Kind::ImportFrom);
    let imports = Import::of_statement(statement).filter(|_| is_import);
    imports.map(|import| format!("{} {} {}", import.module, import.target(), import.binding.text())).collect()
}
