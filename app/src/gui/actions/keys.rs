//! The keys of the actions, and the list of those that panels read themselves.

use super::{ACTIONS, Situation};
use crate::gui::command::Command;
use egui::{Key, KeyboardShortcut};

/// By where they work.
pub const PANEL_KEYS: &[(&str, &[(&str, &str)])] = &[
    (
        "Any panel",
        &[
            ("Ctrl+M", "Maximise the one under the pointer"),
            ("Ctrl+C", "Copy the selected row"),
            ("Tab, arrows, Enter", "Go to a control or a row, and press it"),
        ],
    ),
    (
        "Events",
        &[
            ("Up, Down", "Previous or next event"),
            ("Page Up, Page Down", "A page back or on"),
            ("Home, End", "First or last event"),
            ("Left, Right", "Fold or unfold a group"),
        ],
    ),
    (
        "Image, timeline and mesh",
        &[
            ("Wheel, drag", "Zoom and pan"),
            ("Arrows", "After a click, move the picked pixel"),
            ("Shift+arrows", "Move it by ten"),
            ("Esc", "Give the arrows back to the events"),
            ("F", "Fit the mesh under the pointer"),
        ],
    ),
    (
        "Debugger",
        &[
            ("F10, F11, Shift+F11", "Step over, in, out"),
            ("F5, F4", "Continue, run to the cursor"),
            ("F8", "Next NaN or other alert"),
            ("F9", "Set or remove a breakpoint"),
            ("Ctrl with these", "The same, backwards"),
        ],
    ),
    ("Shader editor", &[("Ctrl+Enter, Ctrl+S", "Apply the edit"), ("Ctrl+F", "Find")]),
];

/// Takes the actions' keys from this pass's input.
pub fn pressed(ctx: &egui::Context, situation: &Situation) -> Vec<Command> {
    let is_typing = ctx.text_edit_focused();
    let mut all: Vec<_> =
        ACTIONS.iter().flat_map(|action| action.keys.iter().map(move |keys| (keys, action))).collect();
    all.retain(|(keys, _)| !(is_typing && is_for_text(keys)));
    // A key without Shift also matches the key with it.
    all.sort_by_key(|(keys, _)| !keys.modifiers.shift);
    all.retain(|(keys, _)| ctx.input_mut(|input| input.consume_shortcut(keys)));
    all.into_iter().filter_map(|(_, action)| (action.command)(situation)).collect()
}

/// Ctrl+F finds in the shader editor, and Ctrl+W deletes a word.
fn is_for_text(keys: &KeyboardShortcut) -> bool {
    matches!(keys.logical_key, Key::Comma | Key::Period | Key::F | Key::W | Key::ArrowLeft | Key::ArrowRight)
}

#[test]
fn no_two_actions_share_a_key_or_a_title_and_the_manual_has_each_key() {
    let manual = include_str!("../../../../docs/gui.md");
    let mut seen = std::collections::HashSet::new();
    for action in ACTIONS {
        assert!(seen.insert(action.title.to_owned()), "{}", action.title);
        for keys in action.keys.iter().map(|keys| keys.format(&egui::ModifierNames::NAMES, false)) {
            assert!(manual.contains(&keys), "docs/gui.md lacks {keys}");
            assert!(seen.insert(keys), "{}", action.title);
        }
    }
}
