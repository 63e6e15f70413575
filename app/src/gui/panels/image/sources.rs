//! Choosing which image to look at: the event's targets and inputs, or any other.

use super::title;
use crate::gui::command::Commands;
use crate::gui::document::{Document, Navigation};
use crate::gui::theme::{self, colors, sizes};
use crate::gui::widgets::{self, Icon};
use crate::gui::{panels, words};
use egui::{Button, Ui, vec2};
use framelight_protocol::{Aspect, ImageRef, Presented, Subresource};

/// Kept free for the count of images that have no button.
const OVERFLOW_WIDTH: f32 = 48.0;

/// A row of the selected event's images.
pub fn show(ui: &mut Ui, filter: &mut String, document: &Document, commands: &Commands) {
    let contents = document.info.contents.iter().find(|contents| contents.number == document.selection.frame);
    let presented: Vec<ImageRef> =
        contents.iter().flat_map(|frame| &frame.presented).map(|shown| shown.image.clone()).collect();
    let (caption, outputs, inputs) = match document.inspection.latest() {
        Some(inspection) => ("Writes", inspection.outputs.as_slice(), inspection.inputs.as_slice()),
        None => ("Presents", presented.as_slice(), [].as_slice()),
    };
    let name = if document.is_pinned { "Follow the selected event's target" } else { "Pin this image" };
    if widgets::icon_toggle(ui, Icon::Pin, name, document.is_pinned).clicked() {
        commands.go(Navigation::Pin(!document.is_pinned));
    }
    let menu = widgets::button(ui, Icon::Images, "All images");

    // Whatever event is selected, each window is one click away.
    let windows = contents.map_or([].as_slice(), |frame| &frame.presented);
    let outputs = if windows.len() > 1 {
        show_windows(ui, windows, document, commands);
        if caption == "Presents" { [].as_slice() } else { outputs }
    } else {
        outputs
    };

    let mut unlisted: usize = 0;
    for (caption, images) in [(caption, outputs), ("Reads", inputs)] {
        for (index, image) in images.iter().enumerate() {
            let caption = (index == 0).then_some(caption);
            let width = |text: &str| {
                ui.painter().layout_no_wrap(text.into(), theme::text_font(), colors(ui).text).size().x + 24.0
            };
            if unlisted > 0
                || width(short_title(image)) + caption.map_or(0.0, width) + OVERFLOW_WIDTH > ui.available_width()
            {
                unlisted += 1;
                continue;
            }
            caption.into_iter().for_each(|caption| _ = ui.weak(caption));
            show_button(ui, image, document, commands);
        }
    }
    let popup = egui::Popup::menu(&menu).close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
    let popup_id = popup.get_id();
    popup.show(|ui| show_menu(ui, filter, &[outputs, inputs].concat(), document, commands));
    if unlisted > 0 && ui.button(format!("+{unlisted}")).on_hover_text("The event's other images").clicked() {
        egui::Popup::open_id(ui.ctx(), popup_id);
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

fn short_title(image: &ImageRef) -> &str {
    image.image.name.as_deref().unwrap_or(&image.role)
}

fn is_shown(image: &ImageRef, document: &Document) -> bool {
    document.selection.image.as_ref().is_some_and(|shown| shown.image.id == image.image.id)
}

fn show_button(ui: &mut Ui, image: &ImageRef, document: &Document, commands: &Commands) {
    let title = title(image);
    let button = ui.add(Button::new(short_title(image)).selected(is_shown(image, document)));
    let details = format!("{}\n{}\n{}", image.role, image.image, words::image(&image.description));
    if widgets::named(button, egui::Role::Button, &format!("Show {title}")).on_hover_text(details).clicked() {
        commands.go(Navigation::Image(image.clone()));
    }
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

/// Controls for the parts that the image has more than one of.
pub fn show_parts(ui: &mut Ui, image: &ImageRef, commands: &Commands) {
    let (description, mut part) = (&image.description, image.subresource);
    let slices = description.depth.checked_shr(part.mip).unwrap_or(0).max(1);
    for (name, value, count) in [
        ("Mip", &mut part.mip, description.mips),
        ("Layer", &mut part.layer, description.layers),
        ("Slice", &mut part.slice, slices),
        ("Sample", &mut part.sample, description.samples),
    ] {
        if count > 1 {
            let control = egui::DragValue::new(value).range(0..=count - 1).speed(0.05).prefix(format!("{name} "));
            ui.add(control).accessible_name(name).on_hover_text(format!("0 to {}", count - 1));
        }
    }
    if description.aspects.len() > 1 {
        for (aspect, name) in [(Aspect::Depth, "Depth"), (Aspect::Stencil, "Stencil")] {
            if ui.selectable_label(part.aspect.unwrap_or(Aspect::Depth) == aspect, name).clicked() {
                part.aspect = Some(aspect);
            }
        }
    }
    if part != image.subresource {
        commands.go(Navigation::Image(ImageRef { subresource: part, ..image.clone() }));
    }
}
