//! From the graph to a tree of lines. Each need is told once, as near the top as it comes.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::Explainer;
use super::graph::{Kind, Means, NeedId, Obstacle, Requirement, Way};
use super::need::Need;
use super::outline::{self, Line};
use super::past::{Time, ignores, replay};
use super::past_events::{PastEvent, Severity};
use super::wording::{claims, facts, in_brackets, of_kinds, player};
use crate::flow::Site;
use crate::runtime::Handle;
use crate::session::explain::Fact;
use crate::value::Value;

/// Under more repeats than this, a change of a key is no finding.
const MOST_REPEATS: usize = 2;
/// How many past runs are looked into. Each takes a copy of the world.
const MOST_MISSES: usize = 8;

/// A tree in the making, in which a parent comes before its children.
#[derive(Default)]
struct Tree<'a> {
    nodes: Vec<Node>,
    queue: VecDeque<Visit>,
    told: FxHashSet<NeedId>,
    /// Lines whose handler has once run without coming to their site.
    misses: Vec<(usize, &'a Site<'a>, Time)>,
    /// Whether it leaves out what is within reach, wherever something else is not.
    is_focused: bool,
}

struct Node {
    line: Line,
    parent: Option<usize>,
    /// The need that it is a way to meet.
    need: Option<NeedId>,
    /// How many repeats there are among it and the lines above it.
    repeats: usize,
}

struct Visit {
    need: NeedId,
    parent: usize,
    /// The kind of obstacle that has the need, and whether that is in a library.
    kind: Kind,
    is_library: bool,
}

/// Where the line for a way goes.
struct Place {
    parent: usize,
    need: NeedId,
    /// Whether the need has never been met.
    is_new: bool,
}

impl Tree<'_> {
    fn add(&mut self, parent: Option<usize>, need: Option<NeedId>, line: Line) -> usize {
        let repeats =
            parent.map_or(0, |parent| self.nodes[parent].repeats) + usize::from(line.is_repeat);
        self.nodes.push(Node { line, parent, need, repeats });
        self.nodes.len() - 1
    }

    fn add_under(&mut self, parent: usize, line: Line) -> usize {
        self.add(Some(parent), None, line)
    }

    fn follow(&mut self, parent: usize, obstacles: &[&Obstacle]) {
        let is_library = self.nodes[parent].line.is_library;
        for &&Obstacle { kind, ref needs, .. } in
            obstacles.iter().filter(|one| one.kind != Kind::Unsaid)
        {
            for &need in needs.iter().filter(|&&need| self.told.insert(need)) {
                self.queue.push_back(Visit { need, parent, kind, is_library });
            }
        }
    }

    fn ancestors(&self, node: usize) -> impl Iterator<Item = NeedId> {
        let path = std::iter::successors(Some(node), |&node| self.nodes[node].parent);
        path.filter_map(|node| self.nodes[node].need)
    }

    fn lines(&self) -> Vec<Line> {
        let mut lines: Vec<_> = self.nodes.iter().map(|node| node.line.clone()).collect();
        let mut top = vec![];
        while let Some(mut line) = lines.pop() {
            line.under.reverse();
            match self.nodes[lines.len()].parent {
                Some(parent) => lines[parent].under.push(line),
                None => top.push(line),
            }
        }
        top.reverse();
        outline::tidy(top)
    }
}

impl<'a> Explainer<'a, '_> {
    pub(super) fn tell(&mut self, asked: &Requirement) -> Vec<String> {
        let mut tree = self.build_tree(asked, false);
        let is_long = outline::count(&tree.lines()) > outline::SHORT;
        if is_long {
            tree = self.build_tree(asked, true);
        }
        self.add_misses(&mut tree);
        let mut lines = tree.lines();
        if is_long {
            outline::fold(&mut lines);
        }
        outline::print(&lines)
    }

    fn build_tree(&self, asked: &Requirement, is_focused: bool) -> Tree<'a> {
        let mut tree = Tree { is_focused, ..Tree::default() };
        for obstacle in self.graph.choose(asked, is_focused, &[]) {
            let mut text = claims(&[obstacle]);
            if obstacle.kind == Kind::Undecided {
                let values = in_brackets(&facts(&[obstacle], &[]));
                text = format!("{} cannot be evaluated{values}", obstacle.claim);
            }
            if let [need] = obstacle.needs[..]
                && let Need::Fire(entity, input, _) = *self.graph.need(need)
                && !self.session.state_of(entity).is_empty()
                && ignores(self.level, self.world, entity, input)
            {
                text += &format!("; {}, where it does nothing", self.describe(Fact::State(entity)));
            }
            let node = tree.add(None, None, Line::new(text));
            tree.follow(node, &[obstacle]);
        }
        if tree.nodes.is_empty() {
            let text = "it is false, and reads nothing that can change";
            tree.add(None, None, Line::new(text.into()));
        }
        while let Some(visit) = tree.queue.pop_front() {
            self.tell_need(&mut tree, visit);
        }
        tree
    }

    fn tell_need(&self, tree: &mut Tree<'a>, visit: Visit) {
        let Visit { need: id, parent, kind, is_library } = visit;
        let (need, Some(ways)) = (self.graph.need(id), self.graph.ways(id)) else {
            tree.nodes[parent].line.is_cut = true;
            return;
        };
        let (is_blocked, repeats) = (self.graph.distance(id).is_none(), tree.nodes[parent].repeats);
        let is_tested = !matches!(kind, Kind::Trigger | Kind::State);
        let past_events = self.past_events(need);
        // Code that has run, but has never given the wanted value, would not be repeating itself.
        let is_new = past_events.is_empty()
            && matches!(need, Need::Write(_, _, Some(bound)) if matches!(bound.value, Value::Enum { .. }));
        for PastEvent { text, severity } in past_events {
            let is_told = match severity {
                Severity::Loss => true,
                _ if kind == Kind::State => is_blocked,
                Severity::Change => is_tested,
                Severity::Routine => is_tested && !is_library,
            };
            let is_near = repeats == 0 || is_tested && !ways.is_empty() && repeats <= MOST_REPEATS;
            if is_told {
                let is_finding = severity == Severity::Loss
                    || is_blocked && is_near && !(is_library && severity == Severity::Routine);
                tree.add_under(parent, Line::past(text, is_finding));
            }
        }
        if let Some(text) = self.dead_end(need).filter(|_| ways.is_empty()) {
            let is_minor = is_library || !is_tested && !matches!(need, Need::Emit(..));
            let is_finding = repeats == 0 && !is_minor;
            tree.add_under(parent, Line { is_minor, is_finding, ..Line::new(text) });
        }
        let ancestors: Vec<_> = tree.ancestors(parent).chain([id]).collect();
        let mut ways: Vec<_> = ways.iter().collect();
        let distance = |way: &Way| self.graph.distance_of(&way.requirement);
        // Of the arguments and states in which a player may perform an action, the best is told.
        let is_player = |way: &Way| matches!(way.means, Means::Player { .. });
        let best = ways.iter().copied().filter(|way| is_player(way)).min_by_key(|way| {
            (way.requirement.is_ruled_out(), distance(way).is_none(), distance(way))
        });
        ways.retain(|way| !is_player(way) || best.is_some_and(|best| std::ptr::eq(best, *way)));
        for way in ways {
            let obstacles = self.graph.choose(&way.requirement, tree.is_focused, &ancestors);
            let node = match &way.means {
                Means::Site(site, _)
                    if self.is_library(site.code.span)
                        && obstacles.iter().any(|one| one.needs == [id]) =>
                {
                    continue;
                }
                Means::Site(site, this) => {
                    let place = Place { parent, need: id, is_new };
                    self.tell_site(tree, place, (site, *this), way, &obstacles)
                }

                &Means::Player { ref command, is_library } => {
                    let line = Line {
                        is_library,
                        is_minor: is_library && self.graph.is_final(&way.requirement),
                        is_finding: repeats == 0 && obstacles.is_empty(),
                        ..Line::new(player(command, &obstacles))
                    };
                    tree.add(Some(parent), Some(id), line)
                }
                Means::Other(text) => {
                    let mut line = Line::new(text.clone());
                    let said = of_kinds(&obstacles, &[Kind::Trigger, Kind::State]);
                    if !said.is_empty() {
                        line.text += &format!(": {}", claims(&said));
                    }
                    tree.add(Some(parent), Some(id), line)
                }
            };
            tree.follow(node, &obstacles);
        }
    }

    fn tell_site(
        &self,
        tree: &mut Tree<'a>,
        Place { mut parent, need, is_new }: Place,
        (site, this): (&'a Site<'a>, Option<Handle>),
        way: &Way,
        obstacles: &[&Obstacle],
    ) -> usize {
        let label =
            this.map_or_else(|| self.index.name(site.handler.this), |this| self.label(this));
        let is_library = self.is_library(site.code.span);
        let is_fire = matches!(self.graph.need(need), Need::Fire(..));
        let has_better_way = self.graph.distance_of(&way.requirement).is_none()
            && self.graph.distance(need).is_some();
        let is_minor =
            is_library && (self.graph.is_final(&way.requirement) || has_better_way && !is_fire);
        if is_library
            && this != self.graph.need(need).entity()
            // The top level is no link in a chain of entities.
            && ![this, self.graph.need(need).entity()].contains(&Some(Handle::WORLD))
            && let Some(text) = self.link(&label, self.graph.need(need))
        {
            let is_minor = way.requirement.is_ruled_out();
            let link = Line { is_minor, is_library: !is_fire, ..Line::new(text) };
            parent = tree.add(Some(parent), Some(need), link);
        }
        let runner =
            if site.run.this == site.handler.this { this } else { self.index.only(site.run.this) };
        let function = &self.schema().functions[site.run.function];
        let ran = runner.and_then(|runner| self.past.ran(function, runner, site.code.span));
        let interruptions = this.map_or(vec![], |this| self.interruptions(site, this, ran));
        let is_event =
            |one: &&Obstacle| matches!(one.kind, Kind::Trigger | Kind::State | Kind::Unsaid);
        let is_unhindered = !obstacles.is_empty() && obstacles.iter().all(is_event);
        let is_spent = obstacles.iter().any(|one| one.kind == Kind::Spent);
        let status = self.status(runner.map(|_| ran), obstacles);
        let line = Line {
            is_minor,
            is_pass_through: is_library
                && is_unhindered
                && this.is_some()
                && interruptions.is_empty(),
            is_finding: is_spent && tree.nodes[parent].repeats == 0,
            is_library,
            guards: of_kinds(obstacles, &[Kind::Guard])
                .iter()
                .map(|one| one.needs.clone())
                .collect(),
            is_repeat: ran.is_some() && !is_library && !is_new,
            run: Some((site.code.span, label.clone())),
            ..Line::new(format!("{} {status}", self.site_name(site, &label)))
        };
        let node = tree.add(Some(parent), Some(need), line);
        for text in interruptions {
            tree.add_under(node, Line::past(text, true));
        }
        if let Some(time) =
            this.filter(|_| !is_minor && !is_spent).and_then(|this| self.miss(site, this, ran))
        {
            tree.misses.push((node, site, time));
        }
        node
    }

    /// Tells what held back a site in the past, where that is not what holds it now.
    fn add_misses(&mut self, tree: &mut Tree<'a>) {
        let mut times = vec![];
        for (_, _, time) in &tree.misses {
            if times.len() < MOST_MISSES && !times.contains(time) {
                times.push(*time);
            }
        }
        if times.is_empty() {
            return;
        }
        let (_, mut snapshots) = replay(&self.session.history, self.session.console, &times);
        let mut told = FxHashSet::default();
        for (node, site, time) in std::mem::take(&mut tree.misses) {
            let snapshot = snapshots.iter_mut().find(|snapshot| snapshot.time == time);
            let held = snapshot.and_then(|snapshot| self.blocking_guard(site, snapshot));
            let Some((text, writes)) = held.filter(|held| told.insert(held.0.clone())) else {
                continue;
            };
            tree.nodes[node].line.is_pass_through = false;
            let guard = tree.add_under(node, Line::past(text, true));
            for text in writes {
                tree.add_under(guard, Line::past(text, true));
            }
        }
    }
}
