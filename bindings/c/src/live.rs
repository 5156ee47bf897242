//! Recordings and live debugging.

use crate::error::{TickwireStatus, guard};
use crate::pointer::{Out, TickwireString, put};
use crate::records;
use crate::simulation::{TickwireSimulation, with};
use crate::value::{TickwireValue, give};

/// Starts to record from the present state, for a bug report.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_record(simulation: TickwireSimulation) -> TickwireStatus {
    guard(|| with(simulation, |simulation| Ok(simulation.record()?)))
}

/// The same, and keeps the recording in a file too, so that a crash does not lose it.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_record_to(
    simulation: TickwireSimulation,
    path: TickwireString,
) -> TickwireStatus {
    guard(|| with(simulation, |simulation| Ok(simulation.record_to(path.get()?)?)))
}

/// The recording so far, as a file for `tickwire repl`, whose bytes are the value's `text`.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_recording(
    simulation: TickwireSimulation,
    recording: Out<TickwireValue>,
) -> TickwireStatus {
    give(recording, || with(simulation, |simulation| Ok(records::bytes(&simulation.recording()?))))
}

/// Drops the recording, and ends live debugging.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_stop_recording(simulation: TickwireSimulation) -> TickwireStatus {
    guard(|| {
        with(simulation, |simulation| {
            simulation.stop_recording();
            Ok(())
        })
    })
}

/// Lets `tickwire attach` and `tickwire dap` in, from this machine and this user only. Each tick
/// serves them, and never waits for one.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_listen(simulation: TickwireSimulation) -> TickwireStatus {
    guard(|| with(simulation, |simulation| Ok(simulation.listen()?)))
}

/// The same, with the token's file in another folder.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_listen_in(
    simulation: TickwireSimulation,
    folder: TickwireString,
) -> TickwireStatus {
    guard(|| with(simulation, |simulation| Ok(simulation.listen_in(folder.get()?)?)))
}

/// Whether a debugger has stopped the level, so that a tick lets no time pass.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_is_held(
    simulation: TickwireSimulation,
    is_held: Out<bool>,
) -> TickwireStatus {
    put(is_held, || with(simulation, |simulation| Ok(simulation.is_held())))
}

/// Serves the debuggers without a tick, for a game that stands in a menu.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_serve(simulation: TickwireSimulation) -> TickwireStatus {
    guard(|| {
        with(simulation, |simulation| {
            simulation.serve();
            Ok(())
        })
    })
}
