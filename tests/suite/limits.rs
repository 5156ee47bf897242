//! `--limit`, and both sides of the limits that only the command can show.

use std::fs;

use tempfile::TempDir;

use crate::support::{call, folder_with, write};

/// It has one of everything, and prints a list.
const LEVEL: &str = include_str!("../saves/v1.wire");
const COUNTER: &str = "flag n: int = 0\nOnTick { n += 1 }";

/// Each with a value that [`LEVEL`] goes over.
const LIMITS: [(&str, usize); 16] = [
    ("file_size", 100),
    ("tokens", 100),
    ("nesting", 2),
    ("operators", 0),
    ("chain_depth", 1),
    ("call_depth", 3),
    ("steps_per_tick", 20),
    ("entities", 3),
    ("pending_fires", 1),
    ("waiting_handlers", 1),
    ("wires", 1),
    ("contacts", 0),
    ("string_size", 100),
    ("list_size", 1),
    ("heap_size", 4000),
    ("trace_size", 100),
];

fn level(source: &str) -> TempDir {
    folder_with(&[("a.wire", source)])
}

/// Both output streams of the command, on a level `a.wire`.
fn said(source: &str, args: &str) -> String {
    let (_, out, err) = call(&level(source), args, "");
    out + &err
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|n| line(n) + "\n").collect()
}

/// `output` must have `message` once it is given more than `limit`, and not before.
fn holds_at(limit: usize, message: &str, output: impl Fn(usize) -> String) {
    let (within, beyond) = (output(limit), output(limit + 1));
    assert!(!within.contains(message), "{within:.2000}");
    assert!(beyond.contains(message), "{beyond:.2000}");
}

#[test]
fn each_limit_can_be_changed_and_its_message_says_how() {
    for (name, value) in LIMITS {
        let low = format!("run a.wire --ticks 50 --limit {name}={value}");
        let output = said(LEVEL, &low);
        assert!(output.contains(&format!("`--limit {name}=N` changes")), "{name}: {output}");
        let (code, _, err) = call(&level(LEVEL), &format!("{low} --limit {name}=none"), "");
        assert_eq!((code, err.as_str()), (0, ""), "{name}");
    }
}

#[test]
fn no_value_is_too_small_for_the_prompt_or_the_search() {
    let typed = "flags\nlist\nshow ada\nlet n = rings\ntick 9\nwhy rings\nwhynot alarm\ndo\npending\n\
                 save s\nload s\nreload\nback 2\nundo\nrestart\nflags\nwires bell";
    let folder = level(LEVEL);
    for name in LIMITS.map(|limit| limit.0).into_iter().chain(["history_size"]) {
        for args in ["repl a.wire", "verify a.wire --max-states 20", "view a.wire --ticks 9"] {
            let (code, _, err) = call(&folder, &format!("{args} --limit {name}=0"), typed);
            assert!(code <= 3, "{args} with {name}: {err}");
        }
    }
}

#[test]
fn every_subcommand_that_reads_a_level_takes_a_limit() {
    let folder = folder_with(&[
        ("a.wire", "use std.quake\n"),
        ("a.ent", "{\n\"classname\" \"worldspawn\"\n}\n"),
        ("a.test.yaml", "steps: [tick]\n"),
    ]);
    let of_a_level = ["run", "repl", "check", "verify", "graph", "view", "fmt", "doc"];
    let others = ["test", "import a.ent", "export a.wire -o b.ent"].map(String::from);
    for args in of_a_level.map(|verb| format!("{verb} a.wire")).into_iter().chain(others) {
        let (code, out, err) = call(&folder, &format!("{args} --limit file_size=13"), "");
        assert!(code != 0 && (out + &err).contains("--limit file_size=N"), "{args}: {err}");
    }
}

#[test]
fn a_script_a_save_and_a_golden_trace_are_files_like_any_other() {
    let folder = folder_with(&[("a.wire", COUNTER), ("script", &" ".repeat(50))]);
    write(&folder.path().join("a.test.yaml"), b"level: a.wire\nsteps: [tick 9]");
    call(&folder, "run a.wire -e 'save s'", "");
    let save = fs::read(folder.path().join("s")).unwrap().len();
    let trace = 9 * "    1  n: 0 => 1\n".len();
    for (args, size) in [
        ("run a.wire --script script", 50),
        ("run a.wire -e 'save t'", save),
        ("run a.wire -e 'load s'", save),
        ("test --bless", trace),
        ("test", trace),
    ] {
        let with = |limit| call(&folder, &format!("{args} --limit file_size={limit}"), "");
        let (code, out, err) = with(size - 1);
        assert!(code != 0 && (out + &err).contains("the limit for a file is"), "{args}: {err}");
        assert_eq!(with(size).0, 0, "{args}");
    }
}

#[test]
fn a_recording_runs_with_the_limits_of_its_session_but_does_not_keep_them() {
    let folder = level(&format!("const A = {}1{}", "(".repeat(250), ")".repeat(250)));
    assert_eq!(call(&folder, "repl a.wire --limit nesting=300", "tick\nrecord b").0, 0);
    assert_eq!(call(&folder, "test", "").0, 1);
}

#[test]
fn trace_size() {
    let run = |ticks| {
        let args = format!("run a.wire --limit trace_size=40 -e 'tick {ticks}' -e 'print 77'");
        call(&level(COUNTER), &args, "")
    };
    let line = |n: usize| format!("    {0}  n: {n} => {0}", n + 1);
    assert_eq!(run(1), (0, lines(1, line) + "    1  print: 77\n", String::new()));
    let (code, out, err) = run(9);
    assert_eq!((code, out), (0, lines(3, line) + "77\n"));
    assert!(err.contains("its limit of 40 bytes"), "{err}");
}

/// No replay leads through a `reload`, so what came before it goes when there is no room.
#[test]
fn history_size() {
    let back = |size| {
        let args = format!("repl a.wire --limit history_size={size}");
        let (_, out, err) = call(&level(COUNTER), &args, "tick 5\nreload\ntick 5\nback 8\nn");
        (out.lines().last().unwrap().to_owned(), err.contains("history starts at tick 5"))
    };
    assert_eq!(back("1MB"), ("2".into(), false));
    assert_eq!(back("1KB"), ("5".into(), true));
}

#[test]
fn ticks_of_a_run_with_no_stated_length() {
    holds_at(100_000, "stopped after 100000 ticks", |ticks| {
        said(&format!("OnSpawn {{ wait {ticks}t }}"), "run a.wire -q")
    });
    holds_at(100_000, "still false after 100000 ticks", |ticks| {
        said("", &format!("run a.wire -q -e 'until now == {ticks}t'"))
    });
}

#[test]
fn ticks_with_a_fault() {
    holds_at(19, "gave up at tick 20", |ticks| {
        said(&format!("OnTick {{ assert now > {ticks}t }}"), "run a.wire -q")
    });
}

/// A level with this many faults in each of its first ticks.
fn faulty(faults: usize, ticks: usize) -> String {
    format!(
        "input Go {{ assert now > {ticks}t }}\nOnTick {{ for i in 0..{faults} {{ fire self.Go }} }}"
    )
}

#[test]
fn faults_in_a_tick_and_ticks_with_too_many() {
    holds_at(999, "at least", |faults| said(&faulty(faults, 1), "run a.wire -q --ticks 1"));
    holds_at(11, "gave up at tick 12", |ticks| {
        said(&faulty(1000, ticks), "run a.wire -q --ticks 15")
    });
}

#[test]
fn ticks_with_very_many_faults() {
    holds_at(99_999, "gave up at tick 3", |faults| {
        said(&faulty(faults, 3), "run a.wire -q --ticks 5")
    });
}

#[test]
fn faults_that_are_shown() {
    let traced =
        |faults| said(&faulty(faults, 1), "run a.wire --ticks 1").matches(" fault: ").count();
    assert_eq!([9, 10, 11].map(traced), [9, 10, 10]);
    holds_at(50, "1 more fault not shown", |faults| {
        said(&lines(faults, |_| "OnSpawn { assert now > 0t }".into()), "run a.wire -q")
    });
}

/// `OnSpawn` is one of the links.
#[test]
fn links_in_the_chain_of_a_fault() {
    holds_at(11, "... 1 more ...", |calls| {
        let dig = "fn dig(n: int) { assert n > 1; dig(n - 1) }";
        said(&format!("{dig}\nOnSpawn {{ dig({calls}) }}"), "run a.wire -q")
    });
}

/// The command and the write are links too.
#[test]
fn links_in_an_answer_of_why() {
    let source =
        "flag done\ninput Go(n: int) { if n > 1 { fire self.Go(n - 1) } else { done = true } }";
    holds_at(58, "... 1 more ...", |fires| {
        said(source, &format!("run a.wire -q -e 'fire world.Go({fires})' -e 'why done'"))
    });
}

#[test]
fn faults_that_a_search_reports() {
    let reported = |faults| {
        let source = lines(faults, |n| format!("action Go{n} {{ assert now < 0t, \"no {n}\" }}"));
        said(&source, "verify a.wire --format json").matches(r#""kind": "fault""#).count()
    };
    assert_eq!([19, 20, 21].map(reported), [19, 20, 20]);
}

/// Laying out as many as are allowed would take too long for a test.
#[test]
fn one_link_too_many_for_a_picture() {
    let wires = lines(20_001, |n| format!("entity b{n}: B {{ }}; OnSpawn -> b{n}.Go"));
    let output = said(&format!("class B {{ input Go {{ }} }}\n{wires}"), "graph a.wire -o a.svg");
    assert!(output.contains("has 20001 links, and at most 20000 can be drawn"), "{output:.2000}");
}

#[test]
fn a_value_in_a_trace() {
    holds_at(1000, "bytes)", |bytes| {
        said("flag s: string", &format!("run a.wire -e 's = \"{}\"'", "x".repeat(bytes)))
    });
    let traced = |items| {
        let source = format!(
            "host fn f(all: list<int>)\n\
             OnSpawn {{ var all = [7]; for i in 1..{items} {{ all.push(7) }}; f(all) }}"
        );
        said(&source, "run a.wire --format jsonl").matches('7').count()
    };
    assert_eq!([999, 1000].map(traced), [999, 999]);
}

#[test]
fn diagnostics_that_are_shown() {
    holds_at(100, "1 more are not shown", |errors| {
        said(&lines(errors, |n| format!("flag f{n}: int = true")), "check a.wire")
    });
    holds_at(50, "too many syntax errors", |errors| {
        said(&lines(errors, |_| "flag 1".into()), "check a.wire")
    });
}

#[test]
fn states_of_a_search() {
    holds_at(50, "inconclusive", |states| {
        let source = format!("flag n: int = 1\naction Up if n < {states} {{ n += 1 }}");
        said(&source, "verify a.wire --max-states 50")
    });
}

#[test]
fn events_in_a_page() {
    holds_at(99_999, "the page is full", |events| {
        let source = format!("flag n: int = 0\nOnTick {{ for i in 0..{events} {{ n += 1 }} }}");
        said(&source, "view a.wire --ticks 1 -o a.html")
    });
}

#[test]
fn entities_ever_created() {
    let folder = level("class A { }");
    call(&folder, "run a.wire -e 'save s'", "");
    let save = fs::read_to_string(folder.path().join("s")).unwrap();
    let late = save.replace(r#""next_id":1"#, &format!(r#""next_id":{}"#, u32::MAX - 4));
    write(&folder.path().join("s"), late.as_bytes());
    holds_at(3, "too many entities in one run", |count| {
        call(&folder, "repl a.wire", "load s\n".to_owned() + &"spawn A { }\n".repeat(count)).2
    });
}

#[test]
fn fgd_files_that_include_one_another() {
    holds_at(32, "includes nest too deeply", |depth| {
        let folder = level("use std.quake");
        for n in 0..=depth {
            let text =
                if n < depth { format!("@include \"{}.fgd\"", n + 1) } else { String::new() };
            write(&folder.path().join(format!("{n}.fgd")), text.as_bytes());
        }
        call(&folder, "check a.wire --fgd 0.fgd", "").2
    });
}

/// The points that give this cube's planes lie outside it, at 64.
#[test]
fn faces_of_a_brush() {
    let cube = [
        "(0 0 0) (0 64 0) (0 0 64)",
        "(0 0 0) (0 0 64) (64 0 0)",
        "(0 0 0) (64 0 0) (0 64 0)",
        "(8 0 0) (8 0 64) (8 64 0)",
        "(0 8 0) (64 8 0) (0 8 64)",
        "(0 0 8) (0 64 8) (64 0 8)",
    ];
    let bounds = |faces| {
        let face = |n: usize| cube[n % 6].replace('(', "( ").replace(')', " )") + " wall 0 0 0 1 1";
        let map = format!(
            "{{ classname worldspawn }}\n{{ classname func_wall targetname w\n{{\n{}}}\n}}",
            lines(faces, face)
        );
        call(&folder_with(&[("a.map", &map)]), "run a.map --game quake -q -e w.brush_maxs", "").2
    };
    assert_eq!(bounds(256), "(8, 8, 8)\n");
    assert_eq!(bounds(257), "(64, 64, 64)\n");
}
