//! The line below the image: the pixel to pick, its value, and the image's format.

use super::{Panel, display_color, overlays};
use crate::gui::command::Commands;
use crate::gui::document::Navigation;
use crate::gui::theme::colors;
use crate::gui::{widgets, words};
use egui::{RichText, Ui};
use framelight_protocol::{Color, Image, PixelValue};

impl Panel {
    pub(super) fn show_readout(
        &mut self,
        ui: &mut Ui,
        image: &Image,
        pick: Option<[u32; 2]>,
        is_gl: bool,
        commands: &Commands,
    ) {
        let texels = &image.texels;
        let typed = crate::typed::pixel(&self.typed_pixel)
            .ok()
            .map(<[u32; 2]>::from)
            .filter(|&[x, y]| x < texels.width && y < texels.height);
        let field = widgets::text_field(ui, "Pixel to pick", &mut self.typed_pixel, "x, y", 84.0);
        if widgets::is_entered(&field) {
            match typed {
                Some(pixel) => commands.go(Navigation::Pixel(pixel)),
                None => field.request_focus(),
            }
        } else if !field.has_focus() {
            self.typed_pixel = pick.map(|[x, y]| format!("{x}, {y}")).unwrap_or_default();
        }
        if field.has_focus() && typed.is_none() {
            ui.weak(format!("From 0, 0 to {}, {}", texels.width.saturating_sub(1), texels.height.saturating_sub(1)));
        } else if let Some(([x, y], color)) = self.hovered.or(pick).and_then(|[x, y]| Some(([x, y], texels.get(x, y)?)))
        {
            let value = match texels.channels {
                1 => PixelValue { depth: Some(color.to_f32()[0]), ..Default::default() },
                _ => PixelValue { color: Some(color), ..Default::default() },
            };
            widgets::swatch(ui, display_color(value, &image.description));
            let text = match (color, texels.channels) {
                (Color::Float([only, ..]), 1) => format!("{only:?}"),
                (_, channels) => words::color(color, channels.into()),
            };
            let exact = words::exact_color(color, texels.channels.into());
            let label = ui.add(egui::Label::new(RichText::new(text).monospace()).sense(egui::Sense::click()));
            if label.on_hover_text(format!("{exact}\nClick to copy")).clicked() {
                ui.copy_text(exact);
            }
            ui.weak(format!("at {x}, {y}"));
            if is_gl {
                ui.weak(format!("(GL {x}, {})", texels.height - 1 - y))
                    .on_hover_text("From the bottom left, as gl_FragCoord, glReadPixels and texelFetch count");
            }
            overlays::show_value(ui, self.developer.picture.as_ref(), [x, y]);
        }
        widgets::right_aligned(ui, |ui| {
            let format = RichText::new(words::image(&image.description)).small().color(colors(ui).link);
            let link = ui.add(egui::Label::new(format).truncate().sense(egui::Sense::click()));
            if link
                .on_hover_cursor(egui::CursorIcon::PointingHand)
                .on_hover_text("How it was made, and what uses it")
                .clicked()
            {
                commands.go(Navigation::Resource(image.image.id));
            }
        });
    }
}
