//! The process that reads captures and replays them, so that a fault in a driver costs one answer and no more.

use crate::remote::Host;
use crate::remote::replay::Relay;
use anyhow::Context;
use framelight_engine::{Engine, Options};
use framelight_protocol::Client;
use std::path::Path;

/// Its worker starts with the first request.
pub fn client(executable: &Path, host: Option<&Host>) -> Client {
    host.map_or_else(|| Client::new(executable), |host| Client::with_command(host.worker(executable)))
}

/// Answers requests from standard input until it closes, or has another machine answer them.
pub fn run(mut relay: Option<Relay>) -> anyhow::Result<()> {
    let mut engine = Engine::new(Options::from_environment());
    framelight_protocol::serve(|request, job| match &mut relay {
        Some(relay) if !Relay::is_for_this_machine(request) => relay.answer(request, job),
        _ => engine.answer(request, job),
    })
    .context("the worker cannot use its pipes")
}
