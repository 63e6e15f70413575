//! Contexts, and the little about each that has to be followed all the time.

use crate::driver::Driver;
use crate::objects::Objects;
use crate::tables::Function;
use framelight_state::gl::{self, Profile};
use parking_lot::Mutex;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

/// A program that never pops its groups must not fill the memory. GL itself stops far sooner.
const DEEPEST_GROUP: usize = 256;

static CONTEXTS: Mutex<BTreeMap<u64, Arc<Context>>> = Mutex::new(BTreeMap::new());
static PBUFFERS: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());

thread_local!(static CURRENT: RefCell<Option<Arc<Context>>> = const { RefCell::new(None) });

#[derive(Default)]
pub struct Context {
    /// Shared with the contexts that it shares objects with.
    pub objects: Arc<Mutex<Objects>>,
    pub progress: Mutex<Progress>,
    version: OnceLock<Version>,
}

#[derive(Default)]
pub struct Progress {
    pub groups: Vec<String>,
    /// Between `glBegin` and `glEnd`, where any question is an error.
    pub is_in_primitive: bool,
    /// The mode of the display list that is open.
    pub list_mode: Option<u64>,
    /// An error that was taken from the driver, and that the program has yet to ask for.
    pub held_error: u32,
    /// The driver is known to hold no error.
    pub is_clean: bool,
}

pub struct Version {
    pub facts: gl::Context,
    /// Such as 42.
    number: u32,
}

impl Version {
    pub fn has(&self, desktop: u32, es: u32) -> bool {
        self.number >= if self.facts.profile == Profile::Es { es } else { desktop }
    }

    pub fn has_fixed_function(&self) -> bool {
        self.facts.profile == Profile::Compatibility
    }
}

impl Progress {
    pub fn push_group(&mut self, name: String) {
        self.groups.extend((self.groups.len() < DEEPEST_GROUP).then_some(name));
    }

    /// Takes the driver's error, and holds it for the program. As in the driver, the first stays.
    pub fn take_error(&mut self, driver: &Driver) -> u32 {
        let error = driver.run("glGetError", &[]);
        self.held_error = if self.held_error == 0 { error } else { self.held_error };
        self.is_clean = true;
        error
    }
}

pub fn is_pbuffer(surface: u64) -> bool {
    PBUFFERS.lock().contains(&surface)
}

impl Context {
    pub fn current() -> Option<Arc<Self>> {
        CURRENT.try_with(|current| current.borrow().clone()).ok().flatten()
    }

    pub fn version(&self, driver: &Driver) -> &Version {
        self.version.get_or_init(|| {
            let (version, renderer) = (driver.string("GL_VERSION"), driver.string("GL_RENDERER"));
            let digits = version.chars().filter_map(|it| it.to_digit(10)).take(2);
            let number = digits.fold(0, |number, digit| 10 * number + digit);
            // Version 3.1 names no profile, and a context that is forward compatible lacks fixed function too.
            let is_forward = || number >= 30 && driver.integer("GL_CONTEXT_FLAGS") & 1 != 0;
            let profile = match () {
                () if version.starts_with("OpenGL ES") => Profile::Es,
                () if version.contains("Core") || number == 31 || is_forward() => Profile::Core,
                () => Profile::Compatibility,
            };
            Version { facts: gl::Context { version, renderer, profile }, number }
        })
    }

    pub fn known_version(&self) -> Option<&Version> {
        self.version.get()
    }

    /// Takes in a call of GLX or EGL that has returned.
    pub fn follow(function: &Function, slots: &[u64], result: u64) {
        let handle = function.argument(slots, "ctx").unwrap_or(0);
        let mut contexts = CONTEXTS.lock();
        if function.name == "eglCreatePbufferSurface" {
            PBUFFERS.lock().insert(result);
        } else if function.name == "eglDestroySurface" {
            PBUFFERS.lock().remove(&function.argument(slots, "surface").unwrap_or(0));
        } else if function.name.contains("Create") && result != 0 {
            let sharer =
                ["shareList", "share_list", "share_context"].iter().find_map(|it| function.argument(slots, it));
            let objects = sharer.and_then(|it| contexts.get(&it)).map(|it| it.objects.clone()).unwrap_or_default();
            contexts.insert(result, Arc::new(Self { objects, ..Self::default() }));
        } else if function.name.contains("Destroy") {
            contexts.remove(&handle);
        } else if function.name.contains("Current") && result as u32 != 0 {
            let context = (handle != 0).then(|| contexts.entry(handle).or_default().clone());
            _ = CURRENT.try_with(|current| current.replace(context));
        }
    }
}
