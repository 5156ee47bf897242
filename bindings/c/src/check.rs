//! The tools that read a level without running it.

use std::ffi::c_void;

use tickwire::Level;
use tickwire::tools::{self, CheckedLevel, Graph};

use crate::error::{Result, TickwireStatus};
use crate::handle::{self, TickwireHandle};
use crate::level::TickwireLevel;
use crate::options::{self, TickwireFiles, TickwireOptions};
use crate::pointer::{Out, TickwireString, put, slice, strings};
use crate::records;
use crate::value::{TickwireValue, give};

/// A level that has been read and checked, whatever errors it has.
pub type TickwireChecked = TickwireHandle;
/// A picture of a level's wiring, rooms or campaign, or of a state machine.
pub type TickwireGraph = TickwireHandle;

pub fn with<R>(
    checked: TickwireChecked,
    body: impl FnOnce(&CheckedLevel) -> Result<R>,
) -> Result<R> {
    handle::with(checked, |checked: &mut CheckedLevel| body(checked))
}

/// As `tickwire_level_from_text`, but errors in the level are no failure.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_checked_from_text(
    source: TickwireString,
    options: TickwireOptions,
    checked: Out<TickwireChecked>,
) -> TickwireStatus {
    put(checked, || {
        handle::insert(CheckedLevel::from_text(source.get()?, &options::options(options)?)?)
    })
}

/// The same for `tickwire_level_load`.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_checked_load(
    path: TickwireString,
    options: TickwireOptions,
    files: TickwireFiles,
    checked: Out<TickwireChecked>,
) -> TickwireStatus {
    put(checked, || {
        let (options, files) = (options::options(options)?, options::files(files)?);
        handle::insert(CheckedLevel::load(path.get()?, &options, &*files)?)
    })
}

/// The same for `tickwire_level_from_bytes`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_checked_from_bytes(
    path: TickwireString,
    bytes: *const c_void,
    length: usize,
    options: TickwireOptions,
    files: TickwireFiles,
    checked: Out<TickwireChecked>,
) -> TickwireStatus {
    put(checked, || {
        // SAFETY: The caller promises the array.
        let bytes = unsafe { slice(bytes.cast(), length) }?;
        let (options, files) = (options::options(options)?, options::files(files)?);
        handle::insert(CheckedLevel::from_bytes(path.get()?, bytes, &options, &*files)?)
    })
}

/// All that `tickwire check` finds, as a list of `Diagnostic`.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_checked_diagnostics(
    checked: TickwireChecked,
    diagnostics: Out<TickwireValue>,
) -> TickwireStatus {
    give(diagnostics, || with(checked, |checked| Ok(records::diagnostics(&checked.diagnostics()))))
}

/// Turns it into a level. This frees `checked`, even if the level has errors.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_checked_compile(
    checked: TickwireChecked,
    level: Out<TickwireLevel>,
) -> TickwireStatus {
    put(level, || handle::insert(handle::take::<CheckedLevel>(checked)?.compile()?))
}

/// The wiring within `depth` links of the entities or flags in `around`, or all of it for none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_checked_wiring(
    checked: TickwireChecked,
    around: *const TickwireString,
    count: usize,
    depth: usize,
    graph: Out<TickwireGraph>,
) -> TickwireStatus {
    put(graph, || {
        // SAFETY: The caller promises the array.
        let around = unsafe { strings(around, count) }?;
        with(checked, |checked| handle::insert(checked.wiring(&around, depth)?))
    })
}

/// The state machine of a class or an entity.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_checked_states(
    checked: TickwireChecked,
    name: TickwireString,
    graph: Out<TickwireGraph>,
) -> TickwireStatus {
    put(graph, || with(checked, |checked| handle::insert(checked.states(name.get()?)?)))
}

/// The levels of its campaign, and the ways between them.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_checked_levels(
    checked: TickwireChecked,
    graph: Out<TickwireGraph>,
) -> TickwireStatus {
    put(graph, || with(checked, |checked| handle::insert(checked.levels()?)))
}

/// The rooms within `depth` ways of those in `around`, or all of them for none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_level_floor_plan(
    level: TickwireLevel,
    around: *const TickwireString,
    count: usize,
    depth: usize,
    graph: Out<TickwireGraph>,
) -> TickwireStatus {
    put(graph, || {
        // SAFETY: The caller promises the array.
        let around = unsafe { strings(around, count) }?;
        handle::insert(handle::copy::<Level>(level)?.floor_plan(&around, depth)?)
    })
}

/// A finished drawing.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_graph_svg(
    graph: TickwireGraph,
    text: Out<TickwireValue>,
) -> TickwireStatus {
    give(text, || handle::with(graph, |graph: &mut Graph| Ok(graph.svg()?.into())))
}

/// For Graphviz to lay out.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_graph_dot(
    graph: TickwireGraph,
    text: Out<TickwireValue>,
) -> TickwireStatus {
    give(text, || handle::with(graph, |graph: &mut Graph| Ok(graph.dot().into())))
}

/// For Mermaid to lay out.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_graph_mermaid(
    graph: TickwireGraph,
    text: Out<TickwireValue>,
) -> TickwireStatus {
    give(text, || handle::with(graph, |graph: &mut Graph| Ok(graph.mermaid().into())))
}

/// Wire source in the one style. Of the options, only the limits count.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_format(
    source: TickwireString,
    options: TickwireOptions,
    text: Out<TickwireValue>,
) -> TickwireStatus {
    give(text, || Ok(tools::format(source.get()?, &options::options(options)?.limits)?.into()))
}

/// A page in Markdown for a library such as `"std.logic"` or for a file, as a `Converted`.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_reference(
    subject: TickwireString,
    options: TickwireOptions,
    files: TickwireFiles,
    converted: Out<TickwireValue>,
) -> TickwireStatus {
    give(converted, || {
        let (options, files) = (options::options(options)?, options::files(files)?);
        Ok(records::converted(&tools::reference(subject.get()?, &options, &*files)?))
    })
}
