use super::*;

fn commit_own(repo: &Repo, path: &str, text: &str) {
    repo.write(path, text);
    repo.git(&["add", path]);
    repo.git(&["commit", "-qm", "Own work"]);
}

fn logged(repo: &Repo) -> usize {
    succeeds(repo.clickshift(&["log", "--oneline"])).stdout.lines().filter(|line| !line.starts_with("No ")).count()
}

#[test]
fn undo_takes_back_one_commit_at_a_time() {
    let repo = repo();
    apply(&repo);
    let (commits, parent) = (logged(&repo), repo.git(&["rev-parse", "HEAD^"]));
    assert!(succeeds(repo.clickshift(&["undo"])).stdout.starts_with("Dropped"));
    assert_eq!((logged(&repo), head(&repo), status(&repo)), (commits - 1, parent, String::new()));
}

#[test]
fn what_was_pushed_is_reverted_and_never_rewritten() {
    let repo = repo();
    let files = tree(&repo);
    apply(&repo);
    repo.git(&["init", "-q", "--bare", ".git/remote"]);
    repo.git(&["remote", "add", "origin", ".git/remote"]);
    repo.git(&["push", "-q", "origin", "main"]);
    assert!(!succeeds(repo.clickshift(&["undo", "--all"])).stdout.contains("Dropped"));
    repo.git(&["push", "-q", "origin", "main"]);
    assert_eq!((tree(&repo), logged(&repo)), (files, 0));
}

#[test]
fn the_story_survives_a_rebase_and_a_clone() {
    let repo = repo();
    repo.git(&["switch", "-qc", "migration"]);
    apply(&repo);
    succeeds(repo.clickshift(&["undo"]));
    apply(&repo);
    commit_own(&repo, "other.txt", "x");
    assert!(succeeds(repo.clickshift(&["undo"])).stdout.starts_with("Reverted"));
    let commits = logged(&repo);
    repo.git(&["switch", "-q", "main"]);
    commit_own(&repo, "notes.txt", "two\n");
    repo.git(&["rebase", "-q", "main", "migration"]);
    let clone = Repo::with(&[]);
    clone.git(&["clone", "-q", repo.path().to_str().unwrap(), "."]);
    let clone = clone.committed();
    assert_eq!(logged(&clone), commits);
    succeeds(clone.clickshift(&["undo", "--all"]));
    assert_eq!((clone.read("dags/sales.py"), clone.read("notes.txt")), (DAG.to_owned(), "two\n".to_owned()));
}

#[test]
fn undo_refuses_when_later_work_depends_on_the_commit() {
    type Later = fn(String) -> String;
    let gap = "\n# Later\n\n\n";
    let samples: [(&str, Later, &str); 3] = [
        ("dags/sales.py", |text| text.replace("'copy'", "'copied'"), "the same lines of dags/sales.py"),
        ("dags/sales.py", |text| text + "SQLExecuteQueryOperator(task_id='new')\n", "use SQLExecuteQueryOperator"),
        ("dags/new.py", |_| "from clickhouse_calls import sql_task\n".to_owned(), "dags/new.py has since come to use"),
    ];
    for (path, later, expected) in samples {
        let repo = repo();
        commit_own(&repo, "dags/sales.py", &format!("{DAG}{gap}"));
        apply(&repo);
        let own = later(repo.read("dags/sales.py"));
        commit_own(&repo, path, &own);
        let (files, start) = (tree(&repo), head(&repo));
        let run = repo.clickshift(&["undo", "--all"]);
        assert!(run.code == 2 && run.stderr.contains(expected), "{run:?}");
        assert_eq!((tree(&repo), head(&repo)), (files, start));
    }
}

#[test]
fn undo_keeps_the_helper_module_for_work_that_is_not_committed() {
    for (path, splits_index) in
        [("dags/new/a.py", false), ("dags/new/a.py", true), ("dags/local.py", false), ("dags/old.py", false)]
    {
        let repo = repo();
        commit_own(&repo, ".gitignore", "local.py\n");
        commit_own(&repo, "dags/old.py", "");
        apply(&repo);
        if splits_index {
            repo.git(&["update-index", "--split-index"]);
        }
        repo.write(path, "import clickhouse_calls\n");
        let (files, start) = (tree(&repo), head(&repo));
        let run = repo.clickshift(&["undo", "--all"]);
        assert!(run.code == 2 && run.stderr.contains(&format!("{path} has since come to use")), "{run:?}");
        assert_eq!((tree(&repo), head(&repo)), (files, start));

        repo.write(path, "def sql_task(): ...\n");
        repo.write("env/lib/site-packages/installed.py", "import airflow.providers.clickhousedb\n");
        succeeds(repo.clickshift(&["undo", "--all"]));
    }
}

#[test]
fn undo_keeps_unrelated_later_work_in_the_same_file() {
    let repo = repo();
    commit_own(&repo, "dags/sales.py", &format!("{DAG}\n\nOWNER = 'a'\n"));
    apply(&repo);
    commit_own(&repo, "dags/sales.py", &repo.read("dags/sales.py").replace("OWNER = 'a'", "OWNER = 'b'"));
    succeeds(repo.clickshift(&["undo", "--all"]));
    assert_eq!(repo.read("dags/sales.py"), format!("{DAG}\n\nOWNER = 'b'\n"));
}

#[test]
fn undo_never_overwrites_uncommitted_work() {
    let repo = repo();
    apply(&repo);
    repo.write("dags/sales.py", repo.read("dags/sales.py") + "# mine\n");
    let files = tree(&repo);
    let run = repo.clickshift(&["undo", "--all"]);
    assert!(run.code == 2 && run.stderr.contains("dags/sales.py has uncommitted changes"), "{run:?}");
    assert_eq!(tree(&repo), files);
}

#[test]
fn the_log_masks_passwords() {
    let repo =
        Repo::with(&[("dags/sales.py", &DAG.replace("SELECT 1", "SELECT * FROM s3(\\'u\\', \\'k\\', \\'hunter2\\')"))]);
    let repo = repo.committed();
    apply(&repo);
    let log = succeeds(repo.clickshift(&["log"])).stdout;
    assert!(log.contains("s3(") && !log.contains("hunter2"), "{log}");
}
