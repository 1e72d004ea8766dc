//! Stands in for `signals` on Windows, which has no job control and delivers Ctrl-C and resizes as terminal events.

use std::io;
use std::sync::mpsc::Sender;

use crate::tui::jobs::Message;

pub struct Fatal;

impl Fatal {
    pub fn finish(&self) {}
}

pub fn forward(_messages: Sender<Message>) -> io::Result<Fatal> {
    Ok(Fatal)
}

pub fn suspend() {}
