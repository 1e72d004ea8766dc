//! The `CREATE TABLE` statements of the repository, in `.sql` files and in Python strings.

use crate::python::Program;
use crate::rules::user_code;
use crate::sql::Schema;
use crate::workspace::Word;

pub fn find(program: &Program, sql_files: &[&str]) -> Schema {
    let mut schema = Schema::default();
    for path in sql_files.iter().chain(&user_code::files_with(program, &[Word::Engine])) {
        let source = program.workspace.searchable(path).unwrap_or_default();
        // Checking valid text is several times as fast as the lossy reading.
        let text = str::from_utf8(&source).map_or_else(|_| String::from_utf8_lossy(&source), Into::into);
        // In Python, a definition fills a long string or a short one.
        let long = text.split("\"\"\"").flat_map(|part| part.split("'''"));
        let short = text.lines().filter(|line| line.contains("ENGINE")).flat_map(|line| line.split('"'));
        let scripts = long.chain(short.filter(|_| path.ends_with(".py")));
        scripts.filter(|it| it.contains("TABLE") || it.contains("table")).for_each(|script| schema.read(script));
    }
    schema
}
