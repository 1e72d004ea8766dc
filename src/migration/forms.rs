//! How much of the code is plain, how much is on the bridge, and which answers would change that.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::{Finding, Kind, Migration, Plan};
use crate::question::Question;
use crate::rule;

/// Uses of the plugin in code, not counting the imports that go with them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Forms {
    /// Those that will use the provider's own API.
    pub to_plain: usize,
    pub to_bridge: usize,
    /// Those that are off the plugin already.
    pub on_bridge: usize,
    /// Of those, the ones that can now be plain.
    pub ready: usize,
}

pub struct OpenQuestion<'a> {
    pub question: &'a Question,
    /// How many uses wait for it, and how many of those wait for nothing else.
    pub uses: usize,
    pub alone: usize,
}

impl Migration {
    /// The uses that have a form, each place once.
    fn with_form(&self) -> impl Iterator<Item = &Finding> {
        let is_import = |it: &Finding| [rule!("import"), rule!("exception")].contains(&it.usage.rule);
        let is_counted = |it: &&Finding| it.usage.form.is_some() && !is_import(it) && !self.is_dismissed(it);
        let counted: Vec<_> = self.findings.iter().filter(is_counted).collect();
        let places: Vec<_> =
            counted.chunk_by(|a, b| (a.change, a.usage.line) == (b.change, b.usage.line)).map(|it| it[0]).collect();
        places.into_iter()
    }

    pub fn forms(&self) -> Forms {
        let mut forms = Forms::default();
        for finding in self.with_form() {
            match (finding.kind == Kind::Bridged, finding.usage.is_for_bridge()) {
                (true, stays) => {
                    (forms.on_bridge, forms.ready) = (forms.on_bridge + 1, forms.ready + usize::from(!stays))
                }
                (false, true) => forms.to_bridge += 1,
                (false, false) => forms.to_plain += 1,
            }
        }
        forms
    }

    /// The uses that are on the bridge already.
    pub fn bridged(&self) -> impl Iterator<Item = &Finding> {
        self.with_form().filter(|finding| finding.kind == Kind::Bridged)
    }

    /// How many uses are on the bridge once `plan` has landed.
    pub fn on_bridge_after(&self, plan: &Plan) -> usize {
        let landing: FxHashSet<_> = plan.landing().collect();
        let is_there = |it: &&Finding| {
            if landing.contains(&it.change) { it.usage.is_for_bridge() } else { it.kind == Kind::Bridged }
        };
        self.with_form().filter(is_there).count()
    }

    /// The questions that keep uses on the bridge, those that free most first.
    pub fn open_questions(&self) -> Vec<OpenQuestion<'_>> {
        let mut found = BTreeMap::new();
        for questions in self.with_form().map(|finding| &finding.usage.questions) {
            for question in questions {
                let open = found.entry(question).or_insert(OpenQuestion { question, uses: 0, alone: 0 });
                (open.uses, open.alone) = (open.uses + 1, open.alone + usize::from(questions.len() == 1));
            }
        }
        let mut open: Vec<_> = found.into_values().collect();
        open.sort_by_key(|it| std::cmp::Reverse((it.alone, it.uses)));
        open
    }
}

impl OpenQuestion<'_> {
    /// What yes would do.
    pub fn gain(&self) -> String {
        let uses = |number| crate::wording::count(number, "use");
        match (self.alone, self.uses - self.alone) {
            (alone, 0) => format!("makes {} plain", uses(alone)),
            (0, others) => format!("with other answers, makes {} plain", uses(others)),
            (alone, others) => format!("makes {} plain, and {others} more with other answers", uses(alone)),
        }
    }
}
