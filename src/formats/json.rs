//! JSON with the place of every value. A reference to a variable may stand where a value does.

use super::{DataKind, DataNode, Decoder, Mapping, MappingEntry, MappingStyle, Quoting, SyntaxError, Text, references};

pub fn parse(text: &Text) -> Result<DataNode, SyntaxError> {
    let blanked = references::blanked(text);
    let validate = |json: &str| serde_json::from_str::<serde_json::Value>(json).map(drop);
    // `$(` or `{{` in a password is no reference, so the text as written is tried first.
    let json = if validate(text).is_ok() { &**text } else { &blanked };
    validate(json).map_err(|error| SyntaxError {
        format: "JSON",
        line: text.line() + error.line().max(1) - 1,
        is_too_deep: error.to_string().starts_with("recursion limit"),
    })?;
    Ok(JsonReader { text, json: json.as_bytes(), at: 0 }.value())
}

/// Walks JSON that is known to be valid.
struct JsonReader<'a> {
    text: &'a Text,
    json: &'a [u8],
    at: usize,
}

impl JsonReader<'_> {
    fn next_token(&mut self) -> u8 {
        while b" \t\r\n,:".contains(&self.json[self.at]) {
            self.at += 1;
        }
        self.json[self.at]
    }

    fn value(&mut self) -> DataNode {
        let (first, start) = (self.next_token(), self.at);
        let kind = match first {
            b'"' => DataKind::String(self.string()),
            b'[' => DataKind::Sequence(self.until(b']', Self::value)),
            b'{' => DataKind::Mapping(Mapping { entries: self.until(b'}', Self::entry), style: MappingStyle::Braces }),
            _ => {
                self.at += self.json[start..].iter().take_while(|byte| !b" \t\r\n,]}".contains(byte)).count();
                DataKind::Bare(self.text.slice(start..self.at))
            }
        };
        DataNode { source: self.text.slice(start..self.at), kind }
    }

    fn until<T>(&mut self, closing: u8, read: fn(&mut Self) -> T) -> Vec<T> {
        self.at += 1;
        let items = std::iter::from_fn(|| (self.next_token() != closing).then(|| read(self))).collect();
        self.at += 1;
        items
    }

    fn entry(&mut self) -> MappingEntry {
        let (start, key, value) = (self.at, self.string(), self.value());
        MappingEntry { key, value, source: self.text.slice(start..self.at) }
    }

    fn string(&mut self) -> Text {
        self.at += 1;
        let start = self.at;
        while self.json[self.at] != b'"' {
            self.at += if self.json[self.at] == b'\\' { 2 } else { 1 };
        }
        self.at += 1;
        Decoder::unescaped(&self.text.slice(start..self.at - 1), Quoting::Json)
    }
}
