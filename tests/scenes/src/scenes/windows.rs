//! Three windows, which need `--window` or `--headless`. In tick T, window W is drawn with W + 1 draws under the label
//! `window W`, all in the colour T, 50 × W, 7, and presented. `--frames` counts ticks.
//!
//! | `--variant` | What else happens |
//! |---|---|
//! | `together` | one call presents windows 1 and 2 |
//! | `rates` | windows 1 and 2 are drawn only in every third tick |
//! | `random` | from tick 2, some ticks end with an extra, white present of a window that `--at` seeds the choice of. Each prints `extra TICK WINDOW` |
//! | `once` | tick `--at` ends with such a present of window 2 |
//! | `changes` | window 2 opens in tick 3 and closes before tick 13. In tick 5, window 0 gets a new swapchain after its present, and window 1 shrinks to 32×32 before its own. Window 1 is minimised, and so not drawn, in ticks 7 to 10 |

use super::SIZE;
use crate::Options;
use crate::harness::{BLACK, Commands, Gpu, Graphics, Needs, Quad, Rgba, Target, Window};

pub fn run(options: &Options) {
    let variant = options.variant.as_str();
    let gpu = Gpu::new(options, Needs::default());
    let images = [("color", SIZE), ("small", SIZE / 2)].map(|(name, size)| gpu.color_image(name, size));
    let targets = [0, 1].map(|index| Target::new(&gpu, &images[index], None, Some(BLACK)));
    let pipeline = gpu.graphics_pipeline("flat", &targets[0], Graphics::default());
    let (buffer, acquired, done) = (gpu.command_buffer(), gpu.semaphore(), gpu.unsignalled_fence());
    let draw = |window: &Window, number: usize, is_small: bool, color: Rgba| {
        let (commands, target) = (Commands::begin(&gpu, buffer), &targets[usize::from(is_small)]);
        let quad = Quad::covering(target.color, color);
        commands.labelled(&format!("window {number}"), || {
            target.pass(commands, || (0..=number).for_each(|_| commands.draw_quad(&pipeline, None, quad)));
        });
        let drawn = window.draw(commands, target.color, acquired, done);
        gpu.wait_and_reset(done);
        drawn
    };

    let changes = variant == "changes";
    let mut windows: Vec<_> = (0..if changes { 2 } else { 3 }).map(|_| Window::open(&gpu, SIZE)).collect();
    let mut random = options.at;
    for tick in 0..options.frames {
        std::thread::sleep(options.pause);
        match tick {
            3 if changes => windows.push(Window::open(&gpu, SIZE)),
            13 if changes => windows.remove(2).close(&gpu),
            _ => {}
        }
        let mut drawn = Vec::new();
        for number in 0..windows.len() {
            if changes && (tick, number) == (5, 1) {
                windows[0].resize(&gpu, SIZE);
                windows[1].resize(&gpu, SIZE / 2);
            }
            if variant == "rates" && number > 0 && !tick.is_multiple_of(3)
                || changes && number == 1 && (7..=10).contains(&tick)
            {
                continue;
            }
            let is_small = changes && number == 1 && tick >= 5;
            drawn.push(draw(&windows[number], number, is_small, [tick as u8, 50 * number as u8, 7, 255]));
            if (variant, number) != ("together", 1) {
                windows[number].present(&gpu, &std::mem::take(&mut drawn));
            }
        }
        random = random.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        let extra = match variant {
            "random" if tick >= 2 => (random >> 40) as usize % 9,
            "once" if tick == options.at => 2,
            _ => continue,
        };
        if let Some(window) = windows.get(extra) {
            println!("extra {tick} {extra}");
            window.present(&gpu, &[draw(window, extra, false, [255; 4])]);
        }
    }
}
