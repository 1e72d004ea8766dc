//! Times the TUI from outside, in a pseudo-terminal: the first frame, each key, and the cost of sitting idle.
//!
//! `cargo bench --bench frames`, or add `-- PATH` to time another build of clickshift.

#[path = "../tests/suite/support/terminal.rs"]
mod terminal;

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use terminal::Terminal;

const SIZE: (u16, u16) = (200, 60);
const FILES: usize = 2000;
const OPERATORS_PER_FILE: usize = 5;
const LONG_FILE_LINES: usize = 20_000;
/// About the rate at which a held key repeats.
const KEY_INTERVAL: Duration = Duration::from_millis(30);
const IDLE: Duration = Duration::from_secs(5);
const PAGE_DOWN: &str = "\x1b[6~";

fn main() {
    let given = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let binary = fs::canonicalize(given.as_deref().unwrap_or(env!("CARGO_BIN_EXE_clickshift"))).unwrap();
    let repository = tempfile::tempdir().unwrap();
    fill(repository.path());
    let start = || Terminal::start(terminal::command(binary.to_str().unwrap(), repository.path()), SIZE);

    println!("{:<46}{:>8}{:>10}{:>10}{:>10}", "", "samples", "median", "p99", "worst");
    let (mut first_frames, mut scans) = (Vec::new(), Vec::new());
    for _ in 0..20 {
        let (launched, mut terminal) = (Instant::now(), start());
        first_frames.push(terminal.wait_until("the checklist", |it| it.text().contains("Imports")) - launched);
        scans.push(terminal.wait_until("the scan", |it| it.text().contains("steps done")) - launched);
        assert!(terminal.press("q").finish().success());
    }
    report("launch to first frame", &first_frames);
    report("launch to the finished scan", &scans);

    let mut terminal = start();
    println!("({})", terminal.see("steps done").text().lines().nth(1).unwrap().trim());
    terminal.press("2").see("── dags/a_long.py");
    let mut all = Vec::new();
    let mut series = |terminal: &mut Terminal, name: &str, keys: &[&str], repeats: usize| {
        let times: Vec<_> = keys.repeat(repeats).into_iter().map(|key| key_to_frame(terminal, key)).collect();
        report(name, &times);
        all.extend(times);
    };
    series(&mut terminal, "move between changes of the long file", &["j"], 100);
    let until_diff = |terminal: &mut Terminal| {
        let pressed = Instant::now();
        let shown = terminal.text().lines().nth(2).unwrap().to_owned();
        terminal
            .press("y")
            .wait_until("the next diff", |it| !it.text().contains(&shown) && it.text().contains("── dags/a_long"))
            - pressed
    };
    report("accept, until the next diff of the long file", &[(); 20].map(|()| until_diff(&mut terminal)));
    terminal.press("g").see("all its rewrites").see("── dags/a_long.py").press("\tzz").see("row_3 =");
    series(&mut terminal, "scroll the unfolded long file", &["j", PAGE_DOWN, "l", "h"], 75);
    series(&mut terminal, "fold, unfold, switch sides", &["z", "z", "z", "v"], 25);
    terminal.press("\tG");
    series(&mut terminal, "move between files", &["k"], 200);
    series(&mut terminal, "accept, reject, undo", &["y", "n", "u"], 50);
    series(&mut terminal, "accept all, undo", &["a", "u"], 25);
    series(&mut terminal, "compare the forms, and move", &["b", "k", "k", "b"], 25);
    series(&mut terminal, "type a filter", &["/", "l", "o", "a", "d", "_", "1", "\x1b"], 15);
    series(&mut terminal, "switch screens", &["1", "3", "5", "6", "2"], 20);
    terminal.press("ac").see("Commit 1 of").see("z unfold").press("\tJJJJ").see("── dags/");
    series(&mut terminal, "scroll a commit of every file", &["j", PAGE_DOWN], 50);
    report("every key", &all);

    terminal.resize((80, 24));
    while terminal.read(Duration::from_secs(2)).is_some() {}
    let process = terminal.child.process_id().unwrap();
    let before = cpu_time(process);
    assert!(terminal.read(IDLE).is_none(), "an idle TUI drew a frame");
    match before.zip(cpu_time(process)) {
        Some((before, after)) => println!("CPU time in {IDLE:?} of idling: {:?}", after - before),
        None => println!("CPU time is read from /proc, which this system lacks"),
    }
}

fn fill(root: &Path) {
    let dag = |name: &str, operators: usize, filler: usize| {
        let mut text = "from airflow import DAG\n".to_owned();
        text += "from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator\n\n";
        writeln!(text, "with DAG('{name}'):").unwrap();
        for task in 0..operators {
            let sql =
                format!("INSERT INTO daily_{task} SELECT day, count() FROM events WHERE kind = {task} GROUP BY day");
            writeln!(text, "    ClickHouseOperator(task_id='t{task}', clickhouse_conn_id='ch', sql='{sql}')").unwrap();
            (0..filler).for_each(|row| writeln!(text, "    row_{row} = dict(task={task}, note='row {row}')").unwrap());
        }
        fs::write(root.join(format!("dags/{name}.py")), text).unwrap();
    };
    fs::create_dir(root.join("dags")).unwrap();
    dag("a_long", 200, LONG_FILE_LINES / 200 - 1);
    (0..FILES).for_each(|number| dag(&format!("load_{number:04}"), OPERATORS_PER_FILE, 2));
}

/// From writing the key to the last byte of the next frame.
fn key_to_frame(terminal: &mut Terminal, key: &str) -> Duration {
    while terminal.read(KEY_INTERVAL).is_some() {}
    let (written, pressed) = (terminal.transcript.len(), Instant::now());
    terminal.press(key).wait_until("a frame", |it| it.transcript.len() > written) - pressed
}

/// The time that all threads of a process have spent on a CPU, to the nanosecond.
fn cpu_time(process: u32) -> Option<Duration> {
    let of_thread = |thread: std::io::Result<fs::DirEntry>| {
        let statistics = fs::read_to_string(thread.ok()?.path().join("schedstat")).ok()?;
        statistics.split(' ').next()?.parse().ok().map(Duration::from_nanos)
    };
    fs::read_dir(format!("/proc/{process}/task")).ok()?.map(of_thread).sum()
}

fn report(name: &str, times: &[Duration]) {
    let mut sorted = times.to_vec();
    sorted.sort();
    let at = |percent: usize| sorted[(sorted.len() * percent).div_ceil(100) - 1].as_secs_f64() * 1000.0;
    println!("{name:<46}{:>8}{:>7.1} ms{:>7.1} ms{:>7.1} ms", sorted.len(), at(50), at(99), at(100));
}
