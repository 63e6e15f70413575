//! The status bar: whether the replay is verified, what the worker is doing, and notices.

use crate::gui::command::{Command, Commands};
use crate::gui::dock::Pane;
use crate::gui::document::{Change, Document, Opening};
use crate::gui::library::Far;
use crate::gui::notices::{Level, Notices};
use crate::gui::theme::{Colors, colors};
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use crate::remote::Address;
use egui::{Button, Color32, Label, RichText, Role, Ui};
use framelight_protocol::Verdict;

/// The verdict on the replay.
pub fn verdict(document: &Document, colors: &Colors) -> (Icon, Color32, String) {
    if let Some(crash) = &document.info.crash {
        return (Icon::OctagonAlert, colors.bad, format!("Crash dump: {}. Nothing is replayed", crash.reason.title()));
    }
    if let edits @ [_, ..] = &document.editing.applied[..] {
        let effect =
            document.verification.current().map(|result| match (result.differing_pixels, result.differing_bytes) {
                _ if result.compared_images + result.compared_buffers == 0 => String::new(),
                (0, 0) => " · the result is still what the program showed".into(),
                (0, bytes) => format!(" · {} unlike the program's", words::count(bytes, "byte")),
                (pixels, _) => format!(" · {} unlike the program's", words::count(pixels, "pixel")),
            });
        let text = format!("Edited: {}{}", words::count(edits.len(), "change"), effect.unwrap_or_default());
        return (Icon::Pencil, colors.warning, text);
    }
    let Some(result) = document.verification.current() else {
        return match document.verification.error() {
            Some(_) => (Icon::CircleAlert, colors.bad, "Not verified: the replay failed".into()),
            None => (Icon::CircleDashed, colors.weak, "Not verified yet".into()),
        };
    };
    if result.matches {
        (Icon::CircleCheck, colors.good, "Verified: the replay equals what the program showed".into())
    } else if result.compared_images + result.compared_buffers == 0 {
        (Icon::TriangleAlert, colors.warning, "Not verified: the capture holds nothing to compare with".into())
    } else {
        let amounts = [(result.differing_pixels, "pixel"), (result.differing_bytes, "byte")];
        let amounts: Vec<_> =
            amounts.iter().filter(|amount| amount.0 > 0).map(|&(n, noun)| words::count(n, noun)).collect();
        let (color, why) = match result.verdict {
            Verdict::NotDeterministic => (colors.warning, ": the frame is not deterministic"),
            Verdict::SmallDriverDifferences => (colors.warning, ": small differences between drivers"),
            Verdict::LargeDriverDifferences => (colors.bad, ", on another driver"),
            _ => (colors.bad, ""),
        };
        (Icon::CircleAlert, color, format!("The replay differs from the program in {}{why}", amounts.join(" and ")))
    }
}

/// The start of the program's last note on the frame, which may say why it was captured.
fn show_note(ui: &mut Ui, document: &Document, commands: &Commands) {
    const LONGEST: usize = 60;
    let notes = &document.info.summary.notes;
    let on_frame = notes.iter().rfind(|(frame, _)| *frame == Some(document.selection.frame));
    let Some((_, note)) = on_frame.or(notes.last()) else { return };
    let mut text: String = note.chars().take_while(|c| *c != '\n').take(LONGEST).collect();
    text.extend((text.len() < note.len()).then_some('…'));
    text.extend((notes.len() > 1).then(|| format!(" (+{})", notes.len() - 1)));
    let button = ui.add(Button::new((widgets::icon(Icon::StickyNote), text.as_str())).frame(false));
    if widgets::named(button, Role::Button, &text).on_hover_text("Show the program's notes").clicked() {
        commands.send(Command::Reveal(Pane::About));
    }
    ui.add_space(10.0);
}

pub fn show(
    ui: &mut Ui,
    document: Option<&Document>,
    opening: Option<&Opening>,
    far: &Far,
    notices: &Notices,
    commands: &Commands,
) {
    ui.style_mut().override_text_style = Some(egui::TextStyle::Small);
    ui.horizontal(|ui| {
        if let Some(document) = document {
            let (icon, color, text) = verdict(document, colors(ui));
            let button =
                Button::new((widgets::icon(icon).color(color), RichText::new(&text).color(color))).frame(false);
            if widgets::named(ui.add(button), Role::Button, &text).on_hover_text("Show the details").clicked() {
                commands.send(Command::Reveal(if document.is_dump() {
                    Pane::Crash
                } else if document.editing.applied.is_empty() {
                    Pane::About
                } else {
                    Pane::Edit
                }));
            }
            if !document.editing.applied.is_empty() && ui.link("Revert all").clicked() {
                commands.send(Command::Edit(Change::RevertAll));
            }
            show_host(ui, document, far, commands);
            ui.add_space(10.0);
            show_note(ui, document, commands);
        }
        show_copies(ui, far, commands);
        if let Some(opening) = opening.filter(|opening| opening.info.is_pending()) {
            widgets::spinner(ui);
            let place = opening.host.as_ref().map(|host| format!(" on {host}")).unwrap_or_default();
            match &opening.progress {
                Some(progress) => ui.label(format!("{} · {:.0}%", progress.text, progress.fraction * 100.0)),
                None => ui.label(format!("Opening {}{place}…", words::stem(&opening.path))),
            };
            if opening.host.is_some() && ui.link("Cancel").clicked() {
                commands.send(Command::CancelOpening);
            }
        } else if let Some(document) = document.filter(|document| document.is_busy()) {
            widgets::spinner(ui);
            match document.progress() {
                Some(progress) => ui.label(format!("{} · {:.0}%", progress.text, progress.fraction * 100.0)),
                None => ui.label(if document.is_dump() { "Reading…" } else { "Replaying…" }),
            };
        } else if document.is_none() {
            ui.weak("No capture is open");
        }
        widgets::right_aligned(ui, |ui| show_notices(ui, notices));
    });
}

fn show_host(ui: &mut Ui, document: &Document, far: &Far, commands: &Commands) {
    let Some(host) = &document.host else { return };
    widgets::badge(ui, colors(ui).link, &format!("On {host}")).on_hover_text(document.path.display().to_string());
    if document.is_cut_off && ui.link("Connect again").clicked() {
        commands.send(Command::Reconnect);
    }
    let is_being_copied = far.copies.iter().any(|(source, _)| *source == document.path);
    if Address::parse(&document.path).is_some() && !is_being_copied && ui.link("Copy here").clicked() {
        commands.send(Command::CopyHere(document.path.clone()));
    }
}

fn show_copies(ui: &mut Ui, far: &Far, commands: &Commands) {
    for (source, job) in &far.copies {
        let (doing, fraction) = job.step();
        ui.label(doing);
        match fraction {
            Some(fraction) => {
                ui.add(egui::ProgressBar::new(fraction).desired_width(120.0).desired_height(6.0));
                ui.label(format!("{:.0}%", fraction * 100.0));
            }
            None => widgets::spinner(ui),
        }
        if ui.link("Cancel the copy").clicked() {
            commands.send(Command::CancelCopy(source.clone()));
        }
        ui.add_space(10.0);
        ui.request_repaint_after_secs(0.1);
    }
}

fn show_notices(ui: &mut Ui, notices: &Notices) {
    let Some((last_level, last)) = notices.all.last() else { return };
    let has_warning = notices.all.iter().any(|notice| notice.0 != Level::Info);
    let (color, icon) = if has_warning { Level::Warning } else { Level::Info }.look(colors(ui));
    let button =
        Button::new((widgets::icon(icon).color(color), words::count(notices.all.len(), "notice"))).frame(false);
    let popup = egui::Popup::from_toggle_button_response(&ui.add(button)).width(520.0);
    popup.close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside).show(|ui| {
        egui::ScrollArea::vertical().max_height(360.0).show(ui, |ui| {
            for (level, message) in notices.all.iter().rev() {
                let (color, icon) = level.look(colors(ui));
                widgets::banner(ui, color, icon, message);
            }
        });
    });
    // An error already has its banner.
    if *last_level != Level::Error {
        ui.add(Label::new(RichText::new(last.lines().next().unwrap_or_default()).weak()).truncate());
    }
}

/// Errors stay across the top of the window until they are dismissed.
pub fn show_errors(ui: &mut Ui, notices: &mut Notices) {
    notices.in_view.retain(|message| {
        let row = |ui: &mut Ui| {
            let is_dismissed = widgets::icon_button(ui, Icon::X, "Dismiss").clicked();
            ui.vertical(|ui| widgets::banner(ui, colors(ui).bad, Icon::CircleAlert, message));
            !is_dismissed
        };
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Min), row).inner
    });
}
