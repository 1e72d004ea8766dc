//! A file's change as a patch that `git apply` takes.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::Range;

use similar::{Algorithm, ChangeTag, DiffOp};

use crate::secrets;
use crate::workspace::FileChange;

const CONTEXT: usize = 3;
/// The least with which `git apply` takes a hunk, for a file that has a password near an edit.
const NARROW_CONTEXT: usize = 1;

#[derive(Debug, Default)]
pub struct Patch {
    /// Empty if every hunk is left out.
    pub text: String,
    /// The first changed line of each hunk that is left out because it holds a password.
    pub withheld: Vec<usize>,
}

impl Patch {
    /// `folder` is where the workspace lies in its git repository.
    pub fn new(file: &FileChange, folder: &str) -> Self {
        let before = file.before.as_deref().unwrap_or_default();
        // Git ends a line at a line feed only, whereas `similar` would also end one at a lone carriage return.
        let (old, new): (Vec<_>, Vec<_>) =
            (before.split_inclusive('\n').collect(), file.text().split_inclusive('\n').collect());
        let secret_lines = (secrets::lines(&file.path, before), secrets::lines(&file.path, file.text()));
        let holds =
            |lines: &BTreeSet<usize>, range: Range<usize>| lines.range(range.start + 1..range.end + 1).next().is_some();
        let is_secret = |op: &DiffOp| holds(&secret_lines.0, op.old_range()) || holds(&secret_lines.1, op.new_range());

        let ops = similar::capture_diff_slices(Algorithm::Patience, &old, &new);
        let mut hunks = similar::group_diff_ops(ops.clone(), CONTEXT);
        if hunks.iter().flatten().any(is_secret) {
            hunks = similar::group_diff_ops(ops, NARROW_CONTEXT);
        }
        let (mut patch, mut shift) = (Self::default(), 0);
        for hunk in hunks {
            let Some(first) = hunk.first() else { continue };
            if hunk.iter().any(is_secret) {
                let context = if matches!(first, DiffOp::Equal { .. }) { first.old_range().len() } else { 0 };
                patch.withheld.push(first.old_range().start + context + 1);
                continue;
            }
            let length = |side: fn(&DiffOp) -> Range<usize>| hunk.iter().map(|op| side(op).len()).sum::<usize>();
            let (start, removed, added) =
                (first.old_range().start, length(DiffOp::old_range), length(DiffOp::new_range));
            let span = |start: usize, length: usize| format!("{},{length}", start + usize::from(length > 0));
            let _ = writeln!(
                patch.text,
                "@@ -{} +{} @@",
                span(start, removed),
                span(start.saturating_add_signed(shift), added)
            );
            shift += added as isize - removed as isize;
            for line in hunk.iter().flat_map(|op| op.iter_changes(&old, &new)) {
                let sign = match line.tag() {
                    ChangeTag::Equal => " ",
                    ChangeTag::Delete => "-",
                    ChangeTag::Insert => "+",
                };
                let unfinished = if line.value().ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
                patch.text.extend([sign, line.value(), unfinished]);
            }
        }
        if !patch.text.is_empty() {
            patch.text.insert_str(0, &header(&crate::workspace::join(folder, &file.path), file));
        }
        patch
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
        std::fs::write(folder.path().join("patch"), &patch.text).unwrap();
        let mut git = Command::new("git");
        let run =
            git.args(["apply", "patch"]).env("GIT_CONFIG_GLOBAL", "/dev/null").current_dir(&folder).output().unwrap();
        assert!(run.status.success(), "{run:?}\n{}", patch.text);
        std::fs::read_to_string(folder.path().join(&file.path)).unwrap()
    }

    #[test]
    fn a_hunk_with_a_password_is_left_out_and_the_rest_still_applies() {
        let gap = "pass\n".repeat(2);
        let before = format!("a = 1\nconnect(password='hunter2')\n{gap}b = 1\n");
        let after = before.replace("a = 1", "a = 2\nc = 2").replace("b = 1", "b = 2");
        let file = FileChange { path: "a.py".into(), before: Some(before.as_str().into()), after: Some(after.into()) };
        let patch = Patch::new(&file, "");
        assert_eq!(patch.withheld, [1]);
        assert!(!patch.text.contains("hunter2"));
        assert_eq!(applied(&file, &patch), before.replace("b = 1", "b = 2"));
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
            prop_assert_eq!(applied(&file, &Patch::new(&file, "")), after);
        }
    }
}
