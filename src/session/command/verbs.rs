//! The verbs as people read about them: for `help`, completion and errors.

pub struct Verb {
    pub word: &'static str,
    pub usage: &'static str,
    pub summary: &'static str,
    /// What `help VERB` adds.
    pub details: &'static str,
    pub argument: Argument,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Argument {
    /// Or nothing.
    Wire,
    /// Names or patterns, which need not be Wire.
    Text,
    Path,
}

impl Verb {
    const fn takes(self, argument: Argument) -> Self {
        Self { argument, ..self }
    }
}

const fn verb(
    word: &'static str,
    usage: &'static str,
    summary: &'static str,
    details: &'static str,
) -> Verb {
    Verb { word, usage, summary, details, argument: Argument::Wire }
}

/// Other words for a verb.
const ALIASES: [(&str, &str); 3] = [("ent_dump", "show"), ("ent_step", "step"), ("exit", "quit")];

pub fn find(word: &str) -> Option<&'static Verb> {
    let word = ALIASES.iter().find(|alias| alias.0 == word).map_or(word, |alias| alias.1);
    all().find(|verb| verb.word == word)
}

/// The one whose word a line starts with.
pub fn starting(line: &str) -> Option<&'static Verb> {
    find(super::first_word(line))
}

pub fn all() -> impl Iterator<Item = &'static Verb> {
    GROUPS.iter().flat_map(|group| group.1)
}

#[rustfmt::skip]
pub const GROUPS: [(&str, &[Verb]); 5] = [
    ("Play", &[
        verb("tick", "tick [N | TIME]", "let time pass",
            "`tick` is one tick, `tick 30` is thirty and `tick 2s` is two seconds."),
        verb("until", "until COND [within TIME]", "let time pass until a condition holds",
            "It is tested now and after each tick, and it is an error if it never holds."),
        verb("do", "do [ACTION]", "perform a player's action, or list the possible ones",
            "As in `do TakeKey`, `do Walk(Hall)` or `do button.Press`."),
        verb("draw", "draw VALUE...", "fix the next outcomes of `random` and `chance`",
            "As in `draw 6 true`. Each value is used once, in order."),
        verb("answer", "answer CALL = VALUE, ...", "fix what a `host fn` gives",
            "As in `answer difficulty = 2` or `answer owns(\"key\") = false, true`. Each call takes \
             the next value, and the last one stays."),
        verb("ent_fire", "ent_fire NAME [INPUT [VALUE [DELAY]]]", "fire, as at Source's console",
            "The input is `Use` if none is given, and the delay is in seconds.")
            .takes(Argument::Text),
        verb("expect", "expect COND", "fail unless it holds",
            "`expect fault \"text\"` and `expect trace \"text\"` fail unless a fault or a line of the \
             trace with that text came since the last `expect`. `expect broken NAME` fails unless \
             that invariant has been broken."),
        verb("verify", "verify VERDICT", "fail unless a search from the load ends so",
            "The verdict is `proved`, `violated` or `inconclusive`."),
    ]),
    ("Look", &[
        verb("show", "show NAME", "an entity's keys and state",
            "It takes a name, a pattern such as `lamp_*`, or an id such as `#12`. Also `ent_dump`.")
            .takes(Argument::Text),
        verb("list", "list [PATTERN]", "the entities",
            "The pattern is matched against names and classes.")
            .takes(Argument::Text),
        verb("flags", "flags", "the flags", "Variables made at the prompt come last."),
        verb("pending", "pending [NAME]", "what is due and when, and what waits for a condition",
            "With a name, only what that entity waits for, sent or will receive.")
            .takes(Argument::Text),
        verb("wires", "wires NAME", "the wires into and out of an entity",
            "Wires made at run time are among them.")
            .takes(Argument::Text),
        verb("trace", "trace [on | off | PATTERN]", "choose which events are printed",
            "A pattern keeps the lines that contain it; `*` stands for any text.")
            .takes(Argument::Text),
    ]),
    ("Stop", &[
        verb("break", "break [FIRE | COND | FILE:LINE]", "stop in mid-tick, or list the stops",
            "`break gate.Open` stops on that fire, `break gate.OnOpened` on that output, \
             `break lock in Fall` when that turns true, and `break door.wire:12` before that line."),
        verb("watch", "watch EXPR", "stop when a value changes", "As in `watch crate.health`."),
        verb("delete", "delete N | all", "remove a `break` or `watch`", "A bare `break` lists them."),
        verb("step", "step [N]", "go one event further",
            "Time passes until there is one. Also `ent_step`."),
        verb("continue", "continue", "go on from a stop",
            "It finishes the command that was stopped. After that, it runs until the next stop or \
             until nothing is pending."),
        verb("where", "where", "the chain of fires that led to this stop",
            "It reaches back across delays and waits."),
        verb("locals", "locals", "the local variables at this stop",
            "Expressions can read them too, and the keys of `self`."),
    ]),
    ("Ask and rewind", &[
        verb("why", "why KEY | FLAG | ENTITY.state", "the write that gave it its value, and its causes",
            "As in `why gate.open`, `why vault_opened` or `why gate.state`."),
        verb("whynot", "whynot FIRE | COND", "what stands in the way",
            "As in `whynot gate.Open`, `whynot gate.OnOpened` or `whynot gate in Opened`."),
        verb("solve", "solve [GOAL | COND]", "whether it can still be won from here, and how",
            "It searches as `verify` does, for each of the level's goals or for the one given."),
        verb("back", "back [N | TIME]", "go back in time",
            "`seek` returns to the future, until a new command starts another."),
        verb("seek", "seek TICK", "go to the end of a tick, earlier or later",
            "The commands that were given at that tick have run by then."),
        verb("undo", "undo", "take back the last command that changed anything",
            "That includes `tick`, `back`, `load` and `reload`."),
        verb("restart", "restart", "load the level afresh, at tick 0",
            "Outcomes that `draw` has fixed go to the load."),
    ]),
    ("Files", &[
        verb("reload", "reload [--force]", "take up edited source and keep the state",
            "If the source has errors, nothing changes. `--force` is as for `load`."),
        verb("save", "save FILE [--force]", "write a saved game",
            "It holds everything, waits included. Without `--force` it replaces only a saved game.")
            .takes(Argument::Path),
        verb("load", "load FILE [--force]", "read a saved game",
            "`--force` drops the waiting handlers whose code has changed, as the prompt always does.")
            .takes(Argument::Path),
        verb("record", "record FILE [--force]", "write this session as a scenario",
            "Name it `NAME.test.yaml`. Its golden trace is written beside it. Without `--force` it \
             replaces only a recording that nobody has edited.")
            .takes(Argument::Path),
        verb("help", "help [VERB]", "this list, or more about one verb", "As in `help break`."),
        verb("quit", "quit", "leave", "Ctrl-D does the same."),
    ]),
];
