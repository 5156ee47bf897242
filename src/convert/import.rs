//! A map's entities as Wire source.
//!
//! A pair becomes a named key only where `export` would give the same pair back. Any other stays in
//! quotes, exactly as the map has it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Declared, entities, is_fragment};
use crate::check::{Checked, Written};
use crate::load::Loaded;
use crate::maps::Game;
use crate::program::{Builtin, Home, Key, Schema};
use crate::syntax::is_name;
use crate::value::escape::{Literal, one_line};
use crate::value::map_text::FloatText;
use crate::value::{ClassId, Text, Type};

/// The source for a level that is one map, which was read from `origin`.
pub fn import(loaded: &Loaded, checked: &Checked, origin: &str) -> String {
    let entities = entities(loaded, checked);
    let importer = Importer::new(&checked.schema, &entities);
    let library = loaded.game.unwrap_or(Game::HalfLife).library();
    let mark = if is_fragment(loaded, checked) { "@fragment\n" } else { "" };
    let mut text = format!("// The entities of {}.\n\n{mark}use {}\n", one_line(origin), library);
    let mut was_short = false;
    for entity in &entities {
        let (head, members) = (importer.head(entity), importer.members(entity));
        let is_short = members.len() <= 1;
        text += if is_short && was_short { "" } else { "\n" };
        text += &match &members[..] {
            [] => format!("{head} {{ }}\n"),
            [only] => format!("{head} {{ {only} }}\n"),
            _ => format!("{head} {{\n    {}\n}}\n", members.join("\n    ")),
        };
        was_short = is_short;
    }
    text
}

struct Importer<'a> {
    schema: &'a Schema,
    /// The names of types, and of the values of enums.
    capitals: FxHashSet<&'a str>,
    identifiers: FxHashSet<&'a str>,
    /// In a body these words mean a key, whatever entity has the same name.
    key_names: FxHashSet<&'a str>,
}

impl<'a> Importer<'a> {
    fn new(schema: &'a Schema, entities: &[Declared<'a>]) -> Self {
        let enums = schema.types.enums.iter();
        let variants = enums.clone().flat_map(|info| &info.variants).map(|variant| &variant.0);
        let capitals: FxHashSet<&str> = (variants.chain(enums.map(|info| &info.name)))
            .chain(schema.types.structs.iter().map(|info| &info.name))
            .map(String::as_str)
            .collect();
        let world_keys = schema.classes[ClassId::WORLD].keys.iter();
        let global: FxHashSet<_> = world_keys.map(|&key| &schema.keys[key].name[..]).collect();
        let identifiers = (entities.iter().map(|entity| &entity.syntax.name.text[..]))
            .filter(|name| *name != "_" && !capitals.contains(name) && !global.contains(name))
            .collect();
        let key_names = schema.keys.iter().map(|key| &key.name[..]).collect();
        Self { schema, capitals, identifiers, key_names }
    }

    fn identifier(&self, entity: &Declared) -> Option<&'a str> {
        self.identifiers.get(&entity.syntax.name.text[..]).copied()
    }

    fn head(&self, entity: &Declared) -> String {
        let classname = entity.syntax.class.as_ref().map_or(&[][..], |class| &class.bytes);
        // The library's helper classes are capitalised, and a bare word would mean one of them.
        let is_word = |word: &&str| {
            is_name(word) && word.starts_with(char::is_lowercase) && !self.capitals.contains(word)
        };
        let class = match str::from_utf8(classname).ok().filter(is_word) {
            Some(word) if word.contains('_') || self.is_class_name(word, entity) => word.into(),
            _ => Literal(classname).to_string(),
        };
        let condition = if entity.placed.is_absent { " if false" } else { "" };
        format!("entity {}: {class}{condition}", self.identifier(entity).unwrap_or("_"))
    }

    fn is_class_name(&self, word: &str, entity: &Declared) -> bool {
        let mut lineage = self.schema.lineage(entity.placed.class);
        lineage.any(|class| self.schema.classes[class].spellings.contains(&word.into()))
    }

    fn members(&self, entity: &Declared) -> Vec<String> {
        let mut uses = FxHashMap::<_, usize>::default();
        for written in entity.written {
            *uses.entry(written.key).or_default() += 1;
        }
        let mut members = vec![];
        for Written { key, pair, .. } in entity.written {
            let Some((spelling, text)) = pair else { continue };
            let is_sole = uses[key] == 1;
            let key = key.map(|key| &self.schema.keys[key]);
            let spelled = key.filter(|key| is_sole && key.spelling.as_ref() == Some(spelling));
            let named = spelled.and_then(|key| Some((key, self.value(key, text.as_bytes())?)));
            match named {
                Some((key, _)) if is_name_key(key) && self.identifier(entity).is_some() => {}
                Some((key, value)) if is_name_key(key) => {
                    members.insert(0, format!("name = {value}"))
                }
                Some((key, value)) => members.push(format!("{} = {value}", key.name)),
                None => members.push(verbatim(key, spelling, text)),
            }
        }
        members
    }

    /// A literal of the key's type that means the same as the text.
    fn value(&self, key: &Key, text: &[u8]) -> Option<String> {
        let types = &self.schema.types;
        let word = str::from_utf8(text).ok();
        match &types[key.ty] {
            _ if text.is_empty() || !is_name(&key.name) => None,
            // As a named key, a second classname would replace the first.
            _ if key.home == Home::Builtin(Builtin::Classname) => None,
            Type::Target(_) if word.is_some_and(|word| self.means_entity(word)) => {
                word.map(Into::into)
            }
            Type::Text | Type::Target(_) => Some(Literal(text).to_string()),
            Type::Bool => {
                Some(["false", "true"].get(usize::try_from(whole(word?)?).ok()?)?.to_string())
            }
            Type::Int => Some(whole(word?)?.to_string()),
            Type::Float => number(word?),
            Type::Time => seconds(word?),
            Type::Vec3 => {
                let axes: Vec<_> = word?.split(' ').map(number).collect::<Option<_>>()?;
                (axes.len() == 3).then(|| format!("({})", axes.join(", ")))
            }
            Type::Enum(id) => {
                let wanted = whole(word?)?;
                let mut variants = types.enums[*id].variants.iter();
                Some(variants.find(|variant| variant.1 == wanted)?.0.clone())
            }
            Type::Bits(id) => Some(match whole(word?)? {
                number @ ..=0 => number.to_string(),
                mask => types.enums[*id].bits_value(mask).to_string(),
            }),
            _ => None,
        }
    }

    fn means_entity(&self, word: &str) -> bool {
        self.identifiers.contains(word) && word != "world" && !self.key_names.contains(word)
    }
}

fn is_name_key(key: &Key) -> bool {
    key.home == Home::Builtin(Builtin::Name)
}

/// A pair in quotes. A manager's delays are times all the same.
fn verbatim(key: Option<&Key>, spelling: &Text, text: &Text) -> String {
    let is_cue = key.is_some_and(|key| key.attributes.cues.is_some());
    let is_delay = is_cue && !spelling.as_bytes().starts_with(b"_");
    let delay = seconds(&text.to_str()).filter(|delay| is_delay && !delay.starts_with('-'));
    let value = delay.unwrap_or_else(|| Literal(text.as_bytes()).to_string());
    format!("{} = {value}", Literal(spelling.as_bytes()))
}

fn whole(word: &str) -> Option<i64> {
    word.parse().ok().filter(|number: &i64| number.to_string() == word)
}

/// A plain decimal that a float holds in full, without its needless zeros.
fn number(word: &str) -> Option<String> {
    const EXACT_DIGITS: usize = 15;
    let digits = word.strip_prefix('-').unwrap_or(word).replacen('.', "", 1);
    let is_plain = digits.len() <= EXACT_DIGITS && digits.bytes().all(|byte| byte.is_ascii_digit());
    let number = word.parse::<f64>().ok().filter(|_| is_plain)?;
    // As a literal, `-0` would be the int 0.
    Some(if number == 0.0 && word.starts_with('-') { "-0.0".into() } else { number.to_string() })
}

fn seconds(word: &str) -> Option<String> {
    /// Longer times might overflow a count of ticks.
    const LONGEST: f64 = 1e9;
    let amount = number(word)?.parse::<f64>().ok().filter(|amount| amount.abs() <= LONGEST)?;
    Some(format!("{}s", FloatText(amount))).filter(|literal| !literal.contains('e'))
}
