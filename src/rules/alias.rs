//! The plugin's type aliases and its one constant.

use super::context::Context;
use super::plugin::DEFAULT_CONNECTION;
use crate::python::{Kind, Node, quoted};
use crate::rule;

pub fn at_reference<'a>(context: &Context<'a>, reference: Node<'a>, name: &str, ties: &[Node<'a>]) {
    context.report(reference, rule!("type-alias"), ties, |draft| {
        let replacement = match name {
            "default_conn_name" => quoted(DEFAULT_CONNECTION, reference.statement()),
            "ExternalTable" => "dict".to_owned(),
            _ if reference.enclosing(Kind::Type).is_none() => {
                return super::draft::manual(format!("`{name}` is used as a value"), "Replace it with `typing.Any`.");
            }
            _ => {
                let mut imports = reference.module.imports();
                match imports.find(|it| it.target() == "typing" && it.statement().parent().is(Kind::Module)) {
                    Some(typing) => format!("{}.Any", typing.binding.text()),
                    None => draft.import(reference, "typing", "Any"),
                }
            }
        };
        draft.release(reference);
        draft.replace(reference, &replacement);
        Ok(format!("`{name}` becomes `{replacement}`"))
    });
}
