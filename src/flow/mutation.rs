//! Lets a test delete one rule of the analysis, to see that some level needs it. A rule is one
//! place in the source that makes something depend on something, or passes a value on.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt;
use std::panic::Location;

/// A call, and which of its operands.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rule(&'static Location<'static>, usize);

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, operand {}", self.0, self.1)
    }
}

thread_local! {
    static USED: RefCell<Option<BTreeSet<Rule>>> = const { RefCell::new(None) };
    static DELETED: RefCell<Option<Rule>> = const { RefCell::new(None) };
}

#[track_caller]
pub(super) fn applies(operand: usize) -> bool {
    let rule = Rule(Location::caller(), operand);
    USED.with_borrow_mut(|used| used.as_mut().map(|used| used.insert(rule)));
    DELETED.with_borrow(|deleted| *deleted != Some(rule))
}

pub fn rules_used(run: impl FnOnce()) -> BTreeSet<Rule> {
    USED.set(Some(BTreeSet::new()));
    run();
    USED.take().unwrap_or_default()
}

pub fn without<T>(rule: Rule, run: impl FnOnce() -> T) -> T {
    DELETED.set(Some(rule));
    let result = run();
    DELETED.set(None);
    result
}
