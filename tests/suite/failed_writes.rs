//! A write that fails leaves the old file whole: for saves, `--bless`, `fmt` and `export`.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, Output};

use tempfile::TempDir;

use crate::support::{BINARY, files, folder_with, text};

/// Each writes over one file, and more than 1 KB.
const WRITES: [(&str, &[&str]); 4] = [
    ("a.save", &["run", "a.wire", "-e", "tick; save a.save"]),
    ("a.trace", &["test", "--bless", "a.test.yaml"]),
    ("a.wire", &["fmt", "a.wire"]),
    ("a.ent", &["export", "b.ent", "-o", "a.ent"]),
];

/// A user who owns nothing.
const NOBODY: u32 = 65534;

fn folder() -> TempDir {
    let long = "x".repeat(2000);
    folder_with(&[
        ("a.wire", &format!("flag   text: string = \"{long}\"\nOnTick {{ text += text }}")),
        ("a.test.yaml", "level: a.wire\nsteps: [tick]\n"),
        (
            "b.ent",
            &format!(
                "{{\n\"classname\" \"worldspawn\"\n\"a\" \"{0:.900}\"\n\"b\" \"{0:.900}\"\n}}\n",
                long
            ),
        ),
        ("a.save", "{\"format\":\"tickwire-save\""),
        ("a.trace", "old"),
        ("a.ent", "{\n}\n"),
    ])
}

/// Runs each write with a command that makes it fail, and has `check` look at how it did.
fn each_write(folder: &Path, command: impl Fn() -> Command, check: impl Fn(&Output)) {
    for (name, args) in WRITES {
        let old = fs::read(folder.join(name)).unwrap();
        check(&command().current_dir(folder).args(args).output().unwrap());
        assert_eq!(fs::read(folder.join(name)).unwrap(), old, "{args:?}");
    }
}

fn assert_reported(output: &Output) {
    let said = text(&output.stdout) + &text(&output.stderr);
    assert!(output.status.code() == Some(2) && said.contains("cannot write a."), "{output:?}");
}

/// No file may grow past one block. Unless its signal is ignored, a write that does kills.
fn with_little_room(trap: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!(r#"{trap}; ulimit -c 0; ulimit -f 1; exec "$@""#), "sh", BINARY]);
    shell
}

#[test]
fn a_full_disk() {
    let folder = folder();
    let before = files(&folder, "");
    each_write(folder.path(), || with_little_room("trap '' XFSZ"), assert_reported);
    assert_eq!(files(&folder, ""), before);
}

#[test]
fn a_kill_in_the_middle() {
    let was_killed = |output: &Output| assert!(output.status.signal().is_some(), "{output:?}");
    each_write(folder().path(), || with_little_room(":"), was_killed);
}

/// The files themselves could be written, so a write in place would go through.
#[test]
fn a_read_only_folder() {
    let set_mode =
        |path: &Path, mode| fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    let folder = folder();
    files(&folder, "").iter().for_each(|file| set_mode(file, 0o666));
    // Another user may not be able to reach the build folder. A copy made by this process could
    // still be open in a child of another test, and would then be too busy to run.
    let binary = folder.path().join("tickwire");
    assert!(Command::new("cp").arg(BINARY).arg(&binary).status().unwrap().success());
    set_mode(&binary, 0o755);
    set_mode(folder.path(), 0o555);
    let is_root = fs::write(folder.path().join("probe"), "").is_ok();
    let command = || {
        let mut command = Command::new(&binary);
        if is_root {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    };
    each_write(folder.path(), command, assert_reported);
    set_mode(folder.path(), 0o700);
}
