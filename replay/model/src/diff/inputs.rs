//! What an event reads, whichever buffer, set or offset it comes through.

use super::facts::{Fact, digest, flatten};
use super::settings::Settings;
use super::steps::{ImageUse, Walker};
use crate::access::is_indexed;
use crate::bound::{BufferRange, SetSource};
use crate::heaps::Target;
use crate::{BoundBinding, Cursor};
use framelight_schema::{Call, Command, Handle, Value, f};
use framelight_shader::Type;
use framelight_state::descriptors::{Descriptor, kind};
use framelight_state::effects::transfer_arguments;
use framelight_state::saved::Id;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

/// Where an input enters. It is the same for an event and its counterpart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Slot {
    PushConstants(usize),
    /// A set, a binding, and the first stage that uses it.
    Binding(u32, u32, Option<framelight_shader::Stage>),
    Vertices(u32),
    Indices,
    Indirect,
    Source,
}

/// Shared by the events that read the very same.
pub(super) struct Input {
    pub slot: Slot,
    pub name: String,
    pub is_array: bool,
    /// By ascending element.
    pub elements: Vec<(usize, Read)>,
    /// Of the images among them that never change, and of the values.
    pub textures: u64,
    pub values: u64,
}

pub(super) enum Read {
    /// `buffer` is 0 for values that lie in none.
    Block { ty: Arc<Type>, bytes: Rc<[u8]>, buffer: Id, is_storage: bool },
    /// `target` is the buffer that a copy takes them to, or 0.
    Bytes { bytes: Rc<[u8]>, buffer: Id, offset: u64, target: Id },
    /// An image, a sampler or both. The facts are those of the view and the sampler.
    Texture { image: Option<ImageUse>, facts: Rc<[Fact]> },
}

/// How many bytes of a block serve to tell draws apart.
pub(super) const TELLING_BYTES: usize = 256;

impl Input {
    fn new(slot: Slot, name: String, is_array: bool, elements: Vec<(usize, Read)>) -> Rc<Self> {
        let (mut textures, mut values) = (0, 0);
        for (_, read) in &elements {
            match read {
                Read::Block { bytes, is_storage: false, .. } => {
                    values = digest((values, &bytes[..bytes.len().min(TELLING_BYTES)]));
                }
                Read::Texture { image: Some(image), .. } if image.is_constant => {
                    textures = digest((textures, image.identity));
                }
                _ => {}
            }
        }
        Rc::new(Self { slot, name, is_array, elements, textures, values })
    }

    fn single(slot: Slot, name: impl Into<String>, read: Read) -> Rc<Self> {
        Self::new(slot, name.into(), false, vec![(0, read)])
    }
}

impl<'a> Walker<'a, '_> {
    pub(super) fn shader_inputs(&mut self, cursor: &Cursor<'a>, settings: &Settings<'a>) -> Vec<Rc<Input>> {
        let mut inputs = Vec::new();
        let pushed = cursor.bind_point().map_or(&[][..], |point| &point.push_constants);
        let mut seen = Vec::<&Type>::new();
        for block in settings.stages.iter().filter_map(|stage| self.capture.reflection(stage).push_constants.as_ref()) {
            if !seen.contains(&&*block.ty) {
                // What lies past the block was pushed for another pipeline.
                let bytes = pushed[..pushed.len().min(size_of_type(&block.ty, 0) as usize)].into();
                let read = Read::Block { ty: block.ty.clone(), bytes, buffer: 0, is_storage: false };
                let name = if block.name.is_empty() { "push_constants" } else { &block.name };
                inputs.push(Input::single(Slot::PushConstants(seen.len()), name, read));
                seen.push(&block.ty);
            }
        }
        for binding in cursor.bindings() {
            let key = match binding.set.map(|set| &set.source) {
                Some(SetSource::Allocated { set, .. }) => {
                    let offsets =
                        binding.dynamic_offsets.iter().take(binding.contents.map_or(0, |it| it.count as usize));
                    Some((*set, std::ptr::from_ref(binding.variable) as usize, offsets.copied().collect()))
                }
                _ => None,
            };
            let known = key.as_ref().and_then(|key| self.bindings.get(key).cloned());
            inputs.push(known.unwrap_or_else(|| {
                let input = self.binding(cursor, &binding);
                self.bindings.extend(key.map(|key| (key, input.clone())));
                input
            }));
        }
        inputs
    }

    fn binding(&mut self, cursor: &Cursor<'a>, binding: &BoundBinding<'_>) -> Rc<Input> {
        let variable = binding.variable;
        let ty = match &*variable.ty {
            Type::Array { element, .. } => element,
            _ => &variable.ty,
        };
        let inline = match binding.mapped.as_ref().map(|mapped| &mapped.target) {
            Some(Ok(Target::PushData(bytes))) => Some(bytes),
            _ => binding.contents.filter(|it| it.kind == kind::INLINE_UNIFORM_BLOCK).map(|it| &it.inline),
        };
        let elements = match inline {
            Some(bytes) => {
                vec![(0, Read::Block { ty: ty.clone(), bytes: bytes[..].into(), buffer: 0, is_storage: false })]
            }
            None => {
                let read = |(index, it)| Some((index, self.descriptor(cursor, &it, ty, variable.is_storage_buffer)?));
                binding.descriptors().filter_map(read).collect()
            }
        };
        let stage = binding.mapped.as_ref().and(binding.stages.first().copied());
        Input::new(Slot::Binding(variable.set, variable.binding, stage), binding.name(), binding.is_array(), elements)
    }

    fn descriptor(&mut self, cursor: &Cursor<'a>, it: &Descriptor, ty: &Arc<Type>, is_storage: bool) -> Option<Read> {
        let (capture, event) = (self.capture, cursor.event());
        Some(match capture.object(it.resource).map(|object| object.kind) {
            Some(Handle::Buffer) if it.format != 0 => self.bytes(it.resource, event, it.offset, it.range),
            Some(Handle::Buffer) => {
                let bytes = self.memory.read(it.resource, event, it.offset, it.range.min(size_of_type(ty, 0)));
                Read::Block { ty: ty.clone(), bytes, buffer: it.resource, is_storage }
            }
            Some(Handle::BufferView) => {
                let view = capture.create_info_of(Handle::BufferView, it.resource);
                self.bytes(view.get(f::buffer).handle(), event, view.get(f::offset).u64(), view.get(f::range).u64())
            }
            Some(Handle::ImageView) | None => {
                let view = capture.view_info(it.resource);
                let image = view.map(|view| self.image_use(view.image, view.subresources.clone()));
                let facts = self.sampling.entry((it.resource, it.sampler)).or_insert_with(|| {
                    let sampler = capture.fields(capture.create_info_of(Handle::Sampler, it.sampler));
                    [flatten("view", capture.view_fields(cursor, it.resource)), flatten("sampler", sampler)]
                        .concat()
                        .into()
                });
                Read::Texture { image, facts: facts.clone() }
            }
            Some(_) => return None,
        })
    }

    fn bytes(&mut self, buffer: Id, event: usize, offset: u64, size: u64) -> Read {
        Read::Bytes { bytes: self.memory.read(buffer, event, offset, size), buffer, offset, target: 0 }
    }

    /// Only the indices and vertices that a draw takes, as the rest of a ring belongs to others.
    pub(super) fn geometry(&mut self, cursor: &Cursor<'a>, call: Call<'_>, settings: &Settings<'a>) -> Vec<Rc<Input>> {
        let (bound, event, mut inputs) = (cursor.bound(), cursor.event(), Vec::new());
        let span = |first, count| {
            let (first, count) = (call.get(first).u64(), call.get(count).present()?.u64());
            Some(first..first + count)
        };
        let mut vertices = span(f::firstVertex, f::vertexCount);
        if let Some(indices) = bound.index_buffer.filter(|_| is_indexed(call)) {
            let width = u64::from(indices.width());
            let taken = span(f::firstIndex, f::indexCount);
            let input = self.stream(Slot::Indices, event, indices.range, taken.clone(), width);
            if let (Some(_), [(_, Read::Bytes { bytes, .. })]) = (taken, &input.elements[..]) {
                let key = (bytes.as_ptr() as usize, width);
                let (_, used) = self.used_vertices.entry(key).or_insert_with(|| (bytes.clone(), used(bytes, width)));
                let shift = |index: u64| index.saturating_add_signed(call.get(f::vertexOffset).i32().into());
                vertices = Some(shift(used.start)..shift(used.end));
            }
            inputs.push(input);
        }
        for binding in settings.vertex_input.get(f::pVertexBindingDescriptions).iter() {
            let number = binding.get(f::binding).u32();
            let Some(range) = bound.vertex_buffers.get(number as usize).copied().flatten() else { continue };
            let stride = cursor.dynamic_stride(number).unwrap_or(binding.get(f::stride).u64());
            let is_per_instance = binding.get(f::inputRate).bool();
            let taken = if is_per_instance { span(f::firstInstance, f::instanceCount) } else { vertices.clone() };
            inputs.push(match stride {
                0 => self.stream(Slot::Vertices(number), event, range, Some(0..1), 16),
                _ => self.stream(Slot::Vertices(number), event, range, taken, stride),
            });
        }
        inputs
    }

    /// With no `taken`, all that is bound.
    fn stream(
        &mut self,
        slot: Slot,
        event: usize,
        range: BufferRange,
        taken: Option<Range<u64>>,
        stride: u64,
    ) -> Rc<Input> {
        let (skipped, size) = taken.map_or((0, range.size), |taken| {
            (taken.start.saturating_mul(stride), (taken.end - taken.start).saturating_mul(stride))
        });
        let name = match slot {
            Slot::Vertices(number) => format!("vertex buffer {number}"),
            _ => "index buffer".into(),
        };
        Input::single(slot, name, self.bytes(range.buffer, event, range.offset.saturating_add(skipped), size))
    }

    pub(super) fn indirect(&mut self, event: usize, call: Call<'_>) -> Option<Rc<Input>> {
        let buffer = call.get(f::buffer).present()?.handle();
        let mut count = call.get(f::drawCount).or(call.get(f::maxDrawCount)).present().map_or(1, Value::u64);
        if let Some(counter) = call.get(f::countBuffer).present() {
            let bytes = self.memory.read(counter.handle(), event, call.get(f::countBufferOffset).u64(), 4);
            count = count.min(crate::texel::little_endian(&bytes));
        }
        let last = match call.name() {
            name if name.contains("Indexed") => 20,
            name if name.contains("DrawIndirect") => 16,
            _ => 12,
        };
        let size = count.checked_sub(1).map_or(0, |others| others * call.get(f::stride).u64() + last);
        Some(Input::single(
            Slot::Indirect,
            "indirect arguments",
            self.bytes(buffer, event, call.get(f::offset).u64(), size),
        ))
    }

    /// What a copy takes from an image, or takes to a buffer. One from a buffer to an image shows in its result.
    pub(super) fn copied(&mut self, event: usize, call: Call<'_>) -> Option<Rc<Input>> {
        let arguments = transfer_arguments(call);
        let (buffer, target) = (arguments.get(f::srcBuffer).handle(), arguments.get(f::dstBuffer).handle());
        let regions = arguments.get(f::pRegions);
        let image = arguments.get(f::srcImage).handle();
        let reads: Vec<_> = match self.capture.image_info(image) {
            Some(info) => {
                let part = |region: Value<'_>| {
                    let range = info.subresources(region.get(f::srcSubresource).or(region.get(f::imageSubresource)));
                    Read::Texture { image: Some(self.image_use(image, range)), facts: Rc::default() }
                };
                regions.iter().map(part).collect()
            }
            None if call.command() == Command::vkCmdUpdateBuffer => {
                let (bytes, offset) = (call.get(f::pData).bytes().into(), call.get(f::dstOffset).u64());
                vec![Read::Bytes { bytes, buffer: target, offset, target }]
            }
            None if buffer != 0 && target != 0 => {
                let part = |region: Value<'_>| {
                    let offset = region.get(f::srcOffset).u64();
                    let bytes = self.memory.read(buffer, event, offset, region.get(f::size).u64());
                    Read::Bytes { bytes, buffer, offset, target }
                };
                regions.iter().map(part).collect()
            }
            None => return None,
        };
        Some(Input::new(Slot::Source, "source".into(), reads.len() > 1, reads.into_iter().enumerate().collect()))
    }
}

/// The vertices that some indices span. The highest value restarts a strip.
fn used(indices: &[u8], width: u64) -> Range<u64> {
    let restart = (1 << (8 * width)) - 1;
    let all = indices.chunks_exact(width as usize).map(crate::texel::little_endian).filter(|index| *index != restart);
    let (start, end) = all.fold((u64::MAX, 0), |(start, end), index| (start.min(index), end.max(index + 1)));
    start.min(end)..end
}

/// How many bytes a value spans, or all that there are if it ends in an array with no length.
pub(super) fn size_of_type(ty: &Type, matrix_stride: u32) -> u64 {
    match ty {
        Type::Scalar(scalar) => scalar.bytes.into(),
        Type::Vector { scalar, count } => u64::from(scalar.bytes * count),
        Type::Matrix { columns, rows, .. } => u64::from(matrix_stride) * u64::from(*columns.max(rows)),
        Type::Array { length: Some(length), stride, .. } => u64::from(*length) * u64::from(*stride),
        Type::Array { length: None, .. } => u64::MAX,
        Type::Struct { members, .. } => {
            let end = |it: &framelight_shader::Member| {
                size_of_type(&it.ty, it.matrix_stride).saturating_add(it.offset.into())
            };
            members.iter().map(end).max().unwrap_or(0)
        }
        Type::Address => 8,
        _ => 0,
    }
}
