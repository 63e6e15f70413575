//! The layer's messages, each with the call of the program's that caused it.

use crate::gpu::{Listener, Message};
use framelight_state::Id;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// One mistake in a loop can give a message for every draw.
pub const MOST_OF_ONE_KIND: usize = 1000;

#[derive(Clone, Copy)]
pub enum Origin {
    Event(usize),
    Creation(Id),
    /// A descriptor that was written before the first frame.
    EarlierUpdate,
}

pub struct Entry {
    pub origin: Origin,
    pub message: Message,
    /// The command buffers that the message names, each with its run, since their handles are used again.
    pub runs: Vec<(u64, usize)>,
}

pub struct Log {
    pub listener: Arc<Listener>,
    pub entries: Vec<Entry>,
    /// By the message's id, those that were not kept included.
    pub counts: FxHashMap<String, usize>,
    /// By handle.
    pub ids: FxHashMap<u64, Id>,
    pub runs: FxHashMap<u64, usize>,
    /// By run, the event that submitted it.
    pub submits: FxHashMap<usize, usize>,
    /// By run, the events of the commands that an old layer numbers, from 1.
    pub numbered: FxHashMap<usize, Vec<usize>>,
    prints_own_errors: bool,
}

impl Log {
    pub fn new(listener: Arc<Listener>, prints_own_errors: bool) -> Self {
        let (entries, counts, ids, runs, submits, numbered) = Default::default();
        Self { listener, entries, counts, ids, runs, submits, numbered, prints_own_errors }
    }

    /// Makes one of the program's calls, and says whether it was valid.
    pub fn judge<T>(&mut self, origin: Origin, call: impl FnOnce() -> T) -> (T, bool) {
        self.collect(None);
        let result = call();
        (result, self.collect(Some(origin)))
    }

    /// Takes the messages since the last call of this, which with no `origin` are about the engine's own work.
    pub fn collect(&mut self, origin: Option<Origin>) -> bool {
        let mut is_valid = true;
        for message in self.listener.take() {
            let runs: Vec<_> = handles_of(&message).filter_map(|it| Some((it, *self.runs.get(&it)?))).collect();
            // A recent layer checks a submit's layouts on a thread of its own, at any time until it has been awaited.
            let is_late = message.text.contains("vkQueueSubmit") && !message.is_hazard();
            let submit = runs.iter().find_map(|(_, run)| self.submits.get(run)).filter(|_| is_late);
            is_valid &= submit.is_some() || !message.is_invalid_call();
            match submit.map(|event| Origin::Event(*event)).or(origin) {
                Some(origin) => {
                    let count = self.counts.entry(message.id.clone()).or_default();
                    *count += 1;
                    self.entries.extend((*count <= MOST_OF_ONE_KIND).then_some(Entry { origin, message, runs }));
                }
                None if message.is_error && self.prints_own_errors => {
                    eprintln!("framelight: Validation Error in the replay [{}]: {}", message.id, message.text);
                }
                None => {}
            }
        }
        is_valid
    }
}

/// Splits a text after the hexadecimal digits that it starts with.
pub fn leading_hex(text: &str) -> Option<(u64, &str)> {
    let (digits, rest) = text.split_at(text.find(|it: char| !it.is_ascii_hexdigit()).unwrap_or(text.len()));
    Some((u64::from_str_radix(digits, 16).ok()?, rest))
}

/// All that may be a handle: the message's objects, and then the numbers in its text.
pub fn handles_of(message: &Message) -> impl Iterator<Item = u64> {
    let in_text = message.text.split("0x").skip(1).filter_map(leading_hex).map(|(handle, _)| handle);
    message.objects.iter().copied().chain(in_text)
}
