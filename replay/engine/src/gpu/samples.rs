//! Reading and writing one sample of a multisampled image, which no copy can do.

use super::{Buffer, Image, Part, ScreenPass, ScreenState, Shader, Shape};
use crate::error::Result;
use ash::vk;
use framelight_schema::format::{ASPECT_COLOR, ASPECT_DEPTH, ASPECT_STENCIL};

impl Image {
    /// Draws the sample into a colour image whose texels have the bytes that a copy would give.
    pub(super) fn read_sample(&self, part: Part, sample: u32) -> Result<Buffer> {
        let own = Shader::scalar_for(self.shape.format);
        let depth_bits = self.shape.format.component('D').map(|depth| depth.bits);
        let (format, read, written, value) = match (part.aspect.bit, depth_bits) {
            (ASPECT_STENCIL, _) => (vk::Format::R8_UINT, "u32", "u32", "texel"),
            (ASPECT_DEPTH, Some(16)) => (vk::Format::R16_UINT, "f32", "u32", "vec4<u32>(round(texel * 65535.0))"),
            (ASPECT_DEPTH, Some(24)) => (vk::Format::R32_UINT, "f32", "u32", "vec4<u32>(round(texel * 16777215.0))"),
            (ASPECT_DEPTH, _) => (vk::Format::R32_SFLOAT, "f32", "f32", "texel"),
            _ => (self.shape.vk_format(), own, own, "texel"),
        };
        let fragment_shader = &format!(
            "@group(0) @binding(0) var source: texture_multisampled_2d<{read}>;
            struct Origin {{ x: i32, y: i32, sample_number: i32 }}
            var<immediate> origin: Origin;
            @fragment fn main(@builtin(position) at: vec4<f32>) -> @location(0) vec4<{written}> {{
                let texel = textureLoad(source, vec2<i32>(at.xy) + vec2(origin.x, origin.y), origin.sample_number);
                return {value};
            }}"
        );
        let shape = Shape::flat(format, part.extent[0], part.extent[1])?;
        let target = Image::scratch(&self.gpu, shape, vk::ImageUsageFlags::COLOR_ATTACHMENT)?;
        let whole = shape.mip(shape.format.aspects()[0], 0);
        let buffer = self.gpu.readback(part.size())?;
        for layer in 0..part.layers {
            let view = self.view(part.aspect.bit, part.layer + layer)?;
            let blend =
                vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA);
            let (texture, color) = (Some(view.handle()), Some(&target));
            let pass = ScreenPass::new(
                &self.gpu,
                &ScreenState { fragment_shader, texture, color, blend, ..Default::default() },
            )?;
            pass.draw(&[part.offset[0], part.offset[1], sample], true);
            target.copy_to_buffer(buffer.handle(), whole.region(u64::from(layer) * whole.size()));
        }
        Ok(buffer)
    }

    pub(super) fn write_sample(&self, part: Part, sample: u32, bytes: &[u8]) -> Result<()> {
        const DEPTH: &str = "-> @builtin(frag_depth) f32";
        let own = Shader::scalar_for(self.shape.format);
        let color_output = format!("-> @location(0) vec4<{own}>");
        let (format, read, output, body) = match (part.aspect.bit, self.shape.format.component('D').map(|d| d.bits)) {
            (ASPECT_STENCIL, _) => (vk::Format::R8_UINT, "u32", "", "if (texel.x & bit) == 0u { discard; }"),
            (ASPECT_DEPTH, Some(16)) => (vk::Format::R16_UINT, "u32", DEPTH, "return f32(texel.x) / 65535.0;"),
            (ASPECT_DEPTH, Some(24)) => {
                (vk::Format::R32_UINT, "u32", DEPTH, "return f32(texel.x & 0xffffffu) / 16777215.0;")
            }
            (ASPECT_DEPTH, _) => (vk::Format::R32_SFLOAT, "f32", DEPTH, "return texel.x;"),
            _ => (self.shape.vk_format(), own, color_output.as_str(), "return texel;"),
        };
        let fragment_shader = &format!(
            "@group(0) @binding(0) var source: texture_2d<{read}>;
            var<immediate> bit: u32;
            @fragment fn main(@builtin(position) at: vec4<f32>) {output} {{
                let texel = textureLoad(source, vec2<i32>(at.xy), 0);
                {body}
            }}"
        );
        let shape = Shape::flat(format, part.extent[0], part.extent[1])?;
        let source = Image::scratch(&self.gpu, shape, vk::ImageUsageFlags::SAMPLED)?;
        source.write(shape.mip(shape.format.aspects()[0], 0), 0, bytes)?;
        let view = source.view(ASPECT_COLOR, 0)?;
        let texture = Some(view.handle());
        let mut state = ScreenState { fragment_shader, texture, layer: part.layer, sample, ..Default::default() };
        if part.aspect.bit == ASPECT_COLOR {
            state.color = Some(self);
            state.blend.color_write_mask = vk::ColorComponentFlags::RGBA;
        } else {
            state.depth_stencil = Some(self);
        }
        if part.aspect.bit == ASPECT_DEPTH {
            state.tests =
                state.tests.depth_test_enable(true).depth_write_enable(true).depth_compare_op(vk::CompareOp::ALWAYS);
        }
        if part.aspect.bit != ASPECT_STENCIL {
            ScreenPass::new(&self.gpu, &state)?.draw(&[], true);
            return Ok(());
        }
        // A shader cannot write stencil on every device, so each bit takes a draw that discards where it is clear.
        let used_bits = u32::from(bytes.iter().fold(0, |bits, byte| bits | byte));
        for bit in (0..8).map(|bit| 1 << bit).filter(|bit| used_bits & bit != 0) {
            let replace =
                vk::StencilOpState::default().compare_op(vk::CompareOp::ALWAYS).pass_op(vk::StencilOp::REPLACE);
            state.tests = state.tests.stencil_test_enable(true).front(replace.reference(bit).write_mask(bit));
            ScreenPass::new(&self.gpu, &state)?.draw(&[bit], true);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use vk::ImageUsageFlags as Usage;

    /// Writes different bytes to each sample of the second layer, and expects them back.
    fn round_trip(format: vk::Format, usage: Usage, texel: fn(u32, u8) -> Vec<u8>) {
        let gpu = crate::setup::start_for_test();
        let shape = Shape { samples: 4, layers: 2, ..Shape::flat(format, 2, 2).unwrap() };
        let image = Image::scratch(&gpu, shape, usage | Usage::SAMPLED).unwrap();
        image.zero().unwrap();
        let parts =
            || shape.parts().flat_map(|part| (0..4).map(move |sample| (Part { layer: 1, layers: 1, ..part }, sample)));
        let bytes = |part: Part, sample: u32| -> Vec<u8> {
            (0..4).flat_map(|pixel| texel(part.aspect.bit, sample as u8 * 60 + pixel * 7)).collect()
        };
        parts().for_each(|(part, sample)| image.write(part, sample, &bytes(part, sample)).unwrap());
        for (part, sample) in parts() {
            assert_eq!(image.read(part, sample).unwrap().read().unwrap(), bytes(part, sample), "{part:?}, {sample}");
        }
    }

    #[test]
    fn each_sample_of_a_colour_keeps_its_bytes() {
        round_trip(vk::Format::R8G8B8A8_SRGB, Usage::COLOR_ATTACHMENT, |_, seed| vec![seed, 1, 254, !seed]);
    }

    #[test]
    fn each_sample_of_depth_and_stencil_keeps_its_bytes() {
        round_trip(vk::Format::D16_UNORM, Usage::DEPTH_STENCIL_ATTACHMENT, |_, seed| vec![!seed, seed]);
        round_trip(vk::Format::D32_SFLOAT_S8_UINT, Usage::DEPTH_STENCIL_ATTACHMENT, |aspect, seed| match aspect {
            ASPECT_DEPTH => (f32::from(seed) / 255.0).to_le_bytes().to_vec(),
            _ => vec![seed],
        });
    }
}
