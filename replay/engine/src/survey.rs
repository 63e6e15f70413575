//! Lists the machine's GPUs.

use crate::gpu::Instance;
use crate::setup::Options;
use ash::vk;
use framelight_protocol::{GpuDescription, Survey};
use framelight_state::gpus::{self, PciAddress};
use std::ffi::CStr;

const CRASH_EXTENSIONS: [&CStr; 3] =
    [vk::AMD_BUFFER_MARKER_NAME, vk::NV_DEVICE_DIAGNOSTIC_CHECKPOINTS_NAME, vk::EXT_DEVICE_FAULT_NAME];

/// `library` is a driver's, to be tried first: the loader does not say why it passes one over.
pub fn survey(library: Option<&str>, options: &Options) -> Survey {
    // SAFETY: the system's loader is trusted, and so is a driver that it would load itself.
    let (loader, library) = unsafe { (ash::Entry::load(), library.map(|path| ash::Entry::load_from(path))) };
    let library_error = match &library {
        Some(Err(ash::LoadingError::LibraryLoadFailure(error))) => Some(error.to_string()),
        _ => None,
    };
    let Ok(loader) = loader else { return Survey { library_error, ..Survey::default() } };
    // SAFETY: a query with no arguments.
    let version = unsafe { loader.try_enumerate_instance_version() }.ok().flatten().unwrap_or(vk::API_VERSION_1_0);
    let mut survey = Survey { loader: Some(version_in_words(version)), library_error, ..Survey::default() };
    match Instance::new(vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2), false) {
        Ok(instance) => {
            let all = named(&instance, instance.physical_devices().unwrap_or_default());
            let chosen = gpus::chosen(&all, options.gpu.as_deref().unwrap_or_default());
            survey.gpus = all.iter().map(|gpu| describe(&instance, gpu, chosen.contains(&gpu))).collect();
        }
        Err(error) => survey.instance_error = Some(error.to_string()),
    }
    survey
}

/// These of the instance's devices, under the names that a user chooses them by.
pub fn named(instance: &Instance, devices: Vec<vk::PhysicalDevice>) -> Vec<(vk::PhysicalDevice, String)> {
    let with_name = |gpu| {
        // SAFETY: a query on the instance's own physical device.
        let properties = unsafe { instance.raw.get_physical_device_properties(gpu) };
        (gpu, text(properties.device_name_as_c_str().ok()))
    };
    gpus::named(devices.into_iter().map(with_name), |gpu| slot_of(instance, gpu))
}

fn describe(instance: &Instance, (gpu, name): &(vk::PhysicalDevice, String), is_chosen: bool) -> GpuDescription {
    // SAFETY: queries on the instance's own physical device.
    let (properties, memory) = unsafe {
        (instance.raw.get_physical_device_properties(*gpu), instance.raw.get_physical_device_memory_properties(*gpu))
    };
    let driver: vk::PhysicalDeviceDriverProperties =
        properties_of(instance, *gpu, vk::KHR_DRIVER_PROPERTIES_NAME).unwrap_or_default();
    let driver = format!("{} {}", text(driver.driver_name_as_c_str().ok()), text(driver.driver_info_as_c_str().ok()));
    let heaps = memory.memory_heaps_as_slice().iter();
    let crash_extensions = CRASH_EXTENSIONS.into_iter().filter(|name| has_extension(instance, *gpu, name));
    GpuDescription {
        name: name.clone(),
        kind: match properties.device_type {
            vk::PhysicalDeviceType::DISCRETE_GPU => "discrete",
            vk::PhysicalDeviceType::INTEGRATED_GPU => "integrated",
            vk::PhysicalDeviceType::VIRTUAL_GPU => "virtual",
            vk::PhysicalDeviceType::CPU => "software",
            _ => "other",
        }
        .into(),
        vendor_id: properties.vendor_id,
        device_id: properties.device_id,
        pci_address: slot_of(instance, *gpu)
            .map(|[domain, bus, device, function]| format!("{domain:04x}:{bus:02x}:{device:02x}.{function}")),
        vulkan: version_in_words(properties.api_version),
        driver: driver.trim().into(),
        memory_bytes: heaps.filter(|it| it.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL)).map(|it| it.size).sum(),
        crash_extensions: crash_extensions.map(|name| text(Some(name))).collect(),
        is_chosen,
    }
}

fn slot_of(instance: &Instance, gpu: vk::PhysicalDevice) -> Option<PciAddress> {
    let slot: vk::PhysicalDevicePCIBusInfoPropertiesEXT = properties_of(instance, gpu, vk::EXT_PCI_BUS_INFO_NAME)?;
    Some([slot.pci_domain, slot.pci_bus, slot.pci_device, slot.pci_function])
}

/// The struct that this extension adds, if the device has the extension.
fn properties_of<T>(instance: &Instance, gpu: vk::PhysicalDevice, extension: &CStr) -> Option<T>
where
    T: Default + vk::ExtendsPhysicalDeviceProperties2,
{
    let mut properties = has_extension(instance, gpu, extension).then(T::default)?;
    let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut properties);
    // SAFETY: a query on the instance's own physical device, which knows the struct.
    unsafe { instance.raw.get_physical_device_properties2(gpu, &mut all) };
    Some(properties)
}

fn has_extension(instance: &Instance, gpu: vk::PhysicalDevice, name: &CStr) -> bool {
    // SAFETY: a query on the instance's own physical device.
    let offered = unsafe { instance.raw.enumerate_device_extension_properties(gpu) }.unwrap_or_default();
    offered.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
}

fn text(name: Option<&CStr>) -> String {
    name.unwrap_or_default().to_string_lossy().into_owned()
}

fn version_in_words(version: u32) -> String {
    format!("{}.{}.{}", vk::api_version_major(version), vk::api_version_minor(version), vk::api_version_patch(version))
}
