//! The folders that a compose file, a Dockerfile or a deploy script puts into Airflow's DAGs folder.

use super::{Packages, below};
use crate::workspace::{Workspace, file_name, folder_of};

/// Commands that copy the contents of one folder into another.
const SYNC_COMMANDS: [[&str; 2]; 2] = [["s3", "sync"], ["gsutil", "rsync"]];

/// Gives the source and the target of each copy that a file describes.
type Reader = fn(&str) -> Vec<(&str, &str)>;

pub fn packages(workspace: &Workspace) -> Packages {
    let mut packages = Packages::new();
    for path in workspace.files() {
        let (name, folder) = (file_name(path), folder_of(path));
        // Sources are relative to a compose file, and to the top of the repository in what runs from there.
        let (base, read): (_, Reader) = match folder {
            _ if name.contains("compose") && name.ends_with("ml") => (folder, mounts),
            "" if name == "Dockerfile" => ("", copies),
            "" if matches!(name, "Makefile" | ".gitlab-ci.yml" | "bitbucket-pipelines.yml") => ("", syncs),
            ".github/workflows" => ("", syncs),
            _ => continue,
        };
        for (source, target) in read(&workspace.text(path).unwrap_or_default()) {
            let source = below(base, source);
            if let Some(package) = package_at(target).filter(|_| workspace.root().join(&source).is_dir()) {
                // Of two deployments, the one that needs no package is the likelier to be production's.
                let known = packages.entry(source).or_insert_with(|| package.clone());
                *known = package.min(known.clone());
            }
        }
    }
    packages
}

/// What a folder at `target` is to Airflow, if it is the DAGs folder or one below it that can be imported.
fn package_at(target: &str) -> Option<String> {
    let mut names = target.split('/').filter(|name| !name.is_empty()).skip_while(|name| *name != "dags");
    names.next()?;
    let is_identifier = |name: &str| {
        !name.starts_with(char::is_numeric)
            && name.chars().all(|character| character.is_alphanumeric() || character == '_')
    };
    names.map(|name| is_identifier(name).then(|| format!("{name}."))).collect()
}

/// As in `- ./pipelines:/opt/airflow/dags:ro`.
fn mounts(compose: &str) -> Vec<(&str, &str)> {
    let items = compose.lines().filter_map(|line| line.trim().strip_prefix("- ")?.split_whitespace().next());
    let mounts = items.filter_map(|item| item.trim_matches(['"', '\'']).split_once(":/"));
    let relative = mounts.filter_map(|(source, target)| {
        // Airflow's own compose file opens each source with `${AIRFLOW_PROJ_DIR:-.}`.
        let source = source.split_once(":-.}").map(|(_, rest)| rest).or(source.starts_with('.').then_some(source))?;
        Some((source, target.split(':').next()?))
    });
    relative.collect()
}

/// As in `COPY --chown=airflow pipelines/ /opt/airflow/dags/`.
fn copies(dockerfile: &str) -> Vec<(&str, &str)> {
    let copy = |line| match operands(line)[..] {
        ["COPY" | "ADD", source, target] => Some((source, target)),
        _ => None,
    };
    dockerfile.lines().filter(|line| !line.contains("--from")).filter_map(copy).collect()
}

/// As in `aws s3 sync pipelines s3://bucket/dags --delete`.
fn syncs(script: &str) -> Vec<(&str, &str)> {
    let changes_folder = script.contains("working-directory") || script.split_whitespace().any(|word| word == "cd");
    let sync = |line| {
        let words = operands(line);
        let command = words.windows(4).find(|run| SYNC_COMMANDS.iter().any(|command| run.starts_with(command)))?;
        Some((command[2], command[3]))
    };
    script.lines().filter(|line| !changes_folder && !line.trim_start().starts_with('#')).filter_map(sync).collect()
}

/// The words of a line that are not options.
fn operands(line: &str) -> Vec<&str> {
    line.split_whitespace().filter(|word| !word.starts_with('-')).map(|word| word.trim_matches(['"', '\''])).collect()
}
