//! An invocation's varyings and reads, and the way on to each texel.

use super::details::{link_row, note, row};
use crate::gui::command::Commands;
use crate::gui::document::{Navigation, Query};
use crate::gui::theme::colors;
use crate::gui::words;
use egui::{Color32, Ui};
use framelight_protocol::{Components, Flag, Inputs, Read, Texel};

pub fn show(ui: &mut Ui, query: &Query<Inputs>, event: u32, commands: &Commands) {
    let colors = colors(ui);
    let Some(inputs) = query.current() else {
        return note(ui, query.error().unwrap_or("Looking at what it read…"), colors.weak);
    };
    for varying in &inputs.varyings {
        let color = varying.flag.map_or(colors.text, |flag| color_of(flag, ui));
        row(ui, "  given", color, || {
            format!("{} = {}{}", varying.name, components(varying.value), suffix(varying.flag))
        });
    }
    inputs.reads.iter().for_each(|read| show_read(ui, read, event, commands));
    inputs.notes.iter().for_each(|text| note(ui, text, colors.weak));
}

pub fn show_read(ui: &mut Ui, read: &Read, event: u32, commands: &Commands) {
    let colors = colors(ui);
    let color = read.flag.map_or(colors.strong, |flag| color_of(flag, ui));
    if link_row(ui, &format!("  {}", read.operation), color, || title(read) + &suffix(read.flag)) {
        follow(read, event, commands);
    }
    if let Some(value) = read.value {
        row(ui, "    at", colors.text, || place(read));
        row(ui, "    gives", colors.text, || components(value));
    }
    read.remarks.iter().for_each(|text| note(ui, text, if read.flag.is_some() { colors.warning } else { colors.weak }));
    for texel in &read.texels {
        let text = || {
            let share = (read.texels.len() > 1).then(|| format!(", {:.0}%", texel.weight * 100.0));
            let value = texel.value.map(|value| format!(":  {}", words::color(value, 4)));
            texel.place_in_words() + &share.unwrap_or_default() + &value.unwrap_or_default()
        };
        if link_row(ui, "    texel", colors.link, text) {
            follow_texel(texel, event, commands);
        }
    }
}

/// Goes to the history of the texel that counted most, or else to what was read.
pub fn follow(read: &Read, event: u32, commands: &Commands) {
    match (read.main_texel(), &read.resource) {
        (Some(texel), _) => follow_texel(texel, event, commands),
        (None, Some(resource)) => commands.go(Navigation::Link(resource.clone())),
        (None, None) => commands.go(Navigation::HistoryEntry(event)),
    }
}

fn follow_texel(texel: &Texel, event: u32, commands: &Commands) {
    commands.go(Navigation::InputPixel { event, image: texel.image.clone(), pixel: [texel.x, texel.y] });
}

/// What was read, and under which name in a shader.
pub fn title(read: &Read) -> String {
    let resource = read.resource.as_ref().map(|link| link.name.clone().unwrap_or_else(|| words::link(link)));
    let resource = resource.map(|name| read.offset.into_iter().fold(name, |name, at| format!("{name}, byte {at}")));
    match resource {
        Some(resource) if read.value.is_some() && resource != read.name => format!("{resource} as {}", read.name),
        Some(resource) => resource,
        None => read.name.clone(),
    }
}

pub fn explanation(read: &Read) -> String {
    let gave = read.value.map(|value| format!("It gave {} at {}.", components(value), place(read)));
    let leads = read.main_texel().map(|texel| format!("Go on to the history of texel {}.", texel.place_in_words()));
    gave.into_iter().chain(leads).reduce(|all, line| format!("{all}\n{line}")).unwrap_or_else(|| title(read))
}

fn place(read: &Read) -> String {
    let precision = if read.operation == "fetch" { 0 } else { 4 };
    let coordinates: Vec<_> = read.coordinates.iter().map(|at| format!("{at:.precision$}")).collect();
    coordinates.join(" ") + &read.level.map(|level| format!("  mip {level:.2}")).unwrap_or_default()
}

pub fn components(value: Components) -> String {
    words::color(value.padded, value.count.into())
}

fn suffix(flag: Option<Flag>) -> String {
    flag.map(|flag| format!(": {}", flag.in_words())).unwrap_or_default()
}

pub fn color_of(flag: Flag, ui: &Ui) -> Color32 {
    if flag == Flag::Zero { colors(ui).warning } else { colors(ui).bad }
}
