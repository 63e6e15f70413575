//! Keeps shadows current, and with them the journal and the keyframes.

use super::shadow::{Change, PAGE, Shadow};
use super::within_reach::{self, WithinReach};
use crate::held::Held;
use crate::os::WriteWatch;
use crate::record::{Action, Keyframe};
use crate::recording::Recording;
use crate::timing::own_time;
use crate::track::{MemoryWrite, State};
use ash::vk;
use framelight_state::Id;
use framelight_state::ranges::{Ranges, indices, pieces};
use rustc_hash::FxHashMap;
use std::cell::LazyCell;
use std::ops::Range;
use std::sync::Arc;

/// What a keyframe needs, beside the shadow, to know what a mappable memory held.
#[derive(Clone, Default)]
pub struct KeptMemory {
    /// The shadow's pages as they were, by offset.
    pages: FxHashMap<u64, Arc<Page>>,
    /// What submits since the keyframe write.
    pub gpu_written: Ranges,
    /// Where the shadow did not hold the keyframe's bytes, as the GPU was ahead of it. These come from GPU copies.
    pub unsettled: Ranges,
}

/// Keyframes that lost a page at the same time share it.
#[derive(Clone)]
struct Page {
    bytes: Box<[u8]>,
    _held: Held,
}

/// Whose a change is.
#[derive(Clone, Copy, PartialEq)]
enum Author {
    Program,
    Gpu,
    Either,
}

impl State {
    /// Maps all of a memory, unless it is mapped already.
    pub fn map(&mut self, id: Id) -> Result<usize, vk::Result> {
        let memory = self.memories.get_mut(&id).ok_or(vk::Result::ERROR_MEMORY_MAP_FAILED)?;
        if let Some(address) = memory.address {
            return Ok(address);
        }
        // SAFETY: it is live and not mapped, and all mapping is done under the lock that is held here.
        let address = unsafe { self.gpu.api.map_memory(memory.handle, 0, vk::WHOLE_SIZE, Default::default()) }?;
        Ok(*memory.address.insert(address as usize))
    }

    /// Unmaps a memory, unless the program or a shadow needs the mapping.
    pub fn unmap_if_unused(&mut self, id: Id) {
        let Some(memory) = self.memories.get_mut(&id) else { return };
        if !(memory.is_mapped_by_program || memory.is_imported || memory.has_shadow())
            && memory.address.take().is_some()
        {
            // SAFETY: the layer mapped it, and nobody holds the address now.
            unsafe { self.gpu.api.unmap_memory(memory.handle) };
        }
    }

    /// Gives a mapped memory a shadow, if a keyframe is live and it has none.
    pub fn shadow(&mut self, id: Id) {
        let Some(memory) = self.memories.get_mut(&id).filter(|it| !it.has_shadow() && !self.keyframes.is_empty())
        else {
            return;
        };
        let Some(address) = memory.address else { return };
        let method = self.frames.settings.as_ref().map(|settings| settings.host_writes).unwrap_or_default();
        let is_cached = memory.is_imported || memory.flags.contains(vk::MemoryPropertyFlags::HOST_CACHED);
        // SAFETY: a memory with a shadow stays mapped until it is freed, which closes the shadow first.
        let shadow = unsafe { Shadow::new(address, memory.size, is_cached, method, &memory.linear_ranges()) };
        if !self.system.host_write_methods.iter().any(|method| method == shadow.method()) {
            self.system.host_write_methods.push(shadow.method().into());
        }
        memory.shadow = Some(shadow);
        self.shadowed.push(id);
        for keyframe in &mut self.keyframes {
            let kept = keyframe.memory.entry(id).or_default();
            kept.unsettled.extend(kept.gpu_written.iter().chain(self.flights.all_writes_to(id).iter()));
        }
    }

    /// How much the shadows that a keyframe would add take.
    pub fn unshadowed_bytes(&self) -> u64 {
        let unshadowed = self.memories.values().filter(|memory| memory.address.is_some() && !memory.has_shadow());
        unshadowed.map(|memory| memory.linear_ranges().size()).sum()
    }

    /// Readies the newest keyframe, which has just begun.
    pub fn shadow_all(&mut self) {
        if let Some(keyframe) = self.keyframes.last_mut() {
            for id in &self.shadowed {
                keyframe.memory.entry(*id).or_default().unsettled = self.flights.all_writes_to(*id);
            }
        }
        let mapped = self.memories.iter().filter(|(_, memory)| memory.address.is_some());
        mapped.map(|(id, _)| *id).collect::<Vec<_>>().into_iter().for_each(|id| self.shadow(id));
    }

    pub fn drop_shadows(&mut self) {
        for id in std::mem::take(&mut self.shadowed) {
            self.memories.entry(id).and_modify(|memory| memory.shadow = None);
            self.unmap_if_unused(id);
        }
    }

    /// Notes that the program frees a memory. Returns whether a keyframe may still have to read it.
    pub fn retire_memory(&mut self, id: Id) -> bool {
        self.unmap_before_free(id);
        let Some(memory) = self.memories.get_mut(&id) else { return false };
        memory.shadow.iter_mut().for_each(Shadow::close);
        memory.address = None;
        memory.is_gone = memory.is_imported || memory.allocated_in == self.epoch;
        !memory.is_gone
    }

    /// Finds what the program has written since the last scan.
    pub fn scan(&mut self) {
        self.scan_within(None);
    }

    /// As [`Self::scan`], but it may pass over what these recordings cannot reach.
    pub fn scan_for(&mut self, recordings: &[Arc<Recording>]) {
        let mut shadows = self.shadowed.iter().filter_map(|id| self.memories.get(id)?.shadow.as_ref());
        // They may release an earlier submit, which then reads what has been written since.
        let is_alone = self.journal.as_ref().is_none_or(|journal| !journal.late.holds_up(0..usize::MAX));
        let reach =
            (is_alone && shadows.any(Shadow::is_compared_in_part)).then(|| within_reach::find(recordings, self));
        self.scan_within(reach.as_ref());
    }

    fn scan_within(&mut self, reach: Option<&WithinReach>) {
        for id in self.shadowed.clone() {
            let Some(memory) = self.memories.get_mut(&id) else { continue };
            let Some(shadow) = &mut memory.shadow else { continue };
            let (mut candidates, is_watched) = (shadow.take_candidates(), shadow.is_watched());
            if let Some(reach) = reach.filter(|_| shadow.is_compared_in_part()) {
                candidates = reach.get(&id).map(|ranges| ranges.and(&candidates)).unwrap_or_default();
            }
            if candidates.is_empty() {
                continue;
            }
            let (certain, possible) = self.flights.writes_to(id);
            let candidates = candidates.and(memory.watched()).without(&certain);
            let written = candidates.without(&possible);
            let changed_pages = self.update(id, &written, Author::Program);
            if is_watched {
                own_time::add(WriteWatch::cost_of_a_page() * changed_pages);
            }
            self.update(id, &candidates.and(&possible), Author::Either);
        }
    }

    /// Takes in what finished work has written, before the program can write over it.
    pub fn settle(&mut self, writes: Vec<MemoryWrite>) {
        for id in self.shadowed.clone() {
            let writes = writes.iter().filter(|write| write.memory == id);
            let all: Ranges = writes.clone().map(|write| write.range.clone()).collect();
            if all.is_empty() {
                continue;
            }
            let certain = writes.filter(|write| write.is_certain).map(|write| write.range.clone()).collect();
            self.update(id, &certain, Author::Gpu);
            self.update(id, &all.without(&certain).without(&self.flights.writes_to(id).0), Author::Either);

            // Work from before a keyframe has finished, so the shadow now holds what the keyframe should.
            let finished = all.without(&self.flights.all_writes_to(id));
            let Some(shadow) = self.memories.get(&id).and_then(|memory| memory.shadow.as_ref()) else { continue };
            for kept in self.keyframes.iter_mut().filter_map(|keyframe| keyframe.memory.get_mut(&id)) {
                let settled = finished.and(&kept.unsettled).without(&kept.gpu_written);
                kept.unsettled = kept.unsettled.without(&settled);
                for piece in settled.iter().flat_map(|range| pieces(range, PAGE)) {
                    let start = piece.start / PAGE * PAGE;
                    if let Some(page) = kept.pages.get_mut(&start) {
                        Arc::make_mut(page).bytes[indices(&piece, start)].copy_from_slice(shadow.bytes(&piece));
                    }
                }
            }
        }
    }

    /// Returns how many pages had changed.
    fn update(&mut self, id: Id, ranges: &Ranges, author: Author) -> u32 {
        let mut pages = 0;
        let Some(shadow) = self.memories.get_mut(&id).and_then(|memory| memory.shadow.as_mut()) else { return 0 };
        let change: Change = shadow.update(ranges, author == Author::Either, |offset, page| {
            pages += 1;
            let copy = LazyCell::new(|| Arc::new(Page { bytes: page.into(), _held: Held::new(PAGE) }));
            for keyframe in &mut self.keyframes {
                keyframe.memory.entry(id).or_default().pages.entry(offset).or_insert_with(|| Arc::clone(&copy));
            }
        });
        if let Some(journal) = self.journal.as_mut().filter(|_| author != Author::Gpu && !change.runs.is_empty()) {
            journal.add_now(Action::MemoryChange { memory: id, change, is_ambiguous: author == Author::Either });
        }
        pages
    }

    /// What a range of a memory with a shadow held at a keyframe, apart from what is unsettled.
    pub fn kept_bytes(&self, keyframe: &Keyframe, id: Id, range: &Range<u64>) -> Option<Vec<u8>> {
        let mut bytes = self.memories.get(&id)?.shadow.as_ref()?.bytes(range).to_vec();
        for piece in pieces(range.clone(), PAGE) {
            let start = piece.start / PAGE * PAGE;
            if let Some(page) = keyframe.memory.get(&id).and_then(|kept| kept.pages.get(&start)) {
                bytes[indices(&piece, range.start)].copy_from_slice(&page.bytes[indices(&piece, start)]);
            }
        }
        Some(bytes)
    }

    /// The parts of a range whose bytes at a keyframe only a copy on the GPU can give.
    pub fn needs_gpu_copy(&self, keyframe: &Keyframe, id: Id, range: Range<u64>) -> Ranges {
        if self.memories.get(&id).is_some_and(|memory| memory.has_shadow()) {
            keyframe.memory.get(&id).map(|kept| kept.unsettled.within(range).collect()).unwrap_or_default()
        } else {
            range.into()
        }
    }
}
