//! Turns an excerpt of the journal, and its keyframe, into a file.

use super::Error;
use super::contents::{Reader, bytes_of};
use super::gl::GlSaver;
use super::reach::{Reach, Tables};
use crate::device::Device;
use crate::record::{Action, Excerpt, Kept, Numbering};
use crate::recording::Recording;
use crate::track::{Object, Resource};
use framelight_file::Writer;
use framelight_schema::{Call, Calls, f};
use framelight_state::Id;
use framelight_state::gl::GL_SECTION;
use framelight_state::saved::{self, CallIndex, Detail, ImageContents, Manifest, Summary};
use framelight_state::stacks::{STACKS_SECTION, Selection, StackId};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

pub(super) struct Saver<'a> {
    pub device: &'a Device,
    pub tables: &'a Tables,
    pub reach: Reach<'a>,
    addressed: super::rays::Addressed,
    pub file: Writer,
    pub calls: Calls,
    /// One for each call, by the process's numbers.
    stacks: Vec<StackId>,
    pub gl: GlSaver,
    pub manifest: Manifest,
    pub summary: Summary,
    /// The start of the first frame, on the layer's clock.
    pub origin_ns: u64,
    /// By address, as each goes into the file once.
    recordings: FxHashMap<*const Recording, u32>,
    creations: FxHashMap<*const Calls, CallIndex>,
}

/// Returns the file's size.
pub fn write(device: &Device, excerpt: &Excerpt, path: &Path) -> Result<u64, Error> {
    let file = Writer::create(path)?;
    let tables = Tables::at(&device.state.lock(), excerpt.keyframe).ok_or(Error::DeviceGone)?;
    let (calls, manifest, summary, recordings, creations) = Default::default();
    let reach = Reach::new(&tables, excerpt.end_id);
    let mut saver = Saver {
        device,
        tables: &tables,
        reach,
        addressed: Default::default(),
        file,
        calls,
        stacks: Vec::new(),
        gl: GlSaver::default(),
        manifest,
        summary,
        origin_ns: excerpt.frames.first().map_or(0, |first| first.facts.span_ns.start),
        recordings,
        creations,
    };

    saver.follow(excerpt);
    std::mem::take(&mut saver.addressed).follow(&tables, &mut saver.reach);
    saver.add_dictionary();
    saver.add_journal(excerpt)?;
    let (users, nobody) = (saver.reach.used.clone(), FxHashMap::default());
    let reader = |keyframe, users| Reader { device, tables: &tables, keyframe, users };
    saver.add_keyframe(&reader(excerpt.keyframe, &users))?;
    if let Some(closing) = excerpt.ending.keyframe {
        saver.add_written(&reader(closing, &nobody), &excerpt.ending.written)?;
    }
    saver.manifest.rays = super::rays::save(device, &tables, &saver.reach, &mut saver.file)?;
    saver.add_objects(&excerpt.windows);
    saver.describe(excerpt);
    saver.add_times(excerpt);

    let Saver { mut file, calls, stacks, gl, manifest, summary, .. } = saver;
    file.section(saved::SUMMARY_SECTION, &postcard::to_stdvec(&summary)?)?;
    file.section(saved::MANIFEST_SECTION, &postcard::to_stdvec(&manifest)?)?;
    file.section(saved::CALLS_SECTION, &framelight_schema::encode(calls.iter()))?;
    let mut selection = Selection::default();
    if let Some(gl) = gl.finish(|stack| selection.add(&crate::stacks::known().table, stack)) {
        file.section(GL_SECTION, &postcard::to_stdvec(&gl)?)?;
    }
    if stacks.iter().any(|stack| *stack != 0) {
        let stacks = selection.finish(&crate::stacks::known().table, &stacks);
        file.section(STACKS_SECTION, &postcard::to_stdvec(&stacks)?)?;
    }
    let notes = excerpt.file.take_notes();
    if !notes.is_empty() {
        file.section(saved::NOTES_SECTION, &postcard::to_stdvec(&notes)?)?;
    }
    Ok(file.finish()?)
}

impl Saver<'_> {
    pub(super) fn since_origin(&self, span_ns: &Range<u64>) -> Range<u64> {
        span_ns.start.saturating_sub(self.origin_ns)..span_ns.end.saturating_sub(self.origin_ns)
    }

    /// Finds all that the frames reach, and adds their recordings.
    fn follow(&mut self, excerpt: &Excerpt) {
        for frame in &excerpt.frames {
            for entry in &excerpt.entries[frame.entries.clone()] {
                if let Action::Gl(cause) = &entry.action {
                    self.gl.add(cause, Some(frame.facts.number));
                }
            }
        }
        excerpt
            .entries
            .iter()
            .filter_map(|entry| entry.action.call())
            .flat_map(Calls::iter)
            .for_each(|call| self.reach.add_host_call(call));
        for entry in &excerpt.entries {
            let queue = entry.action.call().and_then(|call| call.get(0)).map(|call| call.get(f::queue).handle());
            self.reach.queue = self.tables.queues.iter().position(|(id, _)| Some(*id) == queue).unwrap_or(0);
            match &entry.action {
                Action::Submit { recordings, .. } => recordings.iter().for_each(|it| _ = self.add_recording(it)),
                Action::Present { shown, .. } => shown.iter().for_each(|(_, image, _)| self.reach.read(*image)),
                _ => {}
            }
        }
    }

    fn add_dictionary(&mut self) {
        self.manifest.dictionary = self.reach.dictionary.take();
        if self.manifest.dictionary.is_some() && self.tables.has_forgotten_descriptors {
            let notice = "The program described more ranges of buffers than are remembered, so the oldest descriptors \
                in its descriptor buffers may be missing. Capture earlier in its run.";
            self.summary.notices.push(notice.into());
        }
    }

    pub(super) fn add_recording(&mut self, recording: &Arc<Recording>) -> u32 {
        if let Some(position) = self.recordings.get(&Arc::as_ptr(recording)) {
            return *position;
        }
        let objects = &self.tables.objects;
        let first = self.calls.len();
        for call in recording.calls.iter() {
            let position = self.calls.push_mapped(call, |kind, handle| objects.id_at(kind, handle, recording.stamp));
            self.calls.edit(position).get(f::commandBuffer).set(0);
        }
        recording.causes.iter().for_each(|(position, cause)| self.gl.attribute(first as CallIndex + position, cause));
        self.stacks.extend(&recording.stacks);
        self.stacks.resize(self.calls.len(), 0);
        let calls = first as CallIndex..self.calls.len() as CallIndex;
        self.reach.include(recording.command_buffer);

        let (mut pending, mut secondaries) = (recording.secondaries.iter(), Vec::new());
        for position in calls.clone() {
            let Some(call) = self.calls.get(position as usize) else { break };
            self.reach.add_command(call);
            self.addressed.add_command(call);
            for secondary in pending.by_ref().take(call.get(f::pCommandBuffers).len()) {
                secondaries.push(self.add_recording(secondary));
            }
        }
        let position = self.manifest.recordings.len() as u32;
        self.manifest.recordings.push(saved::Recording {
            command_buffer: recording.command_buffer,
            calls,
            secondaries,
            recorded: (recording.span_ns.end > self.origin_ns)
                .then(|| (recording.thread, self.since_origin(&recording.span_ns))),
        });
        self.recordings.insert(Arc::as_ptr(recording), position);
        position
    }

    pub(super) fn add_call(&mut self, call: &Calls, stack: StackId) -> CallIndex {
        let copy = |call: Call| {
            self.stacks.push(stack);
            self.calls.push_mapped(call, |_, id| id) as CallIndex
        };
        *self.creations.entry(std::ptr::from_ref(call)).or_insert_with(|| call.get(0).map_or(0, copy))
    }

    /// The buffers and linear images that the GPU may read.
    pub(super) fn linear_resources(&self) -> Vec<(Id, &Resource)> {
        let reached = self.reach.objects.keys().filter(|id| self.reach.used.contains_key(id));
        reached.filter_map(|id| Some((*id, self.tables.resources.get(id).filter(|it| it.is_linear())?))).collect()
    }

    pub(super) fn note_missing(&mut self, id: Id, what: &str, reason: &str) {
        let object = self.tables.objects.get(id);
        let name = object.and_then(|it| it.name.lock().clone()).map(|name| format!(" ({name})")).unwrap_or_default();
        let kind = object.map_or("", |object| object.kind.as_str()).to_lowercase();
        self.summary.notices.push(format!("What {kind} {id}{name} {what} is not in the capture: {reason}."));
    }

    pub(super) fn image_contents(&mut self, image: Id, kept: &Kept, what: &str) -> Result<ImageContents, Error> {
        Ok(match (kept, bytes_of(self.device, kept)?) {
            (_, Some(bytes)) => ImageContents::Saved(self.file.blobs(bytes)?),
            (Kept::Missing(reason), _) => {
                self.note_missing(image, what, reason);
                ImageContents::Missing(reason.clone())
            }
            _ => ImageContents::NotNeeded,
        })
    }

    fn add_objects(&mut self, windows: &Numbering) {
        for object in std::mem::take(&mut self.reach.objects).into_values() {
            let (creation, name, detail) = (
                self.add_call(&object.created_by, object.stack),
                object.name.lock().clone(),
                self.detail(&object, windows),
            );
            self.manifest.objects.push(saved::Object {
                id: object.id,
                kind: object.kind,
                creation,
                index: object.index,
                name,
                detail,
            });
        }
    }

    fn detail(&self, object: &Object, windows: &Numbering) -> Detail {
        let window = self.tables.swapchains.get(&object.id).map(|it| windows.number(it.window));
        let family = self.tables.queues.iter().find(|(id, _)| *id == object.id).map(|(_, family)| *family);
        object.detail(self.tables.resources.get(&object.id), window, family)
    }
}
