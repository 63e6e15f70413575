//! Controls for the parts that an image has more than one of.

use crate::gui::command::Commands;
use crate::gui::document::{Navigation, extent};
use crate::imaging::FACES;
use egui::Ui;
use framelight_protocol::{Aspect, ImageRef, Subresource};

pub fn show(ui: &mut Ui, image: &ImageRef, commands: &Commands) {
    let (description, mut part) = (&image.description, image.subresource);
    if description.mips > 1 {
        show_mips(ui, image, &mut part.mip);
    }
    if description.cube && description.layers.is_multiple_of(6) {
        let (mut cube, mut face) = (part.layer / 6, part.layer % 6);
        show_number(ui, "Cube", &mut cube, description.layers / 6);
        for (number, name) in (0..).zip(FACES) {
            let hint = format!("Layer {}", cube * 6 + number);
            ui.selectable_value(&mut face, number, name.to_uppercase()).on_hover_text(hint);
        }
        part.layer = cube * 6 + face;
    } else {
        show_number(ui, "Layer", &mut part.layer, description.layers);
    }
    show_number(ui, "Slice", &mut part.slice, description.depth.checked_shr(part.mip).unwrap_or(0).max(1));
    show_number(ui, "Sample", &mut part.sample, description.samples);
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

fn show_mips(ui: &mut Ui, image: &ImageRef, chosen: &mut u32) {
    ui.menu_button(format!("Mip {chosen} of {}", image.description.mips), |ui| {
        for mip in 0..image.description.mips {
            let [width, height] =
                extent(&ImageRef { subresource: Subresource { mip, ..image.subresource }, ..image.clone() });
            ui.selectable_value(chosen, mip, format!("Mip {mip}: {width}×{height}"));
        }
    });
}

fn show_number(ui: &mut Ui, name: &str, value: &mut u32, count: u32) {
    let last = count.saturating_sub(1);
    *value = last.min(*value);
    if count > 1 {
        let control = egui::DragValue::new(value).range(0..=last).speed(0.05);
        let control = control.prefix(format!("{name} ")).suffix(format!(" of {count}"));
        ui.add(control).accessible_name(name).on_hover_text(format!("Drag or type: 0 to {last}"));
    }
}
