//! Code that looks at the class or the private attributes of any task. It would see a plain task differently.

use std::sync::LazyLock;

use regex::Regex;

use crate::python::Program;
use crate::rules::user_code;
use crate::workspace::Word;

static TESTS_CLASS: LazyLock<Regex> = LazyLock::new(|| {
    let by_name = r#"(==|!=| in|with\()\s*[(\[{]*\s*["']ClickHouse(\w*(Operator|Sensor))?["']"#;
    let by_class = r"is(instance|subclass)\([^)]*ClickHouse\w*(Operator|Sensor)";
    Regex::new(&format!("(?-u){by_name}|{by_class}").replace("[^)]", "(?u:[^)])")).expect("the pattern is valid")
});

/// A file that may look into any task of the repository, as a cluster policy or a test over a `DagBag` does.
pub struct TaskInspector(String);

impl TaskInspector {
    pub fn find(program: &Program) -> Option<Self> {
        let first = |word, test: &dyn Fn(&str) -> bool| {
            user_code::files_with(program, &[word])
                .into_iter()
                .find(|path| program.workspace.text(path).is_ok_and(|text| test(&text)))
        };
        let reads_sql = |text: &str| {
            let is_on_other = |(at, name): (usize, &str)| {
                !text[..at].ends_with("self")
                    && !text[at + name.len()..].starts_with(|it: char| it.is_alphanumeric() || it == '_')
            };
            text.contains("task") && text.match_indices(Word::PrivateSql.spelling()).any(is_on_other)
        };
        let is_policy = |text: &str| {
            text.contains("def task_policy(")
                && ["ClickHouse", "clickhouse", "SQL", "conn_id"].iter().any(|it| text.contains(it))
        };
        // Most repositories have none of these words, and are spared compiling the pattern.
        let tests_class = |text: &str| {
            ["\"ClickHouse", "'ClickHouse", "isinstance(", "issubclass("].iter().any(|it| text.contains(it))
                && TESTS_CLASS.is_match(text)
        };
        let found = first(Word::DottedClass, &tests_class);
        found
            .or_else(|| first(Word::PrivateSql, &reads_sql))
            .or_else(|| first(Word::Policy, &is_policy))
            .map(|it| Self(it.to_owned()))
    }

    pub fn reason(&self) -> String {
        format!("{} may check the class of a task, or read its private attributes", self.0)
    }
}
