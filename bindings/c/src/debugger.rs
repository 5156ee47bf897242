//! The prompt, without a terminal.

use std::ffi::c_void;

use tickwire::tools::{Debugger, Graph, Output, Replay};
use tickwire::{Level, Value};

use crate::callback::{Callback, TickwireShouldStop};
use crate::check::TickwireGraph;
use crate::error::{Result, TickwireStatus};
use crate::handle::{self, TickwireHandle};
use crate::host::{self, Game, TickwireHost};
use crate::level::TickwireLevel;
use crate::options::{self, TickwireFiles, TickwireOptions};
use crate::pointer::{Out, TickwireString, put, required, slice};
use crate::records::{self, record};
use crate::value::{TickwireValue, give, offer};

/// A running level with its history, driven by the commands of `tickwire repl`.
pub type TickwireDebugger = TickwireHandle;

pub type Hosted = Debugger<Game>;

fn begin(
    debugger: Out<TickwireDebugger>,
    output: Out<TickwireValue>,
    start: impl FnOnce() -> Result<(Hosted, Output)>,
) -> TickwireStatus {
    offer(output, || {
        let debugger = required(debugger)?.write(0);
        let (started, output) = start()?;
        *debugger = handle::insert(started)?;
        Ok(records::output(&output))
    })
}

/// Loads the level, and gives the `Output` of its `OnSpawn`s unless `output` is null. The command
/// `answer` stands in for a function that the host does not supply.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_debugger_start(
    level: TickwireLevel,
    host: TickwireHost,
    debugger: Out<TickwireDebugger>,
    output: Out<TickwireValue>,
) -> TickwireStatus {
    begin(debugger, output, || {
        let level = handle::copy::<Level>(level)?;
        Ok(Debugger::with_host(&level, host::for_level(host, None)?)?)
    })
}

/// Plays a recording to its end, and gives the `Output` of its prints and faults unless `output` is
/// null. Of the options, only the limits and the roots count.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_debugger_replay(
    bytes: *const c_void,
    length: usize,
    options: TickwireOptions,
    debugger: Out<TickwireDebugger>,
    output: Out<TickwireValue>,
) -> TickwireStatus {
    begin(debugger, output, || {
        // SAFETY: The caller promises the array.
        let recording = unsafe { slice(bytes.cast(), length) }?;
        let (debugger, output) =
            Debugger::replay(Replay::read(recording, &options::options(options)?)?);
        Ok((debugger.cast(), output))
    })
}

/// Runs commands, such as `"break gate.Open; tick 30"`, and gives their `Output`. One that fails
/// adds to its `diagnostics`. `should_stop` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_debugger_execute(
    debugger: TickwireDebugger,
    commands: TickwireString,
    files: TickwireFiles,
    should_stop: TickwireShouldStop,
    data: *mut c_void,
    output: Out<TickwireValue>,
) -> TickwireStatus {
    give(output, || {
        let (files, should_stop) = (options::files(files)?, Callback(should_stop, data));
        handle::with(debugger, |debugger: &mut Hosted| {
            let should_stop = || should_stop.says_stop(&Value::None);
            Ok(records::output(&debugger.execute_until(commands.get()?, &*files, should_stop)))
        })
    })
}

/// The value of an expression that changes nothing.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_debugger_evaluate(
    debugger: TickwireDebugger,
    expression: TickwireString,
    value: Out<TickwireValue>,
) -> TickwireStatus {
    give(value, || handle::with(debugger, |it: &mut Hosted| Ok(it.evaluate(expression.get()?)?)))
}

/// The `Completion` of the text before a cursor.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_debugger_complete(
    debugger: TickwireDebugger,
    line: TickwireString,
    completion: Out<TickwireValue>,
) -> TickwireStatus {
    give(completion, || {
        let (start, words) =
            handle::with(debugger, |it: &mut Hosted| Ok(it.complete(line.get()?)))?;
        Ok(record!(Completion { start: records::count(start), words: records::list(words) }))
    })
}

/// What a player can do now, as a list of text. Each is as the command `do` takes it.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_debugger_actions(
    debugger: TickwireDebugger,
    actions: Out<TickwireValue>,
) -> TickwireStatus {
    give(actions, || handle::with(debugger, |it: &mut Hosted| Ok(records::list(it.actions()))))
}

/// The HTML page of `tickwire view`, which plays the history so far on the level's wiring.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_debugger_page(
    debugger: TickwireDebugger,
    wiring: TickwireGraph,
    text: Out<TickwireValue>,
) -> TickwireStatus {
    give(text, || {
        handle::with(debugger, |debugger: &mut Hosted| {
            handle::with(wiring, |wiring: &mut Graph| Ok(debugger.page(wiring)?.into()))
        })
    })
}

/// The tick that the level has come to.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_debugger_now(
    debugger: TickwireDebugger,
    now: Out<i64>,
) -> TickwireStatus {
    put(now, || handle::with(debugger, |debugger: &mut Hosted| Ok(debugger.now())))
}
