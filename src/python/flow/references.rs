//! Every expression, in any module, that names a binding.

use super::{Flow, Known, Value, Why, Worklist};
use crate::python::{Field, Import, Kind, Module, Node};

impl<'a> Flow<'a> {
    /// The expressions that read `binding`, directly or through imports.
    pub fn references(&self, binding: Node<'a>) -> Known<'a, Vec<Node<'a>>> {
        self.check_no_reflection(binding.module)?;
        // What a class declares is read through its instances, which are not followed.
        if binding.scope().is(Kind::Class) {
            return Err(Why::Escapes.at(binding));
        }
        let mut found = binding.reads();
        found.extend(self.exported(binding)?.1);
        Ok(found)
    }

    /// Fails if the module can read or set its own names without spelling them.
    pub fn check_no_reflection(&self, module: &'a Module) -> Known<'a, ()> {
        // `globals()[dag_id] = dag` is how DAGs that are made in a loop reach Airflow.
        let only_adds_name = |name: &Node| {
            let slot = name.call().map(Node::parent).filter(|slot| slot.is(Kind::Subscript) && slot.is_target());
            slot.and_then(|slot| slot.get(Field::Subscript)).is_some_and(|key| key.string().is_none())
        };
        let mut names = ["globals", "locals", "exec", "eval"].into_iter().flat_map(|name| module.free_reads(name));
        names.find(|name| !only_adds_name(name)).map_or(Ok(()), |name| Err(Why::Reflection.at(name)))
    }

    /// Where other modules take what a global binds: the imports that bind it again, and the reads.
    pub fn exported(&self, binding: Node<'a>) -> Known<'a, (Vec<Import<'a>>, Vec<Node<'a>>)> {
        let (mut imports, mut reads) = (Vec::new(), Vec::new());
        let is_global = binding.module.root().declared(binding.text()).contains(&binding);
        let mut exporters = Worklist::of(is_global.then_some((binding.module.root(), binding.text())));
        while let Some((exporter, name)) = exporters.pop() {
            if let Some(loader) = self.program.dynamic_reader(&exporter.module.path, name) {
                return Err(Why::Reflection.at(loader));
            }
            let is_exporter = |owner: Node<'a>| self.origins(owner).each().any(|it| it == Ok(Value::Module(exporter)));
            for importer in self.modules_naming(exporter.module, name, binding)? {
                let takes_from_exporter = |import: &Import| {
                    self.program.resolve(&importer.path, &import.module) == Some(&exporter.module.path)
                };
                let mut lookups = importer.free_reads("getattr").filter_map(Node::call);
                if let Some(lookup) = lookups.find(|call| call.written_arguments().into_iter().take(1).any(is_exporter))
                {
                    return Err(Why::Reflection.at(lookup));
                }
                if importer.wildcards().filter_map(Import::binding).any(|import| takes_from_exporter(&import)) {
                    reads.extend(importer.free_reads(name));
                    exporters.extend([(importer.root(), name)]);
                }
                let named = importer.identifiers(name).filter_map(Import::binding);
                for import in named.filter(|import| import.name == Some(name) && takes_from_exporter(import)) {
                    self.check_no_reflection(importer)?;
                    reads.extend(import.binding.reads());
                    let is_global = import.binding.scope().is(Kind::Module);
                    exporters.extend(is_global.then_some((importer.root(), import.binding.text())));
                    imports.push(import);
                }
                reads.extend(importer.attributes(name).filter(|read| read.first().is_some_and(is_exporter)));
            }
        }
        Ok((imports, reads))
    }
}
