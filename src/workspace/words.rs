//! The words that tell whether a file can matter. One pass over a file finds them all, so most files are read once.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, Input, MatchKind};

macro_rules! words {
    ($($variant:ident = $spelling:literal,)*) => {
        #[derive(Clone, Copy)]
        pub enum Word { $($variant,)* }

        const SPELLINGS: &[&str] = &[$($spelling,)*];
    };
}

// None may be the start of another. One of under four bytes would make the search stop at more false starts.
words! {
    Plugin = "airflow_clickhouse_plugin",
    OldModule = "s.clickhouse_",
    Bridge = "clickhouse_calls",
    Provider = "providers.clickhousedb",
    Driver = "clickhouse_driver",
    Timeout = "send_receive_timeout",
    Cityhash = "clickhouse_cityhash",
    Engine = "ENGINE",
    XcomPull = "xcom_pull",
    XcomGet = "XCom.get_",
    DottedClass = "ClickHouse",
    Patch = "patch",
    Totals = "WITH TOTALS",
    LowerTotals = "with totals",
    PrivateSql = "._sql",
    Policy = "_policy(",
    Port = ".port",
    Native = "_native",
    GetConnection = "get_connection",
    // Of `import_module` and `import_string`. Their start would stop the search at every import.
    ImportModule = "rt_module",
    ImportString = "rt_string",
    ImportFunction = "__import__",
    SysPath = "sys.path",
    ConnVariable = "AIRFLOW_CONN_",
    ConnFlag = "--conn-",
    ConnType = "conn_type",
    ConnUri = "conn_uri",
    ConnId = "conn_id",
    UriKeyword = "uri=",
    UriSpaced = "uri ",
    UriKey = "uri\"",
    UriSingleKey = "uri'",
    UriEscapedKey = "uri\\",
    CommonSql = "common.sql",
    GenericTransfer = "GenericTransfer",
    Dlt = " dlt",
    Amp = "configure_connection",
    Adbc = "AdbcHook",
    CosmosClass = "ProfileMapping",
    CosmosFunction = "profile_mapping",
}

static SEARCH: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    builder.match_kind(MatchKind::LeftmostFirst).kind(Some(AhoCorasickKind::NoncontiguousNFA));
    builder.build(SPELLINGS).expect("the words are few")
});

impl Word {
    pub const fn spelling(self) -> &'static str {
        SPELLINGS[self as usize]
    }

    pub fn is_in(self, bytes: &[u8]) -> bool {
        memchr::memmem::find(bytes, self.spelling().as_bytes()).is_some()
    }
}

/// Those that one file holds.
#[derive(Clone, Copy, Default)]
pub struct Words(u64);

impl Words {
    pub fn of(bytes: &[u8]) -> Self {
        let (mut found, mut from) = (0, 0);
        // A word may start inside the one before it.
        while let Some(word) = SEARCH.find(Input::new(bytes).range(from..)) {
            found |= 1 << word.pattern().as_u32();
            from = word.start() + 1;
        }
        Self(found)
    }

    pub fn has(self, word: Word) -> bool {
        self.0 & 1 << word as u32 != 0
    }

    pub fn has_all(self, words: &[Word]) -> bool {
        words.iter().all(|&word| self.has(word))
    }

    pub fn has_any(self, words: &[Word]) -> bool {
        words.iter().any(|&word| self.has(word))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_word_is_found_however_far_it_overlaps_another() {
        for (first, second) in SPELLINGS.iter().flat_map(|first| SPELLINGS.iter().map(move |second| (first, second))) {
            for cut in 0..=first.len() {
                let text = format!("{}{second}", &first[..cut]);
                let expected = SPELLINGS.iter().rev().fold(0, |bits, word| bits << 1 | u64::from(text.contains(word)));
                assert_eq!(Words::of(text.as_bytes()).0, expected, "{text}");
            }
        }
    }
}
