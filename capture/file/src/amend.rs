//! Changing one section of a finished file.

use crate::block::{self, Index, PREAMBLE_SIZE};
use crate::{Error, Problem, Reader, Writer};
use std::fs;

impl Reader {
    /// Writes the file anew with this section in place of any of its name, and every other block as it is. The old
    /// file stays until the new one is whole on the disk, and this reader goes on reading it.
    pub fn replace_section(&self, name: &str, contents: &[u8]) -> Result<(), Error> {
        let failure = |error| Problem::Write(error).at(self.path());
        if self.is_cut() {
            return Err(Problem::Cut("its end".into()).at(self.path()));
        }
        // A symbolic link stays one.
        let path = self.path().canonicalize().map_err(failure)?;
        let old = fs::metadata(&path).map_err(failure)?;
        if old.permissions().readonly() {
            return Err(failure(std::io::Error::other("it is read-only; work on a copy, or allow writing")));
        }
        let mut writer = Writer::create(&path)?;
        writer.file().set_permissions(old.permissions()).map_err(failure)?;
        let mut index = Index::default();
        let mut room = self.size() - PREAMBLE_SIZE;
        let mut copy = |offset, kind| {
            let bytes = self.stored_block(offset, kind).map_err(|problem| problem.at(self.path()))?;
            // An index that names a block many times must not fill the disk.
            let overlap = || Problem::Damaged("its blocks overlap".into()).at(self.path());
            room = room.checked_sub(bytes.len() as u64).ok_or_else(overlap)?;
            writer.append_stored(&bytes)
        };
        for offset in &self.index().blobs {
            index.blobs.push(copy(*offset, block::BLOB)?);
        }
        for (other, offset) in self.index().sections.iter().filter(|(other, _)| other != name) {
            index.sections.push((other.clone(), copy(*offset, block::SECTION)?));
        }
        writer.index = index;
        writer.section(name, contents)?;
        writer.finish_durably().map(drop)
    }
}
