//! Whatever goes wrong, the repository is as it was before a commit or after it.

use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::strategy::ValueTree;

use super::*;
use crate::support::repo::BINARY;

fn assert_refused(repo: &Repo, expected: &str) {
    let (files, start, listed) = (tree(repo), head(repo), status(repo));
    let run = repo.clickshift(&APPLY);
    assert!(run.code != 0 && run.stderr.contains(expected), "{run:?}");
    assert_eq!((tree(repo), head(repo), status(repo)), (files, start, listed));
}

#[test]
fn work_in_a_target_file_is_not_swept_in() {
    let hidings = [&["status"][..], &["add", "dags"], &["update-index", "--assume-unchanged", "dags/sales.py"]];
    for hide in hidings {
        let repo = Repo::with(&FILES[..1]).committed();
        repo.write("dags/sales.py", format!("{DAG}# mine\n"));
        repo.git(hide);
        assert_refused(&repo, "dags/sales.py has uncommitted changes");
    }
}

#[test]
fn a_merge_in_progress_stops_everything() {
    let repo = repo();
    repo.git(&["switch", "-qc", "other"]);
    repo.git(&["commit", "-q", "--allow-empty", "-m", "Other"]);
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["merge", "--no-ff", "--no-commit", "other"]);
    assert_refused(&repo, "a merge is in progress");
}

#[test]
fn another_gits_lock_is_respected() {
    for (lock, expected) in [(".git/index.lock", "the git index is locked"), (".git/refs/heads/main.lock", "main.lock")]
    {
        let repo = repo();
        repo.write(lock, "");
        assert_refused(&repo, expected);
        std::fs::remove_file(repo.path().join(lock)).unwrap();
        apply(&repo);
    }
}

#[test]
fn a_second_clickshift_waits_its_turn() {
    let repo = repo();
    let git = clickshift::git::Git::require(repo.path()).unwrap();
    let first = git.lock().unwrap();
    assert_refused(&repo, "another clickshift");
    drop(first);
    apply(&repo);
}

#[test]
fn a_hook_that_fails_leaves_nothing_behind_even_if_it_edited_the_file() {
    let repo = repo();
    start_own_work(&repo);
    write_script(&repo, ".git/hooks/pre-commit", "echo '# tidied' >> requirements.txt; echo 'lint says no'; exit 1");
    assert_refused(&repo, "lint says no");
    assert!(repo.read(".git/clickshift/set-aside/requirements.txt").contains("# tidied"));
}

#[test]
fn a_hook_cannot_sweep_in_the_users_work() {
    let repo = repo();
    start_own_work(&repo);
    write_script(&repo, ".git/hooks/pre-commit", "git add -u");
    assert_refused(&repo, "uncommitted work in notes.txt");
}

#[test]
fn a_write_that_finds_no_room_changes_nothing() {
    let repo = Repo::with(&[("dags/sales.py", &format!("{DAG}{}", "# padding\n".repeat(2000)))]).committed();
    let (files, start) = (tree(&repo), head(&repo));
    let run =
        Run::of(repo.command("sh").args(["-c", "trap '' XFSZ; ulimit -f 8; exec \"$@\"", "sh", BINARY]).args(APPLY));
    assert!(run.code != 0 && run.stderr.contains("too large"), "{run:?}");
    assert_eq!((tree(&repo), head(&repo)), (files, start));
    apply(&repo);
}

#[test]
fn recovery_leaves_a_file_that_was_edited_after_the_kill() {
    let repo = repo();
    write_script(&repo, ".git/hooks/pre-commit", "kill -9 0");
    assert_eq!(Run::of(repo.command(BINARY).args(APPLY).process_group(0)).code, -1);
    repo.write("requirements.txt", "mine\n");
    let run = recover(&repo);
    assert!(format!("{run:?}").contains("requirements.txt, which was edited since"), "{run:?}");
    assert_eq!(repo.read("requirements.txt"), "mine\n");
    repo.git(&["add", "-A"]);
}

/// Runs `check` once the killed processes have let go of the lock.
fn recover(repo: &Repo) -> Run {
    if let Ok(lock) = std::fs::File::open(repo.path().join(".git/clickshift/lock")) {
        lock.lock().unwrap();
        lock.unlock().unwrap();
    }
    repo.clickshift(&["check"])
}

#[test]
fn two_hundred_kills_lose_nothing() {
    let mut runner = proptest::test_runner::TestRunner::deterministic();
    let mut interrupted = 0;
    for (kills, has_hook) in [(150, false), (50, true)] {
        let repo = Repo::with(&FILES);
        (0..4).for_each(|number| repo.write(&format!("dags/more_{number}.py"), DAG));
        let repo = repo.committed();
        if has_hook {
            write_script(&repo, ".git/hooks/pre-commit", "true");
        }
        let listed = start_own_work(&repo);
        let (files, start, clock) = (tree(&repo), head(&repo), Instant::now());
        apply(&repo);
        let whole_run = clock.elapsed();
        succeeds(repo.clickshift(&["undo", "--all"]));
        for _ in 0..kills {
            let mut command = repo.command(BINARY);
            let mut child =
                command.args(APPLY).process_group(0).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            std::thread::sleep(Duration::mul_f64(whole_run, (0.0..1.0_f64).new_tree(&mut runner).unwrap().current()));
            Run::of(repo.command("sh").args(["-c", &format!("kill -9 -{}", child.id())]));
            child.wait().unwrap();
            interrupted += usize::from(format!("{:?}", recover(&repo)).contains("interrupted"));
            assert_own_work_intact(&repo, &listed);
            succeeds(repo.clickshift(&["undo", "--all"]));
            assert_eq!((&tree(&repo), &head(&repo)), (&files, &start));
        }
        repo.git(&["fsck", "--no-dangling"]);
    }
    assert!(interrupted > 0, "no kill fell inside a commit");
    println!("{interrupted} kills fell inside a commit");
}

#[test]
fn looking_for_edits_never_writes_the_index() {
    let repo = repo();
    let long_ago = std::time::UNIX_EPOCH + Duration::from_secs(1_000_000_000);
    std::fs::File::open(repo.path().join("notes.txt")).unwrap().set_modified(long_ago).unwrap();
    let index = || std::fs::read(repo.path().join(".git/index")).unwrap();
    let before = index();
    assert!(clickshift::git::Git::require(repo.path()).unwrap().edited_files().unwrap().is_empty());
    assert!(index() == before);
}
