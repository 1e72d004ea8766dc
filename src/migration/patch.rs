//! A file's change as a patch that `git apply` takes.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::{Result, ensure};
use rayon::iter::Either;
use rayon::prelude::*;
use similar::{Algorithm, ChangeTag, DiffOp};

use super::decision::Obstacles;
use super::{Change, Migration, Plan, Selection};
use crate::rules::is_bridge;
use crate::secrets;
use crate::workspace::{Encoding, FileChange};

const CONTEXT: usize = 3;
/// The least with which `git apply` takes a hunk, for a file that has a password near an edit.
const NARROW_CONTEXT: usize = 1;

/// Of one file, with its bytes in the file's own encoding.
#[derive(Debug)]
pub struct Patch(pub Vec<u8>);

impl Migration {
    /// As `plan`, less each change whose patch would show a password, and all that depends on it.
    /// The patches are in each file's own encoding, unless they are `for_display`.
    pub fn patches(&self, selection: &Selection, for_display: bool) -> Result<(Plan, Vec<Patch>)> {
        const REASON: &str = "its patch would show a password, so it is left out; `clickshift apply` makes that change";
        let folder = self.folder_in_git();
        let encoding = |file: &FileChange| if for_display { Encoding::UTF_8 } else { self.workspace.encoding(file) };
        let patch = |file: &FileChange| Patch::new(file, &folder, encoding(file));
        let mut obstacles = Obstacles::default();
        loop {
            let plan = self.plan_around(selection, obstacles.clone())?;
            let mut files = plan.files();
            // Thousands of lines would bury the user's own.
            files.sort_by_key(|file| crate::rules::is_bridge(&file.path));
            let (patches, withheld): (Vec<_>, Vec<_>) =
                files.into_par_iter().partition_map(|file| match patch(&file) {
                    Some(patch) => Either::Left(patch),
                    None => Either::Right(file),
                });
            if withheld.is_empty() {
                return Ok((plan, patches));
            }
            for FileChange { path, .. } in withheld {
                let in_file = plan.landing().map(|index| &self.changes[index]).filter(|it| it.paths.contains(&path));
                let shows_alone = |change: &&Change| {
                    self.preview_file(&path, [*change]).ok().flatten().is_some_and(|it| patch(&it).is_none())
                };
                let culprits: Vec<_> = in_file.filter(shows_alone).collect();
                ensure!(!obstacles.files.contains_key(&path), "a patch of {path} would show a password: use `apply`");
                obstacles.files.extend(culprits.is_empty().then(|| (path.clone(), REASON.to_owned())));
                obstacles.changes.extend(culprits.into_iter().map(|change| (change.key.clone(), REASON.to_owned())));
            }
        }
    }
}

impl Patch {
    /// `folder` is where the workspace lies in its git repository. `None` if the patch would show a password.
    pub fn new(file: &FileChange, folder: &str, encoding: Encoding) -> Option<Self> {
        let texts = [file.before.as_deref().unwrap_or_default(), file.text()];
        let encoded = texts.map(|text| encoding.encode(text).unwrap_or(text.as_bytes().into()));
        // Git ends a line at a line feed only, whereas `similar` would also end one at a lone carriage return.
        let [old, new] = [0, 1].map(|side| encoded[side].split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
        // A new bridge is our own text.
        let is_ours = file.before.is_none() && is_bridge(&file.path);
        let secret_lines = texts.map(|text| if is_ours { BTreeSet::new() } else { secrets::lines(&file.path, text) });
        // In UTF-16, half of a character can pass for a line feed, and then git's lines are not the text's.
        let is_aligned = old.len() <= texts[0].lines().count() + 1 && new.len() <= texts[1].lines().count() + 1;
        let holds = |lines: &BTreeSet<usize>, range: Range<usize>| {
            !lines.is_empty() && (!is_aligned || lines.range(range.start + 1..range.end + 1).next().is_some())
        };
        let is_secret =
            |op: &DiffOp| holds(&secret_lines[0], op.old_range()) || holds(&secret_lines[1], op.new_range());

        let ops = similar::capture_diff_slices(Algorithm::Patience, &old, &new);
        let mut widths = [CONTEXT, NARROW_CONTEXT].into_iter().map(|lines| similar::group_diff_ops(ops.clone(), lines));
        let hunks = widths.find(|hunks| !hunks.iter().flatten().any(is_secret))?;
        let mut patch = header(&crate::workspace::join(folder, &file.path), file).into_bytes();
        for hunk in hunks.iter().filter(|hunk| !hunk.is_empty()) {
            let span = |side: fn(&DiffOp) -> Range<usize>| {
                let length: usize = hunk.iter().map(|op| side(op).len()).sum();
                format!("{},{length}", side(&hunk[0]).start + usize::from(length > 0))
            };
            patch.extend(format!("@@ -{} +{} @@\n", span(DiffOp::old_range), span(DiffOp::new_range)).bytes());
            for line in hunk.iter().flat_map(|op| op.iter_changes(&old, &new)) {
                patch.push(match line.tag() {
                    ChangeTag::Equal => b' ',
                    ChangeTag::Delete => b'-',
                    ChangeTag::Insert => b'+',
                });
                patch.extend(line.value());
                if !line.value().ends_with(b"\n") {
                    patch.extend(b"\n\\ No newline at end of file\n");
                }
            }
        }
        Some(Self(patch))
    }
}

fn header(path: &str, file: &FileChange) -> String {
    let (old, new) = (quoted(&format!("a/{path}")), quoted(&format!("b/{path}")));
    // As in git's own patches, a tab marks the end of a name that has a space.
    let end = if path.contains(' ') { "\t" } else { "" };
    let sides = match (&file.before, &file.after) {
        (None, _) => format!("new file mode 100644\n--- /dev/null\n+++ {new}{end}"),
        (_, None) => format!("deleted file mode 100644\n--- {old}{end}\n+++ /dev/null"),
        _ => format!("--- {old}{end}\n+++ {new}{end}"),
    };
    format!("diff --git {old} {new}\n{sides}\n")
}

fn quoted(path: &str) -> String {
    let needs_escape = |it: char| it.is_ascii_control() || it == '"' || it == '\\';
    if !path.contains(needs_escape) {
        return path.to_owned();
    }
    let escaped: String =
        path.chars().map(|it| if needs_escape(it) { format!("\\{:03o}", it as u8) } else { it.into() }).collect();
    format!("\"{escaped}\"")
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// What the file holds after `git apply`.
    fn applied(file: &FileChange, patch: &Patch) -> String {
        let folder = tempfile::tempdir().unwrap();
        if let Some(before) = &file.before {
            std::fs::write(folder.path().join(&file.path), &**before).unwrap();
        }
        std::fs::write(folder.path().join("patch"), &patch.0).unwrap();
        let mut git = Command::new("git");
        let run =
            git.args(["apply", "patch"]).env("GIT_CONFIG_GLOBAL", "/dev/null").current_dir(&folder).output().unwrap();
        assert!(run.status.success(), "{run:?}\n{}", patch.0.escape_ascii());
        std::fs::read_to_string(folder.path().join(&file.path)).unwrap()
    }

    #[test]
    fn context_shrinks_to_keep_a_password_out_and_no_part_of_a_patch_is_dropped() {
        let before = "a = 1\nconnect(password='hunter2')\npass\nb = 1\n";
        let file =
            |after: String| FileChange { path: "a.py".into(), before: Some(before.into()), after: Some(after.into()) };
        let far = file(before.replace("b = 1", "b = 2"));
        let patch = Patch::new(&far, "", Encoding::UTF_8).unwrap();
        assert!(!String::from_utf8_lossy(&patch.0).contains("hunter2"));
        assert_eq!(applied(&far, &patch), far.text());
        assert!(Patch::new(&file(before.replace(" = 1", " = 2")), "", Encoding::UTF_8).is_none());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 100, ..Default::default() })]

        #[test]
        fn git_applies_any_patch(
            path in "x[aя \"\\\\\t\n]{0,3}y",
            lines in prop::collection::vec(("[abя\r]{0,2}\n?", prop::option::weighted(0.2, "([ac]\r?\n?){0,2}")), 1..30),
            is_new in prop::bool::weighted(0.1),
        ) {
            let before: String = lines.iter().map(|(old, _)| old.as_str()).collect();
            let after: String = lines.iter().map(|(old, new)| new.as_ref().unwrap_or(old).as_str()).collect();
            prop_assume!(before != after && !after.is_empty());
            let file = FileChange { path, before: (!is_new).then(|| before.into()), after: Some(after.as_str().into()) };
            prop_assert_eq!(applied(&file, &Patch::new(&file, "", Encoding::UTF_8).unwrap()), after);
        }
    }
}
