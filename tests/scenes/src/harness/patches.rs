//! A picture of 4×4 patches, numbered row by row, so that one scene can show many features side by side.

use super::{Commands, Image, Quad, Rgba, normalised};
use ash::vk;

/// What a patch must never show.
pub const WRONG: Rgba = [255, 0, 0, 255];

/// Tells each patch and each frame from the others.
pub fn patch_color(patch: u32, frame: u64) -> Rgba {
    [(frame % 200) as u8 + 10, patch as u8 * 10, 200, 255]
}

/// The same, as a shader reads it.
pub fn patch_paint(patch: u32, frame: u64) -> [f32; 4] {
    normalised(patch_color(patch, frame))
}

impl Quad {
    pub fn patch(image: &Image, patch: u32, color: Rgba) -> Self {
        let size = image.size / 4;
        let (left, top) = (patch % 4 * size, patch / 4 * size);
        Self::new(image, [left, top, left + size, top + size], color)
    }
}

impl Commands<'_> {
    pub fn use_pipeline(self, pipeline: vk::Pipeline) {
        call!(self.gpu.device.cmd_bind_pipeline(self.raw, vk::PipelineBindPoint::GRAPHICS, pipeline));
    }

    pub fn use_set(self, layout: vk::PipelineLayout, set: vk::DescriptorSet, offsets: &[u32]) {
        let point = vk::PipelineBindPoint::GRAPHICS;
        call!(self.gpu.device.cmd_bind_descriptor_sets(self.raw, point, layout, 0, &[set], offsets));
    }

    pub fn push_quad(self, layout: vk::PipelineLayout, quad: Quad) {
        let bytes = bytemuck::bytes_of(&quad);
        call!(self.gpu.device.cmd_push_constants(self.raw, layout, vk::ShaderStageFlags::ALL, 0, bytes));
    }

    /// With the pipeline that is bound.
    pub fn draw_patch(self, layout: vk::PipelineLayout, quad: Quad) {
        self.push_quad(layout, quad);
        call!(self.gpu.device.cmd_draw(self.raw, 6, 1, 0, 0));
    }
}

/// A position and a colour, as `attributes.vert` takes them.
pub type Vertex = [[f32; 4]; 2];

impl Quad {
    /// The same triangles as `quad.vert` makes.
    pub fn vertices(self) -> [Vertex; 6] {
        [(0, 1), (0, 3), (2, 1), (2, 1), (0, 3), (2, 3)]
            .map(|(x, y)| [[self.corners[x], self.corners[y], self.depth, 1.0], self.color])
    }
}

pub fn vertex_input() -> vk::PipelineVertexInputStateCreateInfo<'static> {
    const fn attribute(location: u32) -> vk::VertexInputAttributeDescription {
        let format = vk::Format::R32G32B32A32_SFLOAT;
        vk::VertexInputAttributeDescription { location, binding: 0, format, offset: location * 16 }
    }
    const BINDING: vk::VertexInputBindingDescription =
        vk::VertexInputBindingDescription { binding: 0, stride: 32, input_rate: vk::VertexInputRate::VERTEX };
    vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&[BINDING])
        .vertex_attribute_descriptions(const { &[attribute(0), attribute(1)] })
}
