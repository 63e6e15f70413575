//! Turns stored values into what the screen shows: channels, range and gamma.

use egui::{Color32, ColorImage, TextureHandle};
use framelight_protocol::{Aspect, Encoding, Image, ImageDescription, PixelValue, Texels};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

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
}

impl Mapping {
    pub fn suited_to(image: &Image) -> Self {
        let is_color = image.subresource.aspect.is_none_or(|aspect| aspect == Aspect::Color);
        let is_integer = matches!(image.texels.encoding, Encoding::U32 | Encoding::I32);
        Self {
            channels: [true, true, true, false],
            range: (is_color && !is_integer).then_some([0.0, 1.0]),
            is_linear: is_color && holds_linear_light(&image.description),
            is_depth: image.subresource.aspect == Some(Aspect::Depth),
        }
    }
}

fn holds_linear_light(description: &ImageDescription) -> bool {
    description.format.contains("FLOAT")
}

fn to_byte(value: f32, is_linear: bool) -> u8 {
    if is_linear { egui::ecolor::gamma_u8_from_linear_f32(value) } else { (value * 255.0 + 0.5) as u8 }
}

/// A value as a swatch.
pub fn display_color(value: PixelValue, description: &ImageDescription) -> Color32 {
    let Some(color) = value.color else { return Color32::from_gray(to_byte(value.depth.unwrap_or(0.0), false)) };
    let [red, green, blue, _] = color.to_f32().map(|value| to_byte(value, holds_linear_light(description)));
    Color32::from_rgb(red, green, blue)
}

/// An image on the GUI's GPU.
pub struct Picture {
    pub image: Arc<Image>,
    pub texture: TextureHandle,
    /// The range that was used, which may have been fitted.
    pub range: [f32; 2],
    mapping: Mapping,
}

impl Picture {
    pub fn is_transparent(&self) -> bool {
        self.mapping.channels[3]
    }
}

/// Makes pictures on another thread, one at a time, keeping the last in view meanwhile.
#[derive(Default)]
pub struct Developer {
    pub picture: Option<Picture>,
    job: Option<Receiver<Picture>>,
}

impl Developer {
    pub fn update(&mut self, ctx: &egui::Context, image: &Arc<Image>, mapping: Mapping) {
        match self.job.as_ref().map(Receiver::try_recv) {
            Some(Ok(picture)) => (self.picture, self.job) = (Some(picture), None),
            Some(Err(_)) => return,
            None => {}
        }
        if self.picture.as_ref().is_some_and(|shown| Arc::ptr_eq(&shown.image, image) && shown.mapping == mapping) {
            return;
        }
        let (sender, receiver) = mpsc::channel();
        self.job = Some(receiver);
        let (ctx, image, longest_side) = (ctx.clone(), image.clone(), ctx.input(|input| input.max_texture_side));
        std::thread::spawn(move || {
            let (pixels, range) = develop(&image.texels, mapping, longest_side as u32);
            let options =
                egui::TextureOptions { magnification: egui::TextureFilter::Nearest, ..egui::TextureOptions::LINEAR };
            let texture = ctx.load_texture("image", pixels, options);
            _ = sender.send(Picture { image, texture, range, mapping });
            ctx.request_repaint();
        });
    }
}

/// An image with a side longer than the GUI's GPU takes is thinned out for display.
fn develop(texels: &Texels, mapping: Mapping, longest_side: u32) -> (ColorImage, [f32; 2]) {
    let present = usize::from(texels.channels).clamp(1, 4);
    let chosen: Vec<usize> = (0..present).filter(|&channel| mapping.channels[channel] || present == 1).collect();
    let range = mapping.range.unwrap_or_else(|| fit(texels, &chosen, mapping.is_depth));
    let scale = 1.0 / if range[1] == range[0] { f32::MIN_POSITIVE } else { range[1] - range[0] };
    let level = |value: f32| to_byte((value - range[0]) * scale, mapping.is_linear);
    let grey = if let [only] = chosen[..] { Some(only) } else { None };
    let [red, green, blue, alpha] = std::array::from_fn(|channel| chosen.contains(&channel));
    let compose = |levels: [u8; 4], opacity: u8| match grey {
        Some(channel) => Color32::from_gray(levels[channel]),
        None => {
            let (r, g, b) = (levels[0] * red as u8, levels[1] * green as u8, levels[2] * blue as u8);
            if alpha { Color32::from_rgba_unmultiplied(r, g, b, opacity) } else { Color32::from_rgb(r, g, b) }
        }
    };

    let step = texels.width.max(texels.height).div_ceil(longest_side.max(1)).max(1);
    let size = [texels.width, texels.height].map(|side| side.div_ceil(step).max(1) as usize);
    let mut pixels = Vec::with_capacity(size[0] * size[1]);
    if step == 1 && matches!(texels.encoding, Encoding::Rgba8 | Encoding::Bgra8) {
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
        for y in (0..texels.height).step_by(step as usize) {
            for x in (0..texels.width).step_by(step as usize) {
                let [r, g, b, a] = texels.get(x, y).map_or([0.0; 4], |color| color.to_f32());
                pixels.push(compose([level(r), level(g), level(b), level(a)], to_byte(a, false)));
            }
        }
    }
    pixels.resize(size[0] * size[1], Color32::TRANSPARENT);
    (ColorImage::new(size, pixels), range)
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

    const PLAIN: Mapping =
        Mapping { channels: [true, true, true, false], range: Some([0.0, 1.0]), is_linear: false, is_depth: false };

    #[test]
    fn channels_are_put_in_order_and_one_alone_is_grey() {
        let texels =
            Texels { width: 1, height: 1, encoding: Encoding::Bgra8, channels: 4, bytes: vec![10, 20, 30, 40].into() };
        assert_eq!(develop(&texels, PLAIN, 64).0.pixels, [Color32::from_rgb(30, 20, 10)]);
        let alpha = Mapping { channels: [false, false, false, true], ..PLAIN };
        assert_eq!(develop(&texels, alpha, 64).0.pixels, [Color32::from_gray(40)]);
    }

    #[test]
    fn a_fitted_range_spans_the_finite_values() {
        let bytes: Vec<u8> = [2.0, 4.0, f32::INFINITY].into_iter().flat_map(f32::to_le_bytes).collect();
        let texels = Texels { width: 3, height: 1, encoding: Encoding::F32, channels: 1, bytes: bytes.into() };
        let (image, range) = develop(&texels, Mapping { range: None, ..PLAIN }, 64);
        assert_eq!((image.pixels, range), (vec![Color32::BLACK, Color32::WHITE, Color32::WHITE], [2.0, 4.0]));
    }
}
