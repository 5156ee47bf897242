//! Completes the instructions that refer to other code, once all of it has its place.

use rustc_hash::FxHashMap;

use crate::program::{LikelyCondition, MAX_TAG, Op, Program, Tag, Topic, VtableId};
use crate::value::ClassId;

/// A fire and a store also get a guess at what they will meet, which the machine checks.
pub fn link(program: &mut Program, start: usize) {
    // A command's stores are too few to be worth it.
    let conditions = if start == 0 { packed_conditions(program) } else { FxHashMap::default() };
    for pc in start..program.code.len() {
        let mut op = program.code[pc];
        match &mut op {
            // A call names its function until now.
            Op::Call { to, .. } | Op::CallWorld { to, .. } | Op::CallOn { to, .. } => {
                *to = program.entries[*to as usize];
            }
            Op::FireAt { input, likely, to, .. } => {
                let first = program.vtables[program.layouts[likely.index()].root].leaf;
                let handler = program.handler(first, *input);
                (*likely, *to) = handler.map_or((VtableId(u32::MAX), 0), |to| (first, to));
            }
            &mut Op::WakeOwn { topic } => {
                let schema = &program.schema;
                let class = schema.functions[program.sites[pc].function].class;
                let found = std::iter::successors(Some(class), |&it| schema.classes[it].base)
                    .find_map(|class| conditions.get(&(class, topic)));
                op = found.map_or(op, |&likely| Op::WakeLikelyOwn { likely });
            }
            &mut Op::WakeWorld { topic } => {
                let found = conditions.get(&(ClassId::WORLD, topic));
                op = found.map_or(op, |&likely| Op::WakeLikelyWorld { likely });
            }
            _ => {}
        }
        program.code[pc] = op;
    }
}

/// A condition that compares each key, by the class whose key it is. It gives out the tags.
fn packed_conditions(program: &mut Program) -> FxHashMap<(ClassId, Topic), LikelyCondition> {
    let (mut conditions, mut next) = (FxHashMap::default(), Tag::MIN);
    for (pc, op) in (1..).zip(&program.code) {
        if !matches!(op, Op::Watch | Op::Until { .. } | Op::UntilWithin { .. }) {
            continue;
        }
        let site = program.sites[pc as usize - 1];
        let (own, test) = (program.schema.functions[site.function].class, site.test as usize);
        let mut needs_tag = false;
        for (likely, is_flag) in LikelyCondition::of(&program.tests[test], next, pc) {
            if is_flag || next.get() <= MAX_TAG {
                let class = if is_flag { ClassId::WORLD } else { own };
                conditions.entry((class, likely.topic())).or_insert(likely);
                needs_tag = !is_flag;
            }
        }
        if needs_tag {
            (program.tests[test].tag, next) = (Some(next), next.saturating_add(1));
        }
    }
    conditions
}
