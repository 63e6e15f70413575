//! Recording the program's command buffers, changed only so that no shader runs and nothing blocks.

use super::log::Origin;
use super::resources::{range_of, take_over};
use super::{DryRun, hazard, plain_layout, rewrite, use_plain_layouts};
use crate::error::{During, Error, Result};
use crate::functions::Functions;
use crate::replay::{barriers_of_wait, for_each_dependency};
use ash::vk::{self, Handle as _};
use framelight_model::{Capture, EventKind, kind_of};
use framelight_schema::{Call, Calls, Command, Handle, Scope, Struct, Value, ValueMut, View, f};
use framelight_state::generated::is_generated;
use framelight_state::rays::changes_structures;

/// Fails early on a device that could replay the capture only by translating its commands.
pub fn expect_functions(capture: &Capture, functions: &Functions) -> Result<()> {
    let commands: rustc_hash::FxHashSet<_> = capture.calls.iter().map(Call::command).collect();
    let is_played = |it: &Command| it.scope() == Scope::CommandBuffer && !is_note(*it) && !follows_memory(*it);
    commands.into_iter().filter(is_played).try_for_each(|command| functions.get(command).map(drop))
}

/// Labels may have been opened before the capture, and there is one device.
fn is_note(command: Command) -> bool {
    kind_of(command) == EventKind::Label
        || matches!(command, Command::vkCmdSetDeviceMask | Command::vkCmdSetCheckpointNV)
}

/// Whether it acts on addresses or structures in memory, which a dry run lacks.
fn follows_memory(command: Command) -> bool {
    use Command::*;
    is_generated(command)
        || changes_structures(command)
        || matches!(
            command,
            vkCmdPreprocessGeneratedCommandsEXT
                | vkCmdCopyAccelerationStructureToMemoryKHR
                | vkCmdWriteAccelerationStructuresPropertiesKHR
                | vkCmdTraceRaysIndirect2KHR
        )
}

impl DryRun<'_> {
    /// Records the next run, which `parent` executes, and the secondaries that it executes in turn.
    pub(super) fn record_next_run(&mut self, parent: Option<u32>) -> Result<vk::CommandBuffer> {
        let (capture, index) = (self.capture, self.next_run);
        let run = capture.runs.get(index).filter(|run| run.parent == parent);
        let run = run.ok_or_else(|| Error::Damaged("a submit lacks a command buffer".into()))?;
        self.next_run += 1;
        let level = run.parent.map_or(vk::CommandBufferLevel::PRIMARY, |_| vk::CommandBufferLevel::SECONDARY);
        let buffer = self.queue.command_buffer(level)?;
        self.log.runs.insert(buffer.as_raw(), index);

        let mut calls = Calls::default();
        let begin = capture.call(capture.manifest.recordings[run.recording as usize].calls.start);
        calls.push_mapped(begin, |_, id| self.objects.handles.raw(id));
        calls.edit(0).get(f::pBeginInfo).remove_next(Struct::VkDeviceGroupCommandBufferBeginInfo);
        self.translate_addresses(calls.edit(0), run.events.start);
        let (origin, function) =
            (Origin::Event(run.events.start.saturating_sub(1)), self.functions.get(begin.command())?);
        // SAFETY: the call is the program's own, for a new command buffer of the same level.
        let (result, _) = self.log.judge(origin, || unsafe { calls.invoke(0, function, buffer.as_raw()) });
        vk::Result::from_raw(result as i32).result().during("recording")?;

        for event in run.events.clone().filter(|event| capture.events[*event].run == Some(index as u32)) {
            calls.clear();
            self.record_event(buffer, index, event, &mut calls)?;
        }
        let (origin, device) = (Origin::Event(run.events.end.saturating_sub(1)), &self.gpu.device);
        // SAFETY: the command buffer is recording.
        self.log.judge(origin, || unsafe { device.end_command_buffer(buffer) }).0.during("recording")?;
        Ok(buffer)
    }

    fn record_event(&mut self, buffer: vk::CommandBuffer, run: usize, event: usize, calls: &mut Calls) -> Result<()> {
        let Some(original) = self.capture.event_call(event).filter(|call| !is_note(call.command())) else {
            return Ok(());
        };
        let (command, kind) = (original.command(), self.capture.events[event].kind);
        let mut is_whole = true;
        calls.push_mapped(original, |kind, id| {
            let handle =
                if kind == Handle::Event { self.events.handle(&self.gpu, id) } else { self.objects.handles.raw(id) };
            is_whole &= handle != 0 || kind == Handle::CommandBuffer;
            handle
        });
        let may_lack_objects = matches!(kind, EventKind::Barrier | EventKind::BeginPass);
        if follows_memory(command) || !(is_whole || may_lack_objects) {
            self.left_out.insert(original.name());
            return Ok(());
        }
        let mut call = calls.edit(0);
        match kind {
            EventKind::Barrier => {
                self.hand_over(buffer, run, event, original);
                adapt_barrier(call);
            }
            EventKind::BeginPass | EventKind::Copy | EventKind::Clear => {
                call.by_ref().get(f::pRenderPassBegin).remove_next(Struct::VkDeviceGroupRenderPassBeginInfo);
                use_plain_layouts(call.by_ref());
                write_zeros(call);
            }
            EventKind::Draw => do_no_work(call),
            EventKind::Dispatch => {
                self.translate_addresses(call.by_ref(), event);
                do_no_work(call);
            }
            _ if command == Command::vkCmdExecuteCommands => {
                for position in 0..original.get(f::pCommandBuffers).len() {
                    let secondary = self.record_next_run(Some(run as u32))?;
                    call.by_ref().get(f::pCommandBuffers).at(position).set(secondary.as_raw());
                }
            }
            _ if original.get(f::pBindingInfos).or(original.get(f::pBindInfo)).is_null() => {}
            _ => self.translate_addresses(call, event),
        }
        let Some(call) = calls.get(0) else { return Ok(()) };
        let stand_ins = match self.events.would_block(original) {
            true if self.capture.events[event].pass.is_some() => Vec::new(),
            true => barriers_of_wait(call),
            false => vec![(command, call.slots()[1..].to_vec())],
        };
        stand_ins
            .into_iter()
            .try_for_each(|(command, arguments)| self.judge_command(buffer, run, event, command, &arguments))
    }

    /// `arguments` are those after the command buffer, and are the program's with this device's handles.
    fn judge_command(
        &mut self,
        buffer: vk::CommandBuffer,
        run: usize,
        event: usize,
        command: Command,
        arguments: &[u64],
    ) -> Result<()> {
        let kind = self.capture.events[event].kind;
        let is_labelled = self.log.listener.is_recent() && kind != EventKind::State;
        if is_labelled {
            self.labels.begin(&self.functions, buffer, self.capture, event)?;
        }
        // Transfers do run, and an invalid one could write outside its resource.
        let may_be_refused = matches!(kind, EventKind::Copy | EventKind::Clear);
        let (function, slots) = (self.functions.get(command)?, [&[buffer.as_raw()], arguments].concat());
        self.log.listener.refuse_invalid_calls(may_be_refused);
        // SAFETY: the function is this command's, and the program made the call with these arguments.
        let (_, is_valid) = self.log.judge(Origin::Event(event), || unsafe { command.invoke(function, &slots) });
        self.log.listener.refuse_invalid_calls(false);
        if (is_valid || !may_be_refused) && hazard::is_numbered(command) {
            self.log.numbered.entry(run).or_default().push(event);
        }
        if is_labelled {
            self.labels.end(&self.functions, buffer, self.capture, event)?;
        }
        Ok(())
    }

    /// On one queue, each half of an image's transfer between queue families is a full barrier for that image.
    fn hand_over(&mut self, buffer: vk::CommandBuffer, run: usize, event: usize, original: Call) {
        let is_signal = matches!(original.command(), Command::vkCmdSetEvent2);
        for barrier in framelight_state::effects::image_barriers(original).filter(|it| is_transfer(*it) && !is_signal) {
            let image = barrier.get(f::image).handle();
            let Some(info) = self.capture.image_info(image) else { continue };
            let range = range_of(info, &info.subresources(barrier.get(f::subresourceRange)));
            let layout = plain_layout(barrier.get(f::newLayout).u32());
            take_over(&self.gpu, buffer, self.objects.handles.get(image), range, layout);
            self.log.numbered.entry(run).or_default().push(event);
        }
    }

    fn translate_addresses(&self, call: ValueMut, event: usize) {
        rewrite(call, &mut |view| {
            let View::Address(address) = view else { return None };
            let place = self.capture.addresses().find(address, event)?;
            Some(self.gpu.address_of(self.objects.handles.get(place.buffer))? + place.offset)
        });
    }
}

fn is_transfer(barrier: Value) -> bool {
    barrier.get(f::srcQueueFamilyIndex).u32() != barrier.get(f::dstQueueFamilyIndex).u32()
}

fn adapt_barrier(call: ValueMut) {
    for_each_dependency(call, |mut dependency| {
        dependency.retain(f::pBufferMemoryBarriers, |_, barrier| barrier.get(f::buffer).bool());
        dependency.retain(f::pImageMemoryBarriers, |_, barrier| barrier.get(f::image).bool() && !is_transfer(barrier));
        for list in [f::pBufferMemoryBarriers, f::pImageMemoryBarriers] {
            dependency.by_ref().get(list).for_each(|mut barrier| {
                barrier.remove_next(Struct::VkExternalMemoryAcquireUnmodifiedEXT);
                for field in [f::srcQueueFamilyIndex, f::dstQueueFamilyIndex] {
                    barrier.by_ref().get(field).set(vk::QUEUE_FAMILY_IGNORED.into());
                }
                for field in [f::oldLayout, f::newLayout] {
                    barrier.by_ref().get(field).update(|layout| plain_layout(layout as u32).as_raw() as u64);
                }
            });
        }
    });
}

/// Makes the smallest count zero, so that one which is over a limit is still found.
fn do_no_work(call: ValueMut) {
    let counts =
        [f::instanceCount, f::taskCount, f::groupCountX, f::groupCountY, f::groupCountZ, f::width, f::height, f::depth];
    let present = counts.into_iter().filter(|name| !call.read().get(*name).is_null());
    if let Some(smallest) = present.min_by_key(|name| call.read().get(*name).u64()) {
        call.get(smallest).set(0);
    }
}

/// Buffers keep holding zeros, so that indirect commands do no work either.
fn write_zeros(mut call: ValueMut) {
    call.by_ref().get(f::data).set(0);
    call.by_ref().get(f::pData).for_each(|byte| byte.set(0));
    if !call.read().get(f::queryPool).is_null() {
        call.get(f::flags).update(|flags| flags & !u64::from(vk::QueryResultFlags::WAIT.as_raw()));
    }
}
