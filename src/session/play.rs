//! Letting time pass: `tick`, `until`, `step` and `continue`.

use super::Request;
use super::faults::FaultyTicks;
use super::history::{History, Listener, Move};
use super::probe::{Probe, Scope};
use super::report::Reporter;
use super::stops::Stops;
use super::{CommandError, Console, Result, Session, error_of, trace};
use crate::check::counted;
use crate::compile::Level;
use crate::program::Pc;
use crate::runtime::{Event, Outcome, World};
use crate::syntax::{Diagnostic, DiagnosticKind, Span};
use crate::value::{TypeId, Value};

/// How long a run goes on if nobody has said how long.
const DEFAULT_TICKS: i64 = 100_000;

/// How far a command lets time pass.
#[derive(Clone)]
pub struct Plan {
    last_tick: i64,
    goal: Goal,
}

#[derive(Clone)]
enum Goal {
    /// Just the last tick.
    Time,
    Condition {
        probe: Probe,
        ticks: i64,
    },
    /// Nothing is pending.
    Rest,
    /// This many more events.
    Events,
    /// The end of the recording.
    Tape,
}

/// Watches a run that is happening for the first time.
struct LiveListener<'a> {
    other: Option<&'a mut dyn Listener>,
    reporter: &'a mut Reporter,
    console: &'a mut dyn Console,
    /// `None` while they are not in force.
    stops: Option<&'a mut Stops>,
    ends_at_rest: bool,
}

impl Listener for LiveListener<'_> {
    fn is_tracing(&self) -> bool {
        self.reporter.is_tracing() || self.other.is_some() || self.stops.is_some()
    }

    fn event(&mut self, level: &Level, event: &Event) {
        if let Some(other) = &mut self.other {
            other.event(level, event);
        }
        self.reporter.event(self.console, &level.sources, event);
        if let Some(stops) = &mut self.stops {
            stops.event(event);
        }
    }

    fn instruction(&mut self, level: &Level, world: &World, pc: Pc) -> bool {
        if let Some(other) = &mut self.other {
            other.instruction(level, world, pc);
        }
        self.stops.as_mut().is_some_and(|stops| stops.instruction(level, world, pc))
    }

    fn should_stop(&mut self, world: &World) -> bool {
        self.ends_at_rest && world.is_idle()
            || self.reporter.faulty_ticks.should_give_up(world)
            || self.console.is_interrupted()
    }
}

impl Session<'_> {
    pub(super) fn tick(&mut self, amount: Option<Span>) -> Result {
        let ticks = amount.map_or(Ok(1), |amount| self.ticks(amount))?;
        self.pass(ticks)
    }

    pub(super) fn pass(&mut self, ticks: i64) -> Result {
        self.follow(self.plan_for(ticks, Goal::Time))
    }

    pub(super) fn until(&mut self, condition: Span, within: Option<Span>) -> Result {
        let probe = self.probe(condition, Some(TypeId::BOOL), Scope::World)?;
        let ticks = within.map_or(Ok(DEFAULT_TICKS), |limit| self.ticks(limit))?;
        self.follow(self.plan_for(ticks, Goal::Condition { probe, ticks }))
    }

    pub(super) fn step(&mut self, count: usize) -> Result {
        let plan = self.plan.take();
        self.stops.events_left = Some(count);
        self.reporter.is_stepping = true;
        let result = if count > 0 {
            self.follow(self.plan_for(DEFAULT_TICKS, Goal::Events))
        } else {
            Ok(())
        };
        self.stops.events_left = None;
        self.reporter.is_stepping = false;
        self.plan = plan.filter(|plan| plan.last_tick >= self.world().now());
        result
    }

    pub(super) fn go_on(&mut self) -> Result {
        match self.plan.take() {
            Some(plan) => self.follow(plan),
            None if self.has_tape_left() => self.play_tape(),
            None => self.follow(self.plan_for(DEFAULT_TICKS, Goal::Rest)),
        }
    }

    pub(super) fn play_tape(&mut self) -> Result {
        self.follow(self.plan_for(i64::MAX, Goal::Tape))
    }

    #[cfg(feature = "cli")]
    pub(super) fn run_to_next_stop(&mut self) -> Result {
        self.follow(self.plan_for(DEFAULT_TICKS, Goal::Events))
    }

    fn plan_for(&self, ticks: i64, goal: Goal) -> Plan {
        Plan { last_tick: self.world().now().saturating_add(ticks), goal }
    }

    /// Makes a command's move, and gives its value. The stops are not in force at a stop.
    pub(super) fn command(&mut self, action: Move) -> Result<Option<Value>> {
        self.leave_tape();
        if self.world().is_paused() {
            let answer = self.perform_with(action, false).1;
            self.refresh_stops();
            return Ok(answer);
        }
        let (outcome, answer) = self.perform(action);
        let has_stopped = self.finish(outcome)?;
        self.test_invariants();
        self.plan = has_stopped.then(|| self.plan_for(0, Goal::Time));
        Ok(answer)
    }

    pub(super) fn perform(&mut self, action: Move) -> (Outcome, Option<Value>) {
        self.perform_with(action, self.stops.is_any())
    }

    pub(super) fn perform_with(
        &mut self,
        action: Move,
        may_stop: bool,
    ) -> (Outcome, Option<Value>) {
        let (history, mut live) = self.live(may_stop);
        let done = history.perform(action, &mut live);
        self.reporter.folder.flush(self.console);
        done
    }

    fn live(&mut self, may_stop: bool) -> (&mut History, LiveListener<'_>) {
        let Self { history, reporter, console, listener, stops, .. } = self;
        reporter.recent.has_gaps |= !reporter.is_tracing();
        let (other, stops) = (listener.as_deref_mut().map(|it| it as _), may_stop.then_some(stops));
        (history, LiveListener { other, reporter, console: *console, stops, ends_at_rest: false })
    }

    /// Goes on through the pauses at which no stop holds, and through the fires that host functions
    /// have queued. True if a stop holds.
    pub(super) fn finish(&mut self, mut outcome: Outcome) -> Result<bool> {
        while !self.has_stopped()? {
            if outcome == Outcome::Paused {
                outcome = self.perform(Move::Resume).0;
                continue;
            }
            match self.history.next_queued() {
                Some(Ok(fire)) => outcome = self.perform(Move::Fire(fire)).0,
                Some(Err(fault)) => {
                    self.reporter.event(self.console, &self.history.build().level.sources, &fault)
                }
                None => return Ok(false),
            }
        }
        Ok(true)
    }

    /// True if a stop holds.
    pub(super) fn send_queued(&mut self) -> bool {
        self.history.hosting.has_queued()
            && !self.is_paused()
            && matches!(self.finish(Outcome::Done), Ok(true))
    }

    fn follow(&mut self, plan: Plan) -> Result {
        self.plan = None;
        self.rejoin_tape();
        let is_open_ended = matches!(plan.goal, Goal::Rest | Goal::Events);
        self.reporter.faulty_ticks = FaultyTicks::new(is_open_ended);
        loop {
            if self.send_queued() {
                self.plan = Some(plan);
                return Ok(());
            }
            self.test_invariants();
            let action = if self.world().is_paused() {
                Some(Move::Resume)
            } else if self.is_cue_due() {
                let build = self.history.build_number();
                if self.play_cue()? {
                    self.plan = Some(plan);
                    return Ok(());
                }
                if build != self.history.build_number()
                    && matches!(plan.goal, Goal::Condition { .. })
                {
                    let message =
                        format!("the game reloads at tick {}; ask again to go on", self.now());
                    return Err(self.error("until", message).into());
                }
                continue;
            } else if self.has_ended(&plan)? {
                return Ok(());
            } else if self.attached.is_some() && !self.has_tape_left() {
                let asked = self.ask(&Request::Tick);
                if !self.console.is_interrupted() {
                    asked?;
                }
                continue;
            } else {
                self.stops.is_any().then_some(Move::Tick)
            };
            let Some(action) = action else {
                self.advance(&plan);
                continue;
            };
            let (outcome, _) = self.perform(action);
            if self.finish(outcome)? {
                self.plan = Some(plan);
                return Ok(());
            }
        }
    }

    fn advance(&mut self, plan: &Plan) {
        let is_tested =
            matches!(plan.goal, Goal::Condition { .. }) || !self.invariants().is_empty();
        let to = if is_tested { self.world().now() + 1 } else { plan.last_tick };
        let to = self.next_tick_on_tape().map_or(to, |next| next.min(to));
        let (history, mut live) = self.live(false);
        live.ends_at_rest = matches!(plan.goal, Goal::Rest);
        history.advance(to, &mut live);
        self.reporter.folder.flush(self.console);
    }

    /// Asked between ticks. It is an error if the plan has failed.
    fn has_ended(&mut self, plan: &Plan) -> Result<bool> {
        let (now, has_tape_left) = (self.world().now(), self.has_tape_left());
        let is_idle = self.world().is_idle() && !has_tape_left && self.attached.is_none();
        let is_late = now >= plan.last_tick;
        let is_met = match &plan.goal {
            Goal::Time => is_late,
            Goal::Condition { probe, .. } => self.read(probe)? == Value::Bool(true),
            Goal::Rest | Goal::Events => is_idle,
            Goal::Tape => !has_tape_left,
        };
        match &plan.goal {
            Goal::Events if is_met => self.reply("nothing is pending")?,
            Goal::Rest if is_met && self.settings().is_prompt => {
                self.reply("nothing is pending")?
            }
            _ if is_met => {}
            _ if self.console.is_interrupted() => {
                self.console.note(&format!("stopped at tick {now}"))
            }
            _ if self.reporter.faulty_ticks.should_give_up(self.world()) => {
                // The faults are the error, and they have been explained.
                self.console
                    .note(&format!("gave up at tick {now}, since tick after tick has faults"));
                return Err(CommandError(vec![]));
            }
            _ if !is_late => return Ok(false),
            Goal::Condition { probe, ticks } => return Err(self.never_held(probe, *ticks).into()),
            Goal::Time | Goal::Rest | Goal::Events | Goal::Tape => self.console.note(&format!(
"stopped after {DEFAULT_TICKS} ticks, and the level is still busy; `tick N` runs longer"
            )),
        }
        Ok(true)
    }

    fn never_held(&mut self, probe: &Probe, ticks: i64) -> Diagnostic {
        let condition = trace::quote(&self.level().sources, probe.span);
        let message =
            format!("{condition} is still false after {}", counted(ticks as usize, "tick"));
        let error = error_of(DiagnosticKind::Unmet, "until", probe.span, message);
        Diagnostic { hint: self.operands(probe), ..error }
    }

    /// Runs until nothing is pending, or says why it ends sooner.
    pub fn run_to_rest(&mut self) {
        // It fails only by giving up, after faults that are in the record already.
        _ = self.follow(self.plan_for(DEFAULT_TICKS, Goal::Rest));
    }
}
