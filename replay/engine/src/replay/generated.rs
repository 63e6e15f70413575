//! Playing device-generated commands and indirect copies, as the ordinary commands that they stand for.
//!
//! Their buffers are read back just before the call, or before its pass begins: nothing in a pass can write them.

use super::Replay;
use super::script::Step;
use crate::error::{Error, Result};
use crate::objects::Objects;
use crate::rays::{ProgramMemory, Trace};
use ash::vk;
use framelight_model::Capture;
use framelight_model::generated::{Extent, Lowered};
use framelight_schema::{Calls, Command, f};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::rc::Rc;

const NO_HEAP: &str = "generated commands push the data of descriptor heaps, but the frames bind no heap, so their \
    mappings are not known; capture frames that bind one";

#[derive(Default)]
pub(super) struct GeneratedCommands {
    /// The events that have such commands, ascending.
    events: Vec<usize>,
    /// The first event of the stretch that `loaded` is for.
    loaded_for: Option<usize>,
    loaded: FxHashMap<usize, Loaded>,
    /// The sequences that playing an event is limited to.
    selected: Option<Range<usize>>,
}

struct Loaded {
    original: Rc<Lowered>,
    /// The same calls, with the replay's handles.
    calls: Calls,
    /// By sequence. Each can be recorded once.
    traces: FxHashMap<usize, Trace>,
}

impl GeneratedCommands {
    pub fn new(steps: &[Step]) -> Self {
        let events = (0..steps.len()).filter(|event| matches!(steps[*event], Step::Generated)).collect();
        Self { events, ..Self::default() }
    }

    /// For when the buffers have been put back to an earlier state.
    pub fn forget(&mut self) {
        (self.loaded_for, self.selected) = (None, None);
    }

    /// The first event of an event's pass, or else itself, and the events from there whose commands are read together.
    fn stretch(&self, capture: &Capture, event: usize) -> (usize, &[usize]) {
        let pass = capture.events[event].pass.map(|pass| capture.passes[pass as usize].events.clone());
        let stretch = pass.unwrap_or(event..event + 1);
        let [first, end] = [stretch.start, stretch.end].map(|edge| self.events.partition_point(|it| *it < edge));
        (stretch.start, &self.events[first..end])
    }
}

impl Replay {
    /// Whether the replay stops before an event to read commands back.
    pub fn reads_commands_at(&self, event: usize) -> bool {
        matches!(self.generated.stretch(&self.capture, event), (start, [_, ..]) if start == event)
    }

    /// The commands of the event that is about to be played, if they lie in a buffer.
    pub fn lowered(&self, event: usize) -> Option<Rc<Lowered>> {
        self.generated.loaded.get(&event).map(|loaded| loaded.original.clone())
    }

    /// Limits [`Self::play`] and [`Self::draw_as_bound`] to these positions in [`Lowered::sequences`].
    pub fn select_sequences(&mut self, sequences: Option<Range<usize>>) {
        self.generated.selected = sequences;
    }

    pub(super) fn load_generated(&mut self, event: usize) -> Result<()> {
        if self.generated.events.is_empty() {
            return Ok(());
        }
        let capture = self.capture.clone();
        let (start, events) = self.generated.stretch(&capture, event);
        if events.is_empty() || self.generated.loaded_for == Some(start) {
            return Ok(());
        }
        let due: Vec<_> = events.iter().filter_map(|event| Some((*event, capture.generated(*event)?))).collect();
        self.pause()?;
        let counts = self.read_extents(due.iter().map(|(_, it)| it.count_source()).collect::<Result<_>>()?)?;
        let counts: Vec<_> = due.iter().zip(counts).map(|((_, it), bytes)| it.count(bytes.as_deref())).collect();
        let sources = due.iter().zip(&counts).map(|((_, it), count)| it.stream_source(*count));
        let streams = self.read_extents(sources.collect::<Result<_>>()?)?;
        self.generated.loaded.clear();
        for (((event, generated), count), stream) in due.into_iter().zip(counts).zip(streams) {
            let loaded = self.prepare_lowered(event, generated.lower(count, &stream.unwrap_or_default())?)?;
            self.generated.loaded.insert(event, loaded);
        }
        self.generated.loaded_for = Some(start);
        Ok(())
    }

    /// Runs what is recorded, if there is anything to read.
    fn read_extents(&self, extents: Vec<Option<Extent>>) -> Result<Vec<Option<Vec<u8>>>> {
        let total = extents.iter().flatten().map(|extent| extent.size).sum();
        if total == 0 {
            return Ok(vec![None; extents.len()]);
        }
        let (staging, mut dst_offset) = (self.gpu.readback(total)?, 0);
        self.gpu.barrier();
        for &Extent { place, size } in extents.iter().flatten() {
            let region = vk::BufferCopy { src_offset: place.offset, dst_offset, size };
            self.gpu.copy_buffer(self.objects.handles.get(place.buffer), staging.handle(), &[region]);
            dst_offset += size;
        }
        let mut rest = staging.read()?;
        Ok(extents.into_iter().map(|extent| Some(rest.split_off(..extent?.size as usize)?.to_vec())).collect())
    }

    fn prepare_lowered(&self, event: usize, lowered: Lowered) -> Result<Loaded> {
        let (gpu, capture, objects) = (&self.gpu, &*self.capture, &self.objects);
        let (mut calls, mut traces) = (Calls::default(), FxHashMap::default());
        for call in lowered.calls.iter() {
            let index = calls.push_mapped(call, |_, id| objects.handles.raw(id));
            if call.command() == Command::vkCmdPushDataEXT {
                let heaps = objects.heaps.as_ref().ok_or_else(|| Error::Unsupported(NO_HEAP.into()))?;
                heaps.translate_push(calls.edit(index).get(f::pPushDataInfo), event, capture, &objects.addresses)?;
            }
        }
        for (position, sequence) in lowered.sequences.iter().enumerate() {
            let action = lowered.calls.get(sequence.calls.end - 1);
            if let Some(trace) = action.filter(|call| call.command() == Command::vkCmdTraceRaysIndirect2KHR) {
                let memory =
                    ProgramMemory { gpu, capture, handles: &objects.handles, addresses: &objects.addresses, event };
                let pipeline = sequence.shaders.first().copied().unwrap_or_else(|| self.ray_pipeline());
                traces.insert(position, Trace::prepare(trace, pipeline, memory, &objects.functions)?);
            }
        }
        Ok(Loaded { original: Rc::new(lowered), calls, traces })
    }

    pub(super) fn play_generated(&mut self, event: usize) -> Result<()> {
        self.ready_to_draw()?;
        self.resume_stream_out()?;
        let GeneratedCommands { loaded, selected, .. } = &mut self.generated;
        let Some(Loaded { original, calls, traces }) = loaded.get_mut(&event) else { return Ok(()) };
        let Objects { heaps, addresses, .. } = &self.objects;
        heaps.iter().try_for_each(|heaps| heaps.push_own_addresses(event, &self.capture, addresses))?;
        for position in selected.clone().unwrap_or(0..original.sequences.len()) {
            for call in original.sequences[position].calls.clone().filter_map(|index| calls.get(index)) {
                match call.command() {
                    Command::vkCmdTraceRaysIndirect2KHR => {
                        traces.remove(&position).map_or(Ok(()), |trace| trace.record(&self.objects.functions))?
                    }
                    _ => self.objects.functions.record(call)?,
                }
            }
        }
        heaps.iter().try_for_each(|heaps| heaps.restore_addresses(event))
    }

    /// Records all of the first selected sequence but its work.
    pub(super) fn bind_selected_sequence(&self, event: usize) -> Result<()> {
        let GeneratedCommands { loaded, selected, .. } = &self.generated;
        let Some((Loaded { original, calls, .. }, selected)) = loaded.get(&event).zip(selected.as_ref()) else {
            return Ok(());
        };
        let state = original.sequences[selected.start].calls.clone().rev().skip(1).rev();
        state.filter_map(|index| calls.get(index)).try_for_each(|call| self.objects.functions.record(call))
    }

    /// Records the selected draws with their own buffers and constants, and the shaders that are bound now.
    pub(super) fn draw_generated_as_bound(&self, event: usize) -> Result<()> {
        let Some(Loaded { original, calls, .. }) = self.generated.loaded.get(&event) else { return Ok(()) };
        let sequences = &original.sequences[self.generated.selected.clone().unwrap_or(0..original.sequences.len())];
        let calls = sequences.iter().flat_map(|sequence| sequence.calls.clone()).filter_map(|index| calls.get(index));
        calls
            .filter(|call| !matches!(call.command(), Command::vkCmdBindPipeline | Command::vkCmdBindShadersEXT))
            .try_for_each(|call| self.objects.functions.record(call))
    }
}
