//! Descriptor heaps: which are bound, and which descriptors their bytes hold.

mod mappings;
mod records;
mod resolve;

pub use mappings::{Mapping, uses_heaps};
pub(crate) use resolve::Memory;
pub use resolve::{Mapped, Target};

use crate::Capture;
use framelight_schema::f;
use framelight_state::descriptor_heaps::{Heap, KINDS, opens_heaps};
use framelight_state::descriptors::Descriptor;
use framelight_state::saved::Id;
use std::ops::Range;

/// No driver aligns descriptors more finely.
const STEP: usize = 4;

/// The part of a buffer that is bound as a heap.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BoundHeap {
    pub heap: Heap,
    pub buffer: Id,
    pub range: Range<u64>,
    /// The driver's own part, counted from the heap's start.
    pub reserved: Range<u64>,
}

pub(crate) struct Index {
    is_used: bool,
    /// The events that bind a heap.
    binds: Vec<(usize, Heap)>,
}

impl Capture {
    fn heap_index(&self) -> &Index {
        self.heap_index.get_or_init(|| {
            let bind = |event| Some((event, Heap::bound_by(self.event_call(event)?.command())?));
            Index {
                is_used: self.calls.iter().any(opens_heaps),
                binds: (0..self.events.len()).filter_map(bind).collect(),
            }
        })
    }

    pub fn uses_heaps(&self) -> bool {
        self.heap_index().is_used
    }

    /// Whether an image view or a sampler was never made, but only described for a heap.
    pub fn is_only_described(&self, id: Id) -> bool {
        self.manifest.dictionary.as_ref().is_some_and(|it| it.described.binary_search(&id).is_ok())
    }

    /// The size that the program's driver gave one type of descriptor in a heap; 0 if that is not known.
    pub fn heap_descriptor_size(&self, kind: u32) -> usize {
        self.manifest.dictionary.as_ref().map_or(0, |it| it.heap_encoding.size_of(kind))
    }

    /// The last event up to this one that bound a heap, in its command buffer or in one that executes that.
    pub fn heap_bind_at(&self, heap: Heap, event: usize) -> Option<usize> {
        let binds = &self.heap_index().binds;
        let earlier = &binds[..binds.partition_point(|(bind, _)| *bind <= event)];
        std::iter::successors(self.events[event].run, |run| self.runs[*run as usize].parent).find_map(|run| {
            let within = earlier.iter().rev().take_while(|(bind, _)| *bind >= self.runs[run as usize].events.start);
            within.copied().find(|(bind, other)| *other == heap && self.events[*bind].run == Some(run)).map(|it| it.0)
        })
    }

    /// `None` if none is bound at the event, or it lies in no saved buffer.
    pub fn bound_heap(&self, heap: Heap, event: usize) -> Option<BoundHeap> {
        let info = self.event_call(self.heap_bind_at(heap, event)?)?.get(f::pBindInfo);
        let place = self.addresses().find(info.get(f::heapRange).get(f::address).u64(), event)?;
        let size = info.get(f::heapRange).get(f::size).u64().min(self.buffer_size(place.buffer)? - place.offset);
        let start = info.get(f::reservedRangeOffset).u64().min(size);
        let reserved = start..start.saturating_add(info.get(f::reservedRangeSize).u64()).min(size);
        Some(BoundHeap { heap, buffer: place.buffer, range: place.offset..place.offset + size, reserved })
    }

    /// What the bytes at the start of `slot` meant at an event, as one type of descriptor.
    fn decode_heap_slot(&self, slot: &[u8], kind: u32, event: usize) -> Option<Descriptor> {
        self.decode_sized(slot, &[kind], |kind| self.heap_descriptor_size(kind), event)
    }

    /// Each descriptor in a heap's bytes, with its offset. Nothing says where they lie, so all places are tried.
    /// Descriptors that are all zeros cannot be told from empty space, and are left out.
    pub fn find_descriptors(&self, heap: Heap, bytes: &[u8], event: usize) -> Vec<(usize, Descriptor)> {
        let is_held = |kind: &u32| Heap::holding(*kind) == heap && self.heap_descriptor_size(*kind) > 0;
        let kinds: Vec<_> = KINDS.into_iter().filter(is_held).collect();
        let longest = kinds.iter().map(|kind| self.heap_descriptor_size(*kind)).max().unwrap_or(0);
        scan(bytes, longest, |slot, zeros| {
            let size = |kind| Some(self.heap_descriptor_size(kind)).filter(|size| *size > zeros).unwrap_or(0);
            self.decode_sized(slot, &kinds, size, event).map(|it| (self.heap_descriptor_size(it.kind), it))
        })
    }
}

/// `decode` is given the bytes from some place on and how many zeros they begin with, and gives a size and a meaning.
fn scan<T>(bytes: &[u8], longest: usize, decode: impl Fn(&[u8], usize) -> Option<(usize, T)>) -> Vec<(usize, T)> {
    let zeros_at = |at: usize| bytes.get(at..)?.iter().position(|byte| *byte != 0);
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(zeros) = zeros_at(at).filter(|_| longest > 0) {
        if zeros >= longest {
            at = (at + zeros + 1 - longest).next_multiple_of(STEP);
            continue;
        }
        let Some((size, meaning)) = decode(&bytes[at..], zeros) else {
            at += STEP;
            continue;
        };
        // Descriptors that are mostly zeros look like each other when shifted, so an aligned one has precedence.
        let aligned = at.next_multiple_of(size);
        let rival = (aligned != at).then(|| decode(bytes.get(aligned..)?, zeros_at(aligned)?)).flatten();
        let (start, (size, meaning)) = rival.map_or((at, (size, meaning)), |rival| (aligned, rival));
        found.push((start, meaning));
        at = (start + size).next_multiple_of(STEP);
    }
    found
}

#[test]
fn descriptors_are_found_among_zeros_and_other_data() {
    let known: [(&[u8], char); 2] = [(&[0, 0, 0, 0, 1, 0, 0, 0], 'a'), (&[1, 0, 0, 0, 0, 0, 0, 0], 'b')];
    let decode = |slot: &[u8], _| known.iter().find(|(bytes, _)| slot.starts_with(bytes)).map(|it| (8, it.1));
    let words = [0u32, 0, 0, 0, 1, 0, 9, 9, 9, 0, 0, 1, 9, 1, 0, 9];
    assert_eq!(scan(bytemuck::cast_slice(&words), 8, decode), [(16, 'b'), (40, 'a'), (52, 'b')]);
}
