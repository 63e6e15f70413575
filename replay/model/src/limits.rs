//! How much a capture may ask for. A small file can run one command buffer, or name one large call, many times over,
//! so the totals are worked out before anything is built. `docs/security.md` states the limits.

use framelight_protocol::Error;
use framelight_schema::{Call, Calls, Command, Handle, Value, f};
use framelight_state::descriptors::allocation;
use framelight_state::effects::transfer_arguments;
use framelight_state::saved::{Action, Id, Manifest};
use rustc_hash::FxHashMap;
use std::fmt::Display;

pub(crate) const MAX_SECTION_MEMORY: usize = 2 << 30;
/// Of the distinct lists of open labels.
pub(crate) const MAX_LABEL_BYTES: usize = 256 << 20;
const MAX_EVENTS: u64 = 1 << 25;
/// Of the arguments of all events.
const MAX_ARGUMENT_BYTES: u64 = 8 << 30;
/// Of the keyframe and the host's writes together. A diff keeps a note of each page.
const MAX_MEMORY_BYTES: u64 = 256 << 30;
const MAX_SECONDARY_DEPTH: u32 = 32;
/// In all sets, each binding counted up to the last element that is written.
const MAX_DESCRIPTORS: u64 = 1 << 25;
/// Devices allow some dozens.
const MAX_PUSHED_DESCRIPTORS: u64 = 1 << 12;

pub(crate) fn exceeded(what: impl Display) -> Error {
    Error::Unsupported(format!(
        "the capture is over Framelight's limits: {what}. If it is a real capture, take one of fewer frames"
    ))
}

fn at_most(count: u64, limit: u64, things: &str) -> Result<(), Error> {
    if count <= limit { Ok(()) } else { Err(exceeded(format!("it has more than {limit} {things}"))) }
}

/// The parts have been validated. `sizes` has the bytes that each call takes.
pub(crate) fn check(manifest: &Manifest, calls: &Calls, sizes: &[u32]) -> Result<(), Error> {
    let total = Weigher::new(manifest, sizes).journal()?;
    at_most(total.events, MAX_EVENTS, "events")?;
    at_most(total.runs, MAX_EVENTS, "runs of command buffers")?;
    if total.bytes > MAX_ARGUMENT_BYTES {
        return Err(exceeded(format!("its events have over {} GiB of arguments", MAX_ARGUMENT_BYTES >> 30)));
    }
    if memory_bytes(manifest) > MAX_MEMORY_BYTES {
        return Err(exceeded(format!("it fills over {} GiB of buffers", MAX_MEMORY_BYTES >> 30)));
    }
    at_most(set_bindings(manifest, calls).saturating_add(written_descriptors(calls)?), MAX_DESCRIPTORS, "descriptors")
}

#[derive(Clone, Copy, Default)]
struct Weight {
    events: u64,
    runs: u64,
    bytes: u64,
    /// How many levels of command buffers it has.
    depth: u32,
}

impl Weight {
    fn plus(self, other: Self) -> Self {
        Self {
            events: self.events.saturating_add(other.events),
            runs: self.runs.saturating_add(other.runs),
            bytes: self.bytes.saturating_add(other.bytes),
            depth: self.depth.max(other.depth),
        }
    }
}

struct Weigher<'a> {
    manifest: &'a Manifest,
    /// For each call and for the end, the bytes of all before it.
    starts: Vec<u64>,
    recordings: Vec<Option<Weight>>,
}

impl<'a> Weigher<'a> {
    fn new(manifest: &'a Manifest, sizes: &[u32]) -> Self {
        let ends = sizes.iter().scan(0, |sum, size| {
            *sum += u64::from(*size);
            Some(*sum)
        });
        Self {
            manifest,
            starts: [0].into_iter().chain(ends).collect(),
            recordings: vec![None; manifest.recordings.len()],
        }
    }

    fn calls(&self, start: u32, end: u32) -> Weight {
        let bytes = self.starts[end as usize] - self.starts[start as usize];
        Weight { events: (end - start).into(), bytes, ..Weight::default() }
    }

    fn journal(&mut self) -> Result<Weight, Error> {
        self.manifest.journal.iter().try_fold(Weight::default(), |total, entry| {
            Ok(total.plus(match &entry.action {
                Action::Call { call, .. } => self.calls(*call, call + 1),
                Action::Submit { call, recordings, .. } => self.calls(*call, call + 1).plus(self.runs(recordings, 0)?),
                Action::HostWrite { .. } | Action::AmbiguousWrite { .. } => Weight { events: 1, ..Weight::default() },
            }))
        })
    }

    /// `depth` counts the command buffers round these.
    fn runs(&mut self, recordings: &[u32], depth: u32) -> Result<Weight, Error> {
        recordings.iter().try_fold(Weight::default(), |total, &index| {
            let known = self.recordings[index as usize];
            if depth + known.map_or(1, |weight| weight.depth) > MAX_SECONDARY_DEPTH + 1 {
                let text = format!("its command buffers run each other more than {MAX_SECONDARY_DEPTH} deep");
                return Err(Error::Damaged(text));
            }
            let weight = known.map_or_else(|| self.run(index, depth), Ok)?;
            self.recordings[index as usize] = Some(weight);
            Ok(total.plus(weight))
        })
    }

    fn run(&mut self, index: u32, depth: u32) -> Result<Weight, Error> {
        let recording = &self.manifest.recordings[index as usize];
        let inner = self.runs(&recording.secondaries, depth + 1)?;
        let own = self.calls(recording.calls.start + 1, recording.calls.end);
        Ok(inner.plus(Weight { runs: 1, depth: inner.depth + 1, ..own }))
    }
}

fn memory_bytes(manifest: &Manifest) -> u64 {
    let runs = manifest.journal.iter().flat_map(|entry| match &entry.action {
        Action::HostWrite { runs, .. } | Action::AmbiguousWrite { runs, .. } => &runs[..],
        Action::Call { .. } | Action::Submit { .. } => &[],
    });
    let saved = manifest.keyframe.memory.iter().map(|range| range.size);
    saved.chain(runs.map(|(_, length)| *length)).fold(0, u64::saturating_add)
}

fn set_bindings(manifest: &Manifest, calls: &Calls) -> u64 {
    let objects = &manifest.objects;
    let bindings = objects.iter().filter(|object| object.kind == Handle::DescriptorSet).filter_map(|set| {
        let (layout, _) = allocation(calls.get(set.creation as usize)?, set.index as usize);
        let layout = &objects[objects.binary_search_by_key(&layout, |object| object.id).ok()?];
        Some(calls.get(layout.creation as usize)?.get(f::pCreateInfo).get(f::pBindings).len() as u64)
    });
    bindings.fold(0, u64::saturating_add)
}

/// A write of one descriptor makes room for all those before it.
fn written_descriptors(calls: &Calls) -> Result<u64, Error> {
    let reach = |update: Value| update.get(f::dstArrayElement).u64() + update.get(f::descriptorCount).u64();
    let mut reaches = FxHashMap::<(Id, u32), u64>::default();
    let mut follow = |call: Call| match call.command() {
        Command::vkUpdateDescriptorSets => {
            for update in call.get(f::pDescriptorWrites).iter().chain(call.get(f::pDescriptorCopies).iter()) {
                let most =
                    reaches.entry((update.get(f::dstSet).handle(), update.get(f::dstBinding).u32())).or_default();
                *most = reach(update).max(*most);
            }
            Ok(())
        }
        Command::vkCmdPushDescriptorSet | Command::vkCmdPushDescriptorSet2 => {
            let most = transfer_arguments(call).get(f::pDescriptorWrites).iter().map(reach).max();
            at_most(most.unwrap_or(0), MAX_PUSHED_DESCRIPTORS, "descriptors in a pushed binding")
        }
        _ => Ok(()),
    };
    calls.iter().try_for_each(&mut follow)?;
    Ok(reaches.into_values().fold(0, u64::saturating_add))
}
