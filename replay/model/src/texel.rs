//! Stored values from the bytes of uncompressed formats, laid out as a copy to a buffer leaves them.

use framelight_protocol::{Aspect, Color, Encoding, Error, Texels};
use framelight_schema::format::{Format, Numeric};
pub(crate) use framelight_shader::little_endian;

/// Reads the texels of one aspect of one format.
#[derive(Clone, Debug)]
pub struct Decoder {
    size: usize,
    parts: Vec<Part>,
    encoding: Encoding,
    shared_exponent: bool,
}

/// One component. A texel counts as one little-endian number.
#[derive(Clone, Copy, Debug)]
struct Part {
    /// 0 to 3, for red to alpha.
    channel: usize,
    shift: u32,
    bits: u32,
    numeric: Numeric,
}

impl Decoder {
    /// `format` is a `VkFormat`.
    pub fn new(format: u32, aspect: Aspect) -> Result<Self, Error> {
        Format::of(format).and_then(|format| Self::of(format, aspect)).ok_or_else(|| {
            Error::Unsupported(format!(
                "{aspect:?} values of the format {} cannot be shown; export the image as raw instead",
                format_name(format)
            ))
        })
    }

    fn of(format: &Format, aspect: Aspect) -> Option<Self> {
        let alone = |channel| {
            let component = format.component(channel)?;
            let part = Part { channel: 0, shift: 0, bits: component.bits, numeric: component.numeric };
            Some((component.bits.next_power_of_two() / 8, vec![part]))
        };
        let (size, parts) = match aspect {
            Aspect::Depth => alone('D')?,
            Aspect::Stencil => alone('S')?,
            Aspect::Color => (format.block_size, color_parts(format)?),
        };
        let encoding = match parts.first()?.numeric {
            Numeric::Uint | Numeric::Bool => Encoding::U32,
            Numeric::Sint => Encoding::I32,
            _ => Encoding::F32,
        };
        Some(Self { size: size as usize, parts, encoding, shared_exponent: format.name.contains("_E5B9") })
    }

    /// The bytes of one texel.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Reads the first texel. Channels that the format lacks are 0, and alpha 1; depth and stencil are in red.
    pub fn decode(&self, bytes: &[u8]) -> Option<Color> {
        let words = self.words(bytes.get(..self.size)?);
        Some(match self.encoding {
            Encoding::U32 => Color::Uint(words),
            Encoding::I32 => Color::Sint(words.map(u32::cast_signed)),
            _ => Color::Float(words.map(f32::from_bits)),
        })
    }

    /// Turns tightly packed rows into what a viewer reads.
    pub fn decode_image(&self, width: u32, height: u32, mut bytes: Vec<u8>) -> Result<Texels, Error> {
        let length = (width as usize).saturating_mul(height as usize).saturating_mul(self.size);
        if bytes.len() < length {
            return Err(Error::Damaged(format!("a {width}×{height} image has only {} bytes", bytes.len())));
        }
        bytes.truncate(length);
        let channels = self.parts.iter().map(|part| part.channel + 1).max().unwrap_or(1);
        let encoding = self.encoding_as_stored().unwrap_or_else(|| {
            let mut decoded = Vec::with_capacity(length / self.size * channels * 4);
            for texel in bytes.chunks_exact(self.size) {
                decoded.extend_from_slice(bytemuck::cast_slice(&self.words(texel)[..channels]));
            }
            bytes = decoded;
            self.encoding
        });
        Ok(Texels { width, height, encoding, channels: channels as u8, bytes: bytes.into() })
    }

    /// The encoding that the bytes are in already, if any.
    fn encoding_as_stored(&self) -> Option<Encoding> {
        let is_laid_out = |bits: u32, order: [u32; 4]| {
            self.parts.iter().all(|part| part.bits == bits && part.shift == order[part.channel] * bits)
        };
        let is_normalised = self.parts.len() == 4 && matches!(self.parts[0].numeric, Numeric::Unorm | Numeric::Srgb);
        if is_normalised && is_laid_out(8, [0, 1, 2, 3]) {
            Some(Encoding::Rgba8)
        } else if is_normalised && is_laid_out(8, [2, 1, 0, 3]) {
            Some(Encoding::Bgra8)
        } else {
            is_laid_out(32, [0, 1, 2, 3]).then_some(self.encoding)
        }
    }

    fn words(&self, texel: &[u8]) -> [u32; 4] {
        let mut words = [0, 0, 0, if self.encoding == Encoding::F32 { 1f32.to_bits() } else { 1 }];
        for part in &self.parts {
            let raw = bits_at(texel, part.shift, part.bits);
            words[part.channel] = if self.shared_exponent {
                (raw as f32 * 2f32.powi(bits_at(texel, 27, 5) as i32 - 24)).to_bits()
            } else {
                part.convert(raw)
            };
        }
        words
    }
}

fn color_parts(format: &Format) -> Option<Vec<Part>> {
    if format.compression.is_some() || !format.planes.is_empty() || format.block_extent != [1; 3] {
        return None;
    }
    let count = format.components.len() as u32;
    let has_word_each = format.packed_bits * count == format.block_size * 8;
    let mut parts = Vec::new();
    for (index, component) in (0..).zip(format.components) {
        let (bits, numeric) = (component.bits, component.numeric);
        let shift = match format.packed_bits {
            0 => index * bits,
            // Such as R10X6G10X6, where the unused bits are the low ones.
            word if has_word_each => (index + 1) * word - bits,
            _ => format.components[index as usize + 1..].iter().map(|later| later.bits).sum(),
        };
        let channel = "RGBA".find(component.channel)?;
        if bits == 64 && numeric != Numeric::Sfloat {
            // A 64-bit integer shows as its low and high halves.
            let half =
                |half: u32| Part { channel: channel * 2 + half as usize, shift: shift + half * 32, bits: 32, numeric };
            parts.extend([half(0), half(1)]);
        } else {
            parts.push(Part { channel, shift, bits, numeric });
        }
    }
    (parts.len() <= 4).then_some(parts)
}

fn bits_at(texel: &[u8], shift: u32, bits: u32) -> u64 {
    let (mut value, mut index) = (0, (shift + bits).div_ceil(8) as usize);
    while index > shift as usize / 8 {
        index -= 1;
        value = value << 8 | u64::from(texel[index]);
    }
    value >> (shift % 8) & u64::MAX >> (64 - bits)
}

impl Part {
    /// The bits of the value as a `u32`, `i32` or `f32`.
    fn convert(&self, raw: u64) -> u32 {
        let signed = (raw << (64 - self.bits)).cast_signed() >> (64 - self.bits);
        let largest = u64::MAX >> (64 - self.bits);
        let half = |bits: u64| half::f16::from_bits(bits as u16).to_f32();
        let value = match self.numeric {
            Numeric::Uint | Numeric::Bool => return raw as u32,
            Numeric::Sint => return signed as u32,
            Numeric::Unorm | Numeric::Srgb => raw as f32 / largest as f32,
            Numeric::Snorm => (signed as f32 / (largest >> 1) as f32).max(-1.0),
            Numeric::Uscaled => raw as f32,
            Numeric::Sscaled => signed as f32,
            Numeric::Sfixed5 => signed as f32 / 32.0,
            // These have a half's five bits of exponent, a shorter mantissa and no sign.
            Numeric::Ufloat => half(raw << (15 - self.bits)),
            Numeric::Sfloat if self.bits == 16 => half(raw),
            Numeric::Sfloat if self.bits == 64 => f64::from_bits(raw) as f32,
            Numeric::Sfloat => return raw as u32,
        };
        value.to_bits()
    }
}

/// Reads one texel; see [`Decoder::decode`].
pub fn decode(format: u32, aspect: Aspect, bytes: &[u8]) -> Option<Color> {
    Decoder::new(format, aspect).ok()?.decode(bytes)
}

/// See [`Decoder::decode_image`].
pub fn decode_image(format: u32, aspect: Aspect, width: u32, height: u32, bytes: Vec<u8>) -> Result<Texels, Error> {
    Decoder::new(format, aspect)?.decode_image(width, height, bytes)
}

/// A `VkFormat`'s name without its prefix.
pub fn format_name(format: u32) -> String {
    Format::of(format).map_or_else(|| format!("format {format}"), |format| format.name.replace("VK_FORMAT_", ""))
}

#[cfg(test)]
mod tests {
    use super::*;
    use ash::vk::Format as F;

    fn color(format: F, bytes: &[u8]) -> Color {
        decode(format.as_raw() as u32, Aspect::Color, bytes).unwrap()
    }

    #[test]
    fn components_follow_the_formats_name() {
        assert_eq!(color(F::B8G8R8A8_SRGB, &[255, 0, 51, 102]), Color::Float([0.2, 0.0, 1.0, 0.4]));
        assert_eq!(color(F::R8G8_SNORM, &[0x80, 0x7f]), Color::Float([-1.0, 1.0, 0.0, 1.0]));
        assert_eq!(color(F::R16_SINT, &[0xfe, 0xff]), Color::Sint([-2, 0, 0, 1]));
        assert_eq!(color(F::R16G16_SFLOAT, &[0, 0x3c, 0, 0xc0]), Color::Float([1.0, -2.0, 0.0, 1.0]));
        assert_eq!(color(F::A8_UNORM_KHR, &[51]), Color::Float([0.0, 0.0, 0.0, 0.2]));
        assert_eq!(color(F::R64_SFLOAT, &1.5f64.to_le_bytes()), Color::Float([1.5, 0.0, 0.0, 1.0]));
        assert_eq!(color(F::R64_UINT, &(7u64 << 32 | 3).to_le_bytes()), Color::Uint([3, 7, 0, 1]));
    }

    #[test]
    fn packed_components_start_at_the_high_bits() {
        let word = |format, word: u32| color(format, &word.to_le_bytes());
        assert_eq!(word(F::R5G6B5_UNORM_PACK16, 0xf800), Color::Float([1.0, 0.0, 0.0, 1.0]));
        assert_eq!(word(F::A2B10G10R10_UINT_PACK32, 2 << 30 | 5 << 20 | 6 << 10 | 7), Color::Uint([7, 6, 5, 2]));
        assert_eq!(word(F::R10X6G10X6_UNORM_2PACK16, 0xffc0_003f), Color::Float([0.0, 1.0, 0.0, 1.0]));
        // Exponents have a bias of 15.
        let small_floats = (14 << 5) << 22 | (16 << 6 | 32) << 11 | 15 << 6;
        assert_eq!(word(F::B10G11R11_UFLOAT_PACK32, small_floats), Color::Float([1.0, 3.0, 0.5, 1.0]));
        assert_eq!(word(F::E5B9G9R9_UFLOAT_PACK32, 16 << 27 | 64 << 18 | 256), Color::Float([1.0, 0.0, 0.25, 1.0]));
    }

    #[test]
    fn depth_and_stencil_are_separate() {
        let format = F::D24_UNORM_S8_UINT.as_raw() as u32;
        assert_eq!(decode(format, Aspect::Depth, &[255, 255, 255, 9]), Some(Color::Float([1.0, 0.0, 0.0, 1.0])));
        assert_eq!(decode(format, Aspect::Stencil, &[9]), Some(Color::Uint([9, 0, 0, 1])));
        assert_eq!(decode(format, Aspect::Color, &[0; 4]), None);
    }

    #[test]
    fn every_plain_format_decodes_alike_as_a_texel_and_as_an_image() {
        let bytes: Vec<u8> = (0..64u8).map(|index| index.wrapping_mul(37) & 0x3f).collect();
        let wide_integers = |format: &Format| format.name.contains("B64") && !format.name.contains("SFLOAT");
        // The core formats up to the first compressed one.
        for format in (1..=130).filter_map(Format::of).filter(|format| !wide_integers(format)) {
            let aspect = match (format.has_depth(), format.has_stencil()) {
                (true, _) => Aspect::Depth,
                (_, true) => Aspect::Stencil,
                _ => Aspect::Color,
            };
            let decoder = Decoder::new(format.value, aspect).unwrap();
            let image = decoder.decode_image(1, 2, bytes.clone()).unwrap();
            assert_eq!(image.get(0, 1), decoder.decode(&bytes[decoder.size()..]), "{}", format.name);
        }
        assert!(decode_image(F::R8_UNORM.as_raw() as u32, Aspect::Color, 9, 9, bytes).is_err());
    }
}
