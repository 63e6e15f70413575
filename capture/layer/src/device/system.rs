//! What a capture says of the GPU and the driver that it was taken on.

use crate::gpu::Gpu;
use crate::instance::Instance;
use crate::{offer, os};
use ash::vk;
use framelight_state::saved::System;
use std::ffi::CStr;

/// # Safety
/// The physical device is the instance's.
pub(super) unsafe fn describe(instance: &Instance, physical: vk::PhysicalDevice, gpu: &Gpu) -> System {
    let text = |name: Result<&CStr, _>| name.map(|name| name.to_string_lossy().into_owned()).unwrap_or_default();
    let properties = &gpu.properties;
    let mut driver = vk::PhysicalDeviceDriverProperties::default();
    // SAFETY: the queries are valid for this instance's version or extensions.
    let extensions = unsafe {
        let extensions = instance.api.enumerate_device_extension_properties(physical).unwrap_or_default();
        let can_ask = instance.has_properties2();
        let can_answer = extensions.iter().any(|it| offer::extension_name(it) == "VK_KHR_driver_properties");
        if can_ask && can_answer {
            instance.ask_properties(physical, &mut driver);
        }
        extensions
    };
    let hidden = extensions.iter().filter_map(|extension| offer::hidden(offer::extension_name(extension)));
    System {
        framelight: env!("CARGO_PKG_VERSION").into(),
        kernel: os::kernel_version(),
        gpu: crate::gpu_choice::name_of(instance, physical).unwrap_or_else(|| text(properties.device_name_as_c_str())),
        driver: format!("{} {}", text(driver.driver_name_as_c_str()), text(driver.driver_info_as_c_str()))
            .trim()
            .into(),
        vendor_id: properties.vendor_id,
        device_id: properties.device_id,
        driver_version: properties.driver_version,
        api_version: properties.api_version,
        memory_types: gpu.memory_types.iter().map(|flags| flags.as_raw()).collect(),
        memory_heaps: gpu.memory_heaps.clone(),
        queue_families: gpu.families.iter().map(|family| family.queue_flags.as_raw()).collect(),
        hidden_extensions: hidden.map(|extension| (extension.name, extension.reason)).collect(),
        ..System::default()
    }
}
