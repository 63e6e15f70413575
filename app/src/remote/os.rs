//! What depends on Unix.

use std::path::Path;
use std::process::Command;

pub use std::os::unix::fs::symlink;

/// Ctrl-C reaches every process of the terminal's job, and ssh has to outlive it to pass the stop on.
/// A process group of its own would do too, but there ssh could not ask for a password.
pub fn deaf_to_interrupts(program: &Path) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", "trap '' INT; exec \"$@\"", "sh"]).arg(program);
    command
}
