//! The folders from which a level may read. Errors quote a file, so it must not reach just any.

use std::path::{Component, Path, PathBuf};

use super::FileSystem;
use super::file_system::without_dots;

pub struct Roots<'a> {
    files: &'a dyn FileSystem,
    /// With their links resolved.
    folders: Vec<PathBuf>,
}

impl<'a> Roots<'a> {
    pub fn new(files: &'a dyn FileSystem, folders: &[PathBuf]) -> Self {
        let mut roots = Self { files, folders: vec![] };
        for folder in folders {
            roots.add(folder);
        }
        roots
    }

    pub fn add(&mut self, folder: &Path) {
        let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
        self.folders.push(without_dots(&self.files.identify(folder)));
    }

    pub fn add_folder_of(&mut self, file: &Path) {
        self.add(file.parent().unwrap_or(file));
    }

    /// Whether a file lies in one of the folders or below it, once links are resolved.
    pub fn contain(&self, file: &Path) -> bool {
        let real = self.files.identify(file);
        let is_downward = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        let mut rests = self.folders.iter().filter_map(|folder| real.strip_prefix(folder).ok());
        rests.any(|rest| rest.components().all(is_downward))
    }
}
