//! Flags that carry over from level to level. All the declarations of one name are one key, which
//! gets its first value from the first of their levels that the player enters.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::Declarer;
use super::campaign::LEVEL_FLAG;
use super::outline::Computed;
use super::settings::FirstValue;
use crate::check::code::{BodyChecker, Frame, Role};
use crate::check::names::ValueName;
use crate::check::new_key;
use crate::check::tree::Expr;
use crate::program::{FnId, FnKind, KeyId, LevelSet};
use crate::syntax::ast::{Decl, DeclKind, Name};
use crate::syntax::{Diagnostic, Span};
use crate::value::{ClassId, TypeId, Value};

/// By key of `world`: what each file gives it, and a place in that file.
pub(super) type Offers = IndexMap<KeyId, Vec<(Span, FirstValue)>, FxBuildHasher>;

impl<'a> Declarer<'a> {
    /// Makes a flag one with another level's of its name, and says whether there is one.
    pub(super) fn join_flag(&mut self, decl: &'a Decl, name: &'a Name, is_regional: bool) -> bool {
        let path = self.env.schema.path(&self.env.names.path_of(name), Some(name.span));
        let next = KeyId::from(self.env.schema.keys.len());
        let layer = self.env.names.layer(name.span);
        let is_taken = self.env.names.values.in_layer(&name.text, layer).is_some();
        let Some(game) = self.env.names.game.as_mut().filter(|_| !is_taken) else { return false };
        if path == LEVEL_FLAG {
            self.env.report.duplicate(name, None);
            return false;
        }
        if is_regional {
            self.outline.regional_flags.push((path, name));
            return false;
        }
        let (key, levels) = game.carried.entry(path).or_insert((next, LevelSet::NONE));
        *levels = levels.union(layer.levels);
        let key = *key;
        if key == next {
            return false;
        }
        self.name_value(name, ValueName::Key(key));
        self.outline.declared_keys.insert(name.span, key);
        self.outline.joined_flags.push((key, decl));
        true
    }

    /// It follows the constants, since a flag may take its type from one.
    pub(super) fn compare_joined_flags(&mut self) {
        for (key, decl) in self.outline.joined_flags.clone() {
            let DeclKind::Flag { name, ty, value, .. } = &decl.kind else { continue };
            let own = match (ty, value) {
                (Some(ty), _) => self.env.stored_type(ty),
                (None, Some(value)) => self.inferred_flag_type(key, value),
                (None, None) => TypeId::BOOL,
            };
            let first = self.env.schema.keys[key].ty;
            if own != first && ![own, first].contains(&TypeId::ERROR) {
                self.report_clash(key, name, own);
                // No use of it in either level is then reported too.
                self.env.schema.keys[key].ty = TypeId::ERROR;
            }
        }
        for (path, name) in std::mem::take(&mut self.outline.regional_flags) {
            if let Some(&(key, _)) =
                self.env.names.game.as_ref().and_then(|game| game.carried.get(&path))
            {
                let message = format!("`{}` is regional here, but not in another level", name.text);
                let error = Diagnostic::error("flag-clash", name.span, message)
                    .hint("drop `regional` to carry it over, or choose another name");
                let first = self.env.schema.keys[key].about.span;
                self.env.report.add(error.maybe_note(first, "it carries over from here"));
            }
        }
    }

    fn report_clash(&mut self, key: KeyId, name: &Name, own: TypeId) {
        let first = &self.env.schema.keys[key];
        let (word, here, there) =
            (&name.text, self.env.type_name(own), self.env.type_name(first.ty));
        let (message, hint) = if here == there {
            (
                format!("`{word}` carries over, but each level has its own `{here}`"),
                "declare the type once, in a file that both levels use",
            )
        } else {
            (
                format!("`{word}` has the type `{here}` here, but `{there}` in another level"),
                "flags of one name carry over: give them one type, or rename one",
            )
        };
        let error = Diagnostic::error("flag-clash", name.span, message).hint(hint);
        self.env.report.add(error.maybe_note(first.about.span, "the other level declares it here"));
    }

    /// One first value for all levels where they agree, and otherwise a step of set-up for each,
    /// which runs only in the levels of its file.
    pub(super) fn merge_offers(&mut self, offers: Offers) -> (Vec<(KeyId, Value)>, Computed) {
        let (mut constants, mut computed) = (vec![], vec![]);
        for (key, offers) in offers {
            let levels = offers.iter().map(|offer| self.env.names.levels_at(offer.0));
            let is_everywhere = levels.fold(LevelSet::NONE, LevelSet::union) == LevelSet::ALL;
            match &offers[..] {
                [(_, FirstValue::Constant(first)), rest @ ..]
                    if (is_everywhere || self.env.schema.keys[key].class == ClassId::WORLD)
                        && rest.iter().all(
                            |it| matches!(&it.1, FirstValue::Constant(own) if own == first),
                        ) =>
                {
                    constants.push((key, first.clone()));
                }
                &[(_, FirstValue::Computed(step))] if is_everywhere => computed.push((key, step)),
                _ => computed.extend(self.steps(key, offers).into_iter().map(|step| (key, step))),
            }
        }
        (constants, computed)
    }

    fn steps(&mut self, key: KeyId, offers: Vec<(Span, FirstValue)>) -> Vec<FnId> {
        let mut steps: Vec<_> = (offers.into_iter())
            .map(|(at, first)| match first {
                FirstValue::Computed(step) => step,
                FirstValue::Constant(value) => self.constant_step(key, value, at),
            })
            .collect();
        if self.env.schema.keys[key].role.carries_over() {
            self.run_only_once(key, &steps);
            // Within one level the last to be written wins.
            steps.reverse();
        }
        steps
    }

    fn constant_step(&mut self, key: KeyId, value: Value, at: Span) -> FnId {
        let place = self.env.flag_at(key, at);
        let value = Expr::constant(value, place.ty, at);
        let name = format!("world.{}", self.env.schema.keys[key].name);
        let frame = Frame::new(ClassId::WORLD, None, Role::Expression, name);
        let mut body = BodyChecker::new(self.env, frame);
        let step = body.add_function(FnKind::Setup(Some(key)), vec![], TypeId::VOID, at);
        body.finish_function(step, place.assigned(value));
        step
    }

    /// Of all the steps, only the first that is reached in play does anything.
    fn run_only_once(&mut self, key: KeyId, steps: &[FnId]) {
        let (name, role) =
            (self.env.schema.flag_path(key) + "#given", self.env.schema.keys[key].role);
        let given = self.env.add_key(new_key(ClassId::WORLD, name, TypeId::BOOL, role, None));
        if let Some(campaign) = &mut self.env.schema.campaign {
            campaign.given.push((key, given));
        }
        for &step in steps {
            let function = &mut self.env.schema.functions[step];
            function.kind = FnKind::Setup(None);
            let at = function.span;
            let is_given = self.env.flag_at(given, at);
            let code = &mut self.env.body_mut(step).code;
            let note = is_given.clone().assigned(Expr::bool(true, at));
            let both = vec![std::mem::replace(code, Expr::nothing(at)), note];
            *code = Expr::statements(both, at).only_if(is_given.negated());
        }
    }
}
