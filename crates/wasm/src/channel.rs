//! The boundary. JavaScript keeps no pointer: it copies bytes in and out when it is told to.
//!
//! A message is JSON, and then the bytes of a file or a save, which may be none.

#![allow(unsafe_code, reason = "an import or an export cannot be declared without it")]

use serde::de::DeserializeOwned;
use serde_json::Value as Json;

#[link(wasm_import_module = "tickwire")]
unsafe extern "C" {
    /// The length of the next part that JavaScript has to give.
    safe fn next_length() -> usize;
    /// Copies that part, for which there must be room.
    fn take_next(to: *mut u8);
    /// Hands over a part, which is copied before this returns.
    fn give(from: *const u8, length: usize);
    /// Has JavaScript answer the message that it was just given.
    safe fn call_back();
    /// Asked so often that it is no message. The numbers are a search's progress.
    pub safe fn should_stop(explored: usize, found: usize, memory: usize) -> bool;
}

pub struct Message {
    pub json: Vec<u8>,
    pub bytes: Vec<u8>,
}

impl Message {
    pub fn new(json: &Json, bytes: Vec<u8>) -> Self {
        Self { json: json.to_string().into(), bytes }
    }

    fn receive() -> Self {
        let part = || {
            let mut part = vec![0; next_length()];
            // SAFETY: it has just the length that will be written.
            unsafe { take_next(part.as_mut_ptr()) };
            part
        };
        Self { json: part(), bytes: part() }
    }

    fn send(&self) {
        for part in [&self.json, &self.bytes] {
            // SAFETY: this is the whole of a live vector, and it is only read.
            unsafe { give(part.as_ptr(), part.len()) };
        }
    }
}

/// Calls JavaScript in the middle of a request. The error is the message of what it threw.
pub fn ask<T: DeserializeOwned>(question: &Json) -> Result<(T, Vec<u8>), String> {
    Message::new(question, vec![]).send();
    call_back();
    let Message { json, bytes } = Message::receive();
    let answer: Result<T, String> = serde_json::from_slice(&json).map_err(|why| why.to_string())?;
    Ok((answer?, bytes))
}

/// Takes a request, and gives its answer.
#[unsafe(no_mangle)]
extern "C" fn serve() {
    crate::serve(Message::receive()).send();
}
