//! The part of a sampler that decides which texels are read.

use ash::vk::{self, SamplerAddressMode as Address};
use framelight_schema::{Value, f};
use framelight_shader::patch::Detail;

#[derive(Clone, Copy, Debug, Default)]
pub struct Sampler {
    pub magnifies_linearly: bool,
    pub minifies_linearly: bool,
    pub blends_mips: bool,
    pub address: [Address; 3],
    pub bias: f32,
    pub level_range: [f32; 2],
    /// It is 1 or less where that is off.
    pub anisotropy: f32,
    pub is_unnormalized: bool,
}

impl Sampler {
    /// From a `VkSamplerCreateInfo`.
    pub fn of(info: Value) -> Self {
        let is_linear = |field| info.get(field).i32() != vk::Filter::NEAREST.as_raw();
        Self {
            magnifies_linearly: is_linear(f::magFilter),
            minifies_linearly: is_linear(f::minFilter),
            blends_mips: is_linear(f::mipmapMode),
            address: [f::addressModeU, f::addressModeV, f::addressModeW]
                .map(|it| Address::from_raw(info.get(it).i32())),
            bias: info.get(f::mipLodBias).f32(),
            level_range: [f::minLod, f::maxLod].map(|it| info.get(it).f32()),
            anisotropy: if info.get(f::anisotropyEnable).bool() { info.get(f::maxAnisotropy).f32() } else { 1.0 },
            is_unnormalized: info.get(f::unnormalizedCoordinates).bool(),
        }
    }

    /// The level of detail, where a step of 1 in each coordinate crosses `scale` texels of the view's first mip.
    pub fn level(&self, detail: Detail, scale: [f32; 3]) -> f32 {
        let level = match detail {
            Detail::Computed(level) => level,
            Detail::Explicit(level) => level + self.bias,
            Detail::Gradients { x, y, bias } => {
                let length = |step: [f32; 3]| step.iter().zip(scale).map(|(step, scale)| (step * scale).powi(2)).sum();
                let [x, y] = [x, y].map(length).map(f32::sqrt);
                let stretch = (x.max(y) / x.min(y)).min(self.anisotropy).max(1.0);
                (x.max(y) / stretch).log2() + bias + self.bias
            }
        };
        level.max(self.level_range[0]).min(self.level_range[1])
    }

    /// The mips of a view that a level of detail takes, with their weights.
    pub fn mips(&self, level: f32, count: u32) -> Vec<(u32, f32)> {
        let level = level.max(0.0).min(count.saturating_sub(1) as f32);
        if self.blends_mips {
            vec![(level as u32, 1.0 - level.fract()), (level.ceil() as u32, level.fract())]
        } else {
            vec![(((level + 0.5).ceil() - 1.0) as u32, 1.0)]
        }
    }

    /// `None` is the border.
    pub fn wrap(&self, axis: usize, index: i64, size: u32) -> Option<u32> {
        let (size, mirror) = (i64::from(size.max(1)), |index: i64| if index < 0 { -1 - index } else { index });
        let index = match self.address[axis] {
            Address::REPEAT => index.rem_euclid(size),
            Address::MIRRORED_REPEAT => size - 1 - mirror(index.rem_euclid(2 * size) - size),
            Address::CLAMP_TO_BORDER => index,
            Address::MIRROR_CLAMP_TO_EDGE => mirror(index).min(size - 1),
            _ => index.clamp(0, size - 1),
        };
        (0..size).contains(&index).then_some(index as u32)
    }
}
