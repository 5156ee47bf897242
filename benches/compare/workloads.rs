//! The run-time workloads, beside their Lua and C twins.

use std::process::Command;

use crate::expected::{self, Size};
use crate::measure::{self, Cost, Job};
use crate::table::{Table, ratio};
use crate::{Bench, Peer, Result};

/// One workload's costs: Tickwire's, and each peer's if it has a twin.
struct Row<'a> {
    name: &'a str,
    ours: Cost,
    theirs: Vec<Option<Cost>>,
}

pub fn compare(bench: &Bench, names: &[&str]) -> Result<[Table; 2]> {
    let peers: Vec<_> = bench.peers.iter().copied().filter(|peer| *peer != Peer::Spin).collect();
    let rows = names.iter().map(|name| run(bench, &peers, name)).collect::<Result<Vec<_>>>()?;

    let head = || ["Workload", "Tickwire"].into_iter().chain(peers.iter().map(|peer| peer.label()));
    let mut times = Table::new("CPU time. Each peer's is a multiple of Tickwire's.", head());
    let mut memory = Table::new("Peak memory. Each peer's is a multiple of Tickwire's.", head());
    for Row { name, ours, theirs } in &rows {
        let cells = |first: String, part: fn(&Cost) -> f64| {
            let cell = |cost: &Option<Cost>| cost.map(|cost| ratio(part(&cost), part(ours)));
            [vec![first], theirs.iter().map(|cost| cell(cost).unwrap_or_default()).collect()]
                .concat()
        };
        times.row(*name, cells(format!("{:.3} s", ours.cpu), |cost| cost.cpu));
        memory.row(*name, cells(format!("{:.1} MiB", ours.memory), |cost| cost.memory));
    }

    if rows.len() > 1 {
        // A peer that lacks a twin has no mean, since one over fewer workloads would not compare.
        let mean = |peer: usize| {
            let logs = rows.iter().map(|row| Some(libm::log(row.theirs[peer]?.cpu / row.ours.cpu)));
            let sum: Option<f64> = logs.sum();
            sum.map(|sum| ratio(libm::exp(sum / rows.len() as f64), 1.0)).unwrap_or_default()
        };
        let name = format!("Geometric mean of all {}", rows.len());
        times.row(name, [String::new()].into_iter().chain((0..peers.len()).map(mean)));
    }
    Ok([times, memory])
}

fn run<'a>(bench: &Bench, peers: &[Peer], name: &'a str) -> Result<Row<'a>> {
    let size = bench.expected.workloads[name].size(bench.small);
    let mut tickwire = bench.tickwire();
    tickwire.args(expected::run_arguments(name, size.n, size.ticks));
    let twins =
        peers.iter().map(|peer| twin(bench, *peer, name, size)).collect::<Result<Vec<_>>>()?;
    let has_twin: Vec<_> = twins.iter().map(Option::is_some).collect();

    let commands = [tickwire].into_iter().chain(twins.into_iter().flatten());
    let mut jobs: Vec<_> = commands.map(|command| Job::new(command, size.answer())).collect();
    let mut costs = measure::medians(&mut jobs, bench.repeats)?;
    let ours = costs.remove(0);
    let theirs = has_twin.iter().map(|has_twin| has_twin.then(|| costs.remove(0))).collect();
    Ok(Row { name, ours, theirs })
}

fn twin(bench: &Bench, peer: Peer, name: &str, size: Size) -> Result<Option<Command>> {
    let source = expected::file(name, if peer == Peer::C { "c" } else { "lua" });
    if !source.exists() {
        return Ok(None);
    }
    let mut command = if peer == Peer::C {
        measure::compile(bench, &source, name, "-ffp-contract=off -lm")?
    } else {
        let mut lua = Command::new(peer.program());
        lua.args((peer == Peer::LuajitJoff).then_some("-joff")).arg(source);
        lua
    };
    command.args([size.n, size.ticks].map(|number| number.to_string()));
    Ok(Some(command))
}
