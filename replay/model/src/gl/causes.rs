//! Which GL call each Vulkan event is the work of.

use super::Place;
use crate::events::{Event, Flattened};
use framelight_protocol::EventKind;
use framelight_schema::{Calls, f};
use framelight_state::gl::{Call, Gl, Kind, Value};
use framelight_state::pass::LOAD_OP_CLEAR;

pub(super) fn assign(gl: &Gl, flat: &mut Flattened) {
    for event in &mut flat.events {
        event.gl = event.call.and_then(|call| gl.of_calls.get(call as usize)?.checked_sub(1));
    }
}

/// Zink puts a clear off until a later call begins a pass, which then seems to have cleared. Gives such work back to the
/// clear, and returns the other clears that it does too, each with the one that got it.
pub(super) fn reassign_clears(gl: &Gl, calls: &Calls, flat: &mut Flattened) -> Vec<(u32, u32)> {
    let mut is_done = vec![false; gl.calls.len()];
    let (mut merged, mut first_open) = (Vec::new(), 0);
    for event in &mut flat.events {
        let Some(maker) = event.gl else { continue };
        let kind = gl.calls[maker as usize].kind;
        let is_put_off = match event.kind {
            EventKind::BeginPass => begins_with_clear(event, calls),
            EventKind::Clear => event.pass.is_some() && kind != Kind::Clear,
            _ => false,
        };
        if !is_put_off {
            if matches!(event.kind, EventKind::Draw | EventKind::Clear) {
                is_done[maker as usize] = true;
            }
            continue;
        }
        let is_waiting = |position: &u32| {
            let call = &gl.calls[*position as usize];
            call.kind == Kind::Clear && call.error.is_none() && !is_done[*position as usize]
        };
        let mut waiting: Vec<u32> = (first_open..maker).filter(is_waiting).collect();
        first_open = first_open.max(maker);
        let framebuffer = |position: u32| {
            let state = gl.calls[position as usize].state.map(|state| &gl.states[state as usize]);
            state.map(|state| state.framebuffer.name)
        };
        let Some(&last) = waiting.last() else { continue };
        waiting.retain(|other| framebuffer(*other) == framebuffer(last));
        let owner = waiting.iter().copied().rfind(|it| clears_color(&gl.calls[*it as usize])).unwrap_or(last);
        event.gl = Some(owner);
        merged.extend(waiting.into_iter().filter(|other| *other != owner).map(|other| (other, owner)));
    }
    merged
}

fn begins_with_clear(event: &Event, calls: &Calls) -> bool {
    let Some(call) = event.call.and_then(|call| calls.get(call as usize)) else { return false };
    let info = call.get(f::pRenderingInfo);
    let others = [info.get(f::pDepthAttachment), info.get(f::pStencilAttachment)];
    let mut attachments = info.get(f::pColorAttachments).iter().chain(others);
    attachments.any(|it| it.get(f::imageView).handle() != 0 && it.get(f::loadOp).u32() == LOAD_OP_CLEAR)
        || call.get(f::pRenderPassBegin).get(f::clearValueCount).u32() > 0
}

fn clears_color(call: &Call) -> bool {
    call.arguments.iter().any(|(_, value)| match value {
        Value::Flags(names) => names.iter().any(|name| name == "GL_COLOR_BUFFER_BIT"),
        Value::Enum(name) => name == "GL_COLOR",
        _ => false,
    })
}

pub(super) fn places(gl: &Gl, flat: &Flattened, merged: &[(u32, u32)]) -> Vec<Place> {
    let mut places = vec![Place::default(); gl.calls.len()];
    for (index, event) in flat.events.iter().enumerate() {
        let Some(position) = event.gl else { continue };
        let place = &mut places[position as usize];
        match (gl.calls[position as usize].kind, event.kind) {
            (_, EventKind::Gl) => place.event = Some(index),
            (Kind::Draw, EventKind::Draw)
            | (Kind::Dispatch, EventKind::Dispatch)
            | (Kind::Clear, EventKind::BeginPass)
            | (Kind::Swap, EventKind::Present) => place.work = Some(index),
            (Kind::Clear | Kind::Copy, kind) if kind.is_action() => place.work = Some(index),
            // Some bitmaps and rectangles of pixels are copied.
            (Kind::Draw, EventKind::Copy) if place.work.is_none() && draws_pixels(&gl.calls[position as usize]) => {
                place.work = Some(index);
            }
            _ => {}
        }
    }
    for &(clear, owner) in merged {
        places[clear as usize] = Place { work: places[owner as usize].work, is_merged: true, ..places[clear as usize] };
    }
    places
}

fn draws_pixels(call: &Call) -> bool {
    matches!(call.name.as_str(), "glCopyPixels" | "glDrawPixels")
}
