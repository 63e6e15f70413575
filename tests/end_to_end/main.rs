//! Runs the real binary on the scenes. Every expected value comes from how a scene is drawn, which its file in
//! `tests/scenes/src/scenes` says. Each capture and replay runs under the validation layer, and any error fails.

mod addresses;
mod as_ran;
mod backlog;
mod bad_input;
mod bench;
mod buffers;
mod compare;
mod concurrency;
mod descriptor_buffers;
mod descriptor_heaps;
mod diff;
mod explain;
mod features;
mod fidelity;
mod generated;
mod hints;
mod history;
mod image_formats;
mod image_overlays;
mod images;
mod inputs;
mod launching;
mod memory;
mod meshes;
mod overlay;
mod queries;
mod random_stacks;
mod rays;
mod replay;
mod timing;
mod triggers;
mod validation;
mod verdicts;
mod visibility;
mod windows;
