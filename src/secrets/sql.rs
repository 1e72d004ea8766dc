//! Secrets that SQL holds by position: the arguments of table functions and engines, and `IDENTIFIED BY`.

use std::ops::{Range, RangeInclusive};

use super::{quoted, range_of, within_reach};

/// The secrets in the call or clause that the word at `name` opens.
pub(super) fn secrets_after(text: &str, name: Range<usize>) -> Vec<Range<usize>> {
    let (word, rest) = (&text[name.clone()], within_reach(text, name.end));
    if word.eq_ignore_ascii_case("identified") {
        let by = rest.split_whitespace().take(3).find(|word| word.eq_ignore_ascii_case("by"));
        let after = by.map(|by| range_of(text, by).end);
        let literal = after.and_then(|after| Some(after + within_reach(text, after).find(['\'', '\\'])?));
        return literal.and_then(|start| quoted(text, start)).into_iter().collect();
    }
    let Some(inside) = rest.trim_start_matches(' ').strip_prefix('(') else { return Vec::new() };
    let Some(positions) = secret_positions(&word.to_ascii_lowercase()) else { return Vec::new() };
    let arguments = literal_arguments(text, range_of(text, inside).start);
    // Where a call has no credentials, the format and then the columns stand in their place.
    let credentials = arguments.into_iter().filter(|(position, _)| positions.contains(position));
    credentials.map(|(_, span)| span).take_while(|span| !is_format(&text[span.clone()])).collect()
}

fn secret_positions(function: &str) -> Option<RangeInclusive<usize>> {
    let (function, shift) = function.strip_suffix("cluster").map_or((function, 0), |function| (function, 1));
    let (first, last) = match function {
        "s3" | "s3queue" | "gcs" | "oss" | "cosn" | "deltalake" | "hudi" | "iceberg" | "icebergs3" => (1, 3),
        "postgresql" | "mysql" | "materializedpostgresql" | "materializedmysql" | "mongodb" => (3, 4),
        "remote" | "remotesecure" | "azureblobstorage" | "azurequeue" | "icebergazure" => (3, 4),
        "redis" => (2, 4),
        "encrypt" | "decrypt" | "trydecrypt" | "aes_encrypt_mysql" | "aes_decrypt_mysql" => (2, 2),
        _ => return None,
    };
    Some(first + shift..=last + shift)
}

fn is_format(argument: &str) -> bool {
    const FAMILIES: [&str; 12] = [
        "csv",
        "tsv",
        "tabseparated",
        "json",
        "parquet",
        "orc",
        "avro",
        "arrow",
        "native",
        "rowbinary",
        "nosign",
        "auto",
    ];
    const VARIANTS: [&str; 9] =
        ["withnames", "andtypes", "eachrow", "compact", "strings", "asstring", "raw", "stream", "lines"];
    let bare = VARIANTS.iter().fold(argument.to_ascii_lowercase(), |name, variant| name.replace(variant, ""));
    FAMILIES.contains(&&*bare)
}

/// The string literals of the call whose arguments begin at `start`, each with the position of its argument.
fn literal_arguments(text: &str, start: usize) -> Vec<(usize, Range<usize>)> {
    let (bytes, end) = (text.as_bytes(), start + within_reach(text, start).len());
    let (mut found, mut position, mut depth, mut at) = (Vec::new(), 0, 0, start);
    while at < end {
        match bytes[at] {
            b'-' if bytes[at..].starts_with(b"-- ") => at += within_reach(text, at).find('\n').unwrap_or(0),
            b'(' => depth += 1,
            b')' if depth == 0 => break,
            b')' => depth -= 1,
            b',' if depth == 0 => position += 1,
            b'\'' | b'\\' => {
                if let Some(inside) = quoted(text, at).filter(|inside| bytes[inside.start - 1] == b'\'') {
                    at = inside.end + (inside.start - at) - 1;
                    found.push((position, inside));
                }
            }
            _ => {}
        }
        at += 1;
    }
    found
}
