//! Finds the uses of the plugin in Python code and works out their rewrites: plain where that is proved, and the bridge
//! otherwise. Rules read facts and return edits. Each group of modules imports only from itself and those below it.

// The scan, and the choice of a form.
mod dispatch;
mod render;
mod scan;

// Rules.
mod driver_errors;
mod driver_imports;
mod id_constant;
mod mention;
mod moved_by_hand;
mod native_port;
mod onto_bridge;
mod plain;
mod totals;
mod twin_ids;
mod unparsed;

// What a rule is given.
mod connection;
mod draft;
mod repository;
mod sites;

// What is known of the repository.
mod bridge;
mod default_args;
mod facts;

// Names and shared types.
mod bridge_path;
mod manual;
mod options;
mod plugin;
mod references;
mod user_code;

pub use bridge::fingerprints as bridge_fingerprints;
pub use bridge_path::{MODULE as BRIDGE_MODULE, is_module as is_bridge};
pub use options::{BRIDGE_MARK, CodeOptions, TwinIds};
pub use plugin::imports_only_legacy;
pub use scan::{CodeScan, scan};
