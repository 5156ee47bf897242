//! What the checker gives its callers, and its limits. The language is tested in `tests/lang`.

use std::io;
use std::path::Path;

use super::*;
use crate::limits;
use crate::load::{self, FileSystem};
use crate::maps::Game;
use crate::program::{Candidate, Choices};
use crate::program::{KeyRole, PROMPT_SLOTS};
use crate::syntax::ast::Snippet;
use crate::syntax::{FileId, Severity, Span, parse_snippet};
use crate::value::{ClassId, TypeId, Value};

/// The texts of several files in one. Each but the last ends with a line such as `// end of a.wire`.
struct Files<'a>(Vec<(&'a str, &'a str)>);

impl FileSystem for Files<'_> {
    fn read(&self, path: &Path, _: usize) -> io::Result<Vec<u8>> {
        let file = self.0.iter().find(|file| path == Path::new(file.0));
        file.map(|file| file.1.into()).ok_or(io::ErrorKind::NotFound.into())
    }
}

pub fn loaded(path: &str, mut source: &str) -> Loaded {
    let mut files = Files(vec![]);
    while let Some((text, rest)) = source.split_once("// end of ") {
        let (name, rest) = rest.split_once('\n').unwrap();
        files.0.push((name, text));
        source = rest;
    }
    files.0.push((path, source));
    let loaded = load::load_bytes(path.as_ref(), source.as_bytes(), &Default::default(), &files);
    assert_eq!(loaded.diagnostics, []);
    loaded
}

fn checked(source: &str) -> Checked {
    check(&loaded("level.wire", source), &Options::default())
}

fn codes(source: &str) -> Vec<&'static str> {
    checked(source).diagnostics.iter().map(|diagnostic| diagnostic.code).collect()
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

/// The type of a command's result, or its first error.
fn command(level: &mut Checked, text: &str, context: &CommandContext) -> Result<TypeId, String> {
    let whole = Span { file: FileId(1000), start: 0, end: text.len() as u32 };
    let Snippet::Statements(block) = parse_snippet(text, whole, &Default::default(), &mut vec![])
    else {
        panic!("`{text}` is no statement");
    };
    let bodies = check_command(&mut level.schema, &mut level.names, &block, context);
    let bodies = bodies.map_err(|errors| errors[0].message.clone())?;
    Ok(level.schema.functions[bodies[0].0].result)
}

#[test]
fn the_libraries_are_free_of_errors_and_warnings() {
    for library in load::library::main_names() {
        assert_eq!(checked(&format!("use {library}")).diagnostics, []);
    }
}

#[test]
fn the_manual_says_how_each_class_is_supported() {
    const MANUAL: &str = include_str!("../../docs/map-classes.md");
    for game in Game::ALL {
        let schema = checked(&format!("use {}", game.library())).schema;
        for class in &schema.classes {
            let Some(support) = class.attributes.support else { continue };
            let is_row = |line: &&str| line.starts_with(&format!("| {support:?} "));
            let rows: String = MANUAL.lines().filter(is_row).collect();
            for classname in class.spellings.iter().map(|spelling| spelling.to_str()) {
                let is_listed = rows.contains(&format!("`{classname}`"));
                assert!(
                    is_listed || !classname.starts_with(char::is_lowercase),
                    "{game}: {classname}"
                );
            }
        }
    }
}

#[test]
fn a_set_flag_takes_a_constant_or_bare_text() {
    let source = "enum Room { Hall, Cellar }\nconst TEN = 10\nflag coins = 1 + random(1..9)\n\
                  flag room: Room\nflag title: string\nflag pause: time";
    let set = |name: &str, text: &str| {
        let options =
            Options { set: vec![(name.into(), text.into())], tickrate: Some(50), only_level: None };
        let level = check(&loaded("level.wire", source), &options);
        assert_eq!(level.diagnostics, []);
        match level.bad_settings.first() {
            Some(message) => Err(message.clone()),
            None => Ok(level.schema.placed[0].constants.last().unwrap().1.to_string()),
        }
    };
    assert_eq!(set("coins", "TEN * 2").unwrap(), "20");
    assert_eq!(set("room", "Cellar").unwrap(), "Cellar");
    assert_eq!(set("title", "1 + {two}").unwrap(), "1 + {two}");
    assert_eq!(set("title", "\"quoted\"").unwrap(), "quoted");
    assert_eq!(set("pause", "0.5s").unwrap(), Value::Time(25).to_string());
    assert!(set("coins", "2.5").unwrap_err().contains("whose type is `int`"));
    assert!(set("coins", "1 +").is_err() && set("coins", "1 / 0").is_err());
    assert!(set("coin", "1").unwrap_err().contains("did you mean `coins`?"));
}

#[test]
fn the_callers_tickrate_beats_the_levels_which_beats_a_librarys() {
    let rate = |source, tickrate| {
        check(&loaded("level.wire", source), &Options { set: vec![], tickrate, only_level: None })
            .schema
            .tickrate
    };
    assert_eq!(rate("", None), 60);
    assert_eq!(rate("const RATE = 7 * 5\ntickrate RATE\nuse std.goldsrc", None), 35);
    assert_eq!(rate("tickrate 35", Some(20)), 20);
}

#[test]
fn a_failed_command_changes_nothing() {
    let (mut level, context) = (checked("entity gate { open: bool }"), CommandContext::default());
    assert_eq!(command(&mut level, "var n = 2", &context), Ok(TypeId::VOID));
    let before =
        format!("{:?}", (&level.schema.functions, &level.schema.keys, &level.schema.classes));
    assert!(command(&mut level, "let m = 1; var n = 0.5; gate.opne", &context).is_err());
    assert_eq!(
        before,
        format!("{:?}", (&level.schema.functions, &level.schema.keys, &level.schema.classes))
    );
    assert_eq!(command(&mut level, "n", &context), Ok(TypeId::INT));
    assert_eq!(command(&mut level, "m", &context), Err("`m` is not declared".into()));
}

#[test]
fn a_variable_may_be_declared_again() {
    let (mut level, context) = (checked(""), CommandContext::default());
    for _ in 0..=PROMPT_SLOTS {
        command(&mut level, "let n = 1", &context).unwrap();
    }
    assert_eq!(command(&mut level, "n = 2", &context), Err("`n` cannot be changed".into()));
    assert_eq!(command(&mut level, "var n = 0.5; let n = true; n", &context), Ok(TypeId::BOOL));
    let variables = level.schema.keys.iter().filter(|key| key.role == KeyRole::Variable);
    assert_eq!(variables.filter(|key| key.name == "n").count(), 1);
    let full = (3..=PROMPT_SLOTS)
        .position(|n| command(&mut level, &format!("let v{n} = 1"), &context).is_err());
    assert_eq!(full, Some(PROMPT_SLOTS as usize - 3));
}

#[test]
fn a_command_at_a_breakpoint_sees_its_class_and_locals() {
    let mut level =
        checked("class Door { speed: float\nfn bump() -> bool { speed += 1; return true } }");
    let locals = vec![("n".into(), TypeId::INT)];
    let context = CommandContext { class: ClassId(2), locals, ..CommandContext::default() };
    assert_eq!(command(&mut level, "speed * n", &context), Ok(TypeId::FLOAT));
    assert_eq!(command(&mut level, "wait 1s", &context), Err("a command cannot `wait`".into()));
    let test = CommandContext { expected: Some(TypeId::BOOL), pure: true, ..context };
    assert_eq!(command(&mut level, "n", &test), Err("expected `bool`, found `int`".into()));
    assert!(command(&mut level, "bump()", &test).unwrap_err().contains("`bump` changes a key"));
}

#[test]
fn junk_in_a_map_is_a_warning_that_says_where() {
    let map = "{\n\"classname\" \"worldspawn\"\n}\n{\n\"classname\" \"trigger_relay\"\n\"delay\" \"0,5\"\n}\n";
    let [junk] = &check(&loaded("level.ent", map), &Options::default()).diagnostics[..] else {
        panic!()
    };
    let site = junk.site.as_ref().unwrap();
    assert_eq!((junk.severity, junk.code), (Severity::Warning, "junk-value"));
    assert_eq!(
        (site.entity, &*site.classname, &*site.key, &*site.value),
        (1, "trigger_relay", "delay", "0,5")
    );
}

#[test]
fn a_long_chain_of_constants_takes_no_stack() {
    let chain = lines(5000, |n| format!("const C{n} = C{} + 1", n + 1));
    assert_eq!(codes(&format!("{chain}const C5000 = 0\ntickrate C0")), [""; 0]);
    assert_eq!(codes(&format!("{chain}const C5000 = C0")), ["ring"]);
}

#[test]
fn many_states_may_share_a_name() {
    let states =
        lines(3000, |n| format!("state S{n} {{ OnEnter {{ goto Idle }}; state Idle {{ }} }}"));
    assert_eq!(codes(&format!("{states}goal last: self in S2999.Idle")), [""; 0]);
    assert_eq!(codes(&format!("{states}goal any: self in Idle")), ["ambiguous"]);
}

#[test]
fn constants_cannot_double_without_end() {
    let chain = lines(100, |n| format!("const C{} = C{n} + C{n}", n + 1));
    assert_eq!(codes(&format!("const C0 = \"ab\"\n{chain}")), [""; 0]);
}

/// Passes at the limit, and gives one error just above it.
#[track_caller]
fn holds_at(limit: usize, level: impl Fn(usize) -> String) {
    assert_eq!(codes(&level(limit)), [""; 0]);
    assert_eq!(codes(&level(limit + 1)), ["limit"]);
}

#[test]
fn each_size_and_depth_has_a_limit() {
    holds_at(limits::CLASS_DEPTH, |n| {
        "class C0 { }\n".to_owned() + &lines(n - 1, |n| format!("class C{}: C{n} {{ }}", n + 1))
    });
    holds_at(limits::CLASS_SLOTS as usize, |slots| {
        let (wide, narrow) = ((slots - 3) / 63, (slots - 3) % 63);
        let keys =
            lines(wide, |n| format!("w{n}: Wide")) + &lines(narrow, |n| format!("n{n}: int"));
        format!("struct Wide {{\n{}}}\nclass C {{\n{keys}}}", lines(9, |n| format!("s{n}: shape")))
    });
    holds_at(limits::STRUCT_SLOTS, |n| {
        format!("struct S {{\n{}}}", lines(n, |n| format!("f{n}: int")))
    });
    holds_at(limits::TYPE_DEPTH, |n| format!("flag f: {}int{}", "list<".repeat(n), ">".repeat(n)));
    holds_at(limits::TYPE_DEPTH, |n| {
        "const C0 = 1\n".to_owned() + &lines(n, |n| format!("const C{} = [C{n}, C{n}]", n + 1))
    });
    holds_at(limits::COMPARED_VALUES, |n| format!("const A = max({})", "1, ".repeat(n)));
    // The slack is for the other keys and for `world`.
    let base = format!("class A {{ text: string = \"{}\" }}\n", "a".repeat((1 << 20) - 1000));
    holds_at(limits::COPIED_BYTES >> 20, |n| {
        base.clone() + &lines(n, |n| format!("class B{n}: A {{ }}"))
    });
}

#[test]
fn each_kind_of_copy_counts() {
    let text = "a".repeat(1 << 20);
    let nearly_full = format!("class A {{ text: string = \"{text}\" }}\n")
        + &lines((limits::COPIED_BYTES >> 20) - 1, |n| format!("class B{n}: A {{ }}"));
    let list = format!("[{}]", "1, ".repeat(1000));
    let many = |line: &str| lines(400, |n| line.replace('#', &n.to_string()));
    let rest = "struct P { k: string, v: string }\nclass K { all: list<P> as \"*\"";
    let locals = many("let v# = 1");
    assert_eq!(codes(&nearly_full), [""; 0]);
    for more in [
        format!("class K {{ {} }}\n{}", many("k#: int"), many("class L#: K { }")),
        format!("class K {{ {} }}\n{}", many("k#: time = now"), many("entity _: K")),
        format!("{rest}\n{} }}\n{}", many("\"k#\" = 1"), many("entity _: K { \"a\" = 1 }")),
        format!("const C = {list}\n{}", many("flag f# = C")),
        format!("struct S {{ xs: list<int> = {list} }}\n{}", many("flag f#: S")),
        many("action Dial#(n: 0..100) { }"),
        format!("OnSpawn {{ {locals}{} }}", many("wire OnTick -> \"a\".Use(On)")),
    ] {
        assert_eq!(codes(&format!("{nearly_full}{more}")), ["limit"], "{more}");
    }
}

#[test]
fn a_finding_at_a_brush_entity_names_only_a_pair_that_is_written() {
    let map = include_str!("../../examples/lockdown/lockdown.map");
    let loaded = loaded("a.map", map);
    let key_at = |start: usize| {
        let at = Span { file: FileId(0), start: start as u32, end: start as u32 };
        map_site(&loaded, at).unwrap().key
    };
    let name = map.find("\"breaker\"").unwrap();
    assert_eq!(key_at(name), "targetname");
    assert_eq!(key_at(map[..name].rfind('{').unwrap()), "");
}

#[test]
fn the_tickrate_has_a_limit() {
    assert_eq!(codes(&format!("tickrate {}", limits::TICKRATE)), [""; 0]);
    assert_eq!(codes(&format!("tickrate {}", limits::TICKRATE + 1)), ["bad-constant"]);
}

#[test]
fn an_action_with_too_many_choices_lists_none() {
    let choices = |n: usize| {
        let level = checked(&format!("action Dial(n: 0..{}, twice: bool) {{ }}", n / 2));
        level.schema.classes[ClassId::WORLD].handlers[0].action.clone().unwrap().choices
    };
    assert_eq!(
        choices(limits::ACTION_CHOICES).unwrap()[0].values.len(),
        limits::ACTION_CHOICES / 2
    );
    assert_eq!(choices(limits::ACTION_CHOICES + 2), None);
}

#[test]
fn tries_gives_each_parameter_the_values_of_its_type() {
    let level = checked(
        "tickrate 10\nconst BOMB = 250.0\nenum Mood { Calm, Cross }\nentity red { }\n\
        @tries(-1, BOMB, 2s, \"a\", (1, 2, 3), red, none, Cross)\n\
        action Hit(f: float, n: int, t: time, s: string, v: vec3, e: Entity?, m: Mood, b: bool, r: 0..2) { }\n\
        @tries(7)\nhost fn ammo() -> int { return 0 }\n\
        host fn is_dark() -> bool { return false }\n\
        host fn score() -> int { return 0 }",
    );
    assert_eq!(level.diagnostics, []);
    let show = |choices: &Choices| {
        let values = choices.values.iter().map(|candidate| match candidate {
            Candidate::Each(class) => format!("each of class {}", class.0),
            Candidate::Value(Value::Time(ticks)) => format!("{ticks}t"),
            Candidate::Value(value) => value.to_string(),
            Candidate::Entity(entity) => format!("#{}", entity.0),
        });
        Vec::from_iter(values).join(" ") + if choices.is_complete { "" } else { " ..." }
    };
    let action = level.schema.classes[ClassId::WORLD].handlers[0].action.as_ref().unwrap();
    let lists = Vec::from_iter(action.choices.iter().flatten().map(show));
    let tried =
        ["-1 250", "-1", "20t", "a", "(1, 2, 3)", "#1 none", "Cross"].map(|it| format!("{it} ..."));
    assert_eq!(lists[..7], tried);
    assert_eq!(lists[7..], ["false true", "0 1"]);
    let results = level.schema.hosts.iter().map(|host| host.results.as_ref().map(show));
    assert_eq!(Vec::from_iter(results), [Some("7 ...".into()), Some("false true".into()), None]);
}
