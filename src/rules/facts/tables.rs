//! The `CREATE TABLE` statements of the repository, in `.sql` files and in Python strings.

use memchr::memmem;

use crate::python::Program;
use crate::rules::user_code;
use crate::splice::{line_start, next_line_start};
use crate::sql::Schema;
use crate::workspace::Word;

pub fn find(program: &Program, sql_files: &[&str]) -> Schema {
    let mut schema = Schema::default();
    for path in sql_files.iter().chain(&user_code::files_with(program, &[Word::Engine])) {
        let source = program.workspace.searchable(path).unwrap_or_default();
        // Checking valid text is several times as fast as the lossy reading.
        let text = str::from_utf8(&source).map_or_else(|_| String::from_utf8_lossy(&source), Into::into);
        // In Python, a definition fills a long string or a short one.
        let long = split(&text, "\"\"\"").flat_map(|part| split(part, "'''"));
        let engines = memmem::find_iter(text.as_bytes(), Word::Engine.spelling()).filter(|_| path.ends_with(".py"));
        let mut line_end = 0;
        let lines = engines.filter_map(|at| {
            line_end = (at >= line_end).then(|| next_line_start(&text, at))?;
            Some(&text[line_start(&text, at)..line_end])
        });
        let scripts = long.chain(lines.flat_map(|line| line.split('"')));
        scripts.filter(|it| it.contains("TABLE") || it.contains("table")).for_each(|script| schema.read(script));
    }
    schema
}

/// As `str::split`, which takes several times as long.
fn split<'t>(text: &'t str, separator: &'t str) -> impl Iterator<Item = &'t str> {
    let ends = memmem::find_iter(text.as_bytes(), separator).chain([text.len()]);
    ends.scan(0, |start, end| Some(&text[std::mem::replace(start, end + separator.len())..end]))
}
