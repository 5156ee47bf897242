//! Compiling a level.

use tickwire::{Level, Value};

use crate::error::TickwireStatus;
use crate::handle::{self, TickwireHandle};
use crate::options::{self, TickwireFiles, TickwireOptions};
use crate::pointer::{Out, TickwireString, put, slice};
use crate::records;
use crate::value::{TickwireValue, give};

/// A compiled level, from which any number of simulations can start.
pub type TickwireLevel = TickwireHandle;

/// Compiles Wire source, which can `use` the `std` libraries but no file.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_level_from_text(
    source: TickwireString,
    options: TickwireOptions,
    level: Out<TickwireLevel>,
) -> TickwireStatus {
    put(level, || handle::insert(Level::from_text(source.get()?, &options::options(options)?)?))
}

/// Compiles a `.wire`, `.map`, `.bsp` or `.ent` file.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_level_load(
    path: TickwireString,
    options: TickwireOptions,
    files: TickwireFiles,
    level: Out<TickwireLevel>,
) -> TickwireStatus {
    put(level, || {
        let (options, files) = (options::options(options)?, options::files(files)?);
        handle::insert(Level::load(path.get()?, &options, &*files)?)
    })
}

/// The same for a file that is in memory. `path` says what kind it is, and where its `use`s start.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_level_from_bytes(
    path: TickwireString,
    bytes: *const std::ffi::c_void,
    length: usize,
    options: TickwireOptions,
    files: TickwireFiles,
    level: Out<TickwireLevel>,
) -> TickwireStatus {
    put(level, || {
        // SAFETY: The caller promises the array.
        let bytes = unsafe { slice(bytes.cast(), length) }?;
        let (options, files) = (options::options(options)?, options::files(files)?);
        handle::insert(Level::from_bytes(path.get()?, bytes, &options, &*files)?)
    })
}

/// How many ticks make a second.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_level_tickrate(
    level: TickwireLevel,
    tickrate: Out<u32>,
) -> TickwireStatus {
    put(tickrate, || Ok(handle::copy::<Level>(level)?.tickrate()))
}

/// The compiler's warnings, as a list of `Diagnostic`.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_level_warnings(
    level: TickwireLevel,
    warnings: Out<TickwireValue>,
) -> TickwireStatus {
    give(warnings, || Ok(records::diagnostics(handle::copy::<Level>(level)?.warnings())))
}

/// The files that it was read from, its own first, as a list of text.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_level_paths(
    level: TickwireLevel,
    paths: Out<TickwireValue>,
) -> TickwireStatus {
    give(paths, || {
        let level = handle::copy::<Level>(level)?;
        Ok(Value::List(level.paths().iter().map(|path| records::path(path)).collect()))
    })
}

/// The names of the levels of its campaign, its own first, as a list of text.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_level_levels(
    level: TickwireLevel,
    names: Out<TickwireValue>,
) -> TickwireStatus {
    give(names, || Ok(records::list(handle::copy::<Level>(level)?.levels().to_vec())))
}
