//! Turns stored values into what the screen shows: channels, range and gamma.

use egui::ecolor::gamma_u8_from_linear_f32;
use framelight_protocol::{Aspect, Encoding, Image, ImageDescription, Texels};
use std::sync::LazyLock;

const RED_ALONE: [bool; 4] = [true, false, false, false];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mapping {
    /// Red, green, blue and alpha. One alone is shown as grey.
    pub channels: [bool; 4],
    /// The values that become black and white, or `None` to fit them to the image.
    pub range: Option<[f32; 2]>,
    /// Whether the values are linear light, to be encoded as sRGB.
    pub is_linear: bool,
    /// Whether fitting leaves out 0 and 1, to which depth is cleared.
    pub is_depth: bool,
    /// Whether red, green and blue hold Cr, Y and Cb, to be converted.
    pub is_ycbcr: bool,
    /// Left to whoever shows or writes the picture, so that pixels keep their places until then.
    pub is_flipped: bool,
}

impl Mapping {
    /// The stored values, as far as eight bits hold them.
    pub fn as_stored(image: &Image) -> Self {
        let is_color = image.subresource.aspect.is_none_or(|aspect| aspect == Aspect::Color);
        Self {
            channels: if is_color { [true; 4] } else { RED_ALONE },
            range: Some([0.0, if is_integer(&image.texels) { 255.0 } else { 1.0 }]),
            is_linear: false,
            is_depth: image.subresource.aspect == Some(Aspect::Depth),
            is_ycbcr: false,
            is_flipped: false,
        }
    }

    /// What shows most of the image.
    pub fn suited_to(image: &Image) -> Self {
        let is_color = image.subresource.aspect.is_none_or(|aspect| aspect == Aspect::Color);
        Self {
            channels: match image.texels.channels {
                1 => RED_ALONE,
                _ if image.description.format.starts_with("A8_") => [false, false, false, true],
                _ => [true, true, true, false],
            },
            range: (is_color && !is_integer(&image.texels)).then_some([0.0, 1.0]),
            is_linear: is_color && holds_linear_light(&image.description),
            is_ycbcr: is_video(&image.description),
            ..Self::as_stored(image)
        }
    }

    /// Whether red, green and blue are shown as the bytes that they are.
    pub fn keeps_bytes(&self, texels: &Texels) -> bool {
        matches!(texels.encoding, Encoding::Rgba8 | Encoding::Bgra8)
            && texels.channels >= 3
            && self.channels[..3] == [true; 3]
            && self.range == Some([0.0, 1.0])
            && !(self.is_linear || self.is_ycbcr)
    }
}

fn is_integer(texels: &Texels) -> bool {
    matches!(texels.encoding, Encoding::U32 | Encoding::I32)
}

pub fn holds_linear_light(description: &ImageDescription) -> bool {
    description.format.contains("FLOAT")
}

/// Whether its format is one of those made for Y, Cb and Cr.
pub fn is_video(description: &ImageDescription) -> bool {
    description.format.contains("PLANE") || description.format.contains("_422_")
}

pub fn to_byte(value: f32, is_linear: bool) -> u8 {
    if is_linear { encode_srgb(value) } else { (value * 255.0 + 0.5) as u8 }
}

/// The curve only rises, so where a step of the table starts and ends on one byte, no power need be taken.
fn encode_srgb(value: f32) -> u8 {
    const STEPS: f32 = 16384.0;
    static TABLE: LazyLock<Vec<u8>> =
        LazyLock::new(|| (0..=STEPS as u32).map(|step| gamma_u8_from_linear_f32(step as f32 / STEPS)).collect());
    match TABLE.get((value * STEPS) as usize..) {
        Some(&[start, end, ..]) if start == end => start,
        _ => gamma_u8_from_linear_f32(value),
    }
}

/// By BT.709 with the narrow range, which most video uses.
fn from_ycbcr([cr, y, cb, alpha]: [f32; 4]) -> [f32; 4] {
    let (y, [cb, cr]) = ((y * 255.0 - 16.0) / 219.0, [cb, cr].map(|chroma| (chroma * 255.0 - 128.0) / 224.0));
    [y + 1.5748 * cr, y - 0.1873 * cb - 0.4681 * cr, y + 1.8556 * cb, alpha]
}

pub struct Developed {
    /// Rows from the top, with alpha not multiplied in.
    pub pixels: Vec<[u8; 4]>,
    /// The range that was used, which may have been fitted.
    pub range: [f32; 2],
}

pub fn develop(texels: &Texels, mapping: Mapping) -> Developed {
    let is_present = |channel: usize| channel < usize::from(texels.channels);
    let chosen: Vec<usize> = (0..4).filter(|&channel| mapping.channels[channel]).collect();
    let grey = if let [only] = chosen[..] { Some(only) } else { None };
    let range = mapping.range.unwrap_or_else(|| {
        let ranged = chosen.iter().copied().filter(|&it| is_present(it) && (it < 3 || grey.is_some()));
        fit(texels, &ranged.collect::<Vec<_>>(), mapping.is_depth)
    });
    let scale = 1.0 / if range[1] == range[0] { f32::MIN_POSITIVE } else { range[1] - range[0] };
    let level = |value: f32| to_byte((value - range[0]) * scale, mapping.is_linear);
    let [red, green, blue, alpha] = std::array::from_fn(|channel| mapping.channels[channel] && is_present(channel));
    let compose = |[r, g, b, a]: [u8; 4], opacity: u8| match grey {
        Some(channel) => {
            let level = [r, g, b, a][channel];
            [level, level, level, 255]
        }
        None => [r * red as u8, g * green as u8, b * blue as u8, if alpha { opacity } else { 255 }],
    };

    let count = texels.width as usize * texels.height as usize;
    let mut pixels = Vec::with_capacity(count);
    if mapping.keeps_bytes(texels) {
        let opaque = if alpha { 0 } else { 0xff00_0000 };
        let words = texels.bytes.as_chunks().0.iter().map(|texel| u32::from_le_bytes(*texel) | opaque);
        match texels.encoding {
            Encoding::Bgra8 => pixels.extend(words.map(|bgra| bgra.swap_bytes().rotate_right(8).to_le_bytes())),
            _ => pixels.extend(words.map(u32::to_le_bytes)),
        }
    } else if matches!(texels.encoding, Encoding::Rgba8 | Encoding::Bgra8) && !mapping.is_ycbcr {
        let table: [u8; 256] = std::array::from_fn(|byte| level(byte as f32 / 255.0));
        let (r, b) = if texels.encoding == Encoding::Rgba8 { (0, 2) } else { (2, 0) };
        for texel in texels.bytes.as_chunks::<4>().0 {
            let levels = [
                table[texel[r] as usize],
                table[texel[1] as usize],
                table[texel[b] as usize],
                table[texel[3] as usize],
            ];
            pixels.push(compose(levels, texel[3]));
        }
    } else {
        let opaque = if is_integer(texels) { 255.0 } else { 1.0 };
        for y in 0..texels.height {
            for x in 0..texels.width {
                let stored = texels.get(x, y).map_or([0.0; 4], |color| color.to_f32());
                let [r, g, b, a] = if mapping.is_ycbcr { from_ycbcr(stored) } else { stored };
                pixels.push(compose([level(r), level(g), level(b), level(a)], to_byte(a / opaque, false)));
            }
        }
    }
    pixels.resize(count, [0; 4]);
    Developed { pixels, range }
}

/// The least and the greatest finite value. An image of one value gets a range in which that value looks like itself.
fn fit(texels: &Texels, channels: &[usize], is_depth: bool) -> [f32; 2] {
    let (mut least, mut greatest) = (f32::INFINITY, f32::NEG_INFINITY);
    for y in 0..texels.height {
        for values in (0..texels.width).filter_map(|x| texels.get(x, y)).map(|color| color.to_f32()) {
            for &channel in channels {
                if values[channel].is_finite() && !(is_depth && (values[channel] == 0.0 || values[channel] == 1.0)) {
                    (least, greatest) = (least.min(values[channel]), greatest.max(values[channel]));
                }
            }
        }
    }
    if least < greatest { [least, greatest] } else { [least.min(0.0), greatest.max(1.0)] }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAIN: Mapping = Mapping {
        channels: [true, true, true, false],
        range: Some([0.0, 1.0]),
        is_linear: false,
        is_depth: false,
        is_ycbcr: false,
        is_flipped: false,
    };

    fn row(encoding: Encoding, width: u32, channels: u8, bytes: Vec<u8>) -> Texels {
        Texels { width, height: 1, encoding, channels, bytes: bytes.into() }
    }

    #[test]
    fn channels_are_put_in_order_and_one_alone_is_grey() {
        let texels = row(Encoding::Bgra8, 1, 4, vec![10, 20, 30, 40]);
        assert_eq!(develop(&texels, PLAIN).pixels, [[30, 20, 10, 255]]);
        let alpha = Mapping { channels: [false, false, false, true], ..PLAIN };
        assert_eq!(develop(&texels, alpha).pixels, [[40, 40, 40, 255]]);
    }

    #[test]
    fn the_table_encodes_as_the_curve_does() {
        let values = (-100..110_000).map(|step| step as f32 / 1e5).chain([f32::INFINITY, f32::NEG_INFINITY]);
        values.for_each(|value| assert_eq!(encode_srgb(value), gamma_u8_from_linear_f32(value), "{value}"));
    }

    #[test]
    fn a_nan_is_black_with_gamma_and_without() {
        assert_eq!([true, false].map(|is_linear| to_byte(f32::NAN, is_linear)), [0, 0]);
    }

    #[test]
    fn a_fitted_range_spans_the_finite_values() {
        let texels =
            row(Encoding::F32, 3, 1, [2.0, 4.0, f32::INFINITY].into_iter().flat_map(f32::to_le_bytes).collect());
        let Developed { pixels, range } = develop(&texels, Mapping { channels: RED_ALONE, range: None, ..PLAIN });
        assert_eq!((pixels, range), (vec![[0, 0, 0, 255], [255; 4], [255; 4]], [2.0, 4.0]));
    }

    #[test]
    fn the_colour_bars_of_bt_709_convert_to_their_colours() {
        let texels = row(Encoding::Rgba8, 2, 4, vec![128, 235, 128, 255, 240, 63, 102, 255]);
        let pixels = develop(&texels, Mapping { is_ycbcr: true, ..PLAIN }).pixels;
        // Eight bits of red's luma are 62.56 rounded, which leaves half a step in green and blue.
        assert!(pixels[0] == [255; 4] && matches!(pixels[1], [255, 0..=1, 0..=1, 255]), "{pixels:?}");
    }
}
