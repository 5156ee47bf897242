//! The lints for what a game does otherwise than a mapper would think. A library's attributes say
//! which classes and keys they are about.

mod button_fires_twice;
mod button_jams;
mod door_stays_shut;
mod ignored_key;
mod killtarget_blocks_target;
mod manager_builtin_key;
mod manager_over_16;
mod manager_self_target;
mod manager_value;
mod master_not_multisource;
mod multisource_stranger;
mod skill_gap;
mod unknown_class;

use super::{Level, Wiring};
use crate::flow::Flow;
use crate::syntax::Diagnostic;

pub(super) fn check(level: Level, wiring: &Wiring, _: &Flow) -> Vec<Diagnostic> {
    let lints = [
        button_fires_twice::check,
        button_jams::check,
        door_stays_shut::check,
        ignored_key::check,
        killtarget_blocks_target::check,
        manager_builtin_key::check,
        manager_over_16::check,
        manager_self_target::check,
        manager_value::check,
        master_not_multisource::check,
        multisource_stranger::check,
        skill_gap::check,
        unknown_class::check,
    ];
    lints.iter().filter(|_| level.is_game()).flat_map(|lint| lint(level, wiring)).collect()
}
