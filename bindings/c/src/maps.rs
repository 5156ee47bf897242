//! The tools for maps.

use std::ffi::c_void;

use tickwire::tools::{self, BuildConfig, CheckedLevel, FolderLints};
use tickwire::{Error, Level, Value};

use crate::check::{TickwireChecked, with};
use crate::error::{Result, TickwireStatus};
use crate::handle;
use crate::level::TickwireLevel;
use crate::options::{self, TickwireFiles, TickwireOptions};
use crate::pointer::{Out, TickwireString, slice, strings};
use crate::records::{self, record};
use crate::value::{TickwireValue, give};

/// The map to write into, if there is one. `bytes` must be as [`slice`] needs.
unsafe fn map(
    path: &TickwireString,
    bytes: *const c_void,
    length: usize,
) -> Result<Option<(&str, &[u8])>> {
    // SAFETY: The caller promises the same.
    Ok(path.optional()?.zip(Some(unsafe { slice(bytes.cast(), length) }?)))
}

/// A map's entities as Wire source, in a `Converted`.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_checked_import(
    checked: TickwireChecked,
    converted: Out<TickwireValue>,
) -> TickwireStatus {
    give(converted, || with(checked, |checked| Ok(records::converted(&checked.import()?))))
}

/// Its entities in a copy of the map with this path and these bytes, as a `Converted`. If `path` is
/// null, it gives an `.ent`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_checked_export(
    checked: TickwireChecked,
    path: TickwireString,
    bytes: *const c_void,
    length: usize,
    converted: Out<TickwireValue>,
) -> TickwireStatus {
    give(converted, || {
        // SAFETY: The caller promises the array.
        let into = unsafe { map(&path, bytes, length) }?;
        with(checked, |checked| Ok(records::converted(&checked.export(into)?)))
    })
}

/// Compiles the logic of the level at `source` to a game's own entities, as a `Built`. `path`, `bytes`
/// and `length` are as for `tickwire_checked_export`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_build(
    source: TickwireString,
    options: TickwireOptions,
    files: TickwireFiles,
    path: TickwireString,
    bytes: *const c_void,
    length: usize,
    built: Out<TickwireValue>,
) -> TickwireStatus {
    give(built, || {
        let config = BuildConfig::new(Some(source.get()?.as_ref()), &options::options(options)?);
        // SAFETY: The caller promises the array.
        let into = unsafe { map(&path, bytes, length) }?;
        let built = tools::build(config, into, &*options::files(files)?)?;
        Ok(record!(Built { map: records::converted(&built.map), text: built.summary.to_string() }))
    })
}

/// Finds the way through a `.map` or a `.bsp`, given the bytes that the level was loaded from. The
/// report has the fields of `tickwire route --format json`. `exit` is the map to reach, or null for any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_route(
    level: TickwireLevel,
    bytes: *const c_void,
    length: usize,
    exit: TickwireString,
    report: Out<TickwireValue>,
) -> TickwireStatus {
    give(report, || {
        // SAFETY: The caller promises the array.
        let (file, level) =
            (unsafe { slice(bytes.cast(), length) }?, handle::copy::<Level>(level)?);
        let report = tools::route::route(&level, file, exit.optional()?, &|_| ());
        let report =
            report.map_err(|error| Error::Value(format!("cannot search this map: {error}")))?;
        Ok(records::json(serde_json::json!(report)))
    })
}

/// What the maps of a folder get wrong about one another, as a list of `FolderReport`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_folder_lints(
    paths: *const TickwireString,
    count: usize,
    options: TickwireOptions,
    files: TickwireFiles,
    reports: Out<TickwireValue>,
) -> TickwireStatus {
    give(reports, || {
        let (options, files) = (options::options(options)?, options::files(files)?);
        let mut lints = FolderLints::default();
        // SAFETY: The caller promises the array.
        for path in unsafe { strings(paths, count) }? {
            lints.add(CheckedLevel::load(path, &options, &*files)?);
        }
        let reports = lints.reports().into_iter().map(|report| {
            let warnings = records::diagnostics(&report.warnings);
            record!(FolderReport { warnings: warnings, notes: records::list(report.notes) })
        });
        Ok(Value::List(reports.collect()))
    })
}
