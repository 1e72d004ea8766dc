//! What the provider's hook must be told in order to send SQL as the plugin did.

use crate::python::{Node, quoted};
use crate::rule;
use crate::rules::draft::Draft;

#[derive(Clone, Copy, Default)]
pub struct ClientNeeds {
    /// HTTP would give up on a statement that stalls, while the server goes on.
    pub patience: bool,
    /// Unless the server holds its reply until the end, a late failure on a cluster can be read as success.
    pub held_reply: bool,
}

impl std::ops::BitOrAssign for ClientNeeds {
    fn bitor_assign(&mut self, other: Self) {
        (self.patience, self.held_reply) = (self.patience || other.patience, self.held_reply || other.held_reply);
    }
}

/// The `client_kwargs` for a statement that can stall. HTTP would give up after five minutes while the server goes
/// on, and a retry would then run it twice.
pub fn patient_client<'a>(draft: &mut Draft<'a, '_>, call: Node<'a>) -> String {
    draft.note(
        call,
        rule!("long-statement"),
        "the client waits up to a day for an outside source, as the old driver did",
    );
    format!("{{{}: 86400}}", quoted("send_receive_timeout", call))
}

/// The item of `session_settings` for a statement `ON CLUSTER`.
pub fn held_reply<'a>(draft: &mut Draft<'a, '_>, call: Node<'a>) -> String {
    draft.note(
        call,
        rule!("settings"),
        "`wait_end_of_query` makes a failure on any node of the cluster fail the task, as before",
    );
    format!("{}: 1", quoted("wait_end_of_query", call))
}
