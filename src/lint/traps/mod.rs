//! The lints for what a game does otherwise than a mapper would think. A library's attributes say
//! which classes and keys they are about.

mod button_fires_twice;
mod button_jams;
mod counter_never_fills;
mod crossed_doors;
mod door_stays_shut;
mod duplicate_entity;
mod flaws;
mod ignored_key;
mod killtarget_blocks_target;
mod light_styles;
mod lost_place;
mod manager_builtin_key;
mod manager_over_16;
mod manager_self_target;
mod manager_value;
mod master_not_multisource;
pub(super) mod missing_landmark;
mod multisource_never_fills;
mod multisource_stranger;
mod never_switched;
mod open_path;
mod skill_gap;
mod unknown_class;
mod wrong_class;

use super::senders::Senders;
use super::{Level, Wiring};
use crate::flow::Flow;
use crate::syntax::Diagnostic;

pub(super) fn check(level: Level, wiring: &Wiring, _: &Flow) -> Vec<Diagnostic> {
    if !level.is_game() {
        return vec![];
    }
    let lints = [
        button_fires_twice::check,
        button_jams::check,
        crossed_doors::check,
        door_stays_shut::check,
        duplicate_entity::check,
        ignored_key::check,
        killtarget_blocks_target::check,
        light_styles::check,
        lost_place::check,
        manager_builtin_key::check,
        manager_over_16::check,
        manager_self_target::check,
        manager_value::check,
        master_not_multisource::check,
        missing_landmark::check,
        multisource_stranger::check,
        open_path::check,
        skill_gap::check,
        unknown_class::check,
        wrong_class::check,
    ];
    let mut found: Vec<_> = lints.iter().flat_map(|lint| lint(level, wiring)).collect();
    let senders = Senders::new(level, wiring);
    found.extend(counter_never_fills::check(level, &senders));
    found.extend(flaws::check(level, &senders));
    found.extend(multisource_never_fills::check(level, wiring, &senders));
    found.extend(never_switched::check(level, wiring, &senders));
    found
}
