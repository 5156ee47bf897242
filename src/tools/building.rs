//! The tool that compiles a level's own logic to a game's stock entities.

use std::io;
use std::path::{Path, PathBuf};

use super::Converted;
use crate::api::{Result, locate_all};
use crate::build::{BuildConfig, CheckedLevel, SourceErrors};
use crate::compile::Level;
use crate::load::{Loaded, LoadedFile};
use crate::maps::built::{self, Space};
use crate::maps::{Format, write};
use crate::stock::{self, Emitter, Summary};
use crate::syntax::ast::DeclKind;
use crate::syntax::{FileKind, Span};
use crate::{FileSystem, Game, Options, convert, lint};

/// The frames in a second at which the games' entities were recorded.
const TICKRATE: u32 = 100;

/// A map that plays a level without Tickwire.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Built {
    /// The `.ent`, or the copy of the map.
    pub map: Converted,
    /// What it has cost, and how it was checked.
    pub summary: Summary,
    /// The files that the level was read from.
    pub paths: Vec<PathBuf>,
    /// As [`CheckedLevel::detected_game`].
    pub detected_game: Option<(String, Game)>,
}

/// Serves each map as it was before any build, and one of them from other bytes.
struct Unbuilt<'a> {
    files: &'a dyn FileSystem,
    replaced: Option<(PathBuf, &'a [u8])>,
}

impl FileSystem for Unbuilt<'_> {
    fn read(&self, path: &Path, most: usize) -> io::Result<Vec<u8>> {
        match &self.replaced {
            Some((replaced, bytes)) if replaced == path => Ok(bytes.to_vec()),
            _ => {
                let bytes = self.files.read(path, most)?;
                Ok(if bytes.len() < most {
                    built::unbuilt(&path.to_string_lossy(), bytes)
                } else {
                    bytes
                })
            }
        }
    }

    fn identify(&self, path: &Path) -> PathBuf {
        self.files.identify(path)
    }

    fn list(&self, folder: &Path) -> Vec<String> {
        self.files.list(folder)
    }
}

/// Compiles a level's logic to stock entities, as an `.ent` or in a copy of the map with this name
/// and these bytes. It fails with [`Error::Invalid`](crate::Error::Invalid) if the game cannot play
/// the level.
pub fn build(
    mut config: BuildConfig,
    into: Option<(&str, &[u8])>,
    files: &dyn FileSystem,
) -> Result<Built> {
    let into = into.map(|(name, bytes)| (name, built::unbuilt(name, bytes.to_vec())));
    let into = into.as_ref().map(|(name, bytes)| (*name, &bytes[..]));
    let mut unbuilt = Unbuilt { files, replaced: None };
    let first = config.load(&unbuilt)?;
    let maps = Vec::from_iter(
        first.files.iter().filter(|it| it.kind == FileKind::Map).flat_map(|it| &it.path),
    );
    // The copy must lose nothing, so the level is built on the very map that it goes into.
    if let (Some((name, bytes)), &[used]) = (into, &maps[..])
        && Format::of(name) == Format::of(used)
    {
        unbuilt.replaced = Some((used.clone(), bytes));
    }
    let sets_rate = |file: &LoadedFile| {
        file.tree.decls.iter().any(|it| matches!(it.kind, DeclKind::Tickrate(_)))
    };
    if !first.files.iter().any(sets_rate) {
        config.options.tickrate.get_or_insert(TICKRATE);
    }
    let source = config.open(&unbuilt)?;
    // The level may `use` the library on which the chosen game's is built.
    let wanted = source.config.options.game.or(source.loaded.game);
    // What was written for another game has errors in Quake, which are beside the point.
    if wanted != Some(Game::Quake) {
        source.require_no_errors()?;
    }
    let mut sources = source.loaded.sources.clone();
    let game = game(&source.loaded, wanted)
        .map_err(|error| SourceErrors { sources: sources.clone(), errors: vec![*error] })?;

    let space = match (into, maps.first()) {
        (Some((name, bytes)), _) => Space::find(name, bytes),
        (None, Some(path)) => {
            let bytes =
                unbuilt.read(path, source.config.options.limits.file_size).unwrap_or_default();
            Space::find(&path.to_string_lossy(), &bytes)
        }
        (None, None) => Space::find("", &[]),
    };
    let has_layers = into.is_some_and(|map| Format::of(map.0) == Some(Format::Map));
    let tickrate = source.checked.schema.tickrate;
    let options = Options {
        game: Some(game),
        tickrate: Some(tickrate),
        flags: vec![],
        ..source.config.options.clone()
    };
    let (mut bytes, mut warnings) = (vec![], vec![]);
    let built = stock::build(&source, &Emitter { game, tickrate, space, has_layers }, |entities| {
        bytes = match into {
            Some(map) => write::write_into(map, entities, &mut sources, &mut warnings),
            None => write::write(
                entities,
                !convert::is_fragment(&source.loaded, &source.checked),
                &mut warnings,
            ),
        };
        if warnings.iter().any(|found| found.is_error()) {
            return Err(std::mem::take(&mut warnings));
        }
        let name = if has_layers { "built.map" } else { "built.ent" };
        let unreadable = |why: &dyn std::fmt::Display| {
            vec![stock::refuse(
                start(&source.loaded),
                format!("the built map cannot be loaded: {why}"),
            )]
        };
        let map = CheckedLevel::from_bytes(name, &bytes, &options, files)
            .map_err(|it| unreadable(&it))?;
        if let Some(error) = map.fatal().first() {
            return Err(unreadable(&error.message));
        }
        let findings = lint::findings(&map.loaded, &map.checked);
        let level = Level::compile(map.loaded.sources, map.checked);
        Ok((level.map_err(|it| unreadable(&it[0].message))?, findings))
    });
    let (summary, found) =
        built.map_err(|errors| SourceErrors { sources: sources.clone(), errors })?;
    let diagnostics = locate_all(&sources, &[warnings, found].concat());
    let detected_game = source.detected_game().map(|(name, game)| (name.into(), game));
    Ok(Built {
        detected_game,
        map: Converted { bytes, diagnostics },
        summary,
        paths: source.paths().to_vec(),
    })
}

fn start(loaded: &Loaded) -> Span {
    Span { file: loaded.files.last().map(|file| file.id).unwrap_or_default(), start: 0, end: 0 }
}

fn game(
    loaded: &Loaded,
    wanted: Option<Game>,
) -> std::result::Result<Game, Box<crate::syntax::Diagnostic>> {
    let is_built = |file: &LoadedFile| {
        file.kind == FileKind::Map
            && loaded.sources.file(file.id).text.contains(&format!("\"{}\"", built::MADE_FOR))
    };
    let (message, hint) = match wanted.filter(|_| loaded.game.is_some()) {
        _ if loaded.files.iter().any(is_built) => {
            ("this level's map has been built already", "use the `.map` that it came from")
        }
        _ if loaded.levels.is_some() => (
            "a campaign cannot be built",
            "build each map, and join them with `trigger_changelevel`",
        ),
        Some(game @ (Game::HalfLife | Game::Featureful | Game::Sven)) => return Ok(game),
        Some(Game::Quake) => {
            ("Quake has no entity that can hold a state", "build for halflife, featureful or sven")
        }
        None => ("this level has no map to be built into", "`use` a `.map`, a `.bsp` or an `.ent`"),
    };
    Err(stock::refuse(start(loaded), message).hint(hint).into())
}
