//! Answers that are complete, or say why not.

use std::rc::Rc;

use crate::python::{Kind, Node};

/// Where a value could be followed no further, and why.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Unknown<'a> {
    pub at: Node<'a>,
    pub why: Why,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Why {
    RunTime,
    /// The place is the name of a parameter. Its function may get new callers.
    Parameter,
    Escapes,
    Changed,
    UnseenCaller,
    NoCaller,
    Reflection,
    OutOfWork,
}

impl Why {
    pub fn at(self, at: Node<'_>) -> Unknown<'_> {
        Unknown { at, why: self }
    }
}

impl Unknown<'_> {
    /// What follows the name of the value in a sentence.
    pub fn predicate(self) -> &'static str {
        match self.why {
            Why::RunTime => "is known only at run time",
            Why::Parameter => "is a parameter, so a caller may pass anything",
            Why::Escapes if self.at.is(Kind::Attribute) && self.at.is_target() => {
                "is kept on an object, where any code may use it; a local variable can be followed"
            }
            Why::Escapes => "is passed to code that clickshift cannot follow",
            Why::Changed => "may be changed by other code",
            Why::UnseenCaller => "may be called from code that clickshift cannot see",
            Why::NoCaller => "may be called from code that clickshift cannot see; delete it if it is unused",
            Why::Reflection => "may read or change any variable by its name",
            Why::OutOfWork => "depends on more code than clickshift reads for one file",
        }
    }
}

pub type Known<'a, T> = Result<T, Unknown<'a>>;

/// Several findings. There is no way to read them that does not also give the unknowns among them.
pub struct Traced<'a, T>(Rc<[Known<'a, T>]>);

impl<T> Clone for Traced<'_, T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<'a, T> From<Unknown<'a>> for Traced<'a, T> {
    fn from(unknown: Unknown<'a>) -> Self {
        Self(Rc::new([Err(unknown)]))
    }
}

impl<'a, T> FromIterator<Known<'a, T>> for Traced<'a, T> {
    fn from_iter<I: IntoIterator<Item = Known<'a, T>>>(findings: I) -> Self {
        Self(findings.into_iter().collect())
    }
}

impl<'a, T: Clone> Traced<'a, T> {
    /// All of them, if nothing is unknown. Only this can prove something.
    pub fn complete(&self) -> Known<'a, Vec<T>> {
        self.0.iter().cloned().collect()
    }

    pub fn each(self) -> impl Iterator<Item = Known<'a, T>> {
        (0..self.0.len()).map(move |index| self.0[index].clone())
    }
}
