//! Gives circuits their names and places, and adds them to the map's entities.

use rustc_hash::{FxHashMap, FxHashSet};

use super::circuit::{Circuit, Field, Gate, Label};
use super::pieces::{OFF, ON};
use crate::maps::Game;
use crate::maps::built::{MADE_FOR, Space, WAS};
use crate::maps::write::{Entity, Pair};
use crate::program::PlacedId;
use crate::syntax::Span;
use crate::value::Text;
use crate::value::map_text::{TimeText, Vec3Text};

/// The compile tools cut a key at this length, and a manager has names as its keys.
const LONGEST_NAME: usize = 31;
const LAYER: &str = "Tickwire";
/// The spawnflag of a relay in Sven Co-op and Featureful.
const KEEP_ACTIVATOR: &str = "64";

/// The map's own entities, in order.
pub struct MapEntities {
    pub all: Vec<(PlacedId, Entity)>,
    places: FxHashMap<PlacedId, usize>,
    /// How often each word stands in a key or a value, other than as an entity's own name.
    mentions: FxHashMap<Text, usize>,
}

fn get<'e>(entity: &'e Entity, key: &str) -> &'e [u8] {
    let is_it =
        |pair: &&Pair| pair.key.eq_ignore_ascii_case(key.as_bytes()) && !pair.value.is_empty();
    entity.pairs.iter().rfind(is_it).map_or(&[], |pair| &pair.value)
}

fn pair(key: &str, value: impl Into<Vec<u8>>, span: Span) -> Pair {
    Pair { key: key.into(), value: value.into(), is_number: false, span }
}

fn entity(pairs: Vec<Pair>, span: Span) -> Entity {
    Entity { pairs, span, needs_brushes: false, is_absent: false }
}

impl MapEntities {
    pub fn new(all: Vec<(PlacedId, Entity)>) -> Self {
        let mut mentions = FxHashMap::<Text, usize>::default();
        for pair in all.iter().flat_map(|entity| &entity.1.pairs) {
            // A `#` ends the name in a manager's key.
            let key = pair.key.split(|&byte| byte == b'#').next().unwrap_or_default();
            *mentions.entry(key.into()).or_default() += 1;
            let is_mention = pair.key != b"targetname" && !pair.value.is_empty();
            *mentions.entry(pair.value.clone().into()).or_default() += usize::from(is_mention);
        }
        let places = all.iter().enumerate().map(|(at, entity)| (entity.0, at)).collect();
        Self { all, places, mentions }
    }

    pub fn value(&self, entity: PlacedId, key: &str) -> Text {
        self.places.get(&entity).map_or(&[][..], |&at| get(&self.all[at].1, key)).into()
    }

    pub fn mentions(&self, name: &Text) -> usize {
        self.mentions.get(name).copied().unwrap_or(0)
    }

    /// How many of them take up room in the running game.
    pub fn in_game(&self) -> usize {
        let is_gone = |entity: &Entity| match get(entity, "classname") {
            b"func_group" | b"func_detail" | b"info_null" | b"info_node" | b"info_node_air" => true,
            b"light" | b"light_spot" | b"light_environment" => get(entity, "targetname").is_empty(),
            _ => entity.is_absent,
        };
        self.all.iter().filter(|entity| !is_gone(&entity.1)).count()
    }

    /// The number of the TrenchBroom layer for new entities. It is added unless the map has it.
    fn layer(&mut self, span: Span) -> (Vec<u8>, Option<Entity>) {
        let mut entities = self.all.iter().map(|entity| &entity.1);
        let is_it = |it: &&Entity| {
            get(it, "_tb_type") == b"_tb_layer" && get(it, "_tb_name") == LAYER.as_bytes()
        };
        if let Some(layer) = entities.clone().find(is_it) {
            return (get(layer, "_tb_id").into(), None);
        }
        let id = |it| Text::decode(get(it, "_tb_id")).parse::<u32>().ok();
        let id = (u64::from(entities.by_ref().filter_map(id).max().unwrap_or(0)) + 1).to_string();
        let keys = [
            ("classname", "func_group"),
            ("_tb_type", "_tb_layer"),
            ("_tb_name", LAYER),
            ("_tb_id", &id),
        ];
        let pairs = keys.map(|(key, value)| pair(key, value, span)).into();
        (id.into(), Some(entity(pairs, span)))
    }

    /// Keeps the old value beside the new, for the next build to put back.
    fn rewire(&mut self, entity: PlacedId, key: &str, value: &[u8]) {
        let Some(&at) = self.places.get(&entity) else { return };
        let entity = &mut self.all[at].1;
        let old = get(entity, key).to_vec();
        if old == value {
            return;
        }
        let mut own =
            entity.pairs.iter_mut().filter(|it| it.key.eq_ignore_ascii_case(key.as_bytes()));
        match own.next_back() {
            Some(last) => (last.value, last.is_number) = (value.into(), false),
            None => entity.pairs.push(pair(key, value, entity.span)),
        }
        entity.pairs.push(pair(&format!("{MADE_FOR}_{key}"), [WAS, &old].concat(), entity.span));
    }
}

pub struct Emitter {
    pub game: Game,
    pub tickrate: u32,
    pub space: Space,
    pub has_layers: bool,
}

impl Emitter {
    /// All the entities of the built map. Each circuit comes with its piece's name and place.
    pub fn emit(&self, mut map: MapEntities, circuits: &[(&str, Span, &Circuit)]) -> Vec<Entity> {
        let mut taken: FxHashSet<_> =
            map.mentions.keys().map(|it| it.to_str().to_lowercase()).collect();
        let counts = Vec::from_iter(circuits.iter().map(|circuit| circuit.2.entities()));
        let mut places = self.space.rows(&counts).into_iter();
        let (mut made, mut layer) = (vec![], None);
        for &(piece, span, circuit) in circuits {
            let names = Vec::from_iter(circuit.groups.iter().map(|group| match &group.label {
                _ if group.gates.is_empty() => Text::default(),
                Label::Free(wish) | Label::Fixed(wish) => fresh_name(wish, &mut taken),
                Label::Given(name) | Label::Own(name) => name.clone(),
            }));
            let text = |field: &Field| match field {
                Field::Text(text) => text.as_bytes().to_vec(),
                &Field::Fires(group) | &Field::Means(group) => names[group].as_bytes().to_vec(),
            };
            for rewire in &circuit.rewires {
                map.rewire(rewire.entity, &rewire.key.to_str(), &text(&rewire.value));
            }
            for (group, name) in circuit.groups.iter().zip(&names) {
                for gate in &group.gates {
                    let (class, keys) = self.keys(gate);
                    let mut pairs = vec![
                        pair("classname", class, span),
                        pair("targetname", name.as_bytes(), span),
                    ];
                    pairs.extend(keys.iter().map(|(key, field)| pair(key, text(field), span)));
                    pairs.extend(
                        places.next().map(|it| pair("origin", Vec3Text(it).to_string(), span)),
                    );
                    pairs.push(pair(MADE_FOR, plain(piece), span));
                    if self.has_layers {
                        let (id, _) = layer.get_or_insert_with(|| map.layer(span));
                        pairs.push(pair("_tb_layer", id.clone(), span));
                    }
                    pairs.retain(|pair| !pair.value.is_empty());
                    made.push(entity(pairs, span));
                }
            }
        }
        map.all.into_iter().map(|it| it.1).chain(layer.and_then(|it| it.1)).chain(made).collect()
    }

    fn keys(&self, gate: &Gate) -> (&'static str, Vec<(&'static str, Field)>) {
        match gate {
            Gate::Other { class, keys } => (class, keys.clone()),
            &Gate::Relay { ref target, mode, delay } => {
                let state = if mode == OFF || mode == ON { mode } else { 2 };
                let mut keys =
                    vec![("target", target.clone()), ("triggerstate", Field::text(state))];
                if delay != 0 {
                    keys.push((
                        "delay",
                        Field::text(TimeText { ticks: delay, rate: self.tickrate }),
                    ));
                }
                if self.game != Game::HalfLife {
                    keys.push(("spawnflags", Field::text(KEEP_ACTIVATOR)));
                }
                ("trigger_relay", keys)
            }
        }
    }
}

/// Letters and digits, with `_` for all between them.
fn plain(wish: &str) -> String {
    let words = wish.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    Some(Vec::from_iter(words).join("_")).filter(|it| !it.is_empty()).unwrap_or("logic".into())
}

fn fresh_name(wish: &str, taken: &mut FxHashSet<String>) -> Text {
    let stem = plain(wish).to_lowercase();
    let candidate = |number: usize| {
        let ending = if number == 1 { String::new() } else { format!("_{number}") };
        format!("{}{ending}", &stem[..stem.len().min(LONGEST_NAME - ending.len())])
    };
    (1..).map(candidate).find(|name| taken.insert(name.clone())).unwrap_or_default().into()
}
