//! Choosing the two frames, and the file of the second.

use crate::gui::command::{Command, Commands};
use crate::gui::document::{Choice, Document, Navigation};
use crate::gui::picker::Purpose;
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{DragValue, Ui};
use std::path::{Path, PathBuf};

const MAX_NEARBY_FILES: usize = 16;

pub fn show(ui: &mut Ui, document: &Document, commands: &Commands) {
    let (choice, answer) = (&document.comparison.choice, document.comparison.diff.latest());
    let frames = &document.info.summary.frames;
    let held = frames.first().map_or(0, |it| it.number)..=frames.last().map_or(0, |it| it.number);
    let mut frame = choice.frame.or(answer.map(|diff| diff.frame)).unwrap_or(document.selection.frame);
    let neighbour =
        frame.checked_sub(1).filter(|before| held.contains(before)).unwrap_or(frame.saturating_add(1).min(*held.end()));
    let mut against = choice.against.or(answer.map(|diff| diff.against)).unwrap_or(neighbour);
    let picker = |ui: &mut Ui, value: &mut u64, range, name: &str| {
        let control =
            DragValue::new(value).range(range).clamp_existing_to_range(false).speed(0.1).update_while_editing(false);
        ui.add(control).accessible_name(name).on_hover_text("Drag, or click and type").changed()
    };
    ui.label("Frame");
    if picker(ui, &mut frame, held.clone(), "Frame to compare") {
        commands.go(Navigation::Frame(frame));
    }
    ui.label("against frame");
    let range = if choice.other.is_some() { 0..=u64::from(u32::MAX) } else { held };
    if picker(ui, &mut against, range, "Frame to compare against") {
        commands.send(Command::Compare(Choice { against: Some(against), ..choice.clone() }));
    }
    ui.label("of");
    let menu =
        widgets::button(ui, Icon::FolderOpen, &choice.other.as_deref().map_or("this capture".into(), words::stem));
    egui::Popup::menu(&menu).show(|ui| {
        if ui.radio(choice.other.is_none(), "This capture").clicked() {
            commands.send(Command::Compare(Choice { frame: choice.frame, ..Choice::default() }));
        }
        for path in captures_beside(&document.path) {
            if ui.radio(choice.other.as_ref() == Some(&path), words::stem(&path)).clicked() {
                commands.send(Command::CompareWith { path, is_trusted: false });
            }
        }
        ui.separator();
        if ui.button("Another file…").clicked() {
            commands.send(Command::Browse(Purpose::OtherCapture));
        }
    });
    if let Some(diff) = document.comparison.diff.current() {
        let text = match diff.neighbours.len() {
            0 => "No other frames tell what is usual".into(),
            count => format!("What is usual comes from {}", words::count(count, "other frame")),
        };
        ui.weak(text);
    }
}

/// The newest in the same folder.
fn captures_beside(capture: &Path) -> Vec<PathBuf> {
    let entries = capture.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.retain(|path| path != capture && framelight_launch::typed_path::names_a_capture(path));
    paths.sort_by_cached_key(|path| std::cmp::Reverse(path.metadata().and_then(|file| file.modified()).ok()));
    paths.truncate(MAX_NEARBY_FILES);
    paths
}
