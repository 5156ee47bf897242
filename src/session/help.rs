//! `help`

use super::command::{Word, verbs};
use super::table::table;
use super::{Result, Session};
use crate::syntax::{Diagnostic, did_you_mean};

const INTRODUCTION: &str = "\
Type any Wire statement, expression or declaration, such as `fire gate.Open`, `gate.travel` or
`entity lamp: Relay { }`, or one of these. `help VERB` says more.";

impl Session<'_> {
    pub(super) fn help(&mut self, topic: Option<&Word>) -> Result {
        let Some(topic) = topic else { return self.reply(overview()) };
        let Some(verb) = verbs::find(&topic.text) else {
            let hint = did_you_mean(&topic.text, verbs::all().map(|verb| verb.word));
            let hint = hint
                .unwrap_or_else(|| "`help` lists them; `tickwire doc` describes classes".into());
            let message = format!("there is no command `{}`", topic.text);
            return Err(Diagnostic::error("usage", topic.span, message).hint(hint).into());
        };
        self.reply(format!("{}: {}\n{}", verb.usage, verb.summary, verb.details))
    }
}

fn overview() -> String {
    let rows = verbs::all().map(|verb| vec![verb.usage.into(), verb.summary.into()]);
    let mut rows = table(rows.collect()).into_iter();
    let mut text = INTRODUCTION.to_owned();
    for (heading, group) in verbs::GROUPS {
        text += &format!("\n\n{heading}");
        text.extend(rows.by_ref().take(group.len()).map(|row| format!("\n  {row}")));
    }
    text
}
