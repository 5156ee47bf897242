//! Loading, over files in memory.

use std::io;
use std::path::Path;

use super::library::LIBRARIES;
use super::{Disk, FileSystem, Loaded, NoFiles, Options, load_bytes};
use crate::build::BuildConfig;
use crate::limits::{Limits, MAP_ENTITIES, MAP_PAIRS};

struct Memory<'a>(&'a [(&'a str, &'a str)]);

impl FileSystem for Memory<'_> {
    fn read(&self, path: &Path, _: usize) -> io::Result<Vec<u8>> {
        let found = self.0.iter().find(|(name, _)| Path::new(name) == path);
        found.map(|(_, text)| text.as_bytes().into()).ok_or(io::ErrorKind::NotFound.into())
    }
}

fn load_text(text: &str, files: &dyn FileSystem) -> Loaded {
    load_bytes(Path::new("level.wire"), text.as_bytes(), &Options::default(), files)
}

fn only_error(loaded: &Loaded) -> String {
    let [error] = &loaded.diagnostics[..] else { panic!("{:#?}", loaded.diagnostics) };
    assert!(loaded.has_gaps);
    format!("{} ({})", error.message, error.hint.as_deref().unwrap_or(""))
}

#[test]
fn files_load_once_and_before_their_users_even_in_a_ring() {
    let files = Memory(&[
        ("main.wire", "use \"parts/a.wire\"\nuse r\"parts\\B.WIRE\"\nuse std.logic"),
        ("parts/a.wire", "use \"./B.WIRE\"\nuse \"../main.wire\""),
        ("parts/B.WIRE", "use std.logic\nuse \"a.wire\""),
    ]);
    let loaded =
        BuildConfig::new(Some("main.wire".as_ref()), &Options::default()).load(&files).unwrap();
    assert_eq!(loaded.diagnostics, []);
    let name = |id| loaded.sources.file(id).name.replace('\\', "/");
    let names: Vec<_> = loaded.files.iter().map(|file| name(file.id)).collect();
    assert_eq!(names, ["std.logic", "parts/B.WIRE", "parts/a.wire", "main.wire"]);
}

#[test]
fn a_bad_use_says_what_to_write() {
    for (text, error) in [
        ("use std.logik", "did you mean `std.logic`?"),
        ("use logic", "did you mean `std.logic`?"),
        ("use doors.wire", "`use \"doors.wire\"`"),
        ("use \"std.logic\"", "a library takes no quotes"),
        ("use \"notes.txt\"", "`notes.txt` is not a level's file"),
        ("use \"gone.wire\"", "cannot read gone.wire"),
        ("ab\0\0", "this line is not UTF-8 text"),
        ("use \"../a.wire\"", "../a.wire is outside the folders"),
        ("use \"/a.wire\"", "/a.wire is outside the folders"),
    ] {
        let found = only_error(&load_text(text, &Memory(&[("notes.txt", "secret")])));
        assert!(found.contains(error), "{found}");
    }
}

#[test]
fn a_host_can_deny_every_read() {
    let loaded = load_text("use std.logic\nuse \"a.wire\"", &NoFiles);
    assert_eq!(only_error(&loaded), "cannot read a.wire: this level may not use files ()");
}

#[test]
fn a_file_may_reach_the_size_limit_but_not_pass_it() {
    let mut options = Options::default();
    options.limits.file_size = 6;
    let load = |text: &str| load_bytes(Path::new("a.wire"), text.as_bytes(), &options, &NoFiles);
    assert_eq!(load("flag a").diagnostics, []);
    assert!(only_error(&load("flag ab")).contains("the limit is 6 bytes"));
}

/// The level's own file has 22 bytes and 5 tokens.
#[test]
fn bytes_and_tokens_count_over_the_whole_level() {
    let files = Memory(&[("a.wire", "flag a"), ("b.ent", "{ a b }")]);
    let load = |file_size, tokens| {
        let mut limits = Limits::default();
        limits.file_size = file_size;
        limits.tokens = tokens;
        let options = Options { limits, ..Options::default() };
        load_bytes(Path::new("level.wire"), b"use\"a.wire\";use\"b.ent\"", &options, &files)
    };
    assert_eq!(load(22 + 6 + 7, 5 + 2 + 6).diagnostics, []);
    assert!(only_error(&load(34, 13)).contains("the limit is 34 bytes in the whole level"));
    assert!(only_error(&load(35, 12)).contains("the limit is 12 tokens in the whole level"));
    // Both used files are past this one, and only the first is reported.
    assert!(only_error(&load(35, 6)).contains("the limit is 6 tokens in the whole level"));
}

#[test]
fn entities_and_pairs_count_over_all_maps() {
    let entities = "{}".repeat(MAP_ENTITIES - 1);
    let pairs = format!("{{{}}}", "a b ".repeat(MAP_PAIRS - 1));
    for (large, things) in [(entities, "entities"), (pairs, "pairs")] {
        let files = [("large.ent", &*large), ("last.ent", "{ a b }"), ("over.ent", "{ a b }")];
        let uses = files.map(|(name, _)| format!("use \"{name}\"\n")).concat();
        let loaded = load_text(&uses, &Memory(&files));
        assert!(only_error(&loaded).starts_with(&format!("this map has too many {things}")));
        assert_eq!(loaded.sources.file(loaded.diagnostics[0].span.file).name, "over.ent");
    }
}

#[test]
fn only_regular_files_are_read() {
    let error = |path: &str| {
        BuildConfig::new(Some(path.as_ref()), &Options::default()).load(&Disk).unwrap_err()
    };
    assert_eq!(error("src").to_string(), "cannot read src: it is a folder");
    #[cfg(unix)]
    assert!(error("/dev/zero").to_string().ends_with("it is not a regular file"));
}

#[test]
fn every_library_parses() {
    for (name, _) in LIBRARIES {
        assert_eq!(load_text(&format!("use {name}"), &NoFiles).diagnostics, [], "{name}");
    }
}
