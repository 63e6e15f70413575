//! Files that a capture names, which may be anything.

use memmap2::Mmap;
use std::ffi::OsStr;
use std::fs::{self, File, Metadata, OpenOptions};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

const ELF_HEADER_SIZE: u64 = 64;

/// As [`framelight_state::stacks::Module::stamp`].
pub type Stamp = (u64, i128);

pub fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

pub fn stamp_of(file: &Metadata) -> Stamp {
    (file.size(), i128::from(file.mtime()) * 1_000_000_000 + i128::from(file.mtime_nsec()))
}

/// Maps a regular file that starts as ELF does. Opening a pipe or a device could block, or act on it.
pub fn map_elf(path: &Path) -> Option<(File, Mmap)> {
    fs::metadata(path).ok().filter(|file| file.is_file() && file.len() >= ELF_HEADER_SIZE)?;
    let mut file = OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path).ok()?;
    let mut magic = [0; 4];
    file.read_exact(&mut magic).ok().filter(|()| magic == *b"\x7fELF")?;
    // SAFETY: debug files have gigabytes, of which little is read. One that was written over is dropped before it is
    // read again, and a write during a read costs at worst the worker process.
    let map = unsafe { Mmap::map(&file) }.ok()?;
    Some((file, map))
}
