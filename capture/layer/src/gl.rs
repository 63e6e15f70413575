//! Ties each Vulkan call to the OpenGL call that this thread is in, and puts GL calls in the journal.

use crate::device::Device;
use crate::intercept::is_active;
use crate::os::{self, PerProcess};
use crate::record::Action;
use crate::stacks;
use crate::track::Object;
use framelight_gl::{Described, Host, Namer};
use framelight_schema::Handle;
use framelight_state::gl::Kind;
use framelight_state::stacks::StackId;
use parking_lot::Mutex;
use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Instant;

/// Until a GL call has come, a Vulkan call need not look for one.
static IS_IN_USE: AtomicBool = AtomicBool::new(false);
/// The one that Zink last used.
static DEVICE: PerProcess<Mutex<Weak<Device>>> = PerProcess::new();

thread_local!(static CURRENT: RefCell<Option<Current>> = const { RefCell::new(None) });

/// One GL call.
pub struct Cause {
    pub name: &'static str,
    pub kind: Kind,
    pub thread: u32,
    pub stack: StackId,
    /// Set as it returns, which may be after the frame that it ends.
    pub described: OnceLock<Described>,
}

struct Current {
    /// Only while a journal is kept.
    cause: Option<(Arc<Cause>, Arc<Device>)>,
    stack: StackId,
    /// The first buffer and the first image that it has made.
    made: [Weak<Object>; 2],
}

impl Cause {
    /// A guess, as it is counted before it is described.
    pub fn size(&self) -> usize {
        if matches!(self.kind, Kind::Draw | Kind::Dispatch | Kind::Clear) { 8 << 10 } else { 1 << 9 }
    }
}

#[inline]
fn with_current<T>(act: impl FnOnce(&mut Current) -> Option<T>) -> Option<T> {
    let act = |current: &RefCell<Option<Current>>| act(current.try_borrow_mut().ok()?.as_mut()?);
    IS_IN_USE.load(Relaxed).then(|| CURRENT.try_with(act).ok()).flatten().flatten()
}

#[inline]
pub fn is_in_use() -> bool {
    IS_IN_USE.load(Relaxed)
}

pub fn start() {
    framelight_gl::set_host(&Recorder);
}

#[inline]
pub fn cause() -> Option<Arc<Cause>> {
    with_current(|current| current.cause.as_ref().map(|(cause, _)| cause.clone()))
}

/// That of the GL call, which says more than one through the driver.
#[inline]
pub fn stack() -> Option<StackId> {
    with_current(|current| Some(current.stack))
}

pub fn note_use_of(device: &Device) {
    with_current(|_| device.share().map(|device| *DEVICE.get().lock() = Arc::downgrade(&device)));
}

pub fn note_creation(object: &Arc<Object>) {
    let place = [Handle::Buffer, Handle::Image].iter().position(|kind| *kind == object.kind);
    with_current(|current| {
        let first = current.made.get_mut(place?).filter(|first| first.strong_count() == 0)?;
        *first = Arc::downgrade(object);
        Some(())
    });
}

struct Recorder;

impl Host for Recorder {
    fn enter(&self, name: &'static str, kind: Kind) -> bool {
        if !is_active() {
            return false;
        }
        if !IS_IN_USE.load(Relaxed) {
            IS_IN_USE.store(true, Relaxed);
        }
        let (stack, device) = (stacks::take(), DEVICE.get().lock().upgrade());
        let cause = device.and_then(|device| {
            let mut state = device.state.lock();
            let journal = state.journal.as_mut()?;
            let cause = Arc::new(Cause { name, kind, thread: os::thread_id(), stack, described: OnceLock::new() });
            journal.add_now(Action::Gl(cause.clone()));
            drop(state);
            Some((cause, device))
        });
        let is_wanted = cause.is_some();
        _ = CURRENT.try_with(|current| current.replace(Some(Current { cause, stack, made: Default::default() })));
        is_wanted
    }

    fn namer(&self, is_image: bool) -> Option<Namer> {
        let made = with_current(|current| Some(current.made[usize::from(is_image)].clone()))?;
        made.upgrade()?;
        Some(Box::new(move |name| _ = made.upgrade().map(|object| *object.name.lock() = Some(name))))
    }

    fn leave(&self, describe: &mut dyn FnMut() -> Option<Described>) {
        if let Some((cause, device)) = with_current(|current| current.cause.clone()) {
            let start = Instant::now();
            describe().into_iter().for_each(|described| _ = cause.described.set(described));
            device.own_time.add(cause.thread, start.elapsed().as_nanos() as u64);
        }
        _ = CURRENT.try_with(RefCell::take);
    }
}
