//! Each frame makes an image in the same memory, clears it and destroys it. `color` is drawn in the frame's colour.

use crate::Options;
use crate::harness::{BLACK, Gpu, Graphics, Needs, Quad, Stage, Target, color_of_frame};
use crate::scenes::SIZE;

pub fn run(options: &Options) {
    let gpu = Gpu::new(options, Needs::default());
    let color = gpu.color_image("color", SIZE);
    let target = Target::new(&gpu, &color, None, Some(BLACK));
    let flat = gpu.graphics_pipeline("flat", &target, Graphics::default());
    let owner = gpu.unowned_texture("owner", SIZE, None);
    gpu.own_image(&owner);
    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let (brief, commands) = (gpu.unowned_texture("brief", SIZE, Some(owner.memory)), frame.commands);
        gpu.run_now(|own| own.clear(&brief, BLACK));
        brief.destroy(&gpu);
        target.pass(commands, || commands.draw_quad(&flat, None, Quad::covering(&color, color_of_frame(frame.number))));
        stage.end(&frame);
    }
}
