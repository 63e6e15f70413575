//! Eight ways to write a uniform. In frame N, stripe S of `color` is N,S,200.
//!
//! | Stripe | Its colour |
//! |---|---|
//! | 0 | is written to coherent memory, and another range is flushed |
//! | 1 | is put in the mapping by `read()` |
//! | 2 | lies in memory that is allocated for the frame, and freed while mapped |
//! | 3 | is written between a map of one page and an unmap |
//! | 4, 5 | share a page; the GPU writes the first, and the program the second while the GPU's write is under way |
//! | 6 | lies in the program's own pages, imported |
//! | 7 | is written over the GPU's, once an event has told that the GPU is done |

use super::*;
use crate::Options;
use crate::harness::{Needs, Stage};
use ash::ext::external_memory_host;
use std::io::{Read, Write};

/// Well inside a block, where the kernel watches whole pages.
const AT: u64 = 64 << 10;
const HOST_PAGES: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::HOST_ALLOCATION_EXT;

pub fn run(options: &Options) {
    let mut pages = vec![0u8; 2 * BLOCK as usize];
    let gpu = Gpu::new(options, Needs { extensions: &[external_memory_host::NAME], ..Needs::default() });
    let (device, color) = (&gpu.device, gpu.color_image("color", SIZE));
    let memories = [(); 5].map(|()| owned_block(&gpu, BLOCK));
    let [flushed, piped, brief, shared, awaited] = memories.map(|memory| owned_buffer_in(&gpu, "uniforms", memory));
    let [to_flushed, to_piped, to_shared, to_awaited] =
        [0, 1, 3, 4].map(|at| Mapping::of(&gpu, memories[at], 0, BLOCK));
    let (imported, to_imported) = import(&gpu, &mut pages);
    let mut sources = [flushed, piped, flushed, brief, shared, shared, imported, awaited].map(|buffer| (buffer, AT));
    sources[5].1 += 256;
    let stripes = Stripes::of_uniforms(&gpu, &color, &sources);
    let (mut reader, mut writer) = std::io::pipe().unwrap();
    let event = gpu.event();
    let early = gpu.command_buffer();

    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let color_of = |stripe| stripe_color(frame.number, stripe);
        to_flushed.write_color(AT, color_of(0));
        let elsewhere = vk::MappedMemoryRange::default().memory(memories[0]).size(4096);
        call!(device.flush_mapped_memory_ranges(&[elsewhere])).unwrap();

        writer.write_all(bytemuck::bytes_of(&normalised(color_of(1)))).unwrap();
        to_piped.with(|bytes| reader.read_exact(&mut bytes[AT as usize..][..16])).unwrap();

        let passing_memory = block(&gpu, BLOCK);
        Mapping::of(&gpu, passing_memory, 0, BLOCK).write_color(AT, color_of(2));
        let passing = buffer_in(&gpu, "passing", passing_memory, buffer_info(BLOCK));
        stripes.point(&gpu, 2, (passing, AT));

        Mapping::of(&gpu, memories[2], AT, 4096).write_color(0, color_of(3));
        call!(device.unmap_memory(memories[2]));

        let commands = Commands::begin(&gpu, early);
        commands.memory_barrier();
        call!(device.cmd_update_buffer(early, shared, AT, bytemuck::bytes_of(&normalised(color_of(4)))));
        call!(device.cmd_fill_buffer(early, awaited, 0, BLOCK, 1));
        release_to_host(commands);
        call!(device.cmd_set_event(early, event, vk::PipelineStageFlags::ALL_COMMANDS));
        commands.submit(Default::default(), vk::Fence::null());
        to_shared.write_color(AT + 256, color_of(5));
        to_imported.write_color(AT, color_of(6));
        while !call!(device.get_event_status(event)).unwrap() {
            std::thread::yield_now();
        }
        to_awaited.write_color(AT, color_of(7));

        frame.commands.memory_barrier();
        stripes.draw(frame.commands);
        stage.end(&frame);
        gpu.wait_idle();
        call!(device.reset_event(event)).unwrap();
        call!(device.destroy_buffer(passing, None));
        call!(device.free_memory(passing_memory, None));
    }
}

/// `pages` outlive the device.
fn import(gpu: &Gpu, pages: &mut [u8]) -> (vk::Buffer, Mapping) {
    let skipped = pages.as_ptr().align_offset(BLOCK as usize);
    let start = pages[skipped..].as_mut_ptr();
    let functions = external_memory_host::Device::new(&gpu.instance, &gpu.device);
    let (ask, mut properties) = (functions.fp().get_memory_host_pointer_properties_ext, Default::default());
    call!(ask(gpu.device.handle(), HOST_PAGES, start.cast(), &mut properties)).result().unwrap();
    let mut import = vk::ImportMemoryHostPointerInfoEXT::default().handle_type(HOST_PAGES).host_pointer(start.cast());
    let info = vk::MemoryAllocateInfo::default().allocation_size(BLOCK).push_next(&mut import);
    let info = info.memory_type_index(properties.memory_type_bits.trailing_zeros());
    let memory = gpu.own(call!(gpu.device.allocate_memory(&info, None)), ash::Device::free_memory);
    let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(HOST_PAGES);
    let buffer = buffer_in(gpu, "imported", memory, buffer_info(BLOCK).push_next(&mut external));
    (gpu.own(Ok(buffer), ash::Device::destroy_buffer), Mapping { start, size: BLOCK })
}
