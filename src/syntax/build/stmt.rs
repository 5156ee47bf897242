//! Statements, and the fires that they share with wires.

use super::Expected::Other;
use super::expr::binary_op;
use super::{Builder, Built, Expected, Pair, Parts};
use crate::syntax::ast::{Block, Condition, Expr, ExprKind, Fire, Name, Stmt, StmtKind};
use crate::syntax::stream::Rule;

impl Builder<'_, '_> {
    pub(super) fn block(&mut self, parts: &mut Parts) -> Built<Block> {
        let pair = self.need(parts, Rule::block, Expected::Block)?;
        Ok(Block { span: self.span(&pair), stmts: self.statements(pair.into()) })
    }

    pub fn statements(&mut self, parts: Parts) -> Vec<Stmt> {
        self.items(parts, Self::statement, |this, pair| Some(this.broken_statement(pair)))
    }

    /// A `let` with an error still declares its name, so that its uses are not reported too.
    fn broken_statement(&self, pair: Pair) -> Stmt {
        let span = self.span(&pair);
        let name = (pair.as_rule() == Rule::binding).then(|| Parts::from(pair).accept(Rule::word));
        let kind = name.flatten().map_or(StmtKind::Error, |name| {
            let value = Some(Expr { kind: ExprKind::Error, span });
            StmtKind::Let { name: self.word(&name), mutable: true, ty: None, value }
        });
        Stmt { kind, span }
    }

    pub(super) fn statement(&mut self, pair: Pair) -> Built<Stmt> {
        let (rule, keyword, span) = (pair.as_rule(), self.first_word(&pair), self.span(&pair));
        if matches!(rule, Rule::junk | Rule::missing) {
            return Err(self.expected(Other("a statement"), self.index(&pair)));
        }
        let parts = &mut Parts::from(pair);
        let kind = match rule {
            Rule::binding => StmtKind::Let {
                name: self.new_name(parts, Other("a name"))?,
                mutable: keyword == "var",
                ty: self.optional_type(parts)?,
                value: self.initial(parts)?,
            },
            Rule::while_loop => self.nested(1, span, |this| {
                Ok(StmtKind::While { condition: this.condition(parts)?, body: this.block(parts)? })
            })?,
            Rule::for_loop => self.nested(1, span, |this| this.for_loop(parts))?,
            Rule::jump if keyword == "break" => StmtKind::Break,
            Rule::jump => StmtKind::Continue,
            Rule::cancel => self.cancel(parts)?,
            Rule::return_statement => StmtKind::Return(self.optional_value(parts)?),
            Rule::print => StmtKind::Print(self.value(parts)?),
            Rule::leave => StmtKind::Leave(self.described_value(parts, Other("a level"))?),
            Rule::assert => StmtKind::Assert {
                condition: self.value(parts)?,
                message: self.optional_value(parts)?,
            },
            Rule::fire_statement => StmtKind::Fire(self.fire(parts)?),
            Rule::emit => self.emit(parts)?,
            Rule::wire => {
                let (trigger, fire) = (Box::new(self.trigger(parts)?), self.fire(parts)?);
                match keyword {
                    "wire" => StmtKind::Wire { trigger, fire },
                    _ => StmtKind::Unwire { trigger, fire },
                }
            }
            Rule::remove => StmtKind::Remove(self.described_value(parts, Other("an entity"))?),
            Rule::goto => StmtKind::Goto(self.path(parts, Other("a state"))?),
            Rule::wait => StmtKind::Wait(self.value(parts)?),
            Rule::wait_until => StmtKind::WaitUntil {
                condition: self.described_value(parts, Other("a condition"))?,
                within: self.optional_value(parts)?,
            },
            _ => self.evaluation(parts)?,
        };
        Ok(Stmt { kind, span })
    }

    fn evaluation(&mut self, parts: &mut Parts) -> Built<StmtKind> {
        let place = match parts.accept(Rule::word).map(|word| self.word(&word)) {
            Some(Name { text, span }) => Expr { kind: ExprKind::Name(text), span },
            None => self.value(parts)?,
        };
        let Some(sign) = parts.accept(Rule::assign) else { return Ok(StmtKind::Expr(place)) };
        let op = binary_op(self.first_word(&sign).trim_end_matches('='));
        Ok(StmtKind::Assign { place, op, value: self.value(parts)? })
    }

    fn for_loop(&mut self, parts: &mut Parts) -> Built<StmtKind> {
        let first = self.new_name(parts, Other("a name, as in `for i in 0..n`"))?;
        let has_second = parts.peek() == Some(Rule::word);
        let second = has_second.then(|| self.new_name(parts, Other("a name"))).transpose()?;
        let over = self.value_after(parts, "in")?;
        Ok(StmtKind::For { first, second, over, body: self.block(parts)? })
    }

    pub(super) fn condition(&mut self, parts: &mut Parts) -> Built<Condition> {
        let Some(unwrap) = parts.accept(Rule::unwrap) else {
            let value = self.described_value(parts, Other("a condition"))?;
            return Ok(Condition { binding: None, value });
        };
        let parts = &mut Parts::from(unwrap);
        let binding = Some(self.new_name(parts, Other("a name"))?);
        Ok(Condition { binding, value: self.value_after(parts, "=")? })
    }

    fn cancel(&mut self, parts: &mut Parts) -> Built<StmtKind> {
        let fire = parts.peek().map(|_| self.fire(parts)).transpose()?;
        if let Some(Fire { args, after, by, times, .. }) = fire.as_deref()
            && let Some(extra) = args.iter().chain(after).chain(by).chain(times).next()
        {
            let message = "`cancel` takes only a target and an input";
            let hint = "it drops those fires whatever their arguments and delays";
            return Err(self.errors.hinted(extra.span, message, hint));
        }
        Ok(StmtKind::Cancel(fire))
    }

    fn emit(&mut self, parts: &mut Parts) -> Built<StmtKind> {
        let Expr { kind, span } = self.described_value(parts, Other("an output"))?;
        let (source, output, args) = match kind {
            ExprKind::Name(text) => (None, Name { text, span }, vec![]),
            ExprKind::Call { name, args } => (None, name, args),
            ExprKind::Member { base, name, .. } => (Some(*base), name, vec![]),
            ExprKind::Method { base, name, args, .. } => (Some(*base), name, args),
            _ => {
                let hint = "write `emit OnOpened`";
                return Err(self.errors.hinted(span, "expected an output", hint));
            }
        };
        Ok(StmtKind::Emit { source, output, args })
    }

    pub(super) fn fire(&mut self, parts: &mut Parts) -> Built<Box<Fire>> {
        let pair = self.need(parts, Rule::fire, Other("`->`"))?;
        let (span, mut parts) = (self.span(&pair), Parts::from(pair));
        let is_input = |name: &Name| name.text.starts_with(char::is_uppercase);
        let written = self.described_value(&mut parts, Other("a target"))?;
        let (target, input, args) = match written.kind {
            ExprKind::Member { base, name, .. } if is_input(&name) => (*base, Some(name), vec![]),
            ExprKind::Method { base, name, args, .. } if is_input(&name) => {
                (*base, Some(name), args)
            }
            _ => (written, None, vec![]),
        };
        let mut fire = Fire { target, input, args, after: None, by: None, times: None, span };
        for modifier in parts {
            self.modifier(&mut fire, modifier)?;
        }
        Ok(Box::new(fire))
    }

    fn modifier(&mut self, fire: &mut Fire, pair: Pair) -> Built<()> {
        let (rule, span) = (pair.as_rule(), self.span(&pair));
        let parts = &mut Parts::from(pair);
        let (slot, what, value) = match rule {
            Rule::after => {
                (&mut fire.after, "a delay", self.described_value(parts, Other("a time"))?)
            }
            Rule::by => {
                (&mut fire.by, "an activator", self.described_value(parts, Other("an entity"))?)
            }
            Rule::once => (&mut fire.times, "a count", Expr { kind: ExprKind::Int(1), span }),
            _ => (&mut fire.times, "a count", self.value(parts)?),
        };
        self.finish(parts, Other("`times`"))?;
        if slot.replace(value).is_some() {
            let message = format!("this fire already has {what}");
            return Err(self.errors.error(span, message));
        }
        Ok(())
    }
}
