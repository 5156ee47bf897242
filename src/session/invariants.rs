//! Tests the level's invariants after the load, each command and each tick.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::command::Word;
use super::contradiction::contradict;
use super::explain::result_of;
use super::probe::Probe;
use super::{Result, Session, error_of};
use crate::check::tree::{Body, ExprKind};
use crate::compile::Level;
use crate::program::{FnId, Property};
use crate::runtime::Handle;
use crate::syntax::{Diagnostic, DiagnosticKind, did_you_mean};
use crate::value::Value;

/// Those that have been broken, by name, since a `reload` makes their code anew.
#[derive(Default)]
pub struct Breaches(IndexMap<String, Breach, FxBuildHasher>);

#[derive(Default)]
struct Breach {
    /// Whether it was false when it was last tested.
    is_ongoing: bool,
    /// Whether an `expect` has claimed it since it last turned false.
    is_expected: bool,
    /// Whether it has turned false during the running command.
    is_new: bool,
}

impl Breaches {
    pub fn unexpected(&self) -> usize {
        self.0.values().filter(|breach| !breach.is_expected).count()
    }

    /// The names of those that the command has broken.
    pub fn end_command(&mut self) -> Vec<String> {
        let mut names = vec![];
        for (name, breach) in &mut self.0 {
            if std::mem::take(&mut breach.is_new) {
                names.push(name.clone());
            }
        }
        names
    }

    /// False if it has never been broken.
    fn expect(&mut self, name: &str) -> bool {
        let Some(breach) = self.0.get_mut(name) else { return false };
        breach.is_expected = true;
        true
    }
}

impl Session<'_> {
    /// The names of those that have been false at any time.
    pub(crate) fn broken_invariants(&self) -> impl Iterator<Item = &str> {
        self.breaches.0.keys().map(String::as_str)
    }

    pub(super) fn invariants(&self) -> &[Property] {
        &self.level().program.schema.invariants
    }

    /// Reports each that has turned false, once in a command. As in `verify`, one that faults is
    /// false, and the middle of a tick is not looked at.
    pub(super) fn test_invariants(&mut self) {
        if self.world().is_paused() || !self.world().exists(Handle::WORLD) {
            return;
        }
        for index in 0..self.invariants().len() {
            let function = self.invariants()[index].condition;
            let span = self.level().program.schema.functions[function].span;
            let roles = [Handle::WORLD, Handle::NONE, Handle::NONE];
            let probe = Probe { function, roles, args: vec![], span, is_pure: true };
            let value = self.history.query(probe.call());
            let name = &self.history.build().level.program.schema.invariants[index].name;
            if value == Ok(Value::Bool(true)) {
                if let Some(breach) = self.breaches.0.get_mut(name) {
                    breach.is_ongoing = false;
                }
                continue;
            }
            let breach = self.breaches.0.entry(name.clone()).or_default();
            if breach.is_ongoing {
                continue;
            }
            let is_reported = breach.is_new;
            *breach = Breach { is_ongoing: true, is_expected: false, is_new: true };
            if !is_reported {
                let message = format!(
                    "the invariant `{name}` is broken (at tick {})",
                    self.history.world().now()
                );
                let hint = value.err().or_else(|| self.operands(&probe));
                let error = error_of(DiagnosticKind::Invariant, "invariant", probe.span, message);
                let error = Diagnostic { hint, ..error };
                self.console.report(&self.history.build().level.sources, &[error]);
            }
        }
    }

    /// `expect broken NAME`
    pub(super) fn expect_broken(&mut self, name: &Word) -> Result {
        if self.breaches.expect(&name.text) {
            return Ok(());
        }
        let names = || self.invariants().iter().map(|invariant| invariant.name.as_str());
        if names().any(|known| known == name.text) {
            let message = format!("expected `{}` to be broken, but it has held", name.text);
            return Err(self.unmet(name.span, message, None).into());
        }
        let message = format!("the level has no invariant `{}`", name.text);
        let hint = did_you_mean(&name.text, names());
        Err(Diagnostic { hint, ..Diagnostic::error("unknown-name", name.span, message) }.into())
    }

    /// An `expect` that has passed claims each broken invariant that it contradicts.
    pub(super) fn expect_contradicted(&mut self, expectation: FnId) {
        let level = &self.history.build().level;
        let expected = &level.bodies[expectation.index()];
        for property in &level.program.schema.invariants {
            if self.breaches.0.contains_key(&property.name) && denies(level, expected, property) {
                self.breaches.expect(&property.name);
            }
        }
    }
}

/// Whether a condition cannot be true beside an invariant, by what that says or by its name.
fn denies(level: &Level, condition: &Body, invariant: &Property) -> bool {
    let whole = &level.bodies[invariant.condition.index()];
    // An instance's begins with a test of whether that is gone.
    let written = match result_of(whole).map(|test| &test.kind) {
        Some(ExprKind::Binary { right, .. }) if invariant.instance.is_some() => right,
        _ => &whole.code,
    };
    let is_named = matches!(result_of(condition).map(|test| &test.kind),
        Some(ExprKind::Unary { operand, .. })
            if matches!(operand.kind, ExprKind::Call { function, .. } if function == invariant.condition));
    is_named || contradict([&condition.code, written])
}
