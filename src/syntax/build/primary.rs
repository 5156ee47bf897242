//! The expressions that operators work on: names, calls, collections, `if` and `match`.

use super::Expected::Other;
use super::{Builder, Built, Expected, Pair, Parts};
use crate::syntax::Span;
use crate::syntax::ast::{Arm, Block, Expr, ExprKind, Name};
use crate::syntax::errors::Reported;
use crate::syntax::stream::Rule;
use crate::syntax::token::is_reserved;

impl Builder<'_, '_> {
    pub(super) fn primary(&mut self, pair: Pair, arguments: Option<Pair>) -> Built<Expr> {
        let span = self.span(&pair);
        let kind = match pair.as_rule() {
            Rule::word => return self.named(&pair, arguments),
            Rule::number => return self.number(&pair, None),
            Rule::entity_id => self.entity_id(&pair)?,
            Rule::string => self.string(&pair)?,
            Rule::parentheses => self.parentheses(&mut pair.into(), span)?,
            Rule::collection => self.collection(&mut pair.into())?,
            Rule::literal | Rule::bare_spawn => self.literal(pair)?,
            Rule::flag_reference => {
                ExprKind::FlagRef(self.name(&mut pair.into(), Other("a flag"))?)
            }
            Rule::lambda => {
                let parts = &mut Parts::from(pair);
                let param = self.new_name(parts, Other("a parameter's name"))?;
                ExprKind::Lambda { param, body: Box::new(self.value_after(parts, "|")?) }
            }
            Rule::if_chain => self.if_chain(&mut pair.into())?,
            Rule::match_arms => self.match_arms(&mut pair.into())?,
            _ => return Err(Reported),
        };
        Ok(Expr { kind, span })
    }

    fn named(&mut self, word: &Pair, arguments: Option<Pair>) -> Built<Expr> {
        let name = self.word(word);
        let span = arguments.as_ref().map_or(name.span, |pair| name.span.to(self.span(pair)));
        let args = arguments.map(|pair| self.values(&mut pair.into())).transpose()?;
        let kind = match (name.text.as_str(), args) {
            ("super", args) => ExprKind::Super(args),
            ("true", None) => ExprKind::Bool(true),
            ("false", None) => ExprKind::Bool(false),
            ("none", None) => ExprKind::None,
            (text, _) if is_reserved(text) => {
                return Err(self.expected(Expected::Value, self.index(word)));
            }
            (_, Some(args)) => ExprKind::Call { name, args },
            (_, None) => ExprKind::Name(name.text),
        };
        Ok(Expr { kind, span })
    }

    /// What stands between round brackets.
    pub(super) fn values(&mut self, parts: &mut Parts) -> Built<Vec<Expr>> {
        let mut values = vec![];
        while matches!(parts.peek(), Some(Rule::expr | Rule::missing)) {
            values.push(self.value(parts)?);
        }
        self.finish(parts, Expected::in_arguments(values.is_empty()))?;
        Ok(values)
    }

    fn parentheses(&mut self, parts: &mut Parts, span: Span) -> Built<ExprKind> {
        let values = match <[Expr; 1]>::try_from(self.values(parts)?) {
            Ok([inner]) => return Ok(inner.kind),
            Err(values) => values,
        };
        Box::<[Expr; 3]>::try_from(values).map(ExprKind::Vector).map_err(|values| {
            let message = match values.len() {
                0 => "expected a value between these brackets".into(),
                count => format!("a vector has 3 components, but this has {count}"),
            };
            self.errors.error(span, message)
        })
    }

    fn collection(&mut self, parts: &mut Parts) -> Built<ExprKind> {
        let is_empty_map = parts.accept(Rule::empty_map).is_some();
        let (mut items, mut entries) = (vec![], vec![]);
        while let Some(entry) = parts.accept(Rule::entry) {
            let (span, entry) = (self.span(&entry), &mut Parts::from(entry));
            match (self.value(entry)?, self.optional_value(entry)?) {
                (key, Some(value)) => entries.push((key, value)),
                (item, None) => items.push(item),
            }
            if !items.is_empty() && !entries.is_empty() {
                let hint = "a list is written `[1, 2]`, and a map `[\"a\": 1, \"b\": 2]`";
                return Err(self.errors.hinted(span, "either all items have a key, or none", hint));
            }
        }
        self.finish(parts, Other("`,` or `]`"))?;
        let is_map = is_empty_map || !entries.is_empty();
        Ok(if is_map { ExprKind::Map(entries) } else { ExprKind::List(items) })
    }

    /// `Near { pool = p }`, or the same after `spawn`.
    fn literal(&mut self, pair: Pair) -> Built<ExprKind> {
        let (start, mut parts) = (self.span(&pair).start, Parts::from(pair));
        let name = match parts.accept(Rule::word) {
            Some(word) => self.word(&word),
            None => self.dotted(&mut parts, Other("a class"))?,
        };
        let fields = self.all_items(parts, (Rule::setting, Other("a key")), Self::setting)?;
        if name.span.start > start {
            return Ok(ExprKind::Spawn { class: name, fields });
        }
        Ok(ExprKind::Struct { name, fields })
    }

    fn setting(&mut self, pair: Pair) -> Built<(Name, Expr)> {
        let parts = &mut Parts::from(pair);
        let name = self.name(parts, Other("a key"))?;
        Ok((name, self.initial(parts)?.ok_or_else(|| self.missing(parts, Expected::Sign("=")))?))
    }

    fn if_chain(&mut self, parts: &mut Parts) -> Built<ExprKind> {
        let branches = self.repeated(parts, Rule::branch, |this, branch| {
            Ok((this.condition(branch)?, this.block(branch)?))
        })?;
        let otherwise = self.optional(parts, Rule::otherwise, Self::block)?;
        Ok(ExprKind::If { branches, otherwise })
    }

    fn match_arms(&mut self, parts: &mut Parts) -> Built<ExprKind> {
        let subject = Box::new(self.value(parts)?);
        let arms = self.need(parts, Rule::arms, Expected::Block)?;
        let arms = self.all_items(arms.into(), (Rule::arm, Other("a pattern")), Self::arm)?;
        Ok(ExprKind::Match { subject, arms })
    }

    fn arm(&mut self, pair: Pair) -> Built<Arm> {
        let parts = &mut Parts::from(pair);
        let mut patterns = vec![];
        while let Some(pattern) = parts.accept(Rule::pattern) {
            patterns.push(self.expr(pattern)?);
        }
        if patterns.iter().any(|p| matches!(&p.kind, ExprKind::Name(name) if name == "_")) {
            patterns.clear();
        }
        if parts.peek() == Some(Rule::block) {
            return Ok(Arm { patterns, body: self.block(parts)? });
        }
        let Some(statement) = parts.accept_any() else {
            return Err(self.missing_after(parts, "=>", Expected::Value));
        };
        let statement = self.statement(statement)?;
        Ok(Arm { patterns, body: Block { span: statement.span, stmts: vec![statement] } })
    }
}
