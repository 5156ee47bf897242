//! Restoring into an edited level.

use super::{Run, Trace, level};
use crate::check::CommandContext;
use crate::runtime::Call;
use crate::save::{Restored, Save, SaveError};
use crate::syntax::ast::Snippet;
use crate::syntax::{FileKind, Span, parse_snippet};

impl Run {
    /// Gives the notes, and then what was printed.
    pub(super) fn reload(&mut self, source: &str, force: bool) -> Result<Vec<String>, SaveError> {
        let (mut level, mut trace, limits) = (level(source), Trace::default(), self.world.limits());
        let save = Save::read(self.save().as_bytes(), limits)?;
        let Restored { world, notes } =
            save.restore(&mut level, limits.clone(), force, &mut trace)?;
        *self = Self { level, world };
        Ok([notes, trace.prints].concat())
    }

    /// Gives what it prints.
    pub(super) fn command(&mut self, text: &str) -> String {
        let file = self.level.sources.add("<prompt>", FileKind::Command, text.into());
        let span = Span { file, start: 0, end: text.len() as u32 };
        let parsed = parse_snippet(text, span, self.world.limits(), &mut vec![]);
        let Snippet::Statements(block) = parsed else { panic!("{text} is no statement") };
        let function = self.level.add_command(&block, &CommandContext::default()).unwrap();
        let (program, mut trace) = (&self.level.program, Trace::default());
        self.world.driver(program, &mut trace).command(Call::at_top_level(function)).unwrap();
        trace.prints.join("; ")
    }
}

/// Source in which `<<old|new>>` marks each edit.
pub(super) fn editions(marked: &str) -> [String; 2] {
    [0, 1].map(|side| {
        let mut parts = marked.split("<<");
        let start = parts.next().unwrap().to_owned();
        parts.fold(start, |text, part| {
            let (edit, rest) = part.split_once(">>").unwrap();
            text + edit.split('|').nth(side).unwrap() + rest
        })
    })
}

/// Runs the old edition, forces a reload, runs the new one, and gives all that was said after it.
pub(super) fn edit(marked: &str, before: u64, after: u64, command: &str) -> Vec<String> {
    let [old, new] = editions(marked);
    let mut run = Run::after(&old, before);
    let mut said = run.reload(&new, true).unwrap();
    super::assert_saves_change_nothing(run.clone(), &[after], marked);
    said.extend(run.tick(after).prints);
    said.extend(Some(run.command(command)).filter(|text| !text.is_empty()));
    said
}

#[test]
fn new_and_untouched_keys_take_their_new_first_values() {
    let source = "
        flag base: int = <<1|2>>
        flag moved: int = <<10|20>>
        class Box {
            size: int = <<3|4>>
            double: int = size * 2
            dented: int = size * 3
            luck: int = random(1..=1000000)
            <<old: int|new: int = base + size>>
        }
        entity a: Box { <<|name = \"renamed\">> }
        entity b: Box { size = <<5|6>>; OnSpawn { dented = 0; moved = 11; spawn Box { } } }";
    let show = r#"print "{base} {moved} {a.name} {a.size} {a.double} {a.new} {b.double} {b.dented}"
        print all(Box)[2].double"#;
    assert_eq!(edit(source, 1, 0, show), ["2 11 renamed 4 8 6 12 0; 8"]);
    let [old, _] = editions(source);
    assert_eq!(edit(source, 1, 0, "print a.luck"), [Run::after(&old, 1).command("print a.luck")]);
}

#[test]
fn values_are_matched_by_name() {
    let source = "
        enum Color { <<Red, Green, Blue|Green, Red>> }
        bits Marks { <<Wet = 1, Hot = 2|Hot = 1, Wet = 8>> }
        struct Pair { <<a: int, b: int|c: int = 9, b: float>> }
        <<|flag other>>
        flag seen; flag which: flag; flag color: Color; flag lost: Color; flag marks: Marks
        flag pair: Pair; flag changed: <<int = 1|string = \"new\">>
        <<OnSpawn {
            which = &seen; seen = true; color = Green; lost = Blue; marks = Wet
            pair = Pair { a = 1, b = 2 }; changed = 5
        }|>>";
    assert_eq!(
        edit(source, 1, 0, r#"print "{which.value} {color} {lost} {marks} {pair} {changed}""#),
        [
            "`Pair` has no field `a`: its saved value is dropped",
            "a saved value of `changed` is no `string`: it takes its first value",
            "a saved value of `lost` is no `Color`: it takes its first value",
            "true Green Green Wet Pair { c = 9, b = 2 } new"
        ]
    );
}

#[test]
fn new_entities_start_and_deleted_ones_leave_their_overlaps() {
    let source = r#"
        class Thing { n: int; OnSpawn { print "{name} starts" } }
        flag kept: Thing?
        <<|entity fresh: Thing { n = stays.n + 1 }>>
        <<|entity absent: Thing if false { }>>
        <<entity goes: Thing { shape = sphere(1); OnSpawn { kept = self; wait 5t; print "late" } }|>>
        entity stays: Thing { OnSpawn { n = 4 } }
        entity zone { trigger = true; shape = sphere(1); OnTriggerExit(other) { print "{other} leaves" } }"#;
    assert_eq!(
        edit(source, 2, 9, r#"print "{kept} {fresh.id} {fresh.n} {absent} {stays.id}""#),
        ["goes leaves", "fresh starts", "none 4 5 none 2"]
    );
}

#[test]
fn an_entity_without_an_identifier_is_not_mistaken_for_a_new_neighbour() {
    let source = r#"
        class Lamp { hue: int; uses: int }
        <<|entity _: Lamp { hue = 0 }>>
        entity _: Lamp { hue = 1; OnSpawn { uses = 10 } }
        entity _: Lamp { hue = 2; OnSpawn { uses = 20; wait 3t; print hue } }"#;
    let show = r#"for lamp in all(Lamp) { print "{lamp.hue}: {lamp.uses}" }"#;
    assert_eq!(edit(source, 1, 3, show), ["2", "1: 10; 2: 20; 0: 0"]);
}

#[test]
fn new_whens_everys_and_listeners_go_live_and_deleted_ones_go() {
    let source = r#"
        output OnBeat
        <<|when now > 1t { print "new when" }>>
        when now > 0t { print "<<old|edited>> when" }
        <<every 1t { print "deleted every" }|>>
        every 4t { print "<<old|edited>> every {now.ticks}"; emit OnBeat }
        <<|every 3t { print "new every {now.ticks}" }>>
        entity ear {
            <<world.OnBeat { print "deleted listener" }|>>
            world.OnBeat { print "kept listener" }
            <<|world.OnBeat { print "new listener" }>>
            "lamp*".OnRemove { print "{caller} goes" }
        }
        <<|entity lamp { }>>"#;
    assert_eq!(
        edit(source, 2, 3, "remove lamp"),
        ["new when", "edited every 4", "kept listener", "new listener", "new every 5", "lamp goes"]
    );
}

#[test]
fn a_spent_once_stays_spent_when_others_are_added() {
    let source = r#"
        output OnBeat
        every 1t { emit OnBeat }
        input Say(text: string) { print text }
        input Shout(text: string) { print text }
        <<|OnBeat -> self.Shout("new") once>>
        OnBeat -> self.Say("old") once"#;
    assert_eq!(edit(source, 1, 2, ""), ["new"]);
}

#[test]
fn states_are_matched_by_name() {
    let source = r#"
        entity deeper { state A { OnEnter { goto B } } state B { <<|state In { OnEnter { print "in" } }>> } }
        entity moved { <<|state New { }>> state A { every 2t { print "a {now.ticks}" } } }
        entity lost { state A { OnEnter { print "again" } <<state Gone { }|>> } }
        entity first { <<|state A { OnEnter { print "first" } }>> }"#;
    assert_eq!(
        edit(source, 1, 1, r#"print "{deeper.state} {moved.state} {lost.state} {first.state}""#),
        [
            "`Entity` has no state `A.Gone`: its entities enter `A`",
            "in",
            "first",
            "a 2",
            "B.In A A A"
        ]
    );
}

#[test]
fn a_wait_outlasts_comments_layout_and_edits_elsewhere() {
    let source = r#"
        const PAUSE = <<2t|3t>>
        struct Step { a: int, b: int }
        <<|flag unrelated = 1
        OnSpawn { print "a twin by name" }>>
        OnSpawn <<{ let step = Step { a = 1, b = 2 }; for i in [1, 2] { wait PAUSE; print "{i} {now.ticks}" } }|{
            // Each in turn.
            let step = Step {
                a = 1
                b = 2
            }
            for i in [
                1,
                2,
            ] {
                wait   PAUSE
                print "{i} {now.ticks}"
            }
        }>>"#;
    assert_eq!(edit(source, 1, 9, ""), ["1 2", "2 5"]);
}

#[test]
fn a_changed_wait_is_named_and_is_dropped_or_restarted_only_by_force() {
    let [old, new] = editions(
        r#"entity door {
            OnSpawn { wait 5t; print "<<old|new>> spawn" }
            state Opening {
                OnEnter { wait 4t; print "kept {now.ticks}" }
                OnEnter { wait 5t; print "<<old|new>> enter {now.ticks}" }
            }
        }"#,
    );
    let mut run = Run::after(&old, 2);
    assert_eq!(
        run.reload(&new, false).unwrap_err().to_string(),
        "code has changed while it was waiting: `door.OnSpawn` of door; `door.Opening.OnEnter` of door"
    );
    assert_eq!(
        run.reload(&new, true).unwrap(),
        [
            "the code of `door.OnSpawn` of door has changed: its wait is dropped",
            "the code of `door.Opening.OnEnter` of door has changed: it starts again"
        ]
    );
    assert_eq!(run.tick(9).prints, ["kept 4", "new enter 7"]);
}

#[test]
fn a_wait_that_relies_on_a_class_which_its_entity_has_lost_counts_as_changed() {
    let [old, new] = editions(
        r#"class Sign { text: string }
        entity post<<: Sign|>> { }
        input Read(other: Entity) { if other is Sign { wait 2t; print other.text } }
        OnSpawn -> self.Read(post)"#,
    );
    assert!(matches!(Run::after(&old, 1).reload(&new, false), Err(SaveError::Changed(_))));
}

#[test]
fn a_fire_or_a_wire_that_no_longer_fits_is_dropped() {
    let source = r#"
        output OnBeat
        every 2t { emit OnBeat }
        input Say(what: <<int|string>>) { print what }
        input Count(n: int) { print n }
        OnSpawn { fire self.Say(<<1|"one">>) after 3t }
        OnSpawn { let n = 7; wire OnBeat -> self.Count(n); wire OnBeat -> self.Count(<<1|2>>) }"#;
    assert_eq!(
        edit(source, 1, 2, ""),
        [
            "the code of `world.OnSpawn.wire` of world has changed: the wire is dropped",
            "a delayed fire of `Say` fits no input: it is dropped",
            "7"
        ]
    );
}

#[test]
fn variables_and_wires_from_the_prompt_come_back() {
    let source = "enum Hue { Red, Blue }
        entity bell { size: int = 3; output OnRung; input Say(n: int) { print n } }";
    let mut run = Run::after(source, 0);
    run.command(r#"var n = 1.5; var n = 4; let it = bell; let hues = ["a": [Hue.Blue]]"#);
    run.command("for i in 0..2 { wire bell.OnRung -> bell.Say(i + n) }");
    assert_eq!(run.reload(source, false).unwrap(), [""; 0]);
    assert_eq!(run.reload(&format!("flag f\n{source}"), false).unwrap(), [""; 0]);
    assert_eq!(
        run.command(r#"n += 1; emit bell.OnRung; print "{it.size} {hues}""#),
        r#"5; 6; 3 ["a": [Blue]]"#
    );
}

const PATROL: &str = "
    entity guard {
        input Resume { goto Patrol }
        START
        OnSpawn { wait 2t; goto Chase }
        KIND state Patrol { INNER }
        state Chase { }
    }";

/// What is said of an edit to a history state that `start` has moved about in, and where it is entered.
fn patrol_after(kind: &str, inner: &str, start: &str) -> Vec<String> {
    let source = PATROL.replace("KIND", kind).replace("INNER", inner).replace("START", start);
    edit(&source, 5, 1, "fire guard.Resume; print guard.state")
}

#[test]
fn a_history_state_remembers_by_name() {
    let inner = "<<|state New { };>> state Out { }; state Back { }";
    assert_eq!(patrol_after("history", inner, ""), ["Patrol.Out"]);
    assert_eq!(patrol_after("history", inner, "OnSpawn { wait 1t; goto Back }"), ["Patrol.Back"]);
    assert_eq!(patrol_after("history", inner, "OnSpawn { goto Chase }"), ["Patrol.New"]);
}

#[test]
fn a_remembered_state_that_is_gone_gives_way_to_the_one_around_it() {
    let start = "<<OnSpawn { wait 1t; goto Far }|>>";
    let inner = "state Out { }; state Back { state Near { }<<; state Far { }|>> }";
    let note =
        "`Entity` has no state `Patrol.Back.Far`: `Patrol` is next entered at `Patrol.Back.Near`";
    assert_eq!(patrol_after("history", inner, start), [note, "Patrol.Back.Near"]);
    let note = "`Entity` has no history state `Patrol`: its entities forget where they left it";
    let inner = "state Out { }; state Far { }";
    assert_eq!(patrol_after("<<history|>>", inner, start), [note, "Patrol.Out"]);
}

#[test]
fn a_state_that_becomes_a_history_state_remembers_where_its_entity_is() {
    let source = "entity guard {
        OnSpawn { goto Back }
        <<|history>> state Patrol { state Out { }; state Back for 6t then Chase }
        state Chase for 1t then Patrol
    }";
    assert_eq!(edit(source, 5, 3, "print guard.state"), ["Patrol.Back"]);
}

#[test]
fn a_time_that_is_new_or_overridden_starts_at_the_reload() {
    let states = |rising| {
        format!("class Gate {{ state Rising {rising}; state Open {{ OnEnter {{ print now }} }} }}")
    };
    let added = states("<<{ }|for 3t then Open>>") + "; entity gate: Gate { }";
    assert_eq!(edit(&added, 5, 20, ""), ["8t"]);
    let kept = states("for 9t then Open <<|{ OnExit { } }>>") + "; entity gate: Gate { }";
    assert_eq!(edit(&kept, 5, 20, ""), ["9t"]);
    let overridden =
        states("for 9t then Open") + "; entity gate: Gate { <<|state Rising for 10t then Open>> }";
    assert_eq!(edit(&overridden, 5, 20, "").last().unwrap(), "15t");
}
