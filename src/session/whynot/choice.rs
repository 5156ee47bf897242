//! Which of a way's obstacles an answer dwells on.

use tickwire_vm::sort::SharedSort;

use super::graph::{Graph, Kind, NeedId, Obstacle, Requirement, Way};
use crate::syntax::deeper;

/// How many alternatives of one `||` or `any` are told.
const MOST_ALTERNATIVES: usize = 3;

impl Graph<'_> {
    /// The obstacles that are worth telling. An alternative that needs what it is for is not.
    pub fn choose<'r>(
        &self,
        requirement: &'r Requirement,
        is_focused: bool,
        ancestors: &[NeedId],
    ) -> Vec<&'r Obstacle> {
        let choose = |part| deeper(|| self.choose(part, is_focused, ancestors));
        match requirement {
            Requirement::One(obstacle) => vec![obstacle],
            Requirement::All(parts) => {
                let is_final = |part: &&Requirement| !ancestors.is_empty() && self.is_final(part);
                if parts.iter().any(|part| is_final(&part)) {
                    return parts.iter().filter(is_final).flat_map(choose).collect();
                }
                let is_blocked = is_focused && self.distance_of(requirement).is_none();
                let matters = |part: &&Requirement| {
                    let is_doubt =
                        matches!(part, Requirement::One(one) if one.kind == Kind::Undecided);
                    !is_blocked || is_doubt || self.distance_of(part).is_none()
                };
                parts.iter().filter(matters).flat_map(choose).collect()
            }
            Requirement::Any(parts) => {
                let leads_back = |one: &&Obstacle| {
                    !one.needs.is_empty() && one.needs.iter().all(|need| ancestors.contains(need))
                };
                let rank = |part| {
                    let (chosen, distance) = (choose(part), self.distance_of(part));
                    let is_circular = chosen.iter().any(leads_back);
                    ((is_circular, distance.is_none(), distance, chosen.len()), chosen)
                };
                let mut ranked: Vec<_> = parts.iter().map(rank).collect();
                ranked.shared_sort_by_key(|part| part.0);
                let Some(&((is_circular, is_blocked, _, length), _)) = ranked.first() else {
                    return vec![];
                };
                ranked
                    .retain(|(rank, _)| rank.0 == is_circular && !(is_focused && rank.3 > length));
                // Of many, those within reach are much alike, so one will do.
                let is_one_enough = parts.len() > MOST_ALTERNATIVES && !is_blocked;
                let count = if is_one_enough { 1 } else { MOST_ALTERNATIVES };
                ranked.into_iter().take(count).flat_map(|part| part.1).collect()
            }
        }
    }

    /// Whether it is a guard that nothing at all can open, so that no other obstacle matters.
    pub fn is_final(&self, requirement: &Requirement) -> bool {
        let has_no_way = |&need: &NeedId| self.ways(need).is_some_and(<[Way]>::is_empty);
        let is_shut = |one: &Obstacle| {
            matches!(one.kind, Kind::Guard | Kind::Setting | Kind::Spent)
                && !one.may_lapse
                && one.needs.iter().all(has_no_way)
        };
        requirement.truth(&|one| Some(!is_shut(one))) == Some(false)
    }
}
