//! The folders that a compose file, a Dockerfile or a deploy script puts into Airflow's DAGs folder.

use super::packages::{Packages, below};
use crate::formats::{DataNode, Text, dockerfile, shell};
use crate::workspace::{FileKind, Workspace, file_name, folder_of};

/// Commands that copy the contents of one folder into another.
const SYNC_COMMANDS: [[&str; 2]; 2] = [["s3", "sync"], ["gsutil", "rsync"]];

/// Gives the source and the target of each copy that a file describes.
type CopyReader<'r> = &'r dyn Fn(&Text) -> Vec<(String, String)>;

pub fn packages(workspace: &Workspace) -> Packages {
    let mut packages = Packages::new();
    for path in workspace.files() {
        let (name, folder) = (file_name(path), folder_of(path));
        // Sources are relative to a compose file, and to the top of the repository in what runs from there.
        // An image is built from either.
        let mounts = |_: &Text| mounts(&workspace.yaml(path).unwrap_or_default());
        let (bases, read): (_, CopyReader) = match folder {
            _ if name.contains("compose") && name.ends_with("ml") => ([folder; 2], &mounts),
            _ if FileKind::of(path) == FileKind::Dockerfile => ([folder, ""], &copies),
            "" if matches!(name, "Makefile" | ".gitlab-ci.yml" | "bitbucket-pipelines.yml") => ([""; 2], &syncs),
            ".github/workflows" => ([""; 2], &syncs),
            _ => continue,
        };
        let Some(text) = workspace.text(path).ok().filter(|text| text.contains("dags")) else { continue };
        for (source, target) in read(&Text::file(text)) {
            let mut sources = bases.iter().map(|base| below(base, &source));
            if let Some((source, package)) =
                sources.find(|it| workspace.root().join(it).is_dir()).zip(package_at(&target))
            {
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

/// As in `- ./pipelines:/opt/airflow/dags:ro`, or with `source` and `target`.
fn mounts(documents: &[DataNode]) -> Vec<(String, String)> {
    let mount = |volume: &DataNode| {
        let (source, target) = match volume.scalar() {
            Some(short) => {
                short.rsplit_once(":/").map(|(source, rest)| (source, rest.split(':').next().unwrap_or(rest)))?
            }
            None => (&**volume.text_of("source")?, &**volume.text_of("target")?),
        };
        // Airflow's own compose file opens each source with `${AIRFLOW_PROJ_DIR:-.}`.
        let from_here = source.split_once(":-.}").map(|(_, rest)| rest).or(source.strip_prefix("${PWD}"));
        Some((from_here.or(source.starts_with('.').then_some(source))?.to_owned(), target.to_owned()))
    };
    let lists = documents.iter().flat_map(DataNode::descendants).filter_map(|node| node.get("volumes"));
    lists.flat_map(DataNode::items).filter_map(mount).collect()
}

/// As in `COPY --chown=airflow pipelines/ /opt/airflow/dags/`, or with the two in a JSON list.
fn copies(text: &Text) -> Vec<(String, String)> {
    let copy = |instruction: dockerfile::DockerInstruction| {
        let is_copy = matches!(&*instruction.keyword, "COPY" | "ADD") && !instruction.arguments.contains("--from");
        let [source, target] = operands(&instruction.arguments).try_into().ok().filter(|_| is_copy)?;
        Some((source, target))
    };
    dockerfile::instructions(text).into_iter().filter_map(copy).collect()
}

/// As in `aws s3 sync pipelines s3://bucket/dags --delete`.
fn syncs(script: &Text) -> Vec<(String, String)> {
    let changes_folder = script.contains("working-directory") || script.split_whitespace().any(|word| word == "cd");
    let sync = |line: &str| {
        let words = operands(&Text::file(line));
        let command = words.windows(4).find(|run| SYNC_COMMANDS.iter().any(|command| run[..2] == *command))?;
        Some((command[2].clone(), command[3].clone()))
    };
    script.lines().filter(|line| !changes_folder && !line.trim_start().starts_with('#')).filter_map(sync).collect()
}

/// The words that are not options.
fn operands(text: &Text) -> Vec<String> {
    let words = shell::words(text).into_iter().map(|word| word.value.trim_matches(['[', ']', ',']).to_owned());
    words.filter(|word| !word.is_empty() && !word.starts_with('-')).collect()
}
