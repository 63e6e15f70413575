//! Commands: their names, receiving them from a program, and making them.

use crate::FlatCall;
pub use crate::generated::commands::Command;
use crate::generated::commands::{COMMANDS, ENTRIES};
use crate::tables::Record;

/// A Vulkan function of any signature, as `vkGetDeviceProcAddr` returns it.
pub type Function = unsafe extern "system" fn();

/// The type of a command's first argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Global,
    Instance,
    PhysicalDevice,
    Device,
    Queue,
    CommandBuffer,
}

pub(crate) struct Definition {
    scope: Scope,
    is_action: bool,
    sets_state: bool,
    returns_result: bool,
    invoke: unsafe fn(Function, &[u64]) -> u64,
    arguments: Record,
}

pub(crate) const fn command(
    scope: Scope,
    is_action: bool,
    sets_state: bool,
    returns_result: bool,
    invoke: unsafe fn(Function, &[u64]) -> u64,
    arguments: Record,
) -> Definition {
    Definition { scope, is_action, sets_state, returns_result, invoke, arguments }
}

impl Command {
    #[inline]
    const fn definition(self) -> &'static Definition {
        &COMMANDS[self as usize]
    }

    #[inline]
    pub(crate) const fn record(self) -> &'static Record {
        &self.definition().arguments
    }

    #[inline]
    pub const fn scope(self) -> Scope {
        self.definition().scope
    }

    /// Whether vk.xml calls it an action: a draw, a copy, the start of a pass and so on.
    pub fn is_action(self) -> bool {
        self.definition().is_action
    }

    /// Whether vk.xml says that it changes a command buffer's state.
    pub fn sets_state(self) -> bool {
        self.definition().sets_state
    }

    pub fn returns_result(self) -> bool {
        self.definition().returns_result
    }

    /// Its core name, then its aliases.
    pub fn entries(self) -> impl Iterator<Item = Entry> {
        let aliases = Entry::all().filter(move |entry| entry.command() == self && entry.name() != self.as_str());
        Entry::from_name(self.as_str()).into_iter().chain(aliases)
    }

    /// Calls `function` with one slot for each argument, and returns its result in a slot.
    ///
    /// # Safety
    /// `function` implements this command, and the arguments are valid for it.
    #[inline]
    pub unsafe fn invoke(self, function: Function, arguments: &[u64]) -> u64 {
        // SAFETY: the table holds this command's signature; the caller vouches for the rest.
        unsafe { (self.definition().invoke)(function, arguments) }
    }
}

/// One name of a command: `vkCmdBeginRendering` and `vkCmdBeginRenderingKHR` are two entries of one [`Command`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Entry(pub(crate) u16);

impl Entry {
    pub const COUNT: usize = ENTRIES.len();

    pub fn all() -> impl Iterator<Item = Self> {
        (0..Self::COUNT as u16).map(Self)
    }

    pub fn from_name(name: &str) -> Option<Self> {
        ENTRIES.binary_search_by_key(&name, |(name, _)| name).ok().map(|index| Self(index as u16))
    }

    /// A number below [`Self::COUNT`].
    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }

    pub fn name(self) -> &'static str {
        ENTRIES[self.index()].0
    }

    #[inline]
    pub const fn command(self) -> Command {
        ENTRIES[self.0 as usize].1
    }
}

/// Receives every call made through an [`entry_point`].
pub trait Interceptor {
    /// Returns the call's result in a slot.
    ///
    /// # Safety
    /// `arguments` holds one slot for each argument of a valid call to `entry`.
    unsafe fn intercept(entry: Entry, arguments: &[u64]) -> u64;

    /// Is offered a simple command first, in line in its entry point. `forward` makes the same call to another
    /// function. With `None`, the call goes to [`Self::intercept`].
    ///
    /// # Safety
    /// The call is valid, and `forward` is given only a function that implements its command.
    unsafe fn intercept_flat<const N: usize>(call: FlatCall<N>, forward: impl FnOnce(Function) -> u64) -> Option<u64>;
}

/// A function with the entry's C signature that hands its calls to `I`.
pub fn entry_point<I: Interceptor>(entry: Entry) -> Function {
    // SAFETY: the address is a function's, and Vulkan's callers cast it back to the entry's signature.
    unsafe { std::mem::transmute(crate::generated::signatures::entry_point::<I>(entry)) }
}

/// An argument or a result, held in the low bytes of a `u64`.
pub(crate) trait Slot {
    fn to_slot(self) -> u64;
    fn from_slot(slot: u64) -> Self;
}

macro_rules! integer_slots {
    ($($integer:ty),*) => {$(
        impl Slot for $integer {
            #[inline]
            fn to_slot(self) -> u64 {
                self.into()
            }
            #[inline]
            fn from_slot(slot: u64) -> Self {
                slot as Self
            }
        }
    )*};
}
integer_slots!(u16, u32, u64);

impl Slot for f32 {
    #[inline]
    fn to_slot(self) -> u64 {
        self.to_bits().into()
    }
    #[inline]
    fn from_slot(slot: u64) -> Self {
        Self::from_bits(slot as u32)
    }
}

impl Slot for () {
    #[inline]
    fn to_slot(self) -> u64 {
        0
    }
    #[inline]
    fn from_slot(_: u64) {}
}
