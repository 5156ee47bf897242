//! A steady tick allocates nothing. This is a binary of its own, since it replaces the allocator.

use std::error::Error;

use tickwire::{Disk, EventKind, Host, Level, Options, Simulation};

const MEASURED: usize = 500;

/// Runs a benchmark's level with `n` entities, and counts the allocations of its later ticks. Buffers
/// are reused but grow when a value is larger than any before, so `warm_up` must let them all grow.
fn allocations(workload: &str, n: usize, warm_up: usize) -> Result<u64, Box<dyn Error>> {
    let mut options = Options::default();
    options.flags = vec![("n".into(), n.to_string()), ("ticks_total".into(), "1000000".into())];
    let level = Level::load(format!("benches/workloads/{workload}.wire"), &options, &Disk)?;
    let host = Host::new(()).on_event(|(), event| {
        assert!(!matches!(event.kind, EventKind::Fault { .. }), "{event:?}");
    });
    let mut simulation = Simulation::start(&level, host)?;
    (0..warm_up).for_each(|_| simulation.tick());
    let counts = allocation_counter::measure(|| (0..MEASURED).for_each(|_| simulation.tick()));
    assert!(!simulation.is_idle(), "{workload} has stopped");
    Ok(counts.count_total)
}

macro_rules! steady {
    ($($workload:ident: $n:literal after $warm_up:literal,)*) => {$(
        #[test]
        fn $workload() -> Result<(), Box<dyn Error>> {
            assert_eq!(allocations(stringify!($workload), $n, $warm_up)?, 0);
            Ok(())
        }
    )*};
}

steady! {
    changes: 10 after 3000,
    idle: 200 after 3000,
    machines: 30 after 3000,
    relays: 20 after 3000,
    rings: 10 after 3000,
    strings: 3 after 3000,
    volumes: 50 after 3000,
    whens: 50 after 3000,
}

#[test]
fn the_counter_counts() {
    assert_eq!(
        allocation_counter::measure(|| drop(std::hint::black_box(vec![0u8; 9]))).count_total,
        1
    );
}
