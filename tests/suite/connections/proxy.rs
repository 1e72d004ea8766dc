//! The live test takes the way that the provider takes, where a proxy is set.

use std::io::{BufRead, BufReader, Write, copy};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use serde_json::json;

use super::assert_says;
use super::servers::{tls_fronts, web_server};
use crate::support::repo::{BINARY, Repo, Run};
use crate::support::services::{ClickHouse, airflow_python, free_port};

/// Prints whether clickhouse-connect, which the provider opens connections with, gets an answer.
const CLIENT: &str = "import clickhouse_connect, json, sys
try:
    print(clickhouse_connect.get_client(host='localhost', username='airflow', password='secret', **json.loads(sys.argv[1])).command('SELECT 1') == 1)
except clickhouse_connect.driver.exceptions.Error:
    print(False)";

/// A proxy to ports of this machine. It reports the head of each connection's first request.
fn proxy() -> (u16, Receiver<String>) {
    let (listener, (sender, heads)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let (mut requests, mut head) = (BufReader::new(client.try_clone().unwrap()), String::new());
            while requests.read_line(&mut head).unwrap() > "\r\n".len() {}
            let port: u16 =
                head.split_once("localhost:").unwrap().1.split(['/', ' ', '?']).next().unwrap().parse().unwrap();
            let mut server = TcpStream::connect(("127.0.0.1", port)).unwrap();
            let mut replies = server.try_clone().unwrap();
            match head.starts_with("CONNECT") {
                true => client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap(),
                // One request to a connection, so that each has its address taken out.
                false => {
                    let head =
                        head.replacen(&format!("http://localhost:{port}"), "", 1).replace("HTTP/1.1", "HTTP/1.0");
                    server.write_all(head.replace("keep-alive", "close").replace(" ?", " /?").as_bytes()).unwrap();
                }
            }
            sender.send(head).unwrap();
            thread::spawn(move || copy(&mut requests, &mut server).and(server.shutdown(Shutdown::Write)));
            thread::spawn(move || copy(&mut replies, &mut client).and(client.shutdown(Shutdown::Write)));
        }
    });
    (port, heads)
}

#[test]
fn the_test_passes_exactly_where_the_provider_gets_through() {
    let (clickhouse, repo, python) = (ClickHouse::start(), Repo::with(&[]), airflow_python("3"));
    let (_fronts, ports) = tls_fronts(&clickhouse, repo.path());
    let (port, heads) = proxy();
    let working = format!("http://me:hunter2@127.0.0.1:{port}");
    let refusing = format!("127.0.0.1:{}", web_server(|_| (407, String::new())));
    let closed = format!("127.0.0.1:{}", free_port());
    for (secure, variables, is_proxied, passes, phrase) in [
        (false, &[("HTTP_PROXY", &*working)][..], true, true, "through the proxy 127.0.0.1"),
        (true, &[("https_proxy", &working), ("HTTPS_PROXY", &closed)], true, true, "of https_proxy"),
        (false, &[("HTTP_PROXY", &closed), ("no_proxy", "a,localhost")], false, true, "is open"),
        (true, &[("HTTP_PROXY", &closed)], false, true, "is open"),
        (false, &[("HTTP_PROXY", &closed)], false, false, "list the host in NO_PROXY"),
        (false, &[("HTTP_PROXY", &refusing)], false, false, "HTTP_PROXY answers with HTTP 407"),
        (true, &[("HTTPS_PROXY", &refusing)], false, false, "authorization required"),
    ] {
        let port = if secure { ports["server"] } else { clickhouse.http_port };
        let extra = json!({"secure": secure, "client_kwargs": {"ca_cert": "ca.pem"}});
        let fields =
            json!({"conn_type": "clickhouse", "port": port, "login": "airflow", "password": "secret", "extra": extra});
        repo.write(".env", format!("AIRFLOW_CONN_WH='{fields}'"));
        let run = |program: &std::path::Path, arguments: &[&str]| {
            let run = Run::of(repo.command(program).env_clear().envs(variables.iter().copied()).args(arguments));
            let heads: String = heads.try_iter().collect();
            assert_eq!(!heads.is_empty(), is_proxied, "{variables:?}: {run:?}");
            assert!(!heads.to_lowercase().contains("proxy-authorization"));
            run
        };
        let provider =
            run(&python, &["-c", CLIENT, &json!({"port": port, "secure": secure, "ca_cert": "ca.pem"}).to_string()]);
        let ours = run(BINARY.as_ref(), &["connections", "test", "--timeout", "60"]);
        assert_eq!((provider.stdout == "True\n", ours.code == 0), (passes, passes), "{provider:?}\n{ours:?}");
        assert_says(&ours.stdout, phrase);
        assert!(!ours.stdout.contains("hunter2"));
    }
}
