//! Binding and filling the sets that stand for descriptor buffers.

use super::Replay;
use super::script::{Script, Step};
use crate::error::Result;
use crate::objects::Objects;
use ash::vk;
use framelight_model::Capture;
use framelight_schema::{Call, Entry, f};
use framelight_state::effects::transfer_arguments;

/// Turns each command that points a set into a descriptor buffer into one that binds the set that stands for it.
pub(super) fn bind_lowered_sets(script: &mut Script, capture: &Capture, objects: &Objects) {
    for (event, sets) in &objects.lowered_sets.binds {
        script.steps[*event] = Step::Nothing;
        let Some(original) = capture.event_call(*event).filter(|_| !sets.is_empty()) else { continue };
        let (arguments, handles) = (transfer_arguments(original), &objects.handles);
        let sets: Vec<vk::DescriptorSet> = sets.iter().map(|set| handles.get(*set)).collect();
        let (layout, first) = (arguments.get(f::layout).handle(), arguments.get(f::firstSet).or(arguments.get(f::set)));
        let info = vk::BindDescriptorSetsInfoKHR::default()
            .stage_flags(vk::ShaderStageFlags::from_raw(arguments.get(f::stageFlags).u32()))
            .layout(handles.get(layout))
            .first_set(first.u32())
            .descriptor_sets(&sets);
        let (name, slots) = match arguments.get(f::pipelineBindPoint).present() {
            None => ("vkCmdBindDescriptorSets2", vec![0, (&raw const info) as u64]),
            Some(point) => {
                let (count, sets) = (sets.len() as u64, sets.as_ptr() as u64);
                ("vkCmdBindDescriptorSets", vec![0, point.u64(), handles.raw(layout), first.u64(), count, sets, 0, 0])
            }
        };
        if let Some(entry) = Entry::from_name(name).filter(|_| !sets.contains(&vk::DescriptorSet::null())) {
            // SAFETY: the slots are that command's, and what they point to outlives the copy that is made of it.
            script.set_state(*event, unsafe { Call::from_program(entry, &slots) });
        }
    }
}

impl Replay {
    /// Brings the sets that stand for descriptor buffers up to date for an event and those just after it.
    pub(super) fn load_lowered_sets(&mut self, event: usize) -> Result<()> {
        let mut loads = self.objects.lowered_sets.due_at(event);
        if loads.is_empty() {
            return Ok(());
        }
        self.pause()?;
        self.gpu.barrier();
        loads.sort_by_key(|load| (load.stored.buffer, load.stored.offset));
        let Objects { lowered_sets, descriptors, handles, .. } = &mut self.objects;
        for loads in loads.chunk_by(|a, b| a.stored.buffer == b.stored.buffer) {
            let (buffer, start) = (loads[0].stored.buffer, loads[0].stored.offset);
            let size = loads.iter().map(|load| load.stored.range().end - start).max().unwrap_or(0);
            let copy = self.gpu.readback(size)?;
            let region = (size > 0).then_some(vk::BufferCopy { src_offset: start, dst_offset: 0, size });
            self.gpu.copy_buffer(handles.get(buffer), copy.handle(), region.as_slice());
            let bytes = copy.read()?;
            for load in loads {
                let bytes = &bytes[(load.stored.offset - start) as usize..][..load.stored.size as usize];
                let mut contents = self.capture.decode_set(load.stored, bytes, event);
                lowered_sets.finish(*load, &mut contents, &self.gpu, handles)?;
                descriptors.replace(load.set, contents);
            }
        }
        descriptors.write_changes(handles)
    }
}
