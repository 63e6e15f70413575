//! Descriptor heaps, replayed as heaps.
//!
//! The program's buffers keep its own driver's bytes. The replay binds copies, in which each descriptor is this driver's
//! for the same thing and lies at the same offset, so mappings and the indices in shaders hold as they are.

mod driver;
mod plan;

use super::{AddressMap, Handles};
use crate::error::{Error, Result};
use crate::gpu::{Buffer, Gpu, Placement};
use ash::vk::{self, BufferUsageFlags as Usage};
use driver::Driver;
use framelight_model::Capture;
use framelight_model::heaps::BoundHeap;
use framelight_schema::{Value, f};
use framelight_state::descriptor_heaps::{Heap, KINDS, source};
use plan::{Load, Original, Plan};
use std::ops::Range;
use std::rc::Rc;

const HEAP_USAGE: Usage = Usage::from_raw(1 << 28);
/// A multiple of every device's alignments for descriptors and for uniform buffers.
const ALIGNMENT: u64 = 256;

/// What the driver is given in place of an original.
struct Copy {
    buffer: Buffer,
    /// Where it starts in the buffer, and its address there.
    start: u64,
    address: u64,
    size: u64,
    reserved: Range<u64>,
    version: Option<usize>,
    /// The submit in which it was last translated, and from which bytes.
    source: Option<(u32, Vec<u8>)>,
}

pub struct Heaps {
    gpu: Rc<Gpu>,
    driver: Driver,
    plan: Plan,
    /// One for each of the plan's originals.
    copies: Vec<Copy>,
    /// Whether shaders may read more than descriptors from a heap.
    holds_data: bool,
    /// Where each resource heap has room for one descriptor of the replay's own, and a heap for draws that bind none.
    spare: Option<(u64, Copy)>,
    /// The event that follows the last one that was asked about.
    expected: Option<usize>,
}

impl Heaps {
    /// `None` if the frames use none.
    pub fn new(gpu: &Rc<Gpu>, capture: &Capture) -> Result<Option<Self>> {
        if !capture.uses_heaps() {
            return Ok(None);
        }
        let stages = capture.manifest.objects.iter().flat_map(|object| capture.mapped_stages(object.id));
        let mappings: Vec<Value> = stages.flat_map(|(_, list)| list.iter()).collect();
        let has_source = |source| mappings.iter().any(|mapping| mapping.get(f::source).u32() == source);
        let is_indexed = capture.shaders().iter().any(|shader| shader.stores().indexes_heaps);
        let mut heaps = Self {
            gpu: gpu.clone(),
            driver: Driver::new(gpu)?,
            plan: Plan::new(capture),
            copies: Vec::new(),
            holds_data: is_indexed || has_source(source::HEAP_DATA),
            spare: None,
            expected: None,
        };
        heaps.check_sizes(capture, is_indexed)?;
        heaps.allocate(capture, mappings.iter().any(|it| !it.get(f::sourceData).get(f::pEmbeddedSampler).is_null()))?;
        Ok(Some(heaps))
    }

    fn misfit(&self, capture: &Capture, what: String) -> Error {
        let (own, system) = (&self.gpu.traits.name, &capture.summary.system);
        Error::Unsupported(format!(
            "the program's descriptor heaps do not suit {own}, where {what}. Replay on a device like {} ({})",
            system.gpu, system.driver
        ))
    }

    /// A shader that indexes a heap itself may stride by the size that its driver tells it.
    fn check_sizes(&self, capture: &Capture, must_be_equal: bool) -> Result<()> {
        let entries = capture.manifest.dictionary.iter().flat_map(|it| &it.entries);
        for kind in KINDS.into_iter().filter(|kind| entries.clone().any(|(_, it)| it.kind == *kind)) {
            let (theirs, own) = (capture.heap_descriptor_size(kind) as u64, self.driver.size_of(kind));
            if theirs > 0 && (own > theirs || must_be_equal && own != theirs) {
                let name = vk::DescriptorType::from_raw(kind as i32);
                return Err(
                    self.misfit(capture, format!("a descriptor of type {name:?} takes {own} bytes, not {theirs}"))
                );
            }
        }
        Ok(())
    }

    fn allocate(&mut self, capture: &Capture, embeds_samplers: bool) -> Result<()> {
        let limits = |heap| self.driver.limits(heap, embeds_samplers);
        // The program's reserved range serves if it can, as its heap may be as large as the device allows.
        let shape = |heap: &BoundHeap| {
            let (size, needed) = (heap.range.end - heap.range.start, limits(heap.heap).reserved);
            let suits =
                heap.reserved.end - heap.reserved.start >= needed && heap.reserved.start.is_multiple_of(ALIGNMENT);
            let after = size.next_multiple_of(ALIGNMENT);
            if suits || self.gpu.traits.is_programs_own {
                (size, heap.reserved.clone())
            } else {
                (after + needed, after..after + needed)
            }
        };
        let resources = limits(Heap::Resources);
        let sizes = self.plan.originals.iter().filter_map(|original| match original {
            Original::Heap(heap) if heap.heap == Heap::Resources => Some(shape(heap).0),
            _ => None,
        });
        let slot = sizes.fold(resources.reserved, u64::max).next_multiple_of(ALIGNMENT);
        let roomy = Some(slot + ALIGNMENT).filter(|size| *size <= resources.largest);
        let copy = |original: &Original| match original {
            Original::Table { range, .. } => self.copy(range.end - range.start, Usage::UNIFORM_BUFFER, ALIGNMENT, 0..0),
            Original::Heap(heap) => {
                let ((size, reserved), limits) = (shape(heap), limits(heap.heap));
                if size > limits.largest {
                    return Err(self.misfit(capture, format!("a heap may take {} bytes, not {size}", limits.largest)));
                }
                let size = roomy.filter(|_| heap.heap == Heap::Resources).unwrap_or(size);
                self.copy(size, HEAP_USAGE, limits.alignment, reserved)
            }
        };
        let copies = self.plan.originals.iter().map(copy).collect::<Result<_>>()?;
        let spare = roomy.map(|size| self.copy(size, HEAP_USAGE, resources.alignment, 0..resources.reserved));
        (self.copies, self.spare) = (copies, spare.transpose()?.map(|heap| (slot, heap)));
        Ok(())
    }

    fn copy(&self, size: u64, usage: Usage, alignment: u64, reserved: Range<u64>) -> Result<Copy> {
        let buffer = self.gpu.buffer(size + alignment, usage | Usage::SHADER_DEVICE_ADDRESS, Placement::Device)?;
        let first = self.address_of(&buffer)?;
        let address = first.next_multiple_of(alignment);
        Ok(Copy { buffer, start: address - first, address, size, reserved, version: None, source: None })
    }

    fn address_of(&self, buffer: &Buffer) -> Result<u64> {
        let lacking = || Error::Unsupported("descriptor heaps need bufferDeviceAddress, which is not enabled".into());
        self.gpu.address_of(buffer.handle()).ok_or_else(lacking)
    }

    /// The `VkBindHeapInfoEXT` that stands for that of an event. `None` if its heap lies in no saved buffer.
    pub fn bind_info(&self, event: usize) -> Option<[u64; 6]> {
        Some(self.copies[*self.plan.heaps.get(&event)?].bind_info())
    }

    /// What must be [loaded](Self::load) before an event.
    pub fn due_at(&mut self, event: usize) -> Vec<Load> {
        let (is_next, loads) = (self.expected.replace(event + 1) == Some(event), &self.plan.loads);
        let first = if is_next { loads.partition_point(|load| load.due < event) } else { 0 };
        let started = loads[first..].iter().take_while(|load| load.due <= event);
        let is_stale = |load: &&Load| self.copies[load.original].version != Some(load.version);
        started.filter(|load| load.last_use >= event).filter(is_stale).copied().collect()
    }

    /// Reads originals back from the replay's memory and translates them. The replay has paused.
    pub fn load(&mut self, loads: &[Load], capture: &Capture, handles: &Handles, addresses: &AddressMap) -> Result<()> {
        self.gpu.barrier();
        let read = |load: &Load| {
            let (buffer, range) = self.plan.originals[load.original].place();
            let staging = self.gpu.readback(range.end - range.start)?;
            let region =
                (staging.size > 0).then_some(vk::BufferCopy::default().src_offset(range.start).size(staging.size));
            self.gpu.copy_buffer(handles.get(buffer), staging.handle(), region.as_slice());
            Ok(staging)
        };
        let staged = loads.iter().map(read).collect::<Result<Vec<_>>>()?;
        self.gpu.barrier();
        let contents = staged.iter().map(|it| Ok(it.read()?.to_vec())).collect::<Result<Vec<_>>>()?;
        for (load, mut bytes) in loads.iter().zip(contents) {
            // Most of what may have written a heap has not, and within one submit equal bytes mean the same.
            let (copy, source) =
                (&mut self.copies[load.original], Some((capture.events[load.due].entry, bytes.clone())));
            if copy.source == source {
                copy.version = Some(load.version);
                continue;
            }
            match self.plan.originals[load.original].clone() {
                Original::Heap(heap) => bytes = self.translate(&heap, &bytes, load.due, capture, handles, addresses)?,
                Original::Table { addresses: offsets, .. } => {
                    for offset in offsets {
                        let Some(word) = bytes.get_mut(offset as usize..).and_then(<[u8]>::first_chunk_mut) else {
                            continue;
                        };
                        *word = addresses.mapped(capture, u64::from_le_bytes(*word), load.due).to_le_bytes();
                    }
                }
            }
            let copy = &mut self.copies[load.original];
            copy.write(&self.gpu, 0, &bytes)?;
            (copy.version, copy.source) = (Some(load.version), source);
        }
        self.gpu.barrier();
        Ok(())
    }

    fn translate(
        &mut self,
        heap: &BoundHeap,
        bytes: &[u8],
        event: usize,
        capture: &Capture,
        handles: &Handles,
        addresses: &AddressMap,
    ) -> Result<Vec<u8>> {
        // What is not recognised may be a stale descriptor, which would lead the GPU anywhere.
        let mut translated = if self.holds_data { bytes.to_vec() } else { vec![0; bytes.len()] };
        for (offset, descriptor) in capture.find_descriptors(heap.heap, bytes, event) {
            let alignment = self.driver.alignment_of(descriptor.kind);
            if !(offset as u64).is_multiple_of(alignment) {
                // On the program's own driver, no descriptor can have been there.
                if self.gpu.traits.is_programs_own {
                    continue;
                }
                return Err(self.misfit(capture, format!("a descriptor cannot lie at offset {offset}")));
            }
            let slot = &mut translated[offset..][..capture.heap_descriptor_size(descriptor.kind)];
            let own = self.driver.translate(descriptor, capture, handles, addresses)?;
            slot.fill(0);
            slot.iter_mut().zip(own).for_each(|(slot, own)| *slot = *own);
        }
        Ok(translated)
    }

    /// Puts the replay's addresses in those parts of the push data that an event's mappings follow.
    pub fn push_own_addresses(&self, event: usize, capture: &Capture, addresses: &AddressMap) -> Result<()> {
        self.plan.pushed.get(&event).into_iter().flatten().try_for_each(|it| {
            let table = it.table.map(|table| self.copies[table].address);
            self.driver.push_address(it.offset, table.unwrap_or_else(|| addresses.mapped(capture, it.address, event)))
        })
    }

    /// Puts the program's back after the event, as other shaders may translate them by themselves.
    pub fn restore_addresses(&self, event: usize) -> Result<()> {
        self.plan
            .pushed
            .get(&event)
            .into_iter()
            .flatten()
            .try_for_each(|it| self.driver.push_address(it.offset, it.address))
    }

    /// Puts the replay's addresses in a `VkPushDataInfoEXT` of an event's generated commands, where mappings follow them.
    pub fn translate_push(
        &self,
        mut info: framelight_schema::ValueMut,
        event: usize,
        capture: &Capture,
        addresses: &AddressMap,
    ) -> Result<()> {
        let start = info.read().get(f::offset).u64();
        let mut data = info.by_ref().get(f::data).get(f::address);
        let end = start + data.read().len() as u64;
        let followed = self.plan.followed.get(&event).into_iter().flatten();
        for &(offset, leads_to_more) in followed.filter(|(offset, _)| *offset < end && start < offset + 8) {
            let at = offset.checked_sub(start).map(|at| at as usize).filter(|_| !leads_to_more);
            let Some((at, bytes)) = at.and_then(|at| Some((at, *data.read().bytes()[at..].first_chunk()?))) else {
                return Err(Error::Unsupported(
                    "generated commands push half of an address, or that of a table of addresses, for a mapping of \
                     descriptor heaps; turn off the program's use of either extension, and capture again"
                        .into(),
                ));
            };
            let address = u64::from_le_bytes(bytes);
            let own = addresses.structure_at(address).or_else(|| addresses.translate(capture, address, event));
            (at..).zip(own.unwrap_or(0).to_le_bytes()).for_each(|(at, byte)| data.by_ref().at(at).set(byte.into()));
        }
        Ok(())
    }

    /// The offset in each resource heap of the descriptor that [`Self::lend`] writes. `None` if they have no room.
    pub fn spare_slot(&self) -> Option<u64> {
        self.spare.as_ref().map(|(slot, _)| *slot)
    }

    /// Puts a storage buffer in the spare slot of a draw's resource heap. If the draw has none, returns the
    /// `VkBindHeapInfoEXT` of a heap to bind for it. The replay has paused.
    pub fn lend(&self, buffer: &Buffer, capture: &Capture, event: usize) -> Result<Option<[u64; 6]>> {
        let Some((slot, spare)) = &self.spare else { return Ok(None) };
        let bound = capture.heap_bind_at(Heap::Resources, event).and_then(|bind| self.plan.heaps.get(&bind));
        let descriptor = self.driver.storage_buffer(self.address_of(buffer)?, buffer.size)?;
        bound.map_or(spare, |heap| &self.copies[*heap]).write(&self.gpu, *slot, &descriptor)?;
        Ok(bound.is_none().then(|| spare.bind_info()))
    }
}

impl Copy {
    fn bind_info(&self) -> [u64; 6] {
        driver::bind_info(self.address, self.size, &self.reserved)
    }

    /// Leaves the reserved range alone.
    fn write(&self, gpu: &Rc<Gpu>, offset: u64, bytes: &[u8]) -> Result<()> {
        let (staging, end) = (gpu.stage(bytes)?, offset + bytes.len() as u64);
        let parts = [offset..end.min(self.reserved.start), offset.max(self.reserved.end)..end];
        let regions = parts.into_iter().filter(|part| !part.is_empty()).map(|part| vk::BufferCopy {
            src_offset: part.start - offset,
            dst_offset: self.start + part.start,
            size: part.end - part.start,
        });
        gpu.copy_buffer(staging.handle(), self.buffer.handle(), &regions.collect::<Vec<_>>());
        Ok(())
    }
}
