//! Writes a recording as the game goes, in memory and perhaps to a file.

use std::io;
use std::path::Path;

use super::file::RecordingFile;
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
    /// With the position that it has come to.
    file: Option<(RecordingFile, u64)>,
}

impl Recorder {
    pub fn new(build: &Build, hosts: Vec<String>) -> Self {
        let (header, part_size) =
            (header(build, hosts), build.config.options.limits.file_size as u64 / 2);
        let headers = [header.clone(), header];
        Self {
            headers,
            lines: vec![],
            first: 0,
            newer: 0,
            limit: part_size,
            part_size,
            ticks: 0,
            file: None,
        }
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
        if let Some((mut file, _)) = self.file.take() {
            self.file = file.replace(self.parts()).ok().map(|()| (file, self.end()));
        }
    }

    pub fn write_to(&mut self, path: &Path) -> io::Result<()> {
        let end = self.flush();
        let file = RecordingFile::create(path, self.parts())?;
        self.close_file(|| None);
        self.file = Some((file, end));
        Ok(())
    }

    /// Brings the file up to date, if there is one. It ends where a write fails.
    pub fn write_out(&mut self) {
        if let Some((mut file, position)) = self.file.take() {
            let end = self.flush();
            let written = file.append(self.lines_from(position).unwrap_or_default());
            self.file = written.ok().map(|()| (file, end));
        }
    }

    pub fn close_file(&mut self, checksum: impl FnOnce() -> Option<String>) {
        self.write_out();
        // The last line tells that the game has not crashed.
        if let Some((mut file, _)) = self.file.take().filter(|_| !std::thread::panicking()) {
            let mut line = vec![];
            write_line(&mut line, &Step::End(checksum()));
            _ = file.append(&line);
        }
    }

    fn parts(&self) -> [&[u8]; 2] {
        [self.start().0, &self.lines]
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
        let mut bytes = self.parts().concat();
        if self.ticks > 0 {
            write_line(&mut bytes, &Step::Tick(self.ticks));
        }
        write_line(&mut bytes, &Step::End(checksum));
        bytes
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.close_file(|| None);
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
