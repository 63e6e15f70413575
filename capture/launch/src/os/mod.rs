//! All that depends on Linux and X11.

mod exits;
mod files;
mod keyboard;
mod private;
mod processes;
mod receiver;
mod terminal;

pub(crate) use exits::ExitWatch;
pub use files::is_executable;
pub(crate) use files::*;
pub(crate) use keyboard::KeyWatcher;
pub(crate) use libc::SIGINT;
pub(crate) use private::*;
pub(crate) use processes::{ProcessTree, set_invoked_name, signal_name, thread_state, unique_name};
pub(crate) use receiver::Receiver;
pub(crate) use std::os::unix::net::UnixStream as Stream;
pub(crate) use terminal::capture_streams;
