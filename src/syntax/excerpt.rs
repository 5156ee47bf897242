//! Pieces of source, made fit to be quoted in a label, a table or a command.

use super::{TokenKind, tokenize};

/// It keeps its lines, and so its meaning.
pub fn without_comments(code: &str) -> String {
    let (mut kept, mut from) = (String::new(), 0);
    for token in tokenize(code, 0..code.len()) {
        if token.kind == TokenKind::Comment {
            kept += code[from..token.start as usize].trim_end_matches([' ', '\t']);
            from = token.end as usize;
        }
    }
    kept + &code[from..]
}

/// For people to read. Comments go, since one would seem to swallow the rest.
pub fn on_one_line(code: &str) -> String {
    let code = without_comments(code);
    Vec::from_iter(code.lines().map(str::trim).filter(|line| !line.is_empty())).join(" ")
}

#[test]
fn comments_go_but_slashes_in_a_string_stay() {
    let code = "[ // first\n  \"a // b\",\n  /// second\n  \"c\"\n] // last";
    assert_eq!(without_comments(code), "[\n  \"a // b\",\n\n  \"c\"\n]");
    assert_eq!(on_one_line(code), "[ \"a // b\", \"c\" ]");
}
