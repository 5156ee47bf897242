//! That the libraries' code does what their attributes say, and that a crowd costs the lints little.

use std::collections::BTreeMap;
use std::path::Path;

use super::Level;
use crate::check::{self, Checked};
use crate::flow::{Atom, Effect, Flow, Site};
use crate::id::enumerate;
use crate::load::{self, Loaded, NoFiles};
use crate::program::{Class, InputId, Key, KeyId, Purpose, Schema};
use crate::value::{ClassId, Type, TypeId};

/// The name of the entities that are not there as stops.
const SUBJECT: &str = "subject";

fn checked(source: &str) -> (Loaded, Checked) {
    let options = load::Options::default();
    let loaded = load::load_bytes(Path::new("a.wire"), source.as_bytes(), &options, &NoFiles);
    let checked = check::check(&loaded, &check::Options::default());
    assert_eq!(checked.diagnostics, []);
    (loaded, checked)
}

fn can_hold_a_name(schema: &Schema, key: &Key) -> bool {
    matches!(schema.types[key.ty], Type::Text | Type::Target(_))
        && key.about.span.is_some()
        && key.spelling.is_some()
        && !["name", "classname"].contains(&&*key.name)
}

fn stop_name(schema: &Schema, path: &Key) -> String {
    format!("{}.{}", schema.classes[path.class].name, path.name)
}

/// An entity with a name of its own in each key that can hold one, and a second in each time.
fn entity(schema: &Schema, class: &Class, name: &str) -> String {
    let mut source = format!("entity _: {} {{\nname = \"{name}\"\n", class.name);
    for key in class.keys.iter().map(|&key| &schema.keys[key]) {
        if key.name == "monstertype" {
            source += "monstertype = \"monster_barney\"\n";
        } else if key.attributes.has(Purpose::Path) && name == SUBJECT {
            source += &format!("{} = \"{}\"\n", key.name, stop_name(schema, key));
        } else if can_hold_a_name(schema, key) {
            let role = if name == SUBJECT { "" } else { " as a stop" };
            source += &format!("{0} = \"{1}.{0}{role}\"\n", key.name, class.name);
        } else if key.ty == TypeId::TIME && key.spelling.is_some() {
            source += &format!("{} = 1s\n", key.name);
        }
    }
    source + "}\n"
}

/// One entity of each class, and for each next stop one of each class that declares a link.
fn one_of_each(library: &str) -> String {
    let mut source = format!("use {library}\n");
    let schema = checked(&source).1.schema;
    let classes = || enumerate::<ClassId, _>(&schema.classes).filter(|it| it.1.is_named()).skip(1);
    let links_of = |id| {
        schema.keys.iter().filter(move |key| key.class == id && !key.attributes.purposes.is_empty())
    };
    for (id, class) in classes() {
        source += &entity(&schema, class, SUBJECT);
        for path in links_of(id).filter(|key| key.attributes.has(Purpose::Path)) {
            for (_, stop) in classes().filter(|&(stop, _)| links_of(stop).next().is_some()) {
                source += &entity(&schema, stop, &stop_name(&schema, path));
            }
        }
    }
    source
}

/// Whether a site does with a name what a purpose says.
fn serves(level: Level, site: &Site, name: &Atom, purpose: Purpose) -> bool {
    let is_on_time = |delay: Option<KeyId>| delay.is_none() == site.value.covers(&Atom::Int(0));
    if let (Effect::Write(home), [heir, ..]) = (site.effect, site.subjects()) {
        let key = &level.schema.keys[level.flow_code().key_at(*heir, home)];
        return *heir != site.run.this && site.value.has(name) && key.attributes.has(purpose);
    }
    site.aim.has(name)
        && match (purpose, site.effect) {
            (Purpose::Fires { delay }, Effect::Fire(input)) => {
                input == InputId::USE && is_on_time(delay)
            }
            (Purpose::Kills { delay, .. }, Effect::Fire(input)) => {
                level.schema.inputs[input].name == "Kill" && is_on_time(delay)
            }
            (Purpose::Master | Purpose::Path | Purpose::Edits { .. }, Effect::Find) => true,
            _ => false,
        }
}

fn disagreements(library: &str) -> Vec<String> {
    let (loaded, checked) = checked(&one_of_each(library));
    let level = Level::new(&loaded, &checked);
    let (schema, flow) = (level.schema, Flow::new(level.flow_code()));
    let mut sites_by_name = BTreeMap::<_, Vec<_>>::new();
    for site in flow.sites() {
        for atom in site.aim.atoms().iter().chain(site.value.atoms()) {
            sites_by_name.entry(atom).or_default().push(site);
        }
    }
    let mut found = vec![];
    // A base declares a key for its subclasses, and not each of those need use it.
    let mut is_served = BTreeMap::<(KeyId, usize), bool>::new();
    for entity in level.entities() {
        for (id, _) in
            level.constants(entity).filter(|&(id, _)| can_hold_a_name(schema, &schema.keys[id]))
        {
            let Some(name) = level.text(entity, id) else { continue };
            let (atom, purposes) =
                (Atom::text(name.as_bytes()), &schema.keys[id].attributes.purposes);
            let sites = || sites_by_name.get(&atom).into_iter().flatten();
            for (place, &purpose) in purposes.iter().enumerate() {
                if !matches!(
                    purpose,
                    Purpose::Mentions | Purpose::Needs | Purpose::Retargets { .. }
                ) {
                    *is_served.entry((id, place)).or_default() |=
                        sites().any(|site| serves(level, site, &atom, purpose));
                }
            }
            let is_untold = |site: &&Site| {
                site.effect == Effect::Fire(InputId::USE)
                    && site.run.this == entity.into()
                    && site.aim.has(&atom)
                    && !site.is_dead
                    && !purposes.iter().any(|&purpose| serves(level, site, &atom, purpose))
            };
            // Only on a game's library do the lints take a key's links from its attributes.
            if level.is_game()
                && level.name(entity) == Some(&SUBJECT.into())
                && sites().any(is_untold)
            {
                found.push(format!("no `@fires` says how {name} is fired"));
            }
        }
    }
    for ((id, place), _) in is_served.into_iter().filter(|(_, is_served)| !is_served) {
        let key = &schema.keys[id];
        let (class, purpose) = (&schema.classes[key.class].name, key.attributes.purposes[place]);
        found.push(format!("no code does what {class}.{} says: {purpose:?}", key.name));
    }
    found
}

#[test]
fn link_attributes_agree_with_the_flow_of_each_library() {
    let all = load::library::main_names().map(|library| (library, disagreements(library)));
    let found = Vec::from_iter(all.filter(|(_, found)| !found.is_empty()));
    assert!(found.is_empty(), "{found:#?}");
}

/// A level in which each of `count` entities fires, hears and loops over all the others.
fn crowd(count: usize) -> String {
    let class = "class Bell {\n output OnRung\n rings: int\n input Ring { emit OnRung }\n\
        action Call { fire \"bell*\".Ring after 1t; for bell in all(Bell) { bell.rings += 1 } }\n\
        \"bell*\".OnRung { rings += 1 }\n}\n";
    class.to_owned()
        + &String::from_iter((0..count).map(|n| format!("entity bell{n}: Bell {{ }}\n")))
}

#[test]
fn the_flow_of_a_crowd_grows_no_faster_than_the_crowd() {
    let subjects = |count| {
        let (loaded, checked) = checked(&crowd(count));
        let flow = Level::new(&loaded, &checked).flow(&[]);
        flow.sites().iter().map(|site| site.subjects().len()).sum::<usize>()
    };
    assert!(subjects(200) <= 2 * subjects(100));
}

#[test]
fn a_ring_through_the_last_of_a_crowd_is_found() {
    let (loaded, checked) = checked(&(crowd(100) + "\"bell*\".OnRung -> bell99.Ring"));
    let found = super::findings(&loaded, &checked);
    let messages = Vec::from_iter(found.iter().map(|finding| &finding.message));
    assert_eq!(
        messages,
        ["a ring of fires without a delay: bell99.OnRung -> bell99.Ring -> bell99.OnRung"]
    );
}

#[test]
fn calls_that_multiply_do_not_multiply_the_sites() {
    let function = |n: usize| {
        format!("fn f{n}(x: int) {{ fire a after 1s; {} }}\n", format!("f{}(x); ", n + 1).repeat(6))
    };
    let source = String::from_iter((0..8).map(function))
        + "fn f8(x: int) { }\nentity a { input Use { f0(1) } }";
    let (loaded, checked) = checked(&source);
    // Read anew for each call, these functions would have 335,923 fires.
    assert!(Level::new(&loaded, &checked).flow(&[]).sites().len() < 20_000);
}
