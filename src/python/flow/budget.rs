//! Bounds the work for one file. It counts steps and bytes, so the same repository gives the same answers anywhere.

use std::cell::{Cell, OnceCell, RefCell};

use rustc_hash::FxHashSet;

use super::{Flow, Known, Why, reachable};
use crate::python::{Module, Node};

/// In bytes of Python parsed, which takes about 10 ms.
const ALLOWANCE: usize = 1 << 20;
/// A file's own size adds to it, so that a long file is followed as far as a short one.
const ALLOWANCE_PER_OWN_BYTE: usize = 64;
const COST_OF_STEP: usize = 4;
const COST_OF_LISTING: usize = 64;
const COST_OF_SEARCH: usize = 2 << 10;

#[derive(Default)]
pub(super) struct Budget<'a> {
    spent: Cell<usize>,
    /// Each is charged once, whether or not another file had it parsed already.
    opened: RefCell<FxHashSet<&'a str>>,
    loaded_together: OnceCell<FxHashSet<&'a str>>,
}

impl<'a> Flow<'a> {
    fn spend(&self, cost: usize, at: Node<'a>) -> Known<'a, ()> {
        self.budget.spent.set(self.budget.spent.get() + cost);
        let is_left = self.budget.spent.get() <= ALLOWANCE + ALLOWANCE_PER_OWN_BYTE * self.home.text.len();
        if is_left { Ok(()) } else { Err(Why::OutOfWork.at(at)) }
    }

    pub(super) fn take_step(&self, at: Node<'a>) -> Known<'a, ()> {
        self.spend(COST_OF_STEP, at)
    }

    /// The module at `path`, which the code at `at` leads to.
    pub(super) fn open(&self, path: &'a str, at: Node<'a>) -> Known<'a, &'a Module> {
        if path != self.home.path && self.budget.opened.borrow_mut().insert(path) {
            self.spend(self.program.size(path), at)?;
        }
        self.take_step(at)?;
        self.program.module(path).filter(|module| module.syntax_error.is_none()).ok_or(Why::RunTime.at(at))
    }

    /// The modules that can take the global `name` from `exporter`, and may be loaded in one process with the home file.
    pub(super) fn modules_naming(&self, exporter: &'a Module, name: &str, at: Node<'a>) -> Known<'a, Vec<&'a Module>> {
        let mut paths = self.program.namers(&exporter.path);
        if exporter.path != self.home.path {
            let together = self.budget.loaded_together.get_or_init(|| self.list_loaded_together(at));
            paths.retain(|path| together.contains(path));
        }
        self.spend(COST_OF_SEARCH * paths.len(), at)?;
        paths.retain(|path| self.program.may_name(path, name, &["import *", "getattr("]));
        paths.into_iter().map(|path| self.open(path, at)).collect()
    }

    /// Those that import the home file, however indirectly, and all that they import.
    /// A list that is cut short is never used, since the budget has then run out.
    fn list_loaded_together(&self, at: Node<'a>) -> FxHashSet<&'a str> {
        let within_budget = |paths: Vec<&'a str>| match self.spend(COST_OF_LISTING * paths.len(), at) {
            Ok(()) => paths,
            Err(_) => Vec::new(),
        };
        let dependents = reachable(self.home.path.as_str(), |path| within_budget(self.program.importers(path)));
        let imported = |path: &Option<&'a str>| {
            let paths = path.map_or_else(|| dependents.clone(), |path| self.program.imported_by(path).collect());
            within_budget(paths).into_iter().map(Some)
        };
        reachable(None, imported).into_iter().flatten().collect()
    }
}
