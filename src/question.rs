//! What the source of a repository cannot show about its code, and the user can say.
//!
//! Each topic has a page under `assets/questions`: `# Title`, then the explanation in Markdown.

use std::collections::BTreeSet;

use crate::uses::{Assumption, ConnectionId};

/// The subject of a question about a part of some SQL that has no name in the code.
pub const UNNAMED_SQL: &str = "sql";

macro_rules! topics {
    ($($variant:ident = $id:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Topic { $($variant,)* }

        impl Topic {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn id(self) -> &'static str {
                match self { $(Self::$variant => $id,)* }
            }

            fn page(self) -> &'static str {
                match self { $(Self::$variant => include_str!(concat!("../assets/questions/", $id, ".md")),)* }
            }
        }
    };
}

topics! {
    SqlText = "sql-text",
    Percent = "percent",
    DatabaseName = "database-name",
    ParameterTypes = "parameter-types",
    ResultTypes = "result-types",
    Decimals = "decimals",
    ServerZone = "server-zone",
    RowTypes = "row-types",
    InsertColumns = "insert-columns",
    DataFrame = "dataframe",
    KilledWrite = "killed-write",
    ErrorText = "error-text",
    DagsFolder = "dags-folder",
    Totals = "totals",
    MovedByHand = "moved-by-hand",
}

impl Topic {
    /// The topic that a question's id opens with.
    pub fn of_id(id: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|topic| id.split(':').next() == Some(topic.id()))
    }

    pub fn title(self) -> &'static str {
        self.page().lines().next().unwrap_or_default().trim_start_matches("# ")
    }

    pub fn is_known_to_server(self) -> bool {
        matches!(self, Self::ResultTypes | Self::ServerZone | Self::InsertColumns)
    }

    pub fn explanation(self) -> &'static str {
        self.page().split_once('\n').unwrap_or_default().1.trim()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Question {
    pub topic: Topic,
    /// The file that it is about. It is empty for a question about the database, which holds for all files.
    pub path: String,
    /// The name of the value, column or table. It is never SQL or data.
    pub subject: String,
}

impl Question {
    pub fn in_file(topic: Topic, path: &str, subject: &str) -> Self {
        Self { topic, path: path.to_owned(), subject: subject.to_owned() }
    }

    pub fn in_database(topic: Topic, subject: &str) -> Self {
        Self::in_file(topic, "", subject)
    }

    /// The question that `id` stands for, in a repository of which `is_file` knows the paths.
    pub fn of_id(id: &str, is_file: impl Fn(&str) -> bool) -> Option<Self> {
        let (topic, rest) = (Topic::of_id(id)?, id.split_once(':').map_or("", |(_, rest)| rest));
        let mut ends = rest.match_indices(':').map(|(at, _)| at).chain([rest.len()]);
        let (path, subject) = rest.split_at(ends.find(|&end| is_file(&rest[..end])).unwrap_or(0));
        Some(Self::in_file(topic, path, subject.trim_start_matches(':')))
    }

    /// What `--assume` takes. It holds no line number, so it survives edits.
    pub fn id(&self) -> String {
        [self.topic.id(), &self.path, &self.subject]
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join(":")
    }

    /// Yes means that the rewrite is right.
    pub fn text(&self) -> String {
        let Self { path, subject, .. } = self;
        let it = if path.is_empty() { format!("`{subject}`") } else { format!("`{subject}` in {path}") };
        let ordinary = "That means no `%%`, not even in its data, and no `FORMAT`, `USE`, `SET`, `WITH TOTALS`, \
                        `ON CLUSTER` or source such as `s3()`. A list of statements must also never be empty, nor its result be read.";
        match self.topic {
            Topic::SqlText if subject == UNNAMED_SQL => {
                format!("Is the SQL that {path} makes at run time always an ordinary statement? {ordinary}")
            }
            Topic::SqlText => format!("Is the SQL that comes from {it} always ordinary? {ordinary}"),
            Topic::Percent if subject == UNNAMED_SQL => {
                format!("Are the values that {path} puts into its SQL always free of `%%`?")
            }
            Topic::Percent => format!("Is the value of {it} always free of `%%`?"),
            Topic::DatabaseName => format!("Is the name of the database from {it} never empty?"),
            Topic::ParameterTypes => format!("Does {it} hold only numbers, text, dates and lists of those?"),
            Topic::ResultTypes => {
                format!(
                    "Does the column or result {it} hold only integers, floats, booleans, dates without a time, UUIDs, \
                     enums and UTF-8 text, and come from one query?"
                )
            }
            Topic::Decimals => format!("May the decimals of {it} keep their last zeros, as 1.50 for 1.5?"),
            Topic::ServerZone => "Is the time zone of your ClickHouse servers UTC?".to_owned(),
            Topic::RowTypes => {
                format!("Is {it} a list of tuples or lists, whose values already have their columns' types?")
            }
            Topic::InsertColumns => {
                format!("Does the table {it} take only numbers, text and dates up to the year 2149?")
            }
            Topic::DataFrame => {
                format!("May the DataFrame of {it} follow clickhouse-connect's rules for types and times?")
            }
            Topic::KilledWrite => format!(
                "If SQL in {path} writes from a `SELECT`, is it harmless that this runs on after its task is killed, even beside a retry?"
            ),
            Topic::ErrorText => format!("May {it} get ClickHouse's errors in other words, and of other classes?"),
            Topic::DagsFolder => {
                let it = if subject == "." { "the repository's top folder" } else { &it };
                format!(
                    "Is {it} your DAGs folder, or otherwise on Airflow's import path? clickhouse_calls.py goes there."
                )
            }
            Topic::MovedByHand => {
                format!("Should the code in {path} do what it says, where today that fails or is ignored?")
            }
            Topic::Totals => {
                format!("Is the `WITH TOTALS` in {path} never sent through the plugin? HTTP leaves its row out.")
            }
        }
    }
}

impl From<&Question> for Assumption {
    fn from(question: &Question) -> Self {
        Self { id: question.id(), question: question.text() }
    }
}

/// How a server can answer a question for one use. It is never shown or stored, since it may hold SQL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Probe {
    pub question: Question,
    /// Each would settle it, and the first that the server can make counts. With none, it stays open.
    pub checks: Vec<Check>,
    /// `None` stands for the connection's own.
    pub database: Option<String>,
    pub connections: BTreeSet<ConnectionId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Check {
    TimeZone,
    /// The column at `position`, if the result has `width` of them, or else all.
    Query {
        sql: String,
        has_subquery: bool,
        position: usize,
        width: usize,
    },
    /// `table` is quoted, and the name `*` stands for all columns.
    Column {
        table: String,
        name: String,
        is_written: bool,
    },
}

/// What the user or a server has said to the questions about plain forms.
#[derive(Clone, Debug, Default)]
pub struct Answers {
    pub all: bool,
    pub ids: BTreeSet<String>,
    /// A no overrules any yes.
    pub denied: BTreeSet<String>,
}

impl Answers {
    pub fn accept(&self, question: &Question) -> bool {
        self.all || self.ids.contains(question.topic.id()) || self.ids.contains(&question.id())
    }
}
