//! Where the GPU faulted, and what lies or lay there.

use super::paragraph;
use crate::gui::command::Commands;
use crate::gui::document::{Document, Navigation};
use crate::gui::theme::colors;
use crate::gui::{widgets, words};
use egui::{RichText, Ui};
use framelight_protocol::{Crash, Destruction, FaultAddress, FaultOwner};

const MOST_IN_HEADLINE: usize = 3;

/// A line for each of the first addresses that have an owner.
pub fn show_likeliest(ui: &mut Ui, crash: &Crash, commands: &Commands) {
    let addresses = crash.fault.iter().flat_map(|fault| &fault.addresses);
    for (address, owner) in addresses.filter_map(|it| Some((it, it.owners.first()?))).take(MOST_IN_HEADLINE) {
        ui.horizontal_wrapped(|ui| {
            ui.label(format!("{}:", address.text));
            show_owner(ui, owner, commands);
        });
    }
}

pub fn show(ui: &mut Ui, crash: &Crash, document: &Document, commands: &Commands) {
    let fault = match &crash.fault {
        Ok(fault) => fault,
        Err(why) => return paragraph(ui, RichText::new(format!("There are none. {why}")).weak()),
    };
    ui.spacing_mut().interact_size.y = 0.0;
    paragraph(ui, format!("The driver's account: {}", fault.description));
    for (text, code, data) in &fault.vendor {
        paragraph(ui, RichText::new(format!("{text} (code {code:#x}, data {data:#x})")).weak());
    }
    let mut is_first_destroyed = true;
    for (number, address) in fault.addresses.iter().enumerate() {
        paragraph(ui, widgets::bold(ui, &address.text));
        if address.owners.is_empty() {
            paragraph(ui, RichText::new(FaultAddress::NO_OWNER).weak());
        }
        for (place, owner) in address.owners.iter().enumerate() {
            ui.horizontal_wrapped(|ui| show_owner(ui, owner, commands));
            if let Some(destroyed) = &owner.destroyed {
                let is_open = std::mem::take(&mut is_first_destroyed);
                ui.push_id((number, place), |ui| show_destruction(ui, destroyed, is_open, document, commands));
            }
        }
    }
}

pub fn show_destruction(ui: &mut Ui, it: &Destruction, is_open: bool, document: &Document, commands: &Commands) {
    egui::CollapsingHeader::new(RichText::new(&it.text).color(colors(ui).bad))
        .default_open(is_open)
        .show(ui, |ui| super::show_inner_frames(ui, it.stack, document, commands));
}

fn show_owner(ui: &mut Ui, owner: &FaultOwner, commands: &Commands) {
    if ui.link(words::link(&owner.link)).on_hover_text(owner.link.to_string()).clicked() {
        commands.go(Navigation::Resource(owner.link.id));
    }
    ui.label(&owner.text);
    if let Some(destroyed) = &owner.destroyed {
        widgets::badge(ui, colors(ui).bad, &format!("destroyed in frame {}", destroyed.frame));
    }
}
