//! The explanation, and the timeline of the run.

use crate::Gui;
use crate::captures::own_capture;
use egui::Role;
use std::path::Path;

/// Opens the capture of frame 12, which the variant slows by 600 ms.
fn opened(home: &Path, variant: &str) -> Gui {
    let scene = format!("hitch --at 12 --frames 20 --variant {variant}:600");
    let file = own_capture(home, "--slower-than 300 --after 10", &scene);
    let mut gui = Gui::start(home);
    gui.drop_file(&file);
    gui
}

#[test]
fn a_slow_frame_opens_on_its_explanation_which_stays_while_a_link_leads_to_a_later_frame() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = opened(home.path(), "wait-in-flight");
    gui.sees(&["Frame 12 took", "more than frame 11"]);
    gui.sees(&["for a fence", "vkSignalSemaphore"]);
    gui.click(&["Go to event 0 of frame 15"]);
    gui.sees(&["waitAll"]);
    gui.sees(&["Explain frame 15"]);
    gui.sees(&["Frame 12 took", "more than frame 11"]);

    gui.press(Role::ComboBox, "Frame to explain");
    gui.click(&["Frame 13 · "]);
    gui.sees(&["Frame 13 took", "less than frame 12"]);
    gui.sees(&["Saved: Frame 12 waited"]);
}

#[test]
fn the_run_has_an_axis_of_its_own_that_selects_and_exports() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = opened(home.path(), "cpu");
    gui.sees(&["of GPU time"]);
    gui.sees(&["Timeline as it ran"]);
    // The thread's lane lies between those of the frames and the queue, and the frame slept while it recorded.
    let canvas = egui_kittest::kittest::Queryable::get_by_label(&gui.0, "Timeline as it ran").rect();
    let on_thread = canvas.center() + egui::vec2(0.0, 6.0);
    gui.0.hover_at(on_thread);
    gui.sees(&["Recording", "of frame 12"]);
    for pressed in [true, false] {
        let (button, modifiers) = (egui::PointerButton::Primary, egui::Modifiers::NONE);
        gui.0.event(egui::Event::PointerButton { pos: on_thread, button, pressed, modifiers });
        gui.0.step();
    }
    gui.sees(&["vkCmdPipelineBarrier"]);

    gui.press(Role::Button, "Export a trace for Perfetto");
    gui.press(Role::Button, "Export");
    gui.sees(&["Wrote", "shot-frame-12.json"]);
    let trace = std::fs::read_to_string(home.path().join("shot-frame-12.json")).unwrap();
    assert!(trace.contains("As it ran") && trace.contains("As replayed: frame 12"), "{trace}");
}
