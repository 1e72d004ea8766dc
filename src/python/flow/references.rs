//! Every expression, in any module, that names a binding.

use super::{Flow, Value, Worklist};
use crate::python::{Field, Import, Kind, Module, Node};

impl<'a> Flow<'a> {
    /// The expressions that read `binding`, directly or through imports.
    pub fn references(&self, binding: Node<'a>) -> Vec<Node<'a>> {
        let mut found = binding.reads();
        match binding.scope() {
            class if class.is(Kind::Class) => found.extend(self.attribute_reads(class, binding.text())),
            _ if binding.module.root().declared(binding.text()).contains(&binding) => {
                found.extend(self.exported(binding.module, binding.text()).1);
            }
            _ => {}
        }
        found
    }

    /// Where other modules take the global `name` of `module`: the imports that bind it, and the reads.
    pub fn exported(&self, module: &'a Module, name: &'a str) -> (Vec<Import<'a>>, Vec<Node<'a>>) {
        let (mut imports, mut reads) = (Vec::new(), Vec::new());
        let mut exporters = Worklist::of([(module.root(), name)]);
        while let Some((exporter, name)) = exporters.pop() {
            let importers = self.program.namers(&exporter.module.path).into_iter();
            for importer in
                importers.filter_map(|path| self.program.module_naming(path, name, &["import *", "getattr("]))
            {
                let takes_from_exporter = |import: &Import| {
                    self.program.resolve(&importer.path, &import.module) == Some(&exporter.module.path)
                };
                if importer.wildcards().filter_map(Import::binding).any(|import| takes_from_exporter(&import)) {
                    reads.extend(importer.free_reads(name));
                    exporters.extend([(importer.root(), name)]);
                }
                reads.extend(self.looked_up_by_name(importer, exporter, name));
                for identifier in importer.identifiers(name) {
                    let import = Import::binding(identifier).filter(|import| {
                        import.name == Some(name) && import.item.first().is_some_and(|named| named.contains(identifier))
                    });
                    if let Some(import) =
                        import.filter(|import| import.item.role() == Field::Name && takes_from_exporter(import))
                    {
                        reads.extend(import.binding.reads());
                        if import.binding.scope().is(Kind::Module) {
                            exporters.extend([(importer.root(), import.binding.text())]);
                        }
                        imports.push(import);
                    } else if self.owners(identifier).contains(&Value::Module(exporter)) {
                        reads.push(identifier.parent());
                    }
                }
            }
        }
        (imports, reads)
    }

    /// The reads of attribute `name` on what is, or may be, `class` or an instance of it.
    pub(super) fn attribute_reads(&self, class: Node<'a>, name: &str) -> Vec<Node<'a>> {
        let is_method =
            class.declared(name).iter().any(|it| it.parent().is(Kind::Function) && !it.parent().is_property());
        let may_be_instance = |owner: &Value<'a>| match self.classes_of(owner) {
            _ if *owner == Value::Unknown => true,
            // The names of methods are too common for a call that gives anything to count.
            classes if classes.is_empty() => {
                !is_method && owner.made().is_some_and(may_give_anything) && self.is_handed_out(class)
            }
            classes => classes.into_iter().any(|candidate| self.lineage(candidate).contains(&class)),
        };
        let paths = self.program.within_reach(&class.module.path);
        let modules = paths.into_iter().filter_map(|path| self.program.module_naming(path, name, &[]));
        let identifiers = modules.flat_map(|module| module.identifiers(name));
        let reads =
            identifiers.filter(|&name| !name.parent().is_target() && self.owners(name).iter().any(may_be_instance));
        reads.map(Node::parent).collect()
    }

    /// Each `getattr(module, ...)` that may give `name`.
    fn looked_up_by_name(&self, importer: &'a Module, module: Node<'a>, name: &str) -> Vec<Node<'a>> {
        let may_give_it = |call: &Node<'a>| match call.written_arguments()[..] {
            [owner, key, ..] => {
                self.origins(owner).contains(&Value::Module(module)) && self.constant(key).is_none_or(|key| key == name)
            }
            _ => false,
        };
        importer.identifiers("getattr").filter_map(Node::call).filter(may_give_it).collect()
    }

    /// For the `name` of `x.name`: what `x` may hold.
    fn owners(&self, identifier: Node<'a>) -> std::rc::Rc<Vec<Value<'a>>> {
        let owner = identifier.parent().get(Field::Object).filter(|_| identifier.role() == Field::Attribute);
        owner.map(|owner| self.origins(owner)).unwrap_or_default()
    }
}

/// A call of a function, such as `copy` or a registry's `get`, as opposed to one of a class.
fn may_give_anything(call: Node) -> bool {
    let name = call.text_of(Field::Function).rsplit('.').next().unwrap_or_default();
    call.is(Kind::Call) && !(name.starts_with(char::is_uppercase) && name.chars().all(char::is_alphanumeric))
}
