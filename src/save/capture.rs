//! From a world to a save.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::code::CodeIndex;
use super::datum::{Datum, Fields, Tagged};
use super::encode::Encoder;
use super::first_values::{self, Comparer};
use super::format::{self, Code, Id, Locals, Site, Work};
use super::labels::Labels;
use super::placement::{Placement, first_placements};
use super::{Save, SaveError, file, fingerprint, prompt};
use crate::compile::Level;
use crate::program::{
    Builtin, FnId, Held, Home, KeyId, KeyRole, Pc, PlacedId, Program, ReactionId,
};
use crate::runtime::{Handle, Message, NameId, TimerKind, TimerState, Wire, World};
use crate::value::{ClassId, Value};

impl Save {
    pub fn of(level: &Level, world: &World) -> Result<Self, SaveError> {
        if world.is_paused() {
            return Err(SaveError::MidTick);
        }
        let (program, labels) = (&level.program, Labels::new(level, world.level(&level.program)));
        let capture = Capture {
            level,
            program,
            world,
            labels: &labels,
            encoder: Encoder::new(&program.schema.types, &labels),
            index: CodeIndex::new(level, labels.current),
            code: IndexSet::default(),
            described: FxHashMap::default(),
            removed: BTreeMap::new(),
        };
        Ok(capture.save())
    }
}

struct Capture<'a> {
    level: &'a Level,
    program: &'a Program,
    world: &'a World,
    labels: &'a Labels<'a>,
    encoder: Encoder<'a>,
    index: CodeIndex<'a>,
    code: IndexSet<Code, FxBuildHasher>,
    described: FxHashMap<FnId, Option<usize>>,
    /// The last name and classname of those that have a role in something pending.
    removed: BTreeMap<Id, (NameId, NameId)>,
}

/// What the keys that play has not written are compared with.
struct FirstValues<'a> {
    comparer: Comparer<'a>,
    as_computed: FxHashSet<(Handle, Home)>,
    placements: FxHashMap<Handle, Placement>,
}

impl FirstValues<'_> {
    /// Whether this is the origin or the offset of a child, and is what set-up derives.
    fn is_as_placed(&self, world: &World, entity: Handle, key: Home) -> bool {
        self.placements.get(&entity).is_some_and(|first| {
            key == Home::ORIGIN && world.origin(entity) == first.origin
                || key == Home::Builtin(Builtin::Offset) && world.offset(entity) == first.offset
        })
    }
}

impl<'a> Capture<'a> {
    fn save(mut self) -> Save {
        let world = self.world;
        let counters = world.counters();
        let placed = (self.labels.all_placed())
            .map(|id| format::Placed { id: id_of(world.placed(id)), ..self.labels.placed(id) });
        let pair = |(a, b)| (Handle(a).id(), Handle(b).id());
        let exist = |&(a, b): &(u64, u64)| [a, b].iter().all(|&e| world.exists(Handle(e)));
        Save {
            format: file::FORMAT.into(),
            version: file::VERSION,
            level: level_info(self.level, self.labels),
            tick: world.now(),
            generator: format!("{:032x}", counters.generator),
            next_id: counters.next_id,
            next_serial: counters.next_serial,
            draws: world.draws().map(draw).collect(),
            reenter: world.wants_reenter(),
            overruns: overruns(world),
            declarations: vec![],
            variables: prompt::variables(self.level),
            placed: placed.collect(),
            entities: self.entities(),
            pending: world.timers().filter_map(|timer| self.pending(&timer)).collect(),
            wires: self.wires(),
            listeners: self.listeners(),
            removed: self.removed(),
            overlaps: world.contacts().into_iter().filter(exist).map(pair).collect(),
            ignores: world.ignored_pairs().filter(exist).map(pair).collect(),
            code: self.code.into_iter().collect(),
            shared: self.encoder.shared.into_iter().collect(),
            is_reload: true,
            upgraded_from: None,
        }
    }

    fn entities(&mut self) -> Vec<format::Entity> {
        let (program, world) = (self.program, self.world);
        let placed: FxHashMap<_, _> = world.all_placed().map(|(id, e)| (e, id)).collect();
        let as_computed = first_values::still_as_computed(program, world, &placed);
        let encoder = Encoder::new(&program.schema.types, self.labels);
        let mut firsts = FirstValues {
            comparer: Comparer::new(program, world, encoder),
            as_computed,
            placements: first_placements(program, world),
        };
        let entity = |entity| self.entity(entity, placed.get(&entity).copied(), &mut firsts);
        world.handles().map(entity).collect()
    }

    fn entity(
        &mut self,
        entity: Handle,
        placed: Option<PlacedId>,
        firsts: &mut FirstValues<'a>,
    ) -> format::Entity {
        let (program, schema, world) = (self.program, &self.program.schema, self.world);
        let class = world.class_of(program, entity);
        let constants = first_values::constants(schema, class, placed);
        let constants: FxHashMap<_, _> =
            constants.map(|(key, value)| (schema.keys[*key].home, value)).collect();
        let computed: FxHashSet<_> =
            first_values::setup(schema, self.labels.current, class, placed)
                .filter_map(|step| {
                    Some(schema.keys[first_values::computed_key(schema, step)?].home)
                })
                .collect();

        let labels = self.labels.keys(class);
        let (mut keys, mut untouched, mut unwritten) = (vec![], vec![], vec![]);
        for &id in schema.classes[class].keys.iter() {
            let (key, Some(label)) = (&schema.keys[id], labels.label(id)) else { continue };
            let (is_written, is_computed) =
                (self.is_written(entity, id), computed.contains(&key.home));
            let constant = constants.get(&key.home).copied();
            if !is_written && !is_computed && firsts.comparer.has(entity, id, constant) {
                continue;
            }
            let encode = |slots: &[u64]| self.encoder.value(world, key.ty, slots);
            keys.push((label.to_owned(), world.with_key(program, entity, id, encode)));
            if !is_written {
                let is_untouched = if is_computed {
                    firsts.as_computed.contains(&(entity, key.home))
                } else {
                    firsts.is_as_placed(world, entity, key.home)
                };
                let list = if is_untouched { &mut untouched } else { &mut unwritten };
                list.push(label.to_owned());
            }
        }
        let path = |state| program.state_path(state).to_owned();
        format::Entity {
            id: entity.id(),
            class: schema.class_path(class),
            name: self.name(world.name_of(entity)),
            state: world.state_path(program, entity).into(),
            history: world
                .memories(program, entity)
                .into_iter()
                .map(|(state, inner)| (path(state), path(inner)))
                .collect(),
            keys: Fields(keys.into()),
            untouched,
            unwritten,
            counters: self.counters(entity),
            parts: if placed.is_some() { vec![] } else { self.parts(entity, class) },
        }
    }

    fn parts(&self, owner: Handle, class: ClassId) -> Vec<(String, Option<Id>)> {
        let (program, schema) = (self.program, &self.program.schema);
        let part = |which @ (class, index)| {
            (schema.part_word(class, index), id_of(self.world.part_of(program, owner, which)))
        };
        schema.each_part(class).map(part).collect()
    }

    /// A flag's other first value, from `--set`, is part of the run and not of the source.
    fn is_written(&self, entity: Handle, key: KeyId) -> bool {
        self.world.is_dirty(self.program, entity, self.program.schema.keys[key].home)
            || entity == Handle::WORLD && self.level.names.presets.contains(&key)
    }

    /// Those with nothing spent are listed too if one of their name has, so that none takes its count.
    fn counters(&self, entity: Handle) -> Vec<format::Counter> {
        let (program, world) = (self.program, self.world);
        let spent = |key| world.with_key(program, entity, key, |slots| slots[0] as i64);
        let all = self.labels.counters(world.class_of(program, entity));
        let used = all.iter().filter(|&&(key, _)| spent(key) != 0);
        let used: FxHashSet<_> = used.map(|(_, counter)| &counter.name).collect();
        let listed = all.iter().filter(|(_, counter)| used.contains(&counter.name));
        listed.map(|&(key, like)| format::Counter { spent: spent(key), ..like.clone() }).collect()
    }

    fn name(&mut self, name: NameId) -> Option<Datum> {
        (name != NameId::EMPTY).then(|| self.encoder.name(self.world, name))
    }

    /// For an entity that a trace may name even if it has been removed.
    fn role(&mut self, entity: Handle) -> Option<Id> {
        let world = self.world;
        if let Some(names) =
            world.last_names(self.program, entity).filter(|_| !world.exists(entity))
        {
            self.removed.insert(entity.id(), names);
        }
        id_of(entity)
    }

    fn removed(&mut self) -> Vec<format::Removed> {
        let removed = std::mem::take(&mut self.removed).into_iter();
        let mut text = |name| self.encoder.name(self.world, name);
        let entry = |(id, (name, classname))| format::Removed {
            id,
            name: text(name),
            classname: text(classname),
        };
        removed.map(entry).collect()
    }

    fn code(&mut self, function: FnId) -> Option<usize> {
        let describe = || Some(self.code.insert_full(self.index.describe(function)?).0);
        *self.described.entry(function).or_insert_with(describe)
    }

    /// Of the instruction before `next`.
    fn site(&mut self, next: Pc) -> Option<Site> {
        let code = self.code(self.program.site(next.checked_sub(1)?)?.function)?;
        Some((code, self.index.number(next)))
    }

    /// The same for what made a fire or a wire. A line at the prompt is not kept just for that.
    fn sender(&mut self, next: Pc) -> Option<Site> {
        let function = self.program.site(next.checked_sub(1)?)?.function;
        self.level.command_of(function).is_none().then(|| self.site(next))?
    }

    /// `slots` start at the register `first`, and what lies below it is left out.
    fn locals(&mut self, pc: Pc, slots: &[u64], first: usize) -> Locals {
        let mut held: Vec<&Held> = self.program.held_at(pc).collect();
        held.reverse();
        let local = |held: &Held| {
            let slots = &slots[usize::from(held.register).checked_sub(first)?..];
            Some((held.name.clone(), self.encoder.value(self.world, held.ty, slots)))
        };
        held.into_iter().filter_map(local).collect()
    }

    fn pending(&mut self, timer: &TimerState) -> Option<format::Pending> {
        let what = match timer.kind {
            TimerKind::Wait | TimerKind::Until => Work::Wait(self.handler(timer)?),
            TimerKind::Every => Work::Every { code: self.site(timer.pc)?.0 },
            TimerKind::When => {
                Work::When { code: self.site(timer.pc)?.0, was_true: timer.was_true }
            }
            TimerKind::Fire => Work::Fire(self.fire(timer).into()),
        };
        let (serial, owner, left) = (timer.serial, id_of(timer.owner), timer.left);
        Some(format::Pending { serial, owner, left, what })
    }

    fn handler(&mut self, timer: &TimerState) -> Option<format::Handler> {
        let (caller, activator) = timer.roles;
        let frame = |(next, base): (Pc, usize)| {
            let locals = self.locals(next - 1, timer.slots.get(base..).unwrap_or_default(), 0);
            Some(format::Frame { at: self.site(next)?, locals })
        };
        Some(format::Handler {
            frames: timer.frames().map(frame).collect::<Option<_>>()?,
            caller: self.role(caller),
            activator: self.role(activator),
        })
    }

    fn fire(&mut self, timer: &TimerState) -> format::Fire {
        let ((caller, activator), Message { to, input }) = (timer.roles, timer.message);
        let params = self.program.schema.inputs[input].params;
        format::Fire {
            caller: self.role(caller),
            activator: self.role(activator),
            name: self.name(to.name),
            entity: self.role(to.entity),
            class: (to.class != ClassId::ENTITY).then(|| self.program.schema.class_path(to.class)),
            input: self.labels.inputs.owned(input),
            args: self.encoder.members(self.world, params, timer.slots),
            at: self.sender(timer.pc),
        }
    }

    fn wires(&mut self) -> Vec<format::Wire> {
        let world = self.world;
        let wires = world
            .handles()
            .flat_map(|source| world.wires_from(source).map(move |wire| (source, wire)));
        wires.filter_map(|(source, wire)| self.wire(source, wire)).collect()
    }

    fn wire(&mut self, source: Handle, wire: &Wire) -> Option<format::Wire> {
        let schema = &self.program.schema;
        let passed = schema.types.size(schema.outputs[wire.output].params);
        let closure = match &wire.closure {
            Some(closure) => Some(format::Closure {
                code: self.code(closure.function)?,
                maker: closure.maker.id(),
                locals: self.locals(self.program.entry(closure.function), &closure.slots, passed),
            }),
            None => None,
        };

        Some(format::Wire {
            source: source.id(),
            output: self.labels.outputs.owned(wire.output),
            target: self.encoder.value(self.world, wire.target_type(), &[wire.target]),
            input: self.labels.inputs.owned(wire.input),
            delay: wire.delay,
            times: wire.left,
            at: self.sender(wire.pc),
            closure,
        })
    }

    fn listeners(&mut self) -> Vec<format::Listener> {
        let (world, schema) = (self.world, &self.program.schema);
        let mut all: BTreeMap<_, Vec<Id>> = BTreeMap::new();
        for source in world.handles() {
            for (owner, reaction) in world.listeners(source) {
                all.entry((owner.id(), reaction)).or_default().push(source.id());
            }
        }
        let listener = |((owner, reaction), sources): ((Id, ReactionId), _)| {
            Some(format::Listener {
                owner,
                code: self.code(schema.reactions[reaction].function)?,
                sources,
            })
        };
        all.into_iter().filter_map(listener).collect()
    }
}

fn id_of(entity: Handle) -> Option<Id> {
    (entity != Handle::NONE).then(|| entity.id())
}

pub(super) fn level_info(level: &Level, labels: &Labels) -> format::LevelInfo {
    let schema = &level.program.schema;
    let flags = schema.world_keys().filter(|(_, key)| matches!(key.role, KeyRole::Flag { .. }));
    let flags = flags.filter(|&(id, _)| schema.has_key(labels.current, id));
    format::LevelInfo {
        name: level.name().into(),
        edition: fingerprint::edition(level),
        tickrate: schema.tickrate,
        current: schema.level_name(labels.current).map(String::from),
        flags: flags.map(|(id, _)| schema.flag_path(id)).collect(),
        shadowed: labels.classes.shadowed(),
    }
}

fn draw(outcome: &Value) -> Datum {
    match *outcome {
        Value::Bool(hit) => Datum::Bool(hit),
        Value::Float(float) => Datum::Float(float.to_bits()),
        Value::Time(ticks) => Tagged::Ticks(ticks).into(),
        _ => outcome.as_int().map_or(Datum::None, Datum::Int),
    }
}

fn overruns(world: &World) -> Option<format::Overruns> {
    let budget = world.budget();
    (budget.overruns > 0).then(|| format::Overruns {
        count: budget.overruns,
        in_last_tick: budget.has_overrun,
        steps_needed: (budget.granted - budget.fuel).clamp(0, u32::MAX.into()) as u32,
    })
}
