//! Instances, and their windows.

use crate::handle_map::HandleMap;
use crate::intercept::{Intercepted, is_active, stand_down};
use crate::offer::{offer_extensions, refuse_hidden};
use crate::os::PerProcess;
use crate::threads::Presence;
use crate::track::Object;
use crate::{device, link, loader, save};
use ash::vk::{self, Handle as _};
use framelight_link::{FromProgram, Window};
use framelight_schema::{Call, Command, Entry, Function, Handle, Value, f};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::ffi::CString;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

static INSTANCES: HandleMap<Instance> = HandleMap::new();
static HAS_MADE_A_SURFACE: PerProcess<AtomicBool> = PerProcess::new();

pub struct Instance {
    pub api: ash::Instance,
    pub get_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    pub object: Arc<Object>,
    /// The next layer's functions, taken at creation. Later, the loader answers with the top of the chain.
    next: Vec<Option<Function>>,
    /// The native window behind each surface.
    surfaces: Mutex<FxHashMap<u64, u64>>,
    this: Weak<Self>,
}

pub fn has_made_a_surface() -> bool {
    HAS_MADE_A_SURFACE.get().load(Relaxed)
}

/// Looks a function up by an entry's name.
pub fn look_up(entry: Entry, get: impl FnOnce(*const std::ffi::c_char) -> vk::PFN_vkVoidFunction) -> Option<Function> {
    get(CString::new(entry.name()).ok()?.as_ptr())
}

impl Instance {
    /// # Safety
    /// `handle` is null, or an instance or physical device that outlives the result.
    pub unsafe fn of<'a>(handle: u64) -> Option<&'a Self> {
        // SAFETY: passed on to the caller.
        if handle == 0 { None } else { unsafe { INSTANCES.get(loader::dispatch_key(handle)) } }
    }

    pub fn share(&self) -> Option<Arc<Self>> {
        self.this.upgrade()
    }

    pub fn next(&self, entry: Entry) -> Option<Function> {
        self.next[entry.index()]
    }

    /// The next layer's function for a command, under whichever of its names there is one.
    pub fn function(&self, command: Command) -> Option<Function> {
        self.names_of(command, vk::API_VERSION_1_1).find_map(|entry| self.next(entry))
    }

    /// A command's names, the best first. A program of a version before `core_since` may be given the core function,
    /// but may call only its extension's.
    pub fn names_of(&self, command: Command, core_since: u32) -> impl Iterator<Item = Entry> {
        let aliases = (self.api_version() < core_since).then(|| command.entries().skip(1));
        aliases.into_iter().flatten().chain(command.entries())
    }

    pub fn creation(&self) -> Value<'_> {
        self.object.creation().get(f::pCreateInfo)
    }

    /// Whether it has `vkGetPhysicalDeviceProperties2`, on which many extensions depend.
    pub fn has_properties2(&self) -> bool {
        let mut extensions = self.creation().get(f::ppEnabledExtensionNames).iter();
        self.api_version() >= vk::API_VERSION_1_1
            || extensions.any(|it| it.str().ends_with("physical_device_properties2"))
    }

    /// Has the driver fill in a struct of a GPU's properties, if the instance has the function for it.
    ///
    /// # Safety
    /// The GPU is this instance's and has the struct's extension, and the instance [can ask](Self::has_properties2).
    pub unsafe fn ask_properties(
        &self,
        gpu: vk::PhysicalDevice,
        properties: &mut impl vk::ExtendsPhysicalDeviceProperties2,
    ) -> Option<()> {
        let command = Command::vkGetPhysicalDeviceProperties2;
        let mut all = vk::PhysicalDeviceProperties2::default().push_next(properties);
        // SAFETY: passed on to the caller.
        unsafe { command.invoke(self.function(command)?, &[gpu.as_raw(), (&raw mut all) as u64]) };
        Some(())
    }

    /// The highest that the program uses.
    pub fn api_version(&self) -> u32 {
        self.creation().get(f::pApplicationInfo).get(f::apiVersion).u32()
    }

    /// A number that two surfaces share only if they are of the same window.
    pub fn window_of(&self, surface: u64) -> u64 {
        self.surfaces.lock().get(&surface).copied().unwrap_or(surface)
    }

    fn add_surface(&self, call: Call) {
        let info = call.get(f::pCreateInfo);
        let window = match call.command() {
            Command::vkCreateXcbSurfaceKHR | Command::vkCreateXlibSurfaceKHR => {
                Window::X11 { display: std::env::var("DISPLAY").ok(), id: info.get(f::window).u32() }
            }
            Command::vkCreateWaylandSurfaceKHR => Window::Wayland,
            _ => Window::Other,
        };
        let surface = call.get(f::pSurface);
        self.surfaces.lock().insert(surface.handle(), info.get(f::window).or(info.get(f::surface)).or(surface).u64());
        HAS_MADE_A_SURFACE.get().store(true, Relaxed);
        link::send(FromProgram::Window(window));
    }
}

fn makes_a_surface(command: Command) -> bool {
    let name = command.as_str();
    name.starts_with("vkCreate") && name.contains("Surface")
}

pub fn intercepts(command: Command) -> bool {
    use Command::*;
    makes_a_surface(command)
        || matches!(
            command,
            vkDestroyInstance
                | vkDestroySurfaceKHR
                | vkEnumerateDeviceExtensionProperties
                | vkEnumeratePhysicalDeviceGroups
                | vkEnumeratePhysicalDevices
                | vkGetPhysicalDeviceFeatures2
        )
}

/// # Safety
/// The call is one that the loader made, on an instance or a physical device or to create an instance.
pub unsafe fn intercept(call: Call) -> u64 {
    let failure = u64::from(vk::Result::ERROR_INITIALIZATION_FAILED.as_raw() as u32);
    // SAFETY: passed on to the caller.
    unsafe {
        if call.command() == Command::vkCreateInstance {
            crate::gl::start();
            let Some(chain) = loader::take_link(call.slots()[0]) else { return failure };
            let next = (chain.get_instance_proc_addr)(vk::Instance::null(), c"vkCreateInstance".as_ptr());
            return Intercepted::new(call, next)
                .handle(|intercepted| create(intercepted, chain.get_instance_proc_addr));
        }
        let Some(instance) = Instance::of(call.slots()[0]).and_then(Instance::share) else { return failure };
        if call.command() == Command::vkCreateDevice {
            let Some(chain) = loader::take_link(call.slots()[1]) else { return failure };
            let next = (chain.get_instance_proc_addr)(instance.api.handle(), c"vkCreateDevice".as_ptr());
            return Intercepted::new(call, next).handle(|intercepted| device::create(instance, intercepted, chain));
        }
        Intercepted::new(call, instance.next(call.entry())).handle(|intercepted| handle(&instance, intercepted))
    }
}

/// # Safety
/// `get_proc_addr` is the next layer's.
unsafe fn create(intercepted: &Intercepted, get_proc_addr: vk::PFN_vkGetInstanceProcAddr) {
    if link::connect().is_none() {
        stand_down();
    }
    // A process's first call came before there was a table to note it in.
    Presence::enter_late(intercepted.call.entry());
    // The thread that draws may be another.
    save::finish_first_at_exit();
    if refuse_hidden(intercepted) || !intercepted.forward() {
        return;
    }
    let raw = intercepted.call.get(f::pInstance).handle();
    let handle = vk::Instance::from_raw(raw);
    // SAFETY: the instance has just been created.
    unsafe {
        let instance = Arc::new_cyclic(|this| Instance {
            api: ash::Instance::load(&ash::StaticFn { get_instance_proc_addr: get_proc_addr }, handle),
            get_proc_addr,
            object: Object::root(Handle::Instance, intercepted.call, None),
            next: Entry::all().map(|entry| look_up(entry, |name| get_proc_addr(handle, name))).collect(),
            surfaces: Mutex::default(),
            this: this.clone(),
        });
        INSTANCES.insert(loader::dispatch_key(raw), instance);
    }
}

/// # Safety
/// The call is a valid one on this instance.
unsafe fn handle(instance: &Instance, intercepted: &Intercepted) {
    let call = intercepted.call;
    let arguments = call.slots();
    // SAFETY: passed on to the caller; each argument is used as what its command says it is.
    unsafe {
        match call.command() {
            Command::vkDestroyInstance => INSTANCES.remove(loader::dispatch_key(arguments[0])),
            _ if !is_active() => {}
            Command::vkDestroySurfaceKHR => drop(instance.surfaces.lock().remove(&call.get(f::surface).handle())),
            Command::vkEnumerateDeviceExtensionProperties if arguments[1] == 0 => {
                let enumerate = instance.api.fp_v1_0().enumerate_device_extension_properties;
                let gpu = vk::PhysicalDevice::from_raw(arguments[0]);
                let next = |count, properties| enumerate(gpu, std::ptr::null(), count, properties);
                intercepted.answer(offer_extensions(next, arguments[2] as _, arguments[3] as _));
            }
            Command::vkEnumeratePhysicalDevices | Command::vkEnumeratePhysicalDeviceGroups => {
                crate::gpu_choice::enumerate(instance, intercepted);
            }
            Command::vkGetPhysicalDeviceFeatures2 => {
                intercepted.forward();
                crate::rays::hide_features(call.get(f::pFeatures));
                crate::calls::hide_placed_ranges(call.get(f::pFeatures));
            }
            command if makes_a_surface(command) && intercepted.forward() => {
                instance.add_surface(call);
            }
            _ => {}
        }
    }
}
