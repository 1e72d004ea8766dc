use super::{Scanned, spelled};

const REQUIREMENTS: &str = "requirements.txt";

fn after_uninstall(files: &[(&str, &str)], importers: &[&str]) -> Vec<String> {
    let scanned = Scanned::new(files);
    let importers: Vec<_> = importers.iter().map(|path| path.to_string()).collect();
    let uses = scanned.scan.uninstall(&scanned.workspace, &importers);
    files.iter().map(|(path, _)| scanned.after(path, &uses)).collect()
}

#[test]
fn the_driver_stays_while_anything_needs_it() {
    let (file, kept) =
        ((REQUIREMENTS, "PLUGIN\nDRIVER\nclickhouse-cityhash\n"), spelled("DRIVER\nclickhouse-cityhash\n"));
    assert_eq!(after_uninstall(&[file], &[])[0], "");
    assert_eq!(after_uninstall(&[file], &["dags/a.py"])[0], kept);
    assert_eq!(after_uninstall(&[file, ("a.ipynb", "import clickhouse_driver")], &[])[0], kept);
    for neighbour in ["dbt-clickhouse", "dlt[clickhouse]>=1", "ClickHouse_SQLAlchemy", "aioch"] {
        assert_eq!(after_uninstall(&[file, ("requirements-etl.txt", neighbour)], &[])[0], kept, "{neighbour}");
    }
    assert_eq!(after_uninstall(&[file, ("a.py", "import clickhouse_cityhash")], &[])[0], "clickhouse-cityhash\n");
}

#[test]
fn a_driver_that_came_only_with_the_plugin_is_declared() {
    assert_eq!(after_uninstall(&[(REQUIREMENTS, "a\nPLUGIN==1.4\n")], &["dags/a.py"]), [spelled("a\nDRIVER>=0.2.9\n")]);
}

#[test]
fn the_driver_goes_only_from_the_plugins_environment() {
    let files = [
        ("Dockerfile", "RUN pip install -r /opt/requirements.txt PLUGIN\n"),
        (REQUIREMENTS, "DRIVER\na\n"),
        ("api/requirements.txt", "DRIVER\n"),
    ];
    assert_eq!(
        after_uninstall(&files, &[]),
        ["RUN pip install -r /opt/requirements.txt\n", "a\n", &spelled("DRIVER\n")]
    );
}

#[test]
fn files_that_include_each_other_are_read_once() {
    let files = [(REQUIREMENTS, "-r more.list\n"), ("more.list", "--requirement=requirements.txt\nPLUGIN\n")];
    assert_eq!(after_uninstall(&files, &[])[1], "--requirement=requirements.txt\n");
}
