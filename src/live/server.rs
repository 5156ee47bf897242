//! The game's end. No call in it blocks, and each does a bounded amount of work.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::time::Instant;

use super::games::{Address, AddressFile};
use super::{HALTED, Reply, SILENCE};
use crate::replay::{Recorder, Step, write_line};
use crate::session::{Breakpoint, Request};

/// Of those that have shown the token, and again of those that have yet to.
const MOST_CLIENTS: usize = 8;
/// The bytes that go to one client, or come from it, at a time.
const PORTION: usize = 1 << 20;
/// The longest request is a `reload`, with all of a level's files.
const LONGEST_REQUEST: usize = 256 << 20;

pub struct Server {
    _address: AddressFile,
    listener: TcpListener,
    /// With its line break.
    token: Vec<u8>,
    /// Connections that have yet to show the token, with what they have sent. They are sent nothing.
    visitors: Vec<(TcpStream, Vec<u8>)>,
    clients: Vec<Client>,
    have_stops_changed: bool,
}

struct Client {
    socket: TcpStream,
    /// Nothing is added while it holds a whole request, so a client cannot pile them up.
    input: Vec<u8>,
    /// How much of it is known to have no line break.
    searched: usize,
    output: Vec<u8>,
    /// How much of the recording has gone to `output`. `None` before its header.
    position: Option<u64>,
    state: State,
    is_holding: bool,
    last_heard: Instant,
    stops: Vec<Breakpoint>,
    /// When a stop was reached, until the client says whether it holds the level.
    halted_at: Option<Instant>,
    is_halt_untold: bool,
}

/// A client's requests are taken one at a time.
#[derive(PartialEq)]
enum State {
    Ready,
    WantsTick,
    /// The reply, and once that is known, the position in the recording at which it is due.
    Replying(Reply, Option<u64>),
    Gone,
}

impl Server {
    pub fn new(games: &Path, level: &str) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let mut secret = [0; 16];
        getrandom::fill(&mut secret).map_err(|error| io::Error::other(error.to_string()))?;
        let address = Address {
            port: listener.local_addr()?.port(),
            token: format!("{:032x}", u128::from_le_bytes(secret)),
            process: std::process::id(),
            level: level.into(),
            folder: std::env::current_dir().unwrap_or_default().to_string_lossy().into(),
        };
        let (_address, token) = (AddressFile::write(games, &address)?, address.token + "\n");
        let (token, visitors, clients) = (token.into(), vec![], vec![]);
        Ok(Self { _address, listener, token, visitors, clients, have_stops_changed: false })
    }

    pub fn is_held(&self) -> bool {
        let is_recent = |time: Instant| time.elapsed() < SILENCE;
        self.clients.iter().any(|client| {
            (client.is_holding || client.halted_at.is_some_and(is_recent))
                && is_recent(client.last_heard)
        })
    }

    /// Those of all clients.
    pub fn stops(&self) -> Vec<Breakpoint> {
        self.clients.iter().flat_map(|client| &client.stops).cloned().collect()
    }

    /// Since this was last asked.
    pub fn have_stops_changed(&mut self) -> bool {
        std::mem::take(&mut self.have_stops_changed)
    }

    /// A client that has left one halt unanswered gets no other.
    pub fn halt(&mut self) {
        for client in &mut self.clients {
            if !client.stops.is_empty() && !client.is_holding && client.halted_at.is_none() {
                (client.halted_at, client.is_halt_untold) = (Some(Instant::now()), true);
            }
        }
    }

    pub fn is_tick_wanted(&self) -> bool {
        self.clients.iter().any(|client| client.state == State::WantsTick)
    }

    pub fn has_ticked(&mut self) {
        for client in self.clients.iter_mut().filter(|client| client.state == State::WantsTick) {
            client.state = State::Replying(Ok(()), None);
        }
    }

    pub fn receive(&mut self) {
        self.admit();
        self.clients.iter_mut().for_each(Client::receive);
    }

    fn admit(&mut self) {
        for (socket, _) in std::iter::from_fn(|| self.listener.accept().ok()).take(MOST_CLIENTS) {
            if socket.set_nonblocking(true).and_then(|()| socket.set_nodelay(true)).is_ok() {
                self.visitors.push((socket, vec![]));
            }
        }
        for (socket, mut shown) in std::mem::take(&mut self.visitors) {
            let missing = self.token.len() - shown.len();
            if !read(&socket, &mut shown, missing) {
                continue;
            }
            if shown.len() < self.token.len() {
                self.visitors.push((socket, shown));
            } else if is_same(&shown, &self.token) && self.clients.len() < MOST_CLIENTS {
                self.clients.push(Client::new(socket));
            }
        }
        // The oldest give way, so that silent ones cannot keep the user out.
        self.visitors.drain(..self.visitors.len().saturating_sub(MOST_CLIENTS));
    }

    /// The next change that a client asks for, which needs a [`Self::reply`].
    pub fn next_step(&mut self) -> Option<(usize, Step)> {
        for (index, client) in self.clients.iter_mut().enumerate() {
            match client.next_request() {
                Some(Request::Step(step)) => return Some((index, step)),
                Some(Request::Hold(is_on)) => (client.is_holding, client.halted_at) = (is_on, None),
                Some(Request::Tick) => client.state = State::WantsTick,
                Some(Request::Stops(all)) => (client.stops, self.have_stops_changed) = (all, true),
                None => {}
            }
        }
        None
    }

    pub fn reply(&mut self, client: usize, reply: Reply) {
        self.clients[client].state = State::Replying(reply, None);
    }

    pub fn send(&mut self, recorder: &mut Recorder) {
        self.clients.retain_mut(|client| {
            let stays = client.state != State::Gone && client.send(recorder).is_some();
            self.have_stops_changed |= !stays && !client.stops.is_empty();
            stays
        });
    }
}

impl Client {
    fn new(socket: TcpStream) -> Self {
        // Its first reply tells it that it has the whole past.
        let (state, last_heard) = (State::Replying(Ok(()), None), Instant::now());
        Self {
            socket,
            input: vec![],
            searched: 0,
            output: vec![],
            position: None,
            state,
            is_holding: false,
            last_heard,
            stops: vec![],
            halted_at: None,
            is_halt_untold: false,
        }
    }

    fn receive(&mut self) {
        if self.end_of_request().is_some() {
            return;
        }
        let before = self.input.len();
        if !read(&self.socket, &mut self.input, PORTION) || before > LONGEST_REQUEST {
            self.state = State::Gone;
        } else if self.input.len() > before {
            self.last_heard = Instant::now();
        }
    }

    fn end_of_request(&mut self) -> Option<usize> {
        self.input.drain(..self.input.len() - self.input.trim_ascii_start().len());
        self.searched += self.input[self.searched..].iter().take_while(|&&it| it != b'\n').count();
        (self.searched < self.input.len()).then_some(self.searched)
    }

    fn next_request(&mut self) -> Option<Request> {
        let end = self.end_of_request().filter(|_| self.state == State::Ready)?;
        let request = serde_json::from_slice(self.input.drain(..=end).as_slice()).ok();
        (self.searched, self.last_heard) = (0, Instant::now());
        self.state = if request.is_some() { State::Replying(Ok(()), None) } else { State::Gone };
        request
    }

    /// `None` if it has gone, or has fallen behind all that the recording keeps.
    fn send(&mut self, recorder: &mut Recorder) -> Option<()> {
        let present = recorder.flush();
        let end = match &mut self.state {
            State::Replying(_, due) => *due.get_or_insert(present),
            State::Ready | State::WantsTick | State::Gone => present,
        };
        let position = self.position.get_or_insert_with(|| {
            self.output.extend(recorder.start().0);
            recorder.start().1
        });
        let lines = recorder.lines_from(*position)?;
        let count = (end - *position).min(PORTION.saturating_sub(self.output.len()) as u64);
        self.output.extend(&lines[..count as usize]);
        *position += count;
        if *position == present && std::mem::take(&mut self.is_halt_untold) {
            self.output.extend(HALTED.iter().chain(b"\n"));
        }
        if let State::Replying(reply, _) = &self.state
            && *position == end
            && self.output.len() <= PORTION
        {
            write_line(&mut self.output, reply);
            self.state = State::Ready;
        }
        if !self.output.is_empty() {
            match self.socket.write(&self.output) {
                Ok(count) => drop(self.output.drain(..count)),
                Err(error) => is_passing(&error).then_some(())?,
            }
        }
        Some(())
    }
}

/// Adds what has arrived. False if the connection is over.
fn read(socket: &TcpStream, input: &mut Vec<u8>, most: usize) -> bool {
    match socket.take(most as u64).read_to_end(input) {
        Ok(count) => count == most,
        Err(error) => is_passing(&error),
    }
}

fn is_passing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

/// It takes as long wherever they differ.
fn is_same(shown: &[u8], token: &[u8]) -> bool {
    shown.iter().zip(token).fold(0, |found, (a, b)| std::hint::black_box(found | (a ^ b))) == 0
}
