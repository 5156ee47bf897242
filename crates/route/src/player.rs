//! How the player moves in each engine. `docs/route.md` has the same figures.

use crate::space::Bounds;

/// Whose rules of movement a map has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Quake,
    GoldSrc,
}

pub const STEP: f64 = 18.0;
/// The least upward part of the normal of a floor that can be stood on.
pub const STEEPEST: f64 = 0.7;
pub const SPEED: f64 = 320.0;
/// How far a swimmer can rise above the surface, to climb out.
pub const OUT_OF_WATER: f64 = 56.0;
const GRAVITY: f64 = 800.0;
const JUMP: f64 = 45.0;

#[derive(Clone, Copy)]
pub struct Player {
    pub engine: Engine,
    pub size: Bounds,
    pub gravity: f64,
    pub jump: f64,
    /// The height above its origin that must be under water for it to swim.
    pub waist: f64,
    /// The heights above its origin from which it can shoot.
    pub eyes: [f64; 2],
}

impl Player {
    pub fn new(engine: Engine, map: &str) -> Self {
        match engine {
            Engine::Quake => {
                // The game knows this map by its name.
                let gravity = if map.eq_ignore_ascii_case("e1m8") { 100.0 } else { GRAVITY };
                let size = Bounds::new([-16.0, -16.0, -24.0], [16.0, 16.0, 32.0]);
                let jump = JUMP * GRAVITY / gravity;
                Self { engine, size, gravity, jump, waist: 4.0, eyes: [16.0, 16.0 + JUMP] }
            }
            // Crouched, it fits wherever it does standing, and jumps 18 higher.
            Engine::GoldSrc => {
                let size = Bounds::new([-16.0, -16.0, -18.0], [16.0, 16.0, 18.0]);
                let jump = JUMP + 18.0;
                Self { engine, size, gravity: GRAVITY, jump, waist: 0.0, eyes: [12.0, 46.0] }
            }
        }
    }

    pub fn assumptions(&self) -> Vec<String> {
        let Self { jump, gravity, .. } = self;
        vec![
            format!(
                "the player runs at {SPEED}, steps up {STEP} and jumps {jump} high under a gravity of {gravity}, with no rocket jump or other trick"
            ),
            "the player can outrun any door, wait for any lift and step around any trigger".into(),
            "the player kills what is in sight or has been woken, and dies only in lava or a deadly trigger_hurt".into(),
        ]
    }
}
