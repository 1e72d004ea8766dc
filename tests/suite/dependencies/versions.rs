use super::{Scanned, spelled};

fn found(files: &[(&str, &str)]) -> Vec<String> {
    Scanned::new(files).scan.airflow.iter().map(|it| format!("{} {}:{}", it.version, it.path, it.line)).collect()
}

#[test]
fn the_airflow_version_is_found_at_the_line_that_sets_it() {
    let samples = [
        ("requirements.txt", "a\napache_airflow[celery] == 2.10.4\n", "2.10.4", 2),
        (
            "requirements.txt",
            "-c https://example.com/apache/airflow/constraints-2.9.1/constraints-3.11.txt\n",
            "2.9.1",
            1,
        ),
        ("Dockerfile", "FROM apache/airflow:slim-3.1.6-python3.12@sha256:00 AS base\n", "3.1.6", 1),
        (
            "Dockerfile",
            "# x\nARG V=2.6.3\nFROM python\nENV W ${V}\nRUN pip install \"apache-airflow==$W\"\n",
            "2.6.3",
            2,
        ),
        ("Dockerfile", "ARG TAG=2.7.1\nARG IMAGE=apache/airflow:$TAG\nFROM $IMAGE\n", "2.7.1", 1),
        ("Dockerfile", "FROM quay.io/astronomer/astro-runtime:12.7.1-slim\n", "2.10", 1),
        ("Dockerfile", "FROM astrocrpublic.azurecr.io/runtime:3.1-5\n", "3.1", 1),
        ("compose.yml", "# image: apache/airflow:2.1.0\nx:\n  image: ${NAME:-apache/airflow:2.10.5}\n", "2.10.5", 3),
        ("values.yaml", "airflowVersion: \"2.11.0\"\n", "2.11", 1),
        ("values.yaml", "image:\n  repository: apache/airflow\n  tag: 2.8.4-python3.11\n", "2.8.4", 3),
        ("pyproject.toml", "[tool.poetry.dependencies]\napache-airflow = \"~2.9\"\n", "2.9", 2),
        ("uv.lock", "[[package]]\nname = \"apache-airflow\"\nversion = \"3.0.2\"\n", "3.0.2", 2),
        ("mwaa.tf", "resource \"a\" \"b\" {\n  airflow_version = \"2.10.3\"\n}\n", "2.10.3", 2),
    ];
    for (path, text, version, line) in samples {
        assert_eq!(found(&[(path, text)]), [format!("{version} {path}:{line}")], "{text}");
    }
}

#[test]
fn a_version_that_is_not_settled_is_not_guessed() {
    let files = [
        ("Dockerfile", "FROM apache/airflow:latest\nRUN pip install apache-airflow==${AIRFLOW_VERSION}\n"),
        ("compose.yml", "x:\n  image: registry/team/airflow:1.4.0\n"),
        ("requirements.txt", "apache-airflow>=2.5\n"),
    ];
    assert_eq!(found(&files), [""; 0]);
    assert_eq!(Scanned::new(&[("requirements.txt", "apache-airflow>=2.11\n")]).scan.airflow_major(), None);
}

#[test]
fn a_file_with_a_blocker_is_left_alone_and_so_is_one_that_includes_it() {
    let blockers = [
        ("apache-airflow==2.10.5", "pins Airflow to 2.10.5"),
        ("CONNECT==0.8.*", "pins clickhouse-connect to 0.8"),
        ("apache-airflow-providers-common-sql<1.30", "pins common-sql below 1.30"),
        ("airflow_providers_clickhouse", "claims the connection type"),
    ];
    for (line, expected) in blockers {
        let (base, main) = (format!("a\n{line}\n"), "-r ../base.txt\nPLUGIN\n");
        let scanned =
            Scanned::new(&[("base.txt", &base), ("a/requirements.txt", main), ("b/requirements.txt", "PLUGIN\n")]);
        let [blocker] = &scanned.scan.blockers[..] else { panic!("{line}: {:?}", scanned.scan.blockers) };
        assert!(blocker.to_string().starts_with("base.txt:2: ") && blocker.message.contains(expected), "{blocker}");
        assert_eq!(scanned.after("a/requirements.txt", &scanned.both_steps()), spelled(main));
        assert_eq!(scanned.manual().len(), 2);
        assert!(!scanned.after("b/requirements.txt", &scanned.both_steps()).contains("plugin"));
    }
}

#[test]
fn an_image_with_an_old_python_blocks() {
    let scanned = Scanned::new(&[("Dockerfile", "FROM apache/airflow:2.11.0-python3.9\n")]);
    assert!(scanned.scan.blockers[0].message.starts_with("this pins Python to 3.9"));
}

#[test]
fn pins_of_other_services_block_nothing() {
    let scanned = Scanned::new(&[
        ("requirements.txt", "PLUGIN\n"),
        ("superset/requirements.txt", "CONNECT==0.8.1\n"),
        ("compose.yml", "a:\n  image: apache/airflow:3.1.0\nb:\n  command: pip install CONNECT==0.7\n"),
    ]);
    assert_eq!(scanned.scan.blockers, []);
}
