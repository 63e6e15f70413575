//! Follows a mapping to what it leads to at a draw or a dispatch.

use super::{BoundHeap, Mapping};
use crate::{BufferSource, Cursor};
use framelight_protocol::Error;
use framelight_schema::f;
use framelight_state::descriptor_heaps::{Heap, source};
use framelight_state::descriptors::{Descriptor, kind};
use framelight_state::saved::Id;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;

/// Bounds an unsized array whose stride is zero.
const MOST_ELEMENTS: usize = 1 << 20;
/// A combined index has the image's in its low bits, and the sampler's above them.
const IMAGE_INDEX_BITS: u32 = 20;

pub struct Mapped<'a> {
    pub mapping: Mapping<'a>,
    /// Or why it is not known.
    pub target: Result<Target, &'static str>,
}

/// The elements that are written, by index.
type Elements = Rc<[(usize, Descriptor)]>;

pub enum Target {
    /// With where the first element lies in the heap's buffer.
    InHeap {
        buffer: Id,
        offset: u64,
        descriptors: Elements,
    },
    /// A buffer or an acceleration structure that needs no descriptor.
    Addressed(Descriptor),
    PushData(Vec<u8>),
    EmbeddedSampler,
}

/// The buffers that mappings lead through.
#[derive(Default)]
pub(crate) struct Memory {
    /// What the host wrote, until it writes again.
    hosts: RefCell<FxHashMap<Id, Option<Rc<[u8]>>>>,
    /// From a replay, for the cursor's event; `None` for those that are wanted.
    replayed: RefCell<FxHashMap<Id, Option<Rc<[u8]>>>>,
    /// Arrays in what the host wrote. Bindless ones are long.
    arrays: RefCell<FxHashMap<ArrayPlace, Elements>>,
}

/// A heap, a type, and [offset, stride, count].
type ArrayPlace = (BoundHeap, u32, [u64; 3]);

impl Memory {
    pub fn forget_replayed(&mut self) {
        self.replayed.get_mut().clear();
    }

    pub fn forget_contents(&mut self) {
        self.hosts.get_mut().clear();
        self.arrays.get_mut().clear();
    }
}

/// The fields that place one half of a mapping: the resource, or the sampler of a combined one.
struct Fields {
    heap_offset: f,
    push_offset: f,
    address_offset: f,
    index_stride: f,
    array_stride: f,
}

const RESOURCE: Fields = Fields {
    heap_offset: f::heapOffset,
    push_offset: f::pushOffset,
    address_offset: f::addressOffset,
    index_stride: f::heapIndexStride,
    array_stride: f::heapArrayStride,
};
const SAMPLER: Fields = Fields {
    heap_offset: f::samplerHeapOffset,
    push_offset: f::samplerPushOffset,
    address_offset: f::samplerAddressOffset,
    index_stride: f::samplerHeapIndexStride,
    array_stride: f::samplerHeapArrayStride,
};

const NO_HEAP: &str = "no live heap is bound";
const NO_BUFFER: &str = "its address lies in no live buffer";
const UNREAD: &str = "it is found through a buffer that could not be read";

fn number<const SIZE: usize>(bytes: &[u8], offset: u64) -> Option<u64> {
    Some(crate::texel::little_endian(bytes.get(offset as usize..)?.get(..SIZE)?))
}

impl Cursor<'_> {
    /// The address at an offset of the event's push data.
    pub fn pushed_address(&self, offset: u64) -> Option<u64> {
        self.pushed::<8>(offset).ok()
    }

    pub(crate) fn follow<'c>(&self, mapping: Mapping<'c>) -> Mapped<'c> {
        Mapped { mapping, target: self.target(&mapping) }
    }

    /// Gets from a replay the buffers that the event's mappings lead through and that the GPU may have written.
    pub(crate) fn read_heaps(&mut self, buffers: &mut dyn BufferSource) -> Result<(), Error> {
        while self.capture.uses_heaps() {
            drop(self.bindings());
            let wanted = self.heap_memory.replayed.get_mut().iter().find(|(_, bytes)| bytes.is_none());
            let Some((&buffer, _)) = wanted else { break };
            let bytes = buffers.read(buffer, self.event(), 0, self.capture.buffer_size(buffer).unwrap_or(0))?;
            self.heap_memory.replayed.get_mut().insert(buffer, Some(bytes.into()));
        }
        Ok(())
    }

    fn whole_buffer(&self, buffer: Id) -> Result<Rc<[u8]>, &'static str> {
        let (capture, event, all) = (self.capture, self.event(), 0..u64::MAX);
        if capture.may_gpu_have_written(buffer, event, &all) {
            return self.heap_memory.replayed.borrow_mut().entry(buffer).or_default().clone().ok_or(UNREAD);
        }
        let read = || Some(capture.host_bytes(buffer, event, all).ok()??.into());
        self.heap_memory.hosts.borrow_mut().entry(buffer).or_insert_with(read).clone().ok_or(UNREAD)
    }

    fn pushed<const SIZE: usize>(&self, offset: u64) -> Result<u64, &'static str> {
        let bytes = self.bind_point().map_or(&[][..], |point| &point.push_constants);
        number::<SIZE>(bytes, offset).ok_or("its part of the push data has not been pushed")
    }

    /// The number that lies this far behind an address in the push data.
    fn indirect<const SIZE: usize>(&self, push_offset: u64, distance: u64) -> Result<u64, &'static str> {
        let address = self.pushed::<8>(push_offset)?.wrapping_add(distance);
        let place = self.capture.addresses().find(address, self.event()).ok_or(NO_BUFFER)?;
        number::<SIZE>(&self.whole_buffer(place.buffer)?, place.offset).ok_or(NO_BUFFER)
    }

    fn target(&self, mapping: &Mapping) -> Result<Target, &'static str> {
        let (capture, event, kind, at) = (self.capture, self.event(), mapping.kind(), mapping.push_offset());
        let addressed = |offset| {
            let descriptor = Descriptor { kind, offset, range: u64::MAX, ..Descriptor::default() };
            capture.with_resource(descriptor, event).map(Target::Addressed).ok_or(NO_BUFFER)
        };
        match mapping.source() {
            _ if kind == kind::SAMPLER && !mapping.embedded_sampler().is_null() => Ok(Target::EmbeddedSampler),
            source::CONSTANT_OFFSET..=source::INDIRECT_INDEX_ARRAY => self.in_heap(mapping),
            source::HEAP_DATA => {
                let heap = capture.bound_heap(Heap::Resources, event).ok_or(NO_HEAP)?;
                let offset = heap.range.start + mapping.get(f::heapOffset) + self.pushed::<4>(at)?;
                let range = heap.range.end.saturating_sub(offset);
                Ok(Target::Addressed(Descriptor {
                    kind,
                    resource: heap.buffer,
                    offset,
                    range,
                    ..Descriptor::default()
                }))
            }
            source::PUSH_DATA => {
                let bytes = self.bind_point().and_then(|point| point.push_constants.get(at as usize..));
                Ok(Target::PushData(bytes.unwrap_or_default().to_vec()))
            }
            source::PUSH_ADDRESS => addressed(self.pushed::<8>(at)?),
            source::INDIRECT_ADDRESS => addressed(self.indirect::<8>(at, mapping.get(f::addressOffset))?),
            _ => Err("it differs with each record of the shader binding table"),
        }
    }

    /// Where in its heap one half of an element lies.
    fn heap_offset(&self, mapping: &Mapping, element: u64, is_second: bool) -> Result<u64, &'static str> {
        let is_shared = mapping.has_second_descriptor() && mapping.get(f::useCombinedImageSamplerIndex) != 0;
        let own = if is_second { &SAMPLER } else { &RESOURCE };
        let indexing = if is_shared { &RESOURCE } else { own };
        let (at, distance) = (mapping.get(indexing.push_offset), mapping.get(indexing.address_offset));
        let index = match mapping.source() {
            source::PUSH_INDEX => self.pushed::<4>(at)?,
            source::INDIRECT_INDEX => self.indirect::<4>(at, distance)?,
            source::INDIRECT_INDEX_ARRAY => self.indirect::<4>(at, distance + 4 * element)?,
            _ => 0,
        };
        let index = match (is_shared, is_second) {
            (false, _) => index,
            (true, false) => index & ((1 << IMAGE_INDEX_BITS) - 1),
            (true, true) => index >> IMAGE_INDEX_BITS,
        };
        let indexed = mapping.get(own.heap_offset) + index * mapping.get(own.index_stride);
        Ok(indexed.saturating_add(element.saturating_mul(mapping.get(own.array_stride))))
    }

    fn in_heap(&self, mapping: &Mapping) -> Result<Target, &'static str> {
        let (capture, event, kind, elements) = (self.capture, self.event(), mapping.kind(), mapping.elements());
        let open = |heap| {
            let heap = capture.bound_heap(heap, event).ok_or(NO_HEAP)?;
            Ok::<_, &'static str>((self.whole_buffer(heap.buffer)?, heap))
        };
        let own = open(Heap::holding(kind))?;
        let samplers = mapping.has_second_descriptor().then(|| open(Heap::Samplers)).transpose()?;
        let decode = |(bytes, heap): &(Rc<[u8]>, BoundHeap), kind, element, is_second| {
            let start = heap.range.start.saturating_add(self.heap_offset(mapping, element, is_second).ok()?);
            let slot = bytes.get(start as usize..heap.range.end as usize).filter(|slot| !slot.is_empty())?;
            Some(capture.decode_heap_slot(slot, kind, event))
        };
        let (buffer, first) = (own.1.buffer, self.heap_offset(mapping, elements.start, false)?);
        let key = (own.1.clone(), kind, [first, mapping.get(f::heapArrayStride), elements.end - elements.start]);
        let read = || -> Elements {
            let slots = elements.take(MOST_ELEMENTS).map_while(|element| {
                let sampler = samplers.as_ref().and_then(|heap| decode(heap, kind::SAMPLER, element, true)?);
                let combine = |image| match sampler {
                    Some(it) => Descriptor { kind: kind::COMBINED_IMAGE_SAMPLER, sampler: it.sampler, ..image },
                    None => image,
                };
                Some(decode(&own, kind, element, false)?.map(combine))
            });
            slots.enumerate().filter_map(|(index, slot)| Some((index, slot?))).collect()
        };
        let is_plain = samplers.is_none() && mapping.source() != source::INDIRECT_INDEX_ARRAY;
        let descriptors = match is_plain && !self.heap_memory.replayed.borrow().contains_key(&buffer) {
            true => self.heap_memory.arrays.borrow_mut().entry(key).or_insert_with(read).clone(),
            false => read(),
        };
        Ok(Target::InHeap { buffer, offset: own.1.range.start.saturating_add(first), descriptors })
    }
}
