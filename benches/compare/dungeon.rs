//! `verify` beside SPIN, on a dungeon in which both must count the same states.

use std::process::Command;

use crate::expected::{self, Dungeon};
use crate::measure::{self, Job};
use crate::table::{Table, ratio};
use crate::{Bench, Peer, Result};

pub fn compare(bench: &Bench) -> Result<Table> {
    let has_spin = bench.peers.contains(&Peer::Spin);
    let head = ["Dungeon", "States", "Time", "Memory", "SPIN's time", "SPIN's memory"];
    let mut table = Table::new(
        "`verify`. SPIN only lists the states, and its time leaves out compiling the model.",
        head.into_iter().take(if has_spin { 6 } else { 4 }),
    );
    let rooms = if bench.small { 4 } else { 10 };
    for dungeon in bench.expected.dungeon.iter().filter(|dungeon| dungeon.n == rooms) {
        let mut jobs = vec![verify(bench, dungeon)];
        if has_spin {
            jobs.push(spin(bench, dungeon)?);
        }
        let costs = measure::medians(&mut jobs, bench.repeats)?;
        let (cpu, memory) = (costs[0].cpu, costs[0].memory);
        let ours = [dungeon.states.to_string(), format!("{cpu:.3} s"), format!("{memory:.1} MiB")];
        let theirs = costs[1..].iter().flat_map(|c| [ratio(c.cpu, cpu), ratio(c.memory, memory)]);
        let name = if dungeon.softlock { "with a softlock" } else { "sound" };
        table.row(format!("{rooms} rooms, {name}"), ours.into_iter().chain(theirs));
    }
    Ok(table)
}

pub fn verify(bench: &Bench, dungeon: &Dungeon) -> Job {
    let mut command = bench.tickwire();
    command.args(dungeon.arguments());
    Job { command, answer: dungeon.answer(), exit_code: dungeon.softlock.into() }
}

fn spin(bench: &Bench, dungeon: &Dungeon) -> Result<Job> {
    let folder = bench.scratch.path();
    let mut generate = Command::new("spin");
    generate.current_dir(folder).arg(format!("-DN={}", dungeon.n));
    generate.arg(format!("-DSOFTLOCK={}", u8::from(dungeon.softlock)));
    generate.arg("-a").arg(expected::file("dungeon", "pml"));
    Job::new(generate, "").run()?;

    let mut pan = measure::compile(bench, &folder.join("pan.c"), "pan", "-w -DSAFETY -DNOREDUCE")?;
    pan.current_dir(folder).args(["-m100000", "-w23", "-n"]);
    Ok(Job::new(pan, format!("{} states, stored", dungeon.states)))
}
