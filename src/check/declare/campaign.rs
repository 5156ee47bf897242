//! Fits the levels of a campaign into one program: each level's entities, goals and invariants
//! count only while it is current.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Declarer;
use crate::check::campaign::Game;
use crate::check::code::{BodyChecker, Frame, Role};
use crate::check::names::{Layer, ValueName};
use crate::check::new_key;
use crate::check::tree::Expr;
use crate::id;
use crate::program::{About, Campaign, FnId, FnKind, KeyRole, LevelSet, PlacedId, Property, State};
use crate::syntax::Span;
use crate::syntax::ast::Name;
use crate::value::{ClassId, TypeId};

pub(super) const LEVEL_FLAG: &str = "current_level";

impl Declarer<'_> {
    /// Declares `Level` and `current_level`, and gives `world` a state for each level.
    pub(super) fn declare_levels(&mut self) {
        let Some(levels) = self.loaded.levels.clone() else { return };
        let ty =
            self.built_in_enum("Level", false, levels.names.iter().cloned().zip(0..).collect());
        let role = KeyRole::Flag { regional: false };
        let flag = self.env.add_key(new_key(ClassId::WORLD, LEVEL_FLAG.into(), ty, role, None));
        self.env.names.values.add(LEVEL_FLAG, Layer::BUILT_IN, ValueName::Key(flag));
        if self.only_level.is_some() {
            // Other levels' files are left out, but not the names that their `as`s give.
            for layer in &mut self.env.names.layers {
                layer.levels = LevelSet::only(self.only_level);
            }
        } else {
            for (layer, &using) in self.env.names.layers.iter_mut().zip(&levels.using) {
                layer.levels = using;
            }
            let schema = &mut self.env.schema;
            let (class, about) = (ClassId::WORLD, About::default());
            let state = State { path: String::new(), parent: None, class, about };
            let states = levels.names.iter().map(|_| id::push(&mut schema.states, state.clone()));
            let (names, files) = (levels.names.clone(), levels.using.clone());
            let states = states.collect();
            schema.campaign = Some(Campaign { names, states, flag, files, given: vec![] });
        }
        let (carried, inputs, outputs, local_calls) = Default::default();
        self.env.names.game = Some(Game { levels, flag, carried, inputs, outputs, local_calls });
    }

    /// `world` has just inherited its keys and states, in the place of those that it had.
    pub(super) fn restore_levels(&mut self) {
        let schema = &mut self.env.schema;
        let world = &mut schema.classes[ClassId::WORLD];
        world.keys.extend(self.env.names.level_flag());
        if let Some(campaign) = &schema.campaign {
            let inherited = world.states.first().and_then(|&state| schema.states[state].about.span);
            world.states.extend(&campaign.states);
            if let Some(at) = inherited {
                self.refuse_shared_state(at);
            }
        }
    }

    pub(super) fn refuse_shared_state(&mut self, at: Span) {
        let message = "in a campaign, only a file of one level can give `world` a state";
        let error = crate::syntax::Diagnostic::error("misplaced", at, message);
        self.env.report.add(error.hint("put the states in an entity"));
    }

    /// Whether a declaration takes part in this check.
    pub(super) fn is_wanted(&self, at: Span) -> bool {
        self.loaded.levels_at(at).has(self.only_level)
    }

    /// It follows all code, since a goal is judged by what it calls.
    pub(super) fn confine_to_levels(&mut self) {
        if self.env.schema.campaign.is_none() {
            return;
        }
        let (mut plain, mut confined) = (FxHashMap::default(), FxHashSet::default());
        for id in (0..self.env.schema.placed.len()).map(PlacedId::from) {
            let (levels, placed) = (self.env.schema.levels_of(id), &self.env.schema.placed[id]);
            match placed.condition {
                _ if placed.owner.is_some() => {}
                // The members of a row share theirs.
                Some(own) if !confined.insert(own) => {}
                Some(own) => self.env.confine(own, self.env.level_test(levels, placed.span), false),
                None if levels == LevelSet::ALL => {}
                None => {
                    let at = placed.span;
                    let test =
                        *plain.entry(levels).or_insert_with(|| self.level_condition(levels, at));
                    self.env.schema.placed[id].condition = Some(test);
                }
            }
        }
        self.env.find_local_calls();
        for goal in self.env.schema.goals.clone() {
            let (levels, at) = self.home_of(&goal);
            self.env.confine_goal(goal.condition, levels, at);
        }
        for invariant in self.env.schema.invariants.clone() {
            let (levels, at) = self.home_of(&invariant);
            self.env.confine(invariant.condition, self.env.level_test(levels, at), true);
        }
        self.tell_properties_apart();
    }

    /// The levels of a goal or an invariant, and where it is named.
    fn home_of(&self, property: &Property) -> (LevelSet, Span) {
        let function = &self.env.schema.functions[property.condition];
        (self.env.schema.levels_with(property), function.about.span.unwrap_or(function.span))
    }

    fn level_condition(&mut self, levels: LevelSet, at: Span) -> FnId {
        let test = self.env.level_test(levels, at).unwrap_or(Expr::bool(true, at));
        let frame = Frame::new(ClassId::WORLD, None, Role::Expression, "level".into());
        let mut body = BodyChecker::new(self.env, frame);
        let id = body.add_function(FnKind::Condition, vec![], TypeId::BOOL, at);
        body.finish_function(id, test.returned());
        id
    }

    /// Each level may have a goal `escape`. They are then `village.escape` and `temple.escape`.
    fn tell_properties_apart(&mut self) {
        let schema = &self.env.schema;
        let all = || schema.goals.iter().chain(&schema.invariants);
        let mut uses = FxHashMap::<_, usize>::default();
        for property in all() {
            *uses.entry(&property.name).or_default() += 1;
        }
        let name = |property: &Property| {
            let level = schema.each_level(schema.levels_with(property)).next().flatten();
            let level = schema.level_name(level).filter(|_| uses[&property.name] > 1);
            level.map_or(property.name.clone(), |level| format!("{level}.{}", property.name))
        };
        let (names, schema) = (Vec::from_iter(all().map(name)), &mut self.env.schema);
        for (property, name) in schema.goals.iter_mut().chain(&mut schema.invariants).zip(names) {
            property.name = name;
        }
    }

    /// Reports each name that one level has twice.
    pub(super) fn require_unique(&mut self, names: &[Name]) {
        let mut seen = FxHashMap::<_, Vec<Span>>::default();
        for name in names.iter().filter(|name| name.text != "_") {
            let (earlier, own) =
                (seen.entry(&name.text).or_default(), self.env.names.levels_at(name.span));
            match earlier.iter().find(|&&at| self.env.names.levels_at(at).meets(own)) {
                Some(&first) => self.env.report.duplicate(name, Some(first)),
                None => earlier.push(name.span),
            }
        }
    }
}
