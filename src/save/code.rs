//! Between a program's functions and instructions, and the way in which a save describes them.
//!
//! A site is known by its function and its number: the second `wait`, or the first `super`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::fingerprint::{fingerprint, keywords};
use super::format::Code;
use crate::compile::Level;
use crate::id::enumerate;
use crate::program::{FnId, FnKind, LevelId, Op, OutputId, Pc, is_library_path, without_library};
use crate::value::ClassId;

/// The instructions that pending work can point at. Each kind is numbered apart, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SiteKind {
    Wait,
    Super,
    Send,
}

impl SiteKind {
    pub fn of_keyword(word: &str) -> Option<Self> {
        match word {
            "wait" => Some(Self::Wait),
            "super" => Some(Self::Super),
            "fire" | "wire" => Some(Self::Send),
            _ => None,
        }
    }

    fn of_op(op: Op) -> Option<Self> {
        match op {
            Op::Wait { .. } | Op::Until { .. } | Op::UntilWithin { .. } => Some(Self::Wait),
            Op::CallSuper { .. } => Some(Self::Super),
            Op::Fire { .. } | Op::Wire { .. } => Some(Self::Send),
            _ => None,
        }
    }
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
    /// By path, without the library.
    by_name: FxHashMap<String, Vec<FnId>>,
    /// The same, and then by fingerprint.
    twins: FxHashMap<String, FxHashMap<String, Twins>>,
    fingerprints: FxHashMap<FnId, String>,
    /// Here a site is the `Pc` just after its instruction.
    sites: FxHashMap<FnId, Vec<(SiteKind, Pc)>>,
    numbers: FxHashMap<Pc, usize>,
    numbered: FxHashMap<(FnId, SiteKind, usize), Pc>,
    /// Where each turn of an `every`, and each test of a `when`, begins.
    turns: FxHashMap<FnId, Pc>,
    waiters: FxHashSet<FnId>,
    /// For the code of each wire.
    outputs: FxHashMap<FnId, OutputId>,
}

impl<'a> CodeIndex<'a> {
    pub fn new(level: &'a Level, current: Option<LevelId>) -> Self {
        let program = &level.program;
        let closures = program.wires.iter().filter_map(|wire| Some((wire.closure?, wire.output)));
        let mut index = Self {
            level,
            by_name: FxHashMap::default(),
            twins: FxHashMap::default(),
            fingerprints: FxHashMap::default(),
            sites: FxHashMap::default(),
            numbers: FxHashMap::default(),
            numbered: FxHashMap::default(),
            turns: FxHashMap::default(),
            waiters: FxHashSet::default(),
            outputs: closures.collect(),
        };
        for (id, function) in enumerate(&program.schema.functions) {
            if !matches!(function.kind, FnKind::Setup(_) | FnKind::Condition)
                && program.schema.has_function(current, id)
            {
                let name = without_library(&program.schema.function_path(id)).to_owned();
                index.by_name.entry(name).or_default().push(id);
            }
        }
        for (next, (op, site)) in (1..).zip(program.code.iter().zip(&program.sites)) {
            index.add_op(*op, site.function, next);
        }
        index
    }

    fn add_op(&mut self, op: Op, function: FnId, next: Pc) {
        if let Op::Repeat { to, .. } = op {
            self.turns.insert(function, to);
        } else if let Op::Watch = op {
            self.turns.insert(function, next);
        } else if let Some(kind) = SiteKind::of_op(op) {
            self.sites.entry(function).or_default().push((kind, next));
            if kind != SiteKind::Send {
                self.waiters.insert(function);
            }
        }
    }

    fn read(&mut self, name: &str) {
        if self.twins.contains_key(name) {
            return;
        }
        let Level { program, sources, .. } = self.level;
        let twins = self.twins.entry(name.into()).or_default();
        for &id in self.by_name.get(name).into_iter().flatten() {
            let function = &program.schema.functions[id];
            let fingerprint = fingerprint(sources, function.span);
            let twins = twins.entry(fingerprint.clone());
            let twins = twins.or_insert_with(|| Twins { first: id, ..Twins::default() });
            twins.by_class.entry(function.class).or_default().push(id);
            self.fingerprints.insert(id, fingerprint);

            // Counting words, rather than instructions, takes in what the compiler has left out.
            let mut starts: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for (start, word) in keywords(sources, function.span) {
                starts.entry(SiteKind::of_keyword(&word)).or_default().push(start);
            }
            for &(kind, next) in self.sites.get(&id).into_iter().flatten() {
                let at = program.sites[next as usize - 1].span.start;
                let number = starts.entry(Some(kind)).or_default().partition_point(|&s| s <= at);
                self.numbers.insert(next, number);
                self.numbered.entry((id, kind, number)).or_insert(next);
            }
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
        let name = level.program.schema.function_path(id);
        self.read(without_library(&name));
        let head = function.about.span.filter(|_| self.turns.contains_key(&id));
        let head = head.map(|head| fingerprint(&level.sources, head)).unwrap_or_default();
        let fingerprint = self.fingerprints.get(&id)?.clone();
        let twins = self.twins.get(without_library(&name))?.get(&fingerprint)?;
        let groups = self.inherited(twins, function.class);
        let (own, bases) = groups.split_last()?;
        let twin =
            bases.iter().map(|base| base.len()).sum::<usize>() + own.binary_search(&id).ok()?;
        let code = Code { name, fingerprint, twin, head, command: String::new() };
        Some(match level.command_of(id).filter(|_| function.kind == FnKind::Wire) {
            // Equal lines typed at the prompt are the same code.
            Some(command) => Code { twin: 0, command: command.into(), ..code },
            None => code,
        })
    }

    /// The code, if it is unchanged and is of this class. Without a class, any will do.
    pub fn find(&mut self, code: &Code, class: Option<ClassId>) -> Option<FnId> {
        let name = without_library(&code.name);
        self.read(name);
        let twins = self.twins.get(name)?.get(&code.fingerprint)?;
        let Some(class) = class else { return Some(twins.first) };
        self.inherited(twins, class).into_iter().flatten().nth(code.twin).copied()
    }

    /// Of a site whose function has been described.
    pub fn number(&self, site: Pc) -> usize {
        self.numbers.get(&site).copied().unwrap_or(0)
    }

    /// In a function that has been found.
    pub fn site(&self, function: FnId, kind: SiteKind, number: usize) -> Option<Pc> {
        self.numbered.get(&(function, kind, number)).copied()
    }

    /// The level's own code must be unchanged. A library's may have been mended since.
    pub fn find_site(
        &mut self,
        code: &Code,
        class: ClassId,
        kind: SiteKind,
        number: usize,
    ) -> Option<Pc> {
        if let Some(function) = self.find(code, Some(class)) {
            return self.site(function, kind, number);
        }
        if kind == SiteKind::Wait
            && let Some(site) = self.resumed(code, class, number)
        {
            return Some(site);
        }
        let schema = &self.level.program.schema;
        let mut successors = self.by_name.get(without_library(&code.name))?.iter().filter(|&&id| {
            is_library_path(&code.name)
                && is_library_path(&schema.function_path(id))
                && schema.is_subclass(class, schema.functions[id].class)
        });
        successors.find_map(|&function| self.site(function, kind, number))
    }

    /// Where a `@resumes` says that a wait has gone.
    pub fn resumed(&mut self, code: &Code, class: ClassId, number: usize) -> Option<Pc> {
        let schema = &self.level.program.schema;
        let mut declared = self.level.names.resumed.iter().filter(|old| {
            old.name == without_library(&code.name) && old.fingerprint == code.fingerprint
        });
        declared.find_map(|old| {
            let (id, _) = enumerate(&schema.functions).find(|(id, function)| {
                function.span == old.handler
                    && self.can_wait(*id)
                    && schema.is_subclass(class, function.class)
            })?;
            self.describe(id)?;
            self.site(id, SiteKind::Wait, *old.waits.get(number.checked_sub(1)?)?)
        })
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
