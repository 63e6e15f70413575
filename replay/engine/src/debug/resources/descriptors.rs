//! From the program's descriptors to views and samplers that a probe can bind.

use super::Reader;
use super::probes::Target;
use crate::error::Result;
use crate::gpu::Owned;
use crate::mirror;
use crate::replay::Replay;
use ash::vk::{self, DescriptorType as Type, Handle as _};
use framelight_schema::format::{ASPECT_DEPTH, ASPECT_STENCIL};
use framelight_schema::{Handle, Struct, Value, f};
use framelight_shader::ScalarKind;
use framelight_shader::patch::Slot;
use framelight_shader::run::ImageOperation;
use framelight_shader::spirv::Dim;
use framelight_state::descriptors::{Descriptor, kind};
use framelight_state::image::{IMAGE_TYPE_3D, ViewInfo};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;

/// The views that the replay has no object for, since the program made none or they cannot be sampled.
pub type Made = FxHashMap<Slot, Owned>;

/// Or why nothing can be read.
pub type Found = Result<Target, &'static str>;

impl Reader<'_, '_> {
    pub(super) fn target(&mut self, operation: &ImageOperation) -> Result<Found> {
        let Some(descriptor) = self.bound.textures.descriptor(operation.image) else {
            return Ok(Err(self.bound.textures.why_unknown(operation.image)));
        };
        let (mut kind, is_suitable) = match (operation.dim, operation.is_storage) {
            (Dim::DimSubpassData, _) => (Type::SAMPLED_IMAGE, descriptor.kind == kind::INPUT_ATTACHMENT),
            (Dim::DimBuffer, false) => (Type::UNIFORM_TEXEL_BUFFER, descriptor.kind == kind::UNIFORM_TEXEL_BUFFER),
            (Dim::DimBuffer, true) => (Type::STORAGE_TEXEL_BUFFER, descriptor.kind == kind::STORAGE_TEXEL_BUFFER),
            (_, true) => (Type::STORAGE_IMAGE, descriptor.kind == kind::STORAGE_IMAGE),
            _ => (Type::SAMPLED_IMAGE, matches!(descriptor.kind, kind::SAMPLED_IMAGE | kind::COMBINED_IMAGE_SAMPLER)),
        };
        if !is_suitable && descriptor.resource != 0 {
            return Ok(Err("the descriptor is of another type than the shader declares"));
        }
        let view = if descriptor.resource == 0 { 0 } else { self.view(operation, &descriptor)? };
        if view == 0 && (descriptor.resource != 0 || !self.replay.gpu.traits.null_descriptors) {
            return Ok(Err("what the descriptor named has been destroyed"));
        }
        // A view that converts from Y'CbCr can be bound only with its sampler, even to ask for its size.
        let sampler_slot = operation.sampler.unwrap_or(operation.image);
        let info = self.bound.textures.sampler_info(sampler_slot);
        let converts = !info.next(Struct::VkSamplerYcbcrConversionInfo).is_null();
        let mut sampler = vk::Sampler::null();
        if operation.takes_sampler() || converts && kind == Type::SAMPLED_IMAGE {
            if info.is_null() {
                return Ok(Err("no sampler is bound"));
            }
            sampler = self.replay.objects.handles.get(self.bound.textures.sampler(sampler_slot).unwrap_or(0));
            if sampler.is_null() {
                sampler = described_sampler(self.replay, info)?;
            }
            kind = Type::COMBINED_IMAGE_SAMPLER;
        }
        let image = self.replay.capture.view_info(descriptor.resource).map(|view| view.image);
        Ok(Ok(Target { kind, view, image, sampler, is_immutable: converts }))
    }

    fn view(&mut self, operation: &ImageOperation, descriptor: &Descriptor) -> Result<u64> {
        let (replay, id) = (&*self.replay, descriptor.resource);
        let unknown = match self.bound.made.entry(operation.image) {
            Entry::Occupied(known) => return Ok(known.get().raw()),
            Entry::Vacant(unknown) => unknown,
        };
        let (capture, handles) = (&replay.capture, &replay.objects.handles);
        let made = match capture.view_info(id) {
            Some(view) if operation.dim == Dim::DimSubpassData => {
                attachment_view(replay, view, operation, self.bound.pixel[2])?
            }
            Some(_) if handles.raw(id) == 0 => replay.objects.described_view(capture, id)?,
            None if capture.object_of(Handle::Buffer, id).is_some() => {
                let info = vk::BufferViewCreateInfo::default().buffer(handles.get(id)).offset(descriptor.offset);
                let info = info.range(descriptor.range).format(vk::Format::from_raw(descriptor.format as i32));
                // SAFETY: the program described this range of the buffer, in this format.
                replay.gpu.own(unsafe { replay.gpu.device.create_buffer_view(&info, None) })?
            }
            _ => return Ok(handles.raw(id)),
        };
        Ok(unknown.insert(made).raw())
    }
}

/// Which layer of an attachment's image, or which slice, a fragment of this layer reads.
pub fn attachment_layer(view: &ViewInfo, layer: u32) -> u32 {
    let layers = &view.subresources.layers;
    layers.start + layer.min((layers.len() as u32).saturating_sub(1))
}

/// A view that can be fetched from outside the pass: of one layer, or of a whole volume.
fn attachment_view(replay: &Replay, view: &ViewInfo, operation: &ImageOperation, layer: u32) -> Result<Owned> {
    let (is_volume, range) = (view.image_info.image_type == IMAGE_TYPE_3D, &view.subresources);
    let aspects = match operation.texel.kind {
        _ if range.aspects != ASPECT_DEPTH | ASPECT_STENCIL => range.aspects,
        ScalarKind::Float => ASPECT_DEPTH,
        _ => ASPECT_STENCIL,
    };
    let range = vk::ImageSubresourceRange {
        aspect_mask: vk::ImageAspectFlags::from_raw(aspects),
        base_mip_level: range.mips.start,
        level_count: 1,
        base_array_layer: if is_volume { 0 } else { attachment_layer(view, layer) },
        layer_count: 1,
    };
    let mut usage = vk::ImageViewUsageCreateInfo::default().usage(vk::ImageUsageFlags::SAMPLED);
    let info = vk::ImageViewCreateInfo::default()
        .image(replay.image(view.image)?.image.handle())
        .view_type(if is_volume { vk::ImageViewType::TYPE_3D } else { vk::ImageViewType::TYPE_2D })
        .format(vk::Format::from_raw(view.format as i32))
        .subresource_range(range)
        .push_next(&mut usage);
    // SAFETY: this is a part of one of the program's views, and the replay lets every input attachment be sampled.
    replay.gpu.own(unsafe { replay.gpu.device.create_image_view(&info, None) })
}

/// For a sampler that the program only described, to a heap or a mapping.
fn described_sampler(replay: &mut Replay, original: Value) -> Result<vk::Sampler> {
    let unknown = match replay.probes.samplers.entry(original.as_ptr::<u8>() as usize) {
        Entry::Occupied(known) => return Ok(known.get().handle()),
        Entry::Vacant(unknown) => unknown,
    };
    let mut info = vk::SamplerCreateInfo { p_next: std::ptr::null(), ..mirror::one(original) };
    let [reduces, borders, converts] = [
        Struct::VkSamplerReductionModeCreateInfo,
        Struct::VkSamplerCustomBorderColorCreateInfoEXT,
        Struct::VkSamplerYcbcrConversionInfo,
    ]
    .map(|link| original.next(link));
    let mode = vk::SamplerReductionMode::from_raw(reduces.get(f::reductionMode).i32());
    let mut reduction = vk::SamplerReductionModeCreateInfo::default().reduction_mode(mode);
    let mut border = vk::SamplerCustomBorderColorCreateInfoEXT { p_next: std::ptr::null(), ..mirror::one(borders) };
    let conversion = replay.objects.handles.get(converts.get(f::conversion).handle());
    let mut conversion = vk::SamplerYcbcrConversionInfo::default().conversion(conversion);
    if !reduces.is_null() {
        info = info.push_next(&mut reduction);
    }
    if !borders.is_null() {
        info = info.push_next(&mut border);
    }
    if !converts.is_null() {
        info = info.push_next(&mut conversion);
    }
    // SAFETY: the description is the program's, with the replay's handles.
    Ok(unknown.insert(replay.gpu.own(unsafe { replay.gpu.device.create_sampler(&info, None) })?).handle())
}
