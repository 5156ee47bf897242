//! The game's side of a simulation.

use std::ffi::c_void;

use tickwire::Level;

use crate::callback::{Callback, Caller, Function, TickwireFunction};
use crate::error::{Result, TickwireStatus, guard};
use crate::handle::{self, Loan, TickwireHandle};
use crate::pointer::{Out, TickwireString, put, required};
use crate::records;
use crate::value::{Arena, TickwireValue};

/// A list of callbacks. A simulation takes a copy as it starts, so one host can serve many.
pub type TickwireHost = TickwireHandle;

/// It is given an `Event`.
pub type TickwireListener = Option<extern "C" fn(data: *mut c_void, event: *const TickwireValue)>;

#[derive(Clone, Default)]
pub struct Host {
    functions: Vec<(String, Function)>,
    listeners: Vec<Callback<extern "C" fn(*mut c_void, *const TickwireValue)>>,
    is_tracing: bool,
    is_recording: bool,
}

/// The state of a Rust host that calls C.
pub struct Game {
    pub loan: Loan,
    /// It locates events. A debugger has none, and locates those of its `Output` itself.
    level: Option<Level>,
}

pub fn for_level(host: TickwireHost, level: Option<&Level>) -> Result<tickwire::Host<Game>> {
    let Host { functions, listeners, is_tracing, is_recording } = handle::copy(host)?;
    let mut host = tickwire::Host::new(Game { loan: Loan::new()?, level: level.cloned() })
        .on_reload(|game, level| game.level = Some(level.clone()));
    for (signature, function) in functions {
        host = host.function_with(&signature, Box::new(Caller::new(function, true)));
    }
    if !listeners.is_empty() {
        host = host.on_event(move |game, event| {
            let mut arena = Arena::default();
            let at = game.level.as_ref().and_then(|level| level.locate(event));
            let event = arena.encode(&records::event(event, at.as_ref()));
            for Callback(listener, data) in &listeners {
                listener(*data, &event);
            }
        });
    }
    let host = if is_recording { host.recording() } else { host };
    Ok(if is_tracing { host.tracing() } else { host })
}

fn change(host: TickwireHost, body: impl FnOnce(&mut Host) -> Result) -> TickwireStatus {
    guard(|| handle::with(host, body))
}

/// A host without callbacks.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_host_new(host: Out<TickwireHost>) -> TickwireStatus {
    put(host, || handle::insert(Host::default()))
}

/// Supplies a `host fn`, such as `"health(who: Entity) -> float"`. `data` may be null, and must
/// outlast the simulations and debuggers that start from this host.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_host_function(
    host: TickwireHost,
    signature: TickwireString,
    function: TickwireFunction,
    data: *mut c_void,
) -> TickwireStatus {
    change(host, |host| {
        host.functions.push((signature.get()?.into(), Callback(required(function)?, data)));
        Ok(())
    })
}

/// Adds a listener for prints and faults, and for all other events while tracing. `data` is as above.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_host_on_event(
    host: TickwireHost,
    listener: TickwireListener,
    data: *mut c_void,
) -> TickwireStatus {
    change(host, |host| {
        host.listeners.push(Callback(required(listener)?, data));
        Ok(())
    })
}

/// Has the listeners hear every event from the start. Ticks are then slower.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_host_tracing(host: TickwireHost) -> TickwireStatus {
    change(host, |host| {
        host.is_tracing = true;
        Ok(())
    })
}

/// Has each simulation record from its start. See `tickwire_recording`.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_host_recording(host: TickwireHost) -> TickwireStatus {
    change(host, |host| {
        host.is_recording = true;
        Ok(())
    })
}
