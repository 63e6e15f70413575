//! The process that reads captures and replays them, so that a fault in a driver costs one answer and no more.

use anyhow::Context;
use framelight_engine::{Engine, Options};

/// Answers requests from standard input until it closes.
pub fn run() -> anyhow::Result<()> {
    let mut engine = Engine::new(Options::from_environment());
    framelight_protocol::serve(|request, job| engine.answer(request, job)).context("the worker cannot use its pipes")
}
