//! The modules that code out of the rules' sight imports: a notebook, a template, a zip, a file that git ignores.
//! Such code may call whatever they hand out, so only the bridge is sure to serve it.

use rustc_hash::FxHashMap;

use crate::python::Program;

/// By the path of each module: a file that loads it, however indirectly.
pub fn find<'a>(program: &'a Program<'a>) -> FxHashMap<&'a str, &'a str> {
    let mut loaded = FxHashMap::default();
    for file in program.workspace.unparsed_imports() {
        let statements = file.imports.iter().flatten();
        let mut waiting: Vec<_> = statements.flat_map(|(_, it)| program.named_by(&file.path, it)).collect();
        while let Some(path) = waiting.pop() {
            if !loaded.contains_key(path) {
                loaded.insert(path, file.path.as_str());
                waiting.extend(program.imported_by(path));
            }
        }
    }
    loaded
}
