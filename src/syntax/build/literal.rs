//! Numbers, times and strings.

use super::{Builder, Built, Expected, Pair, Parts};
use crate::syntax::Span;
use crate::syntax::ast::{Expr, ExprKind, Quoted, TimeUnit, UnaryOp};
use crate::syntax::errors::excerpt;
use crate::syntax::lexer::hole_length;
use crate::syntax::stream::Rule;

impl Builder<'_, '_> {
    /// The sign is read with the digits, or the lowest int could not be written.
    pub(super) fn number(&mut self, pair: &Pair, minus: Option<Span>) -> Built<Expr> {
        let (text, digits) = (self.first_word(pair), self.span(pair));
        let span = minus.map_or(digits, |minus| minus.to(digits));
        let kind =
            read_number(&text.replace('_', ""), minus.is_some()).map_err(|(fact, hint)| {
                self.errors.hinted(span, format!("{} {fact}", excerpt(text)), hint)
            })?;
        if minus.is_some() && matches!(kind, ExprKind::Time { .. }) {
            let operand = Box::new(Expr { kind, span: digits });
            return Ok(Expr { kind: ExprKind::Unary { op: UnaryOp::Negate, operand }, span });
        }
        Ok(Expr { kind, span })
    }

    pub(super) fn entity_id(&mut self, pair: &Pair) -> Built<ExprKind> {
        let text = self.first_word(pair);
        text[1..].parse().map(ExprKind::EntityId).map_err(|_| {
            let message = format!("{} is not an entity's id", excerpt(text));
            self.errors.error(self.span(pair), message)
        })
    }

    pub(super) fn quoted(&mut self, parts: &mut Parts) -> Built<Quoted> {
        let pair = self.need(parts, Rule::string, Expected::Other("a string"))?;
        self.plain_text(&pair)
    }

    pub(super) fn plain_text(&mut self, pair: &Pair) -> Built<Quoted> {
        let span = self.span(pair);
        match self.string(pair)? {
            ExprKind::Text(bytes) => Ok(Quoted { bytes, span }),
            _ => {
                let message = "this string cannot have a value in it";
                Err(self.errors.hinted(span, message, "write `{{` and `}}` for braces"))
            }
        }
    }

    pub(super) fn string(&mut self, pair: &Pair) -> Built<ExprKind> {
        let span = self.span(pair);
        let (mut at, end) = (span.start as usize + 1, span.end as usize - 1);
        if self.first_word(pair).starts_with('r') {
            return Ok(ExprKind::Text(self.text[at + 1..end].into()));
        }
        let mut pieces = vec![];
        loop {
            let start = at;
            let kind = ExprKind::Text(self.plain_run(&mut at, end)?);
            if at == end && pieces.is_empty() {
                return Ok(kind);
            }
            if at > start {
                pieces.push(Expr { kind, span: self.errors.span(start as u32, at as u32) });
            }
            if at == end {
                return Ok(ExprKind::Interpolated(pieces));
            }
            pieces.push(self.hole(&mut at, end)?);
        }
    }

    /// Reads a string's bytes up to its end or its next hole.
    fn plain_run(&mut self, at: &mut usize, end: usize) -> Built<Vec<u8>> {
        let mut bytes = vec![];
        loop {
            let rest = &self.text[*at..end];
            let plain = rest.find(['\\', '{', '}']).unwrap_or(rest.len());
            bytes.extend_from_slice(&rest.as_bytes()[..plain]);
            *at += plain;
            *at += match &rest.as_bytes()[plain..] {
                [brace @ (b'{' | b'}'), twin, ..] if brace == twin => {
                    bytes.push(*brace);
                    2
                }
                [b'}', ..] => {
                    let span = self.errors.span(*at as u32, *at as u32 + 1);
                    let message = "this `}` has no `{` to close";
                    return Err(self.errors.hinted(span, message, "write `}}` for a brace itself"));
                }
                [b'\\', ..] => self.escape(*at, end, &mut bytes)?,
                _ => return Ok(bytes),
            };
        }
    }

    /// Appends the bytes of the escape at `at`, and gives its length.
    fn escape(&mut self, at: usize, end: usize, bytes: &mut Vec<u8>) -> Built<usize> {
        let rest = &self.text[at..end];
        read_escape(rest, bytes).ok_or_else(|| {
            let length: usize = rest.chars().take(2).map(char::len_utf8).sum();
            let hint = match &rest[..length] {
                "\\x" => "`\\x` takes two hexadecimal digits, as in `\\xB8`",
                "\\u" => "write a character's code as `\\u{e9}`, and a backslash as `\\\\`",
                "\\{" | "\\}" => "write `{{` and `}}` for braces",
                _ => "write `\\\\` for a backslash, or use a raw string: `r\"c:\\maps\"`",
            };
            let span = self.errors.span(at as u32, (at + length) as u32);
            self.errors.hinted(span, format!("unknown escape `{}`", &rest[..length]), hint)
        })
    }

    fn hole(&mut self, at: &mut usize, end: usize) -> Built<Expr> {
        let start = *at;
        let nesting = self.errors.limits.capped_nesting();
        let length = hole_length(&self.text.as_bytes()[start..end], nesting);
        *at += length.unwrap_or(1);
        let span = self.errors.span(start as u32, *at as u32);
        if length.is_none() {
            return Err(self.errors.too_deep(span));
        }
        if self.text[start + 1..*at - 1].trim().is_empty() {
            let message = "expected a value between these braces";
            return Err(self.errors.hinted(span, message, "write `{{` and `}}` for braces"));
        }
        let inside = Span { start: span.start + 1, end: span.end - 1, ..span };
        self.nested(1, span, |this| Self::lone_expr(this.text, inside, this.depth, this.errors))
    }
}

fn read_escape(text: &str, bytes: &mut Vec<u8>) -> Option<usize> {
    let hex = |digits: &str| u32::from_str_radix(digits, 16).ok().filter(|_| !digits.contains('+'));
    let (byte, length) = match text.as_bytes().get(1)? {
        b'n' => (b'\n', 2),
        b'r' => (b'\r', 2),
        b't' => (b'\t', 2),
        b'0' => (0, 2),
        &byte @ (b'\\' | b'"' | b'\'') => (byte, 2),
        b'x' => (hex(text.get(2..4)?)? as u8, 4),
        b'u' => {
            let (digits, _) = text.strip_prefix("\\u{")?.split_once('}')?;
            bytes.extend(char::from_u32(hex(digits)?)?.encode_utf8(&mut [0; 4]).bytes());
            return Some(digits.len() + 4);
        }
        _ => return None,
    };
    bytes.push(byte);
    Some(length)
}

/// What is wrong with a number, and a hint.
type NumberError = (&'static str, &'static str);

const TOO_LARGE: NumberError = ("is too large for an int", "an int has 64 bits; `1e30` is a float");
const MALFORMED: NumberError = (
    "is not a number",
    "numbers look like `12`, `0.5`, `1e6`, `0x40` or `0b101`, and times like `30t`, `0.5s` or `250ms`",
);

fn read_number(text: &str, negative: bool) -> Result<ExprKind, NumberError> {
    for (prefix, radix) in [("0x", 16), ("0b", 2)] {
        if let Some(digits) = text.strip_prefix(prefix) {
            if digits.is_empty() || !digits.chars().all(|c| c.is_digit(radix)) {
                return Err(MALFORMED);
            }
            // A mask may use all 64 bits.
            let bits = u64::from_str_radix(digits, radix).map_err(|_| TOO_LARGE)? as i64;
            return Ok(ExprKind::Int(if negative { bits.wrapping_neg() } else { bits }));
        }
    }
    let suffix = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let amount = &text[..text.len() - suffix.len()];
    let unit = match suffix {
        "t" => TimeUnit::Ticks,
        "s" => TimeUnit::Seconds,
        "ms" => TimeUnit::Milliseconds,
        "" if !amount.contains('.') => {
            let size = i128::from(amount.parse::<u64>().map_err(|_| TOO_LARGE)?);
            let value = i64::try_from(if negative { -size } else { size });
            return value.map(ExprKind::Int).map_err(|_| TOO_LARGE);
        }
        _ => {
            let size: f64 = text.parse().map_err(|_| MALFORMED)?;
            if !size.is_finite() {
                return Err(("is too large for a float", "a float goes up to about 1.8e308"));
            }
            return Ok(ExprKind::Float(if negative { -size } else { size }));
        }
    };
    Ok(ExprKind::Time { amount: amount.into(), unit })
}
