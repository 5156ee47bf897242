//! The style by example, and the properties that make formatting safe.

use proptest::prelude::*;
use proptest::sample::select;

use crate::limits::Limits;
use crate::syntax::mutate::{FORMS, damaged};
use crate::syntax::{FileId, TokenKind, parse_file, tokenize};

fn format(text: &str) -> Option<String> {
    super::format(text, FileId(0), &Default::default()).ok()
}

/// The tree without its spans, and the comments.
fn meaning(text: &str) -> (String, Vec<&str>) {
    let mut errors = vec![];
    let file = parse_file(text, FileId(0), &Limits::default(), &mut errors);
    assert_eq!(errors, [], "{text}");
    let tree = format!("{:?}", file.decls);
    let parts = tree.split("Span {").map(|part| part.split_once('}').map_or(part, |cut| cut.1));
    let tokens = tokenize(text, 0..text.len());
    let comments = tokens.iter().filter(|token| token.kind == TokenKind::Comment);
    (parts.collect(), comments.map(|comment| comment.text(text)).collect())
}

/// Every form, with the given filling before each token.
fn respaced(fillings: &[&str]) -> String {
    let tokens = tokenize(FORMS, 0..FORMS.len());
    let pieces = tokens.iter().zip(fillings.iter().cycle());
    pieces.flat_map(|(token, filling)| [filling, token.text(FORMS)]).collect()
}

#[test]
fn the_sample_of_every_form_is_in_the_style() {
    assert_eq!(format(FORMS).unwrap(), FORMS);
}

#[test]
fn spaces_do_not_depend_on_the_input() {
    assert_eq!(format(&respaced(&[" ", "\t  "])).unwrap(), FORMS);
}

#[test]
fn the_style_by_example() {
    for (before, after) in [
        ("", ""),
        ("\n\nflag a;\n\n\n\nflag b", "flag a\n\nflag b\n"),
        ("class A:B\n{\n\n\tx=1;;y=-2;\n\n}", "class A: B {\n    x = 1; y = -2\n}\n"),
        ("entity a{\n\n}", "entity a { }\n"),
        ("entity a { x = 1\ny = 2 }", "entity a {\n    x = 1\n    y = 2\n}\n"),
        (
            "fn f(){if a{\nb()\n}\nelse{c()}}",
            "fn f() {\n    if a {\n        b()\n    } else { c() }\n}\n",
        ),
        ("fn f(){return-wait-1}", "fn f() { return -wait - 1 }\n"),
        ("x=f(target<a,b>=c)", "x = f(target < a, b >= c)\n"),
        ("class A as \"a\",\n\"b\" {\nx=1\n}", "class A as \"a\",\n    \"b\" {\n    x = 1\n}\n"),
        ("flag a// 1\nflag long     // 2\n", "flag a    // 1\nflag long // 2\n"),
        ("entity a { // 1\n// 2\n}\n\n\n// 3", "entity a { // 1\n    // 2\n}\n\n// 3\n"),
    ] {
        assert_eq!(format(before).unwrap(), after);
    }
}

#[test]
fn a_text_with_an_error_is_refused() {
    assert_eq!(format("flag  a =\n"), None);
}

fn variations() -> impl Strategy<Value = String> {
    let odd = select(&["\n", "\n\n\n", " // c\n", "\n// c\n", ";", ";\n"][..]);
    let filling = prop_oneof![400 => Just(" "), 1 => odd];
    let fillings = prop::collection::vec(filling, 1200);
    prop_oneof![damaged(FORMS), fillings.prop_map(|fillings| respaced(&fillings))]
}

proptest! {
    #![proptest_config(crate::tests::seeded(200))]

    #[test]
    fn formatting_keeps_the_meaning_and_is_idempotent(text in variations()) {
        if let Some(once) = format(&text) {
            prop_assert_eq!(meaning(&once), meaning(&text));
            prop_assert_eq!(format(&once), Some(once));
        }
    }
}
