//! The list of captures.

use crate::gui::command::{Command, Commands, Page};
use crate::gui::dialog::Dialog;
use crate::gui::library::{Entry, FarEntry, Library};
use crate::gui::picker::Purpose;
use crate::gui::theme::{self, colors, sizes};
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{Align2, Rect, RichText, Ui, UiBuilder, pos2, vec2};
use std::path::Path;

const ROW_HEIGHT: f32 = 76.0;

/// `host` is that of the launch form, or empty.
pub fn show(ui: &mut Ui, library: &Library, host: &str, open: Option<&Path>, commands: &Commands) {
    ui.horizontal(|ui| {
        let title = ui.label(RichText::new("Captures").heading().color(colors(ui).strong));
        title.on_hover_text(format!("Saved in {}", library.folder().display()));
        if widgets::right_aligned(ui, |ui| widgets::button(ui, Icon::FolderOpen, "Open a file…")).clicked() {
            commands.send(Command::Browse(Purpose::Capture));
        }
    });
    if !host.is_empty() {
        ui.horizontal(|ui| {
            if widgets::button(ui, Icon::Server, &format!("List those on {host}")).clicked() {
                commands.send(Command::ListCapturesOn(host.into()));
            }
            library.far.listing.iter().for_each(|_| widgets::spinner(ui));
        });
    }
    ui.add_space(4.0);
    let far = &library.far.entries;
    if library.entries.is_empty() && far.is_empty() {
        let remedy = "Launch a program and capture a frame, or drop a .flcap file on this window.";
        return widgets::empty_state(ui, Icon::Images, "No captures yet", remedy);
    }
    super::list(ui, "captures", ROW_HEIGHT, far.len() + library.entries.len(), |ui, index| {
        if let Some(entry) = far.get(index) {
            ui.push_id(&entry.address, |ui| show_far_entry(ui, entry, open == Some(&entry.address), commands));
        } else {
            let entry = &library.entries[index - far.len()];
            ui.push_id(&entry.path, |ui| show_entry(ui, entry, host, open == Some(&entry.path), commands));
        }
    });
}

/// Where a row's picture goes.
fn picture_in(row: Rect) -> Rect {
    Rect::from_min_size(row.min + vec2(6.0, 6.0), vec2(112.0, ROW_HEIGHT - 12.0))
}

/// Where one of a row's three lines goes, with room to spare on its right.
fn line_in(row: Rect, index: f32, spare: f32) -> Rect {
    let (picture, top) = (picture_in(row), picture_in(row).top() + 3.0 + index * 19.0);
    Rect::from_min_max(pos2(picture.right() + 12.0, top), pos2(row.right() - spare, top + 19.0))
}

fn buttons_in(ui: &mut Ui, row: &egui::Response) -> Ui {
    let layout = egui::Layout::right_to_left(egui::Align::Center);
    let mut buttons = ui.new_child(UiBuilder::new().max_rect(line_in(row.rect, 0.0, 8.0)).layout(layout));
    buttons.spacing_mut().item_spacing.x = 2.0;
    buttons.set_opacity(if row.contains_pointer() { 1.0 } else { 0.45 });
    buttons
}

fn show_far_entry(ui: &mut Ui, entry: &FarEntry, is_open: bool, commands: &Commands) {
    let (colors, name, host) = (colors(ui), words::stem(&entry.address), &entry.host);
    let row = widgets::row(ui, ROW_HEIGHT, &format!("Open {name} on {host}"), is_open);
    ui.painter().rect_filled(picture_in(row.rect), 3, colors.link.gamma_multiply(0.12));
    widgets::paint_icon(ui.painter(), picture_in(row.rect).center(), Icon::Server, colors.link);
    let file = format!("{} · {}", words::size(entry.bytes), words::age(entry.modified));
    let line = |index, spare| line_in(row.rect, index, spare);
    widgets::paint_text(ui.painter(), line(0.0, 36.0), &name, theme::bold_font(sizes().text), colors.strong);
    widgets::paint_text(ui.painter(), line(1.0, 8.0), &format!("On {host}"), theme::text_font(), colors.text);
    widgets::paint_text(ui.painter(), line(2.0, 8.0), &file, theme::small_font(), colors.weak);
    if widgets::icon_button(&mut buttons_in(ui, &row), Icon::Download, &format!("Copy {name} here")).clicked() {
        commands.send(Command::CopyHere(entry.address.clone()));
    }
    row.context_menu(|ui| {
        if ui.button("Copy the path").clicked() {
            ui.copy_text(entry.address.display().to_string());
        }
    });
    if row.on_hover_cursor(egui::CursorIcon::PointingHand).clicked() {
        commands.send(if is_open { Command::Show(Page::Capture) } else { Command::Open(entry.address.clone()) });
    }
}

fn show_entry(ui: &mut Ui, entry: &Entry, host: &str, is_open: bool, commands: &Commands) {
    let colors = colors(ui);
    let name = words::stem(&entry.path);
    let crash = entry.summary.as_ref().and_then(|summary| summary.as_ref().ok()?.crash);
    let kind = if crash.is_some() { ", a crash dump" } else { "" };
    let row = widgets::row(ui, ROW_HEIGHT, &format!("Open {name}{kind}"), is_open);
    let picture = picture_in(row.rect);
    if crash.is_some() {
        ui.painter().rect_filled(picture, 3, colors.bad.gamma_multiply(0.12));
        widgets::paint_icon(ui.painter(), picture.center() - vec2(0.0, 9.0), Icon::OctagonAlert, colors.bad);
        ui.painter().text(picture.center(), Align2::CENTER_TOP, "Crash dump", theme::small_font(), colors.bad);
    } else {
        widgets::paint_thumbnail(ui, picture, entry.thumbnail.as_ref());
    }

    let (contents, color) = match &entry.summary {
        None => ("Reading…".into(), colors.weak),
        Some(Err(_)) => ("Cannot be read; open it to see why".into(), colors.bad),
        Some(Ok(summary)) => {
            let frames = match (crash, summary.frames.as_slice()) {
                (Some(reason), _) => format!("{} in frame {}", reason.title(), summary.trigger.frame),
                (_, [first, .., last]) => format!("frames {} to {}", first.number, last.number),
                _ => format!("frame {}", summary.trigger.frame),
            };
            (format!("{} · {frames}", words::file_name(&summary.program.path)), colors.text)
        }
    };
    let mut file = format!("{} · {}", words::size(entry.bytes), words::age(entry.modified));
    if entry.is_elsewhere {
        file += &format!(" · in {}", entry.path.parent().unwrap_or(&entry.path).display());
    }
    let line = |index, spare| line_in(row.rect, index, spare);
    let spare = if host.is_empty() { 64.0 } else { 116.0 };
    widgets::paint_text(ui.painter(), line(0.0, spare), &name, theme::bold_font(sizes().text), colors.strong);
    widgets::paint_text(ui.painter(), line(1.0, 8.0), &contents, theme::text_font(), color);
    widgets::paint_text(ui.painter(), line(2.0, 8.0), &file, theme::small_font(), colors.weak);

    let rename = || Command::Ask(Dialog::Rename { path: entry.path.clone(), name: name.clone() });
    let delete = || Command::Ask(Dialog::Delete(entry.path.clone()));
    let mut buttons = buttons_in(ui, &row);
    if widgets::icon_button(&mut buttons, Icon::Trash, &format!("Delete {name}")).clicked() {
        commands.send(delete());
    }
    if widgets::icon_button(&mut buttons, Icon::Pencil, &format!("Rename {name}")).clicked() {
        commands.send(rename());
    }
    if !host.is_empty() {
        if widgets::icon_button(&mut buttons, Icon::Upload, &format!("Copy {name} to {host}")).clicked() {
            commands.send(Command::CopyTo { path: entry.path.clone(), host: host.into() });
        }
        if widgets::icon_button(&mut buttons, Icon::Server, &format!("Replay {name} on {host}")).clicked() {
            commands.send(Command::OpenOn { path: entry.path.clone(), host: host.into() });
        }
    }
    row.context_menu(|ui| {
        if ui.button("Rename…").clicked() {
            commands.send(rename());
        }
        if ui.button("Copy the path").clicked() {
            ui.copy_text(entry.path.display().to_string());
        }
        if entry.is_elsewhere && ui.button("Remove from this list").clicked() {
            commands.send(Command::Forget(entry.path.clone()));
        }
        if ui.button("Delete…").clicked() {
            commands.send(delete());
        }
    });
    if row.on_hover_cursor(egui::CursorIcon::PointingHand).clicked() {
        commands.send(if is_open { Command::Show(Page::Capture) } else { Command::Open(entry.path.clone()) });
    }
}
