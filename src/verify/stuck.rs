//! Says what is stuck in a softlock: who waits, in which state, and for what.

use super::commands::action;
use super::keys::States;
use super::replay::Replay;
use super::report::{MOST_ITEMS, listed};
use super::rules::Move;
use crate::check::tree::ExprKind;
use crate::compile::Level;
use crate::program::Pc;
use crate::runtime::trace::{clip, key_name};
use crate::runtime::{Handle, PendingKind};
use crate::syntax::on_one_line;

/// A level that has not come to rest after this many grains is described as it is then.
const MOST_GRAINS: usize = 10_000;
/// In characters.
const LONGEST_VALUE: usize = 60;

impl Replay<'_, '_> {
    /// It lets time pass first, until the level repeats itself.
    pub fn describe_end(&mut self) -> Vec<String> {
        let (rules, mut seen) = (self.runner.rules, States::default());
        for count in 0.. {
            if seen.intern(self.runner.key_of(&self.world), MOST_GRAINS) != Some(count) {
                break;
            }
            rules.wait(&mut self.world, &mut rules.chooser(vec![]));
        }
        let mut lines = self.waits();
        lines.extend(self.changes());
        lines.push(self.possible());
        lines
    }

    fn label(&self, entity: Handle) -> String {
        self.world.entity_ref(self.runner.rules.program, entity).label
    }

    fn waits(&self) -> Vec<String> {
        let (rules, world) = (self.runner.rules, &self.world);
        let waits = world.pending(rules.program).into_iter().filter_map(|pending| {
            let pc = pending.pc.filter(|_| matches!(pending.kind, PendingKind::Until))?;
            rules.slice.plan.part_of(rules.program, world, pending.owner)?;
            let state = match world.state_path(rules.program, pending.owner) {
                "" => String::new(),
                path => format!(" in {path}"),
            };
            let (owner, condition) = (self.label(pending.owner), awaited(rules.level, pc)?);
            Some(format!("{owner} waits{state} until {condition}"))
        });
        waits.take(MOST_ITEMS).collect()
    }

    /// How the kept entities differ from the start.
    pub fn changes(&mut self) -> Vec<String> {
        self.runner.key_of(&self.world);
        let (program, plan) = (self.runner.rules.program, &self.runner.rules.slice.plan);
        let (world, start) = (&self.world, &self.start);
        let level = world.level(program);
        let is_same_level = level == start.level(program);
        let (mut states, mut keys, mut removed) = (vec![], vec![], vec![]);
        for &(entity, index) in
            self.runner.encoder.entities.iter().filter(|(entity, _)| *entity != Handle::NONE)
        {
            let is_old = start.exists(entity)
                && (is_same_level || entity == Handle::WORLD)
                && start.class_of(program, entity) == world.class_of(program, entity);
            let (part, path) = (&plan.parts[index], world.state_path(program, entity));
            if part.has_state
                && !path.is_empty()
                && (!is_old || start.state_path(program, entity) != path)
            {
                states.push(format!("{} in {path}", self.label(entity)));
            }
            for kept in &part.keys {
                let key = &program.schema.keys[kept.key];
                let value = world.key_value(program, entity, kept.key);
                if !key.role.is_internal()
                    && !key.name.contains('#')
                    && program.schema.has_key(level, kept.key)
                    && (!is_old || start.key_value(program, entity, kept.key) != value)
                {
                    let name = key_name(&world.entity_ref(program, entity), &key.name);
                    let value = clip(value.quoted().to_string(), LONGEST_VALUE);
                    keys.push(format!("{name} = {value}"));
                }
            }
        }
        for (_, placed) in plan.placed() {
            let [was, is] = [start, world].map(|world| world.exists(world.placed(placed)));
            if was && !is && is_same_level {
                removed.push(start.entity_ref(program, start.placed(placed)).label);
            }
        }
        let lists = [("states", states), ("changed", keys), ("removed", removed)];
        let lists = lists.into_iter().filter(|(_, items)| !items.is_empty());
        lists.map(|(title, items)| format!("{title}: {}", listed(&items))).collect()
    }

    fn possible(&mut self) -> String {
        let ((moves, entities), rules) = (self.moves(), self.runner.rules);
        let mut possible = vec![];
        for step in moves {
            let Move::Act { position, input, args, .. } = step else { continue };
            let (world, entity, mut chooser) =
                (&mut self.world, entities[position], rules.chooser(vec![]));
            loop {
                let chosen = || rules.choose_arguments(world, entity, input, false, &mut chooser);
                if let Some(args) = args.clone().or_else(chosen)
                    && world.driver(rules.program, &mut chooser).allows(entity, input, &args)
                        == Ok(true)
                {
                    possible.push(action(rules.program, world, entity, input, &args).0);
                }
                if !chooser.advance() {
                    break;
                }
            }
        }
        possible.dedup();
        if possible.is_empty() {
            return "the player can do nothing that matters".into();
        }
        format!("the player can only do: {}", listed(&possible))
    }
}

/// The condition of the `wait until` at an instruction, and where it stands.
fn awaited(level: &Level, pc: Pc) -> Option<String> {
    let (site, mut found) = (level.program.site(pc)?, None);
    level.bodies[site.function.index()].code.walk(&mut |expr| {
        if let ExprKind::WaitUntil { condition, .. } = &expr.kind
            && (expr.span.start..expr.span.end).contains(&site.span.start)
        {
            found = Some(condition.span);
        }
    });
    let (file, line) = level.sources.place(found?);
    Some(format!("`{}` ({file}:{line})", on_one_line(level.sources.text(found?))))
}
