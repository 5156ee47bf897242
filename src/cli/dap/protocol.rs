//! The messages of the Debug Adapter Protocol, over standard input and output.

use std::io::{self, BufRead, Read, Write};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::{Value as Json, json};

use crate::Diagnostic;
use crate::cli::diagnostics::{MOST_SHOWN, render};
use crate::tools::Stop;
use crate::tools::session::Console;

const LONGEST_MESSAGE: u64 = 64 << 20;

/// What the adapter, its session's console and the thread that reads all share.
#[derive(Default)]
pub struct Link {
    sent: AtomicUsize,
    /// Requests that wait their turn, and those of them that end even a command or a step.
    waiting: AtomicUsize,
    urgent: AtomicUsize,
    /// Whether the level is running in a way that can be taken up again after any request.
    pub is_running: AtomicBool,
    is_closed: AtomicBool,
    state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    /// What the session says goes here instead of to the editor, if this is set.
    pub captured: Option<String>,
    pub stop: Option<Stop>,
}

fn is_urgent(request: &Json) -> bool {
    matches!(request["command"].as_str(), Some("pause" | "disconnect" | "terminate"))
}

impl Link {
    /// The requests end where the input does, or where it stops making sense.
    pub fn read_requests(&'static self) -> io::Result<Receiver<Json>> {
        let (sender, requests) = mpsc::channel();
        std::thread::Builder::new().spawn(move || {
            let mut input = io::stdin().lock();
            while let Some(request) = read_message(&mut input) {
                self.waiting.fetch_add(1, Ordering::Relaxed);
                self.urgent.fetch_add(is_urgent(&request).into(), Ordering::Relaxed);
                _ = sender.send(request);
            }
            self.is_closed.store(true, Ordering::Relaxed);
        })?;
        Ok(requests)
    }

    pub fn begin(&self, request: &Json) {
        self.waiting.fetch_sub(1, Ordering::Relaxed);
        self.urgent.fetch_sub(is_urgent(request).into(), Ordering::Relaxed);
    }

    pub fn is_interrupted(&self) -> bool {
        let is_running = self.is_running.load(Ordering::Relaxed);
        let requests = if is_running { &self.waiting } else { &self.urgent };
        requests.load(Ordering::Relaxed) > 0 || is_running && self.is_closed.load(Ordering::Relaxed)
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn respond(&self, request: &Json, result: Result<Json, String>) {
        let (seq, command, success) = (&request["seq"], &request["command"], result.is_ok());
        let mut response = json!({ "type": "response", "request_seq": seq, "command": command, "success": success });
        match result {
            Ok(body) => response["body"] = body,
            Err(message) => response["message"] = message.into(),
        }
        self.send(response);
    }

    pub fn event(&self, name: &str, body: Json) {
        self.send(json!({ "type": "event", "event": name, "body": body }));
    }

    fn send(&self, mut message: Json) {
        message["seq"] = (self.sent.fetch_add(1, Ordering::Relaxed) + 1).into();
        let (text, mut out) = (message.to_string(), io::stdout().lock());
        // An editor that has gone has closed the input too.
        _ = write!(out, "Content-Length: {}\r\n\r\n{text}", text.len()).and_then(|()| out.flush());
    }

    pub fn say(&self, category: &str, text: &str) {
        match &mut self.state().captured {
            Some(captured) => captured.extend([text, "\n"]),
            None => {
                self.event("output", json!({ "category": category, "output": format!("{text}\n") }))
            }
        }
    }
}

fn read_message(input: &mut impl BufRead) -> Option<Json> {
    let mut length = None;
    loop {
        let mut line = String::new();
        input.take(1000).read_line(&mut line).ok().filter(|&count| count > 0)?;
        match line.split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("content-length") => {
                length = value.trim().parse().ok().filter(|&length| length <= LONGEST_MESSAGE);
            }
            _ if line.trim().is_empty() => break,
            _ => {}
        }
    }
    serde_json::from_reader(input.take(length?)).ok()
}

pub fn plain(all: &[Diagnostic]) -> String {
    let all = Vec::from_iter(all.iter().take(MOST_SHOWN).map(render)).join("\n\n");
    anstream::adapter::strip_str(&all).to_string()
}

impl Console for &Link {
    fn result(&mut self, text: &str) {
        self.say("stdout", text);
    }

    fn aside(&mut self, text: &str) {
        self.say("console", text);
    }

    fn note(&mut self, text: &str) {
        // That a request has cut a run short is no news, since it goes on afterwards.
        if !Link::is_interrupted(self) {
            self.say("console", text);
        }
    }

    fn diagnostics(&mut self, all: &[Diagnostic]) {
        self.say("stderr", &plain(all));
    }

    fn stopped(&mut self, stop: Stop) {
        self.state().stop = Some(stop);
    }

    fn is_interrupted(&self) -> bool {
        Link::is_interrupted(self)
    }
}
