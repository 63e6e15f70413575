//! Tells the launcher each thread's last call, and whose code it is in.

use crate::os::{self, PerProcess};
use crate::{intercept, link};
use framelight_link::{FromProgram, Place, Row, ThreadTable};
use framelight_schema::Entry;
use framelight_state::stacks::StackId;
use std::cell::Cell;
use std::sync::OnceLock;

static TABLE: PerProcess<OnceLock<Option<ThreadTable>>> = PerProcess::new();

thread_local! {
    /// With one more than the generation that it was claimed in.
    static ROW: Cell<(u32, Option<Row<'static>>)> = const { Cell::new((0, None)) };
    static RELEASE: ReleaseOnDrop = const { ReleaseOnDrop };
}

struct ReleaseOnDrop;

impl Drop for ReleaseOnDrop {
    fn drop(&mut self) {
        // The first thread's locals are dropped in `exit`, whose handlers may still crash in a call.
        if os::thread_id() != std::process::id() {
            Presence::current().0.into_iter().for_each(Row::release);
            ROW.set((os::generation() + 1, None));
        }
    }
}

/// Makes this process's table, unless it has one.
pub fn share() {
    extern "C" fn note_exit() {
        // An exit from a handler of faults is a crash, and not the program's choice.
        if !os::is_handling_a_fault() {
            TABLE.get().get().into_iter().flatten().for_each(ThreadTable::note_exit);
        }
    }
    TABLE.get().get_or_init(|| {
        let (table, descriptor) = ThreadTable::create().ok()?;
        link::send_with(FromProgram::Threads, descriptor);
        os::at_exit(note_exit);
        Some(table)
    });
}

/// This thread's row, if it has one.
#[derive(Clone, Copy)]
pub struct Presence(Option<Row<'static>>);

impl Presence {
    #[inline]
    pub fn current() -> Self {
        Self::if_entered().unwrap_or(Self(None))
    }

    #[inline]
    pub fn enter(entry: Entry, stack: StackId) -> Self {
        let presence = Self::if_entered().unwrap_or_else(|| Self(intercept::guard(claim).flatten()));
        presence.begin(entry, stack);
        presence
    }

    /// `None` until this thread has been through [`Self::enter`].
    #[inline]
    pub fn if_entered() -> Option<Self> {
        let (claimed_in, row) = ROW.get();
        (claimed_in == os::generation() + 1).then_some(Self(row))
    }

    #[inline]
    pub fn begin(self, entry: Entry, stack: StackId) {
        self.0.into_iter().for_each(|row| row.enter(entry.index(), stack));
    }

    /// Enters a call that is under way, unless the thread is in it already.
    pub fn enter_late(entry: Entry) {
        if Self::current().0.is_none() {
            Self::enter(entry, StackId::default());
        }
    }

    #[inline]
    pub fn move_to(self, place: Place) {
        self.0.into_iter().for_each(|row| row.move_to(place));
    }
}

#[cold]
fn claim() -> Option<Row<'static>> {
    let (table, id) = (TABLE.get().get()?.as_ref(), os::thread_id());
    let can_release = RELEASE.try_with(|_| ()).is_ok();
    let row = table.filter(|_| can_release).and_then(|table| table.claim(id, &os::thread_name(id).unwrap_or_default()));
    ROW.set((os::generation() + 1, row));
    row
}
