//! The extensions that the program is offered, and those that are hidden from it.

use crate::intercept::{Intercepted, is_active};
use crate::link;
use ash::vk;
use framelight_link::{FromProgram, HiddenExtension};
use framelight_schema::f;
use framelight_state::extensions::hidden_reason;

/// The entry for the launcher's list, if this extension is hidden.
pub fn hidden(name: &str) -> Option<HiddenExtension> {
    hidden_reason(name).map(|reason| HiddenExtension { name: name.into(), reason: reason.into() })
}

pub fn extension_name(extension: &vk::ExtensionProperties) -> &str {
    extension.extension_name_as_c_str().ok().and_then(|name| name.to_str().ok()).unwrap_or_default()
}

/// Fails the creation of an instance or a device that asks for hidden extensions, and says so.
pub fn refuse_hidden(intercepted: &Intercepted) -> bool {
    let names = intercepted.call.get(f::pCreateInfo).get(f::ppEnabledExtensionNames);
    let extensions: Vec<_> = names.iter().filter_map(|name| hidden(&name.str())).collect();
    let is_refused = is_active() && !extensions.is_empty();
    if is_refused {
        link::send(FromProgram::Refused { extensions });
        intercepted.answer(vk::Result::ERROR_EXTENSION_NOT_PRESENT);
    }
    is_refused
}

/// Answers an enumeration of extensions with those that are not hidden.
///
/// # Safety
/// `count` and `properties` are the program's arguments, and `next` enumerates as Vulkan does.
pub unsafe fn offer_extensions(
    next: impl Fn(*mut u32, *mut vk::ExtensionProperties) -> vk::Result,
    count: *mut u32,
    properties: *mut vk::ExtensionProperties,
) -> vk::Result {
    let mut total = 0;
    let mut result = next(&mut total, std::ptr::null_mut());
    let mut offered = vec![vk::ExtensionProperties::default(); total as usize];
    if result == vk::Result::SUCCESS {
        result = next(&mut total, offered.as_mut_ptr());
    }
    if result.as_raw() < 0 {
        return result;
    }
    offered.truncate(total as usize);
    // A program that misses one gives up, or is refused by the loader, before the layer sees its device.
    let extensions = offered.iter().filter_map(|extension| hidden(extension_name(extension))).collect();
    link::send(FromProgram::Hidden { extensions });
    offered.retain(|extension| hidden_reason(extension_name(extension)).is_none());
    // SAFETY: `properties` is null or has room for `count` of them.
    unsafe { hand_over(&offered, count, properties, |place, extension| place.write(*extension)) }
}

/// Fills an array as Vulkan's enumerations do.
///
/// # Safety
/// `count` is valid, and `places` is null or has room for that many.
pub unsafe fn hand_over<T>(items: &[T], count: *mut u32, places: *mut T, write: impl Fn(*mut T, &T)) -> vk::Result {
    // SAFETY: passed on to the caller.
    unsafe {
        let given = if places.is_null() { items.len() } else { items.len().min(*count as usize) };
        if !places.is_null() {
            items[..given].iter().enumerate().for_each(|(index, item)| write(places.add(index), item));
        }
        *count = given as u32;
        if given < items.len() { vk::Result::INCOMPLETE } else { vk::Result::SUCCESS }
    }
}
