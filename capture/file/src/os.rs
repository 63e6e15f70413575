//! Operating-system calls.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

/// Several threads may read one file at once.
pub fn read_exact_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(bytes, offset)
}
