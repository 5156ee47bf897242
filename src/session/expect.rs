//! `expect`, for conditions, faults and the trace, and `verify`.

use super::{Result, Session, error_of, trace};
use crate::syntax::{Diagnostic, DiagnosticKind, Span};
use crate::value::{TypeId, Value};
use crate::verify;

/// How many of the latest lines a failed `expect trace` shows.
const LINES_SHOWN: usize = 5;

impl Session<'_> {
    pub(super) fn expect(&mut self, condition: Span) -> Result {
        let block = self.expression(condition)?;
        let probe = self.compile_either(&block, Some(TypeId::BOOL))?;
        self.reporter.recent = Default::default();
        let value = if probe.is_pure { Some(self.read(&probe)?) } else { self.run(&probe)? };
        if value == Some(Value::Bool(true)) {
            self.expect_contradicted(probe.function);
            return Ok(());
        }
        let text = trace::quote(&self.level().sources, condition);
        let hint = self.operands(&probe);
        Err(self.unmet(condition, format!("expected {text}, but it is false"), hint).into())
    }

    pub(super) fn expect_fault(&mut self, span: Span) -> Result {
        let part = self.wanted_text(span)?;
        let faults = std::mem::take(&mut self.reporter.recent).faults;
        let count: usize =
            faults.iter().filter(|fault| fault.0.contains(&part)).map(|fault| fault.1).sum();
        self.reporter.unclaimed_faults -= count;
        if count > 0 {
            return Ok(());
        }
        let others: Vec<_> = faults.keys().take(LINES_SHOWN).map(String::as_str).collect();
        let hint = match others.as_slice() {
            [] => "there has been none since the last `expect`".into(),
            _ => format!("those since the last `expect` are:\n{}", others.join("\n")),
        };
        Err(self.unmet(span, format!("expected a fault with \"{part}\""), Some(hint)).into())
    }

    pub(super) fn expect_trace(&mut self, span: Span) -> Result {
        let part = self.wanted_text(span)?;
        let recent = std::mem::take(&mut self.reporter.recent);
        if recent.lines.lines().any(|line| line.contains(&part)) {
            return Ok(());
        }
        let mut last: Vec<_> = recent.lines.lines().rev().take(LINES_SHOWN).collect();
        last.reverse();
        let hint = match last.as_slice() {
            _ if recent.has_gaps => {
                "the trace was off, or too long to keep, since the last `expect`".into()
            }
            [] => "nothing has been traced since the last `expect`".into(),
            _ => format!("the last lines since the last `expect` are:\n{}", last.join("\n")),
        };
        Err(self.unmet(span, format!("expected \"{part}\" in the trace"), Some(hint)).into())
    }

    /// The search starts from the load, whatever has been played since.
    pub(super) fn expect_verdict(&mut self, wanted: verify::Verdict) -> Result {
        let limits = self.world().limits().clone();
        let options = verify::Options::default();
        let task = verify::Task::new(self.level(), &limits, &[], &options);
        let report = task.run(&mut |_| self.console.is_interrupted());
        if report.verdict == wanted {
            return Ok(());
        }
        let message = format!("expected the verdict `{wanted}`, but it is `{}`", report.verdict);
        Err(error_of(DiagnosticKind::Unmet, "expect", self.at, message)
            .hint(report.to_string())
            .into())
    }

    fn wanted_text(&mut self, span: Span) -> Result<String> {
        Ok(self.evaluate(span, Some(TypeId::TEXT))?.to_string())
    }

    pub(super) fn unmet(&self, span: Span, message: String, hint: Option<String>) -> Diagnostic {
        let message = format!("{message} (at tick {})", self.world().now());
        Diagnostic { hint, ..error_of(DiagnosticKind::Unmet, "expect", span, message) }
    }
}
