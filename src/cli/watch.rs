//! Notices when files are saved. It polls, which also works where an editor replaces a file.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

const PERIOD: Duration = Duration::from_millis(150);

/// When each of some files was last written, and its length.
#[derive(PartialEq)]
pub struct Stamps(Vec<(PathBuf, Option<(SystemTime, u64)>)>);

impl Stamps {
    pub fn of(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        let stamp = |path: PathBuf| {
            let about = std::fs::metadata(&path).ok();
            (path, about.and_then(|about| Some((about.modified().ok()?, about.len()))))
        };
        Self(paths.into_iter().map(stamp).collect())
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
