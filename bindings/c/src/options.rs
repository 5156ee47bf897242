//! How a level is compiled, and where its files come from.

use std::ffi::c_void;
use std::io;
use std::path::{Path, PathBuf};

use tickwire::{Disk, Error, FileSystem, Limit, NoFiles, Options, Text, Value};

use crate::callback::{Callback, Caller, Function, TickwireFunction};
use crate::error::{Result, TickwireStatus, guard};
use crate::handle::{self, Loan, TickwireHandle};
use crate::pointer::{Out, TickwireString, put, required};

/// What a host can change about a level.
pub type TickwireOptions = TickwireHandle;
/// The default options. This is not freed.
pub const TICKWIRE_DEFAULTS: TickwireOptions = 1;

/// What a level is read through.
pub type TickwireFiles = TickwireHandle;
/// The computer's own files. This is not freed.
pub const TICKWIRE_DISK: TickwireFiles = 2;
/// No files at all. This is not freed.
pub const TICKWIRE_NO_FILES: TickwireFiles = 3;

pub fn options(handle: TickwireOptions) -> Result<Options> {
    if handle == TICKWIRE_DEFAULTS { Ok(Options::default()) } else { handle::copy(handle) }
}

pub fn files(handle: TickwireFiles) -> Result<Box<dyn FileSystem + Sync>> {
    Ok(match handle {
        TICKWIRE_DISK => Box::new(Disk),
        TICKWIRE_NO_FILES => Box::new(NoFiles),
        _ => Box::new(handle::copy::<Files>(handle)?),
    })
}

#[derive(Clone)]
pub struct Files {
    read: Function,
    identify: Option<Function>,
}

fn ask(function: &Function, path: &Path, more: Option<Value>) -> io::Result<Text> {
    let args = Vec::from_iter([path.to_string_lossy().as_ref().into()].into_iter().chain(more));
    let mut loan = Loan::new().map_err(|failure| io::Error::other(failure.message()))?;
    match Caller::new(*function, false).ask(&mut loan, &args, drop).map_err(io::Error::other)? {
        Value::None => Err(io::Error::new(io::ErrorKind::NotFound, "there is no such file")),
        other => other.try_into().map_err(io::Error::other),
    }
}

impl FileSystem for Files {
    fn read(&self, path: &Path, most: usize) -> io::Result<Vec<u8>> {
        let most = i64::try_from(most).unwrap_or(i64::MAX);
        Ok(ask(&self.read, path, Some(most.into()))?.as_bytes().into())
    }

    fn identify(&self, path: &Path) -> PathBuf {
        let real = self.identify.and_then(|identify| ask(&identify, path, None).ok());
        real.map_or_else(|| path.into(), |real| real.to_string().into())
    }
}

/// A file system of your own. `read` is given a path and the most bytes that are of use. It returns
/// the bytes as text, or none if there is no such file. `identify` is given a path, and returns it
/// with its links resolved. Without links it may be null.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_files_new(
    read: TickwireFunction,
    identify: TickwireFunction,
    data: *mut c_void,
    files: Out<TickwireFiles>,
) -> TickwireStatus {
    let bind = |function| Callback(function, data);
    put(files, || {
        handle::insert(Files { read: bind(required(read)?), identify: identify.map(bind) })
    })
}

fn change(options: TickwireOptions, body: impl FnOnce(&mut Options) -> Result) -> TickwireStatus {
    guard(|| handle::with(options, body))
}

/// The defaults, to be changed.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_options_new(options: Out<TickwireOptions>) -> TickwireStatus {
    put(options, || handle::insert(Options::default()))
}

/// Gives a flag another first value: a Wire constant, or bare text for a string.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_options_flag(
    options: TickwireOptions,
    name: TickwireString,
    value: TickwireString,
) -> TickwireStatus {
    change(options, |options| {
        options.flags.push((name.get()?.into(), value.get()?.into()));
        Ok(())
    })
}

/// For `random` and `chance`.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_options_seed(options: TickwireOptions, seed: u64) -> TickwireStatus {
    change(options, |options| {
        options.seed = seed;
        Ok(())
    })
}

/// Ticks in a second, in place of the level's own `tickrate`.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_options_tickrate(
    options: TickwireOptions,
    tickrate: u32,
) -> TickwireStatus {
    change(options, |options| {
        options.tickrate = Some(tickrate);
        Ok(())
    })
}

/// The game whose classes a map uses, as `--game` spells it.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_options_game(
    options: TickwireOptions,
    game: TickwireString,
) -> TickwireStatus {
    change(options, |options| {
        options.game = Some(game.get()?.parse().map_err(Error::Options)?);
        Ok(())
    })
}

/// How a map is played, as `--mode` spells it.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_options_mode(
    options: TickwireOptions,
    mode: TickwireString,
) -> TickwireStatus {
    change(options, |options| {
        options.mode = Some(mode.get()?.parse().map_err(Error::Options)?);
        Ok(())
    })
}

/// Adds a file that describes a mod's classes.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_options_fgd(
    options: TickwireOptions,
    path: TickwireString,
) -> TickwireStatus {
    change(options, |options| {
        options.fgd.push(path.get()?.into());
        Ok(())
    })
}

/// Adds a folder whose files the level may `use`, besides its own.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_options_root(
    options: TickwireOptions,
    path: TickwireString,
) -> TickwireStatus {
    change(options, |options| {
        options.roots.push(path.get()?.into());
        Ok(())
    })
}

/// Changes a limit, by its name in docs/limits.md, such as `"steps_per_tick"`.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_options_limit(
    options: TickwireOptions,
    name: TickwireString,
    value: usize,
) -> TickwireStatus {
    change(options, |options| {
        let name = name.get()?;
        let unknown = || Error::Options(format!("there is no limit `{name}`"));
        options.limits.set(Limit::named(name).ok_or_else(unknown)?, value);
        Ok(())
    })
}
