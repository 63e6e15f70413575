//! The program's barriers, and its waits for events.

use super::Replay;
use super::adapt::for_each_dependency;
use super::script::Prepared;
use crate::error::Result;
use crate::objects::replay_layout;
use framelight_schema::{Call, Command, Value, f};
use framelight_state::effects::image_barriers;
use framelight_state::layouts::UNDEFINED;

impl Replay {
    pub(super) fn play_barrier(&mut self, event: usize, prepared: Prepared) -> Result<()> {
        let capture = self.capture.clone();
        let Some(original) = capture.event_call(event) else { return Ok(()) };
        let is_wait = matches!(original.command(), Command::vkCmdWaitEvents | Command::vkCmdWaitEvents2);
        if is_wait && self.pass.is_some() {
            // A pass allows only the barriers that it declares. What is waited for came before the pass.
            return self.pause();
        }
        self.resume_pass()?;
        let old_layouts: Vec<_> =
            image_barriers(original).filter_map(|barrier| self.follow_image_barrier(barrier)).collect();
        if old_layouts.iter().any(Option::is_some) {
            let mut old_layouts = old_layouts.into_iter();
            for_each_dependency(self.script.edit(prepared), |dependency| {
                dependency.get(f::pImageMemoryBarriers).for_each(|barrier| {
                    if let Some(layout) = old_layouts.next().flatten() {
                        barrier.get(f::oldLayout).set(layout.into());
                    }
                });
            });
        }
        let (call, functions) = (self.script.call(prepared), &self.objects.functions);
        if !is_wait {
            return functions.record(call);
        }
        barriers_of_wait(call).into_iter().try_for_each(|(command, arguments)| {
            // SAFETY: these are a barrier's arguments, taken from a valid wait outside a pass.
            unsafe { functions.record_with(command, &arguments) }
        })
    }

    /// Notes the layout that a barrier leaves. For an image that the replay has, returns the old layout to use in
    /// place of the program's, if there is one.
    ///
    /// Both halves of a transfer between queue families state the same transition, which must happen only once. And
    /// an external owner may hand an image back in a layout that the replay never gave it.
    fn follow_image_barrier(&mut self, barrier: Value) -> Option<Option<u32>> {
        let image = self.objects.images.get_mut(&barrier.get(f::image).handle())?;
        let range = image.info.subresources(barrier.get(f::subresourceRange));
        let [old, new] = [f::oldLayout, f::newLayout].map(|field| barrier.get(field).u32());
        let is_transfer = barrier.get(f::srcQueueFamilyIndex).u32() != barrier.get(f::dstQueueFamilyIndex).u32();
        let first_aspect = range.aspects & range.aspects.wrapping_neg();
        let current = image.layouts().get(&image.info, first_aspect, range.mips.start, range.layers.start);
        if old != new || is_transfer {
            image.note_layout(&range, new);
        }
        // Another plane's barrier may have moved this one already, and filled it since.
        let is_planar = !image.info.format.planes.is_empty();
        Some((is_planar || is_transfer && (old != UNDEFINED || current == replay_layout(new))).then_some(current))
    }
}

/// The barriers that a wait for events holds, each with its arguments.
pub fn barriers_of_wait(wait: Call) -> Vec<(Command, Vec<u64>)> {
    if wait.command() == Command::vkCmdWaitEvents {
        // After the events come the two stage masks and the three lists, as in a barrier less its flags.
        return vec![(Command::vkCmdPipelineBarrier, [&wait.slots()[3..5], &[0], &wait.slots()[5..]].concat())];
    }
    let dependencies = wait.get(f::pDependencyInfos).iter();
    dependencies.map(|it| (Command::vkCmdPipelineBarrier2, vec![it.as_ptr::<u8>() as u64])).collect()
}
