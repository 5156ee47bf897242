//! Every attribute: where it may stand, and what it takes.

use std::cmp::Ordering;

use super::arguments::{Arguments, KeyKind};
use super::conditions::Scope;
use super::plan;
use crate::maps::Game;
use crate::program::{
    Absence, ChangeKeys, ClassAttributes, Condition, CounterKeys, Crossing, CueFormat, Flaw, Harm,
    KeyAttributes, LightKeys, ModKey, Purpose, Support, Trait,
};
use crate::syntax::ast::Name;
use crate::value::Value;

pub(super) struct Entry {
    pub name: &'static str,
    /// Its arguments at their longest, for the hint of an error.
    pub example: &'static str,
    pub rule: Rule,
}

/// Where an attribute stands, and how it is read. A reader gives `None` once it has reported why.
#[derive(Clone, Copy)]
pub(super) enum Rule {
    /// Anywhere, with the codes of warnings.
    Allow,
    /// At the top level, without arguments.
    Fragment,
    /// On an action or a `host fn`, with values.
    Tries,
    /// On a handler, with the code of an earlier release whose waits it takes over.
    Resumes,
    /// On an `OnSpawn`, with the first version of saves whose entities have run it.
    Since,
    /// On a key that can name entities.
    Link(fn(&mut Arguments) -> Option<Purpose>),
    /// On a key that has a `Link`.
    LinkCondition(fn(&mut Arguments) -> Option<Condition>),
    /// On an `as "*"` list.
    Cues(fn(&mut Arguments) -> Option<CueFormat>),
    Key(fn(&mut Arguments, &mut KeyAttributes) -> Option<()>),
    /// On a key or a flag, with a word.
    Plan,
    /// On a class, with a condition or without.
    Trait(Trait),
    Class(fn(&mut Arguments, &mut ClassAttributes) -> Option<()>),
}

const CONDITION: &str = "(key, mask, clear)";
const FLAW: &str = "(!target, \"has no `target`\")";

pub(super) const TABLE: &[Entry] = &[
    entry("allow", "(\"never-fired\")", Rule::Allow),
    entry("fragment", "", Rule::Fragment),
    entry("tries", "(10, 250)", Rule::Tries),
    entry("resumes", "(\"Door.Use\", \"279bd4e4b28b48b0\", 1)", Rule::Resumes),
    entry("since", "(2)", Rule::Since),
    entry("fires", "(delay)", Rule::Link(fires)),
    entry("kills", "(delay, instead)", Rule::Link(kills)),
    entry("master", "", Rule::Link(|_| Some(Purpose::Master))),
    entry("path", "", Rule::Link(|_| Some(Purpose::Path))),
    entry("edits", "(key)", Rule::Link(edits)),
    entry("retargets", "(target)", Rule::Link(retargets)),
    entry("mentions", "", Rule::Link(|_| Some(Purpose::Mentions))),
    entry("needs", "", Rule::Link(|_| Some(Purpose::Needs))),
    entry("expects", "(\"monster_*\")", Rule::Key(expects)),
    entry("if", CONDITION, Rule::LinkCondition(|arguments| arguments.condition())),
    entry("within", "(count, 3)", Rule::LinkCondition(within)),
    entry("cues", "(16, modes)", Rule::Cues(cues)),
    entry("names", "", Rule::Key(|_, key| set(&mut key.gives_name, true))),
    entry("untraced", "", Rule::Key(|_, key| set(&mut key.is_untraced, true))),
    entry("next_map", "", Rule::Key(|_, key| crosses(key, Crossing::NextMap))),
    entry("landmark", "(\"info_landmark\")", Rule::Key(landmark)),
    entry("reads_global", "", Rule::Key(|_, key| crosses(key, Crossing::ReadsGlobal))),
    entry("sets_global", "", Rule::Key(|_, key| crosses(key, Crossing::SetsGlobal))),
    entry("ignored", "(except, sven)", Rule::Key(ignored)),
    entry("prefix", "(\"~\", featureful)", Rule::Key(prefix)),
    entry("from_mod", "(followed)", Rule::Key(from_mod)),
    entry("plan", "(room)", Rule::Plan),
    entry("passable_if", "(is_clear)", Rule::Class(plan::passable_if)),
    entry("unmodelled", "", Rule::Class(|_, class| set(&mut class.is_unmodelled, true))),
    entry("needs_fire", CONDITION, Rule::Trait(Trait::NeedsFire)),
    entry("relays", CONDITION, Rule::Trait(Trait::Relays)),
    entry("once", CONDITION, Rule::Trait(Trait::Once)),
    entry("lock", CONDITION, Rule::Trait(Trait::Lock)),
    entry("gate", CONDITION, Rule::Trait(Trait::Gate)),
    entry("not_in_deathmatch", CONDITION, Rule::Trait(Trait::NotInDeathmatch)),
    entry("stays_shut", CONDITION, Rule::Trait(Trait::StaysShut)),
    entry("toggles", CONDITION, Rule::Trait(Trait::Toggles)),
    entry("jams", CONDITION, Rule::Trait(Trait::Jams)),
    entry("fires_twice", CONDITION, Rule::Trait(Trait::FiresTwice)),
    entry("starts_off", CONDITION, Rule::Trait(Trait::StartsOff)),
    entry("starts_on", CONDITION, Rule::Trait(Trait::StartsOn)),
    entry("sends_off", CONDITION, Rule::Trait(Trait::SendsOff)),
    entry("sends_on", CONDITION, Rule::Trait(Trait::SendsOn)),
    entry("sets", CONDITION, Rule::Trait(Trait::Sets)),
    entry("endless", CONDITION, Rule::Trait(Trait::Endless)),
    entry("halts", CONDITION, Rule::Trait(Trait::Halts)),
    entry("vanishes", CONDITION, Rule::Trait(Trait::Vanishes)),
    entry("linked", CONDITION, Rule::Trait(Trait::Linked)),
    entry("fatal", FLAW, Rule::Class(|args, class| flaws(args, class, Harm::Fatal))),
    entry("broken", FLAW, Rule::Class(|args, class| flaws(args, class, Harm::Broken))),
    entry("empty_name", FLAW, Rule::Class(|args, class| flaws(args, class, Harm::EmptyName))),
    entry("counts", "(limit, 2, start)", Rule::Class(counts)),
    entry("times", "(count)", Rule::Class(times)),
    entry("makes", "(kind)", Rule::Class(makes)),
    entry("light", "(style, pattern)", Rule::Class(light)),
    entry("support", "(documented)", Rule::Class(support)),
    entry("checked", "(\"the game's source\")", Rule::Class(|arguments, _| arguments.wording())),
    entry("change", "(target, key, action, value, keep, source)", Rule::Class(change)),
    entry("arrives", "(0.1s)", Rule::Class(|args, class| set(&mut class.arrival, args.ticks()?))),
    entry("brushes", "(\"a\", \"b*\")", Rule::Class(brushes)),
    entry("special_names", "(\"a\", \"b\")", Rule::Class(special_names)),
    entry("passive", "(\"a\", \"b*\")", Rule::Class(passive)),
    entry("function_keys", "(\"a\", \"b*\")", Rule::Class(function_keys)),
    entry("absent", "(spawnflags, 256, 512, 1024)", Rule::Class(absent)),
];

const fn entry(name: &'static str, example: &'static str, rule: Rule) -> Entry {
    Entry { name, example, rule }
}

pub(super) fn find(name: &Name) -> Option<&'static Entry> {
    TABLE.iter().find(|entry| entry.name == name.text)
}

fn set<T>(field: &mut T, value: T) -> Option<()> {
    *field = value;
    Some(())
}

fn crosses(key: &mut KeyAttributes, crossing: Crossing) -> Option<()> {
    set(&mut key.crossing, Some(crossing))
}

fn times(arguments: &mut Arguments, class: &mut ClassAttributes) -> Option<()> {
    set(&mut class.times, Some(arguments.key(KeyKind::Number)?))
}

fn makes(arguments: &mut Arguments, class: &mut ClassAttributes) -> Option<()> {
    set(&mut class.makes, Some(arguments.key(KeyKind::Text)?))
}

fn fires(arguments: &mut Arguments) -> Option<Purpose> {
    Some(Purpose::Fires { delay: arguments.optional_key(KeyKind::Number)? })
}

fn kills(arguments: &mut Arguments) -> Option<Purpose> {
    let delay = arguments.optional_key(KeyKind::Number)?;
    let instead = !arguments.is_empty() && arguments.word(&[("instead", true)])?;
    Some(Purpose::Kills { delay, instead })
}

fn edits(arguments: &mut Arguments) -> Option<Purpose> {
    Some(Purpose::Edits { key: arguments.optional_key(KeyKind::Text)? })
}

fn retargets(arguments: &mut Arguments) -> Option<Purpose> {
    Some(Purpose::Retargets { target: arguments.key(KeyKind::Text)? })
}

fn expects(arguments: &mut Arguments, key: &mut KeyAttributes) -> Option<()> {
    set(&mut key.expected, arguments.one_or_more(Arguments::text)?)
}

fn within(arguments: &mut Arguments) -> Option<Condition> {
    let key = arguments.key(KeyKind::Number)?;
    Some(!Condition::Compares(key, Ordering::Less, Value::Int(arguments.int()?)))
}

fn cues(arguments: &mut Arguments) -> Option<CueFormat> {
    let has_modes = arguments.last_word("modes");
    let limit = if arguments.is_empty() { None } else { Some(arguments.count()?) };
    Some(CueFormat { limit, has_modes })
}

fn landmark(arguments: &mut Arguments, key: &mut KeyAttributes) -> Option<()> {
    crosses(key, Crossing::Landmark { class: arguments.text()? })
}

fn ignored(arguments: &mut Arguments, key: &mut KeyAttributes) -> Option<()> {
    key.is_ignored = true;
    if !arguments.is_empty() {
        arguments.word(&[("except", ())])?;
        let games = Game::ALL.map(|game| (game.name(), game));
        let excepted = arguments.one_or_more(|arguments| arguments.word(&games))?;
        key.is_ignored = arguments.game.is_none_or(|game| !excepted.contains(&game));
    }
    Some(())
}

fn prefix(arguments: &mut Arguments, key: &mut KeyAttributes) -> Option<()> {
    let sign = arguments.text()?;
    let game = arguments.word(&Game::ALL.map(|game| (game.name(), game)))?;
    key.prefix = (arguments.game == Some(game)).then_some(sign);
    Some(())
}

fn from_mod(arguments: &mut Arguments, key: &mut KeyAttributes) -> Option<()> {
    let is_followed = !arguments.is_empty() && arguments.word(&[("followed", true)])?;
    set(&mut key.from_mod, Some(if is_followed { ModKey::Followed } else { ModKey::Unread }))
}

fn passive(arguments: &mut Arguments, class: &mut ClassAttributes) -> Option<()> {
    let own = arguments.one_or_more(Arguments::text)?;
    let all = class.passive_keys.iter().cloned().chain(own).collect();
    set(&mut class.passive_keys, all)
}

fn function_keys(arguments: &mut Arguments, class: &mut ClassAttributes) -> Option<()> {
    set(&mut class.function_keys, arguments.one_or_more(Arguments::text)?.into())
}

fn support(arguments: &mut Arguments, class: &mut ClassAttributes) -> Option<()> {
    class.support = Some(arguments.word(&[
        ("recorded", Support::Recorded),
        ("documented", Support::Documented),
        ("loaded", Support::Loaded),
    ])?);
    Some(())
}

fn change(arguments: &mut Arguments, class: &mut ClassAttributes) -> Option<()> {
    class.change = Some(ChangeKeys {
        target: arguments.key(KeyKind::Text)?,
        key: arguments.key(KeyKind::Text)?,
        action: arguments.key(KeyKind::Number)?,
        value: arguments.optional_key(KeyKind::Text)?,
        keep: arguments.optional_key(KeyKind::Number)?,
        source: arguments.optional_key(KeyKind::Number)?,
    });
    Some(())
}

fn brushes(arguments: &mut Arguments, class: &mut ClassAttributes) -> Option<()> {
    set(&mut class.brush_classes, arguments.one_or_more(Arguments::text)?.into())
}

fn special_names(arguments: &mut Arguments, class: &mut ClassAttributes) -> Option<()> {
    set(&mut class.special_names, arguments.one_or_more(Arguments::text)?.into())
}

fn absent(arguments: &mut Arguments, class: &mut ClassAttributes) -> Option<()> {
    let key = arguments.key(KeyKind::Number)?;
    let masks = [arguments.mask(key)?, arguments.mask(key)?, arguments.mask(key)?];
    set(&mut class.absence, Some(Absence { key, masks }))
}

/// Pairs of a condition and a text, which replace those of the base.
fn flaws(arguments: &mut Arguments, class: &mut ClassAttributes, harm: Harm) -> Option<()> {
    class.flaws.retain(|inherited| inherited.harm != harm);
    while !arguments.is_empty() {
        let test = arguments.next()?;
        let condition = arguments.test(test, Scope::Level)?;
        class.flaws.push(Flaw { harm, condition, text: arguments.text()? });
    }
    Some(())
}

fn counts(arguments: &mut Arguments, class: &mut ClassAttributes) -> Option<()> {
    class.counter = Some(CounterKeys {
        limit: arguments.key(KeyKind::Number)?,
        usual: arguments.int()?,
        start: arguments.optional_key(KeyKind::Number)?,
    });
    Some(())
}

fn light(arguments: &mut Arguments, class: &mut ClassAttributes) -> Option<()> {
    let style = arguments.key(KeyKind::Number)?;
    set(
        &mut class.light,
        Some(LightKeys { style, pattern: arguments.optional_key(KeyKind::Text)? }),
    )
}

#[test]
fn the_manual_lists_every_attribute() {
    let manual = [
        include_str!("../../../docs/language.md"),
        include_str!("../../../docs/mods.md"),
        include_str!("../../../docs/rooms.md"),
    ];
    for Entry { name, .. } in TABLE {
        let is_in =
            |page: &&str| ['`', '('].iter().any(|end| page.contains(&format!("`@{name}{end}")));
        assert!(manual.iter().any(is_in), "@{name}");
    }
}
