//! `tickwire fmt` and `tickwire doc`.

use std::fs;

use crate::support::{folder_with, text, tickwire, write};

#[test]
fn a_folder_is_formatted_but_a_file_with_an_error_is_left_alone() {
    let files = [("a/one.WIRE", "flag  a"), ("bad.wire", "flag  b ="), ("c.txt", "flag  c")];
    let folder = folder_with(&files);
    let run = tickwire().current_dir(&folder).args(["fmt", "."]).assert().code(1);
    assert!(text(&run.get_output().stderr).contains("expected a value after `=`"));
    let now = files.map(|(name, _)| fs::read_to_string(folder.path().join(name)).unwrap());
    assert_eq!(now, ["flag a\n", "flag  b =", "flag  c"]);
}

#[test]
fn check_shows_the_changes_and_makes_none() {
    let folder = folder_with(&[("a.wire", "flag  a\n")]);
    let diff = "--- a.wire\n+++ a.wire (formatted)\n@@ -1 +1 @@\n-flag  a\n+flag a\n";
    tickwire().current_dir(&folder).args(["fmt", "--check"]).assert().code(1).stdout(diff);
    assert_eq!(fs::read_to_string(folder.path().join("a.wire")).unwrap(), "flag  a\n");
}

#[test]
fn a_file_keeps_its_encoding_and_line_ends() {
    let folder = folder_with(&[]);
    let path = folder.path().join("tür 1.wire");
    write(&path, "\u{FEFF}flag  a // Tür\r\n".as_bytes());
    tickwire().arg("fmt").arg(&path).assert().success();
    assert_eq!(fs::read(&path).unwrap(), "\u{FEFF}flag a // Tür\r\n".as_bytes());
    tickwire().args(["fmt", "--check"]).arg(&path).assert().success().stdout("");
}

#[test]
fn standard_input_goes_to_standard_output() {
    tickwire().args(["fmt", "-"]).write_stdin("x=1").assert().success().stdout("x = 1\n");
}

#[test]
fn a_map_or_a_missing_file_is_a_wrong_call() {
    let folder = folder_with(&[("a.map", "{\n}\n")]);
    for name in ["a.map", "gone.wire"] {
        tickwire().current_dir(&folder).args(["fmt", name]).assert().code(2);
    }
}

#[test]
fn doc_keeps_text_from_becoming_markup() {
    let source = "/// A <b> and `list<int>`.\nclass Lamp {\n/// On | off.\nlit: bool = a || b\n}";
    let folder = folder_with(&[("lamp.wire", source)]);
    tickwire().current_dir(&folder).args(["doc", "lamp.wire"]).assert().success().stdout(
        "# `lamp.wire`\n\n[`Lamp`](#lamp)\n\n## `Lamp`\n\nA &lt;b> and `list<int>`.\n\n\
         | Declaration | Meaning |\n|---|---|\n| `lit: bool = a \\|\\| b` | On \\| off. |\n",
    );
}

#[test]
fn doc_leaves_out_the_comments_inside_a_declaration() {
    let folder = folder_with(&[("a.wire", "flag stops: list<int> = [\n1, // first\n2,\n]")]);
    tickwire().current_dir(&folder).args(["doc", "a.wire"]).assert().success().stdout(
        "# `a.wire`\n\n## Other declarations\n\n\
         | Declaration | Meaning |\n|---|---|\n| `flag stops: list<int> = [ 1, 2, ]` |  |\n",
    );
}
