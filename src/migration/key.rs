//! Names for uses that survive moved lines, reformatting and the migration of their neighbours.

use std::fmt;

/// `path:rule:fingerprint`. A change takes the key of its leading use.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
pub struct Key(String);

/// Enough to reach a task's id, and little enough that a long statement costs no more than a short one.
const FINGERPRINTED_BYTES: usize = 2000;

impl Key {
    /// `source` runs from the start of the use's line to the end of the file.
    pub(super) fn new(path: &str, rule: &str, source: &str) -> Self {
        // FNV-1a, because keys are stored and the standard hashers may change between releases.
        let (mut hash, mut depth) = (0x811c_9dc5_u32, 0_i32);
        for byte in source.bytes().filter(|byte| !b" \t\r,'\"".contains(byte)).take(FINGERPRINTED_BYTES) {
            match byte {
                b'\n' if depth <= 0 => break,
                b'\n' => continue,
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth -= 1,
                _ => {}
            }
            hash = (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        }
        Self(format!("{path}:{rule}:{hash:08x}"))
    }

    /// Whether this is the key, under any rule, of the statement that opens `source`.
    pub(super) fn is_of(&self, source: &str) -> bool {
        let fingerprint =
            |key: &Self| key.0.rsplit(':').next().and_then(|last| last.split('-').next()).map(str::to_owned);
        fingerprint(self) == fingerprint(&Self::new("", "", source))
    }

    pub(super) fn stored(text: &str) -> Self {
        Self(text.to_owned())
    }

    /// For confirming a step that cannot be computed from here.
    pub fn step(number: u8) -> Self {
        Self(format!("step:{number}"))
    }

    /// For confirming that a connection outside the repository has been switched.
    pub fn connection(id: &str) -> Self {
        Self(format!("connection:{id}"))
    }

    pub(super) fn connection_id(&self) -> Option<&str> {
        self.0.strip_prefix("connection:")
    }

    /// The key of a later use that reads exactly like this one.
    pub(super) fn repeated(&self, nth: usize) -> Self {
        Self(format!("{self}-{nth}"))
    }

    pub(super) fn path(&self) -> &str {
        self.0.rsplitn(3, ':').last().unwrap_or_default()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_follows_the_whole_statement_and_not_its_layout() {
        let key = |source| Key::new("a.py", "rule", source);
        assert_eq!(key("t = Op(task_id='a')\nnext()"), key("    t = Op(\r\n\ttask_id=\"a\",\r\n    )\r\nother()"));
        assert_ne!(key("t = Op(\n task_id='a')"), key("t = Op(\n task_id='b')"));
    }
}
