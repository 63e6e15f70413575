use crate::block::{self, Index};
use crate::{Error, FORMAT_VERSION, MAX_BLOB_SIZE, Problem, Unfinished};
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

/// Writes a capture, which gets its name only once it is whole.
/// Dropping it before [`Writer::finish`] removes what was written.
pub struct Writer {
    path: PathBuf,
    file: BufWriter<Unfinished>,
    size: u64,
    pub(crate) index: Index,
    blobs_by_hash: HashMap<blake3::Hash, u32>,
}

impl Writer {
    pub fn create(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref().to_owned();
        let file = Unfinished::beside(&path).map_err(|error| Problem::Write(error).at(&path))?;
        let (file, index) = (BufWriter::new(file), Index::default());
        let mut writer = Self { path, file, size: 0, index, blobs_by_hash: HashMap::new() };
        writer.append(&[&block::MAGIC, &FORMAT_VERSION.to_le_bytes()])?;
        Ok(writer)
    }

    pub fn section(&mut self, name: &str, contents: &[u8]) -> Result<(), Error> {
        let offset = self.append_block(block::SECTION, name, contents)?;
        self.index.sections.push((name.to_owned(), offset));
        Ok(())
    }

    /// Stores at most [`MAX_BLOB_SIZE`] bytes, unless equal ones are stored already, and returns their number.
    pub fn blob(&mut self, contents: &[u8]) -> Result<u32, Error> {
        if contents.len() > MAX_BLOB_SIZE {
            return Err(Problem::TooLarge(format!("a blob of {} bytes", contents.len())).at(&self.path));
        }
        let hash = blake3::hash(contents);
        if let Some(&number) = self.blobs_by_hash.get(&hash) {
            return Ok(number);
        }
        let number = u32::try_from(self.index.blobs.len())
            .map_err(|_| Problem::TooLarge("so many blobs".into()).at(&self.path))?;
        let offset = self.append_block(block::BLOB, "", contents)?;
        self.index.blobs.push(offset);
        self.blobs_by_hash.insert(hash, number);
        Ok(number)
    }

    /// Stores contents of any size as consecutive blobs.
    pub fn blobs(&mut self, contents: &[u8]) -> Result<Vec<u32>, Error> {
        contents.chunks(MAX_BLOB_SIZE).map(|chunk| self.blob(chunk)).collect()
    }

    /// Gives the file its name, and returns its size.
    pub fn finish(mut self) -> Result<u64, Error> {
        self.end()?;
        self.take_name()
    }

    /// For a file that replaces the only copy of its contents, which a power cut must not lose.
    pub(crate) fn finish_durably(mut self) -> Result<u64, Error> {
        self.end()?;
        self.file().sync_all().map_err(|error| self.failure(error))?;
        self.take_name()
    }

    pub(crate) fn file(&self) -> &File {
        self.file.get_ref().file()
    }

    /// Adds a block from another file, and returns its offset.
    pub(crate) fn append_stored(&mut self, block: &[u8]) -> Result<u64, Error> {
        let offset = self.size;
        self.append(&[block]).map(|()| offset)
    }

    fn end(&mut self) -> Result<(), Error> {
        let index = postcard::to_stdvec(&self.index).map_err(|error| self.failure(io::Error::other(error)))?;
        let offset = self.append_block(block::INDEX, "", &index)?;
        self.append(&[&offset.to_le_bytes(), &block::END_MAGIC])?;
        self.file.flush().map_err(|error| self.failure(error))
    }

    fn take_name(self) -> Result<u64, Error> {
        let (flushed, _) = self.file.into_parts();
        flushed.finish(&self.path).map_err(|error| Problem::Write(error).at(&self.path))?;
        Ok(self.size)
    }

    fn append_block(&mut self, kind: u8, name: &str, contents: &[u8]) -> Result<u64, Error> {
        let offset = self.size;
        let (header, stored) = block::pack(kind, name, contents).map_err(|problem| problem.at(&self.path))?;
        self.append(&[&header.to_bytes(), name.as_bytes(), &stored])?;
        Ok(offset)
    }

    fn append(&mut self, parts: &[&[u8]]) -> Result<(), Error> {
        for part in parts {
            self.file.write_all(part).map_err(|error| self.failure(error))?;
            self.size += part.len() as u64;
        }
        Ok(())
    }

    fn failure(&self, error: io::Error) -> Error {
        Problem::Write(error).at(&self.path)
    }
}
