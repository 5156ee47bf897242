//! Completes the instructions that refer to other code, once all of it has its place.

use rustc_hash::FxHashMap;

use crate::program::{LikelyCondition, Op, Pc, Program, Topic, VtableId};
use crate::value::ClassId;

/// A fire and a store also get a guess at what they will meet, which the machine checks.
pub fn link(program: &mut Program, start: usize) {
    let conditions = packed_conditions(program, start);
    for pc in start.max(Op::PRELUDE.len())..program.code.len() {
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

/// A condition that compares each key, by the class whose key it is.
fn packed_conditions(
    program: &Program,
    start: usize,
) -> FxHashMap<(ClassId, Topic), LikelyCondition> {
    let mut conditions = FxHashMap::default();
    for (pc, op) in (start as Pc + 1..).zip(&program.code[start..]) {
        if let Op::Watch | Op::Until { .. } | Op::UntilWithin { .. } = op {
            let own = program.schema.functions[program.sites[pc as usize - 1].function].class;
            for (likely, is_flag) in LikelyCondition::of(program.test_before(pc), pc) {
                let class = if is_flag { ClassId::WORLD } else { own };
                conditions.entry((class, likely.topic())).or_insert(likely);
            }
        }
    }
    conditions
}
