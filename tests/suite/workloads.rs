//! The benchmarks give the right answers at their small sizes. No peer is needed.

#[path = "../../benches/compare/expected.rs"]
mod expected;

use expected::Expected;

use crate::support::tickwire;

#[test]
fn each_workload_prints_its_checksum() {
    for (name, workload) in Expected::read().unwrap().workloads {
        let size = workload.size(true);
        let arguments = expected::run_arguments(&name, size.n, size.ticks);
        tickwire().args(arguments).assert().success().stdout(size.answer());
    }
}

#[test]
fn the_small_dungeons_have_their_state_counts() {
    for dungeon in Expected::read().unwrap().dungeon.iter().filter(|dungeon| dungeon.n == 4) {
        let run = tickwire().args(dungeon.arguments()).assert();
        let run = run.code(i32::from(dungeon.softlock));
        let report = String::from_utf8_lossy(&run.get_output().stdout).replace([' ', '\n'], "");
        assert!(report.contains(&dungeon.answer()), "{report}");
    }
}
