//! What differs between two frames, of one capture or two.
//!
//! `steps` walks a frame and notes what each event reads, and `align` pairs the events of two walks.

#![allow(dead_code)]

mod align;
mod facts;
mod inputs;
mod memory;
mod settings;
mod steps;

pub use align::align;
