//! An attachment or a texture, as it is just after the selected event.

pub(super) mod canvas;
mod export;
mod histogram;
mod overlays;
mod parts;
pub(super) mod picture;
mod readout;
mod sources;
mod thumbnails;
mod toolbar;

pub use picture::display_color;

pub use overlays::wording as overlay_wording;

use crate::gui::command::Commands;
use crate::gui::document::{Document, Navigation, extent};
use crate::gui::theme::{self, colors, sizes};
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use canvas::Camera;
use egui::{Ui, vec2};
use framelight_protocol::{Aspect, Id, Image, ImageRef};
use picture::{Developer, Extras, Mapping};
use sources::Sources;
use std::collections::HashMap;
use std::sync::Arc;

#[derive(Default)]
pub struct Panel {
    developer: Developer,
    /// Each image keeps its own channels and range.
    mappings: HashMap<(Id, Option<Aspect>), Mapping>,
    /// The frame and the image that were last in view.
    last: Option<(u64, Arc<Image>)>,
    /// Images of one size share a zoom, so that a place stays in view from one target to the next.
    cameras: HashMap<[u32; 2], Option<Camera>>,
    /// As the canvas last had them.
    camera: Option<Camera>,
    hovered: Option<[u32; 2]>,
    typed_pixel: String,
    filter: String,
    /// A program that draws upside down does so in all its images.
    is_flipped: bool,
    has_histogram: bool,
    /// The user's choice.
    wants_thumbnails: Option<bool>,
    thumbnails: thumbnails::Strip,
    histogram: histogram::Histogram,
    export: export::Form,
}

/// An image by its name, or else by what it is for.
pub fn title(image: &ImageRef) -> String {
    match &image.image.name {
        Some(name) => name.clone(),
        None if image.role.is_empty() => words::link(&image.image),
        None => format!("{} (image {})", image.role, image.image.id),
    }
}

impl Panel {
    pub fn show(&mut self, ui: &mut Ui, document: &Document, commands: &Commands) {
        document.viewer.is_in_view.set(true);
        let sources = Sources::of(document);
        self.hold_mapping(document);
        self.show_toolbar(ui, &sources, document, commands);
        if self.has_thumbnails(&sources, document) {
            self.thumbnails.show(ui, &sources, &self.mappings, self.is_flipped, document, commands);
        }
        let Some(selected) = &document.selection.image else {
            let remedy = "This frame presents nothing. Select an event that draws, or choose from All images.";
            return widgets::empty_state(ui, Icon::Image, "No image is selected", remedy);
        };
        let Some(image) = super::answer(ui, &document.image, "the image", commands) else { return };
        let is_flipped = self.is_flipped;
        let mapping = Mapping { is_flipped, ..*self.mapping(image) };
        let extras = Extras { overlay: overlays::fitting(document, image), has_statistics: self.has_histogram };
        self.developer.update_with(ui.ctx(), image, mapping, extras);

        let pick = document
            .selection
            .pick
            .as_ref()
            .filter(|pick| extent(&pick.image) == extent(selected))
            .map(|pick| pick.pixel);
        let footer = egui::Frame::new().inner_margin(vec2(sizes().margin, 4.0));
        egui::Panel::bottom("readout").frame(footer).resizable(false).show(ui, |ui| {
            overlays::show_legend(ui, document, self.developer.picture.as_ref(), commands);
            ui.horizontal(|ui| self.show_readout(ui, image, pick, document.info.gl.is_some(), commands));
        });
        let Some(picture) = &self.developer.picture else { return super::waiting(ui, "Working out the image…") };
        let area = ui.available_rect_before_wrap();
        let size = [picture.image.texels.width, picture.image.texels.height];
        let outcome = canvas::show(ui, picture, self.cameras.entry(size).or_default(), pick);
        overlays::paint_outlines(&ui.painter_at(area), picture, outcome.placement);
        if self.hovered != outcome.hovered || self.camera.is_none_or(|camera| camera.zoom != outcome.camera.zoom) {
            ui.request_repaint();
        }
        (self.camera, self.hovered) = (Some(outcome.camera), outcome.hovered);
        if let Some(pixel) = outcome.picked {
            commands.go(Navigation::Pixel(pixel));
        }

        let moment =
            document.selection.event.map_or("at the end of the frame".into(), |event| format!("after event {event}"));
        let is_stale =
            document.is_image_behind() || document.viewer.overlay.is_pending() || self.developer.is_behind(image);
        let caption = if is_stale { "Replaying…".into() } else { format!("{} {moment}", title(selected)) };
        let name =
            if is_stale { caption.clone() } else { format!("Shown: {caption}, in frame {}", document.selection.frame) };
        let galley = ui.painter().layout_no_wrap(caption, theme::small_font(), colors(ui).text);
        let plate = egui::Rect::from_min_size(area.min + vec2(6.0, 6.0), galley.size() + vec2(12.0, 6.0));
        widgets::named(
            ui.interact(plate, ui.scope_id().with("caption"), egui::Sense::hover()),
            egui::Role::Label,
            &name,
        );
        ui.painter().rect_filled(plate, sizes().radius, colors(ui).window.gamma_multiply(0.85));
        ui.painter().galley(plate.min + vec2(6.0, 3.0), galley, colors(ui).text);
        self.show_zoom(ui, area, size);
    }

    /// Before an event is selected, one window's thumbnail would only repeat the image.
    fn has_thumbnails(&self, sources: &Sources, document: &Document) -> bool {
        self.wants_thumbnails.unwrap_or(document.selection.event.is_some() || sources.outputs.len() > 1)
    }

    /// In another frame, the image's twin is shown with the same channels and range.
    fn hold_mapping(&mut self, document: &Document) {
        let Some(image) = document.image.current().filter(|_| !document.is_image_behind()) else { return };
        if let Some((frame, last)) = self.last.replace((document.selection.frame, image.clone()))
            && frame != document.selection.frame
            && (&last.description, last.subresource) == (&image.description, image.subresource)
        {
            *self.mapping(image) = *self.mapping(&last);
        }
    }

    fn mapping(&mut self, image: &Image) -> &mut Mapping {
        self.mappings.entry((image.image.id, image.subresource.aspect)).or_insert_with(|| Mapping::suited_to(image))
    }
}
