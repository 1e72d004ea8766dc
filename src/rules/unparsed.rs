//! Files that are never analysed, and may hold a use all the same: other formats, unreadable code, a vendored plugin.

use memchr::memmem;
use rayon::prelude::*;

use super::mention::{Mentions, RECIPE};
use super::plugin::{self, PACKAGE};
use super::repository::Repository;
use crate::uses::{ConnectionId, Use, Verdict};
use crate::workspace::{File, FileKind, Word, Workspace};
use crate::{rule, splice};

/// Of the files that are not Python: the uses, and the documents that only mention the plugin.
pub fn other_formats(workspace: &Workspace) -> (Vec<Use>, Mentions) {
    let naming = |is_wanted: fn(File) -> bool, names: &[&str]| -> Mentions {
        (workspace.each_file())
            .filter(|file| is_wanted(*file))
            .filter(|file| !plugin::is_vendored(file.path))
            .filter_map(|file| Some((file.path.to_owned(), first_line(workspace, file.path, names)?)))
            .collect()
    };
    let unexplained = |(path, line): (String, usize)| {
        let reason = "this file names a module of the plugin, and is not Python".to_owned();
        let found = Use::new(&path, line, rule!("unexplained"), reason, Verdict::Manual { recipe: RECIPE.to_owned() });
        Use { connections: [ConnectionId::Unknown].into(), ..found }
    };
    // Without the dot it is the name of the package, in a list of dependencies.
    let runnable = naming(|file| FileKind::may_run(file.path) && file.holds(Word::Plugin), &[&format!("{PACKAGE}.")]);
    let documents =
        naming(|file| FileKind::of(file.path) == FileKind::Document, &[PACKAGE, &PACKAGE.replace('_', "-")]);
    (runnable.into_iter().map(unexplained).collect(), documents)
}

/// Python that names the plugin, or may, and cannot be analysed. Ask when the rules have parsed all that they need.
pub fn unreadable(repository: &Repository) -> Vec<Use> {
    let (program, workspace) = (repository.program, repository.program.workspace);
    let report = |path: &str, cause: String, remedy: &str| {
        let line = first_line(workspace, path, &[PACKAGE]).unwrap_or(1);
        let recipe = format!("{remedy} and scan again, or exclude it in clickshift.toml.");
        let mut found = Use::new(path, line, rule!("unreadable"), cause, Verdict::Manual { recipe });
        found.connections.insert(ConnectionId::Unknown);
        found
    };
    let undecoded = repository.files_with(&[Word::Plugin]).into_iter().filter_map(|path| match workspace.text(path) {
        Ok(text) => {
            splice::lone_carriage_return(&text).map(|_| (path, "lines end in a carriage return alone".to_owned()))
        }
        Err(cause) => Some((path, cause.to_string())),
    });
    let unread = (undecoded.chain(program.unreadable().iter().map(|(path, cause)| (*path, cause.to_string())))).map(
        |(path, cause)| {
            report(
                path,
                cause,
                "Make it readable, in UTF-8 or the encoding that it declares, with LF or CRLF line endings,",
            )
        },
    );
    let unlisted = (workspace.out_of_reach().iter())
        .map(|(path, cause)| report(path, cause.clone(), "Make it a plain, readable part of the repository"));
    let refused = (program.reached())
        .filter_map(|module| Some(report(&module.path, module.past_limit?.to_string(), "Move the data out of it")));
    unread.chain(unlisted).chain(refused).collect()
}

pub fn vendored(workspace: &Workspace) -> Vec<Use> {
    let in_copy = |path: &String| {
        let folder = plugin::vendored_folder(path)?;
        let is_code = !path.ends_with("__init__.py") || first_line(workspace, path, &[PACKAGE]).is_some();
        let reason = "this file is part of a copy of the plugin".to_owned();
        let recipe = format!(
            "When nothing imports it, check that it holds no changes of yours, then delete {folder}. clickhouse-driver can go with it, unless other code needs that."
        );
        is_code.then(|| Use::new(path, 1, rule!("vendored-plugin"), reason, Verdict::Manual { recipe }))
    };
    workspace
        .files()
        .iter()
        .filter(|path| FileKind::is_python(path) && path.contains(PACKAGE))
        .filter_map(in_copy)
        .collect()
}

fn first_line(workspace: &Workspace, path: &str, names: &[&str]) -> Option<usize> {
    let source = workspace.contains(path).then(|| workspace.searchable(path))?.ok()?;
    let at = names.iter().filter_map(|name| memmem::find(&source, name.as_bytes())).min()?;
    Some(memchr::memchr_iter(b'\n', &source[..at]).count() + 1)
}
