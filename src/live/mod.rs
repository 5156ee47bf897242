//! Live debugging. The game sends a client its recording as that grows, and the client plays it on
//! a copy of its own. So `step`, `back` and `why` all happen in the client, and cost the game nothing.
//!
//! Both sides write lines. The client's first is the token, and each later one is a
//! [`Request`](crate::session::Request), or is blank to show that it is alive. The game's are those
//! of a recording, with a [`Reply`] to each request after the steps that came of it, and
//! [`HALTED`] after a step that has reached a client's stop.

#[cfg(feature = "cli")]
mod client;
mod games;
mod server;

use std::time::Duration;

#[cfg(feature = "cli")]
pub use client::Client;
pub use games::games_folder;
#[cfg(feature = "cli")]
pub use games::{Address, running_games};
pub use server::Server;

type Reply = Result<(), String>;

const HALTED: &[u8] = b"\"halted\"";

/// A client that has been silent for this long, or has left a halt unanswered, holds the level no more.
const SILENCE: Duration = Duration::from_secs(2);
