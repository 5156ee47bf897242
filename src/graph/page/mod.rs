//! One HTML page that holds a graph, a recorded run, and the script that plays one on the other.

mod highlights;

use serde_json::{Value as Json, json};

use super::Svg;
use super::picture::{NodeKind, Picture};
use crate::Error;
use crate::session::{EntityHistory, Entry, Recording, Values};
use crate::value::escape::{one_line, xml};
use highlights::Highlights;

const TEMPLATE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = concat!(
    "\"use strict\";\n",
    include_str!("run.js"),
    include_str!("camera.js"),
    include_str!("boxes.js"),
    include_str!("stage.js"),
    include_str!("plan.js"),
    include_str!("panel.js"),
    include_str!("main.js"),
);

/// `notice` is shown at the top.
pub fn page(picture: &Picture, recording: &Recording, notice: &str) -> Result<String, Error> {
    let (title, graph) = (xml(&one_line(&picture.title)), Svg::new(picture)?.to_string());
    // Without a `<`, no text can end the script element or start a comment in it.
    let data = data(picture, recording, notice).to_string().replace('<', "\\u003c");
    // Only the template is searched for holes, never the text that fills them.
    let fill = |(index, part)| match (index % 2, part) {
        (0, _) => part,
        (_, "title") => &title,
        (_, "style") => STYLE,
        (_, "graph") => &graph,
        (_, "recording") => &data,
        _ => SCRIPT,
    };
    Ok(TEMPLATE.split("{{").flat_map(|part| part.split("}}")).enumerate().map(fill).collect())
}

/// The `Recording` of `run.js`.
pub fn data(picture: &Picture, recording: &Recording, notice: &str) -> Json {
    let highlights = Highlights::new(picture, recording);
    let nodes = picture.nodes.iter().enumerate();
    let flags = nodes
        .filter(|(_, node)| node.kind == NodeKind::Flag)
        .map(|(id, node)| json!([id, node.title]));
    let mut data = json!({ "tickrate": recording.tickrate, "lastTick": recording.last_tick, "notice": notice });
    data["events"] = recording.entries.iter().map(|entry| event(entry, &highlights)).collect();
    data["entities"] = recording
        .entities
        .iter()
        .map(|(&number, life)| entity(number, life, &highlights))
        .collect();
    data["flags"] = flags.collect();
    if !picture.player_flags.is_empty() {
        let numbers = Vec::from_iter(recording.entities.keys().copied());
        let index = |number: Option<u32>| {
            number.and_then(|it| numbers.binary_search(&it).ok()).map_or(-1, |index| index as i64)
        };
        let ways = Vec::from_iter(picture.edges.iter().map(|edge| index(edge.entity)));
        let rooms =
            Vec::from_iter(picture.nodes.iter().map(|it| index(it.entities.first().copied())));
        data["plan"] = json!({ "playerFlags": picture.player_flags, "rooms": rooms, "ways": ways });
    }
    data
}

fn event(entry: &Entry, highlights: &Highlights) -> Json {
    let Entry { tick, depth, kind, text, cause, .. } = entry;
    let (nodes, edges) = highlights.of(entry);
    let nodes: Vec<_> = nodes.iter().map(|node| node.0).collect();
    without_blanks(json!({
        "tick": tick, "kind": kind, "text": text, "depth": depth,
        "cause": cause, "nodes": nodes, "edges": edges,
    }))
}

fn entity(number: u32, life: &EntityHistory, highlights: &Highlights) -> Json {
    let keys: Json =
        life.keys.iter().map(|(name, values)| json!([name, history(values)])).collect();
    let states: Values<_> =
        life.states.iter().filter(|state| !state.1.is_empty()).cloned().collect();
    let mut entity = without_blanks(json!({
        "id": life.id, "label": life.label, "class": life.class, "node": highlights.node_of(number).map(|node| node.0),
    }));
    entity["keys"] = keys;
    entity["states"] = history(&states);
    entity["lives"] = history(&life.exists);
    entity
}

fn history<T: serde::Serialize>(values: &Values<T>) -> Json {
    values
        .iter()
        .map(|(entry, value)| json!([entry.map_or(-1, |entry| entry as i64), value]))
        .collect()
}

fn without_blanks(mut object: Json) -> Json {
    if let Json::Object(fields) = &mut object {
        fields.retain(|_, value| !value.is_null() && *value != json!([]));
    }
    object
}
