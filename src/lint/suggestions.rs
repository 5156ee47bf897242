//! The names that a misspelt one might be.

use rustc_hash::{FxHashMap, FxHashSet};
use tickwire_vm::sort::SharedSort;

use super::wiring::{End, Link, LinkKind};
use super::{Level, SUGGESTIONS, Wiring};
use crate::program::{PlacedId, Trait};
use crate::syntax::did_you_mean;
use crate::value::Text;

pub struct NameSuggestions<'a> {
    level: Level<'a>,
    /// Those that no link names come first, since a typo usually leaves one behind.
    candidates: Vec<Candidate>,
    /// The entities that the editor shows and the game will not have.
    left_out: FxHashMap<&'a Text, PlacedId>,
    hints: FxHashMap<Question<'a>, Option<String>>,
}

struct Candidate {
    name: String,
    is_linked: bool,
    may_lock: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Question<'a> {
    name: &'a Text,
    is_master: bool,
    except: Option<&'a Text>,
}

impl<'a> NameSuggestions<'a> {
    pub fn new(level: Level<'a>, wiring: &Wiring) -> Self {
        let named: FxHashSet<_> = wiring.links.iter().map(|link| &link.target).collect();
        let may_lock = |first| level.has(first, Trait::Lock) || !level.is_stock(first);
        let candidate = |name: &Text| Candidate {
            name: name.to_string(),
            is_linked: named.contains(&End::Name(name.clone())),
            may_lock: wiring.named(name).next().is_some_and(may_lock),
        };
        let mut candidates: Vec<_> = wiring.names().map(candidate).collect();
        candidates.shared_sort_by_key(|candidate| candidate.is_linked);
        let left_out = level.declared().filter(|&entity| !level.may_exist(entity));
        let left_out = left_out.filter_map(|entity| Some((level.name(entity)?, entity))).collect();
        Self { level, candidates, left_out, hints: FxHashMap::default() }
    }

    /// It offers no name that would be another mistake: the sender's own, or a master that cannot lock.
    pub fn hint(&mut self, name: &'a Text, link: &Link) -> Option<String> {
        if let Some(&entity) = self.left_out.get(name) {
            let is_absent = self.level.schema.placed[entity].is_absent;
            let why = if is_absent {
                "is in an omitted layer, or has `if false`"
            } else {
                "is left out in deathmatch"
            };
            return Some(format!("{} {why}", self.level.describe(entity)));
        }
        let question = Question { name, is_master: link.kind == LinkKind::Master, except: None };
        let hint = self.answer(question)?;
        let End::Entity(sender) = link.source else { return Some(hint) };
        let except = self.level.name(sender);
        let is_close = |own: &Text| did_you_mean(&name.to_str(), [&*own.to_str()]).is_some();
        if except.is_some_and(is_close) {
            self.answer(Question { except, ..question })
        } else {
            Some(hint)
        }
    }

    fn answer(&mut self, question: Question<'a>) -> Option<String> {
        if self.hints.len() < SUGGESTIONS && !self.hints.contains_key(&question) {
            self.hints.insert(question, self.search(question));
        }
        self.hints.get(&question)?.clone()
    }

    fn search(&self, Question { name, is_master, except }: Question) -> Option<String> {
        fn letters(name: &str) -> impl Iterator<Item = char> {
            name.chars().filter(|letter| !letter.is_ascii_digit())
        }
        let (name, except) = (name.to_str(), except.map(Text::to_str));
        // `door7` beside a working `door6` is an entity that was deleted, not a slip of the finger.
        let is_sibling =
            |other: &Candidate| other.is_linked && letters(&other.name).eq(letters(&name));
        let fits = |other: &&Candidate| {
            (other.may_lock || !is_master)
                && except.as_deref() != Some(&other.name)
                && !is_sibling(other)
        };
        // Among equally close names, the first wins.
        did_you_mean(&name, self.candidates.iter().filter(fits).map(|other| &*other.name))
    }
}
