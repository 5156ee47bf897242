//! Operators: turns the grammar's flat list into a tree, by precedence.

use super::Expected::Other;
use super::{Builder, Built, Expected, Pair, Parts};
use crate::limits::Limit;
use crate::syntax::ast::{BinaryOp, Expr, ExprKind, Name, UnaryOp};
use crate::syntax::deeper;
use crate::syntax::stream::Rule;

/// From the loosest to the tightest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    Any,
    Range,
    Or,
    And,
    Equality,
    Order,
    Test,
    OrElse,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
    Cast,
}

const OPERATORS: &[(&str, BinaryOp, Precedence)] = &[
    ("||", BinaryOp::Or, Precedence::Or),
    ("&&", BinaryOp::And, Precedence::And),
    ("==", BinaryOp::Equal, Precedence::Equality),
    ("!=", BinaryOp::NotEqual, Precedence::Equality),
    ("<", BinaryOp::Less, Precedence::Order),
    ("<=", BinaryOp::LessEqual, Precedence::Order),
    (">", BinaryOp::Greater, Precedence::Order),
    (">=", BinaryOp::GreaterEqual, Precedence::Order),
    ("??", BinaryOp::OrElse, Precedence::OrElse),
    ("|", BinaryOp::BitOr, Precedence::BitOr),
    ("^", BinaryOp::BitXor, Precedence::BitXor),
    ("&", BinaryOp::BitAnd, Precedence::BitAnd),
    ("<<", BinaryOp::ShiftLeft, Precedence::Shift),
    (">>", BinaryOp::ShiftRight, Precedence::Shift),
    ("+", BinaryOp::Add, Precedence::Sum),
    ("-", BinaryOp::Sub, Precedence::Sum),
    ("*", BinaryOp::Mul, Precedence::Product),
    ("/", BinaryOp::Div, Precedence::Product),
    ("%", BinaryOp::Rem, Precedence::Product),
];

pub(super) fn binary_op(sign: &str) -> Option<BinaryOp> {
    OPERATORS.iter().find(|row| row.0 == sign).map(|row| row.1)
}

pub fn symbol_of(op: BinaryOp) -> &'static str {
    OPERATORS.iter().find(|row| row.1 == op).map_or("", |row| row.0)
}

impl Builder<'_, '_> {
    pub(super) fn value(&mut self, parts: &mut Parts) -> Built<Expr> {
        self.described_value(parts, Expected::Value)
    }

    pub(super) fn described_value(&mut self, parts: &mut Parts, what: Expected) -> Built<Expr> {
        match parts.accept(Rule::expr).or_else(|| parts.accept(Rule::head)) {
            Some(pair) => self.expr(pair),
            None => Err(self.missing(parts, what)),
        }
    }

    /// A value with a sign before it, either of which may be what is missing.
    pub(super) fn value_after(&mut self, parts: &mut Parts, sign: &'static str) -> Built<Expr> {
        match parts.peek() {
            Some(Rule::missing) => Err(self.missing_after(parts, sign, Expected::Value)),
            _ => self.value(parts),
        }
    }

    pub(super) fn optional_value(&mut self, parts: &mut Parts) -> Built<Option<Expr>> {
        parts.peek().map(|_| self.value(parts)).transpose()
    }

    pub(super) fn expr(&mut self, pair: Pair) -> Built<Expr> {
        let parts = &mut Parts::from(pair);
        let outer = self.depth.operators;
        // The first operand ends up below every operator, so they are counted before it is built.
        for operator in parts.later.clone().filter(|pair| is_operator(pair.as_rule())) {
            self.depth.operators += 1;
            let limit = self.errors.limits.capped_operators();
            if self.depth.operators > limit {
                self.depth.operators = outer;
                let message =
                    format!("this expression is too long: the limit is {limit} operators");
                let hint = "split it into several statements";
                let span = self.span(&operator);
                return Err(self.errors.limit(Limit::Operators, span, message, hint));
            }
        }
        let built = self.operation(parts, Precedence::Any);
        self.depth.operators = outer;
        built
    }

    /// An operand, and all the operators after it that bind tighter than `floor`.
    fn operation(&mut self, parts: &mut Parts, floor: Precedence) -> Built<Expr> {
        let mut left = self.operand(parts)?;
        let mut last = Precedence::Any;
        while let Some(precedence) = parts.next.as_ref().map(|pair| self.precedence(pair))
            && precedence > floor
            && let Some(pair) = parts.next()
        {
            if precedence == Precedence::Order && last == Precedence::Order {
                let message = "comparisons cannot be chained";
                let hint = "write `a < b && b < c`";
                return Err(self.errors.hinted(self.span(&pair), message, hint));
            }
            left = match pair.as_rule() {
                Rule::infix if precedence == Precedence::Test => self.membership(left, parts)?,
                Rule::infix => self.binary(left, self.first_word(&pair), precedence, parts)?,
                _ => self.test(left, pair)?,
            };
            last = precedence;
        }
        Ok(left)
    }

    fn precedence(&self, pair: &Pair) -> Precedence {
        match pair.as_rule() {
            Rule::cast => Precedence::Cast,
            Rule::infix if self.first_word(pair) != "in" => {
                let sign = self.first_word(pair);
                OPERATORS.iter().find(|row| row.0 == sign).map_or(Precedence::Range, |row| row.2)
            }
            _ => Precedence::Test,
        }
    }

    fn binary(
        &mut self,
        left: Expr,
        sign: &str,
        precedence: Precedence,
        parts: &mut Parts,
    ) -> Built<Expr> {
        // Only `??` groups to the right, so that its last operand decides whether it is optional.
        let floor = if precedence == Precedence::OrElse { Precedence::Test } else { precedence };
        let right = deeper(|| self.operation(parts, floor))?;
        let span = left.span.to(right.span);
        let (left, right) = (Box::new(left), Box::new(right));
        let kind = match binary_op(sign) {
            Some(op) => ExprKind::Binary { op, left, right },
            None => ExprKind::Range { start: left, end: right, inclusive: sign == "..=" },
        };
        Ok(Expr { kind, span })
    }

    /// A range after `in` binds tighter than elsewhere, so that `&&` may follow it.
    fn membership(&mut self, value: Expr, parts: &mut Parts) -> Built<Expr> {
        let mut among = deeper(|| self.operation(parts, Precedence::Test))?;
        if parts.next.as_ref().is_some_and(|pair| self.precedence(pair) == Precedence::Range)
            && let Some(pair) = parts.next()
        {
            among = self.binary(among, self.first_word(&pair), Precedence::Test, parts)?;
        }
        let span = value.span.to(among.span);
        Ok(Expr { kind: ExprKind::In { value: value.into(), among: among.into() }, span })
    }

    /// `is`, `in` or `as`.
    fn test(&mut self, left: Expr, pair: Pair) -> Built<Expr> {
        let (rule, span) = (pair.as_rule(), left.span.to(self.span(&pair)));
        let (value, parts) = (Box::new(left), &mut Parts::from(pair));
        let kind = match rule {
            Rule::is_class => ExprKind::Is { value, class: self.dotted(parts, Other("a class"))? },
            Rule::in_state => {
                let mut path = self.path(parts, Other("a state, a list or a range"))?;
                let Name { text, span } = path.remove(0);
                let first = Expr { kind: ExprKind::Name(text), span };
                let step = |base: Expr, name: Name| Expr {
                    span: span.to(name.span),
                    kind: ExprKind::Member { base: base.into(), name, optional: false },
                };
                self.nested(path.len(), span, |_| Ok(()))?;
                ExprKind::In { value, among: path.into_iter().fold(first, step).into() }
            }
            _ => ExprKind::As { value, ty: Box::new(self.ty(parts)?) },
        };
        Ok(Expr { kind, span })
    }

    /// A primary, with the prefixes before it and the postfixes after it.
    fn operand(&mut self, parts: &mut Parts) -> Built<Expr> {
        let mut prefixes: Vec<_> = std::iter::from_fn(|| parts.accept(Rule::prefix)).collect();
        let Some(primary) = parts.accept_any() else {
            return Err(self.missing(parts, Expected::Value));
        };
        let arguments = parts.accept(Rule::arguments);
        let postfix = || parts.accept(Rule::access).or_else(|| parts.accept(Rule::index));
        let postfixes: Vec<_> = std::iter::from_fn(postfix).collect();

        let is_number = primary.as_rule() == Rule::number && postfixes.is_empty();
        let minus = prefixes.pop_if(|prefix| is_number && self.first_word(prefix) == "-");
        let is_leaf = matches!(primary.as_rule(), Rule::word | Rule::number | Rule::string);
        let levels =
            prefixes.len() + postfixes.len() + usize::from(!is_leaf || arguments.is_some());
        self.nested(levels, self.span(&primary), |this| {
            let mut expr = match minus {
                Some(minus) => this.number(&primary, Some(this.span(&minus)))?,
                None => this.primary(primary, arguments)?,
            };
            for postfix in postfixes {
                expr = this.postfix(expr, postfix)?;
            }
            Ok(prefixes.iter().rfold(expr, |operand, prefix| this.prefix(prefix, operand)))
        })
    }

    fn prefix(&self, pair: &Pair, operand: Expr) -> Expr {
        let op = match self.first_word(pair) {
            "-" => UnaryOp::Negate,
            "!" => UnaryOp::Not,
            _ => UnaryOp::Complement,
        };
        let span = self.span(pair).to(operand.span);
        Expr { kind: ExprKind::Unary { op, operand: Box::new(operand) }, span }
    }

    fn postfix(&mut self, base: Expr, pair: Pair) -> Built<Expr> {
        let (sign, span) = (self.first_word(&pair), base.span.to(self.span(&pair)));
        let (base, parts) = (Box::new(base), &mut Parts::from(pair));
        if sign == "[" {
            let index = Box::new(self.described_value(parts, Other("an index"))?);
            self.finish(parts, Other("`]`"))?;
            return Ok(Expr { kind: ExprKind::Index { base, index }, span });
        }
        let (name, optional) = (self.name(parts, Other("a name"))?, sign == "?.");
        let kind = match self.optional(parts, Rule::arguments, Self::values)? {
            Some(args) => ExprKind::Method { base, name, args, optional },
            None => ExprKind::Member { base, name, optional },
        };
        Ok(Expr { kind, span })
    }
}

fn is_operator(rule: Rule) -> bool {
    matches!(rule, Rule::infix | Rule::is_class | Rule::in_state | Rule::cast)
}
