//! `answer`: stands in for the game, by fixing what a `host fn` gives.

use super::history::Move;
use super::{Result, Session};
use crate::check::counted;
use crate::runtime::{Answer, Handle};
use crate::syntax::ast::{Expr, ExprKind};
use crate::syntax::{Diagnostic, Span, did_you_mean, parse_expr};
use crate::value::{EntityRef, TypeId, Value};

impl Session<'_> {
    pub(super) fn fix_answer(&mut self, question: Span, results: Span) -> Result {
        let error = |message: String| Diagnostic::error("usage", question, message);
        let asked = self.parse(question, parse_expr)?.kind;
        let name = match &asked {
            ExprKind::Call { name, .. } | ExprKind::Method { name, .. } => {
                self.text(Span { end: name.span.end, ..question }).trim()
            }
            _ => self.text(question).trim(),
        };
        let schema = &self.level().program.schema;
        let hosts = || schema.hosts.iter().filter(|host| host.result != TypeId::VOID);
        let Some(host) = hosts().find(|host| host.name == name).cloned() else {
            let mut error = error(format!("there is no `host fn {name}` with a result"));
            error.hint = did_you_mean(name, hosts().map(|host| host.name.as_str()));
            return Err(error.into());
        };
        let params = schema.types.members(host.params);
        let args = match asked {
            ExprKind::Call { args, .. } | ExprKind::Method { args, .. }
                if args.len() == params.len() =>
            {
                let values =
                    args.into_iter().zip(params).map(|(arg, (_, ty))| self.answer_value(arg, ty));
                Some(values.collect::<Result<_>>()?)
            }
            ExprKind::Call { .. } | ExprKind::Method { .. } => {
                let count = counted(params.len(), "argument");
                return Err(error(format!("`{}` takes {count}", host.name)).into());
            }
            _ => None,
        };
        let list = self.add_typed(format!("[{}\n]", self.text(results).trim()));
        let results = match self.parse(list, parse_expr)?.kind {
            ExprKind::List(items) if !items.is_empty() => items,
            _ => return Err(error("expected values after the `=`".into()).into()),
        };
        let results = results.into_iter().map(|item| match &item.kind {
            ExprKind::Name(word) if word == "default" => Ok(None),
            _ => self.answer_value(item, host.result).map(Some),
        });
        let results = results.collect::<Result<_>>()?;
        self.leave_tape();
        self.perform(Move::Answer(Answer { host: host.name, args, results }));
        Ok(())
    }

    /// `#12` may name an entity that is yet to be spawned.
    fn answer_value(&mut self, expr: Expr, ty: TypeId) -> Result<Value> {
        if let ExprKind::EntityId(id) = expr.kind
            && self.level().program.schema.types.entity_class(ty).is_some()
        {
            let (handle, label) = (Handle::of_removed(id).0, format!("#{id}"));
            return Ok(Value::Entity(EntityRef { handle, label }));
        }
        self.evaluate_tree(expr, ty)
    }
}
