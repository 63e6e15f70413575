//! The loader, the instance, and the validation layer's messages.

use super::listener::{self, Listener, VALIDATION_LAYER};
use crate::error::{Error, Result};
use ash::vk;
use std::ffi::{CStr, c_void};
use std::sync::Arc;

const NO_DRIVER: &str = "install your GPU's Vulkan driver, or mesa-vulkan-drivers to replay on the CPU";

/// What device extensions may depend on, with a program that is written for Vulkan 1.0.
const HELPFUL_EXTENSIONS: [&CStr; 4] = [
    ash::khr::get_physical_device_properties2::NAME,
    ash::khr::external_memory_capabilities::NAME,
    ash::khr::external_semaphore_capabilities::NAME,
    ash::khr::external_fence_capabilities::NAME,
];

pub struct Instance {
    pub raw: ash::Instance,
    pub api_version: u32,
    messenger: Option<(ash::ext::debug_utils::Instance, vk::DebugUtilsMessengerEXT)>,
    listener: Option<Arc<Listener>>,
    loader: ash::Entry,
}

impl Instance {
    pub fn function(&self, name: &std::ffi::CStr) -> Option<framelight_schema::Function> {
        // SAFETY: the instance is this loader's, and is live.
        unsafe { self.loader.get_instance_proc_addr(self.raw.handle(), name.as_ptr()) }
    }

    /// `program` is the captured program's own description, as drivers choose their workarounds by it.
    pub fn new(program: vk::ApplicationInfo, validate: bool) -> Result<Self> {
        Self::create(load()?, program, validate, None)
    }

    /// One on which the validation layer judges the program's calls.
    pub fn listened_to(program: vk::ApplicationInfo) -> Result<(Self, Arc<Listener>)> {
        let loader = load()?;
        let listener = Listener::new(&loader)?;
        Ok((Self::create(loader, program, true, Some(listener.clone()))?, listener))
    }

    pub fn judges_program(&self) -> bool {
        self.listener.is_some()
    }

    fn create(
        loader: ash::Entry,
        program: vk::ApplicationInfo,
        validate: bool,
        listener: Option<Arc<Listener>>,
    ) -> Result<Self> {
        let mut extensions = Vec::new();
        let api_version = program.api_version.max(vk::API_VERSION_1_1);
        let program = program.api_version(api_version);
        let layers = [VALIDATION_LAYER.as_ptr()];
        let checks = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
        let mut checks = vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
        let mut info = vk::InstanceCreateInfo::default().application_info(&program);
        if validate {
            extensions.extend([ash::ext::debug_utils::NAME.as_ptr(), ash::ext::validation_features::NAME.as_ptr()]);
            info = info.enabled_layer_names(&layers).push_next(&mut checks);
        }
        let attempt = |helpful: &[&CStr]| {
            let extensions: Vec<_> =
                helpful.iter().map(|name| name.as_ptr()).chain(extensions.iter().copied()).collect();
            let info = info.enabled_extension_names(&extensions);
            // SAFETY: everything that the description points to outlives the call.
            unsafe {
                listener
                    .as_ref()
                    .map_or_else(|| loader.create_instance(&info, None), |it| it.create_instance(&loader, info))
            }
        };
        // Asking first would load every driver once more, and nearly all have these.
        let raw = match attempt(&HELPFUL_EXTENSIONS) {
            Err(vk::Result::ERROR_EXTENSION_NOT_PRESENT) => {
                // SAFETY: a query with no arguments.
                let offered = unsafe { loader.enumerate_instance_extension_properties(None) }.unwrap_or_default();
                let is_offered = |name: &&CStr| offered.iter().any(|e| e.extension_name_as_c_str() == Ok(name));
                attempt(&HELPFUL_EXTENSIONS.into_iter().filter(is_offered).collect::<Vec<_>>())
            }
            other => other,
        };
        let raw = raw.map_err(|code| {
            if code == vk::Result::ERROR_LAYER_NOT_PRESENT && listener.is_some() {
                return listener::not_installed();
            }
            Error::NoGpu(match code {
                vk::Result::ERROR_LAYER_NOT_PRESENT => "FRAMELIGHT_VALIDATE is set, but the Khronos validation layer \
                                                        is missing; install vulkan-validationlayers, or unset it"
                    .into(),
                _ => format!("replay needs a Vulkan driver, and none started (VK_{code:?}); {NO_DRIVER}"),
            })
        })?;
        let messenger = validate.then(|| report(&loader, &raw, listener.as_deref())).flatten();
        Ok(Self { raw, api_version, messenger, listener, loader })
    }

    pub fn performance_query(&self) -> ash::khr::performance_query::Instance {
        ash::khr::performance_query::Instance::new(&self.loader, &self.raw)
    }

    /// Never empty.
    pub fn physical_devices(&self) -> Result<Vec<vk::PhysicalDevice>> {
        // SAFETY: a query on a live instance.
        let devices = unsafe { self.raw.enumerate_physical_devices() }.unwrap_or_default();
        if devices.is_empty() {
            return Err(Error::NoGpu(format!("replay needs a Vulkan device, and there is none; {NO_DRIVER}")));
        }
        Ok(devices)
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: the device, if there was one, owned the instance and has been destroyed.
        unsafe {
            if let Some((functions, messenger)) = &self.messenger {
                functions.destroy_debug_utils_messenger(*messenger, None);
            }
            self.raw.destroy_instance(None);
        }
    }
}

fn load() -> Result<ash::Entry> {
    // SAFETY: the system's Vulkan loader is trusted, and stays loaded for as long as the instance lives.
    unsafe { ash::Entry::load() }.map_err(|error| {
        Error::NoGpu(format!("replay needs the Vulkan loader, which did not load ({error}); install libvulkan1"))
    })
}

/// With no listener, errors go to standard error.
fn report(
    loader: &ash::Entry,
    instance: &ash::Instance,
    listener: Option<&Listener>,
) -> Option<(ash::ext::debug_utils::Instance, vk::DebugUtilsMessengerEXT)> {
    let functions = ash::ext::debug_utils::Instance::new(loader, instance);
    let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
        .message_severity(vk::DebugUtilsMessageSeverityFlagsEXT::ERROR)
        .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
        .pfn_user_callback(Some(print_message));
    let info = listener.map_or(info, Listener::messenger_info);
    // SAFETY: the extension is enabled, and the instance keeps the listener until the messenger is gone.
    let messenger = unsafe { functions.create_debug_utils_messenger(&info, None) }.ok()?;
    Some((functions, messenger))
}

extern "system" fn print_message(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    _: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes a valid description, whose strings end in a zero.
    let texts = unsafe { data.as_ref().map(|data| [data.message_id_name_as_c_str(), data.message_as_c_str()]) };
    let [id, message] = texts.unwrap_or_default().map(|text| text.unwrap_or_default().to_string_lossy());
    eprintln!("framelight: Validation Error in the replay [{id}]: {message}");
    vk::FALSE
}
