//! What host functions give when no game is there, as the command `answer` has fixed it.

use std::collections::VecDeque;

use crate::value::Value;

#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    /// By name, so that it outlasts a reload.
    pub host: String,
    /// Without any, it is for all arguments.
    pub args: Option<Vec<Value>>,
    /// Each call takes the first, but for the last, which stays. `None` runs the default body.
    pub results: VecDeque<Option<Value>>,
}

#[derive(Clone, Debug, Default)]
pub struct Answers(Vec<Answer>);

impl Answers {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn fix(&mut self, answer: Answer) {
        let is_replaced = |old: &Answer| {
            old.host == answer.host && (answer.args.is_none() || old.args == answer.args)
        };
        self.0.retain(|old| !is_replaced(old));
        self.0.push(answer);
    }

    /// A condition gets the result that stays, since how often it is tested is the VM's own business.
    pub fn take(&mut self, host: &str, args: &[Value], is_test: bool) -> Option<Option<Value>> {
        let fits = |answer: &&mut Answer| {
            answer.host == host && answer.args.as_ref().is_none_or(|own| own == args)
        };
        let results = &mut self.0.iter_mut().rfind(fits)?.results;
        if is_test || results.len() == 1 { results.back().cloned() } else { results.pop_front() }
    }
}
