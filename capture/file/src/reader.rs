use crate::block::{self, HEADER_SIZE, Header, Index, PREAMBLE_SIZE, TRAILER_SIZE, array_at};
use crate::{Error, FORMAT_VERSION, MAX_CONTENTS_SIZE, Problem};
use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// An open capture. Opening reads only the index; each block is read and checked when it is asked for.
///
/// The file is read rather than mapped, so that one truncated while open gives an error instead of a signal.
#[derive(Debug)]
pub struct Reader {
    path: PathBuf,
    file: File,
    size: u64,
    version: u32,
    index: Index,
    cut: bool,
}

impl Reader {
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Self::load(path).map_err(|problem| problem.at(path))
    }

    fn load(path: &Path) -> Result<Self, Problem> {
        let metadata = std::fs::metadata(path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Problem::NotFound,
            _ => Problem::Read(error),
        })?;
        // Checked before opening, since opening a pipe would wait for a writer.
        if !metadata.is_file() || metadata.len() < block::MAGIC.len() as u64 {
            return Err(Problem::NotACapture);
        }
        let file = File::open(path).map_err(Problem::Read)?;
        let (path, size) = (path.to_owned(), metadata.len());
        let mut reader = Self { path, file, size, version: 0, index: Index::default(), cut: false };
        if reader.read_at(0, block::MAGIC.len() as u64)? != block::MAGIC {
            return Err(Problem::NotACapture);
        }
        if size < PREAMBLE_SIZE {
            return Err(Problem::Cut("its header".into()));
        }
        reader.version = u32::from_le_bytes(array_at(&reader.read_at(0, PREAMBLE_SIZE)?, 8));
        if reader.version > FORMAT_VERSION {
            return Err(Problem::NewerVersion(reader.version));
        } else if reader.version == 0 {
            return Err(Problem::Damaged("it has no format version".into()));
        }
        match reader.index_offset()? {
            Some(offset) => {
                let mut index = Vec::new();
                reader.block(offset, block::INDEX, "its index", &mut Vec::new(), &mut index)?;
                reader.index = Index::from_bytes(&index)?;
            }
            None => (reader.index, reader.cut) = (reader.scan()?, true),
        }
        Ok(reader)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn format_version(&self) -> u32 {
        self.version
    }

    /// The file's size in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Whether the file's end is missing. The blocks before the cut can still be read.
    pub fn is_cut(&self) -> bool {
        self.cut
    }

    pub fn section_names(&self) -> impl Iterator<Item = &str> {
        self.index.sections.iter().map(|(name, _)| name.as_str())
    }

    pub fn has_section(&self, name: &str) -> bool {
        self.section_names().any(|section| section == name)
    }

    pub fn section(&self, name: &str) -> Result<Vec<u8>, Error> {
        let offset = self.index.sections.iter().find(|(section, _)| section == name).map(|&(_, offset)| offset);
        let mut contents = Vec::new();
        self.indexed(offset, block::SECTION, format!("its section \"{name}\""), &mut Vec::new(), &mut contents)?;
        Ok(contents)
    }

    pub fn blob(&self, number: u32) -> Result<Vec<u8>, Error> {
        let mut contents = Vec::new();
        self.blob_into(number, &mut Vec::new(), &mut contents)?;
        Ok(contents)
    }

    /// As [`Self::blob`], in memory that the caller reuses.
    pub(crate) fn blob_into(&self, number: u32, scratch: &mut Vec<u8>, contents: &mut Vec<u8>) -> Result<(), Error> {
        let offset = self.index.blobs.get(number as usize).copied();
        self.indexed(offset, block::BLOB, format!("its blob {number}"), scratch, contents)
    }

    /// The concatenation of these blobs.
    pub fn blobs(&self, numbers: &[u32]) -> Result<Vec<u8>, Error> {
        match numbers {
            &[only] => self.blob(only),
            _ => self.part_of_blobs(numbers, 0..u64::MAX),
        }
    }

    /// A range of their concatenation, cut at its end. Only the blobs that hold it are decoded.
    pub fn part_of_blobs(&self, numbers: &[u32], range: Range<u64>) -> Result<Vec<u8>, Error> {
        let (mut parts, mut position, mut total) = (Vec::new(), 0, 0);
        for &number in numbers {
            if position >= range.end {
                break;
            }
            let size = self.blob_size(number)?;
            let [start, end] = [range.start, range.end].map(|at| at.saturating_sub(position).min(size));
            parts.extend((start < end).then_some((number, start as usize..end as usize)));
            (position, total) = (position + size, total + end.saturating_sub(start));
            if total > MAX_CONTENTS_SIZE {
                let limit = format!("an image or a range of memory has more than {} GiB", MAX_CONTENTS_SIZE >> 30);
                return Err(Problem::OverLimit(limit).at(&self.path));
            }
        }
        let [mut contents, mut scratch, mut blob] = [const { Vec::new() }; 3];
        let no_room = |_| Problem::Read(io::ErrorKind::OutOfMemory.into()).at(&self.path);
        contents.try_reserve_exact(total as usize).map_err(no_room)?;
        for (number, part) in parts {
            self.blob_into(number, &mut scratch, &mut blob)?;
            contents.extend_from_slice(blob.get(part).unwrap_or_default());
        }
        Ok(contents)
    }

    /// By its header, where that is plausible. Otherwise reading the blob says what is wrong with it.
    fn blob_size(&self, number: u32) -> Result<u64, Error> {
        let offset = self.index.blobs.get(number as usize);
        match offset.and_then(|offset| self.whole_block_at(*offset).ok()?) {
            Some((header, _)) if header.size > 0 && header.check_size("").is_ok() => Ok(header.size),
            _ => self.blob(number).map(|blob| blob.len() as u64),
        }
    }

    pub(crate) fn index(&self) -> &Index {
        &self.index
    }

    /// A block as it is in the file, header and all.
    pub(crate) fn stored_block(&self, offset: u64, kind: u8) -> Result<Vec<u8>, Problem> {
        let block = self.whole_block_at(offset)?.filter(|(header, _)| header.kind == kind);
        let (header, end) = block.ok_or_else(|| Problem::Damaged("a block is not where it should be".into()))?;
        header.check_size("a block")?;
        self.read_at(offset, end - offset)
    }

    fn indexed(
        &self,
        offset: Option<u64>,
        kind: u8,
        what: String,
        scratch: &mut Vec<u8>,
        contents: &mut Vec<u8>,
    ) -> Result<(), Error> {
        match offset {
            Some(offset) => self.block(offset, kind, &what, scratch, contents),
            None if self.cut => Err(Problem::Cut(what)),
            None => Err(Problem::Damaged(format!("{what} is missing"))),
        }
        .map_err(|problem| problem.at(&self.path))
    }

    pub(crate) fn index_offset(&self) -> Result<Option<u64>, Problem> {
        if self.size < PREAMBLE_SIZE + TRAILER_SIZE {
            return Ok(None);
        }
        let trailer = self.read_at(self.size - TRAILER_SIZE, TRAILER_SIZE)?;
        Ok((trailer[8..] == block::END_MAGIC).then(|| u64::from_le_bytes(array_at(&trailer, 0))))
    }

    /// Rebuilds the index of a cut file from the blocks that are whole.
    fn scan(&self) -> Result<Index, Problem> {
        let mut index = Index::default();
        let mut offset = PREAMBLE_SIZE;
        while let Some((header, end)) = self.whole_block_at(offset)? {
            match header.kind {
                block::BLOB => index.blobs.push(offset),
                block::SECTION => {
                    let name = self.read_at(offset + HEADER_SIZE as u64, header.name_size.into())?;
                    index.sections.push((String::from_utf8_lossy(&name).into_owned(), offset));
                }
                _ => break,
            }
            block::check_counts(index.sections.len(), index.blobs.len())?;
            offset = end;
        }
        Ok(index)
    }

    /// The header and the end of the block at `offset`, if all of it lies within the file.
    pub(crate) fn whole_block_at(&self, offset: u64) -> Result<Option<(Header, u64)>, Problem> {
        if self.size.saturating_sub(offset) < HEADER_SIZE as u64 {
            return Ok(None);
        }
        let header = Header::from_bytes(&array_at(&self.read_at(offset, HEADER_SIZE as u64)?, 0));
        Ok(header.end(offset).filter(|&end| end <= self.size).map(|end| (header, end)))
    }

    fn block(
        &self,
        offset: u64,
        kind: u8,
        what: &str,
        scratch: &mut Vec<u8>,
        contents: &mut Vec<u8>,
    ) -> Result<(), Problem> {
        let (header, end) = self
            .whole_block_at(offset)?
            .filter(|(header, _)| header.kind == kind)
            .ok_or_else(|| Problem::Damaged(format!("{what} is not where it should be")))?;
        header.check_size(what)?;
        let name = self.read_at(offset + HEADER_SIZE as u64, header.name_size.into())?;
        scratch.resize(header.stored_size as usize, 0);
        crate::os::read_exact_at(&self.file, scratch, end - header.stored_size).map_err(Problem::Read)?;
        block::unpack(header, &name, scratch, contents).map_err(|fault| Problem::Damaged(format!("{what} {fault}")))
    }

    /// Callers have checked that the range lies within the file.
    fn read_at(&self, offset: u64, size: u64) -> Result<Vec<u8>, Problem> {
        let mut bytes = vec![0; size as usize];
        crate::os::read_exact_at(&self.file, &mut bytes, offset).map_err(Problem::Read)?;
        Ok(bytes)
    }
}
