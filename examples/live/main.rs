//! The least of games: it runs a level in real time, and lets a debugger in.
//!
//! `cargo run --example live examples/vault/vault.wire`, and then `tickwire attach` in another
//! terminal. Enter ends it. Given a second file name, it keeps its recording there.

use std::error::Error;
use std::io::{self, Write};
use std::time::Duration;
use std::{env, thread};

use tickwire::{Disk, Host, Level, Options, Simulation};

fn main() -> Result<(), Box<dyn Error>> {
    let path = env::args_os().nth(1).ok_or("name a level")?;
    let level = Level::load(path, &Options::default(), &Disk)?;
    let mut simulation = Simulation::start(&level, Host::new(()).recording())?;
    simulation.listen()?;
    if let Some(report) = env::args_os().nth(2) {
        simulation.record_to(report)?;
    }
    writeln!(io::stdout(), "Running. Try `tickwire attach`. Enter ends the game.")?;

    let enter = thread::spawn(|| io::stdin().read_line(&mut String::new()));
    while !enter.is_finished() {
        simulation.tick();
        thread::sleep(Duration::from_secs(1) / level.tickrate());
    }
    simulation.stop_recording();
    Ok(())
}
