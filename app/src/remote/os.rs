//! What depends on Unix.

use rustix::fs::{AtFlags, CWD, Mode, OFlags};
use std::fs::{File, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use tempfile::{Builder, TempPath};

pub use std::os::unix::fs::symlink;

/// That of any new file, before the umask.
const USUAL_MODE: u32 = 0o666;

/// A file that is being written. Where the file system allows, it has no name yet, so that even a process that is
/// killed leaves nothing behind.
pub struct Unfinished {
    pub file: File,
    name: Option<TempPath>,
}

impl Unfinished {
    pub fn create_in(folder: &Path) -> io::Result<Self> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        if let Ok(file) = rustix::fs::open(folder, flags, Mode::from_raw_mode(USUAL_MODE)) {
            return Ok(Self { file: file.into(), name: None });
        }
        let (file, name) = hidden().permissions(Permissions::from_mode(USUAL_MODE)).tempfile_in(folder)?.into_parts();
        Ok(Self { file, name: Some(name) })
    }

    /// Replaces any file of that name, in one step.
    pub fn finish(self, path: &Path) -> io::Result<()> {
        self.file.sync_all()?;
        let source = format!("/proc/self/fd/{}", self.file.as_raw_fd());
        let link = |name: &Path| Ok(rustix::fs::linkat(CWD, &source, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
        let name = match self.name {
            Some(name) => name,
            None => hidden().make_in(path.parent().unwrap_or(path), link)?.into_temp_path(),
        };
        Ok(name.persist(path)?)
    }
}

fn hidden() -> Builder<'static, 'static> {
    let mut builder = Builder::new();
    builder.prefix(".framelight-").suffix(".part");
    builder
}

/// Ctrl-C reaches every process of the terminal's job, and ssh has to outlive it to pass the stop on.
/// A process group of its own would do too, but there ssh could not ask for a password.
pub fn deaf_to_interrupts(program: &Path) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", "trap '' INT; exec \"$@\"", "sh"]).arg(program);
    command
}
