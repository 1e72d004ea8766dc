//! Input past a stated limit is refused with that limit, in little memory, and the rest goes on.

use crate::support::repo::{BINARY, Repo, Run};
use crate::support::samples::{REQUIREMENTS, safe};

/// The data that a scan may hold, in KB. Each input here would take several times that if it were parsed.
const MEMORY_CAP: usize = 500_000;

/// What `check` says of `path`, which must be left to the user.
fn refusal(repo: &Repo, path: &str) -> String {
    let capped = format!("ulimit -d {MEMORY_CAP} && exec \"$0\" check --format json");
    let check = Run::of(repo.command("sh").args(["-c", &capped, BINARY]).env("RAYON_NUM_THREADS", "2")).json();
    let uses = check["uses"].as_array().unwrap();
    assert!(uses.iter().any(|it| it["path"] == "dags/a.py" && it["verdict"] == "safe"), "{check:#}");
    let refused = uses.iter().find(|it| it["path"] == path && it["verdict"] == "manual");
    refused.unwrap_or_else(|| panic!("{path} is passed over: {check:#}"))["message"].to_string()
}

fn beside_a_dag(path: &str, text: &str) -> Repo {
    Repo::with(&[("dags/a.py", &safe("a")), (path, text)])
}

#[test]
fn a_file_over_the_size_limit_is_not_read() {
    for (path, text) in [("dags/big.py", &*safe("b")), ("requirements.txt", REQUIREMENTS)] {
        let repo = beside_a_dag(path, text);
        // The file is sparse, and takes no room on the disk.
        std::fs::File::options().write(true).open(repo.path().join(path)).unwrap().set_len(4 << 30).unwrap();
        let message = refusal(&repo, path);
        assert!(message.contains("over the limit of 16 MB"), "{message}");
    }
}

#[test]
fn a_file_nested_past_the_limit_is_not_parsed() {
    for (path, template, past_limit) in [
        ("dags/deep.py", &*(safe("b") + "x = NESTED\n"), 2001),
        ("compose.yml", "AIRFLOW_CONN_A: ftp://h:9000\nx: NESTED\n", 200),
        ("connections.json", r#"{"a": {"conn_type": NESTED}}"#, 200),
    ] {
        let refusal_at = |depth: usize| {
            let text = template.replace("NESTED", &("[".repeat(depth) + &"]".repeat(depth)));
            refusal(&beside_a_dag(path, &text), path)
        };
        let message = refusal_at(past_limit);
        assert!(message.contains("nested"), "{message}");
        // Here another limit may come first.
        assert!(refusal_at(3_000_000).len() < 200);
    }
}
