//! The file that a recording is written to as it grows, so that it outlasts a crash.

#![allow(
    clippy::disallowed_methods,
    clippy::disallowed_types,
    reason = "a browser never gets here"
)]

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::is_recording;
use crate::load::{Disk, FileSystem};

pub struct RecordingFile {
    path: PathBuf,
    file: File,
}

impl RecordingFile {
    /// An earlier recording is set aside, since a game is often started again right after a crash.
    pub fn create(path: &Path, parts: [&[u8]; 2]) -> io::Result<Self> {
        let path = std::path::absolute(path)?;
        match Disk.read(&path, 100) {
            Ok(start) if is_recording(&start) => {
                fs::rename(&path, path.with_added_extension("old"))?
            }
            Ok(start) if start.is_empty() => {}
            Ok(_) => return Err(io::Error::other("it is there already, and is no recording")),
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(error),
        }
        Ok(Self { file: write_whole(&path, parts)?, path })
    }

    pub fn replace(&mut self, parts: [&[u8]; 2]) -> io::Result<()> {
        self.file = write_whole(&self.path, parts)?;
        Ok(())
    }

    pub fn append(&mut self, lines: &[u8]) -> io::Result<()> {
        self.file.write_all(lines)
    }
}

fn write_whole(path: &Path, parts: [&[u8]; 2]) -> io::Result<File> {
    let draft = path.with_added_extension("new");
    let mut file = File::create(&draft)?;
    let written = parts.iter().try_for_each(|part| file.write_all(part));
    written.and_then(|()| fs::rename(&draft, path)).inspect_err(|_| _ = fs::remove_file(&draft))?;
    Ok(file)
}
