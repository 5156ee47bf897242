//! FGD text in, class declarations out.

use proptest::prelude::*;

use super::*;
use crate::limits::{FGD_KEY_LENGTH, Limits};
use crate::syntax::ast::{Decl, DeclKind, Type, TypeKind};
use crate::syntax::parse_file;

const LIBRARY: &str = r#"
class Base { name: string as "targetname"; target: target; speed: float }
struct Pair { key: string, value: string }
class Unknown: Base as "*" { }
class func_door: Base { @master master: target }
class Monster: Base as "monster_*" { }
class manager: Base { @cues pairs: list<Pair> as "*" }
"#;

const SAMPLE: &str = r#"
@mapsize(-4096, 4096)
@include "base.fgd"
@AutoVisGroup = "Lights" [ "All" [ "light" ] ]
@BaseClass = Targeted [ targetname(target_source) : "Name" target(target_destination) : "Target" ]
// A comment with a "quote
@PointClass base(targeted) size(-8 -8 -8, 8 8 8) model({{ skin == 1 -> ":a.mdl" }}) halfgridsnap
    = env_portal : "A portal (two-way)" + " [new]"
[
    exit(target_destination) : "Exit" : : "help(text)"
    radius(Float) readonly : "Radius" : "1.5"
    mode(choices) : "Mode" : 0 =
    [
        -1 : "Off"
        0 : "On"
    ]
    sound(choices) = [ "a.wav" : "A" ]
    offset(vector)
    master(string)
    input Open(void) : "Opens"
]
@SolidClass base(Targeted) = func_door [ speed(integer) on_block(target_destination) ]
@PointClass = monster_imp [ rage(integer) ]
@PointClass base(Targeted) = monster_rat []
@PointClass = manager [ mode(integer) ]
"#;

/// Each class as `name: base { @attribute key: type ... }` and then each warning, or the error.
fn classes(text: &[u8]) -> Result<Vec<String>, String> {
    let mut sources = Sources::default();
    let library = parse_file(LIBRARY, FileId(0), &Limits::default(), &mut vec![]);
    let read = Fgd::read("mod.fgd", text, &mut sources);
    let tell = |found: &Diagnostic| format!("{}: {}", sources.place(found.span).1, found.message);
    let fgd = read.map_err(|error| tell(&error))?;
    let warnings = Vec::from_iter(fgd.warnings.iter().map(tell));
    let file = Fgd::classes(&[fgd], [&library]).map_err(|error| tell(&error))?;
    Ok(file.unwrap().decls.iter().map(describe).chain(warnings).collect())
}

fn describe(decl: &Decl) -> String {
    match &decl.kind {
        DeclKind::Class(ast::Class { name, base: Some(base), members, .. }) => {
            let members: Vec<_> = members.iter().map(describe).collect();
            format!("{}: {} {{ {} }}", name.text, base.text, members.join(", "))
        }
        DeclKind::Key { name, ty: Type { kind: TypeKind::Named { name: ty, .. }, .. }, .. } => {
            let marks = decl.attributes.iter().map(|mark| format!("@{} ", mark.name.text));
            format!("{}{}: {}", marks.collect::<String>(), name.text, ty.text)
        }
        other => panic!("{other:?}"),
    }
}

#[test]
fn new_classes_get_types_and_links_and_known_ones_only_new_keys() {
    assert_eq!(
        classes(SAMPLE.as_bytes()).unwrap(),
        [
            "env_portal: Unknown { @fires target: target, @fires @from_mod exit: target, \
             radius: float, mode: int, @from_mod sound: string, offset_: vec3, \
             @master @from_mod master: target }",
            "func_door of the mod: func_door { @fires @from_mod on_block: target }",
            "monster_imp: Monster { rage: int }",
        ]
    );
}

#[test]
fn a_file_with_nothing_to_read_is_refused() {
    for (text, expected) in [
        ("\nPointClass", "2: expected a definition, such as `@PointClass`, found `PointClass`"),
        ("@PointClass a\n[]", "2: expected `=` and the class's name, found `[]`"),
    ] {
        assert_eq!(classes(text.as_bytes()).unwrap_err(), expected);
    }
}

#[test]
fn a_slip_costs_neither_the_next_class_nor_the_next_key() {
    for (error, keys, warning) in [
        ("", "", "1: this class has no `[ ]` for its keys"),
        ("\nb(float)\n]", "b: float", "1: this class has no `[ ]` for its keys"),
        ("[\nb(float)", "b: float", "1: this `[` is never closed"),
        (
            "[\nb(float) : \"B\nc(float) : \"C\"\n]",
            "b: float, c: float",
            "3: this quote is never closed",
        ),
        ("[\nb(float : 1\nc(float)\n]", "c: float", "2: expected `)`, found `:`"),
        (
            "[ b(float) ]\n]",
            "b: float",
            "2: expected a definition, such as `@PointClass`, found `]`",
        ),
    ] {
        let text = format!("@PointClass = a {error}\n@PointClass = z : \"Z\" [ y(float) ]");
        let expected = [&format!("a: Unknown {{ {keys} }}"), "z: Unknown { y: float }", warning];
        for text in [text.replace('\n', "\r\n"), text] {
            assert_eq!(classes(text.as_bytes()).unwrap(), expected);
        }
    }
}

#[test]
fn a_base_may_come_later_or_lead_round_in_a_ring() {
    let text = "@PointClass base(B) = a [] @BaseClass base(a, c) = b [ k(float) ]";
    assert_eq!(classes(text.as_bytes()).unwrap(), ["a: Unknown { k: float }"]);
}

#[test]
fn names_that_wire_has_are_still_free_for_a_mod() {
    let text = "@PointClass = flag [ id(float) id_(float) ] @PointClass = Pair []
        @PointClass metadata { a = 1 } = b [ m(resource:model) ]";
    let expected = [
        "flag of the mod: Unknown { id__: float, id_: float }",
        "Pair of the mod: Unknown {  }",
        "b: Unknown { @from_mod m: string }",
    ];
    assert_eq!(classes(text.as_bytes()).unwrap(), expected);
}

#[test]
fn classes_and_inherited_keys_have_a_limit() {
    let keys: String = (1..1000).map(|n| format!("k{n}(float) ")).collect();
    let heirs = "@BaseClass base(a) = b []".repeat(FGD_ITEMS / 1000 - 1);
    // The line shows that all before it were accepted.
    let text = format!("@BaseClass = a [{keys}] {heirs}\n@PointClass = c []");
    let error = classes(text.as_bytes()).unwrap_err();
    assert_eq!(error, "2: too many classes and keys: the limit is 200000");
}

#[test]
fn the_name_of_a_key_has_a_limit() {
    let with = |n| classes(format!("@PointClass = a [ {}(float) ]", "k".repeat(n)).as_bytes());
    assert_eq!(with(FGD_KEY_LENGTH).unwrap().len(), 1);
    let expected = ["a: Unknown {  }", "1: this is too long: the limit is 255 bytes"];
    assert_eq!(with(FGD_KEY_LENGTH + 1).unwrap(), expected);
}

proptest! {
    #![proptest_config(crate::tests::seeded(200))]

    #[test]
    fn one_wrong_byte_adds_at_most_one_class(at in 0..SAMPLE.len(), byte: u8) {
        let mut text = SAMPLE.as_bytes().to_vec();
        text[at] = byte;
        let found = classes(&text).unwrap();
        let count = found.iter().filter(|line| line.ends_with(" }")).count();
        prop_assert!(count <= 4);
    }
}
