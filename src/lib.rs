//! Moves an Airflow repository from `airflow-clickhouse-plugin` to the ClickHouse provider.
//! `docs/architecture.md` explains the layers; each imports only from those listed after it.

pub mod cli;
pub mod tui;

pub mod migration;

pub mod verify;

pub mod connections;
pub mod dependencies;
pub mod git;
pub mod question;
pub mod rules;

pub mod python;
pub mod sql;

pub mod secrets;

pub mod catalogue;
mod private_file;
pub mod uses;
pub mod wording;
pub mod workspace;

pub mod formats;
pub mod splice;
