//! `solve`: whether the level can still be won from here, and how.

use super::{Result, Session};
use crate::syntax::{Diagnostic, Span};
use crate::verify::{self, Options, Task};

impl Session<'_> {
    pub(super) fn solve(&mut self, goal: Option<Span>) -> Result {
        let refusal =
            |message: &str, hint: &str| Diagnostic::error("usage", self.at, message).hint(hint);
        if self.is_paused() {
            return Err(refusal(
                "a search cannot start in the middle of a tick",
                "`continue` first",
            )
            .into());
        } else if goal.is_none() && self.level().program.schema.goals.is_empty() {
            return Err(refusal(
                "this level has no goal",
                "give one, as in `solve gate in Opened`",
            )
            .into());
        }
        let (limits, options) = (self.world().limits().clone(), Options::default());
        let text = goal.map(|goal| self.text(goal).to_owned());
        let given = text.map(|text| verify::goal(self.history.level_mut(), &text, &limits));
        let given = Vec::from_iter(given.transpose().map_err(super::CommandError)?);
        let task = Task::new(self.level(), &limits, &given, &options);
        let outlooks = task.solve(self.world(), &mut |_| self.console.is_interrupted());
        self.reply(String::from_iter(outlooks.iter().map(ToString::to_string)).trim_end())
    }
}
