//! Tells the connections of the migration from the others in the same files.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::fields::{Fields, PROVIDER_TYPE};
use super::sources::DefinitionSite;
use super::{Connection, ConnectionOptions, ConnectionScan, ports};
use crate::uses::{ConnectionId, Use};

/// Why a connection is ours, from the surest reason down.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Claim {
    /// Code opens it through the plugin, whatever its type says.
    Plugin,
    /// Code opens it through the provider, or the user has named it.
    Provider,
    /// No code names it, but it is a ClickHouse connection.
    Likeness,
}

pub(super) fn named(ids: &BTreeSet<ConnectionId>) -> impl Iterator<Item = &String> {
    ids.iter().filter_map(ConnectionId::name)
}

/// Airflow looks a variable up by the id in upper case, so ids that differ only by case share one.
pub(super) fn share_a_variable(one: &str, other: &str) -> bool {
    one.chars().flat_map(char::to_uppercase).eq(other.chars().flat_map(char::to_uppercase))
}

/// Only the code knows how the id of a variable is spelled. Of several spellings, the one in lower case wins.
pub(super) fn id_of(site: &DefinitionSite, known: &BTreeSet<String>) -> String {
    if !site.is_variable {
        return site.id.clone().unwrap_or_else(|| site.name.to_string());
    }
    known.iter().rfind(|id| id.to_uppercase() == *site.name).cloned().unwrap_or_else(|| site.name.to_lowercase())
}

impl Connection {
    /// Whether code that asks for `id` may get this connection. One that no file defines may be in a variable too.
    pub fn answers_to(&self, id: &str) -> bool {
        let may_be_variable = || self.definitions.is_empty() || self.definitions.iter().any(|it| it.site.is_variable);
        self.id == id || share_a_variable(&self.id, id) && may_be_variable()
    }

    pub fn is_among(&self, ids: &BTreeSet<ConnectionId>) -> bool {
        named(ids).any(|id| self.answers_to(id))
    }
}

impl ConnectionScan {
    /// Makes each use name the connections that it may get, however it spells their ids.
    pub fn unify_spellings(&self, uses: &mut [Use]) {
        let mut by_variable = FxHashMap::<_, Vec<_>>::default();
        self.connections.iter().for_each(|it| by_variable.entry(it.id.to_uppercase()).or_default().push(it));
        let meanings = |written: ConnectionId| {
            let ConnectionId::Named(id) = &written else { return vec![written] };
            let Some(namesakes) = by_variable.get(&id.to_uppercase()) else { return vec![written] };
            namesakes.iter().filter(|it| it.answers_to(id)).map(|it| ConnectionId::Named(it.id.clone())).collect()
        };
        uses.par_iter_mut().for_each(|usage| {
            usage.connections = std::mem::take(&mut usage.connections).into_iter().flat_map(meanings).collect();
        });
    }
}

pub(super) fn claim(
    id: &str,
    is_variable: bool,
    definitions: &[Option<Fields>],
    options: &ConnectionOptions,
) -> Option<Claim> {
    let is_named_in = |ids: &BTreeSet<ConnectionId>| match is_variable {
        true => named(ids).any(|other| share_a_variable(id, other)),
        false => ids.contains(&ConnectionId::Named(id.to_owned())),
    };
    let any = |test: &dyn Fn(&Fields) -> bool| definitions.iter().flatten().any(test);
    let says_clickhouse = |text: &str| text.to_ascii_lowercase().contains(PROVIDER_TYPE);
    let has_type = any(&|fields| fields.conn_type == PROVIDER_TYPE);
    let is_native =
        |fields: &Fields| ports::is_native(&fields.port) || fields.port.is_empty() || fields.port.contains('$');
    // ClickHouse also speaks the MySQL and Postgres protocols and plain HTTP, on other ports; MinIO has 9000 too.
    let is_native_clickhouse = any(&|fields| {
        let has_own_client = ["http", "https", "adbc", "jdbc", "odbc", "aws", "ssh"].contains(&&*fields.conn_type);
        (says_clickhouse(id) || says_clickhouse(&fields.host)) && is_native(fields) && !has_own_client
    });
    let is_unreadable = definitions.iter().all(Option::is_none);
    if is_named_in(&options.plugin_ids) {
        Some(Claim::Plugin)
    } else if is_named_in(&options.provider_ids) || options.chosen_ids.contains(id) {
        Some(Claim::Provider)
    } else {
        let may_be_ours = is_native_clickhouse || (is_unreadable && says_clickhouse(id));
        (has_type || (options.has_unknown_id() && may_be_ours)).then_some(Claim::Likeness)
    }
}
