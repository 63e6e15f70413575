//! The parts of a file that the reader and the writer share.

use crate::{MAX_BLOB_SIZE, MAX_BLOBS, MAX_SECTION_SIZE, MAX_SECTIONS, Problem};
use serde::Serialize;
use std::borrow::Cow;

/// The high bit and the line ending show a transfer that treated the file as text.
pub const MAGIC: [u8; 8] = *b"\x89FLCAP\r\n";
pub const PREAMBLE_SIZE: u64 = 12;
pub const END_MAGIC: [u8; 8] = *b"FLCAPEND";
pub const TRAILER_SIZE: u64 = 16;
pub const HEADER_SIZE: usize = 32;

pub const BLOB: u8 = 1;
pub const SECTION: u8 = 2;
pub const INDEX: u8 = 3;

const STORED: u8 = 0;
const LZ4: u8 = 1;
/// Only for blobs, whose size has a limit: this codec expands almost without one.
const ZSTD: u8 = 2;
const ZSTD_LEVEL: i32 = 1;
/// No LZ4 block expands by more, so a forged size cannot make the reader allocate much beyond the file's own.
const LZ4_MAX_RATIO: u64 = 255;

/// Where each block starts.
#[derive(Debug, Default, Serialize)]
pub struct Index {
    pub sections: Vec<(String, u64)>,
    pub blobs: Vec<u64>,
}

impl Index {
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Problem> {
        let malformed = |_| Problem::Damaged("its index is malformed".into());
        let count = |list| postcard::from_bytes::<usize>(list).map_err(malformed);
        check_counts(count(bytes)?, 0)?;
        let (sections, rest) = postcard::take_from_bytes(bytes).map_err(malformed)?;
        check_counts(0, count(rest)?)?;
        Ok(Self { sections, blobs: postcard::from_bytes(rest).map_err(malformed)? })
    }
}

pub fn check_counts(sections: usize, blobs: usize) -> Result<(), Problem> {
    match (sections > MAX_SECTIONS, blobs > MAX_BLOBS) {
        (true, _) => Err(Problem::OverLimit(format!("it has more than {MAX_SECTIONS} sections"))),
        (_, true) => Err(Problem::OverLimit(format!("it has more than {MAX_BLOBS} blobs"))),
        _ => Ok(()),
    }
}

fn largest_size(kind: u8) -> u64 {
    (if kind == BLOB { MAX_BLOB_SIZE } else { MAX_SECTION_SIZE }) as u64
}

/// Precedes a block's name and its stored bytes.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    pub kind: u8,
    codec: u8,
    pub name_size: u16,
    pub stored_size: u64,
    pub size: u64,
    checksum: [u8; 12],
}

impl Header {
    pub fn to_bytes(self) -> [u8; HEADER_SIZE] {
        let mut bytes = [0; HEADER_SIZE];
        bytes[0] = self.kind;
        bytes[1] = self.codec;
        bytes[2..4].copy_from_slice(&self.name_size.to_le_bytes());
        bytes[4..12].copy_from_slice(&self.stored_size.to_le_bytes());
        bytes[12..20].copy_from_slice(&self.size.to_le_bytes());
        bytes[20..].copy_from_slice(&self.checksum);
        bytes
    }

    pub fn from_bytes(bytes: &[u8; HEADER_SIZE]) -> Self {
        Self {
            kind: bytes[0],
            codec: bytes[1],
            name_size: u16::from_le_bytes(array_at(bytes, 2)),
            stored_size: u64::from_le_bytes(array_at(bytes, 4)),
            size: u64::from_le_bytes(array_at(bytes, 12)),
            checksum: array_at(bytes, 20),
        }
    }

    /// Where the block that starts at `offset` ends, unless that overflows.
    pub fn end(self, offset: u64) -> Option<u64> {
        offset.checked_add(HEADER_SIZE as u64 + u64::from(self.name_size))?.checked_add(self.stored_size)
    }

    /// Whether reading and decoding it is within the limits. `what` names it.
    pub fn check_size(self, what: &str) -> Result<(), Problem> {
        let largest = largest_size(self.kind);
        if self.size.max(self.stored_size) > largest {
            return Err(Problem::OverLimit(format!("{what} has more than {} MiB", largest >> 20)));
        }
        Ok(())
    }

    fn checksum_with(self, name: &[u8], stored: &[u8]) -> [u8; 12] {
        let hash = blake3::Hasher::new().update(&self.to_bytes()[..20]).update(name).update(stored).finalize();
        array_at(hash.as_bytes(), 0)
    }
}

pub fn array_at<const N: usize>(bytes: &[u8], offset: usize) -> [u8; N] {
    std::array::from_fn(|i| bytes[offset + i])
}

/// Returns the header and the bytes to store.
pub fn pack<'a>(kind: u8, name: &str, contents: &'a [u8]) -> Result<(Header, Cow<'a, [u8]>), Problem> {
    let name_size = u16::try_from(name.len()).map_err(|_| Problem::TooLarge("so long a section name".into()))?;
    if contents.len() as u64 > largest_size(kind) {
        return Err(Problem::TooLarge(format!("{} MiB of {name}; capture fewer frames", contents.len() >> 20)));
    }
    let (codec, compressed) = match kind {
        BLOB => (ZSTD, zstd::bulk::compress(contents, ZSTD_LEVEL).map_err(Problem::Write)?),
        _ => (LZ4, lz4_flex::block::compress(contents)),
    };
    let (codec, stored) =
        if compressed.len() < contents.len() { (codec, Cow::Owned(compressed)) } else { (STORED, contents.into()) };
    let (stored_size, size) = (stored.len() as u64, contents.len() as u64);
    let mut header = Header { kind, codec, name_size, stored_size, size, checksum: [0; 12] };
    header.checksum = header.checksum_with(name.as_bytes(), &stored);
    Ok((header, stored))
}

/// `contents` is replaced, and its memory reused. The header has passed [`Header::check_size`].
pub fn unpack(header: Header, name: &[u8], stored: &[u8], contents: &mut Vec<u8>) -> Result<(), String> {
    if header.checksum != header.checksum_with(name, stored) {
        return Err("fails its checksum".into());
    }
    contents.clear();
    let size = match header.codec {
        STORED if header.size == header.stored_size => {
            contents.extend_from_slice(stored);
            Some(stored.len())
        }
        LZ4 if header.size <= header.stored_size.saturating_mul(LZ4_MAX_RATIO) => {
            *contents = vec![0; header.size as usize];
            lz4_flex::block::decompress_into(stored, contents).ok()
        }
        ZSTD if header.size <= MAX_BLOB_SIZE as u64 => {
            contents.reserve_exact(header.size as usize);
            zstd::bulk::Decompressor::new().and_then(|mut codec| codec.decompress_to_buffer(stored, contents)).ok()
        }
        STORED | LZ4 | ZSTD => return Err("has an impossible size".into()),
        codec => return Err(format!("uses the unknown codec {codec}")),
    };
    size.filter(|size| *size as u64 == header.size).map(drop).ok_or_else(|| "does not decompress".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_forged_size_with_a_good_checksum_is_refused_before_allocating() {
        for kind in [BLOB, SECTION] {
            let (mut header, stored) = pack(kind, "", &[7; 1000]).unwrap();
            header.size = 1 << 60;
            header.checksum = header.checksum_with(b"", &stored);
            assert_eq!(unpack(header, b"", &stored, &mut Vec::new()).unwrap_err(), "has an impossible size");
        }
    }
}
