//! What holds for any input to the readers and to the edits of a definition.

use std::collections::BTreeSet;

use clickshift::connections::{self, ConnectionOptions, Progress};
use clickshift::formats::{Text, dockerfile, env, json, shell, yaml};
use clickshift::workspace::Workspace;
use clickshift::{secrets, splice};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::repo::Repo;

/// Text made of the marks that the readers care about.
fn debris() -> impl Strategy<Value = String> {
    let marks = [
        "\"",
        "'",
        "\\",
        "\n",
        "\r\n",
        " ",
        "  ",
        "\t",
        "$",
        "${",
        "$(",
        "{",
        "}",
        "{{",
        "}}",
        "[",
        "]",
        "(",
        ")",
        ":",
        ": ",
        ",",
        "=",
        "#",
        "- ",
        "|",
        ">",
        "&a",
        "*a",
        "<<",
        "é",
        "\u{feff}",
        "://",
        "@",
        "?",
        "/",
        "a",
        "9000",
        "password",
        "s3(",
        "AIRFLOW_CONN_WH",
        "AIRFLOW_CONN_WH=",
        "ENV ",
        "conn_type",
        "conn_id",
        "wh",
        "connections add ",
        "--conn-port",
        "\\u",
    ];
    prop::collection::vec(prop::sample::select(marks.to_vec()), 0..24).prop_map(|marks| marks.concat())
}

fn scan(repo: &Repo) -> connections::ConnectionScan {
    let options = ConnectionOptions { chosen_ids: BTreeSet::from(["wh".to_owned()]), ..ConnectionOptions::default() };
    connections::scan(&Workspace::open(repo.path()).unwrap(), &options)
}

fn extras() -> impl Strategy<Value = serde_json::Map<String, serde_json::Value>> {
    let all = serde_json::json!({
        "secure": "false", "verify": "True", "compression": "lz4", "alt_hosts": "a,b", "ca_certs": "/a b/it's.pem",
        "keyfile": "k", "user": "me", "database": "d", "tcp_keepalive": true, "connect_timeout": "5", "own": [1, "é"],
        "settings": {"use_numpy": true, "max_threads": 2}, "client_kwargs": {"proxy_path": "p"},
    });
    let all: Vec<_> = all.as_object().unwrap().clone().into_iter().collect();
    prop::sample::subsequence(all, 0..8).prop_shuffle().prop_map(|entries| entries.into_iter().collect())
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_text_stops_a_reader(text in debris(), quote in prop::sample::select(vec!["", "'", "\""])) {
        let file = Text::file(&*text);
        let _ = (yaml::parse(&file), json::parse(&file), env::assignments(&file), shell::commands(&file));
        dockerfile::instructions(&file).iter().for_each(|instruction| drop(instruction.variables()));
        for path in ["a.py", "a.yml"] {
            prop_assert_eq!(secrets::mask_file(path, &text).matches('\n').count(), text.matches('\n').count());
        }
        let (assigned, mapped) = (format!("AIRFLOW_CONN_WH={quote}{text}{quote}"), format!("AIRFLOW_CONN_WH: {quote}a://{text}{quote}"));
        let call = format!("Connection(conn_id='wh', conn_type='a', extra={quote}{text}{quote})");
        let files = [(".env", &*assigned), ("a.sh", &assigned), ("compose.yml", &mapped), ("Dockerfile", &text), ("a.py", &call)];
        prop_assert_eq!(scan(&Repo::with(&files)).connections.len(), 1);
    }

    #[test]
    fn an_edit_through_nested_quoting_reads_back(new in "[a-z '\"\\\\é&;#:]{0,12}") {
        let file = "run: 'sh -c \"echo ''old''\"'\n";
        let innermost = |file: &str| {
            let script = yaml::parse(&Text::file(file)).unwrap()[0].text_of("run").unwrap().clone();
            shell::commands(&shell::commands(&script)[0].words[2].value)[0].words[1].value.clone()
        };
        let edited = splice::apply(file, [&innermost(file).replace(&new).unwrap()]).unwrap();
        prop_assert_eq!(&*innermost(&edited), new);
    }

    #[test]
    fn any_extras_switch_alike_in_every_format_and_only_once(extra in extras()) {
        let fields = serde_json::json!({"conn_type": "ftp", "port": 9000, "extra": extra});
        let (compact, text) = (serde_json::Value::from(extra.clone()).to_string(), format!("{:#}", fields["extra"]));
        let block: String = extra.iter().map(|(key, value)| format!("\n    {key}: {value}  # why")).collect();
        let python = text.replace(": true", ": True").replace(",\n", ",  # why\n");
        let repo = Repo::with(&[
            ("connections.json", &format!("{:#}", serde_json::json!({"wh": fields}))),
            ("connections.yml", &format!("wh:\n  conn_type: ftp\n  extra:{block}\n  port: 9000\n")),
            ("a.sh", &format!("airflow connections add wh --conn-type ftp --conn-port 9000 --conn-extra {}", shell::quote(&compact))),
            ("compose.yml", &format!("AIRFLOW_CONN_WH: {}", serde_json::Value::from(fields.to_string()))),
            ("a.py", &format!("Connection(conn_id=\"wh\", conn_type=\"ftp\", port=9000, extra={python})")),
        ]);
        let found = scan(&repo).connections.remove(0).definitions;
        prop_assert_eq!(found.len(), 5);
        for definition in &found {
            prop_assert_eq!(definition.progress, Progress::Pending, "{} {:?}", definition.place, definition.notes);
            prop_assert!(definition.after == found[0].after);
            let path = &definition.usage.as_ref().unwrap().path;
            repo.write(path, connections::rewritten(path, &[definition]).unwrap().text());
        }
        prop_assert!(scan(&repo).connections[0].definitions.iter().all(|again| again.progress == Progress::Switched));
    }
}
