//! Follows values through a program without running it: back to where they are made, and forward to where they are
//! used. Only listed forms are followed. Anything else is an `Unknown`, which every answer carries in its type.

mod budget;
mod calls;
mod escape;
mod mappings;
mod origins;
mod references;
mod sequences;
mod text;
mod unknowns;

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;

pub use calls::{CallArguments, Invocation};
pub use escape::Usage;
pub use mappings::{DictEntry, Entries};
pub use origins::Value;
pub use unknowns::{Known, Traced, Unknown, Why};

use super::{Module, Node, Program};

/// How many questions may wait on one another before the answer is unknown.
const MAX_NESTING: usize = 48;

/// The answer for each node; `None` while it is being worked out.
type Memo<'a, T> = RefCell<FxHashMap<Node<'a>, Option<T>>>;

/// What is known when one file is loaded, as Airflow loads each DAG file in a process of its own.
pub struct Flow<'a> {
    pub program: &'a Program<'a>,
    pub home: &'a Module,
    budget: budget::Budget<'a>,
    nesting: Cell<usize>,
    origins: Memo<'a, Traced<'a, Value<'a>>>,
    usages: Memo<'a, Traced<'a, Usage<'a>>>,
    texts: Memo<'a, text::Texts>,
    entries: Memo<'a, Known<'a, Entries<'a>>>,
    /// What stands at each gap of a text, by the gap's number.
    gap_names: RefCell<Vec<String>>,
}

impl<'a> Flow<'a> {
    pub fn new(program: &'a Program<'a>, home: &'a Module) -> Self {
        let (budget, nesting, origins, usages, texts, entries, gap_names) = Default::default();
        Self { program, home, budget, nesting, origins, usages, texts, entries, gap_names }
    }

    /// Answers once for each node. A question that leads back to itself is unknown.
    fn remember<T: Clone>(
        &self,
        memo: &Memo<'a, T>,
        node: Node<'a>,
        unknown: impl FnOnce(Unknown<'a>) -> T,
        answer: impl FnOnce() -> T,
    ) -> T {
        let known = memo.borrow().get(&node).cloned();
        match known {
            Some(Some(known)) => return known,
            None if self.nesting.get() < MAX_NESTING => {}
            _ => return unknown(Why::RunTime.at(node)),
        }
        memo.borrow_mut().insert(node, None);
        self.nesting.set(self.nesting.get() + 1);
        let answer = answer();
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
