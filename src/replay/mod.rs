//! Recordings: all that a game has done to a level, and all that its host functions have answered.
//!
//! A recording is lines of JSON: a [`Header`], and then a [`Step`] on each. An attached debugger is
//! sent the same lines as they are made. docs/recordings.md describes them.

mod exact;
mod file;
#[cfg(feature = "tools")]
mod play;
#[cfg(feature = "tools")]
mod read;
mod recorder;
mod source;

use serde::{Deserialize, Serialize};

pub use exact::{Bytes, Exact};
#[cfg(feature = "tools")]
pub use play::{add_typed, compile_command, key_named, present_in};
#[cfg(feature = "tools")]
pub use read::Replay;
pub use recorder::Recorder;
pub use source::{LevelFiles, Source};

use crate::compile::Level;
use crate::runtime::World;
use crate::save::{Save, hash_bytes};

const FORMAT: &str = "tickwire-recording";
const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
pub struct Header {
    format: String,
    version: u64,
    /// That of Tickwire, since the libraries are not among the level's files.
    release: String,
    /// The names of the functions that the game supplies.
    hosts: Vec<String>,
    level: Source,
}

/// A step is written when it is over, so the answers that it was given come before it.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Start,
    Tick(u32),
    /// A host function's name, its arguments and its result.
    Answer(String, Vec<Exact>, Exact),
    /// The same, with its error.
    Failure(String, Vec<Exact>, String),
    Fire {
        target: Exact,
        input: String,
        args: Vec<Exact>,
        by: Exact,
    },
    /// An entity's id, its key and the value.
    Set(u32, String, Exact),
    /// The test of an action's guard.
    Ask(Action),
    Do(Action),
    /// For the level of this name, in a campaign.
    Leave(String),
    /// The fault for which the queued fires were dropped.
    Overrun(String),
    Load {
        save: Bytes,
        force: bool,
        /// Whether the save is of that very moment, so that the history goes on across it.
        continues: bool,
    },
    Reload {
        level: Box<Source>,
        force: bool,
    },
    /// Wire from an attached debugger.
    Command(String),
    /// The [`checksum`] of the world at the end.
    End(Option<String>),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Action {
    pub entity: u32,
    pub name: String,
    pub args: Vec<Exact>,
}

fn without_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes).trim_ascii_start()
}

fn is_recording(start: &[u8]) -> bool {
    let start = without_mark(start).iter().filter(|byte| !byte.is_ascii_whitespace());
    let wanted = format!(r#"{{"format":"{FORMAT}""#);
    start.take(wanted.len()).eq(wanted.as_bytes())
}

/// That of a world's save.
pub fn checksum(level: &Level, world: &World) -> Option<String> {
    Save::of(level, world).ok()?.to_bytes(world.limits()).ok().map(hash_bytes)
}

pub fn write_line(out: &mut Vec<u8>, item: &impl Serialize) {
    serde_json::to_writer(&mut *out, item)
        .expect("its keys are strings, and memory takes any write");
    out.push(b'\n');
}
