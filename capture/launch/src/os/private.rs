//! Folders and sockets that only their user can reach.

use rustix::process::{getegid, geteuid};
use std::fs::{self, Metadata, Permissions};
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixDatagram, UnixListener};
use std::path::{Path, PathBuf};
use std::{env, io};

/// A socket's path has at most 107 bytes, of which Framelight's own part takes fewer than 47.
const LONGEST_SOCKET_FOLDER: usize = 60;
const FOLDER_MODE: u32 = 0o700;
const SOCKET_MODE: u32 = 0o600;
/// In a user namespace, the files of every user outside seem to be this one's, and so do root's.
const UNMAPPED_USER: u32 = 65534;

/// For a user who has no runtime folder or no home.
pub fn fallback_folder() -> PathBuf {
    let suits = |it: &PathBuf| it.is_absolute() && it.is_dir() && super::suits_loaders(it) && is_short(it);
    Some(env::temp_dir()).filter(suits).unwrap_or("/tmp".into()).join(format!("framelight-{}", geteuid().as_raw()))
}

pub fn can_hold_sockets(folder: &Path) -> bool {
    let is_private = |it: Metadata| it.is_dir() && is_own(&it) && !lets_others_write(&it);
    is_short(folder) && folder.to_str().is_some() && fs::metadata(folder).is_ok_and(is_private)
}

fn is_short(folder: &Path) -> bool {
    folder.as_os_str().len() <= LONGEST_SOCKET_FOLDER
}

fn is_own(file: &Metadata) -> bool {
    file.uid() == geteuid().as_raw()
}

/// Where each user has a group of their own, the usual umask lets that write.
fn lets_others_write(folder: &Metadata) -> bool {
    folder.mode() & libc::S_IWOTH != 0 || folder.mode() & libc::S_IWGRP != 0 && folder.gid() != getegid().as_raw()
}

fn refusal(folder: &Path, why: &str) -> io::Error {
    io::Error::new(io::ErrorKind::PermissionDenied, format!("{} {why}", folder.display()))
}

/// Fails if another user may have put something in it, which closing it now would not undo.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(FOLDER_MODE).create(folder)?;
    let (link, target) = (fs::symlink_metadata(folder)?, fs::metadata(folder)?);
    if !is_own(&link) || !is_own(&target) {
        return Err(refusal(folder, "belongs to another user"));
    }
    if lets_others_write(&target) {
        return Err(refusal(folder, "can be written by other users"));
    }
    if target.mode() & 0o077 != 0 {
        fs::set_permissions(folder, Permissions::from_mode(FOLDER_MODE))?;
    }
    Ok(())
}

/// Fails if another user could swap this folder, or one around it, for one of theirs. It need not exist yet.
pub fn check_surroundings(folder: &Path) -> io::Result<()> {
    let in_namespace = || fs::read_to_string("/proc/self/uid_map").is_ok_and(|map| !map.contains("4294967295"));
    let real = folder.ancestors().find_map(|it| it.canonicalize().ok()).unwrap_or_default();
    for outer in folder.ancestors().skip(1).chain(real.ancestors()) {
        let Ok(metadata) = fs::metadata(outer) else { continue };
        if !(is_own(&metadata) || metadata.uid() == 0 || metadata.uid() == UNMAPPED_USER && in_namespace()) {
            return Err(refusal(outer, "belongs to another user"));
        }
        // With the sticky bit, as on /tmp, each can move only their own.
        if lets_others_write(&metadata) && metadata.mode() & libc::S_ISVTX == 0 {
            return Err(refusal(outer, "can be written by other users"));
        }
    }
    Ok(())
}

pub fn create_temporary_folder() -> io::Result<tempfile::TempDir> {
    tempfile::Builder::new().prefix("framelight-").permissions(Permissions::from_mode(FOLDER_MODE)).tempdir()
}

/// Also removes the sockets that killed processes left beside it. Fails with `AddrInUse` if a live one has the path.
pub fn listen_privately(path: &Path) -> io::Result<UnixListener> {
    let folder = path.parent().unwrap_or(path);
    create_private_folder(folder)?;
    for other in fs::read_dir(folder)?.flatten() {
        // Until it has its mode, a socket may not be bound yet.
        let is_ready = other.metadata().is_ok_and(|it| it.file_type().is_socket() && it.mode() & 0o777 == SOCKET_MODE);
        if (is_ready || other.path() == path) && is_dead(&other.path()) {
            _ = fs::remove_file(other.path());
        }
    }
    let listener = UnixListener::bind(path)?;
    fs::set_permissions(path, Permissions::from_mode(SOCKET_MODE))?;
    Ok(listener)
}

/// A live one answers that it is of another type, and never hears of it. It would take a caller for a part of its run.
fn is_dead(socket: &Path) -> bool {
    let tried = UnixDatagram::unbound().and_then(|it| it.connect(socket));
    tried.is_err_and(|error| error.kind() == io::ErrorKind::ConnectionRefused)
}
