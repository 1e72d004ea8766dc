//! Follows values through a program without running it: back to where they are made, and forward to where they are
//! used. What cannot be followed is reported as unknown, never guessed.

mod calls;
mod classes;
mod mappings;
mod origins;
mod parameters;
mod records;
mod references;
mod sequences;
mod sinks;
mod text;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

pub use calls::Arguments;
pub use mappings::{Entries, Entry};
pub use origins::Value;
pub use parameters::Parameter;
pub use sinks::Sink;
pub use text::Text;

use super::{Node, Program};

/// How many questions may wait on one another before the answer is "unknown".
const MAX_NESTING: usize = 48;

/// The answer for each node; `None` while it is being worked out.
type Memo<'a, T> = RefCell<FxHashMap<Node<'a>, Option<Rc<T>>>>;

pub struct Flow<'a> {
    pub program: &'a Program<'a>,
    nesting: Cell<usize>,
    origins: Memo<'a, Vec<Value<'a>>>,
    sinks: Memo<'a, Vec<Sink<'a>>>,
    texts: Memo<'a, Vec<Text<'a>>>,
    entries: Memo<'a, Entries<'a>>,
    callers: Memo<'a, calls::Callers<'a>>,
}

impl<'a> Flow<'a> {
    pub fn new(program: &'a Program<'a>) -> Self {
        Self {
            program,
            nesting: Cell::new(0),
            origins: Memo::default(),
            sinks: Memo::default(),
            texts: Memo::default(),
            entries: Memo::default(),
            callers: Memo::default(),
        }
    }

    /// Answers once for each node. A question that leads back to itself gets `unknown`.
    fn remember<T>(
        &self,
        memo: &Memo<'a, T>,
        node: Node<'a>,
        unknown: impl FnOnce() -> T,
        answer: impl FnOnce() -> T,
    ) -> Rc<T> {
        match memo.borrow().get(&node) {
            Some(Some(known)) => return known.clone(),
            None if self.nesting.get() < MAX_NESTING => {}
            _ => return Rc::new(unknown()),
        }
        memo.borrow_mut().insert(node, None);
        self.nesting.set(self.nesting.get() + 1);
        let answer = Rc::new(answer());
        self.nesting.set(self.nesting.get() - 1);
        memo.borrow_mut().insert(node, Some(answer.clone()));
        answer
    }
}

/// Items to visit, each once, so that long chains need no recursion and cycles end.
struct Worklist<T> {
    waiting: Vec<T>,
    seen: rustc_hash::FxHashSet<T>,
}

impl<T: Clone + Eq + std::hash::Hash> Worklist<T> {
    fn of(items: impl IntoIterator<Item = T>) -> Self {
        let mut list = Self { waiting: Vec::new(), seen: Default::default() };
        list.extend(items);
        list
    }

    fn extend(&mut self, items: impl IntoIterator<Item = T>) {
        self.waiting.extend(items.into_iter().filter(|item| self.seen.insert(item.clone())));
    }

    fn pop(&mut self) -> Option<T> {
        self.waiting.pop()
    }
}

/// `start` and everything that repeated steps lead to, each once.
pub fn reachable<T: Clone + Eq + std::hash::Hash, I: IntoIterator<Item = T>>(
    start: T,
    mut step: impl FnMut(&T) -> I,
) -> Vec<T> {
    let (mut work, mut found) = (Worklist::of([start]), Vec::new());
    while let Some(item) = work.pop() {
        work.extend(step(&item));
        found.push(item);
    }
    found
}
