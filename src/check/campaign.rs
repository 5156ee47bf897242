//! What the checker knows of a game's levels, and the tests by which it holds code to one of them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::effects::Callee;
use super::names::{Layer, ValueName};
use super::tree::{Expr, ExprKind, Intrinsic};
use super::{Checked, Env, Names, Options, check};
use crate::load::{Levels, Loaded};
use crate::program::{FnId, InputId, KeyId, LevelId, LevelSet, OutputId, PlacedId, StateId};
use crate::syntax::Span;
use crate::syntax::ast::BinaryOp;
use crate::value::{ClassId, TypeId};

type ByLevel<T> = FxHashMap<String, Vec<(LevelSet, T)>>;

/// Unlike the schema's `Campaign`, it is there even when one level is checked alone.
#[derive(Clone, Debug)]
pub(super) struct Game {
    pub levels: Levels,
    /// `current_level`
    pub flag: KeyId,
    /// The flags that carry over, by their paths, each with the levels that declare it.
    pub carried: FxHashMap<String, (KeyId, LevelSet)>,
    /// Those of `world`, where a name may mean another in each level.
    pub inputs: ByLevel<InputId>,
    pub outputs: ByLevel<OutputId>,
    /// The functions that make no sense outside their levels.
    pub local_calls: FxHashSet<Callee>,
}

impl Checked {
    /// One level of a campaign as it would be with no others, for the tools that look at a level's
    /// own wiring. The whole must have no errors.
    pub fn alone(&self, loaded: &Loaded, level: LevelId) -> Self {
        let options = Options { only_level: Some(level), ..self.options.clone() };
        let mut alone = check(loaded, &options);
        alone.diagnostics.retain(|it| it.is_error() && loaded.levels_at(it.span).has(Some(level)));
        alone
    }
}

impl Names {
    pub(super) fn levels_at(&self, at: Span) -> LevelSet {
        self.layer(at).levels
    }

    /// `current_level`, in a campaign.
    pub fn level_flag(&self) -> Option<KeyId> {
        self.game.as_ref().map(|game| game.flag)
    }
}

impl Env {
    /// The placed entity that starts with a name, or `Some(None)` if several do. In a campaign, all
    /// the levels that have this code must agree on it.
    pub fn sole_bearer(&self, name: &str, at: Span) -> Option<Option<PlacedId>> {
        let bearer = |level| self.names.entities_by_name.get(&level)?.get(name.as_bytes()).copied();
        let mut each = self.schema.each_level(self.names.levels_at(at)).map(bearer);
        let first = each.next()??;
        each.all(|other| other == Some(first)).then_some(first)
    }

    /// The state in which the top-level states of a level's file lie.
    pub fn level_state(&self, class: ClassId, at: Span) -> Option<StateId> {
        let campaign = self.schema.campaign.as_ref().filter(|_| class == ClassId::WORLD)?;
        let only = campaign.levels().next().filter(|_| campaign.names.len() == 1);
        self.schema.level_state(only.or(self.names.levels_at(at).sole()))
    }

    /// As [`Self::input_named`], but `world` has only the inputs of the level that asks.
    pub fn input_at(&self, class: ClassId, name: &str, at: Span) -> Option<InputId> {
        let Some(game) = self.game_for(class) else { return self.input_named(class, name) };
        let inherited = || self.input_named(self.schema.classes[class].base?, name);
        self.in_level(&game.inputs, name, at).or_else(inherited)
    }

    pub fn output_at(&self, class: ClassId, name: &str, at: Span) -> Option<OutputId> {
        let Some(game) = self.game_for(class) else { return self.output_named(class, name) };
        let inherited = || self.output_named(self.schema.classes[class].base?, name);
        self.in_level(&game.outputs, name, at).or_else(inherited)
    }

    pub fn add_input(&mut self, class: ClassId, name: String, at: Span, input: InputId) {
        let levels = self.names.levels_at(at);
        if let Some(game) = self.names.game.as_mut().filter(|_| class == ClassId::WORLD) {
            game.inputs.entry(name.clone()).or_default().push((levels, input));
        }
        self.names.members[class.index()].inputs.insert(name, input);
    }

    pub fn add_output(&mut self, class: ClassId, name: String, at: Span, output: OutputId) {
        let levels = self.names.levels_at(at);
        if let Some(game) = self.names.game.as_mut().filter(|_| class == ClassId::WORLD) {
            game.outputs.entry(name.clone()).or_default().push((levels, output));
        }
        self.names.members[class.index()].outputs.insert(name, output);
    }

    fn game_for(&self, class: ClassId) -> Option<&Game> {
        self.names.game.as_ref().filter(|_| class == ClassId::WORLD)
    }

    fn in_level<T: Copy>(&self, table: &ByLevel<T>, name: &str, at: Span) -> Option<T> {
        let levels = self.names.levels_at(at);
        table.get(name)?.iter().find(|it| it.0.meets(levels)).map(|it| it.1)
    }

    /// A file of several levels sees a flag that each of them declares, and a command sees any.
    pub fn carried_flag(&self, word: &str, from: Layer) -> Option<ValueName> {
        let (key, levels) = *self.names.game.as_ref()?.carried.get(word)?;
        let mut having = self.schema.campaign.as_ref()?.levels();
        let is_declared = having.all(|it| levels.has(Some(it)) || !from.levels.has(Some(it)));
        let mut in_sight = self.names.values.all(word, from.within(LevelSet::NONE));
        let flag = ValueName::Key(key);
        (self.is_command() || is_declared && in_sight.any(|it| it.1 == flag)).then_some(flag)
    }

    pub fn flag_at(&self, key: KeyId, at: Span) -> Expr {
        let world =
            Expr::new(ExprKind::Placed(PlacedId::WORLD), self.entity_type(ClassId::WORLD), at);
        Expr::new(ExprKind::Key { entity: world.into(), key }, self.schema.keys[key].ty, at)
    }

    /// Whether one of some levels is current. There is no test if that is always so.
    pub fn level_test(&self, levels: LevelSet, at: Span) -> Option<Expr> {
        let campaign = self.schema.campaign.as_ref().filter(|_| levels != LevelSet::ALL)?;
        let ty = self.schema.keys[campaign.flag].ty;
        let is_current = |level: LevelId| {
            let value = Expr::constant(self.numbered(ty, level.0.into()), ty, at);
            self.flag_at(campaign.flag, at).combined(BinaryOp::Equal, value, TypeId::BOOL)
        };
        let tests = campaign.levels().filter(|&level| levels.has(Some(level))).map(is_current);
        tests.reduce(|earlier, test| earlier.combined(BinaryOp::Or, test, TypeId::BOOL))
    }

    /// Has a condition give `otherwise`, and read nothing, unless a test holds.
    pub fn confine(&mut self, condition: FnId, test: Option<Expr>, otherwise: bool) {
        let last = match &mut self.body_mut(condition).code {
            Expr { kind: ExprKind::Block(code), .. } => code.last_mut(),
            code => Some(code),
        };
        let (Some(Expr { kind: ExprKind::Return(Some(value)), .. }), Some(test)) = (last, test)
        else {
            return;
        };
        let own = std::mem::replace(&mut **value, Expr::error(test.span));
        let at = own.span;
        let (test, op) =
            if otherwise { (test.negated(), BinaryOp::Or) } else { (test, BinaryOp::And) };
        **value = Expr { span: at, ..test.combined(op, own, TypeId::BOOL) };
    }

    /// A goal that reads only flags which carry over can be reached in any level, once those have
    /// their first values. Any other can be reached only in its own.
    pub fn confine_goal(&mut self, goal: FnId, levels: LevelSet, at: Span) {
        let Some(game) = &self.names.game else { return };
        let code = &self.bodies[goal.index() - self.first_function].code;
        let calls_local =
            |expr: &Expr| self.callee(expr).is_some_and(|it| game.local_calls.contains(&it));
        let mut tests = vec![];
        if code.contains(|expr| self.is_local(expr) || calls_local(expr)) {
            tests.extend(self.level_test(levels, at));
        } else {
            code.walk(&mut |expr| {
                tests.extend(self.given_flag(expr).map(|it| self.flag_at(it, at)))
            });
        }
        let test = tests.into_iter().reduce(|a, b| a.combined(BinaryOp::And, b, TypeId::BOOL));
        self.confine(goal, test, false);
    }

    pub fn find_local_calls(&mut self) {
        let is_local = |expr: &Expr| self.is_local(expr) || self.given_flag(expr).is_some();
        let found = self.through_calls(|expr| is_local(expr).then_some(()));
        if let Some(game) = &mut self.names.game {
            game.local_calls = found.into_keys().collect();
        }
    }

    /// Whether it reads something that does not outlast a change of level.
    fn is_local(&self, expr: &Expr) -> bool {
        match expr.kind {
            ExprKind::Key { key, .. } | ExprKind::FlagRef(key) => {
                !self.schema.keys[key].role.carries_over()
            }
            ExprKind::Placed(placed) => placed != PlacedId::WORLD,
            ExprKind::Intrinsic { op, .. } => op.reads_world() || op == Intrinsic::StateName,
            ExprKind::ById(_) | ExprKind::Nearest { .. } | ExprKind::InState { .. } => true,
            _ => false,
        }
    }

    /// For a read of a flag that may yet lack its first value, the flag that tells.
    fn given_flag(&self, expr: &Expr) -> Option<KeyId> {
        let (ExprKind::Key { key, .. } | ExprKind::FlagRef(key)) = expr.kind else { return None };
        let mut given = self.schema.campaign.as_ref()?.given.iter();
        given.find(|it| it.0 == key && !self.names.presets.contains(&key)).map(|it| it.1)
    }

    /// For a name that only another level declares.
    pub fn other_level_hint(&self, word: &str, at: Span) -> Option<String> {
        let (campaign, from) = (self.schema.campaign.as_ref()?, self.names.layer(at));
        let is_in_sight = self.names.values.get(word, from).is_some()
            || self.names.types.get(word, from).is_some()
            || self.names.fns.get(word, from).is_some();
        let anywhere = from.within(LevelSet::NONE);
        let names = &self.names;
        let layers = (names.values.all(word, anywhere).map(|it| it.0))
            .chain(names.types.all(word, anywhere).map(|it| it.0))
            .chain(names.fns.all(word, anywhere).map(|it| it.0));
        let having = layers.fold(LevelSet::NONE, |all, layer| all.union(layer.levels));
        let owner = campaign.levels().find(|&level| having.has(Some(level)))?;
        let owner = &campaign.names[owner.index()];
        let is_carried = names.game.as_ref()?.carried.contains_key(word);
        Some(match having.meets(from.levels) {
            _ if is_in_sight => return None,
            true => format!(
                "several levels use this file, so `{word}` must be in a file that all of them use"
            ),
            false if is_carried => {
                format!(
                    "the level `{owner}` has this flag; declare it here too, and it carries over"
                )
            }
            false => format!("it belongs to the level `{owner}`"),
        })
    }
}
