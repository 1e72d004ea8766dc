//! Why a use cannot be plain, whatever the user answers.

use crate::python::{Node, Unknown};

pub const EXTENDS: &str = "it is a subclass of a class of the plugin";

#[derive(Clone)]
pub struct Detour<'a> {
    pub at: Node<'a>,
    pub reason: String,
}

/// With `?`, whatever is unknown sends the use to the bridge.
pub type Plain<'a, T> = Result<T, Detour<'a>>;

impl<'a> Detour<'a> {
    pub fn new(at: Node<'a>, reason: impl Into<String>) -> Self {
        Self { at, reason: reason.into() }
    }
}

impl<'a> From<Unknown<'a>> for Detour<'a> {
    fn from(unknown @ Unknown { at, .. }: Unknown<'a>) -> Self {
        let name = at.name_in_code().map_or("a value".to_owned(), |name| format!("`{name}`"));
        Self::new(at, format!("{name} {}", unknown.predicate()))
    }
}

pub fn detour<'a, T>(at: Node<'a>, reason: impl Into<String>) -> Plain<'a, T> {
    Err(Detour::new(at, reason))
}
