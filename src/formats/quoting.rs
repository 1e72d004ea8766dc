//! The ways in which a file can quote a value, in both directions.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quoting {
    Verbatim,
    /// JSON, and YAML's double quotes.
    Json,
    YamlSingle,
    YamlPlain,
    /// A `|` or `>` scalar with this many spaces before each line.
    YamlBlock(usize),
    ShellBare,
    ShellSingle,
    ShellDouble,
    EnvBare,
    /// A Python string that is not raw, with its quote and whether it is an f-string.
    Python(char, bool),
}

impl Quoting {
    /// Whether `$NAME` is replaced under this quoting.
    pub fn expands_variables(self) -> bool {
        matches!(self, Self::ShellBare | Self::ShellDouble | Self::EnvBare)
    }

    /// How to write `text` under this quoting, if it can be. References to variables stay references.
    pub(super) fn escape(self, text: &str) -> Option<String> {
        let backslashed = |special: &dyn Fn(char) -> bool| -> String {
            text.chars().flat_map(|next| special(next).then_some('\\').into_iter().chain([next])).collect()
        };
        let unless_it_holds = |marks: &[&str]| (!marks.iter().any(|mark| text.contains(mark))).then(|| text.to_owned());
        match self {
            Self::Verbatim => Some(text.to_owned()),
            Self::Json => Some(backslashed(&|next| "\"\\".contains(next)).replace('\n', "\\n").replace('\r', "\\r")),
            Self::YamlSingle => unless_it_holds(&["\n"]).map(|text| text.replace('\'', "''")),
            Self::YamlPlain => unless_it_holds(&[": ", " #", "\n"]),
            Self::YamlBlock(indent) => Some(text.replace('\n', &format!("\n{}", " ".repeat(indent)))),
            Self::ShellBare => unless_it_holds(&["\n"]).map(|_| backslashed(&|next| " \"'\\&;|<>()?*`".contains(next))),
            Self::ShellSingle => Some(text.replace('\'', r"'\''")),
            Self::ShellDouble => Some(backslashed(&|next| "\"\\`".contains(next))),
            Self::EnvBare => unless_it_holds(&[" #", "\n"]),
            Self::Python(quote, formatted) => {
                let text = backslashed(&|next| next == quote || next == '\\').replace('\n', "\\n").replace('\r', "");
                Some(if formatted { text.replace('{', "{{").replace('}', "}}") } else { text })
            }
        }
    }

    pub(super) fn may_open_escape(byte: u8) -> bool {
        matches!(byte, b'\\' | b'\'' | b'{' | b'}' | b'\r' | b'\n')
    }

    /// If `text` opens with an escape: its length, and the character that it stands for, if any.
    pub(super) fn unescape(self, text: &str) -> Option<(usize, Option<char>)> {
        let folds_lines = matches!(self, Self::Json | Self::YamlSingle | Self::YamlPlain);
        let blank = |text: &str| text.len() - text.trim_start_matches([' ', '\t', '\r', '\n']).len();
        if folds_lines && text.starts_with(['\r', '\n']) {
            let length = blank(text);
            return Some((length, Some(if text[..length].matches('\n').count() > 1 { '\n' } else { ' ' })));
        }
        let mut characters = text.chars();
        match (self, characters.next()?, characters.next()?) {
            (Self::YamlSingle, '\'', '\'') => Some((2, Some('\''))),
            (Self::Python(_, true), brace @ ('{' | '}'), second) if brace == second => Some((2, Some(brace))),
            (Self::Json, '\\', '\r' | '\n') => Some((1 + blank(&text[1..]), None)),
            (Self::ShellDouble | Self::Python(..), '\\', '\r' | '\n') => Some((text.find('\n')? + 1, None)),
            (Self::ShellDouble, '\\', next @ ('"' | '\\' | '$' | '`')) => Some((2, Some(next))),
            (Self::Json | Self::Python(..), '\\', next) => match next {
                'n' => Some((2, Some('\n'))),
                'r' => Some((2, Some('\r'))),
                't' => Some((2, Some('\t'))),
                '"' | '\'' | '\\' => Some((2, Some(next))),
                '/' | ' ' if self == Self::Json => Some((2, Some(next))),
                'x' => Some((4, char::from_u32(u32::from_str_radix(text.get(2..4)?, 16).ok()?))),
                // A character outside the first plane takes two escapes.
                'u' | 'b' | 'f' => [2, 6, 12].into_iter().find_map(|length| {
                    Some((length, Some(serde_json::from_str(&format!("\"{}\"", text.get(..length)?)).ok()?)))
                }),
                _ => None,
            },
            _ => None,
        }
    }
}
