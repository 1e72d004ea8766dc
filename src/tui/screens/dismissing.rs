//! Takes a use off the list with a reason that teammates can read, or puts it back.

use super::review_list;
use crate::migration::{CONFIG_FILE, Dismissal, Key};
use crate::tui::dialog::Dialog;
use crate::tui::state::State;
use crate::tui::widgets::form::Field;
use crate::tui::widgets::prose::Prose;
use crate::uses::Risk;

pub fn toggle(state: &mut State) {
    let Some((scan, row)) = review_list::selected(state) else { return };
    let (migration, finding) = (&scan.migration, row.anchor(&scan));
    if !migration.is_open(finding) {
        let dismissed = migration.findings_of(row.change(&scan)).filter(|it| it.dismissal.is_some());
        let (stored, inline): (Vec<_>, Vec<_>) =
            dismissed.partition(|it| migration.config.dismissed.contains_key(&it.key));
        return match inline.first() {
            Some(marked) => {
                state.warn(format!("Delete the `clickshift: ignore` comment at {} to bring it back.", marked.place()))
            }
            None => record(state, stored.into_iter().map(|it| it.key.clone()).collect(), None),
        };
    }
    let because = |dismissal| {
        let key = finding.key.clone();
        move |state: &mut State| ask_why(state, key.clone(), dismissal)
    };
    let mut prose = Prose::default();
    prose.say(&format!("It stops counting as work. The decision goes into `{CONFIG_FILE}`, for your team and CI."));
    let mut dialog = Dialog::new(format!("Set aside {}", finding.place()), &prose).choice(
        's',
        "Skip it: it stays on the plugin, and so the plugin stays",
        because(Dismissal::Skipped as fn(_) -> _),
    );
    if finding.usage.verdict.risk() == Risk::Manual {
        dialog = dialog.choice('c', "Confirm it: I checked, and it needs no change", because(Dismissal::Confirmed));
    }
    state.dialog = Some(dialog);
}

/// For a step or a connection that a person has checked, where clickshift cannot.
pub fn toggle_confirmed(state: &mut State, key: Key) {
    if state.scan.as_ref().is_some_and(|scan| scan.migration.config.dismissed.contains_key(&key)) {
        record(state, vec![key], None);
    } else {
        ask_why(state, key, Dismissal::Confirmed);
    }
}

fn ask_why(state: &mut State, key: Key, dismissal: fn(String) -> Dismissal) {
    let mut prose = Prose::default();
    prose.say(&format!("`{key}` will be recorded as {} in `{CONFIG_FILE}`.", dismissal(String::new()).name()));
    let field = Field::new("Reason", "").placeholder("for your teammates");
    state.dialog = Some(Dialog::new("Give a reason", &prose).form([field], "save", move |state, fields| {
        anyhow::ensure!(!fields[0].value().is_empty(), "It needs a reason.");
        record(state, vec![key.clone()], Some(dismissal(fields[0].value().to_owned())));
        Ok(())
    }));
}

fn record(state: &mut State, keys: Vec<Key>, dismissal: Option<Dismissal>) {
    state.save(move |migration| migration.dismiss(&keys, dismissal.as_ref()));
}
