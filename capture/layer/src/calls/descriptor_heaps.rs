//! Learns how the driver encodes descriptors for descriptor heaps.

use crate::device::Device;
use crate::intercept::Intercepted;
use crate::track::State;
use ash::vk::Handle as _;
use framelight_schema::{Command, Value, f};
use framelight_state::descriptor_buffers::Encoding;
use framelight_state::descriptors::{Descriptor, kind};

/// Follows a `vkWriteResourceDescriptorsEXT` or a `vkWriteSamplerDescriptorsEXT`.
pub fn write(device: &Device, intercepted: &Intercepted) {
    if !intercepted.forward() {
        return;
    }
    let call = intercepted.call;
    let mut state = device.state.lock();
    let infos = call.get(f::pResources).or(call.get(f::pSamplers));
    for (info, target) in infos.iter().zip(call.get(f::pDescriptors).iter()) {
        let descriptor = describe(&mut state, info);
        // The program may offer more room than the descriptor takes.
        let size = size_of(device, &mut state.known_descriptors.heap_encoding, descriptor.kind);
        if let Some(bytes) = target.get(f::address).bytes().get(..size).filter(|bytes| !bytes.is_empty()) {
            state.learn_descriptor(bytes, descriptor);
        }
    }
}

/// `info` is a `VkResourceDescriptorInfoEXT` or a `VkSamplerCreateInfo`.
fn describe(state: &mut State, info: Value) -> Descriptor {
    let Some(kind) = info.get(f::r#type).present().map(Value::u32) else {
        let sampler = state.described_object(Command::vkCreateSampler, info);
        return Descriptor { kind: kind::SAMPLER, sampler, ..Descriptor::default() };
    };
    let data = info.get(f::data);
    if let Some(view) = data.get(f::pView).present() {
        let resource = state.described_object(Command::vkCreateImageView, view);
        return Descriptor { kind, resource, image_layout: data.get(f::layout).u32(), ..Descriptor::default() };
    }
    let range = data.get(f::addressRange).or(data);
    let (offset, range, format) = (range.get(f::address).u64(), range.get(f::size).u64(), data.get(f::format).u32());
    Descriptor { kind, offset, range, format, ..Descriptor::default() }
}

/// Asks the driver the first time.
fn size_of(device: &Device, encoding: &mut Encoding, kind: u32) -> usize {
    let command = Command::vkGetPhysicalDeviceDescriptorSizeEXT;
    if encoding.sizes.iter().all(|(other, _)| *other != kind) {
        let arguments = [device.gpu.physical.as_raw(), kind.into()];
        // SAFETY: the physical device is the instance's, and has just written a descriptor of this type.
        let size = device.instance.function(command).map(|function| unsafe { command.invoke(function, &arguments) });
        encoding.sizes.push((kind, size.unwrap_or(0)));
    }
    encoding.size_of(kind)
}
