//! `clickshift demo`: a git repository made from the bundled files.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use git2::{IndexAddOption, Repository, RepositoryInitOptions, Signature};
use include_dir::{Dir, include_dir};

use super::{Outcome, Output};
use crate::migration::Options;

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/demo");

#[derive(clap::Args)]
pub struct DemoArguments {
    /// Only make the repository, in this new folder, and keep it
    #[arg(long, value_name = "FOLDER")]
    into: Option<PathBuf>,
}

pub fn run(arguments: &DemoArguments, options: &Options, out: &mut Output) -> Result<Outcome> {
    let Some(folder) = &arguments.into else {
        let folder = tempfile::Builder::new().prefix("clickshift-demo-").tempdir()?;
        create(folder.path())?;
        return super::open(folder.path().into(), options, out);
    };
    let shown = folder.display();
    ensure!(fs::read_dir(folder).map_or(true, |mut it| it.next().is_none()), "{shown} is not empty: name a new folder");
    create(folder).with_context(|| format!("cannot make the demo in {shown}"))?;
    out.lines("", &format!("The demo repository is in {shown}."))?;
    Ok(Outcome::Done)
}

fn create(folder: &Path) -> Result<()> {
    let repository =
        Repository::init_opts(folder, RepositoryInitOptions::new().initial_head("main")?.external_template(false))?;
    FILES.extract(folder)?;
    // The demo must commit on any machine, without the user's identity, key or hooks.
    let (name, email, mut config) = ("clickshift demo", "demo@example.com", repository.config()?);
    let settings =
        [("user.name", name), ("user.email", email), ("commit.gpgsign", "false"), ("core.hooksPath", ".git/hooks")];
    settings.iter().try_for_each(|(key, value)| config.set_str(key, value))?;
    let mut index = repository.index()?;
    index.add_all(["*"], IndexAddOption::FORCE, None)?;
    index.write()?;
    let (tree, author) = (repository.find_tree(index.write_tree()?)?, Signature::now(name, email)?);
    repository.commit(Some("HEAD"), &author, &author, "Add the DAGs", &tree, &[])?;
    Ok(())
}
