//! From accepted changes to commits, and back.

use super::*;

#[test]
fn the_safe_changes_of_the_demo_are_committed_with_four_keys() {
    let folder = Repo::with(&[]);
    let mut command = clickshift(&folder);
    command.arg("demo");
    let mut terminal = start(command, SMALL);
    terminal.press("a").see("Accepted").press("c").see("Enter commit");
    terminal.press(ENTER).see("On a new branch").press(ENTER).see("Made ").see("[5 History]");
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
    terminal.press("/daily\ryc").see("Some uses stay on the plugin").see("dags/weekly.py");
    terminal.press("h").see("s split").see("1 held back").press("s").see("Twin").press("t").see("Enter commit");
    terminal.wait_until("a plan that holds nothing", |it| {
        it.text().contains("Nothing is written") && !it.text().contains("held")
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
    accept_all_and_commit(&mut open(&repo)).press("h").see("dags/daily.py has uncommitted changes");
    assert_eq!(repo.read("dags/daily.py"), edited);
}

#[test]
fn outside_git_the_files_can_still_be_written() {
    let repo = Repo::with(&[("dags/daily.py", &operator_dag("daily"))]);
    accept_all_and_commit(&mut open(&repo)).see("No commit can be made").press("w").see("The files are written");
    assert!(!repo.read("dags/daily.py").contains(PLUGIN));
}
