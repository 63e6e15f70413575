//! An instance under the Khronos validation layer, whose messages are kept for whoever made the call.

use crate::error::{Error, Result};
use ash::vk;
use std::ffi::{CStr, c_void};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

pub(super) const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";
/// From this version on, the layer takes its settings from `VK_EXT_layer_settings` and checks submits by default.
const FIRST_WITH_SETTINGS: u32 = vk::make_api_version(0, 1, 3, 275);

pub struct Message {
    pub id: String,
    pub is_error: bool,
    pub text: String,
    pub objects: Vec<u64>,
}

pub struct Listener {
    /// The layer's.
    pub version: u32,
    messages: Mutex<Vec<Message>>,
    refuses_invalid_calls: AtomicBool,
}

impl Message {
    pub fn is_hazard(&self) -> bool {
        self.id.starts_with("SYNC-HAZARD")
    }

    pub fn is_invalid_call(&self) -> bool {
        self.is_error && !self.is_hazard()
    }
}

impl Listener {
    pub(super) fn new(loader: &ash::Entry) -> Result<Arc<Self>> {
        // SAFETY: a query with no arguments.
        let layers = unsafe { loader.enumerate_instance_layer_properties() }.unwrap_or_default();
        let layer = layers.iter().find(|layer| layer.layer_name_as_c_str() == Ok(VALIDATION_LAYER));
        let version = layer.map(|layer| layer.spec_version).ok_or_else(not_installed)?;
        Ok(Arc::new(Self { version, messages: Mutex::default(), refuses_invalid_calls: AtomicBool::new(false) }))
    }

    pub fn is_recent(&self) -> bool {
        self.version >= FIRST_WITH_SETTINGS
    }

    /// The messages since this was last called.
    pub fn take(&self) -> Vec<Message> {
        std::mem::take(&mut self.messages.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Whether the layer keeps invalid calls from the driver.
    pub fn refuse_invalid_calls(&self, refuses: bool) {
        self.refuses_invalid_calls.store(refuses, Ordering::Relaxed);
    }

    /// The listener has to outlive the messenger.
    pub(super) fn messenger_info(&self) -> vk::DebugUtilsMessengerCreateInfoEXT<'_> {
        use vk::DebugUtilsMessageSeverityFlagsEXT as Severity;
        vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::ERROR | Severity::WARNING)
            .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
            .pfn_user_callback(Some(keep_message))
            .user_data(std::ptr::from_ref(self).cast_mut().cast())
    }

    /// Has the layer check submits and what shaders access, and report every message however often it comes.
    ///
    /// # Safety
    /// `info` is valid, and enables the layer.
    pub(super) unsafe fn create_instance(
        &self,
        loader: &ash::Entry,
        info: vk::InstanceCreateInfo,
    ) -> Result<ash::Instance, vk::Result> {
        if !self.is_recent() {
            let checks = "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT:\
                          VALIDATION_CHECK_ENABLE_SYNCHRONIZATION_VALIDATION_QUEUE_SUBMIT";
            // SAFETY: passed on to the caller.
            return crate::os::with_variable("VK_LAYER_ENABLES", checks, || unsafe {
                loader.create_instance(&info, None)
            });
        }
        let switch = |name: &'static CStr, value: &'static vk::Bool32| vk::LayerSettingEXT {
            value_count: 1,
            p_values: std::ptr::from_ref(value).cast(),
            ..vk::LayerSettingEXT::default()
                .layer_name(VALIDATION_LAYER)
                .setting_name(name)
                .ty(vk::LayerSettingTypeEXT::BOOL32)
        };
        let settings = [
            switch(c"validate_sync", &vk::TRUE),
            switch(c"syncval_shader_accesses_heuristic", &vk::TRUE),
            switch(c"syncval_message_extra_properties", &vk::TRUE),
            switch(c"enable_message_limit", &vk::FALSE),
        ];
        let mut settings = vk::LayerSettingsCreateInfoEXT::default().settings(&settings);
        settings.p_next = info.p_next;
        let info = vk::InstanceCreateInfo { p_next: (&raw const settings).cast(), ..info };
        // SAFETY: the settings outlive the call; the caller vouches for the rest.
        unsafe { loader.create_instance(&info, None) }
    }
}

pub(super) fn not_installed() -> Error {
    Error::Unsupported(
        "validation needs the Khronos validation layer, which is not installed; install vulkan-validationlayers \
         (Debian, Ubuntu), vulkan-validation-layers (Fedora, Arch) or the Vulkan SDK"
            .into(),
    )
}

extern "system" fn keep_message(
    severity: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    listener: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes a valid description, and the listener that the messenger was made with.
    let (Some(data), Some(listener)) = (unsafe { (data.as_ref(), listener.cast::<Listener>().as_ref()) }) else {
        return vk::FALSE;
    };
    // SAFETY: its strings end in a zero, and it has as many objects as it says.
    let (texts, objects) = unsafe {
        let objects = (0..data.object_count as usize).map(|index| (*data.p_objects.add(index)).object_handle);
        ([data.message_id_name_as_c_str(), data.message_as_c_str()], objects.collect())
    };
    let [id, text] = texts.map(|text| text.unwrap_or_default().to_string_lossy().into_owned());
    let message = Message { id, is_error: severity == vk::DebugUtilsMessageSeverityFlagsEXT::ERROR, text, objects };
    let refuses = message.is_invalid_call() && listener.refuses_invalid_calls.load(Ordering::Relaxed);
    listener.messages.lock().unwrap_or_else(PoisonError::into_inner).push(message);
    refuses.into()
}
