//! Conditional rendering and stream-out, which a pause has to end and the next draw to begin again.

use super::Replay;
use super::script::Prepared;
use crate::error::Result;
use crate::gpu::{Buffer, Placement};
use ash::vk::{self, Handle};
use framelight_schema::{Call, Command, f};

/// No device has more.
const STREAM_OUT_BUFFERS: usize = 4;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Activity {
    #[default]
    Off,
    On,
    Suspended,
}

#[derive(Default)]
pub(super) struct Scopes {
    pub condition: Option<Prepared>,
    is_condition_begun: bool,
    stream_out: Activity,
    /// A bit for each stream-out buffer that has been bound.
    stream_out_buffers: u32,
    /// Where stream-out had got to when it was suspended.
    counters: Option<Buffer>,
}

impl Scopes {
    /// What a checkpoint holds of it, unless stream-out is under way.
    pub fn to_keep(&self) -> Option<Self> {
        let Self { condition, stream_out_buffers, .. } = *self;
        (self.stream_out == Activity::Off).then_some(Self { condition, stream_out_buffers, ..Self::default() })
    }

    pub fn note_state(&mut self, call: Call) {
        if call.command() == Command::vkCmdBindTransformFeedbackBuffersEXT {
            let bindings = (call.get(f::firstBinding).u32()..u32::BITS).take(call.get(f::pBuffers).len());
            self.stream_out_buffers |= bindings.fold(0, |all, binding| all | 1 << binding);
        }
    }
}

impl Replay {
    /// The condition begins at the next command that it can affect, so that it never spans the edge of a pass.
    pub(super) fn set_condition(&mut self, condition: Option<Prepared>) -> Result<()> {
        self.suspend_condition()?;
        self.scopes.condition = condition;
        Ok(())
    }

    pub(super) fn resume_condition(&mut self) -> Result<()> {
        match self.scopes.condition {
            Some(call) if !std::mem::replace(&mut self.scopes.is_condition_begun, true) => self.record(call),
            _ => Ok(()),
        }
    }

    fn suspend_condition(&mut self) -> Result<()> {
        if !std::mem::take(&mut self.scopes.is_condition_begun) {
            return Ok(());
        }
        // SAFETY: it was begun in this subpass, or outside any as it ends now.
        unsafe { self.objects.functions.record_with(Command::vkCmdEndConditionalRenderingEXT, &[]) }
    }

    pub(super) fn begin_stream_out(&mut self, call: Prepared) -> Result<()> {
        self.ready_to_draw()?;
        self.scopes.stream_out = Activity::On;
        self.record(call)
    }

    pub(super) fn end_stream_out(&mut self, call: Prepared) -> Result<()> {
        self.ready_to_draw()?;
        self.resume_stream_out()?;
        self.scopes.stream_out = Activity::Off;
        self.record(call)
    }

    pub(super) fn resume_stream_out(&mut self) -> Result<()> {
        if self.scopes.stream_out != Activity::Suspended {
            return Ok(());
        }
        self.scopes.stream_out = Activity::On;
        self.record_with_counters(Command::vkCmdBeginTransformFeedbackEXT)
    }

    pub fn suspend_scopes(&mut self) -> Result<()> {
        if self.scopes.stream_out == Activity::On {
            self.scopes.stream_out = Activity::Suspended;
            self.record_with_counters(Command::vkCmdEndTransformFeedbackEXT)?;
        }
        self.suspend_condition()
    }

    /// How far stream-out has got in one of its buffers, from where that is bound.
    pub fn streamed_bytes(&mut self, buffer: u32) -> Result<u64> {
        self.pause()?;
        let Some(counters) = &self.scopes.counters else { return Ok(0) };
        let counters = self.gpu.read_start(counters, counters.size)?;
        Ok(counters.as_chunks().0.get(buffer as usize).map_or(0, |bytes| u32::from_le_bytes(*bytes).into()))
    }

    fn record_with_counters(&mut self, command: Command) -> Result<()> {
        let usage = vk::BufferUsageFlags::TRANSFORM_FEEDBACK_COUNTER_BUFFER_EXT;
        let counters = match &mut self.scopes.counters {
            Some(counters) => counters,
            none => none.insert(self.gpu.buffer(4 * STREAM_OUT_BUFFERS as u64, usage, Placement::Device)?),
        };
        let bound = self.scopes.stream_out_buffers;
        let count = (u32::BITS - bound.leading_zeros()).min(STREAM_OUT_BUFFERS as u32);
        let buffers: [u64; STREAM_OUT_BUFFERS] =
            std::array::from_fn(|i| if bound >> i & 1 == 1 { counters.handle().as_raw() } else { 0 });
        let offsets: [u64; STREAM_OUT_BUFFERS] = std::array::from_fn(|i| 4 * i as u64);
        // SAFETY: both commands take a first counter, a count, and that many buffers and offsets.
        unsafe {
            self.objects
                .functions
                .record_with(command, &[0, count.into(), buffers.as_ptr() as u64, offsets.as_ptr() as u64])
        }
    }
}
