//! The files by which a client finds the user's running games, and is let in.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tickwire_vm::sort::SharedSort;

const ENDING: &str = "tickwire-game";

#[derive(Serialize, Deserialize)]
pub struct Address {
    pub port: u16,
    pub token: String,
    pub process: u32,
    pub level: String,
    /// Where the paths of the level's files start.
    pub folder: String,
}

pub fn games_folder() -> io::Result<PathBuf> {
    let chosen = std::env::var_os("TICKWIRE_GAMES").filter(|folder| !folder.is_empty());
    let usual = || Some(std::env::home_dir()?.join(".tickwire").join("games"));
    let folder = chosen.map(PathBuf::from).or_else(usual);
    folder.ok_or_else(|| io::Error::other("there is no home folder; set TICKWIRE_GAMES"))
}

/// An address in its file. The game keeps that locked, so one that has crashed is known to be gone,
/// and no client talks to whoever has its port by then.
pub struct AddressFile {
    path: PathBuf,
    _lock: File,
}

impl AddressFile {
    pub fn write(folder: &Path, address: &Address) -> io::Result<Self> {
        let (mut folders, mut options) = (DirBuilder::new(), File::options());
        // On Windows, a home folder is its user's own.
        #[cfg(unix)]
        {
            std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        }
        folders.recursive(true).create(folder)?;
        running_games(folder);
        let draft =
            std::path::absolute(folder)?.join(format!("{}-{}", address.process, address.port));
        let mut file = options.read(true).write(true).create_new(true).open(&draft)?;
        let path = draft.with_extension(ENDING);
        let written = file.write_all(&serde_json::to_vec(address)?);
        let published =
            written.and_then(|()| file.lock_shared()).and_then(|()| fs::rename(&draft, &path));
        published.inspect_err(|_| _ = fs::remove_file(&draft))?;
        Ok(Self { path, _lock: file })
    }
}

impl Drop for AddressFile {
    fn drop(&mut self) {
        // One that stays is removed by whoever looks next.
        _ = fs::remove_file(&self.path);
    }
}

/// It removes the files of the games that have gone.
pub fn running_games(folder: &Path) -> Vec<Address> {
    let read = |path: PathBuf| {
        let file = File::open(&path).ok()?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => serde_json::from_reader(io::BufReader::new(file)).ok(),
            Err(TryLockError::Error(_)) => None,
            Ok(()) => fs::remove_file(&path).ok().and(None),
        }
    };
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let paths =
        paths.filter(|path| path.extension().is_some_and(|own| own == ENDING) && path.is_file());
    let mut games: Vec<Address> = paths.filter_map(read).collect();
    games.shared_sort_by_key(|game| (game.process, game.port));
    games
}
