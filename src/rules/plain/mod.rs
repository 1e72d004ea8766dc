//! The shapes that can use the provider's own API. Each is proved from complete answers, and anything else is a detour
//! over the bridge. What only the user or the database can tell is asked.

mod alias;
mod check_operators;
mod client;
mod client_needs;
mod detour;
mod failures;
mod hook;
mod hook_call;
mod hook_params;
mod insert;
mod inspection;
mod mixin;
mod operator;
mod parameters;
mod sensor;
mod settings;
mod sql_argument;
mod sql_call;
mod task;
mod task_call;
mod template;
mod xcom;

pub use alias::rewrite as alias;
pub use detour::{Detour, Plain};
pub use hook::rewrite as hooks;
pub use mixin::rewrite as mixin;
pub use task::rewrite as task;
