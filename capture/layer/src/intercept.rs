//! Where every call enters, and where a fault of the layer's own stops.

use crate::device::Device;
use crate::recording::CommandBuffer;
use crate::threads::Presence;
use crate::timing::own_time;
use crate::{calls, instance, link, stacks};
use ash::vk;
use framelight_link::Place;
use framelight_schema::{Call, Command, Entry, FlatCall, Function, Interceptor, Scope};
use std::cell::Cell;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Set when no launcher listens, or after a fault. Calls then pass through, for good.
static IS_STANDING_DOWN: AtomicBool = AtomicBool::new(false);

pub fn stand_down() {
    IS_STANDING_DOWN.store(true, Relaxed);
}

#[inline]
pub fn is_active() -> bool {
    !IS_STANDING_DOWN.load(Relaxed)
}

/// Runs the layer's own work, and stands down if it panics.
#[inline]
pub fn guard<T>(work: impl FnOnce() -> T) -> Option<T> {
    let outcome = catch_unwind(AssertUnwindSafe(work));
    if let Err(panic) = &outcome {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        stand_down();
        link::notice(format!(
            "Framelight stopped recording after a fault of its own ({}). The program runs on; relaunch it to capture.",
            text.unwrap_or("unknown")
        ));
    }
    outcome.ok()
}

/// A call on its way from the program to the next layer. It goes on exactly once: if a handler neither forwards
/// nor answers it, it is forwarded as it came.
pub struct Intercepted<'a> {
    pub call: Call<'a>,
    pub start: Instant,
    next: Option<Function>,
    result: Cell<Option<u64>>,
    in_driver: Cell<(Instant, Instant)>,
}

impl<'a> Intercepted<'a> {
    /// # Safety
    /// The call is valid, and `next` is the next layer's function for it.
    pub unsafe fn new(call: Call<'a>, next: Option<Function>) -> Self {
        let start = Instant::now();
        Self { call, start, next, result: Cell::new(None), in_driver: Cell::new((start, start)) }
    }

    /// Returns whether the call succeeded.
    pub fn forward(&self) -> bool {
        // SAFETY: these are the program's own arguments.
        unsafe { self.forward_with(self.call.slots()) }
    }

    /// # Safety
    /// The arguments are valid for the call's command.
    pub unsafe fn forward_with(&self, arguments: &[u64]) -> bool {
        if self.result.get().is_none() {
            // SAFETY: passed on to the caller.
            let invoke = || self.next.map_or(0, |next| unsafe { self.call.command().invoke(next, arguments) });
            let presence = Presence::current();
            presence.move_to(Place::Driver);
            let (result, span) = own_time::outside(invoke);
            presence.move_to(Place::Layer);
            self.result.set(Some(result));
            self.in_driver.set((span.start, span.end));
        }
        self.result() == vk::Result::SUCCESS
    }

    /// For a call that failed and left nothing behind.
    pub fn forward_again(&self) {
        self.result.set(None);
        self.forward();
    }

    /// Answers the program without calling on.
    pub fn answer(&self, result: vk::Result) {
        self.result.set(Some(u64::from(result.as_raw() as u32)));
    }

    /// Success, for a call that has not gone on yet or has no result.
    pub fn result(&self) -> vk::Result {
        let result = self.result.get().filter(|_| self.call.command().returns_result());
        vk::Result::from_raw(result.unwrap_or(0) as i32)
    }

    /// What a call that has gone on returned, if that is not a `VkResult`.
    pub fn returned(&self) -> u64 {
        self.result.get().unwrap_or(0)
    }

    pub fn driver_time(&self) -> Duration {
        self.in_driver().end - self.in_driver().start
    }

    pub fn in_driver(&self) -> Range<Instant> {
        let (start, end) = self.in_driver.get();
        start..end
    }

    /// Runs a handler, and returns the call's result whatever becomes of it.
    pub fn handle(self, handler: impl FnOnce(&Self)) -> u64 {
        guard(|| handler(&self));
        self.forward();
        self.result.get().unwrap_or(0)
    }
}

const DEVICE_LOST: i32 = vk::Result::ERROR_DEVICE_LOST.as_raw();

pub struct Layer;

impl Interceptor for Layer {
    /// Nothing here can panic.
    #[inline(always)]
    unsafe fn intercept_flat<const N: usize>(flat: FlatCall<N>, forward: impl FnOnce(Function) -> u64) -> Option<u64> {
        let (handle, entry) = (flat.command_buffer(), flat.entry);
        // SAFETY: the call is the program's, so its command buffer is live and this thread's.
        let (recorder, next, presence) = unsafe { CommandBuffer::plain_recorder(handle, entry, flat.command) }?;
        presence.begin(entry, 0);
        recorder.record_flat(flat);
        presence.move_to(Place::Driver);
        let result = forward(next);
        presence.move_to(Place::Program);
        Some(result)
    }

    #[inline(never)]
    unsafe fn intercept(entry: Entry, arguments: &[u64]) -> u64 {
        // SAFETY: the call is the program's, so its arguments are valid and its first one is live.
        unsafe {
            let command = entry.command();
            if command.scope() == Scope::CommandBuffer
                && is_active()
                && let Some(buffer) = CommandBuffer::of(arguments[0])
            {
                let (call, stack) = (Call::from_program(entry, arguments), stacks::take());
                let presence = Presence::enter(entry, stack);
                guard(|| buffer.record(call, stack));
                let result = match &buffer.device.watch {
                    Some(watch) => buffer.forward_watched(watch, call, stack),
                    None => {
                        presence.move_to(Place::Driver);
                        buffer.device.next(entry).map_or(0, |next| command.invoke(next, arguments))
                    }
                };
                presence.move_to(Place::Program);
                return result;
            }
            if command.scope() == Scope::CommandBuffer && !is_active() {
                let next = Device::of(arguments[0]).and_then(|device| device.next(entry));
                return next.map_or(0, |next| command.invoke(next, arguments));
            }
            Presence::enter(entry, stacks::take_for_host_call());
            let result = intercept_host_call(entry, arguments);
            Presence::current().move_to(Place::Program);
            result
        }
    }
}

/// # Safety
/// As for [`Interceptor::intercept`].
#[inline(never)]
unsafe fn intercept_host_call(entry: Entry, arguments: &[u64]) -> u64 {
    let command = entry.command();
    // SAFETY: passed on to the caller. A null allocator is valid, as both creation and destruction get one.
    unsafe {
        if matches!(command.scope(), Scope::Global | Scope::Instance | Scope::PhysicalDevice) {
            return instance::intercept(Call::from_program(entry, arguments));
        }
        let Some(device) = Device::of(arguments[0]) else { return 0 };
        let mut own_arguments = [0; 4];
        let arguments = if may_outlive_its_allocator(command) {
            own_arguments[..arguments.len()].copy_from_slice(arguments);
            own_arguments[2] = 0;
            &own_arguments[..arguments.len()]
        } else {
            arguments
        };
        let intercepted = Intercepted::new(Call::from_program(entry, arguments), device.next(entry));
        // Destroying the device takes it out of the map.
        let device = (command == Command::vkDestroyDevice).then(|| device.share()).flatten().ok_or(device);
        let device = device.as_deref().unwrap_or_else(|device| device);
        own_time::enter(intercepted.start);
        crate::gl::note_use_of(device);
        let watch = device.watch.as_ref().filter(|_| is_active() && !device.is_inherited());
        let result = intercepted.handle(|intercepted| {
            watch.into_iter().for_each(|watch| watch.log_stack(stacks::of_host_call()));
            calls::handle(device, intercepted);
        });
        if let Some(watch) = watch.filter(|_| command.returns_result() && result as i32 == DEVICE_LOST) {
            guard(|| watch.report_loss(device, entry.name()));
        }
        device.own_time.collect(command.scope() == Scope::Queue);
        result
    }
}

/// Objects whose destruction a keyframe may put off, until the program's callbacks are gone. The allocator is the
/// third argument of each.
fn may_outlive_its_allocator(command: Command) -> bool {
    use Command::*;
    matches!(
        command,
        vkCreateBuffer | vkDestroyBuffer | vkCreateImage | vkDestroyImage | vkAllocateMemory | vkFreeMemory
    )
}
