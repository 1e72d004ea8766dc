//! Steps 1 and 12 on every kind of dependency file.

mod formats;
mod removal;
mod resolving;
mod versions;

use clickshift::dependencies::{self, DependencyScan};
use clickshift::splice;
use clickshift::uses::{Use, Verdict, net_splices};
use clickshift::workspace::Workspace;

use crate::support::repo::Repo;

struct Scanned {
    workspace: Workspace,
    scan: DependencyScan,
    _repo: Repo,
}

/// Spells out the names that stand in capitals, to keep the samples short.
fn spelled(text: &str) -> String {
    text.replace("PLUGIN", "airflow-clickhouse-plugin")
        .replace("PROVIDER", "apache-airflow-providers-clickhousedb")
        .replace("CONNECT", "clickhouse-connect")
        .replace("DRIVER", "clickhouse-driver")
}

impl Scanned {
    fn new(files: &[(&str, &str)]) -> Self {
        let repo = Repo::with(&[]);
        files.iter().for_each(|(path, text)| repo.write(path, spelled(text)));
        Self::of(repo)
    }

    fn of(repo: Repo) -> Self {
        let workspace = Workspace::open(repo.path()).unwrap();
        Self { scan: dependencies::scan(&workspace, &Default::default(), false), workspace, _repo: repo }
    }

    fn uninstall(&self) -> Vec<Use> {
        self.scan.uninstall(&self.workspace, &[])
    }

    fn both_steps(&self) -> Vec<Use> {
        [self.scan.install(), self.uninstall()].concat()
    }

    fn after(&self, path: &str, uses: &[Use]) -> String {
        let edits = uses.iter().filter_map(|usage| usage.verdict.rewrite()).flat_map(|rewrite| &rewrite.edits);
        let splices = net_splices(edits.filter(|edit| edit.path == path).map(|edit| &edit.action));
        splice::apply(&self.workspace.text(path).unwrap(), splices).unwrap()
    }

    /// `path:line: message recipe` for each use that is left to the user.
    fn manual(&self) -> Vec<String> {
        let describe = |usage: Use| match usage.verdict {
            Verdict::Manual { recipe } => Some(format!("{}:{}: {} {recipe}", usage.path, usage.line, usage.message)),
            _ => None,
        };
        self.both_steps().into_iter().filter_map(describe).collect()
    }
}
