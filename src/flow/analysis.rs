//! The worklist: what is left to read, until no value grows.

use std::collections::VecDeque;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::control::Walk;
use super::dependence::{NOTHING, Notes, Scope};
use super::loaded::Loaded;
use super::names::Directory;
use super::places::{Cell, Place, Port};
use super::sites::Site;
use super::value_set::{Sort, ValueSet};
use super::{Code, Object};
use crate::digraph::Node;
use crate::program::{FnId, InputId, Schema};
use crate::value::TypeId;

/// Past this many expressions, calls and loops are read once for all their uses.
const BUDGET: isize = 30_000_000;

/// The same for each job, when sites are wanted: their cost must follow the size of the level.
pub const JOB_BUDGET: isize = 4000;

/// The value of an expression.
#[derive(Clone, Default)]
pub struct Val {
    /// It depends on all that decides the value.
    pub node: Node,
    pub values: ValueSet,
}

impl Val {
    pub fn fixed(values: impl Into<ValueSet>) -> Self {
        Self { node: NOTHING, values: values.into() }
    }
}

/// Something to read, and to read again whenever a value that it used has grown.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Job {
    /// What the load and the ticks do to an entity.
    Exist(Object),
    Overlap(Object),
    /// What a player can do to it.
    Offer(Object, InputId),
    Run(Object, FnId, Port),
    Command(Object, FnId),
}

#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    /// A game or a prompt may fire any input too, and all the code is of interest.
    Sites,
    /// Only a play counts.
    Dependences(Scope<'a>),
}

pub struct Analysis<'a> {
    pub code: Code<'a>,
    pub schema: &'a Schema,
    pub purpose: Purpose<'a>,
    pub loaded: Option<&'a Loaded>,
    pub directory: Directory,
    /// The entities whose inputs may be fired from outside, even in a play.
    pub open: FxHashSet<Object>,
    pub cells: IndexMap<Place, Cell, FxBuildHasher>,
    pub nodes: Node,
    /// Each with whether it is in the queue.
    pub jobs: IndexMap<Job, bool, FxBuildHasher>,
    pub queue: VecDeque<usize>,
    /// Callers and activators are half of the work, so sites do without until some code asks for them.
    pub follows_roles: bool,
    /// By cell and job: in how many readings the job has raised its bounds, and the last of those.
    pub rises: FxHashMap<(usize, usize), (u8, usize)>,
    pub readings_begun: usize,
    /// How many more expressions may be read with full care.
    pub budget: isize,
    pub walk: Walk<'a>,
    /// By job, from its latest reading.
    pub sites: Vec<Vec<Site<'a>>>,
    /// The functions that have been read for some entity.
    pub is_read: Vec<bool>,
    /// Only the last reading of all takes them.
    pub notes: Option<Notes>,
}

impl<'a> Analysis<'a> {
    pub fn new(code: Code<'a>, purpose: Purpose<'a>) -> Self {
        let mut analysis = Self {
            code,
            schema: code.schema,
            purpose,
            loaded: None,
            directory: Directory::new(code),
            open: FxHashSet::default(),
            cells: IndexMap::default(),
            nodes: NOTHING + 1,
            jobs: IndexMap::default(),
            queue: VecDeque::new(),
            follows_roles: !matches!(purpose, Purpose::Sites),
            rises: FxHashMap::default(),
            readings_begun: 0,
            budget: BUDGET,
            walk: Walk::default(),
            sites: vec![],
            is_read: vec![false; code.bodies.len()],
            notes: None,
        };
        for placed in 0..code.schema.placed.len() as u32 {
            analysis.schedule(Job::Exist(Object(placed)));
        }
        analysis
    }

    pub fn wants_sites(&self) -> bool {
        matches!(self.purpose, Purpose::Sites)
    }

    pub fn schedule(&mut self, job: Job) {
        if let indexmap::map::Entry::Vacant(entry) = self.jobs.entry(job) {
            self.queue.push_back(entry.index());
            entry.insert(true);
        }
    }

    pub fn read_queue(&mut self) {
        while let Some(job) = self.queue.pop_front() {
            self.jobs[job] = false;
            self.read_job(job);
        }
    }

    pub fn read_job(&mut self, index: usize) {
        let Some((&job, _)) = self.jobs.get_index(index) else { return };
        let (Job::Exist(object)
        | Job::Overlap(object)
        | Job::Offer(object, _)
        | Job::Command(object, _)
        | Job::Run(object, ..)) = job;
        self.walk = Walk::new(index, object);
        self.readings_begun += 1;
        if self.wants_sites() {
            self.budget = JOB_BUDGET;
        }
        match job {
            Job::Exist(_) => self.exist(object),
            Job::Overlap(_) => self.overlap(object),
            Job::Offer(_, input) => self.offer(object, input),
            Job::Command(_, function) => {
                let params = self.schema.functions[function].params;
                self.open_to_all(object, Port::Function(function), params);
            }
            Job::Run(_, function, port) => self.run(object, function, port),
        }
        if self.wants_sites() {
            self.sites.resize_with(self.jobs.len(), Vec::new);
            self.sites[index] = std::mem::take(&mut self.walk.sites);
            self.sites[index].shrink_to_fit();
        }
    }

    pub fn sort(&self, ty: TypeId) -> Sort {
        Sort::of(&self.schema.types, ty)
    }

    /// The types of the parameters in a tuple.
    pub fn params(&self, tuple: TypeId) -> impl Iterator<Item = TypeId> + use<> {
        self.schema.types.members(tuple).into_iter().map(|member| member.1)
    }
}
