//! Asks for a kind of file and a path, to export the image in view.

use super::picture::Picture;
use crate::gui::document::{Document, Export, ImageExport};
use crate::gui::theme::colors;
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use crate::imaging::files::FileKind;
use egui::{RichText, Ui};
use framelight_launch::typed_path::{from_text, to_text};
use framelight_protocol::Request;

const WIDTH: f32 = 400.0;
/// The bytes that an image's name may take of a file's, which has at most 255.
const LONGEST_NAME: usize = 80;

#[derive(Default)]
pub struct Form {
    path: String,
}

fn contents(kind: FileKind) -> &'static str {
    match kind {
        FileKind::Png => "As it is shown, with the overlay",
        FileKind::Exr => "The stored values, as 32-bit floats",
        FileKind::Dds => "All mips and layers, in the image's own format",
        FileKind::Raw => "The bytes of the part that is shown, tightly packed",
    }
}

impl Form {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        button: fn(&mut Ui, Icon, &str) -> egui::Response,
        picture: Option<&Picture>,
        document: &Document,
    ) {
        let is_ready = picture.is_some() && document.selection.image.is_some() && !document.viewer.is_exporting();
        let button = ui.add_enabled_ui(is_ready, |ui| button(ui, Icon::Download, "Export image")).inner;
        let Some(picture) = picture else { return };
        if document.is_pressed(Export::Image, &button) {
            self.suggest_path(picture, document);
            if !button.clicked() {
                egui::Popup::open_id(ui, egui::Popup::default_response_id(&button));
            }
        }
        egui::Popup::menu(&button).close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside).show(|ui| {
            ui.set_width(WIDTH);
            if let Some(kind) = self.show_fields(ui) {
                self.start(ui, kind, picture, document);
                ui.close();
            }
        });
    }

    /// It keeps the folder and the kind of the last export.
    fn suggest_path(&mut self, picture: &Picture, document: &Document) {
        let image = words::link(&picture.image.image).replace(|letter: char| !letter.is_alphanumeric(), "-");
        let image = &image[..image.floor_char_boundary(LONGEST_NAME)];
        let event = document.selection.event.map(|event| format!("-event-{event}")).unwrap_or_default();
        let last = &from_text(&self.path);
        let extension = FileKind::of(last).unwrap_or(FileKind::Png).extension();
        let name = format!("{}-{image}{event}.{extension}", words::stem(&document.path));
        let path = if self.path.is_empty() { document.beside(name) } else { last.with_file_name(name) };
        self.path = to_text(path);
    }

    /// Returns the kind of file once it is confirmed.
    fn show_fields(&mut self, ui: &mut Ui) -> Option<FileKind> {
        let chosen = FileKind::of(&from_text(&self.path));
        for kind in FileKind::ALL {
            let text = format!("{}  ·  {}", kind.extension().to_uppercase(), contents(kind));
            if ui.radio(chosen == Some(kind), text).clicked() {
                self.path = to_text(from_text(&self.path).with_extension(kind.extension()));
            }
        }
        let field = widgets::text_field(ui, "Path of the image", &mut self.path, "", WIDTH);
        let is_entered = widgets::is_entered(&field);
        let Some(kind) = FileKind::of(&from_text(&self.path)) else {
            ui.label(RichText::new(words::sentence(FileKind::UNKNOWN)).color(colors(ui).warning));
            return None;
        };
        let verb = if from_text(&self.path).exists() { "Replace the file" } else { "Write the file" };
        let is_clicked = ui.horizontal(|ui| widgets::primary_button(ui, Icon::Download, verb).clicked()).inner;
        (is_clicked || is_entered).then_some(kind)
    }

    fn start(&self, ui: &Ui, kind: FileKind, picture: &Picture, document: &Document) {
        let (image, subresource) = (picture.image.image.id, picture.image.subresource);
        document.viewer.wanted_export.replace(Some(ImageExport {
            path: from_text(&self.path),
            kind,
            request: Request::Image { image, at: document.selection.at(), subresource, form: kind.form() },
            mapping: picture.mapping,
            overlay: picture.overlay.as_ref().map(|(overlay, _)| overlay.clone()),
            ctx: ui.ctx().clone(),
        }));
        ui.request_repaint();
    }
}
