//! The one rule for writing a file, which every subcommand and verb goes through.
//!
//! Unless it is forced, a write replaces only an earlier output of its own [`Kind`], and never a
//! file that the command has read. A file is written whole or not at all.

mod kind;
mod stamp;

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use same_file::{Handle, is_same_file};

pub use kind::Kind;

use crate::load::{Disk, FileSystem, describe};
use crate::tools::session::Destination;

/// The bytes of an old file that are looked at to tell its kind.
const MOST_READ: u64 = 256 << 20;
/// Links that lead to one another. Linux stops at as many.
const MOST_LINKS: usize = 40;

impl Destination {
    pub(crate) fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    /// The error is a whole message, which names the file.
    pub(crate) fn write(&self, kind: Kind, bytes: &[u8]) -> Result<(), String> {
        self.try_write(kind, bytes).map_err(|error| self.cannot(&describe(&error)))
    }

    fn try_write(&self, kind: Kind, bytes: &[u8]) -> io::Result<()> {
        let real = follow_links(&self.path);
        self.confine(&Disk, &real).map_err(io::Error::other)?;
        let new = kind.stamped(bytes);
        let old = match fs::metadata(&self.path) {
            Ok(old) => old,
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return replace(&real, &new, None);
            }
            Err(error) => return Err(error),
        };
        if old.is_dir() {
            return Err(io::Error::other("it is a folder"));
        }
        if is_disk(&old) {
            return Err(io::Error::other("it is a disk"));
        }
        if old.is_file() && self.is_input() {
            self.require_force("this command reads it")?;
        }
        if let Some(mut stream) = open_stream(&self.path, &old)? {
            return match stream.write_all(&new).and_then(|()| stream.flush()) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
                written => written,
            };
        }
        if old.permissions().readonly() {
            return Err(io::Error::other("the file is read-only"));
        }
        if !self.force
            && let Some(reason) = kind.objection(&real, &read_start(&real)?, bytes)
        {
            self.require_force(reason)?;
        }
        replace(&real, &new, Some(&old))
    }

    /// By any path, symbolic link or hard link. Only regular files are opened, since a pipe blocks.
    fn is_input(&self) -> bool {
        let mut files = self.inputs.iter().filter(|input| input.is_file());
        files.any(|input| is_same_file(input, &self.path).unwrap_or(false))
    }

    fn require_force(&self, reason: &str) -> io::Result<()> {
        if self.force {
            Ok(())
        } else if self.scenario_folder.is_some() {
            Err(io::Error::other(reason))
        } else {
            Err(io::Error::other(format!("{reason}; name another file, or add `--force`")))
        }
    }
}

/// The file that a write changes, also through a link to one that does not exist yet.
fn follow_links(path: &Path) -> PathBuf {
    let mut real = Disk.identify(path);
    for _ in 0..MOST_LINKS {
        let Ok(target) = fs::read_link(&real) else { break };
        real = Disk.identify(&real.with_file_name(target));
    }
    real
}

/// A device, a pipe or a file that this process has open is added to. Renaming another file over
/// it would lose a log that `/dev/stdout` leads to.
fn open_stream(path: &Path, old: &Metadata) -> io::Result<Option<Box<dyn Write>>> {
    let is_descriptor =
        path.parent().is_some_and(|folder| is_same_file(folder, "/dev/fd").unwrap_or(false));
    if old.is_file() {
        let file = Handle::from_path(path).ok();
        if file.is_some() && file == Handle::stdout().ok() {
            return Ok(Some(Box::new(io::stdout())));
        }
        if file.is_some() && file == Handle::stderr().ok() {
            return Ok(Some(Box::new(io::stderr())));
        }
        if !is_descriptor {
            return Ok(None);
        }
    }
    Ok(Some(Box::new(File::options().append(true).open(path)?)))
}

#[cfg(unix)]
fn is_disk(file: &Metadata) -> bool {
    std::os::unix::fs::FileTypeExt::is_block_device(&file.file_type())
}

#[cfg(not(unix))]
fn is_disk(_: &Metadata) -> bool {
    false
}

fn read_start(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = vec![];
    File::open(path)?.take(MOST_READ).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn replace(path: &Path, bytes: &[u8], old: Option<&Metadata>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    // `File::create_new` gives the usual permissions, where a temporary file's are private.
    let mut temporary = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    temporary.as_file_mut().write_all(bytes)?;
    if let Some(old) = old {
        temporary.as_file().set_permissions(old.permissions())?;
    }
    temporary.as_file().sync_all()?;
    temporary.persist(path)?;
    Ok(())
}
