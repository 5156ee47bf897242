//! Pictures of a level: its wiring, its state machines and its floor plan, as SVG, DOT, Mermaid or a page.

mod clusters;
mod dot;
mod groups;
mod labels;
mod layout;
mod levels;
mod measure;
mod mermaid;
mod page;
mod picture;
mod placed;
mod plan;
mod route;
mod states;
mod svg;
#[cfg(test)]
mod tests;
mod tidy;
mod wiring;

use std::path::Path;

pub use dot::Dot;
pub use mermaid::Mermaid;
pub use page::{data as page_data, page};
pub use picture::Picture;
pub use plan::floor_plan;
pub use svg::Svg;

use crate::Error;
use crate::id::enumerate;
use crate::lint::Level;
use crate::syntax::did_you_mean;
use crate::value::ClassId;

fn unknown(what: &str, name: &str, hint: Option<String>) -> Error {
    let hint = hint.map(|hint| format!("; {hint}")).unwrap_or_default();
    Error::NotFound(format!("there is no {what} called `{name}`{hint}"))
}

/// The wiring within `depth` links of any of the names, or all of it if there are none.
pub fn wiring(level: Level, around: &[&str], depth: usize) -> Result<Picture, Error> {
    let mut picture = wiring::draw(level);
    let file = level.loaded.sources.files().next().map_or("", |(_, file)| &file.name);
    picture.title = Path::new(file).file_name().unwrap_or_default().to_string_lossy().into();
    for name in around {
        if !wiring::focus(&mut picture, level, name) {
            let hint = did_you_mean(name, picture.nodes.iter().map(|node| node.title.as_str()));
            return Err(unknown("entity or wired flag", name, hint));
        }
    }
    picture.tidy();
    if !around.is_empty() {
        picture.narrow(depth);
    }
    picture.fold_long_rows();
    Ok(picture)
}

/// The levels of a campaign, and the ways between them.
pub fn levels(level: Level) -> Picture {
    let mut picture = Picture { title: "levels".into(), ..levels::draw(level) };
    picture.tidy();
    picture
}

/// The state machine of a class, by its name or a map's spelling, or else of an entity.
pub fn states(level: Level, name: &str) -> Result<Picture, Error> {
    let classes = &level.schema.classes;
    let declared = enumerate::<ClassId, _>(classes).filter(|(_, class)| class.is_named());
    let mut known: Vec<_> = declared.map(|(id, class)| (class.name.clone(), id)).collect();
    // A level's class shadows a library's, and comes after it.
    known.reverse();
    let parts =
        enumerate::<ClassId, _>(classes).filter_map(|(id, it)| Some((it.part.as_ref()?, id)));
    known.extend(parts.map(|(part, id)| (part.path.clone(), id)));
    for entity in level.entities() {
        let names = [level.label(entity), wiring::classname(level, entity)];
        known.extend(names.map(|name| (name, level.class_of(entity))));
    }
    known.retain(|(_, class)| {
        classes[*class].states.iter().any(|&it| !level.schema.states[it].path.is_empty())
    });
    let Some(&(_, class)) = known.iter().find(|known| known.0 == name) else {
        let hint = did_you_mean(name, known.iter().map(|known| known.0.as_str()));
        return Err(unknown("class or entity with states", name, hint));
    };
    let mut picture = states::draw(level, class);
    picture.tidy();
    Ok(picture)
}
