//! Where every GL call enters.

use crate::arguments::{Arguments, text_at};
use crate::context::{Context, Progress, is_pbuffer};
use crate::driver::{self, Driver};
use crate::exports::{self, Shape};
use crate::os;
use crate::snapshot::Snapshot;
use crate::tables::{Function, name_of, value_of};
use framelight_state::gl::{self, DrawState, Kind, Program, Value};
use std::cell::Cell;
use std::ffi::CStr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

/// Gives a Vulkan object its name.
pub type Namer = Box<dyn Fn(String) + Send>;

/// The recorder. Between `enter` and `leave`, what this thread does in Vulkan is the GL call's doing.
pub trait Host: Sync {
    /// Returns whether the call is to be described.
    fn enter(&self, name: &'static str, kind: Kind) -> bool;
    /// For the first image, or the first buffer, that has been made since.
    fn namer(&self, is_image: bool) -> Option<Namer>;
    /// `describe` is the rest of the work, which is none of the program's.
    fn leave(&self, describe: &mut dyn FnMut() -> Option<Described>);
}

pub struct Described {
    /// With no frame, thread, stack, context or state.
    pub call: gl::Call,
    pub context: Option<gl::Context>,
    /// With the programs that it numbers.
    pub state: Option<(DrawState, Vec<Arc<Program>>)>,
}

static HOST: OnceLock<&dyn Host> = OnceLock::new();

// A call within a call is the driver's own, or comes from a debug callback.
thread_local!(static IS_INSIDE: Cell<bool> = const { Cell::new(false) });

pub fn set_host(host: &'static dyn Host) {
    _ = HOST.set(host);
}

/// Has the driver submit and run what this thread's context has gathered, if there is one that can be told to.
pub fn finish_work() {
    let context = Context::current().filter(|_| !IS_INSIDE.get());
    let can_finish = context.is_some_and(|context| !context.progress.lock().is_in_primitive);
    // It goes in as a call of the program's, so that the work which it brings about has a cause.
    if let Some(index) = driver::index_of(c"glFinish").filter(|_| can_finish) {
        // SAFETY: it takes no arguments, and a context is current.
        unsafe { exports::call_with_integers(exports::address_of(index), &[]) };
    }
}

fn guard<T>(work: impl FnOnce() -> T) -> Option<T> {
    os::keeping_errno(|| catch_unwind(AssertUnwindSafe(work)).ok())
}

/// # Safety
/// The slots are the program's arguments for the function at this index, and the shape is that function's.
#[inline(never)]
pub unsafe fn intercept(index: usize, slots: &[u64], shape: Shape) -> u64 {
    let Some(real) = driver::real(index) else { return 0 };
    // SAFETY: passed on to the caller.
    let forward = || unsafe { shape(real, slots) };
    let function = Function::at(index);
    if function.is_finder {
        let address = forward() as usize;
        // SAFETY: the driver has found the name, so it is a C string.
        let wanted = (address != 0).then(|| driver::index_of(unsafe { CStr::from_ptr(slots[0] as _) })).flatten();
        return wanted.map_or(address, |wanted| driver::stand_in_for(wanted, address)) as u64;
    }
    if IS_INSIDE.replace(true) {
        return forward();
    }
    let host = HOST.get().copied();
    let is_wanted = guard(|| host.is_some_and(|host| host.enter(function.name, function.kind))).unwrap_or(false);
    let mut call = Intercepted { function, slots, context: Context::current(), is_wanted, result: 0 };
    guard(|| call.prepare());
    call.result = forward();
    guard(|| call.follow(host));
    guard(|| host.into_iter().for_each(|host| host.leave(&mut || is_wanted.then(|| call.describe()))));
    guard(|| call.finish());
    IS_INSIDE.set(false);
    call.result
}

struct Intercepted<'a> {
    function: &'static Function,
    slots: &'a [u64],
    context: Option<Arc<Context>>,
    is_wanted: bool,
    result: u64,
}

impl Intercepted<'_> {
    /// If it can be asked anything now.
    fn driver(&self, progress: &Progress) -> Option<Driver> {
        // SAFETY: the progress is that of this thread's context, which only a function of windows can change.
        (!progress.is_in_primitive && !self.function.is_of_windows()).then(|| unsafe { Driver::current() })
    }

    /// An error from before is not this call's.
    fn prepare(&self) {
        let Some(mut progress) = self.context.as_ref().map(|context| context.progress.lock()) else { return };
        if let Some(driver) = self.driver(&progress).filter(|_| self.is_wanted && !progress.is_clean) {
            progress.take_error(&driver);
        }
        progress.is_clean = false;
    }

    /// Keeps what must be known whenever a capture begins.
    fn follow(&mut self, host: Option<&dyn Host>) {
        let (function, slots) = (self.function, self.slots);
        if function.is_of_windows() {
            self.submit_pbuffer_frame();
            return Context::follow(function, slots, self.result);
        }
        let Some(context) = &self.context else { return };
        let mut progress = context.progress.lock();
        match (function.core_name, slots) {
            ("glBegin", _) => progress.is_in_primitive = true,
            ("glEnd", _) => progress.is_in_primitive = false,
            ("glNewList", &[_, mode]) => progress.list_mode = Some(u64::from(mode as u32)),
            ("glEndList", _) => progress.list_mode = None,
            ("glGetError", _) if progress.held_error != 0 => {
                self.result = std::mem::take(&mut progress.held_error).into()
            }
            (_, &[.., length, name]) if function.kind == Kind::PushGroup => {
                progress.push_group(text_at(name, length as i32))
            }
            _ => {}
        }
        let Some(driver) = self.driver(&progress) else { return };
        drop(progress);
        if function.changes_objects {
            context.objects.lock().follow(&driver, function, slots, self.result);
        } else if let Some(namer) = function.makes_image.and_then(|is_image| host?.namer(is_image)) {
            context.objects.lock().adopt(&driver, function, slots, namer);
        }
    }

    /// EGL does nothing to swap a pbuffer, so the program's frames would all be gathered into one submit.
    fn submit_pbuffer_frame(&self) {
        let is_due =
            self.function.kind == Kind::Swap && self.function.argument(self.slots, "surface").is_some_and(is_pbuffer);
        if is_due && self.context.as_ref().is_some_and(|context| !context.progress.lock().is_in_primitive) {
            // SAFETY: a swap leaves the context current.
            unsafe { Driver::current() }.run("glFlush", &[]);
        }
    }

    fn describe(&self) -> Described {
        let (function, mut kind) = (self.function, self.function.kind);
        let (mut error, mut groups, mut state) = (0, Vec::new(), None);
        if let Some(context) = &self.context {
            let mut progress = context.progress.lock();
            groups = progress.groups.clone();
            if kind == Kind::Draw && progress.list_mode == Some(value_of("GL_COMPILE")) {
                kind = Kind::Compiled;
            }
            if let Some(driver) = self.driver(&progress) {
                error = progress.take_error(&driver);
                // What would change the state is not run while a list is open, but compiled into it.
                let is_work = matches!(kind, Kind::Draw | Kind::Dispatch | Kind::Clear) && progress.list_mode.is_none();
                let version = context.version(&driver);
                if is_work && version.has_fixed_function() {
                    // Mesa gathers the vertices of several calls into one draw, until something like this.
                    driver.run("glPushAttrib", &[0]);
                    if driver.run("glGetError", &[]) == 0 {
                        driver.run("glPopAttrib", &[]);
                    }
                }
                if is_work && version.has(30, 30) {
                    state =
                        Some(Snapshot { driver: &driver, version, objects: &mut context.objects.lock() }.take(kind));
                    driver.run("glGetError", &[]);
                }
            }
        }
        let objects = self.context.as_ref().map(|context| context.objects.lock());
        let arguments = Arguments { function, slots: self.slots, objects: objects.as_deref() };
        let result = match function.result.pointers {
            0 => arguments.value(&function.result, self.result),
            _ => Value::Pointer(self.result),
        };
        let call = gl::Call {
            name: function.name.into(),
            kind,
            arguments: arguments.fields(),
            result,
            error: (error != 0).then(|| name_of("", error)),
            groups,
            frame: None,
            thread: 0,
            stack: 0,
            context: None,
            state: None,
        };
        let context = self.context.as_ref().and_then(|it| it.known_version()).map(|it| it.facts.clone());
        Described { call, context, state }
    }

    /// A pop lies within its group.
    fn finish(&self) {
        if let Some(context) = self.context.as_ref().filter(|_| self.function.kind == Kind::PopGroup) {
            context.progress.lock().groups.pop();
        }
    }
}
