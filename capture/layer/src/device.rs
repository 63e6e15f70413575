//! A device, from its creation to its destruction.

use crate::calls::Templates;
use crate::crash::{Extensions, Watch};
use crate::gpu::Gpu;
use crate::handle_map::HandleMap;
use crate::instance::{Instance, look_up};
use crate::intercept::{Intercepted, is_active};
use crate::loader::{self, ChainLink};
use crate::timing::own_time;
use crate::track::{Object, State};
use crate::{link, offer, os, save};
use ash::vk::{self, Handle as _};
use framelight_link::{CrashOptions, FromProgram};
use framelight_schema::{Command, Entry, Function, Handle, f};
use framelight_state::saved::System;
use parking_lot::{Mutex, MutexGuard};
use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

static DEVICES: HandleMap<Device> = HandleMap::new();

pub struct Device {
    pub instance: Arc<Instance>,
    pub gpu: Arc<Gpu>,
    pub get_proc_addr: vk::PFN_vkGetDeviceProcAddr,
    /// One for each queue that the device was created with. The layer submits on the program's queues, so it has to
    /// take turns with the program.
    queue_locks: Vec<Mutex<()>>,
    /// Shared while the host copies to or from an image, so that a save starts no copy of its own meanwhile.
    pub host_access: parking_lot::RwLock<()>,
    pub templates: Templates,
    pub own_time: Arc<own_time::Account>,
    pub state: Mutex<State>,
    /// With crash dumps on.
    pub watch: Option<Arc<Watch>>,
    /// Set when its destruction has run out of patience with the saves.
    is_abandoned: AtomicBool,
    generation: u32,
    next: Vec<Option<Function>>,
    this: Weak<Self>,
}

impl Device {
    /// # Safety
    /// `handle` is null, or a device, queue or command buffer that outlives the result.
    pub unsafe fn of<'a>(handle: u64) -> Option<&'a Self> {
        // SAFETY: passed on to the caller.
        if handle == 0 { None } else { unsafe { DEVICES.get(loader::dispatch_key(handle)) } }
    }

    pub fn share(&self) -> Option<Arc<Self>> {
        self.this.upgrade()
    }

    #[inline]
    pub fn next(&self, entry: Entry) -> Option<Function> {
        self.next[entry.index()]
    }

    /// Makes a call of the layer's own, under whichever of the command's names the device has.
    ///
    /// # Safety
    /// The arguments, which follow the device, are valid.
    pub unsafe fn invoke(&self, command: Command, arguments: &[u64]) -> Option<u64> {
        let function = self.instance.names_of(command, vk::API_VERSION_1_2).find_map(|entry| self.next(entry))?;
        let arguments = [&[self.gpu.api.handle().as_raw()], arguments].concat();
        // SAFETY: passed on to the caller.
        Some(unsafe { command.invoke(function, &arguments) })
    }

    pub fn queue_lock(&self, queue: usize) -> &Mutex<()> {
        &self.queue_locks[queue]
    }

    pub fn lock_all_queues(&self) -> Vec<MutexGuard<'_, ()>> {
        self.queue_locks.iter().map(Mutex::lock).collect()
    }

    /// Whether this process is a child that was forked after the device was made.
    pub fn is_inherited(&self) -> bool {
        self.generation != os::generation()
    }

    /// Whether the layer is to start no more work on it.
    pub fn is_abandoned(&self) -> bool {
        self.is_abandoned.load(Relaxed) || !is_active()
    }

    /// Finishes the saves, and frees all that the layer made on the device.
    pub fn destroy(&self) {
        if is_active() {
            self.state.lock().close_at_exit();
        }
        save::wait_for_saves(Some(self));
        // One that is still going now fails at its next step, after which it reads no more of the device's memory.
        self.is_abandoned.store(true, Relaxed);
        save::wait_for_saves(Some(self));
        let _queues = self.lock_all_queues();
        // SAFETY: no queue is in use. The program's work is done, so this waits only for the layer's.
        unsafe {
            let _ = self.gpu.api.device_wait_idle();
            self.watch.iter().for_each(|watch| watch.close());
            self.state.lock().shut_down();
            DEVICES.remove(loader::dispatch_key(self.gpu.api.handle().as_raw()));
        }
    }
}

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

/// # Safety
/// The physical device is the instance's.
unsafe fn describe(instance: &Instance, physical: vk::PhysicalDevice, gpu: &Gpu) -> System {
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
