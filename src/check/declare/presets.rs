//! Other first values for flags, which the caller gives as text.

use super::Declarer;
use crate::check::code::BodyChecker;
use crate::check::names::{Layer, ValueName};
use crate::program::{LevelSet, PlacedId};
use crate::syntax::{Span, parse_expr};
use crate::value::{ClassId, Type, TypeId, Value};

impl Declarer<'_> {
    /// Applies one `--set`.
    pub(super) fn set_flag(&mut self, name: &str, text: &str) -> Result<(), String> {
        let start = LevelSet::only(self.env.schema.start_level());
        let meanings = [start, LevelSet::NONE]
            .map(|it| self.env.names.values.all(name, Layer::LEVEL.within(it)));
        let is_flag = |it: &ValueName| matches!(it, &ValueName::Key(key) if self.env.is_flag(key));
        let [mut own, others] = meanings.map(|all| all.map(|it| it.1));
        let in_campaign = self.env.schema.campaign.is_some();
        let found = own.next().filter(is_flag).or(others.filter(|_| in_campaign).find(is_flag));
        drop(own);
        let key = match found {
            Some(ValueName::Key(key)) => key,
            _ if self.env.names.is_incomplete || self.env.names.broken.contains(name) => {
                return Ok(());
            }
            _ => {
                let flags = self.env.schema.world_keys().filter(|&(key, _)| self.env.is_flag(key));
                let hint =
                    self.env.report.did_you_mean(name, flags.map(|(_, key)| key.name.as_str()));
                let hint = hint.map(|hint| format!("; {hint}")).unwrap_or_default();
                return Err(format!("the level has no flag `{name}`{hint}"));
            }
        };
        let ty = self.env.schema.keys[key].ty;
        let value = self.option_value(text, ty).ok_or_else(|| {
            let ty = self.env.type_name(ty);
            format!("`{text}` is not a value for `{name}`, whose type is `{ty}`")
        })?;
        self.outline.placed[0].computed.retain(|computed| computed.0 != key);
        let constants = &mut self.env.schema.placed[PlacedId::WORLD].constants;
        constants.retain(|constant| constant.0 != key);
        constants.push((key, value));
        self.env.names.presets.push(key);
        Ok(())
    }

    fn option_value(&mut self, text: &str, ty: TypeId) -> Option<Value> {
        let is_text = matches!(self.env.kind(self.env.required(ty)), Type::Text | Type::Target(_));
        let is_bare =
            is_text && !text.starts_with('"') && !(text == "none" && self.env.takes_none(ty));
        // YAML also spells them `True` and `FALSE`.
        let is_bool = matches!(self.env.kind(self.env.required(ty)), Type::Bool);
        let word = ["true", "false"].into_iter().find(|word| word.eq_ignore_ascii_case(text));
        let text = word.filter(|_| is_bool).unwrap_or(text);
        let file = self.env.names.layers.len().into();
        let (whole, mut errors) = (Span { file, start: 0, end: text.len() as u32 }, vec![]);
        let parsed = parse_expr(text, whole, &Default::default(), &mut errors);
        let parsed = Some(parsed).filter(|_| !is_bare && errors.is_empty());
        let mark = self.env.report.mark();
        let mut body = BodyChecker::constant(self.env, ClassId::WORLD, "set");
        let value = parsed.and_then(|parsed| body.constant_value(&parsed, ty));
        self.env.report.take_since(mark);
        match self.env.read_map_text(ty, text.as_bytes()) {
            Some((bare, _)) if is_text => value.or(Some(bare)),
            _ if ty == TypeId::ERROR => Some(Value::None),
            _ => value,
        }
    }
}
