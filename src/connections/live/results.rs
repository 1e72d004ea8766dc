//! The results of live tests, kept under the git directory. They hold no secret.

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Stage, TestReport, TestTarget};
use crate::connections::{Definition, DefinitionPlace};
use crate::private_file;

const FILE: &str = "connection-tests.json";
const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct ResultsFile {
    version: u32,
    #[serde(default)]
    results: Vec<StoredTest>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredTest {
    pub id: String,
    /// Seconds since 1970.
    pub time: u64,
    pub report: TestReport,
    /// Whether a running Airflow had the connection in the provider's form, if that is where it was read.
    pub switched_in_airflow: Option<bool>,
    identity: String,
    /// Whether the definition was in the repository, so that the result lapses when that changes.
    is_of_file: bool,
    present_port: Option<u16>,
    /// The port that the definition needs, where the test has shown it.
    http_port: Option<u16>,
}

impl StoredTest {
    fn new(target: &TestTarget, report: &TestReport) -> Self {
        let origin = &target.origin;
        let found = report.passed(Stage::Http).then_some(report.port).or(report.named_port);
        Self {
            id: target.id.clone(),
            time: SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_secs()),
            report: TestReport {
                default_database: report.default_database.clone().filter(|_| target.login == origin.login),
                ..report.clone()
            },
            switched_in_airflow: origin.switched_in_airflow,
            identity: origin.identity.clone(),
            is_of_file: matches!(&target.place, Some(DefinitionPlace::File { .. }))
                && origin.switched_in_airflow.is_none(),
            present_port: origin.present_port,
            http_port: found.filter(|_| target.host == origin.host).or(origin.http_port),
        }
    }

    pub fn passed(&self, stage: Stage) -> bool {
        self.report.passed(stage)
    }

    fn is_about(&self, identity: &str, port: Option<u16>) -> bool {
        self.identity == identity && (port.is_none() || port == self.present_port || port == self.http_port)
    }

    /// The HTTP port that this test found for a definition that now has `port`.
    pub(in crate::connections) fn http_port_for(&self, id: &str, identity: &str, port: Option<u16>) -> Option<u16> {
        let is_shown = self.passed(Stage::Http) || self.report.named_port.is_some();
        self.http_port.filter(|_| is_shown && self.id == id && port.is_some() && self.is_about(identity, port))
    }

    /// The default database of the login, as this test found it for a definition with no schema.
    pub(in crate::connections) fn database_for(&self, id: &str, identity: &str, port: Option<u16>) -> Option<&str> {
        self.report.default_database.as_deref().filter(|_| self.id == id && self.is_about(identity, port))
    }

    pub(in crate::connections) fn applies_to(&self, definitions: &[Definition]) -> bool {
        let is_tested = |definition: &Definition| self.is_about(&definition.identity, definition.present_port);
        !self.is_of_file || definitions.is_empty() || definitions.iter().any(is_tested)
    }
}

fn read(state_dir: &Path) -> Option<ResultsFile> {
    serde_json::from_slice(&fs::read(state_dir.join(FILE)).ok()?).ok()
}

/// Results that cannot be read count as none: a test can always be run again.
pub(in crate::connections) fn load(state_dir: &Path) -> Vec<StoredTest> {
    read(state_dir).filter(|file| file.version == FORMAT_VERSION).map(|file| file.results).unwrap_or_default()
}

/// Keeps each report in place of an earlier one for the same definition. Scan again to see the steps change.
pub fn store(state_dir: &Path, targets: &[TestTarget], reports: &[TestReport]) -> Result<()> {
    let mut results = load(state_dir);
    let tested: Vec<_> = targets.iter().zip(reports).map(|(target, report)| StoredTest::new(target, report)).collect();
    for new in &tested {
        let is_same_source = |old: &StoredTest| {
            old.id == new.id
                && old.is_of_file == new.is_of_file
                && old.switched_in_airflow.is_some() == new.switched_in_airflow.is_some()
        };
        results
            .retain(|old| !(is_same_source(old) && (!new.is_of_file || old.is_about(&new.identity, new.present_port))));
    }
    results.extend(tested);
    save(state_dir, results)
}

/// Records that a push or its rollback has changed these connections in Airflow.
pub fn note_switched_in_airflow(state_dir: &Path, ids: &[String], is_switched: bool) -> Result<()> {
    let mut results = load(state_dir);
    for result in results.iter_mut().filter(|result| ids.contains(&result.id)) {
        result.switched_in_airflow = result.switched_in_airflow.and(Some(is_switched));
    }
    save(state_dir, results)
}

fn save(state_dir: &Path, results: Vec<StoredTest>) -> Result<()> {
    let is_newer = read(state_dir).is_some_and(|file| file.version > FORMAT_VERSION);
    ensure!(!is_newer, "{} is from a newer clickshift: upgrade, or delete it", state_dir.join(FILE).display());
    let json = serde_json::to_string_pretty(&ResultsFile { version: FORMAT_VERSION, results })?;
    private_file::write(&state_dir.join(FILE), &json).context("cannot keep the test results")
}
