//! Mappings whose addresses the program manages itself. The layer cannot keep one of those after the program lets go
//! of it, nor hand out its own in place of one, so a shadow moves from mapping to mapping.

use crate::link;
use crate::track::State;
use framelight_state::Id;

impl State {
    /// Has `map` make the program's mapping of all of a memory, in place of any that the layer has.
    pub fn map_placed(&mut self, id: Id, map: impl FnOnce() -> Option<usize>) {
        let Some(memory) = self.memories.get_mut(&id) else { return };
        if memory.leave_mapping() {
            // SAFETY: it was the layer's mapping, which nothing reads now.
            unsafe { self.gpu.api.unmap_memory(memory.handle) };
        }
        memory.address = map();
        memory.is_placed = memory.address.is_some();
        memory.is_mapped_by_program = memory.is_placed;
        self.follow_mapping(id);
    }

    /// Has `unmap` end the program's mapping for real.
    pub fn unmap_placed(&mut self, id: Id, unmap: impl FnOnce() -> bool) {
        let Some(memory) = self.memories.get_mut(&id) else { return };
        let address = memory.address;
        memory.leave_mapping();
        if unmap() {
            (memory.is_placed, memory.is_mapped_by_program) = (false, false);
        } else {
            memory.address = address;
        }
        self.follow_mapping(id);
    }

    /// The driver may be told of the free much later, when the program has found another use for the addresses.
    pub fn unmap_before_free(&mut self, id: Id) {
        if let Some(memory) = self.memories.get_mut(&id).filter(|memory| memory.is_placed)
            && memory.leave_mapping()
        {
            // SAFETY: it is mapped, and freeing it would unmap it too.
            unsafe { self.gpu.api.unmap_memory(memory.handle) };
        }
    }

    fn follow_mapping(&mut self, id: Id) {
        if !self.memories.get(&id).is_some_and(super::Memory::has_shadow) {
            return self.shadow(id);
        }
        match (self.map(id), self.memories.get_mut(&id)) {
            (Ok(address), Some(memory)) => {
                let is_cached = memory.is_cached();
                // SAFETY: a memory with a shadow stays mapped until the shadow has left the mapping.
                memory.shadow.iter_mut().for_each(|shadow| unsafe { shadow.enter(address, is_cached) });
            }
            _ => link::notice("Memory could not be mapped again, so this capture may lack writes to it."),
        }
    }
}

impl super::Memory {
    /// Returns whether it was mapped.
    fn leave_mapping(&mut self) -> bool {
        self.shadow.iter_mut().for_each(super::Shadow::leave);
        self.address.take().is_some()
    }
}
