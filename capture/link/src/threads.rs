//! Each thread's last Vulkan call, in shared memory, so that the launcher can read it while the program is stuck or
//! after it has died.

use crate::os::{Descriptor, SharedMemory};
use serde::{Deserialize, Serialize};
use std::io;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// The first row is the table's own. Threads beyond these are not listed.
const ROWS: usize = 512;
/// A cache line, so that threads do not slow each other.
const ROW_WORDS: usize = 8;
const SIZE: usize = ROWS * ROW_WORDS * 8;

const ID: usize = 0;
const CALL: usize = 1;
const PLACE: usize = 2;
const COUNT: usize = 3;
const NAME: [usize; 2] = [4, 5];

/// Whose code a thread is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Place {
    Program,
    Layer,
    Driver,
}

pub struct ThreadTable(SharedMemory);

/// One thread's part of the table, which only it writes.
#[derive(Clone, Copy)]
pub struct Row<'a>(&'a [AtomicU64; ROW_WORDS]);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Thread {
    /// The kernel's, as the process itself knows it.
    pub id: u32,
    /// As of its first call.
    pub name: String,
    /// The index of its last call's entry point in the schema.
    pub entry: usize,
    pub stack: u32,
    pub place: Place,
    pub calls: u64,
}

impl ThreadTable {
    pub fn create() -> io::Result<(Self, Descriptor)> {
        SharedMemory::create(c"framelight-threads", SIZE).map(|(memory, descriptor)| (Self(memory), descriptor))
    }

    pub fn open(descriptor: Descriptor) -> io::Result<Self> {
        SharedMemory::open(descriptor, SIZE).map(Self)
    }

    fn word(&self, row: usize, word: usize) -> &AtomicU64 {
        self.0.u64_at(row * ROW_WORDS + word)
    }

    pub fn claim(&self, id: u32, name: &str) -> Option<Row<'_>> {
        let row = (1..ROWS).find(|row| self.word(*row, ID).compare_exchange(0, id.into(), Acquire, Relaxed).is_ok())?;
        // A thread that has ended may have had it.
        for word in [CALL, PLACE, COUNT] {
            self.word(row, word).store(0, Relaxed);
        }
        let mut bytes = [[0; 8]; 2];
        bytes.as_flattened_mut().iter_mut().zip(name.bytes()).for_each(|(place, byte)| *place = byte);
        for (word, bytes) in NAME.into_iter().zip(bytes) {
            self.word(row, word).store(u64::from_le_bytes(bytes), Relaxed);
        }
        Some(Row(self.0.u64s_at(row * ROW_WORDS)))
    }

    /// The process has called `exit`.
    pub fn note_exit(&self) {
        self.word(0, 0).store(1, Relaxed);
    }

    pub fn has_called_exit(&self) -> bool {
        self.word(0, 0).load(Relaxed) != 0
    }

    pub fn threads(&self) -> Vec<Thread> {
        let thread = |row: usize| {
            let word = |word| self.word(row, word).load(Relaxed);
            let name = || NAME.map(|it| word(it).to_le_bytes()).concat();
            (word(ID) != 0).then(|| Thread {
                id: word(ID) as u32,
                name: String::from_utf8_lossy(&name()).trim_end_matches('\0').into(),
                entry: word(CALL) as u32 as usize,
                stack: (word(CALL) >> 32) as u32,
                place: [Place::Program, Place::Layer, Place::Driver][word(PLACE) as usize % 3],
                calls: word(COUNT),
            })
        };
        (1..ROWS).filter_map(thread).collect()
    }
}

impl Row<'_> {
    /// The thread is now in the layer.
    #[inline]
    pub fn enter(self, entry: usize, stack: u32) {
        self.0[CALL].store(u64::from(stack) << 32 | entry as u64, Relaxed);
        self.0[COUNT].store(self.0[COUNT].load(Relaxed).wrapping_add(1), Relaxed);
        self.move_to(Place::Layer);
    }

    #[inline]
    pub fn move_to(self, place: Place) {
        self.0[PLACE].store(place as u64, Relaxed);
    }

    pub fn release(self) {
        self.0[ID].store(0, Release);
    }
}

#[test]
fn another_mapping_sees_each_thread_until_it_ends() {
    let (table, descriptor) = ThreadTable::create().unwrap();
    let (first, second) = (table.claim(7, "render").unwrap(), table.claim(8, "a name that is too long").unwrap());
    first.enter(3, 0);
    second.enter(4, 9);
    second.move_to(Place::Driver);
    first.release();
    let name = "a name that is t".into();
    let expected = Thread { id: 8, name, entry: 4, stack: 9, place: Place::Driver, calls: 1 };
    assert_eq!(ThreadTable::open(descriptor).unwrap().threads(), [expected]);
}

#[test]
fn a_thread_inherits_nothing_with_the_row_of_one_that_ended() {
    let (table, _descriptor) = ThreadTable::create().unwrap();
    let ended = table.claim(7, "a long first name").unwrap();
    ended.enter(3, 5);
    ended.release();
    table.claim(8, "next").unwrap();
    let expected = Thread { id: 8, name: "next".into(), entry: 0, stack: 0, place: Place::Program, calls: 0 };
    assert_eq!(table.threads(), [expected]);
}
