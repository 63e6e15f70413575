//! A thousand draws a frame, and ways to die. Draw N is labelled `draw N`, and fills a 2×2 tile of `color` with the
//! colour in the uniform buffer `paint`. It is issued by one of three lines of this file: the first frame prints
//! `draws 3K+R are on line L` for each.
//!
//! The buffers `kept` and `freed` have addresses. `freed` is destroyed as frame 1 begins, on the line that is printed.
//! A lost device ends it with status 9. The variants, which do their harm in frame `--at`, are for lavapipe only:
//!
//! | Variant | What happens |
//! |---|---|
//! | `hang` | after draw 499, a wait labelled `in vain`, for an event that nobody sets |
//! | `wild`, `wild-secondaries` | draw 700 reads the address 64 in `wild.frag`, which kills the driver's thread |
//! | `segfault` | the program writes to a null pointer, once that frame has run |
//! | `handler` | so too, but its own handler prints `handled` and exits with status 70 |
//! | `tidy-handler` | so too, by `exit` and not `_exit` |
//! | `secondaries` | no harm, but each 250 draws are in a secondary command buffer |

use super::SIZE;
use crate::Options;
use crate::harness::{BLACK, Commands, Descriptor, Gpu, Graphics, Needs, Quad, Stage, Target, normalised};
use ash::vk;
use std::cell::Cell;
use std::ops::Range;

const ADDRESSED: vk::BufferUsageFlags = vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;

pub fn run(options: &Options) {
    let mut addresses = vk::PhysicalDeviceVulkan12Features::default().buffer_device_address(true);
    let gpu = &Gpu::new(options, Needs { more: vec![&mut addresses], ..Needs::default() });
    let (device, variant) = (&gpu.device, options.variant.as_str());
    let kind = call!(gpu.instance.get_physical_device_properties(gpu.physical)).device_type;
    assert!(matches!(variant, "" | "secondaries") || kind == vk::PhysicalDeviceType::CPU, "that could harm a GPU");
    let color = gpu.color_image("color", SIZE);
    let (clearing, loading) = (Target::new(gpu, &color, None, Some(BLACK)), Target::new(gpu, &color, None, None));
    let paint = gpu.buffer("paint", vk::BufferUsageFlags::UNIFORM_BUFFER, &normalised([51, 102, 153, 255]));
    let set = gpu.set(&[Descriptor::Uniform(&paint, 0)]);
    let pipeline = |name, fragment| {
        gpu.graphics_pipeline(name, &clearing, Graphics { fragment, set: Some(&set), ..Graphics::default() })
    };
    let (painted, wild) = (pipeline("painted", spirv!("uniform.frag")), pipeline("wild", spirv!("wild.frag")));
    gpu.address_of(gpu.buffer("kept", ADDRESSED, &[0u8; 256]).raw);
    let mut freed = Some(addressed_buffer(gpu, "freed"));
    let event = gpu.event();
    let secondaries = [(); 4].map(|()| gpu.secondary());
    if variant.ends_with("handler") {
        let handler = if variant == "handler" { handle_crash::<false> } else { handle_crash::<true> };
        // SAFETY: the fault that it handles is the scene's own, where no lock is held.
        unsafe { libc::signal(libc::SIGSEGV, handler as *const () as libc::sighandler_t) };
    }

    let lines = Cell::new([0; 3]);
    let mut stage = Stage::new(gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let harm = if frame.number == options.at { variant } else { "" };
        if let Some((buffer, memory)) = freed.take_if(|_| frame.number == 1) {
            println!("freed is destroyed on line {}", line!() + 1);
            call!(device.destroy_buffer(buffer, None));
            call!(device.free_memory(memory, None));
        }
        let draw = |commands: Commands, numbers: Range<u32>| {
            for number in numbers {
                let (x, y) = (number % 32 * 2, number / 32 * 2);
                let mut quad = Quad::new(&color, [x, y, x + 2, y + 2], BLACK);
                quad.color = [64, 0, 0, 0].map(f32::from_bits);
                let pipeline = if harm.starts_with("wild") && number == 700 { &wild } else { &painted };
                commands.bind(pipeline, Some(&set));
                commands.push(pipeline, &quad);
                commands.labelled(&format!("draw {number}"), || {
                    let mut all = lines.get();
                    all[number as usize % 3] = issue(commands, number % 3);
                    lines.set(all);
                });
            }
        };
        let commands = frame.commands;
        if variant.ends_with("secondaries") {
            for (first, secondary) in (0..).step_by(250).zip(secondaries) {
                gpu.record_inside(secondary, clearing.pass, Default::default(), |commands| {
                    commands.cover(&color);
                    draw(commands, first..first + 250);
                });
            }
            clearing.pass_of_secondaries(commands, &secondaries);
        } else {
            clearing.pass(commands, || draw(commands, 0..500));
            if harm == "hang" {
                let (host, all) = (vk::PipelineStageFlags::HOST, vk::PipelineStageFlags::ALL_COMMANDS);
                let wait = || call!(device.cmd_wait_events(commands.raw, &[event], host, all, &[], &[], &[]));
                commands.labelled("in vain", wait);
            }
            loading.pass(commands, || draw(commands, 500..1000));
        }
        if frame.number == 0 {
            (0..).zip(lines.get()).for_each(|(rest, line)| println!("draws 3K+{rest} are on line {line}"));
        }
        stage.end(&frame);
        if call!(device.queue_wait_idle(gpu.queue)) == Err(vk::Result::ERROR_DEVICE_LOST) {
            std::process::exit(9);
        }
        if matches!(harm, "segfault" | "handler" | "tidy-handler") {
            // SAFETY: none, as the crash is what is wanted.
            unsafe { std::ptr::without_provenance_mut::<u64>(8).write_volatile(1) };
        }
    }
    if let Some((buffer, memory)) = freed {
        call!(device.destroy_buffer(buffer, None));
        call!(device.free_memory(memory, None));
    }
}

/// Returns the line that drew.
fn issue(commands: Commands, site: u32) -> u32 {
    let (device, raw) = (&commands.gpu.device, commands.raw);
    match site {
        0 => (call!(device.cmd_draw(raw, 6, 1, 0, 0)), line!()).1,
        1 => (call!(device.cmd_draw(raw, 6, 1, 0, 1)), line!()).1,
        _ => (call!(device.cmd_draw(raw, 6, 1, 0, 2)), line!()).1,
    }
}

fn addressed_buffer(gpu: &Gpu, name: &str) -> (vk::Buffer, vk::DeviceMemory) {
    let info = vk::BufferCreateInfo::default().size(256).usage(ADDRESSED);
    let buffer = call!(gpu.device.create_buffer(&info, None)).unwrap();
    let memory = gpu.allocate_addressed(buffer, vk::MemoryPropertyFlags::DEVICE_LOCAL);
    call!(gpu.device.bind_buffer_memory(buffer, memory, 0)).unwrap();
    gpu.name(buffer, name);
    gpu.address_of(buffer);
    (buffer, memory)
}

extern "C" fn handle_crash<const IS_TIDY: bool>(_: libc::c_int) {
    // SAFETY: the text is that long, and nothing runs after the exit.
    unsafe {
        libc::write(1, c"handled\n".as_ptr().cast(), 8);
        if IS_TIDY { libc::exit(70) } else { libc::_exit(70) }
    }
}
