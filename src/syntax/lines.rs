//! Decides which line breaks end a statement.

use super::token::{Bracket, DECLARATION_WORDS, STATEMENT_WORDS, Token, TokenKind};

/// Turns each line break that ends a statement into an `EndOfLine`. The brackets must be balanced.
pub fn mark_ends(text: &str, tokens: &mut [Token]) {
    let mut open = vec![];
    let mut last_code = None;
    let mut first_break = None;
    for index in 0..tokens.len() {
        let token = tokens[index];
        if token.is_line_break() {
            first_break = first_break.or(Some(index));
        }
        if !token.is_code() {
            continue;
        }
        if let (Some(line_break), Some(last)) = (first_break.take(), last_code)
            && matches!(open.last(), None | Some(Bracket::Curly))
            && !goes_on(text, &tokens[..=last], &tokens[index..])
        {
            tokens[line_break].kind = TokenKind::EndOfLine;
        }
        last_code = Some(index);
        match token.kind {
            TokenKind::Open(bracket) => open.push(bracket),
            TokenKind::Close(_) => drop(open.pop()),
            _ => {}
        }
    }
}

/// Whether the line that ends `before` goes on in the line that starts `after`.
pub fn goes_on(text: &str, before: &[Token], after: &[Token]) -> bool {
    let word = |index: usize| after.get(index).map_or("", |token| token.text(text));
    if matches!(word(0), "." | "?." | "&&" | "||" | "??" | "|" | "->" | "{")
        || word(0) == "else" && !names_a_key(word(1))
    {
        return true;
    }
    if !wants_more(text, before) || matches!(word(0), ")" | "]" | "}") {
        return false;
    }
    // A line that was left half written must not swallow a sound one.
    match before.last().map(|token| token.text(text)) {
        Some("=>") => true,
        Some(",") => !starts_statement(text, after),
        Some("=" | ":") if word(0).starts_with("On") && matches!(word(1), "{" | "->") => false,
        _ => !names_a_key(word(1)) && !starts_statement(text, after),
    }
}

/// Whether the tokens end in an operator or a comma.
pub fn wants_more(text: &str, tokens: &[Token]) -> bool {
    let [.., previous, last] = tokens else { return false };
    match last.kind {
        TokenKind::Symbol => !matches!(last.text(text), "?" | ";"),
        TokenKind::Word => {
            matches!(last.text(text), "as" | "is" | "in" | "else")
                && !matches!(previous.text(text), "." | "?.")
        }
        _ => false,
    }
}

fn names_a_key(follower: &str) -> bool {
    matches!(
        follower,
        "=" | ":" | "+=" | "-=" | "*=" | "/=" | "%=" | "&=" | "|=" | "^=" | "<<=" | ">>="
    )
}

/// Whether the tokens start with something like `let x` or `entity gate`, which no value does.
fn starts_statement(text: &str, tokens: &[Token]) -> bool {
    let [first, second, ..] = tokens else { return false };
    let keyword = first.text(text);
    matches!(second.kind, TokenKind::Word | TokenKind::String | TokenKind::Number)
        && !matches!(second.text(text), "as" | "is" | "in" | "after" | "by" | "once" | "within")
        && !matches!(keyword, "if" | "match" | "spawn")
        && (DECLARATION_WORDS.contains(&keyword) || STATEMENT_WORDS.contains(&keyword))
}
