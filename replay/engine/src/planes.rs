//! Images of several planes, or with shared chroma, as one value for each pixel.

use crate::error::{Error, Result};
use framelight_model::texel::Decoder;
use framelight_protocol::{Aspect, Color, Encoding, Texels};
use framelight_schema::format::Format;

/// The stored values at each pixel, in the channels that Vulkan gives them before any conversion: Cr in red, Y in
/// green and Cb in blue. `planes` are tightly packed.
pub fn combine(format: &Format, width: u32, height: u32, planes: &[Vec<u8>]) -> Result<Texels> {
    const CHANNELS_IN_STORED_ORDER: [usize; 3] = [1, 2, 0];
    let mut pixels = vec![[0f32; 3]; width as usize * height as usize];
    let mut channels = CHANNELS_IN_STORED_ORDER.into_iter();
    for (plane, bytes) in format.planes.iter().zip(planes) {
        let decoder = Decoder::new(plane.format, Aspect::Color)?;
        let count = Format::of(plane.format).map_or(0, |format| format.components.len());
        let channels: Vec<usize> = channels.by_ref().take(count).collect();
        let ([across, down], width) = (plane.divisors.map(|divisor| divisor as usize), width as usize);
        for (at, pixel) in pixels.iter_mut().enumerate() {
            let texel = at / width / down * width.div_ceil(across) + at % width / across;
            let Some(Color::Float(values)) = bytes.get(texel * decoder.size()..).and_then(|it| decoder.decode(it))
            else {
                return Err(Error::Damaged("a plane of an image is too short".into()));
            };
            channels.iter().zip(values).for_each(|(channel, value)| pixel[*channel] = value);
        }
    }
    let bytes: Vec<u8> = bytemuck::cast_slice(&pixels).to_vec();
    Ok(Texels { width, height, encoding: Encoding::F32, channels: 3, bytes: bytes.into() })
}

/// The same for a 4:2:2 format of one plane, whose blocks hold two values of Y with one each of Cb and Cr.
pub fn spread_pairs(format: &Format, width: u32, height: u32, bytes: &[u8]) -> Result<Texels> {
    let (block_size, width) = (format.block_size as usize, width as usize);
    let mut pixels: Vec<[f32; 3]> = Vec::with_capacity(width * height as usize);
    for row in bytes.chunks_exact(width.div_ceil(2) * block_size).take(height as usize) {
        let pairs = row.chunks_exact(block_size).flat_map(|block| {
            let (mut red, mut greens, mut blue, mut is_second) = (0.0, [0.0; 2], 0.0, false);
            for (component, word) in format.components.iter().zip(block.chunks_exact(block_size / 4)) {
                // The unused bits of a word are its low ones.
                let stored = word.iter().rev().fold(0, |value, byte| value << 8 | u32::from(*byte));
                let value = (stored >> (word.len() as u32 * 8 - component.bits)) as f32;
                let place = match component.channel {
                    'R' => &mut red,
                    'B' => &mut blue,
                    _ => &mut greens[usize::from(std::mem::replace(&mut is_second, true))],
                };
                *place = value / ((1u32 << component.bits) - 1) as f32;
            }
            greens.map(|green| [red, green, blue])
        });
        pixels.extend(pairs.take(width));
    }
    if pixels.len() != width * height as usize {
        return Err(Error::Damaged("an image is too short".into()));
    }
    let bytes: Vec<u8> = bytemuck::cast_slice(&pixels).to_vec();
    Ok(Texels { width: width as u32, height, encoding: Encoding::F32, channels: 3, bytes: bytes.into() })
}

#[test]
fn two_pixels_of_a_block_share_their_chroma() {
    use ash::vk::Format as F;
    let spread = |format: F, bytes: &[u8]| {
        let texels = spread_pairs(Format::of(format.as_raw() as u32).unwrap(), 2, 1, bytes).unwrap();
        [0, 1].map(|x| texels.get(x, 0).unwrap().to_f32())
    };
    assert_eq!(spread(F::G8B8G8R8_422_UNORM, &[51, 102, 255, 0]), [[0.0, 0.2, 0.4, 1.0], [0.0, 1.0, 0.4, 1.0]]);
    let words = [0x3f, 0, 0xc0, 0xff, 0xc0, 0xff, 0, 0];
    let expected = [[1.0, 1.0, 0.0, 1.0], [1.0, 0.0, 0.0, 1.0]];
    assert_eq!(spread(F::B10X6G10X6R10X6G10X6_422_UNORM_4PACK16, &words), expected);
}
