//! The user's own git: their work in progress, identity, hooks, signing, filters and layout.

use super::*;

/// Applies and undoes around the user's work, and calls `inspect` in between.
fn round_trip(repo: &Repo, inspect: impl Fn()) {
    let listed = start_own_work(repo);
    let (files, start) = (tree(repo), head(repo));
    apply(repo);
    assert_own_work_intact(repo, &listed);
    inspect();
    succeeds(repo.clickshift(&["undo", "--all"]));
    assert_own_work_intact(repo, &listed);
    assert_eq!((tree(repo), head(repo)), (files, start));
}

#[test]
fn commits_carry_the_users_identity_and_file_modes() {
    let repo = Repo::with(&FILES);
    write_script(&repo, "dags/sales.py", DAG);
    std::os::unix::fs::symlink("sales.py", repo.path().join("dags/link.py")).unwrap();
    let repo = repo.committed();
    round_trip(&repo, || {
        assert_eq!(repo.git(&["log", "-1", "--format=%an %ce"]), "test test@example.com\n");
        assert_eq!(
            repo.git(&["ls-tree", "--format=%(objectmode)", "HEAD", "dags/link.py", "dags/sales.py"]),
            "120000\n100755\n"
        );
    });
}

#[test]
fn hooks_run_and_see_only_our_files() {
    let repo = repo();
    repo.git(&["config", "core.hooksPath", ".git/team"]);
    write_script(&repo, ".git/team/pre-commit", "git diff --cached --name-only >> .git/seen");
    write_script(&repo, ".git/team/commit-msg", "echo 'Ticket: 7' >> \"$1\"");
    round_trip(&repo, || {
        assert!(repo.read(".git/seen").contains("dags/sales.py") && !repo.read(".git/seen").contains("notes"));
        assert!(repo.git(&["log", "-1"]).contains("Ticket: 7"));
    });
}

#[test]
fn commits_are_signed_when_git_would_sign_them() {
    let repo = repo();
    let signer = "cat > /dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2\n\
                  printf -- '-----BEGIN PGP SIGNATURE-----\\n\\nx\\n-----END PGP SIGNATURE-----\\n'";
    write_script(&repo, ".git/signer", signer);
    repo.git(&["config", "gpg.program", ".git/signer"]);
    repo.git(&["config", "commit.gpgSign", "true"]);
    round_trip(&repo, || assert!(repo.git(&["cat-file", "commit", "HEAD"]).contains("gpgsig")));
}

#[test]
fn a_filtered_file_is_never_stored_in_clear() {
    let repo = Repo::with(&[]).committed();
    for direction in ["filter.crypt.clean", "filter.crypt.smudge"] {
        repo.git(&["config", direction, "tr a-zA-Z n-za-mN-ZA-M"]);
    }
    FILES.iter().for_each(|(path, text)| repo.write(path, text));
    repo.write(".gitattributes", "*.py filter=crypt\n");
    let repo = repo.committed();
    round_trip(&repo, || {
        assert!(!repo.git(&["log", "-p", "--", "dags"]).contains("airflow"));
        assert!(repo.clickshift(&["log"]).stdout.contains("-from airflow_clickhouse_plugin"));
    });
}

#[test]
fn line_endings_survive_autocrlf() {
    let repo = Repo::with(&[]).committed();
    repo.git(&["config", "core.autocrlf", "true"]);
    FILES.iter().for_each(|(path, text)| repo.write(path, text));
    repo.write("dags/sales.py", DAG.replace('\n', "\r\n"));
    let repo = repo.committed();
    round_trip(&repo, || assert!(!repo.git(&["show", "HEAD:dags/sales.py"]).contains('\r')));
}

#[test]
fn split_and_sparse_indexes_work() {
    for setup in [&["update-index", "--split-index"][..], &["sparse-checkout", "set", "--sparse-index", "dags"]] {
        let repo = Repo::with(&FILES);
        repo.write("other/kept.txt", "x");
        let repo = repo.committed();
        repo.git(setup);
        round_trip(&repo, || assert_eq!(repo.git(&["show", "HEAD:other/kept.txt"]), "x"));
    }
}

#[test]
fn a_folder_deep_in_a_linked_worktree_gets_its_own_commits() {
    let repo = Repo::with(&[("teams/a [1]/dags/sales.py", DAG), ("teams/b/dags/sales.py", DAG)]).committed();
    repo.git(&["worktree", "add", "-q", "linked"]);
    let (start, folder) = (head(&repo), "linked/teams/a [1]");
    assert!(repo.clickshift(&[&APPLY[..], &[folder]].concat()).code < 2);
    assert!(
        repo.git(&["diff", "--name-only", "main", "linked", "--"]).lines().all(|path| path.starts_with("teams/a [1]/"))
    );
    assert!(repo.clickshift(&["log", folder]).stdout.contains("--- dags/sales.py"));
    assert!(repo.clickshift(&["log", "linked/teams/b"]).stdout.starts_with("No commit"));
    succeeds(repo.clickshift(&["undo", "--all", folder]));
    assert_eq!(repo.git(&["rev-parse", "linked"]), start);
    assert_eq!(repo.git(&["-C", "linked", "status", "--porcelain"]), "");
}

#[test]
fn a_submodules_files_are_left_to_a_run_inside_it() {
    let (inner, outer) = (repo(), Repo::with(&[]).committed());
    outer.git(&["-c", "protocol.file.allow=always", "submodule", "add", inner.path().to_str().unwrap(), "shared"]);
    let outer = outer.committed();
    let run = outer.clickshift(&APPLY);
    assert!(run.stderr.contains("belongs to the repository in shared"), "{run:?}");
    assert_eq!(status(&outer), "");
}
