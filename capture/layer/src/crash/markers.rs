//! The buffer in which the GPU says how far it has got, and the commands that write it.

use super::Extensions;
use crate::gpu::{Gpu, Scratch};
use ash::prelude::VkResult;
use ash::vk::{self, AccessFlags as Access, MemoryPropertyFlags as Flags, PipelineStageFlags as Stage};
use framelight_link::{Board, MARKER_BYTES, MARKER_SLOTS, Marker};
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const COHERENT: Flags = Flags::from_raw(Flags::HOST_VISIBLE.as_raw() | Flags::HOST_COHERENT.as_raw());

pub struct Markers {
    pub gpu: Arc<Gpu>,
    board: Arc<Board>,
    buffer: vk::Buffer,
    /// Where its memory is mapped, unless that is the board's own pages.
    own_address: Option<usize>,
    objects: Mutex<Option<Scratch>>,
    free: Arc<Mutex<Vec<u32>>>,
    write_marker: Option<vk::PFN_vkCmdWriteBufferMarkerAMD>,
}

/// The use of one slot, by a command buffer's recording or by a queue.
pub struct Lease {
    pub slot: u32,
    /// The last batch that it was submitted in, and how many unfinished ones it is in.
    pub last_batch: AtomicU32,
    pub in_flight: AtomicU32,
    free: Arc<Mutex<Vec<u32>>>,
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.free.lock().push(self.slot);
    }
}

#[derive(Clone, Copy)]
pub enum Word {
    Started,
    Finished,
}

impl Markers {
    /// # Safety
    /// The device has these extensions.
    pub unsafe fn new(gpu: &Arc<Gpu>, board: &Arc<Board>, extensions: &Extensions) -> VkResult<Self> {
        let mut objects = Scratch::new(gpu);
        // SAFETY: passed on to the caller. The board is kept for as long as the objects.
        let (buffer, own_address) = match unsafe { import(&mut objects, board, extensions) } {
            Some(buffer) => (buffer, None),
            None => {
                objects = Scratch::new(gpu);
                let (usage, choices) = (vk::BufferUsageFlags::TRANSFER_DST, [COHERENT | Flags::HOST_CACHED, COHERENT]);
                let (buffer, memory) = objects.buffer(MARKER_BYTES as u64, usage, &choices)?;
                // SAFETY: the memory is mappable, and has just been made.
                let address = unsafe { gpu.api.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default()) }?;
                (buffer, Some(address as usize))
            }
        };
        Ok(Self {
            gpu: gpu.clone(),
            board: board.clone(),
            buffer,
            own_address,
            objects: Mutex::new(Some(objects)),
            free: Arc::new(Mutex::new((0..MARKER_SLOTS as u32).rev().collect())),
            write_marker: extensions.buffer_marker.as_ref().map(|it| it.cmd_write_buffer_marker_amd),
        })
    }

    /// Whether the launcher sees a marker only once it has been read here.
    pub fn are_copied(&self) -> bool {
        self.own_address.is_some()
    }

    pub fn lease(&self) -> Option<Arc<Lease>> {
        let (slot, free) = (self.free.lock().pop()?, self.free.clone());
        Some(Arc::new(Lease { slot, last_batch: 0.into(), in_flight: 0.into(), free }))
    }

    fn with_own_words(&self, slot: u32, act: impl FnOnce(&[AtomicU32; 2])) {
        let Some(address) = self.own_address else { return };
        let objects = self.objects.lock();
        if objects.is_some() {
            // SAFETY: the memory is mapped while the lock is held and it has not been freed, and holds every slot.
            act(unsafe { &*(address as *const [AtomicU32; 2]).add(slot as usize) });
        }
    }

    pub fn read(&self, slot: u32) -> Marker {
        self.with_own_words(slot, |[started, finished]| {
            self.board.set_marker(slot, Marker { started: started.load(Relaxed), finished: finished.load(Relaxed) });
        });
        self.board.marker(slot)
    }

    /// For a slot that the GPU is not using.
    pub fn clear(&self, slot: u32) {
        self.with_own_words(slot, |words| words.iter().for_each(|word| word.store(0, Relaxed)));
        self.board.set_marker(slot, Marker::default());
    }

    pub fn free(&self) {
        self.objects.lock().take();
    }

    /// Has a word written as the commands before have started or finished.
    ///
    /// # Safety
    /// The command buffer is being recorded, for a queue that can copy. Without buffer markers, it is outside a pass.
    pub unsafe fn write(&self, commands: vk::CommandBuffer, slot: u32, word: Word, value: u32) {
        let offset = 8 * u64::from(slot) + 4 * word as u64;
        let stage = [Stage::TOP_OF_PIPE, Stage::BOTTOM_OF_PIPE][word as usize];
        // SAFETY: passed on to the caller.
        unsafe {
            match self.write_marker {
                Some(write) => write(commands, stage, self.buffer, offset, value),
                None => self.update_alone(commands, [(offset, value.to_le_bytes().as_slice())]),
            }
        }
    }

    /// Has slots cleared that earlier work is still using.
    ///
    /// # Safety
    /// The command buffer is being recorded, for a queue that can copy, and is outside a pass.
    pub unsafe fn clear_later(&self, commands: vk::CommandBuffer, slots: &[u32]) {
        if !slots.is_empty() {
            // SAFETY: passed on to the caller.
            unsafe { self.update_alone(commands, slots.iter().map(|slot| (8 * u64::from(*slot), [0; 8].as_slice()))) };
        }
    }

    /// Writes when all before has finished, and before anything more starts.
    ///
    /// # Safety
    /// As for [`Self::clear_later`].
    unsafe fn update_alone<'a>(&self, commands: vk::CommandBuffer, writes: impl IntoIterator<Item = (u64, &'a [u8])>) {
        // SAFETY: passed on to the caller.
        unsafe {
            self.barrier(commands);
            for (offset, bytes) in writes {
                self.gpu.api.cmd_update_buffer(commands, self.buffer, offset, bytes);
            }
            self.barrier(commands);
        }
    }

    /// # Safety
    /// The command buffer is being recorded, and is outside a pass.
    pub unsafe fn barrier(&self, commands: vk::CommandBuffer) {
        let everything = vk::MemoryBarrier::default()
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE | Access::HOST_READ);
        let (before, after) = (Stage::ALL_COMMANDS, Stage::ALL_COMMANDS | Stage::HOST);
        // SAFETY: passed on to the caller.
        unsafe {
            self.gpu.api.cmd_pipeline_barrier(commands, before, after, Default::default(), &[everything], &[], &[])
        };
    }
}

/// A buffer over the board's own pages, where the driver takes them.
///
/// # Safety
/// The device has these extensions, and the board outlives the objects.
unsafe fn import(objects: &mut Scratch, board: &Board, extensions: &Extensions) -> Option<vk::Buffer> {
    const PAGES: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::HOST_ALLOCATION_EXT;
    let (gpu, pointer, size) = (objects.gpu.clone(), board.marker_pages().cast(), MARKER_BYTES as u64);
    let is_aligned = |alignment: &u64| [pointer as u64, size].iter().all(|it| it.is_multiple_of(*alignment));
    let functions = extensions.import_alignment.filter(is_aligned).and(extensions.import.as_ref())?;
    let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(PAGES);
    let info =
        vk::BufferCreateInfo::default().size(size).usage(vk::BufferUsageFlags::TRANSFER_DST).push_next(&mut external);
    let mut properties = vk::MemoryHostPointerPropertiesEXT::default();
    // SAFETY: passed on to the caller. Each call is given what those before have made or checked.
    unsafe {
        (functions.get_memory_host_pointer_properties_ext)(gpu.api.handle(), PAGES, pointer, &mut properties)
            .result()
            .ok()?;
        let buffer = objects.own(gpu.api.create_buffer(&info, None), ash::Device::destroy_buffer).ok()?;
        let needs = Some(gpu.api.get_buffer_memory_requirements(buffer)).filter(|needs| needs.size <= size)?;
        let allowed = needs.memory_type_bits & properties.memory_type_bits;
        let (kind, _) =
            (0u32..).zip(&gpu.memory_types).find(|(at, it)| allowed >> at & 1 == 1 && it.contains(COHERENT))?;
        let mut pages = vk::ImportMemoryHostPointerInfoEXT::default().handle_type(PAGES).host_pointer(pointer);
        let info =
            vk::MemoryAllocateInfo::default().allocation_size(size).memory_type_index(kind).push_next(&mut pages);
        let memory = objects.own(gpu.api.allocate_memory(&info, None), ash::Device::free_memory).ok()?;
        gpu.api.bind_buffer_memory(buffer, memory, 0).ok().map(|()| buffer)
    }
}
