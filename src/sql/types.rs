//! Whether the two drivers give the same Python values for a column type.

use super::tokens::{Class, tokenize};

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    Same,
    /// The numbers are equal, and the new driver keeps the zeros at their end.
    Decimal,
    /// A time with no zone of its own: the same if the server's is UTC.
    ServerTime,
    Unknown,
    Different,
}

impl Likeness {
    pub fn of_type(written: &str) -> Self {
        let tokens: Vec<_> = tokenize(written).collect();
        let names_zone = written.contains("DateTime") && written.contains('\'');
        let of_token = |(at, token): (usize, &super::tokens::SqlToken)| {
            let is_field_name = tokens.get(at + 1).is_some_and(|next| next.class == Class::Word);
            match token.text.trim_end_matches(|it: char| it.is_ascii_digit()) {
                _ if token.class == Class::QuotedName || token.class == Class::Word && is_field_name => Self::Different,
                _ if token.class != Class::Word => Self::Same,
                "" | "Nullable" | "LowCardinality" | "Array" | "Map" | "Tuple" | "Int" | "UInt" | "Float" | "Bool"
                | "Date" | "UUID" | "Enum" | "String" => Self::Same,
                "Decimal" => Self::Decimal,
                "DateTime" if !names_zone => Self::ServerTime,
                "DateTime" | "FixedString" | "Nested" | "JSON" | "Object" | "Variant" | "Dynamic" => Self::Different,
                _ => Self::Unknown,
            }
        };
        tokens.iter().enumerate().map(of_token).max().unwrap_or(Self::Unknown)
    }

    /// As `of_type`, for values that are sent: numbers into columns of numbers, and text into columns of text.
    pub fn of_inserted_type(written: &str) -> Self {
        let words = written.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty());
        let of_word = |word: &str| match word.trim_end_matches(|it: char| it.is_ascii_digit()) {
            "Nullable" | "LowCardinality" | "Int" | "UInt" | "Float" | "Bool" | "String" => Self::Same,
            // The old driver had rules of its own for zones, members of enums, padding and mixed values.
            "DateTime" | "Enum" | "FixedString" | "IPv" | "JSON" | "Nested" | "EPHEMERAL" => Self::Different,
            _ => Self::Unknown,
        };
        words.map(of_word).max().unwrap_or(Self::Unknown)
    }
}
