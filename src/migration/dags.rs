//! The DAGs that a file declares, so that a use can be named by the DAG that it belongs to.

use std::sync::LazyLock;

use regex::Regex;

use super::Migration;
use crate::workspace::FileKind;

/// `DAG("id")`, `@dag(..., dag_id="id")`, or else the function under a `@dag` that is given no id.
static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    let literal = r#"f?["']([^"'\n]+)["']"#;
    let pattern = format!(
        r"(?-u:\b)(?:DAG\(|dag\(|(?i-u:dag_id|dag_name)\s*=)\s*{literal}|(?m:^[ \t]*(@dag)(?-u:\b)|^[ \t]*def ([^\s(]+))|dag_id\s*="
    );
    Regex::new(&pattern).expect("the pattern is valid")
});

static NAME_AS_ID: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i-u)(?:dag\(|dag_id\s*=)\s*dag_name").expect("the pattern is valid"));

impl Migration {
    /// The ids that `path` spells out. They serve as labels only: an id made at run time is not among them.
    pub fn dags_in(&self, path: &str) -> Vec<String> {
        let text = FileKind::is_python(path).then(|| self.workspace.text(path).ok()).flatten();
        text.map(|text| declared(&text)).unwrap_or_default()
    }
}

pub(super) fn declared(text: &str) -> Vec<String> {
    let (mut ids, mut names, mut unnamed) = (Vec::new(), Vec::new(), false);
    for found in DECLARATION.captures_iter(text) {
        let id = found.get(1).or(found.get(3).filter(|_| unnamed)).map(|id| id.as_str().to_owned());
        let is_built_name = found[0].to_ascii_lowercase().starts_with("dag_name") && found[0].contains('{');
        if is_built_name { &mut names } else { &mut ids }.extend(id);
        unnamed = found.get(2).is_some();
    }
    // Beside a DAG that has an id, a `dag_name` that no DAG is given only labels something else.
    if !names.is_empty() && (ids.is_empty() || NAME_AS_ID.is_match(text)) {
        ids.append(&mut names);
    }
    ids.sort();
    ids.dedup();
    ids
}

#[cfg(test)]
mod tests {
    use super::declared;

    #[test]
    fn a_dag_is_named_by_its_id_or_else_by_its_function() {
        let text = "with DAG(\n'a'): T(trigger_dag_id='x')\n@dag(tags=[], dag_id=\"b\")\ndef f(): ...\n@dag()\ndef c():\n  def g(): ...";
        assert_eq!(declared(text), ["a", "b", "c"]);
        assert!(declared("@dag(dag_id=folder())\ndef dag(): ...").is_empty());
    }

    #[test]
    fn a_name_that_no_dag_is_given_is_not_an_id() {
        let text = "DAG_ID = 'a'\nDAG(dag_id=DAG_ID)\ndag_name = f'{db}.{table}'\n";
        assert_eq!(declared(text), ["a"]);
        assert_eq!(declared(&format!("{text}DAG(dag_name)")), ["a", "{db}.{table}"]);
    }
}
