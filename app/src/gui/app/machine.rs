//! The doctor, and the choice of GPUs.

use super::App;
use crate::doctor::{self, Probe, Subject};
use crate::gui::background::Background;
use crate::gui::command::Which;
use crate::gui::panels::doctor::AboutBox;
use framelight_launch::{Launch, Profile};

impl App {
    /// About the launch form and the open capture.
    pub(super) fn show_about(&mut self) {
        let run = self.launched.as_ref().map(|run| run.facts.text(&run.options));
        let capture = self.open.as_ref().map(|(document, _)| document.path.clone());
        let subject = Subject { capture, ..self.subject(Some(&self.form.profile_so_far())) };
        self.examine(subject, run, false);
    }

    pub(super) fn copy_report(&mut self, which: Which) {
        let Some(run) = (if which == Which::Launched { &self.launched } else { &self.external }) else { return };
        self.examine(self.subject(run.profile.as_ref()), Some(run.facts.text(&run.options)), true);
    }

    pub(super) fn list_program_gpus(&mut self) {
        let (probe, environment) = (self.probe(), self.form.profile_so_far().environment);
        self.form.gpus = Some(Background::start(&self.ctx, move || probe.gpu_names(&environment)));
    }

    pub(super) fn list_replay_gpus(&mut self) {
        let probe = self.probe();
        self.replay_gpus = Some(Background::start(&self.ctx, move || probe.gpu_names(&[])));
    }

    pub(super) fn replay_on(&mut self, gpu: Option<String>) {
        self.open.iter_mut().for_each(|(document, _)| document.replay_on(gpu.as_deref()));
        self.settings.value.replay_gpu = gpu;
        self.settings.save(&mut self.notices);
    }

    fn subject(&self, profile: Option<&Profile>) -> Subject {
        // A key that is mistyped is none of the doctor's concern.
        let launch =
            |profile: &Profile| Launch::from_profile(&Profile { key: String::new(), ..profile.clone() }, None).ok();
        Subject {
            launch: profile.and_then(launch),
            capture: None,
            program_gpu: profile.and_then(|profile| profile.capture.gpu.clone()),
            replay_gpu: self.settings.value.replay_gpu.clone(),
        }
    }

    fn examine(&mut self, subject: Subject, run: Option<String>, is_to_share: bool) {
        self.about = Some(AboutBox::new(&self.ctx, self.probe(), subject, run, is_to_share));
    }

    fn probe(&self) -> Probe {
        Probe { executable: self.options.executable.clone(), limit: doctor::TIME_LIMIT }
    }
}
