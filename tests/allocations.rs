//! A steady tick allocates nothing. This is a binary of its own, since it replaces the allocator.

use std::error::Error;

use tickwire::{Disk, EventKind, Host, Level, Options, Simulation};

/// Long enough for every buffer to reach its full size.
const WARM_UP: usize = 3000;
const MEASURED: usize = 500;

/// Runs a benchmark's level with `n` entities, and counts the allocations of its later ticks.
fn allocations(workload: &str, n: usize) -> Result<u64, Box<dyn Error>> {
    let mut options = Options::default();
    options.flags = vec![("n".into(), n.to_string()), ("ticks_total".into(), "1000000".into())];
    let level = Level::load(format!("benches/workloads/{workload}.wire"), &options, &Disk)?;
    let host = Host::new(()).on_event(|(), event| {
        assert!(!matches!(event.kind, EventKind::Fault { .. }), "{event:?}");
    });
    let mut simulation = Simulation::start(&level, host)?;
    (0..WARM_UP).for_each(|_| simulation.tick());
    let counts = allocation_counter::measure(|| (0..MEASURED).for_each(|_| simulation.tick()));
    assert!(!simulation.is_idle(), "{workload} has stopped");
    Ok(counts.count_total)
}

macro_rules! steady {
    ($($workload:ident: $n:literal,)*) => {$(
        #[test]
        fn $workload() -> Result<(), Box<dyn Error>> {
            assert_eq!(allocations(stringify!($workload), $n)?, 0);
            Ok(())
        }
    )*};
}

steady! {
    changes: 10,
    idle: 200,
    machines: 30,
    relays: 20,
    rings: 10,
    strings: 3,
    volumes: 50,
    whens: 50,
}

#[test]
fn the_counter_counts() {
    assert_eq!(
        allocation_counter::measure(|| drop(std::hint::black_box(vec![0u8; 9]))).count_total,
        1
    );
}
