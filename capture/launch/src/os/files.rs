//! Private folders and whole files.

use rustix::fs::{Access, access};
use rustix::process::geteuid;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{fs, io};

/// A socket's path has at most 107 bytes, of which Framelight's own part takes fewer than 47.
const LONGEST_SOCKET_FOLDER: usize = 60;

/// For a user who has no runtime folder or no home.
pub fn fallback_folder() -> PathBuf {
    format!("/tmp/framelight-{}", geteuid().as_raw()).into()
}

pub fn can_hold_sockets(folder: &Path) -> bool {
    folder.as_os_str().len() <= LONGEST_SOCKET_FOLDER
        && fs::metadata(folder).is_ok_and(|metadata| metadata.is_dir() && metadata.uid() == geteuid().as_raw())
}

/// Fails if the folder is another user's, who could then put code into the program.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let (link, target) = (fs::symlink_metadata(folder)?, fs::metadata(folder)?);
    if link.uid() != geteuid().as_raw() || target.uid() != link.uid() {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the folder belongs to another user"));
    }
    if target.mode() & 0o077 != 0 {
        fs::set_permissions(folder, fs::Permissions::from_mode(0o700))?;
    }
    Ok(())
}

/// Readers see the old contents or the new, and a library that is mapped stays whole.
pub fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let temporary = path.with_added_extension(super::unique_name());
    let result = fs::write(&temporary, bytes).and_then(|()| fs::rename(&temporary, path));
    result.inspect_err(|_| _ = fs::remove_file(&temporary))
}

pub fn path_of_bytes(bytes: Vec<u8>) -> PathBuf {
    <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into()
}

pub fn is_executable(path: &Path) -> bool {
    access(path, Access::EXEC_OK).is_ok()
}

pub fn check_writable(folder: &Path) -> io::Result<()> {
    Ok(access(folder, Access::WRITE_OK | Access::EXEC_OK)?)
}

/// A name for a file's present contents that survives renaming it.
pub fn file_identity(path: &Path) -> io::Result<String> {
    let file = fs::metadata(path)?;
    Ok(format!("{:x}-{:x}-{:x}-{:x}", file.ino(), file.size(), file.mtime(), file.mtime_nsec()))
}

/// Whether the program would start in secure-execution mode, in which the Vulkan loader distrusts the environment.
pub fn gains_privileges(program: &Path) -> bool {
    let has_capabilities = rustix::fs::getxattr(program, "security.capability", &mut [0; 32]).is_ok();
    has_capabilities && !geteuid().is_root()
        || fs::metadata(program).is_ok_and(|file| {
            file.mode() & libc::S_ISUID != 0 && file.uid() != geteuid().as_raw()
                || file.mode() & libc::S_ISGID != 0 && file.gid() != rustix::process::getegid().as_raw()
        })
}

/// Whether this folder is, or would be, on a file system that is mounted `noexec`.
pub fn forbids_execution(folder: &Path) -> bool {
    let system = folder.ancestors().find_map(|folder| rustix::fs::statvfs(folder).ok());
    system.is_some_and(|system| system.f_flag.contains(rustix::fs::StatVfsMountFlags::NOEXEC))
}

#[test]
fn only_a_setuid_file_of_another_user_gains_privileges() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mark = || fs::set_permissions(file.path(), fs::Permissions::from_mode(0o4755)).unwrap();
    mark();
    assert!(!gains_privileges(file.path()));
    if geteuid().is_root() {
        std::os::unix::fs::chown(file.path(), Some(65534), None).unwrap();
        mark();
        assert!(gains_privileges(file.path()));
    } else {
        assert!(gains_privileges(Path::new("/usr/bin/passwd")));
    }
}
