//! A snapshot of each screen at both sizes. After a change of wording, `INSTA_UPDATE=always` records them again.

use super::*;
use crate::support::samples::{manual, review};

fn snapshots(size: (u16, u16)) {
    let repo = simple_repo();
    repo.write("dags/events.py", templated_dag("events"));
    repo.write("dags/sums.py", review("warehouse"));
    repo.write("dags/legacy.py", manual("weblogs"));
    repo.git(&["add", "-A"]);
    repo.git(&["commit", "-qm", "More"]);
    let folder = repo.path().file_name().unwrap().to_str().unwrap();
    let commit_id = regex::Regex::new(r"\b[0-9a-f]{7}\b").unwrap();
    let mut terminal = start(clickshift(&repo), size);
    let mut snapshot = |name: &str, keys: &str, awaited: &[&str]| {
        terminal.press(keys);
        terminal.wait_until(name, |it| {
            let (screen, tabs) = (it.text(), it.text().lines().next().unwrap().to_owned());
            awaited.iter().all(|text| screen.contains(text))
                && !tabs.contains("scanning")
                && (size == SMALL || tabs.contains(" on "))
        });
        let screen = terminal.text().replace(folder, &"·".repeat(folder.len()));
        if !name.is_empty() {
            insta::assert_snapshot!(format!("{name}_{}x{}", size.0, size.1), commit_id.replace_all(&screen, "1234567"));
        }
    };
    snapshot("checklist", "", &["Next:"]);
    snapshot("review_safe", "/daily\r", &["database=", "/ filter"]);
    snapshot("help", "?", &["Keys"]);
    snapshot(
        "review_bridge",
        &format!("?/{CLEAR_FIELD}events\r"),
        &["“events”", "from clickhouse_calls", "p make plain"],
    );
    snapshot("both_forms", "b", &["- on the bridge", "── dags/events.py"]);
    snapshot("questions", "bp", &["rollup dags/events.py"]);
    snapshot("review_question", &format!("2/{CLEAR_FIELD}review\r"), &["“review”", "── dags/sums.py", "y yes"]);
    snapshot("review_manual", &format!("y/{CLEAR_FIELD}legacy\r"), &["“legacy”", "e edit", "── dags/legacy.py"]);
    snapshot("connections", "3", &["before"]);
    snapshot("connection_form", ENTER, &["HTTP port"]);
    snapshot("", ESCAPE, &["test with…"]);
    snapshot("commit", "1ac", &["Enter commit", "── requirements.txt"]);
    snapshot("branch", ENTER, &["On a new branch"]);
    snapshot("history", ENTER, &["Made ", "by test", "── "]);
    snapshot("summary", "6", &["Step 4", "all but 2 changes"]);
    snapshot("deploy_order", "j", &["1. "]);
    snapshot("report", "jj", &["## Checklist"]);
}

#[test]
fn at_80x24() {
    snapshots(SMALL);
}

#[test]
fn at_160x45() {
    snapshots((160, 45));
}
