//! Jumps and falls. A player can brake in the air, so one arc covers every landing beneath it.

use super::columns::{CELL, Column, Footing, SLACK, Span, cell_of, centre_of};
use super::guards::{ALWAYS, Guard, NEVER};
use super::walking::{AROUND, beside};
use super::{Builder, Key, Kind, Link, NodeId, zones};
use crate::player::SPEED;
use crate::space::Point;

/// The player's speed out of water, off a slope or a ladder, and from a teleporter.
const SLOW: f64 = 160.0;
/// The tangent of half of 45 degrees.
const HALF_DIAGONAL: f64 = std::f64::consts::SQRT_2 - 1.0;

#[derive(Clone)]
pub struct Flight {
    pub from: Option<u32>,
    /// What it has taken to get this far.
    pub guard: Guard,
    support: Option<(u32, u8)>,
    /// The zones of the actions that it has passed through.
    touched: Vec<usize>,
}

impl Flight {
    pub fn new(from: Option<u32>, guard: Guard, support: Option<(u32, u8)>) -> Self {
        Self { from, guard, support, touched: vec![] }
    }
}

impl Builder<'_> {
    /// The nearest free point in a column, within a few cells.
    pub(super) fn snap(&mut self, point: Point, cells: i32) -> Option<(Column, Span, f64)> {
        let mut best = None::<(f64, (Column, Span, f64))>;
        for ring in 0..=cells {
            let around = (-ring..=ring).flat_map(|x| (-ring..=ring).map(move |y| [x, y]));
            for by in around.filter(|by| by[0].abs().max(by[1].abs()) == ring) {
                let column = self.space.column(beside(cell_of(point), by));
                for room in column.rooms.clone().map(|room| self.space.rooms[room as usize]) {
                    let z = point.z().max(room.low).min(room.high);
                    let distance = (centre_of(column.cell, z) - point).length();
                    if distance < best.as_ref().map_or(f64::from(cells + 1) * CELL, |best| best.0) {
                        best = Some((distance, (column.clone(), room, z)));
                    }
                }
            }
            if best.as_ref().is_some_and(|best| best.0 < f64::from(ring + 1) * CELL) {
                break;
            }
        }
        best.map(|best| best.1)
    }

    pub(super) fn arrive(&mut self, point: Point, is_moving: bool) {
        if point.length() > crate::solid::WORLD_EDGE * 2.0 {
            return;
        }
        let Some((column, room, z)) = self.snap(point, 3) else { return };
        // It may stand a little way into a mover.
        for z in [z, room.high.min(z + CELL)] {
            let mut flight = Flight::new(None, ALWAYS, None);
            if self.pass(&mut flight, &column, room, z) && is_moving {
                for way in 0..8 {
                    self.fly(flight.clone(), &column, room, [z, z], 2 * way, true);
                }
            }
        }
    }

    /// Takes a flight up or down a column. It tells whether that can be done.
    pub(super) fn sweep(&mut self, flight: &mut Flight, column: &Column, way: [f64; 2]) -> bool {
        flight.guard = self.past(flight, column, way);
        flight.guard != NEVER
    }

    #[inline]
    fn past(&mut self, flight: &Flight, column: &Column, way: [f64; 2]) -> Guard {
        if way[1] - way[0] < SLACK {
            return flight.guard;
        }
        let solids = self.space.clear(column, way, false, flight.support);
        let volumes = self.space.clear(column, way, true, None);
        let both = self.space.guards.both(solids, volumes);
        self.space.guards.both(flight.guard, both)
    }

    /// Follows the arc that leaves at one height and peaks at another, in one of 16 directions.
    pub(super) fn fly(
        &mut self,
        mut flight: Flight,
        start: &Column,
        mut room: Span,
        [base, mut top]: [f64; 2],
        way: usize,
        is_slow: bool,
    ) {
        let [a, b] = [AROUND[way / 2], AROUND[way.div_ceil(2) % 8]];
        let heading = [0, 1].map(|axis| {
            let sum = f64::from(a[axis] + b[axis]);
            if a[axis] == b[axis] { sum / 2.0 } else { sum * HALF_DIAGONAL }
        });
        let gravity = self.space.scene.player.gravity;
        let pace = CELL * Point([heading[0], heading[1], 0.0]).length()
            / if is_slow { SLOW } else { SPEED };
        let time_to = |top: f64| (2.0 * (top - base).max(0.0) / gravity).sqrt();
        // Until the peak, a slower jump can be at full height anywhere.
        let (mut peak, mut column) = (time_to(top), start.clone());
        for step in 1.. {
            let time = f64::from(step - 1) * pace;
            let late = (time - peak).max(0.0);
            let mut z = top - gravity / 2.0 * late * late;
            if z < room.low - SLACK {
                return;
            }
            let by = heading.map(|part| (part * f64::from(step) + 0.5_f64.copysign(part)) as i32);
            let (next, mut entered) = (self.space.column(beside(start.cell, by)), None);
            for index in next.rooms.clone() {
                let other = self.space.rooms[index as usize];
                if !other.meets(room.low, z + SLACK) {
                    continue;
                }
                let height = z.min(other.high).max(other.low);
                let guard = self.past(&flight, &column, [height, z]);
                if entered.is_none() {
                    entered = Some((other, height, guard));
                } else if guard != NEVER {
                    self.pass(&mut Flight { guard, ..flight.clone() }, &next, other, height);
                }
            }
            let Some((other, height, guard)) = entered else { return };
            if height < z {
                top -= z - height;
                peak = peak.min(time.max(time_to(top)));
            }
            (room, column, z, flight.guard) = (other, next, height, guard);
            if !self.pass(&mut flight, &column, room, z) {
                return;
            }
        }
    }

    /// Brings a flight to a point, from which it may drop. It tells whether it can go on.
    #[inline]
    pub(super) fn pass(
        &mut self,
        flight: &mut Flight,
        column: &Column,
        room: Span,
        z: f64,
    ) -> bool {
        let solids = self.space.clear(column, [z, z], false, flight.support);
        flight.guard = self.space.guards.both(flight.guard, solids);
        if flight.guard == NEVER {
            return false;
        }
        self.note_touches(flight, column, z);
        let is_under_water = self.fall(flight, column, room, z);
        let volumes = self.space.clear(column, [z, z], true, None);
        flight.guard = self.space.guards.both(flight.guard, volumes);
        flight.guard != NEVER && !is_under_water
    }

    #[inline]
    pub(super) fn note_touches(&mut self, flight: &mut Flight, column: &Column, z: f64) {
        for touch in column.touches.clone() {
            let (zone, span) = self.space.touches[touch as usize];
            if span.meets(z, z) && self.is_worth_noting(zone) && !flight.touched.contains(&zone) {
                flight.touched.push(zone);
            }
        }
    }

    fn is_worth_noting(&self, zone: usize) -> bool {
        matches!(self.space.zones[zone].kind, zones::Kind::Action(action) if !self.is_free(action))
    }

    /// Drops straight down. It tells whether it started under water.
    pub(super) fn fall(&mut self, flight: &Flight, column: &Column, room: Span, z: f64) -> bool {
        let (mut bottom, mut is_under_water) = (room.low, false);
        for index in column.places.clone() {
            let place = &self.space.places[index as usize];
            if place.low > z + SLACK || place.room.low != room.low {
                continue;
            }
            let (ground, height) = (place.ground, z.min(place.high));
            let region = place.region.map(|region| region as usize);
            let at_best = self.space.guards.both(flight.guard, ground.enter);
            let is_known = |to: NodeId| {
                to == self.current
                    || self.is_free(to)
                    || self.seen.contains(&(to, ground.enter))
                    || self.seen.contains(&(to, at_best))
            };
            let mut here = column.touches.clone().map(|touch| self.space.touches[touch as usize].0);
            if at_best != NEVER
                && (!region.is_some_and(is_known)
                    || !flight.touched.is_empty()
                    || here.any(|zone| self.is_worth_noting(zone)))
            {
                let way = self.past(flight, column, [height, z]);
                let guard = self.space.guards.both(way, ground.enter);
                if guard != NEVER {
                    let to = self.region_of(index);
                    self.land(flight, column, [height, z], to, guard, Some(index));
                }
            }
            if ground.footing == Footing::Water && ground.enter == ALWAYS {
                (bottom, is_under_water) = (height, height == z);
                break;
            }
        }
        for touch in column.touches.clone() {
            let (zone, span) = self.space.touches[touch as usize];
            let (kind, height) = (self.space.zones[zone].kind, z.min(span.high));
            let counts = match kind {
                zones::Kind::Action(_) => false,
                zones::Kind::Field(_) => span.meets(z, z),
                _ => span.meets(bottom, z),
            };
            if counts
                && let Some(to) = self.behind(kind, centre_of(column.cell, height))
                && (to > self.death || !self.is_free(to))
            {
                let way = self.past(flight, column, [height, z]);
                let guard = self.space.guards.both(way, self.space.zones[zone].guard);
                if to <= self.death {
                    self.link(to, guard, [flight.from, None]);
                } else if guard != NEVER {
                    self.land(flight, column, [height, z], to, guard, None);
                }
            }
        }
        is_under_water
    }

    /// Links to where a flight ends, and through a node of its own to each action on the way. So
    /// a key that is taken in a fall is taken by a player who then is at the bottom.
    fn land(
        &mut self,
        flight: &Flight,
        column: &Column,
        [low, high]: [f64; 2],
        to: NodeId,
        guard: Guard,
        onto: Option<u32>,
    ) {
        self.link(to, guard, [flight.from, onto]);
        let passed = column.touches.clone().map(|touch| self.space.touches[touch as usize]);
        let passed =
            passed.filter(|&(zone, span)| span.meets(low, high) && self.is_worth_noting(zone));
        let mut zones = Vec::from_iter(passed.map(|it| it.0).chain(flight.touched.iter().copied()));
        // The landing may touch it anyway.
        zones.retain(|&zone| {
            let mut here = column.touches.clone().map(|touch| self.space.touches[touch as usize]);
            onto.is_none() || !here.any(|it| it.0 == zone && it.1.meets(low, low))
        });
        for zone in zones {
            let zones::Kind::Action(action) = self.space.zones[zone].kind else { continue };
            let (fresh, entry) = (self.nodes.len(), self.nodes[to].guard);
            let air = self.keyed(Key::Airborne(action, to), Kind::Airborne, entry);
            if air == fresh {
                let link = |to: NodeId, guard, onto| Link {
                    from: air as u32,
                    to: to as u32,
                    guard,
                    ends: [None, onto],
                };
                self.links.extend([link(action, ALWAYS, None), link(to, entry, onto)]);
            }
            let guard = self.space.guards.both(guard, self.space.zones[zone].guard);
            self.link(air, guard, [flight.from, None]);
        }
    }
}
