//! `verify`, `solve`, scenarios and coverage.

use std::ffi::c_void;
use std::io;
use std::path::{Path, PathBuf};

use tickwire::tools::scenario::{self, Coverage, Scenario};
use tickwire::tools::search::{self, Progress, Reduction};
use tickwire::tools::session::{Console, Files};
use tickwire::{Error, FileSystem, Level, Value, tools};

use crate::callback::{Callback, TickwireShouldStop};
use crate::error::{Result, TickwireStatus};
use crate::handle;
use crate::level::TickwireLevel;
use crate::options::{self, TickwireFiles, TickwireOptions};
use crate::pointer::{Out, TickwireString, strings};
use crate::records::{self, count, record};
use crate::simulation::{self, TickwireSimulation};
use crate::value::{TickwireValue, give};

/// What `tickwire_verify` and `tickwire_solve` search for, and how far. Zero is the default of each field.
#[repr(C)]
pub struct TickwireSearch {
    /// Conditions in Wire, or names of the level's goals, in place of the level's own.
    goals: *const TickwireString,
    goal_count: usize,
    /// The ticks that pass in one step.
    grain: u64,
    max_states: usize,
    /// In bytes.
    max_memory: usize,
    /// Whether to search even what cannot affect the result.
    is_whole: bool,
}

fn search_options(search: Option<&TickwireSearch>) -> Result<search::Options> {
    let mut options = search::Options::default();
    let Some(search) = search else { return Ok(options) };
    // SAFETY: Only a caller makes a search, and promises the array.
    let goals = unsafe { strings(search.goals, search.goal_count) }?;
    options.goals = goals.into_iter().map(String::from).collect();
    options.grain = search.grain.max(1);
    options.max_states = Some(search.max_states).filter(|&most| most > 0);
    if search.max_memory > 0 {
        options.max_memory = search.max_memory;
    }
    if search.is_whole {
        options.reduction = Reduction::None;
    }
    Ok(options)
}

fn with_progress(should_stop: Callback<TickwireShouldStop>) -> impl Fn(Progress) -> bool {
    move |Progress { explored, found, memory, .. }| {
        let [explored, found, memory] = [explored, found, memory].map(count);
        should_stop.says_stop(&record!(Progress {
            explored: explored,
            found: found,
            memory: memory
        }))
    }
}

/// Tries everything that a player can do. The report has the fields of `tickwire verify --format json`,
/// and `text`. `search` and `should_stop` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_verify(
    level: TickwireLevel,
    search: Option<&TickwireSearch>,
    should_stop: TickwireShouldStop,
    data: *mut c_void,
    report: Out<TickwireValue>,
) -> TickwireStatus {
    give(report, || {
        let (level, should_stop) = (handle::copy::<Level>(level)?, Callback(should_stop, data));
        let report = search::verify(&level, &search_options(search)?, with_progress(should_stop))?;
        let mut json = serde_json::json!(report);
        json["text"] = report.to_string().into();
        Ok(records::json(json))
    })
}

/// Whether each goal can still be reached from the present state, and how, as a list of `Outlook`.
/// It changes nothing, and calls no host function. `search` and `should_stop` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_solve(
    simulation: TickwireSimulation,
    search: Option<&TickwireSearch>,
    should_stop: TickwireShouldStop,
    data: *mut c_void,
    outlooks: Out<TickwireValue>,
) -> TickwireStatus {
    give(outlooks, || {
        let (options, should_stop) = (search_options(search)?, Callback(should_stop, data));
        let solve = |it: &mut _| Ok(search::solve(it, &options, with_progress(should_stop))?);
        Ok(records::list(simulation::with(simulation, solve)?.iter().map(records::outlook)))
    })
}

/// Runs a `.test.yaml` file, and gives a `TestResult`. Of the options, only the limits and the roots
/// count. `should_stop` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_test(
    path: TickwireString,
    options: TickwireOptions,
    files: TickwireFiles,
    should_stop: TickwireShouldStop,
    data: *mut c_void,
    result: Out<TickwireValue>,
) -> TickwireStatus {
    give(result, || {
        let (options, files) = (options::options(options)?, options::files(files)?);
        let should_stop = Callback(should_stop, data);
        let done =
            tools::test(path.get()?, &options, &*files, || should_stop.says_stop(&Value::None))?;
        Ok(record!(TestResult {
            passed: done.passed,
            differs_at: done.differs_at.map(count),
            output: records::output(&done.output),
        }))
    })
}

struct Silent;

impl Console for Silent {}

struct ReadOnly(Box<dyn FileSystem + Sync>);

impl FileSystem for ReadOnly {
    fn read(&self, path: &Path, most: usize) -> io::Result<Vec<u8>> {
        self.0.read(path, most)
    }

    fn identify(&self, path: &Path) -> PathBuf {
        self.0.identify(path)
    }
}

impl Files for ReadOnly {}

/// Runs scenarios, each up to its first step that fails or writes a file. It gives a `Covered` for
/// each wire, input and state of their levels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_coverage(
    paths: *const TickwireString,
    count: usize,
    options: TickwireOptions,
    files: TickwireFiles,
    items: Out<TickwireValue>,
) -> TickwireStatus {
    give(items, || {
        let (options, files) = (options::options(options)?, ReadOnly(options::files(files)?));
        let mut coverage = Coverage::default();
        // SAFETY: The caller promises the array.
        for path in unsafe { strings(paths, count) }? {
            let bytes = files.read(path.as_ref(), options.limits.file_size);
            let bytes = bytes.map_err(|cause| Error::Unreadable { path: path.into(), cause })?;
            let text = String::from_utf8_lossy(&bytes);
            let Scenario { mut config, script, .. } =
                Scenario::parse(path.as_ref(), text.trim_start_matches('\u{feff}'))?;
            config.options.limits = options.limits.clone();
            config.options.roots.clone_from(&options.roots);
            let level = config.open(&files)?;
            scenario::run(level, &script, true, Some(&mut coverage), &mut Silent, &files)?;
        }
        Ok(records::list(coverage.items.into_iter().map(|(item, has_run)| {
            record!(Covered {
                file: item.file,
                line: records::count(item.line),
                kind: item.kind.name(),
                name: item.name,
                has_run: has_run,
            })
        })))
    })
}
