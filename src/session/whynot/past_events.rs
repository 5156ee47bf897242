//! What in the history has worked against a need or a way.

use tickwire_vm::sort::SharedSort;

use super::Explainer;
use super::need::{Need, short};
use super::past::{Change, Changes, Execution, Snapshot, Time};
use super::site_path::{SitePath, Stage};
use crate::flow::Site;
use crate::program::{FnKind, KeyId, KeyRole};
use crate::runtime::Handle;
use crate::session::explain::{Bound, Env, Evaluator, Fact, compare};
use crate::session::trace;

/// How many of the writes that took a number the wrong way are told.
const MOST_CHANGES: usize = 6;

pub struct PastEvent {
    pub text: String,
    pub severity: Severity,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Severity {
    /// A change that a library made of its own accord.
    Routine,
    Change,
    /// Something was lost.
    Loss,
}

impl PastEvent {
    /// `severity` holds unless a library did it of its own accord, as it removes some entities at the start.
    fn new(severity: Severity, exec: &Execution, effect: String) -> Self {
        let severity = if exec.is_routine() { Severity::Routine } else { severity };
        Self { text: format!("{exec} {effect}"), severity }
    }
}

impl<'a> Explainer<'a, '_> {
    pub(super) fn past_events(&self, need: &Need) -> Vec<PastEvent> {
        let (past, schema, mut found) = (&self.past, self.schema(), vec![]);
        match *need {
            Need::Write(entity, key, Some(ref bound)) => {
                return self.adverse_writes(entity, key, bound);
            }
            Need::Enter(entity, state) if !self.is_in(entity, state) => {
                let path = &schema.states[state].path;
                if let Some(exec) = past.exits.get(&(entity.id(), path.clone())) {
                    let effect = format!("took {} out of {path}", self.label(entity));
                    found.push(PastEvent::new(Severity::Change, exec, effect));
                }
            }
            Need::Fire(entity, input, _) => {
                let (label, name) = (self.label(entity), &schema.inputs[input].name);
                let mut lost = |text| found.push(PastEvent { text, severity: Severity::Loss });
                let dropped = past.cancelled.get(name).into_iter().flat_map(|all| all.of(&label));
                if let Some((exec, due)) = dropped.flatten().max_by_key(|fire| fire.0.time) {
                    lost(format!("{exec} cancelled the {label}.{name} that was due at tick {due}"));
                }
                if let Some((tick, state)) = past.ignored.get(&(entity.id(), name.clone())) {
                    lost(format!(
                        "at tick {tick}, {label}.{name} was ignored: {label} was in {state}"
                    ));
                }
            }
            Need::Return(placed) => {
                if let Some(exec) = past.removals.get(&self.world.placed(placed).id()) {
                    let effect = format!("removed {}", self.index.name(placed.into()));
                    found.push(PastEvent::new(Severity::Loss, exec, effect));
                }
            }
            Need::Spawn(class) => {
                if let Some((name, exec)) = past.last_removed.get(&schema.classes[class].name) {
                    found.push(PastEvent::new(Severity::Change, exec, format!("removed {name}")));
                }
            }
            Need::Write(..) | Need::Enter(..) | Need::Leave(..) | Need::Emit(..) => {}
            Need::Call(..) | Need::Removal(_) | Need::Wiring(_) => {}
        }
        found
    }

    /// The write that last took a key out of a bound. For a number, each that took it further off.
    fn adverse_writes(&self, entity: Handle, key: KeyId, bound: &Bound) -> Vec<PastEvent> {
        let direction = bound.direction_from(&self.session.key_value(entity, key));
        let mut changes = self.changes_of(&self.past.changes, entity, key);
        changes.retain(|change| match direction {
            Some(direction) => compare(&change.old, &change.new) == Some(direction),
            None => bound.admits(&change.old) && !bound.admits(&change.new),
        });
        let count = if direction.is_some() { MOST_CHANGES } else { 1 };
        let latest = &changes[changes.len().saturating_sub(count)..];
        latest.iter().map(|one| self.change_event(one, entity, key)).collect()
    }

    /// The earliest first.
    fn changes_of(&self, all: &Changes<'a>, entity: Handle, key: KeyId) -> Vec<Change<'a>> {
        let changes = all.get(&(entity.id(), self.schema().keys[key].name.clone()));
        let mut changes: Vec<_> =
            changes.into_iter().flat_map(|changes| changes.values()).cloned().collect();
        changes.shared_sort_by_key(|change| change.exec.time);
        changes
    }

    fn change_event(&self, change: &Change, entity: Handle, key: KeyId) -> PastEvent {
        let name = trace::key_name(&self.session.entity_ref(entity), &self.schema().keys[key].name);
        let effect =
            format!("changed {name} from {} to {}", short(&change.old), short(&change.new));
        PastEvent::new(Severity::Change, &change.exec, effect)
    }

    /// What has ended a handler short of a site, since that last ran.
    pub(super) fn interruptions(
        &self,
        site: &Site,
        this: Handle,
        ran: Option<Time>,
    ) -> Vec<String> {
        let (function, mut found) = (site.handler.function, vec![]);
        let next = site.calls.first().map_or(site.code, |call| call.0).span;
        if let Some((wait, exec)) = self.past.ended_waits.get(&(this.id(), function))
            && wait.start < next.start
            && Some(exec.time) > ran
        {
            found.push(format!("{exec} ended it at {}", self.quote(*wait)));
        }
        let name = self.schema().functions[function].name.clone();
        if let Some((time, message)) = self.past.faults.get(&(self.label(this), name))
            && Some(*time) >= ran
        {
            found.push(format!("at tick {}, its handler faulted: {message}", time.tick));
        }
        found
    }

    /// The start of a run of its handler that has missed a site.
    pub(super) fn miss(&self, site: &Site, this: Handle, ran: Option<Time>) -> Option<Time> {
        let (handler, function) =
            ((this.id(), site.handler.function), &self.schema().functions[site.handler.function]);
        if self.is_library(function.span) && !matches!(function.kind, FnKind::Input(_)) {
            return None;
        }
        let last = self.past.starts.get(&handler).filter(|&&start| Some(start) > ran);
        self.past.idle_starts.get(&handler).or(last).copied()
    }

    /// The guard that held a site back at such a start, and the writes that had shut it. It is
    /// not told if it reads the same values now.
    pub(super) fn blocking_guard(
        &mut self,
        site: &Site<'a>,
        snapshot: &mut Snapshot<'a>,
    ) -> Option<(String, Vec<String>)> {
        let (level, frame) = (self.level, &snapshot.frame);
        let locals = snapshot.world.locals(&level.program, frame);
        let mut env = Env::new(frame.function, frame.this)
            .with_named(&level.bodies[frame.function.index()], &locals);
        env.roles = Some([frame.caller, frame.activator]);
        let eval =
            &mut Evaluator { level, world: &mut snapshot.world, fragments: &mut self.fragments };
        let path = SitePath::to(eval, env, site, None)?;
        let mut guards = path.stages.iter().map_while(|stage| match stage {
            Stage::Guard(_, formula) => Some(formula),
            Stage::Wait(..) => None,
        });
        let atoms = guards.find(|formula| formula.is_met() == Some(false))?.deciding(Some(false));
        let atom = atoms.into_iter().next()?;
        let mut facts = eval.facts(&atom.env, atom.test);
        facts.retain(|fact| match *fact {
            Fact::Key(_, key) => level.program.schema.keys[key].role != KeyRole::Spent,
            Fact::State(_) | Fact::Time => true,
            Fact::Existence(_) | Fact::Members(_) => false,
        });
        facts.truncate(MOST_CHANGES);
        let world = &snapshot.world;
        let is_same = |fact: &Fact| {
            let then = fact.value(level, world);
            then.is_some() && then == fact.value(level, self.world)
        };
        if facts.iter().all(is_same) {
            return None;
        }
        let values: Vec<_> =
            facts.iter().map(|fact| fact.describe("was", level, world, short)).collect();
        let this = world.entity_ref(&level.program, frame.this);
        let handler = super::handler_name(level, frame.function, this.label());
        let caller =
            world.role_ref(&level.program, frame.caller).filter(|_| frame.caller != frame.this);
        let from = caller.map_or(String::new(), |caller| format!(" from {caller}"));
        let (tick, test) = (snapshot.time.tick, self.quote(atom.shown.test.span));
        let text =
            format!("at tick {tick}, {handler}{from} was held by {test}: {}", values.join(", "));
        let write = |fact: &Fact| {
            let Fact::Key(entity, key) = *fact else { return None };
            let last = self.changes_of(&snapshot.changes, entity, key).pop()?;
            Some(self.change_event(&last, entity, key).text)
        };
        Some((text, facts.iter().filter_map(write).collect()))
    }
}
