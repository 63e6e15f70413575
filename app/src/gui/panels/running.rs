//! A running program: its state, its frame times and its output.

use super::frame_strip::{self, Bar};
use crate::gui::command::{Command, Commands, Which};
use crate::gui::run::Run;
use crate::gui::theme::{self, Colors, colors, sizes};
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{Color32, RichText, Sense, Ui, vec2};
use framelight_launch::{Exit, KeyState, Place, Saved, State, ThreadReport};

const BAR_WIDTH: f32 = 4.0;

pub fn state_color(state: &State, colors: &Colors) -> Color32 {
    match state {
        State::Connected { .. } => colors.good,
        State::NoVulkan | State::UsesGl | State::Stalled { .. } | State::Stopping => colors.warning,
        State::Ended(ending) if ending.failed => colors.bad,
        State::Bare | State::Ended(_) => colors.weak,
    }
}

pub fn show(ui: &mut Ui, which: Which, run: &Run, commands: &Commands) {
    ui.horizontal(|ui| {
        widgets::right_aligned(ui, |ui| {
            show_controls(ui, which, run, commands);
            ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                widgets::dot(ui, state_color(&run.state, colors(ui)));
                let host = run.profile.as_ref().map(|profile| profile.host.trim()).filter(|host| !host.is_empty());
                host.into_iter().for_each(|host| _ = widgets::badge(ui, colors(ui).link, host));
                let title = match &run.state {
                    _ if run.is_connecting => "Connecting…".into(),
                    State::Ended(ending) => format!("{} {}", ending.program, ending.exit),
                    state => state.to_string(),
                };
                ui.add(egui::Label::new(widgets::bold(ui, title)).truncate());
            });
        });
    });
    let needs_gl = run.state == State::UsesGl || matches!(&run.state, State::Ended(ending) if ending.needs_gl);
    match run.crash_dump() {
        Some((dump, what)) => show_crash(ui, run, dump, what, commands),
        None if needs_gl => offer_gl(ui, run, commands),
        None => show_advice(ui, run),
    }
    offer_a_frame(ui, run, commands);
    if let State::Stalled { threads, .. } = &run.state {
        show_threads(ui, threads);
    }
    let has_failed = matches!(&run.state, State::Ended(ending) if ending.failed && !needs_gl);
    if has_failed || run.facts.has_stalled() || run.crash_dump().is_some() {
        show_report_buttons(ui, which, commands);
    }
    if !run.frames.is_empty() {
        show_frames(ui, run);
    }
    if run.takes_options() {
        let mut options = run.options.clone();
        super::conditions::show(ui, &mut options);
        if options != run.options {
            commands.send(Command::SetOptions(which, options));
        }
    }
    if which == Which::Launched {
        show_output(ui, run);
    } else {
        ui.weak("It was started with framelight env, so its output stays where it was started.");
    }
}

/// From right to left.
fn show_controls(ui: &mut Ui, which: Which, run: &Run, commands: &Commands) {
    if let Some(profile) = &run.profile {
        if ui.add_enabled_ui(!run.has_ended(), |ui| widgets::button(ui, Icon::Square, "Stop")).inner.clicked() {
            commands.send(Command::Stop);
        }
        if widgets::button(ui, Icon::RotateCw, "Relaunch").clicked() {
            commands.send(Command::Launch { profile: profile.clone(), with_layer: true });
        }
    }
    let capture = ui.add_enabled_ui(run.can_capture(), |ui| widgets::primary_button(ui, Icon::Camera, "Capture"));
    if capture.inner.clicked() {
        commands.send(Command::Capture(which));
    }
}

fn show_crash(ui: &mut Ui, run: &Run, dump: &Saved, what: &str, commands: &Commands) {
    widgets::banner(ui, colors(ui).bad, Icon::CircleAlert, &words::sentence(what));
    ui.horizontal_wrapped(|ui| {
        if widgets::button(ui, Icon::ScanSearch, "Open the crash dump").clicked() {
            commands.send(Command::Open(dump.path.clone()));
        }
        if run.can_capture() {
            ui.weak("The program is left running, so that a debugger can attach. Stop ends it.");
        }
    });
}

fn offer_gl(ui: &mut Ui, run: &Run, commands: &Commands) {
    let text = "This program uses OpenGL. Framelight can capture it by running it on Vulkan, with Mesa's Zink.";
    widgets::banner(ui, colors(ui).warning, Icon::CircleAlert, text);
    if let Some(profile) = &run.profile
        && widgets::primary_button(ui, Icon::RotateCw, "Relaunch as OpenGL").clicked()
    {
        let mut profile = profile.clone();
        profile.capture.gl = true;
        commands.send(Command::Launch { profile, with_layer: true });
    }
}

/// A short program is over before anyone can press a key.
fn offer_a_frame(ui: &mut Ui, run: &Run, commands: &Commands) {
    let was_missed = matches!(&run.state, State::Ended(it) if it.why_nothing.is_some() && it.exit == Exit::Status(0));
    let is_unarmed = run.options.conditions.armed().next().is_none() && run.options.crash_dump.is_none();
    let Some((profile, last)) = run.profile.as_ref().zip(run.frames.back()).filter(|_| was_missed && is_unarmed) else {
        return;
    };
    let frame = last.number.div_ceil(2);
    if widgets::button(ui, Icon::Camera, &format!("Relaunch and capture frame {frame}")).clicked() {
        let mut profile = profile.clone();
        profile.capture.frame = Some(frame);
        commands.send(Command::Launch { profile, with_layer: true });
    }
}

fn show_threads(ui: &mut Ui, threads: &[ThreadReport]) {
    let colors = colors(ui);
    egui::ScrollArea::vertical().id_salt("threads").max_height(130.0).min_scrolled_height(0.0).show(ui, |ui| {
        egui::Grid::new("threads").spacing([14.0, 2.0]).min_row_height(18.0).show(ui, |ui| {
            for thread in threads {
                match thread.place {
                    _ if thread.is_calling => widgets::badge(ui, colors.good, "Busy"),
                    Place::Program => widgets::badge(ui, colors.link, "Program"),
                    Place::Layer => widgets::badge(ui, colors.bad, "Layer"),
                    Place::Driver => widgets::badge(ui, colors.warning, "Driver"),
                };
                ui.add(egui::Label::new(words::sentence(thread)).selectable(true));
                ui.end_row();
            }
        });
    });
    if threads.iter().any(|thread| thread.place == Place::Layer && !thread.is_calling) {
        ui.weak("A thread that stays in the layer may be a fault of Framelight's. Please send the report.");
    }
}

fn show_report_buttons(ui: &mut Ui, which: Which, commands: &Commands) {
    ui.horizontal_wrapped(|ui| {
        if widgets::button(ui, Icon::Copy, "Copy report").clicked() {
            commands.send(Command::CopyReport(which));
        }
        ui.weak("This run and the doctor's findings, with no names, shaders or contents.");
    });
}

fn show_advice(ui: &mut Ui, run: &Run) {
    let colors = colors(ui);
    let planned = run.profile.as_ref().and_then(|profile| profile.capture.frame);
    let planned = planned.filter(|&frame| run.frames.back().is_none_or(|last| last.number < frame));
    match (&run.state, run.capturing.last(), &run.key) {
        (State::Ended(ending), ..) => match &ending.why_nothing {
            Some(why) if ending.failed => widgets::banner(ui, colors.bad, Icon::CircleAlert, &words::sentence(why)),
            Some(why) => _ = ui.weak(words::sentence(why)),
            None if ending.saved > 0 => _ = ui.weak(format!("It saved {}.", words::count(ending.saved, "capture"))),
            None if ending.watched.is_some() => _ = ui.weak(format!("{ending}.")),
            None => {}
        },
        _ if run.is_connecting => _ = ui.weak("Waiting for ssh. Stop gives up."),
        (_, Some(frame), _) => {
            ui.horizontal(|ui| {
                widgets::spinner(ui);
                ui.label(format!("Capturing frame {frame}…"));
            });
        }
        (State::NoVulkan, ..) => {
            _ = ui.weak("The program is running. It can be captured once it starts to use Vulkan.")
        }
        (State::Bare, ..) => _ = ui.weak("Nothing can be captured in this run. Relaunch starts it with Framelight."),
        (State::Stalled { .. }, ..) => {}
        (State::Stopping, ..) => _ = ui.weak("Press Stop again to end it at once."),
        _ if planned.is_some() => _ = ui.weak(format!("Frame {} will be captured.", planned.unwrap_or_default())),
        _ if run.options.conditions.armed().next().is_some() => {
            _ = ui.weak("Armed. A frame that meets a condition is saved, with the one before it.")
        }
        _ if run.options.crash_dump.is_some() => {
            _ = ui.weak("Watching. A lost device, a hang or a crash saves a dump; Capture takes the next frame.")
        }
        (.., Some(KeyState::Watching(key))) if run.options.keep_last_seconds.is_some() => {
            _ = ui.weak(format!("Press {key} in its window to save what you have just seen."))
        }
        (.., Some(KeyState::Watching(key))) => _ = ui.weak(format!("Press {key} in its window to capture a frame.")),
        (.., Some(KeyState::Unavailable(why))) => {
            let message = format!("{}. Use the Capture button instead.", words::sentence(why.trim_end_matches('.')));
            widgets::banner(ui, colors.warning, Icon::Keyboard, &message);
        }
        (.., None) => _ = ui.weak("The Capture button takes its next frame."),
    }
}

fn show_frames(ui: &mut Ui, run: &Run) {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 72.0), Sense::hover());
    let response = widgets::named(response, egui::Role::Canvas, "Times of the latest frames");
    let fitting = (rect.width() / BAR_WIDTH) as usize;
    let frames: Vec<_> = run.frames.iter().skip(run.frames.len().saturating_sub(fitting)).collect();
    let bars = frames.iter().map(|frame| Bar {
        milliseconds: frame.duration_ms,
        is_marked: run.saved.iter().any(|saved| saved.frame == frame.number),
        is_selected: false,
        is_unusual: frame.unusual.is_some(),
    });
    let bars: Vec<Bar> = bars.collect();
    let hovered = frame_strip::paint(ui, rect, BAR_WIDTH, &bars, response.hover_pos());
    let Some(frame) = hovered.map(|index| &frames[index]).or(frames.last()) else { return };
    let median = frame_strip::median(&bars);
    ui.horizontal(|ui| {
        ui.label(format!("Frame {}", frame.number));
        let draws = words::count(frame.draws, "draw");
        let facts = format!(
            "{:.1} ms · {draws} · {} · {}",
            frame.duration_ms,
            words::presents(&frame.presents),
            frame.ended_by
        );
        let rate = format!("Median {median:.1} ms · {:.0} frames a second", 1e3 / median.max(1e-3));
        widgets::both_ends(ui, |ui| _ = ui.weak(rate), |ui| _ = ui.weak(facts));
    });
    // The latest stays in view, as it is gone from the readout in a moment.
    let flagged = hovered.map(|index| frames[index]).into_iter().chain(run.frames.iter().rev());
    if let Some(text) = flagged.filter_map(|it| Some(words::unusual(it.number, it.unusual.as_ref()?))).next() {
        ui.add(egui::Label::new(RichText::new(text).color(colors(ui).warning)).truncate());
    }
}

fn show_output(ui: &mut Ui, run: &Run) {
    ui.horizontal(|ui| {
        ui.label(widgets::bold(ui, "Output"));
        if !run.output.is_empty() && widgets::icon_button(ui, Icon::Copy, "Copy the output").clicked() {
            ui.copy_text(run.output.iter().flat_map(|line| [line.as_str(), "\n"]).collect());
        }
    });
    egui::Frame::new().fill(colors(ui).sunken).corner_radius(sizes().radius).inner_margin(8).show(ui, |ui| {
        ui.take_available_space();
        if run.output.is_empty() {
            ui.weak("The program has printed nothing.");
            return;
        }
        ui.spacing_mut().item_spacing.y = 2.0;
        let height = ui.fonts_mut(|fonts| fonts.row_height(&theme::code_font()));
        let area = egui::ScrollArea::both().auto_shrink(false).min_scrolled_height(0.0).stick_to_bottom(true);
        area.show_rows(ui, height, run.output.len(), |ui, visible| {
            for line in run.output.range(visible) {
                ui.add(egui::Label::new(RichText::new(line).monospace()).extend().selectable(true));
            }
        });
    });
}
