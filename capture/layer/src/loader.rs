//! The interface between the Vulkan loader and a layer, which vk.xml does not describe.

use crate::device::Device;
use crate::instance::{self, Instance};
use crate::intercept::Layer;
use crate::offer::offer_extensions;
use ash::vk::{self, Handle as _};
use framelight_schema::{Command, Entry, Scope, entry_point};
use std::ffi::{CStr, c_char, c_void};

const INTERFACE_VERSION: u32 = 2;
const LINK_INFO: u32 = 0;
const DATA_CALLBACK: u32 = 1;

pub type SetDeviceLoaderData = unsafe extern "system" fn(vk::Device, *mut c_void) -> vk::Result;

#[repr(C)]
pub struct Negotiation {
    kind: u32,
    next: *mut c_void,
    version: u32,
    get_instance_proc_addr: Option<vk::PFN_vkGetInstanceProcAddr>,
    get_device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
    get_physical_device_proc_addr: Option<vk::PFN_vkGetInstanceProcAddr>,
}

/// `VkLayerInstanceCreateInfo` and `VkLayerDeviceCreateInfo`.
#[repr(C)]
struct LayerCreateInfo {
    kind: vk::StructureType,
    next: *mut LayerCreateInfo,
    function: u32,
    payload: *mut c_void,
}

/// The next layer's functions. In an instance's chain the last field is another function, which is not used.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ChainLink {
    next: *mut ChainLink,
    pub get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    pub get_device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
}

/// # Safety
/// `create_info` is what the loader passed to `vkCreateInstance` or `vkCreateDevice`.
unsafe fn find<'a>(create_info: u64, function: u32) -> Option<&'a mut LayerCreateInfo> {
    const KINDS: [vk::StructureType; 2] =
        [vk::StructureType::LOADER_INSTANCE_CREATE_INFO, vk::StructureType::LOADER_DEVICE_CREATE_INFO];
    let mut link = create_info as *mut LayerCreateInfo;
    // SAFETY: every link has the first two fields, and those of the loader's kinds have the rest.
    unsafe {
        while !(link.is_null() || KINDS.contains(&(*link).kind) && (*link).function == function) {
            link = (*link).next;
        }
        link.as_mut()
    }
}

/// Takes this layer's link off the chain, so that the next layer finds its own.
///
/// # Safety
/// As for [`find`].
pub unsafe fn take_link(create_info: u64) -> Option<ChainLink> {
    // SAFETY: the payload of this function is a list of links.
    unsafe {
        let info = find(create_info, LINK_INFO)?;
        let link = *info.payload.cast::<ChainLink>().as_ref()?;
        info.payload = link.next.cast();
        Some(link)
    }
}

/// # Safety
/// `create_info` is what the loader passed to `vkCreateDevice`.
pub unsafe fn data_callback(create_info: u64) -> Option<SetDeviceLoaderData> {
    // SAFETY: the payload of this function is that callback.
    unsafe { std::mem::transmute(find(create_info, DATA_CALLBACK)?.payload) }
}

/// What an instance shares with its physical devices, and a device with its queues and command buffers.
///
/// # Safety
/// `handle` is a live dispatchable handle.
#[inline]
pub unsafe fn dispatch_key(handle: u64) -> u64 {
    // SAFETY: the loader keeps its table's address at the start of each such object.
    unsafe { (handle as *const u64).read() }
}

/// # Safety
/// The loader calls this with a valid struct.
#[unsafe(export_name = "vkNegotiateLoaderLayerInterfaceVersion")]
pub unsafe extern "system" fn negotiate(negotiation: &mut Negotiation) -> vk::Result {
    if negotiation.version < INTERFACE_VERSION {
        return vk::Result::ERROR_INITIALIZATION_FAILED;
    }
    negotiation.version = INTERFACE_VERSION;
    negotiation.get_instance_proc_addr = Some(get_instance_proc_addr);
    negotiation.get_device_proc_addr = Some(get_device_proc_addr);
    negotiation.get_physical_device_proc_addr = None;
    vk::Result::SUCCESS
}

pub fn is_device_level(command: Command) -> bool {
    matches!(command.scope(), Scope::Device | Scope::Queue | Scope::CommandBuffer)
}

/// The layer's own function for an entry.
fn own_function(entry: Entry) -> vk::PFN_vkVoidFunction {
    let function = match entry.command() {
        Command::vkGetInstanceProcAddr => get_instance_proc_addr as *const (),
        Command::vkGetDeviceProcAddr => get_device_proc_addr as *const (),
        _ => return Some(entry_point::<Layer>(entry)),
    };
    // SAFETY: the address is a function's.
    unsafe { std::mem::transmute(function) }
}

unsafe extern "system" fn get_instance_proc_addr(handle: vk::Instance, name: *const c_char) -> vk::PFN_vkVoidFunction {
    // SAFETY: the loader passes a name, and an instance that is null or live.
    unsafe {
        let entry = CStr::from_ptr(name).to_str().ok().and_then(Entry::from_name);
        if let Some(Command::vkGetInstanceProcAddr | Command::vkCreateInstance | Command::vkCreateDevice) =
            entry.map(Entry::command)
        {
            return own_function(entry?);
        }
        let next = (Instance::of(handle.as_raw())?.get_proc_addr)(handle, name)?;
        let is_ours = |entry: &Entry| is_device_level(entry.command()) || instance::intercepts(entry.command());
        entry.filter(is_ours).map_or(Some(next), own_function)
    }
}

unsafe extern "system" fn get_device_proc_addr(handle: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
    // SAFETY: the loader passes a name and a live device.
    unsafe {
        let entry = CStr::from_ptr(name).to_str().ok().and_then(Entry::from_name);
        if entry.map(Entry::command) == Some(Command::vkGetDeviceProcAddr) {
            return own_function(entry?);
        }
        let next = (Device::of(handle.as_raw())?.get_proc_addr)(handle, name)?;
        entry.filter(|entry| is_device_level(entry.command())).map_or(Some(next), own_function)
    }
}

/// `VkEnumerateInstanceExtensionPropertiesChain`.
#[repr(C)]
pub struct EnumerationChain {
    header: [u32; 3],
    call: unsafe extern "system" fn(*const Self, *const c_char, *mut u32, *mut vk::ExtensionProperties) -> vk::Result,
    next: *const Self,
}

/// # Safety
/// The loader calls this with the arguments of `vkEnumerateInstanceExtensionProperties`.
#[unsafe(export_name = "framelight_enumerate_instance_extensions")]
pub unsafe extern "system" fn enumerate_instance_extensions(
    chain: &EnumerationChain,
    layer: *const c_char,
    count: *mut u32,
    properties: *mut vk::ExtensionProperties,
) -> vk::Result {
    // SAFETY: the program's arguments are passed on, or valid ones of the layer's own.
    unsafe {
        let next = |count, properties| (chain.call)(chain.next, layer, count, properties);
        if layer.is_null() { offer_extensions(next, count, properties) } else { next(count, properties) }
    }
}
