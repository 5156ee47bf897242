//! The map as vertical columns on a grid, in which the player is a point.
//!
//! Every wall is then at least 32 thick, so nothing slips through between two columns. They are cast
//! as they are needed, so the outside of a map costs nothing.

mod cast;

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::guards::{ALWAYS, Guard, Guards, NEVER};
use super::zones::Zone;
use crate::logic::{Poses, Track, each_pose};
use crate::scene::Scene;
use crate::space::{Bounds, Point};

pub const CELL: f64 = 8.0;
/// Heights that differ by less than this are the same.
pub const SLACK: f64 = 0.1;
/// Columns stand a little off the centres of their cells, where planes often pass.
const NUDGE: [f64; 2] = [4.013, 4.031];
/// The cells along a side of a tile.
const TILE: i32 = 16;

pub type Cell = [i32; 2];

pub fn cell_of(point: Point) -> Cell {
    [0, 1].map(|axis| (point[axis] / CELL).floor() as i32)
}

pub fn centre_of(cell: Cell, z: f64) -> Point {
    let [x, y] = [0, 1].map(|axis| f64::from(cell[axis]) * CELL + NUDGE[axis]);
    Point([x, y, z])
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub low: f64,
    pub high: f64,
}

impl Span {
    pub fn meets(self, low: f64, high: f64) -> bool {
        self.low <= high && low <= self.high
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Footing {
    Floor,
    /// It is too steep to stand on.
    Slope,
    Water,
    Ladder,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Harm {
    #[default]
    None,
    Hurts,
    Kills,
}

/// What the places of a region have in common.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ground {
    pub footing: Footing,
    pub harm: Harm,
    /// The mover that carries the player, and its pose.
    pub support: Option<(u32, u8)>,
    /// What it takes to be here, and to go on. A teleporter that works lets nobody through.
    pub enter: Guard,
    pub leave: Guard,
}

/// A floor in a column, or a stretch of water or ladder.
#[derive(Clone, Copy)]
pub struct Place {
    pub column: u32,
    pub region: Option<u32>,
    pub low: f64,
    pub high: f64,
    /// The free space that it is in.
    pub room: Span,
    pub ground: Ground,
}

/// A body in one pose, where it crosses a column.
#[derive(Clone, Copy)]
struct Block {
    span: Span,
    body: u32,
    pose: u8,
    /// Whether it is a volume that ends a path, rather than a solid.
    stops: bool,
}

impl Block {
    fn crosses(&self, [low, high]: [f64; 2]) -> bool {
        self.span.low < high - SLACK && self.span.high > low + SLACK
    }
}

#[derive(Clone)]
pub struct Column {
    pub cell: Cell,
    /// These two are from the top down.
    pub rooms: Range<u32>,
    pub places: Range<u32>,
    blocks: Range<u32>,
    /// The heights between which a solid, or a volume, may stay. Elsewhere none needs a guard.
    lasting: [[f32; 2]; 2],
    pub touches: Range<u32>,
}

struct Tile {
    columns: [Option<u32>; (TILE * TILE) as usize],
    shapes: Vec<usize>,
    zones: Vec<usize>,
}

/// A body in one pose, and the box in which the player's origin may meet it.
struct Shape {
    body: usize,
    pose: usize,
    bounds: Bounds,
}

pub struct Columns<'a> {
    pub scene: &'a Scene,
    pub tracks: &'a [Track],
    pub zones: Vec<Zone>,
    pub guards: Guards,
    pub columns: Vec<Column>,
    pub rooms: Vec<Span>,
    pub places: Vec<Place>,
    /// The zones that each column crosses.
    pub touches: Vec<(usize, Span)>,
    blocks: Vec<Block>,
    shapes: Vec<Shape>,
    tiles: Vec<Tile>,
    tile_at: FxHashMap<Cell, usize>,
    /// The tile that was last asked for.
    last_tile: Option<(Cell, usize)>,
    extent: Bounds,
}

impl<'a> Columns<'a> {
    pub fn new(scene: &'a Scene, tracks: &'a [Track], zones: Vec<Zone>, guards: Guards) -> Self {
        let mut shapes = vec![];
        for (body, track) in tracks.iter().enumerate() {
            let entity = scene.entity_of(body);
            let Some(model) = &entity.model else { continue };
            for (index, &pose) in track.poses.iter().enumerate() {
                let met = model.bounds.moved(entity.shift).met_by(scene.player.size);
                shapes.push(Shape { body, pose: index, bounds: pose.place(met) });
            }
        }
        Self {
            scene,
            tracks,
            zones,
            guards,
            columns: vec![],
            rooms: vec![],
            places: vec![],
            touches: vec![],
            blocks: vec![],
            shapes,
            tiles: vec![],
            tile_at: FxHashMap::default(),
            last_tile: None,
            extent: scene.world.bounds.grown(64.0, 256.0),
        }
    }

    pub fn point(&self, place: u32) -> Point {
        let place = &self.places[place as usize];
        centre_of(self.columns[place.column as usize].cell, place.high)
    }

    /// One that has been cast already.
    pub fn find(&self, cell: Cell) -> Option<&Column> {
        let tile = &self.tiles[*self.tile_at.get(&cell.map(|it| it.div_euclid(TILE)))?];
        Some(&self.columns[tile.columns[slot_of(cell)]? as usize])
    }

    #[inline]
    pub fn column(&mut self, cell: Cell) -> Column {
        let corner = cell.map(|it| it.div_euclid(TILE));
        let tile = match self.last_tile {
            Some((last, tile)) if last == corner => tile,
            _ => self.tile(corner),
        };
        let index =
            self.tiles[tile].columns[slot_of(cell)].unwrap_or_else(|| self.cast(cell, tile));
        self.columns[index as usize].clone()
    }

    fn tile(&mut self, corner: Cell) -> usize {
        let tile = *self.tile_at.entry(corner).or_insert_with(|| {
            let low = centre_of(corner.map(|it| it * TILE), f64::MIN);
            let high = centre_of(corner.map(|it| it * TILE + (TILE - 1)), f64::MAX);
            let area = Bounds { low, high }.grown(CELL + 1.0, 0.0);
            self.tiles.push(Tile {
                columns: [None; _],
                shapes: (0..self.shapes.len())
                    .filter(|&it| self.shapes[it].bounds.meets(&area))
                    .collect(),
                zones: (0..self.zones.len())
                    .filter(|&it| self.zones[it].bounds.meets(&area))
                    .collect(),
            });
            self.tiles.len() - 1
        });
        self.last_tile = Some((corner, tile));
        tile
    }

    /// What it takes for no solid body, or no volume that `stops`, to lie between two heights.
    #[inline]
    pub fn clear(
        &mut self,
        column: &Column,
        way: [f64; 2],
        stops: bool,
        support: Option<(u32, u8)>,
    ) -> Guard {
        let [low, high] = column.lasting[usize::from(stops)].map(f64::from);
        if low < way[1] && high > way[0] {
            return self.avoid(column, way, stops, support);
        }
        let Some(support) = support else { return ALWAYS };
        let blocks = &self.blocks[column.blocks.start as usize..column.blocks.end as usize];
        let own = &blocks[blocks.partition_point(|it| (it.body, it.pose) < support)..];
        let mut own = own.iter().take_while(|it| (it.body, it.pose) == support);
        if own.any(|block| block.crosses(way)) { NEVER } else { ALWAYS }
    }

    fn avoid(
        &mut self,
        column: &Column,
        way: [f64; 2],
        stops: bool,
        support: Option<(u32, u8)>,
    ) -> Guard {
        let blocks = &self.blocks[column.blocks.start as usize..column.blocks.end as usize];
        let mut guard = ALWAYS;
        for blocks in blocks.chunk_by(|a, b| a.body == b.body).filter(|it| it[0].stops == stops) {
            let crossed = blocks.iter().filter(|block| block.crosses(way));
            let (barred, body) =
                (crossed.fold(0, |all: Poses, it| all | 1 << it.pose), blocks[0].body);
            let track = &self.tracks[body as usize];
            if let Some((_, pose)) = support.filter(|support| support.0 == body) {
                if barred >> pose & 1 == 1 {
                    return NEVER;
                }
            // The player can wait for what only passes by.
            } else if barred & track.rests != 0 {
                let term = self.guards.of(body as usize, track.possible & !barred);
                guard = self.guards.both(guard, term);
            }
        }
        guard
    }

    /// The lowest underside of a body above a height.
    pub fn overhang(&self, column: &Column, z: f64) -> f64 {
        let undersides = column.blocks.clone().map(|it| self.blocks[it as usize].span.low);
        undersides.filter(|&low| low >= z).fold(f64::MAX, f64::min)
    }
}

fn slot_of(cell: Cell) -> usize {
    (cell[0].rem_euclid(TILE) * TILE + cell[1].rem_euclid(TILE)) as usize
}

/// The poses in which a body is present.
pub fn present(track: &Track) -> Poses {
    each_pose(track.possible).fold(0, |all, pose| all | 1 << pose)
}
