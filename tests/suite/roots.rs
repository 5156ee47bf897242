//! What a level or a scenario may read, and so have quoted in an error.

use std::os::unix::fs::symlink;

use tempfile::TempDir;
use tickwire::{Disk, Level, Options};

use crate::support::{folder_with, screen, write};

fn project() -> TempDir {
    let folder = folder_with(&[
        ("private/a.wire", "SECRET SECRET"),
        ("private/a.fgd", "@SECRET ["),
        ("private/a.trace", "SECRET"),
        ("common/a.wire", "flag a"),
        ("pack/.env", "SECRET"),
    ]);
    symlink("../private", folder.path().join("pack/door")).unwrap();
    folder
}

fn in_pack(folder: &TempDir, args: &str) -> String {
    screen(&folder.path().join("pack"), &shlex::split(args).unwrap(), "")
}

#[test]
fn nothing_outside_is_quoted() {
    const OUTSIDE: &str = "outside the folders";
    for (name, text, args, error) in [
        ("a.wire", "use \"../private/a.wire\"", "check a.wire", OUTSIDE),
        ("a.wire", "use \"../private/none.wire\"", "check a.wire", OUTSIDE),
        ("a.wire", "use \"door/a.wire\"", "doc a.wire", OUTSIDE),
        ("a.wire", "", "run a.wire -e 'use \"door/a.wire\"'", OUTSIDE),
        ("a.fgd", "@include \"door/a.fgd\"", "check ../common/a.wire --fgd a.fgd", OUTSIDE),
        ("a.test.yaml", "level: .env\nsteps: []", "test", "must be a `.wire`"),
        ("a.test.yaml", "fgd: [.env]\nsteps: []", "test", "must be an `.fgd`"),
        ("a.test.yaml", "level: door/a.wire\nsteps: []", "test", "not shown"),
        ("a.test.yaml", "fgd: [door/a.fgd]\nsteps: []", "test", "not shown"),
    ] {
        let folder = project();
        write(&folder.path().join("pack").join(name), text.as_bytes());
        let said = in_pack(&folder, args);
        assert!(said.contains(error) && !said.contains("SECRET"), "{text}: {said}");
    }
}

#[test]
fn nothing_is_quoted_through_a_link() {
    for (name, target, args) in [
        ("a.wire", "../private/a.wire", "check ."),
        ("a.wire", "../private/a.wire", "fmt"),
        ("a.wire", ".env", "check a.wire"),
        ("a.wire", ".env", "fmt"),
        ("b.test.yaml", ".env", "test"),
        ("a.trace", "../private/a.trace", "test"),
        ("a.trace", ".env", "test"),
    ] {
        let folder = project();
        write(&folder.path().join("pack/a.test.yaml"), b"steps: []");
        symlink(target, folder.path().join("pack").join(name)).unwrap();
        let said = in_pack(&folder, args);
        assert!(said.contains("is a link") && !said.contains("SECRET"), "{name}: {said}");
    }
}

#[test]
fn the_present_folder_and_a_root_are_allowed() {
    let folder = project();
    write(&folder.path().join("pack/a.wire"), b"use \"../common/a.wire\"");
    write(&folder.path().join("pack/a.test.yaml"), b"level: ../common/a.wire\nsteps: []");
    assert_eq!(screen(folder.path(), &["check".into(), "pack/a.wire".into()], ""), "");
    assert_eq!(in_pack(&folder, "check a.wire --root ../common"), "");
    assert!(in_pack(&folder, "run a.wire --root .. -e 'record b'").starts_with("wrote 0 steps"));
    assert!(in_pack(&folder, "test a.test.yaml").ends_with("1 passed, 0 failed\n"));
}

#[test]
fn the_library_allows_only_the_levels_folder_and_the_games_roots() {
    let (folder, mut options) = (project(), Options::default());
    let load = |used: &str, options: &Options| {
        let (path, source) = (folder.path().join("pack/a.wire"), format!("use r\"{used}\""));
        Level::from_bytes(path, source.as_bytes(), options, &Disk).map_err(|e| e.to_string())
    };
    let in_present_folder = std::path::absolute("examples/vault/vault.wire").unwrap();
    for used in ["../common/a.wire", "door/a.wire", in_present_folder.to_str().unwrap()] {
        assert!(load(used, &options).unwrap_err().contains("outside the folders"), "{used}");
    }
    assert!(load("gone/a.wire", &options).unwrap_err().contains("cannot read"));
    options.roots.push(folder.path().join("common"));
    assert!(load("../common/a.wire", &options).is_ok());
}
