//! Mapping and unmapping. Unless the program manages the addresses, the layer answers both itself, from a mapping of
//! the whole memory.

use super::journal;
use crate::device::Device;
use crate::intercept::Intercepted;
use crate::timing::own_time;
use ash::vk;
use framelight_schema::{Struct, Value, f};
use framelight_state::Objects;

pub fn map(device: &Device, intercepted: &Intercepted) {
    let call = intercepted.call;
    let info = call.get(f::pMemoryMapInfo).or(call.arguments());
    let mut state = device.state.lock();
    let id = state.objects.id_of(info.get(f::memory));
    let Some(memory) = state.memories.get_mut(&id).filter(|memory| !memory.is_imported) else { return };
    if info.get(f::flags).has(vk::MemoryMapFlags::PLACED_EXT.as_raw().into()) {
        if info.get(f::offset).bool() || info.get(f::size).u64() < memory.size {
            return intercepted.answer(vk::Result::ERROR_MEMORY_MAP_FAILED);
        }
        let address = info.next(Struct::VkMemoryMapPlacedInfoEXT);
        // SAFETY: that is the struct, whose pointer is not followed.
        let address = unsafe { address.as_slice::<vk::MemoryMapPlacedInfoEXT>() }.first().map(|it| it.p_placed_address);
        state.map_placed(id, || address.filter(|_| intercepted.forward()).map(|address| address as usize));
        return journal(&mut state, intercepted);
    }
    memory.is_mapped_by_program = true;
    match own_time::outside(|| state.map(id)).0 {
        Ok(address) => {
            // SAFETY: `ppData` is where the program wants the address.
            unsafe { (call.get(f::ppData).u64() as *mut u64).write(address as u64 + info.get(f::offset).u64()) };
            intercepted.answer(vk::Result::SUCCESS);
            state.make_room_for_shadow(id);
            state.shadow(id);
        }
        Err(error) => intercepted.answer(error),
    }
    journal(&mut state, intercepted);
}

pub fn unmap(device: &Device, intercepted: &Intercepted) {
    let info = intercepted.call.get(f::pMemoryUnmapInfo).or(intercepted.call.arguments());
    let mut state = device.state.lock();
    let id = state.objects.id_of(info.get(f::memory));
    let Some(memory) = state.memories.get_mut(&id).filter(|memory| !memory.is_imported) else { return };
    if memory.is_placed || info.get(f::flags).has(vk::MemoryUnmapFlagsKHR::RESERVE_EXT.as_raw().into()) {
        state.unmap_placed(id, || intercepted.forward());
    } else {
        memory.is_mapped_by_program = false;
        state.unmap_if_unused(id);
        intercepted.answer(vk::Result::SUCCESS);
    }
    journal(&mut state, intercepted);
}

/// A placed mapping of a part would leave the layer no way to map the rest.
///
/// # Safety
/// `features` is the program's own, writable.
pub unsafe fn hide_placed_ranges(features: Value) {
    let feature = features.next(Struct::VkPhysicalDeviceMapMemoryPlacedFeaturesEXT).get(f::memoryMapRangePlaced);
    if !feature.is_null() {
        // SAFETY: it is a `VkBool32` of the program's.
        unsafe { feature.as_ptr::<u32>().cast_mut().write(vk::FALSE) };
    }
}
