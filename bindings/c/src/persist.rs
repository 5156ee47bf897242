//! Snapshots, saves and reload.

use std::ffi::c_void;
use std::sync::Arc;

use tickwire::{IfChanged, Level, Simulation, Snapshot};

use crate::error::{Result, TickwireErrorArgument, TickwireStatus, failure, guard};
use crate::handle::{self, TickwireHandle};
use crate::host::{self, TickwireHost};
use crate::level::TickwireLevel;
use crate::pointer::{Out, put, required, slice};
use crate::records;
use crate::simulation::{self, TickwireSimulation, with};
use crate::value::{TickwireValue, give, offer};

/// A simulation at one moment, in memory. It fits only the level that it was taken from.
pub type TickwireSnapshot = TickwireHandle;

/// What to do about a handler that was waiting when the game was saved, if its code has changed.
pub type TickwireIfChanged = u32;
/// Fail, and name each one.
pub const TICKWIRE_REFUSE: TickwireIfChanged = 0;
/// Drop it, and say so in the notes.
pub const TICKWIRE_DROP: TickwireIfChanged = 1;

fn choice(if_changed: TickwireIfChanged) -> Result<IfChanged> {
    match if_changed {
        TICKWIRE_REFUSE => Ok(IfChanged::Refuse),
        TICKWIRE_DROP => Ok(IfChanged::Drop),
        _ => Err(failure(TickwireErrorArgument, "`if_changed` is neither to refuse nor to drop")),
    }
}

/// Copies the whole state.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_snapshot(
    simulation: TickwireSimulation,
    snapshot: Out<TickwireSnapshot>,
) -> TickwireStatus {
    put(snapshot, || with(simulation, |it| handle::insert(Arc::new(it.snapshot()))))
}

/// Goes back, or forward, to a snapshot of any simulation of the same level.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_restore(
    simulation: TickwireSimulation,
    snapshot: TickwireSnapshot,
) -> TickwireStatus {
    guard(|| with(simulation, |it| Ok(it.restore(&*handle::copy::<Arc<Snapshot>>(snapshot)?)?)))
}

/// The whole state as a file, whose bytes are the value's `text`.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_save(
    simulation: TickwireSimulation,
    save: Out<TickwireValue>,
) -> TickwireStatus {
    give(save, || with(simulation, |simulation| Ok(records::bytes(&simulation.save()?))))
}

/// Replaces the state with a save's. `notes` lists what no longer fits the level, and may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_load(
    simulation: TickwireSimulation,
    bytes: *const c_void,
    length: usize,
    if_changed: TickwireIfChanged,
    notes: Out<TickwireValue>,
) -> TickwireStatus {
    offer(notes, || {
        // SAFETY: The caller promises the array.
        let save = unsafe { slice(bytes.cast(), length) }?;
        with(simulation, |it| Ok(records::list(it.load(save, choice(if_changed)?)?)))
    })
}

/// Starts from a save, without running the `OnSpawn`s again. `notes` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_resume(
    level: TickwireLevel,
    host: TickwireHost,
    bytes: *const c_void,
    length: usize,
    if_changed: TickwireIfChanged,
    simulation: Out<TickwireSimulation>,
    notes: Out<TickwireValue>,
) -> TickwireStatus {
    offer(notes, || {
        let simulation = required(simulation)?.write(0);
        // SAFETY: The caller promises the array.
        let save = unsafe { slice(bytes.cast(), length) }?;
        let level = handle::copy::<Level>(level)?;
        let host = host::for_level(host, Some(&level))?;
        let (resumed, notes) = Simulation::resume(&level, host, save, choice(if_changed)?)?;
        *simulation = simulation::insert(resumed)?;
        Ok(records::list(notes))
    })
}

/// Goes on in an edited level, as a save and a load would. `notes` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_reload(
    simulation: TickwireSimulation,
    edited: TickwireLevel,
    if_changed: TickwireIfChanged,
    notes: Out<TickwireValue>,
) -> TickwireStatus {
    offer(notes, || {
        let (edited, if_changed) = (handle::copy::<Level>(edited)?, choice(if_changed)?);
        with(simulation, |simulation| Ok(records::list(simulation.reload(&edited, if_changed)?)))
    })
}
