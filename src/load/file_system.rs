//! Where a level's files come from.

use std::fs;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

/// Each that is tried costs the length of the path.
const MISSING_FOLDERS: usize = 64;
/// A suggestion is not worth reading more of a folder.
const LISTED_FILES: usize = 1000;

/// The files that a level may `use`. A game can serve them from its own archives.
pub trait FileSystem {
    /// The bytes of a file. There is no need to read more than `most` of them: a file that long is
    /// refused.
    fn read(&self, path: &Path, most: usize) -> io::Result<Vec<u8>>;

    /// One path for all that lead to the same file or folder. By it a file is loaded only once,
    /// and is held to the folders that the level may use.
    ///
    /// Paths come with their `.` and `..` resolved, so only links make this necessary.
    fn identify(&self, path: &Path) -> PathBuf {
        path.to_owned()
    }

    /// The names of the files in a folder. They serve only to suggest one for a level that is missing.
    fn list(&self, _folder: &Path) -> Vec<String> {
        vec![]
    }
}

/// The computer's own files.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

#[allow(
    clippy::disallowed_methods,
    clippy::disallowed_types,
    reason = "this is the one way to the disk"
)]
impl FileSystem for Disk {
    fn read(&self, path: &Path, most: usize) -> io::Result<Vec<u8>> {
        // Even opening a pipe or a device can block for ever.
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            let what =
                if metadata.is_dir() { "it is a folder" } else { "it is not a regular file" };
            return Err(io::Error::other(what));
        }
        let mut bytes = Vec::with_capacity(metadata.len().min(most as u64) as usize);
        fs::File::open(path)?.take(most as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn identify(&self, path: &Path) -> PathBuf {
        // A file that does not exist is known by the nearest folder that does.
        let whole = Path::new(".").join(path);
        let real = whole.ancestors().take(MISSING_FOLDERS).find_map(|start| {
            let mut real = fs::canonicalize(start).ok()?;
            real.extend(whole.strip_prefix(start).ok()?);
            Some(real)
        });
        real.unwrap_or(whole)
    }

    fn list(&self, folder: &Path) -> Vec<String> {
        let entries = fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
        entries
            .take(LISTED_FILES)
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect()
    }
}

/// Denies every read. The `std` libraries still work.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoFiles;

impl FileSystem for NoFiles {
    fn read(&self, _: &Path, _: usize) -> io::Result<Vec<u8>> {
        Err(io::Error::new(io::ErrorKind::PermissionDenied, "this level may not use files"))
    }
}

/// The path that `use` means in a file. Either slash works on every platform.
pub fn resolve(user: &Path, written: &str) -> PathBuf {
    without_dots(&user.parent().unwrap_or(Path::new("")).join(written.replace('\\', "/")))
}

/// A `..` stays only at the start.
pub fn without_dots(joined: &Path) -> PathBuf {
    let mut path = PathBuf::new();
    for part in joined.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if path.file_name().is_some() => drop(path.pop()),
            _ => path.push(part),
        }
    }
    path
}

/// What went wrong, without the system's number for it.
pub fn describe(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or(&text).to_owned()
}
