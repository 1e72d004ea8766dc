use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Scanned, spelled};

/// A file's name, its text, and its text after both steps.
const SAMPLES: &[(&str, &str, &str)] = &[
    (
        "requirements.txt",
        "# Warehouse\nAirflow_ClickHouse.Plugin[common.sql] == 1.4.0  # old\nDRIVER[lz4]\nclickhouse-cityhash\npandas\n",
        "# Warehouse\nPROVIDER>=1.0.0\nCONNECT>=1.3.0,<1.15\npandas\n",
    ),
    (
        "requirements/prod.in",
        "CONNECT\nPLUGIN>=1 ; python_version >= '3.10'",
        "CONNECT\nPROVIDER>=1.0.0 ; python_version >= '3.10'\n",
    ),
    (
        "requirements.txt",
        "CONNECT\n-e git+https://example.com/fork/PLUGIN.git@v1#egg=x\nPLUGIN-extras\n",
        "CONNECT\nPROVIDER>=1.0.0\nPLUGIN-extras\n",
    ),
    ("requirements.txt", "PROVIDER\nPLUGIN[pandas]==0.11\n", "PROVIDER\npandas>=1\n"),
    ("constraints.txt", "PLUGIN==1.4\nDRIVER==0.2.9\n", "DRIVER==0.2.9\n"),
    (
        "pyproject.toml",
        "[project]\ndependencies = [\n  'pandas',  # frames\n  'PLUGIN'\n]\n[dependency-groups]\ndev = [\"a\", \"PLUGIN\", \"DRIVER\", {include-group = \"b\"}]\n",
        "[project]\ndependencies = [\n  'pandas',  # frames\n  'PROVIDER>=1.0.0',\n  'CONNECT>=1.3.0,<1.15',\n]\n[dependency-groups]\ndev = [\"a\", \"PROVIDER>=1.0.0\", \"CONNECT>=1.3.0,<1.15\", {include-group = \"b\"}]\n",
    ),
    (
        "pyproject.toml",
        "[project.optional-dependencies]\nch = [\"PLUGIN; os_name == \\\"posix\\\"\", \"CONNECT\"]\n",
        "[project.optional-dependencies]\nch = [\"PROVIDER>=1.0.0; os_name == \\\"posix\\\"\", \"CONNECT\"]\n",
    ),
    (
        "pyproject.toml",
        "[tool.poetry.dependencies]\nCONNECT = \"^1.14\"\nPLUGIN = { version = \"^1\", extras = [\"x\"], optional = true }\n[tool.poetry.extras]\nch = [\"PLUGIN\", \"a\"]\n",
        "[tool.poetry.dependencies]\nCONNECT = \"^1.14\"\nPROVIDER = { version = \">=1.0.0\", optional = true }\n[tool.poetry.extras]\nch = [\"PROVIDER\", \"a\"]\n",
    ),
    (
        "Pipfile",
        "[packages]\n\"PLUGIN\" = \"*\"\nDRIVER = \"*\"\n\n[requires]\npython_version = \"3.12\"\n",
        "[packages]\nPROVIDER = \">=1.0.0\"\nCONNECT = \">=1.3.0,<1.15\"\n\n[requires]\npython_version = \"3.12\"\n",
    ),
    (
        "setup.py",
        "setup(\n    keywords=['DRIVER'],\n    install_requires=[BASE, f'PLUGIN=={V}', 'DRIVER'],\n)\n",
        "setup(\n    keywords=['DRIVER'],\n    install_requires=[BASE, 'PROVIDER>=1.0.0', 'CONNECT>=1.3.0,<1.15'],\n)\n",
    ),
    (
        "setup.cfg",
        "[options]\ninstall_requires =\n\tPLUGIN>=1\n\tpandas\nzip_safe = no\n",
        "[options]\ninstall_requires =\n\tPROVIDER>=1.0.0\n\tCONNECT>=1.3.0,<1.15\n\tpandas\nzip_safe = no\n",
    ),
    (
        "environment.yml",
        "dependencies:\n  - DRIVER\n  - pip:\n    - PLUGIN\n    - a\n",
        "dependencies:\n  - pip:\n    - PROVIDER>=1.0.0\n    - CONNECT>=1.3.0,<1.15\n    - a\n",
    ),
    (
        "environment.yml",
        "dependencies:\n  - airflow=2.11\n  - conda-forge::PLUGIN=1.4\n",
        "dependencies:\n  - airflow=2.11\n  - pip\n  - pip:\n      - PROVIDER>=1.0.0\n      - CONNECT>=1.3.0,<1.15\n",
    ),
    (
        "Dockerfile",
        "FROM a\nARG CLICKHOUSE_V=1.6\nRUN pip install a PLUGIN==${CLICKHOUSE_V}\n",
        "FROM a\nRUN pip install a \"PROVIDER>=1.0.0\" \"CONNECT>=1.3.0,<1.15\"\n",
    ),
    (
        "Dockerfile",
        "ARG CLICKHOUSE_V=1.6\nRUN pip install a PLUGIN==$CLICKHOUSE_V\nLABEL v=$CLICKHOUSE_V\n",
        "ARG CLICKHOUSE_V=1.6\nRUN pip install a \"PROVIDER>=1.0.0\" \"CONNECT>=1.3.0,<1.15\"\nLABEL v=$CLICKHOUSE_V\n",
    ),
    (
        "Dockerfile",
        "ARG V=1.4\nRUN pip install -U \\\n    a \\\n    PLUGIN==$V \\\n    DRIVER\nUSER airflow\n",
        "ARG V=1.4\nRUN pip install -U \\\n    a \\\n    \"PROVIDER>=1.0.0\" \\\n    \"CONNECT>=1.3.0,<1.15\"\nUSER airflow\n",
    ),
    (
        "Dockerfile",
        "RUN uv pip install CONNECT \\\n  # the warehouse\n  'PLUGIN' \\\n  b && true\n",
        "RUN uv pip install CONNECT 'PROVIDER>=1.0.0' \\\n  # the warehouse\n  b && true\n",
    ),
    (
        "airflow.dockerfile",
        "RUN [\"pip\", \"install\", \"CONNECT\", \"PLUGIN\"]\nRUN <<EOF\npip3 install PLUGIN\nEOF\n",
        "RUN [\"pip\", \"install\", \"CONNECT\", \"PROVIDER>=1.0.0\"]\nRUN <<EOF\npip3 install \"PROVIDER>=1.0.0\"\nEOF\n",
    ),
    (
        "compose.yaml",
        "x:\n  _PIP_ADDITIONAL_REQUIREMENTS: ${_PIP_ADDITIONAL_REQUIREMENTS:-PLUGIN==1.4 a}\n",
        "x:\n  _PIP_ADDITIONAL_REQUIREMENTS: ${_PIP_ADDITIONAL_REQUIREMENTS:-PROVIDER>=1.0.0 CONNECT>=1.3.0,<1.15 a}\n",
    ),
    (
        "compose.yaml",
        "x:\n  - _PIP_ADDITIONAL_REQUIREMENTS=a PLUGIN DRIVER\ny:\n  command: bash -c \"pip install PLUGIN && airflow\"\nz:\n  command: pip install DRIVER\n",
        "x:\n  - _PIP_ADDITIONAL_REQUIREMENTS=a PROVIDER>=1.0.0 CONNECT>=1.3.0,<1.15\ny:\n  command: bash -c \"pip install PROVIDER CONNECT && airflow\"\nz:\n  command: pip install DRIVER\n",
    ),
    (
        ".env",
        "_PIP_ADDITIONAL_REQUIREMENTS=PLUGIN\n",
        "_PIP_ADDITIONAL_REQUIREMENTS=\"PROVIDER>=1.0.0 CONNECT>=1.3.0,<1.15 \"\n",
    ),
    (
        "values.yaml",
        "airflow:\n  extraPipPackages:\n    - \"PLUGIN==1.4\"\nenv:\n  - name: _PIP_ADDITIONAL_REQUIREMENTS\n    value: PLUGIN\n",
        "airflow:\n  extraPipPackages:\n    - \"PROVIDER>=1.0.0\"\n    - \"CONNECT>=1.3.0,<1.15\"\nenv:\n  - name: _PIP_ADDITIONAL_REQUIREMENTS\n    value: PROVIDER>=1.0.0 CONNECT>=1.3.0,<1.15\n",
    ),
    (
        "Makefile",
        "install:\n\t$(PIP) install CONNECT PLUGIN\n",
        "install:\n\t$(PIP) install CONNECT \"PROVIDER>=1.0.0\"\n",
    ),
];

#[test]
fn each_format_is_edited_in_its_own_style_however_it_was_saved() {
    let savings: [fn(&str) -> String; 3] =
        [str::to_owned, |text| text.replace('\n', "\r\n"), |text| format!("\u{feff}{text}")];
    for (save, (path, before, after)) in savings.iter().flat_map(|save| SAMPLES.iter().map(move |it| (save, it))) {
        let scanned = Scanned::new(&[(path, &save(before))]);
        assert_eq!(scanned.manual(), [""; 0], "{before}");
        assert_eq!(scanned.after(path, &scanned.both_steps()), spelled(&save(after)), "{before}");
    }
}

#[test]
fn the_steps_can_be_taken_in_separate_runs() {
    for (path, before, _) in SAMPLES {
        let first = Scanned::new(&[(path, before)]);
        let second = Scanned::new(&[(path, &first.after(path, &first.scan.install()))]);
        assert!(second.scan.install().is_empty(), "{before}");
        assert_eq!(second.uninstall().len(), first.uninstall().len(), "{before}");
        let third = Scanned::new(&[(path, &second.after(path, &second.uninstall()))]);
        assert!(third.both_steps().is_empty(), "{before}");
        assert_eq!(third.scan.declares_provider(), *path != "constraints.txt", "{before}");
    }
}

#[test]
fn what_cannot_be_edited_is_reported_with_its_cause() {
    let samples = [
        ("poetry.lock", "[[package]]\nname = \"PLUGIN\"\nversion = \"1.4.0\"\n", "run `poetry lock`"),
        ("Pipfile.lock", "{\"default\": {\n\"PLUGIN\": {\n\"version\": \"==1.4\"\n}}}", "run `pipenv lock`"),
        (
            "requirements.txt",
            "# autogenerated by pip-compile\n#   pip-compile a.in\nPLUGIN==1.4\n",
            "`pip-compile a.in`",
        ),
        ("requirements.txt", "PLUGIN==1.4 \\\n  --hash=sha256:00\n", "hashes"),
        ("pyproject.toml", "[project\ndependencies = ['PLUGIN']\n", "TOML is not valid near line 1"),
        ("pyproject.toml", "[tool.poetry.dependencies.PLUGIN]\nversion = '1'\n", "not a requirement that"),
        ("requirements.txt", "# a\rPLUGIN\r", "carriage return"),
        ("Dockerfile", "RUN pip install\u{a0}PLUGIN\n", "U+00A0 in column 16"),
        ("main.tf", "pypi_packages = {\n  PLUGIN = \"\"\n}\n", "main.tf:2: "),
    ];
    for (path, text, expected) in samples {
        let scanned = Scanned::new(&[(path, text)]);
        let manual = scanned.manual();
        assert!(!manual.is_empty() && manual.iter().all(|line| line.contains(expected)), "{manual:?}");
        assert_eq!(scanned.after(path, &scanned.both_steps()), spelled(text));
    }
}

#[test]
fn a_file_in_utf_16_that_does_not_say_so_is_named() {
    let repo = crate::support::repo::Repo::with(&[]);
    let bytes: Vec<_> = spelled("# é\r\nPLUGIN\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    repo.write("requirements.txt", bytes);
    assert!(Scanned::of(repo).manual()[0].contains("not UTF-8"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 200, failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_toml_array_stays_valid_and_keeps_its_other_entries(
        entries in prop::collection::vec(
            (prop::sample::select(&["PLUGIN", "DRIVER", "a", "b"][..]), prop::sample::select(&[", ", ",", ",\n  ", ", # c\n"][..])),
            1..6,
        ),
        opening in "(\n  )?",
        has_last_comma: bool,
    ) {
        prop_assume!(entries.iter().any(|(name, _)| *name == "PLUGIN"));
        let mut items: String = entries.iter().map(|(name, gap)| format!("'{name}'{gap}")).collect();
        if !has_last_comma {
            items.remove(items.rfind(',').unwrap());
        }
        let scanned = Scanned::new(&[("pyproject.toml", &format!("dependencies = [{opening}{items}]\n"))]);
        let names = |uses: &[_], wanted: fn(&str) -> bool| -> Vec<String> {
            let text = scanned.after("pyproject.toml", uses);
            let document: toml_edit::DocumentMut = text.parse().unwrap_or_else(|error| panic!("{text}\n{error}"));
            let values = document["dependencies"].as_array().unwrap().iter().map(|it| it.as_str().unwrap());
            values.filter(|name| wanted(name)).map(str::to_owned).collect()
        };
        let others = names(&[], |name| name.len() == 1);
        prop_assert_eq!(names(&scanned.scan.install(), |name| !name.contains(">=")), names(&[], |_| true));
        prop_assert_eq!(&names(&scanned.uninstall(), |_| true), &others);
        prop_assert_eq!(&names(&scanned.both_steps(), |name| !name.contains(">=")), &others);
        prop_assert_eq!(names(&scanned.both_steps(), |name| name.contains(">=")).len(), 2);
        if entries[..entries.len() - 1].iter().any(|(_, gap)| *gap == ", ") {
            prop_assert_eq!(scanned.after("pyproject.toml", &scanned.both_steps()).matches('#').count(), items.matches('#').count());
        }
    }

    #[test]
    fn a_damaged_file_never_panics_or_gives_overlapping_edits(
        (path, text, _) in prop::sample::select(SAMPLES),
        damage in prop::collection::vec((any::<prop::sample::Index>(), "[\"'\\\\#\n \\[\\]{}$,;=я-]|PLUGIN"), 1..4),
    ) {
        let mut text = text.to_owned();
        for (at, insertion) in damage {
            text.insert_str(text.floor_char_boundary(at.index(text.len())), &insertion);
        }
        let scanned = Scanned::new(&[(path, &text)]);
        let after = scanned.after(path, &scanned.both_steps());
        prop_assert!(scanned.both_steps().len() > scanned.manual().len() || after == spelled(&text));
    }
}
