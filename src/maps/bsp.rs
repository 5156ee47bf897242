//! The two lumps of a compiled map that logic needs: its entities and its models' bounds.

use super::{Block, Bounds, Format, Game, MODEL, Problem, scan};
use crate::value::{Text, Vec3};

const LUMPS: usize = 15;
const HEADER_SIZE: usize = 4 + 8 * LUMPS;
const ENTITIES: usize = 0;
const PLANES: usize = 1;
const MODELS: usize = 14;
/// The same in every version. A model starts with its two corners.
const MODEL_SIZE: usize = 64;

pub(super) struct Bsp<'a> {
    pub engine: Game,
    entity_lump: Lump<'a>,
    models: &'a [[u8; MODEL_SIZE]],
}

#[derive(Clone, Copy)]
struct Lump<'a> {
    offset: usize,
    bytes: &'a [u8],
}

impl<'a> Bsp<'a> {
    pub fn parse(file: &'a [u8], warnings: &mut Vec<Problem>) -> Result<Self, Problem> {
        let engine = engine(file)?;
        if file.len() < HEADER_SIZE {
            return Err(damage(format!("the file ends at offset {}, in its header", file.len())));
        }
        let mut entity_lump = lump(file, ENTITIES)?;
        // Blue Shift swaps the first two lumps, and keeps the version.
        if !starts_with_entity(entity_lump.bytes)
            && let Some(swapped) = lump(file, PLANES).ok().filter(|l| starts_with_entity(l.bytes))
        {
            entity_lump = swapped;
        }
        let models = lump(file, MODELS)?.bytes.as_chunks().0;
        warnings.extend((0..LUMPS).find_map(|index| lump(file, index).err()));
        Ok(Self { engine, entity_lump, models })
    }

    /// The entity lump, up to its terminator.
    pub fn entity_text(&self) -> &'a [u8] {
        self.entity_lump.bytes.split_inclusive(|&byte| byte == 0).next().unwrap_or_default()
    }

    pub fn entities(&self, warnings: &mut Vec<Problem>) -> Result<Vec<Block>, Problem> {
        let with_offset = |problem: Problem| {
            let offset = self.entity_lump.offset + problem.range.start;
            Problem { message: format!("{} (at offset {offset})", problem.message), ..problem }
        };
        let mut blocks =
            scan::entities(self.entity_text(), Format::Bsp, warnings).map_err(with_offset)?;
        for block in &mut blocks {
            let Some(model) = block.pair(MODEL).map(|pair| &pair.value) else { continue };
            let Some(number) = model.bytes.strip_prefix(b"*") else { continue };
            let bounds = Text::decode(number).parse().ok().and_then(|index| self.bounds(index));
            if bounds.is_none() {
                let message = format!("the file has no model `{}`", Text::decode(&model.bytes));
                warnings.push(Problem::damage(model.range.clone(), message));
            }
            block.bounds = bounds;
        }
        Ok(blocks)
    }

    fn bounds(&self, model: usize) -> Option<Bounds> {
        let floats = self.models.get(model)?.as_chunks().0;
        // Through its shortest text, so that 0.1 does not become 0.10000000149.
        let float = |at: usize| f32::from_le_bytes(floats[at]).to_string().parse().ok();
        let corner = |at| Some(Vec3::new(float(at)?, float(at + 1)?, float(at + 2)?));
        // Quake's compiler shrinks each model by the unit that its engine adds back.
        let margin = Vec3::splat(if self.engine == Game::Quake { 1.0 } else { 0.0 });
        let (mins, maxs) = (corner(0)? - margin, corner(3)? + margin);
        (mins.is_finite() && maxs.is_finite()).then_some(Bounds { mins, maxs })
    }
}

fn engine(file: &[u8]) -> Result<Game, Problem> {
    let found = match file.first_chunk() {
        Some([29, 0, 0, 0] | b"BSP2" | b"2PSB") => return Ok(Game::Quake),
        Some([30, 0, 0, 0]) => return Ok(Game::HalfLife),
        Some(b"VBSP") => "this is a Source map".into(),
        Some(b"IBSP") => "this is a Quake II or Quake III map".into(),
        Some(&version) => format!("unknown version {} at offset 0", u32::from_le_bytes(version)),
        None => format!("the file ends at offset {}, before its version", file.len()),
    };
    Err(damage(found).hint("a `.bsp` must be of version 29, BSP2 or 30"))
}

fn lump(file: &[u8], index: usize) -> Result<Lump<'_>, Problem> {
    let entry = 4 + 8 * index;
    let fields = file[entry..].as_chunks().0;
    let (offset, length) = (i32::from_le_bytes(fields[0]), i32::from_le_bytes(fields[1]));
    let inside = || {
        let (offset, length) = (usize::try_from(offset).ok()?, usize::try_from(length).ok()?);
        let bytes = if length == 0 { &[] } else { file.get(offset..)?.get(..length)? };
        Some(Lump { offset, bytes })
    };
    inside().ok_or_else(|| {
        let size = file.len();
        damage(format!(
            "lump {index} claims {length} bytes at offset {offset}, but the file has {size} bytes"
        ))
    })
}

/// The first plane's bytes may happen to start with a brace, but a quote does not follow it.
fn starts_with_entity(lump: &[u8]) -> bool {
    let inside = lump.trim_ascii_start().strip_prefix(b"{");
    inside.is_some_and(|inside| inside.trim_ascii_start().starts_with(b"\""))
}

fn damage(message: String) -> Problem {
    Problem::damage(0..0, message)
}
