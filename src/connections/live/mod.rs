//! Tests connections from this machine, stage by stage, as the provider would open them. It only reads.

mod probe;
mod queries;
mod reading;
mod results;
mod route;
mod tables;
mod target;
mod tls;
mod verifier;

use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use reading::{Server, Traffic};
pub(super) use results::load;
pub use results::{StoredTest, note_switched_in_airflow, store};
pub(super) use route::proxy_variable;
pub use tables::{SampledTable, tables};
pub use target::{TestTarget, password_variable};
pub(super) use tls::client_config;

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

/// What every report has to say of itself.
pub const CAVEAT: &str = "The test ran from this machine, not from an Airflow worker, whose network may differ.";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Dns,
    Tcp,
    Tls,
    Http,
    Login,
    Database,
    Settings,
    Version,
}

impl Stage {
    pub const ALL: [Self; 8] =
        [Self::Dns, Self::Tcp, Self::Tls, Self::Http, Self::Login, Self::Database, Self::Settings, Self::Version];

    pub fn title(self) -> &'static str {
        ["DNS", "TCP", "TLS", "HTTP", "login", "database", "settings", "version"][self as usize]
    }
}

/// How one stage went. Its texts hold no secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StageResult {
    pub stage: Stage,
    /// What was found, or the cause of the failure.
    pub detail: String,
    /// What to do about it. Only a failure has one, and it is the last outcome of its report.
    pub fix: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TestReport {
    pub host: String,
    /// The port that was tested last, which is not the target's if the server named another.
    pub port: u16,
    pub outcomes: Vec<StageResult>,
    /// The HTTP port that the server named when it was reached on its native one.
    pub named_port: Option<u16>,
    /// Where the login's queries go when a connection names no database.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default_database: Option<String>,
    /// It stopped at the login only for want of the password, which Airflow does not give out.
    #[serde(skip)]
    pub lacked_password: bool,
}

impl TestReport {
    /// For a test that has only begun.
    pub fn begin(target: &TestTarget) -> Self {
        Self {
            host: target.host.clone(),
            port: target.port,
            outcomes: Vec::new(),
            named_port: None,
            default_database: None,
            lacked_password: false,
        }
    }

    /// A stage that comes again takes the place of itself and of those after it.
    pub fn record(&mut self, outcome: StageResult) {
        self.outcomes.retain(|earlier| earlier.stage < outcome.stage);
        self.outcomes.push(outcome);
    }

    pub fn failure(&self) -> Option<&StageResult> {
        self.outcomes.iter().find(|outcome| outcome.fix.is_some())
    }

    pub fn passed(&self, stage: Stage) -> bool {
        self.outcomes.iter().any(|outcome| outcome.stage == stage && outcome.fix.is_none())
    }
}

/// Tests all targets at once and returns their reports in order, within `timeout`.
///
/// It blocks, so an interface calls it on a thread of its own. `on_outcome` gets the index of a target and each
/// stage as it ends; when a test follows the server to another port, its stages come again.
pub fn test(
    targets: &[TestTarget],
    timeout: Duration,
    on_outcome: &(dyn Fn(usize, &StageResult) + Sync),
) -> Vec<TestReport> {
    std::thread::scope(|scope| {
        let start =
            |(index, target)| scope.spawn(move || test_one(target, timeout, &|outcome| on_outcome(index, outcome)));
        let threads: Vec<_> = targets.iter().enumerate().map(start).collect();
        threads.into_iter().map(|thread| thread.join().expect("a test does not panic")).collect()
    })
}

fn test_one(target: &TestTarget, timeout: Duration, on_outcome: &dyn Fn(&StageResult)) -> TestReport {
    let mut run = RunningTest { target, report: TestReport::begin(target), stage: Stage::Dns, on_outcome };
    let failure = block_on(timeout, run.all_stages()).unwrap_or_else(|| {
        let fix = match run.stage {
            Stage::Dns => "Check this machine's name servers.",
            Stage::Tcp => {
                "Check the host, and that a firewall lets this port through; the native port may be open alone."
            }
            _ => "The port accepts connections and then stays silent: check the server's load and any proxy before it.",
        };
        Err(Failure::new(format!("timed out with no answer after {} s", timeout.as_secs_f32()), fix))
    });
    if let Err(Failure { cause, fix, lacked_password }) = failure {
        run.report.lacked_password = lacked_password;
        run.record(cause, Some(fix));
    }
    run.report
}

/// `None` on a timeout.
pub(super) fn block_on<T>(timeout: Duration, work: impl Future<Output = T>) -> Option<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().expect("a runtime can start");
    let result = runtime.block_on(async { tokio::time::timeout(timeout, work).await.ok() });
    // A name lookup that hangs must not be waited for.
    runtime.shutdown_background();
    result
}

/// An error with all its causes, where the telling one is.
pub(super) fn causes(error: &(dyn std::error::Error + 'static)) -> String {
    let mut messages: Vec<_> = anyhow::Chain::new(error).map(ToString::to_string).collect();
    messages.dedup();
    messages.join(": ")
}

struct Failure {
    cause: String,
    fix: String,
    lacked_password: bool,
}

impl Failure {
    fn new(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { cause: cause.into(), fix: fix.into(), lacked_password: false }
    }
}

/// One test under way.
struct RunningTest<'a> {
    target: &'a TestTarget,
    report: TestReport,
    stage: Stage,
    on_outcome: &'a dyn Fn(&StageResult),
}

impl RunningTest<'_> {
    async fn all_stages(&mut self) -> Result<(), Failure> {
        self.reach_http().await?;
        self.query_stages().await
    }

    fn pass(&mut self, detail: impl Into<String>) {
        self.record(detail.into(), None);
    }

    fn record(&mut self, detail: String, fix: Option<String>) {
        let detail = crate::secrets::mask(&detail).replace(char::is_control, " ");
        let outcome = StageResult { stage: self.stage, detail, fix };
        (self.on_outcome)(&outcome);
        self.report.record(outcome);
    }
}
