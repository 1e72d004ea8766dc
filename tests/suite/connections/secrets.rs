//! What is masked, and what is not.

use clickshift::secrets::{lines, mask_file};

#[test]
fn a_secret_is_masked_wherever_it_stands() {
    for (path, text) in [
        (".env", "AIRFLOW_CONN_A=clickhouse://me:hunter2@h:9000/db"),
        (".env", "AIRFLOW_CONN_A=clickhouse://me:a@b/hunter2@h"),
        (".env", "AIRFLOW_CONN_A=clickhouse://me:123/hunter2@h:9000"),
        (".env", "AIRFLOW_CONN_A=clickhouse://me:hunter2 x@h:9000"),
        (".env", "AIRFLOW_CONN_A=clickhouse://:hunter2@h"),
        (".env", "AIRFLOW_CONN_A=clickhouse://h?user=me&password=hunter2&secure=1"),
        (".env", "AIRFLOW_CONN_A=clickhouse://h?__extra__=%7B%22password%22%3A+%22hunter2%22%7D"),
        (".env", "AIRFLOW_CONN_A=clickhouse://h?__extra__=%7B%22a%22%3a1%2c%22password%22%3a%22hunter2%22%7D"),
        (".env", "AIRFLOW_CONN_A=clickhouse://me:${PASSWORD:-hunter2}@h"),
        (".env", "CH_PASS=hunter2"),
        (".env", "export CLICKHOUSE_PASSWORD = 'a b hunter2' # ours"),
        (".env", "CLICKHOUSE_PASSWORD=$hunter2"),
        (".env", r#"A='{"password": "a\"hunter2", "extra": "{\"keypass\": \"hunter2\"}"}'"#),
        ("a.yml", "conn_password: hunter2"),
        ("a.yml", "password:\n  hunter2\n"),
        ("a.yml", "password: 'it''s hunter2'"),
        ("a.yml", "password: >-\n  hunter2\n"),
        ("a.yml", "- name: CH_PASSWORD\n  value: hunter2"),
        ("a.yml", "- name: \"CH_PASSWORD\"\n  value: hunter2"),
        ("a.yml", "command: [connections, add, --conn-password, hunter2]"),
        ("a.yml", "command:\n  - --conn-password\n  - hunter2\n"),
        ("a.yml", "command: >\n  airflow connections add --conn-password\n  hunter2 --conn-port 1\n"),
        ("a.json", "{\"password\":\n  \"hunter2\"}"),
        ("a.sh", "airflow connections add a --conn-password hunter2 --conn-port 1"),
        ("a.sh", "bash -c \"airflow connections add a --conn-password=\\\"hunter2\\\"\""),
        ("a.sh", "airflow connections add a --conn-password \\\n  'hunter2'"),
        ("a.sh", "airflow connections add a --conn-password 'a'\\''hunter2'"),
        ("Dockerfile", "ENV CH_PASSWORD hunter2"),
        ("a.py", "Connection(conn_id='a', password='hunter2')"),
        ("a.py", "PASSWORD: str = \"hunter2\""),
        ("a.py", "connection.set_password('hunter2')"),
        ("a.py", "password = os.getenv(\"CH_PASSWORD\", \"hunter2\")"),
        ("a.py", "password = os.environ.get(\n    \"CH\", \"hunter2\"\n)"),
        ("a.py", "password = given or 'hunter2'"),
        ("a.py", "config['password'] = f'hunter2'"),
        ("a.py", "sql = \"SELECT * FROM s3('https://b/k.csv', 'AKIA', 'hunter2', 'CSV')\""),
        ("a.py", "sql = 'SELECT * FROM s3(\\'url\\', \\'AKIA\\', \\'hunter2\\')'"),
        ("a.py", "sql = (\"SELECT * FROM s3('url', \"\n  \"'{key}', \"\n  \"'hunter2')\")"),
        ("a.py", "sql = f\"FROM postgresql('{host}:5432', '{c['db']}', 't', 'me', 'hunter2')\""),
        ("a.sql", "FROM s3Cluster('c', concat('a', 'b'),\n  'AKIA',\n  'hunter2')"),
        ("a.sql", "FROM s3(\n  'url', -- it's ours, really\n  'AKIA', 'hunter2')"),
        ("a.sql", "CREATE DATABASE d ENGINE = MySQL('h:3306', 'db', 'me', 'hunter2')"),
        ("a.sql", "FROM remoteSecure('h', db.t, 'me', 'hunter2')"),
        ("a.sql", "FROM s3(creds, secret_access_key = 'hunter2')"),
        ("a.sql", "CREATE USER u IDENTIFIED WITH sha256_password BY 'hunter2'"),
        ("a.sql", "SOURCE(CLICKHOUSE(USER 'me' PASSWORD 'hunter2'))"),
        ("a.sql", "FROM url('https://h', CSV, headers('Authorization' = 'Bearer hunter2'))"),
    ] {
        let masked = mask_file(path, text);
        assert!(!masked.contains("hunter2") && masked.contains("***"), "{path}: {masked}");
        assert_eq!(masked.lines().count(), text.lines().count(), "{masked}");
    }
}

#[test]
fn what_only_stands_for_a_secret_is_left_alone() {
    for (path, text) in [
        (".env", "AIRFLOW_CONN_A=clickhouse://me:${CH_PASSWORD}@h:9000/db"),
        (".env", "AIRFLOW_CONN_A=clickhouse://default:@h:9000/db?owner=a@b"),
        (".env", "AIRFLOW_CONN_A=clickhouse://h:9000/db?owner=a@b"),
        (".env", "CH_PASSWORD=\nPASSWORD_FILE=/run/secrets/ch"),
        ("a.yml", "CH_PASSWORD: ${CH_PASSWORD:-}\npassword: \"{{ env_var('P') }}\"\npassword: null"),
        ("a.yml", "secret:\n  name: mine\npassword:\nport: 9000\n"),
        ("a.sh", "airflow connections add a --conn-password \"$CH_PASSWORD\""),
        ("a.py", "Client(password=conn.password, token=token)\nif token:\n    pass\n"),
        ("a.py", "password = os.environ[\"CH_PASSWORD\"]\ncolumns = [\"password\", \"email\"]"),
        ("a.py", "password = Variable.get(\"ch_password\")\ntoken = row.get(\"token\", \"\")"),
        ("a.py", "sql = f\"FROM s3('{url}', '{key}', '{conn.password}', 'CSVWithNames')\""),
        ("a.py", "url = f\"clickhouse://{user}:{password}@{host}\""),
        ("a.sql", "FROM s3('https://b/k', 'Parquet', 'id UInt8')"),
        ("a.sql", "FROM mysql('h', 'db', 't', '{{ conn.a.login }}', '{{ conn.a.get('password') }}')"),
    ] {
        assert_eq!(mask_file(path, text), text);
    }
}

#[test]
fn the_lines_of_a_secret_are_known() {
    assert_eq!(Vec::from_iter(lines("a.sql", "SELECT *\nFROM s3('url',\n  'key',\n  'hunter2')\n")), [3, 4]);
}
