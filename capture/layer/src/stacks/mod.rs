//! The CPU stack of each call. A stack is unwound by the ELF tables, stored once, and known by its number from then on.

mod images;

use crate::intercept::guard;
use crate::os::{self, PerProcess, StackReader};
use framehop::{CacheNative, FrameAddress, MayAllocateDuringUnwind, Unwinder as _};
use framelight_state::stacks::{DEEPEST, End, Module, Stack, StackId, Table};
use images::Images;
use parking_lot::{Mutex, MutexGuard};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A program that keeps coming up with new stacks, as by deep and varied recursion, must not fill the memory.
const MOST_STACKS: usize = 1 << 18;

static ARE_ON: AtomicBool = AtomicBool::new(false);
static KNOWN: PerProcess<Mutex<Known>> = PerProcess::new();

#[derive(Default)]
pub struct Known {
    pub table: Table,
    ids: FxHashMap<Stack, StackId>,
    modules: FxHashMap<Module, u32>,
    images: Option<Arc<Images>>,
}

/// What a thread keeps so that a stack that it has had before takes no lock of the layer's.
struct Local {
    generation: u32,
    images: Arc<Images>,
    cache: CacheNative<MayAllocateDuringUnwind>,
    thread_stack: Range<u64>,
    addresses: Vec<u64>,
    ids: FxHashMap<Box<[u64]>, StackId>,
}

thread_local! {
    static LOCAL: RefCell<Option<Box<Local>>> = const { RefCell::new(None) };
    static OF_HOST_CALL: Cell<StackId> = const { Cell::new(0) };
}

pub fn switch(are_on: bool) {
    ARE_ON.store(are_on, Relaxed);
}

#[inline]
pub fn are_on() -> bool {
    ARE_ON.load(Relaxed)
}

pub fn known() -> MutexGuard<'static, Known> {
    KNOWN.get().lock()
}

/// The stack of the call that is entering the layer, or 0 while stacks are off.
#[inline]
pub fn take() -> StackId {
    if are_on() { crate::gl::stack().or_else(|| guard(unwind).flatten()).unwrap_or(0) } else { 0 }
}

/// The same, kept for whatever records the call.
pub fn take_for_host_call() -> StackId {
    let stack = take();
    OF_HOST_CALL.set(stack);
    stack
}

pub fn of_host_call() -> StackId {
    OF_HOST_CALL.get()
}

#[inline(never)]
fn unwind() -> Option<StackId> {
    let with_local = |local: &RefCell<Option<Box<Local>>>| {
        let (mut local, changes) = (local.try_borrow_mut().ok()?, os::image_changes());
        local.take_if(|local| local.generation != os::generation());
        let local = local.get_or_insert_with(|| Box::new(Local::new(changes)));
        if local.images.changes != changes {
            local.images = Images::as_of(changes);
            local.ids.clear();
        }
        let end = local.walk();
        Some(local.ids.get(local.addresses.as_slice()).copied().unwrap_or_else(|| local.remember(end)))
    };
    // A thread's locals are gone by the time that `exit` runs the destructors of statics.
    LOCAL.try_with(with_local).unwrap_or_else(|_| with_local(&RefCell::new(None)))
}

impl Local {
    #[cold]
    fn new(changes: u64) -> Self {
        let (cache, addresses, ids) = Default::default();
        let (generation, images, thread_stack) = (os::generation(), Images::as_of(changes), os::thread_stack());
        Self { generation, images, cache, thread_stack, addresses, ids }
    }

    /// Fills in the return addresses beyond the layer's own.
    #[inline(never)]
    fn walk(&mut self) -> End {
        let (here, pointer, mut registers) = os::registers_here();
        // SAFETY: these are this function's and this thread's.
        let mut reader = unsafe { StackReader::new(pointer, &self.thread_stack) };
        let mut read = |address| reader.read(address).ok_or(());
        let mut frame = FrameAddress::from_instruction_pointer(here);
        self.addresses.clear();
        for _ in 0..2 * DEEPEST {
            let address = match self.images.unwinder.unwind_frame(frame, &mut registers, &mut self.cache, &mut read) {
                Ok(Some(address)) => address,
                Ok(None) if self.images.has_tables_for(frame.address()) => return End::Whole,
                Ok(None) | Err(_) => return End::Lost,
            };
            let Some(next) = FrameAddress::from_return_address(address) else { return End::Whole };
            if self.addresses.len() == DEEPEST {
                break;
            }
            if !self.addresses.is_empty() || !self.images.own.contains(&address) {
                self.addresses.push(address);
            }
            frame = next;
        }
        End::TooDeep
    }

    #[cold]
    fn remember(&mut self, end: End) -> StackId {
        let mut known = known();
        let frames = self.addresses.iter().map(|address| self.images.frame(*address, &mut known)).collect();
        let stack = Stack { frames, end };
        let id = match known.ids.get(&stack) {
            Some(id) => *id,
            None if known.table.stacks.len() == MOST_STACKS => return 0,
            None => {
                known.table.stacks.push(stack.clone());
                let id = known.table.stacks.len() as StackId;
                *known.ids.entry(stack).or_insert(id)
            }
        };
        self.ids.insert(self.addresses.as_slice().into(), id);
        id
    }
}
