//! The least that a game can be. With the feature `level` it also plays an empty level for a second.

use std::error::Error;

#[cfg(feature = "level")]
fn play() -> Result<(), Box<dyn Error>> {
    use tickwire::{Host, Level, Options, Simulation};

    // The optimiser must not know that the level is empty.
    let level = Level::from_text(std::hint::black_box(""), &Options::default())?;
    let mut simulation = Simulation::start(&level, Host::new(()))?;
    (0..level.tickrate()).for_each(|_| simulation.tick());
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    #[cfg(feature = "level")]
    play()?;
    // Linux tells a parent a peak that is at least the parent's own, so the game reports this itself.
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    println!("{}", status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or_default());
    Ok(())
}
