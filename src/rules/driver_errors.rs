//! Imports of the old driver's error classes. The bridge raises those very classes while the driver is installed, and
//! has its own under the same names after that, so these imports move only to let the driver go.

use super::draft::Draft;
use super::manual::{tie, use_at};
use super::references::names_needing;
use super::repository::Repository;
use super::{bridge, onto_bridge};
use crate::python::{Flow, Import, Module, Node};
use crate::rule;
use crate::uses::{Form, Use};
use crate::workspace::Word;

const DRIVER: &str = Word::Driver.spelling();

/// None, if the repository has any other use for the driver.
pub fn uses<'a>(repository: &'a Repository<'a>) -> Vec<Use> {
    let paths = repository.files_with(&[Word::Driver]);
    let imports_more = |line: &str| line.starts_with("from clickhouse_driver") && !line.contains("errors");
    let needs_driver =
        |path: &&str| repository.program.workspace.text(path).is_ok_and(|text| text.lines().any(imports_more));
    if paths.iter().any(needs_driver) {
        return Vec::new();
    }
    let modules = paths.into_iter().filter_map(|path| repository.program.module(path));
    modules.map(|module| in_module(repository, module)).collect::<Option<Vec<_>>>().unwrap_or_default().concat()
}

fn in_module<'a>(repository: &'a Repository<'a>, module: &'a Module) -> Option<Vec<Use>> {
    let flow = Flow::new(repository.program, module);
    let mut uses = Vec::new();
    for import in module.imports().filter(|import| import.module.split('.').next() == Some(DRIVER)) {
        let names = names_needing(&import);
        let errors = if names.is_empty() { vec![import.binding] } else { names };
        for name in errors {
            let (node, class) = error_class(&import, name)?;
            let mut draft = Draft::new(repository, &flow);
            let outcome = onto_bridge::define(&mut draft, &class).and_then(|bridge| {
                let spelled = match node == name {
                    true => draft.import_as(&bridge, &class, import.binding.text(), Some(&import)),
                    false => draft.import(node, &bridge, &class, Some(&import)),
                };
                draft.release(&import, name);
                draft.splice((node != name).then(|| crate::splice::Splice::replace(node.range(), spelled)));
                draft.finish()
            });
            // A handler that cannot move only keeps the driver installed.
            let outcome =
                Ok((format!("`{class}` comes from the bridge, so that the old driver can go"), outcome.ok()?));
            let form = Some(Form::Bridge);
            uses.push(Use { form, ties: vec![tie(import.binding)], ..use_at(node, rule!("exception"), outcome) });
        }
    }
    Some(uses)
}

/// The expression that names an error class, as in `errors.ServerException`, and that class's name in the bridge.
fn error_class<'a>(import: &Import<'a>, name: Node<'a>) -> Option<(Node<'a>, String)> {
    let (mut dotted, mut node) = (import.target(), name);
    loop {
        let class = match dotted.strip_prefix(DRIVER)?.rsplit_once('.') {
            Some((".errors", class)) => Some(class.to_owned()),
            Some((".dbapi" | ".dbapi.errors", class)) if class.ends_with("Error") => Some(format!("DbApi{class}")),
            _ => None,
        };
        if let Some(class) = class {
            return bridge::has(&class).then_some((node, class));
        }
        let (member, attribute) = node.member()?;
        (dotted, node) = (format!("{dotted}.{member}"), attribute);
    }
}
