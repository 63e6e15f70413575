//! Makes each GL call an event.
//!
//! Zink moves uploads to a command buffer that runs ahead of the rest, and submits long after it records, so Vulkan's
//! order is not GL's. Only the work in a submit's last command buffer and the presents keep it, and the GL calls up to
//! the one that caused such an event go just before it.

use crate::events::{Event, Flattened};
use framelight_protocol::{EventKind, Group, GroupKind};
use framelight_state::gl::{Gl, Kind};
use rustc_hash::FxHashMap;

pub(super) fn weave(gl: &Gl, flat: &mut Flattened) {
    let old = std::mem::take(&mut flat.events);
    let mut last_runs = FxHashMap::default();
    for event in &old {
        last_runs.extend(event.run.map(|run| (event.entry, run)));
    }
    let is_in_order = |event: &Event| event.run == last_runs.get(&event.entry).copied();
    let flushes = |call: u32| matches!(gl.calls[call as usize].kind, Kind::Swap | Kind::Other);
    let is_anchor = |event: &Event| {
        let is_work = event.kind.is_action() || event.kind == EventKind::BeginPass;
        event.kind == EventKind::Present || (is_work && is_in_order(event))
    };
    let mut by_frame = FxHashMap::<u64, Vec<u32>>::default();
    for (position, call) in (0..).zip(&gl.calls) {
        call.frame.into_iter().for_each(|frame| by_frame.entry(frame).or_default().push(position));
    }
    // For each old event and for the end, the new index of the GL events before it, and its own.
    let mut moved = Vec::with_capacity(old.len() + 1);
    for frame in &flat.frames {
        let mut waiting = by_frame.remove(&frame.number).unwrap_or_default().into_iter().peekable();
        // A GL event shares the entry of the event that it precedes, and a write must not seem to happen twice.
        let last = frame.events.clone().rfind(|index| old[*index].kind != EventKind::HostWrite);
        for index in frame.events.clone() {
            let (next, start) = (old[index], flat.events.len());
            let limit = match next.gl {
                _ if Some(index) == last => Some(u32::MAX),
                // What came before a swap or a flush belongs to the pass that this ends.
                Some(call) if next.kind == EventKind::EndPass && is_in_order(&next) && flushes(call) => {
                    call.checked_sub(1)
                }
                call => call.filter(|_| is_anchor(&next)),
            };
            while let Some(position) = waiting.next_if(|position| Some(*position) <= limit) {
                let pass = next.pass.filter(|_| next.kind != EventKind::BeginPass);
                flat.events.push(Event { kind: EventKind::Gl, call: None, gl: Some(position), pass, ..next });
            }
            moved.push((start, flat.events.len()));
            flat.events.push(next);
        }
    }
    moved.push((flat.events.len(), flat.events.len()));
    for events in flat.frames.iter_mut().map(|it| &mut it.events).chain(flat.runs.iter_mut().map(|it| &mut it.events)) {
        *events = moved[events.start].0..moved[events.end].0;
    }
    for pass in &mut flat.passes {
        pass.events = moved[pass.events.start].1..moved[pass.events.end].0;
    }
}

/// Makes the debug groups the labels, in place of any that Zink set.
pub(super) fn label(gl: &Gl, flat: &mut Flattened) {
    let labels = &mut flat.labels;
    (labels.paths, labels.spans) = (vec![Vec::new()], Vec::new());
    let mut paths = FxHashMap::<&[String], u32>::from_iter([(&[][..], 0)]);
    let mut open = Vec::<usize>::new();
    for (index, event) in (0..).zip(&mut flat.events) {
        let call = event.gl.map(|position| &gl.calls[position as usize]);
        let groups = call.map_or(&[][..], |call| &call.groups[..call.groups.len().min(crate::events::MAX_DEPTH)]);
        event.labels = *paths.entry(groups).or_insert_with(|| {
            labels.paths.push(groups.to_vec());
            labels.paths.len() as u32 - 1
        });
        let Some(call) = call.filter(|_| event.kind == EventKind::Gl) else { continue };
        let older = &groups[..groups.len().saturating_sub(usize::from(call.kind == Kind::PushGroup))];
        let kept = open.iter().zip(older).take_while(|(span, name)| labels.spans[**span].name == **name).count();
        open.drain(kept..).for_each(|span| labels.spans[span].events.end = index);
        for name in &groups[kept..] {
            open.push(labels.spans.len());
            let (name, events) = (name.clone(), index..u32::MAX);
            labels.spans.push(Group { kind: GroupKind::Label, name, parent: None, events, color: None });
        }
        if let Some(span) = open.pop_if(|_| call.kind == Kind::PopGroup) {
            labels.spans[span].events.end = index + 1;
        }
    }
}
