//! Readers for the files around the code. Each gives its values as [`Text`], which can be edited in place.

pub mod dockerfile;
pub mod env;
pub mod json;
pub mod references;
pub mod shell;
pub mod yaml;

mod quoting;
mod text;
mod tree;

pub use quoting::Quoting;
pub use text::{Decoder, Text};
pub use tree::{DataKind, DataNode, Mapping, MappingEntry, MappingStyle, SyntaxError};
