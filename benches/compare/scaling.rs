//! What ten times the entities, ticks, source or states costs.

use crate::measure::{self, Job};
use crate::table::{Table, ratio};
use crate::{Bench, Result, dungeon, expected};

/// A workload, and the entities and ticks of its smaller run.
const MORE_ENTITIES: [(&str, u64, u64); 4] = [
    ("machines", 10_000, 500),
    ("volumes", 10_000, 300),
    ("idle", 50_000, 50_000),
    ("whens", 20_000, 1),
];
const MORE_TICKS: [(&str, u64, u64); 2] = [("relays", 1000, 10_000), ("strings", 200, 1000)];
const SOURCE_ROOMS: u64 = 500;

pub fn compare(bench: &Bench) -> Result<Table> {
    let mut table = Table::new(
        "Scaling: the larger run's cost as a multiple of the smaller's.",
        ["What grows", "From", "To", "CPU time at first", "Time", "Memory"],
    );
    let mut add = |name: String, sizes: [u64; 2], mut jobs: [Job; 2]| -> Result<()> {
        let costs = measure::medians(&mut jobs, bench.repeats)?;
        let (less, more) = (costs[0], costs[1]);
        let [from, to] = sizes.map(|size| size.to_string());
        let (time, memory) = (ratio(more.cpu, less.cpu), ratio(more.memory, less.memory));
        table.row(name, [from, to, format!("{:.3} s", less.cpu), time, memory]);
        Ok(())
    };
    let tenfold = |size: u64| [size, size * 10].map(|size| size / if bench.small { 50 } else { 1 });

    for (name, n, ticks) in MORE_ENTITIES {
        let jobs = tenfold(n).map(|n| workload(bench, name, n, ticks));
        add(format!("Entities, `{name}`"), tenfold(n), jobs)?;
    }
    for (name, n, ticks) in MORE_TICKS {
        let jobs = tenfold(ticks).map(|ticks| workload(bench, name, n, ticks));
        add(format!("Ticks, `{name}`"), tenfold(ticks), jobs)?;
    }
    let sources = tenfold(SOURCE_ROOMS).map(corridor);
    let lines = sources.each_ref().map(|source| source.lines().count() as u64);
    for (verb, answer) in [("check", ""), ("run", "escaped")] {
        let [less, more] = sources.each_ref().map(|source| on_source(bench, verb, source, answer));
        add(format!("Lines of source, `{verb}`"), lines, [less?, more?])?;
    }
    let pair = (if bench.small { [4, 6] } else { [8, 10] })
        .map(|rooms| bench.expected.dungeon.iter().find(|d| d.n == rooms && !d.softlock));
    if let [Some(less), Some(more)] = pair {
        let jobs = [less, more].map(|size| dungeon::verify(bench, size));
        add("States, `verify`".into(), [less.states, more.states], jobs)?;
    }
    Ok(table)
}

fn workload(bench: &Bench, name: &str, n: u64, ticks: u64) -> Job {
    let mut command = bench.tickwire();
    command.args(expected::run_arguments(name, n, ticks));
    Job::new(command, "checksum")
}

fn on_source(bench: &Bench, verb: &str, source: &str, answer: &str) -> Result<Job> {
    let path = bench.scratch.path().join(format!("corridor{}.wire", source.len()));
    std::fs::write(&path, source)?;
    let mut command = bench.tickwire();
    command.arg(verb).arg(path);
    if verb == "run" {
        command.args(["--quiet", "--ticks=20000"]);
    }
    Ok(Job::new(command, answer))
}

/// A level in which every room has a flag, a class and an entity of its own, and opens the next.
fn corridor(rooms: u64) -> String {
    let room = |room: u64| {
        let next = room + 1;
        format!(
            "flag seen_{room}
class Gate{room} {{
    uses: int = 0
    output OnOpened
    input Open {{ uses += 1 }}
    state Shut {{ input Open {{ goto Ajar }} }}
    state Ajar {{ OnEnter {{ seen_{room} = uses < {next}; wait 1t; emit OnOpened }} }}
}}
entity gate_{room}: Gate{room} {{ origin = ({room}, 0, 0); OnOpened -> gate_{next}.Open }}

"
        )
    };
    let last = format!("entity gate_{rooms}: Exit {{ }}\n");
    let ends = "class Exit { input Open { print \"escaped\" } }\nOnSpawn { fire gate_0.Open }\n";
    (0..rooms).map(room).chain([last, ends.into()]).collect()
}
