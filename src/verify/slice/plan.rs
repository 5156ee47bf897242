//! From what matters, to what a snapshot keeps.

use super::Relevance;
use crate::flow::{Aspect, Atom, Cell, Object, Pin, Place, Port, Sort};
use crate::program::{Builtin, Home, OutputId};
use crate::runtime::snapshot::{Clock, Local, Origin, Part, Plan, Recipient, UsedRoles};

impl Relevance<'_> {
    pub(super) fn plan(&self) -> Plan {
        let bodies = [false, true].map(|are_triggers| Place::Bodies { are_triggers });
        let may_reenter = self.graph.cells.get(&Place::Reenter).is_some_and(|cell| cell.is_written);
        let (clock, mut marks) = self.clock(may_reenter);
        let mut plan = Plan {
            parts: self.kept.iter().map(|&object| self.part(object)).collect(),
            clock,
            tick_marks: marks.remove(&Place::Now).unwrap_or_default(),
            has_ids: self.matters(Place::Ids),
            has_space: bodies.into_iter().chain([Place::Solids]).any(|place| self.matters(place)),
            may_reenter,
            recipients: Default::default(),
        };
        for (&place, cell) in &self.graph.cells {
            if let Place::Of(object, aspect) = place
                && let Some(part) = self.part_of(object)
            {
                let marks = marks.remove(&place).unwrap_or_default();
                self.describe(&mut plan, part, aspect, cell, marks);
            }
        }
        plan
    }

    fn part(&self, object: Object) -> Part {
        let name = self.graph.cells.get(&object.at(Aspect::Key(Home::Builtin(Builtin::Name))));
        let hears = |output| self.matters(object.port(Port::Output(output), Pin::Entry));
        let origin = self.code.placed_id(object).map_or(Origin::Spawned, Origin::Placed);
        Part {
            has_state: self.matters(object.at(Aspect::State)),
            overlaps: OutputId::ON_TRIGGERS.into_iter().any(hears),
            // A name that nothing reads is one that no fire looks for.
            names: name.map_or(Some(vec![]), |name| name.values.names()),
            ..Part::new(origin, self.code.class_of(object))
        }
    }

    fn describe(
        &self,
        plan: &mut Plan,
        index: usize,
        aspect: Aspect,
        cell: &Cell,
        marks: Vec<i64>,
    ) {
        let (schema, object, part) = (self.code.schema, self.kept[index], &mut plan.parts[index]);
        let matters = self.matters[cell.node as usize];
        let is_stamp = cell.values.has(&Atom::Stamp) && plan.clock != Clock::EXACT;
        let needs = |aspect: &dyn Fn(Pin) -> Aspect| UsedRoles {
            caller: self.matters(object.at(aspect(Pin::Caller))),
            activator: self.matters(object.at(aspect(Pin::Activator))),
        };
        match aspect {
            Aspect::Key(home) if matters && cell.is_written => {
                let is_watched = self.is_watched[cell.node as usize];
                part.keep(schema, self.code.key_at(object, home), is_stamp, is_watched).marks =
                    marks;
            }
            Aspect::Cancel => part.cancels = matters && cell.is_written,
            Aspect::Wait(span) if !matters => part.idle_waits.push(span),
            Aspect::Draw(span) | Aspect::Answer(_, span) if !matters => {
                _ = part.idle_draws.insert(span)
            }
            Aspect::Handler(function, Pin::Entry) if matters => {
                part.handlers.insert(function, needs(&|pin| Aspect::Handler(function, pin)));
            }
            Aspect::Local(function, local) if !matters || is_stamp => {
                let name = &self.code.bodies[function.index()].locals[local].name;
                if !name.is_empty() {
                    let treatment = if matters { Local::Stamp } else { Local::Dropped };
                    part.locals.entry(function).or_default().push((name.clone(), treatment));
                }
            }
            Aspect::Port(port @ Port::Input(input), Pin::Entry) if matters => {
                let params = schema.types.members(schema.inputs[input].params);
                let is_kept = |(at, (_, ty))| {
                    self.graph.cells.get(&object.port(port, Pin::Arg(at))).is_some_and(|arg| {
                        self.matters[arg.node as usize]
                            || !arg.values.admits_zero(Sort::of(&schema.types, ty))
                    })
                };
                let args = (0..).zip(params).map(is_kept).collect();
                let needs = needs(&|pin| Aspect::Port(port, pin));
                plan.recipients.entry(input).or_default().push(Recipient {
                    part: index,
                    needs,
                    args,
                });
            }
            // A snapshot keeps these with the entity, its wires or its other aspects, if at all.
            Aspect::Exists
            | Aspect::State
            | Aspect::Key(_)
            | Aspect::Extent(_)
            | Aspect::Unwire(_)
            | Aspect::Port(..)
            | Aspect::Handler(..)
            | Aspect::Local(..)
            | Aspect::Wait(_)
            | Aspect::Draw(_)
            | Aspect::Answer(..) => {}
        }
    }
}
