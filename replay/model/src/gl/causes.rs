//! Which GL call each Vulkan event is the work of.

use super::Place;
use crate::events::{Event, Flattened};
use framelight_protocol::EventKind;
use framelight_schema::{Calls, f};
use framelight_state::gl::{Call, Gl, Kind, Value};
use framelight_state::pass::LOAD_OP_CLEAR;
use std::collections::VecDeque;

/// For how many GL calls a clear may be put off.
const MAX_DELAY: u32 = 1 << 16;

pub(super) fn assign(gl: &Gl, flat: &mut Flattened) {
    for event in &mut flat.events {
        event.gl = event.call.and_then(|call| gl.of_calls.get(call as usize)?.checked_sub(1));
    }
    // State that has no call of its own was set for the command that follows it.
    for index in (1..flat.events.len()).rev() {
        let (next, event) = (flat.events[index], &mut flat.events[index - 1]);
        if event.kind == EventKind::State && event.run == next.run {
            event.gl = event.gl.or(next.gl);
        }
    }
}

/// Zink puts a clear off until a later call begins a pass, which then seems to have cleared: a whole clear as the pass
/// begins, and a scissored one just after. Gives such work back to the clear, and returns the other clears that it does
/// too, each with the one that got it.
pub(super) fn reassign_clears(gl: &Gl, calls: &Calls, flat: &mut Flattened) -> Vec<(u32, u32)> {
    let state = |position: u32| gl.calls[position as usize].state.map(|state| &gl.states[state as usize]);
    let framebuffer = |position: u32| state(position).map(|state| state.framebuffer.name);
    let is_scissored = |position: &u32| {
        let mut settings = state(*position).into_iter().flat_map(|state| &state.settings);
        settings.any(|(name, value)| name == "GL_SCISSOR_TEST" && *value == Value::Bool(true))
    };
    let mut is_done = vec![false; gl.calls.len()];
    let (mut merged, mut scissored, mut first_unseen) = (Vec::new(), VecDeque::new(), 0);
    for event in &mut flat.events {
        let Some(maker) = event.gl else { continue };
        let is_open = |position: &u32| {
            let call = &gl.calls[*position as usize];
            call.kind == Kind::Clear && call.error.is_none() && !is_done[*position as usize]
        };
        match event.kind {
            EventKind::BeginPass => {
                let mut waiting: Vec<u32> = (first_unseen..maker).filter(is_open).collect();
                let last = waiting.last().map(|last| framebuffer(*last));
                waiting.retain(|other| Some(framebuffer(*other)) == last);
                let mut whole: VecDeque<u32>;
                (scissored, whole) = waiting.into_iter().partition(is_scissored);
                if begins_with_clear(event, calls) {
                    first_unseen = first_unseen.max(maker);
                    // A scissor may cover all.
                    whole.extend(scissored.pop_front_if(|_| whole.is_empty()));
                    let colors = whole.iter().rfind(|it| clears_color(&gl.calls[**it as usize]));
                    let owner = *colors.or(whole.back()).unwrap_or(&maker);
                    merged.extend(whole.iter().filter(|other| **other != owner).map(|other| (*other, owner)));
                    (event.gl, is_done[owner as usize]) = (Some(owner), true);
                }
            }
            EventKind::Clear => {
                let is_own = gl.calls[maker as usize].kind == Kind::Clear && !scissored.iter().any(is_open);
                // Each has a command for its colours, and after all of those one for its depth.
                let owner = scissored.pop_front_if(|_| event.pass.is_some() && !is_own);
                scissored.extend(owner);
                (event.gl, is_done[owner.unwrap_or(maker) as usize]) = (owner.or(event.gl), true);
            }
            EventKind::Draw => {
                scissored.clear();
                is_done[maker as usize] = true;
            }
            _ => {}
        }
        // What is still open long after was dropped.
        first_unseen = first_unseen.max(maker.saturating_sub(MAX_DELAY));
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
