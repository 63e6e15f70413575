//! The window, and what a user can do with it and see in it.

use crate::FRAMELIGHT;
use egui::{Event, Key, Modifiers, OutputCommand, PointerButton, Rect, Role, ViewportId};
use egui_kittest::kittest::{NodeT as _, Queryable as _};
use egui_kittest::{Harness, Node};
use framelight::gui::{App, Options};
use framelight::remote::Ssh;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Only so that a test that is stuck ends, and says what was on the screen.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Gui(pub Harness<'static, App>);

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        fs::read(&self.0).map_err(|error| error.to_string())
    }
}

fn enabled_places<'a>(nodes: impl IntoIterator<Item = Node<'a>>) -> Vec<Rect> {
    nodes.into_iter().filter(|node| !node.accesskit_node().is_disabled()).map(|node| node.rect()).collect()
}

impl Gui {
    /// Keeps its settings and captures in `home`.
    pub fn start(home: &Path) -> Self {
        Self::start_with(home, Ssh::from_environment(false))
    }

    pub fn start_with(home: &Path, ssh: Ssh) -> Self {
        let options = Options {
            executable: FRAMELIGHT.into(),
            settings_folder: home.into(),
            captures_folder: home.join("captures"),
            listen: false,
            ssh,
        };
        // System fonts are not consulted here, and a driver's messages may hold any character.
        let builder = Harness::builder().with_size([1500.0, 1000.0]).allow_missing_glyphs();
        Self(builder.build_eframe(|creation| App::new(&creation.egui_ctx, options)))
    }

    pub fn texts(&self) -> Vec<String> {
        let nodes = self.0.root().children_recursive().map(|node| node.accesskit_node());
        nodes.filter_map(|node| node.label().or_else(|| node.value())).collect()
    }

    /// Repeats an attempt, which steps the window itself, until it gives something.
    fn until<T>(&mut self, what: &str, mut attempt: impl FnMut(&mut Self) -> Option<T>) -> T {
        let started = Instant::now();
        loop {
            if let Some(found) = attempt(self) {
                return found;
            }
            assert!(started.elapsed() < PATIENCE, "waited in vain for {what} among {:#?}", self.texts());
            std::thread::sleep(Duration::from_millis(30));
        }
    }

    /// Waits until something on the screen holds all of `parts`, and returns its whole text.
    pub fn sees(&mut self, parts: &[&str]) -> String {
        self.until(&format!("{parts:?}"), |gui| {
            gui.0.step();
            gui.texts().into_iter().find(|text| parts.iter().all(|part| text.contains(part)))
        })
    }

    /// Clicks the first of these places, unless it is gone once the pointer is there. An answer may arrive in any
    /// pass and move or rename a control, but a press goes to what the pass before it laid out.
    fn try_click(&mut self, button: PointerButton, places: impl Fn(&Self) -> Vec<Rect>) -> Option<()> {
        self.0.run_steps(2);
        let pos = places(self).first()?.center();
        self.0.hover_at(pos);
        self.0.step();
        if !places(self).iter().any(|place| place.contains(pos)) {
            return None;
        }
        for pressed in [true, false] {
            self.0.event(Event::PointerButton { pos, button, pressed, modifiers: Modifiers::NONE });
        }
        self.0.run_steps(2);
        Some(())
    }

    pub fn click(&mut self, parts: &[&str]) {
        self.click_with(PointerButton::Primary, parts);
    }

    pub fn click_with(&mut self, button: PointerButton, parts: &[&str]) {
        self.until(&format!("an enabled {parts:?}"), |gui| {
            let label = gui.sees(parts);
            gui.try_click(button, |gui| enabled_places(gui.0.query_all_by_label(&label)))
        });
    }

    pub fn press(&mut self, role: Role, label: &str) {
        self.until(&format!("an enabled {role:?} {label:?}"), |gui| {
            gui.0.step();
            gui.try_click(PointerButton::Primary, |gui| enabled_places(gui.0.query_by_role_and_label(role, label)))
        });
    }

    pub fn fill(&mut self, field: &str, text: &str) {
        self.press(Role::TextInput, field);
        self.0.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.0.get_by_role_and_label(Role::TextInput, field).type_text(text);
        self.0.run_steps(2);
    }

    pub fn set_number(&mut self, field: &str, number: &str) {
        self.0.get_by_role_and_label(Role::SpinButton, field).focus();
        self.0.run_steps(2);
        self.0.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.0.get_by_role_and_label(Role::SpinButton, field).type_text(number);
        self.0.run_steps(2);
        self.0.key_press(Key::Enter);
        self.0.run_steps(2);
    }

    pub fn launch(&mut self, program: &str, arguments: &str) {
        self.fill("Program", program);
        self.fill("Arguments", arguments);
        self.press(Role::Button, "Launch");
    }

    pub fn drop_file(&mut self, path: &Path) {
        self.0.input_mut().dropped_files.push(Arc::new(Dropped(path.into())));
    }

    pub fn pick(&mut self, pixel: &str) {
        self.fill("Pixel to pick", pixel);
        self.0.key_press(Key::Enter);
    }

    /// Waits until several passes in a row ask for no other, at once or later. While the worker is busy, they do.
    pub fn comes_to_rest(&mut self, what: &str) {
        let (started, mut quiet_passes) = (Instant::now(), 0);
        while quiet_passes < 3 {
            self.0.step();
            quiet_passes += 1;
            if self.0.output().viewport_output[&ViewportId::ROOT].repaint_delay != Duration::MAX {
                assert!(started.elapsed() < PATIENCE, "{what} repaints for {:?}", self.0.ctx.repaint_causes());
                std::thread::sleep(Duration::from_millis(5));
                quiet_passes = 0;
            }
        }
    }

    /// Waits until the last pass has put a text on the clipboard.
    pub fn copied(&mut self) -> String {
        self.until("a text to be copied", |gui| {
            for command in &gui.0.output().platform_output.commands {
                if let OutputCommand::CopyText(text) = command {
                    return Some(text.clone());
                }
            }
            gui.0.step();
            None
        })
    }
}
