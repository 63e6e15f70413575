//! What one stage of an event finds at each of its descriptors.

use super::Textures;
use crate::bound::BufferRange;
use crate::heaps::Target;
use crate::{BoundBinding, Capture};
use framelight_schema::format::Format;
use framelight_schema::{Handle, Value, f};
use framelight_shader::patch::Slot;
use framelight_state::Id;
use framelight_state::descriptors::{Descriptor, SetLayout, kind};
use framelight_state::image::ViewInfo;

/// Where a block's bytes lie.
#[derive(Clone, Copy)]
pub enum Bytes<'c> {
    /// Empty if nothing is bound.
    Inline(&'c [u8]),
    /// It lies within the buffer.
    InBuffer(BufferRange),
}

impl Bytes<'_> {
    /// As much of a range as lies within its buffer.
    pub fn within(capture: &Capture, buffer: Id, offset: u64, size: u64) -> Self {
        let room = capture.buffer_size(buffer).unwrap_or(0).saturating_sub(offset);
        Self::InBuffer(BufferRange { buffer, offset, size: size.min(room) })
    }

    pub fn size(&self) -> u64 {
        match self {
            Self::Inline(bytes) => bytes.len() as u64,
            Self::InBuffer(range) => range.size,
        }
    }
}

impl<'c> Textures<'c> {
    pub(super) fn binding(&self, slot: Slot) -> Option<&BoundBinding<'c>> {
        self.bindings.iter().find(|it| (it.variable.set, it.variable.binding) == (slot.set, slot.binding))
    }

    pub fn descriptor(&self, slot: Slot) -> Option<Descriptor> {
        self.binding(slot)?.descriptor(slot.element as usize)
    }

    /// Why there is no [`Self::descriptor`].
    pub fn why_unknown(&self, slot: Slot) -> &'static str {
        let Some(binding) = self.binding(slot) else { return "nothing is bound there" };
        match (binding.mapped.as_ref().map(|mapped| &mapped.target), binding.contents) {
            (Some(Err(why)), _) => why,
            (_, Some(contents)) if slot.element >= contents.count => "the index is beyond the array of descriptors",
            _ => "no descriptor was written there",
        }
    }

    pub fn view(&self, slot: Slot) -> Option<&'c ViewInfo> {
        self.capture.view_info(self.descriptor(slot)?.resource)
    }

    /// `None` also for one that a mapping embeds.
    pub fn sampler(&self, slot: Slot) -> Option<Id> {
        let immutable = || {
            let layout =
                SetLayout::in_pipeline_layout(self.capture, self.binding(slot)?.set?.pipeline_layout, slot.set)?;
            let declared = layout.bindings.iter().find(|declared| declared.binding == slot.binding)?;
            declared.immutable_samplers.get(slot.element as usize).copied()
        };
        immutable().or_else(|| self.descriptor(slot).map(|it| it.sampler)).filter(|id| *id != 0)
    }

    /// A `VkSamplerCreateInfo`, or null.
    pub fn sampler_info(&self, slot: Slot) -> Value<'c> {
        let embedded = self.binding(slot).and_then(|it| it.mapped.as_ref()?.mapping.embedded_sampler().present());
        embedded.unwrap_or_else(|| self.capture.create_info_of(Handle::Sampler, self.sampler(slot).unwrap_or(0)))
    }

    /// Of a uniform or storage buffer, or an inline block.
    pub fn bytes(&self, slot: Slot) -> Bytes<'_> {
        let Some(binding) = self.binding(slot) else { return Bytes::Inline(&[]) };
        match (binding.mapped.as_ref().map(|mapped| &mapped.target), binding.contents) {
            (Some(Ok(Target::PushData(bytes))), _) => Bytes::Inline(bytes),
            (_, Some(contents)) if contents.kind == kind::INLINE_UNIFORM_BLOCK => Bytes::Inline(&contents.inline),
            _ => {
                let it = binding.descriptor(slot.element as usize).unwrap_or_default();
                Bytes::within(self.capture, it.resource, it.offset, it.range)
            }
        }
    }

    /// A texel buffer's bytes, and the size of a texel.
    pub(super) fn texel_buffer(&self, it: &Descriptor) -> Option<(BufferRange, u64)> {
        let (range, format) = self.formatted_range(it)?;
        Some((range, Format::of(format)?.block_size.max(1).into()))
    }

    /// A texel buffer's bytes, and its `VkFormat`.
    pub fn texels(&self, slot: Slot) -> Option<(BufferRange, u32)> {
        self.formatted_range(&self.descriptor(slot)?)
    }

    fn formatted_range(&self, it: &Descriptor) -> Option<(BufferRange, u32)> {
        let ([buffer, offset, size], format) =
            match self.capture.create_info_of(Handle::BufferView, it.resource).present() {
                Some(view) => {
                    ([f::buffer, f::offset, f::range].map(|it| view.get(it).u64()), view.get(f::format).u32())
                }
                None => ([it.resource, it.offset, it.range], it.format),
            };
        let size = size.min(self.capture.buffer_size(buffer)?.saturating_sub(offset));
        Some((BufferRange { buffer, offset, size }, format))
    }

    /// Such as `Image 12 "albedo"`.
    pub fn describe_descriptor(&self, slot: Slot) -> String {
        let (capture, descriptor) = (self.capture, self.descriptor(slot));
        let resource = descriptor.and_then(|it| capture.object(capture.through(&it, false)?.resource));
        match (resource, self.sampler(slot), descriptor) {
            (Some(resource), ..) => capture.link(resource.kind, resource.id).to_string(),
            (_, _, Some(it)) if it.kind == kind::ACCELERATION_STRUCTURE && it.resource != 0 => {
                capture.link(Handle::AccelerationStructureKHR, it.resource).to_string()
            }
            (_, _, Some(it)) if it.kind != kind::SAMPLER => "a null descriptor".into(),
            (_, Some(sampler), _) => capture.link(Handle::Sampler, sampler).to_string(),
            _ if !self.sampler_info(slot).is_null() => "an embedded sampler".into(),
            _ => "not bound".into(),
        }
    }
}
