//! The launch form, and its saved profiles.

use super::gpus::{self, GpuList};
use crate::gui::command::{Command, Commands};
use crate::gui::dialog::Dialog;
use crate::gui::notices::Level;
use crate::gui::picker::Purpose;
use crate::gui::theme::{colors, sizes};
use crate::gui::widgets::{self, Icon};
use crate::gui::{amount_field, profiles, words};
use crate::typed::Unit;
use egui::{DragValue, Ui, vec2};
use framelight_launch::{CaptureOptions, CrashOptions, Error, FrameEnd, Profile};

const LABEL_WIDTH: f32 = 92.0;
const BUTTONS_HEIGHT: f32 = 38.0;

pub struct Form {
    /// Its arguments and environment are as they were loaded; the lines below are what is being typed.
    pub profile: Profile,
    arguments: String,
    environment: String,
    /// The saved profile that the form came from.
    name: Option<String>,
    /// Those that a program with this environment finds.
    pub gpus: GpuList,
}

impl Form {
    pub fn new(profile: Profile) -> Self {
        let assignments = profile.environment.iter().map(|(name, value)| match value.as_str() {
            "" => format!("{name}="),
            value => format!("{name}={}", shell_words::quote(value)),
        });
        let environment = assignments.collect::<Vec<_>>().join(" ");
        Self { arguments: profile.argument_line(), environment, profile, name: None, gpus: None }
    }

    pub fn save_as(&mut self, name: String) -> anyhow::Result<()> {
        profiles::save(&name, &self.typed_profile()?)?;
        self.name = Some(name);
        Ok(())
    }

    pub fn delete(&mut self, name: &str) -> anyhow::Result<()> {
        self.name = None;
        profiles::delete(name)
    }

    /// What cannot be read of it yet is as it was loaded.
    pub fn profile_so_far(&self) -> Profile {
        self.typed_profile().unwrap_or_else(|_| self.profile.clone())
    }

    fn typed_profile(&self) -> anyhow::Result<Profile> {
        let mut profile = self.profile.clone();
        profile.set_argument_line(&self.arguments)?;
        let assignments = shell_words::split(&self.environment)
            .map_err(|_| anyhow::anyhow!("the environment has a quote that is not closed"))?;
        let split = |assignment: &String| match assignment.split_once('=') {
            Some((name, value)) => Ok((name.to_owned(), value.to_owned())),
            None => Err(Error::BadVariable(assignment.clone())),
        };
        profile.environment = assignments.iter().map(split).collect::<Result<_, _>>()?;
        if profile.capture.frame_end == FrameEnd::Label(String::new()) {
            anyhow::bail!("the label that ends a frame has no name; type it, or choose another end");
        }
        Ok(profile)
    }

    /// In less than `height`, the fields scroll and the buttons stay.
    pub fn show(&mut self, ui: &mut Ui, height: f32, is_running: bool, commands: &Commands) {
        let fields = egui::ScrollArea::vertical().id_salt("form").max_height(height - BUTTONS_HEIGHT);
        fields.auto_shrink([false, true]).show(ui, |ui| self.show_fields(ui, is_running, commands));
        ui.add_space(4.0);
        labelled(ui, "", |ui| {
            ui.spacing_mut().button_padding = vec2(14.0, 6.0);
            if widgets::primary_button(ui, Icon::Play, "Launch").clicked() {
                self.launch(true, commands);
            }
            let bare = ui.button("Run without Framelight");
            if bare.on_hover_text("To see whether a fault is the program's own").clicked() {
                self.launch(false, commands);
            }
        });
    }

    /// While a program runs, the conditions are beside it, where they take effect at once.
    fn show_fields(&mut self, ui: &mut Ui, is_running: bool, commands: &Commands) {
        ui.horizontal(|ui| {
            ui.label(egui::RichText::new("Launch a program").heading().color(colors(ui).strong));
            widgets::right_aligned(ui, |ui| self.show_profiles(ui, commands));
        });
        ui.add_space(4.0);
        let mut entered = false;
        let is_here = self.profile.host.trim().is_empty();
        let variables =
            if is_here { "NAME=value OTHER='two words'" } else { "DISPLAY=:0, for a window on that machine" };
        for (name, text, hint, purpose) in [
            ("Host", &mut self.profile.host, "This machine; or another, as ssh names it", None),
            (
                "Program",
                &mut self.profile.program,
                "A path, a name such as vkcube, or an .exe for Wine",
                Some(Purpose::Program),
            ),
            ("Arguments", &mut self.arguments, "Quoted as in a shell", None),
            ("Folder", &mut self.profile.folder, "The program's own", Some(Purpose::Folder)),
            ("Environment", &mut self.environment, variables, None),
        ] {
            labelled(ui, name, |ui| {
                let width = ui.available_width() - sizes().control - sizes().gap;
                let field = widgets::text_field(ui, name, text, hint, width);
                entered |= widgets::is_entered(&field);
                if let Some(purpose) = purpose.filter(|_| is_here)
                    && widgets::icon_button(ui, Icon::FolderOpen, &format!("Choose the {}", name.to_lowercase()))
                        .clicked()
                {
                    commands.send(Command::Browse(purpose));
                }
            });
        }
        labelled(ui, "GPU", |ui| self.show_gpu(ui, commands));
        labelled(ui, "Capture", |ui| self.show_capture_options(ui));
        labelled(ui, "Record", |ui| show_recording_options(ui, &mut self.profile.capture));
        if !is_running {
            super::conditions::show(ui, &mut self.profile.capture);
        }
        labelled(ui, "A frame ends", |ui| show_frame_end(ui, &mut self.profile.capture.frame_end));
        if entered {
            self.launch(true, commands);
        }
    }

    fn show_gpu(&mut self, ui: &mut Ui, commands: &Commands) {
        const UNCHOSEN: &str = "The program's own choice";
        let current = self.profile.capture.gpu.as_deref();
        // A combo box would keep the height that it had before the list came.
        let button = egui::Button::new(current.unwrap_or(UNCHOSEN)).right_text(widgets::icon(Icon::ChevronDown));
        let button =
            widgets::named(ui.add(button.min_size(vec2(250.0, 0.0))), egui::Role::Button, "GPU for the program");
        if button.clicked() {
            commands.send(Command::ListProgramGpus);
        }
        let menu = egui::Popup::menu(&button).show(|ui| gpus::show(ui, &self.gpus, current, UNCHOSEN));
        if let Some(choice) = menu.and_then(|menu| menu.inner) {
            self.profile.capture.gpu = choice;
        }
    }

    fn show_capture_options(&mut self, ui: &mut Ui) {
        let options = &mut self.profile.capture;
        ui.add(DragValue::new(&mut options.frame_count).range(1..=1_000).speed(0.05))
            .accessible_name("Frames in a capture");
        ui.label(if options.frame_count == 1 { "frame on the key" } else { "frames on the key" });
        widgets::text_field(ui, "Capture key", &mut self.profile.key, "None", 90.0)
            .on_hover_text("Pressed in the program's own window, such as F12 or Ctrl+Shift+P");
        ui.add_space(12.0);
        let mut is_timed = options.frame.is_some();
        ui.checkbox(&mut is_timed, "Also at frame")
            .on_hover_text("Capture this frame with no key press. The first is 0");
        let mut frame = options.frame.unwrap_or(100);
        ui.add_enabled(is_timed, DragValue::new(&mut frame)).accessible_name("Frame to capture");
        options.frame = is_timed.then_some(frame);
        ui.add_space(12.0);
        ui.checkbox(&mut options.stop, "Stop once saved").on_hover_text("End the program after its first capture");
        ui.add_space(12.0);
        ui.checkbox(&mut options.renderdoc_api, "RenderDoc API")
            .on_hover_text("An engine's own RenderDoc capture button takes a capture here");
    }

    fn show_profiles(&mut self, ui: &mut Ui, commands: &Commands) {
        if let Some(name) = &self.name
            && widgets::icon_button(ui, Icon::Trash, "Delete this profile").clicked()
        {
            commands.send(Command::Ask(Dialog::DeleteProfile(name.clone())));
        }
        if widgets::icon_button(ui, Icon::Save, "Save as a profile").clicked() {
            let name = self.name.as_deref().unwrap_or(words::file_name(&self.profile.program));
            commands.send(Command::Ask(Dialog::SaveProfile(name.to_owned())));
        }
        let shown = self.name.clone().unwrap_or_else(|| "Profiles".into());
        let menu = egui::ComboBox::from_id_salt("profiles").width(170.0).selected_text(shown).show_ui(ui, |ui| {
            let names = profiles::names();
            if names.is_empty() {
                ui.weak("None is saved yet");
            }
            for name in names {
                if ui.selectable_label(self.name.as_ref() == Some(&name), &name).clicked() {
                    match profiles::load(&name) {
                        Ok(profile) => *self = Self { name: Some(name), ..Self::new(profile) },
                        Err(error) => commands.send(Command::Notify(Level::Error, error.to_string())),
                    }
                }
            }
        });
        menu.response.accessible_name("Profiles");
    }

    fn launch(&self, with_layer: bool, commands: &Commands) {
        commands.send(match self.typed_profile() {
            Ok(profile) => Command::Launch { profile, with_layer },
            Err(error) => Command::Notify(Level::Error, error.to_string()),
        });
    }
}

fn show_recording_options(ui: &mut Ui, options: &mut CaptureOptions) {
    ui.checkbox(&mut options.gl, "OpenGL")
        .on_hover_text("Run an OpenGL or GLES program on Vulkan, and record its GL calls");
    ui.add_space(12.0);
    let mut is_watched = options.crash_dump.is_some();
    let mut has_stacks = options.stacks || is_watched;
    let stacks = ui.add_enabled(!is_watched, egui::Checkbox::new(&mut has_stacks, "Call stacks"));
    let stacks = stacks.on_hover_text("Which line of the program made each call");
    if stacks.on_disabled_hover_text("A crash dump always has them").changed() {
        options.stacks = has_stacks;
    }
    ui.add_space(12.0);
    ui.checkbox(&mut is_watched, "Crash dump").on_hover_text(
        "Saved when the device is lost, a submit hangs or the program dies of a signal. The program runs slower.",
    );
    // It keeps its details while it is off.
    let memory = egui::Id::unique("crash options");
    let mut crash: CrashOptions = options.crash_dump.or_else(|| ui.data(|it| it.get_temp(memory))).unwrap_or_default();
    ui.add_enabled_ui(is_watched, |ui| {
        ui.add_space(12.0);
        ui.label("Hung after");
        let seconds = DragValue::new(&mut crash.hang_after_seconds).range(0.1..=3600.0).clamp_existing_to_range(false);
        amount_field::show(ui, seconds.speed(0.1).max_decimals(1).suffix(" s"), Unit::Seconds)
            .on_hover_text("How long a submit may make no progress")
            .accessible_name("Seconds until a hang");
        ui.add_space(12.0);
        ui.checkbox(&mut crash.is_portable, "Portable checkpoints").on_hover_text(
            "Runs one command at a time, which is slower than a driver's markers and names the very one",
        );
    });
    ui.data_mut(|data| data.insert_temp(memory, crash));
    options.crash_dump = is_watched.then_some(crash);
}

fn show_frame_end(ui: &mut Ui, frame_end: &mut FrameEnd) {
    let name = |frame_end: &FrameEnd| match frame_end {
        FrameEnd::Auto => "When every window has presented",
        FrameEnd::Present => "At each present",
        FrameEnd::Submit => "At each submit",
        FrameEnd::Window(_) => "When one window presents",
        FrameEnd::Label(_) => "At the submit with a label",
    };
    let menu =
        egui::ComboBox::from_id_salt("frame end").width(240.0).selected_text(name(frame_end)).show_ui(ui, |ui| {
            for choice in [
                FrameEnd::Auto,
                FrameEnd::Present,
                FrameEnd::Submit,
                FrameEnd::Window(0),
                FrameEnd::Label(String::new()),
            ] {
                let is_chosen = name(&choice) == name(frame_end);
                if ui.selectable_label(is_chosen, name(&choice)).clicked() && !is_chosen {
                    *frame_end = choice;
                }
            }
        });
    menu.response.accessible_name("What ends a frame");
    match frame_end {
        FrameEnd::Auto => _ = ui.weak("With no window, at each submit that draws or dispatches"),
        FrameEnd::Window(window) => {
            ui.add(DragValue::new(window).speed(0.05).prefix("Window ")).accessible_name("Window that ends a frame");
            ui.weak("Counted from 0 in order of creation");
        }
        FrameEnd::Label(label) => _ = widgets::text_field(ui, "Label that ends a frame", label, "Debug label", 200.0),
        FrameEnd::Present | FrameEnd::Submit => {}
    }
}

pub(super) fn labelled(ui: &mut Ui, label: &str, contents: impl FnOnce(&mut Ui)) {
    ui.horizontal(|ui| {
        let (_, rect) = ui.allocate_space(vec2(LABEL_WIDTH, sizes().control));
        widgets::paint_text(ui.painter(), rect, label, crate::gui::theme::text_font(), colors(ui).weak);
        ui.horizontal_wrapped(contents);
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_profile_comes_back_from_the_form_unchanged() {
        let profile = Profile {
            arguments: vec!["--level".into(), "the end".into()],
            environment: [("A", "it's = two words"), ("EMPTY", "")]
                .map(|(name, value)| (name.into(), value.into()))
                .into(),
            ..Default::default()
        };
        assert_eq!(Form::new(profile.clone()).typed_profile().unwrap(), profile);
    }
}
