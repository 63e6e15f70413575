//! The exported functions. Each passes its arguments on as slots, with the way to call a function of its shape.

use crate::intercept::intercept;

/// Calls the function at an address.
pub type Shape = unsafe fn(usize, &[u64]) -> u64;

/// A narrow integer keeps whatever its register held above it.
trait Slot {
    fn to_slot(self) -> u64;
    fn from_slot(slot: u64) -> Self;
}

macro_rules! slots {
    ($($type:ty: $to:expr, $from:expr;)*) => {
        $(impl Slot for $type {
            fn to_slot(self) -> u64 {
                $to(self)
            }

            fn from_slot(slot: u64) -> Self {
                $from(slot)
            }
        })*
    };
}

slots! {
    u64: u64::from, u64::from;
    f32: |it: f32| it.to_bits().into(), |it: u64| f32::from_bits(it as u32);
    f64: f64::to_bits, f64::from_bits;
}

macro_rules! export {
    ($index:literal $name:ident $shape:ident($($parameter:ident: $type:ty),*)) => {
        #[unsafe(no_mangle)]
        #[allow(non_snake_case)]
        unsafe extern "C" fn $name($($parameter: $type),*) -> u64 {
            // SAFETY: the call is the program's, and the shape is that of the function.
            unsafe { intercept($index, &[$($parameter.to_slot()),*], $shape) }
        }
    };
}

macro_rules! shape {
    ($shape:ident($($parameter:ident: $type:ty),*)) => {
        unsafe fn $shape(address: usize, slots: &[u64]) -> u64 {
            let &[$($parameter),*] = slots else { return 0 };
            // SAFETY: the caller gives a function of this shape, and valid arguments. Its result is used only if it has one.
            unsafe {
                let function = std::mem::transmute::<usize, unsafe extern "C" fn($($type),*) -> u64>(address);
                function($(<$type>::from_slot($parameter)),*)
            }
        }
    };
}

struct Export(*const ());

// SAFETY: it is only the address of a function.
unsafe impl Sync for Export {}

include!(concat!(env!("OUT_DIR"), "/exports.rs"));

pub fn address_of(index: usize) -> usize {
    EXPORTS[index].0 as usize
}

/// # Safety
/// The function takes these integers and pointers, of which there are at most eight, and they are valid for it.
pub unsafe fn call_with_integers(address: usize, arguments: &[u64]) -> u64 {
    let mut slots = [0; 8];
    slots[..arguments.len()].copy_from_slice(arguments);
    // SAFETY: passed on to the caller. The calling convention lets a function ignore further arguments.
    unsafe { call_u64u64u64u64u64u64u64u64(address, &slots) }
}
