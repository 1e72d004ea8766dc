//! The rules and their explanations, one file each under `assets/rules`.
//!
//! A file opens with `step: N`, then `# Title`, then the explanation in Markdown.

use include_dir::{Dir, include_dir};

static EXPLANATIONS: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/rules");

#[derive(Clone, Copy, Eq)]
pub struct Rule {
    pub id: &'static str,
    #[doc(hidden)]
    pub page: &'static str,
}

/// The rule with this id. A rule without an explanation does not compile.
#[macro_export]
macro_rules! rule {
    ($id:literal) => {
        $crate::catalogue::Rule {
            id: $id,
            page: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/rules/", $id, ".md")),
        }
    };
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl std::fmt::Debug for Rule {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(self.id)
    }
}

impl Rule {
    /// Every rule, in checklist order.
    pub fn all() -> Vec<Rule> {
        let mut rules: Vec<_> = EXPLANATIONS
            .files()
            .filter_map(|file| Some(Rule { id: file.path().file_stem()?.to_str()?, page: file.contents_utf8()? }))
            .collect();
        rules.sort_by_key(|rule| (rule.step(), rule.id));
        rules
    }

    pub fn step(self) -> u8 {
        // Findings are sorted by step, so this runs often.
        let digits = self.page.strip_prefix("step: ").expect("an explanation opens with its step").bytes();
        digits.take_while(u8::is_ascii_digit).fold(0, |step, digit| step * 10 + (digit - b'0'))
    }

    pub fn title(self) -> &'static str {
        self.page.lines().nth(1).unwrap_or_default().trim_start_matches("# ")
    }

    pub fn explanation(self) -> &'static str {
        self.page.splitn(3, '\n').nth(2).unwrap_or_default().trim()
    }
}
