//! The game's end. No call in it blocks, and each does a bounded amount of work.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::time::Instant;

use super::games::{Address, AddressFile};
use super::{Reply, SILENCE};
use crate::replay::{Recorder, Step, write_line};
use crate::session::Request;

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
}

struct Client {
    socket: TcpStream,
    input: Vec<u8>,
    output: Vec<u8>,
    /// How much of the recording has gone to `output`. `None` before its header.
    position: Option<u64>,
    state: State,
    is_holding: bool,
    last_heard: Instant,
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
        Ok(Self { _address, listener, token: token.into(), visitors: vec![], clients: vec![] })
    }

    pub fn is_held(&self) -> bool {
        self.clients.iter().any(|client| client.is_holding && client.last_heard.elapsed() < SILENCE)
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
        for client in &mut self.clients {
            let before = client.input.len();
            if !read(&client.socket, &mut client.input, PORTION) || before > LONGEST_REQUEST {
                client.state = State::Gone;
            } else if client.input.len() > before {
                client.last_heard = Instant::now();
            }
        }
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
        let mut clients = self.clients.iter_mut().enumerate();
        clients.find_map(|(index, client)| Some((index, client.next_step()?)))
    }

    pub fn reply(&mut self, client: usize, reply: Reply) {
        self.clients[client].state = State::Replying(reply, None);
    }

    pub fn send(&mut self, recorder: &mut Recorder) {
        self.clients
            .retain_mut(|client| client.state != State::Gone && client.send(recorder).is_some());
    }
}

impl Client {
    fn new(socket: TcpStream) -> Self {
        // Its first reply tells it that it has the whole past.
        let (state, last_heard) = (State::Replying(Ok(()), None), Instant::now());
        Self {
            socket,
            input: vec![],
            output: vec![],
            position: None,
            state,
            is_holding: false,
            last_heard,
        }
    }

    fn next_step(&mut self) -> Option<Step> {
        self.input.drain(..self.input.len() - self.input.trim_ascii_start().len());
        if self.state != State::Ready {
            return None;
        }
        let end = self.input.iter().position(|&byte| byte == b'\n')?;
        let request = serde_json::from_slice(self.input.drain(..=end).as_slice());
        self.state = State::Replying(Ok(()), None);
        match request {
            Ok(Request::Hold(is_on)) => self.is_holding = is_on,
            Ok(Request::Tick) => self.state = State::WantsTick,
            Ok(Request::Step(step)) => return Some(step),
            Err(_) => self.state = State::Gone,
        }
        None
    }

    /// `None` if it has gone, or has fallen behind all that the recording keeps.
    fn send(&mut self, recorder: &mut Recorder) -> Option<()> {
        let mut end = recorder.flush();
        if let State::Replying(_, due) = &mut self.state {
            end = *due.get_or_insert(end);
        }
        let position = self.position.get_or_insert_with(|| {
            self.output.extend(recorder.start().0);
            recorder.start().1
        });
        let lines = recorder.lines_from(*position)?;
        let count = (end - *position).min(PORTION.saturating_sub(self.output.len()) as u64);
        self.output.extend(&lines[..count as usize]);
        *position += count;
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
