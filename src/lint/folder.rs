//! What crosses from one of a game's maps to another: `missing-landmark` where a level change
//! arrives, and `unset-global`, a global state that is read but that no map sets.
//!
//! Attributes such as `@next_map` say which keys those are. Only a summary of each map is kept.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use tickwire_vm::sort::SharedSort;

use super::rules::missing_landmark::{Landmark, Landmarks};
use super::{Level, SUGGESTIONS, finish};
use crate::api::locate_all;
use crate::build::CheckedLevel;
use crate::program::{Crossing, KeyId, PlacedId};
use crate::syntax::{Diagnostic, Sources, did_you_mean};
use crate::value::Text;
use crate::value::escape::Shown;

/// The levels of one folder.
#[derive(Default)]
pub struct FolderLints {
    maps: Vec<Map>,
    /// By the names of their files, in lower case and without the ending.
    by_name: FxHashMap<String, Vec<usize>>,
    globals: FxHashSet<Text>,
    /// Whether a level has errors, so that what it sets is not known.
    has_gaps: bool,
}

#[derive(Default)]
struct Map {
    path: PathBuf,
    /// Empty unless a finding may need them.
    sources: Sources,
    /// `None` if the level has errors.
    landmarks: Option<Landmarks>,
    exits: Vec<Exit>,
    /// Each global state that it reads, with the warning for when none sets it.
    reads: Vec<(Text, Diagnostic)>,
}

struct Exit {
    to: Text,
    /// With the warning for when the next map lacks it.
    landmark: Option<(Landmark, Diagnostic)>,
}

/// What one map gets wrong about the others.
#[derive(Debug)]
#[non_exhaustive]
pub struct FolderReport {
    /// In the order of its source.
    pub warnings: Vec<crate::Diagnostic>,
    /// About the maps that it leads to and that the folder lacks. The game may have them elsewhere.
    pub notes: Vec<String>,
}

impl FolderLints {
    /// Takes note of a level that has been checked.
    pub fn add(&mut self, CheckedLevel { loaded, checked, .. }: CheckedLevel) {
        let Some(path) = loaded.paths.first().cloned() else { return };
        let is_sound =
            !loaded.diagnostics.iter().chain(&checked.diagnostics).any(Diagnostic::is_error);
        // A level that is built on a map stands for it.
        let maps = loaded.paths.iter().skip(1).filter(|used| crate::maps::is_map(used));
        for name in maps.chain([&path]).map(|file| map_name(file)) {
            self.by_name.entry(name).or_default().push(self.maps.len());
        }
        let mut map = Map { path, ..Map::default() };
        if is_sound {
            let level = Level::new(&loaded, &checked);
            map.landmarks = Some(Landmarks::new(level));
            for entity in level.entities() {
                self.add_entity(level, entity, &mut map);
            }
        }
        self.has_gaps |= !is_sound;
        if !map.reads.is_empty() || map.exits.iter().any(|exit| exit.landmark.is_some()) {
            map.sources = loaded.sources;
        }
        self.maps.push(map);
    }

    fn add_entity(&mut self, level: Level, entity: PlacedId, map: &mut Map) {
        let warn = |code, key: KeyId, fact: String| {
            let warning = level.warning(code, level.span_of(entity, key), entity, &fact);
            finish(vec![warning], level.loaded, level.checked).pop()
        };
        for (key, crossing, text) in level.crossings(entity) {
            let name = Shown(text.as_bytes());
            match crossing {
                Crossing::NextMap => {
                    let landmark = Landmark::of(level, entity).and_then(|wanted| {
                        let fact = format!("leads to {name}, which {}", wanted.lack());
                        Some((wanted.clone(), warn("missing-landmark", wanted.key, fact)?))
                    });
                    map.exits.push(Exit { to: text.clone(), landmark });
                }
                Crossing::ReadsGlobal => {
                    let fact = format!(
                        "waits for the global state {name}, but no map in the folder sets it"
                    );
                    map.reads.extend(warn("unset-global", key, fact).map(|it| (text.clone(), it)));
                }
                Crossing::SetsGlobal => _ = self.globals.insert(text.clone()),
                Crossing::Landmark { .. } => {}
            }
        }
        // A mod's class may set a state that any of its keys names.
        if !level.is_stock(entity) {
            let pairs = level.written(entity).iter().flat_map(|written| &written.pair);
            let is_read = |text| level.crossings(entity).any(|(.., read)| read == text);
            let texts = pairs.map(|(_, text)| text);
            self.globals.extend(texts.filter(|&text| !is_read(text)).cloned());
        }
    }

    /// One for each level, in the order added.
    pub fn reports(&self) -> Vec<FolderReport> {
        let mut found = 0;
        let each = self.maps.iter().map(|map| {
            let (mut warnings, notes) = self.follow_exits(map, &mut found);
            for (global, warning) in &map.reads {
                if !self.has_gaps && !self.globals.contains(global) {
                    let known = self.globals.iter().map(|known| known.to_str().into_owned());
                    let hint = suggest(&global.to_str(), known, &mut found)
                        .unwrap_or("unless a script or a map elsewhere does, it stays off".into());
                    warnings.push(warning.clone().hint(hint));
                }
            }
            warnings.shared_sort_by_key(|warning| warning.span);
            FolderReport { warnings: locate_all(&map.sources, &warnings), notes }
        });
        each.collect()
    }

    fn follow_exits(&self, map: &Map, found: &mut usize) -> (Vec<Diagnostic>, Vec<String>) {
        let (mut warnings, mut notes, mut noted) = (vec![], vec![], FxHashSet::default());
        for Exit { to, landmark } in &map.exits {
            let name = to.to_str().rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
            let Some(next) = self.nearest(&name, &map.path) else {
                if noted.insert(name.clone()) {
                    let others = self.by_name.keys().filter(|other| is_slip_for(&name, other));
                    let hint = suggest(&name, others.cloned(), found);
                    let hint = hint.map(|hint| format!("; {hint}")).unwrap_or_default();
                    let (from, to) = (map.path.display(), Shown(to.as_bytes()));
                    let note = format!("{from} leads to {to}, which is not in the folder{hint}");
                    notes.push(note);
                }
                continue;
            };
            if let Some(((wanted, warning), there)) = landmark.as_ref().zip(next.landmarks.as_ref())
                && !there.contain(wanted)
            {
                warnings.push(warning.clone().hint(there.hint(wanted, *found)));
                *found += 1;
            }
        }
        (warnings, notes)
    }

    /// Of the levels of one name, a `.map` leads to the `.map` beside it, and a `.bsp` to the `.bsp`.
    fn nearest(&self, name: &str, from: &Path) -> Option<&Map> {
        let ending = |path: &Path| path.extension().map(|ending| ending.to_ascii_lowercase());
        let maps = self.by_name.get(name)?.iter().map(|&index| &self.maps[index]);
        maps.min_by_key(|map| {
            (map.path.parent() != from.parent(), ending(&map.path) != ending(from))
        })
    }
}

fn map_name(file: &Path) -> String {
    file.file_stem().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Numbered maps are all alike, so `c1a2` beside `c1a1` is no sign of a slip, though `c1_a2` is.
fn is_slip_for(name: &str, other: &str) -> bool {
    let bare = |name: &str| name.replace(|c: char| !c.is_alphanumeric(), "");
    !name.contains(|c: char| c.is_ascii_digit()) || bare(name) == bare(other)
}

fn suggest(name: &str, known: impl Iterator<Item = String>, asked: &mut usize) -> Option<String> {
    *asked += 1;
    if *asked > SUGGESTIONS {
        return None;
    }
    let mut known: Vec<_> = known.collect();
    known.shared_sort();
    did_you_mean(name, known.iter().map(String::as_str))
}
