//! The program's notes. Any frame may yet be captured, so the latest are always kept.

use crate::os::PerProcess;
use crate::record::Frame;
use crate::timing;
use framelight_state::saved::Note;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::ops::RangeInclusive;

const MOST_NOTES: usize = 4096;
const LONGEST_BYTES: usize = 16 << 10;

static NOTES: PerProcess<Mutex<Notes>> = PerProcess::new();

#[derive(Default)]
struct Notes {
    /// Those from before the first device or capture, which go in every capture.
    preamble: Vec<String>,
    is_past_preamble: bool,
    /// Oldest first, each with its time.
    latest: VecDeque<(u64, String)>,
}

pub fn text_of(bytes: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(LONGEST_BYTES)]);
    Some(text.trim_end().to_owned()).filter(|text| !text.is_empty())
}

pub fn add(bytes: &[u8]) {
    let Some(text) = text_of(bytes) else { return };
    let mut notes = NOTES.get().lock();
    if !notes.is_past_preamble && notes.preamble.len() < MOST_NOTES {
        return notes.preamble.push(text);
    }
    if notes.latest.len() == MOST_NOTES {
        notes.latest.pop_front();
    }
    notes.latest.push_back((timing::now(), text));
}

pub fn end_preamble() {
    NOTES.get().lock().is_past_preamble = true;
}

/// The preamble and the notes of this time, each of those with the nearest of the frames.
pub fn made_in(span_ns: RangeInclusive<u64>, frames: &[Frame]) -> Vec<Note> {
    let notes = NOTES.get().lock();
    let frame_at = |time: u64| frames.iter().find(|it| time < it.facts.span_ns.end).or(frames.last());
    let timed = notes.latest.iter().filter(|(time, _)| span_ns.contains(time));
    let timed = timed.map(|(time, text)| Note { frame: frame_at(*time).map(|it| it.facts.number), text: text.clone() });
    notes.preamble.iter().map(|text| Note { frame: None, text: text.clone() }).chain(timed).collect()
}
