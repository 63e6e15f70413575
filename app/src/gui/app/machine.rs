//! The doctor, and the choice of GPUs.

use super::App;
use crate::doctor::{self, Probe, Subject};
use crate::gui::background::Background;
use crate::gui::command::Which;
use crate::gui::panels::doctor::AboutBox;
use crate::remote::{Host, Link};
use framelight_launch::{Launch, Profile};

impl App {
    /// About the launch form and the open capture.
    pub(super) fn show_about(&mut self) {
        let run = self.launched.as_ref().map(|run| run.facts.text(&run.options));
        let profile = self.form.profile_so_far();
        let Ok(host) = self.host_named(&profile.host) else { return };
        let open = self.open.as_ref().map(|(document, _)| document).filter(|document| document.host == host);
        let subject = Subject { capture: open.map(|document| document.path.clone()), ..self.subject(Some(&profile)) };
        self.examine(host, subject, run, false);
    }

    pub(super) fn copy_report(&mut self, which: Which) {
        let Some(run) = (if which == Which::Launched { &self.launched } else { &self.external }) else { return };
        let host = run.profile.as_ref().and_then(|profile| self.options.ssh.host(profile.host.trim()).ok());
        self.examine(host, self.subject(run.profile.as_ref()), Some(run.facts.text(&run.options)), true);
    }

    pub(super) fn list_program_gpus(&mut self) {
        let profile = self.form.profile_so_far();
        self.form.gpus = self.host_named(&profile.host).ok().map(|host| self.name_gpus(host, profile.environment));
    }

    pub(super) fn list_replay_gpus(&mut self) {
        let host = self.open.as_ref().and_then(|(document, _)| document.host.clone());
        self.replay_gpus = Some(self.name_gpus(host, Vec::new()));
    }

    fn name_gpus(
        &self,
        host: Option<Host>,
        environment: Vec<(String, String)>,
    ) -> Background<Result<Vec<String>, String>> {
        let probe = self.probe();
        Background::start(&self.ctx, move || {
            let Some(host) = host else { return probe.gpu_names(&environment) };
            let link = Link::connect(&host, &mut |_, _| true);
            link.and_then(|mut link| link.gpu_names(&environment, &mut |_, _| true))
                .map_err(crate::gui::words::sentence)
        })
    }

    pub(super) fn replay_on(&mut self, gpu: Option<String>) {
        self.open.iter_mut().for_each(|(document, _)| document.replay_on(gpu.as_deref()));
        if let Some((document, _)) = self.open.as_mut().filter(|(document, _)| document.host.is_some()) {
            document.far_gpu = gpu;
            return;
        }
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

    fn examine(&mut self, host: Option<Host>, mut subject: Subject, run: Option<String>, is_to_share: bool) {
        subject.replay_gpu.take_if(|_| host.is_some());
        self.about = Some(AboutBox::new(&self.ctx, self.probe(), host, subject, run, is_to_share));
    }

    fn probe(&self) -> Probe {
        Probe { executable: self.options.executable.clone(), limit: doctor::TIME_LIMIT }
    }
}
