//! Operating-system calls.

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;

/// Only this user can read the sources that go in it.
pub(crate) fn temporary_folder() -> io::Result<tempfile::TempDir> {
    tempfile::Builder::new().prefix("framelight-").permissions(Permissions::from_mode(0o700)).tempdir()
}
