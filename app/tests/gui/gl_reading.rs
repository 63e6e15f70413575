//! An OpenGL program as its author wrote it, which `tests/gl/reading.c` describes.

use crate::FRAMELIGHT;
use crate::captures::open_own;
use egui::Key;
use framelight_tests::{Display, Running, driver_variables, gl_program};
use std::process::Command;

#[test]
fn a_gl_draw_leads_to_its_state_its_texture_and_its_vulkan_calls() {
    let (folder, display) = (tempfile::tempdir().unwrap(), Display::start());
    let home = folder.path();
    gl_program("reading", home);
    let mut capture = Command::new(FRAMELIGHT);
    capture.args("capture --gl --frame 1 -o shot.flcap -- ./reading".split(' ')).current_dir(home);
    Running::start(capture.envs(driver_variables()).env("DISPLAY", &display.name)).finish().expect_status(0);
    let mut gui = open_own(home, &home.join("shot.flcap"));
    gui.sees(&["Event", "glXSwapBuffers"]);
    assert!(!gui.texts().iter().any(|text| text.contains("vkCmd") || text.contains("glViewport")));

    gui.click(&["Group offscreen"]);
    gui.sees(&["tint:  1.000  0.000  0.000  1.000"]);
    gui.click(&["Event", "glDrawArrays"]);
    gui.0.key_press(Key::ArrowRight);
    gui.sees(&["Event", "vkCmdDraw"]);

    gui.click(&["Group screen"]);
    gui.click(&["picture: ", "canvas"]);
    gui.sees(&["Shown: canvas"]);
    gui.fill("Pixel to pick", "2, 14");
    gui.0.key_press(Key::Enter);
    gui.sees(&["(GL 2, 1)"]);
    gui.sees(&["History entry", "offscreen · glDrawArrays", "passed"]);
    gui.sees(&["History entry", "offscreen · glClear"]);
}
