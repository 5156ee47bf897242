//! Holds what `why` and `whynot` say of a random play against its trace, and against `do`.

use std::collections::BTreeSet;
use std::path::Path;

use super::dice::Dice;
use super::puzzle::{self, FLAGS, INPUTS, ROOMS, STATES, THINGS};
use super::{MARK, SUM_UP, after_mark, for_levels, level, run, seeds};
use crate::support::{same, text, tickwire};

#[test]
fn answers_agree_with_the_trace() {
    let kinds = std::cell::RefCell::new(BTreeSet::<&str>::new());
    for_levels(seeds(4), puzzle::source, |seed, folder| {
        let (play, questions) = (play(seed), questions());
        let asked: String =
            questions.iter().map(|question| format!("{MARK}\n{question}\n")).collect();
        let (output, _) = prompt(folder, &format!("{play}trace off\n{MARK}\nnow.ticks\n{asked}"))?;
        let mut parts = output.split("mark\n");
        let mut oracle =
            Oracle::new(parts.next().unwrap(), parts.next().unwrap().trim().parse().unwrap());
        assert_eq!(parts.clone().count(), questions.len());
        for (question, answer) in questions.iter().zip(parts) {
            let verdict = match question.strip_prefix("why ") {
                Some(subject) => oracle.why(subject, answer),
                None => answer.lines().try_for_each(|line| oracle.why_not(line)),
            };
            verdict.map_err(|error| format!("{error}\n{play}> {question}\n{answer}"))?;
        }
        kinds.borrow_mut().extend(&oracle.kinds);
        oracle.try_actions(folder, &play)
    });
    // A change of wording must not leave the oracle with nothing to check.
    let missing: Vec<_> = KINDS.iter().filter(|kind| !kinds.borrow().contains(*kind)).collect();
    assert!(missing.is_empty(), "no answer made a claim of these kinds: {missing:?}");
}

/// These levels use most of the language. A question must neither fail nor change what follows.
#[test]
fn questions_leave_no_mark() {
    let questions = [
        "why score",
        "why a.friend",
        "why b.state",
        "why all(Thing).any(|t| t.weight() > 2)",
        "whynot score == 77",
        "whynot a in Busy.Late",
        "whynot b.In2",
        "whynot c.OnPing",
        "whynot d.mood == Wild && alarm",
        "whynot all(Imp).is_empty()",
        "whynot a.items.len() > 9",
    ];
    for_levels(seeds(2), level::source, |_, folder| {
        let asked = [&["tick 15"], &questions[..], &[MARK, "tick 10", SUM_UP]].concat();
        let straight = run(folder, &[], &["tick 15", MARK, "tick 10", SUM_UP])?;
        same("after questions", &after_mark(&straight), &after_mark(&run(folder, &[], &asked)?))
    });
}

const KINDS: [&str; 11] = [
    "value", "state", "step", "never", "last", "ran", "not run", "deed", "change", "can", "cannot",
];

/// Commands, of which the level may refuse many.
fn play(seed: u64) -> String {
    let dice = Dice::new(!seed);
    let command = |_| match dice.below(9) {
        0 | 1 => format!("tick {}\n", 1 + dice.below(4)),
        2 => format!("do Walk({})\n", dice.pick(&ROOMS)),
        3 => format!("do {}\n", dice.pick(&["Try", "Pay(1)", "knob.Press"])),
        4 => format!("fire {}.{}\n", dice.pick(&THINGS), dice.pick(&INPUTS)),
        5 | 6 => format!("do {}.Push\n", dice.pick(&THINGS)),
        _ => format!("do {}.Use{}\n", dice.pick(&THINGS), dice.pick(&STATES)),
    };
    (0..dice.below(50)).map(command).collect()
}

fn questions() -> Vec<String> {
    let mut all =
        Vec::from(["why keys", "why room", "why gate.state", "why tally.count"].map(String::from));
    let goals = [
        "keys > 2",
        "keys == 0",
        "room == Cave",
        "gate in Opened",
        "gate in Closed",
        "tally.OnLimit",
    ];
    all.extend(goals.map(|goal| format!("whynot {goal}")));
    for flag in FLAGS {
        all.extend([format!("why {flag}"), format!("whynot {flag}"), format!("whynot !{flag}")]);
    }
    for thing in THINGS {
        all.extend(["n", "on", "state"].map(|key| format!("why {thing}.{key}")));
        all.extend(
            [".on", ".Poke", ".OnDone", " in Done"].map(|goal| format!("whynot {thing}{goal}")),
        );
    }
    all
}

/// Standard output and standard error.
fn prompt(folder: &Path, typed: &str) -> Result<(String, String), String> {
    let done = tickwire()
        .current_dir(folder)
        .args(["repl", "level.wire"])
        .write_stdin(typed)
        .output()
        .unwrap();
    match done.status.code() {
        Some(0 | 1) => Ok((text(&done.stdout), text(&done.stderr))),
        _ => Err(format!("{}\n{}", done.status, text(&done.stderr))),
    }
}

struct Oracle {
    now: i64,
    trace: Vec<(i64, String)>,
    /// Each action of which an answer has said whether a player can do it.
    actions: BTreeSet<(String, bool)>,
    /// The kinds of claim that it has checked.
    kinds: BTreeSet<&'static str>,
}

/// The tick of a line of a trace or of a chain, and the rest of it.
fn timed(line: &str) -> Option<(i64, &str)> {
    let (tick, rest) = line.trim_start().split_once(' ')?;
    Some((tick.parse().ok()?, rest.trim_start()))
}

fn first_value(subject: &str) -> Option<&'static str> {
    Some(match subject {
        "gate" => "Closed",
        "knob" => "Up",
        "room" => "Hall",
        "tally.limit" => "3",
        _ if THINGS.contains(&subject) => "Idle",
        _ if FLAGS.contains(&subject) => "false",
        _ => match subject.rsplit('.').next()? {
            "keys" | "n" | "count" => "0",
            "on" | "pressed" => "false",
            "enabled" => "true",
            _ => return None,
        },
    })
}

impl Oracle {
    fn new(trace: &str, now: i64) -> Self {
        let trace = trace.lines().filter_map(timed).map(|(tick, text)| (tick, text.into()));
        Self { now, trace: trace.collect(), actions: BTreeSet::new(), kinds: BTreeSet::new() }
    }

    fn check(&mut self, kind: &'static str, holds: bool, claim: &str) -> Result<(), String> {
        self.kinds.insert(kind);
        if holds { Ok(()) } else { Err(format!("the trace denies this {kind}: {claim}")) }
    }

    /// The tick, the old value and the new of each change of a key, or of an entity's state.
    fn changes(&self, subject: &str) -> Vec<(i64, &str, &str)> {
        let prefix = format!("{subject}: ");
        let changes = self.trace.iter().filter_map(|(tick, text)| {
            let (old, new) = text.strip_prefix(&prefix)?.split_once(" => ")?;
            Some((*tick, old, new))
        });
        changes.collect()
    }

    /// Whether it had a value at some moment of a tick.
    fn had(&self, subject: &str, value: &str, tick: i64) -> bool {
        let changes = self.changes(subject);
        let before = changes.iter().rfind(|change| change.0 < tick).map(|change| change.2);
        before.or(first_value(subject)) == Some(value)
            || changes.iter().any(|change| (change.0, change.2) == (tick, value))
    }

    fn has(&self, subject: &str, value: &str) -> bool {
        self.had(subject, value, self.now + 1)
    }

    /// The ticks at which `gate.Open` was fired, or `gate.OnOpened` emitted.
    fn messages(&self, message: &str) -> Vec<i64> {
        let (fired, emitted) = (format!("-> {message}"), message.replace('.', " "));
        let is_it = |text: &str| {
            let text = text.split('(').next().unwrap();
            text.ends_with(&fired) || text == emitted
        };
        self.trace.iter().filter(|event| is_it(&event.1)).map(|event| event.0).collect()
    }

    /// The ticks at which a statement ran. `None` for a wire and for a library's code.
    fn runs(&self, line: &str, handler: &str, place: &str) -> Option<Vec<i64>> {
        let number = place.strip_prefix("level.wire:").filter(|_| !line.contains("`-> "))?;
        let mark = format!("print: ran {} {number}", handler.split('.').next()?);
        Some(self.trace.iter().filter(|event| event.1 == mark).map(|event| event.0).collect())
    }

    fn why(&mut self, subject: &str, answer: &str) -> Result<(), String> {
        let subject = subject.strip_suffix(".state").unwrap_or(subject);
        let (heading, chain) = answer.split_once('\n').unwrap();
        self.why_not(heading)?;
        let steps: Vec<_> = chain.lines().filter_map(timed).collect();
        let steps: Vec<_> =
            steps.iter().map(|(tick, text)| (*tick, text.split("  ").next().unwrap())).collect();
        self.check("step", steps.is_sorted_by_key(|step| step.0), "the order")?;
        for &(tick, text) in &steps {
            let is_event = !text.starts_with("the ") && !text.contains('`');
            let is_traced = self.trace.contains(&(tick, text.into()));
            self.check("step", !is_event || is_traced, text)?;
        }
        let last = self
            .changes(subject)
            .pop()
            .map(|(tick, old, new)| (tick, format!("{subject}: {old} => {new}")));
        let told = steps.last().map(|&(tick, text)| (tick, text.to_owned()));
        self.check(
            "step",
            last == told && last.is_none() == heading.contains("from the start"),
            "the last write",
        )
    }

    fn why_not(&mut self, line: &str) -> Result<(), String> {
        for (start, is_possible) in [("a player can `do ", true), ("a player cannot `do ", false)] {
            if let Some(rest) = line.trim_start().strip_prefix(start) {
                self.actions.insert((rest.split('`').next().unwrap().into(), is_possible));
                self.kinds.insert(if is_possible { "can" } else { "cannot" });
            }
        }
        // Quoted code says nothing, unless it is a key alone.
        let parts = line.split('`').enumerate();
        let plain = parts
            .map(|(at, part)| if at % 2 == 0 || FLAGS.contains(&part) { part } else { "CODE" });
        let plain: String = plain.collect();
        let words =
            plain.split_whitespace().map(|word| word.trim_matches(['(', ')', ',', ':', ';']));
        let words: Vec<_> = words.collect();
        let number = |word: &str| word.parse::<i64>().unwrap();
        let then = if let ["at", "tick", tick, ..] = words[..] { number(tick) } else { self.now };
        for at in 0..words.len() {
            let (kind, holds) = match words[at..] {
                [entity, "is", "in", state, ..] => ("state", self.has(entity, state)),
                [entity, "was", "in", state, ..] => ("state", self.had(entity, state, then)),
                [message, "has", "never", "been", ..] => {
                    ("never", self.messages(message).is_empty())
                }
                [message, "was", "last", _, "at", "tick", tick, ..] => {
                    ("last", self.messages(message).last() == Some(&number(tick)))
                }
                [message, "was", "ignored", ..] => ("last", self.messages(message).contains(&then)),
                [key, "is", "still", value, ..] | [key, "is", value, ..]
                    if first_value(key).is_some() =>
                {
                    ("value", self.has(key, value))
                }
                [key, "was", value, ..] if value != "held" && first_value(key).is_some() => {
                    ("value", self.had(key, value, then))
                }
                ["changed", key, "from", old, "to", new, ..] => {
                    ("change", self.changes(key).contains(&(then, old, new)))
                }
                ["took", entity, "out", "of", state, ..] => (
                    "change",
                    self.changes(entity).iter().any(|change| (change.0, change.1) == (then, state)),
                ),
                ["arrives", "at", "tick", tick, ..] | ["until", "tick", tick, ..] => {
                    ("due", number(tick) > self.now)
                }
                ["CODE", "in", handler, place, ref rest @ ..] => {
                    match (self.runs(line, handler, place), rest) {
                        (Some(runs), ["last", "ran", "at", "tick", tick, ..]) => {
                            ("ran", runs.last() == Some(&number(tick)))
                        }
                        (Some(runs), ["has", "not", "run", ..] | ["is", "held", ..]) => {
                            ("not run", runs.is_empty())
                        }
                        (Some(runs), _) if words[0] == "at" => ("deed", runs.contains(&then)),
                        _ => continue,
                    }
                }
                _ => continue,
            };
            self.check(kind, holds, &words[at..].join(" "))?;
        }
        Ok(())
    }

    /// An action that is performed shows as a fire.
    fn try_actions(&self, folder: &Path, play: &str) -> Result<(), String> {
        let attempt = |(action, is_possible): &(String, bool)| {
            format!("{MARK}\ndo {action}\n{}", if *is_possible { "undo\n" } else { "" })
        };
        let (output, _) = prompt(
            folder,
            &(play.to_owned() + &self.actions.iter().map(attempt).collect::<String>()),
        )?;
        assert_eq!(output.matches("print: mark\n").count(), self.actions.len());
        for ((action, is_possible), shown) in
            self.actions.iter().zip(output.split("print: mark\n").skip(1))
        {
            if shown.contains("-> ") != *is_possible {
                return Err(format!("`do {action}` is not as whynot said, after\n{play}"));
            }
        }
        Ok(())
    }
}
