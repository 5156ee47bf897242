//! Files as people really save them give the same result as clean ones.

use tempfile::TempDir;

use crate::support::{screen, write};

const LEVEL: &str =
    "use \"hall.ent\"\n// Für später.\nOnSpawn {\n    print \"Tür\"\n    fire bell\n}\n";
const MAP: &str = "// Für später.\n{\n\"classname\" \"worldspawn\"\n}\n{\n    \
                   \"classname\" \"trigger_relay\"\n    \"targetname\" \"bell\"\n    \
                   \"target\" \"horn\"\n    \"delay\" \"0.05\"\n}\n";
const SCRIPT: &str = "tick 2\nif true {\n    print \"Tür {bell.delay}\"\n}\ntick 9\n";
const SCENARIO: &str = "level: hall.wire\nsteps:\n    - print \"Tür\"\n    - tick: 9\n";

type Form = fn(&str) -> Vec<u8>;

const FORMS: [(&str, Form); 6] = [
    ("a byte order mark", |text| format!("\u{feff}{text}").into()),
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("UTF-16 from PowerShell", |text| {
        let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    }),
    ("no final newline", |text| text.trim_end().into()),
    ("tabs", |text| text.replace("    ", "\t").into()),
    ("blanks at the ends of lines", |text| text.replace('\n', " \n").into()),
];

fn saved(form: Form) -> TempDir {
    let folder = TempDir::new().unwrap();
    let files =
        [("hall.wire", LEVEL), ("hall.ent", MAP), ("script", SCRIPT), ("a.test.yaml", SCENARIO)];
    files.iter().for_each(|(name, text)| write(&folder.path().join(name), &form(text)));
    folder
}

fn run(folder: &TempDir, args: &[&str]) -> String {
    screen(folder.path(), &Vec::from_iter(args.iter().map(|&arg| arg.to_owned())), "")
}

#[test]
fn every_kind_of_file_reads_alike_in_every_form() {
    const PLAY: [&str; 4] = ["run", "hall.wire", "--script", "script"];
    let clean = saved(|text| text.into());
    let played = run(&clean, &PLAY);
    assert!(played.contains("Tür 3t") && played.contains("horn"), "{played}");
    run(&clean, &["test", "--bless"]);
    let golden = std::fs::read_to_string(clean.path().join("a.trace")).unwrap();
    assert!(golden.contains("Tür") && golden.contains("horn"), "{golden}");

    for (name, form) in FORMS {
        let folder = saved(form);
        assert_eq!(run(&folder, &PLAY), played, "{name}");
        // The indentation of a trace is part of what it says.
        let trace = if name == "tabs" { golden.clone().into() } else { form(&golden) };
        write(&folder.path().join("a.trace"), &trace);
        let tested = run(&folder, &["test"]);
        assert!(tested.contains("1 passed"), "{name}: {tested}");
    }
}

#[test]
fn windows_1252_is_refused_at_its_line_but_in_a_map_or_an_fgd() {
    const FGD: &str = "@PointClass = lamp : \"Für später\" [ ]";
    for (name, text, args, said) in [
        ("hall.wire", LEVEL, "check hall.wire", "hall.wire:2:5"),
        ("hall.wire", LEVEL, "fmt hall.wire", "hall.wire:2: this line is not UTF-8"),
        ("script", SCRIPT, "run hall.wire --script script", "script:3: this line is not UTF-8"),
        ("a.test.yaml", SCENARIO, "test", "a.test.yaml:3: this line is not UTF-8"),
        ("a.trace", "\nTür", "test", "a.trace:2: this line is not UTF-8"),
        ("a.trace", "\nTür", "test --bless", "1 passed"),
        ("hall.ent", MAP, "test", "1 passed"),
        ("a.fgd", FGD, "test --fgd a.fgd", "1 passed"),
    ] {
        let folder = saved(|text| text.into());
        write(&folder.path().join(name), &Vec::from_iter(text.chars().map(|latin| latin as u8)));
        let output = run(&folder, &Vec::from_iter(args.split(' ')));
        assert!(output.contains(said), "{name}: {output}");
    }
}

#[test]
fn a_scenario_may_spell_bools_and_numbers_as_yaml_tools_do() {
    let folder = TempDir::new().unwrap();
    write(&folder.path().join("a.wire"), b"flag a = true\nflag n: int\nflag s: string");
    let scenario = "level: a.wire\nseed: \"3\"\ntickrate: '10'\nset: { a: FALSE, n: \"3\", s: TRUE }\n\
                    steps:\n  - tick: \"3\"\n  - draw: True\n  \
                    - expect: !a && n == 3 && s == \"TRUE\" && now == 0.3s && chance(0.01)\n";
    write(&folder.path().join("a.test.yaml"), scenario.as_bytes());
    let tested = run(&folder, &["test"]);
    assert!(tested.contains("1 passed"), "{tested}");
}

#[test]
fn names_may_have_capitals_spaces_and_accents() {
    let folder = TempDir::new().unwrap();
    let save = |name, text: &str| {
        write(&folder.path().join("Meine Räume").join(name), text.as_bytes());
    };
    save("Große Halle.WIRE", &LEVEL.replace("hall.ent", "Große Halle.ENT"));
    save("Große Halle.ENT", MAP);
    save("Tür auf.TEST.YML", &SCENARIO.replace("hall.wire", "Große Halle.WIRE"));
    let tested = run(&folder, &["test", "Meine Räume"]);
    assert!(tested.contains("1 passed"), "{tested}");

    save("Große Halle.WIRE", "flag   a");
    assert!(run(&folder, &["fmt", "--check", "Meine Räume"]).contains("Große Halle.WIRE"));
}

#[test]
fn what_a_web_page_puts_in_is_named() {
    const QUOTES: Form = |text| text.replacen('"', "“", 1).replacen('"', "”", 1).into();
    const SPACE: Form = |text| text.replacen(" \"", "\u{a0}\"", 1).into();
    for (form, named) in [(QUOTES, "curly quote"), (SPACE, "non-breaking space")] {
        let folder = saved(form);
        write(&folder.path().join("hall.wire"), b"");
        write(&folder.path().join("b.wire"), &form(LEVEL));
        for args in [
            &["check", "b.wire"][..],
            &["check", "hall.ent"],
            &["run", "hall.wire", "--script", "script"],
            &["test"],
        ] {
            let said = run(&folder, args);
            assert!(said.contains(named), "{args:?}: {said}");
        }
    }
}
