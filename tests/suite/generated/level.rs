//! Random well-typed levels that use most of the language at once. They may fault, and they end:
//! a fire without a delay goes only to a later input, and every other one burns fuel.

use super::dice::Dice;

const INPUTS: usize = 4;
const CLASSES: [&str; 3] = ["Imp", "Orc", "Elf"];
const PLACED: [&str; 4] = ["a", "b", "c", "d"];
const SOURCES: [&str; 6] = ["a", "b", "c", "d", "line", "[b, line[1]]"];
const STATES: [&str; 4] = ["Idle", "Busy", "Busy.Late", "Done"];

const COMMON: &str = r#"
enum Mood { Calm, Wary, Wild = 5 }
bits Marks { Red, Blue, Gold = 8 }
struct Note { text: string, count: int = 1, who: Thing? }
flag fuel = 300
flag score: int = 0
regional flag alarm
flag log: list<string>
output OnShout(loudness: int)

fn burn() -> bool { fuel -= 1; return fuel > 0 }
fn report() {
    print "{fuel} {score} {alarm} {log} {random(0..1000)}"
    for t in all(Thing) {
        print "{t} {t.state} {t.n} {t.x} {t.origin} {t.word} {t.mood} {t.marks} {t.maybe}"
        print "{t.friend} {t.items} {t.table} {t.note} {t.notes} {t.paused}"
    }
}

class Thing {
    n: int; x: float = 1; word: string = "w"; mood: Mood; marks: Marks; maybe: int?
    friend: Thing?; items: list<int> = [3, 1, 2]; table: map<string, int>
    note: Note; notes: list<Note>
    shape = sphere(1)
    output OnPing(size: int)
    fn weight() -> int { return n % 7 }
    input In0(k: int) { }; input In1(k: int) { }; input In2(k: int) { }; input In3(k: int) { }
    input Use { n += 1 }
    state Idle { }
    state Busy { state Early for 3t then Late; state Late { } }
    state Done { }
}
"#;

/// What the code in hand may do.
#[derive(Clone, Copy)]
struct Scope {
    /// The first input that it may fire without a delay.
    next_input: usize,
    may_wait: bool,
    may_goto: bool,
    has_k: bool,
    is_pure: bool,
}

const QUIET: Scope =
    Scope { next_input: INPUTS, may_wait: false, may_goto: false, has_k: false, is_pure: false };
const FREE: Scope = Scope { next_input: 0, may_wait: true, may_goto: true, ..QUIET };
const PURE: Scope = Scope { is_pure: true, ..QUIET };

struct Writer(Dice);

pub fn source(seed: u64) -> String {
    let writer = Writer(Dice::new(seed));
    let classes = CLASSES.map(|class| writer.class(class));
    let entities = PLACED.map(|name| writer.entity(name));
    let row = writer.entity("line[i in 0..2]").replacen("origin = (", "n = i; origin = (i + ", 1);
    let entities = [entities.concat(), row];
    [COMMON.into(), classes.concat(), entities.concat()].concat()
}

impl Writer {
    fn several(&self, most: usize, make: impl Fn() -> String) -> String {
        (0..=self.0.below(most)).map(|_| make() + "\n").collect()
    }

    fn class(&self, name: &str) -> String {
        let base = if name == "Elf" { "Imp" } else { "Thing" };
        let weight = format!(
            "fn weight() -> int {{ return super.weight() + {} }}",
            self.0.pick(&["1", "items.len()", "int(x)"])
        );
        let members = self.inputs() + &self.several(3, || self.reaction(false));
        let state = |name| {
            let kind = if name == "Busy" && self.0.one_in(2) { "history " } else { "" };
            let time = self.0.pick(&[
                "",
                "",
                "",
                " for 4t then Busy",
                " for ticks(1 + items.len()) then Idle",
            ]);
            format!(
                "{kind}state {name}{time} {{\n{}{}",
                self.inputs(),
                self.several(2, || self.reaction(true))
            )
        };
        let states = format!(
            "{}}}\n{}{}}} }}\n{}}}",
            state("Idle"),
            state("Busy"),
            state("Late"),
            state("Done")
        );
        let part = if self.0.one_in(2) { self.part(name == "Elf") } else { String::new() };
        format!("class {name}: {base} {{\n{weight}\n{members}{part}{states}\n}}\n")
    }

    /// An `Elf` may be declaring the part of an `Imp` again.
    fn part(&self, has_own_part: bool) -> String {
        let condition = self.0.pick(&["", "", " if !alarm", " if n != 1"]);
        let inner = if has_own_part { "entity tip: Thing { n = outer.n + 1 }\n" } else { "" };
        let code = self.inputs() + &self.several(2, || self.reaction(false));
        let keys = "offset = (1, 0, 0); friend = outer; word = word + \"p\"";
        format!("entity tail: Thing{condition} {{\n{keys}\n{inner}{code}}}\n")
    }

    fn entity(&self, name: &str) -> String {
        let dice = &self.0;
        let keys = format!(
            "origin = ({}, 0, 0); trigger = {}; friend = {}",
            dice.below(4),
            dice.one_in(3),
            dice.pick(&PLACED)
        );
        let shared_name = if dice.one_in(2) { "name = \"pack\"\n" } else { "" };
        let start = format!(
            "OnSpawn {}\n{}",
            self.block(FREE, 2),
            self.several(2, || self.reaction(false))
        );
        format!("entity {name}: {} {{\n{keys}\n{shared_name}{start}}}\n", dice.pick(&CLASSES))
    }

    fn inputs(&self) -> String {
        let input = |n| {
            let scope = Scope { next_input: n + 1, has_k: true, ..FREE };
            format!(
                "input In{n}(k: int){} {{\n{}{}}}\n",
                self.0.pick(&["", "", "", " if k != 2", " if super && k != 1"]),
                if self.0.one_in(3) { "super\n" } else { "" },
                self.statements(scope, 2)
            )
        };
        (0..INPUTS).filter(|_| self.0.one_in(3)).map(input).collect()
    }

    fn reaction(&self, in_state: bool) -> String {
        let dice = &self.0;
        let heard = Scope { has_k: true, may_wait: true, ..QUIET };
        match dice.below(if in_state { 11 } else { 8 }) {
            0 => format!("every {}t {}", 1 + dice.below(6), self.block(FREE, 1)),
            1 => format!(
                "when {} {{\nif !burn() {{ return }}\n{}}}",
                self.bool(PURE, 2),
                self.statements(FREE, 1)
            ),
            2 => format!(
                "OnTick if {} {}",
                self.bool(QUIET, 1),
                self.block(Scope { may_goto: true, ..QUIET }, 1)
            ),
            3 => format!("OnPing(k) if burn() {}", self.block(heard, 1)),
            4 => format!("world.OnShout(k) if burn() {}", self.block(heard, 1)),
            5 => format!(
                "{}.OnPing(k) if burn() -> {}.In0(k) after 2t {}",
                dice.pick(&SOURCES),
                self.target(),
                dice.pick(&["", "once", "3 times"])
            ),
            6 => format!(
                "{}(other) {{ print other }}",
                dice.pick(&["OnTriggerEnter", "OnTriggerExit"])
            ),
            7 => format!("OnRemove {}", self.block(QUIET, 1)),
            8 => format!("OnExit {}", self.block(QUIET, 1)),
            _ => format!("OnEnter {{\nwait {}t\n{}}}", 1 + dice.below(5), self.statements(FREE, 2)),
        }
    }

    fn block(&self, scope: Scope, depth: usize) -> String {
        format!("{{\n{}}}", self.statements(scope, depth))
    }

    fn statements(&self, scope: Scope, depth: usize) -> String {
        self.several(4, || match self.0.below(if depth == 0 { 3 } else { 4 }) {
            0 | 1 => self.assignment(scope),
            2 => self.event(scope),
            _ => self.control(scope, depth - 1),
        })
    }

    fn control(&self, scope: Scope, depth: usize) -> String {
        let (block, with_k) =
            (|| self.block(scope, depth), || self.block(Scope { has_k: true, ..scope }, depth));
        match self.0.below(8) {
            0 => format!("if {} {} else {}", self.bool(scope, 2), block(), block()),
            1 => format!("for k in 0..{} {}", self.0.below(3), with_k()),
            2 if self.0.one_in(3) => {
                format!("for m in Mood {{\nmood = m\n{}}}", self.statements(scope, depth))
            }
            2 => format!("for k in items.take(2) {}", with_k()),
            3 => format!("if let k = maybe {}", with_k()),
            4 => format!("match mood {{\nCalm => {}\nWary | Wild => {}\n}}", block(), block()),
            5 => format!(
                "for key, k in table {{\n{}print key\nbreak\n}}",
                self.statements(Scope { has_k: true, ..scope }, depth)
            ),
            6 => format!(
                "if true {{\nvar kept = notes\nlet said = {}\n{}kept.push(note)\nprint \"{{said}} {{kept.len()}}\"\n}}",
                self.text(scope),
                self.statements(scope, depth)
            ),
            _ => format!(
                "if let other = {} {{\nother.n += 1\n{}print other.word\n}}",
                self.thing(),
                self.statements(scope, depth)
            ),
        }
    }

    fn assignment(&self, scope: Scope) -> String {
        let (dice, int, text) = (&self.0, || self.int(scope, 2), || self.text(scope));
        match dice.below(20) {
            0 | 1 => format!(
                "{} {}= {}",
                dice.pick(&["n", "score", "note.count", "a.n"]),
                dice.pick(&["", "+", "-", "^"]),
                int()
            ),
            2 => format!("x = x * 0.5 + {}", int()),
            3 => format!("origin.{} = {} % 4", dice.pick(&["x", "xy"]), int()),
            4 => format!("{} = {}", dice.pick(&["word", "note.text"]), text()),
            5 => format!("mood = {}", dice.pick(&["Calm", "Wary", "Wild"])),
            6 => format!("marks ^= {}", dice.pick(&["Red", "Blue | Gold"])),
            7 => format!(
                "maybe = {}",
                dice.pick(&["none", "n", "items.pop()", "table.get(word)", "friend?.n"])
            ),
            8 => format!("{} = {}", dice.pick(&["friend", "note.who"]), self.thing()),
            9 => format!("items.push({})", int()),
            10 => format!(
                "items = {}.take(5)",
                dice.pick(&[
                    "items.filter(|i| i != n)",
                    "items.sort_by(|i| -i)",
                    "b.items",
                    "(items + [n])"
                ])
            ),
            11 => format!("table[{}] = {}", text(), int()),
            12 => format!("notes = notes.take(3) + [Note {{ text = {}, who = self }}]", text()),
            13 => format!("if notes.len() > 0 {{ notes[0].text = {}; note = notes[0] }}", text()),
            14 => format!("alarm = {}", self.bool(scope, 1)),
            15 => format!("log = log.take(4); log.push({})", text()),
            16 => format!(
                "change(self, \"n\", {}, \"{{{}}}\")",
                dice.pick(&["Add", "Max", "Xor"]),
                int()
            ),
            17 => format!("table.remove({})", text()),
            _ => format!("print {}", text()),
        }
    }

    fn event(&self, scope: Scope) -> String {
        let (dice, int) = (&self.0, || self.int(scope, 1));
        let input = |from: usize| from + dice.below(INPUTS - from);
        match dice.below(20) {
            0..3 if scope.next_input < INPUTS => format!(
                "if burn() {{ fire {}.In{}({}) }}",
                self.target(),
                input(scope.next_input),
                int()
            ),
            3..5 if scope.may_wait => format!("wait {}t", dice.below(5)),
            5 if scope.may_wait => {
                format!("wait until {} within 6t", self.bool(Scope { is_pure: true, ..scope }, 1))
            }
            6..8 if scope.may_goto => {
                format!("if {} {{ goto {} }}", self.bool(scope, 1), dice.pick(&STATES))
            }
            8 | 9 => format!(
                "if burn() {{ emit {}({}) }}",
                dice.pick(&["OnPing", "OnPing", "world.OnShout"]),
                int()
            ),
            10 => format!(
                "if burn() && all(Thing).len() < 16 {{ friend = spawn {} {{ n = {}, name = \"pack\" }} }}",
                dice.pick(&CLASSES),
                int()
            ),
            11 => "if let f = friend { if f.id > max(d.id, line[1].id) { remove f } }".into(),
            12 => format!(
                "if burn() {{ let tag = word; wire {}.OnPing(size) if burn() -> {}.In{}(size + tag.len()) after 1t 2 times }}",
                dice.pick(&SOURCES),
                self.target(),
                input(0)
            ),
            13 => dice
                .pick(&[
                    "cancel",
                    "cancel self.In1",
                    "cancel \"pack\".In2",
                    "c.paused = !c.paused",
                    "unwire a.OnPing -> self.In1",
                    "d.parent = c",
                    "d.parent = none",
                    "fire \"pack\"",
                ])
                .into(),
            _ => format!(
                "if burn() {{ fire {}.In{}({}) after {}t }}",
                self.target(),
                input(0),
                int(),
                1 + dice.below(8)
            ),
        }
    }

    fn target(&self) -> &str {
        self.0.pick(&[
            "self",
            "friend",
            "a",
            "b",
            "c",
            "d",
            "line",
            "line[n & 1]",
            "[a, friend]",
            "\"pack\"",
            "\"pa*\"",
            "\"*.tail\"",
            "\"!caller\"",
            "activator",
        ])
    }

    fn thing(&self) -> &str {
        self.0.pick(&[
            "friend",
            "note.who",
            "friend?.friend",
            "b",
            "(caller as Thing)",
            "all(Imp).last()",
            "nearest(Thing, origin, 3, |t| t != self)",
        ])
    }

    fn text(&self, scope: Scope) -> String {
        match self.0.below(5) {
            0 => format!("\"t{{{}}}\"", self.int(scope, 1)),
            1 => "(word + note.text).slice(1, 6)".into(),
            2 => "\"{mood}{marks}\"".into(),
            _ => self
                .0
                .pick(&[
                    "word",
                    "note.text",
                    "\"key\"",
                    "(friend?.word ?? \"nobody\")",
                    "self.state",
                ])
                .into(),
        }
    }

    fn int(&self, scope: Scope, depth: usize) -> String {
        let (dice, inner) = (&self.0, || self.int(scope, depth.saturating_sub(1)));
        match dice.below(if depth == 0 { 4 } else { 10 }) {
            0 => dice.below(9).to_string(),
            1 if scope.has_k => "k".into(),
            2 if !scope.is_pure => "random(0..5)".into(),
            1..4 => dice
                .pick(&[
                    "n",
                    "score",
                    "weight()",
                    "b.n",
                    "items.len()",
                    "(maybe ?? 2)",
                    "now.ticks",
                    "note.count",
                    "items.count(|i| i > 1)",
                ])
                .into(),
            4 => format!(
                "(if {} {{ {} }} else {{ {} }})",
                self.bool(scope, depth - 1),
                inner(),
                inner()
            ),
            5 if dice.one_in(4) => dice.pick(&["items[2]", "(12 / n)", "table[word]"]).into(),
            _ => format!("(({} {} {}) % 100)", inner(), dice.pick(&["+", "-", "*", "&"]), inner()),
        }
    }

    fn bool(&self, scope: Scope, depth: usize) -> String {
        let (dice, inner) = (&self.0, || self.bool(scope, depth.saturating_sub(1)));
        match dice.below(if depth == 0 { 5 } else { 7 }) {
            0 if !scope.is_pure => "chance(0.5)".into(),
            0 | 1 => format!("({} in {})", dice.pick(&["self", "a", "friend"]), dice.pick(&STATES)),
            2 => dice
                .pick(&[
                    "alarm",
                    "(mood == Wary)",
                    "(mood in [Calm, Wild])",
                    "(n in 1..4)",
                    "(n in items)",
                    "(self in [Idle, Busy.Late])",
                    "(friend is Imp)",
                    "(marks & Red != 0)",
                    "table.contains(word)",
                    "items.any(|i| i > 4)",
                ])
                .into(),
            3 | 4 => format!(
                "({} {} {})",
                self.int(scope, depth),
                dice.pick(&["<", ">=", "!="]),
                self.int(scope, 0)
            ),
            _ => format!("({} {} !{})", inner(), dice.pick(&["&&", "||"]), inner()),
        }
    }
}
