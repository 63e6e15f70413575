//! A column with a small picture of each image that the selected event writes or reads.

use super::picture::{Mapping, color_image};
use super::sources::{Sources, is_shown};
use super::title;
use crate::gui::command::Commands;
use crate::gui::document::{Document, Navigation};
use crate::gui::theme::{self, colors, sizes};
use crate::gui::{panels, widgets, words};
use crate::imaging::develop;
use egui::{Rect, TextureHandle, Ui, vec2};
use framelight_protocol::{Aspect, Id, Image, ImageRef, Previews, Request, Subresource};
use std::collections::HashMap;
use std::sync::Arc;

/// Of the viewer's width, within limits.
const SHARE: f32 = 0.14;
const LINE: f32 = 15.0;
const MOST_KEPT: usize = 256;

pub type Mappings = HashMap<(Id, Option<Aspect>), Mapping>;

#[derive(Default)]
pub struct Strip {
    /// One of an earlier event stays until its successor comes, so that the column does not flicker.
    known: HashMap<(Id, Subresource), Thumbnail>,
    taken: Option<Arc<Previews>>,
    asked: Option<Request>,
}

struct Thumbnail {
    image: Image,
    texture: Option<(Mapping, TextureHandle)>,
}

/// With the aspect that an answer will have.
fn key(image: &ImageRef) -> (Id, Subresource) {
    let aspect = image.subresource.aspect.or(image.description.aspects.first().copied());
    (image.image.id, Subresource { aspect, ..image.subresource })
}

impl Strip {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        sources: &Sources,
        mappings: &Mappings,
        is_flipped: bool,
        document: &Document,
        commands: &Commands,
    ) {
        let outputs = sources.outputs.iter().map(|image| (sources.verb, image));
        let rows: Vec<_> = outputs.chain(sources.inputs.iter().map(|image| ("Reads", image))).collect();
        self.take_answer(document);
        let mut images = Vec::new();
        let width = (ui.available_width() * SHARE).clamp(92.0, 150.0).round();
        let height = (width * 0.55).round() + 2.0 * LINE + 4.0;
        egui::Panel::right("thumbnails").frame(egui::Frame::new()).exact_size(width).resizable(false).show(ui, |ui| {
            if rows.is_empty() {
                widgets::padded(ui, |ui| ui.weak("This event uses no image"));
            }
            panels::list(ui, "thumbnails", height, rows.len(), |ui, index| {
                let (verb, image) = rows[index];
                images.push(key(image));
                let texture = self.known.get_mut(&key(image)).map(|it| it.texture(ui, mappings, is_flipped));
                show_row(ui, height, verb, image, texture, document, commands);
            });
        });
        let request = Request::Previews { images, at: document.selection.at() };
        if !rows.is_empty() && !document.inspection.is_pending() {
            if self.asked.replace(request.clone()).as_ref() != Some(&request) {
                ui.request_repaint();
            }
            document.viewer.wanted_previews.set(Some(request));
        }
    }

    fn take_answer(&mut self, document: &Document) {
        let Some(answer) = document.viewer.previews.latest() else { return };
        if self.taken.replace(answer.clone()).is_some_and(|taken| Arc::ptr_eq(&taken, answer)) {
            return;
        }
        if self.known.len() > MOST_KEPT {
            self.known.clear();
        }
        for image in &answer.0 {
            self.known.insert((image.image.id, image.subresource), Thumbnail { image: image.clone(), texture: None });
        }
    }
}

impl Thumbnail {
    /// With the channels and the range that the viewer has for its image.
    fn texture(&mut self, ui: &Ui, mappings: &Mappings, is_flipped: bool) -> &TextureHandle {
        let Self { image, texture } = self;
        let chosen = mappings.get(&(image.image.id, image.subresource.aspect)).copied();
        let mapping = Mapping { is_flipped, ..chosen.unwrap_or_else(|| Mapping::suited_to(image)) };
        texture.take_if(|(known, _)| *known != mapping);
        let (_, texture) = texture.get_or_insert_with(|| {
            let mut pixels = develop(&image.texels, mapping).pixels;
            if is_flipped {
                pixels = pixels.rchunks(image.texels.width.max(1) as usize).flatten().copied().collect();
            }
            let options =
                egui::TextureOptions { magnification: egui::TextureFilter::Nearest, ..egui::TextureOptions::LINEAR };
            (mapping, ui.ctx().load_texture("thumbnail", color_image(&image.texels, pixels, usize::MAX), options))
        });
        texture
    }
}

fn show_row(
    ui: &mut Ui,
    height: f32,
    verb: &str,
    image: &ImageRef,
    texture: Option<&TextureHandle>,
    document: &Document,
    commands: &Commands,
) {
    let row = widgets::row(ui, height, &format!("Show {}", title(image)), is_shown(image, document));
    let inner = row.rect.shrink2(vec2(sizes().gap, 4.0));
    let (picture, text) = inner.split_top_bottom_at_y(inner.bottom() - 2.0 * LINE);
    widgets::paint_thumbnail(ui, picture, texture);
    let tint = if verb == "Reads" { colors(ui).weak } else { colors(ui).link };
    let lines = [(words::link(&image.image), colors(ui).strong), (format!("{verb} · {}", image.role), tint)];
    for (index, (line, color)) in lines.into_iter().enumerate() {
        let place = Rect::from_min_size(text.min + vec2(0.0, index as f32 * LINE + 1.0), vec2(text.width(), LINE));
        widgets::paint_text(ui.painter(), place, &line, theme::small_font(), color);
    }
    let details = format!("{}\n{}\n{}", image.role, image.image, words::image(&image.description));
    if row.on_hover_text(details).clicked() {
        commands.go(Navigation::Image(image.clone()));
    }
}
