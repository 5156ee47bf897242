//! Looks for real steps to a set of states, led by how near to it the diagrams say that each state is.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, VecDeque};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Halt;
use super::diagram::Set;
use super::play::{Input, Move, Play};
use super::space::Space;
use crate::runtime::Generator;

/// A replay takes each tick of a wait.
const LONGEST_WAIT: i64 = 1 << 22;
/// A wait that is chosen at random ends after this many steps at most.
const MOST_PAUSES: usize = 64;

/// When the player acts.
#[derive(Clone, Copy, PartialEq)]
pub enum Timing {
    /// As soon as something has happened.
    Prompt,
    /// Also on the tick before something happens, and so that timers end together.
    Aimed,
    /// Often only after a wait of any length.
    Dawdling,
}

#[derive(Clone, Copy)]
pub struct Hunt<'r> {
    /// A state that is in none of these is not gone on from.
    pub ranks: &'r [Set],
    pub end: Set,
    pub timing: Timing,
    /// How many states it may go on from without coming nearer.
    pub patience: usize,
    pub seed: u64,
}

/// The way to the end, or else to the state that came nearest.
pub struct Trail {
    pub is_found: bool,
    /// Which of the starts it is from.
    pub start: usize,
    pub moves: Vec<Move>,
    pub end: Play,
}

struct Node {
    parent: usize,
    moves: Vec<Move>,
    play: Play,
    rank: usize,
    is_expanded: bool,
}

struct Hunter<'h, 'm, 'a, 'e> {
    space: &'h mut Space<'m, 'a, 'e>,
    hunt: Hunt<'h>,
    random: Generator,
    /// A start is its own parent.
    nodes: Vec<Node>,
    seen: FxHashSet<u64>,
    /// How many nodes have each state, whatever their times.
    visits: FxHashMap<u64, usize>,
    /// By rank: how often it has had a turn, and its nodes that wait for one.
    by_rank: BTreeMap<usize, (usize, VecDeque<usize>)>,
    /// The least visited first, and of those the nearest.
    by_visits: BinaryHeap<Reverse<(usize, usize, usize)>>,
    nearest: usize,
    found: Option<usize>,
}

impl Space<'_, '_, '_> {
    pub fn rank(&self, ranks: &[Set], play: &Play) -> Option<usize> {
        let state = self.by_level(&play.state);
        Some(ranks.partition_point(|&set| !self.diagrams.contains(set, &state)))
            .filter(|&it| it < ranks.len())
    }

    /// Gives nothing if no start is in any of the ranks.
    pub fn hunt(&mut self, hunt: Hunt, starts: &[Play]) -> Result<Option<Trail>, Halt> {
        let mut hunter = Hunter {
            space: self,
            hunt,
            random: Generator::new(hunt.seed),
            nodes: vec![],
            seen: FxHashSet::default(),
            visits: FxHashMap::default(),
            by_rank: BTreeMap::new(),
            by_visits: BinaryHeap::new(),
            nearest: usize::MAX,
            found: None,
        };
        let mut kept = vec![];
        for (index, start) in starts.iter().enumerate() {
            if hunter.add(hunter.nodes.len(), vec![], start.clone())? {
                kept.push(index);
            }
        }
        hunter.search()?;
        let nodes = &hunter.nodes;
        let nearest = || (0..nodes.len()).min_by_key(|&node| nodes[node].rank);
        let Some(end) = hunter.found.or_else(nearest) else { return Ok(None) };
        let parent = |&node: &usize| Some(nodes[node].parent).filter(|&parent| parent != node);
        let path = Vec::from_iter(std::iter::successors(Some(end), parent));
        Ok(Some(Trail {
            is_found: hunter.found.is_some(),
            start: kept[path[path.len() - 1]],
            moves: path.iter().rev().flat_map(|&node| nodes[node].moves.clone()).collect(),
            end: nodes[end].play.clone(),
        }))
    }
}

impl Hunter<'_, '_, '_, '_> {
    fn search(&mut self) -> Result<(), Halt> {
        let size = self.nodes.first().map_or(1, |node| 256 + size_of_val(&node.play.state[..]));
        let (most_nodes, mut turn) = (self.space.model.effort.most_memory / 4 / size, 0);
        while turn < self.hunt.patience && self.found.is_none() && self.nodes.len() < most_nodes {
            let Some(node) = self.next(turn) else { break };
            let nearest = self.nearest;
            self.nodes[node].is_expanded = true;
            self.expand(node)?;
            turn = if self.nearest < nearest { 0 } else { turn + 1 };
        }
        Ok(())
    }

    /// The nearest state may be in a dead end, where others as near keep turning up. So it takes
    /// turns with the least visited, and with each rank, the nearer ones more often.
    fn next(&mut self, turn: usize) -> Option<usize> {
        loop {
            let mut ranks = self.by_rank.values_mut().filter(|rank| !rank.1.is_empty());
            let node = match turn % 4 {
                0 => ranks.next()?.1.pop_front()?,
                2 => self.by_visits.pop()?.0.2,
                _ => {
                    let (_, (turns, nodes)) =
                        (4..).zip(ranks).min_by_key(|(place, rank)| place * (rank.0 + 1))?;
                    *turns += 1;
                    nodes.pop_front()?
                }
            };
            if !self.nodes[node].is_expanded {
                return Some(node);
            }
        }
    }

    /// Says whether it was kept.
    fn add(&mut self, parent: usize, moves: Vec<Move>, play: Play) -> Result<bool, Halt> {
        let (state, exact) = play.hashes();
        if self.found.is_some() || !self.seen.insert(exact) {
            return Ok(false);
        }
        self.space.model.effort.spend(16)?;
        let Some(rank) = self.space.rank(self.hunt.ranks, &play) else { return Ok(false) };
        let (node, visits) = (self.nodes.len(), self.visits.entry(state).or_default());
        if self.space.diagrams.contains(self.hunt.end, &self.space.by_level(&play.state)) {
            self.found = Some(node);
        }
        self.by_rank.entry(rank).or_default().1.push_back(node);
        self.by_visits.push(Reverse((*visits, rank, node)));
        self.nearest = self.nearest.min(rank);
        *visits += 1;
        self.nodes.push(Node { parent, moves, play, rank, is_expanded: false });
        Ok(true)
    }

    fn expand(&mut self, node: usize) -> Result<(), Halt> {
        let (play, timing) = (self.nodes[node].play.clone(), self.hunt.timing);
        let longest =
            self.space.model.player().longest_wait(&play)?.filter(|&it| it <= LONGEST_WAIT);
        let mut pauses = vec![0];
        match (timing, longest) {
            (Timing::Prompt, _) | (_, None) => {}
            (Timing::Aimed, Some(longest)) => pauses.extend([longest - 1, self.pause(&play)]),
            (Timing::Dawdling, Some(_)) if self.random.up_to(1) == 0 => {}
            (Timing::Dawdling, Some(_)) => pauses[0] = self.pause(&play),
        }
        pauses.dedup();
        for pause in pauses {
            let Some((waits, play)) = self.wait(&play, pause)? else { continue };
            for action in self.space.model.player().actions(&play)? {
                for (last, next) in self.space.model.player().step(&play, Input::Act(action))? {
                    self.add(node, waits.iter().cloned().chain([last]).collect(), next)?;
                }
            }
        }
        if let Some(ticks) = longest {
            for (last, next) in self.space.model.player().step(&play, Input::Wait(ticks))? {
                self.add(node, vec![last], next)?;
            }
        }
        Ok(())
    }

    fn pick(&mut self, values: &[i64]) -> i64 {
        values.get(self.random.up_to(values.len().max(1) as u64 - 1) as usize).copied().unwrap_or(1)
    }

    /// Any wait until some timer ends, or one after which a new timer would end beside it.
    fn pause(&mut self, play: &Play) -> i64 {
        let left = self.pick(&Vec::from_iter(play.timers.iter().map(|timer| timer.left)));
        let durations =
            Vec::from_iter([0].into_iter().chain(self.space.model.durations.iter().copied()));
        let aimed = left - self.pick(&durations) + self.pick(&[-1, 0, 1]);
        let longest = if play.timers.is_empty() { MOST_PAUSES as i64 } else { left };
        let any = 1 + self.random.up_to(longest as u64 - 1) as i64;
        if aimed > 0 && self.random.up_to(1) == 0 { aimed } else { any }.min(LONGEST_WAIT)
    }

    /// Gives nothing if it leaves the ranks on the way.
    fn wait(&mut self, play: &Play, mut ticks: i64) -> Result<Option<(Vec<Move>, Play)>, Halt> {
        let (mut moves, mut play) = (vec![], play.clone());
        while ticks > 0 && moves.len() < MOST_PAUSES {
            let mut player = self.space.model.player();
            let Some(step) = player.longest_wait(&play)?.map(|it| it.min(ticks)) else { break };
            let (last, next) = player.any_step(&play, Input::Wait(step), &mut self.random)?;
            let all = self.hunt.ranks[self.hunt.ranks.len() - 1];
            let state = self.space.by_level(&next.state);
            let contains = |set| self.space.diagrams.contains(set, &state);
            if !contains(all) || contains(self.hunt.end) {
                return Ok(None);
            }
            moves.push(last);
            (play, ticks) = (next, ticks - step);
        }
        Ok(Some((moves, play)))
    }
}
