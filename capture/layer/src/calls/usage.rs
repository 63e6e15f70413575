//! Lets the layer copy from every buffer and image, and to those of swapchains, by adding to the usage that the program asks for.

use crate::device::Device;
use crate::intercept::Intercepted;
use ash::vk::{self, Handle as _, ImageUsageFlags as Usage};
use framelight_schema::{Calls, Command, Handle, Struct, Value, ValueMut, Verbatim, f};

const TRANSFER_SRC: u64 = 0x1;
const TRANSFER_DST: u64 = 0x2;
const IMAGE_TRANSIENT_ATTACHMENT: u64 = 0x40;

/// Forwards a call that states a usage. Returns whether what it describes can be copied from.
pub fn forward_with_more_usage(device: &Device, intercepted: &Intercepted) -> bool {
    use Command::*;
    let call = intercepted.call;
    let argument = call.get(f::pCreateInfo).or(call.get(f::pInfo));
    let (change, is_possible): (fn(ValueMut), bool) = match call.command() {
        vkCreateBuffer | vkGetDeviceBufferMemoryRequirements => (change_buffer, true),
        vkCreateImage | vkGetDeviceImageMemoryRequirements | vkGetDeviceImageSubresourceLayout => {
            (change_image, format_allows(device, argument.get(f::pCreateInfo).or(argument)))
        }
        vkCreateSwapchainKHR if surface_allows(device, argument, Usage::TRANSFER_SRC | Usage::TRANSFER_DST) => {
            (|info| info.get(f::imageUsage).update(|usage| usage | TRANSFER_SRC | TRANSFER_DST), true)
        }
        vkCreateSwapchainKHR => {
            (|info| widen(info.get(f::imageUsage)), surface_allows(device, argument, Usage::TRANSFER_SRC))
        }
        // An imageless framebuffer must state exactly the usage of the views that it will be given.
        vkCreateImageView if forward_swapchain_view(device, intercepted) => return true,
        vkCreateImageView => {
            (|info| widen(info.next(Struct::VkImageViewUsageCreateInfo).get(f::usage)), view_allows(device, argument))
        }
        vkCreateFramebuffer => (change_framebuffer, true),
        _ => (|_| {}, false),
    };
    if !is_possible {
        intercepted.forward();
        return false;
    }
    let mut copy = Calls::default();
    copy.record(call, &mut Verbatim);
    let is_query = call.output().is_none();
    let mut info = copy.edit(0).get(if is_query { f::pInfo } else { f::pCreateInfo });
    change(if is_query { info.by_ref().get(f::pCreateInfo) } else { info.by_ref() });
    let mut arguments = call.slots().to_vec();
    arguments[1] = info.as_mut_ptr::<u8>() as u64;
    // SAFETY: only the second argument differs, and it is a valid copy with a usage that the driver supports.
    unsafe { intercepted.forward_with(&arguments) };
    true
}

/// Where framebuffers may be imageless, keeps the usage that only the overlay needs out of a view. Returns whether it has
/// forwarded the call.
fn forward_swapchain_view(device: &Device, intercepted: &Intercepted) -> bool {
    let (info, state) = (intercepted.call.get(f::pCreateInfo), device.state.lock());
    let Some(swapchain) = state.objects.named_by(info.get(f::image)).and_then(|it| it.parent(Handle::SwapchainKHR))
    else {
        return false;
    };
    let features = state.objects.device.creation().get(f::pCreateInfo);
    let is_needed = features.chain().any(|features| features.get(f::imagelessFramebuffer).bool())
        && state.swapchains.get(&swapchain.id).is_some_and(|swapchain| swapchain.is_writable)
        && info.next(Struct::VkImageViewUsageCreateInfo).is_null();
    let usage = Usage::from_raw(swapchain.creation().get(f::pCreateInfo).get(f::imageUsage).u32());
    drop(state);
    if is_needed {
        let (mut usage, mut arguments) = (
            vk::ImageViewUsageCreateInfo::default().usage(usage | Usage::TRANSFER_SRC),
            intercepted.call.slots().to_vec(),
        );
        // SAFETY: this is the program's call, with a usage that the image has.
        unsafe {
            let info = info.as_slice::<vk::ImageViewCreateInfo>()[0].push_next(&mut usage);
            arguments[1] = crate::slot_of(&info);
            intercepted.forward_with(&arguments);
        }
    }
    is_needed
}

/// A transient image can be nothing but an attachment.
fn widen(usage: ValueMut) {
    usage.update(|usage| (usage | TRANSFER_SRC) & !IMAGE_TRANSIENT_ATTACHMENT);
}

fn change_buffer(mut info: ValueMut) {
    info.by_ref().get(f::usage).update(|usage| usage | TRANSFER_SRC);
    info.next(Struct::VkBufferUsageFlags2CreateInfo).get(f::usage).update(|usage| usage | TRANSFER_SRC);
}

fn change_image(mut info: ValueMut) {
    widen(info.by_ref().get(f::usage));
    widen(info.next(Struct::VkImageStencilUsageCreateInfo).get(f::stencilUsage));
}

fn change_framebuffer(info: ValueMut) {
    let attachments = info.next(Struct::VkFramebufferAttachmentsCreateInfo).get(f::pAttachmentImageInfos);
    attachments.for_each(|attachment| widen(attachment.get(f::usage)));
}

fn format_allows(device: &Device, info: Value) -> bool {
    let format = vk::Format::from_raw(info.get(f::format).i32());
    // SAFETY: the physical device is the instance's.
    let properties = unsafe { device.instance.api.get_physical_device_format_properties(device.gpu.physical, format) };
    let features = match vk::ImageTiling::from_raw(info.get(f::tiling).i32()) {
        vk::ImageTiling::LINEAR => properties.linear_tiling_features,
        _ => properties.optimal_tiling_features,
    };
    features.contains(vk::FormatFeatureFlags::TRANSFER_SRC)
}

fn view_allows(device: &Device, info: Value) -> bool {
    let state = device.state.lock();
    let image = state.objects.named_by(info.get(f::image)).and_then(|image| state.resources.get(&image.id));
    image.and_then(|resource| resource.image.as_ref()).is_some_and(|image| image.is_readable)
}

pub fn surface_allows(device: &Device, info: Value, usage: Usage) -> bool {
    let command = Command::vkGetPhysicalDeviceSurfaceCapabilitiesKHR;
    let mut capabilities = vk::SurfaceCapabilitiesKHR::default();
    let arguments = [device.gpu.physical.as_raw(), info.get(f::surface).handle(), (&raw mut capabilities) as u64];
    // SAFETY: the surface is the one that the program is making a swapchain for.
    device.instance.function(command).map(|function| unsafe { command.invoke(function, &arguments) });
    capabilities.supported_usage_flags.contains(usage)
}
