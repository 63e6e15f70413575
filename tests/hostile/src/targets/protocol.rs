//! Messages between a client and its worker, and the layouts that a user types.

use super::capture::{ask, read_buffer};

use crate::{pipe, seeds};
use framelight_model::Capture;
use framelight_protocol::{At, BufferView, Packing, Reading, Request, Response};
use serde::Serialize;
use std::sync::LazyLock;

static STACK: LazyLock<Capture> = LazyLock::new(|| seeds::open(&seeds::kept("stack")).unwrap());
static GL: LazyLock<Capture> = LazyLock::new(|| seeds::open(&seeds::kept("gl")).unwrap());

fn bytes_of(message: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(message).unwrap()
}

/// The longest request and the longest answer of each kind, bare and framed, and streams with bulks.
pub(super) fn seeds() -> Vec<Vec<u8>> {
    let (mut requests, mut responses) = (vec![bytes_of(&Request::Unedited(Request::Info.into()))], Vec::new());
    ask(&GL, &mut |request| {
        let response = GL.answer(&request, &mut read_buffer)?.ok();
        requests.push(bytes_of(&request));
        responses.extend(response.as_ref().map(bytes_of));
        response
    });
    for messages in [&mut requests, &mut responses] {
        messages.sort_by_key(|bytes| (bytes[0], std::cmp::Reverse(bytes.len())));
        messages.dedup_by_key(|bytes| bytes[0]);
    }
    let framed_request = |bytes: &[u8]| pipe::request(&postcard::from_bytes(bytes).unwrap()).repeat(2);
    let bulks = [pipe::frame(3, b"abc"), pipe::frame(pipe::ON_TRAY | pipe::TRAY.len() as u64, &[])];
    let with_bulks = bulks.map(|bulk| pipe::answer(&pipe::buffer(&[]), &bulk)).concat();
    let framed_response = |bytes: &[u8]| {
        [&with_bulks[..], &pipe::answer(&postcard::from_bytes(bytes).unwrap(), &pipe::frame(0, &[]))[..]].concat()
    };
    let mut streams: Vec<Vec<u8>> = requests.iter().map(|bytes| framed_request(bytes)).collect();
    streams.extend(responses.iter().map(|bytes| framed_response(bytes)));
    [requests, responses, streams].concat()
}

/// Reads the input as what comes out of either end of the pipe, and as one message.
pub(super) fn check(input: &[u8]) -> bool {
    let has_requests = Request::all_in(input).is_ok_and(|all| !all.is_empty());
    let has_responses = Response::all_in(input, &pipe::TRAY).is_ok_and(|all| !all.is_empty());
    check_message(input) || has_requests || has_responses
}

/// Reads the input as an answer and as a request.
fn check_message(input: &[u8]) -> bool {
    let (response, request) = (postcard::from_bytes::<Response>(input), postcard::from_bytes::<Request>(input));
    if let Ok(response) = &response {
        let bytes = bytes_of(response);
        assert!(bytes_of(&postcard::from_bytes::<Response>(&bytes).unwrap()) == bytes);
    }
    // These would run glslang, or search the folders that the input names.
    let is_outward = |request: &&Request| {
        use Request::*;
        matches!(request, Source { .. } | Disassembly { .. } | SearchSources { .. } | SourcePaths(_))
    };
    if let Some(request) = request.as_ref().ok().filter(|request| !is_outward(request)) {
        GL.answer(request, &mut read_buffer);
    }
    response.is_ok() || request.is_ok()
}

pub(super) fn check_layout(input: &[u8]) -> bool {
    let (text, buffer) = (String::from_utf8_lossy(input), STACK.find_buffer("patch").unwrap());
    let is_read = Packing::ALL.map(|packing| {
        let reading = Reading::Typed { text: text.to_string(), packing };
        let view = BufferView { buffer, at: At::default(), offset: 4, size: None, reading };
        let rows = STACK.buffer_rows(&view, 0..3, &mut read_buffer).unwrap();
        assert_eq!(rows.csv_rows().lines().count() as u64, rows.rows.end - rows.rows.start);
        rows.csv_head();
        rows.mistake.is_none()
    });
    is_read.contains(&true)
}
