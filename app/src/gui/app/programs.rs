//! Launching programs, and following them.

use super::App;
use crate::gui::command::{Page, Which};
use crate::gui::notices::Level;
use crate::gui::run::{self, Run};
use crate::gui::words;
use crate::remote::{self, Plan};
use framelight_launch::{CaptureOptions, Destination, Key, Launch, Profile, Reason, Session, State};

impl App {
    /// Captures the demo's slow frame, with the two before it to compare.
    pub(super) fn demo_profile(&self) -> Profile {
        let frame = Some(crate::demo::SLOW_FRAME - 2);
        Profile {
            program: framelight_launch::typed_path::to_text(&self.options.executable),
            arguments: vec!["demo".into()],
            capture: CaptureOptions { frame, frame_count: 3, stop: true, ..Default::default() },
            ..Default::default()
        }
    }

    pub(super) fn listen(&mut self) {
        let key = self.form.profile.key.parse::<Key>().unwrap_or_default();
        let folder = self.options.captures_folder.clone();
        match Session::listen(CaptureOptions::default(), Some(key), folder, run::waker(&self.ctx)) {
            Ok(session) => self.external = Some(Run::new(session, None, State::NoVulkan)),
            Err(error) => self.notices.add(Level::Info, error),
        }
    }

    pub(super) fn launch(&mut self, profile: Profile, with_layer: bool) {
        self.notices.in_view.clear();
        self.stop();
        // The offer of OpenGL, once taken, holds for later launches too.
        if profile.program == self.form.profile.program {
            self.form.profile.capture.gl = profile.capture.gl;
        }
        self.next_launch = Some((profile, with_layer));
        self.page = Page::Launch;
    }

    pub(super) fn stop(&mut self) {
        self.next_launch = None;
        self.launched.iter().for_each(|run| run.session.controls().stop());
    }

    pub(super) fn capture(&self, which: Which) {
        let run = if which == Which::Launched { &self.launched } else { &self.external };
        run.iter().for_each(|run| run.session.controls().capture(Reason::Button));
    }

    pub(super) fn set_options(&mut self, which: Which, options: CaptureOptions) {
        if let Some(run) = if which == Which::Launched { &mut self.launched } else { &mut self.external } {
            run.options = options;
            self.ctx.request_repaint();
        }
    }

    pub(super) fn poll_runs(&mut self) {
        // A limit that is being dragged passes through values that nobody means.
        let (mut news, is_dragging) = (run::News::default(), self.ctx.dragged_id().is_some());
        for run in self.launched.iter_mut().chain(&mut self.external) {
            if !is_dragging {
                run.send_options();
            }
            run.poll(&mut self.notices, &mut news);
        }
        if news.has_changed_files {
            self.rescan();
        }
        // The launch page says so itself.
        if let Some(message) = news.lost_link.filter(|_| self.page != Page::Launch) {
            self.notices.add(Level::Error, message);
        }
        for saved in news.saved {
            self.library.far.note(&saved.path, saved.bytes);
            self.notices.add(Level::Info, format!("Saved {} ({})", words::stem(&saved.path), words::size(saved.bytes)));
            let is_demo = self.launched.as_ref().is_some_and(|run| run.profile == Some(self.demo_profile()));
            if let Some(tour) = self.tour.as_mut().filter(|_| is_demo) {
                tour.capture = Some(saved.path.clone());
            }
            // Someone who is studying a capture is not taken away from it.
            let is_free = self.page == Page::Launch && self.opening.is_none() && self.dialog.is_none();
            // A later dump of one crash replaces the first.
            let shown = self.opening.as_ref().map(|it| &it.path).or(self.open.as_ref().map(|it| &it.0.path));
            let opens = is_free || saved.crash.is_some() && shown == Some(&saved.path);
            if let Some(what) = &saved.crash {
                self.notices.add(if opens { Level::Warning } else { Level::Error }, what);
            }
            if opens {
                self.start_opening(saved.path);
            }
        }
        if self.launched.as_ref().is_none_or(Run::has_ended)
            && let Some((profile, with_layer)) = self.next_launch.take()
        {
            self.start(profile, with_layer);
        }
    }

    fn start(&mut self, profile: Profile, with_layer: bool) {
        let Ok(host) = self.host_named(&profile.host) else { return };
        let session = Launch::from_profile(&profile, with_layer.then_some(crate::LAYER)).and_then(|mut launch| {
            if let Some(host) = host {
                let plan = Plan::Profile(profile.clone());
                return Ok(remote::run::start(host, plan, with_layer, None, run::waker(&self.ctx)));
            }
            launch.destination = Destination::Folder(self.options.captures_folder.clone());
            Session::start(&launch, run::waker(&self.ctx))
        });
        if profile != self.demo_profile() {
            self.settings.value.last_launch = profile.clone();
            self.settings.save(&mut self.notices);
        }
        let state = if with_layer { State::NoVulkan } else { State::Bare };
        self.launched = self.notices.check(session).map(|session| Run::new(session, Some(profile), state));
    }
}
