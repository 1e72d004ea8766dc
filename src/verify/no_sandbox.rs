//! Only Linux has what the sandbox needs.

use std::io;
use std::path::PathBuf;
use std::process::Command;

pub fn confine(_: &mut Command, _: &[PathBuf]) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
