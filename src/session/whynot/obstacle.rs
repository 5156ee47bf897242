//! Why one piece of code has not run on one entity: a wait, a guard, a state, or no cause at all.

use super::reach::Run;
use super::sites::Site;
use super::{Inquiry, Need};
use crate::check::tree::{Expr, ExprKind};
use crate::program::{Builtin, FnKind, InputId, KeyRole, OutputId, Purpose};
use crate::runtime::{Handle, PendingKind};
use crate::session::explain::Clause;
use crate::session::probe::Probe;
use crate::session::trace;
use crate::value::Value;

/// How many of the values behind a guard are shown.
const MOST_FACTS: usize = 6;

pub struct Obstacle {
    pub text: String,
    /// What would have to happen first.
    pub needs: Vec<Need>,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// The code's handler has never begun.
    NoCause,
    /// A library's guard that only the entity's own keys decide.
    Setting,
    Other,
}

impl Obstacle {
    pub fn new(text: String, needs: Vec<Need>) -> Self {
        Self { text, needs, kind: Kind::Other }
    }
}

impl<'a> Inquiry<'a, '_> {
    pub(super) fn obstacle(&mut self, site: &Site<'a>, run: Run) -> Obstacle {
        if let Some(waiting) = self.waiting(site, run) {
            return waiting;
        }
        let function = &self.schema().functions[run.function];
        let ran = self.past.ran(function, run.this, Some(site.code.span));
        let has_begun = self.past.ran(function, run.this, None).is_some();
        let is_current = function.state.is_none_or(|state| self.is_in(run.this, state));
        if let Some(tick) = ran {
            let spent = if site.guards.iter().any(|guard| self.is_spent(run, *guard)) {
                ", and is spent"
            } else {
                ""
            };
            return Obstacle::new(format!("last ran at tick {tick}{spent}"), vec![]);
        }
        if !has_begun {
            let (cause, needs) = self.no_cause(run);
            return Obstacle { text: format!("has not run: {cause}"), needs, kind: Kind::NoCause };
        }
        let unmet = self.unmet(run, &site.guards);
        if unmet.is_empty() {
            let guards: Vec<_> =
                site.guards.iter().map(|guard| self.quote(guard.test.span)).collect();
            let text = match guards.is_empty() {
                true => "was not reached: its handler ended first".into(),
                false => {
                    format!("was held by {}, which would let it pass now", guards.join(" or "))
                }
            };
            return Obstacle::new(text, vec![]);
        }
        let held = self.held(run, &unmet);
        let paused = if is_current && self.session.is_paused(run.this) {
            self.paused(run.this)
        } else {
            String::new()
        };
        let text = format!("{} held: {}{paused}", if is_current { "is" } else { "was" }, held.text);
        Obstacle { text, ..held }
    }

    /// The handler stands at a wait before the code.
    fn waiting(&mut self, site: &Site, run: Run) -> Option<Obstacle> {
        let program = &self.session.level().program;
        let (pending, wait) = self.pending.iter().find_map(|pending| {
            let wait = program.site(pending.pc?)?;
            let is_wait =
                matches!(pending.kind, PendingKind::Wait | PendingKind::Until | PendingKind::Every);
            let is_before = wait.function == run.function && wait.span.start < site.code.span.start;
            (is_wait && is_before && pending.owner == run.this).then_some((pending, wait.span))
        })?;
        let mut condition = None;
        self.bodies[run.function.index()].code.walk(&mut |part: &'a Expr| match &part.kind {
            ExprKind::WaitUntil { condition: test, .. } if part.span == wait => {
                condition = Some(&**test)
            }
            _ => {}
        });
        let due = pending.left.map(|left| self.session.world().now.saturating_add(left));
        if self.session.is_paused(run.this) {
            let needs =
                vec![Need::Write(run.this, Builtin::Paused.key(), Some(Value::Bool(false)))];
            return Some(Obstacle::new(
                format!("waits at {}{}", self.quote(wait), self.paused(run.this)),
                needs,
            ));
        }
        let Some(test) = condition else {
            return Some(Obstacle::new(format!("waits until tick {}", due?), vec![]));
        };
        let unmet = self.unmet(run, &[Clause { test, wanted: true }]);
        let needs: Vec<_> = unmet.iter().flat_map(|&clause| self.needs(run, clause)).collect();
        let limit = due.map_or(String::new(), |due| format!(", or until tick {due}"));
        let facts = self.facts(&needs).map_or(String::new(), |facts| format!(": {facts}"));
        Some(Obstacle::new(format!("waits until {}{limit}{facts}", self.quote(test.span)), needs))
    }

    fn paused(&self, entity: Handle) -> String {
        format!(", and {} is paused", self.session.label(entity))
    }

    /// The parts of some guards that are not met now, or else those that only a run could test.
    pub(super) fn unmet<'c>(&mut self, run: Run, guards: &[Clause<'c>]) -> Vec<Clause<'c>> {
        let scope = self.scope(run);
        let (mut unmet, mut unknown) = (vec![], vec![]);
        for &guard in guards {
            if self.session.is_met(&scope, guard) == Some(true) {
                continue;
            }
            for part in guard.parts() {
                match self.session.is_met(&scope, part) {
                    Some(true) => {}
                    Some(false) => unmet.push(part),
                    None => unknown.push(part),
                }
            }
        }
        if unmet.is_empty() { unknown } else { unmet }
    }

    pub(super) fn is_held(&mut self, run: Run, site: &Site) -> bool {
        let scope = self.scope(run);
        site.guards.iter().any(|&guard| self.session.is_met(&scope, guard) == Some(false))
    }

    fn scope(&self, run: Run) -> Probe {
        let function = &self.schema().functions[run.function];
        let is_pure = matches!(function.kind, FnKind::Command | FnKind::Condition);
        Probe {
            function: run.function,
            roles: [run.this; 3],
            args: vec![],
            span: function.span,
            is_pure,
        }
    }

    fn is_spent(&mut self, run: Run, guard: Clause) -> bool {
        let mut counts = false;
        guard.test.walk(&mut |part| {
            counts |= matches!(part.kind, ExprKind::Key { key, .. } if self.schema().keys[key].role == KeyRole::Spent);
        });
        counts && self.session.is_met(&self.scope(run), guard) == Some(false)
    }

    /// Says which clauses fail and what their keys are, and gives what would change that.
    fn held(&mut self, run: Run, unmet: &[Clause]) -> Obstacle {
        let needs: Vec<_> = unmet.iter().flat_map(|&clause| self.needs(run, clause)).collect();
        let text = self.claims(unmet, &needs);
        // A call or a library reads many keys, and following them all would bury the answer.
        let is_plain = |clause: &&Clause| {
            let is_call =
                matches!(clause.test.kind, ExprKind::Call { .. } | ExprKind::Method { .. });
            !is_call
                && (!self.is_library(clause.test.span)
                    || matches!(clause.test.kind, ExprKind::InState { .. }))
        };
        let plain = unmet.iter().filter(is_plain).flat_map(|&clause| self.needs(run, clause));
        let needs: Vec<_> = plain.chain(needs.iter().flat_map(|need| self.masters(need))).collect();
        let is_setting =
            needs.is_empty() && unmet.iter().all(|clause| self.is_library(clause.test.span));
        Obstacle { text, needs, kind: if is_setting { Kind::Setting } else { Kind::Other } }
    }

    /// A guard that reads a `@master` key waits for that entity to be fired.
    fn masters(&self, need: &Need) -> Vec<Need> {
        match *need {
            Need::Write(entity, key, _)
                if self.schema().keys[key].attributes.has(Purpose::Master) =>
            {
                let masters = self.session.entities_in(&self.session.key_value(entity, key));
                masters.into_iter().map(|master| Need::Fire(master, InputId::USE)).collect()
            }
            _ => vec![],
        }
    }

    /// That some clauses fail, with the values behind them unless that says it all.
    pub(super) fn claims(&self, unmet: &[Clause], needs: &[Need]) -> String {
        let claim =
            |clause: &Clause| format!("{} is {}", self.quote(clause.test.span), !clause.wanted);
        let claims = unmet.iter().map(claim).collect::<Vec<_>>().join(", ");
        let facts = self.facts(needs).filter(|facts| claims.replace('`', "") != *facts);
        facts.map_or(claims.clone(), |facts| format!("{claims} ({facts})"))
    }

    /// What the keys and states of some needs are now.
    fn facts(&self, needs: &[Need]) -> Option<String> {
        let session = &*self.session;
        let fact = |need: &Need| match *need {
            Need::Write(entity, key, _) if self.schema().keys[key].role != KeyRole::Spent => {
                let name =
                    trace::key_name(&session.entity_ref(entity), &self.schema().keys[key].name);
                Some(format!(
                    "{name} is {}",
                    trace::clip(trace::brief(&session.key_value(entity, key)), 60)
                ))
            }
            Need::Enter(entity, _) | Need::Leave(entity, _) => Some(self.state(entity)),
            _ => None,
        };
        let mut facts: Vec<String> = vec![];
        for fact in needs.iter().filter_map(fact) {
            facts.extend((!facts.contains(&fact) && facts.len() < MOST_FACTS).then_some(fact));
        }
        (!facts.is_empty()).then(|| facts.join(", "))
    }

    fn state(&self, entity: Handle) -> String {
        format!("{} is in {}", self.session.label(entity), self.session.state_of(entity))
    }

    /// Why a function has never begun.
    fn no_cause(&mut self, run: Run) -> (String, Vec<Need>) {
        let (function, this) = (&self.schema().functions[run.function], run.this);
        let label = self.session.label(this);
        match (function.kind, function.state) {
            (_, Some(state)) if !self.is_in(this, state) => {
                (self.state(this), vec![Need::Enter(this, state)])
            }
            (FnKind::Reaction(OutputId::ON_EXIT), Some(state)) => {
                (format!("{} still", self.state(this)), vec![Need::Leave(this, state)])
            }
            (FnKind::Reaction(OutputId::ON_TICK), _) if self.session.is_paused(this) => {
                (format!("{label} is paused"), vec![])
            }
            (FnKind::Reaction(OutputId::ON_TICK), _) => {
                ("no tick has passed for it".into(), vec![])
            }
            (FnKind::Reaction(output), _) => self.not_emitted(run, output),
            (FnKind::Input(input), _) => {
                let need = Need::Fire(this, input);
                (self.heading(&need), vec![need])
            }
            (FnKind::Plain, _) => {
                ("nothing has called it".into(), vec![Need::Call(this, run.function)])
            }
            _ => ("nothing has set it off".into(), vec![]),
        }
    }

    fn not_emitted(&self, run: Run, output: OutputId) -> (String, Vec<Need>) {
        let listener = self.sites.iter().find_map(|site| match &site.code.kind {
            ExprKind::Listen { source, reaction }
                if self.schema().reactions[*reaction].function == run.function =>
            {
                Some(
                    self.entities(Run { function: site.function, ..run }, source)
                        .unwrap_or_default(),
                )
            }
            _ => None,
        });
        let sources = listener.unwrap_or_else(|| vec![run.this]);
        let Some(&first) = sources.first() else {
            return ("it listens to no entity".into(), vec![]);
        };
        if output == OutputId::ON_REMOVE {
            let text = format!("{} has not been removed", self.session.label(first));
            return (text, sources.into_iter().map(Need::Removal).collect());
        }
        let needs: Vec<_> = sources.into_iter().map(|source| Need::Emit(source, output)).collect();
        (self.heading(&needs[0]), needs)
    }

    /// If the input is an action: that a player can perform it, or what keeps them from it.
    pub(super) fn player_way(&mut self, entity: Handle, input: InputId) -> Option<Obstacle> {
        let choices = self.session.world().choices(&self.session.level().program, entity);
        let guard = choices.iter().find(|choice| choice.input == input)?.action.guard;
        let command = format!("`do {}`", self.session.action_name(entity, input));
        let code = guard
            .map(|guard| (Run { function: guard, this: entity }, &self.bodies[guard.index()].code));
        let Some((run, Expr { kind: ExprKind::Return(Some(test)), .. })) = code else {
            return Some(Obstacle::new(format!("a player can {command}"), vec![]));
        };
        let guard = Clause { test, wanted: true };
        if self.session.is_met(&self.scope(run), guard) != Some(false) {
            return Some(Obstacle::new(format!("a player can {command}"), vec![]));
        }
        let unmet = self.unmet(run, &[guard]);
        let held = self.held(run, &unmet);
        Some(Obstacle { text: format!("a player cannot {command}: {}", held.text), ..held })
    }
}
