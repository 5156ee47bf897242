//! Casts one column, and sorts what it passes through into rooms and places.

use super::{
    Block, CELL, Cell, Column, Columns, Footing, Ground, Harm, Place, SLACK, Shape, Span,
    centre_of, slot_of,
};
use crate::movement::guards::{ALWAYS, Guard, NEVER};
use crate::movement::zones::Zone;
use crate::player::{Engine, STEEPEST};
use crate::scene::Role;
use crate::solid::{Fill, Hull, Model};
use crate::space::Pose;

/// A stretch of liquid or ladder, and when it is there.
#[derive(Clone, Copy)]
struct Medium {
    span: Span,
    fill: Option<Fill>,
    guard: Guard,
}

/// What a column passes through, before it is sorted into places.
#[derive(Default)]
struct Crossing {
    /// Each with the upward part of its top's normal.
    solids: Vec<(Span, f64)>,
    tops: Vec<(f64, f64, (u32, u8))>,
    media: Vec<Medium>,
    hurts: Vec<Span>,
}

impl Columns<'_> {
    /// The stretches of a column that a model fills.
    fn probe(&self, model: &Model, hull: Hull, pose: Pose, cell: Cell) -> Vec<(Span, f64, Fill)> {
        let (top, height) = (self.extent.high.z(), self.extent.size().z());
        let mut hits = vec![];
        model.cast(hull, pose, [centre_of(cell, top), centre_of(cell, top - height)], &mut |hit| {
            let span = Span { low: top - hit.leave * height, high: top - hit.enter * height };
            hits.push((span, pose.turn(hit.normal).z(), hit.fill));
            true
        });
        hits
    }

    fn probe_body(&self, body: usize, pose: usize, hull: Hull, cell: Cell) -> Vec<(Span, f64)> {
        let (entity, pose) = (self.scene.entity_of(body), self.tracks[body].poses[pose]);
        let pose = entity.model_pose(pose);
        let hits = entity.model.iter().flat_map(|model| self.probe(model, hull, pose, cell));
        merged(hits.map(|hit| (hit.0, hit.1)).collect())
    }

    pub(super) fn cast(&mut self, cell: Cell, tile: usize) -> u32 {
        let (index, at) = (self.columns.len() as u32, centre_of(cell, 0.0));
        let starts = [self.rooms.len(), self.places.len(), self.blocks.len(), self.touches.len()];
        let mut crossing = Crossing::default();
        if self.extent.covers(at) {
            self.cross_world(cell, &mut crossing);
            for at in 0..self.tiles[tile].shapes.len() {
                self.cross_shape(self.tiles[tile].shapes[at], cell, &mut crossing);
            }
            for &index in
                self.tiles[tile].zones.iter().filter(|&&it| self.zones[it].bounds.covers(at))
            {
                let Zone { bounds, model, .. } = &self.zones[index];
                let Some((model, pose)) = model else {
                    self.touches.push((index, Span { low: bounds.low.z(), high: bounds.high.z() }));
                    continue;
                };
                let hits = self.probe(model, Hull::Player, *pose, cell);
                self.touches.extend(hits.into_iter().map(|hit| (index, hit.0)));
            }
        }
        let range = |start: usize, end: usize| start as u32..end as u32;
        let (blocks, touches) =
            (range(starts[2], self.blocks.len()), range(starts[3], self.touches.len()));
        let mut lasting = [[f32::MAX, f32::MIN]; 2];
        for block in &self.blocks[starts[2]..] {
            if self.tracks[block.body as usize].rests >> block.pose & 1 == 1 {
                let [low, high] = &mut lasting[usize::from(block.stops)];
                (*low, *high) = (low.min(block.span.low as f32), high.max(block.span.high as f32));
            }
        }
        let mut column = Column { cell, rooms: 0..0, places: 0..0, blocks, lasting, touches };
        let mut ceiling = self.extent.high.z();
        let bottom = (Span { low: f64::MIN, high: self.extent.low.z() }, -1.0);
        let solids = merged(std::mem::take(&mut crossing.solids));
        for (solid, slope) in solids
            .into_iter()
            .chain([bottom])
            .filter(|_| self.extent.covers(at))
            .collect::<Vec<_>>()
        {
            let room = Span { low: solid.high, high: ceiling };
            if room.high - room.low > SLACK {
                self.rooms.push(room);
                self.furnish(&column, room, (solid != bottom.0).then_some(slope), &crossing);
            }
            ceiling = solid.low;
        }
        column.rooms = range(starts[0], self.rooms.len());
        column.places = range(starts[1], self.places.len());
        self.columns.push(column);
        self.tiles[tile].columns[slot_of(cell)] = Some(index);
        index
    }

    fn cross_world(&self, cell: Cell, crossing: &mut Crossing) {
        let probe = |hull| self.probe(&self.scene.world, hull, Pose::default(), cell);
        crossing.solids.extend(probe(Hull::Player).into_iter().map(|hit| (hit.0, hit.1)));
        let hits = probe(Hull::Point);
        for fill in [Fill::Water, Fill::Slime, Fill::Lava] {
            let spans =
                merged(hits.iter().filter(|hit| hit.2 == fill).map(|it| (it.0, it.1)).collect());
            let medium = |(span, _)| Medium { span, fill: Some(fill), guard: ALWAYS };
            crossing.media.extend(spans.into_iter().map(medium));
        }
    }

    fn cross_shape(&mut self, shape: usize, cell: Cell, crossing: &mut Crossing) {
        let Shape { body, pose, bounds } = self.shapes[shape];
        let (role, is_fixed) = (self.scene.bodies[body].role, self.tracks[body].is_fixed());
        let margin = match role {
            Role::Ladder => CELL,
            Role::Solid | Role::Liquid(_) | Role::Monster => 0.0,
            Role::Teleporter | Role::Hurt { .. } | Role::Push { .. } | Role::Exit => 1.0,
        };
        if !bounds.grown(margin, 0.0).covers(centre_of(cell, 0.0)) {
            return;
        }
        let whole = Span { low: bounds.low.z() - 1.0, high: bounds.high.z() + 1.0 };
        let block = |span, stops| Block { span, body: body as u32, pose: pose as u8, stops };
        match role {
            Role::Solid if is_fixed => {
                crossing.solids.extend(self.probe_body(body, pose, Hull::Player, cell))
            }
            Role::Solid => {
                for (span, slope) in self.probe_body(body, pose, Hull::Player, cell) {
                    self.blocks.push(block(span, false));
                    crossing.tops.push((span.high, slope, (body as u32, pose as u8)));
                }
            }
            Role::Liquid(fill) => {
                let guard = if is_fixed { ALWAYS } else { self.guards.of(body, 1 << pose) };
                let spans = self.probe_body(body, pose, Hull::Point, cell).into_iter();
                crossing.media.extend(spans.map(|(span, _)| Medium {
                    span,
                    fill: Some(fill),
                    guard,
                }));
            }
            Role::Ladder => crossing.media.push(Medium { span: whole, fill: None, guard: ALWAYS }),
            Role::Hurt { kills: false } => crossing.hurts.push(whole),
            Role::Push { holds: false, .. } | Role::Monster => {}
            // Quake's triggers are boxes, and GoldSrc's have the shape of their brushes.
            Role::Teleporter | Role::Hurt { .. } | Role::Push { .. } | Role::Exit => {
                if self.scene.player.engine == Engine::Quake {
                    self.blocks.push(block(whole, true));
                } else {
                    let spans = self.probe_body(body, pose, Hull::Player, cell).into_iter();
                    self.blocks.extend(spans.map(|(span, _)| block(span, true)));
                }
            }
        }
    }

    /// Finds the places in a room. One that is open to the void has no floor.
    fn furnish(&mut self, column: &Column, room: Span, floor: Option<f64>, crossing: &Crossing) {
        let (first, player) = (self.places.len(), self.scene.player);
        let add = |this: &mut Self, [low, high]: [f64; 2], footing, support, guard| {
            let feet = low + player.size.low.z() + 1.0;
            let around = crossing.media.iter().filter(|it| it.guard == ALWAYS || it.guard == guard);
            let harms = around.filter(|it| it.span.meets(feet, high)).map(|it| match it.fill {
                Some(Fill::Lava) => Harm::Kills,
                Some(Fill::Slime) => Harm::Hurts,
                Some(Fill::Water | Fill::Solid) | None => Harm::None,
            });
            let hurts = crossing.hurts.iter().filter(|it| it.meets(low, high)).map(|_| Harm::Hurts);
            let harm = harms.chain(hurts).max().unwrap_or_default();
            let clear = this.clear(column, [low, high], false, support);
            let enter = this.guards.both(guard, clear);
            let leave = if harm == Harm::Kills {
                NEVER
            } else {
                this.clear(column, [low, high], true, None)
            };
            let ground = Ground { footing, harm, support, enter, leave };
            match this.places[first..].last_mut() {
                _ if enter == NEVER => {}
                Some(last) if last.ground == ground && last.high == low => last.high = high,
                _ => {
                    let column = this.columns.len() as u32;
                    this.places.push(Place { column, region: None, low, high, room, ground });
                }
            }
        };
        let mut is_flooded = false;
        for medium in &crossing.media {
            let (footing, waist) =
                medium.fill.map_or((Footing::Ladder, 0.0), |_| (Footing::Water, player.waist));
            let (low, high) =
                (room.low.max(medium.span.low - waist), room.high.min(medium.span.high - waist));
            if low >= high {
                continue;
            }
            is_flooded |= low == room.low && footing == Footing::Water && medium.guard == ALWAYS;
            // It is cut wherever a body starts or ends, so that each piece has one guard.
            let spans = column.blocks.clone().map(|it| self.blocks[it as usize].span);
            let inside =
                spans.flat_map(|it| [it.low, it.high]).filter(|&z| low + 1.0 < z && z < high - 1.0);
            let mut cuts = Vec::from_iter(inside.chain([low, high]));
            cuts.sort_by(f64::total_cmp);
            cuts.dedup_by(|a, b| *a - *b < SLACK);
            for pair in cuts.windows(2) {
                add(self, [pair[0], pair[1]], footing, None, medium.guard);
            }
        }
        let footing = |slope: f64| if slope >= STEEPEST { Footing::Floor } else { Footing::Slope };
        if let Some(slope) = floor.filter(|_| !is_flooded) {
            add(self, [room.low; 2], footing(slope), None, ALWAYS);
        }
        for &(z, slope, support) in
            crossing.tops.iter().filter(|it| room.meets(it.0 - SLACK, it.0 + SLACK))
        {
            let guard = self.guards.of(support.0 as usize, 1 << support.1);
            add(self, [z.max(room.low).min(room.high); 2], footing(slope), Some(support), guard);
        }
        self.places[first..].sort_by(|a, b| b.high.total_cmp(&a.high));
    }
}

/// From the top down, and with those that touch made one.
fn merged(mut spans: Vec<(Span, f64)>) -> Vec<(Span, f64)> {
    spans.sort_by(|a, b| b.0.high.total_cmp(&a.0.high));
    spans.dedup_by(|lower, kept| {
        let touches = lower.0.high >= kept.0.low - SLACK;
        if touches {
            kept.0.low = kept.0.low.min(lower.0.low);
        }
        touches
    });
    spans
}
