//! What a program asks for itself, through `framelight.h`, the crate `framelight-api` or RenderDoc's API.
//!
//! These calls come from any thread and at any time, also before Vulkan has started, and name no device. Those that
//! reach the devices take turns, with a lock that comes before all others.

pub mod files;
mod native;
pub mod notes;
mod renderdoc;
pub mod wishes;

use crate::device::Device;
use crate::intercept::{guard, is_active};
use crate::os::PerProcess;
use crate::record::Receipt;
use crate::timing::{self, own_time};
use crate::track::State;
use crate::{link, record};
use framelight_link::{DISABLE_VARIABLE, ENABLE_VARIABLE, FromProgram, Reason};
use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

/// A debug callback may call in from within the layer, where its own thread holds a lock.
const PATIENCE: Duration = Duration::from_secs(5);

static PROGRAM: PerProcess<Mutex<Program>> = PerProcess::new();

#[derive(Default)]
struct Program {
    devices: Vec<Weak<Device>>,
    /// The capture that it has started and not yet ended.
    open: Option<Arc<Receipt>>,
    /// Notes from before this went with the capture before.
    last_end_ns: u64,
}

impl Program {
    fn on_each_device<T>(&self, mut work: impl FnMut(&mut State) -> T) -> Vec<T> {
        let devices = self.devices.iter().filter_map(Weak::upgrade);
        let on_device = |device: Arc<Device>| {
            let mut state = device.state.try_lock_for(PATIENCE).filter(|state| !state.frames.is_over)?;
            own_time::enter(Instant::now());
            let result = work(&mut state);
            device.own_time.collect(true);
            own_time::forget();
            Some(result)
        };
        devices.filter_map(on_device).collect()
    }
}

/// As the Vulkan loader decides whether to load the layer.
fn is_switched_on() -> bool {
    std::env::var_os(ENABLE_VARIABLE).is_some_and(|value| value == "1") && std::env::var_os(DISABLE_VARIABLE).is_none()
}

/// Runs a call of the program's, unless the layer has stood down.
fn answer<T: Default>(work: impl FnOnce() -> T) -> T {
    is_active().then(|| guard(work)).flatten().unwrap_or_default()
}

fn with_program<T: Default>(work: impl FnOnce(&mut Program) -> T) -> T {
    answer(|| PROGRAM.get().try_lock_for(PATIENCE).map(|mut program| work(&mut program)).unwrap_or_default())
}

/// For a call that divides the program's work at this point, which OpenGL may not have submitted yet.
fn at_this_point<T: Default>(work: impl FnOnce(&mut Program) -> T) -> T {
    answer(framelight_gl::finish_work);
    with_program(work)
}

/// A new device joins the capture that is open.
pub fn add_device(device: &Arc<Device>) {
    let mut program = PROGRAM.get().lock();
    program.devices.retain(|other| other.strong_count() > 0);
    program.devices.push(Arc::downgrade(device));
    notes::end_preamble();
    if let Some(receipt) = &program.open {
        device.state.lock().open_bracket(receipt.clone(), program.last_end_ns);
    }
}

fn is_present() -> bool {
    answer(|| link::connect().is_some())
}

fn start_capture() -> bool {
    is_present()
        && at_this_point(|program| {
            if program.open.is_some() {
                return false;
            }
            let receipt = Arc::new(Receipt::new(timing::now()));
            program.on_each_device(|state| state.open_bracket(receipt.clone(), program.last_end_ns));
            program.open = Some(receipt);
            notes::end_preamble();
            true
        })
}

fn end_capture() -> bool {
    static HAS_TOLD: AtomicBool = AtomicBool::new(false);
    at_this_point(|program| {
        let Some(receipt) = program.open.take() else { return false };
        program.on_each_device(State::close_bracket);
        program.last_end_ns = timing::now();
        if !receipt.is_kept() && !HAS_TOLD.swap(true, Relaxed) {
            link::notice(
                "The program started and ended a capture with no submit or present between, so there is nothing \
                 to save. End it after the work has been submitted.",
            );
        }
        receipt.is_kept()
    })
}

fn discard_capture() -> bool {
    with_program(|program| {
        let was_open = program.open.take().is_some();
        if was_open {
            program.on_each_device(State::discard_bracket);
            program.last_end_ns = timing::now();
        }
        was_open
    })
}

fn is_capturing() -> bool {
    with_program(|program| {
        program.open.is_some() || program.on_each_device(|state| state.is_capturing()).contains(&true)
    })
}

fn capture_frames(frame_count: u32) {
    if frame_count > 0 && is_present() {
        link::request(link::Request { reason: Reason::Program, frame_count });
        link::send(FromProgram::Asked);
    }
}

fn capture_past() -> bool {
    static HAS_TOLD: AtomicBool = AtomicBool::new(false);
    let is_kept = at_this_point(|program| program.on_each_device(State::capture_the_past).contains(&true));
    if !is_kept && is_active() && !HAS_TOLD.swap(true, Relaxed) {
        link::notice(
            "The program asked for the frames just past, and none had been kept. Launch it with --keep-last, or \
             have it call keep_last some frames before.",
        );
    }
    is_kept
}

fn mark_frame_end() {
    at_this_point(|program| {
        let is_first = !record::follow_marks();
        // Of several devices, those that have drawn, or else the one that has got furthest.
        let has_drawn = |state: &State| state.frames.draws + state.frames.dispatches > 0;
        let all = program.on_each_device(|state| (has_drawn(state), state.frames.number));
        let furthest = all.into_iter().max().filter(|(has_drawn, _)| !has_drawn && !is_first).map(|(_, frame)| frame);
        program.on_each_device(|state| {
            if state.frames.follows_marks() && (has_drawn(state) || furthest == Some(state.frames.number)) {
                state.end_frame_at_mark();
            }
        });
    });
}
