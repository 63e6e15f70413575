//! Starts a program under the layer and holds the live link to it. Internal to Framelight.
//!
//! A [`Profile`] is a launch that can be saved. [`Session::start`] runs a [`Launch`], and [`Session::listen`] waits
//! for programs started elsewhere with [`environment`]. No call on a session blocks but [`Session::wait`].

mod destination;
mod dumper;
mod ending;
mod environment;
mod error;
mod event;
pub mod folders;
mod gl;
pub mod installed;
mod key;
mod launch;
mod obstacles;
mod os;
mod output;
mod profile;
mod program;
mod server;
mod session;
mod supervisor;
mod threads;
pub mod trust;
pub mod typed_path;
mod unpacked;
mod wine;

pub use destination::Destination;
pub use ending::{Ending, Exit};
pub use environment::environment;
pub use error::Error;
pub use event::{Event, KeyState, Saved, State};
pub use framelight_file::{Unfinished, with_remedy, write_settings, write_whole};
pub use framelight_link::{
    Conditions, CrashOptions, DISABLE_VARIABLE, Frame, FrameEnd, HostWriteMethod, Place, Reason,
};
pub use key::Key;
pub use launch::{Launch, Streams};
pub use obstacles::Obstacle;
pub use os::is_executable;
pub use profile::{CaptureOptions, Profile, parse_frame_end};
pub use session::{Controls, Order, Reporter, Session};
pub use threads::ThreadReport;
