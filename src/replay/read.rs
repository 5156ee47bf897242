//! Reads a recording, which may be a stranger's.

use std::fmt;

use serde::Deserialize;

use super::{Header, Step, VERSION, is_recording, without_mark};
use crate::runtime::trace::clip;
use crate::{Error, Level, Options};

/// A recording that a game has made, with its level compiled.
pub struct Replay {
    pub(crate) level: Level,
    pub(crate) outer: Options,
    pub(crate) release: String,
    pub(crate) hosts: Vec<String>,
    pub(crate) steps: Vec<Step>,
}

#[derive(Deserialize)]
struct Versioned {
    version: u64,
}

impl Replay {
    /// Whether a file starts as a recording does. Its first hundred bytes are enough.
    pub fn is_one(bytes: &[u8]) -> bool {
        is_recording(bytes)
    }

    /// Reads what [`Simulation::recording`](crate::Simulation::recording) gave. It holds the level
    /// and its options. Of `options` only the roots count, and the limits, which it cannot raise.
    pub fn read(bytes: &[u8], options: &Options) -> Result<Self, Error> {
        let refuse = |why: String| Error::Value(format!("this recording {why}"));
        if !Self::is_one(bytes) {
            return Err(Error::Value("this is not a recording, or has lost its start".into()));
        }
        let damage = |line: usize, error: serde_json::Error| {
            let text = error.to_string();
            let why = clip(text.split(" at line ").next().unwrap_or("").into(), 200);
            refuse(format!("is damaged on line {line}: {why}"))
        };
        let lines = (1..).zip(without_mark(bytes).split(|&byte| byte == b'\n'));
        let mut lines = lines.filter(|(_, line)| !line.trim_ascii().is_empty()).peekable();
        let first = lines.next().unwrap_or_default().1;
        let Versioned { version } = serde_json::from_slice(first).map_err(|e| damage(1, e))?;
        if version > VERSION {
            return Err(refuse(format!("has version {version}, and needs a newer Tickwire")));
        }
        let mut replay =
            Self::new(serde_json::from_slice(first).map_err(|e| damage(1, e))?, options)?;
        while let Some((number, line)) = lines.next() {
            match serde_json::from_slice(line) {
                Ok(step) => replay.steps.push(step),
                // What came before the cut is still worth having.
                Err(_) if lines.peek().is_none() && !bytes.ends_with(b"\n") => {}
                Err(error) => return Err(damage(number, error)),
            }
        }
        let is_answer = |step: &&Step| matches!(step, Step::Answer(..) | Step::Failure(..));
        match replay.steps.iter().find(|step| !is_answer(step)) {
            Some(Step::Start | Step::Load { .. }) => Ok(replay),
            _ => Err(refuse("is damaged: its level never starts".into())),
        }
    }

    /// What a running game has sent so far.
    #[cfg(feature = "cli")]
    pub(crate) fn of_game(
        header: &[u8],
        steps: Vec<Step>,
        options: &Options,
    ) -> Result<Self, Error> {
        let own = env!("CARGO_PKG_VERSION");
        let header = serde_json::from_slice(header).ok().filter(|it: &Header| it.release == own);
        let other = || Error::Host(format!("the game has another release of Tickwire than {own}"));
        Ok(Self { steps, ..Self::new(header.ok_or_else(other)?, options)? })
    }

    /// One without steps.
    fn new(header: Header, outer: &Options) -> Result<Self, Error> {
        let Header { release, hosts, level, .. } = header;
        let level = level.compile(outer)?;
        Ok(Self { level, outer: outer.clone(), release, hosts, steps: vec![] })
    }

    /// The level as it was when the recording began.
    pub fn level(&self) -> &Level {
        &self.level
    }
}

impl fmt::Debug for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replay").field("level", &self.level).finish_non_exhaustive()
    }
}
