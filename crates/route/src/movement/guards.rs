//! Conditions on movers, such as "this door is open and that lift is down".

use rustc_hash::FxHashMap;

use crate::logic::Poses;

/// It holds if each of its bodies can take one of the poses that it has for that body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Guard(u32);

pub const ALWAYS: Guard = Guard(0);
pub const NEVER: Guard = Guard(1);

pub type Term = (usize, Poses);

pub struct Guards {
    /// Each in the order of the bodies.
    terms: Vec<Vec<Term>>,
    known: FxHashMap<Vec<Term>, Guard>,
    singles: FxHashMap<Term, Guard>,
    pairs: FxHashMap<(Guard, Guard), Guard>,
}

impl Guards {
    pub fn new() -> Self {
        let (known, singles, pairs) = Default::default();
        Self { terms: vec![vec![], vec![(0, 0)]], known, singles, pairs }
    }

    pub fn terms(&self, guard: Guard) -> &[Term] {
        &self.terms[guard.0 as usize]
    }

    pub fn of(&mut self, body: usize, poses: Poses) -> Guard {
        if let Some(&guard) = self.singles.get(&(body, poses)) {
            return guard;
        }
        let guard = self.intern(vec![(body, poses)]);
        *self.singles.entry((body, poses)).or_insert(guard)
    }

    #[inline]
    pub fn both(&mut self, a: Guard, b: Guard) -> Guard {
        match (a.min(b), a.max(b)) {
            (ALWAYS, other) => other,
            (NEVER, _) => NEVER,
            _ if a == b => a,
            pair => self.pairs.get(&pair).copied().unwrap_or_else(|| self.join(pair)),
        }
    }

    fn join(&mut self, pair: (Guard, Guard)) -> Guard {
        let mut terms = [self.terms(pair.0), self.terms(pair.1)].concat();
        terms.sort_unstable();
        terms.dedup_by(|later, kept| {
            kept.1 &= if later.0 == kept.0 { later.1 } else { !0 };
            later.0 == kept.0
        });
        let guard = self.intern(terms);
        *self.pairs.entry(pair).or_insert(guard)
    }

    fn intern(&mut self, terms: Vec<Term>) -> Guard {
        if terms.iter().any(|term| term.1 == 0) {
            return NEVER;
        }
        *self.known.entry(terms).or_insert_with_key(|terms| {
            self.terms.push(terms.clone());
            Guard(self.terms.len() as u32 - 1)
        })
    }

    pub fn implies(&self, strong: Guard, weak: Guard) -> bool {
        let is_met =
            |weak: &Term| self.terms(strong).iter().any(|it| it.0 == weak.0 && it.1 & !weak.1 == 0);
        self.terms(weak).iter().all(is_met)
    }

    /// The bodies that keep it from holding.
    pub fn unmet(&self, guard: Guard, poses: &[Poses]) -> impl Iterator<Item = usize> {
        self.terms(guard).iter().filter(|term| poses[term.0] & term.1 == 0).map(|term| term.0)
    }

    pub fn holds(&self, guard: Guard, poses: &[Poses]) -> bool {
        self.unmet(guard, poses).next().is_none()
    }
}
