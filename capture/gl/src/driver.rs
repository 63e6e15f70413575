//! The driver's own functions, and the questions that are put to it.

use crate::exports::{self, COUNT};
use crate::os;
use crate::tables::{Function, name_of, value_of};
use framelight_state::gl::Value;
use std::ffi::{CStr, CString};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static REAL: [AtomicUsize; COUNT] = [const { AtomicUsize::new(0) }; _];

pub fn index_of(name: &CStr) -> Option<usize> {
    let name = name.to_bytes();
    (name.starts_with(b"gl") || name.starts_with(b"egl")).then(|| Function::find(name)).flatten()
}

pub fn is_own(index: usize, address: usize) -> bool {
    address == exports::address_of(index)
}

/// What to give a program that has looked a function up and would have got `real`.
pub fn stand_in_for(index: usize, real: usize) -> usize {
    if real == 0 || is_own(index, real) {
        return real;
    }
    REAL[index].store(real, Relaxed);
    exports::address_of(index)
}

#[inline]
pub fn real(index: usize) -> Option<usize> {
    Some(REAL[index].load(Relaxed)).filter(|address| *address != 0).or_else(|| look_up(index))
}

#[cold]
fn look_up(index: usize) -> Option<usize> {
    let name = CString::new(Function::at(index).name).ok()?;
    let ask = |finder: &CStr| {
        // SAFETY: each finder takes a C string.
        let address = unsafe { exports::call_with_integers(os::find_function(finder)?, &[name.as_ptr() as u64]) };
        Some(address as usize).filter(|address| *address != 0 && !is_own(index, *address))
    };
    let address =
        os::find_function(&name).or_else(|| ask(c"glXGetProcAddressARB")).or_else(|| ask(c"eglGetProcAddress"))?;
    REAL[index].store(address, Relaxed);
    Some(address)
}

/// The context that is current on this thread, outside `glBegin`. A question must be one that its version allows, as
/// the program's debug callback would hear of an error.
pub struct Driver(());

impl Driver {
    /// # Safety
    /// A context is current, and stays so while this is used.
    pub unsafe fn current() -> Self {
        Self(())
    }

    /// # Safety
    /// The function takes only integers and pointers, and each pointer has room for what it writes.
    unsafe fn call(&self, function: &str, arguments: &[u64]) -> u64 {
        let address = Function::find(function.as_bytes()).and_then(real);
        // SAFETY: passed on to the caller.
        address.map_or(0, |address| unsafe { exports::call_with_integers(address, arguments) })
    }

    /// For a function that takes no pointer.
    pub fn run(&self, function: &str, arguments: &[u64]) -> u32 {
        // SAFETY: so nothing is written.
        unsafe { self.call(function, arguments) as u32 }
    }

    /// For a function whose last argument takes an answer of at most a matrix of doubles.
    pub fn ask<T: Copy + Default>(&self, function: &str, arguments: &[u64]) -> [T; 32] {
        let mut answer = [T::default(); 32];
        // SAFETY: so there is room.
        unsafe { self.call(function, &[arguments, &[answer.as_mut_ptr() as u64]].concat()) };
        answer
    }

    /// For a function that takes a name such as `GL_LINK_STATUS` after these arguments.
    pub fn property(&self, function: &str, arguments: &[u64], name: &str) -> u32 {
        self.ask(function, &[arguments, &[value_of(name)]].concat())[0]
    }

    pub fn integer(&self, name: &str) -> u32 {
        self.property("glGetIntegerv", &[], name)
    }

    pub fn is_enabled(&self, name: &str) -> bool {
        self.run("glIsEnabled", &[value_of(name)]) as u8 != 0
    }

    pub fn string(&self, name: &str) -> String {
        // SAFETY: it returns null or a C string.
        let text = unsafe {
            (self.call("glGetString", &[value_of(name)]) as *const std::ffi::c_char)
                .as_ref()
                .map(|it| CStr::from_ptr(it))
        };
        text.map(|text| text.to_string_lossy().into_owned()).unwrap_or_default()
    }

    /// For a function that takes room for a text, and after `N` numbers that it writes, the text. The first of those is
    /// its length.
    pub fn text<const N: usize>(&self, function: &str, arguments: &[u64], room: usize) -> (String, [u32; N]) {
        let (mut bytes, mut numbers) = (vec![0u8; room + 1], [0u32; N]);
        let places = numbers.each_mut().map(|number| std::ptr::from_mut(number) as u64);
        // SAFETY: it is told how much room there is.
        unsafe {
            self.call(function, &[arguments, &[bytes.len() as u64], &places, &[bytes.as_mut_ptr() as u64]].concat())
        };
        bytes.truncate(numbers[0] as usize);
        (String::from_utf8_lossy(&bytes).into_owned(), numbers)
    }

    /// For a function that takes a program and a name.
    pub fn location(&self, function: &str, program: u32, name: &str) -> i32 {
        // SAFETY: it reads a C string.
        CString::new(name)
            .map_or(-1, |name| unsafe { self.call(function, &[program.into(), name.as_ptr() as u64]) as i32 })
    }

    pub fn attached_shaders(&self, program: u32) -> Vec<u32> {
        let mut shaders = vec![0; self.property("glGetProgramiv", &[program.into()], "GL_ATTACHED_SHADERS") as usize];
        // SAFETY: it is told how much room there is.
        unsafe {
            self.call("glGetAttachedShaders", &[program.into(), shaders.len() as u64, 0, shaders.as_mut_ptr() as u64])
        };
        shaders
    }

    /// One property of one of a program's resources.
    pub fn resource(&self, program: u32, interface: &str, index: u32, name: &str) -> u32 {
        let wanted = value_of(name) as u32;
        let arguments = [program.into(), value_of(interface), index.into(), 1, (&raw const wanted) as u64, 1, 0];
        self.ask("glGetProgramResourceiv", &arguments)[0]
    }
}

pub fn enumerant(value: u32) -> Value {
    Value::Enum(name_of("", value))
}
