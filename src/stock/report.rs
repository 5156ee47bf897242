//! What a build has cost, how it was checked, and where the game will differ all the same.

use std::fmt;

use super::circuit::Gate;
use super::compare::{INPUTS_IN_A_PLAY, PLAYS};
use super::outputs::Output;
use super::stepper::Stepper;
use super::{Part, Refusal, refuse};
use crate::maps::Game;

/// The engine's room for entities, unless the player starts it with `-num_edicts`.
const HALF_LIFE_ROOM: usize = 900;
const SVEN_ROOM: usize = 8192;
/// For what appears in play: the player's weapons, shots, gibs, and each delayed fire.
const RESERVE: usize = 100;
/// The engine reuses an entity's room only after half a second, so a quick loop of delays takes more.
const REUSES_A_SECOND: i64 = 2;

/// What [`build`](crate::tools::build) has made. It prints as the command's summary.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Summary {
    /// In the order of the map.
    pub pieces: Vec<PieceCost>,
    /// The entities that the built map takes up in the game, its own included.
    pub entities: usize,
    /// How many the game has room for.
    pub room: usize,
    /// Where the game may not do as the level does.
    pub caveats: Vec<String>,
}

/// Some logic that shares no value and no input with the rest.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PieceCost {
    /// That of its first entity, or else of a flag or a button.
    pub name: String,
    /// As the source has them.
    pub states: usize,
    /// The new ones.
    pub entities: usize,
    /// `None` if it has too many situations for all to be compared.
    pub searched: Option<Searched>,
}

/// A comparison of the level and the map that left out no order of inputs.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Searched {
    /// The inputs came at multiples of this many seconds, or with `None` at every tick.
    pub beat: Option<f64>,
    /// If handlers can pile up at a `wait until`: the most that were let wait.
    pub most_waiting: Option<usize>,
}

impl Summary {
    /// It fails if the game has no room.
    pub(super) fn new(
        stepper: &Stepper,
        own: usize,
        parts: &[Part],
        opening: &[Output],
    ) -> Result<Self, Refusal> {
        let pieces = Vec::from_iter(parts.iter().map(|part| PieceCost {
            name: part.piece.name.clone(),
            states: part.machine.states.len(),
            entities: part.circuit.entities(),
            searched: None,
        }));
        let game = stepper.logic.game;
        let made: usize = pieces.iter().map(|piece| piece.entities).sum();
        let room = if game == Game::Sven { SVEN_ROOM } else { HALF_LIFE_ROOM };
        let (logic, rate) = (stepper.logic, i64::from(stepper.logic.schema.tickrate));
        let loops = || parts.iter().flat_map(|part| part.machine.loops());
        let reserve = RESERVE + loops().map(|it| rate / REUSES_A_SECOND / it).sum::<i64>() as usize;
        if let Some(Part { piece, circuit, .. }) =
            parts.iter().max_by_key(|it| it.circuit.entities())
            && made > 0
            && own + made + reserve > room
        {
            let (free, name, largest) =
                (room.saturating_sub(own + reserve), &piece.name, circuit.entities());
            let message =
                format!("the logic needs {made} entities, and the game has room for {free} more");
            let hint = format!(
                "`{name}` needs {largest}. Of the game's {room}, the map takes {own}, and {reserve} are kept for play"
            );
            return Err(refuse(piece.span, message).hint(hint).into());
        }

        let gates = || parts.iter().flat_map(|part| &part.circuit.groups).flat_map(|it| &it.gates);
        let has_delay = gates().any(|gate| matches!(gate, Gate::Relay { delay: 1.., .. }));
        let has_relay = gates().any(|gate| matches!(gate, Gate::Relay { .. }));
        let caveats = [
            (made > 0, "two inputs in one frame may be taken in either order"),
            (has_delay, "a delay may end a frame early or late"),
            (loops().next().is_some(), "what repeats may fall behind, by up to a frame each time"),
            (!opening.is_empty(), "what the level does as it loads happens 0.1s later"),
            (
                has_relay && game == Game::HalfLife,
                "what the logic fires has a relay as its activator, not the player",
            ),
            (
                made > 0 && game == Game::Sven,
                "Sven Co-op's entities are modelled from its documentation, not recorded",
            ),
        ];
        let mut caveats =
            Vec::from_iter(caveats.iter().filter(|it| it.0).map(|it| it.1.to_owned()));
        caveats.extend(stepper.recorder.fault.iter().map(|(at, message)| {
            let (file, line) = logic.level.sources.place(*at);
            format!("a handler may end at {file}:{line} without a word, where the level faults: {message}")
        }));
        Ok(Self { pieces, entities: own + made, room, caveats })
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.pieces.iter().map(|piece| piece.name.chars().count()).fold(5, usize::max);
        writeln!(f, "{:width$}  states  entities  compared with the level", "piece")?;
        for PieceCost { name, states, entities, searched } in &self.pieces {
            write!(f, "{name:width$}  {states:6}  {entities:8}  ")?;
            match searched.map(|it| it.beat) {
                Some(None) => write!(f, "in every order of inputs, at every tick")?,
                Some(Some(beat)) => write!(f, "in every order of inputs, on a beat of {beat}s")?,
                None => write!(f, "in part: the shortest orders of inputs")?,
            }
            if let Some(most) = searched.and_then(|it| it.most_waiting) {
                write!(f, ", with up to {most} handlers waiting")?;
            }
            writeln!(f)?;
        }
        let made: usize = self.pieces.iter().map(|piece| piece.entities).sum();
        writeln!(
            f,
            "New entities: {made}. The map now takes {} of the game's {}.",
            self.entities, self.room
        )?;
        writeln!(
            f,
            "The whole was also compared in {PLAYS} random plays of up to {INPUTS_IN_A_PLAY} inputs."
        )?;
        if !self.caveats.is_empty() {
            writeln!(f, "In the game:")?;
        }
        self.caveats.iter().try_for_each(|caveat| writeln!(f, "  - {caveat}"))
    }
}
