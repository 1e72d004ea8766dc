//! Python as the rules need it: syntax, names, values across modules, and edits in the file's own style.

mod dynamic_imports;
mod edit;
mod expressions;
mod flow;
mod import_edit;
mod import_index;
mod imports;
mod literal;
mod names;
mod parse;
mod program;
mod style;
mod syntax;

pub use edit::{CallEdit, opens_line};
pub use flow::{
    CallArguments, DictEntry, Entries, Flow, Invocation, Known, Traced, Unknown, Usage, Value, Why, reachable,
};
pub use import_edit::{NewImport, import_splices};
pub use imports::Import;
pub use literal::quoted;
pub use program::Program;
pub use style::{Styles, restyled, without_loose_space};
pub use syntax::{Field, Kind, Module, Node};
