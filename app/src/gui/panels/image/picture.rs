//! An image as a texture of the GUI's, made on another thread unless that is quick.

pub use crate::imaging::Mapping;

use crate::imaging::marks::{self, Legend};
use crate::imaging::{Developed, Statistics, develop, holds_linear_light, to_byte};
use egui::{Color32, ColorImage, TextureHandle};
use framelight_protocol::{Image, ImageDescription, Overlay, PixelValue, Texels};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

const BINS: usize = 128;
/// Up to this many plain texels convert sooner than the next pass would come.
const MOST_TEXELS_AT_ONCE: usize = 1920 * 1200;

/// A value as a swatch.
pub fn display_color(value: PixelValue, description: &ImageDescription) -> Color32 {
    let Some(color) = value.color else { return Color32::from_gray(to_byte(value.depth.unwrap_or(0.0), false)) };
    let [red, green, blue, _] = color.to_f32().map(|value| to_byte(value, holds_linear_light(description)));
    Color32::from_rgb(red, green, blue)
}

#[derive(Clone, Default)]
pub struct Extras {
    /// Of the image's size.
    pub overlay: Option<Arc<Overlay>>,
    pub has_statistics: bool,
}

/// An image on the GUI's GPU.
pub struct Picture {
    pub image: Arc<Image>,
    pub texture: TextureHandle,
    /// The range that was used, which may have been fitted.
    pub range: [f32; 2],
    pub mapping: Mapping,
    pub overlay: Option<(Arc<Overlay>, Legend)>,
    /// Over the range.
    pub statistics: Option<Statistics>,
}

impl Picture {
    pub fn is_transparent(&self) -> bool {
        self.mapping.channels[3]
    }

    fn new(ctx: &egui::Context, image: Arc<Image>, mapping: Mapping, extras: Extras) -> Self {
        let Developed { mut pixels, range } = develop(&image.texels, mapping);
        extras.overlay.iter().for_each(|overlay| marks::paint(overlay, &mut pixels));
        let options =
            egui::TextureOptions { magnification: egui::TextureFilter::Nearest, ..egui::TextureOptions::LINEAR };
        let fitting = color_image(&image.texels, pixels, ctx.input(|input| input.max_texture_side));
        Self {
            texture: ctx.load_texture("image", fitting, options),
            statistics: extras.has_statistics.then(|| Statistics::of(&image.texels, Some(range), BINS)),
            overlay: extras.overlay.map(|overlay| (overlay.clone(), marks::legend(&overlay))),
            image,
            range,
            mapping,
        }
    }

    fn shows(&self, image: &Arc<Image>, mapping: Mapping, extras: &Extras) -> bool {
        Arc::ptr_eq(&self.image, image)
            && self.mapping == mapping
            && self.statistics.is_some() >= extras.has_statistics
            && self.overlay.as_ref().map(|it| Arc::as_ptr(&it.0)) == extras.overlay.as_ref().map(Arc::as_ptr)
    }
}

/// An image with a side longer than the GUI's GPU takes is thinned out.
pub fn color_image(texels: &Texels, pixels: Vec<[u8; 4]>, longest_side: usize) -> ColorImage {
    let size = [texels.width, texels.height].map(|side| side.max(1) as usize);
    let step = size[0].max(size[1]).div_ceil(longest_side.max(1));
    let kept = size.map(|side| side.div_ceil(step));
    let color = |[r, g, b, a]: [u8; 4]| Color32::from_rgba_unmultiplied(r, g, b, a);
    let mut colors: Vec<_> = match step {
        1 if pixels.iter().fold(u8::MAX, |all, pixel| all & pixel[3]) == u8::MAX => {
            pixels.into_iter().map(|[r, g, b, a]| Color32::from_rgba_premultiplied(r, g, b, a)).collect()
        }
        _ => {
            pixels.chunks(size[0]).step_by(step).flat_map(|row| row.iter().step_by(step)).copied().map(color).collect()
        }
    };
    colors.resize(kept[0] * kept[1], Color32::TRANSPARENT);
    ColorImage::new(kept, colors)
}

/// Makes pictures one at a time, keeping the last in view meanwhile.
#[derive(Default)]
pub struct Developer {
    pub picture: Option<Picture>,
    job: Option<Receiver<Picture>>,
}

impl Developer {
    pub fn update(&mut self, ctx: &egui::Context, image: &Arc<Image>, mapping: Mapping) {
        self.update_with(ctx, image, mapping, Extras::default());
    }

    pub fn update_with(&mut self, ctx: &egui::Context, image: &Arc<Image>, mapping: Mapping, extras: Extras) {
        match self.job.as_ref().map(Receiver::try_recv) {
            Some(Ok(picture)) => (self.picture, self.job) = (Some(picture), None),
            Some(Err(_)) => return,
            None => {}
        }
        if self.picture.as_ref().is_some_and(|shown| shown.shows(image, mapping, &extras)) {
            return;
        }
        let is_quick = mapping.keeps_bytes(&image.texels) && image.texels.bytes.len() <= 4 * MOST_TEXELS_AT_ONCE;
        if is_quick && extras.overlay.is_none() && !extras.has_statistics {
            // The controls above the picture have been laid out by the last one.
            ctx.request_repaint();
            self.picture = Some(Picture::new(ctx, image.clone(), mapping, extras));
            return;
        }
        let (sender, receiver) = mpsc::channel();
        self.job = Some(receiver);
        let (ctx, image) = (ctx.clone(), image.clone());
        std::thread::spawn(move || {
            _ = sender.send(Picture::new(&ctx, image, mapping, extras));
            ctx.request_repaint();
        });
    }

    pub fn is_behind(&self, image: &Arc<Image>) -> bool {
        self.picture.as_ref().is_none_or(|picture| !Arc::ptr_eq(&picture.image, image))
    }
}
