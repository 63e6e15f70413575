//! Decodes a mirror's calls into a manifest, with the objects that they reach.

use crate::Mirror;
use crate::mirror::{Entry, Recording};
use crate::objects::Encoded;
use framelight_schema::{Call, Calls, Handle, f};
use framelight_state::Id;
use framelight_state::effects::Work;
use framelight_state::generated::work_of;
use framelight_state::saved::{self, Action, CallIndex, Detail, Manifest};
use framelight_state::stacks::StackId;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

pub(super) struct Assembly<'a> {
    mirror: &'a Mirror,
    pub calls: Calls,
    /// One for each call, by the mirror's numbers.
    pub stacks: Vec<StackId>,
    pub manifest: Manifest,
    /// For each entry of the journal, the mirror's position. One that cannot be decoded is left out.
    pub positions: Vec<usize>,
    /// For each of the manifest's recordings, how many draws and dispatches it runs.
    work: Vec<(u32, u32)>,
    recordings: FxHashMap<*const Recording, u32>,
    host_calls: FxHashMap<*const Encoded, CallIndex>,
    /// Ascending, as drivers reuse handles.
    by_handle: FxHashMap<(Handle, u64), Vec<Id>>,
    reached: BTreeSet<Id>,
    origin_ns: u64,
}

impl<'a> Assembly<'a> {
    pub fn of(mirror: &'a Mirror) -> Self {
        let mut by_handle: FxHashMap<_, Vec<Id>> = FxHashMap::default();
        mirror.objects.known.iter().for_each(|(id, it)| by_handle.entry((it.kind, it.handle)).or_default().push(*id));
        by_handle.values_mut().for_each(|ids| ids.sort_unstable());
        let origin_ns = mirror.frames.front().map(|frame| frame.facts.span_ns.start);
        let origin_ns = origin_ns.or(mirror.start.as_ref().map(|start| start.time_ns)).unwrap_or(0);
        let (calls, stacks, manifest, positions, work, recordings, host_calls, reached) = Default::default();
        let mut assembly = Self {
            mirror,
            calls,
            stacks,
            manifest,
            positions,
            work,
            recordings,
            host_calls,
            by_handle,
            reached,
            origin_ns,
        };
        let devices = mirror.objects.known.iter().filter(|(_, object)| object.kind == Handle::Device);
        devices.for_each(|(id, _)| assembly.include(*id));
        for (position, entry) in (mirror.dropped..).zip(&mirror.entries) {
            if let Some(entry) = assembly.entry(entry) {
                assembly.manifest.journal.push(entry);
                assembly.positions.push(position);
            }
        }
        assembly
    }

    pub fn since_origin(&self, span_ns: &Range<u64>) -> Range<u64> {
        span_ns.start.saturating_sub(self.origin_ns)..span_ns.end.saturating_sub(self.origin_ns)
    }

    /// The journal's first entry from this position of the mirror's on.
    pub fn entry_at(&self, position: usize) -> u32 {
        self.positions.partition_point(|other| *other < position) as u32
    }

    pub fn calls_of(&self, recording: &Rc<Recording>) -> impl Iterator<Item = Call<'_>> {
        let saved = self.recordings.get(&Rc::as_ptr(recording)).map(|at| &self.manifest.recordings[*at as usize]);
        saved.into_iter().flat_map(|it| it.calls.clone()).filter_map(|index| self.calls.get(index as usize))
    }

    /// How many draws and dispatches these entries submit.
    pub fn work_in(&self, entries: Range<u32>) -> (u32, u32) {
        let recordings = entries.filter_map(|entry| match &self.manifest.journal.get(entry as usize)?.action {
            Action::Submit { recordings, .. } => Some(recordings),
            _ => None,
        });
        self.work_of(recordings.flatten())
    }

    pub fn waiting_ms_in(&self, entries: Range<u32>) -> f64 {
        let is_wait = |call: Call| ["Wait", "AcquireNextImage"].iter().any(|word| call.name().contains(word));
        let waits = entries.filter_map(|entry| self.manifest.journal.get(entry as usize)).filter(
            |entry| matches!(entry.action, Action::Call { call, .. } if self.calls.get(call as usize).is_some_and(is_wait)),
        );
        waits.map(|entry| entry.duration_ns as f64 / 1e6).sum()
    }

    fn work_of<'b>(&self, recordings: impl IntoIterator<Item = &'b u32>) -> (u32, u32) {
        let each = recordings.into_iter().map(|recording| self.work[*recording as usize]);
        each.fold((0, 0), |sum, it| (sum.0.saturating_add(it.0), sum.1.saturating_add(it.1)))
    }

    fn entry(&mut self, entry: &Entry) -> Option<saved::Entry> {
        let call = self.add_host_call(&entry.call)?;
        let mut named = Vec::new();
        let decoded = self.calls.get(call as usize)?;
        decoded.arguments().visit_handles(&mut |_, id| named.push(id));
        named.extend(decoded.created());
        let is_submit = decoded.name().starts_with("vkQueueSubmit");
        named.into_iter().for_each(|id| self.include(id));
        let action = if is_submit {
            let recordings = entry.batches.iter().flat_map(|batch| &batch.recordings);
            Action::Submit { call, recordings: recordings.filter_map(|it| self.add_recording(it)).collect(), gpu: None }
        } else {
            Action::Call { call, result: entry.result }
        };
        let span = self.since_origin(&entry.moment.span_ns);
        let (start_ns, duration_ns) = (span.start, span.end.saturating_sub(span.start));
        Some(saved::Entry { thread: entry.moment.thread, start_ns, duration_ns, action })
    }

    fn add_host_call(&mut self, call: &Rc<Encoded>) -> Option<CallIndex> {
        if let Some(index) = self.host_calls.get(&Rc::as_ptr(call)) {
            return Some(*index);
        }
        let index = self.calls.push_mapped(call.decode().get(0)?, |_, id| id) as CallIndex;
        self.stacks.push(call.stack);
        self.host_calls.insert(Rc::as_ptr(call), index);
        Some(index)
    }

    fn add_recording(&mut self, recording: &Rc<Recording>) -> Option<u32> {
        if let Some(position) = self.recordings.get(&Rc::as_ptr(recording)) {
            return Some(*position);
        }
        let log = &recording.log;
        let decoded = framelight_schema::decode(&log.calls.0).ok().filter(|calls| !calls.is_empty())?;
        let secondaries: Vec<u32> = recording.secondaries.iter().filter_map(|it| self.add_recording(it)).collect();
        let (first, mut named) = (self.calls.len(), BTreeSet::from([log.command_buffer]));
        let (mut draws, mut dispatches) = self.work_of(&secondaries);
        for call in decoded.iter() {
            let position = self.calls.push_mapped(call, |kind, handle| {
                let ids = self.by_handle.get(&(kind, handle)).into_iter().flatten();
                ids.copied().rfind(|id| *id < log.stamp).inspect(|id| _ = named.insert(*id)).unwrap_or(0)
            });
            self.calls.edit(position).get(f::commandBuffer).set(0);
            match work_of(call) {
                Some(Work::Draw) => draws = draws.saturating_add(1),
                Some(_) => dispatches = dispatches.saturating_add(1),
                None => {}
            }
        }
        self.stacks.extend(log.stacks.iter().copied().chain(std::iter::repeat(0)).take(decoded.len()));
        named.into_iter().for_each(|id| self.include(id));
        let span = self.since_origin(&log.moment.span_ns);
        self.manifest.recordings.push(saved::Recording {
            command_buffer: log.command_buffer,
            calls: first as CallIndex..self.calls.len() as CallIndex,
            secondaries,
            recorded: (span.end > 0).then_some((log.moment.thread, span)),
        });
        self.work.push((draws, dispatches));
        let position = self.work.len() as u32 - 1;
        self.recordings.insert(Rc::as_ptr(recording), position);
        Some(position)
    }

    /// With its parents, its memory, and what it describes.
    pub fn include(&mut self, id: Id) {
        let mut pending = vec![id];
        while let Some(id) = pending.pop() {
            let Some(object) = self.mirror.objects.known.get(&id).filter(|_| self.reached.insert(id)) else { continue };
            pending.extend(&object.parents);
            if let Detail::Buffer { binding: Some(it), .. } | Detail::Image { binding: Some(it), .. } = object.detail {
                pending.push(it.memory);
            }
            let descriptors = self.mirror.sets.get(&id).into_iter().flat_map(|set| set.descriptors());
            pending.extend(descriptors.flat_map(|descriptor| [descriptor.resource, descriptor.sampler]));
        }
    }

    pub fn add_objects(&mut self) {
        let mirror = self.mirror;
        for id in std::mem::take(&mut self.reached) {
            let object = &mirror.objects.known[&id];
            let Some(creation) = self.add_host_call(&object.creation) else { continue };
            let (kind, index, name, detail) = (object.kind, object.index, object.name.clone(), object.detail.clone());
            self.manifest.objects.push(saved::Object { id, kind, creation, index, name, detail });
            self.manifest.keyframe.descriptor_sets.extend(mirror.sets.get(&id).map(|set| (id, set.clone())));
        }
    }
}
