//! The time from starting the command to the end of a small level.

use std::process::Command;

use crate::measure::{self, Job};
use crate::table::Table;
use crate::{Bench, Peer, Result, expected};

/// A run this short needs many more repeats for a steady median.
const MORE_REPEATS: u16 = 10;

pub fn compare(bench: &Bench) -> Result<Table> {
    let mut tickwire = bench.tickwire();
    tickwire.args(["run", "--quiet"]).arg(expected::file("startup", "wire"));
    let mut jobs = vec![Job::new(tickwire, "ready")];
    if bench.peers.contains(&Peer::Lua) {
        let mut lua = Command::new(Peer::Lua.program());
        lua.args(["-e", "print 'ready'"]);
        jobs.push(Job::new(lua, "ready"));
    }
    let costs = measure::medians(&mut jobs, bench.repeats.saturating_mul(MORE_REPEATS))?;

    let mut table = Table::new("Start-up, by the wall clock.", ["Program", "Time", "Memory"]);
    let names = ["Tickwire, a small level with `std.logic`", "Lua 5.4, one line and no library"];
    for (name, cost) in names.into_iter().zip(costs) {
        table.row(name, [format!("{:.1} ms", cost.wall * 1e3), format!("{:.1} MiB", cost.memory)]);
    }
    Ok(table)
}
