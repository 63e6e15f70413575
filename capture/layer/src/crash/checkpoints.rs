//! Puts checkpoints among a command buffer's commands, as the program records them.

use super::markers::{Lease, Word};
use super::passes::{Piece, Pieces};
use super::{Watch, inline};
use crate::device::Device;
use crate::intercept::Intercepted;
use crate::recording::Recording;
use ash::vk::{self, Handle as _};
use framelight_crash::Role;
use framelight_link::Marker;
use framelight_schema::{Call, Command, f};
use framelight_state::crash::Way;
use std::sync::Arc;

/// A recording's.
#[derive(Default)]
pub struct Checkpoints {
    /// A command buffer without one has none.
    pub(super) lease: Option<Arc<Lease>>,
    /// As in [`framelight_crash::log::Recording`].
    pub(super) positions: Vec<u32>,
    pub(super) inlined: Vec<u32>,
}

/// Where a command buffer's recording has got to.
#[derive(Default)]
pub struct Checkpointer {
    pass: Option<OpenPass>,
    /// Nothing may come between a pass that is suspended and the one that resumes it.
    is_suspended: bool,
    /// How many commands of secondaries it has taken in.
    inlined_count: u32,
}

#[derive(Default)]
struct OpenPass {
    /// Without these it runs whole.
    pieces: Option<Pieces>,
    subpass: u32,
    contents: vk::SubpassContents,
    /// How many things have begun in this subpass and must end in it.
    open_scopes: u32,
    suspends: bool,
}

/// The command that is being recorded.
struct Site<'a> {
    device: &'a Device,
    watch: &'a Watch,
    commands: vk::CommandBuffer,
    slot: u32,
    position: u32,
}

impl Checkpointer {
    pub fn begin(watch: &Watch, is_in_a_pass: bool, can_copy: bool) -> (Self, Checkpoints) {
        let lease = can_copy.then(|| watch.markers.lease()).flatten();
        let checkpointer = Self { pass: is_in_a_pass.then(OpenPass::default), ..Self::default() };
        (checkpointer, Checkpoints { lease, ..Checkpoints::default() })
    }

    /// Passes a command on, with its checkpoints. `copy` is the layer's, at this position of its recording,
    /// and `secondaries` are those that the recording executes so far.
    ///
    /// # Safety
    /// The program is recording this command, and every one since [`Self::begin`] has come through here.
    pub unsafe fn forward(
        &mut self,
        (device, watch): (&Device, &Watch),
        intercepted: &Intercepted,
        (copy, position): (Call, u32),
        secondaries: &[Arc<Recording>],
        checkpoints: &mut Checkpoints,
    ) {
        let Some(slot) = checkpoints.lease.as_ref().map(|lease| lease.slot) else { return };
        let commands = vk::CommandBuffer::from_raw(intercepted.call.slots()[0]);
        let mut site = Site { device, watch, commands, slot, position: position + self.inlined_count };
        let (role, way) = (Role::of(copy.entry()), watch.extensions.way());
        // SAFETY: passed on to the caller. Checkpoints go only where the pass that is followed here allows them.
        unsafe {
            if let Some(pass) = self.pass.as_mut().filter(|_| copy.command() == Command::vkCmdExecuteCommands) {
                let executed = &secondaries[secondaries.len().saturating_sub(copy.get(f::pCommandBuffers).len())..];
                if pass.take_in(&mut site, executed, &mut checkpoints.positions) {
                    self.inlined_count = site.position - position;
                    checkpoints.inlined.push(position);
                    return intercepted.answer(vk::Result::SUCCESS);
                }
            }
            if role == Role::Work && way != Way::Portable {
                site.mark(Word::Started);
            }
            let ends_scope = self.follow(&site, intercepted, copy);
            intercepted.forward();
            let is_placed = match (&self.pass, way) {
                _ if self.is_suspended => false,
                (None, _) => role != Role::None && site.mark(Word::Finished),
                (Some(pass), Way::Portable) => {
                    let is_due = role == Role::Work || ends_scope || copy.command() == Command::vkCmdExecuteCommands;
                    is_due && pass.mark_outside(&site, Piece::Middle)
                }
                (Some(pass), _) => {
                    let takes_commands = pass.contents != vk::SubpassContents::SECONDARY_COMMAND_BUFFERS;
                    role != Role::None && takes_commands && site.mark(Word::Finished)
                }
            };
            checkpoints.positions.extend(is_placed.then_some(site.position));
        }
    }

    /// Keeps track of the pass, and begins and ends one that runs in pieces. Returns whether a scope has ended.
    ///
    /// # Safety
    /// As for [`Self::forward`].
    unsafe fn follow(&mut self, site: &Site, intercepted: &Intercepted, copy: Call) -> bool {
        use Command::*;
        let contents = || {
            vk::SubpassContents::from_raw(copy.get(f::pSubpassBeginInfo).or(copy.arguments()).get(f::contents).i32())
        };
        match (copy.command(), &mut self.pass) {
            (vkCmdBeginRenderPass | vkCmdBeginRenderPass2 | vkCmdBeginRendering, _) => {
                let has =
                    |flag: vk::RenderingFlags| copy.get(f::pRenderingInfo).get(f::flags).has(flag.as_raw().into());
                let is_of_secondaries = has(vk::RenderingFlags::CONTENTS_SECONDARY_COMMAND_BUFFERS);
                let is_portable = site.watch.extensions.way() == Way::Portable;
                let pieces = is_portable.then(|| site.watch.passes.pieces_of(copy)).flatten();
                if let Some(pieces) = &pieces {
                    // SAFETY: the first piece is the program's call, with a compatible pass.
                    unsafe { intercepted.forward_with(pieces.arguments(Piece::First)) };
                }
                let contents =
                    if is_of_secondaries { vk::SubpassContents::SECONDARY_COMMAND_BUFFERS } else { contents() };
                let suspends = has(vk::RenderingFlags::SUSPENDING);
                (self.pass, self.is_suspended) =
                    (Some(OpenPass { pieces, contents, suspends, ..Default::default() }), false);
            }
            (vkCmdNextSubpass | vkCmdNextSubpass2, Some(pass)) => {
                (pass.subpass, pass.contents, pass.open_scopes) = (pass.subpass + 1, contents(), 0);
            }
            (command, Some(pass)) if command.as_str().starts_with("vkCmdEndRender") => {
                // SAFETY: the program is about to end the pass here, and ends the last piece instead.
                unsafe { pass.go_on_as(site, Piece::Last, || site.watch.markers.barrier(site.commands)) };
                (self.is_suspended, self.pass) = (pass.suspends, None);
            }
            (command, Some(pass)) => return pass.follow_scopes(command),
            // A secondary may have ended what was suspended.
            (_, None) => self.is_suspended &= Role::of(copy.entry()) == Role::None,
        }
        false
    }
}

impl OpenPass {
    /// Returns whether the command ends one.
    fn follow_scopes(&mut self, command: Command) -> bool {
        use Command::*;
        match command {
            // Beginning a pass would undo the last two.
            vkCmdBeginQuery
            | vkCmdBeginQueryIndexedEXT
            | vkCmdBeginConditionalRenderingEXT
            | vkCmdBeginTransformFeedbackEXT
            | vkCmdSetRenderingAttachmentLocations
            | vkCmdSetRenderingInputAttachmentIndices => self.open_scopes += 1,
            vkCmdEndQuery
            | vkCmdEndQueryIndexedEXT
            | vkCmdEndConditionalRenderingEXT
            | vkCmdEndTransformFeedbackEXT => {
                self.open_scopes = self.open_scopes.saturating_sub(1);
                return true;
            }
            _ => {}
        }
        false
    }

    /// Records the commands of these secondaries, with checkpoints, if that can be done. The site moves to the last.
    ///
    /// # Safety
    /// The site is in this pass, where the program is executing them.
    unsafe fn take_in(&mut self, site: &mut Site, secondaries: &[Arc<Recording>], positions: &mut Vec<u32>) -> bool {
        if self.pieces.is_none() || self.open_scopes > 0 {
            return false;
        }
        let state = site.device.state.lock();
        if !secondaries.iter().all(|secondary| inline::can_be_inlined(site.device, &state, secondary)) {
            return false;
        }
        // SAFETY: passed on to the caller. The program takes its own state as lost after executing a secondary.
        unsafe {
            self.go_on_as(site, Piece::Inline, || site.watch.markers.barrier(site.commands));
            for call in secondaries.iter().flat_map(|secondary| inline::commands_of(secondary)) {
                site.position += 1;
                inline::repeat(site.device, site.commands, call);
                let is_due = self.follow_scopes(call.command()) || Role::of(call.entry()) == Role::Work;
                positions.extend((is_due && self.mark_outside(site, Piece::Inline)).then_some(site.position));
            }
            self.go_on_as(site, Piece::Middle, || site.watch.markers.barrier(site.commands));
        }
        true
    }

    /// Leaves the pass for a checkpoint, if that can be done.
    ///
    /// # Safety
    /// The site is in this pass.
    unsafe fn mark_outside(&self, site: &Site, next: Piece) -> bool {
        // SAFETY: passed on to the caller.
        self.open_scopes == 0 && unsafe { self.go_on_as(site, next, || _ = site.mark(Word::Finished)) }
    }

    /// Ends the piece that is open, records something, and begins the next. False if the pass runs whole.
    ///
    /// # Safety
    /// The site is in this pass, with no scope open.
    unsafe fn go_on_as(&self, site: &Site, next: Piece, between: impl FnOnce()) -> bool {
        let Some(pieces) = &self.pieces else { return false };
        // SAFETY: passed on to the caller.
        unsafe {
            pieces.leave(site.device, site.commands, self.subpass);
            between();
            pieces.resume(site.device, site.commands, next, (self.subpass, self.contents));
        }
        true
    }
}

/// Sets the layer's checkpoints apart from null, and from what a layer below may have set.
const TAG: u64 = 0x7c << 56;

impl Site<'_> {
    /// Always true, for the checkpoint that it places.
    ///
    /// # Safety
    /// The device's way allows one here.
    unsafe fn mark(&self, word: Word) -> bool {
        // SAFETY: passed on to the caller. The driver only hands the pointer back.
        unsafe {
            match &self.watch.extensions.checkpoints {
                Some(functions) => {
                    let value = TAG | (word as u64) << 55 | u64::from(self.slot) << 32 | u64::from(self.position);
                    (functions.cmd_set_checkpoint_nv)(self.commands, value as *const _);
                }
                None => self.watch.markers.write(self.commands, self.slot, word, self.position),
            }
        }
        true
    }
}

/// The slot of one of the layer's checkpoints, and what its having reached a stage says.
pub(super) fn read_checkpoint(data: &vk::CheckpointDataNV) -> Option<(u32, Marker)> {
    let value = Some(data.p_checkpoint_marker as u64).filter(|value| value >> 56 == TAG >> 56)?;
    let (position, is_before) = (value as u32, value >> 55 & 1 == Word::Started as u64);
    let has_finished = data.stage.contains(vk::PipelineStageFlags::BOTTOM_OF_PIPE);
    let finished = if has_finished { position.saturating_sub(is_before.into()) } else { 0 };
    Some(((value >> 32) as u32 & 0x7f_ffff, Marker { started: position, finished }))
}
