//! `tickwire check`

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::options::{Format, LevelOptions};
use super::{Failure, Outcome, Output, Status, diagnostics, files, level};
use crate::check::counted;
use crate::load::{self, Disk, FileSystem};
use crate::tools::{FolderLints, WARNING_CODES};
use crate::{Diagnostic, Severity, maps};

#[derive(clap::Args)]
pub struct Args {
    /// `.wire`, `.map`, `.bsp` or `.ent` files, or folders of them. A folder's maps are also checked against one another
    #[arg(value_name = "LEVEL", required = true)]
    levels: Vec<PathBuf>,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Leave out the warnings with this code, such as `never-fired`
    #[arg(long, value_name = "CODE", value_delimiter = ',', hide_possible_values = true)]
    #[arg(value_parser = clap::builder::PossibleValuesParser::new(WARNING_CODES))]
    allow: Vec<String>,
    /// Fail on a warning too
    #[arg(long)]
    deny_warnings: bool,
    #[command(flatten)]
    options: LevelOptions,
}

/// A level, after the place of the argument that led to it.
type Found = (usize, PathBuf);

#[derive(Default)]
struct Totals {
    levels: usize,
    errors: usize,
    warnings: usize,
    json: Vec<serde_json::Value>,
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    let (mut totals, mut status) = (Totals::default(), Status::Fine);
    let mut found = vec![];
    for (place, given) in args.levels.iter().enumerate() {
        let paths = out.go_on(find(given, &args.options), &mut status)?.unwrap_or_default();
        found.extend(paths.into_iter().map(|path| (place, path)));
    }
    for together in without_parts(found, &args.options).chunk_by(|a, b| a.0 == b.0) {
        let mut folder = args.levels[together[0].0].is_dir().then(FolderLints::default);
        for (_, path) in together {
            let checked = level::check(args.options.config(Some(path)));
            let Some(level) = out.go_on(checked, &mut status)? else { continue };
            level::name_detected_game(&level, out);
            totals.levels += 1;
            totals.show(level.diagnostics(), &args, out);
            if let Some(folder) = &mut folder {
                folder.add(level);
            }
        }
        for report in folder.iter().flat_map(FolderLints::reports) {
            totals.show(report.warnings, &args, out);
            for note in report.notes {
                out.note(note);
            }
        }
    }
    let Totals { levels, errors, warnings, json } = totals;
    match args.format {
        Format::Json => out.json(&json)?,
        Format::Text if errors + warnings > 0 => out.aside(format_args!(
            "{} and {} in {}",
            counted(errors, "error"),
            counted(warnings, "warning"),
            counted(levels, "level"),
        )),
        Format::Text => {}
    }
    Ok(status.max(Status::failed_if(errors > 0 || args.deny_warnings && warnings > 0)))
}

fn find(given: &Path, options: &LevelOptions) -> Outcome<Vec<PathBuf>> {
    let is_level = |name: &str| load::is_level_file(name.as_ref());
    let paths = files::find(&[given.into()], &options.roots(), is_level)?;
    if paths.is_empty() {
        let is_editors = |name: &str| maps::EditorFormat::named(name).is_some();
        for path in files::find(&[given.into()], &options.roots(), is_editors)? {
            files::refuse_editor_file(&path)?;
        }
        return Err(Failure::wrong_call(format_args!("{} holds no level", given.display())));
    }
    Ok(paths)
}

/// A file that another of them uses is checked as a part of that level, and not on its own.
fn without_parts(mut paths: Vec<Found>, options: &LevelOptions) -> Vec<Found> {
    if paths.len() < 2 {
        return paths;
    }
    let mut parts = FxHashSet::default();
    for (_, path) in &paths {
        // Of files that use one another, the first is the level.
        if maps::is_map(path) || parts.contains(&Disk.identify(path)) {
            continue;
        }
        if let Ok(paths) = options.config(Some(path)).paths(&Disk) {
            parts.extend(paths.iter().skip(1).map(|used| Disk.identify(used)));
        }
    }
    paths.retain(|(_, path)| !parts.contains(&Disk.identify(path)));
    paths
}

impl Totals {
    fn show(&mut self, mut found: Vec<Diagnostic>, args: &Args, out: &mut Output) {
        let is_error = |one: &Diagnostic| one.severity == Severity::Error;
        found.retain(|one| is_error(one) || !args.allow.iter().any(|code| code == one.code));
        let errors = found.iter().filter(|one| is_error(one)).count();
        self.errors += errors;
        self.warnings += found.len() - errors;
        match args.format {
            Format::Text => {
                out.diagnostics(&found);
                if found.len() > diagnostics::MOST_SHOWN {
                    out.note("`--format json` lists all");
                }
            }
            Format::Json => self.json.extend(found.iter().map(diagnostics::to_json)),
        }
    }
}
