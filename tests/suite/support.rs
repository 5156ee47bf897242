//! What the other modules share: running the command, and checking many files at once.

use std::fs;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Mutex;

use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_tickwire");

/// The command, in the repository's root and without colours.
pub fn tickwire() -> assert_cmd::Command {
    let mut command = assert_cmd::Command::from_std(plain_command());
    command.timeout(std::time::Duration::from_secs(300));
    command
}

pub fn plain_command() -> std::process::Command {
    let mut command = std::process::Command::new(BINARY);
    command.env_remove("CLICOLOR_FORCE").env("TICKWIRE_HISTORY", "");
    command
}

/// The exit code, standard output and standard error.
pub fn call(folder: &TempDir, args: &str, input: impl Into<Vec<u8>>) -> (i32, String, String) {
    let mut command = tickwire();
    command.current_dir(folder).args(shlex::split(args).unwrap()).write_stdin(input);
    let done = command.output().unwrap();
    (done.status.code().unwrap(), text(&done.stdout), text(&done.stderr))
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// A temporary folder with these files in it.
pub fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    files.iter().for_each(|(name, text)| write(&folder.path().join(name), text.as_bytes()));
    folder
}

pub fn write(path: &Path, bytes: &[u8]) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

/// Both output streams as a terminal would show them.
pub fn screen(folder: &Path, args: &[String], input: &str) -> String {
    let (mut output, typed) = (tempfile::tempfile().unwrap(), folder_with(&[("input", input)]));
    let stream = || Stdio::from(output.try_clone().unwrap());
    let input = fs::File::open(typed.path().join("input")).unwrap();
    let mut command = plain_command();
    command.current_dir(folder).args(args).stdin(input).stdout(stream()).stderr(stream());
    command.status().unwrap();
    let mut shown = String::new();
    output.rewind().and_then(|()| output.read_to_string(&mut shown)).unwrap();
    shown
}

/// The files under a folder whose names end so, sorted.
pub fn files(folder: impl AsRef<Path>, ending: &str) -> Vec<PathBuf> {
    let mut found = vec![];
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            found.extend(files(&path, ending));
        } else if path.to_string_lossy().ends_with(ending) {
            found.push(path);
        }
    }
    found.sort();
    found
}

/// Checks every file, several at a time, and reports all that fail. `ONLY=text` in the environment
/// keeps those whose path has that text.
pub fn check_each(mut paths: Vec<PathBuf>, check: impl Fn(&Path) -> Result<(), String> + Sync) {
    let only = std::env::var("ONLY").unwrap_or_default();
    paths.retain(|path| path.to_string_lossy().contains(&only));
    assert!(!paths.is_empty(), "there are no files to check");
    let queue = Mutex::new(paths.iter());
    let failures = Mutex::new(vec![]);
    let next = || queue.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, Into::into) {
            scope.spawn(|| {
                while let Some(path) = next() {
                    if let Err(why) = check(path) {
                        failures.lock().unwrap().push(format!("--- {}\n{why}\n", path.display()));
                    }
                }
            });
        }
    });
    let mut failures = failures.into_inner().unwrap();
    failures.sort();
    assert!(failures.is_empty(), "\n{}\n{} files failed", failures.join("\n"), failures.len());
}

/// Fails with a diff unless the texts have the same lines.
pub fn same(what: &str, expected: &str, actual: &str) -> Result<(), String> {
    let [expected, actual] = [expected, actual].map(|text| format!("{}\n", text.trim_end()));
    let diff = similar::TextDiff::from_lines(&expected, &actual);
    if expected == actual { Ok(()) } else { Err(format!("{what}:\n{}", diff.unified_diff())) }
}
