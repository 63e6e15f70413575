//! The worker's pipe gives whole messages or an error, whatever its lengths claim.

use crate::limit_memory;
use framelight_hostile::pipe::{self, ON_TRAY, TRAY};
use framelight_protocol::{Request, Response};

fn answer_with(length: u64, bytes: &[u8]) -> Vec<u8> {
    pipe::answer(&pipe::buffer(&[]), &pipe::frame(length, bytes))
}

#[test]
fn bulks_come_by_the_pipe_and_by_the_tray() {
    let stream = [answer_with(3, b"abc"), answer_with(ON_TRAY | TRAY.len() as u64, &[]), answer_with(0, &[])].concat();
    let expected = [pipe::buffer(b"abc"), pipe::buffer(&TRAY), pipe::buffer(&[])];
    assert_eq!(Response::all_in(&stream, &TRAY).unwrap(), expected);
}

#[test]
fn a_message_that_is_cut_anywhere_is_refused() {
    let (request, answer) = (pipe::request(&Request::Info), answer_with(3, b"abc"));
    assert_eq!(Request::all_in(&request.repeat(2)).unwrap(), [Request::Info, Request::Info]);
    assert!((1..request.len()).all(|end| Request::all_in(&request[..end]).is_err()));
    assert!((1..answer.len()).all(|end| Response::all_in(&answer[..end], &TRAY).is_err()));
}

#[test]
fn a_false_length_is_refused_before_it_is_allocated() {
    limit_memory();
    for length in [TRAY.len() as u64 + 1, 1 << 40, ON_TRAY - 1] {
        for length in [length, length | ON_TRAY] {
            let message = pipe::frame(length, b"abc");
            assert!(Request::all_in(&message).is_err() && Response::all_in(&message, &TRAY).is_err(), "{length:#x}");
            assert!(Response::all_in(&answer_with(length, &[]), &TRAY).is_err(), "{length:#x}");
        }
    }
}
