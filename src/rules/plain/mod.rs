//! The shapes that can use the provider's own API. Each is proved from complete answers, and anything else is a detour
//! over the bridge. What only the user or the database can tell is asked.

mod alias;
mod checks;
mod client;
mod default_args;
mod failures;
mod hook;
mod hook_call;
mod hook_params;
mod insert;
mod inspection;
mod mixin;
mod operator;
mod parameters;
mod script;
mod sensor;
mod settings;
mod task;
mod template;
mod xcom;
mod xcom_pulls;

pub use alias::rewrite as alias;
pub use default_args::inherited_arguments;
pub use hook::rewrite as hooks;
pub use inspection::TaskInspector;
pub use task::rewrite as task;
pub use xcom_pulls::XcomPulls;

use crate::python::{Node, Unknown};

const EXTENDS: &str = "it extends a class of the plugin";

/// Why a use cannot be plain, whatever the user answers.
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
    fn from(Unknown { at, why }: Unknown<'a>) -> Self {
        let name = at.name_in_code().map_or("a value".to_owned(), |name| format!("`{name}`"));
        Self::new(at, format!("{name} {}", why.predicate()))
    }
}

fn detour<'a, T>(at: Node<'a>, reason: impl Into<String>) -> Plain<'a, T> {
    Err(Detour::new(at, reason))
}
