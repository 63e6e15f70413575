//! The extensions that a watch adds to the program's device, and their functions.

use crate::instance::Instance;
use ash::vk::{self, Handle as _};
use framelight_link::CrashOptions;
use framelight_schema::{Command, Struct, Value, f};
use framelight_state::crash::Way;
use std::ffi::CStr;

#[derive(Clone, Default)]
pub struct Extensions {
    pub names: Vec<&'static CStr>,
    /// Whether the layer has to turn on `deviceFault`.
    pub adds_fault_feature: bool,
    has_fault_feature: bool,
    /// Where the device can use the process's own pages, what they must be aligned to.
    pub(super) import_alignment: Option<u64>,
    pub(super) buffer_marker: Option<ash::amd::buffer_marker::DeviceFn>,
    pub(super) checkpoints: Option<ash::nv::device_diagnostic_checkpoints::DeviceFn>,
    pub(super) fault: Option<ash::ext::device_fault::DeviceFn>,
    pub(super) import: Option<ash::ext::external_memory_host::DeviceFn>,
}

const BUFFER_MARKER: &CStr = ash::amd::buffer_marker::NAME;
const CHECKPOINTS: &CStr = ash::nv::device_diagnostic_checkpoints::NAME;
const FAULT: &CStr = ash::ext::device_fault::NAME;
const IMPORT: &CStr = ash::ext::external_memory_host::NAME;

impl Extensions {
    /// `info` is the program's `VkDeviceCreateInfo`.
    ///
    /// # Safety
    /// The physical device is the instance's, and `is_offered` says what it offers.
    pub unsafe fn choose(
        instance: &Instance,
        physical: vk::PhysicalDevice,
        info: Value,
        options: &CrashOptions,
        is_offered: impl Fn(&CStr) -> bool,
    ) -> Self {
        let is_enabled =
            |name: &CStr| info.get(f::ppEnabledExtensionNames).iter().any(|it| it.bytes() == name.to_bytes_with_nul());
        let can_add = |name| instance.has_properties2() && is_offered(name);
        let ask = |command, answer: u64| {
            // SAFETY: both queries take a physical device and a struct, which each caller gives.
            instance.function(command).map(|function| unsafe { command.invoke(function, &[physical.as_raw(), answer]) })
        };
        let mut chosen = Self::default();
        if !options.is_portable && is_offered(BUFFER_MARKER) {
            chosen.names.push(BUFFER_MARKER);
        } else if !options.is_portable && can_add(CHECKPOINTS) && !is_enabled(CHECKPOINTS) {
            // A program that sets checkpoints itself would be given the layer's, and take them for its own pointers.
            chosen.names.push(CHECKPOINTS);
        }
        if can_add(FAULT) {
            let mut feature = vk::PhysicalDeviceFaultFeaturesEXT::default();
            let mut features = vk::PhysicalDeviceFeatures2::default().push_next(&mut feature);
            ask(Command::vkGetPhysicalDeviceFeatures2, (&raw mut features) as u64);
            let programs = info.next(Struct::VkPhysicalDeviceFaultFeaturesEXT).present();
            chosen.has_fault_feature = programs.map_or(feature.device_fault != 0, |it| it.get(f::deviceFault).bool());
            chosen.adds_fault_feature = chosen.has_fault_feature && programs.is_none();
            chosen.names.extend(chosen.has_fault_feature.then_some(FAULT));
        }
        // It builds on external memory, which Vulkan 1.1 has.
        if is_offered(IMPORT) && instance.api_version() >= vk::API_VERSION_1_1 {
            let mut limits = vk::PhysicalDeviceExternalMemoryHostPropertiesEXT::default();
            let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut limits);
            ask(Command::vkGetPhysicalDeviceProperties2, (&raw mut properties) as u64);
            if properties.properties.api_version >= vk::API_VERSION_1_1 {
                chosen.import_alignment = Some(limits.min_imported_host_pointer_alignment);
                chosen.names.push(IMPORT);
            }
        }
        chosen
    }

    /// `find` is the new device's `vkGetDeviceProcAddr`.
    pub fn load(&mut self, find: impl Fn(&CStr) -> *const std::ffi::c_void) {
        let has = |name| self.names.contains(&name);
        self.buffer_marker = has(BUFFER_MARKER).then(|| ash::amd::buffer_marker::DeviceFn::load(&find));
        self.checkpoints = has(CHECKPOINTS).then(|| ash::nv::device_diagnostic_checkpoints::DeviceFn::load(&find));
        self.fault = has(FAULT).then(|| ash::ext::device_fault::DeviceFn::load(&find));
        self.import = has(IMPORT).then(|| ash::ext::external_memory_host::DeviceFn::load(&find));
    }

    pub fn way(&self) -> Way {
        match (&self.buffer_marker, &self.checkpoints) {
            (Some(_), _) => Way::BufferMarkers,
            (_, Some(_)) => Way::Checkpoints,
            _ => Way::Portable,
        }
    }
}
