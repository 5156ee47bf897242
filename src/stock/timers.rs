//! A wait or a delayed fire, apart from any world, so that it can come due in any state.

use super::clocks::{ClockId, Clocks, START};
use super::logic::Run;
use super::readings::{Reading, each_leaf};
use crate::program::{InputId, Pc, PlacedId, Program};
use crate::runtime::{Handle, Message, Receiver, TimerKind, TimerState, World};
use crate::syntax::Span;
use crate::value::{ClassId, Text, TypeId, Value};

/// What takes one of a piece's [clocks](super::clocks) to a mark.
#[derive(Clone, Copy, Debug)]
pub struct Ageing {
    pub clock: ClockId,
    pub mark: i64,
    span: Span,
}

/// Two that print alike are alike.
#[derive(Clone, Debug)]
pub struct Timer {
    pub owner: Option<PlacedId>,
    pub kind: TimerKind,
    pub pc: Pc,
    /// From its start. A plain `wait until` has none.
    pub ticks: Option<i64>,
    /// The caller and the activator.
    pub roles: [Option<PlacedId>; 2],
    /// For a fire: at which name or entity, and what.
    pub name: Text,
    pub entity: Option<PlacedId>,
    class: ClassId,
    pub input: InputId,
    callers: Vec<(Pc, u32)>,
    size: usize,
    /// Its arguments or locals, each with its first slot.
    pub values: Vec<(usize, TypeId, Value)>,
    /// With this, it is no timer of the VM's.
    pub ageing: Option<Ageing>,
}

impl Timer {
    pub fn new(program: &Program, world: &World, timer: &TimerState) -> Self {
        let placed = |entity| world.placed_id(entity).filter(|_| world.exists(entity));
        let Message { to, input } = timer.message;
        let layout = if timer.kind == TimerKind::Fire {
            program.schema.types.members(program.schema.inputs[input].params)
        } else {
            let held = timer.frames().flat_map(|(pc, base)| {
                program.held_at(pc - 1).map(move |it| (base + usize::from(it.register), it.ty))
            });
            held.collect()
        };
        let values = layout.into_iter().map(|(at, ty)| {
            let mut value = world.export(program, ty, &timer.slots[at..]);
            // In a world from a snapshot, an entity's id is its place among the placed ones.
            each_leaf(&mut value, &mut |leaf| {
                let Value::Entity(entity) = leaf else { return };
                match placed(Handle(entity.handle)) {
                    Some(place) => entity.handle = Handle::of_removed(place.0).0,
                    None => *leaf = Value::None,
                }
            });
            (at, ty, value)
        });
        let is_fire = timer.kind == TimerKind::Fire;
        Self {
            owner: placed(timer.owner),
            kind: timer.kind,
            pc: timer.pc,
            ticks: timer.left,
            roles: [timer.roles.0, timer.roles.1].map(placed),
            name: if is_fire { world.name_text(to.name) } else { Text::default() },
            entity: placed(to.entity).filter(|_| is_fire),
            class: if is_fire { to.class } else { ClassId::ENTITY },
            input: if is_fire { input } else { InputId::USE },
            callers: timer.callers.to_vec(),
            size: timer.slots.len(),
            values: values.collect(),
            ageing: None,
        }
    }

    pub fn ageing(clock: ClockId, mark: i64, ticks: i64, span: Span) -> Self {
        Self {
            owner: None,
            kind: TimerKind::Wait,
            pc: 0,
            ticks: Some(ticks),
            roles: [None; 2],
            name: Text::default(),
            entity: None,
            class: ClassId::ENTITY,
            input: InputId::USE,
            callers: vec![],
            size: 0,
            values: vec![],
            ageing: Some(Ageing { clock, mark, span }),
        }
    }

    /// Puts it in a world from a snapshot, and gives its serial number there.
    pub fn add_to(&self, program: &Program, world: &mut World, left: i64) -> Result<u64, String> {
        let handle = |entity: Option<PlacedId>| entity.map_or(Handle::NONE, |it| world.placed(it));
        let [owner, entity, caller, activator] =
            [self.owner, self.entity, self.roles[0], self.roles[1]].map(handle);
        let serial = world.counters().next_serial;
        if self.ageing.is_some() || self.kind != TimerKind::Fire && !world.exists(owner) {
            return Ok(u64::MAX);
        }
        let (mut builder, mut slots) = (world.builder(program), vec![0; self.size]);
        for (at, ty, value) in &self.values {
            let mut own = vec![];
            builder.value(*ty, value, &mut own)?;
            slots[*at..][..own.len()].copy_from_slice(&own);
        }
        let name = builder.name(self.name.as_bytes())?;
        builder.add_timer(&TimerState {
            serial,
            owner,
            kind: self.kind,
            pc: self.pc,
            left: self.ticks.map(|_| left),
            roles: (caller, activator),
            was_true: false,
            message: Message {
                to: Receiver { name, entity, class: self.class },
                input: self.input,
            },
            slots: &slots,
            callers: &self.callers,
        });
        Ok(serial)
    }

    /// Of those that come due together, clocks go first. Then go the waits, by entity, and the fires.
    pub fn turn(&self) -> (bool, Option<PlacedId>) {
        let is_fire = self.kind == TimerKind::Fire;
        (is_fire, self.owner.filter(|_| !is_fire))
    }

    /// Those that need a clock while it is pending.
    pub fn readings(&self, clocks: &Clocks) -> Vec<Reading> {
        let all = self.values.iter().flat_map(|value| clocks.readings_in(&mut value.2.clone()));
        all.map(|it| if self.delay(clocks, it).is_some() { it.with_clock(START) } else { it })
            .collect()
    }

    /// A delay of a fixed length is a clock itself, but for a reading that may go round meanwhile.
    pub fn delay(&self, clocks: &Clocks, reading: Reading) -> Option<i64> {
        let goes_round = clocks.period(reading.from).or(clocks.period(reading.to)).is_some();
        self.ticks.filter(|_| self.kind != TimerKind::Until && !goes_round)
    }

    pub fn span(&self, program: &Program) -> Span {
        let site = || program.site(self.pc.wrapping_sub(1)).map(|site| site.span);
        self.ageing.map(|it| it.span).or_else(site).unwrap_or_default()
    }

    /// The instruction at which its handler stands.
    pub fn handler_pc(&self) -> Pc {
        self.callers.first().map_or(self.pc, |caller| caller.0).wrapping_sub(1)
    }
}

/// The entity that waits, and the function in which it does.
pub fn run_of(program: &Program, world: &World, timer: &TimerState) -> Option<Run> {
    let pc = timer.callers.first().map_or(timer.pc, |caller| caller.0);
    Some((world.placed_id(timer.owner)?, program.site(pc.wrapping_sub(1))?.function))
}
