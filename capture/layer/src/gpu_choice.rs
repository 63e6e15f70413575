//! Offers the program only the GPU that the user chose.

use crate::instance::Instance;
use crate::intercept::Intercepted;
use crate::link;
use crate::offer::{extension_name, hand_over};
use ash::vk::{self, Handle as _};
use framelight_link::FromProgram;
use framelight_schema::Command;
use framelight_state::gpus::{self, PciAddress};

/// As the user knows it: of two identical cards, each has its number.
pub fn name_of(instance: &Instance, physical: vk::PhysicalDevice) -> Option<String> {
    // SAFETY: a query on a live instance.
    let all = unsafe { instance.api.enumerate_physical_devices() }.ok()?;
    named(instance, &all).into_iter().find(|(gpu, _)| *gpu == physical).map(|(_, name)| name)
}

/// Answers `vkEnumeratePhysicalDevices` or `vkEnumeratePhysicalDeviceGroups`, if there is a choice.
///
/// # Safety
/// The call is a valid one of those two, on this instance.
pub unsafe fn enumerate(instance: &Instance, intercepted: &Intercepted) {
    let Some(wanted) = link::settings().and_then(|settings| settings.gpu.clone()) else { return };
    // SAFETY: a query on a live instance.
    let Ok(mut offered) = (unsafe { instance.api.enumerate_physical_devices() }) else { return };
    let all = named(instance, &offered);
    let chosen = gpus::chosen(&all, &wanted);
    if chosen.len() != 1 {
        link::send(FromProgram::UnclearGpu { matches: chosen.len(), all: gpus::listed(&all) });
    }
    offered.retain(|gpu| chosen.iter().any(|(other, _)| other == gpu));

    let arguments = intercepted.call.slots();
    let (count, items) = (arguments[1] as *mut u32, arguments[2]);
    // SAFETY: passed on to the caller; the array is of what the command says.
    intercepted.answer(unsafe {
        if intercepted.call.command() == Command::vkEnumeratePhysicalDevices {
            hand_over(&offered, count, items as *mut vk::PhysicalDevice, |place, gpu| place.write(*gpu))
        } else {
            let groups = groups_of(instance, &offered);
            // The program's own `sType` and `pNext` stay.
            hand_over(&groups, count, items as *mut vk::PhysicalDeviceGroupProperties, |place, group| {
                (*place).physical_device_count = group.physical_device_count;
                (*place).physical_devices = group.physical_devices;
                (*place).subset_allocation = group.subset_allocation;
            })
        }
    })
}

/// The driver's groups, cut down to these GPUs.
fn groups_of(instance: &Instance, offered: &[vk::PhysicalDevice]) -> Vec<vk::PhysicalDeviceGroupProperties<'static>> {
    let command = Command::vkEnumeratePhysicalDeviceGroups;
    let Some(function) = instance.function(command) else { return Vec::new() };
    let (handle, mut count) = (instance.api.handle().as_raw(), 0u32);
    // SAFETY: the program is making this very query, and the array has room for `count` groups.
    let mut groups = unsafe {
        command.invoke(function, &[handle, (&raw mut count) as u64, 0]);
        let mut groups = vec![vk::PhysicalDeviceGroupProperties::default(); count as usize];
        command.invoke(function, &[handle, (&raw mut count) as u64, groups.as_mut_ptr() as u64]);
        groups
    };
    for group in &mut groups {
        let kept: Vec<_> =
            group.physical_devices_as_slice().iter().filter(|it| offered.contains(it)).copied().collect();
        group.physical_devices = Default::default();
        group.physical_devices[..kept.len()].copy_from_slice(&kept);
        group.physical_device_count = kept.len() as u32;
        // The spec asks this of a group of one.
        group.subset_allocation &= u32::from(kept.len() > 1);
    }
    groups.retain(|group| group.physical_device_count > 0);
    groups
}

fn named(instance: &Instance, all: &[vk::PhysicalDevice]) -> Vec<(vk::PhysicalDevice, String)> {
    let with_name = |&gpu| {
        // SAFETY: a query on the instance's own physical device.
        let properties = unsafe { instance.api.get_physical_device_properties(gpu) };
        (gpu, properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned())
    };
    gpus::named(all.iter().map(with_name), |gpu| slot_of(instance, gpu))
}

fn slot_of(instance: &Instance, gpu: vk::PhysicalDevice) -> Option<PciAddress> {
    if !instance.has_properties2() {
        return None;
    }
    let mut slot = vk::PhysicalDevicePCIBusInfoPropertiesEXT::default();
    // SAFETY: queries on the instance's own physical device, the second only if it has the extension.
    unsafe {
        let extensions = instance.api.enumerate_device_extension_properties(gpu).ok()?;
        extensions.iter().find(|it| extension_name(it) == "VK_EXT_pci_bus_info")?;
        instance.ask_properties(gpu, &mut slot)?;
    }
    Some([slot.pci_domain, slot.pci_bus, slot.pci_device, slot.pci_function])
}
