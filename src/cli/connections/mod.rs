//! `clickshift connections`: its commands, and the arguments that they share.

mod ask;
mod convert;
mod fold;
mod list;
mod live_tests;
mod push;
mod reading;
mod test;

use std::io::Write;

use anyhow::Result;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Arg, Args, Subcommand, ValueEnum};

use super::Outcome;
use super::arguments::{Consent, Folder, Format};
use super::output::Output;
use crate::migration::{Options, Split};
use reading::ConnectionReading;

#[derive(Subcommand)]
pub enum ConnectionsCommand {
    /// Show each connection, where it is defined and what has to change, and the tools beside it
    List(ConnectionSource),
    /// Open each connection in the provider's form from this machine, and report stage by stage
    Test(test::TestArguments),
    /// Ask each server for the types that make uses plain, and for what its query log shows; it only reads
    Ask(ask::AskArguments),
    /// Show the provider's form of each connection, or write it in place
    Convert(convert::ConvertArguments),
    /// Switch the connections in a running Airflow, after a test and a question
    Push(push::PushArguments),
    /// After a cutover through second connections, give the code its old connection ids again
    Fold(fold::FoldArguments),
}

/// Which connections, and from where.
#[derive(Args)]
pub struct ConnectionSource {
    #[command(flatten)]
    folder: Folder,
    /// An export of connections, or the address of a running Airflow, in place of the repository's files
    #[arg(long, value_name = "FILE|URL")]
    from: Option<String>,
    /// Only this connection, which counts as ClickHouse's whatever its type
    #[arg(long, value_name = "ID")]
    id: Vec<String>,
    /// The HTTP port, for one connection whose port is not a default
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    port: Option<u16>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// `--split` as it reads for the commands that edit no code.
fn split_of_connections(split: Arg) -> Arg {
    let choices = [
        PossibleValue::new("hold").help("Leave it as it is"),
        PossibleValue::new("twin").help("Leave it, and define its new form as a second connection, ID_provider"),
        PossibleValue::new("keep").help("Switch it all the same"),
    ];
    split
        .help("What to do about a connection that code on the plugin may still open")
        .value_parser(PossibleValuesParser::new(choices).try_map(|choice| Split::from_str(&choice, false)))
}

pub fn run(command: &ConnectionsCommand, options: &Options, out: &mut Output) -> Result<Outcome> {
    match command {
        ConnectionsCommand::List(source) => list::run(&ConnectionReading::of(source, options)?, out),
        ConnectionsCommand::Test(arguments) => {
            test::run(arguments, &ConnectionReading::of(&arguments.source, options)?, out)
        }
        ConnectionsCommand::Ask(arguments) => {
            ask::run(arguments, &ConnectionReading::of(&arguments.source, options)?, out)
        }
        ConnectionsCommand::Convert(arguments) => convert::run(arguments, options, out),
        ConnectionsCommand::Fold(arguments) => fold::run(arguments, options, out),
        ConnectionsCommand::Push(arguments) => push::run(arguments, options, out),
    }
}

fn print_json(out: &mut Output, json: &serde_json::Value) -> Result<()> {
    Ok(writeln!(out, "{json:#}")?)
}
