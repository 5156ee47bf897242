//! The parser from the outside: the trees that it builds and the errors that it gives.

use proptest::prelude::*;

use super::ast::{DeclKind, Expr, ExprKind, File, Snippet, StmtKind};
use super::mutate::{FORMS, damaged, soup};
use super::{
    FileId, FileKind, Sources, Span, is_incomplete, parse_expr, parse_file, parse_snippet,
};
use crate::limits::Limits;

fn whole(text: &str) -> Span {
    Span { file: FileId(0), start: 0, end: text.len() as u32 }
}

/// The tree, and each error as `line: message (hint)`.
fn parse(text: &str) -> (File, Vec<String>) {
    let mut found = vec![];
    let file = parse_file(text, FileId(0), &Limits::default(), &mut found);
    let errors = found.iter().map(|error| {
        let line = text[..error.span.start as usize].matches('\n').count() + 1;
        format!("{line}: {} ({})", error.message, error.hint.as_deref().unwrap_or(""))
    });
    (file, errors.collect())
}

fn expr(text: &str) -> Expr {
    let mut found = vec![];
    let expr = parse_expr(text, whole(text), &Limits::default(), &mut found);
    assert_eq!(found, [], "{text}");
    expr
}

/// An expression with brackets around each operation.
fn grouped(text: &str, expr: &Expr) -> String {
    let source = |start: u32, end: u32| &text[start as usize..end as usize];
    match &expr.kind {
        ExprKind::Binary { left, right, .. } | ExprKind::Range { start: left, end: right, .. } => {
            let sign = source(left.span.end, right.span.start);
            format!("({}{sign}{})", grouped(text, left), grouped(text, right))
        }
        ExprKind::Is { value, .. } | ExprKind::As { value, .. } | ExprKind::In { value, .. } => {
            format!("({}{})", grouped(text, value), source(value.span.end, expr.span.end))
        }
        _ => source(expr.span.start, expr.span.end).into(),
    }
}

#[test]
fn every_form_parses() {
    let (file, errors) = parse(FORMS);
    assert_eq!(errors, [""; 0]);
    assert!(!format!("{file:?}").contains("Error"));
}

#[test]
fn operators_bind_as_the_reference_says() {
    for (text, tree) in [
        ("a + b * c - d", "((a + (b * c)) - d)"),
        ("a & 1 == 0 || b && c", "(((a & 1) == 0) || (b && c))"),
        ("a | b ^ c & d << 1 + 2", "(a | (b ^ (c & (d << (1 + 2)))))"),
        ("a ?? b ?? 0 > 3", "((a ?? (b ?? 0)) > 3)"),
        ("e as Door ?? d", "((e as Door) ?? d)"),
        ("a * b as int < 3", "((a * (b as int)) < 3)"),
        ("a is Door && b in Fall.Bounce", "((a is Door) && (b in Fall.Bounce))"),
        ("0..n + 1", "(0..(n + 1))"),
        ("target < wait", "(target < wait)"),
        ("a -1", "(a -1)"),
    ] {
        assert_eq!(grouped(text, &expr(text)), tree);
    }
}

#[test]
fn literals_keep_their_exact_value() {
    for (text, kind) in [
        ("-9223372036854775808", "Int(-9223372036854775808)"),
        ("0x4000", "Int(16384)"),
        ("0b1_01", "Int(5)"),
        ("1e-3", "Float(0.001)"),
        ("290ms", "Time { amount: \"290\", unit: Milliseconds }"),
        ("tu\u{308}r", r#"Name("tu\u{308}r")"#),
        ("#12", "EntityId(12)"),
        (r#""\xB8{{\u{e9}\n""#, "Text([184, 123, 195, 169, 10])"),
        (r#"r"\{""#, "Text([92, 123])"),
    ] {
        assert_eq!(format!("{:?}", expr(text).kind), kind);
    }
}

#[test]
fn a_hole_holds_any_expression_and_keeps_true_spans() {
    let text = r#""a{if b { "}}{c}" } else { r"{" }}d""#;
    let ExprKind::Interpolated(pieces) = expr(text).kind else { panic!() };
    let pieces: Vec<_> = pieces.iter().map(|piece| grouped(text, piece)).collect();
    assert_eq!(pieces, ["a", r#"if b { "}}{c}" } else { r"{" }"#, "d"]);
}

#[test]
fn each_mistake_is_one_plain_error() {
    for (text, error) in [
        ("flag", "1: expected a name for the flag after `flag`"),
        ("const A =\nflag b", "1: expected a value after `=`"),
        ("entiy gate: Door { }", "found `entiy` (did you mean `entity`?)"),
        ("print \"hi\"", "a statement belongs in a handler"),
        ("entity a Door { }", "expected `:` before the class, found `Door`"),
        ("OnOpened(a) => gate", "expected `{` or `->`, found `=>` (a wire's arrow is `->`)"),
        ("fn f()\n", "1: expected `{` after `)`"),
        ("x: list<int\n", "1: expected `>` after `int`"),
        ("OnSpawn {\n  if a and b { }\n}", "2: expected `{`, found `and` (write `&&`)"),
        ("OnSpawn { if a = 1 { } }", "(write `==` to compare)"),
        ("OnSpawn { fier gate }", "(did you mean `fire`?)"),
        ("OnSpawn -> gate aftr 1s", "(did you mean `after`?)"),
        ("OnSpawn -> gate delay 1s", "(a delay is written `after 1s`)"),
        ("OnSpawn -> gate if open", "(the `if` stands before the `->`)"),
        ("OnSpawn -> open = true", "a wire only fires"),
        ("OnSpawn -> a.Open, b.Open", "a wire has one target"),
        ("OnSpawn -> a, b", "a wire has one target"),
        ("OnSpawn: gate.Open", "(a wire's arrow is `->`)"),
        ("on Spawn { }", "a reaction is written"),
        ("Door gate { }", "write `entity gate: Door { }`"),
        ("action Pull when near { }", "(a guard starts with `if`)"),
        ("when gate not in Opened { }", "(write `!(gate in Opened)`)"),
        ("OnSpawn { sleep 1s }", "(write `wait 1s`)"),
        ("fn f(): bool { }", "(the result's type follows `->`)"),
        ("goal gate in Opened", "(write `goal name: condition`)"),
        ("invariant !dead", "(write `invariant name: condition`)"),
        ("OnSpawn -> gate once 2 times", "this fire already has a count"),
        ("OnSpawn { if n == Near { a = 1 } { } }", "literal needs parentheses"),
        ("OnSpawn { x = 1 < y < 3 }", "comparisons cannot be chained"),
        ("OnSpawn { f(1 2) }", "expected `,` or `)`, found `2`"),
        ("OnSpawn { print \"a }\nflag b", "1: this string is never closed"),
        ("x = \"{a\"", "a `{` in this string is never closed"),
        ("x = \"c:\\dir\"", "unknown escape `\\d`"),
        ("x = (1, 2)", "a vector has 3 components, but this has 2"),
        ("x = 5sec", "`5sec` is not a number"),
        ("x = 9223372036854775808", "is too large for an int"),
        ("x = “a”", "found a curly quote"),
        ("x =\u{a0}1", "found a non-breaking space (U+00A0)"),
        ("/* a\nb */ flag c", "Wire has no `/* */` comments"),
        (
            "class A {\n  input B {\n    f()\n\n  input C { }\n}",
            "2: the `{` on line 2 is never closed",
        ),
        ("OnSpawn {\n  f(1\n  g()\n}", "2: the `(` on line 2 is never closed"),
        ("class A\n  input B {\n    f()\n  }\n}", "1: expected `{` at the end of this line"),
        ("OnSpawn {\n  if a f() }\n  g()\n}", "2: this `}` has no `{` to close"),
        ("OnSpawn { f(1] }", "the `(` on line 1 is never closed"),
        ("flag a\n}\nflag b", "2: this `}` has no `{` to close"),
    ] {
        let (_, errors) = parse(text);
        assert!(errors.len() == 1 && errors[0].contains(error), "{text}\n{errors:#?}");
    }
}

#[test]
fn an_error_spoils_only_its_own_item() {
    let (file, errors) = parse("const A = 1 +\nclass B {\n  x = ,\n  y = 2\nentity c: B { }\n");
    assert_eq!(errors.len(), 3, "{errors:#?}");
    let kinds: Vec<_> = file.decls.iter().map(|decl| &decl.kind).collect();
    let [DeclKind::Error(Some(name)), DeclKind::Class(class), DeclKind::Entity(_)] = kinds[..]
    else {
        panic!("{kinds:#?}")
    };
    assert_eq!(name.text, "A");
    assert!(matches!(class.members[1].kind, DeclKind::Set { .. }));
}

#[test]
fn a_long_line_of_wrong_brackets_is_one_error() {
    let (_, errors) = parse(&format!("x = {}", "(]".repeat(100_000)));
    assert!(errors.len() == 1 && errors[0].contains("never closed"), "{errors:?}");
}

#[test]
fn a_half_written_line_swallows_no_assignment() {
    for sign in ["=", "+=", "<<=", ">>="] {
        let (_, errors) = parse(&format!("OnSpawn {{\n  a = 1 +\n  b {sign} 2\n}}"));
        assert_eq!(errors, ["2: expected a value after `+` ()"]);
    }
}

#[test]
fn a_column_counts_characters_however_long_its_line() {
    let mut sources = Sources::default();
    let id = sources.add("a", FileKind::Wire, format!("é\n{}", "€".repeat(5000)));
    for before in [0, 1, 1364, 1365, 4999, 5000] {
        assert_eq!(sources.file(id).column(3 + 3 * before), before as usize + 1);
    }
}

#[test]
fn docs_belong_to_the_next_item() {
    let (file, _) = parse("flag a /// Not this.\n/// One.\n///\n/// Two.\n@master\nflag b");
    assert_eq!(file.decls[1].docs, "One.\n\nTwo.");
    assert_eq!(file.decls[1].attributes[0].name.text, "master");
}

#[test]
fn the_prompt_tells_declarations_from_statements() {
    let snippet = |text: &str| {
        let mut found = vec![];
        let snippet = parse_snippet(text, whole(text), &Limits::default(), &mut found);
        assert_eq!(found, [], "{text}");
        snippet
    };
    for text in ["flag a", "x: int = 1", "gate.OnOpened -> lamp", "OnTick { }", "when a -> b"] {
        assert!(matches!(snippet(text), Snippet::Declarations(_)), "{text}");
    }
    for text in ["state", "state == 1", "wait", "Near { a = 1 }", "wire a.OnB -> c", "#3.name", ""]
    {
        assert!(matches!(snippet(text), Snippet::Statements(_)), "{text}");
    }
    let Snippet::Statements(block) = snippet("x = 1") else { panic!() };
    assert!(matches!(block.stmts[0].kind, StmtKind::Assign { op: None, .. }));
}

#[test]
fn the_prompt_waits_for_open_brackets_and_trailing_operators() {
    for text in ["if a {", "f(1,", "a &&", "x = // why"] {
        assert!(is_incomplete(text), "{text}");
    }
    for text in ["if a { }", "a)", "print \"{", "x: list<int>", "x: Door?", ""] {
        assert!(!is_incomplete(text), "{text}");
    }
}

#[test]
fn nesting_stops_at_its_limit() {
    let limit = Limits::default().nesting;
    let shapes = [
        ("(", "1", ")"),
        ("[", "1", "]"),
        ("f(", "1", ")"),
        ("!", "a", ""),
        ("", "a", ".b"),
        ("\"{", "1", "}\""),
        ("if a { ", "1", " }"),
        ("|p| ", "1", ""),
    ];
    for (before, middle, after) in shapes {
        let errors =
            |n: usize| parse(&format!("x = {}{middle}{}", before.repeat(n), after.repeat(n))).1;
        assert_eq!(errors(limit), [""; 0], "{before}");
        for depth in [limit + 1, 5000] {
            let errors = errors(depth);
            assert!(errors.len() == 1 && errors[0].contains("too deeply"), "{before} {errors:?}");
        }
    }
}

#[test]
fn tokens_stop_at_their_limit_also_in_holes() {
    let errors = |text| {
        let mut found = vec![];
        let mut limits = Limits::default();
        limits.tokens = 5;
        parse_file(text, FileId(0), &limits, &mut found);
        found.into_iter().map(|error| error.message).collect::<Vec<_>>()
    };
    for (fits, too_long) in [("x = 1 + 2", "x = 1 + -2"), ("x = \"{1}{2}\"", "x = \"{1}{2}{3}\"")] {
        assert_eq!(errors(fits), [""; 0]);
        assert_eq!(errors(too_long), ["this file is too long: the limit is 5 tokens"]);
    }
}

#[test]
fn a_long_file_keeps_each_declaration_whole() {
    let (file, errors) = parse(&"/// Docs.\n@master\nflag a // b\n".repeat(700));
    assert_eq!((file.decls.len(), errors.len()), (700, 0));
    assert!(file.decls.iter().all(|decl| decl.docs == "Docs." && decl.attributes.len() == 1));
}

#[test]
fn a_chain_of_operators_stops_at_its_limit() {
    let limit = Limits::default().operators;
    for sign in [" + 1", " ?? 1"] {
        assert_eq!(parse(&format!("x = 1{}", sign.repeat(limit))).1, [""; 0]);
        let (_, errors) = parse(&format!("x = 1{}", sign.repeat(limit + 1)));
        assert!(errors.len() == 1 && errors[0].contains("too long"), "{errors:?}");
    }
}

proptest! {
    #![proptest_config(crate::tests::seeded(200))]

    #[test]
    fn any_text_gives_a_tree_and_no_silent_error(text in prop_oneof![damaged(FORMS), soup()]) {
        let mut found = vec![];
        let file = parse_file(&text, FileId(0), &Limits::default(), &mut found);
        let has_error_node = format!("{file:?}").contains("kind: Error");
        prop_assert!(!found.is_empty() || !has_error_node);
        parse_snippet(&text, whole(&text), &Limits::default(), &mut found);
        for error in found {
            // The grammar takes any tokens; a text that it refused would be called too deep.
            prop_assert_eq!(error.code, "syntax");
            prop_assert!(text.get(error.span.start as usize..error.span.end as usize).is_some());
        }
    }
}
