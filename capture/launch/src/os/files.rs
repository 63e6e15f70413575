//! Files and their paths.

use rustix::fs::{Access, access};
use rustix::process::geteuid;
use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// The dynamic loader splits `LD_PRELOAD` at each of these, and has no way to quote them.
const PRELOAD_SEPARATORS: &[u8] = b" :";

pub fn split_preloads(list: &OsStr) -> Vec<PathBuf> {
    let each = list.as_bytes().split(|byte| PRELOAD_SEPARATORS.contains(byte)).filter(|path| !path.is_empty());
    each.map(|path| OsStr::from_bytes(path).into()).collect()
}

/// Whether a library there can be named in a Vulkan manifest, and to the dynamic loader, which expands `$` too.
pub fn suits_loaders(folder: &Path) -> bool {
    folder.to_str().is_some_and(|path| !path.bytes().any(|byte| byte == b'$' || PRELOAD_SEPARATORS.contains(&byte)))
}

/// Readers see the old contents or the new, and a library that is mapped stays whole.
pub fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut file = crate::Unfinished::beside(path)?;
    file.write_all(bytes).and_then(|()| file.finish(path))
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
    use std::os::unix::fs::PermissionsExt;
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
