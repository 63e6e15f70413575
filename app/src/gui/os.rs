//! What the window asks of Linux.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

/// Keeps a program from Framelight's terminal, and from the Ctrl-C that ends Framelight.
pub fn detach(command: &mut Command) -> &mut Command {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0)
}
