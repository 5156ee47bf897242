//! The picture of a campaign: its levels, and the ways from one to another.

use super::labels;
use super::picture::{Edge, EdgeKind, Node, NodeId, NodeKind, Picture};
use crate::lint::wiring::{End, Link, LinkKind, Via};
use crate::lint::{Level, Wiring};
use crate::program::{LevelId, LevelSet, PlacedId};

pub fn draw(level: Level) -> Picture {
    let (schema, mut picture) = (level.schema, Picture::default());
    let all = || schema.each_level(LevelSet::ALL).flatten();
    picture.nodes.extend(all().map(|id| node(level, id)));
    for link in Wiring::new(level).links.iter().filter(|link| is_leave(level, link)) {
        let mut label = labels::link(level, link, true);
        let mut from = schema.levels_at(link.span);
        if let Via::Code(function) = link.via {
            from = from.intersection(schema.levels_at(schema.functions[function].span));
        }
        if let End::Entity(source) = link.source
            && source != PlacedId::WORLD
        {
            from = from.intersection(schema.levels_of(source));
            label.insert(0, level.label(source));
        }
        // A level that only the run will know may be any other.
        let known = exit(level, link);
        for from in all().filter(|&it| from.has(Some(it))) {
            for to in all().filter(|&it| known.map_or(it != from, |known| known == it)) {
                let (from, to) = (NodeId(from.0), NodeId(to.0));
                let kind = if known.is_some() { EdgeKind::Fire } else { EdgeKind::Data };
                picture.edges.push(Edge::new(from, to, kind, label.clone()));
            }
        }
    }
    picture
}

pub fn node(level: Level, id: LevelId) -> Node {
    let name = level.schema.level_name(Some(id)).unwrap_or_default();
    Node::new(NodeKind::State, name, if id.0 == 0 { "first level" } else { "level" })
}

fn is_leave(level: Level, link: &Link) -> bool {
    let flag = level.checked.names.level_flag();
    link.kind == LinkKind::Edit && flag.is_some_and(|flag| link.target == End::Flag(flag))
}

/// The level that a link leaves for, if its file is named there.
pub fn exit(level: Level, link: &Link) -> Option<LevelId> {
    let levels = level.loaded.levels.as_ref().filter(|_| is_leave(level, link))?;
    levels.exit_in(|written| link.span.contains(written))
}

/// That of the one level in a set, for what no other level has.
pub fn sole_name<'a>(level: Level<'a>, levels: LevelSet) -> Option<&'a str> {
    level.schema.level_name(levels.sole())
}
