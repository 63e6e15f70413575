//! Arenas that the journal has let go of, kept for the command buffer that filled them. Fresh memory costs a page
//! fault for every fifty commands, which is more than recording them does.

use crate::held::Held;
use crate::os::PerProcess;
use framelight_schema::Calls;
use framelight_state::Id;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

/// The allocator reuses smaller ones well enough.
const SMALLEST: usize = 64 << 10;

type Spare = (Calls, Held);

/// Only the command buffers that have asked are listed.
static SPARES: PerProcess<Mutex<FxHashMap<Id, Vec<Spare>>>> = PerProcess::new();

/// An arena in place of one that is still in use.
pub fn take(command_buffer: Id, in_use: &Calls) -> Option<Calls> {
    let spare = (in_use.capacity() >= SMALLEST).then(|| SPARES.get().lock().entry(command_buffer).or_default().pop());
    spare.flatten().map(|(calls, _)| calls)
}

pub fn give(command_buffer: Id, calls: Calls) {
    if calls.capacity() >= SMALLEST
        && let Some(spares) = SPARES.get().lock().get_mut(&command_buffer)
    {
        let held = Held::new(calls.capacity() as u64);
        spares.push((calls, held));
    }
}

pub fn release_those_of(command_buffer: Id) {
    SPARES.get().lock().remove(&command_buffer);
}

pub fn release() {
    SPARES.get().lock().clear();
}
