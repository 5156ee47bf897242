//! Each format, its oddities and its damage.

use proptest::prelude::*;

use super::*;

const WORLD: &str = "{\n\"classname\" \"worldspawn\"\n}\n";

fn read(name: &str, bytes: impl AsRef<[u8]>) -> Map {
    Map::read(name, bytes.as_ref(), &mut Sources::default())
}

/// The last entity's pairs, as `key=value`.
fn pairs(name: &str, bytes: impl AsRef<[u8]>) -> Vec<String> {
    let map = read(name, bytes);
    assert!(!map.diagnostics.iter().any(Diagnostic::is_error), "{:?}", map.diagnostics);
    let show = |word: &Word| word.bytes.escape_ascii().to_string();
    let last = map.blocks.last().unwrap();
    last.pairs.iter().map(|pair| format!("{}={}", show(&pair.key), show(&pair.value))).collect()
}

/// The one error, as `line: message`.
fn error(name: &str, bytes: impl AsRef<[u8]>) -> String {
    let mut sources = Sources::default();
    let map = Map::read(name, bytes.as_ref(), &mut sources);
    let [error] = &map.diagnostics[..] else { panic!("{:?}", map.diagnostics) };
    assert!(error.is_error() && map.blocks.is_empty());
    format!("{}: {}", sources.place(error.span).1, error.message)
}

/// A box whose faces all end in `texture`.
fn cuboid([x, y, z]: [i32; 3], [a, b, c]: [i32; 3], texture: &str) -> String {
    let faces = [
        format!("( {x} 0 0 ) ( {x} 1 0 ) ( {x} 0 1 )"),
        format!("( {a} 0 0 ) ( {a} 0 1 ) ( {a} 1 0 )"),
        format!("( 0 {y} 0 ) ( 0 {y} 1 ) ( 1 {y} 0 )"),
        format!("( 0 {b} 0 ) ( 1 {b} 0 ) ( 0 {b} 1 )"),
        format!("( 0 0 {z} ) ( 1 0 {z} ) ( 0 1 {z} )"),
        format!("( 0 0 {c} ) ( 0 1 {c} ) ( 1 0 {c} )"),
    ];
    format!("{{\n{}}}\n", faces.map(|face| format!("{face} {texture}\n")).concat())
}

fn derived(map: &Map) -> Vec<String> {
    lower::derived_pairs(&map.blocks[1]).map(|(_, text)| text).collect()
}

fn measure(brushes: &str) -> Vec<String> {
    derived(&read("a.map", format!("{WORLD}{{\n\"classname\" \"func_door\"\n{brushes}}}")))
}

/// A file with one brush entity, whose model spans (1, 2, 3) to (4.5, 5, 6).
fn bsp(version: &[u8; 4], entity_lump: usize) -> Vec<u8> {
    let text = format!("{WORLD}{{\n\"model\" \"*1\"\n}}\n\0");
    let mut models = vec![0; 128];
    let corners = [1.0, 2.0, 3.0, 4.5, 5.0, 6.0].map(f32::to_le_bytes).concat();
    models[64..88].copy_from_slice(&corners);
    let mut file = [&version[..], &[0; 120]].concat();
    let lumps = [(1 - entity_lump, &[b'{'; 20][..]), (entity_lump, text.as_bytes()), (14, &models)];
    for (index, bytes) in lumps {
        let entry = [file.len(), bytes.len()].map(|n| (n as u32).to_le_bytes()).concat();
        file[4 + 8 * index..][..8].copy_from_slice(&entry);
        file.extend(bytes);
    }
    file
}

#[test]
fn values_are_bytes_and_hold_anything() {
    let text = b"// note\r\n{\r\n\t\"a\"\t\"x // y {\"\r\n\"head\" 2\n\"b \" \"t\xFCr\\n\"\n\"c\" \"1\n2\"\n\"d\" \"\"}";
    assert_eq!(pairs("a.ent", text), ["a=x // y {", "head=2", r"b =t\xfcr\\n", r"c=1\n2", "d="]);
}

#[test]
fn what_surrounds_the_blocks_is_ignored() {
    for tail in [&b""[..], b"\0", b"\0\0", b"\n\xB7\0", b"\n\"\0", b"\n\x1A"] {
        assert_eq!(pairs("a.ent", [b"\"Entity\"\n{\"a\" \"b\"}", tail].concat()), ["a=b"]);
    }
}

#[test]
fn encodings_read_alike() {
    let text = "{ \"a\" \"tür\" }";
    let utf16 = |text: &str, order: fn(u16) -> [u8; 2]| -> Vec<u8> {
        text.encode_utf16().flat_map(order).collect()
    };
    let marked = format!("\u{FEFF}{text}");
    for bytes in [
        marked.clone().into_bytes(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
    ] {
        assert_eq!(pairs("A.ENT", bytes), pairs("a.ent", text));
    }
}

#[test]
fn spans_allow_for_bytes_that_are_not_utf8() {
    let mut sources = Sources::default();
    let map = Map::read("a.ent", b"{ \"a\" \"\x80\xFC\" \"b\" \"\xC3\xBC\" }", &mut sources);
    let text = |pair: &Pair| sources.text(map.text.span(&pair.value.range));
    assert_eq!(map.blocks[0].pairs.iter().map(text).collect::<Vec<_>>(), ["\"€ü\"", "\"ü\""]);
}

#[test]
fn a_backslash_escapes_a_quote_only_inside_a_value_of_a_map() {
    let text = "{\n\"wad\" \"c:\\new\\\"\n\"say\" \"a \\\"b\\\"\"\n\"end\" \"\\\"}";
    assert_eq!(pairs("a.map", text), [r"wad=c:\\new\\", r#"say=a \"b\""#, r"end=\\"]);
    let codes: Vec<_> = read("a.map", text).diagnostics.iter().map(|d| d.code).collect();
    assert_eq!(codes, ["escaped-quote"]);
    assert_eq!(pairs("a.ent", r#"{ "a" "b\" "c" "d" }"#), [r"a=b\\", "c=d"]);
}

#[test]
fn a_path_may_end_in_a_backslash_whatever_follows_on_its_line() {
    let brush = cuboid([0; 3], [8; 3], "a").replace('\n', " ");
    for rest in ["\"b\" \"c\"", "\"b\" \"\"", "; note\n", "# note\n", "{\n}", &brush] {
        let text = format!("{{ \"wad\" \"d:\\art\\\" {rest} }} ");
        assert_eq!(pairs("a.map", text)[0], r"wad=d:\\art\\", "{rest}");
    }
    for value in [r#"\"a\" \"b\""#, r#"\"a\"; b"#, r#"\"a\" "#] {
        let read = &read("a.map", format!("{{ \"say\" \"{value}\" }}")).blocks[0];
        assert_eq!(read.get(b"say"), Some(value.replace('\\', "").as_bytes()));
    }
}

#[test]
fn a_map_has_the_comments_of_editors_and_compilers() {
    for comment in ["; a \"note {", "# a ( note }", "/* a\n\"note\" } */", "/// a note"] {
        let brush = cuboid([0; 3], [8; 3], "#water 0 0 0 1 1");
        let text = format!("\n{WORLD}{{\n\"a\" \"b; #c\"\ntint #f00\n{brush}}}\n");
        let text = text.replace('\n', &format!(" {comment}\n"));
        assert_eq!(pairs("a.map", &text), ["a=b; #c", "tint=#f00"], "{comment}");
        assert_eq!(derived(&read("a.map", text)), ["0 0 0", "8 8 8"]);
    }
    // The engine itself reads an `.ent`.
    assert_eq!(error("a.ent", "; a\n{}"), "1: expected the `{` of an entity, found `;`");
}

#[test]
fn brush_primitives_give_bounds_and_patches_none() {
    let matrix = "( ( 0.5 0 0 ) ( 0 0.5 -nan ) )";
    let primitive = |mins, maxs, texture| {
        format!("{{\nbrushDef\n{}}}\n", cuboid(mins, maxs, &format!("{matrix} {texture} 0 0 0")))
    };
    let patches = "{ patchDef2 { {fence ( 3 3 0 0 0 ) ( ( ( 99 0 0 0 0 ) ) ) } }\n\
        {\npatchDef3\n{\n\"a b\"\n( 3 3 4 4 0 0 0 )\n(\n)}}\n";
    let brushes = primitive([0; 3], [64, 8, 96], "base/wall") + patches;
    assert_eq!(measure(&brushes), ["0 0 0", "64 8 96"]);
    let hinged = brushes + &primitive([-4, 0, 0], [4, 8, 8], "common/origin");
    assert_eq!(measure(&hinged), ["0 -4 -4", "64 4 92", "0 4 4"]);

    let planes = ["1 0 0 -8", "-1 0 0 -4", "0 2 0 -32", "0 -1 0 0", "0 0 1 -64", "0 0 -1 32"];
    let faces = planes.map(|plane| format!("( {plane} ) {matrix} \"a\" 0 0 0\n")).concat();
    let text = format!("Version 2\n{WORLD}{{ origin \"500 0 0\" {{ brushDef3 {{ {faces} }} }} }}");
    assert_eq!(derived(&read("a.map", text)), ["-4 0 32", "8 16 64"]);
}

#[test]
fn an_omitted_layer_takes_its_groups_with_it() {
    let entities = [
        "_tb_group 4",
        "_tb_type _tb_group _tb_id 4 _tb_group 3",
        "_tb_type _tb_group _tb_id 3 _tb_layer 1",
        "_tb_type _tb_layer _tb_id 1 _tb_layer_omit_from_export 1",
        "_tb_type _tb_layer _tb_id 2 _tb_layer_omit_from_export 0",
        "_tb_layer 2",
        "_tb_type _tb_group _tb_id 5 _tb_group 5",
        "classname light",
    ];
    let omitted = |name, world: &str| {
        let blocks = entities.map(|pairs| format!("{{ {pairs} }}")).concat();
        let map = read(name, format!("{{ classname worldspawn {world} }}{blocks}"));
        Vec::from_iter((0..map.blocks.len()).filter(|&index| map.blocks[index].is_omitted))
    };
    assert_eq!(omitted("a.map", ""), [1, 2, 3, 4]);
    assert_eq!(omitted("a.map", "_tb_layer_omit_from_export 1"), [1, 2, 3, 4, 8]);
    assert_eq!(omitted("a.ent", ""), [0; 0]);
}

#[test]
fn damage_is_reported_where_it_starts() {
    for (text, expected) in [
        ("", "1: expected the `{` of an entity, but the file ends"),
        ("{\n\"a\" \"b\"\n", "1: this entity has no closing `}`"),
        ("{\n}\n{\n\"a\" \"b\"\n{\n\"c\" \"d\"\n}", "3: this entity has no closing `}`"),
        ("{\n\"a\" \"b\n\"c\" \"d\"\n}", "2: this quote is never closed"),
        ("{\n\"a\" b\"\n}", "2: this text has no opening quote"),
        ("{\n\"a\"\n\"c\" \"d\"\n\"e\" \"f\"\n}", "2: this key has no value"),
        ("{\n}\n}\n", "3: expected the `{` of an entity, found `}`"),
        ("{\n“a” “b”\n}", "2: expected a key or `}`, found a curly quote"),
        ("{\n\"a\" \"b”\n}", "2: this text ends in a curly quote, so it is never closed"),
        ("{\n\"a\"\u{A0}\"b\"\n}", "2: expected a value, found a non-breaking space"),
        ("{\n}\n\0{\n}", "3: a NUL byte stands in the middle of the text"),
        ("{\n{\n( 0 x 0 )", "3: expected a number, found `x`"),
        ("{\n{\nsphere\n", "3: expected the `(` of a brush's face, found `sphere`"),
        ("{\n{\npatchDef2\n{ a\n( 1", "5: expected the `}` of a patch, but the file ends"),
        ("{\n/* a\n}", "2: expected a key or `}`, found `/*`"),
    ] {
        assert_eq!(error("a.map", text), expected);
    }
}

#[test]
fn entities_and_pairs_have_limits() {
    use crate::limits::{MAP_ENTITIES, MAP_PAIRS};
    // The line shows that all before it were accepted.
    let entities = "{}".repeat(MAP_ENTITIES) + "\n{}";
    assert_eq!(error("a.ent", entities), "2: this map has too many entities: the limit is 100000");
    let pairs = format!("{{{}\na b}}", "a b ".repeat(MAP_PAIRS));
    assert_eq!(error("a.ent", pairs), "2: this map has too many pairs: the limit is 500000");
}

#[test]
fn both_face_formats_give_bounds_whatever_the_texture() {
    for texture in [
        "{grate 0 0 0 1 1",
        "666 0 0 0 1 1 // note",
        "\"old wall\" 0 0 0 1 1",
        "{GRATE2 [ 1 -2.2e-16 0 0 ] [ 0 -1 0 0 ] 0 1 1",
    ] {
        assert_eq!(measure(&cuboid([-8, 0, 16], [8, 64, 32], texture)), ["-8 0 16", "8 64 32"]);
    }
}

#[test]
fn a_slanted_face_cuts_the_bounds() {
    let slope = "{\n( 32 0 0 ) ( 0 0 32 ) ( 32 1 0 ) a\n";
    let wedge = cuboid([0; 3], [64; 3], "a").replacen("{\n", slope, 1);
    assert_eq!(measure(&wedge), ["0 0 0", "32 64 32"]);
}

#[test]
fn brushes_add_up_except_those_that_enclose_nothing() {
    let open = cuboid([0; 3], [900; 3], "a").replace("( 0 0 900 ) ( 0 1 900 ) ( 1 0 900 ) a", "");
    let empty = [cuboid([500; 3], [400; 3], "a"), cuboid([0; 3], [99, 99, 0], "a"), open].concat();
    assert_eq!(measure(&empty), [""; 0]);
    let solid = [cuboid([0; 3], [8; 3], "a"), cuboid([16; 3], [24; 3], "a"), empty].concat();
    assert_eq!(measure(&solid), ["0 0 0", "24 24 24"]);
}

#[test]
fn a_file_without_a_world_has_its_first_entity_measured_too() {
    let map = read("a.map", format!("{{ classname func_door {}}}", cuboid([0; 3], [8; 3], "a")));
    assert_eq!(map.blocks[0].bounds.map(|bounds| bounds.maxs), Some(Vec3::splat(8.0)));
}

#[test]
fn an_origin_brush_is_the_pivot() {
    let brushes = cuboid([0; 3], [64, 8, 96], "a") + &cuboid([-4, 0, 0], [4, 8, 8], "ORIGIN");
    assert_eq!(measure(&brushes), ["0 -4 -4", "64 4 92", "0 4 4"]);
}

#[test]
fn every_bsp_version_gives_its_engine_and_bounds() {
    for (version, lump, game, bounds) in [
        (b"\x1E\0\0\0", 0, Game::HalfLife, ["1 2 3", "4.5 5 6"]),
        (b"\x1E\0\0\0", 1, Game::HalfLife, ["1 2 3", "4.5 5 6"]),
        (b"\x1D\0\0\0", 0, Game::Quake, ["0 1 2", "5.5 6 7"]),
        (b"BSP2", 0, Game::Quake, ["0 1 2", "5.5 6 7"]),
    ] {
        let map = read("a.bsp", bsp(version, lump));
        assert_eq!(map.diagnostics, []);
        assert_eq!((Game::detect(&map), derived(&map)), (game, bounds.map(String::from).into()));
    }
}

#[test]
fn a_bsp_that_lies_is_refused_with_the_offset() {
    let with = |at: usize, bytes: &[u8]| {
        let mut file = bsp(b"BSP2", 0);
        file[at..][..bytes.len()].copy_from_slice(bytes);
        error("a.bsp", file)
    };
    assert_eq!(with(0, b"VBSP"), "1: this is a Source map");
    assert!(with(4, &(-8_i32).to_le_bytes()).contains("lump 0 claims 47 bytes at offset -8"));
    assert!(with(120, &i32::MAX.to_le_bytes()).contains("lump 14 claims 2147483647 bytes"));
    assert_eq!(with(146, b"x"), "2: this text has no opening quote (at offset 146)");
    assert_eq!(error("a.bsp", b"BSP2\0"), "1: the file ends at offset 5, in its header");
}

#[test]
fn the_game_is_told_from_classes_and_keys() {
    let detect = |pairs: &str| Game::detect(&read("a.ent", format!("{WORLD}{{ {pairs} }}")));
    assert_eq!(detect("classname func_door"), Game::HalfLife);
    assert_eq!(detect("classname monster_ogre"), Game::Quake);
    assert_eq!(detect("classname trigger_changevalue value_type 1"), Game::Featureful);
    assert_eq!(detect("classname trigger_changevalue $i_count 1"), Game::Sven);
    assert_eq!(Game::detect(&read("a.map", format!("// Game: Quake\r\n{WORLD}"))), Game::Quake);
}

#[test]
fn only_unique_plain_names_become_identifiers() {
    let names = ["gate", "lamp", "lamp", "2nd", "a b", "player"];
    let blocks = names.map(|name| format!("{{ targetname \"{name}\" }}")).concat();
    let map = read("a.ent", format!("{WORLD}{blocks}"));
    let found: Vec<_> = lower::identifiers(&map.blocks).into_iter().flatten().collect();
    assert_eq!(found, ["world", "gate"]);
}

proptest! {
    #![proptest_config(crate::tests::seeded(300))]

    #[test]
    fn a_damaged_file_loads_or_is_refused(at: prop::sample::Index, byte: u8, cut: bool) {
        let text = format!("{WORLD}{{\n\"a\" \"b\"\n{}}}", cuboid([0; 3], [8; 3], "a 0 0 0 1 1"));
        for (name, mut file) in [("a.map", text.into_bytes()), ("a.bsp", bsp(b"BSP2", 0))] {
            let at = at.index(file.len());
            if cut { file.truncate(at) } else { file[at] = byte }
            let opened = open(name, &file, None, &mut Sources::default());
            let is_refused = opened.diagnostics.iter().any(Diagnostic::is_error);
            prop_assert_eq!(is_refused, opened.tree.decls.len() == 1);
        }
    }
}
