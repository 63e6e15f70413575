//! The program's buffers, and where the bytes of its memory now lie.
//!
//! Memory is laid out afresh, since another driver has other sizes and alignments. Buffers that overlapped still do.
//! A write by the host becomes a copy on the queue, unless it is large and the memory happens to be mapped.

use super::mapped_image::MappedImage;
use super::{Handles, TrackedImage};
use crate::error::{Error, Result};
use crate::gpu::{Gpu, Memory, Owned, Placement};
use ash::vk::{self, Handle as _};
use framelight_model::Capture;
use framelight_schema::{Handle, Value, f};
use framelight_state::generated::BUFFER_USAGE_PREPROCESS;
use framelight_state::saved::{Binding, Detail};
use framelight_state::{Id, Objects};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::rc::Rc;

/// From this many runs or bytes on, waiting for the queue and writing in place costs less than a copy on the queue.
const MANY_RUNS: usize = 256;
const MANY_BYTES: usize = 1 << 20;
const PAGE: usize = 4096;

/// A range of the program's memory, and the buffer that holds it.
struct Segment {
    range: Range<u64>,
    buffer: vk::Buffer,
    /// Where the buffer starts in that memory.
    origin: u64,
}

/// A range of one of the replay's buffers.
#[derive(Clone, Debug)]
pub struct Span {
    pub buffer: vk::Buffer,
    pub range: Range<u64>,
}

impl Span {
    pub fn size(&self) -> u64 {
        self.range.end - self.range.start
    }
}

struct Unbound {
    buffer: vk::Buffer,
    binding: Binding,
    requirements: vk::MemoryRequirements,
}

pub struct MemoryMap {
    gpu: Rc<Gpu>,
    /// By memory, in layers. The segments of one layer ascend and do not overlap; those of two never share storage.
    segments: FxHashMap<Id, Vec<Vec<Segment>>>,
    /// A buffer that the program did not bind has a memory of its own here, under the buffer's id.
    bindings: FxHashMap<Id, Binding>,
    mapped_images: Vec<MappedImage>,
    buffers: Vec<Owned>,
    allocations: Vec<Memory>,
    /// For each buffer in mapped memory, its allocation and its offset in that.
    mapped: FxHashMap<vk::Buffer, (usize, u64)>,
    pub notices: Vec<String>,
}

impl MemoryMap {
    pub fn create(gpu: &Rc<Gpu>, capture: &Capture, handles: &mut Handles) -> Result<Self> {
        let mut map = Self {
            gpu: gpu.clone(),
            segments: FxHashMap::default(),
            bindings: FxHashMap::default(),
            mapped_images: Vec::new(),
            buffers: Vec::new(),
            allocations: Vec::new(),
            mapped: FxHashMap::default(),
            notices: Vec::new(),
        };
        let mut unbound = Vec::new();
        for object in &capture.manifest.objects {
            if let Detail::Image { binding: Some(binding), linear: Some(layout) } = object.detail {
                let mirror = gpu.buffer(binding.size, Default::default(), Placement::Device)?;
                let segment = Segment { range: range_of(binding)?, buffer: mirror.handle(), origin: binding.offset };
                map.segments.entry(binding.memory).or_default().push(vec![segment]);
                map.mapped_images.push(MappedImage { image: object.id, binding, layout, mirror });
            } else if object.kind == Handle::Buffer {
                let info = capture.call(object.creation).get(f::pCreateInfo);
                let size = info.get(f::size).u64();
                let binding = match object.detail {
                    Detail::Buffer { binding: Some(binding), .. } => Binding { size, ..binding },
                    _ => Binding { memory: object.id, offset: 0, size },
                };
                range_of(binding)?;
                let owned = create_buffer(gpu, info)?;
                let buffer = owned.handle();
                handles.0.insert(object.id, vk::Buffer::as_raw(buffer));
                map.bindings.insert(object.id, binding);
                map.buffers.push(owned);
                unbound.push(Unbound { buffer, binding, requirements: gpu.requirements_of(buffer) });
            }
        }
        unbound.sort_by_key(|buffer| (buffer.binding.memory, buffer.binding.offset));
        for buffers in unbound.chunk_by(|a, b| a.binding.memory == b.binding.memory) {
            map.bind_all(buffers, placement_of(capture, buffers[0].binding.memory))?;
        }
        Ok(map)
    }

    /// Binds the buffers of one memory, which ascend.
    fn bind_all(&mut self, mut buffers: &[Unbound], placement: Placement) -> Result<()> {
        let memory = buffers[0].binding.memory;
        let mut layers = vec![Vec::new()];
        while !buffers.is_empty() {
            let (cluster, rest) = buffers.split_at(overlapping(buffers.iter().map(|buffer| buffer.binding)));
            buffers = rest;
            if let Some(segments) = self.bind_together(cluster, placement)? {
                layers[0].extend(segments);
                continue;
            }
            self.notices.push(format!(
                "buffers that overlap in memory {memory} cannot on this driver, so they do not see each other's writes"
            ));
            for buffer in cluster.chunks(1) {
                layers.extend(self.bind_together(buffer, placement)?);
            }
        }
        self.segments.entry(memory).or_default().extend(layers);
        Ok(())
    }

    /// Keeps the buffers' distances, unless the driver's alignments or memory types forbid it.
    fn bind_together(&mut self, cluster: &[Unbound], placement: Placement) -> Result<Option<Vec<Segment>>> {
        let alignment = cluster.iter().map(|buffer| buffer.requirements.alignment).max().unwrap_or(1).max(1);
        let memory_type_bits =
            cluster.iter().fold(u32::MAX, |bits, buffer| bits & buffer.requirements.memory_type_bits);
        let start = cluster[0].binding.offset;
        let aligns = |origin: &u64| {
            cluster.iter().all(|buffer| (buffer.binding.offset - origin).is_multiple_of(buffer.requirements.alignment))
        };
        let origin = [start, start - start % alignment].into_iter().find(aligns);
        let Some(origin) = origin.filter(|_| memory_type_bits != 0) else { return Ok(None) };
        let ends =
            cluster.iter().map(|buffer| (buffer.binding.offset - origin).saturating_add(buffer.requirements.size));
        let requirements = vk::MemoryRequirements { size: ends.max().unwrap_or(1), alignment, memory_type_bits };
        let memory = self.gpu.allocate(requirements, placement, true)?;
        let (mut segments, mut covered) = (Vec::new(), start);
        for &Unbound { buffer, binding, .. } in cluster {
            memory.bind(buffer, binding.offset - origin)?;
            if memory.is_mapped() {
                self.mapped.insert(buffer, (self.allocations.len(), binding.offset - origin));
            }
            let end = binding.offset + binding.size;
            if end > covered {
                segments.push(Segment { range: covered..end, buffer, origin: binding.offset });
                covered = end;
            }
        }
        self.allocations.push(memory);
        Ok(Some(segments))
    }

    pub fn binding(&self, buffer: Id) -> Option<Binding> {
        self.bindings.get(&buffer).copied()
    }

    pub fn memories(&self) -> impl Iterator<Item = Id> {
        self.segments.keys().copied()
    }

    /// Each place where a part of this range of memory lies, with that part's offset in the memory.
    pub fn spans(&self, memory: Id, range: Range<u64>) -> impl Iterator<Item = (u64, Span)> {
        let Range { start, end } = range;
        let layers = self.segments.get(&memory).into_iter().flatten().filter(move |_| start < end);
        layers.flat_map(move |layer| {
            let first = layer.partition_point(|segment| segment.range.end <= start);
            layer[first..].iter().take_while(move |segment| segment.range.start < end).map(move |segment| {
                let (start, end) = (start.max(segment.range.start), end.min(segment.range.end));
                (start, Span { buffer: segment.buffer, range: start - segment.origin..end - segment.origin })
            })
        })
    }

    pub fn is_mapped_image(&self, image: Id) -> bool {
        self.mapped_images.iter().any(|mapped| mapped.image == image)
    }

    /// The images that a write to this range changes.
    pub fn mapped_images_in(&self, memory: Id, range: Range<u64>) -> impl Iterator<Item = Id> {
        self.mapped_images.iter().filter(move |mapped| mapped.touched(memory, &range).is_some()).map(|it| it.image)
    }

    /// The copies from runs' bytes, one after another, to each buffer that holds a part of them.
    fn copies(
        &self,
        memory: Id,
        runs: &[(u64, u64)],
        bytes: &[u8],
    ) -> Result<FxHashMap<vk::Buffer, Vec<vk::BufferCopy>>> {
        let mut copies = FxHashMap::<vk::Buffer, Vec<vk::BufferCopy>>::default();
        let mut source = 0u64;
        for &(offset, size) in runs {
            if source.saturating_add(size) > bytes.len() as u64 {
                return Err(Error::Damaged("a write to memory has fewer bytes than it says".into()));
            }
            for (start, Span { buffer, range }) in self.spans(memory, offset..offset.saturating_add(size)) {
                let (src_offset, size) = (source + (start - offset), range.end - range.start);
                copies.entry(buffer).or_default().push(vk::BufferCopy { src_offset, dst_offset: range.start, size });
            }
            source += size;
        }
        Ok(copies)
    }

    /// Brings what the GPU has put in mapped images to the mirrors that these runs fall in, ahead of a read or a write
    /// of part of a row.
    pub fn update_mirrors(&self, memory: Id, runs: &[(u64, u64)], images: &FxHashMap<Id, TrackedImage>) {
        for mapped in &self.mapped_images {
            if let (Some(range), Some(image)) = (mapped.touched_by(memory, runs), images.get(&mapped.image)) {
                let rows = mapped.rows(range, image).into_iter();
                image.in_general_layout(|image| rows.for_each(|row| image.copy_to_buffer(mapped.mirror.handle(), row)));
            }
        }
    }

    /// The bytes of runs of memory, with those of `elsewhere` where no buffer lies. Callers place the barrier before.
    pub fn read(&self, memory: Id, runs: &[(u64, u64)], elsewhere: &[u8]) -> Result<Vec<u8>> {
        let staging = self.gpu.stage(elsewhere)?;
        for (buffer, mut regions) in self.copies(memory, runs, elsewhere)? {
            regions.iter_mut().for_each(|region| std::mem::swap(&mut region.src_offset, &mut region.dst_offset));
            self.gpu.copy_buffer(buffer, staging.handle(), &regions);
            self.gpu.barrier();
        }
        Ok(staging.read()?.to_vec())
    }

    /// Writes runs of memory, each an offset and a length, from their bytes one after another. Callers place the
    /// barriers before and after.
    pub fn write(
        &mut self,
        memory: Id,
        runs: &[(u64, u64)],
        bytes: &[u8],
        images: &FxHashMap<Id, TrackedImage>,
    ) -> Result<()> {
        let copies = self.copies(memory, runs, bytes)?;
        if copies.is_empty() {
            return Ok(());
        }
        if (runs.len() >= MANY_RUNS || bytes.len() >= MANY_BYTES)
            && !self.gpu.is_taping()
            && copies.keys().all(|it| self.mapped.contains_key(it))
        {
            return self.write_in_place(&copies, bytes);
        }
        let staging = self.gpu.stage(bytes)?;
        copies.iter().for_each(|(&buffer, regions)| self.gpu.copy_buffer(staging.handle(), buffer, regions));
        for mapped in &self.mapped_images {
            if let (Some(range), Some(image)) = (mapped.touched_by(memory, runs), images.get(&mapped.image)) {
                mapped.refresh(range, image);
            }
        }
        Ok(())
    }

    fn write_in_place(&mut self, copies: &FxHashMap<vk::Buffer, Vec<vk::BufferCopy>>, bytes: &[u8]) -> Result<()> {
        self.gpu.flush()?;
        for (buffer, regions) in copies {
            let (allocation, start) = self.mapped[buffer];
            for &vk::BufferCopy { src_offset, dst_offset, size } in regions {
                let target = self.allocations[allocation].bytes_mut(start + dst_offset..start + dst_offset + size)?;
                target.copy_from_slice(&bytes[src_offset as usize..][..size as usize]);
            }
        }
        Ok(())
    }

    /// Zeroes the buffers in a range of memory, but not its images. Callers place the barriers before and after.
    pub fn zero(&mut self, memory: Id, range: Range<u64>) -> Result<()> {
        for (_, Span { buffer, range }) in self.spans(memory, range).collect::<Vec<_>>() {
            let is_large = self.gpu.traits.is_cpu() && range.end - range.start >= MANY_BYTES as u64;
            let Some(&(allocation, start)) = self.mapped.get(&buffer).filter(|_| is_large) else {
                self.gpu.zero_buffer(buffer, range)?;
                continue;
            };
            self.gpu.flush()?;
            // Fresh pages are likely to hold zeros already, and take no memory until they are written.
            let pages =
                self.allocations[allocation].bytes_mut(start + range.start..start + range.end)?.chunks_mut(PAGE);
            pages.filter(|page| !is_zeros(page)).for_each(|page| page.fill(0));
        }
        Ok(())
    }
}

pub fn is_zeros(bytes: &[u8]) -> bool {
    static ZEROS: [u8; PAGE] = [0; PAGE];
    bytes.chunks(PAGE).all(|page| *page == ZEROS[..page.len()])
}

fn range_of(binding: Binding) -> Result<Range<u64>> {
    let end = binding.offset.checked_add(binding.size).filter(|_| binding.size > 0);
    Ok(binding.offset..end.ok_or_else(|| Error::Damaged("a resource lies outside any memory".into()))?)
}

/// How many of these bindings, which ascend, are joined to the first by overlaps.
fn overlapping(bindings: impl Iterator<Item = Binding>) -> usize {
    let mut end = None;
    let joined = bindings.take_while(|binding| {
        let overlaps = end.is_none_or(|end| binding.offset < end);
        end = end.max(Some(binding.offset + binding.size));
        overlaps
    });
    joined.count()
}

/// What the program kept in the host's memory stays there, since that bears on how long a draw takes.
fn placement_of(capture: &Capture, memory: Id) -> Placement {
    let index = capture.creation(memory).and_then(|call| call.get(f::pAllocateInfo).get(f::memoryTypeIndex).present());
    match index.and_then(|index| capture.summary.system.memory_types.get(index.u32() as usize)) {
        Some(flags) if flags & vk::MemoryPropertyFlags::DEVICE_LOCAL.as_raw() == 0 => Placement::Host,
        _ => Placement::Device,
    }
}

fn create_buffer(gpu: &Rc<Gpu>, original: Value) -> Result<Owned> {
    use vk::BufferUsageFlags as Usage;
    let usage = framelight_state::buffer::usage(original).u32() & !(BUFFER_USAGE_PREPROCESS as u32);
    // Descriptor buffers are only ever read back.
    let for_descriptors = Usage::SAMPLER_DESCRIPTOR_BUFFER_EXT
        | Usage::RESOURCE_DESCRIPTOR_BUFFER_EXT
        | Usage::PUSH_DESCRIPTORS_DESCRIPTOR_BUFFER_EXT;
    let usage = (Usage::from_raw(usage) & !for_descriptors) | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
    let info = vk::BufferCreateInfo::default().size(original.get(f::size).u64()).usage(usage);
    // SAFETY: the description is whole, and holds no pointers.
    gpu.own(unsafe { gpu.device.create_buffer(&info, None) })
}

#[test]
fn a_cluster_runs_on_while_any_of_its_buffers_does() {
    let count =
        |ranges: &[(u64, u64)]| overlapping(ranges.iter().map(|&(offset, size)| Binding { memory: 1, offset, size }));
    assert_eq!(count(&[(0, 100), (10, 10), (90, 20), (110, 5)]), 3);
    assert_eq!(count(&[(0, 10), (10, 10)]), 1);
}
