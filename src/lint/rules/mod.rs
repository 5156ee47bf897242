//! The lints. Each is one file, and its doc comment says what it reports.

mod button_fires_twice;
mod button_jams;
mod counter_never_fills;
mod crossed_doors;
pub mod dangling;
mod door_stays_shut;
mod duplicate_entity;
mod flaws;
mod ignored_key;
mod impossible_state;
mod killtarget_blocks_target;
mod light_styles;
mod lost_place;
mod manager_builtin_key;
mod manager_over_16;
mod manager_self_target;
mod manager_value;
mod master_not_multisource;
pub mod missing_landmark;
mod multisource_never_fills;
mod multisource_stranger;
mod never_fired;
mod never_switched;
mod open_path;
mod skill_gap;
mod unknown_class;
mod unreachable_state;
mod wrong_class;
mod zero_delay_loop;

use super::senders::Senders;
use super::{Level, Wiring, bad_changevalue};
use crate::flow::Flow;
use crate::syntax::Diagnostic;

/// What a lint may ask about.
#[derive(Clone, Copy)]
struct Context<'a> {
    level: Level<'a>,
    wiring: &'a Wiring,
    flow: &'a Flow<'a>,
    senders: &'a Senders<'a>,
}

type Lint = fn(Context, &mut Vec<Diagnostic>);

const FOR_ANY_LEVEL: &[Lint] = &[
    check_changes,
    dangling::check,
    impossible_state::check,
    never_fired::check,
    unreachable_state::check,
    zero_delay_loop::check,
];

/// These report what a game does otherwise than a mapper would think. The attributes in its library
/// say which classes and keys they are about.
const FOR_MAPS: &[Lint] = &[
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
    counter_never_fills::check,
    flaws::check,
    multisource_never_fills::check,
    never_switched::check,
];

/// This lint also runs without the others, since it can keep a level from running.
fn check_changes(Context { level, wiring, .. }: Context, found: &mut Vec<Diagnostic>) {
    let is_accessed = |entity, key| wiring.is_accessed(level, entity, key);
    found.extend(bad_changevalue::find(level, &wiring.by_name, &is_accessed));
}

pub fn run(level: Level) -> Vec<Diagnostic> {
    let flow = &level.flow(&[]);
    let wiring = &Wiring::from_flow(level, flow);
    let context = Context { level, wiring, flow, senders: &Senders::new(level, wiring) };
    let for_maps = if level.is_game() { FOR_MAPS } else { &[] };
    let mut all = vec![];
    for lint in FOR_ANY_LEVEL.iter().chain(for_maps) {
        let mut found = vec![];
        lint(context, &mut found);
        all.append(&mut found);
    }
    all
}
