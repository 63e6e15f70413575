//! `vkCreateDevice`, with the extensions that the layer adds for itself.

use super::system::describe;
use super::{DEVICES, Device};
use crate::calls::Templates;
use crate::crash::{Extensions, Watch};
use crate::gpu::Gpu;
use crate::instance::{Instance, look_up};
use crate::intercept::{Intercepted, is_active};
use crate::loader::{self, ChainLink};
use crate::timing::own_time;
use crate::track::{Object, State};
use crate::{link, offer, os, save};
use ash::vk::{self, Handle as _};
use framelight_link::{CrashOptions, FromProgram};
use framelight_schema::{Entry, Function, Handle, f};
use parking_lot::Mutex;
use std::ffi::CStr;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// # Safety
/// The call is the loader's `vkCreateDevice`, and `chain` this layer's link from it.
pub unsafe fn create(instance: Arc<Instance>, intercepted: &Intercepted, chain: ChainLink) {
    let call = intercepted.call;
    // The instance may be from before a fork.
    let crash_options = is_active().then(link::connect).flatten().and_then(|settings| settings.crash_dump);
    // SAFETY: passed on to the caller.
    let set_loader_data = unsafe { loader::data_callback(call.slots()[1]) };
    let (Some(get_proc_addr), Some(set_loader_data)) = (chain.get_device_proc_addr, set_loader_data) else {
        return intercepted.answer(vk::Result::ERROR_INITIALIZATION_FAILED);
    };
    if offer::refuse_hidden(intercepted) {
        return;
    }
    // SAFETY: passed on to the caller.
    let mut for_watch = unsafe { forward_with_own_extensions(&instance, intercepted, crash_options.as_ref()) };
    if intercepted.result() != vk::Result::SUCCESS {
        return;
    }
    let handle = vk::Device::from_raw(call.get(f::pDevice).handle());
    let physical = vk::PhysicalDevice::from_raw(call.slots()[0]);
    let queue_count = call.get(f::pCreateInfo).get(f::pQueueCreateInfos).iter().map(|it| it.get(f::queueCount).u32());
    // SAFETY: the device has just been created, from this physical device.
    unsafe {
        let own = |name: &CStr| get_proc_addr(handle, name.as_ptr()).map_or(std::ptr::null(), |it| it as *const _);
        let read_clock = get_proc_addr(handle, c"vkGetCalibratedTimestampsEXT".as_ptr());
        let read_clock = read_clock.map(|it| std::mem::transmute::<Function, vk::PFN_vkGetCalibratedTimestampsKHR>(it));
        let api = ash::Device::load_with(own, handle);
        let gpu = Arc::new(Gpu::new(&instance.api, physical, api, set_loader_data, read_clock));
        // Commands of instance extensions, such as labels, may be known only to the instance.
        let next = |entry: Entry| {
            let of_instance = || instance.next(entry).filter(|_| entry.name().contains("DebugUtils"));
            loader::is_device_level(entry.command())
                .then(|| look_up(entry, |name| get_proc_addr(handle, name)).or_else(of_instance))?
        };
        let system = describe(&instance, physical, &gpu);
        link::send(FromProgram::Device { gpu: system.gpu.clone() });
        let extensions = system.hidden_extensions.iter().filter_map(|(name, _)| offer::hidden(name)).collect();
        link::send(FromProgram::Hidden { extensions });

        for_watch.load(own);
        let watch = crash_options.and_then(|options| Watch::start(&gpu, for_watch, &options));
        let object = Object::root(Handle::Device, call, Some(instance.object.clone()));
        let own_time = Arc::<own_time::Account>::default();
        let device = Arc::new_cyclic(|this| Device {
            next: Entry::all().map(next).collect(),
            state: Mutex::new(State::new(this.clone(), gpu.clone(), object, system, own_time.clone(), watch.clone())),
            watch: watch.clone(),
            own_time,
            instance: instance.clone(),
            gpu,
            get_proc_addr,
            queue_locks: (0..queue_count.sum()).map(|_| Mutex::new(())).collect(),
            host_access: Default::default(),
            templates: Templates::default(),
            is_abandoned: AtomicBool::new(false),
            generation: os::generation(),
            this: this.clone(),
        });
        DEVICES.insert(loader::dispatch_key(handle.as_raw()), device.clone());
        if is_active() {
            device.state.lock().begin_frame();
            crate::api::add_device(&device);
        }
        if let Some(watch) = watch {
            let summary =
                save::summary_of(&device, link::settings().map(|it| it.environment.clone()).unwrap_or_default());
            watch.log_start(&device.state.lock(), summary);
            watch.start_watching(Arc::downgrade(&device));
        }
    }
}

/// Enables what the layer's own work needs, where the driver has it. Returns the part that is for a watch.
///
/// # Safety
/// The call is a `vkCreateDevice` on this instance.
unsafe fn forward_with_own_extensions(
    instance: &Instance,
    intercepted: &Intercepted,
    crash_options: Option<&CrashOptions>,
) -> Extensions {
    // The shader that reads multisampled images uses the first, and Vulkan 1.0 lacks it.
    let clock = instance.has_properties2().then_some(ash::ext::calibrated_timestamps::NAME);
    let wanted = [ash::khr::storage_buffer_storage_class::NAME].into_iter().chain(clock);
    let (call, mut arguments) = (intercepted.call, intercepted.call.slots().to_vec());
    let physical = vk::PhysicalDevice::from_raw(arguments[0]);
    let enabled = call.get(f::pCreateInfo).get(f::ppEnabledExtensionNames);
    // SAFETY: passed on to the caller. Only extensions and features are added, which the driver offers.
    unsafe {
        let offered = instance.api.enumerate_device_extension_properties(physical);
        let is_offered = |name: &CStr| offered.iter().flatten().any(|it| it.extension_name_as_c_str() == Ok(name));
        let is_enabled = |name: &CStr| enabled.iter().any(|other| other.bytes() == name.to_bytes_with_nul());
        let choose = |options| Extensions::choose(instance, physical, call.get(f::pCreateInfo), options, is_offered);
        let for_watch = crash_options.map(choose).unwrap_or_default();
        let added = wanted
            .chain(for_watch.names.iter().copied())
            .filter(|name| is_active() && is_offered(name) && !is_enabled(name));
        let names: Vec<_> = enabled.iter().map(|name| name.as_ptr()).chain(added.map(CStr::as_ptr)).collect();
        let mut info = call.get(f::pCreateInfo).as_slice::<vk::DeviceCreateInfo>()[0].enabled_extension_names(&names);
        let mut fault = vk::PhysicalDeviceFaultFeaturesEXT::default().device_fault(true);
        if for_watch.adds_fault_feature {
            info = info.push_next(&mut fault);
        }
        arguments[1] = crate::slot_of(&info);
        intercepted.forward_with(&arguments);
        for_watch
    }
}
