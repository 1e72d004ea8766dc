//! The file `clickhouse_calls.py`: its text, where it goes, and the copies that a repository has already.

mod copies;
mod fingerprint;
mod location;
mod source;

pub use copies::Copies;
pub use fingerprint::of_source as fingerprints;
pub use location::{BridgePlace, Location};
pub use source::has;
