//! The old image, the new one and their difference, side by side under one zoom.

use crate::gui::command::Commands;
use crate::gui::document::{Document, Navigation};
use crate::gui::panels::image::canvas::{self, Camera};
use crate::gui::panels::image::picture::{Developer, Mapping};
use crate::gui::theme::{self, colors, sizes};
use crate::gui::widgets;
use crate::gui::{panels, words};
use egui::{Rect, Ui, UiBuilder, vec2};
use framelight_protocol::{At, Diff, Encoding, Image, ImageDescription, ImagePair, Subresource, Texels};
use std::sync::{Arc, OnceLock};

/// The least difference is still this bright, of 255.
const FAINTEST: f32 = 48.0;

#[derive(Default)]
pub struct Pictures {
    developers: [Developer; 3],
    camera: Option<Camera>,
    hovered: Option<[u32; 2]>,
    difference: Option<Difference>,
}

/// Worked out on another thread.
struct Difference {
    of: [Arc<Image>; 2],
    /// With how many pixels differ.
    image: Arc<OnceLock<(Arc<Image>, u64)>>,
}

impl Pictures {
    pub fn show(&mut self, ui: &mut Ui, diff: &Diff, pair: &ImagePair, document: &Document, commands: &Commands) {
        let queries = [&document.comparison.old_image, &document.comparison.new_image];
        if let Some(failed) = queries.into_iter().find(|query| query.error().is_some()) {
            panels::answer(ui, failed, "the images", commands);
            return;
        }
        let [Some(old), Some(new)] = queries.map(|query| query.current()) else {
            return panels::waiting(ui, "Working out the images…");
        };
        let file = document.comparison.choice.other.as_deref().map(|path| format!(" of {}", words::stem(path)));
        let captions = [
            format!("Frame {}{}", diff.against, file.unwrap_or_default()),
            format!("Frame {} · {}", diff.frame, pair.name),
        ];
        let Some((index, pixel)) = self.show_pair(ui, [old, new], captions, Some(pair.differences.differing)) else {
            return;
        };
        let (image, at) = if index == 0 && !diff.is_against_other_file { &pair.old } else { &pair.new };
        if let &At { frame: Some(frame), event: Some(event) } = at {
            commands.go(Navigation::EventOf { frame, event });
            commands.go(Navigation::InputPixel { event, image: image.clone(), pixel });
        }
    }

    /// Gives the picture and the pixel that were clicked. It counts the pixels that differ, unless `differing` says.
    pub fn show_pair(
        &mut self,
        ui: &mut Ui,
        [old, new]: [&Arc<Image>; 2],
        [old_caption, new_caption]: [String; 2],
        differing: Option<u64>,
    ) -> Option<(usize, [u32; 2])> {
        let (difference, counted) = self.difference(ui.ctx(), [old, new]).unzip();
        let mapping = Mapping::suited_to(new);
        self.developers[1].update(ui.ctx(), new, mapping);
        // A fitted range is the new image's in both, or equal values would look different.
        let range = self.developers[1].picture.as_ref().map(|picture| picture.range);
        self.developers[0].update(ui.ctx(), old, Mapping { range, ..mapping });
        difference.iter().for_each(|it| self.developers[2].update(ui.ctx(), it, Mapping::suited_to(it)));

        let count = differing.or(counted).map(|count| format!(" · {}", words::count(count, "pixel")));
        let captions = [old_caption, new_caption, format!("Difference{}", count.unwrap_or_default())];
        let mut picked = None;
        let (area, hovered, camera) =
            (ui.available_rect_before_wrap(), self.hovered.take(), self.camera.map(|it| (it.zoom, it.centre)));
        for (index, mut caption) in captions.into_iter().enumerate() {
            let width = (area.width() + 2.0) / 3.0;
            let column =
                Rect::from_min_size(area.min + vec2(width * index as f32, 0.0), vec2(width - 2.0, area.height()));
            let (heading, rest) = column.split_top_bottom_at_y(column.top() + sizes().row);
            if let Some([x, y]) = hovered {
                let value = [old, new]
                    .get(index)
                    .and_then(|it| Some(words::color(it.texels.get(x, y)?, it.texels.channels.into())));
                caption = value.unwrap_or_else(|| format!("At {x}, {y} · click for its history"));
            }
            widgets::paint_text(
                ui.painter(),
                heading.shrink2(vec2(sizes().margin, 0.0)),
                &caption,
                theme::small_font(),
                colors(ui).text,
            );
            widgets::named(
                ui.interact(heading, ui.scope_id().with(index), egui::Sense::hover()),
                egui::Role::Label,
                &caption,
            );
            let Some(picture) = &self.developers[index].picture else { continue };
            let mut inner = ui.new_child(UiBuilder::new().max_rect(rest).id_salt(index));
            let outcome = canvas::show(&mut inner, picture, &mut self.camera, hovered);
            self.hovered = self.hovered.or(outcome.hovered);
            picked = picked.or(outcome.picked.map(|pixel| (index, pixel)));
        }
        if hovered != self.hovered || camera != self.camera.map(|it| (it.zoom, it.centre)) {
            ui.request_repaint();
        }
        picked
    }

    fn difference(&mut self, ctx: &egui::Context, images: [&Arc<Image>; 2]) -> Option<(Arc<Image>, u64)> {
        if let Some(stale) =
            self.difference.take_if(|known| known.of.iter().zip(images).any(|(a, b)| !Arc::ptr_eq(a, b)))
        {
            let size = |image: &Image| [image.texels.width, image.texels.height];
            self.camera.take_if(|_| size(&stale.of[1]) != size(images[1]));
        }
        let start = || {
            let difference = Difference { of: images.map(Arc::clone), image: Arc::default() };
            let ([old, new], result, ctx) = (difference.of.clone(), difference.image.clone(), ctx.clone());
            std::thread::spawn(move || {
                let description = ImageDescription { format: "R8G8B8A8_UNORM".into(), ..new.description.clone() };
                let (texels, count) = subtract(&new.texels, &old.texels);
                let image =
                    Image { image: new.image.clone(), description, subresource: Subresource::default(), texels };
                _ = result.set((Arc::new(image), count));
                ctx.request_repaint();
            });
            difference
        };
        self.difference.get_or_insert_with(start).image.get().cloned()
    }
}

/// Black where they are equal, and from dim red to bright yellow up to the largest difference.
fn subtract(new: &Texels, old: &Texels) -> (Texels, u64) {
    let error = |(x, y)| {
        let [a, b] = [new, old].map(|texels| texels.get(x, y).map_or([f32::NAN; 4], |color| color.to_f32()));
        let errors = (0..4).map(|channel| (a[channel] - b[channel]).abs());
        (a.map(f32::to_bits) != b.map(f32::to_bits)).then(|| errors.fold(f32::NAN, f32::max))
    };
    let errors: Vec<_> = (0..new.height).flat_map(|y| (0..new.width).map(move |x| (x, y))).map(error).collect();
    let largest = errors.iter().flatten().copied().filter(|error| error.is_finite()).fold(0.0, f32::max);
    let color = |error: f32| {
        let share = (error / largest).min(1.0);
        [(FAINTEST + 2.0 * share * (255.0 - FAINTEST)) as u8, (share * share * 235.0) as u8, 16, 255]
    };
    let bytes: Vec<u8> = errors.iter().flat_map(|error| error.map_or([0, 0, 0, 255], color)).collect();
    let texels =
        Texels { width: new.width, height: new.height, encoding: Encoding::Rgba8, channels: 4, bytes: bytes.into() };
    (texels, errors.iter().flatten().count() as u64)
}
