//! Tells the connections of the migration from the others in the same files.

use std::collections::BTreeSet;

use super::fields::{Fields, PROVIDER_TYPE};
use super::sources::Site;
use super::{Options, ports};
use crate::uses::ConnectionId;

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
    ids.iter().filter_map(|id| match id {
        ConnectionId::Named(id) => Some(id),
        ConnectionId::Unknown => None,
    })
}

/// Airflow looks a variable up by the id in upper case, so only the code knows how the id is spelled.
pub(super) fn id_of(site: &Site, known: &BTreeSet<String>) -> String {
    if !site.is_variable {
        return site.id.clone().unwrap_or_else(|| site.name.to_string());
    }
    known.iter().find(|id| id.to_uppercase() == *site.name).cloned().unwrap_or_else(|| site.name.to_lowercase())
}

pub(super) fn claim(id: &str, definitions: &[Option<Fields>], options: &Options) -> Option<Claim> {
    let named = ConnectionId::Named(id.to_owned());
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
    if options.plugin_ids.contains(&named) {
        Some(Claim::Plugin)
    } else if options.provider_ids.contains(&named) || options.chosen_ids.contains(id) {
        Some(Claim::Provider)
    } else {
        let may_be_ours = is_native_clickhouse || (is_unreadable && says_clickhouse(id));
        (has_type || (options.has_unknown_id() && may_be_ours)).then_some(Claim::Likeness)
    }
}
