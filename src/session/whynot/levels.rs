//! What it takes to get at something that is in another level of a campaign.

use super::Explainer;
use super::graph::{Kind, Obstacle, Requirement};
use super::need::Need;
use crate::flow::Site;
use crate::program::{FnId, LevelSet, PlacedId};
use crate::runtime::Handle;
use crate::session::explain::{Bound, level_names};
use crate::value::Type;

impl Explainer<'_, '_> {
    /// Of what code does in another level, only the flags that carry over count here.
    pub(super) fn can_serve(&self, site: &Site, need: &Need) -> bool {
        let (schema, current) = (self.schema(), self.world.level(&self.level.program));
        let is_here = match self.index.flow.code.placed_id(site.handler.this) {
            Some(PlacedId::WORLD) => schema.has_function(current, site.handler.function),
            Some(placed) => schema.levels_of(placed).has(current),
            None => true,
        };
        is_here
            || matches!(*need, Need::Write(_, key, _) if schema.keys[key].role.carries_over())
            // What is spawned there may go on to set one.
            || matches!(need, Need::Spawn(_))
    }

    /// Any one of these would bring a placed entity that is not there.
    pub(super) fn arrivals(&self, placed: PlacedId) -> Vec<Need> {
        self.departures(self.schema().levels_of(placed))
            .unwrap_or_else(|| vec![Need::Return(placed)])
    }

    /// `None` unless a function of `world` is only in other levels.
    pub(super) fn require_level(&mut self, function: FnId, this: Handle) -> Option<Requirement> {
        let levels = self.schema().levels_at(self.schema().functions[function].span);
        let needs = self.departures(levels).filter(|_| this == Handle::WORLD)?;
        let claim = format!("it is in {}", level_names(self.schema(), levels));
        let needs = needs.into_iter().map(|need| self.graph.add(need)).collect();
        Some(Obstacle::new(Kind::State, claim, needs).into())
    }

    /// To leave for each of some levels. `None` if the player is in one of them.
    fn departures(&self, levels: LevelSet) -> Option<Vec<Need>> {
        let (schema, current) = (self.schema(), self.world.level(&self.level.program));
        let flag = schema.campaign.as_ref().filter(|_| !levels.has(current))?.flag;
        let Type::Enum(id) = schema.types[schema.keys[flag].ty] else { return None };
        let values = schema.each_level(levels).flatten();
        let values = values.map(|level| schema.types.enums[id].enum_value(level.0.into()));
        Some(values.map(|to| Need::Write(Handle::WORLD, flag, Some(Bound::exactly(to)))).collect())
    }
}
