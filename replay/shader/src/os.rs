//! Operating-system calls.

use rustix::process::{Pid, Resource, Rlimit, prlimit};
use std::fs::{File, Permissions};
use std::io::{self, Read, Seek};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

const MOST_MEMORY: u64 = 4 << 30;
const MOST_OUTPUT: u64 = 16 << 20;

/// Only this user can read the sources that go in it.
pub(crate) fn temporary_folder() -> io::Result<tempfile::TempDir> {
    tempfile::Builder::new().prefix("framelight-").permissions(Permissions::from_mode(0o700)).tempdir()
}

/// As [`Command::output`], for a compiler whose source may expand without end, or include a pipe.
pub(crate) fn output_within_limits(command: &mut Command, patience: Duration) -> io::Result<Output> {
    let [stdout, stderr] = [tempfile::tempfile()?, tempfile::tempfile()?];
    let mut child = command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
    for (resource, most) in [(Resource::As, MOST_MEMORY), (Resource::Fsize, 16 * MOST_OUTPUT), (Resource::Core, 0)] {
        // It fails only if the child has ended, or has a lower limit already.
        _ = prlimit(Some(Pid::from_child(&child)), resource, Rlimit { current: Some(most), maximum: Some(most) });
    }
    let deadline = Instant::now() + patience;
    while Instant::now() < deadline {
        if let Some(status) = child.try_wait()? {
            return Ok(Output { status, stdout: contents(stdout)?, stderr: contents(stderr)? });
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    child.kill()?;
    child.wait()?;
    Err(io::Error::new(io::ErrorKind::TimedOut, format!("it was stopped after {} seconds", patience.as_secs())))
}

fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MOST_OUTPUT).read_to_end(&mut bytes).map(|_| bytes)
}

#[test]
fn a_program_that_never_ends_is_stopped() {
    let error = output_within_limits(Command::new("sleep").arg("1000"), Duration::from_millis(10)).unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::TimedOut);
}
