//! A Vulkan layer that makes any device seem to be a GPU with `VK_KHR_performance_query` and
//! `VK_KHR_pipeline_executable_properties`, with known numbers; or else one that is lost at a chosen draw, as [`loss`]
//! tells. Internal to Framelight, and only for its tests.
//!
//! It serves one instance with one device, and aborts the process when the extensions are misused.

/// Wraps what a layer does with its caller's pointers, and with the next layer's functions.
macro_rules! trusting {
    ($($code:tt)*) => {
        // SAFETY: the caller keeps Vulkan's valid usage, and the next layer gets the caller's own arguments.
        unsafe { $($code)* }
    };
}

mod counters;
mod device;
mod executables;
mod loss;

use ash::vk::{self, Handle};
use std::ffi::{CStr, c_char, c_void};
use std::sync::OnceLock;

static INSTANCE: OnceLock<(vk::PFN_vkGetInstanceProcAddr, ash::Instance)> = OnceLock::new();
static DEVICE: OnceLock<(vk::PFN_vkGetDeviceProcAddr, ash::Device)> = OnceLock::new();

fn next_instance() -> &'static ash::Instance {
    &INSTANCE.get().expect("there is an instance").1
}

fn next_device() -> &'static ash::Device {
    &DEVICE.get().expect("there is a device").1
}

/// The start of `VkLayerInstanceCreateInfo` and of `VkLayerDeviceCreateInfo`.
#[repr(C)]
struct LoaderInfo {
    base: vk::BaseOutStructure<'static>,
    function: u32,
    link: *const Link,
}

#[repr(C)]
struct Link {
    next: *const Link,
    instance_functions: vk::PFN_vkGetInstanceProcAddr,
    /// Only in a device's link.
    device_functions: vk::PFN_vkVoidFunction,
}

/// The structs of a chain that have this type.
unsafe fn find<T>(first: *const c_void, kind: vk::StructureType) -> impl Iterator<Item = *mut T> {
    let link = |pointer: *mut vk::BaseOutStructure<'static>| (!pointer.is_null()).then_some(pointer);
    let links = std::iter::successors(link(first.cast_mut().cast()), move |&it| link(trusting! { (*it).p_next }));
    links.filter(move |&it| trusting! { (*it).s_type == kind }).map(|it| it.cast())
}

/// Takes this layer's link from the loader's list.
unsafe fn take_link(first: *const c_void, kind: vk::StructureType) -> &'static Link {
    trusting! {
        let info = find::<LoaderInfo>(first, kind).find(|&it| (*it).function == 0).expect("the loader gives links");
        let link = &*(*info).link;
        (*info).link = link.next;
        link
    }
}

/// Answers a call that is made once for the count and once for the items.
unsafe fn enumerate<T>(total: usize, count: *mut u32, items: *mut T, fill: impl Fn(usize, &mut T)) -> vk::Result {
    trusting! {
        let room = if items.is_null() { total } else { total.min(*count as usize) };
        *count = room as u32;
        (0..room).filter(|_| !items.is_null()).for_each(|index| fill(index, &mut *items.add(index)));
        if room < total { vk::Result::INCOMPLETE } else { vk::Result::SUCCESS }
    }
}

fn write_text(field: &mut [c_char], text: &str) {
    field.fill(0);
    field.iter_mut().zip(text.bytes()).for_each(|(slot, byte)| *slot = byte as c_char);
}

unsafe extern "system" fn create_instance(
    info: &vk::InstanceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    instance: *mut vk::Instance,
) -> vk::Result {
    trusting! {
        let next = take_link(info.p_next, vk::StructureType::LOADER_INSTANCE_CREATE_INFO).instance_functions;
        let create = next(vk::Instance::null(), c"vkCreateInstance".as_ptr());
        let result = std::mem::transmute::<vk::PFN_vkVoidFunction, vk::PFN_vkCreateInstance>(create)(info, allocator, instance);
        if result == vk::Result::SUCCESS {
            let functions = ash::Instance::load(&ash::StaticFn { get_instance_proc_addr: next }, *instance);
            assert!(INSTANCE.set((next, functions)).is_ok(), "there is a second instance");
        }
        result
    }
}

unsafe extern "system" fn create_device(
    physical: vk::PhysicalDevice,
    info: &vk::DeviceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    device: *mut vk::Device,
) -> vk::Result {
    trusting! {
        let link = take_link(info.p_next, vk::StructureType::LOADER_DEVICE_CREATE_INFO);
        let next = std::mem::transmute::<vk::PFN_vkVoidFunction, vk::PFN_vkGetDeviceProcAddr>(link.device_functions);
        let create = next_instance().fp_v1_0().create_device;
        let result = device::hiding_features(info, || create(physical, info, allocator, device));
        if result == vk::Result::SUCCESS {
            let load = |name: &CStr| next(*device, name.as_ptr()).map_or(std::ptr::null(), |it| it as *const c_void);
            assert!(DEVICE.set((next, ash::Device::load_with(load, *device))).is_ok(), "there is a second device");
        }
        result
    }
}

fn own_function(name: &CStr) -> vk::PFN_vkVoidFunction {
    let function = match name.to_str().ok()?.strip_prefix("vk")?.trim_end_matches("KHR") {
        "GetInstanceProcAddr" => stand_in_instance_function as *const (),
        "GetDeviceProcAddr" => stand_in_device_function as _,
        "CreateInstance" => create_instance as _,
        "CreateDevice" => create_device as _,
        "EnumerateDeviceExtensionProperties" => device::extensions as _,
        "GetPhysicalDeviceFeatures2" => device::features as _,
        name if loss::is_planned() => loss::function(name)?,
        "GetPhysicalDeviceProperties" => device::properties as _,
        "EnumeratePhysicalDeviceQueueFamilyPerformanceQueryCounters" => counters::list as _,
        "GetPhysicalDeviceQueueFamilyPerformanceQueryPasses" => counters::passes as _,
        "AcquireProfilingLock" => counters::lock as _,
        "ReleaseProfilingLock" => counters::unlock as _,
        "CreateQueryPool" => counters::create_pool as _,
        "DestroyQueryPool" => counters::destroy_pool as _,
        "BeginCommandBuffer" => counters::begin_commands as _,
        "CmdBeginQuery" => counters::begin_query as _,
        "CmdEndQuery" => counters::end_query as _,
        "CmdDraw" => counters::draw as _,
        "QueueSubmit" => counters::submit as _,
        "GetQueryPoolResults" => counters::results as _,
        "GetPipelineExecutableProperties" => executables::list as _,
        "GetPipelineExecutableStatistics" => executables::statistics as _,
        _ => return None,
    };
    trusting! { std::mem::transmute::<*const (), vk::PFN_vkVoidFunction>(function) }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn stand_in_instance_function(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    trusting! { own_function(CStr::from_ptr(name)).or_else(|| INSTANCE.get().filter(|_| !instance.is_null())?.0(instance, name)) }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn stand_in_device_function(device: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
    trusting! { own_function(CStr::from_ptr(name)).or_else(|| DEVICE.get()?.0(device, name)) }
}
