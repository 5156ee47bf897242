//! Tickwire as a WebAssembly module. `web/package` wraps it in typed classes.
//!
//! JavaScript calls the one export with a request such as `{"simulation": [3, "now"]}`. Objects
//! stay here, and are known there by number. See [`channel`] for how a message gets across.

#![cfg(target_family = "wasm")]

mod channel;
mod embedding;
mod host;
mod objects;
mod options;
mod results;
mod tools;
mod values;

use std::cell::RefCell;

use serde::Deserialize;
use serde_json::{Value as Json, json};

use channel::Message;
use objects::{Id, Objects};
use results::Result;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Request {
    Embedding(embedding::Function),
    Level(Id, embedding::LevelMethod),
    Simulation(Id, embedding::SimulationMethod),
    Tools(tools::Function),
    Checked(Id, tools::CheckedMethod),
    Graph(Id, tools::GraphMethod),
    Debugger(Id, tools::DebuggerMethod),
    Free(Id),
}

thread_local! {
    /// The wrapper refuses a call from inside a callback, so this is never borrowed twice.
    static OBJECTS: RefCell<Objects> = RefCell::default();
}

fn serve(Message { json, bytes }: Message) -> Message {
    let mut bytes = Bytes { given: bytes, made: vec![] };
    match OBJECTS.with_borrow_mut(|objects| answer(objects, &json, &mut bytes)) {
        Ok(value) => Message::new(&json!({ "ok": value }), bytes.made),
        Err(error) => Message::new(&json!({ "error": error.0 }), vec![]),
    }
}

/// The file or save that comes with a request, and the one that goes with its answer.
struct Bytes {
    given: Vec<u8>,
    made: Vec<u8>,
}

fn answer(objects: &mut Objects, request: &[u8], bytes: &mut Bytes) -> Result<Json> {
    match serde_json::from_slice(request)? {
        Request::Embedding(function) => function.call(objects, bytes),
        Request::Level(id, method) => method.call(id, objects),
        Request::Simulation(id, method) => method.call(id, objects, bytes),
        Request::Tools(function) => function.call(objects, bytes),
        Request::Checked(id, method) => method.call(id, objects, bytes),
        Request::Graph(id, method) => method.call(id, objects),
        Request::Debugger(id, method) => method.call(id, objects),
        Request::Free(id) => {
            objects.remove(id);
            Ok(Json::Null)
        }
    }
}
