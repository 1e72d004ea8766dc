//! Release numbers, and the range of them that a pip, Poetry or conda constraint allows.

use std::fmt;
use std::str::FromStr;

/// A release number. What follows its digits, such as `rc1`, plays no part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ReleaseNumber {
    pub major: u64,
    pub minor: u64,
    pub patch: u64,
}

impl ReleaseNumber {
    pub const fn new(major: u64, minor: u64, patch: u64) -> Self {
        Self { major, minor, patch }
    }

    /// The number that opens `text`, and how many of its parts were written.
    fn leading(text: &str) -> Option<(Self, usize)> {
        let digits = text.trim_start_matches('v').split(|next: char| !next.is_ascii_digit() && next != '.').next()?;
        let parts: Vec<u64> = digits.split('.').map_while(|part| part.parse().ok()).take(3).collect();
        let part = |index| parts.get(index).copied().unwrap_or(0);
        (!parts.is_empty()).then(|| (Self::new(part(0), part(1), part(2)), parts.len()))
    }

    /// The first release that differs within the first `parts` parts.
    fn bumped(self, parts: usize) -> Self {
        match parts {
            0 | 1 => Self::new(self.major.saturating_add(1), 0, 0),
            2 => Self::new(self.major, self.minor.saturating_add(1), 0),
            _ => Self::new(self.major, self.minor, self.patch.saturating_add(1)),
        }
    }
}

impl FromStr for ReleaseNumber {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let version = Self::leading(text.trim()).map(|(version, _)| version);
        version.ok_or_else(|| anyhow::anyhow!("{text:?} is not a version such as 2.11 or 3.1.6"))
    }
}

impl fmt::Display for ReleaseNumber {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.{}", self.major, self.minor)?;
        if self.patch == 0 { Ok(()) } else { write!(out, ".{}", self.patch) }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bounds {
    pub from: Option<ReleaseNumber>,
    pub below: Option<ReleaseNumber>,
}

impl Bounds {
    /// A constraint that cannot be read, such as a URL or a variable, allows everything.
    pub fn parse(constraint: &str) -> Self {
        let widest =
            |a: Self, b: Self| Self { from: a.from.min(b.from), below: a.below.zip(b.below).map(|(a, b)| a.max(b)) };
        constraint.split('|').filter(|part| !part.is_empty()).map(Self::all_of).reduce(widest).unwrap_or_default()
    }

    fn all_of(clauses: &str) -> Self {
        let mut bounds = Self::default();
        let mut rest = clauses.trim_start_matches([' ', '\t', '(']);
        while !rest.is_empty() {
            let number = rest.trim_start_matches(['<', '>', '=', '!', '~', '^']);
            let (operator, number) = (&rest[..rest.len() - number.len()], number.trim_start());
            let (number, after) = number.split_once([',', ' ']).unwrap_or((number, ""));
            rest = after.trim_start_matches([',', ' ']);
            let Some((version, parts)) = ReleaseNumber::leading(number) else { continue };
            let (from, below) = match operator {
                ">" | ">=" => (Some(version), None),
                "<" => (None, Some(version)),
                "<=" => (None, Some(version.bumped(3))),
                "~=" => (Some(version), Some(version.bumped(parts - 1))),
                "~" => (Some(version), Some(version.bumped(parts.min(2)))),
                "^" => (Some(version), Some(version.bumped(if version.major == 0 { parts.min(2) } else { 1 }))),
                "==" | "===" if !number.contains('*') => (Some(version), Some(version.bumped(3))),
                "==" | "=" | "" => (Some(version), Some(version.bumped(parts))),
                _ => (None, None),
            };
            bounds = Self { from: bounds.from.max(from), below: bounds.below.into_iter().chain(below).min() };
        }
        bounds
    }

    pub fn allows_at_least(self, needed: ReleaseNumber) -> bool {
        self.below.is_none_or(|below| below > needed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constraints_of_every_dialect_are_judged_against_a_minimum() {
        let allows = |constraint| Bounds::parse(constraint).allows_at_least(ReleaseNumber::new(2, 11, 0));
        for old in ["==2.10.5", "== 2.10.*", "~=2.10.1", ">=2.5,<2.11", "(>=2.5, <=2.10.9)", "~2.10", "=2.9", "2.9.3"] {
            assert!(!allows(old), "{old}");
        }
        for open in ["", "*", "==2.11", "~=2.10", "^2.7", ">=2.5", "<3", "<=2.11", "!=2.11.0", "2.9 || 3", "==${V}"] {
            assert!(allows(open), "{open}");
        }
    }
}
