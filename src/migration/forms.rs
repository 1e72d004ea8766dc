//! How much of the code is plain, how much is on the bridge, and which answers would change that.

use rustc_hash::{FxHashMap, FxHashSet};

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

impl Forms {
    /// The share of them that is plain once every change has landed, rounded down. `None` if there are none.
    pub fn percent_plain(self) -> Option<usize> {
        (100 * (self.to_plain + self.ready)).checked_div(self.to_plain + self.to_bridge + self.on_bridge)
    }

    /// How many are on the bridge once every change has landed.
    pub fn staying_on_bridge(self) -> usize {
        self.to_bridge + self.on_bridge - self.ready
    }
}

pub struct OpenQuestion<'a> {
    pub question: &'a Question,
    /// How many uses wait for it, and how many of those wait for nothing else.
    pub uses: usize,
    pub alone: usize,
    /// The most other questions that one of them waits for.
    pub others: usize,
    /// `task` if all those uses are tasks, else `call`.
    pub noun: &'static str,
}

impl Finding {
    /// Whether it is a task or a call that can move. An import or an error handler only follows those.
    pub fn has_form(&self) -> bool {
        self.usage.form.is_some() && ![rule!("import"), rule!("exception")].contains(&self.usage.rule)
    }
}

impl Migration {
    /// The uses that have a form, each place once.
    pub fn with_form(&self) -> impl Iterator<Item = &Finding> {
        let is_counted = |it: &&Finding| it.has_form() && !self.is_dismissed(it);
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
        let mut found = FxHashMap::default();
        for Finding { usage, .. } in self.with_form() {
            for question in &usage.questions {
                let open = found.entry(question).or_insert(OpenQuestion {
                    question,
                    uses: 0,
                    alone: 0,
                    others: 0,
                    noun: "task",
                });
                (open.uses, open.alone) = (open.uses + 1, open.alone + usize::from(usage.questions.len() == 1));
                open.others = open.others.max(usage.questions.len() - 1);
                if ![rule!("operator"), rule!("operator-insert"), rule!("sensor")].contains(&usage.rule) {
                    open.noun = "call";
                }
            }
        }
        let mut open: Vec<_> = found.into_values().collect();
        open.sort_by_key(|it| (std::cmp::Reverse((it.alone, it.uses)), it.question));
        open
    }
}

impl OpenQuestion<'_> {
    /// A sentence on what yes would do.
    pub fn gain(&self) -> String {
        let uses = |number| crate::wording::count(number, self.noun);
        let answers = crate::wording::count(self.others, "more answer");
        match (self.alone, self.uses - self.alone) {
            (alone, 0) => format!("Yes makes {} plain.", uses(alone)),
            (0, others) => format!("With up to {answers}, yes makes {} plain.", uses(others)),
            (alone, others) => format!("Yes makes {} plain, and {others} more with up to {answers}.", uses(alone)),
        }
    }
}
