//! The plugin's type aliases and its one constant.

use super::detour::{Plain, detour};
use crate::python::{Kind, quoted};
use crate::rules::draft::Draft;
use crate::rules::plugin::DEFAULT_CONNECTION;
use crate::rules::references::Reference;
use crate::rules::sites::is_annotation;

pub fn rewrite<'a>(draft: &mut Draft<'a, '_>, reference: &Reference<'a>) -> Plain<'a, ()> {
    let (node, name) = (reference.node, reference.symbol.name);
    let mut imports = node.module.imports().filter(|import| import.statement().parent().is(Kind::Module));
    let replacement = match (name, imports.find(|import| import.target() == "typing")) {
        ("default_conn_name", _) => quoted(DEFAULT_CONNECTION, node.statement()),
        _ if !is_annotation(node) || node.is(Kind::StringContent) => {
            return detour(node, "it is used outside a type annotation, or in quotes");
        }
        ("ExternalTable", _) => "dict".to_owned(),
        (_, Some(typing)) => format!("{}.Any", typing.binding.text()),
        (_, None) => draft.import(node, "typing", "Any", Some(&reference.import)),
    };
    draft.release(&reference.import, reference.name);
    draft.say(node, format!("`{name}` becomes `{replacement}`"));
    draft.replace(node, replacement);
    Ok(())
}
