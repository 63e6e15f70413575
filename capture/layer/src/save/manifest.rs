//! Turns a journal and its keyframe into a file.

use super::Error;
use super::contents::{Reader, bytes_of, wait_for};
use super::reach::{Reach, Tables};
use crate::device::Device;
use crate::os;
use crate::record::{Action, Entry, Journal, Kept, Numbering};
use crate::recording::Recording;
use crate::track::{Object, Resource};
use framelight_file::Writer;
use framelight_link::Reason;
use framelight_schema::format::ASPECT_COLOR;
use framelight_schema::{Call, Calls, Handle, f};
use framelight_state::Id;
use framelight_state::ranges::Ranges;
use framelight_state::saved::{self, Blob, CallIndex, Detail, ImageContents, Manifest, Summary};
use rustc_hash::FxHashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

struct Saver<'a> {
    device: &'a Device,
    tables: &'a Tables,
    reach: Reach<'a>,
    addressed: super::rays::Addressed,
    file: Writer,
    calls: Calls,
    manifest: Manifest,
    summary: Summary,
    /// By address, as each goes into the file once.
    recordings: FxHashMap<*const Recording, u32>,
    creations: FxHashMap<*const Calls, CallIndex>,
}

/// Returns the file's size.
pub fn write(device: &Device, journal: Journal, closing: Option<u64>, path: &Path) -> Result<u64, Error> {
    let file = Writer::create(path)?;
    let tables = Tables::at(&device.state.lock(), journal.keyframe).ok_or(Error::DeviceGone)?;
    let (calls, manifest, summary, recordings, creations) = Default::default();
    let reach = Reach::new(&tables, journal.end_id);
    let mut saver = Saver {
        device,
        tables: &tables,
        reach,
        addressed: Default::default(),
        file,
        calls,
        manifest,
        summary,
        recordings,
        creations,
    };

    saver.follow(&journal);
    std::mem::take(&mut saver.addressed).follow(&tables, &mut saver.reach);
    saver.add_dictionary();
    saver.add_journal(&journal)?;
    let (users, nobody) = (saver.reach.used.clone(), FxHashMap::default());
    let reader = |keyframe, users| Reader { device, tables: &tables, keyframe, users };
    saver.add_keyframe(&reader(journal.keyframe, &users))?;
    closing.map_or(Ok(()), |closing| saver.add_written(&reader(closing, &nobody), &journal))?;
    saver.manifest.rays = super::rays::save(device, &tables, &saver.reach, &mut saver.file)?;
    saver.add_objects(&journal.windows);
    saver.describe(&journal);

    let Saver { mut file, calls, manifest, summary, .. } = saver;
    file.section(saved::SUMMARY_SECTION, &postcard::to_stdvec(&summary)?)?;
    file.section(saved::MANIFEST_SECTION, &postcard::to_stdvec(&manifest)?)?;
    file.section(saved::CALLS_SECTION, &framelight_schema::encode(calls.iter()))?;
    Ok(file.finish()?)
}

fn host_call(entry: &Entry) -> Option<&Calls> {
    match &entry.action {
        Action::Call { call, .. } => Some(call),
        Action::Submit { call, .. } | Action::Present { call, .. } | Action::SparseBind { call, .. } => Some(call),
        Action::MemoryChange { .. } => None,
    }
}

impl Saver<'_> {
    /// Finds all that the frames reach, and adds their recordings.
    fn follow(&mut self, journal: &Journal) {
        journal
            .entries
            .iter()
            .filter_map(host_call)
            .flat_map(Calls::iter)
            .for_each(|call| self.reach.add_host_call(call));
        for entry in &journal.entries {
            let queue = host_call(entry).and_then(|call| call.get(0)).map(|call| call.get(f::queue).handle());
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

    fn add_recording(&mut self, recording: &Arc<Recording>) -> u32 {
        if let Some(position) = self.recordings.get(&Arc::as_ptr(recording)) {
            return *position;
        }
        let objects = &self.tables.objects;
        let first = self.calls.len();
        for call in recording.calls.iter() {
            let position = self.calls.push_mapped(call, |kind, handle| objects.id_at(kind, handle, recording.stamp));
            self.calls.edit(position).get(f::commandBuffer).set(0);
        }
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
        });
        self.recordings.insert(Arc::as_ptr(recording), position);
        position
    }

    fn add_call(&mut self, call: &Calls) -> CallIndex {
        let copy = |call: Call| self.calls.push_mapped(call, |_, id| id) as CallIndex;
        *self.creations.entry(std::ptr::from_ref(call)).or_insert_with(|| call.get(0).map_or(0, copy))
    }

    /// The buffers and linear images that the GPU may read.
    fn linear_resources(&self) -> Vec<(Id, &Resource)> {
        let reached = self.reach.objects.keys().filter(|id| self.reach.used.contains_key(id));
        reached.filter_map(|id| Some((*id, self.tables.resources.get(id).filter(|it| it.is_linear())?))).collect()
    }

    fn add_journal(&mut self, journal: &Journal) -> Result<(), Error> {
        let mut read_ranges: FxHashMap<Id, Ranges> = FxHashMap::default();
        for (memory, range) in self.linear_resources().into_iter().filter_map(|(_, resource)| resource.place()) {
            read_ranges.entry(memory).or_default().insert(range);
        }
        for frame in &journal.frames {
            let first = self.manifest.journal.len();
            for entry in &journal.entries[frame.entries.start as usize..frame.entries.end as usize] {
                let Some(action) = self.action(entry, &read_ranges)? else { continue };
                self.add_query_results(entry)?;
                let start_ns = entry.start.saturating_duration_since(journal.start).as_nanos() as u64;
                let duration_ns = entry.duration.as_nanos() as u64;
                self.manifest.journal.push(saved::Entry { thread: entry.thread, start_ns, duration_ns, action });
            }
            let times = self.manifest.journal[first..].iter().filter_map(|entry| match entry.action {
                saved::Action::Submit { gpu_ns, .. } => gpu_ns,
                _ => None,
            });
            let gpu_ms = times.reduce(|a, b| a + b).map(|nanoseconds| nanoseconds as f64 / 1e6);
            let entries = first as u32..self.manifest.journal.len() as u32;
            self.summary.frames.push(saved::Frame { entries, gpu_ms, ..frame.clone() });
        }
        Ok(())
    }

    fn action(&mut self, entry: &Entry, read_ranges: &FxHashMap<Id, Ranges>) -> Result<Option<saved::Action>, Error> {
        Ok(Some(match &entry.action {
            Action::Call { call, result } => saved::Action::Call { call: self.add_call(call), result: *result },
            Action::Submit { call, recordings, timing, .. } => saved::Action::Submit {
                call: self.add_call(call),
                recordings: recordings.iter().map(|recording| self.add_recording(recording)).collect(),
                gpu_ns: timing.as_ref().map_or(Ok(None), |timing| wait_for(self.device, timing))?,
            },
            Action::Present { call, result, shown } => {
                let mut shown: Vec<_> = shown.iter().collect();
                shown.sort_by_key(|(window, ..)| *window);
                for (_, image, kept) in shown {
                    self.add_image_witness(self.manifest.journal.len(), *image, kept)?;
                }
                saved::Action::Call { call: self.add_call(call), result: *result }
            }
            Action::SparseBind { call, contents } => {
                for (resource, kept) in contents {
                    if let ImageContents::Saved(bytes) =
                        self.image_contents(*resource, kept, "held after a sparse bind")?
                    {
                        let entry = self.manifest.journal.len() as u32;
                        self.manifest.rebound.push(saved::Witness { entry, resource: *resource, bytes });
                    }
                }
                saved::Action::Call { call: self.add_call(call), result: 0 }
            }
            Action::MemoryChange { memory, change, is_ambiguous } => {
                let change = read_ranges.get(memory).map(|ranges| change.within(ranges));
                let Some(change) = change.filter(|change| !change.runs.is_empty()) else { return Ok(None) };
                let (memory, bytes) = (*memory, self.file.blobs(&change.new)?);
                let runs = change.runs.iter().map(|run| (run.start, run.end - run.start)).collect();
                if *is_ambiguous {
                    saved::Action::AmbiguousWrite { memory, runs, old: self.file.blobs(&change.old)?, new: bytes }
                } else {
                    saved::Action::HostWrite { memory, runs, bytes }
                }
            }
        }))
    }

    /// For the entry that is about to be added.
    fn add_query_results(&mut self, entry: &Entry) -> Result<(), Error> {
        let Action::Submit { query_results, .. } = &entry.action else { return Ok(()) };
        for (copy, results) in (0..).zip(query_results).filter_map(|(copy, it)| Some((copy, it.as_ref()?))) {
            wait_for(self.device, &results.outcome)?;
            let entry = self.manifest.journal.len() as u32;
            let saved = results.bytes().map(|bytes| saved::QueryResults { entry, copy, bytes: bytes.to_vec() });
            self.manifest.query_results.extend(saved);
        }
        Ok(())
    }

    fn note_missing(&mut self, id: Id, what: &str, reason: &str) {
        let object = self.tables.objects.get(id);
        let name = object.and_then(|it| it.name.lock().clone()).map(|name| format!(" ({name})")).unwrap_or_default();
        let kind = object.map_or("", |object| object.kind.as_str()).to_lowercase();
        self.summary.notices.push(format!("What {kind} {id}{name} {what} is not in the capture: {reason}."));
    }

    fn image_contents(&mut self, image: Id, kept: &Kept, what: &str) -> Result<ImageContents, Error> {
        Ok(match (kept, bytes_of(self.device, kept)?) {
            (_, Some(bytes)) => ImageContents::Saved(self.file.blobs(bytes)?),
            (Kept::Missing(reason), _) => {
                self.note_missing(image, what, reason);
                ImageContents::Missing(reason.clone())
            }
            _ => ImageContents::NotNeeded,
        })
    }

    fn add_image_witness(&mut self, entry: usize, image: Id, kept: &Kept) -> Result<(), Error> {
        let ImageContents::Saved(bytes) = self.image_contents(image, kept, "showed")? else { return Ok(()) };
        let info = self.tables.resources.get(&image).and_then(|it| it.image.as_ref()).map(|image| &image.info);
        if let Some(info) = info.filter(|it| self.summary.cover.is_none() && it.format.aspect_mask() == ASPECT_COLOR) {
            let size = info.regions().first().map_or(0, |first| first.size / u64::from(first.layers * first.extent[2]));
            let first: Blob = self.file.blobs(bytes_of(self.device, kept)?.map_or(&[], |all| &all[..size as usize]))?;
            let [width, height, _] = info.extent;
            self.summary.cover = Some(saved::Cover { format: info.format.value, width, height, bytes: first });
        }
        self.manifest.witnesses.push(saved::Witness { entry: entry as u32, resource: image, bytes });
        Ok(())
    }

    fn add_keyframe(&mut self, reader: &Reader) -> Result<(), Error> {
        let tables = self.tables;
        let images = self.reach.objects.keys().filter_map(|id| Some((*id, tables.resources.get(id)?.image.as_ref()?)));
        let images: Vec<_> = images.collect();
        let is_read = |id: &Id| self.reach.used.contains_key(id) && !self.reach.cleared_first.contains(id);
        let read: Vec<Id> = images.iter().map(|(id, _)| *id).filter(is_read).collect();
        let mut contents = FxHashMap::default();
        reader.fetch(&read, |id, kept| {
            Ok(_ = contents.insert(id, self.image_contents(id, &kept, "held before the frame")?))
        })?;
        for (id, image) in images {
            let contents = contents.remove(&id).unwrap_or(ImageContents::NotNeeded);
            self.manifest.keyframe.images.push(saved::ImageState {
                image: id,
                layouts: image.layouts.clone(),
                contents,
            });
        }
        self.add_memory(reader)?;

        let sets = self.reach.objects.keys().filter_map(|id| Some((*id, tables.usable_contents(*id)?)));
        self.manifest.keyframe.descriptor_sets = sets.collect();
        let sets = self.reach.objects.keys().filter_map(|id| Some((*id, (**tables.execution_sets.get(id)?).clone())));
        self.manifest.keyframe.execution_sets = sets.collect();
        let state = self.device.state.lock();
        let keyframe = state.keyframe(reader.keyframe).ok_or(Error::DeviceGone)?;
        let is_reached = |id: &Id| self.reach.objects.contains_key(id);
        let sparse = self.manifest.keyframe.images.iter().filter_map(|it| {
            let latest = &tables.resources.get(&it.image)?.sparse.as_ref()?.pages;
            Some((it.image, keyframe.pages.get(&it.image).unwrap_or(latest).as_ref().clone()))
        });
        self.manifest.keyframe.pages = sparse.collect();
        self.manifest.keyframe.set_events = keyframe.set_events.iter().copied().filter(is_reached).collect();
        self.manifest.keyframe.open_labels =
            keyframe.open_labels.iter().filter(|(it, _)| is_reached(it)).cloned().collect();
        Ok(())
    }

    fn add_memory(&mut self, reader: &Reader) -> Result<(), Error> {
        let tables = self.tables;
        let (images, buffers): (Vec<_>, Vec<_>) =
            self.linear_resources().into_iter().partition(|(_, it)| it.image.is_some());
        let images: Vec<_> = images.iter().filter_map(|(_, image)| image.place()).collect();
        // A buffer made since the keyframe shows what an older one in the same place held.
        let is_buffer =
            |id: &&Id| tables.resources.get(id).is_some_and(|it| it.image.is_none() && it.predates(reader.keyframe));
        let older = buffers.iter().filter(|(_, it)| !it.predates(reader.keyframe)).flat_map(|(_, it)| &it.overlaps);
        let older = older.filter(is_buffer).filter(|id| tables.objects.is_alive(**id));
        let mut ids: Vec<Id> = buffers.iter().map(|(id, _)| id).chain(older).copied().collect();
        ids.sort_unstable();
        ids.dedup();

        let Self { file, manifest, .. } = self;
        let mut add = |memory, offset, bytes: &[u8]| {
            if bytes.iter().any(|byte| *byte != 0) {
                let range = saved::MemoryRange { memory, offset, size: bytes.len() as u64, bytes: file.blobs(bytes)? };
                manifest.keyframe.memory.push(range);
            }
            Ok(())
        };
        let missing = reader.read_buffers(&ids, |id, offset, bytes| {
            tables.resources[&id].binding.map_or(Ok(()), |binding| add(binding.memory, binding.offset + offset, bytes))
        })?;
        // The GPU's copy of a mapped image may hold later writes by the program.
        for (memory, range) in images {
            reader.read_shadow(memory, range, |offset, bytes| add(memory, offset, bytes))?;
        }
        missing.into_iter().for_each(|(id, reason)| self.note_missing(id, "held before the frame", &reason));
        Ok(())
    }

    /// Adds what the frames wrote, as the witness of a capture that shows nothing.
    fn add_written(&mut self, closing: &Reader, journal: &Journal) -> Result<(), Error> {
        let Some(last) = self.manifest.journal.len().checked_sub(1) else { return Ok(()) };
        let resources = &self.tables.resources;
        let written =
            journal.written.iter().filter(|id| self.reach.objects.contains_key(id) && resources.contains_key(id));
        let written = written.filter(|id| !super::rays::is_opaque(self.tables, &self.reach, **id));
        let (images, buffers): (Vec<Id>, Vec<Id>) = written.partition(|id| resources[id].image.is_some());
        closing.fetch(&images, |id, kept| {
            self.add_image_witness(last, id, &kept)?;
            if let (Some(bytes), Some(witness)) = (closing.mapped_image(id, &kept)?, self.manifest.witnesses.last_mut())
            {
                witness.bytes = self.file.blobs(&bytes)?;
            }
            Ok(())
        })?;
        for id in buffers {
            let mut whole = vec![0; resources[&id].buffer_size as usize];
            let fill = |_, offset, bytes: &[u8]| {
                whole[offset as usize..][..bytes.len()].copy_from_slice(bytes);
                Ok(())
            };
            match closing.read_buffers(&[id], fill)?.pop() {
                Some((_, reason)) => self.note_missing(id, "held after the frame", &reason),
                None => self.manifest.witnesses.push(saved::Witness {
                    entry: last as u32,
                    resource: id,
                    bytes: self.file.blobs(&whole)?,
                }),
            }
        }
        Ok(())
    }

    fn add_objects(&mut self, windows: &Numbering) {
        for object in std::mem::take(&mut self.reach.objects).into_values() {
            let (creation, name, detail) =
                (self.add_call(&object.created_by), object.name.lock().clone(), self.detail(&object, windows));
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
        let resource = self.tables.resources.get(&object.id);
        let (binding, image) = (resource.and_then(|it| it.binding), resource.and_then(|it| it.image.as_ref()));
        match (object.kind, object.parent(Handle::SwapchainKHR)) {
            (Handle::Buffer, _) => Detail::Buffer { binding, address: resource.and_then(|it| it.address) },
            (Handle::Image, Some(swapchain)) => Detail::SwapchainImage { swapchain: swapchain.id },
            (Handle::Image, None) => Detail::Image { binding, linear: image.and_then(|image| image.linear) },
            (Handle::SwapchainKHR, _) => Detail::Swapchain {
                window: self.tables.swapchains.get(&object.id).map_or(0, |it| windows.number(it.window)),
            },
            (Handle::Queue, _) => Detail::Queue {
                family: self.tables.queues.iter().find(|(id, _)| *id == object.id).map_or(0, |(_, family)| *family),
            },
            _ => Detail::None,
        }
    }

    fn describe(&mut self, journal: &Journal) {
        let application = self.device.instance.creation().get(f::pApplicationInfo);
        self.summary.program = saved::Program {
            path: os::program_path(),
            arguments: os::program_arguments(),
            environment: journal.settings.environment.clone(),
            application: application.get(f::pApplicationName).str().into_owned(),
            engine: application.get(f::pEngineName).str().into_owned(),
        };
        let saved_at = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs());
        self.summary.system = saved::System { saved_at, ..self.device.state.lock().system.clone() };
        let reason = match journal.reason {
            Reason::Frame => "frame",
            Reason::Key => "key",
            Reason::Button => "button",
            Reason::Signal => "signal",
        };
        self.summary.trigger =
            saved::Trigger { frame: journal.frames.first().map_or(0, |it| it.number), reason: reason.into() };
    }
}
