//! The encoding that a file states for itself: by a byte order mark, or in Python by a `coding` comment.
//! A file that states none is UTF-8. Nothing is guessed.

use std::borrow::Cow;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

use super::FileKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding(&'static encoding_rs::Encoding);

impl Encoding {
    pub const UTF_8: Self = Self(UTF_8);

    pub fn of(path: &str, bytes: &[u8]) -> Self {
        let marked = encoding_rs::Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
        let declared = || coding_comment(bytes).filter(|_| FileKind::is_python(path));
        Self(marked.or_else(declared).unwrap_or(UTF_8))
    }

    pub fn is_utf_16(self) -> bool {
        self.0 == UTF_16LE || self.0 == UTF_16BE
    }

    /// The text, with its byte order mark, if writing it back gives the same bytes.
    pub fn decode(self, bytes: &[u8]) -> Option<Cow<'_, str>> {
        let text = self.0.decode_without_bom_handling_and_without_replacement(bytes)?;
        (self == Self::UTF_8 || self.encode(&text)? == bytes).then_some(text)
    }

    /// `None` if the encoding lacks one of the characters.
    pub fn encode(self, text: &str) -> Option<Cow<'_, [u8]>> {
        if self.is_utf_16() {
            // encoding_rs only reads UTF-16.
            let bytes = if self.0 == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            return Some(text.encode_utf16().flat_map(bytes).collect());
        }
        let (bytes, _, lacks_a_character) = self.0.encode(text);
        (!lacks_a_character).then_some(bytes)
    }
}

/// The text of the file at `path`, given its bytes.
pub fn decode(path: &str, bytes: &[u8]) -> Option<String> {
    Encoding::of(path, bytes).decode(bytes).map(Cow::into_owned)
}

/// As PEP 263 has it: in a comment on the first line, or on the second if the first holds no code.
fn coding_comment(bytes: &[u8]) -> Option<&'static encoding_rs::Encoding> {
    let lines = bytes[..bytes.len().min(1000)].split(|&byte| byte == b'\n').take(2).map(<[u8]>::trim_ascii);
    let name = lines.take_while(|line| line.is_empty() || line.starts_with(b"#")).find_map(|line| {
        let after = |at: usize| &line[at + "coding".len()..];
        let mut rests = memchr::memmem::find_iter(line, "coding").map(after);
        let rest = rests.find(|rest| matches!(rest.first(), Some(b':' | b'=')))?;
        rest[1..].trim_ascii_start().split(|byte| !byte.is_ascii_alphanumeric() && !b"-_.".contains(byte)).next()
    })?;
    // Python takes `-`, `_` or nothing between the parts of a name.
    let name = String::from_utf8_lossy(name).to_ascii_lowercase().replace('_', "-");
    let label = match name.as_str() {
        "cp932" => "shift-jis",
        "cp936" => "gbk",
        "cp949" => "euc-kr",
        "cp950" => "big5",
        other => other,
    };
    let labelled = |label: &str| encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
    labelled(label).or_else(|| labelled(&label.replace('-', ""))).map(encoding_rs::Encoding::output_encoding)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn only_python_declares_and_only_at_its_top() {
        let text = |path, opening: &str| decode(path, &[opening.as_bytes(), b"\xe0"].concat())?.chars().last();
        assert_eq!(text("a.py", "# -*- coding: cp1251 -*-\n"), Some('а'));
        assert_eq!(text("a.py", "#!/usr/bin/python\r\n# vim: set fileencoding=Latin_1 :\r\n"), Some('à'));
        assert_eq!(text("a.py", "x = 1\n# coding: cp1251\n"), None);
        assert_eq!(text("a.py", "\n\n# coding: cp1251\n"), None);
        assert_eq!(text("a.yaml", "# coding: cp1251\n"), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn what_is_read_is_written_back_byte_for_byte(
            opening in prop::sample::select(vec![
                &b""[..], b"\xff\xfe", b"\xfe\xff", b"\xef\xbb\xbf", b"#coding:cp1251\n", b"#coding=shift_jis\n", b"#coding:gbk\n",
            ]),
            rest in prop::collection::vec(any::<u8>(), 0..6),
        ) {
            let bytes = [opening, &rest].concat();
            if let Some(text) = decode("a.py", &bytes) {
                prop_assert_eq!(Encoding::of("a.py", &bytes).encode(&text).unwrap(), &bytes[..]);
            }
        }
    }
}
