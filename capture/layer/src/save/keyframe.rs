//! Saves the state before the first frame.

use super::Error;
use super::contents::Reader;
use super::saver::Saver;
use framelight_state::Id;
use framelight_state::saved::{self, ImageContents};
use rustc_hash::FxHashMap;

impl Saver<'_> {
    pub(super) fn add_keyframe(&mut self, reader: &Reader) -> Result<(), Error> {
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
            |id: &&Id| tables.resources.get(id).is_some_and(|it| it.image.is_none() && it.predates(tables.epoch));
        let older = buffers.iter().filter(|(_, it)| !it.predates(tables.epoch)).flat_map(|(_, it)| &it.overlaps);
        let older = older.filter(is_buffer).filter(|id| tables.objects.is_alive(**id));
        let mut ids: Vec<Id> = buffers.iter().map(|(id, _)| id).chain(older).copied().collect();
        ids.sort_unstable();
        ids.dedup();

        let Self { file, manifest, .. } = self;
        let mut add = |memory, offset, bytes: &[u8]| {
            if !crate::memory::is_zero(bytes) {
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
}
