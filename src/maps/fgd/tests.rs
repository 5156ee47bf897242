//! FGD text in, class declarations out.

use proptest::prelude::*;

use super::*;
use crate::limits::{FGD_KEY_LENGTH, Limits};
use crate::syntax::parse_file;

const LIBRARY: &str = r#"
class Base { name: string as "targetname"; target: target; speed: float }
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

/// Each class as `name: base { @attribute key: type ... }`, or the error with its line.
fn classes(text: &[u8]) -> Result<Vec<String>, String> {
    let mut sources = Sources::default();
    let library = parse_file(LIBRARY, FileId(0), &Limits::default(), &mut vec![]);
    let file = Fgd::read("mod.fgd", text, &mut sources)
        .and_then(|fgd| Fgd::classes(&[fgd], [&library]))
        .map_err(|error| format!("{}: {}", sources.place(error.span).1, error.message))?;
    Ok(file.unwrap().decls.iter().map(describe).collect())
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
            "env_portal: Base { @fires target: target, @fires exit: target, radius: float, \
             mode: int, sound: string, offset_: vec3, @master master: target }",
            "func_door of the mod: func_door { @fires on_block: target }",
            "monster_imp: Monster { rage: int }",
        ]
    );
}

#[test]
fn damage_is_reported_with_its_line() {
    for (text, expected) in [
        ("\nPointClass", "2: expected a definition, such as `@PointClass`, found `PointClass`"),
        ("@PointClass a\n[]", "2: expected `=` and the class's name, found `[]`"),
        ("@PointClass = a\n[ b(integer)\n@PointClass = c []", "2: this `[` is never closed"),
        ("@PointClass = a [\nb(integer) : \"B ]", "2: this quote is never closed"),
        ("@PointClass = a [\nb(integer : 1 ]", "2: expected `)`, found `:`"),
    ] {
        assert_eq!(classes(text.as_bytes()).unwrap_err(), expected);
    }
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
    assert_eq!(
        with(FGD_KEY_LENGTH + 1).unwrap_err(),
        "1: this is too long: the limit is 255 bytes"
    );
}

#[test]
fn every_built_in_key_is_known() {
    let mut names = crate::program::Builtin::ALL.iter().map(|key| key.1);
    assert_eq!(names.find(|name| !BUILT_IN.contains(name)), None);
}

proptest! {
    #![proptest_config(crate::value::seeded(200))]

    #[test]
    fn one_wrong_byte_adds_at_most_one_class(at in 0..SAMPLE.len(), byte: u8) {
        let mut text = SAMPLE.as_bytes().to_vec();
        text[at] = byte;
        prop_assert!(classes(&text).unwrap_or_default().len() <= 4);
    }
}
