//! Binds of what is bound already.

use super::{Finding, Subject};
use framelight_model::{Capture, EventKind, FrameEvents};
use framelight_protocol::HintKind;
use framelight_schema::{Call, Command, Value, f};
use framelight_state::effects::transfer_arguments;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// Fewer of one kind than this, or a smaller share of them, are not worth a change to the program.
const LEAST_COUNT: usize = 8;
const LEAST_SHARE: f64 = 0.1;

const PIPELINE: &str = "pipeline";
const SETS: &str = "descriptor set";
const VERTICES: &str = "vertex buffer";
const INDICES: &str = "index buffer";

/// What one command puts where.
struct Bind {
    what: &'static str,
    /// A bind with another of these may disturb every slot.
    context: [u64; 3],
    slots: Vec<(u64, Vec<u64>)>,
}

impl Bind {
    fn of(call: Call) -> Option<Self> {
        use Command::*;
        let arguments = transfer_arguments(call);
        let number = |name| arguments.get(name).u64();
        let numbered = |first, list| (number(first)..).zip(arguments.get(list).iter().map(Value::handle));
        let (what, context, slots) = match call.command() {
            vkCmdBindPipeline => {
                (PIPELINE, [0; 3], vec![(number(f::pipelineBindPoint), vec![call.get(f::pipeline).handle()])])
            }
            vkCmdBindDescriptorSets | vkCmdBindDescriptorSets2 => {
                // Which set a dynamic offset is for depends on the others in the call.
                let offsets = arguments.get(f::pDynamicOffsets).iter().map(Value::u64);
                let shape = [number(f::firstSet), number(f::descriptorSetCount)];
                let offsets: Vec<_> = offsets.flat_map(|offset| [offset, shape[0], shape[1]]).collect();
                let slots = numbered(f::firstSet, f::pDescriptorSets);
                let context = [arguments.get(f::layout).handle(), number(f::pipelineBindPoint), number(f::stageFlags)];
                (SETS, context, slots.map(|(slot, set)| (slot, [&[set], &offsets[..]].concat())).collect())
            }
            // A pipeline may have replaced the strides since.
            vkCmdBindVertexBuffers | vkCmdBindVertexBuffers2 if call.get(f::pStrides).is_null() => {
                let slots = numbered(f::firstBinding, f::pBuffers).enumerate().map(|(at, (slot, buffer))| {
                    (slot, vec![buffer, call.get(f::pOffsets).at(at).u64(), call.get(f::pSizes).at(at).u64()])
                });
                (VERTICES, [0; 3], slots.collect())
            }
            vkCmdBindIndexBuffer | vkCmdBindIndexBuffer2 => {
                let value =
                    vec![call.get(f::buffer).handle(), number(f::offset), number(f::size), number(f::indexType)];
                (INDICES, [0; 3], vec![(0, value)])
            }
            _ => return None,
        };
        Some(Self { what, context, slots })
    }
}

/// What a command that is no [`Bind`] leaves unknown.
fn disturbs(command: Command) -> Option<&'static str> {
    let name = command.as_str();
    match command {
        Command::vkCmdBindShadersEXT => Some(PIPELINE),
        Command::vkCmdBindVertexBuffers2 => Some(VERTICES),
        _ => (name.contains("Descriptor") || name.contains("Heap")).then_some(SETS),
    }
}

#[derive(Default)]
struct Bound {
    context: [u64; 3],
    slots: FxHashMap<u64, Vec<u64>>,
}

pub(super) fn find(capture: &Capture, frame: &FrameEvents) -> Vec<Finding> {
    let mut bound = FxHashMap::<&str, Bound>::default();
    let mut tallies = BTreeMap::<&str, (usize, Vec<usize>)>::new();
    let mut run = None;
    for index in frame.events.clone() {
        let event = &capture.events[index];
        let Some(call) = capture.event_call(index) else { continue };
        if std::mem::replace(&mut run, event.run) != event.run
            || framelight_state::generated::is_generated(call.command())
        {
            bound.clear();
        }
        if event.kind != EventKind::State {
            continue;
        }
        let Some(Bind { what, context, slots }) = Bind::of(call) else {
            disturbs(call.command()).and_then(|what| bound.remove(what));
            continue;
        };
        let (known, (total, redundant)) = (bound.entry(what).or_default(), tallies.entry(what).or_default());
        if std::mem::replace(&mut known.context, context) != context {
            known.slots.clear();
        }
        *total += 1;
        redundant.extend(slots.iter().all(|(slot, value)| known.slots.get(slot) == Some(value)).then_some(index));
        known.slots.extend(slots);
    }
    tallies.retain(|_, (total, redundant)| redundant.len() >= LEAST_COUNT.max((*total as f64 * LEAST_SHARE) as usize));
    let findings = tallies.into_iter().map(|(what, (total, events))| {
        let text = format!(
            "Redundant binds: {} of the frame's {total} {what} binds repeat what is bound already. Skip them, to save \
             the time of recording them.",
            events.len()
        );
        let evidence = [("redundant", events.len() as f64), ("binds", total as f64)];
        let subject = Subject { lead: events[0], events, image: None };
        Finding { hint: subject.hint(capture, HintKind::RedundantBinds, text, &evidence), weight: evidence[0].1 }
    });
    findings.collect()
}
