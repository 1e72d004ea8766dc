//! However a case is spelled, it gets the same verdicts, and its rewrite compiles, keeps its comments and is final.

use std::cell::RefCell;

use clickshift::python::{Kind, Module, Node};
use clickshift::splice::{self, Splice};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::{Files, Scanned, assert_compiles, case_files, case_names};

#[derive(Clone, Debug)]
struct Respelling {
    renames: bool,
    aliases: bool,
    /// For each argument in turn: 0 leaves it, 1 breaks the line before it, 2 does so after a comment.
    breaks: Vec<u8>,
    trailing_commas: bool,
    tabs: bool,
    crlf: bool,
    bom: bool,
}

fn respellings() -> impl Strategy<Value = Respelling> {
    (any::<[bool; 6]>(), prop::collection::vec(0..3_u8, 1..8)).prop_map(
        |([renames, aliases, trailing_commas, tabs, crlf, bom], breaks)| Respelling {
            renames,
            aliases,
            breaks,
            trailing_commas,
            tabs,
            crlf,
            bom,
        },
    )
}

impl Respelling {
    fn apply(&self, source: &str, is_alone: bool) -> String {
        let module = Module::parse("dag.py", source.into());
        let (mut splices, mut breaks) = (Vec::new(), self.breaks.iter().cycle());
        let is_outside_strings = |node: &Node| node.enclosing(Kind::String).is_none();
        for list in
            module.root().and_descendants().filter(|node| node.is(Kind::ArgumentList)).filter(is_outside_strings)
        {
            let ends = list.children().map(Node::start).chain([list.end() - 1]);
            let last = list.children().last().filter(|last| self.trailing_commas && last.end() == list.end() - 1);
            splices.extend(last.map(|last| Splice::insert(last.end(), ",")));
            for at in ends {
                splices.extend(match breaks.next() {
                    Some(1) => Some(Splice::insert(at, "\n        ")),
                    Some(2) => Some(Splice::insert(at, format!("  # примечание {at}, (\n        "))),
                    _ => None,
                });
            }
        }
        if self.renames {
            let variables = ["hook", "client", "load", "sql"].into_iter().flat_map(|name| module.identifiers(name));
            let assigned = variables.filter(|name| name.is_target() && name.parent().is(Kind::Assignment) && is_alone);
            splices.extend(
                assigned
                    .flat_map(|name| name.reads().into_iter().chain([name]))
                    .map(|name| Splice::replace(name.range(), format!("другой_{}", name.text()))),
            );
        }
        for import in module.imports().filter(|import| {
            self.aliases
                && is_alone
                && !source.contains("TYPE_CHECKING")
                && import.item.is(Kind::DottedName)
                && import.module.starts_with("airflow_clickhouse")
        }) {
            splices.push(Splice::insert(import.item.end(), format!(" as My{}", import.binding.text())));
            splices.extend(
                import
                    .binding
                    .reads()
                    .into_iter()
                    .map(|read| Splice::replace(read.range(), format!("My{}", read.text()))),
            );
        }
        let mut text = splice::apply(source, &splices).unwrap();
        for (is_on, old, new) in [(self.tabs, "    ", "\t"), (self.crlf, "\n", "\r\n")] {
            text = if is_on { text.replace(old, new) } else { text };
        }
        if self.bom { format!("\u{feff}{text}") } else { text }
    }
}

fn verdicts(scanned: &Scanned) -> Vec<String> {
    let mut verdicts: Vec<_> = scanned
        .uses
        .iter()
        .map(|found| format!("{} {} {:?} {:?}", found.path, found.rule.id, found.form, found.verdict.risk()))
        .collect();
    verdicts.sort();
    verdicts
}

fn comments(source: &str) -> Vec<&str> {
    let module = Module::parse("dag.py", source.into());
    module.comments_in(0..source.len()).iter().map(|comment| source[comment.clone()].trim_end()).collect()
}

#[test]
fn spelling_never_changes_a_verdict_or_breaks_a_rewrite() {
    let outputs = RefCell::new(Vec::new());
    for (seed, name) in case_names().iter().enumerate() {
        let original = case_files(name);
        let expected = verdicts(&Scanned::of(&original));
        assert!(expected.iter().all(|verdict| !verdict.ends_with("Manual")), "{name}: {expected:?}");
        let config = Config {
            cases: 4,
            rng_seed: RngSeed::Fixed(seed as u64),
            failure_persistence: None,
            max_shrink_iters: 30,
            ..Config::default()
        };
        let result = TestRunner::new(config).run(&respellings(), |respelling| {
            let respell = |path: &String, text: &String| {
                if path.ends_with(".py") { respelling.apply(text, original.len() == 1) } else { text.clone() }
            };
            let files: Files = original.iter().map(|(path, text)| (path.clone(), respell(path, text))).collect();
            let scanned = Scanned::of(&files);
            prop_assert_eq!(&verdicts(&scanned), &expected);
            for (path, before) in files.iter().filter(|(path, _)| path.ends_with(".py")) {
                let after = &scanned.after[path];
                let kept = comments(after);
                prop_assert!(
                    comments(before).iter().all(|comment| kept.iter().any(|kept| kept.contains(comment))),
                    "{before}\n{after}"
                );
                prop_assert!(
                    !respelling.crlf || after.matches('\n').count() == after.matches("\r\n").count(),
                    "{after:?}"
                );
                prop_assert_eq!(after.starts_with('\u{feff}'), respelling.bom);
            }
            let again = Scanned::of(&scanned.after);
            prop_assert!(again.uses.is_empty() && again.after == scanned.after, "{:#?}", files);
            outputs.borrow_mut().extend(
                scanned
                    .after
                    .into_iter()
                    .filter(|(path, _)| path.ends_with(".py") && files.contains_key(path))
                    .map(|(_, text)| text),
            );
            Ok(())
        });
        result.unwrap_or_else(|failure| panic!("{name}: {failure}"));
    }
    assert_compiles(outputs.borrow().iter());
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_sql_is_read_without_a_panic(words in prop::collection::vec("SELECT|FROM|INSERT INTO|VALUES|FORMAT|CREATE TABLE|ALTER TABLE|ADD COLUMN|ENGINE|AS|max|é|[(),;.'`\"\\\\%]|--|/\\*|\\{\\{|\\}\\}|\\{%|\n", 0..24)) {
        let text = words.join(" ");
        let text = clickshift::sql::with_gaps_for_jinja(&text, |_| clickshift::sql::gap(0)).unwrap_or(text);
        let (statement, mut schema) = (clickshift::sql::Statement::new(&text), clickshift::sql::Schema::default());
        schema.read(&text);
        let _ = (statement.result_columns(None, &|| &schema), statement.insert_target(), statement.always_has_a_row(), statement.oddity());
        prop_assert!(statement.fillings().iter().all(|(gap, _)| text.contains(*gap)));
    }

    #[test]
    fn a_case_with_a_piece_cut_out_still_has_its_import_reported(case in any::<prop::sample::Index>(), from in 0..900_usize, length in 0..40_usize) {
        let mut files = case_files(case.get::<String>(&case_names()));
        let source = files.get_mut("dag.py").unwrap();
        let start = source.find("DAG(").or(source.find("\nwith ")).unwrap() + from;
        source.replace_range(start.min(source.len())..(start + length).min(source.len()), "");
        prop_assert!(Scanned::of(&files).uses.iter().any(|found| found.rule.id == "import"));
    }
}
