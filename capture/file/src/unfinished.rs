//! Writing a file so that its name only ever stands for a whole one, whenever its process is killed.

use crate::os;
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufWriter, ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};

const PREFIX: &str = ".framelight-";
const SUFFIX: &str = ".part";

/// A file that is being written. Dropping it removes it.
///
/// Where the file system allows, it has no name yet, so a process that is killed leaves nothing. Elsewhere it has a
/// hidden one, and is locked: the next save in that folder removes those that nobody has locked.
pub struct Unfinished {
    file: File,
    hidden: Option<PathBuf>,
    /// How much more the limit on the size of files allows. Passing it would raise a signal that ends the process.
    room: u64,
}

impl Unfinished {
    /// It can be finished under any name in the folder of `path`.
    pub fn beside(path: &Path) -> io::Result<Self> {
        let (folder, room) = (folder_of(path), os::file_size_limit());
        remove_abandoned(folder);
        if let Some(file) = os::create_nameless(folder) {
            _ = file.lock();
            return Ok(Self { file, hidden: None, room });
        }
        loop {
            let hidden = hidden_name(folder);
            let file = File::create_new(&hidden)?;
            // Before it was locked, another process may have taken it for abandoned.
            if file.lock().is_err() || hidden.try_exists()? {
                return Ok(Self { file, hidden: Some(hidden), room });
            }
        }
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// Gives it its name, in place of any file that has it, in one step.
    pub fn finish(mut self, path: &Path) -> io::Result<()> {
        let hidden = match &self.hidden {
            // These are mostly network file systems, which tell of a full disk only now.
            Some(hidden) => self.file.sync_all().map(|()| hidden.clone())?,
            None => match os::give_name(&self.file, path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                    let hidden = hidden_name(folder_of(path));
                    os::give_name(&self.file, &hidden)?;
                    self.hidden.insert(hidden).clone()
                }
                named => return named,
            },
        };
        fs::rename(hidden, path).map(|()| self.hidden = None)
    }
}

impl Write for Unfinished {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.len() as u64 > self.room {
            return Err(ErrorKind::FileTooLarge.into());
        }
        self.file.write(bytes).inspect(|written| self.room -= *written as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        self.hidden.iter().for_each(|hidden| _ = fs::remove_file(hidden));
    }
}

/// As `fs::write`, but a file of that name stays until the new one is whole. A pipe, a device and a file that
/// cannot be replaced are simply written to.
pub fn write_whole(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    write_as(Kind::Output, path, write)
}

/// As [`write_whole`], but it makes the folder, keeps the file from other users, and has it on the disk before the
/// old one goes.
pub fn write_settings(path: &Path, bytes: &[u8]) -> io::Result<()> {
    fs::create_dir_all(folder_of(path))?;
    write_as(Kind::Settings, path, |file| file.write_all(bytes))
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Output,
    Settings,
}

fn write_as(kind: Kind, path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let fill = |file: &mut dyn Write| {
        let mut buffered = BufWriter::new(file);
        write(&mut buffered).and_then(|()| buffered.flush())
    };
    let replace = || {
        let old = fs::metadata(path).ok();
        if os::names_a_descriptor(path) || old.as_ref().is_some_and(|old| !old.is_file()) {
            return fill(&mut File::create(path)?);
        }
        // A symbolic link stays one.
        let path = path.canonicalize().unwrap_or_else(|_| path.into());
        let mut file = match Unfinished::beside(&path) {
            Err(error) if old.is_some() && forbids_replacing(&error) => return fill(&mut File::create(path)?),
            file => file?,
        };
        if let Some(old) = old {
            // Renaming would pass over a file that is read-only.
            File::options().write(true).open(&path)?;
            os::copy_owner(&old, &file.file);
            _ = file.file.set_permissions(old.permissions());
        }
        if kind == Kind::Settings {
            os::make_private(&file.file);
        }
        fill(&mut file)?;
        if kind == Kind::Settings {
            file.file.sync_all()?;
        }
        let mut written = file.file.try_clone()?;
        match file.finish(&path) {
            Err(error) if forbids_replacing(&error) => {
                written.rewind()?;
                io::copy(&mut written, &mut File::create(path)?).map(drop)
            }
            finished => finished,
        }
    };
    replace().map_err(|cause| io::Error::new(cause.kind(), with_remedy(&cause)))
}

/// The folder is not ours to change, or the file is mounted there, as in a container.
fn forbids_replacing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem | ErrorKind::ResourceBusy)
}

/// Why a file could not be written, and what to do about that.
pub fn with_remedy(cause: &io::Error) -> String {
    let remedy = match cause.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => "make room on that disk, or choose another place",
        ErrorKind::FileTooLarge => "raise the limit on the size of files (ulimit -f), or choose another file system",
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => "choose a place that you can write to",
        ErrorKind::NotFound => "create its folder, or choose another",
        _ => return cause.to_string(),
    };
    format!("{cause}; {remedy}")
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn hidden_name(folder: &Path) -> PathBuf {
    folder.join(format!("{PREFIX}{:016x}{SUFFIX}", RandomState::new().hash_one(std::process::id())))
}

fn remove_abandoned(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_str().is_some_and(|name| name.starts_with(PREFIX) && name.ends_with(SUFFIX))
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && let Ok(file) = File::options().read(true).write(true).open(entry.path())
            && file.try_lock().is_ok()
        {
            _ = fs::remove_file(entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_save_removes_what_was_abandoned_and_not_what_is_being_written() {
        let folder = tempfile::tempdir().unwrap();
        let [abandoned, busy] = [(); 2].map(|()| hidden_name(folder.path()));
        fs::write(&abandoned, "half").unwrap();
        let writer = File::create(&busy).unwrap();
        writer.lock().unwrap();
        write_whole(&folder.path().join("new"), |file| file.write_all(b"whole")).unwrap();
        assert_eq!([abandoned.exists(), busy.exists()], [false, true]);
    }

    #[test]
    fn settings_make_their_folder_and_replace_the_old_ones() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("profiles/game.ron");
        for text in ["the first", "second"] {
            write_settings(&path, text.as_bytes()).unwrap();
            assert_eq!(fs::read_to_string(&path).unwrap(), text);
        }
    }

    #[test]
    fn a_failed_write_leaves_the_old_file_and_names_the_remedy() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("table.csv");
        fs::write(&path, "old").unwrap();
        let error = write_whole(&path, |file| file.write_all(&[0; 20_000]).and(Err(ErrorKind::StorageFull.into())));
        assert!(error.unwrap_err().to_string().contains("make room"));
        assert_eq!((fs::read(&path).unwrap(), folder.path().read_dir().unwrap().count()), (b"old".to_vec(), 1));
    }
}
