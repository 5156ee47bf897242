//! Finds the `OnTick`s that may run out of their turn, since nothing could tell.

use rustc_hash::FxHashMap;

use super::reach::Functions;
use crate::id::enumerate;
use crate::program::{GROUP_REGISTERS, Group, OutputId, Pc, Program, VtableId};
use crate::value::ClassId;

/// `registers` says how many each function needs.
pub fn assign(program: &mut Program, functions: &Functions, registers: &[usize]) {
    let Program { sites, vtables, .. } = &*program;
    let function = |pc: Pc| sites[pc as usize].function;
    let reaches_others = |pc: Pc| functions.reach(function(pc)).others;

    // A `goto` may run any `OnExit` or `OnEnter` of its class, and the keys of `world` are flags.
    let mut is_ruled_out = vec![false; program.schema.classes.len()];
    is_ruled_out[ClassId::WORLD.index()] = true;
    for (id, vtable) in enumerate::<VtableId, _>(vtables) {
        let steps = [OutputId::ON_EXIT, OutputId::ON_ENTER].map(|it| program.reactions(id, it));
        is_ruled_out[vtable.class.index()] |=
            steps.into_iter().flatten().copied().any(reaches_others);
    }

    let mut numbers = FxHashMap::default();
    let groups = Vec::from_iter(vtables.iter().map(|vtable| {
        let pc = vtable.only_tick.filter(|_| !is_ruled_out[vtable.class.index()])?.pc;
        if reaches_others(pc) || registers[function(pc).index()] > GROUP_REGISTERS {
            return None;
        }
        let next = numbers.len() + 1;
        Group::new((*numbers.entry(pc).or_insert(next)).try_into().ok()?)
    }));
    for (vtable, group) in program.vtables.iter_mut().zip(groups) {
        if let Some(tick) = &mut vtable.only_tick {
            tick.group = group;
        }
    }
}
