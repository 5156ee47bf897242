//! Writes a recording as the game goes, in memory.

use super::{FORMAT, Header, Source, Step, VERSION, write_line};
use crate::build::Build;

/// It keeps two parts, each of which starts from a whole state. The older goes when a third begins.
pub struct Recorder {
    /// The headers of the older part and of the newer.
    headers: [Vec<u8>; 2],
    lines: Vec<u8>,
    /// Positions count the bytes of all lines, also of those that have gone.
    first: u64,
    newer: u64,
    /// Where the newer part is full.
    limit: u64,
    part_size: u64,
    /// Those that have yet to be written, as one line.
    ticks: u32,
}

impl Recorder {
    pub fn new(build: &Build, hosts: Vec<String>) -> Self {
        let (header, part_size) =
            (header(build, hosts), build.config.options.limits.file_size as u64 / 2);
        let headers = [header.clone(), header];
        Self { headers, lines: vec![], first: 0, newer: 0, limit: part_size, part_size, ticks: 0 }
    }

    pub fn add(&mut self, step: &Step) {
        self.flush();
        write_line(&mut self.lines, step);
    }

    pub fn tick(&mut self) {
        if self.ticks == u32::MAX {
            self.flush();
        }
        self.ticks += 1;
    }

    /// Gives the position of the end.
    pub fn flush(&mut self) -> u64 {
        if self.ticks > 0 {
            write_line(&mut self.lines, &Step::Tick(std::mem::take(&mut self.ticks)));
        }
        self.end()
    }

    fn end(&self) -> u64 {
        self.first + self.lines.len() as u64
    }

    pub fn is_full(&self) -> bool {
        self.end() > self.limit
    }

    /// Drops the older part. The new one has begun at `start`, with a load.
    pub fn begin_part(&mut self, start: u64, build: &Build, hosts: Vec<String>) {
        self.lines.drain(..(self.newer - self.first) as usize);
        (self.first, self.newer) = (self.newer, start);
        self.headers.swap(0, 1);
        self.headers[1] = header(build, hosts);
    }

    pub fn make_room(&mut self) {
        self.limit = self.end().saturating_add(self.part_size);
    }

    /// The header, and the position of the lines that follow it.
    pub fn start(&self) -> (&[u8], u64) {
        (&self.headers[0], self.first)
    }

    /// `None` if some of them have gone.
    pub fn lines_from(&self, position: u64) -> Option<&[u8]> {
        self.lines.get(position.checked_sub(self.first)? as usize..)
    }

    pub fn to_bytes(&self, checksum: Option<String>) -> Vec<u8> {
        let (header, first) = self.start();
        let mut bytes = [header, self.lines_from(first).unwrap_or_default()].concat();
        if self.ticks > 0 {
            write_line(&mut bytes, &Step::Tick(self.ticks));
        }
        write_line(&mut bytes, &Step::End(checksum));
        bytes
    }
}

fn header(build: &Build, hosts: Vec<String>) -> Vec<u8> {
    let (format, release) = (FORMAT.into(), env!("CARGO_PKG_VERSION").into());
    let mut line = vec![];
    write_line(
        &mut line,
        &Header { format, version: VERSION, release, hosts, level: Source::of(build) },
    );
    line
}
