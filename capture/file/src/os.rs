//! Operating-system calls.

use std::ffi::CString;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

/// Several threads may read one file at once.
pub fn read_exact_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(bytes, offset)
}

/// `None` where the file system has no such files, or one could not be given a name later.
pub fn create_nameless(folder: &Path) -> Option<File> {
    let file = File::options().read(true).write(true).custom_flags(libc::O_TMPFILE).open(folder).ok()?;
    Path::new(&descriptor_path(&file)).exists().then_some(file)
}

/// Fails if the name is taken.
pub fn give_name(nameless: &File, path: &Path) -> io::Result<()> {
    let (from, to) = (CString::new(descriptor_path(nameless))?, CString::new(path.as_os_str().as_bytes())?);
    // SAFETY: both paths end in a zero, and outlive the call.
    match unsafe { libc::linkat(libc::AT_FDCWD, from.as_ptr(), libc::AT_FDCWD, to.as_ptr(), libc::AT_SYMLINK_FOLLOW) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// The thread's, as the process's are gone once its first thread has ended.
fn descriptor_path(file: &File) -> String {
    format!("/proc/thread-self/fd/{}", file.as_raw_fd())
}

/// As far as this user may.
pub fn copy_owner(from: &std::fs::Metadata, to: &File) {
    use std::os::unix::fs::{MetadataExt, fchown};
    _ = fchown(to, Some(from.uid()), Some(from.gid()));
}

/// As far as the file system has permissions.
pub fn make_private(file: &File) {
    _ = file.set_permissions(std::fs::Permissions::from_mode(0o600));
}

/// Such as `/dev/stdout`.
pub fn names_a_descriptor(path: &Path) -> bool {
    path.is_symlink() && (path.starts_with("/dev") || path.starts_with("/proc"))
}

pub fn file_size_limit() -> u64 {
    let mut limit = libc::rlimit64 { rlim_cur: u64::MAX, rlim_max: u64::MAX };
    // SAFETY: it only fills in the struct.
    unsafe { libc::getrlimit64(libc::RLIMIT_FSIZE, &mut limit) };
    limit.rlim_cur
}

/// Whether the path still names this file.
pub fn is_at(file: &File, path: &Path) -> bool {
    let identity = |file: std::fs::Metadata| (file.dev(), file.ino());
    file.metadata().map(identity).ok() == path.metadata().map(identity).ok()
}
