//! Notices when files are saved. It polls, which also works where an editor replaces a file.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const PERIOD: Duration = Duration::from_millis(150);

/// When each of some files was last written, and its length.
#[derive(Default, PartialEq)]
pub struct Stamps(Vec<(PathBuf, Option<(SystemTime, u64)>)>);

impl Stamps {
    pub fn of(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        Self(paths.into_iter().map(|path| (path.clone(), stamp(&path))).collect())
    }

    pub fn add(&mut self, path: &Path) {
        self.0.push((path.into(), stamp(path)));
    }

    pub fn is_outdated(&self) -> bool {
        self.0.iter().any(|(path, old)| stamp(path) != *old)
    }

    /// Waits a moment, and says whether the files have changed since the last call. It lets a
    /// write finish first.
    pub fn poll(&mut self, paths: impl Fn() -> Vec<PathBuf>) -> bool {
        let mut has_changed = false;
        loop {
            std::thread::sleep(PERIOD);
            let now = Self::of(paths());
            if now == *self {
                return has_changed;
            }
            *self = now;
            has_changed = true;
        }
    }
}

fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    let about = std::fs::metadata(path).ok()?;
    Some((about.modified().ok()?, about.len()))
}
