//! `unreachable-state`: a state that is not entered first, and to which no `goto` leads but from
//! other such states. Only the outermost one is reported.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Context;
use crate::flow::Effect;
use crate::program::StateId;
use crate::syntax::Diagnostic;

pub(super) fn check(Context { level, flow, .. }: Context, found: &mut Vec<Diagnostic>) {
    let schema = level.schema;
    // From each state, or from anywhere, the states that are named to be entered.
    let mut gotos: FxHashMap<Option<StateId>, Vec<StateId>> = FxHashMap::default();
    for site in flow.sites() {
        if let Effect::Goto(state) = site.effect {
            gotos.entry(schema.functions[site.run.function].state).or_default().push(state);
        }
    }
    let mut first_inner: FxHashMap<StateId, Vec<StateId>> = FxHashMap::default();
    let mut seen = FxHashSet::default();
    for (id, state) in crate::id::enumerate::<StateId, _>(&schema.states) {
        if let Some(parent) = state.parent.filter(|&parent| seen.insert((parent, state.class))) {
            first_inner.entry(parent).or_default().push(id);
        }
    }

    let mut pending = gotos.remove(&None).unwrap_or_default();
    pending.extend(schema.classes.iter().filter_map(|class| class.states.first()));
    let mut reached = vec![false; schema.states.len()];
    while let Some(state) = pending.pop() {
        pending.extend(first_inner.remove(&state).unwrap_or_default());
        for entered in schema.enclosing(Some(state)) {
            reached[entered.index()] = true;
            pending.extend(gotos.remove(&Some(entered)).unwrap_or_default());
        }
    }

    let in_use = level.classes_in_use(flow);
    for (state, &is_reached) in schema.states.iter().zip(&reached) {
        let is_outermost = state.parent.is_none_or(|parent| reached[parent.index()]);
        let Some(at) = state.about.span.filter(|&at| !level.is_library(at)) else { continue };
        if !is_reached && is_outermost && in_use.contains(&state.class) {
            let message = format!("nothing reaches the state `{}`", state.path);
            let hint = "the first state listed is entered first, and any other needs a `goto`";
            found.push(Diagnostic::warning("unreachable-state", at, message).hint(hint));
        }
    }
}
