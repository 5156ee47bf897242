//! The `std` libraries, which are Wire source inside the program.

#[cfg(feature = "tools")]
use crate::syntax::{FileKind, SourceFile};

/// `std.a.b` is the file `src/std/a/b.wire`.
macro_rules! libraries {
    ($($first:ident $(. $later:ident)*),* $(,)?) => {
        &[$((
            concat!("std.", stringify!($first) $(, ".", stringify!($later))*),
            include_str!(concat!("../std/", stringify!($first) $(, "/", stringify!($later))*, ".wire")),
        )),*]
    };
}

/// Each library's name and source.
#[rustfmt::skip]
pub(super) const LIBRARIES: &[(&str, &str)] = libraries![
    logic,
    rooms,
    featureful,
    featureful.changed,
    goldsrc,
    goldsrc.base,
    goldsrc.buttons,
    goldsrc.doors,
    goldsrc.extended,
    goldsrc.game,
    goldsrc.guns,
    goldsrc.items,
    goldsrc.logic,
    goldsrc.makers,
    goldsrc.manager,
    goldsrc.monsters,
    goldsrc.props,
    goldsrc.scenery,
    goldsrc.scripts,
    goldsrc.tracks,
    goldsrc.trains,
    goldsrc.triggers,
    goldsrc.values,
    quake,
    quake.base,
    quake.bounds,
    quake.doors,
    quake.items,
    quake.monsters,
    quake.movers,
    quake.scenery,
    quake.teleports,
    quake.triggers,
    sven,
    sven.changed,
    sven.condition,
    sven.logic,
    sven.remote,
    sven.values,
];

pub fn find(name: &str) -> Option<(&'static str, &'static str)> {
    LIBRARIES.iter().copied().find(|(known, _)| *known == name)
}

/// The libraries that a level would use, rather than their parts.
pub fn main_names() -> impl Iterator<Item = &'static str> {
    LIBRARIES.iter().map(|(name, _)| *name).filter(|name| name.matches('.').count() == 1)
}

/// Whether a game has the classes of this file: it is an FGD, or a library that models a game.
#[cfg(feature = "tools")]
pub fn is_of_game(file: &SourceFile) -> bool {
    file.kind == FileKind::Library && !matches!(&*file.name, "std.logic" | "std.rooms")
}
