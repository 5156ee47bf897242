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
    /// The inputs came at multiples of this many seconds.
    pub gap: f64,
    /// How many different ones they led to.
    pub situations: usize,
}

impl Summary {
    /// It fails if the game has no room.
    pub(super) fn new(
        stepper: &Stepper,
        game: Game,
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
        let made: usize = pieces.iter().map(|piece| piece.entities).sum();
        let room = if game == Game::Sven { SVEN_ROOM } else { HALF_LIFE_ROOM };
        if let Some(Part { piece, circuit, .. }) =
            parts.iter().max_by_key(|it| it.circuit.entities())
            && made > 0
            && own + made + RESERVE > room
        {
            let (free, name, largest) =
                (room.saturating_sub(own + RESERVE), &piece.name, circuit.entities());
            let message =
                format!("the logic needs {made} entities, and the game has room for {free} more");
            let hint = format!(
                "`{name}` needs {largest}. Of the game's {room}, the map takes {own}, and {RESERVE} are kept for play"
            );
            return Err(refuse(piece.span, message).hint(hint).into());
        }

        let logic = stepper.logic;
        let gates = || parts.iter().flat_map(|part| &part.circuit.groups).flat_map(|it| &it.gates);
        let has_delay = gates().any(|gate| matches!(gate, Gate::Relay { delay: 1.., .. }));
        let has_relay = gates().any(|gate| matches!(gate, Gate::Relay { .. }));
        let caveats = [
            (made > 0, "two inputs in one frame may be taken in either order"),
            (has_delay, "a delay may end a frame early or late"),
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
            match searched {
                Some(Searched { gap, .. }) => {
                    writeln!(f, "in every order of inputs, on a beat of {gap}s")?
                }
                None => writeln!(f, "in part: the shortest orders of inputs")?,
            }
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
