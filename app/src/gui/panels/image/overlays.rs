//! Choosing an overlay, and reading it: its legend, and its value under the pointer.

use super::picture::Picture;
use crate::gui::command::Commands;
use crate::gui::document::{Document, Navigation};
use crate::gui::theme::colors;
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use crate::imaging::marks;
use egui::emath::RectTransform;
use egui::{Button, Color32, Painter, Rect, RichText, StrokeKind, Ui, pos2};
use framelight_protocol::{Image, Mark, Overlay, OverlayKind};
use std::sync::Arc;

/// Its name, and what it shows.
pub fn wording(kind: OverlayKind) -> (&'static str, &'static str) {
    match kind {
        OverlayKind::Draw => ("This draw", "Where the draw lands before any test, and where it is discarded or culled"),
        OverlayKind::Wireframe => ("Wireframe", "The edges of the draw's triangles that are not culled"),
        OverlayKind::Depth => ("Depth test", "Where some fragment of the draw passes it, and where all fail"),
        OverlayKind::Stencil => ("Stencil test", "Where some fragment of the draw passes it, and where all fail"),
        OverlayKind::Overdraw => ("Overdraw of the draw", "How many of its fragments reach the fragment shader"),
        OverlayKind::PassOverdraw => (
            "Overdraw of the pass",
            "How many fragments of the pass's draws reach the fragment shader, up to the selected event",
        ),
        OverlayKind::Nan => ("NaN, infinite, negative", "The pixels with such a value in any channel"),
        OverlayKind::Viewport => ("Viewport and scissor", "The pixels that they keep the draw from"),
    }
}

fn mark_in_words(name: &str) -> String {
    if name == "nan" { "NaN".into() } else { words::title(name) }
}

fn color([red, green, blue]: [u8; 3]) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

pub fn show_choice(ui: &mut Ui, document: &Document) {
    let mut chosen = document.viewer.overlay_kind.get();
    let text = chosen.map_or("Overlay", |kind| wording(kind).0);
    let button = ui.add(Button::new((widgets::icon(Icon::Layers), text)).selected(chosen.is_some()));
    let button = button.on_hover_text("Mark where the selected draw lands, what fails its tests, overdraw or NaNs");
    egui::Popup::menu(&widgets::named(button, egui::Role::Button, "Choose an overlay")).show(|ui| {
        ui.selectable_value(&mut chosen, None, "No overlay");
        for kind in OverlayKind::ALL {
            let (name, hint) = wording(kind);
            ui.selectable_value(&mut chosen, Some(kind), name).on_hover_text(hint);
        }
    });
    if document.viewer.overlay_kind.replace(chosen) != chosen {
        ui.request_repaint();
    }
}

/// The last overlay that came, if it is of the chosen kind and the image's size.
pub fn fitting(document: &Document, image: &Image) -> Option<Arc<Overlay>> {
    let wanted = (document.viewer.overlay_kind.get()?, image.texels.width, image.texels.height);
    document.viewer.overlay.latest().filter(|it| (it.kind, it.width, it.height) == wanted).cloned()
}

pub fn show_legend(ui: &mut Ui, document: &Document, picture: Option<&Picture>, commands: &Commands) {
    let Some(kind) = document.viewer.overlay_kind.get() else { return };
    let shown = picture.and_then(|picture| picture.overlay.as_ref()).filter(|(overlay, _)| overlay.kind == kind);
    ui.horizontal_wrapped(|ui| {
        if document.selection.event.is_none() && kind != OverlayKind::Nan {
            ui.label(RichText::new("Select a draw to see this overlay.").color(colors(ui).warning));
        } else if let Some(error) = document.viewer.overlay.error() {
            ui.label(RichText::new(words::title(error)).color(colors(ui).warning));
        } else if let Some((overlay, legend)) = shown {
            for entry in &legend.entries {
                let (name, pixels) = (mark_in_words(entry.name), words::count(entry.pixels, "pixel"));
                widgets::swatch(ui, color(entry.color));
                let text = if legend.fragments.is_some() { name } else { format!("{name}: {pixels}") };
                let Some(first) = entry.first else {
                    ui.add(egui::Label::new(RichText::new(text).weak()).extend());
                    continue;
                };
                let link = ui.add(
                    egui::Label::new(RichText::new(text).color(colors(ui).link)).extend().sense(egui::Sense::click()),
                );
                let link = link.on_hover_cursor(egui::CursorIcon::PointingHand);
                if link.on_hover_text(format!("{pixels}; click to pick the first")).clicked() {
                    commands.go(Navigation::Pixel(first));
                }
            }
            if let Some((total, most)) = legend.fragments {
                ui.weak(format!("{}, at most {most} in a pixel", words::count(total, "fragment")));
            }
            for (name, list) in [("Viewport", &overlay.viewports), ("Scissor", &overlay.scissors)] {
                for [x, y, width, height] in list {
                    ui.add(
                        egui::Label::new(RichText::new(format!("{name} {width}×{height} at {x}, {y}")).weak()).extend(),
                    );
                }
            }
            overlay.notes.iter().for_each(|note| _ = ui.weak(words::sentence(note)));
        } else {
            widgets::spinner(ui);
            ui.weak("Working out the overlay…");
        }
    });
}

pub fn show_value(ui: &mut Ui, picture: Option<&Picture>, [x, y]: [u32; 2]) {
    let Some((overlay, _)) = picture.and_then(|picture| picture.overlay.as_ref()) else { return };
    let text = overlay.get(x, y).and_then(|value| match overlay.kind.marks() {
        [] => Some(words::count(value, "fragment")),
        _ => overlay.kind.mark(value).map(|mark| mark_in_words(marks::look(mark).0)),
    });
    if let Some(text) = text {
        widgets::badge(ui, colors(ui).strong, &text);
    }
}

/// Viewports and scissors, which may lie outside the image.
pub fn paint_outlines(painter: &Painter, picture: &Picture, placement: RectTransform) {
    let Some((overlay, _)) = &picture.overlay else { return };
    let lists = [
        (&overlay.viewports, Mark::OutsideViewport, StrokeKind::Outside),
        (&overlay.scissors, Mark::OutsideScissor, StrokeKind::Inside),
    ];
    for (list, mark, side) in lists {
        for &[x, y, width, height] in list {
            let [a, b] = [pos2(x, y), pos2(x + width, y + height)].map(|corner| placement.transform_pos(corner));
            let rect = Rect::from_two_pos(a, b).intersect(painter.clip_rect().expand(4.0));
            painter.rect_stroke(rect, 0, (2.0, color(marks::look(mark).1)), side);
        }
    }
}
