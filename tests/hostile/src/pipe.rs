//! The framing of the pipe to a worker, written here apart from the code that reads it.

use framelight_protocol::{BufferData, Error, Link, Request, Response};
use std::ops::Range;

/// A bit in the length of a bulk: its bytes are in the file in memory, and not in the pipe.
pub const ON_TRAY: u64 = 1 << 63;
/// What that file holds. It takes nothing smaller.
pub static TRAY: [u8; 64 << 10] = [7; 64 << 10];

/// The places of these among the kinds of message.
const REQUEST: u8 = 0;
const DONE: u8 = 4;
const TICKET: u64 = 1;

/// The length need not be true.
pub fn frame(length: u64, bytes: &[u8]) -> Vec<u8> {
    [&length.to_le_bytes()[..], bytes].concat()
}

fn message(contents: &impl serde::Serialize) -> Vec<u8> {
    let bytes = postcard::to_stdvec(contents).unwrap();
    frame(bytes.len() as u64, &bytes)
}

pub fn request(request: &Request) -> Vec<u8> {
    message(&(REQUEST, TICKET, request))
}

/// `bulk` is the frame that follows each message of a worker.
pub fn answer(response: &Response, bulk: &[u8]) -> Vec<u8> {
    [&message(&(DONE, TICKET, Ok::<_, Error>(response)))[..], bulk].concat()
}

/// An answer whose bytes travel as a bulk.
pub fn buffer(bytes: &[u8]) -> Response {
    let buffer = Link { id: 1, kind: "Buffer".into(), name: None };
    Response::Buffer(Box::new(BufferData { buffer, size: 1 << 20, offset: 0, bytes: bytes.to_vec().into() }))
}

/// Where each frame lies, with its length, up to the first that is not whole. A bare message has none.
pub(crate) fn frames(input: &[u8]) -> Vec<Range<usize>> {
    let (mut frames, mut start) = (Vec::new(), 0);
    while let Some((length, rest)) = input[start..].split_first_chunk::<8>() {
        let size = match u64::from_le_bytes(*length) {
            length if length <= rest.len() as u64 => 8 + length as usize,
            length if (length ^ ON_TRAY) <= TRAY.len() as u64 => 8,
            _ => break,
        };
        frames.push(start..start + size);
        start += size;
    }
    frames
}
