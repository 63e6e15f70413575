//! A secondary command buffer cannot leave its pass for a checkpoint. So the primary records its commands again, in
//! place of executing it.

use crate::device::Device;
use crate::recording::Recording;
use crate::track::State;
use ash::vk::{self, Handle as _};
use framelight_schema::{Call, Command, Function, Handle};
use framelight_state::generated::is_generated;

/// Holds for as long as the state is locked.
pub fn can_be_inlined(device: &Device, state: &State, secondary: &Recording) -> bool {
    use Command::*;
    let can_be_repeated = |call: Call| {
        // A layout, unlike any other object, may be destroyed while a command buffer that names it is still used.
        let mut has_its_layouts = true;
        call.arguments().visit_handles(&mut |kind, handle| {
            if kind == Handle::PipelineLayout && handle != 0 {
                has_its_layouts &= state.objects.is_alive(state.objects.id_at(kind, handle, secondary.stamp));
            }
        });
        let outlasts_its_buffer = matches!(
            call.command(),
            vkCmdExecuteCommands | vkCmdSetRenderingAttachmentLocations | vkCmdSetRenderingInputAttachmentIndices
        );
        has_its_layouts && !outlasts_its_buffer && !is_generated(call.command()) && function(device, call).is_some()
    };
    !secondary.calls.is_empty() && commands_of(secondary).all(can_be_repeated)
}

/// All after `vkBeginCommandBuffer`.
pub fn commands_of(secondary: &Recording) -> impl Iterator<Item = Call<'_>> {
    secondary.calls.iter().skip(1)
}

/// A push by a template was recorded as a plain push, which has another function.
fn function(device: &Device, call: Call) -> Option<Function> {
    if call.entry().command() == call.command() {
        return device.next(call.entry());
    }
    call.command().entries().find_map(|entry| device.next(entry))
}

/// # Safety
/// The call is of a secondary that can be inlined, and that the command buffer could execute here.
pub unsafe fn repeat(device: &Device, commands: vk::CommandBuffer, call: Call) {
    let mut arguments = call.slots().to_vec();
    arguments[0] = commands.as_raw();
    // SAFETY: passed on to the caller.
    function(device, call).into_iter().for_each(|function| _ = unsafe { call.command().invoke(function, &arguments) });
}
