//! Reads the modules that a file may import from its bytes, so that finding a module's importers parses nothing.

use std::sync::LazyLock;

use memchr::memmem::Finder;

static IMPORT: LazyLock<Finder> = LazyLock::new(|| Finder::new("import"));

/// Calls `found(package, name)` for each module that may be imported. Prose and strings can add false ones.
pub(super) fn each_import<'a>(source: &'a [u8], mut found: impl FnMut(&'a [u8], &'a [u8])) {
    let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | 0x80..);
    let mut read_until = 0;
    for at in IMPORT.find_iter(source) {
        let (before, after) = (&source[..at], &source[at + "import".len()..]);
        if at < read_until || !matches!(after.first(), Some(b' ' | b'\t' | b'(' | b'*' | b'\\')) {
            continue;
        }
        let mut words_before =
            before[at.saturating_sub(400)..].rsplit(|byte| !is_name(byte)).filter(|word| !word.is_empty());
        let package = match (words_before.next(), words_before.next()) {
            (Some(package), Some(from)) if from.strip_prefix(b"\xef\xbb\xbf").unwrap_or(from) == b"from" => package,
            _ => &[],
        };
        found(&[], package);
        let names = &after[..statement_length(after, !package.is_empty())];
        read_until = at + names.len();
        names.split(|byte| !is_name(byte)).for_each(|name| found(package, name));
    }
}

fn statement_length(text: &[u8], may_have_brackets: bool) -> usize {
    let mut in_brackets = may_have_brackets && text.trim_ascii_start().starts_with(b"(");
    let mut length = 0;
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        let code = line.split(|byte| matches!(byte, b'#' | b';')).next().unwrap_or(line);
        in_brackets &= !code.contains(&b')');
        if !in_brackets && !code.trim_ascii_end().ends_with(b"\\") {
            return length + code.len();
        }
        length += line.len();
    }
    length
}
