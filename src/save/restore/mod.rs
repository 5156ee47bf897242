//! From a save to a world. It trusts nothing in the save, and runs no code until all of it fits.

mod classes;
mod decode;
mod entities;
mod keys;
mod parts;
mod pending;
mod start;
mod wiring;

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::CodeIndex;
use super::datum::{Datum, Tagged};
use super::format::{Code, Id, LevelInfo};
use super::labels::Labels;
use super::{Save, SaveError, capture, shorten, v1};
use crate::compile::Level;
use crate::limits::Limits;
use crate::program::{Program, without_library};
use crate::runtime::{Builder, Counters, Fault, Handle, Observer, World};
use crate::value::{ClassId, Text, TypeId, Value};

type Result<T = ()> = std::result::Result<T, SaveError>;

/// No count of ticks or of waits gets this far, so none can overflow from here on.
const MAX_COUNT: u64 = 1 << 62;
/// A restore names no more than this many dropped waits and wires, since a crowd has one each.
const MAX_DROPPED: usize = 20;

#[derive(Debug)]
pub struct Restored {
    pub world: World,
    /// What did not fit the edited level, and what became of it.
    pub notes: Vec<String>,
}

impl Save {
    /// Makes the saved world in a level that may have been edited, without what the prompt had added.
    /// `force` drops the waiting handlers whose code has changed. Only a restore that succeeds calls
    /// the observer, for what the edits start.
    pub fn restore_without_prompt(
        &self,
        level: &Level,
        limits: Limits,
        force: bool,
        observer: &mut dyn Observer,
    ) -> Result<Restored> {
        if self.version == 1 {
            return v1::upgrade(self, level).restore_without_prompt(level, limits, force, observer);
        }
        let labels = Labels::new(level, self.level_in(level)?);
        let current = capture::level_info(level, &labels);
        let mut restorer = Restorer {
            save: self,
            level,
            program: &level.program,
            labels: &labels,
            index: CodeIndex::new(level, labels.current),
            world: World::new(&level.program, 0, limits),
            is_edited: current.edition != self.level.edition,
            classes: FxHashMap::default(),
            handles: FxHashMap::default(),
            part_classes: FxHashMap::default(),
            objects: FxHashMap::default(),
            register_bytes: 0,
            plan: start::Plan::default(),
            changed: vec![],
            notes: BTreeSet::new(),
        };
        restorer.clock_and_chance()?;
        restorer.entities(&current)?;
        restorer.all_pending()?;
        restorer.wiring()?;
        restorer.forget_objects();
        if !force && !restorer.changed.is_empty() {
            return Err(SaveError::Changed(restorer.changed));
        }
        let notes = restorer.all_notes();
        Ok(Restored { world: restorer.start(observer), notes })
    }
}

struct Restorer<'a> {
    save: &'a Save,
    level: &'a Level,
    program: &'a Program,
    labels: &'a Labels<'a>,
    index: CodeIndex<'a>,
    world: World,
    /// Otherwise whatever does not fit is damage.
    is_edited: bool,
    /// What each path of a class has been found to mean.
    classes: FxHashMap<&'a str, Option<ClassId>>,
    /// The saved entities that go on existing.
    handles: FxHashMap<Id, Handle>,
    /// The class of each part of a spawned entity, unless the edit has deleted the part.
    part_classes: FxHashMap<Id, Option<ClassId>>,
    /// The strings, lists, maps and names that have been made, or that were found not to fit.
    objects: FxHashMap<(&'a Datum, TypeId), Option<u64>>,
    /// Bytes in the registers of waits, fires and wires, which the heap does not count.
    register_bytes: usize,
    plan: start::Plan,
    changed: Vec<String>,
    notes: BTreeSet<String>,
}

impl<'a> Restorer<'a> {
    fn build(&mut self) -> Builder<'_> {
        self.world.builder(self.program)
    }

    fn clock_and_chance(&mut self) -> Result {
        let (save, rate) = (self.save, self.program.schema.tickrate);
        let saved_rate = save.level.tickrate;
        require(saved_rate == rate || self.is_edited && saved_rate > 0, "its tickrate is wrong")?;
        let now = self.ticks(save.tick);
        require(save.tick >= 0 && now < MAX_COUNT as i64, "its tick is out of range")?;
        require((1..MAX_COUNT).contains(&save.next_serial), "its next serial is out of range")?;
        let state = u128::from_str_radix(&save.generator, 16);
        let generator = state.map_err(|_| damaged("its generator is no hexadecimal number"))?;
        let (next_id, next_serial) = (save.next_id, save.next_serial);
        let counters = Counters { now, generator, next_id, next_serial, ..self.world.counters() };
        self.build().set_counters(counters);
        let draw = |datum: &Datum| match (datum, datum.tagged()) {
            (&Datum::Bool(hit), _) => Value::Bool(hit),
            (&Datum::Int(int), _) => Value::Int(int),
            (&Datum::Float(bits), _) => Value::Float(f64::from_bits(bits)),
            (_, Some(&Tagged::Ticks(ticks))) => Value::Time(self.ticks(ticks)),
            _ => Value::None,
        };
        check_limit(save.draws.len(), self.world.limits().list_size, "draws")?;
        let draws = Vec::from_iter(save.draws.iter().map(draw));
        self.build().set_draws(draws);
        if saved_rate != rate {
            let change = format!("the tickrate was {saved_rate} and is {rate}");
            self.note(&change, "saved times keep their seconds");
        }
        Ok(())
    }

    /// A saved time at the level's tickrate. It rounds as seconds do: halves up, and never to zero
    /// from above.
    fn ticks(&self, saved: i64) -> i64 {
        let [old, new] = [self.save.level.tickrate, self.program.schema.tickrate].map(i128::from);
        let rounded = (2 * i128::from(saved) * new + old).div_euclid(2 * old);
        let least = if saved > 0 { 1 } else { i64::MIN };
        rounded.clamp(least.into(), i64::MAX.into()) as i64
    }

    /// An edit leaves most names as they were. A save whose file had the same name may differ more.
    fn require_same_level(&self, current: &LevelInfo, placed_names: &FxHashSet<&str>) -> Result {
        let save = self.save;
        let flags: FxHashSet<_> = current.flags.iter().map(|flag| without_library(flag)).collect();
        let named = save.placed.iter().skip(1).filter(|placed| !placed.label.ends_with(':'));
        let entities = named.map(|placed| placed_names.contains(without_library(&placed.label)));
        let flags = save.level.flags.iter().map(|flag| flags.contains(without_library(flag)));
        let found: Vec<bool> = entities.chain(flags).collect();
        let is_unlike = found.iter().filter(|&&found| found).count() * 4 < found.len();
        if !save.is_reload && is_unlike && (current.name != save.level.name || found.len() > 2) {
            return Err(SaveError::OtherLevel(shorten(&save.level.name)));
        }
        Ok(())
    }

    /// Something in the save has no place in the level. `outcome` says what is done about it.
    fn lose(&mut self, misfit: &str, outcome: &str) -> Result {
        require(self.is_edited, &shorten(misfit))?;
        self.note(misfit, outcome);
        Ok(())
    }

    fn note(&mut self, misfit: &str, outcome: &str) {
        self.notes.insert(format!("{}: {outcome}", shorten(misfit)));
    }

    /// Gives up code that was in use.
    fn drop_changed(&mut self, owner: Handle, code: &Code, outcome: &str) {
        let owner = self.label(owner);
        let handler = format!("`{}` of {owner}", shorten(&code.name));
        self.plan.dropped.push(format!("the code of {handler} has changed: {outcome}"));
        self.changed.push(handler);
    }

    fn all_notes(&mut self) -> Vec<String> {
        let mut notes = std::mem::take(&mut self.plan.dropped);
        notes.dedup();
        if notes.len() > MAX_DROPPED {
            notes.truncate(MAX_DROPPED);
            notes.push("and more of the kind".into());
        }
        notes.extend(std::mem::take(&mut self.notes));
        notes
    }

    /// For messages. A name may be as long as any string.
    fn label(&self, entity: Handle) -> String {
        let name = self.world.text(self.world.spelling(self.world.name_of(entity)));
        let class = &self.program.schema.classes[self.world.class_of(self.program, entity)].name;
        match name.len() {
            _ if entity == Handle::WORLD => "world".into(),
            1..=100 => shorten(&Text::decode(name)),
            _ => format!("{class}#{}", entity.id()),
        }
    }

    fn code(&self, index: usize) -> Result<&'a Code> {
        self.save.code.get(index).ok_or_else(|| damaged(&format!("it has no code {index}")))
    }

    /// One that does not exist reads as removed.
    fn handle(&self, id: Option<Id>) -> Result<Handle> {
        let Some(id) = id else { return Ok(Handle::NONE) };
        if id >= self.save.next_id {
            return Err(damaged(&format!("entity #{id} was never created")));
        }
        Ok(self.handles.get(&id).copied().unwrap_or(Handle::of_removed(id)))
    }

    /// `None` for one that the edit has deleted.
    fn existing(&self, id: Id) -> Result<Option<Handle>> {
        self.recreated(id)?;
        Ok(self.handles.get(&id).copied())
    }

    /// Any entity of the save, even one that is about to go.
    fn recreated(&self, id: Id) -> Result<Handle> {
        self.world.by_id(id).ok_or_else(|| damaged(&format!("it has no entity #{id}")))
    }
}

fn damaged(how: &str) -> SaveError {
    SaveError::Damaged(how.into())
}

fn require(holds: bool, otherwise: &str) -> Result {
    if holds { Ok(()) } else { Err(damaged(otherwise)) }
}

/// `what` is a plural.
fn check_limit(count: usize, limit: usize, what: &str) -> Result {
    if count <= limit { Ok(()) } else { Err(too_large(Fault::too_many(what, limit))) }
}

fn too_large(fault: Fault) -> SaveError {
    SaveError::TooLarge(fault.into_message())
}
