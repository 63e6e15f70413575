//! Changing a small section at the end of a finished file, in place, so that the file's size does not matter.
//!
//! The trailer always names an index that is whole. The new end is first written beyond the old one and made current,
//! then written where it belongs, and the file is cut there. So nothing of the old section is left for a recipient.

use crate::block::{self, Index, PREAMBLE_SIZE, TRAILER_SIZE};
use crate::{Error, Problem, Reader, os};
use std::fs::{File, TryLockError};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;
use std::time::{Duration, Instant};

const LONGEST_WAIT: Duration = Duration::from_secs(5);

/// A capture that no other [`Held`] changes meanwhile.
pub struct Held {
    pub reader: Reader,
    /// Closing it ends the lock.
    file: File,
}

enum Step {
    Write(u64, Vec<u8>),
    CutAt(u64),
}

/// Each step is on the disk before the next begins.
struct Plan {
    /// Until the last of these, the file holds what it did.
    change: [Step; 3],
    tidy: [Step; 2],
}

impl Held {
    pub fn open(path: &Path) -> Result<Self, Error> {
        // Opening a pipe would wait for a writer, and the reader has the words for all such cases.
        if !path.is_file() {
            Reader::open(path)?;
        }
        let (started, failure) = (Instant::now(), |error| Problem::Read(error).at(path));
        loop {
            let file = File::open(path).map_err(failure)?;
            // A file system without locks goes without.
            let is_free = !matches!(file.try_lock(), Err(TryLockError::WouldBlock));
            if is_free && os::is_at(&file, path) {
                return Ok(Self { reader: Reader::open(path)?, file });
            } else if started.elapsed() > LONGEST_WAIT {
                return Err(failure(io::Error::other("another program has locked it; try again when that is done")));
            }
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    /// Stores this section in place of any of its name. After a failure or a kill, the file has the one or the other.
    pub fn set_section(self, name: &str, contents: &[u8]) -> Result<(), Error> {
        let Self { reader, file } = &self;
        let failure = |error| Problem::Write(error).at(reader.path());
        let read_only = || failure(io::Error::other("it is read-only; allow writing, or work on a copy"));
        // Root may write to any file, but this one was meant to stay as it is.
        if file.metadata().map_err(failure)?.permissions().readonly() {
            return Err(read_only());
        }
        let file = File::options().write(true).open(reader.path()).map_err(|error| match error.kind() {
            io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => read_only(),
            _ => failure(error),
        })?;
        let Some(Plan { change, tidy }) = plan(reader, name, contents).map_err(|it| it.at(reader.path()))? else {
            return reader.replace_section(name, contents);
        };
        if let Err(error) = change[..2].iter().try_for_each(|step| step.take(&file)) {
            _ = file.set_len(reader.size());
            return Err(failure(error));
        }
        change[2].take(&file).map_err(failure)?;
        // The change is made whatever becomes of these, and the next one tidies up too.
        _ = tidy.iter().try_for_each(|step| step.take(&file));
        Ok(())
    }
}

impl Step {
    fn take(&self, mut file: &File) -> io::Result<()> {
        match self {
            // Trying would raise a signal that ends the process.
            Self::Write(offset, bytes) if offset + bytes.len() as u64 > os::file_size_limit() => {
                return Err(io::ErrorKind::FileTooLarge.into());
            }
            Self::Write(offset, bytes) => file.seek(SeekFrom::Start(*offset)).and_then(|_| file.write_all(bytes))?,
            Self::CutAt(size) => file.set_len(*size)?,
        }
        file.sync_data()
    }
}

/// `None` if other blocks follow the section, which then cannot be changed in place.
fn plan(reader: &Reader, name: &str, contents: &[u8]) -> Result<Option<Plan>, Problem> {
    let old_index = reader.index_offset()?.ok_or_else(|| Problem::Cut("its end".into()))?;
    let (old, others): (Vec<_>, Vec<_>) = reader.index().sections.iter().cloned().partition(|it| it.0 == name);
    let blobs = &reader.index().blobs;
    let start = match blobs.iter().chain(others.iter().map(|it| &it.1)).max() {
        Some(&last) => reader.whole_block_at(last)?.ok_or_else(|| Problem::Damaged("a block is missing".into()))?.1,
        None => PREAMBLE_SIZE,
    };
    if old.iter().any(|(_, offset)| *offset < start) {
        return Ok(None);
    }
    let whole_block = |kind, name: &str, contents: &[u8]| {
        block::pack(kind, name, contents)
            .map(|(header, stored)| [&header.to_bytes(), name.as_bytes(), &stored].concat())
    };
    let trailer = |index: u64| [index.to_le_bytes(), block::END_MAGIC].concat();
    let section = whole_block(block::SECTION, name, contents)?;
    // The section and the index, and the trailer that goes with them.
    let end_at = |offset: u64| {
        let sections = others.iter().cloned().chain([(name.to_owned(), offset)]).collect();
        let index = postcard::to_stdvec(&Index { sections, blobs: blobs.clone() });
        let index = whole_block(block::INDEX, "", &index.map_err(|error| Problem::Write(io::Error::other(error)))?)?;
        Ok::<_, Problem>(([&section[..], &index].concat(), trailer(offset + section.len() as u64)))
    };
    let tidy_end = end_at(start).map(|(blocks, trailer)| [blocks, trailer].concat())?;
    let size = start + tidy_end.len() as u64;
    let beyond = size.max(reader.size());
    let (blocks, new_trailer) = end_at(beyond)?;
    // Within one sector, a trailer is written whole or not at all.
    let last = (beyond + blocks.len() as u64).next_multiple_of(TRAILER_SIZE);
    Ok(Some(Plan {
        change: [Step::Write(last, trailer(old_index)), Step::Write(beyond, blocks), Step::Write(last, new_trailer)],
        tidy: [Step::Write(start, tidy_end), Step::CutAt(size)],
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Writer;
    use std::fs;

    fn write(path: &Path, sections: &[(&str, &[u8])]) -> Vec<u8> {
        let mut writer = Writer::create(path).unwrap();
        writer.blob(b"texels").unwrap();
        sections.iter().for_each(|(name, contents)| writer.section(name, contents).unwrap());
        writer.finish().unwrap();
        fs::read(path).unwrap()
    }

    #[test]
    fn a_change_that_stops_anywhere_leaves_the_old_section_or_the_new() {
        let folder = tempfile::tempdir().unwrap();
        let (path, long) = (folder.path().join("a.flcap"), (0..=255).collect::<Vec<u8>>());
        for (old, new) in [(&b"short"[..], &long[..]), (&long, b"short")] {
            let fresh = write(&path, &[("calls", b"calls"), ("marks", new)]);
            for (done, is_torn) in (0..5).flat_map(|done| [(done, false), (done, true)]) {
                write(&path, &[("calls", b"calls"), ("marks", old)]);
                let Plan { change, tidy } = plan(&Reader::open(&path).unwrap(), "marks", new).unwrap().unwrap();
                let steps: Vec<Step> = change.into_iter().chain(tidy).collect();
                let file = File::options().write(true).open(&path).unwrap();
                steps[..done].iter().for_each(|step| step.take(&file).unwrap());
                if let Step::Write(offset, bytes) = &steps[done]
                    && is_torn
                    && bytes.len() as u64 > TRAILER_SIZE
                {
                    Step::Write(*offset, bytes[..bytes.len() / 2].into()).take(&file).unwrap();
                }
                let reader = Reader::open(&path).unwrap();
                assert!(!reader.is_cut());
                assert_eq!(reader.section("marks").unwrap(), if done < 3 { old } else { new }, "after {done} steps");
                assert_eq!(reader.section("calls").unwrap(), b"calls");
                assert_eq!(reader.blob(0).unwrap(), b"texels");

                Held::open(&path).unwrap().set_section("marks", new).unwrap();
                assert_eq!(fs::read(&path).unwrap(), fresh, "the next change leaves no trace of this one");
            }
        }
    }

    #[test]
    fn a_section_that_others_follow_moves_to_the_end() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.flcap");
        let fresh = write(&path, &[("names", b"names"), ("marks", b"new")]);
        write(&path, &[("marks", b"old"), ("names", b"names")]);
        Held::open(&path).unwrap().set_section("marks", b"new").unwrap();
        assert_eq!(fs::read(&path).unwrap(), fresh);
    }
}
