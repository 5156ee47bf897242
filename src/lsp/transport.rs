//! Messages in and out. One that cannot be read spoils only itself.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::mpsc::{self, Receiver};

use lsp_server::{ErrorCode, Message, ResponseError};
use serde_json::{Value as Json, json};

use super::requests::response_error;

/// A message, or why it is none.
pub type Incoming = Result<Message, ResponseError>;

/// Reads in a thread of its own, so that the server can wait for a pause in the typing.
pub fn listen(input: impl Read + Send + 'static) -> Receiver<Incoming> {
    let (sender, receiver) = mpsc::sync_channel(0);
    std::thread::spawn(move || {
        let mut input = BufReader::new(input);
        while let Ok(Some(body)) = read_body(&mut input) {
            if sender.send(parse(&body)).is_err() {
                break;
            }
        }
    });
    receiver
}

/// `None` at the end of the input. A header without a length has an empty body.
fn read_body(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut length = 0;
    loop {
        let mut line = vec![];
        if input.read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        if line.trim_ascii().is_empty() {
            break;
        }
        if let Some((name, value)) = String::from_utf8_lossy(&line).split_once(':')
            && name.eq_ignore_ascii_case("Content-Length")
        {
            length = value.trim().parse().unwrap_or(0);
        }
    }
    let mut body = vec![];
    input.take(length).read_to_end(&mut body)?;
    Ok(Some(body))
}

fn parse(body: &[u8]) -> Incoming {
    let text = without_lone_surrogates(&String::from_utf8_lossy(body));
    let json: Json = serde_json::from_str(&text)
        .map_err(|error| response_error(ErrorCode::ParseError, error))?;
    serde_json::from_value(json).map_err(|error| response_error(ErrorCode::InvalidRequest, error))
}

/// JSON may escape half of a surrogate pair, which no Rust string can hold. U+FFFD is as long in
/// UTF-16, so every position stays right.
fn without_lone_surrogates(json: &str) -> String {
    const ESCAPE: usize = r"\uD800".len();
    let unit = |text: &str| u16::from_str_radix(text.get(..ESCAPE)?.strip_prefix(r"\u")?, 16).ok();
    let (mut mended, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(start) = rest.find('\\') {
        mended.push_str(&rest[..start]);
        rest = &rest[start..];
        let (length, replacement) = match (unit(rest), rest.get(ESCAPE..).and_then(unit)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => (2 * ESCAPE, None),
            (Some(0xD800..0xE000), _) => (ESCAPE, Some(r"\uFFFD")),
            _ if rest.starts_with(r"\\") => (2, None),
            _ => (1, None),
        };
        mended.push_str(replacement.unwrap_or(&rest[..length]));
        rest = &rest[length..];
    }
    mended + rest
}

/// The answer to what was no message, which has no id. `lsp_server` cannot write that.
pub fn refuse(output: &mut impl Write, error: &ResponseError) -> io::Result<()> {
    let body = json!({ "jsonrpc": "2.0", "id": null, "error": error }).to_string();
    write!(output, "Content-Length: {}\r\n\r\n{body}", body.len())?;
    output.flush()
}

#[test]
fn only_half_a_surrogate_pair_is_replaced() {
    assert_eq!(
        without_lone_surrogates(r"\ud83d\ud83d\ude00\ude00 \\ud83d \u00e9\n\é\"),
        r"\uFFFD\ud83d\ude00\uFFFD \\ud83d \u00e9\n\é\"
    );
}
