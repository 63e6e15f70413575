//! Device-generated commands and indirect copies, lowered to the ordinary commands that they stand for.
//!
//! What they do lies in buffers that the GPU writes, so the caller supplies those bytes from a replay.

mod copies;
mod execution_sets;
mod layout;
mod sequences;

pub(crate) use execution_sets::ExecutionSets;

use crate::Capture;
use crate::addresses::Place;
use ash::vk::BufferUsageFlags as Usage;
use framelight_protocol::Error;
use framelight_schema::{Call, Calls, Command, Entry};
use framelight_state::saved::Id;
use std::ops::Range;

/// One sequence of tokens, or one copy.
#[derive(Clone, Debug)]
pub struct Sequence {
    /// Its position in the program's buffer.
    pub index: u32,
    /// Its part of [`Lowered::calls`]. The last does the work.
    pub calls: Range<usize>,
    /// The pipeline or the shader objects that it takes from the execution set.
    pub shaders: Vec<Id>,
}

/// Handles are ids, and addresses are the program's. A push with no pipeline layout of its own names the indirect
/// commands layout that describes one.
#[derive(Default)]
pub struct Lowered {
    pub calls: Calls,
    /// Those that do any work.
    pub sequences: Vec<Sequence>,
}

impl Lowered {
    pub fn calls_of(&self, sequence: &Sequence) -> impl Iterator<Item = Call<'_>> {
        sequence.calls.clone().filter_map(|index| self.calls.get(index))
    }

    /// Adds a command, given its arguments after the command buffer.
    ///
    /// # Safety
    /// There are as many as it has, and each pointer leads to what the others say.
    unsafe fn push(&mut self, command: Command, arguments: &[u64]) {
        let slots = [&[0], arguments].concat();
        if let Some(entry) = Entry::from_name(command.as_str()) {
            // SAFETY: passed on to the caller. The call is copied at once.
            self.calls.push_mapped(unsafe { Call::from_program(entry, &slots) }, |_, id| id);
        }
    }

    /// Makes a sequence of the calls since the last one.
    fn end_sequence(&mut self, index: u32, shaders: Vec<Id>) {
        let start = self.sequences.last().map_or(0, |last| last.calls.end);
        self.sequences.push(Sequence { index, calls: start..self.calls.len(), shaders });
    }
}

/// Bytes of a buffer.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub place: Place,
    pub size: u64,
}

/// An event whose commands lie in a buffer. Read its count, then its stream, and then lower it.
#[derive(Clone, Copy)]
pub struct Generated<'a> {
    capture: &'a Capture,
    event: usize,
    call: Call<'a>,
}

impl Capture {
    pub fn generated(&self, event: usize) -> Option<Generated<'_>> {
        let call = self.event_call(event).filter(|call| framelight_state::generated::is_generated(call.command()))?;
        Some(Generated { capture: self, event, call })
    }
}

impl Generated<'_> {
    /// Where the number of sequences lies, unless the call states it.
    pub fn count_source(self) -> Result<Option<Extent>, Error> {
        let [_, address] = framelight_state::generated::argument_addresses(self.call);
        (address != 0).then(|| self.extent(address, 4, Usage::INDIRECT_BUFFER, "its count")).transpose()
    }

    /// How many sequences or copies there are, given the bytes at [`Self::count_source`].
    pub fn count(self, bytes: Option<&[u8]>) -> u32 {
        let most = if self.is_copy() { self.copy_count() } else { self.most_sequences() };
        bytes.map_or(most, |bytes| word(bytes, 0).min(most))
    }

    /// Where the first `count` of them lie.
    pub fn stream_source(self, count: u32) -> Result<Option<Extent>, Error> {
        let Some(last) = count.checked_sub(1) else { return Ok(None) };
        let (stride, size) = if self.is_copy() { self.copy_spacing() } else { self.layout()?.spacing() };
        let [address, _] = framelight_state::generated::argument_addresses(self.call);
        let size = u64::from(last).saturating_mul(stride).saturating_add(size);
        self.extent(address, size, Usage::INDIRECT_BUFFER, "its commands").map(Some)
    }

    /// `stream` is the bytes at [`Self::stream_source`].
    pub fn lower(self, count: u32, stream: &[u8]) -> Result<Lowered, Error> {
        if self.is_copy() { self.lower_copies(count, stream) } else { self.lower_sequences(count, stream) }
    }

    fn is_copy(self) -> bool {
        self.call.command() != Command::vkCmdExecuteGeneratedCommandsEXT
    }

    /// As much as its buffer has of `size` bytes from an address.
    fn up_to(self, address: u64, size: u64, usage: Usage) -> Option<Extent> {
        let (capture, suits) = (self.capture, |buffer| self.capture.buffer_has_usage(buffer, usage));
        let place = capture.addresses().find_preferring(address, self.event, suits)?;
        Some(Extent { place, size: size.min(capture.buffer_size(place.buffer)? - place.offset) })
    }

    fn extent(self, address: u64, size: u64, usage: Usage, what: &str) -> Result<Extent, Error> {
        self.up_to(address, size, usage).filter(|it| it.size == size).ok_or_else(|| self.stray(address, size, what))
    }

    fn stray(self, address: u64, size: u64, what: &str) -> Error {
        self.fault(&format!("has {what} in {size} bytes at address {address:#x}, which are not within a live buffer"))
    }

    fn fault(self, what: &str) -> Error {
        Error::Replay(format!(
            "{} (event {}) {what}; running it could fault the GPU. Check what the program writes to its commands, \
             which `export --buffer` gives at the event before",
            self.call.name(),
            self.capture.event_ref(self.event).event,
        ))
    }
}

/// Zero beyond the end.
fn word(bytes: &[u8], index: usize) -> u32 {
    bytes.as_chunks().0.get(index).map_or(0, |word| u32::from_le_bytes(*word))
}

/// The two words from this one on.
fn double_word(bytes: &[u8], index: usize) -> u64 {
    u64::from(word(bytes, index)) | u64::from(word(bytes, index + 1)) << 32
}

/// What follows an offset.
fn from(bytes: &[u8], offset: u64) -> &[u8] {
    bytes.get(offset as usize..).unwrap_or_default()
}
