//! Asks the GPU which fragments lose the sample to their alpha. Drivers differ in that, and may dither.

use super::fragments::Log;
use super::pixel::Site;
use super::reasons;
use crate::error::Result;
use crate::gpu::{Gpu, Image, Queries, ScreenPass, ScreenState, Shape};
use ash::vk;
use std::rc::Rc;

/// A multiple of the size of any pattern.
const SIDE: u32 = 8;

const SHADER: &str = "struct Logged { x: u32, y: u32, alpha: f32 }
    var<immediate> logged: Logged;
    @fragment fn main(@builtin(position) at: vec4<f32>) -> @location(0) vec4<f32> {
        if any(vec2<u32>(at.xy) != vec2(logged.x, logged.y)) { discard; }
        return vec4(logged.alpha);
    }";

pub fn apply(gpu: &Rc<Gpu>, site: &Site, log: &mut Log) -> Result<()> {
    let shape = Shape { samples: site.shape.samples, ..Shape::flat(vk::Format::R8G8B8A8_UNORM, SIDE, SIDE)? };
    let color = Image::scratch(gpu, shape, vk::ImageUsageFlags::COLOR_ATTACHMENT)?;
    let state = ScreenState { fragment_shader: SHADER, color: Some(&color), sample: site.sample, ..Default::default() };
    let blend = state.blend.color_write_mask(vk::ColorComponentFlags::RGBA);
    let pass = ScreenPass::new(gpu, &ScreenState { alpha_to_coverage: true, blend, ..state })?;
    let mut queries = Queries::new(gpu, vk::QueryType::OCCLUSION, log.fragments.len() as u32)?;
    for fragment in &log.fragments {
        queries.begin(1);
        pass.draw(&[site.x % SIDE, site.y % SIDE, fragment.logged.first_alpha.to_bits()], true);
        queries.end();
    }
    for (fragment, _) in log.fragments.iter_mut().zip(queries.results()?).filter(|(_, samples)| *samples == [0]) {
        fragment.rejection.get_or_insert(reasons::by_alpha(fragment.logged.first_alpha, site.sample));
    }
    Ok(())
}
