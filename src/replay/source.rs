//! A level as a recording holds it: its files and its options, from which it can be built again.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Bytes;
use crate::build::{Build, BuildConfig};
use crate::load::FileSystem;
use crate::{Limit, Options};

/// The files that a level was made of.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LevelFiles {
    pub contents: BTreeMap<String, Bytes>,
    /// Other paths that have led to one of those.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    links: BTreeMap<String, String>,
}

/// With the slashes that work everywhere.
fn portable(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

impl LevelFiles {
    /// Keeps what `work` reads.
    pub fn read_by<T>(
        config: &BuildConfig,
        files: &dyn FileSystem,
        work: impl FnOnce(&dyn FileSystem) -> T,
    ) -> (T, Self) {
        let copier = Copier { files, contents: RefCell::default(), identities: RefCell::default() };
        let done = work(&copier);
        let (mut contents, identities) = (copier.contents.take(), copier.identities.take());
        contents
            .extend(config.path.as_deref().map(portable).zip(config.contents.clone().map(Bytes)));
        let read = identities.iter().filter(|(path, _)| contents.contains_key(*path));
        let read: FxHashMap<_, _> = read.map(|(path, real)| (real, path)).collect();
        let mut links = BTreeMap::new();
        for (path, real) in identities.iter().filter(|(path, _)| !contents.contains_key(*path)) {
            if let Some(&known) = read.get(real) {
                links.insert(path.clone(), known.clone());
            }
        }
        (done, Self { contents, links })
    }
}

struct Copier<'a> {
    files: &'a dyn FileSystem,
    contents: RefCell<BTreeMap<String, Bytes>>,
    identities: RefCell<BTreeMap<String, PathBuf>>,
}

impl FileSystem for Copier<'_> {
    fn read(&self, path: &Path, most: usize) -> io::Result<Vec<u8>> {
        let bytes = self.files.read(path, most)?;
        self.contents.borrow_mut().insert(portable(path), Bytes(bytes[..].into()));
        Ok(bytes)
    }

    fn identify(&self, path: &Path) -> PathBuf {
        let real = self.files.identify(path);
        self.identities.borrow_mut().insert(portable(path), real.clone());
        real
    }

    fn list(&self, folder: &Path) -> Vec<String> {
        self.files.list(folder)
    }
}

impl FileSystem for LevelFiles {
    fn read(&self, path: &Path, _: usize) -> io::Result<Vec<u8>> {
        let bytes = self.contents.get(&portable(path)).ok_or(io::ErrorKind::NotFound)?;
        Ok(bytes.0.to_vec())
    }

    /// Every file lies in the one folder, since the game has held them to its roots already.
    fn identify(&self, path: &Path) -> PathBuf {
        let name = portable(path);
        let name = self.links.get(&name).unwrap_or(&name);
        let flat = || name.replace('%', "%%").replace('/', "%-").replace(':', "%.");
        Path::new("/").join(if self.contents.contains_key(name) { flat() } else { String::new() })
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Source {
    path: Option<String>,
    flags: Vec<(String, String)>,
    seed: u64,
    tickrate: Option<u32>,
    game: Option<String>,
    fgd: Vec<String>,
    limits: BTreeMap<String, u64>,
    files: LevelFiles,
}

impl Source {
    pub fn of(build: &Build) -> Self {
        let BuildConfig { path, options, .. } = &build.config;
        let Options { seed, tickrate, game, fgd, limits, .. } = options;
        let limit = |&limit: &Limit| (limit.name().into(), limits.get(limit) as u64);
        Self {
            path: path.as_deref().map(portable),
            flags: options.for_checker().set,
            seed: *seed,
            tickrate: *tickrate,
            game: game.map(|game| game.name().into()),
            fgd: fgd.iter().map(|path| portable(path)).collect(),
            limits: Limit::ALL.iter().map(limit).collect(),
            files: LevelFiles::clone(&build.files),
        }
    }

    /// No limit is higher than in `outer`, which also has the roots for a later `reload`.
    #[cfg(feature = "tools")]
    pub fn compile(&self, outer: &Options) -> Result<crate::Level, crate::Error> {
        if let Some(path) = self.path.as_ref().filter(|it| !self.files.contents.contains_key(*it)) {
            let path = crate::value::escape::one_line(path);
            return Err(crate::Error::Value(format!("this recording is damaged: it lacks {path}")));
        }
        let game = self.game.as_deref().map(str::parse).transpose();
        let mut options = Options {
            flags: self.flags.clone(),
            seed: self.seed,
            tickrate: self.tickrate,
            game: game.map_err(|_| crate::Error::Options("the level's game is unknown".into()))?,
            mode: None,
            fgd: self.fgd.iter().map(Into::into).collect(),
            ..outer.clone()
        };
        for &limit in Limit::ALL {
            let own = self.limits.get(limit.name()).map_or(u64::MAX, |&own| own);
            options.limits.set(limit, own.min(outer.limits.get(limit) as u64) as usize);
        }
        BuildConfig::new(self.path.as_deref().map(Path::new), &options).open(&self.files)?.compile()
    }
}
