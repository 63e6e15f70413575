//! Drives the GUI as a user would, with the real layer, worker and driver behind it.

mod accessibility;
mod buffers;
mod captures;
mod conditions;
mod copying;
mod costs;
mod crash_view;
mod debugger;
mod diff;
mod doctor;
mod draws;
mod driver;
mod editing;
mod explain;
mod from_code;
mod gl_reading;
mod gl_shaders;
mod history;
mod idle;
mod image;
mod keyboard;
mod launching;
mod layout;
mod mesh;
mod palette;
mod remote;
mod shaders;
mod stacks;
mod surviving;
mod tour;
mod typed_input;
mod validation;

use driver::Gui;

const FRAMELIGHT: &str = env!("CARGO_BIN_EXE_framelight");
