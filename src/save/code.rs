//! Between a program's functions and instructions, and the way in which a save describes them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::fingerprint::Print;
use super::format::Code;
use super::labels::stem;
use crate::compile::Level;
use crate::id::enumerate;
use crate::program::{FnId, FnKind, Op, OutputId, Pc};
use crate::value::ClassId;

/// The instructions that pending work can point at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stop {
    Wait,
    Until,
    Super,
    Send,
}

/// The functions that have one name and one fingerprint, in the order written.
#[derive(Default)]
struct Twins {
    first: FnId,
    by_class: FxHashMap<ClassId, Vec<FnId>>,
}

/// It reads the source of a function only once something asks for one of that name.
pub struct CodeIndex<'a> {
    level: &'a Level,
    unread: FxHashMap<&'a str, Vec<FnId>>,
    twins: FxHashMap<&'a str, FxHashMap<String, Twins>>,
    prints: FxHashMap<FnId, Print>,
    /// Each is the place just after an instruction.
    unplaced: FxHashMap<FnId, Vec<(Stop, Pc)>>,
    stops: FxHashMap<(FnId, usize, Stop), Pc>,
    /// Where each turn of an `every`, and each test of a `when`, begins.
    turns: FxHashMap<FnId, Pc>,
    waiters: FxHashSet<FnId>,
    /// For the code of each wire.
    outputs: FxHashMap<FnId, OutputId>,
}

impl<'a> CodeIndex<'a> {
    pub fn new(level: &'a Level) -> Self {
        let closures =
            level.program.wires.iter().filter_map(|wire| Some((wire.closure?, wire.output)));
        let mut index = Self {
            level,
            unread: FxHashMap::default(),
            twins: FxHashMap::default(),
            prints: FxHashMap::default(),
            unplaced: FxHashMap::default(),
            stops: FxHashMap::default(),
            turns: FxHashMap::default(),
            waiters: FxHashSet::default(),
            outputs: closures.collect(),
        };
        for (id, function) in enumerate(&level.program.schema.functions) {
            if !matches!(function.kind, FnKind::Setup(_) | FnKind::Condition) {
                index.unread.entry(stem(&function.name)).or_default().push(id);
            }
        }
        for (next, (op, site)) in (1..).zip(level.program.code.iter().zip(&level.program.sites)) {
            index.note(*op, site.function, next);
        }
        index
    }

    fn note(&mut self, op: Op, function: FnId, next: Pc) {
        let turn = match op {
            Op::Repeat { to, .. } => Some(to),
            Op::Watch => Some(next),
            _ => None,
        };
        self.turns.extend(turn.map(|pc| (function, pc)));
        let stop = match op {
            Op::Wait { .. } => Stop::Wait,
            Op::Until { .. } | Op::UntilWithin { .. } => Stop::Until,
            Op::CallSuper { .. } => Stop::Super,
            Op::Fire { .. } | Op::Wire { .. } => Stop::Send,
            _ => return,
        };
        self.waiters.extend((stop != Stop::Send).then_some(function));
        self.unplaced.entry(function).or_default().push((stop, next));
    }

    fn read(&mut self, name: &str) {
        let Some((name, functions)) = self.unread.remove_entry(name) else { return };
        let (level, twins) = (self.level, self.twins.entry(name).or_default());
        for id in functions {
            let function = &level.program.schema.functions[id];
            let print = Print::of(&level.sources, function.span);
            let twins = twins.entry(print.fingerprint.clone());
            let twins = twins.or_insert_with(|| Twins { first: id, ..Twins::default() });
            twins.by_class.entry(function.class).or_default().push(id);
            for (stop, next) in self.unplaced.remove(&id).unwrap_or_default() {
                let place = print.place(level.program.sites[next as usize - 1].span.start);
                self.stops.entry((id, place, stop)).or_insert(next);
            }
            self.prints.insert(id, print);
        }
    }

    /// The twins that a class has, in groups, its bases' first.
    fn inherited<'t>(&self, twins: &'t Twins, class: ClassId) -> Vec<&'t [FnId]> {
        let lineage = self.level.program.schema.lineage(class);
        let mut groups: Vec<_> =
            lineage.filter_map(|class| Some(&twins.by_class.get(&class)?[..])).collect();
        groups.reverse();
        groups
    }

    /// `None` for code that no save mentions.
    pub fn describe(&mut self, id: FnId) -> Option<Code> {
        let (level, function) = (self.level, &self.level.program.schema.functions[id]);
        let name = stem(&function.name);
        self.read(name);
        let fingerprint = self.prints.get(&id)?.fingerprint.clone();
        let groups = self.inherited(self.twins.get(name)?.get(&fingerprint)?, function.class);
        let (own, bases) = groups.split_last()?;
        let twin =
            bases.iter().map(|base| base.len()).sum::<usize>() + own.binary_search(&id).ok()?;
        let head = function.about.span.filter(|_| self.turns.contains_key(&id));
        let head = head.map(|head| Print::of(&level.sources, head).fingerprint).unwrap_or_default();
        let code = Code { name: name.into(), fingerprint, twin, head, command: String::new() };
        Some(match level.command_of(id).filter(|_| function.kind == FnKind::Wire) {
            // Equal lines typed at the prompt are the same code.
            Some(command) => Code { twin: 0, command: command.into(), ..code },
            None => code,
        })
    }

    /// The code, if it is unchanged and is of this class. Without a class, any will do.
    pub fn find(&mut self, code: &Code, class: Option<ClassId>) -> Option<FnId> {
        self.read(&code.name);
        let twins = self.twins.get(&*code.name)?.get(&code.fingerprint)?;
        let Some(class) = class else { return Some(twins.first) };
        self.inherited(twins, class).into_iter().flatten().nth(code.twin).copied()
    }

    /// Of the instruction before `next`, whose function has been described.
    pub fn place(&self, next: Pc) -> usize {
        let site = &self.level.program.sites[next as usize - 1];
        self.prints.get(&site.function).map_or(0, |print| print.place(site.span.start))
    }

    /// What follows an instruction in a function that has been found.
    pub fn after(&self, function: FnId, place: usize, stop: Stop) -> Option<Pc> {
        self.stops.get(&(function, place, stop)).copied()
    }

    pub fn can_wait(&self, function: FnId) -> bool {
        self.waiters.contains(&function)
    }

    pub fn wired_output(&self, closure: FnId) -> Option<OutputId> {
        self.outputs.get(&closure).copied()
    }

    pub fn turn(&self, function: FnId) -> Option<Pc> {
        self.turns.get(&function).copied()
    }
}
