//! Balances brackets, so that one that is missing spoils only its own statement or item.
//!
//! Indentation tells where a bracket went missing. It is consulted only when the counts are off.

use super::errors::{Errors, Reported, syntax_error};
use super::lines::goes_on;
use super::token::{Bracket, Token, TokenKind};

/// Adds the brackets that are missing and drops the stray ones.
pub fn balance(text: &str, tokens: &mut Vec<Token>, errors: &mut Errors) -> Result<(), Reported> {
    let mut open = vec![];
    let mut surplus = [0; 3];
    let (mut depth, mut sound) = (0, true);
    for token in tokens.iter() {
        match token.kind {
            TokenKind::Open(bracket) => {
                open.push(bracket);
                surplus[bracket as usize] += 1;
                depth = depth.max(open.len());
            }
            TokenKind::Close(bracket) => {
                sound &= open.pop() == Some(bracket);
                surplus[bracket as usize] -= 1;
            }
            _ => {}
        }
    }
    let nesting = errors.limits.capped_nesting();
    if sound && open.is_empty() && depth <= nesting {
        return Ok(());
    }
    let repair = Repair { text, surplus, nesting, errors, open: vec![], done: vec![], gap: vec![] };
    *tokens = repair.run(tokens)?;
    Ok(())
}

struct Opener {
    bracket: Bracket,
    token: Token,
    /// That of the line on which its statement began.
    indent: usize,
}

struct Repair<'a, 'e, 't> {
    text: &'a str,
    /// For each kind, how many more open than close.
    surplus: [isize; 3],
    nesting: usize,
    errors: &'e mut Errors<'t>,
    open: Vec<Opener>,
    /// The result, up to the last token of code.
    done: Vec<Token>,
    /// The comments and line breaks since then.
    gap: Vec<Token>,
}

impl Repair<'_, '_, '_> {
    fn run(mut self, tokens: &[Token]) -> Result<Vec<Token>, Reported> {
        let mut indent = 0;
        for (index, &token) in tokens.iter().enumerate() {
            if !token.is_code() {
                self.gap.push(token);
                continue;
            }
            let starts_line = self.gap.last().is_some_and(|last| last.is_line_break())
                && !goes_on(self.text, &self.done, &tokens[index..]);
            if starts_line || self.done.is_empty() {
                let above = std::mem::replace(&mut indent, indent_before(self.text, token));
                self.close_outdented(token, indent);
                self.open_indented(above, indent);
            }
            match token.kind {
                TokenKind::Open(_) if self.open.len() >= self.nesting => {
                    let span = self.errors.span(token.start, token.end);
                    return Err(self.errors.too_deep(span));
                }
                TokenKind::Open(bracket) => {
                    self.open.push(Opener { bracket, token, indent });
                    self.keep(token);
                }
                TokenKind::Close(bracket) => self.close(bracket, token, indent),
                _ => self.keep(token),
            }
        }
        while !self.open.is_empty() {
            self.close_innermost(None);
        }
        self.done.append(&mut self.gap);
        Ok(self.done)
    }

    fn keep(&mut self, token: Token) {
        self.done.append(&mut self.gap);
        self.done.push(token);
    }

    /// Closes the brackets that a line is no longer indented within.
    fn close_outdented(&mut self, first: Token, indent: usize) {
        while let Some(opener) = self.open.last()
            && self.surplus[opener.bracket as usize] > 0
            && opener.indent >= indent
            && (opener.indent > indent || first.kind != TokenKind::Close(opener.bracket))
        {
            self.close_innermost(Some(first));
        }
    }

    /// Supplies the `{` of a block whose first line is indented under a line that opened none.
    fn open_indented(&mut self, above: usize, indent: usize) {
        let bracket = Bracket::Curly;
        if self.surplus[bracket as usize] < 0
            && indent > above
            && self.open.len() < self.nesting
            && self.open.last().is_none_or(|o| o.bracket == bracket && o.indent < above)
            && let Some(&Token { end, .. }) = self.done.last()
        {
            let token = Token { kind: TokenKind::Open(bracket), start: end, end };
            self.surplus[bracket as usize] += 1;
            self.open.push(Opener { bracket, token, indent: above });
            self.done.push(token);
            let message = "expected `{` at the end of this line";
            self.errors.error(self.errors.span(end, end), message);
        }
    }

    fn close(&mut self, bracket: Bracket, token: Token, indent: usize) {
        let spare = self.surplus[bracket as usize] < 0;
        let Some(innermost) = self.open.last() else { return self.stray(bracket, token) };
        if innermost.bracket == bracket {
            if spare && indent > innermost.indent {
                return self.stray(bracket, token);
            }
        } else if spare && self.surplus[innermost.bracket as usize] > 0 {
            self.surplus[bracket as usize] += 1;
            return self.close_innermost(Some(token));
        } else if spare || self.open.iter().all(|opener| opener.bracket != bracket) {
            return self.stray(bracket, token);
        }
        while self.open.last().is_some_and(|opener| opener.bracket != bracket) {
            self.close_innermost(Some(token));
        }
        self.open.pop();
        self.keep(token);
    }

    fn stray(&mut self, bracket: Bracket, token: Token) {
        self.surplus[bracket as usize] += 1;
        let message = format!("this `{}` has no `{}` to close", bracket.closer(), bracket.opener());
        self.errors.error(self.errors.span(token.start, token.end), message);
    }

    /// Supplies the closing bracket that should have come before `next`.
    fn close_innermost(&mut self, next: Option<Token>) {
        let Some(Opener { bracket, token, .. }) = self.open.pop() else { return };
        self.surplus[bracket as usize] -= 1;
        let end = self.done.last().map_or(token.end, |last| last.end);
        self.done.push(Token { kind: TokenKind::Close(bracket), start: end, end });
        if self.errors.is_muted(token.start) {
            return;
        }
        let line = self.text[..token.start as usize].matches('\n').count() + 1;
        let message = format!("the `{}` on line {line} is never closed", bracket.opener());
        let error = syntax_error(self.errors.span(token.start, token.end), message);
        let closer = bracket.closer();
        let error = match next {
            Some(next) => {
                let span = self.errors.span(next.start, next.end);
                error.note(span, format!("expected `{closer}` before this"))
            }
            None => error.hint(format!("add a `{closer}`")),
        };
        self.errors.report(error);
    }
}

fn indent_before(text: &str, token: Token) -> usize {
    let before = text[..token.start as usize].bytes().rev();
    let blanks = before.take_while(|byte| matches!(byte, b' ' | b'\t'));
    blanks.map(|byte| if byte == b'\t' { 4 } else { 1 }).sum()
}
