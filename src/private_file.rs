//! Writes a file that only its owner can read, as befits whatever may hold a password.

use std::io::{self, Write};
use std::path::Path;

/// The file is whole or absent, and never has a wider mode than 0600.
pub fn write(path: &Path, contents: &str) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(contents.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|error| error.error)
}
