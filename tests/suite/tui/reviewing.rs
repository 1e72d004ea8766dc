//! Deciding, filtering and editing.

use super::*;
use crate::support::samples::{OPERATOR_IMPORT, WITH_TOTALS, safe};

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
    terminal.press("/rollup\r").see("“rollup”: 2");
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
    terminal
        .press(ENTER)
        .see("also settles dags/b.py:4")
        .see("1 SQL = 'SELECT a, count()")
        .press("a")
        .see("Accepted 0");
    terminal.press("y").see("2 accepted").press("u").see("0 accepted").press("n").see("2 rejected");
}

#[test]
fn a_yes_to_its_question_makes_a_change_plain_and_is_committed_with_it() {
    let repo = Repo::airflow(&[("dags/clicks.py", &templated_dag("clicks"))]);
    let mut terminal = open(&repo);
    terminal.press("2/clicks\r").see("Optional: ").see("from clickhouse_calls").press("p").see("[ ] params.page");
    terminal
        .press("y")
        .see("You said yes")
        .press("2")
        .see("SQLExecuteQueryOperator")
        .press("ac")
        .see("Enter commit")
        .press("\rh")
        .see("Made ");
    assert!(repo.git(&["show", "HEAD:clickshift.toml"]).contains("percent:dags/clicks.py:params.page"));
    assert_eq!(repo.git(&["ls-files", "dags"]), "dags/clicks.py\n");
}

#[test]
fn a_row_is_one_decision_under_its_dag_and_is_named_by_its_task_or_function() {
    let code = format!(
        "from airflow import DAG\nfrom airflow.decorators import dag\n\
         from {PLUGIN}.hooks.clickhouse import ClickHouseHook\n{OPERATOR_IMPORT}\n\
         with DAG(dag_id='first'):\n    ClickHouseOperator(task_id=f'merge_{{1}}', sql='OPTIMIZE TABLE t', settings={{'a': 1}})\n\n\
         @dag()\ndef second():\n    def count():\n        ClickHouseHook().execute('OPTIMIZE TABLE t')\n"
    );
    let repo = Repo::with(&[("dags/two.py", &code), ("dags/z.py", &dynamic_import())]);
    let screen = start(clickshift(&repo), LARGE).press("2").see("By DAG").text();
    let rows = screen.lines().filter_map(|line| line.split('┃').nth(1)).map(|row| row.trim_start_matches('›'));
    let rows: Vec<_> = rows.map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ")).take(6).collect();
    assert_eq!(rows[..5], ["first DAG", "[ ] merge_{1} waits", "second DAG", "[ ] count() waits", "dags/z.py"]);
    assert!(rows[5].starts_with("! hooks = importlib.import_module("), "{screen}");
}

#[test]
fn a_question_shows_its_values_whole_at_each_place_and_never_a_password() {
    let code = format!(
        "{OPERATOR_IMPORT}\nQUERY = \"ALTER TABLE t DELETE WHERE {} page = '{{{{ params.page }}}}'\"\n\
         UNRELATED = 1\nPARAMS = {{'page': '/home', 'password': 'hunter2'}}\n\
         ClickHouseOperator(task_id='one', sql=QUERY, params=PARAMS, retries=0)\n\
         ClickHouseOperator(task_id='two', sql='two.sql', params=PARAMS, retries=0)\n",
        "1 = 1 AND ".repeat(20)
    );
    let sql = "ALTER TABLE t DELETE\nWHERE url = '{{ params.page }}'\n";
    let repo = Repo::with(&[("dags/a.py", &code), ("dags/two.sql", sql)]);
    let mut terminal = start(clickshift(&repo), LARGE);
    let screen = terminal.see("1 answer makes 2 tasks plain").press("2p").see("two dags/a.py:7").text();
    for shown in ["one dags/a.py:6", "two dags/a.py:7", "params.page }}'\"", "'page': '/home'", "2 WHERE url = "] {
        assert!(screen.contains(shown), "{shown}\n{screen}");
    }
    assert!(!screen.contains("UNRELATED") && !screen.contains("hunter2"), "{screen}");
}

#[test]
fn a_question_about_sql_with_no_name_shows_the_lines_that_build_it() {
    let code = "from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook\nfrom airflow.decorators import task\n\
                @task\ndef load(rows):\n    head = 'INSERT INTO t VALUES'\n    tail = ','.join(str(row) for row in rows)\n    \
                ClickHouseHook().execute(head + tail)\n";
    let repo = Repo::with(&[("dags/a.py", code)]);
    start(clickshift(&repo), LARGE).see("answer").press("2p").see("makes at run time").see("6 tail = ','.join(");
}

#[test]
fn undoing_a_commit_takes_back_the_answer_that_it_recorded() {
    let repo = Repo::with(&[("dags/clicks.py", &templated_dag("clicks"))]).committed();
    let mut terminal = open(&repo);
    terminal.press("2py").see("You said yes").press("2ac").see("Enter commit").press("\rh").see("Made ");
    terminal.press("1").see("all of it").press("5u").see("Undo the latest commit?").press("y").see("Dropped");
    terminal.press("1").see("1 answer makes").press("2p").see("[ ] params.page");
}

#[test]
fn of_a_long_statement_a_question_shows_the_lines_around_its_value() {
    let filler = "  AND filler = 1\n".repeat(30);
    let sql = format!("ALTER TABLE t DELETE WHERE 1\n{filler}  AND near = 1\n  AND url = '{{{{ params.page }}}}'\n");
    let code = format!("{OPERATOR_IMPORT}\nClickHouseOperator(task_id='one', retries=0, sql=\"\"\"{sql}\"\"\")\n");
    let repo = Repo::with(&[("dags/a.py", &code)]);
    let screen = start(clickshift(&repo), LARGE).see("1 answer makes").press("2p").see("AND url = ").text();
    assert!(screen.contains("task_id='one'") && screen.contains("⋯") && screen.contains("AND near"), "{screen}");
    assert!(!screen.contains("filler"), "{screen}");
}

#[test]
fn after_a_no_the_list_holds_still_and_the_no_is_committed_with_the_code() {
    let needless = templated_dag("a").replace("{{ params.page }}", "{{ params.a }}{{ params.b }}");
    let repo = Repo::airflow(&[("dags/a.py", &needless), ("dags/b.py", &templated_dag("b"))]);
    let mut terminal = open(&repo);
    terminal.press("2p").see("›[ ] params.a").press("n").see("[✗] params.a").see("›[ ] params.page");
    let screen = terminal.press("y").see("[✓] params.page").text();
    assert!(screen.find("[✗] params.a") < screen.find("[✓] params.page"), "{screen}");
    terminal.press("2ac").see("Enter commit").press("\rh").see("Made ");
    assert!(terminal.press("1").see("all of it").press("q").finish().success());
    assert!(repo.git(&["show", "HEAD:clickshift.toml"]).contains("[denied]\n\"percent:dags/a.py:params.a\""));
    assert!(repo.clickshift(&["report"]).stdout.contains("free of `%%`? **No.**"));
}

#[test]
fn answers_that_change_no_code_yet_are_saved_on_the_way_out() {
    let code = templated_dag("clicks").replace("{{ params.page }}", "{{ params.a }}{{ params.b }}");
    let repo = Repo::airflow(&[("dags/clicks.py", &code), ("dags/views.py", &templated_dag("views"))]);
    let mut terminal = open(&repo);
    terminal.press("2p").see("With up to 1 more answer").press("y").see("[✓] params.a");
    terminal.press("Gn").see("[✗] params.page").press("q").see("You gave 2 answers");
    assert!(terminal.press("s").finish().success());
    let config = repo.read("clickshift.toml");
    let (yes, no) = config.split_once("[denied]").unwrap();
    assert!(
        yes.contains("percent:dags/clicks.py:params.a") && no.contains("percent:dags/views.py:params.page"),
        "{config}"
    );
}

#[test]
fn the_removal_of_the_plugin_is_shown_with_the_provider_in_place() {
    let repo = simple_repo();
    let mut terminal = start(clickshift(&repo), (120, 50));
    terminal.press("2/step:12\r").see("- airflow-clickhouse-plugin").see("  apache-airflow-providers-clickhousedb");
}

#[test]
fn one_key_compares_the_bridge_with_the_plain_form_whichever_a_change_has() {
    let rows =
        operator_dag("rows").replace("SELECT day, count() FROM events GROUP BY day\",", "VALUES\", parameters=[{}],");
    let repo = simple_repo();
    repo.write("dags/events.py", templated_dag("events"));
    repo.write("dags/rows.py", rows);
    let mut terminal = start(clickshift(&repo), (120, 50));
    terminal.press("2b");
    for (name, chosen) in [("daily", "+ plain (chosen)"), ("events", "- on the bridge (chosen)")] {
        terminal.press(&format!("/{CLEAR_FIELD}{name}\r")).see(&format!("── dags/{name}.py")).see("- on the bridge");
        terminal.see(chosen);
        terminal.see("- from clickhouse_calls import").see("+     SQLExecuteQueryOperator(");
    }
    terminal.press(&format!("/{CLEAR_FIELD}rows.py\r")).see("no plain form").press("b").see("+ from clickhouse_calls");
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
    terminal.press("\rnf").press(CLEAR_FIELD).press("./pipelines/\r").see("adds pipelines/clickhouse_calls.py");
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
        assert!(screen.contains("”: 1 ") && screen.contains(&format!("╭ dags/{only_file}.py:")), "{screen}");
    }
    terminal.press("/nothing\r").see("No change matches");
}

#[test]
fn the_editor_opens_at_the_line_with_the_keyboard_and_the_view_is_current_after() {
    let repo = Repo::with(&[("dags/legacy.py", &dynamic_import())]);
    let mut command = clickshift(&repo);
    command.env("EDITOR", r#"edit() { echo "editing at $1"; read -r typed; echo "$typed" > "$2"; }; edit"#);
    let mut terminal = start(command, SMALL);
    terminal.press(ENTER).see("3 > hooks").press("e").see("editing at +3");
    terminal.press("pass\r").see("Nothing here uses the plugin");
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
    terminal.see("hourly_rollup").see("1 accepted");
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
    terminal.press("x").see("x skip or confirm");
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
