//! `gui_layout FRAMELIGHT CAPTURE...`: what a pass of the GUI takes with each panel in view, for captures of the
//! workload `city`. It prints a line of JSON for each scene. `scripts/bench gui` runs it.

use anyhow::{Context as _, bail, ensure};
use egui::{Key, Modifiers, Role, ViewportId};
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT as _, Queryable as _};
use framelight::gui::{App, Options};
use framelight::remote::Ssh;
use rustix::time::{ClockId, clock_gettime};
use std::path::Path;
use std::time::{Duration, Instant};

const PASSES: usize = 60;
const PATIENCE: Duration = Duration::from_secs(1800);

/// Counts this thread's processor time, which leaves out the harness's own work and the workers'.
struct Timed {
    app: App,
    spent: Duration,
}

impl eframe::App for Timed {
    fn ui(&mut self, ui: &mut egui::Ui, frame: &mut eframe::Frame) {
        let started = thread_time();
        self.app.logic(ui.ctx(), frame);
        self.app.ui(ui, frame);
        self.spent += thread_time() - started;
    }
}

fn thread_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

struct Window(Harness<'static, Timed>);

impl Window {
    fn open(executable: &str, capture: &str, home: &Path) -> Self {
        let options = Options {
            executable: executable.into(),
            settings_folder: home.into(),
            captures_folder: home.join("captures"),
            listen: false,
            ssh: Ssh::from_environment(false),
        };
        let builder = Harness::builder().with_size([1920.0, 1080.0]).allow_missing_glyphs();
        Self(builder.build_eframe(|creation| {
            let app = App::new(&creation.egui_ctx, options);
            app.open(capture.into());
            Timed { app, spent: Duration::ZERO }
        }))
    }

    /// Waits until all answers have come, and so no repaint is asked for.
    fn settle(&mut self) -> anyhow::Result<()> {
        let (started, mut quiet_passes) = (Instant::now(), 0);
        while quiet_passes < 4 {
            self.0.step();
            let delay = self.0.output().viewport_output[&ViewportId::ROOT].repaint_delay;
            quiet_passes = if delay == Duration::MAX { quiet_passes + 1 } else { 0 };
            ensure!(started.elapsed() < PATIENCE, "the GUI repaints for {:?}", self.0.ctx.repaint_causes());
            std::thread::sleep(Duration::from_millis(40));
        }
        Ok(())
    }

    fn texts(&self) -> impl Iterator<Item = String> {
        let nodes = self.0.root().children_recursive().map(|node| node.accesskit_node());
        nodes.filter_map(|node| node.label().or_else(|| node.value()))
    }

    fn find(&self, part: &str) -> anyhow::Result<String> {
        let found = self.texts().find(|text| text.contains(part));
        found.with_context(|| format!("{part:?} is not among {:?}", self.texts().collect::<Vec<_>>()))
    }

    fn act(&mut self, action: Action) -> anyhow::Result<()> {
        match action {
            Action::Tab(name) => self.0.get_by_role_and_label(Role::Tab, name).click_accesskit(),
            Action::Click(part) => self.0.get_all_by_label(&self.find(part)?).take(1).for_each(|node| node.click()),
            Action::Hover(name) => self.0.get_by_label(name).hover(),
            Action::Press(key) => self.0.key_press(key),
            Action::Fill(field, text) => {
                self.0.get_by_role_and_label(Role::TextInput, field).click();
                self.0.run_steps(2);
                self.0.key_press_modifiers(Modifiers::COMMAND, Key::A);
                self.0.key_press(Key::Backspace);
                self.0.get_by_role_and_label(Role::TextInput, field).type_text(text);
                self.0.key_press(Key::Enter);
            }
        }
        self.settle()
    }

    fn time_pass(&mut self, key: Option<Key>) -> f64 {
        key.into_iter().for_each(|key| self.0.key_press(key));
        self.0.state_mut().spent = Duration::ZERO;
        self.0.step();
        self.0.state().spent.as_secs_f64() * 1e3
    }
}

#[derive(Clone, Copy)]
enum Action {
    Tab(&'static str),
    Click(&'static str),
    Hover(&'static str),
    Press(Key),
    Fill(&'static str, &'static str),
}

/// Each goes on from the one before.
struct Scene {
    name: &'static str,
    actions: &'static [Action],
    /// A text that proves that the panel has its answer.
    shows: &'static str,
    /// Pressed in each pass.
    key: Option<Key>,
}

const fn still(name: &'static str, actions: &'static [Action], shows: &'static str) -> Scene {
    Scene { name, actions, shows, key: None }
}

/// A draw near the end is selected, as that is the worst case for any search.
const SCENES: &[Scene] = {
    use Action::*;
    const EVENTS: &str = "Filter the events";
    &[
        still("Just opened", &[Hover("GPU timeline")], "Verified: the replay equals"),
        still("Inspector, with the events filtered", &[Fill(EVENTS, "indexed"), Press(Key::End)], "indexCount"),
        Scene {
            name: "Stepping through all calls",
            actions: &[Fill(EVENTS, "scene"), Click("All calls"), Press(Key::End)],
            shows: "PushConstants",
            key: Some(Key::ArrowUp),
        },
        still(
            "Pixel history",
            &[Click("All calls"), Fill(EVENTS, "indexed"), Press(Key::End), Fill("Pixel to pick", "640, 360")],
            "History entry",
        ),
        still(
            "A buffer that every draw uses",
            &[
                Tab("Resources"),
                Fill("Filter the resources", "buffer uniform"),
                Click("Buffer "),
                Hover("GPU timeline"),
            ],
            "uses in this frame",
        ),
        still("Shaders", &[Tab("Shaders")], "Used by"),
        still("Costs", &[Tab("Costs")], "Cost of event"),
        still("Call sites", &[Tab("Call sites")], "Call site "),
        still("Mesh", &[Tab("Mesh")], "gl_Position"),
        still("Diff", &[Tab("Diff")], "Difference at"),
        still("Explain and hints", &[Tab("Explain"), Tab("Hints")], "frame"),
        still("Visibility and capture info", &[Tab("Visibility"), Tab("Capture info")], "pixel"),
    ]
};

fn main() -> anyhow::Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let [executable, captures @ ..] = &arguments[..] else {
        bail!("run `scripts/bench gui`, which makes the captures")
    };
    let home = tempfile::tempdir()?;
    let open =
        |(index, capture): (usize, &String)| Window::open(executable, capture, &home.path().join(index.to_string()));
    let mut windows: Vec<_> = captures.iter().enumerate().map(open).collect();
    for scene in SCENES {
        for window in &mut windows {
            window.settle()?;
            scene.actions.iter().try_for_each(|action| window.act(*action)).context(scene.name)?;
            window.find(scene.shows).context(scene.name)?;
        }
        // By turns, so that the machine's moods fall on all alike.
        let mut times = vec![Vec::new(); windows.len()];
        for _ in 0..PASSES {
            windows.iter_mut().zip(&mut times).for_each(|(window, times)| times.push(window.time_pass(scene.key)));
        }
        println!("{}", serde_json::json!({ "scene": scene.name, "ms": times }));
    }
    Ok(())
}
