//! A save as bytes: JSON, with a line for each entity, wait and wire.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use super::{Save, SaveError, shorten};
use crate::limits::Limits;
use crate::load::text;

pub const FORMAT: &str = "tickwire-save";
pub const VERSION: u64 = tickwire_vm::error::SAVE_VERSION;

/// What every version starts with.
#[derive(Deserialize)]
struct Header {
    format: String,
    version: u64,
}

impl Save {
    /// It refuses to make a file that [`Save::read`] would refuse.
    pub fn to_bytes(&self, limits: &Limits) -> Result<Vec<u8>, SaveError> {
        let mut bytes = vec![];
        self.serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, Lines::default()))
            .map_err(damage)?;
        bytes.push(b'\n');
        check_limit(&bytes, limits)?;
        Ok(bytes)
    }

    pub fn read(bytes: &[u8], limits: &Limits) -> Result<Self, SaveError> {
        check_limit(bytes, limits)?;
        let text = text::decode(bytes).map_err(|error| {
            let is_cut = std::str::from_utf8(bytes).is_err_and(|end| end.error_len().is_none());
            if error.before.len() < FORMAT.len() || !starts_like_a_save(&error.before) {
                SaveError::NotASave
            } else if is_cut {
                SaveError::CutShort
            } else {
                SaveError::Damaged(format!("line {} is not UTF-8 text", error.line()))
            }
        })?;
        let refusal = |error: serde_json::Error| {
            if !starts_like_a_save(&text) {
                SaveError::NotASave
            // A number that ends at its point is an error of syntax.
            } else if error.is_eof() || text.ends_with(['.', '-', 'e']) {
                SaveError::CutShort
            } else {
                damage(error)
            }
        };
        match serde_json::from_str(&text).map_err(refusal)? {
            Header { format, .. } if format != FORMAT => Err(SaveError::NotASave),
            Header { version, .. } if version > VERSION => Err(SaveError::Newer(version)),
            Header { version: 0, .. } => Err(SaveError::Damaged("there is no version 0".into())),
            Header { .. } => serde_json::from_str(&text).map_err(damage),
        }
    }
}

fn damage(error: serde_json::Error) -> SaveError {
    SaveError::Damaged(shorten(&error.to_string()))
}

fn check_limit(bytes: &[u8], limits: &Limits) -> Result<(), SaveError> {
    match limits.file_size {
        limit if bytes.len() <= limit => Ok(()),
        limit => Err(SaveError::TooLarge(format!("the limit for a file is {limit} bytes"))),
    }
}

/// True as far as the text goes, so also if it is empty.
fn starts_like_a_save(text: &str) -> bool {
    let start = format!(r#"{{"format":"{FORMAT}""#);
    text.chars().filter(|c| !c.is_whitespace()).zip(start.chars()).all(|(a, b)| a == b)
}

/// Starts a line for each field of the save, and for each item of a field that is a list.
#[derive(Default)]
struct Lines {
    depth: usize,
}

impl Lines {
    fn open<W: ?Sized + Write>(&mut self, out: &mut W, bracket: &[u8]) -> io::Result<()> {
        self.depth += 1;
        out.write_all(bracket)
    }

    fn close<W: ?Sized + Write>(&mut self, out: &mut W, bracket: &[u8]) -> io::Result<()> {
        self.depth -= 1;
        out.write_all(bracket)
    }
}

fn separate<W: ?Sized + Write>(out: &mut W, is_first: bool, line: Option<&[u8]>) -> io::Result<()> {
    out.write_all(if is_first { b"" } else { b"," })?;
    out.write_all(line.unwrap_or_default())
}

impl serde_json::ser::Formatter for Lines {
    fn begin_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b"{")
    }

    fn begin_object_key<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        separate(out, first, (self.depth == 1).then_some(b"\n"))
    }

    fn end_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, if self.depth == 1 { b"\n}" } else { b"}" })
    }

    fn begin_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b"[")
    }

    fn begin_array_value<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        separate(out, first, (self.depth == 2).then_some(b"\n  "))
    }

    fn end_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, if self.depth == 2 { b"\n]" } else { b"]" })
    }
}
