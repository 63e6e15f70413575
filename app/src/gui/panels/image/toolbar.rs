//! The controls above the image, and the zoom in its corner.

use super::canvas::Camera;
use super::picture::Mapping;
use super::sources::{self, Sources};
use super::{Panel, overlays, parts};
use crate::gui::command::Commands;
use crate::gui::document::Document;
use crate::gui::theme::{colors, sizes};
use crate::gui::widgets::{self, Icon};
use egui::{Align, Button, DragValue, Layout, Rect, Ui, UiBuilder, vec2};
use framelight_protocol::Image;

/// With less width, the lesser buttons go without their words, so that the controls stay on one line.
const ROOM_FOR_WORDS: f32 = 880.0;

impl Panel {
    pub(super) fn show_toolbar(&mut self, ui: &mut Ui, sources: &Sources, document: &Document, commands: &Commands) {
        let button = if ui.available_width() < ROOM_FOR_WORDS { widgets::icon_button } else { widgets::button };
        let image = document.image.latest().filter(|_| document.selection.image.is_some());
        widgets::toolbar(ui, |ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            ui.spacing_mut().button_padding.x = 6.0;
            sources::show(ui, &mut self.filter, sources, document, commands);
            overlays::show_choice(ui, document);
            if let Some(image) = image {
                ui.separator();
                self.show_mapping(ui, image);
            }
            self.export.show(ui, button, self.developer.picture.as_ref(), document);
            let name = "Thumbnails of the event's images";
            let is_on = self.has_thumbnails(sources, document);
            if widgets::icon_toggle(ui, Icon::PanelRight, name, is_on).clicked() {
                self.wants_thumbnails = Some(!is_on);
            }
            document.selection.image.iter().for_each(|selected| parts::show(ui, selected, commands));
        });
        if let Some(image) = image.filter(|_| self.has_histogram)
            && let Some(range) = self.histogram.show(ui, self.developer.picture.as_ref())
        {
            self.mapping(image).range = range;
        }
    }

    fn show_mapping(&mut self, ui: &mut Ui, image: &Image) {
        let fitted = self.developer.picture.as_ref().map_or([0.0, 1.0], |picture| picture.range);
        let mapping = self.mapping(image);
        let count = usize::from(image.texels.channels);
        if count > 1 {
            for (channel, name) in ["R", "G", "B", "A"].into_iter().enumerate().take(count) {
                let button = ui.add(Button::new(name).selected(mapping.channels[channel]));
                let button = button.on_hover_text("Click to turn this channel on or off; right-click to see it alone");
                mapping.channels[channel] ^= button.clicked();
                if button.secondary_clicked() {
                    let alone = std::array::from_fn(|other| other == channel);
                    mapping.channels =
                        if mapping.channels == alone { Mapping::suited_to(image).channels } else { alone };
                }
            }
            ui.add_space(3.0);
        }
        ui.weak("Range").on_hover_text("The values that are shown as black and as white. Drag or type them.");
        let mut range = mapping.range.unwrap_or(fitted);
        let speed = f64::from((range[1] - range[0]).abs()).max(1e-6) / 300.0;
        let mut is_edited = false;
        for (value, name) in range.iter_mut().zip(["Value shown as black", "Value shown as white"]) {
            let control = DragValue::new(value).speed(speed).max_decimals(6);
            is_edited |= ui.add(control).accessible_name(name).on_hover_text(name).changed();
        }
        if is_edited {
            mapping.range = Some(range);
        }
        if widgets::icon_toggle(ui, Icon::WandSparkles, "Fit the range to the image", mapping.range.is_none()).clicked()
        {
            mapping.range = if mapping.range.is_none() { Some([0.0, 1.0]) } else { None };
        }
        ui.toggle_value(&mut mapping.is_linear, "Gamma")
            .on_hover_text("Treat the values as linear light, and encode them as sRGB");
        if crate::imaging::is_video(&image.description) {
            ui.toggle_value(&mut mapping.is_ycbcr, "YCbCr").on_hover_text("Convert by BT.709, with the narrow range");
        }
        let flip = widgets::icon_toggle(ui, Icon::ArrowUpDown, "Flip", self.is_flipped);
        self.is_flipped ^= flip.on_hover_text("Turn it upside down; pixels keep their coordinates").clicked();
        self.has_histogram ^= widgets::icon_toggle(ui, Icon::ChartColumn, "Histogram", self.has_histogram).clicked();
    }

    /// In the top right corner of the canvas.
    pub(super) fn show_zoom(&mut self, ui: &mut Ui, canvas: Rect, size: [u32; 2]) {
        let Some(camera) = self.camera else { return };
        let steered = self.cameras.entry(size).or_default();
        let corner = canvas.with_max_y(canvas.top() + 32.0).shrink2(vec2(6.0, 6.0));
        let mut ui = ui
            .new_child(UiBuilder::new().id_salt("zoom").max_rect(corner).layout(Layout::right_to_left(Align::Center)));
        ui.style_mut().override_text_style = Some(egui::TextStyle::Small);
        let spacing = ui.spacing_mut();
        (spacing.interact_size.y, spacing.item_spacing.x, spacing.button_padding) = (20.0, 2.0, vec2(6.0, 2.0));
        egui::Frame::new().fill(colors(&ui).window.gamma_multiply(0.85)).corner_radius(sizes().radius).show(
            &mut ui,
            |ui| {
                if ui.selectable_label(false, "1:1").on_hover_text("One texel for each pixel of the screen").clicked() {
                    *steered = Some(Camera { zoom: 1.0 / ui.pixels_per_point(), ..camera });
                }
                if ui.selectable_label(steered.is_none(), "Fit").on_hover_text("Show all of the image").clicked() {
                    *steered = None;
                }
                ui.label(format!("{:.0}%", camera.zoom * ui.pixels_per_point() * 100.0))
                    .on_hover_text("The wheel zooms, and a drag pans");
                ui.add_space(4.0);
            },
        );
    }
}
