//! The process that reads captures and replays them, so that a fault in a driver costs one answer and no more.

use crate::remote::Host;
use crate::remote::replay::Relay;
use anyhow::Context;
use framelight_engine::{Engine, Options};
use framelight_launch::{folders, trust};
use framelight_protocol::{Client, Request};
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
        _ => keeping_trust(request, || engine.answer(request, job)),
    })
    .context("the worker cannot use its pipes")
}

/// A file that is written to gets a new identity. Bookmarks run nothing, so it stays as trusted as it was.
fn keeping_trust<T>(request: &Request, answer: impl FnOnce() -> T) -> T {
    let Request::ChangeBookmarks { path, .. } = request else { return answer() };
    // In the middle of another worker's change, the file would seem untrusted.
    let _turn = std::fs::File::open(folders::cache()).inspect(|folder| _ = folder.lock());
    let (was_trusted, answer) = (trust::is_trusted(Path::new(path)), answer());
    if was_trusted {
        trust::remember(Path::new(path));
    }
    answer
}
