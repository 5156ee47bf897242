//! TrenchBroom's layers. One that is omitted from export stays in the `.map`, but not in the game.

use rustc_hash::FxHashMap;

use super::{CLASSNAME, WORLDSPAWN};

/// Whether each entity is in an omitted layer, directly or through groups. `get` reads a key.
pub(super) fn omitted<'a, T>(
    entities: &'a [T],
    get: impl Fn(&'a T, &[u8]) -> Option<&'a [u8]>,
) -> Vec<bool> {
    // By the id of a group or a layer. The default layer has none, and the world has its keys.
    let mut members = FxHashMap::<Option<&[u8]>, Vec<usize>>::default();
    let (mut is_omitted, mut open) = (vec![false; entities.len()], vec![]);
    for (index, entity) in entities.iter().enumerate() {
        let omits = get(entity, b"_tb_layer_omit_from_export") == Some(b"1");
        if get(entity, CLASSNAME) == Some(WORLDSPAWN) {
            if omits {
                open.push(None);
            }
        } else if get(entity, b"_tb_type") == Some(b"_tb_layer") {
            is_omitted[index] = omits;
            open.extend(get(entity, b"_tb_id").filter(|_| omits).map(Some));
        } else {
            let parent = get(entity, b"_tb_layer").or_else(|| get(entity, b"_tb_group"));
            members.entry(parent).or_default().push(index);
        }
    }
    while let Some(parent) = open.pop() {
        for index in members.remove(&parent).unwrap_or_default() {
            is_omitted[index] = true;
            if get(&entities[index], b"_tb_type") == Some(b"_tb_group") {
                open.extend(get(&entities[index], b"_tb_id").map(Some));
            }
        }
    }
    is_omitted
}
