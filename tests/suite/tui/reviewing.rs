//! Deciding, filtering and editing.

use super::*;
use crate::support::samples::{WITH_TOTALS, safe};

fn click(terminal: &mut Terminal, text: &str) {
    let screen = terminal.see(text).text();
    let (row, column) = screen
        .lines()
        .enumerate()
        .find_map(|(row, line)| Some((row, line[..line.find(text)?].chars().count())))
        .unwrap();
    terminal.press(&format!("\x1b[<0;{};{}M", column + 1, row + 1));
}

#[test]
fn a_change_a_file_and_a_rule_are_decided_and_each_decision_is_undone() {
    let repo = simple_repo();
    let mut terminal = open(&repo);
    terminal.press("/rollup\r").see("matching “rollup”");
    terminal.press("n").see("1 rejected").press("a").see("1 accepted").see("1 rejected");
    terminal.press("u").see("0 accepted").press("u").see("0 rejected");
    terminal.press("r").see("2 accepted").press("F").see("1 accepted").see("1 rejected");
    terminal.press(" ").see("2 accepted").press("uuu").see("0 accepted");
    assert!(terminal.press("q").finish().success());
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn one_answer_settles_every_change_that_asks_and_no_bulk_key_answers() {
    let dag = format!("import sums\n{}", safe("a").replace("\"OPTIMIZE TABLE t\"", "sums.load()"));
    let repo =
        Repo::with(&[("dags/a.py", &dag), ("dags/b.py", &dag), ("dags/sums.py", &format!("SQL = '{WITH_TOTALS}'\n"))]);
    let mut terminal = open(&repo);
    terminal.press(ENTER).see("asked for 2 changes").press("a").see("Accepted 0");
    terminal.press("y").see("2 accepted").press("u").see("0 accepted").press("n").see("2 rejected");
}

#[test]
fn a_yes_to_its_question_makes_a_change_plain_and_is_committed_with_it() {
    let repo = Repo::airflow(&[("dags/clicks.py", &templated_dag("clicks"))]);
    let mut terminal = open(&repo);
    terminal.press("2/clicks\r").see("Plain if yes").see("from clickhouse_calls").press("p").see("params.page");
    terminal.press("y").see("SQLExecuteQueryOperator").press("ac").see("Enter commit").press("\rh").see("Made ");
    assert!(repo.git(&["show", "HEAD:clickshift.toml"]).contains("percent:dags/clicks.py:params.page"));
    assert_eq!(repo.git(&["ls-files", "dags"]), "dags/clicks.py\n");
}

#[test]
fn a_no_to_a_guessed_dags_folder_asks_for_the_right_one() {
    let loader = format!(
        "from {PLUGIN}.hooks.clickhouse import ClickHouseHook\n\n\ndef load(rows):\n    \
         ClickHouseHook().execute('INSERT INTO events (id) VALUES', rows)\n"
    );
    let repo = Repo::with(&[("pipelines/loading/events.py", &loader)]);
    let mut terminal = start(clickshift(&repo), LARGE);
    terminal.press("2").see("DAGs folder").press("nf").press(CLEAR_FIELD).press("../\r").see("is not a folder");
    terminal.press("\rnf").press(CLEAR_FIELD).press("./pipelines/\r").see("the bridge, pipelines/clickhouse_calls.py");
    assert!(repo.read("clickshift.toml").contains("dags_folder = \"pipelines\""));
}

#[test]
fn the_filter_takes_a_path_a_dag_a_verdict_and_a_step() {
    let repo = simple_repo();
    repo.write("dags/legacy.py", dynamic_import());
    let mut terminal = start(clickshift(&repo), LARGE);
    for (filter, only_file) in
        [("legacy", "legacy"), ("weekly_rollup", "weekly"), ("manual", "legacy"), ("step:6 DAILY", "daily")]
    {
        let screen = terminal
            .press("/")
            .press(CLEAR_FIELD)
            .press(filter)
            .press(ENTER)
            .see("/ filter")
            .see(&format!("“{filter}”"))
            .text();
        let listed: Vec<_> =
            screen.lines().filter_map(|line| line.strip_prefix("┃ dags/")?.split_once(".py")).collect();
        assert_eq!(listed.iter().map(|(name, _)| *name).collect::<Vec<_>>(), [only_file], "{screen}");
    }
    terminal.press("/nothing\r").see("No use matches");
}

#[test]
fn the_editor_opens_at_the_line_with_the_keyboard_and_the_view_is_current_after() {
    let repo = Repo::with(&[("dags/legacy.py", &dynamic_import())]);
    let mut command = clickshift(&repo);
    command.env("EDITOR", r#"edit() { echo "editing at $1"; read -r typed; echo "$typed" > "$2"; }; edit"#);
    let mut terminal = start(command, SMALL);
    terminal.press(ENTER).see("3 > hooks").press("e").see("editing at +3");
    terminal.press("pass\r").see("0 uses");
    assert_eq!(repo.read("dags/legacy.py"), "pass\n");
}

#[test]
fn edits_from_another_window_show_up_and_keep_the_decisions_that_still_apply() {
    let repo = simple_repo();
    let mut terminal = start(clickshift(&repo), LARGE);
    terminal.press("/rollup\ra").see("2 accepted");
    repo.write("dags/daily.py", format!("# moved down\n{}", operator_dag("daily")));
    repo.write("dags/weekly.py", operator_dag("weekly").replace("analytics", "reports"));
    repo.write("dags/new/folder/hourly.py", operator_dag("hourly"));
    terminal.see("dags/new/folder/hourly.py").see("1 accepted");
    std::fs::remove_file(repo.path().join("dags/new/folder/hourly.py")).unwrap();
    terminal.wait_until("the file to go", |it| !it.text().contains("hourly"));
}

#[test]
fn a_use_is_set_aside_with_a_reason_and_brought_back() {
    let repo = Repo::with(&[("dags/legacy.py", &dynamic_import())]);
    let mut terminal = open(&repo);
    terminal
        .press("2x")
        .see("Skip it")
        .press("s\r")
        .see("needs a reason")
        .press("retired in May\r")
        .see("as skipped: retired in May");
    assert!(repo.read("clickshift.toml").contains("retired in May"));
    terminal.press("x").see("x set aside");
    assert!(!repo.read("clickshift.toml").contains("retired in May"));
}

#[test]
fn the_mouse_opens_tabs_selects_rows_scrolls_and_presses_keys() {
    let repo = simple_repo();
    let mut terminal = open(&repo);
    click(&mut terminal, "Settings");
    terminal.see("Step 6:").press("\x1b[<65;5;8M").see("Step 7:");
    click(&mut terminal, "2 Review");
    click(&mut terminal, "y accept");
    terminal.see("1 accepted");
}

#[test]
fn quitting_with_accepted_work_asks_first() {
    let repo = simple_repo();
    let mut terminal = open(&repo);
    terminal.press("aq").see("did not commit").press("c").see("[4 Commit]");
    terminal.press(CONTROL_C).see("did not commit").press(CONTROL_C);
    assert!(terminal.finish().success());
    assert_eq!(commits(&repo), ["Start"]);
}
