//! Workflow commands, which GitHub Actions shows beside the lines of a pull request.

use std::io::{Result, Write};

use super::{annotation, blockages, open_findings};
use crate::cli::output::printable;
use crate::migration::Migration;
use crate::uses::Risk;
use crate::workspace::join;

pub fn write(migration: &Migration, out: &mut impl Write) -> Result<()> {
    let folder = migration.folder_in_git();
    for finding in open_findings(migration) {
        let usage = &finding.usage;
        let level = if migration.changes[finding.change].risk == Risk::Manual { "error" } else { "warning" };
        let file = data(&join(&folder, &usage.path)).replace(':', "%3A").replace(',', "%2C");
        let message = data(&annotation(migration, finding));
        writeln!(out, "::{level} file={file},line={},title=clickshift {}::{message}", usage.line, usage.rule.id)?;
    }
    blockages(migration).try_for_each(|note| writeln!(out, "::error title=clickshift::{}", data(&note)))?;
    migration.notices.iter().try_for_each(|notice| writeln!(out, "::notice title=clickshift::{}", data(notice)))
}

fn data(text: &str) -> String {
    printable(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")).into_owned()
}
