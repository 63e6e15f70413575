//! Gets what resources held at a keyframe out of the GPU and the shadows.

use super::Error;
use super::reach::Tables;
use crate::device::Device;
use crate::gpu::{Outcome, Staging, staged_size};
use crate::memory::{self, Page};
use crate::record::{Kept, KeyframeId, ReadBack};
use crate::track::{EVERYTHING, Resource, State};
use framelight_file::MAX_BLOB_SIZE;
use framelight_state::Id;
use framelight_state::ranges::{Ranges, indices, intersection, pieces};
use framelight_state::saved::GpuTimes;
use parking_lot::MutexGuard;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

/// How much one read-back copies, which bounds both its memory and how long it keeps the program's queue busy.
const BATCH_BYTES: u64 = 32 << 20;
const GPU_TIME_LIMIT: Duration = Duration::from_secs(90);

/// Never written, so it takes no memory.
static ZEROS: LazyLock<Vec<u8>> = LazyLock::new(|| vec![0; MAX_BLOB_SIZE]);

pub struct Reader<'a> {
    pub device: &'a Device,
    pub tables: &'a Tables,
    pub keyframe: KeyframeId,
    /// The queue that used each resource first.
    pub users: &'a FxHashMap<Id, usize>,
}

/// Waits for one of the layer's jobs, and returns its times.
pub fn wait_for(device: &Device, outcome: &Outcome) -> Result<Option<GpuTimes>, Error> {
    device.wait_for(std::slice::from_ref(outcome), GPU_TIME_LIMIT);
    match outcome.get() {
        _ if device.is_abandoned() => Err(Error::DeviceGone),
        Some(outcome) => Ok(outcome.clone()?),
        None => Err(Error::Stuck),
    }
}

/// The bytes of a copy, once it has finished.
pub fn bytes_of<'a>(device: &Device, kept: &'a Kept) -> Result<Option<&'a [u8]>, Error> {
    let Kept::Copy(snapshot) = kept else { return Ok(None) };
    wait_for(device, &snapshot.outcome)?;
    Ok(snapshot.bytes())
}

impl Reader<'_> {
    fn state(&self) -> Result<MutexGuard<'_, State>, Error> {
        Some(self.device.state.lock())
            .filter(|state| !self.device.is_abandoned() && state.keyframe(self.keyframe).is_some())
            .ok_or(Error::DeviceGone)
    }

    /// Reading an image moves its layout, which only the queue that uses it can order with that use.
    fn queue_for(&self, id: Id, resource: &Resource) -> usize {
        self.users.get(&id).copied().or(resource.home).unwrap_or(0)
    }

    /// Hands `receive` the GPU's copy of each resource, in an order of its own, and then lets go of it.
    pub fn fetch(&self, ids: &[Id], mut receive: impl FnMut(Id, Kept) -> Result<(), Error>) -> Result<(), Error> {
        let mut batches: BTreeMap<usize, Vec<(u64, Vec<Id>)>> = BTreeMap::new();
        for (id, resource) in ids.iter().filter_map(|id| Some((*id, self.tables.resources.get(id)?))) {
            let (batches, size) = (batches.entry(self.queue_for(id, resource)).or_default(), staged_size(resource));
            match batches.last_mut().filter(|(total, _)| total + size <= BATCH_BYTES) {
                Some((total, batch)) => {
                    *total += size;
                    batch.push(id);
                }
                None => batches.push((size, vec![id])),
            }
        }
        // One batch is always ahead, so that the GPU copies while the CPU compresses.
        let batches: Vec<_> =
            batches.iter().flat_map(|(queue, all)| all.iter().map(|(_, ids)| (*queue, ids))).collect();
        batches.first().map_or(Ok(()), |(queue, ids)| self.read_back(*queue, ids))?;
        for (index, (_, batch)) in batches.iter().enumerate() {
            batches.get(index + 1).map_or(Ok(()), |(queue, ids)| self.read_back(*queue, ids))?;
            for id in *batch {
                let kept =
                    self.state()?.keyframe_mut(self.keyframe).and_then(|it| it.contents.insert(*id, Kept::Nothing));
                receive(*id, kept.unwrap_or(Kept::Nothing))?;
            }
        }
        Ok(())
    }

    /// A capture may end between drawing a window's image and presenting it, and only the present, or the next write,
    /// can be made to wait for a copy. Gives the program a moment for that, and returns the images that are left.
    pub fn await_window_images(&self, ids: &[Id]) -> Result<Vec<Id>, Error> {
        let mut left: Vec<Id> =
            ids.iter().copied().filter(|id| self.tables.resources[id].is_swapchain_image()).collect();
        let deadline = Instant::now() + crate::record::BRIEFLY;
        loop {
            let state = self.state()?;
            left.retain(|id| state.keyframe(self.keyframe).is_some_and(|it| state.lacks(it, *id, &EVERYTHING)));
            if left.is_empty() || state.frames.is_over || Instant::now() > deadline {
                return Ok(left);
            }
            drop(state);
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    /// Those of the resources that have not been copied yet. A swapchain's image is not the layer's to touch.
    fn uncopied(&self, state: &State, ids: &[Id]) -> Vec<Id> {
        let lacks = |id: &&Id| state.keyframe(self.keyframe).is_some_and(|it| state.lacks(it, **id, &EVERYTHING));
        ids.iter().filter(lacks).filter(|id| !self.tables.resources[id].is_swapchain_image()).copied().collect()
    }

    fn read_back(&self, queue: usize, ids: &[Id]) -> Result<(), Error> {
        let ids = self.uncopied(&*self.state()?, ids);
        if ids.is_empty() {
            return Ok(());
        }
        // Allocating is slow, so it comes before the locks.
        let staging =
            Staging::new(&self.device.gpu, ids.iter().map(|id| staged_size(&self.tables.resources[id])).sum())?;
        let choose = |state: &State| if self.device.is_abandoned() { Vec::new() } else { self.uncopied(state, &ids) };
        let _no_host_copies = self.device.host_access.try_write_for(GPU_TIME_LIMIT).ok_or(Error::Stuck)?;
        self.device
            .preserve_on(queue, GPU_TIME_LIMIT, Some(ReadBack { keyframe: self.keyframe, staging }), choose)
            .map(drop)
            .map_err(|_| Error::Stuck)
    }

    /// Hands `receive` the pieces of a range of memory that its shadow gives, if it has one. Returns the rest.
    pub fn read_shadow(
        &self,
        memory: Id,
        range: Range<u64>,
        mut receive: impl FnMut(u64, &[u8]) -> Result<(), Error>,
    ) -> Result<Ranges, Error> {
        let mut rest = Ranges::default();
        for piece in pieces(range, MAX_BLOB_SIZE as u64) {
            let state = self.state()?;
            let keyframe = state.keyframe(self.keyframe).ok_or(Error::DeviceGone)?;
            let pages = state.kept_pages(keyframe, memory, piece.clone());
            let from_gpu = state.needs_gpu_copy(keyframe, memory, piece.clone());
            drop(state);
            let bytes = pages.map(|pages| match pages.iter().all(Page::is_blank) {
                true => Cow::Borrowed(&ZEROS[indices(&piece, piece.start)]),
                false => Cow::Owned(memory::join(&pages, &piece)),
            });
            for part in Ranges::from(piece.clone()).without(&from_gpu).iter() {
                bytes.as_ref().map_or(Ok(()), |bytes| receive(part.start, &bytes[indices(&part, piece.start)]))?;
            }
            rest.extend(from_gpu.iter());
        }
        Ok(rest)
    }

    /// The GPU's copy of a mapped image, without what the program wrote between the keyframe and the copy. `None` for
    /// any other image.
    pub fn mapped_image(&self, id: Id, kept: &Kept) -> Result<Option<Vec<u8>>, Error> {
        let resource = &self.tables.resources[&id];
        let Some((image, layout)) = resource.image.as_ref().and_then(|it| Some((it, it.linear?))) else {
            return Ok(None);
        };
        let (Some((memory, place)), Some(copy)) = (resource.place(), bytes_of(self.device, kept)?) else {
            return Ok(None);
        };
        let (mut bytes, first) = (copy.to_vec(), image.info.regions().swap_remove(0));
        let [columns, rows] =
            [0, 1].map(|axis| u64::from(first.extent[axis].div_ceil(first.aspect.block_extent[axis])));
        let length = columns * u64::from(first.aspect.block_size);
        for row in 0..rows {
            let start = place.start + layout.offset + row * layout.row_pitch;
            self.read_shadow(memory, start..start + length, |offset, part| {
                bytes[(row * length + offset - start) as usize..][..part.len()].copy_from_slice(part);
                Ok(())
            })?;
        }
        Ok(Some(bytes))
    }

    /// Hands `receive` pieces, by their offset in the buffer, that together are what each buffer held. Returns the
    /// buffers that could not be read, with the reasons.
    pub fn read_buffers(
        &self,
        ids: &[Id],
        mut receive: impl FnMut(Id, u64, &[u8]) -> Result<(), Error>,
    ) -> Result<Vec<(Id, String)>, Error> {
        let mut missing = Vec::new();
        self.fetch(ids, |id, kept| {
            let Some((memory, place)) = self.tables.resources[&id].place() else { return Ok(()) };
            // The program may map the memory and write it while the copy runs. The shadow then has the earlier bytes.
            let copy = bytes_of(self.device, &kept)?;
            let rest =
                self.read_shadow(memory, place.clone(), |offset, bytes| receive(id, offset - place.start, bytes))?;
            if let Kept::Missing(reason) = &kept {
                missing.push((id, reason.clone()));
            }
            for part in rest.iter().filter_map(|part| intersection(&part, &place)) {
                copy.map_or(Ok(()), |copy| receive(id, part.start - place.start, &copy[indices(&part, place.start)]))?;
            }
            Ok(())
        })?;
        Ok(missing)
    }
}
