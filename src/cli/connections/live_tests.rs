//! Live tests for `test` and `push`: what each aims at, and how it is shown.

use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::{Value, json};

use super::{ConnectionReading, Output};
use crate::cli::progress;
use crate::connections::live::{self, Stage, TestReport, TestTarget};
use crate::connections::neighbours::Neighbour;
use crate::connections::{Connection, Definition};
use crate::secrets::Secret;

/// How this machine gets to the server.
#[derive(Args)]
pub(super) struct Reach {
    /// Connect to this host in place of the connection's own, for one connection
    #[arg(long)]
    pub host: Option<String>,
    /// How long all tests together may take
    #[arg(long, value_name = "SECONDS", default_value_t = live::DEFAULT_TIMEOUT.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,
}

/// One thing to test, and later how that went.
pub(super) struct LiveTest {
    pub name: String,
    source: String,
    /// Or why there is nothing to connect to.
    pub target: Result<TestTarget, String>,
    pub report: Option<TestReport>,
    is_neighbour: bool,
}

/// Tests all that can be tested at once, and keeps the results for the checklist.
pub(super) fn run_tests(tests: &mut [LiveTest], reach: &Reach, reading: &ConnectionReading) -> Result<()> {
    let is_alone = reading.scan.connections.len() == 1;
    ensure!(is_alone || reach.host.is_none(), "--host is for one connection: name it with --id");
    for target in tests.iter_mut().filter_map(|test| test.target.as_mut().ok()) {
        if let Some(host) = &reach.host {
            (target.host, target.detour) = (host.clone(), None);
            target.port = reading.source.port.unwrap_or(target.port);
        }
        // One password for all would be sent to servers that it does not belong to.
        let general = || std::env::var("CLICKHOUSE_PASSWORD").ok().filter(|_| is_alone);
        if let Some(password) =
            std::env::var(live::password_variable(&target.id)).ok().or_else(general).filter(|_| target.lacks_password)
        {
            (target.password, target.lacks_password) = (Secret::new(password), false);
        }
    }
    let mut testable: Vec<_> = tests.iter_mut().filter(|test| test.target.is_ok()).collect();
    testable.sort_by_key(|test| test.is_neighbour);
    let targets: Vec<_> = testable.iter().filter_map(|test| test.target.clone().ok()).collect();
    let reports = progress::during("Testing", |_| live::test(&targets, Duration::from_secs(reach.timeout), &|_, _| {}));
    let own = testable.partition_point(|test| !test.is_neighbour);
    if let Some(state_dir) = reading.state_dir().filter(|_| own > 0) {
        live::store(state_dir, &targets[..own], &reports[..own])?;
    }
    testable.into_iter().zip(reports).for_each(|(test, report)| test.report = Some(report));
    Ok(())
}

impl LiveTest {
    fn new(name: &str, source: String, target: Result<TestTarget, String>) -> Self {
        Self { name: name.to_owned(), source, target, report: None, is_neighbour: false }
    }

    pub fn of(connection: &Connection, definition: &Definition) -> Self {
        Self::new(&connection.id, definition.place.to_string(), definition.target.clone())
    }

    /// One for each definition. An example counts only where there is no other.
    pub fn of_each_connection(reach: &Reach, reading: &ConnectionReading) -> Vec<Self> {
        let mut tests = Vec::new();
        for connection in &reading.scan.connections {
            let real = connection.definitions.iter().filter(|definition| !definition.is_example());
            let known = tests.len();
            tests.extend(real.map(|definition| Self::of(connection, definition)));
            if tests.len() == known {
                let example = connection.definitions.first().map(|definition| Self::of(connection, definition));
                tests.push(example.unwrap_or_else(|| Self::entered(connection, reach, reading)));
            }
        }
        tests
    }

    /// `None` for one that has no HTTP endpoint of its own.
    pub fn of_neighbour(neighbour: &Neighbour) -> Option<Self> {
        let source = format!("{}:{}", neighbour.path, neighbour.line);
        Some(Self { is_neighbour: true, ..Self::new(neighbour.tool.name(), source, neighbour.target.clone()?) })
    }

    /// A connection that nothing defines is made up of `--host` and the variables of its ready command.
    fn entered(connection: &Connection, reach: &Reach, reading: &ConnectionReading) -> Self {
        let target = reach.host.as_ref().map(|host| {
            let mut target = TestTarget::new(&connection.id, host);
            target.login = std::env::var("CLICKHOUSE_USER").unwrap_or(target.login);
            target.database = std::env::var("CLICKHOUSE_DATABASE").unwrap_or(target.database);
            target.lacks_password = true;
            target
        });
        let options = if reading.source.from.is_some() { "--id and --host" } else { "--from, or --id and --host" };
        let target = target
            .ok_or_else(|| format!("there is nothing to connect to: add {options}.\n{}", reading.advice(connection)));
        Self::new(&connection.id, "no definition".to_owned(), target)
    }

    pub fn passed(&self) -> bool {
        self.report.as_ref().is_some_and(|report| report.passed(Stage::Version))
    }

    pub fn print(&self, out: &mut Output) -> Result<()> {
        let address = self.report.as_ref().map(|report| format!(" at {}:{}", report.host, report.port));
        out.heading(&format!("{} ({}){}", self.name, self.source, address.unwrap_or_default()))?;
        if let Err(reason) = &self.target {
            out.lines("  ", &format!("not tested: {reason}"))?;
        }
        for live::StageResult { stage, detail, fix } in self.report.iter().flat_map(|report| &report.outcomes) {
            out.lines(
                "  ",
                &format!("{:<6} {:<8} {detail}", if fix.is_some() { "FAILED" } else { "ok" }, stage.title()),
            )?;
            fix.iter().try_for_each(|fix| out.lines(&" ".repeat(18), fix))?;
        }
        Ok(())
    }

    pub fn to_json(&self) -> Value {
        let stage = |live::StageResult { stage, detail, fix }: &live::StageResult| json!({"stage": stage, "passed": fix.is_none(), "detail": detail, "fix": fix});
        json!({
            "id": self.name,
            "source": self.source,
            "neighbour": self.is_neighbour,
            "passed": self.passed(),
            "host": self.report.as_ref().map(|report| &report.host),
            "port": self.report.as_ref().map(|report| report.port),
            "stages": self.report.iter().flat_map(|report| &report.outcomes).map(stage).collect::<Vec<_>>(),
            "not_tested": self.target.as_ref().err(),
        })
    }
}
