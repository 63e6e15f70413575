//! Frames of about 1 ms, three in flight, of which frame `--at` is slow in the way that `--variant NAME[:MS]` says.
//!
//! Each frame sleeps 1 ms, then draws `sky`, `middle` and `marker`, which leaves the frame's colour in the top left
//! 8×8 pixels. MS (default 200) is about what the hitch costs on lavapipe; a GPU needs a far larger one for a draw.
//!
//! | Variant | The slow frame |
//! |---|---|
//! | none | is like the rest |
//! | `draw` | has a costly `middle` |
//! | `relayed` | has that too. Here each frame draws in a submit of its own, for whose semaphore an empty one waits |
//! | `added` | has two more draws before `middle`, of which `smoke` is costly |
//! | `cpu` | sleeps before it records |
//! | `pipeline` | creates the pipeline `late` and draws with it |
//! | `first-use` | is the first to draw with `late`, which the frame before created |
//! | `upload` | fills a new staging buffer, and copies it to the buffer `streamed` |
//! | `upload-ring` | does so from a ring that was mapped all along |
//! | `upload-image` | copies a new staging buffer to the image `streamed`, in a submit of its own, and waits |
//! | `wait` | waits for the fence of a submit whose semaphore another thread signals late |
//! | `wait-in-flight` | makes such a submit and goes on, so that a later frame does the waiting |
//! | `wait-event` | waits for the fence of a submit whose event is set late; lavapipe only, with no validation |
//! | `wait-poll` | asks for that fence in a loop |
//! | `wait-host` | waits for that semaphore itself |
//! | `wait-submit` | waits for the fence of a submit of many fills, the label `fills` |
//! | `quick` | has a `middle` of 6 MS. Here MS (default 1) is each frame's sleep, which frame `--at` + 10 skips |

use super::SIZE;
use crate::Options;
use crate::harness::{BLACK, Buffer, Commands, Gpu, Graphics, Image, Needs, Quad, Stage, Target, color_of_frame};
use ash::vk::{self, BufferUsageFlags as Usage, PipelineStageFlags as Stages};
use std::thread::sleep;
use std::time::Duration;

const WORK_PER_MS: u32 = 120;
const UPLOAD_SIDE: u32 = 4096;
const UPLOAD_BYTES: usize = (UPLOAD_SIDE * UPLOAD_SIDE * 4) as usize;
const QUICK_AFTER: u64 = 10;

pub fn run(options: &Options) {
    let (variant, ms) = match options.variant.split_once(':') {
        Some((variant, ms)) => (variant, ms.parse().expect("MS is a whole number")),
        None => (options.variant.as_str(), if options.variant == "quick" { 1 } else { 200 }),
    };
    let delay = Duration::from_millis(u64::from(ms));
    let mut timelines = vk::PhysicalDeviceTimelineSemaphoreFeatures::default().timeline_semaphore(true);
    let gpu = Gpu::new(options, Needs { more: vec![&mut timelines], ..Needs::default() });
    let color = gpu.color_image("color", SIZE);
    let target = Target::new(&gpu, &color, None, Some(BLACK));
    let flat = gpu.graphics_pipeline("flat", &target, Graphics::default());
    let uploads = Uploads::new(&gpu, variant);
    let mut late = None;

    std::thread::scope(|threads| {
        let mut stage = Stage::new(&gpu, options, Some(&color), 3);
        while let Some(frame) = stage.begin() {
            let (commands, hitch) = (frame.commands, if frame.number == options.at { variant } else { "" });
            match variant {
                "quick" if frame.number == options.at + QUICK_AFTER => {}
                "quick" => sleep(delay),
                _ => sleep(Duration::from_millis(1)),
            }
            if hitch == "pipeline" || (variant == "first-use" && frame.number + 1 == options.at) {
                let graphics = Graphics { fragment: spirv!("long.frag"), ..Graphics::default() };
                late = Some(gpu.graphics_pipeline("late", &target, graphics));
            }
            match hitch {
                "" | "draw" | "relayed" | "added" | "quick" | "pipeline" | "first-use" => {}
                "cpu" => sleep(delay),
                "upload" | "upload-ring" | "upload-image" | "wait-submit" => uploads.transfer(commands, hitch, ms),
                "wait" | "wait-poll" | "wait-in-flight" | "wait-host" | "wait-event" => {
                    stall(&gpu, threads, hitch, delay)
                }
                _ => panic!("there is no variant {hitch}"),
            }
            let commands = if variant == "relayed" { Commands::begin(&gpu, gpu.command_buffer()) } else { commands };
            let draw = |label, pipeline, edges, color_of_quad, ms: u32| {
                let quad = Quad { work: ms * WORK_PER_MS, ..Quad::new(&color, edges, color_of_quad) };
                commands.labelled(label, || commands.draw_quad(pipeline, None, quad));
            };
            target.pass(commands, || {
                let whole = [0, 0, SIZE, SIZE];
                draw("sky", &flat, whole, [0, 0, 51, 255], 0);
                if hitch == "added" {
                    draw("spark", &flat, [8, 8, 12, 12], [255, 255, 0, 255], 0);
                    draw("smoke", &flat, whole, [90, 90, 90, 255], ms);
                }
                let cost = match hitch {
                    "draw" | "relayed" => ms,
                    "quick" => 6 * ms,
                    _ => 0,
                };
                draw("middle", &flat, whole, [0, 120, 0, 255], cost);
                if let Some(late) = late.as_ref().filter(|_| frame.number >= options.at) {
                    draw("late", late, [32, 32, 34, 34], [255, 0, 0, 255], 0);
                }
                draw("marker", &flat, [0, 0, 8, 8], color_of_frame(frame.number), 0);
            });
            if variant == "relayed" {
                let drawn = [gpu.semaphore()];
                // A binary semaphore's value is ignored, and wgpu gives this one.
                let mut junk = vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(&[u64::MAX]);
                commands.submit(
                    vk::SubmitInfo::default().signal_semaphores(&drawn).push_next(&mut junk),
                    vk::Fence::null(),
                );
                let wait =
                    vk::SubmitInfo::default().wait_semaphores(&drawn).wait_dst_stage_mask(&[Stages::ALL_COMMANDS]);
                call!(gpu.device.queue_submit(gpu.queue, &[wait], vk::Fence::null())).unwrap();
            }
            stage.end(&frame);
        }
    });
}

/// What a variant's transfers need from the start.
#[derive(Default)]
struct Uploads {
    texels: Vec<u8>,
    ring: Option<Buffer>,
    buffer: Option<Buffer>,
    image: Option<Image>,
}

impl Uploads {
    fn new(gpu: &Gpu, variant: &str) -> Self {
        if !variant.starts_with("upload") && variant != "wait-submit" {
            return Self::default();
        }
        let buffer = |name, usage| gpu.buffer(name, usage, &vec![0u8; UPLOAD_BYTES]);
        let image = (variant == "upload-image").then(|| gpu.unowned_texture("streamed", UPLOAD_SIDE, None));
        image.iter().for_each(|image| gpu.own_image(image));
        Self {
            texels: vec![7; UPLOAD_BYTES],
            ring: (variant == "upload-ring").then(|| buffer("ring", Usage::TRANSFER_SRC)),
            buffer: image.is_none().then(|| buffer("streamed", Usage::TRANSFER_DST)),
            image,
        }
    }

    fn transfer(&self, commands: Commands, hitch: &str, ms: u32) {
        let gpu = commands.gpu;
        if let Some(buffer) = self.buffer.as_ref().filter(|_| hitch == "wait-submit") {
            let (own, done) = (Commands::begin(gpu, gpu.command_buffer()), gpu.unsignalled_fence());
            own.labelled("fills", || {
                for value in 0..ms.div_ceil(10) {
                    own.memory_barrier();
                    call!(gpu.device.cmd_fill_buffer(own.raw, buffer.raw, 0, vk::WHOLE_SIZE, value));
                }
            });
            own.submit(vk::SubmitInfo::default(), done);
            return gpu.wait_and_reset(done);
        }
        let fresh = self.ring.is_none().then(|| gpu.buffer("staging", Usage::TRANSFER_SRC, &self.texels));
        self.ring.iter().for_each(|ring| ring.write(0, &self.texels));
        let source = fresh.as_ref().or(self.ring.as_ref()).unwrap();
        if let Some(image) = &self.image {
            gpu.run_now(|own| own.copy_to_image(source, image, 0, UPLOAD_SIDE));
        }
        if let Some(buffer) = &self.buffer {
            let whole = vk::BufferCopy::default().size(UPLOAD_BYTES as u64);
            call!(gpu.device.cmd_copy_buffer(commands.raw, source.raw, buffer.raw, &[whole]));
        }
    }
}

/// Holds the queue or the program up until a thread named `loader` lets it go.
fn stall<'a>(gpu: &'a Gpu, threads: &'a std::thread::Scope<'a, '_>, hitch: &str, delay: Duration) {
    let (device, ready, value) = (&gpu.device, [gpu.timeline_semaphore()], [1]);
    let event = (hitch == "wait-event").then(|| gpu.event());
    let release = move || {
        sleep(delay);
        let signal = vk::SemaphoreSignalInfo::default().semaphore(ready[0]).value(value[0]);
        event.map_or_else(|| call!(device.signal_semaphore(&signal)), |event| call!(device.set_event(event))).unwrap();
    };
    std::thread::Builder::new().name("loader".into()).spawn_scoped(threads, release).unwrap();
    if hitch == "wait-host" {
        let wait = vk::SemaphoreWaitInfo::default().semaphores(&ready).values(&value);
        return call!(device.wait_semaphores(&wait, u64::MAX)).unwrap();
    }
    let (own, done) = (Commands::begin(gpu, gpu.command_buffer()), gpu.unsignalled_fence());
    if let Some(event) = event {
        call!(device.cmd_wait_events(own.raw, &[event], Stages::HOST, Stages::ALL_COMMANDS, &[], &[], &[]));
        own.submit(vk::SubmitInfo::default(), done);
    } else {
        let mut values = vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&value);
        let submit = vk::SubmitInfo::default().wait_semaphores(&ready).push_next(&mut values);
        own.submit(submit.wait_dst_stage_mask(&[Stages::ALL_COMMANDS]), done);
    }
    while hitch == "wait-poll" && !call!(device.get_fence_status(done)).unwrap() {}
    if hitch != "wait-in-flight" {
        gpu.wait_and_reset(done);
    }
}
