//! Learns how the driver encodes descriptors for descriptor buffers.

use crate::device::Device;
use crate::intercept::Intercepted;
use crate::track::{Object, State};
use ash::vk;
use framelight_schema::{Command, Struct, f};
use framelight_state::Objects;
use framelight_state::descriptor_buffers::{Encoding, SetOffsets, is_addressed, layout_flag};
use framelight_state::descriptors::{Descriptor, SetLayout, kind};
use std::sync::Arc;

/// Follows a `vkGetDescriptorEXT`.
pub fn get(device: &Device, intercepted: &Intercepted) {
    intercepted.forward();
    let info = intercepted.call.get(f::pDescriptorInfo);
    let (kind, data) = (info.get(f::r#type).u32(), info.get(f::data));
    let mut state = device.state.lock();
    let id_of = |handle| state.objects.id_of(handle);
    let descriptor = match kind {
        kind::SAMPLER => Descriptor { kind, sampler: id_of(data), ..Descriptor::default() },
        _ if is_addressed(kind) => {
            let offset = data.get(f::address).or(data).u64();
            let range = if offset == 0 { 0 } else { data.get(f::range).u64() };
            let is_texels = matches!(kind, kind::UNIFORM_TEXEL_BUFFER | kind::STORAGE_TEXEL_BUFFER);
            let format = if is_texels { data.get(f::format).u32() } else { 0 };
            Descriptor { kind, offset, range, format, ..Descriptor::default() }
        }
        _ => Descriptor {
            kind,
            resource: id_of(data.get(f::imageView)),
            sampler: if kind == kind::COMBINED_IMAGE_SAMPLER { id_of(data.get(f::sampler)) } else { 0 },
            image_layout: data.get(f::imageLayout).u32(),
            ..Descriptor::default()
        },
    };
    state.learn_descriptor(intercepted.call.get(f::pDescriptor).bytes(), descriptor);
}

/// Asks where a set layout that has just been made puts its bindings, as it may be dead by the time of a capture.
pub fn measure_layout(device: &Device, state: &mut State, layout: &Arc<Object>) {
    let flags = layout.creation().get(f::pCreateInfo).get(f::flags);
    if !flags.has(layout_flag::DESCRIPTOR_BUFFER) || flags.has(layout_flag::PUSH | layout_flag::EMBEDDED_SAMPLERS) {
        return;
    }
    let ask = |command, arguments: &[u64]| {
        let mut answer = 0u64;
        // SAFETY: the layout is live and for descriptor buffers, and both commands end with a pointer to a size.
        unsafe { device.invoke(command, &[&[layout.handle], arguments, &[(&raw mut answer) as u64]].concat()) };
        answer
    };
    let bindings =
        SetLayout::from_creation(layout.creation()).bindings.into_iter().map(|binding| match binding.count {
            0 => 0,
            _ => ask(Command::vkGetDescriptorSetLayoutBindingOffsetEXT, &[binding.binding.into()]),
        });
    let offsets = SetOffsets { size: ask(Command::vkGetDescriptorSetLayoutSizeEXT, &[]), bindings: bindings.collect() };
    state.known_descriptors.add_layout(layout, offsets);
    let info = state.objects.device.creation().get(f::pCreateInfo);
    let features = info.get(f::pEnabledFeatures).or(info.next(Struct::VkPhysicalDeviceFeatures2).get(f::features));
    state
        .known_descriptors
        .encoding
        .get_or_insert_with(|| encoding(device, features.get(f::robustBufferAccess).bool()));
}

fn encoding(device: &Device, is_robust: bool) -> Encoding {
    let mut it = vk::PhysicalDeviceDescriptorBufferPropertiesEXT::default();
    // SAFETY: the physical device is the instance's, and has the extension of the one struct in the chain.
    unsafe { device.instance.ask_properties(device.gpu.physical, &mut it) };
    let pick = |plain, robust| if is_robust { robust } else { plain };
    let sizes = [
        (kind::SAMPLER, it.sampler_descriptor_size),
        (kind::COMBINED_IMAGE_SAMPLER, it.combined_image_sampler_descriptor_size),
        (kind::SAMPLED_IMAGE, it.sampled_image_descriptor_size),
        (kind::STORAGE_IMAGE, it.storage_image_descriptor_size),
        (
            kind::UNIFORM_TEXEL_BUFFER,
            pick(it.uniform_texel_buffer_descriptor_size, it.robust_uniform_texel_buffer_descriptor_size),
        ),
        (
            kind::STORAGE_TEXEL_BUFFER,
            pick(it.storage_texel_buffer_descriptor_size, it.robust_storage_texel_buffer_descriptor_size),
        ),
        (kind::UNIFORM_BUFFER, pick(it.uniform_buffer_descriptor_size, it.robust_uniform_buffer_descriptor_size)),
        (kind::STORAGE_BUFFER, pick(it.storage_buffer_descriptor_size, it.robust_storage_buffer_descriptor_size)),
        (kind::INPUT_ATTACHMENT, it.input_attachment_descriptor_size),
        (kind::ACCELERATION_STRUCTURE, it.acceleration_structure_descriptor_size),
    ];
    Encoding {
        sizes: sizes.into_iter().map(|(kind, size)| (kind, size as u64)).collect(),
        splits_combined_arrays: it.combined_image_sampler_descriptor_single_array == vk::FALSE,
    }
}
