//! A file in pieces, the same either way. It gets its name only once it is whole and its hash agrees.

use super::Error;
use framelight_launch::{Unfinished, trust, with_remedy};
use framelight_protocol::Bytes;
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

const PIECE_BYTES: u64 = 256 << 10;

pub type Hash = [u8; 32];

#[derive(Serialize, Deserialize)]
pub enum Piece {
    Start {
        bytes: u64,
        is_trusted: bool,
    },
    Data(Bytes),
    End(Hash),
    /// It could not be read, and why.
    Failed(String),
}

/// Where a copy goes.
#[derive(Clone, Serialize, Deserialize)]
pub enum Target {
    /// It replaces a file. In a folder, it takes `name`.
    Path { path: PathBuf, name: PathBuf },
    /// It replaces nothing, and is numbered if its name is taken. An empty folder is the captures folder.
    Beside { folder: PathBuf, name: PathBuf },
}

pub struct Copied {
    pub path: PathBuf,
    pub bytes: u64,
}

impl Target {
    pub fn file(path: &Path) -> Self {
        Self::Path { path: path.into(), name: "capture.flcap".into() }
    }

    fn path(&self) -> io::Result<PathBuf> {
        std::path::absolute(match self {
            Self::Path { path, name } if path.is_dir() || path.to_string_lossy().ends_with('/') => path.join(name),
            Self::Path { path, .. } => path.clone(),
            Self::Beside { folder, name } if folder.as_os_str().is_empty() => {
                framelight_launch::folders::captures().join(name)
            }
            Self::Beside { folder, name } => folder.join(name),
        })
    }

    fn begin(&self) -> io::Result<Unfinished> {
        let path = self.path()?;
        if path.exists() && !path.is_file() {
            return Err(io::Error::other("it is not a file; choose another place"));
        }
        let folder = path.parent().unwrap_or(&path);
        fs::create_dir_all(folder)?;
        Unfinished::beside(&path)
    }

    fn finish(&self, file: Unfinished, hash: Hash) -> io::Result<PathBuf> {
        let wanted = self.path()?;
        let (mut path, mut number) = (wanted.clone(), 1);
        while matches!(self, Self::Beside { .. }) && path.exists() && hash_of(&path).ok() != Some(hash) {
            number += 1;
            path.set_file_name(format!("{}-{number}.flcap", wanted.file_stem().unwrap_or_default().display()));
        }
        file.file().sync_all()?;
        file.finish(&path)?;
        Ok(path)
    }
}

pub fn hash_of(path: &Path) -> io::Result<Hash> {
    Ok(blake3::Hasher::new().update_reader(File::open(path)?)?.finalize().into())
}

/// `put` is also told how much of the file has gone. Only its errors come back: those of reading go to the other end.
pub fn send(path: &Path, mut put: impl FnMut(Piece, f32) -> Result<(), Error>) -> Result<(), Error> {
    let failed = |cause: io::Error| Piece::Failed(format!("cannot read {}: {cause}", path.display()));
    let (bytes, file) = match File::open(path).and_then(|file| Ok((file.metadata()?.len(), file))) {
        Ok(opened) => opened,
        Err(cause) => return put(failed(cause), 0.0),
    };
    put(Piece::Start { bytes, is_trusted: trust::is_trusted(path) }, 0.0)?;
    let mut hasher = blake3::Hasher::new();
    loop {
        let mut data = Vec::with_capacity(PIECE_BYTES as usize);
        match (&file).take(PIECE_BYTES).read_to_end(&mut data) {
            Ok(0) => return put(Piece::End(hasher.finalize().into()), 1.0),
            Ok(_) => _ = hasher.update(&data),
            Err(cause) => return put(failed(cause), 0.0),
        }
        put(Piece::Data(data.into()), hasher.count() as f32 / bytes.max(1) as f32)?;
    }
}

/// `take` is told how much of the file has come. When writing fails, the rest is still taken, to keep the link in step.
pub fn receive(target: &Target, mut take: impl FnMut(f32) -> Result<Piece, Error>) -> Result<Copied, Error> {
    let (mut hasher, mut file) = (blake3::Hasher::new(), target.begin());
    let (mut expected, mut is_trusted) = (0, false);
    let hash = loop {
        match take(hasher.count() as f32 / expected.max(1) as f32)? {
            Piece::Start { bytes, is_trusted: is } => (expected, is_trusted) = (bytes, is),
            Piece::Data(data) => {
                hasher.update(&data);
                file = file.and_then(|mut it| it.write_all(&data).map(|()| it));
            }
            Piece::End(hash) if hasher.finalize() == hash => break hash,
            Piece::End(_) => return Err(Error::File("the copy was damaged on its way; try again".into())),
            Piece::Failed(why) => return Err(Error::File(why)),
        }
    };
    let path = file.and_then(|file| target.finish(file, hash)).map_err(|cause| {
        Error::File(format!("cannot write {}: {}", target.path().unwrap_or_default().display(), with_remedy(&cause)))
    })?;
    if is_trusted {
        trust::remember(&path);
    }
    Ok(Copied { path, bytes: hasher.count() })
}

#[test]
fn a_copy_that_is_cut_short_or_damaged_leaves_the_old_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("old.flcap");
    fs::write(&path, "old").unwrap();
    for last in [Err(Error::Cancelled), Ok(Piece::End([0; 32]))] {
        let mut pieces = [Ok(Piece::Data(vec![1, 2].into())), last].into_iter();
        assert!(receive(&Target::file(&path), |_| pieces.next().unwrap()).is_err());
        assert_eq!((fs::read(&path).unwrap(), folder.path().read_dir().unwrap().count()), (b"old".to_vec(), 1));
    }
}
