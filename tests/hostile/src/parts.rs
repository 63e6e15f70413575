//! A capture taken apart, so that it can be changed and still have good checksums.

use framelight_file::{Reader, Writer};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs;
use tempfile::NamedTempFile;

#[derive(Clone, Default)]
pub struct Parts {
    pub sections: Vec<(String, Vec<u8>)>,
    pub blobs: Vec<Vec<u8>>,
}

pub(crate) fn file_of(bytes: &[u8]) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    file
}

impl Parts {
    pub fn of(capture: &[u8]) -> Option<Self> {
        let file = Reader::open(file_of(capture).path()).ok()?;
        let sections = file.section_names().map(|name| Some((name.to_owned(), file.section(name).ok()?)));
        let blobs = (0..).map_while(|number| file.blob(number).ok()).collect();
        Some(Self { sections: sections.collect::<Option<_>>()?, blobs })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let file = NamedTempFile::new().unwrap();
        let mut writer = Writer::create(file.path()).unwrap();
        self.blobs.iter().for_each(|blob| _ = writer.blob(blob).unwrap());
        self.sections.iter().for_each(|(name, contents)| writer.section(name, contents).unwrap());
        writer.finish().unwrap();
        fs::read(file.path()).unwrap()
    }

    pub fn section(&mut self, name: &str) -> &mut Vec<u8> {
        &mut self.sections.iter_mut().find(|(other, _)| other == name).unwrap().1
    }

    pub fn change<T: Serialize + DeserializeOwned>(&mut self, name: &str, change: impl FnOnce(&mut T)) {
        let mut value = postcard::from_bytes(self.section(name)).unwrap();
        change(&mut value);
        *self.section(name) = postcard::to_stdvec(&value).unwrap();
    }
}

/// Where each block starts, and its length, by the layout in `docs/file-format.md`.
pub(crate) fn blocks(file: &[u8]) -> Vec<(usize, usize)> {
    let at = |start: usize| {
        let header = file.get(start..)?.first_chunk::<32>()?;
        let name = u16::from_le_bytes([header[2], header[3]]);
        let stored = u64::from_le_bytes(*header[4..].first_chunk()?);
        let length = usize::try_from(stored).ok()?.checked_add(32 + usize::from(name))?;
        (length <= file.len() - start).then_some((start, length))
    };
    std::iter::successors(at(12), |(start, length)| at(start + length)).collect()
}

/// Makes the checksums good again.
pub(crate) fn reseal(file: &mut [u8]) {
    for (start, length) in blocks(file) {
        let block = &mut file[start..start + length];
        let hash = blake3::Hasher::new().update(&block[..20]).update(&block[32..]).finalize();
        block[20..32].copy_from_slice(&hash.as_bytes()[..12]);
    }
}
