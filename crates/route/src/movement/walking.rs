//! Regions, and the ways out of one on foot, by swimming and by riding.

use super::columns::{CELL, Cell, Column, Footing, Place, SLACK, centre_of};
use super::flight::Flight;
use super::guards::{ALWAYS, NEVER};
use super::{Builder, Graph, Kind, NodeId};
use crate::logic::{ABSENT, each_pose};
use crate::player::{OUT_OF_WATER, STEP};
use crate::space::Point;

/// Anticlockwise from the east.
pub const AROUND: [Cell; 8] =
    [[1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1]];
/// A jump from the head of a fall this short gains nothing over one from its foot.
const DIP: f64 = 6.0;

pub fn beside(cell: Cell, by: Cell) -> Cell {
    [cell[0].saturating_add(by[0]), cell[1].saturating_add(by[1])]
}

/// Whether the player gets from one place to the next without a jump or a fall.
fn adjoins(from: &Place, to: &Place) -> bool {
    let height = from.low.max(to.low);
    let climb = if from.ground.footing == Footing::Slope { 1.0 } else { STEP };
    height <= from.room.high.min(to.room.high) + SLACK
        && height <= from.high + climb + SLACK
        && height <= to.high + STEP + SLACK
}

fn is_one_region(a: &Place, b: &Place) -> bool {
    a.ground == b.ground
        && if a.ground.footing == Footing::Slope {
            // A slope is cut along its contours, so that it leads only down.
            (a.low / CELL).floor() == (b.low / CELL).floor()
        } else {
            adjoins(a, b)
        }
}

impl Builder<'_> {
    #[inline]
    pub(super) fn region_of(&mut self, place: u32) -> NodeId {
        match self.space.places[place as usize].region {
            Some(region) => region as usize,
            None => self.fill_region(place),
        }
    }

    fn fill_region(&mut self, first: u32) -> NodeId {
        let ground = self.space.places[first as usize].ground;
        let region = self.add(Kind::Region(ground), ground.enter);
        self.space.places[first as usize].region = Some(region as u32);
        let (mut places, mut next) = (vec![first], 0);
        while next < places.len() && !self.is_full() {
            let place = self.space.places[places[next] as usize];
            let cell = self.space.columns[place.column as usize].cell;
            for by in
                AROUND.into_iter().step_by(if ground.footing == Footing::Slope { 1 } else { 2 })
            {
                for index in self.space.column(beside(cell, by)).places {
                    let other = &mut self.space.places[index as usize];
                    if other.region.is_none() && is_one_region(&place, other) {
                        other.region = Some(region as u32);
                        places.push(index);
                    }
                }
            }
            next += 1;
        }
        self.nodes[region].places = places;
        region
    }

    pub(super) fn leave_region(&mut self) {
        let places = self.nodes[self.current].places.clone();
        for &place in &places {
            self.touch_from(place);
        }
        for &index in &places {
            let place = self.space.places[index as usize];
            if place.ground.leave == NEVER || self.is_full() {
                return;
            }
            let column = self.space.columns[place.column as usize].clone();
            let pin = place
                .ground
                .support
                .map_or(ALWAYS, |it| self.space.guards.of(it.0 as usize, 1 << it.1));
            let guard = self.space.guards.both(pin, place.ground.leave);
            let flight = Flight::new(Some(index), guard, place.ground.support);
            let edges = self.walk_from(&place, &column, &flight);
            self.take_off(&place, &column, &flight, edges);
            self.ride_from(index, &column);
        }
    }

    fn rise(&self, place: &Place) -> f64 {
        match place.ground.footing {
            Footing::Floor | Footing::Ladder => self.space.scene.player.jump,
            Footing::Water => OUT_OF_WATER,
            Footing::Slope => 0.0,
        }
    }

    fn touch_from(&mut self, index: u32) {
        let place = self.space.places[index as usize];
        let column = self.space.columns[place.column as usize].clone();
        let rise = if place.ground.footing == Footing::Water { 0.0 } else { self.rise(&place) };
        let top = place.room.high.min(place.high + rise);
        for touch in column.touches.clone() {
            let (zone, span) = self.space.touches[touch as usize];
            let (kind, guard) = (self.space.zones[zone].kind, self.space.zones[zone].guard);
            let z = place.low.max(span.low);
            if span.meets(place.low, top)
                && let Some(to) = self.behind(kind, centre_of(column.cell, z))
                && !self.is_free(to)
            {
                let way = if z > place.high {
                    self.space.clear(&column, [place.high, z], false, place.ground.support)
                } else {
                    ALWAYS
                };
                let guard = self.space.guards.both(guard, way);
                self.link(to, guard, [Some(index), None]);
            }
        }
    }

    /// Links a place to those around it. It tells in which directions a jump could lead further.
    fn walk_from(&mut self, place: &Place, column: &Column, flight: &Flight) -> [bool; 8] {
        let mut edges = [false; 8];
        let top = place.high + self.rise(place);
        for (way, by) in AROUND.into_iter().chain([[0, 0]]).enumerate() {
            let (mut goes_on, mut has_ledge) = (false, false);
            for index in self.space.column(beside(column.cell, by)).places {
                let other = self.space.places[index as usize];
                if !adjoins(place, &other) {
                    has_ledge |= other.low > place.high && other.low <= top.min(place.room.high);
                    continue;
                }
                goes_on |= other.high > place.high - DIP
                    && (other.ground.footing == place.ground.footing
                        || other.ground.footing == Footing::Floor)
                    && [ALWAYS, place.ground.enter].contains(&other.ground.enter)
                    && other.ground.leave == place.ground.leave;
                if way % 2 == 0 && other.region != place.region {
                    let guard = self.space.guards.both(flight.guard, other.ground.enter);
                    if guard != NEVER {
                        let to = self.region_of(index);
                        self.link(to, guard, [flight.from, Some(index)]);
                    }
                }
            }
            if let Some(edge) = edges.get_mut(way) {
                *edge = !goes_on || has_ledge;
            }
        }
        edges
    }

    fn take_off(&mut self, place: &Place, column: &Column, flight: &Flight, edges: [bool; 8]) {
        /// Between the heights from which the player leaves a ladder.
        const RUNG: f64 = 48.0;
        let footing = place.ground.footing;
        if !edges.contains(&true) && column.places.len() == 1 {
            return;
        }
        if place.low > place.room.low + 1.0 && place.high > place.low {
            let mut sinking = flight.clone();
            self.pass(&mut sinking, column, place.room, place.low - 1.0);
        }
        // Where flights are very long, or from each of a mover's many poses, one in five will do.
        let is_passing = place.ground.support.is_some_and(|(body, pose)| {
            let track = &self.space.tracks[body as usize];
            track.poses.len() > 8 && track.rests >> pose & 1 == 0
        });
        let is_floaty = self.space.scene.player.jump > 2.0 * OUT_OF_WATER;
        let is_skipped =
            (is_passing || is_floaty) && (column.cell[0] + 2 * column.cell[1]) % 5 != 0;
        let edges = edges.map(|is_edge| is_edge && !is_skipped);
        let mut z = place.high;
        while z >= place.low {
            let top = place.room.high.min(z + self.rise(place));
            // The second is for when a mover hangs low.
            let under = self.space.overhang(column, z);
            for top in [Some(top), (under < top).then_some(under)]
                .into_iter()
                .flatten()
                .filter(|&top| top > z)
            {
                let mut jump = flight.clone();
                if self.sweep(&mut jump, column, [z, top]) {
                    self.fall(&jump, column, place.room, top);
                    let ways = (0..16).filter(|way| edges[way / 2] || edges[way.div_ceil(2) % 8]);
                    for way in ways {
                        self.fly(
                            jump.clone(),
                            column,
                            place.room,
                            [z, top],
                            way,
                            footing == Footing::Water,
                        );
                    }
                }
            }
            for way in (0..8).filter(|&way| edges[way]) {
                self.fly(
                    flight.clone(),
                    column,
                    place.room,
                    [z, z],
                    2 * way,
                    footing != Footing::Floor,
                );
            }
            z -= if footing == Footing::Ladder { RUNG } else { f64::INFINITY };
        }
    }

    fn ride_from(&mut self, index: u32, column: &Column) {
        let place = self.space.places[index as usize];
        let Some((body, pose)) = place.ground.support else { return };
        let (track, at) = (&self.space.tracks[body as usize], self.space.point(index));
        let from = track.poses[usize::from(pose)];
        let mut may_go = track.possible & ABSENT != 0;
        for next in each_pose(track.next[usize::from(pose)]) {
            let to = track.poses[next];
            let shift = to.origin + to.turn(from.in_model(at)) - at;
            let by = [0, 1].map(|axis| (shift[axis] / CELL).round() as i32);
            may_go |= by != [0, 0];
            for other in self.space.column(beside(column.cell, by)).places {
                let Place { low, ground, .. } = self.space.places[other as usize];
                if ground.support == Some((body, next as u8))
                    && (low - at.z() - shift.z()).abs() <= STEP
                {
                    let (to, guard) = (
                        self.region_of(other),
                        self.space.guards.both(place.ground.leave, ground.enter),
                    );
                    self.link(to, guard, [Some(index), Some(other)]);
                }
            }
        }
        if may_go {
            self.fall(
                &Flight::new(Some(index), place.ground.leave, None),
                column,
                place.room,
                place.low,
            );
        }
    }
}

impl Graph<'_> {
    /// A way on foot between two places of one region.
    pub fn stroll(&self, from: u32, to: u32) -> Vec<Point> {
        let (space, mut came_from) = (&self.space, rustc_hash::FxHashMap::default());
        let mut queue = std::collections::VecDeque::from([to]);
        came_from.insert(to, to);
        while let Some(index) = queue.pop_front().filter(|_| !came_from.contains_key(&from)) {
            let place = &space.places[index as usize];
            let cell = space.columns[place.column as usize].cell;
            let columns = [0, 2, 4, 6, 1, 3, 5, 7]
                .into_iter()
                .filter_map(|way| space.find(beside(cell, AROUND[way])));
            for next in columns.flat_map(|column| column.places.clone()) {
                let other = &space.places[next as usize];
                if other.region == place.region
                    && is_one_region(place, other)
                    && !came_from.contains_key(&next)
                {
                    came_from.insert(next, index);
                    queue.push_back(next);
                }
            }
        }
        let way = std::iter::successors(Some(from), |at| {
            came_from.get(at).copied().filter(|_| *at != to)
        });
        way.map(|place| space.point(place)).collect()
    }
}
