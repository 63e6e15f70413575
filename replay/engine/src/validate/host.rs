//! The calls outside command buffers that later commands depend on, and the program's `VkEvent`s.

use super::DryRun;
use super::log::Origin;
use super::resources::{range_of, take_over};
use crate::error::Result;
use crate::gpu::{Gpu, Owned};
use ash::vk::Handle as _;
use framelight_schema::{Call, Calls, Command, Value, f};
use framelight_state::Id;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

#[derive(Default)]
pub struct Events {
    handles: FxHashMap<Id, Owned>,
    /// Those that a command has set. The others were set by the host or before the capture, if at all.
    set: FxHashSet<Id>,
}

impl Events {
    pub fn handle(&mut self, gpu: &Rc<Gpu>, id: Id) -> u64 {
        if !self.handles.contains_key(&id) {
            // SAFETY: the description is whole, and holds no pointers.
            let created = gpu.own(unsafe { gpu.device.create_event(&Default::default(), None) });
            self.handles.extend(created.ok().map(|event| (id, event)));
        }
        self.handles.get(&id).map_or(0, Owned::raw)
    }

    /// Takes in a command. Returns whether it is a wait that nothing here would end.
    pub fn would_block(&mut self, call: Call) -> bool {
        match call.command() {
            Command::vkCmdSetEvent | Command::vkCmdSetEvent2 => _ = self.set.insert(call.get(f::event).handle()),
            Command::vkCmdResetEvent | Command::vkCmdResetEvent2 => _ = self.set.remove(&call.get(f::event).handle()),
            _ => {}
        }
        call.get(f::pEvents).iter().any(|event| !self.set.contains(&event.handle()))
    }
}

impl DryRun<'_> {
    pub(super) fn play_host_call(&mut self, event: usize) -> Result<()> {
        let Some(call) = self.capture.event_call(event) else { return Ok(()) };
        match call.command() {
            Command::vkUpdateDescriptorSets => self.update_descriptors(event, call),
            // Later commands get a new one, so that this cannot race with those in flight.
            Command::vkSetEvent | Command::vkResetEvent => {
                self.events.handles.remove(&call.get(f::event).handle());
                self.events.set.remove(&call.get(f::event).handle());
                Ok(())
            }
            Command::vkResetQueryPool if self.objects.handles.raw(call.get(f::queryPool).handle()) != 0 => {
                let (pool, device) = (self.objects.handles.get(call.get(f::queryPool).handle()), &self.gpu.device);
                let [first, count] = [f::firstQuery, f::queryCount].map(|field| call.get(field).u32());
                // SAFETY: the program reset these same queries.
                self.queue.run_aside(|commands| unsafe { device.cmd_reset_query_pool(commands, pool, first, count) })
            }
            Command::vkTransitionImageLayout => {
                let Self { capture, gpu, objects, queue, .. } = self;
                queue.run_aside(|commands| {
                    for transition in call.get(f::pTransitions).iter() {
                        let image = transition.get(f::image).handle();
                        let Some(info) = capture.image_info(image) else { continue };
                        let range = range_of(info, &info.subresources(transition.get(f::subresourceRange)));
                        let layout = super::plain_layout(transition.get(f::newLayout).u32());
                        take_over(gpu, commands, objects.handles.get(image), range, layout);
                    }
                })
            }
            _ => Ok(()),
        }
    }

    /// Leaves out the writes and copies that name what the frames never use, and so the capture lacks.
    fn update_descriptors(&mut self, event: usize, original: Call) -> Result<()> {
        let handles = &self.objects.handles;
        let mut calls = Calls::default();
        calls.push_mapped(original, |_, id| handles.raw(id));
        for list in [f::pDescriptorWrites, f::pDescriptorCopies] {
            let is_whole = |item: Value| {
                let mut is_whole = item.get(f::dstSet).bool();
                item.visit_handles(&mut |_, id| is_whole &= handles.raw(id) != 0);
                is_whole
            };
            calls.edit(0).retain(list, |index, _| is_whole(original.get(list).at(index)));
        }
        let (function, device) = (self.functions.get(original.command())?, self.gpu.device.handle().as_raw());
        // SAFETY: the call is the program's own, with live handles. No shader runs that could read the sets meanwhile.
        self.log.judge(Origin::Event(event), || unsafe { calls.invoke(0, function, device) });
        Ok(())
    }
}
