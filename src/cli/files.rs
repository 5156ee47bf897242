//! Reading, writing and finding files, with errors that name them.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use super::{Failure, Outcome, Output};

/// Reads a whole file, or standard input for `-`.
pub fn read(path: &Path, limit: usize) -> Outcome<Vec<u8>> {
    let read = match path.to_str() {
        Some("-") => read_limited(io::stdin(), limit),
        _ => File::open(path).and_then(|file| read_limited(file, limit)),
    };
    read.map_err(|error| cannot("read", path, &error))
}

fn read_limited(source: impl Read, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![];
    source.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() > limit {
        return Err(io::Error::other(format!("the limit for a file is {limit} bytes")));
    }
    Ok(bytes)
}

/// Writes a whole file, or else leaves the old one as it was.
pub fn write(path: &Path, bytes: &[u8]) -> Outcome<()> {
    replace(path, bytes).map_err(|error| cannot("write", path, &error))
}

/// Writes to the file that `-o` names, or else to standard output.
pub fn write_result(path: Option<&Path>, text: &str, out: &mut Output) -> Outcome<()> {
    match path {
        Some(path) => write(path, text.as_bytes()),
        None => Ok(out.write_all(text.as_bytes())?),
    }
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    match &old {
        // A device or a pipe, such as `/dev/stdout`, must not be renamed over.
        Some(old) if !old.is_file() => return fs::write(path, bytes),
        Some(old) if old.permissions().readonly() => {
            return Err(io::Error::other("the file is read-only"));
        }
        _ => {}
    }
    // A symbolic link stays one.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    // `File::create_new` gives the usual permissions, where a temporary file's are private.
    let mut draft = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    draft.as_file_mut().write_all(bytes)?;
    if let Some(old) = old {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    Ok(())
}

/// The files among the paths, and those under its folders whose lower-case name is wanted, sorted.
/// Hidden folders, Cargo's `target` and links to folders are skipped.
pub fn find(paths: &[PathBuf], is_wanted: impl Fn(&str) -> bool) -> Outcome<Vec<PathBuf>> {
    let mut found = vec![];
    for path in paths {
        let first = found.len();
        if fs::metadata(path).map_err(|error| cannot("read", path, &error))?.is_dir() {
            walk(path, &is_wanted, &mut found)?;
        } else {
            found.push(path.clone());
        }
        found[first..].sort();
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
            found.extend(is_wanted(&name).then(|| plain.to_owned()));
        } else if !path.join("CACHEDIR.TAG").exists() {
            walk(&path, is_wanted, found)?;
        }
    }
    Ok(())
}

pub fn cannot(verb: &str, path: &Path, error: &io::Error) -> Failure {
    let cause = error.to_string();
    let cause = cause.split(" (os error").next().unwrap_or(&cause);
    Failure::wrong_call(format_args!("cannot {verb} {}: {cause}", path.display()))
}
