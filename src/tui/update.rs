//! Takes one message and brings the state up to date.

use std::sync::Arc;

use anyhow::Result;
use crossterm::event::{Event, KeyCode, KeyEvent, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::{Margin, Position, Rect};

use super::commands::{self, Act};
use super::indexed_scan::IndexedScan;
use super::jobs::{Job, Message};
use super::screens::{Detail, Tab, connection_tests, drafting, next_steps, questions, rehearsal, review_list};
use super::state::{Effect, ScanStatus, State};
use super::{keys, view};

pub fn update(state: &mut State, message: Message) {
    match message {
        Message::Input(event) => input(state, event),
        Message::Resized => {}
        Message::Suspend => state.effects.push(Effect::Suspend),
        Message::Stop => state.effects.push(Effect::Quit),
        Message::FilesChanged(touched) => {
            let is_read = |path| state.scan.as_ref().is_none_or(|it| it.migration.workspace().contains(path));
            if state.writing.is_none() && touched.iter().any(|file| !file.git_ignored || is_read(&file.path)) {
                state.rescan();
            }
        }
        Message::Unwatched(cause) => state.warn(format!("Press F5 after an edit in another window: {cause}")),
        Message::Edited(Ok(())) => state.rescan(),
        Message::Edited(Err(error)) => state.fail("The editor failed", &error),
        Message::Revised { original, revised } => drafting::revised(state, original, revised),

        Message::Scanned(scan) => scanned(state, scan),
        Message::History(history) => state.history = Some(history),
        Message::Loaded { ticket, page } if ticket == state.shown.ticket => {
            let reader = &mut state.panes[state.shown.tab as usize].reader;
            reader.load(page);
            if std::mem::take(&mut state.shown.fresh) {
                reader.start_at(state.shown.start_at.as_ref());
            }
        }
        Message::Loaded { .. } => {}
        Message::Weighed { ticket, prospects } => next_steps::update(state, ticket, prospects),
        Message::Planned { ticket, draft } => drafting::planned(state, ticket, draft),
        Message::Committing { done, total } => {
            state.writing = Some(format!("Committing {} of {total}…", (done + 1).min(total)))
        }
        Message::Applied(applied) => drafting::applied(state, applied),
        Message::Written(written) => {
            state.finish_writing();
            match written {
                Ok(notice) => state.tell(notice),
                Err(error) => state.fail("Nothing was changed", &error),
            }
        }
        Message::LastVerified(last) => state.rehearsal.last = last,
        Message::Verifying(progress) => state.rehearsal.progress = Some(progress),
        Message::Verified(verification) => rehearsal::ended(state, verification),
        Message::StageEnded(slot, outcome) => connection_tests::stage_ended(state, &slot, outcome),
        Message::Tested { slot, report, stored } => connection_tests::ended(state, slot, report, stored),
        Message::Asked(evidence) => connection_tests::asked(state, evidence),
    }
    settle(state);
}

pub fn resize(state: &mut State, area: Rect) {
    if std::mem::replace(&mut state.area, area) != area {
        settle(state);
    }
}

fn scanned(state: &mut State, scan: Result<Arc<IndexedScan>>) {
    if std::mem::take(&mut state.scan_status) == ScanStatus::Outdated {
        state.rescan();
    }
    match scan {
        Ok(scan) => {
            let earlier = state.scan.replace(scan.clone());
            let earlier_changes = earlier.as_ref().map_or(&[][..], |earlier| &earlier.migration.changes);
            state.decisions.carry_over(earlier_changes, &scan.migration.changes);
            // What a commit has recorded is the file's from here on, so that undoing the commit takes it back.
            state.options.answers = scan.migration.unrecorded(&state.options.answers);
            review_list::rebuild(state, earlier.as_deref());
            if let Some(earlier) = &earlier {
                state.edited.extend(earlier.files_to_fix.difference(&scan.files_to_fix).cloned());
                questions::keep_selection(state, &earlier.questions);
            }
            state.drafting.outdate();
            state.shown.outdated = true;
            state.run(Job::Discard(earlier));
        }
        Err(_) if state.is_scanning() => {}
        Err(error) => state.scan_status = ScanStatus::Failed(format!("{error:#}")),
    }
}

fn input(state: &mut State, event: Event) {
    let key = event.as_key_press_event();
    let is_control = |letter| key.is_some_and(|key| keys::is_control(key, letter));
    if is_control('z') {
        state.effects.push(Effect::Suspend);
    } else if is_control('l') {
        state.effects.push(Effect::Repaint);
    } else if is_control('c') {
        commands::interrupt(state);
    } else if state.writing.is_some() || event.is_resize() || event.is_key_release() {
        // Keys do nothing during a write. Windows reports releases too, which would make each key count twice.
    } else if let Some(dialog) = state.dialog.take() {
        dialog.take(&event, state);
    } else if state.review.typing {
        review_list::type_filter(state, &event);
    } else if let Some(key) = key {
        press(state, key);
    } else if let Event::Mouse(mouse) = event {
        point(state, mouse);
    }
}

fn press(state: &mut State, key: KeyEvent) {
    state.notice = None;
    match commands::available(state).into_iter().flatten().find(|command| command.answers(key)).map(|it| it.action) {
        Some(Act::Do(act)) => act(state),
        Some(Act::Navigate(navigation)) => state.pane_mut().navigate(navigation),
        Some(Act::Open(tab)) => state.open(tab),
        None => {}
    }
}

fn point(state: &mut State, mouse: MouseEvent) {
    let at = Position::new(mouse.column, mouse.row);
    if mouse.kind == MouseEventKind::Down(MouseButton::Left) {
        if let Some((tab, ..)) = view::tabs(state).into_iter().find(|(.., area)| area.contains(at)) {
            return state.open(tab);
        }
        if let Some(key) = view::hints(state).into_iter().find(|hint| hint.area.contains(at)).and_then(|it| it.key) {
            return press(state, key.into());
        }
    }
    // On the commit screen Enter commits, which a second click must not do.
    if state.pane_mut().point(mouse) && state.tab != Tab::Commit {
        press(state, KeyCode::Enter.into());
    }
}

/// Lays the screen out for the new state, and asks for whatever it now lacks.
fn settle(state: &mut State) {
    let screen = state.screen();
    match state.tab {
        Tab::Commit => {
            drafting::plan_if_outdated(state);
            drafting::ask_on_arrival(state);
        }
        Tab::Checklist | Tab::Review | Tab::Summary => next_steps::refresh(state),
        _ => {}
    }
    next_steps::follow_rows(state);
    state.banner = view::banner(state);
    let (body, rows) = (view::areas(state).body, screen.rows(state));
    let widest_row = screen.widest_row(state);
    state.pane_mut().arrange(body, rows, screen.narrow_list(), widest_row);
    show(state, screen.detail(state, (rows > 0).then_some(state.pane().selected)));
    if let Some(dialog) = &mut state.dialog {
        dialog.arrange(state.area.inner(Margin::new(0, 1)));
    }
}

/// Puts `detail` in the reader, and asks for its page unless that is there already.
fn show(state: &mut State, detail: Detail) {
    let (shown, pane) = (&mut state.shown, &mut state.panes[state.tab as usize]);
    let is_new = (shown.tab, &shown.subject) != (state.tab, &detail.subject);
    let has_moved = is_new || shown.title != detail.title;
    if is_new {
        pane.reader.clear();
        shown.fresh = true;
    }
    pane.reader.show(detail.prose, pane.reader_area().as_size());
    if has_moved {
        pane.reader.start_at(detail.start_at.as_ref());
    }
    (shown.tab, shown.subject, shown.title, shown.start_at) =
        (state.tab, detail.subject, detail.title, detail.start_at);
    if std::mem::take(&mut shown.outdated) || is_new {
        shown.ticket += 1;
        if let Some((subject, scan)) = shown.subject.clone().zip(state.scan.clone()) {
            state.run(Job::Load { ticket: state.shown.ticket, scan, subject });
        }
    }
}
