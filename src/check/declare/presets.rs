//! Other first values for flags, which the caller gives as text.

use super::outline::Outline;
use crate::check::Checker;
use crate::check::code::Role;
use crate::check::names::{Layer, ValueName};
use crate::program::{KeyId, KeyRole, PlacedId};
use crate::syntax::{Span, parse_expr};
use crate::value::{ClassId, Type, TypeId, Value};

impl Checker<'_> {
    /// Applies one `--set`.
    pub(super) fn set_flag(
        &mut self,
        name: &str,
        text: &str,
        outline: &mut Outline,
    ) -> Result<(), String> {
        let is_flag = |key: &KeyId| matches!(self.schema.keys[*key].role, KeyRole::Flag { .. });
        let key = match self.names.values.get(name, Layer::LEVEL) {
            Some(ValueName::Key(key)) if is_flag(&key) => key,
            _ if self.names.is_incomplete || self.names.broken.contains(name) => return Ok(()),
            _ => {
                let flags =
                    self.schema.classes[ClassId::WORLD].keys.iter().filter(|key| is_flag(key));
                let hint =
                    self.did_you_mean(name, flags.map(|&key| self.schema.keys[key].name.as_str()));
                let hint = hint.map(|hint| format!("; {hint}")).unwrap_or_default();
                return Err(format!("the level has no flag `{name}`{hint}"));
            }
        };
        let ty = self.schema.keys[key].ty;
        let value = self.option_value(text, ty).ok_or_else(|| {
            format!("`{text}` is not a value for `{name}`, whose type is `{}`", self.type_name(ty))
        })?;
        outline.placed[0].computed.retain(|computed| computed.0 != key);
        let constants = &mut self.schema.placed[PlacedId::WORLD].constants;
        constants.retain(|constant| constant.0 != key);
        constants.push((key, value));
        self.names.presets.push(key);
        Ok(())
    }

    fn option_value(&mut self, text: &str, ty: TypeId) -> Option<Value> {
        let is_text =
            matches!(self.kind(self.schema.types.required(ty)), Type::Text | Type::Target(_));
        let is_bare = is_text && !text.starts_with('"') && !(text == "none" && self.takes_none(ty));
        // YAML also spells them `True` and `FALSE`.
        let is_bool = matches!(self.kind(self.schema.types.required(ty)), Type::Bool);
        let word = ["true", "false"].into_iter().find(|word| word.eq_ignore_ascii_case(text));
        let text = word.filter(|_| is_bool).unwrap_or(text);
        let file = self.names.layers.len().into();
        let (whole, mut errors) = (Span { file, start: 0, end: text.len() as u32 }, vec![]);
        let parsed = parse_expr(text, whole, &Default::default(), &mut errors);
        let parsed = Some(parsed).filter(|_| !is_bare && errors.is_empty());
        let reported = self.diagnostics.len();
        self.enter(ClassId::WORLD, None, Role::Constant, "set");
        let value = parsed.and_then(|parsed| self.constant_value(&parsed, ty));
        self.diagnostics.truncate(reported);
        match self.read_map_text(ty, text.as_bytes()) {
            Some((bare, _)) if is_text => value.or(Some(bare)),
            _ if ty == TypeId::ERROR => Some(Value::None),
            _ => value,
        }
    }
}
