//! Whether a map can be finished, worked out from its geometry.

use std::path::Path;

use rustc_hash::FxHashSet;
pub use tickwire_route::{
    Blocked, Error, Exit, Point, Progress, Report, Step, Thing, Trap, Verdict,
};
use tickwire_route::{Engine, Geometry, Input};

use crate::build::Build;
use crate::flow::{Effect, Flow, Object};
use crate::maps::{self, Format};
use crate::program::PlacedId;
use crate::syntax::FileKind;
use crate::unmodelled::Unmodelled;
use crate::{Game, Level};

/// Finds a way from the start of a `.map` or a `.bsp` to an exit, and the traps beside it.
///
/// `file` is what the level was loaded from. With an `exit`, only the way to the map of that name
/// counts. `progress` is called many times a second.
pub fn route(
    level: &Level,
    file: &[u8],
    exit: Option<&str>,
    progress: &dyn Fn(Progress),
) -> Result<Report, Error> {
    let build = &*level.build;
    let (program, path) =
        (&build.level.program, build.config.path.as_deref().unwrap_or(Path::new("")));
    let brushes;
    let geometry = match Format::of(path) {
        Some(Format::Bsp) => Geometry::Bsp(file),
        Some(Format::Map) => {
            brushes = maps::brushes(file);
            Geometry::Map(&brushes)
        }
        Some(Format::Ent) | None => return Err(Error::NoGeometry),
    };
    let is_in_map = |&placed: &PlacedId| {
        let file = program.schema.placed[placed].span.file;
        placed == PlacedId::WORLD || build.level.sources.file(file).kind == FileKind::Map
    };
    let entities =
        Vec::from_iter((0..program.schema.placed.len()).map(PlacedId::from).filter(is_in_map));
    if matches!(geometry, Geometry::Map(brushes) if brushes.len() != entities.len()) {
        return Err(Error::Damaged("its first entity is not the worldspawn".into()));
    }
    let engine =
        if build.loaded.game == Some(Game::Quake) { Engine::Quake } else { Engine::GoldSrc };
    let name = &path.file_stem().unwrap_or_default().to_string_lossy();
    let input = Input { name, engine, geometry, program, entities: &entities, exit };
    let mut report = tickwire_route::route(&input, build.empty_world(), progress)?;
    weigh_doubts(build, &mut report);
    Ok(report)
}

/// A map is not `unfinishable` if something that is not modelled has a say over what is in the way.
fn weigh_doubts(build: &Build, report: &mut Report) {
    let unmodelled = Unmodelled::new(&build.level, &build.config.options.limits);
    if report.verdict == Verdict::Finishable && !unmodelled.is_empty() {
        report.assumptions.push("no key or class that the library lacks closes the way".into());
    }
    if report.verdict != Verdict::Unfinishable || unmodelled.is_empty() && report.doubts.is_empty()
    {
        return;
    }
    let code = build.level.code();
    let causes = causes(&Flow::new(code), &report.obstacles);
    let doubts = report.doubts.iter().filter(|doubt| causes.contains(&doubt.0.into()));
    let links = unmodelled.bearing_on(|object| causes.contains(&object));
    let links = links.into_iter().map(|link| link.describe(code).message);
    report.reasons.extend(doubts.map(|doubt| doubt.1.clone()).chain(links));
    if !report.reasons.is_empty() {
        report.verdict = Verdict::Inconclusive;
    }
}

/// Some entities, all that may act on them or lock them, and so on.
fn causes(flow: &Flow, entities: &[PlacedId]) -> FxHashSet<Object> {
    let mut open = Vec::from_iter(entities.iter().map(|&entity| Object::from(entity)));
    let mut found = FxHashSet::from_iter(open.iter().copied());
    while let Some(object) = open.pop() {
        let acts =
            flow.sites_on(object).filter(|site| !site.is_dead && site.effect != Effect::Find);
        let own = flow.sites().partition_point(|site| site.handler.this < object);
        let own = flow.sites()[own..].iter().take_while(|site| site.handler.this == object);
        let asked = own.filter(|site| site.effect == Effect::Find).flat_map(|site| site.subjects());
        let next = acts.map(|site| site.handler.this).chain(asked.copied());
        open.extend(next.filter(|&it| it != Object::WORLD && found.insert(it)));
    }
    found
}
