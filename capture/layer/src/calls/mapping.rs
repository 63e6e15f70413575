//! Mapping and unmapping. The layer answers both itself, from a mapping of the whole memory.

use super::journal;
use crate::device::Device;
use crate::intercept::Intercepted;
use ash::vk;
use framelight_schema::f;
use framelight_state::Objects;

pub fn map(device: &Device, intercepted: &Intercepted) {
    let call = intercepted.call;
    let info = call.get(f::pMemoryMapInfo).or(call.arguments());
    let mut state = device.state.lock();
    let id = state.objects.id_of(info.get(f::memory));
    let Some(memory) = state.memories.get_mut(&id).filter(|memory| !memory.is_imported) else { return };
    memory.is_mapped_by_program = true;
    match state.map(id) {
        Ok(address) => {
            // SAFETY: `ppData` is where the program wants the address.
            unsafe { (call.get(f::ppData).u64() as *mut u64).write(address as u64 + info.get(f::offset).u64()) };
            intercepted.answer(vk::Result::SUCCESS);
            state.shadow(id);
        }
        Err(error) => intercepted.answer(error),
    }
    state.frames.layer_time += intercepted.start.elapsed();
    journal(&mut state, intercepted);
}

pub fn unmap(device: &Device, intercepted: &Intercepted) {
    let info = intercepted.call.get(f::pMemoryUnmapInfo).or(intercepted.call.arguments());
    let mut state = device.state.lock();
    let id = state.objects.id_of(info.get(f::memory));
    let Some(memory) = state.memories.get_mut(&id).filter(|memory| !memory.is_imported) else { return };
    memory.is_mapped_by_program = false;
    state.unmap_if_unused(id);
    intercepted.answer(vk::Result::SUCCESS);
    journal(&mut state, intercepted);
}
