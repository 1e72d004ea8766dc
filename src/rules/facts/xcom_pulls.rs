//! Every `xcom_pull` and `XCom.get_one`, read as text, since half of them stand in templates.

use memchr::{memchr_iter, memmem, memrchr};
use rustc_hash::FxHashMap;

use crate::python::Program;
use crate::workspace::Word;

/// The arguments of one `xcom_pull` are cut off after this many bytes.
const MAX_ARGUMENT_BYTES: usize = 400;

const CALLS: [Word; 2] = [Word::XcomPull, Word::XcomGet];

#[derive(Default)]
pub struct XcomPulls<'a> {
    /// By task id: those that name it and its DAG, or stand in a `.sql` file, and so may read from any file.
    from_afar: FxHashMap<String, String>,
    by_path: FxHashMap<&'a str, Vec<Pull>>,
}

struct Pull {
    line: usize,
    /// Empty if the ids are computed or left out.
    task_ids: Vec<String>,
}

impl<'a> XcomPulls<'a> {
    pub fn find(program: &Program<'a>, sql_files: &[&'a str]) -> Self {
        let mut pulls = Self::default();
        for &path in program.files_where(|words| words.has_any(&CALLS)).iter().chain(sql_files) {
            let source = program.workspace.searchable(path).unwrap_or_default();
            CALLS.into_iter().for_each(|call| pulls.add(path, &source, call.spelling()));
        }
        pulls
    }

    fn add(&mut self, path: &'a str, source: &[u8], call: &str) {
        let (mut line, mut counted) = (1, 0);
        for at in memmem::find_iter(source, call) {
            line += memchr_iter(b'\n', &source[counted..at]).count();
            counted = at;
            let is_comment =
                source[memrchr(b'\n', &source[..at]).unwrap_or(0)..at].trim_ascii_start().starts_with(b"#");
            let text = String::from_utf8_lossy(&source[at..source.len().min(at + MAX_ARGUMENT_BYTES)]);
            let arguments = text.split_once('(').map_or("", |(_, rest)| rest.split(')').next().unwrap_or(rest));
            let Some(task_ids) = pulled_ids(arguments).filter(|_| !is_comment) else { continue };
            if arguments.contains("dag_id") || path.ends_with(".sql") {
                self.from_afar.extend(task_ids.iter().map(|id| (id.clone(), format!("{path}:{line}"))));
            }
            self.by_path.entry(path).or_default().push(Pull { line, task_ids });
        }
    }

    /// The `path:line` of the first pull in these files that may name a task that passes the test.
    pub fn first_in<'p>(
        &self,
        mut paths: impl Iterator<Item = &'p str>,
        test: impl Fn(&str) -> bool,
    ) -> Option<String> {
        if self.by_path.is_empty() {
            return None;
        }
        let may_name = |pull: &&Pull| pull.task_ids.is_empty() || pull.task_ids.iter().any(|id| test(id));
        paths.find_map(|path| Some(format!("{path}:{}", self.by_path.get(path)?.iter().find(may_name)?.line)))
    }

    /// The `path:line` of a pull of this task that may stand in any file.
    pub fn anywhere(&self, task_id: &str) -> Option<String> {
        self.from_afar.get(task_id).cloned()
    }
}

/// The task ids that a pull names, without their groups. `None` if it asks for another key than the result.
fn pulled_ids(arguments: &str) -> Option<Vec<String>> {
    let value_of = |name: &str| Some(arguments.split_once(name)?.1.trim_start().strip_prefix('=')?.trim_start());
    let literal = |text: &str| {
        let text = text.trim().trim_start_matches('\\').strip_prefix(['\'', '"'])?;
        let (content, rest) = text.split_once(['\'', '"'])?;
        (!content.contains(['{', '%']) && !rest.trim_start().starts_with(['+', '~', '.', '%']))
            .then(|| content.trim_end_matches('\\').to_owned())
    };
    if value_of("key").and_then(literal).is_some_and(|key| key != "return_value") {
        return None;
    }
    let is_positional = !arguments.split([',', '[']).next().is_some_and(|first| first.contains('='));
    let ids = value_of("task_ids").or_else(|| value_of("task_id").filter(|_| !is_positional)).unwrap_or(arguments);
    let listed = match ids.trim_start().strip_prefix('[') {
        Some(list) => {
            let items = list.split(']').next().unwrap_or(list).split(',');
            items.filter(|item| !item.trim().is_empty()).map(literal).collect()
        }
        None => literal(ids).map(|id| vec![id]),
    };
    Some(listed.unwrap_or_default().iter().map(|id| id.rsplit('.').next().unwrap_or(id).to_owned()).collect())
}
