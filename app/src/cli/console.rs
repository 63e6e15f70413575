//! The standard streams. Unlike `println!`, nothing here panics when a pipe is closed, and no name from a capture
//! can steer the terminal.

use super::progress;
use anyhow::Context;
use framelight_protocol::inert;
use std::fmt::Display;
use std::io::{self, Write};

/// Writes an answer to standard output. A reader that has had enough, like `head`, is no error: it gives false.
pub fn answer(text: impl Display) -> anyhow::Result<bool> {
    drop(progress::wipe());
    let mut output = io::BufWriter::new(io::stdout().lock());
    match writeln!(output, "{}", inert(&text.to_string())).and_then(|()| output.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        result => result.map(|()| true).context("cannot write to standard output"),
    }
}

/// Writes a notice or an error to standard error, in one piece, as a program may be writing there too.
pub fn say(text: impl Display) {
    drop(progress::wipe());
    _ = io::stderr().write_all(inert(&format!("framelight: {text}\n")).as_bytes());
}
