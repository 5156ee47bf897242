//! The sites that do something, each as one entity would run it, and what each can reach.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use tickwire_vm::sort::SharedSort;

use super::analysis::{Analysis, JOB_BUDGET, Job, Purpose, Val};
use super::places::Port;
use super::set::Set;
use super::value_set::{Atom, ValueSet};
use super::{Code, Object};
use crate::check::tree::Expr;
use crate::id::enumerate;
use crate::program::{FnId, FnKind, Home, InputId, OutputId, StateId};
use crate::value::ClassId;

/// A function as one entity would run it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Run {
    pub this: Object,
    pub function: FnId,
}

/// What a site does to each of its subjects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    Fire(InputId),
    Emit(OutputId),
    Write(Home),
    Goto(StateId),
    Spawn,
    Remove,
    /// Makes this reaction of `self` hear their output.
    Listen(OutputId, FnId),
    /// Adds a run-time wire to their output. What it fires is a site of its own.
    Wire(OutputId),
    Unwire(OutputId),
    /// Drops the delayed fires that they have sent.
    Cancel,
    /// Looks them up by name, with `find`.
    Find,
    /// Calls a function that is read as a handler of its own. Most are read as part of the caller.
    Call(FnId),
}

/// Something that must hold for a site to be reached.
#[derive(Debug)]
pub struct Guard<'a> {
    pub test: &'a Expr,
    pub wanted: bool,
    /// The one that is tested before it, in the same handler.
    pub outer: Option<Rc<Guard<'a>>>,
}

impl Drop for Guard<'_> {
    /// A long `else if` would overflow the stack.
    fn drop(&mut self) {
        while let Some(mut outer) = self.outer.take().and_then(Rc::into_inner) {
            self.outer = outer.outer.take();
        }
    }
}

#[derive(Clone, Debug)]
pub struct Site<'a> {
    /// The input, reaction or other entry point that comes here.
    pub handler: Run,
    /// Where it is written: in the handler, or in a function that the handler calls.
    pub run: Run,
    /// The calls that lead there from the handler, each with what it runs.
    pub calls: Vec<(&'a Expr, Run)>,
    /// The statement or call. For the fire of a plain run-time wire, that is the `wire`.
    pub code: &'a Expr,
    pub effect: Effect,
    subjects: Set<Object>,
    /// What the entity or name at which it is aimed may be, before names are looked up.
    pub aim: ValueSet,
    /// What a `Write` may write, or the ticks by which a `Fire` may be delayed.
    pub value: ValueSet,
    pub(super) guard: Option<Rc<Guard<'a>>>,
    /// Whether it may run in the tick in which its handler starts.
    pub is_instant: bool,
    /// Whether its handler surely comes to it, and at once, if its guards hold.
    pub is_certain: bool,
    /// Whether a library's test of this entity's keys rules it out, or nothing runs its function.
    pub is_dead: bool,
}

impl<'a> Site<'a> {
    /// The entities to which it may be done, in order.
    pub fn subjects(&self) -> &[Object] {
        &self.subjects
    }

    /// Whether only a run can tell its subjects, so that they are all that it could mean.
    pub fn is_wild(&self) -> bool {
        self.aim.has(&Atom::AnyEntity) || self.aim.has(&Atom::AnyText)
    }

    /// The innermost first, and on through the calls that lead here. Those of `if`, `while`, `when`
    /// and `wait until` are among them, and so is the opposite of an early exit's.
    pub fn guards(&self) -> impl Iterator<Item = &Guard<'a>> {
        std::iter::successors(self.guard.as_deref(), |guard| guard.outer.as_deref())
    }
}

/// It holds for whatever a player, a game or the prompt may fire, and for the commands so far. Only
/// a library's code is ruled out by the values of keys, since a game may set the level's own.
pub struct Flow<'a> {
    pub code: Code<'a>,
    /// By handler, and within one in the order written.
    sites: Vec<Site<'a>>,
    /// The sites that have each entity among a few subjects, and those that have many.
    by_subject: FxHashMap<Object, Vec<usize>>,
    broad: Vec<usize>,
    /// The functions behind each port, but for listeners.
    handlers: FxHashMap<(Object, Port), Vec<FnId>>,
    #[cfg(test)]
    pub(super) cells: indexmap::IndexMap<super::Place, super::Cell, rustc_hash::FxBuildHasher>,
}

/// A site with more subjects than this is not listed under each.
const FEW: usize = 64;

/// In a [sample](Flow::sample), a site with fewer subjects than this lacks none.
pub const SAMPLE: usize = 17;

impl<'a> Flow<'a> {
    pub fn new(code: Code<'a>) -> Self {
        let mut analysis = Analysis::new(code, Purpose::Sites);
        analysis.read_commands();
        analysis.read_idle_reactions();
        Self::read(analysis)
    }

    /// A part of the flow, whose cost follows the size of the level. It has only what these entities
    /// do and set off, and of many entities only the first [`SAMPLE`].
    pub fn sample(code: Code<'a>, roots: impl IntoIterator<Item = Object>) -> Self {
        let mut analysis = Analysis::new(code, Purpose::Sites);
        analysis.directory.limit_to(SAMPLE);
        analysis.jobs.clear();
        analysis.queue.clear();
        for root in roots {
            analysis.schedule(Job::Exist(root));
        }
        analysis.read_commands();
        Self::read(analysis)
    }

    /// What the code of a class can do in a spawned entity, whatever its keys are and whether or
    /// not anything sets it off. No play is followed, so every site is marked dead.
    pub fn of_class(code: Code<'a>, class: ClassId) -> Self {
        let (mut analysis, this) = (Analysis::new(code, Purpose::Sites), code.spawned(class));
        analysis.directory.limit_to(SAMPLE);
        for (id, function) in enumerate::<FnId, _>(&code.schema.functions) {
            if !code.schema.is_subclass(class, function.class) {
                continue;
            }
            // An input that a subclass replaces is read only through a `super`.
            if let FnKind::Input(input) = function.kind
                && !analysis.dispatch(this, input, None).0.contains(&id)
            {
                continue;
            }
            analysis.budget = JOB_BUDGET;
            analysis.read_unreached(this, id);
        }
        Self::index(analysis)
    }

    fn read(mut analysis: Analysis<'a>) -> Self {
        analysis.read_the_rest();
        Self::index(analysis)
    }

    fn index(analysis: Analysis<'a>) -> Self {
        let code = analysis.code;
        let mut sites = Vec::from_iter(analysis.sites.into_iter().flatten());
        sites.shared_sort_by_key(|site| site.handler);
        let (mut by_subject, mut broad) = (FxHashMap::<_, Vec<_>>::default(), vec![]);
        for (index, site) in sites.iter().enumerate() {
            if site.subjects.len() > FEW {
                broad.push(index);
            } else {
                for &subject in site.subjects() {
                    by_subject.entry(subject).or_default().push(index);
                }
            }
        }
        let mut handlers = FxHashMap::<_, Vec<_>>::default();
        for job in analysis.jobs.into_keys() {
            if let Job::Run(object, function, port) = job {
                handlers.entry((object, port)).or_default().push(function);
            }
        }
        Self {
            code,
            sites,
            by_subject,
            broad,
            handlers,
            #[cfg(test)]
            cells: analysis.cells,
        }
    }

    pub fn sites(&self) -> &[Site<'a>] {
        &self.sites
    }

    /// Those that a handler comes to.
    pub fn sites_of(&self, handler: Run) -> &[Site<'a>] {
        let start = self.sites.partition_point(|site| site.handler < handler);
        let count = self.sites[start..].partition_point(|site| site.handler == handler);
        &self.sites[start..start + count]
    }

    /// Those that may do something to an entity.
    pub fn sites_on(&self, subject: Object) -> impl Iterator<Item = &Site<'a>> {
        let few = self.by_subject.get(&subject).into_iter().flatten();
        let broad = self.broad.iter().filter(move |&&at| self.sites[at].subjects.has(&subject));
        few.chain(broad).map(|&at| &self.sites[at])
    }

    /// An entity's own handlers for an input, an output or the entry of a state, in any state.
    /// Those who listen to an output are found by their `Listen` and `Wire` sites.
    pub fn handlers(&self, this: Object, port: Port) -> impl Iterator<Item = Run> {
        let functions = self.handlers.get(&(this, port)).into_iter().flatten();
        functions.map(move |&function| Run { this, function })
    }
}

impl<'a> Analysis<'a> {
    /// Reads the level, and then the commands.
    fn read_commands(&mut self) {
        self.read_queue();
        let functions = &self.schema.functions;
        for (id, function) in enumerate::<FnId, _>(functions) {
            if function.kind == FnKind::Command {
                for &object in self.members(function.class).objects() {
                    self.schedule(Job::Command(object, id));
                }
            }
        }
        self.read_queue();
    }

    /// Reads each of the level's own reactions for the entities in which nothing sets it off.
    fn read_idle_reactions(&mut self) {
        let run = |job: &Job| {
            if let Job::Run(this, function, _) = *job { Some(Run { this, function }) } else { None }
        };
        let runs: FxHashSet<_> = self.jobs.keys().filter_map(run).collect();
        for (id, function) in enumerate::<FnId, _>(&self.schema.functions) {
            let is_reaction =
                matches!(function.kind, FnKind::Reaction(_) | FnKind::When | FnKind::Every);
            if is_reaction && !self.code.is_library(function.span) {
                for &this in self.members(function.class).objects() {
                    if !runs.contains(&Run { this, function: id }) {
                        self.read_unreached(this, id);
                    }
                }
            }
        }
    }

    /// Reads whatever of the level's own code nothing runs, for one entity.
    fn read_the_rest(&mut self) {
        for (id, function) in enumerate::<FnId, _>(&self.schema.functions) {
            if !self.is_read[id.index()] && !self.code.is_library(function.span) {
                let member = self.members(function.class).objects().first().copied();
                self.read_unreached(member.unwrap_or(self.code.spawned(function.class)), id);
            }
        }
    }

    fn read_unreached(&mut self, this: Object, function: FnId) {
        self.walk = super::control::Walk::new(0, this);
        self.walk.handler = function;
        let params = self.params(self.schema.functions[function].params);
        let args = Vec::from_iter(params.map(|_| Val::default()));
        self.read_dead(|analysis| _ = analysis.inline(this, function, &args));
        self.sites.push(std::mem::take(&mut self.walk.sites));
    }

    /// Notes a site that is aimed at these entities themselves.
    pub(super) fn site(&mut self, code: &'a Expr, effect: Effect, aim: &ValueSet) {
        self.aimed_site(code, effect, aim, aim.objects.clone(), &ValueSet::default());
    }

    /// The same for a store to one of their keys.
    pub(super) fn write_site(
        &mut self,
        code: &'a Expr,
        home: Home,
        owners: &ValueSet,
        value: &Val,
    ) {
        self.aimed_site(code, Effect::Write(home), owners, owners.objects.clone(), &value.values);
    }

    pub(super) fn aimed_site(
        &mut self,
        code: &'a Expr,
        effect: Effect,
        aim: &ValueSet,
        subjects: Set<Object>,
        value: &ValueSet,
    ) {
        let is_idle = || subjects.is_empty() && !aim.has_text();
        if !self.wants_sites() || is_idle() && self.code.is_library(code.span) {
            return;
        }
        let (run, walk) = (self.walk.run(), &mut self.walk);
        walk.sites.push(Site {
            handler: Run { this: walk.object, function: walk.handler },
            run,
            calls: walk.calls.clone(),
            code,
            effect,
            subjects,
            aim: aim.clone(),
            value: value.clone(),
            guard: walk.guard.clone(),
            is_instant: walk.is_instant,
            is_certain: walk.loops + walk.unguarded == 0 && !walk.may_have_left,
            is_dead: walk.dead_since.is_some(),
        });
    }

    /// What is read from here on is reached only if a test comes out so.
    pub(super) fn guard(&mut self, test: &'a Expr, wanted: bool) {
        if self.wants_sites() {
            let outer = self.walk.guard.take();
            self.walk.guard = Some(Rc::new(Guard { test, wanted, outer }));
        }
    }
}
