//! The debugger's end.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Ipv4Addr, Shutdown, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, TryRecvError};
use std::time::{Duration, Instant};

use super::{Address, HALTED, Reply, SILENCE};
use crate::load::{Disk, FileSystem, describe};
use crate::replay::{Replay, Step, write_line};
use crate::session::{Remote, Request};
use crate::{Error, Limit, Options};

/// How long a game may leave a request unanswered.
const PATIENCE: Duration = Duration::from_secs(10);
const GONE: &str = "the game has gone";
const SILENT: &str =
    "the game does not answer, which it does only while it calls `tick` or `serve`";

pub struct Client {
    socket: TcpStream,
    requests: Sender<Vec<u8>>,
    lines: Receiver<Vec<u8>>,
    steps: Vec<Step>,
    /// How many replies are yet to come.
    unanswered: usize,
    has_halted: bool,
    folder: PathBuf,
}

impl Client {
    /// Gives all that the game has done so far. The level's paths start in `folder`.
    pub fn connect(address: &Address, folder: PathBuf) -> Result<(Self, Replay), Error> {
        let fail = |why: &str| Error::Host(format!("cannot attach to {}: {why}", address.level));
        let mut client = Self::open(address, folder).map_err(|error| fail(&describe(&error)))?;
        let header = client.lines.recv_timeout(PATIENCE).map_err(|error| match error {
            RecvTimeoutError::Timeout => fail(SILENT),
            RecvTimeoutError::Disconnected => {
                fail("it has refused the token, or has too many debuggers")
            }
        })?;
        client.wait(&|| false).map_err(|why| fail(&why))?;
        // The user's own game is trusted with its limits.
        let mut options = Options::default();
        Limit::ALL.iter().for_each(|&limit| options.limits.set(limit, usize::MAX));
        let steps = std::mem::take(&mut client.steps);
        Ok((client, Replay::of_game(&header, steps, &options)?))
    }

    fn open(address: &Address, folder: PathBuf) -> io::Result<Self> {
        let socket =
            TcpStream::connect_timeout(&(Ipv4Addr::LOCALHOST, address.port).into(), PATIENCE)?;
        socket.set_nodelay(true)?;
        let (mut writer, reader) = (socket.try_clone()?, BufReader::new(socket.try_clone()?));
        writer.write_all(format!("{}\n", address.token).as_bytes())?;
        let ((requests, to_write), (read, lines)) = (mpsc::channel(), mpsc::channel());
        std::thread::Builder::new().spawn(move || {
            let next = || match to_write.recv_timeout(SILENCE / 8) {
                Err(RecvTimeoutError::Timeout) => Some(vec![b'\n']),
                line => line.ok(),
            };
            std::iter::from_fn(next).try_for_each(|line| writer.write_all(&line))
        })?;
        std::thread::Builder::new().spawn(move || {
            reader.split(b'\n').map_while(Result::ok).try_for_each(|line| read.send(line))
        })?;
        Ok(Self {
            socket,
            requests,
            lines,
            steps: vec![],
            unanswered: 1,
            has_halted: false,
            folder,
        })
    }

    /// Gives it back if it is a reply. A line that the game's end has cut short counts as one.
    fn take(&mut self, line: &[u8]) -> Option<Reply> {
        if line == HALTED {
            self.has_halted = true;
            return None;
        }
        if let Ok(step) = serde_json::from_slice(line) {
            self.steps.push(step);
            return None;
        }
        self.unanswered = self.unanswered.saturating_sub(1);
        Some(serde_json::from_slice(line).unwrap_or_else(|_| Err(GONE.into())))
    }
}

impl Remote for Client {
    fn send(&mut self, request: &Request) {
        let mut line = vec![];
        write_line(&mut line, request);
        // If the game has gone, that shows in what is read.
        _ = self.requests.send(line);
        self.unanswered += 1;
    }

    fn wait(&mut self, should_stop: &dyn Fn() -> bool) -> Reply {
        let (mut reply, mut last_heard) = (Ok(()), Instant::now());
        while self.unanswered > 0 {
            match self.lines.recv_timeout(Duration::from_millis(50)) {
                Ok(line) => {
                    (reply, last_heard) = (self.take(&line).unwrap_or(reply), Instant::now())
                }
                Err(RecvTimeoutError::Disconnected) => return Err(GONE.into()),
                Err(RecvTimeoutError::Timeout)
                    if should_stop() || last_heard.elapsed() > PATIENCE =>
                {
                    return Err(format!("{SILENT}; it will get the request then"));
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
        reply
    }

    fn wait_briefly(&mut self) {
        let start = Instant::now();
        _ = self.wait(&|| start.elapsed() > SILENCE);
    }

    fn has_halted(&mut self) -> bool {
        std::mem::take(&mut self.has_halted)
    }

    fn receive(&mut self) -> Option<Vec<Step>> {
        loop {
            match self.lines.try_recv() {
                Ok(line) => drop(self.take(&line)),
                Err(TryRecvError::Disconnected) if self.steps.is_empty() => return None,
                Err(_) => return Some(std::mem::take(&mut self.steps)),
            }
        }
    }
}

impl FileSystem for Client {
    fn read(&self, path: &Path, most: usize) -> io::Result<Vec<u8>> {
        Disk.read(&self.folder.join(path), most)
    }

    fn identify(&self, path: &Path) -> PathBuf {
        Disk.identify(&self.folder.join(path))
    }

    fn list(&self, folder: &Path) -> Vec<String> {
        Disk.list(&self.folder.join(folder))
    }
}

impl Drop for Client {
    /// This ends both threads, and lets the game go on.
    fn drop(&mut self) {
        _ = self.socket.shutdown(Shutdown::Both);
    }
}
