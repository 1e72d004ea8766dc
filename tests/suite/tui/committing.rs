//! From accepted changes to commits, and back.

use super::*;

#[test]
fn the_demo_is_committed_with_four_keys_and_rehearsed_on_an_airflow_that_it_installs() {
    let (folder, cache) = (Repo::with(&[]), tempfile::tempdir().unwrap());
    let mut command = clickshift(&folder);
    command.arg("demo");
    command.env("XDG_CACHE_HOME", cache.path());
    let mut terminal = start(command, SMALL);
    terminal.press("a").see("Accepted").press("c").see("Enter commit");
    terminal.press(ENTER).see("On a new branch").press(ENTER).see("Made ").see("[5 History]");
    terminal.press("1").see("Next: rehearse").press(ENTER).see("Server zone").press(ENTER).see("pip installs Airflow");
    assert!(await_rehearsal(terminal.press("y")).text().contains("10 same, 0 different, 0 not compared"));
}

#[test]
fn next_promises_only_what_can_land_and_leads_with_what_buys_most() {
    let repo = simple_repo();
    repo.write("dags/sums.py", crate::support::samples::manual("warehouse"));
    let mut terminal = open(&repo);
    terminal.see("Next: fix 1 line to move all").see("1 of 6 changes can move now").see("dags/sums.py:4");
    terminal.press("a").see("4 must wait").see("Also: commit 1 change ").press("c").see("1 change in 1 commit");
}

#[test]
fn messages_are_edited_and_the_latest_commit_is_undone() {
    let repo = simple_repo();
    let mut command = clickshift(&repo);
    command.env("VISUAL", r#"edit() { printf 'Second subject\n\nIn my words.\n' > "$2"; }; edit"#);
    let mut terminal = start(command, SMALL);
    terminal.press("ac").see("Enter commit").press("m").press(CLEAR_FIELD).press("Первый subject\r");
    terminal.press("je").see("In my words.").press("\rh").see("Made ").see("Second subject");
    let made = commits(&repo);
    assert_eq!(made[made.len() - 3..], ["Second subject", "Первый subject", "Start"]);
    assert_eq!(repo.git(&["branch", "--show-current"]), "main\n");

    terminal.press("u").see("Undo the latest commit?").press("y").see("Dropped");
    assert_eq!(commits(&repo), made[1..]);
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn an_old_airflow_is_asked_about_before_anything_is_committed() {
    let repo = simple_repo();
    repo.write("requirements.txt", REQUIREMENTS.replace("2.11.0", "2.7.3"));
    repo.git(&["commit", "-qam", "Pin"]);
    let mut terminal = open(&repo);
    terminal.see("blocked").press("ac").see("Which Airflow");
    terminal.press(CLEAR_FIELD).press("soon\r").see("✗ ").press(CLEAR_FIELD).press("2.9\r").see("2.9 is");
    terminal.press(CLEAR_FIELD).press("2.11\r").see("Enter commit").press("\r\r").see("Made ");
    terminal.press("6j").see("1. Upgrade Airflow to 2.11");
    assert!(repo.read("requirements.txt").contains("2.7.3") && !repo.read("dags/daily.py").contains(PLUGIN));
}

#[test]
fn a_connection_that_only_partly_moves_is_asked_about() {
    let repo = simple_repo();
    let mut terminal = open(&repo);
    terminal.press("/daily\ryc").see("Some code stays on the plugin").see("dags/weekly.py");
    terminal
        .press("h")
        .see("s split")
        .see("1 must wait")
        .press("s")
        .see("second connection id")
        .press("t")
        .see("Enter commit");
    terminal.wait_until("a plan that holds nothing", |it| {
        it.text().contains("Nothing is written") && !it.text().contains("wait")
    });
    terminal.press("\r\r").see("Made ");
    assert!(!repo.read("dags/daily.py").contains(PLUGIN) && !repo.read("dags/daily.py").contains("\"warehouse\""));
    assert_eq!(repo.read("dags/weekly.py"), operator_dag("weekly"));
}

#[test]
fn a_file_with_uncommitted_work_is_left_alone_and_named() {
    let repo = simple_repo();
    let edited = operator_dag("daily") + "# mine\n";
    repo.write("dags/daily.py", &edited);
    accept_all_and_commit(&mut open(&repo))
        .see("uncommitted edits")
        .press("\rh")
        .see("dags/daily.py has uncommitted changes");
    assert_eq!(repo.read("dags/daily.py"), edited);
}

#[test]
fn a_pin_is_raised_in_the_editor_at_its_own_line_and_committed_first() {
    let repo = simple_repo();
    repo.write("requirements.txt", format!("# ours\n{}", REQUIREMENTS.replace("2.11.0", "2.7.3")));
    repo.git(&["commit", "-qam", "Pin"]);
    let mut command = clickshift(&repo);
    command.env("EDITOR", r#"edit() { sed -i "${1#+}s/2.7.3/2.11.0/" "$2"; }; edit"#);
    let mut terminal = start(command, SMALL);
    terminal.see("fix 1 line").press("/manual\r").see("requirements.txt:2").press("e").see("No change matches");
    terminal.press("1").see("5 of 5 changes");
    accept_all_and_commit(&mut terminal)
        .see("uncommitted edits")
        .press(ENTER)
        .see("On a new branch")
        .press(ENTER)
        .see("Made ");
    assert_eq!(repo.subjects()[..2], ["Pin", "Prepare for the ClickHouse provider"]);
    assert_eq!(repo.git(&["log", "-1", "--format=%s", "main"]), "Pin\n");
    assert!(repo.git(&["status", "--porcelain"]).is_empty() && !repo.uses_plugin("requirements.txt"));
}

#[test]
fn a_line_that_was_mended_in_another_window_is_committed_first_too() {
    let repo = Repo::airflow(&[("dags/daily.py", &operator_dag("daily")), ("dags/z.py", &dynamic_import())]);
    let mut terminal = start(clickshift(&repo), SMALL);
    terminal.see("fix 1 line");
    repo.write("dags/z.py", "hooks = None\n");
    terminal.wait_until("the mended line to be seen", |it| {
        it.text().contains("Next: review") && !it.text().contains("fix 1")
    });
    accept_all_and_commit(&mut terminal).see("uncommitted edits").see("dags/z.py").press("\r\r").see("Made ");
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn outside_git_the_files_can_still_be_written() {
    let repo = Repo::with(&[("dags/daily.py", &operator_dag("daily"))]);
    accept_all_and_commit(&mut open(&repo)).see("No commit can be made").press("w").see("The files are written");
    assert!(!repo.read("dags/daily.py").contains(PLUGIN));
}
