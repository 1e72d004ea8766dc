//! Damages a file of each kind at random, then scans, plans, masks and diffs it. Nothing may panic or fail, and no
//! edit may break the syntax of a file.
//!
//! `FUZZ_SECONDS=600 cargo test fuzz::` keeps each kind going for that long, with new seeds.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use clickshift::formats::{Text, json, yaml};
use clickshift::migration::{Filter, Migration, Options, Patch, Split};
use clickshift::python::Module;
use clickshift::workspace::Workspace;
use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::support::repo::{Repo, project_path};
use crate::support::samples;

const QUICK_ROUNDS: u64 = 60;
const PIECES: [&str; 30] = [
    "\n", "\r\n", "\r", "\t", " ", "\\", "\\\n", "'", "\"", "\"\"\"", "(", ")", "[", "]", "{", "}", "${", "{{", ",",
    ";", ":", "=", "#", "%", "*", "@", "é", "日", "\u{feff}", "\u{1b}",
];
const KEYWORDS: &str = "and as class def else except for from if import in is lambda not or return try while with";
const URI: &str = "clickhouse://me:p%40ss@${HOST:-db}:9440/sales?secure=true&compression=lz4";
const JSON: &str = r#"{"conn_type": "generic", "host": "db", "port": 9000, "password": "s3cret", "extra": {"ca_certs": "a", "settings": {"max_threads": 2}}}"#;

fn damaged(text: &str, random: &mut TestRng) -> String {
    let mut text = text.to_owned();
    for _ in 0..random.random_range(1..5) {
        let mut span = |text: &str, most: usize| {
            let start = text.floor_char_boundary(random.random_range(0..=text.len()));
            start..text.floor_char_boundary(start + random.random_range(0..=most))
        };
        let (place, other) = (span(&text, 6), span(&text, 60));
        let piece = match random.random_range(0..4) {
            0 => String::new(),
            1 => text[other].to_owned(),
            _ => PIECES[random.random_range(0..PIECES.len())].to_owned(),
        };
        text.replace_range(if random.random() { place.start..place.start } else { place }, &piece);
    }
    text
}

/// Puts words and lines of the text in the place of others, which seldom breaks the syntax and often the meaning.
fn reworded(text: &str, random: &mut TestRng) -> String {
    let is_in_word = |character: char| character.is_alphanumeric() || character == '_';
    let by_line = random.random_ratio(1, 4);
    let mut pieces: Vec<_> =
        text.split_inclusive(|next| if by_line { next == '\n' } else { !is_in_word(next) }).collect();
    if !by_line {
        pieces = pieces
            .into_iter()
            .flat_map(|piece| <[_; 2]>::from(piece.split_at(piece.trim_end_matches(|next| !is_in_word(next)).len())))
            .collect();
    }
    let is_name =
        |piece: &str| piece.starts_with(char::is_alphabetic) && !KEYWORDS.split(' ').any(|word| word == piece);
    let places: Vec<_> = (0..pieces.len()).filter(|&at| by_line || is_name(pieces[at])).collect();
    for _ in 0..random.random_range(1..8) {
        let to = random.random_range(0..places.len());
        let from = (to + places.len() * 8 + 8 - random.random_range(0..16)) % places.len();
        pieces[places[to]] = pieces[places[from]];
    }
    pieces.concat()
}

fn exercise(repo: &Repo, path: &str, text: &str, split: Split) {
    repo.write(path, text);
    clickshift::secrets::mask_file(path, text);
    let migration = match Migration::scan(repo.path(), &Options { airflow: Some("2.11".into()), ..Options::default() })
    {
        Err(error) if path == "clickshift.toml" && format!("{error:#}").contains(path) => return,
        scanned => scanned.unwrap(),
    };
    let mut selection = migration.select(&Filter { review: true, ..Filter::default() });
    selection.split = split;
    for file in migration.plan(&selection).unwrap().files() {
        Patch::new(&file, "", clickshift::workspace::Encoding::UTF_8);
        let was_valid = file.before.as_ref().is_none_or(|before| is_valid(&file.path, before));
        assert!(!was_valid || is_valid(&file.path, file.text()), "{} became {:?}", file.path, file.after);
    }
}

fn is_valid(path: &str, text: &str) -> bool {
    match path.rsplit('.').next() {
        Some("py") => Module::parse(path, text.into()).syntax_error.is_none(),
        Some("yml") => yaml::parse(&Text::file(text)).is_ok(),
        Some("json") => json::parse(&Text::file(text)).is_ok(),
        Some("toml") => text.parse::<toml_edit::DocumentMut>().is_ok(),
        _ => true,
    }
}

fn repository() -> Repo {
    let user = samples::safe("warehouse").replace("OPTIMIZE TABLE t", "query.sql");
    Repo::with(&[("dags/user.py", &user), ("dags/query.sql", "SELECT id FROM t")])
}

fn fuzz(path: &str, samples: &[String]) {
    let repo = repository();
    let seconds = std::env::var("FUZZ_SECONDS").map_or(0, |seconds| seconds.parse().unwrap());
    let (deadline, mut rounds) = (Instant::now() + Duration::from_secs(seconds), 0);
    while rounds < QUICK_ROUNDS || Instant::now() < deadline {
        let seed = [rounds.to_le_bytes(), seconds.to_le_bytes()].concat().repeat(2);
        let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &seed);
        let damage = if random.random() { damaged } else { reworded };
        let text = damage(&samples[random.random_range(0..samples.len())], &mut random);
        let split = if rounds % 2 == 0 { Split::Keep } else { Split::Hold };
        assert!(catch_unwind(AssertUnwindSafe(|| exercise(&repo, path, &text, split))).is_ok(), "{path}: {text:?}");
        rounds += 1;
    }
    println!("{path}: {rounds} rounds");
}

fn files_named(folder: &str, ending: &str) -> Vec<String> {
    let workspace = Workspace::open(&project_path(folder)).unwrap();
    workspace
        .files()
        .iter()
        .filter(|path| path.ends_with(ending))
        .map(|path| workspace.text(path).unwrap().to_string())
        .filter(|text| !text.is_empty())
        .collect()
}

#[test]
fn what_long_runs_have_found() {
    let repo = repository();
    let hook = "from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook\n";
    let operator = "from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator as Op\n";
    for (path, text) in [
        (
            "setup.sh",
            format!("pip install 'airflow-clickhouse-plugin>=1 connections add warehouse --conn-uri {URI}'\n"),
        ),
        ("setup.py", "setup(install_requires=['airflow-clickhouse-plugin'\\\n, 'a'])\n".into()),
        ("pyproject.toml", "[project]\ndependencies = [\n  'airflow-clickhouse-plugin'\n  ,\n  'a'\n]\n".into()),
        (".env", "_PIP_ADDITIONAL_REQUIREMENTS=airflow-clickhouse-plugin\ra\n".into()),
        ("docker-compose.yml", "a: airflow-clickhouse-plugin\nb:\n  -".into()),
        ("environment.yml", "dependencies:\n  - - airflow-clickhouse-plugin\n".into()),
        (
            "dags/dag.py",
            format!(
                "{operator}Op(task_id='a', sql='INSERT INTO t VALUES', parameters=Op(task_id='b', sql='SELECT 1').output)\n"
            ),
        ),
        ("dags/dag.py", format!("{}\\\n\nClickHouseHook().execute(sql, rows)\n", hook.trim_end())),
        ("dags/dag.py", format!("{hook}while rest:\n    sql, rest = rest\n    ClickHouseHook().execute(sql)\n")),
    ] {
        exercise(&repo, path, &text, Split::Keep);
    }
}

#[test]
fn python() {
    let connection = format!(
        "Connection(conn_id='warehouse', conn_type='generic', port=9000, extra={{'secure': False}})\nos.environ['AIRFLOW_CONN_WAREHOUSE'] = '{URI}'\n"
    );
    fuzz(
        "dags/dag.py",
        &[files_named("tests/cases", ".py"), files_named("assets/demo", ".py"), vec![connection; 8]].concat(),
    );
}

#[test]
fn sql() {
    fuzz("dags/query.sql", &[files_named("tests/cases", ".sql"), files_named("assets/demo", ".sql")].concat());
}

#[test]
fn env() {
    fuzz(
        ".env",
        &[
            format!("HOST=a # b\nexport AIRFLOW_CONN_WAREHOUSE=\"{URI}\"\n"),
            format!("AIRFLOW_CONN_WAREHOUSE='{JSON}'\n_PIP_ADDITIONAL_REQUIREMENTS=airflow-clickhouse-plugin a\n"),
        ],
    );
}

#[test]
fn yaml() {
    let compose = format!(
        "x: &common\n  image: apache/airflow:${{V:-2.11.0}}\n  environment:\n    - AIRFLOW_CONN_WAREHOUSE={URI}\n    - _PIP_ADDITIONAL_REQUIREMENTS=airflow-clickhouse-plugin\nservices:\n  a:\n    <<: *common\n    ports: [\"18123:8123\"]\n    environment:\n      AIRFLOW_CONN_WAREHOUSE: >-\n        {JSON}\n"
    );
    fuzz("docker-compose.yml", &[compose, "warehouse:\n  conn_type: generic\n  port: 9000\n  extra: '{\"secure\": false}'\ndependencies:\n  - pip:\n    - airflow-clickhouse-plugin\n".into()]);
}

#[test]
fn json() {
    fuzz("connections.json", &[format!("{{\"warehouse\": {JSON}}}"), format!("{{\"warehouse\": \"{URI}\"}}")]);
}

#[test]
fn shell() {
    let add = "airflow connections add warehouse \\\n  --conn-type generic --conn-port=9000 --conn-password \"$P\" --conn-extra '{\"secure\": false}'\n";
    fuzz(
        "setup.sh",
        &[
            add.to_owned(),
            format!(
                "bash -c \"airflow connections add warehouse --conn-uri '{URI}'\" && pip install 'airflow-clickhouse-plugin>=1'\n"
            ),
        ],
    );
}

#[test]
fn dockerfile() {
    fuzz(
        "Dockerfile",
        &[format!(
            "ARG V=2.11.0\nFROM apache/airflow:${{V}}\nENV AIRFLOW_CONN_WAREHOUSE=\"{URI}\"\nRUN pip install \\\n  # why\n  airflow-clickhouse-plugin[common.sql]==1.4 \\\n  clickhouse-driver && true\nRUN [\"pip\", \"install\", \"airflow-clickhouse-plugin\"]\n"
        )],
    );
}

#[test]
fn requirements() {
    fuzz("requirements.txt", &["-r base.txt\napache-airflow>=2.11,<3\nairflow-clickhouse-plugin[pandas]==1.4 ; python_version > '3' \\\n  --hash=sha256:ab\nclickhouse-driver  # old\n".into()]);
}

#[test]
fn toml() {
    let project = "[project]\ndependencies = [\n  'airflow-clickhouse-plugin>=1',  # a\n  \"clickhouse-driver\"\n]\n[tool.poetry.dependencies]\napache-airflow = \"^2.11\"\nairflow-clickhouse-plugin = { version = \"^1\" }\n";
    fuzz("pyproject.toml", &[project.into()]);
}

#[test]
fn setup_cfg() {
    fuzz("setup.cfg", &["[options]\ninstall_requires =\n    airflow-clickhouse-plugin>=1\n    clickhouse-driver\n[options.extras_require]\na = airflow-clickhouse-plugin; b\n".into()]);
}

#[test]
fn setup_py() {
    fuzz(
        "setup.py",
        &["setup(\n    install_requires=[f'airflow-clickhouse-plugin=={V}',  # a\n        'clickhouse-driver'],\n)\n"
            .into()],
    );
}

#[test]
fn lock() {
    fuzz("uv.lock", &["[[package]]\nname = \"apache-airflow\"\nversion = \"2.11.0\"\n\n[[package]]\nname = \"airflow-clickhouse-plugin\"\nversion = \"1.4.0\"\ndependencies = [{ name = \"clickhouse-driver\" }]\n".into()]);
}

#[test]
fn terraform() {
    fuzz(
        "main.tf",
        &[format!(
            "software_config {{\n  image_version = \"composer-2.9.0-airflow-2.11.0\"\n  pypi_packages = {{\n    airflow-clickhouse-plugin = \"==1.4\"\n  }}\n  AIRFLOW_CONN_WAREHOUSE = \"{URI}\"\n}}\nairflow_version = \"2.11.0\"\n"
        )],
    );
}

#[test]
fn config() {
    fuzz("clickshift.toml", &["format = 1\ndags_folder = \"dags\"\nexclude = [\"old/*\"]\n\n[assumed]\nunseen-sql = \"a\"\n\n[confirmed]\n\"step:2\" = \"b\"\n".into()]);
}
