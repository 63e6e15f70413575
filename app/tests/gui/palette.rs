//! The palette, the keys and the bookmarks, with the keyboard alone.

use super::{FRAMELIGHT, Gui};
use crate::captures::{open_own, own_capture};
use egui::{Event, Key, Modifiers, Role};
use egui_kittest::kittest::Queryable as _;
use framelight_launch::trust;
use framelight_tests::{Running, driver_variables};
use serde_json::{Value, json};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

impl Gui {
    pub fn keys(&mut self, modifiers: Modifiers, key: Key) {
        self.0.key_press_modifiers(modifiers, key);
        self.0.run_steps(3);
    }

    fn type_text(&mut self, text: &str) {
        self.0.event(Event::Text(text.into()));
        self.0.run_steps(3);
    }

    /// Takes the palette's first entry, once `found` is listed.
    pub fn choose(&mut self, query: &str, found: &str) {
        self.keys(Modifiers::COMMAND, Key::K);
        self.type_text(query);
        self.sees(&[found]);
        self.keys(Modifiers::NONE, Key::Enter);
    }

    fn note(&self, name: &str) -> String {
        self.0.get_by_role_and_label(Role::MultilineTextInput, name).value().unwrap()
    }

    fn lacks(&mut self, part: &str) -> bool {
        self.0.run_steps(3);
        !self.texts().iter().any(|text| text.contains(part))
    }
}

/// Frames 3 and 4 of the scene `stack`, whose eight draws have labels.
fn captured(home: &Path) -> PathBuf {
    own_capture(home, "--frame 3 --frames 2", "stack")
}

fn bookmarks(file: &Path, flags: &[&str]) -> Value {
    let mut command = Command::new(FRAMELIGHT);
    command.args(["bookmarks", "--json"]).arg(file).args(flags).envs(driver_variables());
    Running::start(&mut command).finish().expect_status(0).json()
}

#[test]
fn the_palette_reaches_labels_events_pixels_panels_files_and_the_layout() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = open_own(home.path(), &captured(home.path()));
    let glass = gui.sees(&["Event", "glass"]).split(' ').nth(1).unwrap().to_owned();
    gui.choose("bckfc", "Label: backface");
    gui.sees(&["vertexCount"]);
    gui.0.event(Event::Copy);
    gui.0.step();
    let copied = format!("{:?}", gui.0.output().platform_output.commands);
    assert!(copied.contains("\\tbackface\\tDraw"), "{copied}");

    gui.keys(Modifiers::COMMAND, Key::G);
    gui.type_text("99999");
    gui.sees(&["Go to event 99999", "Frame 3 has events 0 to"]);
    gui.keys(Modifiers::NONE, Key::Escape);
    gui.choose(&format!("go to event {glass}"), "glass · Draw");
    gui.choose("10, 12", "Pick pixel 10,12");
    gui.sees(&["History entry", "base"]);
    gui.keys(Modifiers::NONE, Key::Period);
    gui.sees(&["Frame 4"]);

    gui.choose("capture info", "Panel: Capture info");
    gui.sees(&["scenes"]);
    assert!(gui.lacks("vertexCount"), "the inspector is behind it");
    gui.choose("reset lay", "Action: Reset the layout");
    gui.sees(&["vertexCount"]);

    gui.keys(Modifiers::NONE, Key::F1);
    gui.sees(&["Ctrl+K, Ctrl+Shift+P: Search everything"]);
    gui.keys(Modifiers::NONE, Key::Escape);
    gui.keys(Modifiers::COMMAND, Key::W);
    gui.sees(&["No capture is open"]);
    gui.choose("shot", "Recent file: shot");
    gui.sees(&["Image canvas"]);
}

#[test]
fn bookmarks_and_notes_go_with_the_file_and_leave_its_trust_as_it_was() {
    let home = tempfile::tempdir().unwrap();
    let file = captured(home.path());
    let mut gui = open_own(home.path(), &file);
    gui.choose("backface", "Label: backface");
    gui.keys(Modifiers::COMMAND, Key::B);
    gui.sees(&["Event", "backface, bookmarked"]);
    gui.sees(&["Flag of frame 3"]);
    gui.keys(Modifiers::NONE, Key::Period);
    gui.choose("glass", "Label: glass");
    gui.choose("10x12", "Pick pixel 10,12");
    gui.keys(Modifiers::COMMAND | Modifiers::SHIFT, Key::B);
    gui.type_text("Too dark.");
    // A slip of the finger loses nothing.
    gui.keys(Modifiers::COMMAND, Key::B);
    assert!(gui.lacks("Bookmark of frame 4"));
    gui.keys(Modifiers::COMMAND, Key::B);
    gui.press(Role::MultilineTextInput, "Note on the capture");
    gui.type_text("Seen since Tuesday");
    gui.sees(&["Saved in the capture"]);
    assert!(trust::is_trusted(&file));

    let sent = home.path().join("sent.flcap");
    fs::copy(&file, &sent).unwrap();
    let listed = bookmarks(&sent, &["--add", "0"]);
    assert_eq!(listed["bookmarks"][2]["note"], "Too dark.");
    assert_eq!(listed["bookmarks"][2]["pixel"], json!([10, 12]));
    gui.keys(Modifiers::NONE, Key::Escape);
    gui.keys(Modifiers::COMMAND, Key::W);
    gui.drop_file(&sent);
    gui.sees(&["Replay sent.flcap?"]);
    gui.press(Role::Button, "Replay");
    gui.sees(&["Bookmark of frame 4", "glass · Draw Too dark."]);
    assert_eq!(gui.note("Note on the capture"), "Seen since Tuesday");
    gui.sees(&["Verified: the replay equals"]);
    gui.keys(Modifiers::NONE, Key::F2);
    gui.keys(Modifiers::SHIFT, Key::F2);
    gui.sees(&["History entry", "base"]);
    assert_eq!(gui.note("Note on the bookmark"), "Too dark.");
}

#[test]
fn a_note_that_a_read_only_file_cannot_take_is_kept_until_it_can() {
    let home = tempfile::tempdir().unwrap();
    let file = captured(home.path());
    fs::set_permissions(&file, fs::Permissions::from_mode(0o444)).unwrap();
    let mut gui = open_own(home.path(), &file);
    gui.choose("note on the capture", "Write a note on the capture");
    gui.type_text("Not to be lost");
    gui.keys(Modifiers::NONE, Key::Escape);
    gui.keys(Modifiers::COMMAND, Key::W);
    gui.sees(&["are not saved", "it is read-only"]);

    let window = gui.0.input_mut().viewports.entry(egui::ViewportId::ROOT).or_default();
    window.events.push(egui::ViewportEvent::Close);
    gui.sees(&["Quit without saving the notes?"]);
    gui.press(Role::Button, "Cancel");

    gui.drop_file(&file);
    gui.sees(&["Try saving again"]);
    fs::set_permissions(&file, fs::Permissions::from_mode(0o644)).unwrap();
    gui.press(Role::Button, "Try saving again");
    gui.sees(&["Saved in the capture"]);
    assert_eq!(bookmarks(&file, &[])["note"], "Not to be lost");
}
