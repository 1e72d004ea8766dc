//! Answers questions from the user's own servers, and says what their logs show of the deploy.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{CONFIG_FILE, Migration};
use crate::connections::live::{Server, TestTarget, Traffic};
use crate::question::{Check, Probe, Question};
use crate::sql::{Column, Likeness};
use crate::uses::ConnectionId;
use crate::wording::count;

/// For each server. What is past it stays open for the next run.
const MAX_DESCRIBED: usize = 500;
/// How far back the log is read unless the user says otherwise: a daily DAG has run by then.
pub const DEFAULT_HOURS: u32 = 24;

/// A connection whose test has passed, at the port that answered.
pub type Reached = (TestTarget, u16);

pub struct Evidence {
    /// `None` where no server could tell.
    pub answers: BTreeMap<Question, Option<ServerAnswer>>,
    /// By connection. An error says why the log is no answer.
    pub traffic: Vec<(String, Result<Traffic, String>)>,
    hours: u32,
}

#[derive(Clone)]
pub struct ServerAnswer {
    pub is_yes: bool,
    /// The connection whose server gave it.
    pub connection: String,
}

/// Asks one server each thing once.
struct Witness<'a> {
    id: &'a str,
    server: Server<'a>,
    is_in_utc: Option<bool>,
    described: BTreeMap<(String, Option<String>), Option<Vec<Column>>>,
}

impl Migration {
    /// Blocks while it asks, and then records the answers in `clickshift.toml`. Nothing is committed.
    pub fn ask_servers(&self, reached: &[Reached], hours: u32) -> Result<Evidence> {
        let mut witnesses: Vec<_> = reached.iter().map(Witness::new).collect();
        let mut heard = BTreeMap::<&Question, Vec<Option<ServerAnswer>>>::new();
        for finding in &self.findings {
            let usage = &finding.usage;
            for probe in &usage.probes {
                heard.entry(&probe.question).or_default().extend(self.put(probe, &mut witnesses));
            }
        }
        // One no is enough. A yes must hold for every use that asks, on every server that it runs on.
        let verdict = |all: Vec<Option<ServerAnswer>>| {
            let no = all.iter().flatten().find(|answer| !answer.is_yes).cloned();
            no.or_else(|| all.into_iter().collect::<Option<Vec<_>>>()?.pop())
        };
        let is_servers = |(question, _): &(&Question, _)| question.topic.is_known_to_server();
        let answers: BTreeMap<_, _> =
            heard.into_iter().filter(is_servers).map(|(question, all)| (question.clone(), verdict(all))).collect();
        let settled = answers.iter().filter_map(|(question, answer)| Some((question, answer.as_ref()?)));
        let entry = |(question, answer): (&Question, &ServerAnswer)| {
            (question.id(), answer.is_yes, format!("asked of the server of {}", answer.connection))
        };
        let entries: Vec<_> = settled.map(entry).collect();
        if !entries.is_empty() {
            self.workspace.write(&[self.config.answering(&entries)])?;
        }
        let traffic = witnesses.iter().map(|it| (it.id.to_owned(), it.server.traffic(hours))).collect();
        Ok(Evidence { answers, traffic, hours })
    }

    /// What each server behind the probe's connections says, and a `None` for each connection that has none here.
    fn put(&self, probe: &Probe, witnesses: &mut [Witness]) -> Vec<Option<ServerAnswer>> {
        let mut answers = Vec::from_iter(probe.connections.is_empty().then_some(None));
        for connection in &probe.connections {
            let serves = |id: &str| match connection {
                ConnectionId::Named(named) => self.definitions.connection(id).is_some_and(|it| it.answers_to(named)),
                ConnectionId::Unknown => false,
            };
            let said: Vec<_> = witnesses.iter_mut().filter(|it| serves(it.id)).map(|it| it.answer(probe)).collect();
            answers.extend(if said.is_empty() { vec![None] } else { said });
        }
        answers
    }
}

impl<'a> Witness<'a> {
    fn new((target, port): &'a Reached) -> Self {
        let server = Server::new(target, *port);
        let is_in_utc = server.time_zone().ok().map(|zone| ["UTC", "Etc/UTC"].contains(&&*zone));
        Self { id: &target.id, server, is_in_utc, described: BTreeMap::new() }
    }

    fn answer(&mut self, probe: &Probe) -> Option<ServerAnswer> {
        let is_yes = probe.checks.iter().find_map(|check| self.check(check, probe.database.as_deref()))?;
        Some(ServerAnswer { is_yes, connection: self.id.to_owned() })
    }

    fn check(&mut self, check: &Check, database: Option<&str>) -> Option<bool> {
        let (types, judge): (_, fn(&str) -> Likeness) = match check {
            Check::TimeZone => return self.is_in_utc,
            Check::Query { has_subquery: true, .. } if !self.server.takes_limits => return None,
            Check::Query { sql, position, width, .. } => {
                let columns = self.describe(format!("(\n{sql}\n)"), database)?;
                let own = columns.get(*position..=*position).filter(|_| columns.len() == *width);
                (own.unwrap_or(&columns).to_vec(), Likeness::of_type)
            }
            Check::Column { table, name, is_written } => {
                let mut columns = self.describe(table.clone(), database)?;
                columns.retain(|(other, _)| name == "*" || other == name);
                (columns, if *is_written { Likeness::of_inserted_type } else { Likeness::of_type })
            }
        };
        match types.iter().map(|(_, kind)| judge(kind)).max()? {
            Likeness::Same => Some(true),
            Likeness::ServerTime => self.is_in_utc,
            // For these, it is the values that decide.
            Likeness::Unknown if matches!(check, Check::Column { is_written: true, .. }) => None,
            Likeness::Decimal | Likeness::Unknown | Likeness::Different => Some(false),
        }
    }

    fn describe(&mut self, subject: String, database: Option<&str>) -> Option<Vec<Column>> {
        let may_ask = self.described.len() < MAX_DESCRIBED;
        let ask = |(subject, _): &(String, _)| may_ask.then(|| self.server.describe(subject, database).ok())?;
        self.described.entry((subject, database.map(str::to_owned))).or_insert_with_key(ask).clone()
    }
}

impl Evidence {
    /// Whether each log shows that the plugin's work has ended, and that nothing fails without it.
    pub fn shows_clean_cutover(&self) -> bool {
        let is_clean = |traffic: &Traffic| traffic.native == 0 && traffic.failed_over_http == 0;
        self.traffic.iter().all(|(_, traffic)| traffic.as_ref().is_ok_and(is_clean))
    }

    /// One sentence on the answers, and one on each log.
    pub fn summary(&self) -> Vec<String> {
        let said = |wanted| self.answers.values().filter(|it| it.as_ref().map(|it| it.is_yes) == wanted).count();
        let answers = match [Some(true), Some(false), None].map(said) {
            [0, 0, 0] => "No question here is one that a server can answer.".to_owned(),
            [0, 0, open] => format!("The servers could not answer {}.", count(open, "question")),
            [yes, no, open] => {
                format!("Answered: {yes} yes, {no} no, {open} left open. The answers are in {CONFIG_FILE}.")
            }
        };
        let period = count(self.hours as usize, "hour");
        let of_log = |(id, traffic): &(String, Result<Traffic, String>)| match traffic {
            Ok(traffic) => format!("`{id}`, in the last {period}: {}", describe(traffic)),
            Err(reason) => format!("`{id}`, in the last {period}: no answer, since {reason}."),
        };
        [answers].into_iter().chain(self.traffic.iter().map(of_log)).collect()
    }
}

fn describe(Traffic { native, last_native, http, failed_over_http, errors }: &Traffic) -> String {
    let native = match last_native {
        Some(time) => format!("{native} came natively, the last at {time} UTC"),
        None => "none came natively".to_owned(),
    };
    let errors = if errors.is_empty() { String::new() } else { format!(" ({errors})") };
    format!("of its login's queries {native}; {http} came over HTTP, and {failed_over_http} of those failed{errors}.")
}
