//! Whether a Quake or Half-Life map can be finished, and where its player can get stuck.
//!
//! | Module | Job |
//! |---|---|
//! | `solid` | Reads the geometry, and casts segments through it |
//! | `scene` | The entities, and the part that each plays in movement |
//! | `logic` | Runs the map's library, and watches what moves |
//! | `movement` | Columns, regions, and the guarded links between them |
//! | `play` | The optimistic play, the real one, its steps, and traps |
//! | `findings`, `obstacles`, `report`, `page` | The answer, in words and as a picture |

mod findings;
mod logic;
mod movement;
mod obstacles;
mod page;
mod play;
mod player;
mod report;
mod scene;
mod solid;
mod space;

use std::fmt;

pub use player::Engine;
pub use report::{Blocked, Exit, Report, Step, Thing, Trap, Verdict};
pub use solid::Brush;
pub use space::Point;
use tickwire_vm::program::{PlacedId, Program};
use tickwire_vm::runtime::World;

use logic::Logic;
use movement::Graph;
use movement::columns::Columns;
use movement::guards::Guards;
use play::{Game, poses_at_rest};
use scene::Scene;
use solid::{Hull, Model};

#[derive(Clone, Copy)]
pub enum Geometry<'a> {
    /// The whole file.
    Bsp(&'a [u8]),
    /// The brushes of each entity.
    Map(&'a [Vec<Brush>]),
}

pub struct Input<'a> {
    /// The map's, without its folder and its ending.
    pub name: &'a str,
    pub engine: Engine,
    pub geometry: Geometry<'a>,
    /// The map's entities, compiled with its game's library.
    pub program: &'a Program,
    /// In the order of the file.
    pub entities: &'a [PlacedId],
    /// The only next map that counts as finishing.
    pub exit: Option<&'a str>,
}

/// How much has been done so far.
#[derive(Clone, Copy, Debug)]
pub enum Progress {
    /// First the places are found.
    Places(usize),
    /// Then plays are tried.
    Plays(usize),
}

/// Why a map was not looked at.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The level is neither a `.map` nor a `.bsp`.
    NoGeometry,
    /// What is wrong with its geometry.
    Damaged(String),
    /// It has no exit to the map that was asked for, but has these.
    NoSuchExit(Vec<String>),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoGeometry => write!(f, "it has no geometry; a route needs a `.map` or a `.bsp`"),
            Self::Damaged(what) => write!(f, "its geometry cannot be read: {what}"),
            Self::NoSuchExit(maps) if maps.is_empty() => write!(f, "it has no exit"),
            Self::NoSuchExit(maps) => write!(f, "its exits lead only to {}", maps.join(", ")),
        }
    }
}

impl std::error::Error for Error {}

/// For the fuzzer: reads some geometry for each engine, and casts segments through it.
pub fn probe(geometry: Geometry) {
    for engine in [Engine::Quake, Engine::GoldSrc] {
        let player = player::Player::new(engine, "");
        let models = match geometry {
            Geometry::Bsp(file) => solid::read_bsp(file, engine).unwrap_or_default(),
            Geometry::Map(all) => Vec::from_iter(
                Model::of_brushes(all.iter().flatten(), true, &player).ok().flatten(),
            ),
        };
        for (model, hull) in models.iter().flat_map(|it| [(it, Hull::Player), (it, Hull::Point)]) {
            model.cast(
                hull,
                Default::default(),
                [model.bounds.high, model.bounds.low],
                &mut |_| true,
            );
        }
    }
}

/// `world` is the program's, and has yet to be loaded.
pub fn route(
    input: &Input,
    mut world: World,
    progress: &dyn Fn(Progress),
) -> Result<Report, Error> {
    world.driver(input.program, &mut vec![]).load();
    let scene = Scene::read(input, &mut world).map_err(Error::Damaged)?;
    let exits = scene.entities.iter().filter(|entity| entity.is("trigger_changelevel"));
    let maps = Vec::from_iter(exits.map(|exit| exit.text("map").to_owned()));
    if input.exit.is_some_and(|wanted| !maps.iter().any(|map| map.eq_ignore_ascii_case(wanted))) {
        return Err(Error::NoSuchExit(maps));
    }
    let Some(start) = scene.start() else {
        let reasons = vec!["where the player starts, since there is no info_player_start".into()];
        return Ok(Report { reasons, ..Report::default() });
    };

    let mut logic = Logic::new(input.program, &scene, &world);
    let (play, opening) = logic.start(world);
    let (tracks, is_offered) = logic.discover(&play, &opening);
    let (poses, mut guards) = (poses_at_rest(&logic, &tracks, &play), Guards::new());
    let zones = movement::zones::zones(&scene, &tracks, &poses, &is_offered, &mut guards);
    let graph =
        Graph::new(Columns::new(&scene, &tracks, zones, guards), start, &is_offered, progress);
    let game = Game::new(&logic, &graph, &play, progress);
    Ok(game.report(&game.first_state(play, poses), input, opening.exit))
}
