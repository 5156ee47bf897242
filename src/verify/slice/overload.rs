//! What may run into a limit: endless chains, and things that pile up. It is kept, so that the
//! search meets the limit or sees it grow. All else is shown to stay below.

use std::mem::discriminant;

use tickwire_vm::sort::SharedSort;

use crate::digraph::{Graph, Node};
use crate::flow::{
    Backlog, Code, Dependences, MAX_INSTANCES, NOTHING, Object, Pace, Resource, Risk,
};
use crate::limits::Limits;

/// How often something may happen: so many times in all, and so many more on each tick.
#[derive(Clone, Copy, Default)]
struct Frequency {
    once: f64,
    per_tick: f64,
}

impl Frequency {
    const ENDLESS: Self = Self { once: f64::INFINITY, per_tick: f64::INFINITY };

    fn at(self, pace: Pace) -> Self {
        let scaled =
            |count: f64| if count == 0.0 || pace.times == 0.0 { 0.0 } else { count * pace.times };
        let scaled = Self { once: scaled(self.once), per_tick: scaled(self.per_tick) };
        if pace.repeats { scaled.repeated() } else { scaled }
    }

    /// If each time goes on for ever.
    fn repeated(self) -> Self {
        if self.per_tick > 0.0 { Self::ENDLESS } else { Self { per_tick: self.once, ..self } }
    }

    /// How many there may be at once, of things that last so many ticks.
    fn population(self, lifetime: f64) -> f64 {
        self.once + if self.per_tick > 0.0 { self.per_tick * (lifetime + 1.0) } else { 0.0 }
    }
}

/// The nodes that must be kept, and the room that the rest leaves. Gives nothing if something may
/// pile up that no slice would keep.
pub fn find(code: Code, graph: &Dependences, limits: &Limits) -> Option<(Vec<Risk>, Limits)> {
    let (notes, frequencies) = (&graph.notes, frequencies(graph));
    let mut seeds = vec![];
    let population = |backlog: &Backlog| {
        let class =
            if let Resource::Entities(class) = backlog.resource { Some(class) } else { None };
        let lifetime = class.and_then(|class| notes.lifetimes.get(&class).copied());
        let frequency = frequencies[backlog.pace.after as usize].at(backlog.pace);
        frequency.population(lifetime.unwrap_or(backlog.lifetime))
    };
    let mut room = limits.clone();
    let mut steps = limits.steps_per_tick as usize;
    let mut entities =
        limits.entities.saturating_sub(code.schema.placed.len()).min(MAX_INSTANCES as usize);
    let spawnable = entities;
    let kinds = [
        (&mut entities, Resource::Entities(Object::WORLD)),
        (&mut room.pending_fires, Resource::Fires),
        (&mut room.waiting_handlers, Resource::Waits),
        (&mut room.wires, Resource::Wires),
        (&mut room.contacts, Resource::Contacts),
        (&mut steps, Resource::Steps),
    ];
    for (room, kind) in kinds {
        let kind = discriminant(&kind);
        let backlogs = notes.backlogs.iter().filter(|it| discriminant(&it.resource) == kind);
        let mut all = Vec::from_iter(backlogs.map(|backlog| (population(backlog), backlog)));
        // Half of the room goes to the smallest, and the rest are kept.
        all.shared_sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut total, share) = (0.0, *room as f64 / 2.0);
        for (count, backlog) in all {
            // Endless steps come of an endless chain or pile, which is kept on its own account.
            let is_counted_elsewhere = backlog.resource == Resource::Steps && count.is_infinite();
            if total + count <= share {
                total += count;
            } else if !is_counted_elsewhere {
                seeds.push((Some(backlog.node).filter(|&node| node != NOTHING)?, backlog.span));
            }
        }
        *room -= total as usize;
    }
    room.entities -= spawnable - entities;
    room.steps_per_tick = steps as u32;
    Some((seeds, room))
}

/// By node: how often a port's entry may be gone through. `NOTHING` stands for the load.
fn frequencies(graph: &Dependences) -> Vec<Frequency> {
    let starts = &graph.notes.starts;
    let edges = Vec::from_iter(starts.iter().map(|(pace, to)| (pace.after, *to)));
    let rings = Graph::from_edges(graph.nodes, &edges).condensed();
    // A ring only keeps going if each of its stops passes one on, and otherwise it multiplies.
    let (mut gains, mut multiplies) = (vec![0.0; graph.nodes], vec![false; graph.nodes]);
    let mut inflows = vec![vec![]; graph.nodes];
    for &(pace, to) in starts {
        let ring = rings.leader(to) as usize;
        if rings.leader(pace.after) as usize == ring {
            gains[pace.after as usize] += pace.times;
            multiplies[ring] |= pace.repeats || gains[pace.after as usize] > 1.0;
        } else {
            inflows[ring].push(pace);
        }
    }
    let mut frequencies = vec![Frequency::default(); graph.nodes];
    frequencies[NOTHING as usize].once = 1.0;
    for &node in rings.order.iter().filter(|&&node| node != NOTHING) {
        let mut sum = Frequency::default();
        for &pace in &inflows[node as usize] {
            let more = frequencies[rings.leader(pace.after) as usize].at(pace);
            sum = Frequency { once: sum.once + more.once, per_tick: sum.per_tick + more.per_tick };
        }
        frequencies[node as usize] = if multiplies[node as usize] {
            Frequency::ENDLESS
        } else if rings.is_on_cycle(node) {
            sum.repeated()
        } else {
            sum
        };
    }
    (0..graph.nodes as Node).map(|node| frequencies[rings.leader(node) as usize]).collect()
}

/// By node: whether it is the entry of a port on a ring without a delay, or at the end of a chain
/// that may be too deep.
pub fn deep_chains(causes: &Graph, limits: &Limits) -> Vec<bool> {
    /// The most frames that one link of a chain is read as.
    const FRAMES: usize = 12;
    let deepest = usize::from(limits.chain_depth).min(limits.call_depth / FRAMES);
    let rings = causes.condensed();
    let mut depths = vec![2; causes.nodes()];
    for &node in &rings.order {
        for &next in causes.successors(node) {
            depths[next as usize] = depths[next as usize].max(depths[node as usize] + 1);
        }
    }
    (0..).zip(depths).map(|(node, depth)| rings.is_on_cycle(node) || depth > deepest).collect()
}
