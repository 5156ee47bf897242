//! `wires`: the links into and out of an entity, those of the source and those made at run time.

use super::command::Word;
use super::table::table;
use super::{Result, Session, trace};
use crate::check;
use crate::lint::wiring::{Cause, Delay, End, Link, LinkKind, Via};
use crate::lint::{self, Wiring};
use crate::program::PlacedId;
use crate::runtime::{Handle, WireInfo};

impl Session<'_> {
    pub(super) fn wires(&mut self, name: &Word) -> Result {
        let entities = self.find(name)?;
        let build = self.history.build();
        // Only this command needs the graph, so no run pays for it.
        let checked = check::check(&build.loaded, &build.config.options.for_checker());
        let level = lint::Level::new(&build.loaded, &checked);
        let wiring = Wiring::new(level);
        let mut lines = vec![];
        for entity in entities {
            let (mut into, mut out_of) = (vec![], vec![]);
            for link in wiring.links.iter().filter(|link| link.kind != LinkKind::Mention) {
                let is_source = self.is_end(&link.source, entity);
                if is_source && link.target != End::Itself {
                    out_of.push(self.link_row(level, link, Some(entity)));
                } else if self.is_end(&link.target, entity) {
                    into.push(self.link_row(level, link, None));
                }
            }
            for source in self.world().handles() {
                for wire in self.world().wires(&self.level().program, source) {
                    let is_target = self.entities_in(&wire.target).contains(&entity);
                    if source == entity {
                        out_of.push(self.wire_row(source, &wire));
                    }
                    if is_target {
                        into.push(self.wire_row(source, &wire));
                    }
                }
            }
            for (heading, rows) in [("into", into), ("out of", out_of)] {
                let none = if rows.is_empty() { " none" } else { "" };
                lines.push(format!("{heading} {}:{none}", self.label(entity)));
                lines.extend(table(rows).into_iter().map(|row| format!("  {row}")));
            }
        }
        self.reply(lines.join("\n"))
    }

    fn is_end(&self, end: &End, entity: Handle) -> bool {
        match end {
            End::Entity(placed) => self.world().placed(*placed) == entity,
            End::Name(name) => self.bears(entity, name),
            End::Class(class) => self.level().program.is_subclass(self.class_of(entity), *class),
            End::Spawned(class) => {
                self.class_of(entity) == *class && self.world().placed_id(entity).is_none()
            }
            End::Some(_) | End::Itself | End::Flag(_) => false,
        }
    }

    fn link_row(&self, level: lint::Level, link: &Link, source: Option<Handle>) -> Vec<String> {
        let schema = level.schema;
        let end = |end: &End| match end {
            End::Entity(PlacedId::WORLD) => "world".into(),
            End::Entity(placed) => level.label(*placed),
            End::Name(name) => name.to_string(),
            End::Class(class) => format!("any {}", schema.class_label(*class)),
            End::Spawned(class) => format!("a spawned {}", schema.class_label(*class)),
            End::Some(class) => format!("some {}", schema.classes[*class].name),
            End::Itself => "itself".into(),
            End::Flag(flag) => schema.keys[*flag].name.clone(),
        };
        let source = source.map_or_else(|| end(&link.source), |source| self.label(source));
        let from = match (link.cause, link.via) {
            (Cause::Output(output), _) => format!("{source}.{}", schema.outputs[output].name),
            (Cause::Input(input), _) => format!("{source}.{}", schema.inputs[input].name),
            (Cause::Every, _) => format!("{source} (every)"),
            (Cause::When, _) => format!("{source} (when)"),
            (Cause::Other, Via::Key(key)) => format!("{source}.{}", schema.keys[key].name),
            (Cause::Other, Via::Code(_)) => source,
        };
        let verb = match link.kind {
            LinkKind::Fire | LinkKind::Mention => "->",
            LinkKind::Kill => "removes",
            LinkKind::Emit(_) => "emits",
            LinkKind::Master => "is locked by",
            LinkKind::Path => "leads to",
            LinkKind::Edit => "changes",
            LinkKind::Test => "tests",
        };
        let key = link.key.filter(|_| !matches!(link.target, End::Flag(_)));
        let member = match (link.kind, link.input) {
            (LinkKind::Emit(output), _) => Some(&schema.outputs[output].name),
            (_, Some(input)) => Some(&schema.inputs[input].name),
            (_, None) => key.map(|key| &schema.keys[key].name),
        };
        let mut text = format!("{from} {verb} {}", end(&link.target));
        if let Some(member) = member {
            text += &format!(".{member}");
        }
        match link.delay {
            Delay::None => {}
            Delay::Ticks(ticks) => text += &format!(" after {ticks}t"),
            Delay::Computed => text += " after a delay",
        }
        let remarks = [(link.is_guarded, "guarded"), (link.is_limited, "limited")];
        let remarks: Vec<_> =
            remarks.iter().filter(|remark| remark.0).map(|remark| remark.1).collect();
        if !remarks.is_empty() {
            text += &format!(" ({})", remarks.join(", "));
        }
        vec![text, trace::place(&self.level().sources, link.span)]
    }

    fn wire_row(&self, source: Handle, wire: &WireInfo) -> Vec<String> {
        let output = &self.level().program.schema.outputs[wire.output].name;
        let (source, input) = (self.label(source), self.input_name(wire.input));
        let delay = if wire.delay > 0 { format!(" after {}t", wire.delay) } else { String::new() };
        let place = wire.span.map(|span| trace::place(&self.level().sources, span));
        let text =
            format!("{source}.{output} -> {}.{input}{delay} (made at run time)", wire.target);
        vec![text, place.unwrap_or_default()]
    }
}
