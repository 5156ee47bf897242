//! Reading, writing and finding files, with errors that name them.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use tickwire_vm::sort::SharedSort;

use super::{Failure, Outcome, Output, Status};
use crate::load::text::{self, NotText};
use crate::load::{Disk, FileSystem, Roots, describe};
use crate::maps::EditorFormat;
use crate::tools::Converted;
use crate::tools::session::Destination;
use crate::write::Kind;
use crate::{Limit, Severity};

/// Reads a whole file, or standard input for `-`.
pub fn read(path: &Path, limit: usize) -> Outcome<Vec<u8>> {
    let read = match path.to_str() {
        Some("-") => read_limited(io::stdin(), limit),
        _ => File::open(path).and_then(|file| read_limited(file, limit)),
    };
    read.map_err(|error| cannot("read", path, &error))
}

pub fn read_text(path: &Path, limit: usize) -> Outcome<String> {
    decode(&name_of(path), &read(path, limit)?)
}

pub fn decode(name: &str, bytes: &[u8]) -> Outcome<String> {
    text::decode(bytes).map_err(|error| not_text(name, error.line(), &error))
}

pub fn not_text(name: &str, line: usize, error: &NotText) -> Failure {
    Failure::Message(Status::Failed, format!("{name}:{line}: {error}"))
}

/// What messages call a file that [`read`] takes.
pub fn name_of(path: &Path) -> Cow<'_, str> {
    if path.as_os_str() == "-" { "<stdin>".into() } else { path.to_string_lossy() }
}

pub fn file_limit(limit: usize) -> String {
    format!("the limit for a file is {limit} bytes; {}", Limit::FileSize.hint())
}

fn read_limited(source: impl Read, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![];
    source.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() > limit {
        return Err(io::Error::other(file_limit(limit)));
    }
    Ok(bytes)
}

/// The option that every subcommand with an output file takes.
#[derive(Clone, Copy, clap::Args)]
pub struct WriteOptions {
    /// Replace the output file, even if this command reads it or did not write it
    #[arg(long)]
    force: bool,
}

impl WriteOptions {
    pub fn to(self, path: &Path, inputs: &[PathBuf]) -> Destination {
        Destination { force: self.force, inputs: inputs.into(), ..Destination::new(path) }
    }
}

impl Output {
    /// Writes to a file, or without one to standard output.
    pub fn write_to(&mut self, file: Option<Destination>, kind: Kind, bytes: &[u8]) -> Outcome<()> {
        let Some(file) = file else { return Ok(self.write_all(bytes)?) };
        // The file may be standard output by another name.
        self.flush()?;
        file.write(kind, bytes).map_err(Failure::wrong_call)
    }

    /// Prints its diagnostics, and writes it unless one is an error.
    pub fn write_converted(
        &mut self,
        file: Option<Destination>,
        kind: Kind,
        made: &Converted,
    ) -> Outcome {
        self.diagnostics(&made.diagnostics);
        if made.diagnostics.iter().any(|one| one.severity == Severity::Error) {
            return Ok(Status::Failed);
        }
        self.write_to(file, kind, &made.bytes).map(|()| Status::Fine)
    }
}

/// The files among the paths, and those under its folders whose lower-case name is wanted, sorted.
/// Hidden folders, Cargo's `target` and links to folders are skipped. A link that is found must
/// lead to a wanted file, in its folder or in one of the roots.
pub fn find(
    paths: &[PathBuf],
    roots: &[PathBuf],
    is_wanted: impl Fn(&str) -> bool,
) -> Outcome<Vec<PathBuf>> {
    let mut found = vec![];
    for path in paths {
        let first = found.len();
        if fs::metadata(path).map_err(|error| cannot("read", path, &error))?.is_dir() {
            walk(path, &is_wanted, &mut found)?;
            let mut roots = Roots::new(&Disk, roots);
            roots.add(path);
            let is_stray = |file: &&PathBuf| {
                let name = Disk.identify(file).to_string_lossy().to_lowercase();
                file.exists() && !(roots.contain(file) && is_wanted(&name))
            };
            if let Some(link) = found[first..].iter().find(is_stray) {
                return Err(Failure::wrong_call(format_args!(
                    "{} is a link to another kind of file, or into a folder that no `--root` names",
                    link.display()
                )));
            }
        } else {
            found.push(path.clone());
        }
        found[first..].shared_sort();
    }
    Ok(found)
}

fn walk(folder: &Path, is_wanted: &dyn Fn(&str) -> bool, found: &mut Vec<PathBuf>) -> Outcome<()> {
    let unreadable = |error| cannot("read", folder, &error);
    for entry in fs::read_dir(folder).map_err(unreadable)? {
        let entry = entry.map_err(unreadable)?;
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().to_lowercase());
        if name.starts_with('.') {
            continue;
        }
        if !entry.file_type().map_err(unreadable)?.is_dir() {
            let plain = path.strip_prefix(".").unwrap_or(&path);
            if is_wanted(&name) {
                found.push(plain.to_owned());
            }
        } else if !path.join("CACHEDIR.TAG").exists() {
            walk(&path, is_wanted, found)?;
        }
    }
    Ok(())
}

/// Says what to export, if a file is named as one of an editor's own.
pub fn refuse_editor_file(path: &Path) -> Outcome<()> {
    let Some(format) = EditorFormat::named(path) else { return Ok(()) };
    let message = format.message(&path.to_string_lossy());
    Err(Failure::wrong_call(format_args!("{message}; {}", format.hint)))
}

pub fn cannot(verb: &str, path: &Path, error: &io::Error) -> Failure {
    Failure::wrong_call(format_args!("cannot {verb} {}: {}", path.display(), describe(error)))
}
