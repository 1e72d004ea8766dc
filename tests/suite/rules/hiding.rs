//! Each value of each live case is hidden in turn. Its use must leave the plain form, or still run the same.

use clickshift::python::{Field, Kind, Module, Node};
use clickshift::splice::{self, Splice};
use clickshift::uses::Form;
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::{Files, Scanned, case_files, case_names, live};
use crate::support::repo::Repo;

/// How many of the variants that stay plain are run, unless `HIDING_RUNS` says otherwise.
const RUNS: usize = 25;

/// What goes before the DAG, into the module `hiding`, and in place of the value `VALUE`.
const WAYS: [[&str; 3]; 11] = [
    ["import operator", "", "operator.getitem([VALUE], 0)"],
    ["", "", "(alias := VALUE)"],
    ["", "", "{'it': [VALUE]}['it'][0]"],
    ["import types", "", "getattr(types.SimpleNamespace(it=VALUE), 'it')"],
    ["import hiding", "def same(it):\n    return it", "hiding.same(VALUE)"],
    ["import hiding", "IT = VALUE", "hiding.IT"],
    // The rest show a harmless value first, and change it later.
    ["import hiding\nhiding.IT = VALUE", "IT = DECOY", "hiding.IT"],
    ["box = {'it': DECOY}\nfor each in [box]:\n    each['it'] = VALUE", "", "box['it']"],
    ["import hiding\nbox = [DECOY]\nhiding.fill(box)", "def fill(box):\n    box[0] = VALUE", "box[0]"],
    ["it = DECOY\ndef change():\n    global it\n    it = VALUE\nchange()", "", "it"],
    ["class Box:\n    it = DECOY\nsetattr(Box, 'it', VALUE)", "", "Box.it"],
];

/// The arguments of the calls that build or use a hook, a task or a DAG.
fn values(module: &Module) -> Vec<Node<'_>> {
    let matters = |call: &Node| {
        let callee = call.text_of(Field::Function);
        callee.contains("ClickHouse")
            || callee.contains("hook.")
            || callee.contains("client.")
            || ["DAG", "TaskGroup"].contains(&callee)
    };
    let calls =
        module.root().and_descendants().filter(|node| node.is(Kind::Call) && node.enclosing(Kind::String).is_none());
    let arguments = calls.filter(matters).flat_map(Node::written_arguments);
    let is_idle = |it: &Node| {
        ["task_id", "start_date", "schedule", "poke_interval", "timeout"].contains(&it.text_of(Field::Name))
    };
    let values = arguments
        .filter(|it| !is_idle(it))
        .map(|it| if it.is(Kind::Keyword) { it.children().last().unwrap() } else { it });
    let names_dag = |it: &Node| it.parent().parent().text_of(Field::Function) == "DAG";
    values
        .filter(|it| !matches!(it.kind(), Kind::ListSplat | Kind::DictSplat | Kind::Generator) && !names_dag(it))
        .collect()
}

fn hide(files: &Files, value: Node, way: [&str; 3]) -> Option<Files> {
    let is_literal = !value.and_descendants().any(|node| node.is(Kind::Identifier));
    let decoy = if value.is(Kind::Dict) { "{}" } else { "'SELECT 1'" };
    let [before, module, expression] = way.map(|text| text.replace("DECOY", decoy).replace("VALUE", value.text()));
    // Only a literal means the same in another place.
    let can_move = is_literal || way[2].contains("VALUE");
    let splices = [Splice::insert(0, format!("{before}\n")), Splice::replace(value.range(), expression)];
    let dag = splice::apply(&value.module.text, &splices).unwrap();
    can_move.then(|| {
        files.clone().into_iter().chain([("dag.py".into(), dag), ("hiding.py".into(), module + "\n")]).collect()
    })
}

fn plain_uses(files: &Files) -> usize {
    let scanned = Scanned::of(files);
    scanned.uses.iter().filter(|found| found.form == Some(Form::Plain) && !found.connections.is_empty()).count()
}

#[test]
fn a_hidden_value_takes_its_use_off_the_plain_form_or_it_still_runs_the_same() {
    let (mut still_plain, mut tried) = (Vec::new(), 0);
    for name in case_names() {
        let files = case_files(&name);
        let (module, plain) = (Module::parse("dag.py", files["dag.py"].as_str().into()), plain_uses(&files));
        for (value, way) in values(&module).into_iter().flat_map(|value| WAYS.map(|way| (value, way))) {
            let Some(hidden) = hide(&files, value, way) else { continue };
            let now = plain_uses(&hidden);
            // What kept a use from being plain is still there, only harder to see.
            assert!(now <= plain, "{name} became plain:\n{}", hidden["dag.py"]);
            still_plain.extend((now == plain && plain > 0).then(|| (name.clone(), hidden)));
            tried += 1;
        }
    }
    println!("{tried} variants, of which {} stay plain", still_plain.len());
    assert!(tried > 1000 && still_plain.len() > RUNS);

    let (before, after, mut names) = (Repo::with(&[]), Repo::with(&[]), Vec::new());
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[13; 32]);
    let runs = std::env::var("HIDING_RUNS").map_or(RUNS, |runs| runs.parse().unwrap());
    for number in 0..runs.min(still_plain.len()) {
        let (name, files) = still_plain.swap_remove(random.next_u32() as usize % still_plain.len());
        let folder = format!("{name}_{number}");
        for (path, text) in &files {
            let text = text.replace(&format!("\"{name}\""), &format!("\"{folder}\""));
            [&before, &after].iter().for_each(|repo| repo.write(&format!("{folder}/{path}"), &text));
        }
        assert_eq!(after.clickshift(&["apply", "--review", "--no-commit", &folder]).code, 0, "{folder}");
        names.push(folder);
    }
    live::assert_same("2", before.path(), &after, &Vec::from_iter(names.iter().map(String::as_str)));
}
