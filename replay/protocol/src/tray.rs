//! A file in memory on which a worker leaves large bytes, as a pipe takes many turns and fresh pages for them.
//!
//! Its first byte says whether it is free. Only the client frees it: on opening it, and after taking what it holds.
//! While it is not free the bytes take the pipe, so neither side ever waits for the other.

use crate::os;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::RangeInclusive;

const FREE: u8 = 1;
/// Where the bytes start, at a page's edge.
const START: u64 = 4096;
/// Less is as quick by pipe, and more is not worth keeping the memory for.
const SIZES: RangeInclusive<usize> = 64 << 10..=128 << 20;

pub(crate) struct Tray(File);

impl Tray {
    /// For the worker. Also gives the number to [open](Self::open) it by.
    pub fn create() -> io::Result<(Self, i32)> {
        os::create_memory_file().map(|(file, number)| (Self(file), number))
    }

    pub fn open(worker: u32, number: i32) -> io::Result<Self> {
        let tray = Self(os::open_memory_file(worker, number)?);
        tray.at(0)?.write_all(&[FREE])?;
        Ok(tray)
    }

    /// Says whether it took them.
    pub fn put(&self, bytes: &[u8]) -> bool {
        let put = || {
            let mut state = [0];
            self.at(0)?.read_exact(&mut state)?;
            if state == [FREE] {
                self.at(START)?.write_all(bytes)?;
                self.at(0)?.write_all(&[0])?;
            }
            io::Result::Ok(state == [FREE])
        };
        SIZES.contains(&bytes.len()) && put().unwrap_or(false)
    }

    pub fn take(&self, length: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity((length as usize).min(*SIZES.end()));
        if self.at(START)?.take(length).read_to_end(&mut bytes)? as u64 != length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        self.at(0)?.write_all(&[FREE])?;
        Ok(bytes)
    }

    fn at(&self, offset: u64) -> io::Result<&File> {
        (&self.0).seek(SeekFrom::Start(offset)).map(|_| &self.0)
    }
}

#[test]
fn it_takes_bytes_only_while_the_client_has_left_it_free() {
    let [first, second] = [1, 2].map(|byte| vec![byte; 100_000 + usize::from(byte)]);
    let (workers, number) = Tray::create().unwrap();
    assert!(!workers.put(&first));
    let clients = Tray::open(std::process::id(), number).unwrap();
    assert_eq!([workers.put(&[3]), workers.put(&second), workers.put(&first)], [false, true, false]);
    assert!(clients.take(second.len() as u64).unwrap() == second);
    assert!(workers.put(&first));
    assert!(clients.take(first.len() as u64).unwrap() == first);
}
