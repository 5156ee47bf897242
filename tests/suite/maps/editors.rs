//! Files as editors save them.

use super::*;

const LAYERS: [&str; 5] = [
    "classname=func_group|_tb_type=_tb_layer|_tb_id=1|_tb_layer_omit_from_export=1",
    "classname=trigger_relay|targetname=alarm|target=lamp|_tb_layer=1",
    "classname=light|targetname=lamp|target=gone|_tb_layer=1",
    "classname=item_key1|targetname=prize|target=alarm",
    "classname=light|targetname=lamp",
];

#[test]
fn an_editors_own_format_gets_one_message_that_says_what_to_export() {
    let folder = folder_with(&[
        ("own/a.RMF", "x"),
        ("a.vmf", "world\n{\n}\n"),
        ("renamed.map", "JHMF\0\0"),
        ("a.wire", "use \"a.jmf\""),
        ("b.wire", "use std.quake"),
    ]);
    for (line, editor) in [
        ("check own/a.RMF", "Hammer"),
        ("check own", "Hammer"),
        ("import own/a.RMF", "Hammer"),
        ("export b.wire --into own/a.RMF -o b.map", "Hammer"),
        ("run a.vmf", "Source"),
        ("verify renamed.map", "J.A.C.K."),
        ("check a.wire", "J.A.C.K."),
    ] {
        let Ran { status, err, .. } = run(&folder, line);
        let errors = err.lines().filter(|line| line.starts_with("error")).count();
        assert!(status > 0 && errors == 1, "{line}: {err}");
        assert!(err.contains(editor) && err.contains("a `.map`, and use that"), "{line}: {err}");
    }
}

#[test]
fn an_omitted_layer_is_not_in_the_game_and_yet_comes_back() {
    let map = ent(&LAYERS);
    let folder = folder_with(&[("a.map", &map), ("script", "print all(Base)\nprint lamp.id")]);
    succeed(&folder, "import a.map --game quake -o a.wire");
    for level in ["a.map --game quake", "a.wire"] {
        assert_eq!(codes(&folder, &format!("check {level}")), ["dangling-target"]);
        let said = run(&folder, &format!("check {level}")).err;
        assert!(said.contains("trigger_relay \"alarm\" is in an omitted layer"), "{said}");
        let printed = succeed(&folder, &format!("run {level} -q --script script"));
        assert_eq!(printed, "[prize, lamp, player]\n2\n");
        assert!(!succeed(&folder, &format!("graph {level}")).contains("gone"));
    }
    assert_eq!(run(&folder, "export a.wire --into a.map -o b.map").err, "");
    assert_eq!(read(&folder, "b.map"), map);
    assert!(run(&folder, "export a.wire -o b.ent").err.contains("warning[omitted-layer]"));

    let source = read(&folder, "a.wire").replace(" if false", "");
    write(&folder.path().join("a.wire"), source.as_bytes());
    let said = run(&folder, "export a.wire --into a.map -o b.map").err;
    assert!(said.contains("(and 2 more) is in a layer that is omitted"), "{said}");
}

#[test]
fn a_finding_quotes_a_name_as_the_map_has_it() {
    let map = ent(&[r"classname=func_button|targetname=a\b|target={prefix}_gate|wait={pause}"]);
    let said = run(&folder_with(&[("a.ent", &map)]), "check a.ent").err;
    assert!(said.contains(r#"func_button "a\b" fires "{prefix}_gate""#), "{said}");
    assert!(said.contains(r#""{pause}" is not a clean"#), "{said}");
}
