//! The instance, the device and its first queue.

use crate::Options;
use ash::{ext, khr, vk};
use std::cell::RefCell;
use std::ffi::{CStr, CString};

/// What a scene needs of the device, beyond Vulkan 1.3.
#[derive(Default)]
pub struct Needs<'a> {
    /// Another version than 1.3.
    pub version: Option<u32>,
    pub extensions: &'a [&'a CStr],
    pub features: vk::PhysicalDeviceFeatures,
    pub vulkan13: vk::PhysicalDeviceVulkan13Features<'a>,
    /// For [`Gpu::second_queue`].
    pub second_queue: bool,
    /// Any other structs of features.
    pub more: Vec<&'a mut dyn vk::ExtendsDeviceCreateInfo>,
}

type Destructor = Box<dyn FnOnce(&Gpu)>;

pub struct Gpu {
    pub entry: ash::Entry,
    pub instance: ash::Instance,
    pub physical: vk::PhysicalDevice,
    pub device: ash::Device,
    pub debug: ext::debug_utils::Device,
    pub queue: vk::Queue,
    pub pool: vk::CommandPool,
    pub dynamic_rendering: bool,
    pub is_headless: bool,
    leak: bool,
    owns_instance: bool,
    destructors: RefCell<Vec<Destructor>>,
}

impl Gpu {
    pub fn new(options: &Options, needs: Needs) -> Self {
        let entry = call!(ash::Entry::load()).expect("there is no Vulkan loader; install libvulkan1");
        let instance = create_instance(&entry, options, needs.version.unwrap_or(vk::API_VERSION_1_3));
        Self::on(entry, instance, options, needs)
    }

    /// Another device of the same instance, to be dropped before this one.
    pub fn sibling(&self, options: &Options) -> Self {
        let mut sibling = Self::on(self.entry.clone(), self.instance.clone(), options, Needs::default());
        sibling.owns_instance = false;
        sibling
    }

    fn on(entry: ash::Entry, instance: ash::Instance, options: &Options, needs: Needs) -> Self {
        let physical = *call!(instance.enumerate_physical_devices()).unwrap().first().expect("there is no device");
        let device = create_device(&instance, physical, options, needs);
        let pool = vk::CommandPoolCreateInfo::default().flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER);
        let gpu = Self {
            debug: ext::debug_utils::Device::new(&instance, &device),
            queue: call!(device.get_device_queue(0, 0)),
            pool: call!(device.create_command_pool(&pool, None)).unwrap(),
            dynamic_rendering: options.dynamic_rendering,
            is_headless: options.headless,
            leak: options.leak,
            owns_instance: true,
            destructors: RefCell::default(),
            entry,
            instance,
            physical,
            device,
        };
        if options.invalid_call {
            let wrong = vk::FenceCreateInfo { s_type: vk::StructureType::EVENT_CREATE_INFO, ..Default::default() };
            gpu.own(call!(gpu.device.create_fence(&wrong, None)), ash::Device::destroy_fence);
        }
        gpu
    }

    pub fn name(&self, handle: impl vk::Handle, name: &str) {
        let name = CString::new(name).unwrap();
        let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(handle).object_name(&name);
        call!(self.debug.set_debug_utils_object_name(&info)).unwrap();
    }

    /// Takes a new object, and destroys it at the end.
    pub fn own<T: Copy + 'static>(
        &self,
        created: ash::prelude::VkResult<T>,
        destroy: unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks>),
    ) -> T {
        let handle = created.unwrap();
        self.at_end(move |gpu| call!(destroy(&gpu.device, handle, None)));
        handle
    }

    /// These run in reverse order, once the device is idle.
    pub fn at_end(&self, destroy: impl FnOnce(&Gpu) + 'static) {
        self.destructors.borrow_mut().push(Box::new(destroy));
    }

    pub fn wait_idle(&self) {
        call!(self.device.queue_wait_idle(self.queue)).unwrap();
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        if std::thread::panicking() {
            return;
        }
        self.wait_idle();
        if self.leak {
            std::process::exit(0);
        }
        self.destructors.take().into_iter().rev().for_each(|destroy| destroy(self));
        call!(self.device.destroy_command_pool(self.pool, None));
        call!(self.device.destroy_device(None));
        if self.owns_instance {
            call!(self.instance.destroy_instance(None));
        }
    }
}

fn create_instance(entry: &ash::Entry, options: &Options, version: u32) -> ash::Instance {
    let application = vk::ApplicationInfo::default().application_name(c"scenes").api_version(version);
    let mut extensions = vec![ext::debug_utils::NAME.as_ptr()];
    if options.variant == "properties2" {
        extensions.push(khr::get_physical_device_properties2::NAME.as_ptr());
    }
    if options.window {
        let platform = if options.headless { ext::headless_surface::NAME } else { khr::xcb_surface::NAME };
        extensions.extend([khr::surface::NAME.as_ptr(), platform.as_ptr()]);
    }
    // An explicit layer lies below an implicit one, so this checks Framelight's own calls too.
    let layers = [c"VK_LAYER_KHRONOS_validation".as_ptr()];
    let checks = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
    let mut checks = vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
    let mut info = vk::InstanceCreateInfo::default().application_info(&application);
    if options.validation {
        extensions.push(ext::validation_features::NAME.as_ptr());
        info = info.enabled_layer_names(&layers).push_next(&mut checks);
    }
    call!(entry.create_instance(&info.enabled_extension_names(&extensions), None))
        .expect("Vulkan did not start; the scenes need mesa-vulkan-drivers and vulkan-validationlayers")
}

fn create_device(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    options: &Options,
    needs: Needs,
) -> ash::Device {
    let families = call!(instance.get_physical_device_queue_family_properties(physical));
    assert!(families[0].queue_flags.contains(vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE));
    let one = vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0]);
    let queues = match if needs.second_queue { super::sync::second_queue(&families) } else { (0, 0) } {
        (0, 0) => vec![one],
        (0, _) => vec![one.queue_priorities(&[1.0; 2])],
        (family, _) => vec![one, one.queue_family_index(family)],
    };
    let names = needs.extensions.iter().copied().chain(options.window.then_some(khr::swapchain::NAME));
    let extensions: Vec<_> = names.map(CStr::as_ptr).collect();
    let mut vulkan13 = needs.vulkan13;
    vulkan13.dynamic_rendering |= u32::from(options.dynamic_rendering);
    let mut info = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queues)
        .enabled_extension_names(&extensions)
        .enabled_features(&needs.features);
    if needs.version.is_none_or(|version| version >= vk::API_VERSION_1_3) {
        info = info.push_next(&mut vulkan13);
    }
    for features in needs.more {
        info = info.push_next(features);
    }
    call!(instance.create_device(physical, &info, None)).expect("the device lacks what the scene needs")
}
