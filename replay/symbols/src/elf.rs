//! One ELF file, and the bytes of its sections.

use crate::os::{self, Stamp};
use gimli::{EndianReader, RunTimeEndian};
use memmap2::Mmap;
use object::{CompressionFormat, Object, ObjectSection};
use std::fs::File;
use std::io::Read;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// DWARF packs to about a quarter. A section that claims this much more, and is this large, would only exhaust memory.
const LARGEST_GROWTH: usize = 64;
const ALWAYS_UNPACKED: usize = 256 << 20;

pub type Reader = EndianReader<RunTimeEndian, Bytes>;

#[derive(Clone, Debug)]
pub enum Bytes {
    Mapped(Arc<Mmap>),
    Unpacked(Arc<Vec<u8>>),
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Mapped(map) => map,
            Self::Unpacked(bytes) => bytes,
        }
    }
}

// SAFETY: the bytes are behind an `Arc`, and nothing changes or moves them.
unsafe impl gimli::StableDeref for Bytes {}
// SAFETY: a clone shares that `Arc`.
unsafe impl gimli::CloneStableDeref for Bytes {}

#[derive(Clone)]
pub struct Elf {
    pub path: PathBuf,
    pub stamp: Stamp,
    /// Empty if it has none.
    pub build_id: Vec<u8>,
    file: Arc<File>,
    map: Arc<Mmap>,
}

impl Elf {
    pub fn open(path: &Path) -> Option<Self> {
        let (file, map) = os::map_elf(path)?;
        let build_id = object::File::parse(&*map).ok()?.build_id().ok().flatten().unwrap_or_default().into();
        let stamp = os::stamp_of(&file.metadata().ok()?);
        Some(Self { path: path.into(), stamp, build_id, file: Arc::new(file), map: Arc::new(map) })
    }

    pub fn parsed(&self) -> Option<object::File<'_>> {
        object::File::parse(&**self.map).ok()
    }

    /// A file that was replaced by a new one has not been.
    pub fn was_written_over(&self) -> bool {
        !self.file.metadata().is_ok_and(|file| os::stamp_of(&file) == self.stamp)
    }

    fn has_section(&self, name: &str) -> bool {
        self.parsed().and_then(|file| file.section_by_name(name)?.file_range()).is_some_and(|(_, size)| size > 0)
    }

    pub fn has_dwarf(&self) -> bool {
        self.has_section(".debug_info") || self.has_section(".zdebug_info")
    }

    pub fn has_symbol_table(&self) -> bool {
        self.has_section(".symtab")
    }

    /// The name and the CRC-32 of its separate debug file.
    pub fn debug_link(&self) -> Option<(PathBuf, u32)> {
        let (name, checksum) = self.parsed()?.gnu_debuglink().ok()??;
        Some((os::path_of(name).into(), checksum))
    }

    /// The path and the build id of the file in which dwz has put what several share.
    pub fn shared_link(&self) -> Option<(PathBuf, Vec<u8>)> {
        let (name, build_id) = self.parsed()?.gnu_debugaltlink().ok()??;
        Some((os::path_of(name).into(), build_id.into()))
    }

    pub fn checksum(&self) -> u32 {
        crc32fast::hash(&self.map)
    }

    /// A section that it lacks is empty.
    pub fn section(&self, name: Option<&str>) -> Result<Reader, String> {
        let file = self.parsed().ok_or("it is not an ELF file")?;
        let endian = if file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
        let whole = Reader::new(Bytes::Mapped(self.map.clone()), endian);
        let find = |name: &str| file.section_by_name(name).or_else(|| file.section_by_name(&name.replace(".d", ".zd")));
        let Some((name, section)) = name.and_then(|name| Some((name, find(name)?))) else {
            return Ok(whole.range(0..0));
        };
        let stored = section.compressed_file_range().map_err(|error| error.to_string())?;
        let range = stored.offset as usize..stored.offset.saturating_add(stored.compressed_size) as usize;
        let packed = self.map.get(range.clone()).ok_or_else(|| format!("{name} is cut short"))?;
        if stored.format == CompressionFormat::None {
            return Ok(whole.range(range));
        }
        let unpacked =
            unpack(stored.format, packed, stored.uncompressed_size as usize).map_err(|why| format!("{name} {why}"))?;
        Ok(Reader::new(Bytes::Unpacked(Arc::new(unpacked)), endian))
    }
}

fn unpack(format: CompressionFormat, packed: &[u8], size: usize) -> Result<Vec<u8>, String> {
    if size > packed.len().saturating_mul(LARGEST_GROWTH).max(ALWAYS_UNPACKED) {
        return Err(format!("claims to decompress from {} bytes to {size}", packed.len()));
    }
    let unpacked = match format {
        CompressionFormat::Zlib => miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(packed, size).ok(),
        CompressionFormat::Zstandard => unpack_zstandard(packed, size),
        _ => None,
    };
    unpacked.ok_or_else(|| "does not decompress".into())
}

fn unpack_zstandard(packed: &[u8], size: usize) -> Option<Vec<u8>> {
    let mut unpacked = Vec::new();
    zstd::Decoder::with_buffer(packed).ok()?.take(size as u64).read_to_end(&mut unpacked).ok()?;
    (unpacked.len() == size).then_some(unpacked)
}

#[test]
fn a_section_that_would_exhaust_memory_is_not_unpacked() {
    let packed = zstd::encode_all(&[7; 4096][..], 0).unwrap();
    assert_eq!(unpack(CompressionFormat::Zstandard, &packed, 4096), Ok(vec![7; 4096]));
    let refusal = unpack(CompressionFormat::Zstandard, &packed, 1 << 40).unwrap_err();
    assert!(refusal.contains("claims to decompress"), "{refusal}");
}
