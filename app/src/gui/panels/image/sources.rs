//! Choosing which image to look at: the event's targets and inputs, or any other.

use crate::gui::command::Commands;
use crate::gui::document::{Document, Navigation};
use crate::gui::theme::{self, colors, sizes};
use crate::gui::widgets::{self, Icon};
use crate::gui::{panels, words};
use egui::{Button, Ui, vec2};
use framelight_protocol::{ImageRef, Presented, Subresource};

/// The images of the selected event, or with none selected, of the frame.
pub struct Sources {
    /// What is done with the outputs.
    pub verb: &'static str,
    pub outputs: Vec<ImageRef>,
    pub inputs: Vec<ImageRef>,
}

impl Sources {
    pub fn of(document: &Document) -> Self {
        match document.inspection.latest() {
            Some(it) => Self { verb: "Writes", outputs: it.outputs.clone(), inputs: it.inputs.clone() },
            None => {
                let outputs = windows(document).iter().map(|shown| shown.image.clone()).collect();
                Self { verb: "Presents", outputs, inputs: Vec::new() }
            }
        }
    }
}

fn windows(document: &Document) -> &[Presented] {
    let contents = document.info.contents.iter().find(|contents| contents.number == document.selection.frame);
    contents.map_or([].as_slice(), |frame| &frame.presented)
}

/// The pin, the list of all images, and the windows.
pub fn show(ui: &mut Ui, filter: &mut String, sources: &Sources, document: &Document, commands: &Commands) {
    let name = if document.is_pinned { "Follow the selected event's target" } else { "Pin this image" };
    let pin = widgets::icon_toggle(ui, Icon::Pin, name, document.is_pinned);
    if pin.on_hover_text("A pinned image stays in view as you step through the events").clicked() {
        commands.go(Navigation::Pin(!document.is_pinned));
    }
    let menu =
        widgets::button(ui, Icon::Images, "All images").on_hover_text("Look at any texture or target of the capture");
    egui::Popup::menu(&menu).close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside).show(|ui| {
        show_menu(ui, filter, &[sources.outputs.as_slice(), &sources.inputs].concat(), document, commands);
    });
    // Whatever event is selected, each window is one click away.
    if windows(document).len() > 1 {
        show_windows(ui, windows(document), document, commands);
    }
}

fn show_windows(ui: &mut Ui, windows: &[Presented], document: &Document, commands: &Commands) {
    ui.weak("Window");
    for Presented { window, event, image } in windows {
        let button = ui.add(Button::new(window.to_string()).selected(is_shown(image, document)));
        let details = format!("What window {window} presented, at event {event}\n{}", words::image(&image.description));
        if widgets::named(button, egui::Role::Button, &format!("Show window {window}")).on_hover_text(details).clicked()
        {
            commands.go(Navigation::Presented { event: *event, image: image.clone() });
        }
    }
}

pub fn is_shown(image: &ImageRef, document: &Document) -> bool {
    document.selection.image.as_ref().is_some_and(|shown| shown.image.id == image.image.id)
}

/// Every image of the capture, the event's own first.
fn show_menu(ui: &mut Ui, filter: &mut String, own: &[ImageRef], document: &Document, commands: &Commands) {
    ui.set_width(400.0);
    widgets::text_field(ui, "Filter the images", filter, "Filter by name, size or format", 400.0);
    let filter = filter.to_lowercase();
    let others =
        document.resources.latest().into_iter().flat_map(|resources| resources.iter()).filter_map(|resource| {
            let description = resource.image.clone()?;
            Some(ImageRef {
                image: resource.link.clone(),
                role: String::new(),
                subresource: Subresource::default(),
                description,
            })
        });
    let listed: std::collections::HashSet<_> = own.iter().map(|image| image.image.id).collect();
    let images = own.iter().cloned().chain(others.filter(|other| !listed.contains(&other.image.id)));
    let texts =
        |image: &ImageRef| [words::link(&image.image), format!("{}  {}", words::image(&image.description), image.role)];
    let images: Vec<ImageRef> =
        images.filter(|image| panels::matches(&filter, texts(image).iter().map(String::as_str))).collect();
    if images.is_empty() {
        ui.weak("No image matches");
    }
    ui.allocate_ui(vec2(400.0, images.len().min(14) as f32 * sizes().row), |ui| {
        panels::list(ui, "images", sizes().row, images.len(), |ui, index| {
            let [name, remark] = texts(&images[index]);
            let row = widgets::row(ui, sizes().row, &name, is_shown(&images[index], document));
            let mut rect = row.rect.shrink2(vec2(6.0, 0.0));
            rect.min.x = widgets::paint_text(ui.painter(), rect, &name, theme::text_font(), colors(ui).strong) + 8.0;
            widgets::paint_text(ui.painter(), rect, &remark, theme::small_font(), colors(ui).weak);
            if row.clicked() {
                commands.go(Navigation::Image(images[index].clone()));
                ui.close();
            }
        });
    });
}
