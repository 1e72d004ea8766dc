//! Every test that runs the binary. They share one executable, so that the crate is linked once.

mod bridge;
mod connections;
mod dependencies;
mod fuzz;
mod git;
mod migration;
mod rules;
mod support;
mod tui;
mod verify;
