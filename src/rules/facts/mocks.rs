//! Tests in the user's repository. A mock expects the calls that the code makes today, and only the bridge keeps those.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;

use crate::python::{Module, Program};
use crate::rules::plugin::{self, PACKAGE};
use crate::rules::user_code;
use crate::workspace::{Word, file_name, folders_above};

/// As in `"dags.load.ClickHouseHook.execute"`, or with the module given apart, `"ClickHouseHook"`.
static PATCHED_CLASS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)["'](?:([\w.]+)\.)?(?:Base|Legacy)?ClickHouse\w*(?:Hook|Operator|Sensor)[\w.]*["']"#)
        .expect("the pattern is valid")
});

/// What a test's import of the old driver's errors becomes. It gives no hold on a hook or a task.
static IMPORT_OF_ERRORS: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"\w*(?:Error|Exception)(?: as \w+)?";
    let names = format!(r"(?:{name}(?:, *{name})*[ \t\r]*(?:#|$)|\(\s*(?:{name},?\s*)+\))");
    Regex::new(&format!(r"(?m-u)from [\w.]*{} import {names}", Word::Bridge.spelling())).expect("the pattern is valid")
});

#[derive(Default)]
pub struct Mocks<'a> {
    /// A test that patches the classes themselves, or a module that cannot be told.
    over_all: Option<&'a str>,
    /// By the module in which a test patches a class.
    by_module: FxHashMap<&'a str, &'a str>,
}

fn uses_mocks(text: &str) -> bool {
    text.contains("mock") || text.contains("Mock") || text.contains("monkeypatch")
}

impl<'a> Mocks<'a> {
    pub fn find(program: &Program<'a>) -> Self {
        let mut mocks = Self::default();
        let mut tests = user_code::files_with(program, &[Word::DottedClass, Word::Patch]);
        tests.extend(user_code::files_with(program, &[Word::Plugin]).into_iter().filter(|path| is_test_path(path)));
        for test in tests {
            let Some(text) = program.workspace.text(test).ok().filter(|text| uses_mocks(text)) else { continue };
            let names_bridge = |text: &str| text.contains(Word::Bridge.spelling());
            if text.contains(PACKAGE) || names_bridge(&text) && names_bridge(&IMPORT_OF_ERRORS.replace_all(&text, "")) {
                mocks.over_all = Some(test);
            }
            for module in PATCHED_CLASS.captures_iter(&text).filter_map(|found| found.get(1)) {
                match program.resolve(test, module.as_str()) {
                    Some(path) => _ = mocks.by_module.insert(path, test),
                    None if module.as_str() != plugin::PROVIDER_HOOKS => mocks.over_all = Some(test),
                    None => {}
                }
            }
        }
        mocks
    }

    /// A test that may put mocks in `module`.
    pub fn over(&self, program: &Program<'a>, module: &Module) -> Option<&'a str> {
        let importing = || {
            let mut tests = program.importers(&module.path).into_iter().filter(|path| is_test_path(path));
            tests.find(|path| program.workspace.text(path).is_ok_and(|text| uses_mocks(&text)))
        };
        self.over_all.or_else(|| self.by_module.get(module.path.as_str()).copied()).or_else(importing)
    }
}

fn is_test_path(path: &str) -> bool {
    let name = file_name(path);
    name.starts_with("test_") || name.ends_with("_test.py") || name == "conftest.py" || is_in_tests_folder(path)
}

fn is_in_tests_folder(path: &str) -> bool {
    folders_above(path).any(|folder| matches!(file_name(folder), "test" | "tests"))
}

/// Whether this is test code, which production never runs. A name is not enough: DAGs are often called `test_...`.
pub fn is_test(module: &Module) -> bool {
    let imports_framework =
        || module.imports().any(|it| it.module.starts_with("pytest") || it.module.starts_with("unittest"));
    let defines_tests =
        || module.text.contains("def test_") && !module.text.contains("@dag") && !module.text.contains("with DAG");
    is_test_path(&module.path) && (file_name(&module.path) == "conftest.py" || imports_framework() || defines_tests())
}
