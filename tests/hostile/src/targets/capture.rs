//! Opens a whole capture, and asks it all that needs no GPU and no other project's parser.

use crate::parts::file_of;
use framelight_model::diff::{Side, diff};
use framelight_model::{Capture, EventKind, explain, mesh};
use framelight_protocol::{At, BufferView, Error, Id, MeshChoice, Reading, Request, Response, StackOf};

/// Only so many of each are asked about, as a damaged capture may have very many.
const MOST: usize = 150;

/// Stands in for a replay.
pub(super) fn read_buffer(_: Id, _: usize, _: u64, size: u64) -> Result<Vec<u8>, Error> {
    if size > 1 << 20 { Err(no_gpu()) } else { Ok((0..size).map(|byte| u8::from(byte % 4 == 0)).collect()) }
}

fn no_gpu() -> Error {
    Error::NoGpu("there is none".into())
}

pub(super) fn check(input: &[u8]) -> bool {
    let file = file_of(input);
    _ = framelight_model::summary(file.path(), 4);
    let Ok(capture) = Capture::open(file.path()) else { return false };
    ask(&capture, &mut |request| capture.answer(&request, &mut read_buffer)?.ok());
    for index in work(&capture).filter(|index| capture.events[*index].kind == EventKind::Draw).take(4) {
        _ = capture.call_stack(StackOf::Event(capture.event_ref(index)));
        let mut cursor = capture.cursor();
        let cursor = cursor.seek(index);
        if let Ok((plan, mut rows)) = mesh::Plan::new(cursor, MeshChoice::default(), &mut read_buffer)
            && plan.draws.iter().map(mesh::SubDraw::rows).sum::<u64>() < 10_000
        {
            _ = mesh::add_inputs(&mut rows, cursor, &plan, &mut read_buffer);
        }
    }
    _ = capture.frame_stacks(None, &());
    let [first, last] = [0, capture.frames.len() - 1].map(|frame| &capture.frames[frame]);
    _ = explain::explain((&capture, last), (&capture, first), &mut |_| Err(no_gpu()));
    if capture.events.len() < 100 * MOST {
        let [new, old] = [last, first].map(|frame| Side { capture: &capture, frame, replay: None });
        _ = diff(new, old, &());
    }
    true
}

fn work(capture: &Capture) -> impl Iterator<Item = usize> {
    let frame = capture.frames[capture.frames.len() - 1].events.clone();
    frame.filter(|index| !matches!(capture.events[*index].kind, EventKind::State | EventKind::Label)).take(MOST)
}

pub(super) fn ask(capture: &Capture, answer: &mut dyn FnMut(Request) -> Option<Response>) {
    let (frame, name) = (Some(capture.frames[capture.frames.len() - 1].number), String::from("presented"));
    for request in [Request::Info, Request::AsRan, Request::Resources, Request::Events { frame }] {
        answer(request);
    }
    answer(Request::Shaders { frame });
    answer(Request::FindImage { name, frame });
    for object in capture.manifest.objects.iter().take(MOST) {
        answer(Request::Resource { id: object.id });
    }
    let mut earlier = None;
    for index in work(capture) {
        let event = capture.event_ref(index);
        let at = At::event(event.frame, event.event);
        answer(Request::Inspect { at });
        if !capture.events[index].kind.is_action() {
            continue;
        }
        answer(Request::Adjustables { at });
        answer(Request::Suspect { at });
        answer(Request::CompareDraws { at, against: earlier.replace(at).unwrap_or(at) });
        let Some(Response::BoundBuffers(buffers)) = answer(Request::BoundBuffers { at }) else { continue };
        for bound in buffers.into_iter().take(4) {
            let (buffer, offset, reading) = (bound.buffer.id, bound.offset, Reading::Layout(bound.layout));
            let view = BufferView { buffer, at, offset, size: Some(bound.size), reading };
            answer(Request::BufferRows { view, rows: 0..4 });
        }
    }
}
