//! Patches 0 to 3, each in a `patch_color` that is written through a mapping and read as a uniform.
//!
//! | Patch | Its mapping |
//! |---|---|
//! | 0 | is placed, and stays |
//! | 1 | is placed each frame, and unmapped before the submit; its addresses stay reserved and are then wiped |
//! | 2 | is an ordinary one of the same memory, each frame |
//! | 3 | is placed, of memory that is freed while mapped; its addresses are then put to another use |

use crate::Options;
use crate::harness::layouts::binding;
use crate::harness::patches::{WRONG, patch_paint};
use crate::harness::recipe::{QUAD, Recipe, UNIFORM};
use crate::harness::{BLACK, Gpu, Needs, Quad, Stage, Target};
use crate::scenes::SIZE;
use ash::{ext, khr, vk};

/// Enough for the kernel to be asked about writes, and a multiple of any alignment.
const LENGTH: usize = 2 << 20;
const SLOT: usize = 8192;

pub fn run(options: &Options) {
    let features = vk::PhysicalDeviceMapMemoryPlacedFeaturesEXT::default();
    let mut features = features.memory_map_placed(true).memory_unmap_reserve(true);
    let extensions = &[khr::map_memory2::NAME, ext::map_memory_placed::NAME];
    let gpu = &Gpu::new(options, Needs { extensions, more: vec![&mut features], ..Needs::default() });
    let api = khr::map_memory2::Device::new(&gpu.instance, &gpu.device);
    let color = gpu.color_image("color", SIZE);
    let target = Target::new(gpu, &color, None, Some(BLACK));
    let bindings = [binding(0, vk::DescriptorType::UNIFORM_BUFFER, 1)];
    let set_layout = gpu.set_layout(vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings));
    let sets = [(); 4].map(|()| gpu.allocate_set(set_layout, &bindings, Default::default(), None));
    let layout = gpu.layout(&[set_layout]);
    let pipeline = Recipe { stages: &[QUAD, UNIFORM], ..Recipe::new(&target, layout) }.build(gpu);

    let place = |block: &Block, address: *mut u8| {
        let mut placed = vk::MemoryMapPlacedInfoEXT::default().placed_address(address.cast());
        let info = vk::MemoryMapInfoKHR::default().memory(block.memory).size(vk::WHOLE_SIZE);
        let (info, mut given) =
            (info.flags(vk::MemoryMapFlags::PLACED_EXT).push_next(&mut placed), std::ptr::null_mut());
        call!((api.fp().map_memory2_khr)(gpu.device.handle(), &info, &mut given)).result().unwrap();
        assert_eq!(given, address.cast());
        address
    };
    let (lasting, moving) = (Block::new(gpu), Block::new(gpu));
    let (lasting_address, reserved) = (place(&lasting, reserve()), reserve());
    let mut reused = Vec::new();
    let mut stage = Stage::new(gpu, options, Some(&color), 2);
    while let Some(frame) = stage.begin() {
        // SAFETY: each mapping has room for every patch's slot.
        let paint = |mapping: *mut u8, patch: u32| unsafe {
            mapping.add(patch as usize * SLOT).cast::<[f32; 4]>().write(patch_paint(patch, frame.number));
        };
        paint(lasting_address, 0);
        paint(place(&moving, reserved), 1);
        let info = vk::MemoryUnmapInfoKHR::default().memory(moving.memory).flags(vk::MemoryUnmapFlagsKHR::RESERVE_EXT);
        call!((api.fp().unmap_memory2_khr)(gpu.device.handle(), &info)).result().unwrap();
        assert!(fill(reserved, libc::MAP_FIXED));
        paint(call!(gpu.device.map_memory(moving.memory, 0, vk::WHOLE_SIZE, Default::default())).unwrap().cast(), 2);
        call!(gpu.device.unmap_memory(moving.memory));
        let brief = Block::new(gpu);
        let brief_address = place(&brief, reserve());
        paint(brief_address, 3);

        for (patch, block) in [&lasting, &moving, &moving, &brief].into_iter().enumerate() {
            let range = [vk::DescriptorBufferInfo { buffer: block.buffer, offset: (patch * SLOT) as u64, range: 16 }];
            let write = vk::WriteDescriptorSet::default().dst_set(sets[patch]).buffer_info(&range);
            call!(gpu.device.update_descriptor_sets(&[write.descriptor_type(bindings[0].descriptor_type)], &[]));
        }
        target.pass(frame.commands, || {
            frame.commands.use_pipeline(pipeline);
            for (patch, set) in (0..).zip(sets) {
                frame.commands.use_set(layout, set, &[]);
                frame.commands.draw_patch(layout, Quad::patch(&color, patch, WRONG));
            }
        });
        stage.end(&frame);
        gpu.wait_idle();
        brief.destroy(gpu);
        // Another thread may have been given the addresses first.
        reused.extend(fill(brief_address, libc::MAP_FIXED_NOREPLACE).then_some(brief_address));
        // SAFETY: they are mapped, unless the freeing of a memory has wrongly taken them away since.
        assert!(reused.iter().all(|address| unsafe { address.read_volatile() } == 0xff));
    }
    [lasting, moving].into_iter().for_each(|block| block.destroy(gpu));
}

/// Aligned addresses that nothing else will be given.
fn reserve() -> *mut u8 {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    // SAFETY: the kernel chooses where.
    let start = unsafe { libc::mmap(std::ptr::null_mut(), 2 * LENGTH, libc::PROT_NONE, flags, -1, 0) };
    assert_ne!(start, libc::MAP_FAILED);
    start.map_addr(|address| address.next_multiple_of(LENGTH)).cast()
}

/// Puts plain memory at addresses from [`reserve`], with ones in every slot. Returns whether it could.
fn fill(address: *mut u8, how: i32) -> bool {
    let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | how);
    // SAFETY: the caller replaces only what is its own, and the slots lie in the new mapping.
    unsafe {
        let is_mapped = libc::mmap(address.cast(), LENGTH, access, flags, -1, 0) == address.cast();
        if is_mapped {
            address.write_bytes(0xff, 4 * SLOT);
        }
        is_mapped
    }
}

struct Block {
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
}

impl Block {
    fn new(gpu: &Gpu) -> Self {
        let info = vk::BufferCreateInfo::default().size(LENGTH as u64).usage(vk::BufferUsageFlags::UNIFORM_BUFFER);
        let buffer = call!(gpu.device.create_buffer(&info, None)).unwrap();
        let requirements = call!(gpu.device.get_buffer_memory_requirements(buffer));
        assert_eq!(requirements.size, LENGTH as u64);
        let flags = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let memory = gpu.allocate(requirements, flags);
        call!(gpu.device.bind_buffer_memory(buffer, memory, 0)).unwrap();
        Self { buffer, memory }
    }

    fn destroy(self, gpu: &Gpu) {
        call!(gpu.device.destroy_buffer(self.buffer, None));
        call!(gpu.device.free_memory(self.memory, None));
    }
}
