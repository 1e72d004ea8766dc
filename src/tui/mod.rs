//! The terminal interface. `update` turns a message into a new `State` and a list of effects, `view` draws the
//! state, and `runtime` alone touches the terminal and starts threads.

mod commands;
mod decisions;
mod dialog;
mod diff;
mod indexed_scan;
mod jobs;
mod keys;
mod prospects;
mod review_index;
mod runtime;
mod screens;
mod state;
mod subject;
mod text;
mod theme;
mod update;
mod view;
mod widgets;

pub use runtime::run;
