//! Images of several planes, shown as one.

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
