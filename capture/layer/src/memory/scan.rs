//! Keeps shadows current, and with them the journal and the keyframes.

use super::helper;
use super::page::{PAGE, Page, within_page};
use super::shadow::Shadow;
use super::within_reach::{self, WithinReach};
use crate::os::WriteWatch;
use crate::record::{Action, Keyframe};
use crate::recording::Recording;
use crate::timing::own_time;
use crate::track::{MemoryWrite, State};
use ash::vk;
use framelight_state::Id;
use framelight_state::ranges::{Ranges, pieces};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::Arc;

/// Up to this much, the kernel tells in a tenth of a millisecond which pages were written.
const MOST_BYTES_WALKED_WHOLE: u64 = 512 << 20;
/// The kernel walks about this much in the time that it takes to read a command.
const BYTES_WALKED_PER_COMMAND: u64 = 32 << 10;
/// A submit's scan heeds the budget each time that it has copied this much.
const BYTES_BETWEEN_BUDGET_CHECKS: u64 = 16 << 20;

/// What a keyframe needs, beside the shadow, to know what a mappable memory held.
#[derive(Clone, Default)]
pub struct KeptMemory {
    /// The shadow's pages as they were, by offset.
    pages: FxHashMap<u64, Page>,
    /// What submits since the keyframe write.
    pub gpu_written: Ranges,
    /// Where the shadow did not hold the keyframe's bytes, as the GPU was ahead of it. These come from GPU copies.
    pub unsettled: Ranges,
}

/// Whose a change is.
#[derive(Clone, Copy, PartialEq)]
enum Author {
    Program,
    Gpu,
    Either,
}

fn in_parts(ranges: Ranges) -> Vec<Ranges> {
    if ranges.size() <= BYTES_BETWEEN_BUDGET_CHECKS {
        return vec![ranges];
    }
    let (mut parts, mut size) = (vec![Ranges::default()], 0);
    for piece in ranges.iter().flat_map(|range| pieces(range, BYTES_BETWEEN_BUDGET_CHECKS)) {
        if size >= BYTES_BETWEEN_BUDGET_CHECKS {
            parts.push(Ranges::default());
            size = 0;
        }
        size += piece.end - piece.start;
        parts.last_mut().into_iter().for_each(|part| part.insert(piece.clone()));
    }
    parts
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
        // SAFETY: a memory with a shadow stays mapped until it is freed, which closes the shadow first.
        let shadow = unsafe { Shadow::new(address, memory.size, memory.is_cached(), method, &memory.linear_ranges()) };
        let method = shadow.method();
        memory.shadow = Some(shadow);
        self.shadowed.push(id);
        self.note_method(method);
        for keyframe in &mut self.keyframes {
            let kept = keyframe.memory.entry(id).or_default();
            kept.unsettled.extend(kept.gpu_written.iter().chain(self.flights.all_writes_to(id).iter()));
        }
    }

    fn note_method(&mut self, method: &str) {
        if !self.system.host_write_methods.iter().any(|other| other == method) {
            self.system.host_write_methods.push(method.into());
        }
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
        self.scan_within(None, false, |_| {});
    }

    /// As [`Self::scan`], but it may pass over what these recordings cannot reach, and it gives up the past as soon as
    /// what it finds passes the budget.
    pub fn scan_for(&mut self, recordings: &[Arc<Recording>]) {
        let heed_budget = |state: &mut Self| _ = state.make_room(0);
        let shadows = self.shadowed.iter().filter_map(|id| self.memories.get(id)?.shadow.as_ref());
        // They may release an earlier submit, which then reads what has been written since.
        if self.journal.as_ref().is_some_and(|journal| journal.late.holds_up(0..usize::MAX)) {
            return self.scan_within(None, false, heed_budget);
        }
        let watched: u64 = shadows.clone().map(Shadow::watched_size).sum();
        let is_too_much_to_walk = watched > MOST_BYTES_WALKED_WHOLE
            && !self.is_capturing()
            && watched / BYTES_WALKED_PER_COMMAND > recordings.iter().map(|it| it.command_count()).sum();
        let is_needed = is_too_much_to_walk || shadows.clone().any(Shadow::is_compared_in_part);
        let reach = is_needed.then(|| within_reach::find(recordings, self));
        if is_too_much_to_walk {
            self.note_method("reach");
        }
        self.scan_within(reach.as_ref(), is_too_much_to_walk, heed_budget);
    }

    fn scan_within(&mut self, reach: Option<&WithinReach>, limits_the_kernel: bool, between_parts: fn(&mut Self)) {
        let nothing = Ranges::default();
        for id in self.shadowed.clone() {
            let Some(memory) = self.memories.get_mut(&id) else { continue };
            let Some(shadow) = &mut memory.shadow else { continue };
            let is_watched = shadow.watched_size() > 0;
            let reach = reach.filter(|_| shadow.is_compared_in_part() || is_watched && limits_the_kernel);
            let candidates = shadow.take_candidates(reach.map(|reach| reach.get(&id).unwrap_or(&nothing)));
            if candidates.is_empty() {
                continue;
            }
            let (certain, possible) = self.flights.writes_to(id);
            let candidates = candidates.and(memory.watched()).without(&certain);
            let mut changed_pages = 0;
            for part in in_parts(candidates.without(&possible)) {
                changed_pages += self.update(id, &part, Author::Program);
                between_parts(self);
            }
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
                        page.write(within_page(&piece).start, &shadow.page(start).bytes()[within_page(&piece)]);
                    }
                }
            }
        }
    }

    /// Returns how many pages had changed.
    fn update(&mut self, id: Id, ranges: &Ranges, author: Author) -> u32 {
        let shadow = self.memories.get_mut(&id).and_then(|memory| memory.shadow.as_mut());
        let Some(shadow) = shadow.filter(|_| !ranges.is_empty()) else { return 0 };
        let mut kept: Vec<_> = self.keyframes.iter_mut().map(|it| it.memory.entry(id).or_default()).collect();
        let written = shadow.update(ranges, author == Author::Either, |offset, page| {
            kept.iter_mut().for_each(|kept| _ = kept.pages.entry(offset).or_insert_with(|| page.clone()));
        });
        let pages = written.pieces;
        if let Some(journal) = self.journal.as_mut().filter(|_| author != Author::Gpu && pages > 0) {
            let written = Arc::new(written);
            helper::reduce(&written);
            journal.add_now(Action::MemoryChange { memory: id, written, is_ambiguous: author == Author::Either });
        }
        pages
    }

    /// The pages of a range of a memory with a shadow, as they were at a keyframe, apart from what is unsettled.
    pub fn kept_pages(&self, keyframe: &Keyframe, id: Id, range: Range<u64>) -> Option<Vec<Page>> {
        let (shadow, kept) = (self.memories.get(&id)?.shadow.as_ref()?, keyframe.memory.get(&id));
        let page = |start| kept.and_then(|kept| kept.pages.get(&start)).unwrap_or_else(|| shadow.page(start)).clone();
        Some(pieces(range, PAGE).map(|piece| page(piece.start / PAGE * PAGE)).collect())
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
