//! A program on the machine that serves, and what becomes of it when the link is lost.

use super::{reply, send_capture};
use crate::remote::run::finished_files;
use crate::remote::wire::{Plan, Reply};
use framelight_launch::typed_path::expand_home;
use framelight_launch::{
    CaptureOptions, Destination, Error, Event, Launch, Order, Reason, Session, State, Streams, folders,
};
use std::path::{Path, PathBuf};

const NO_DISPLAY: &str = "A program that ssh starts has no display. If it needs a window, add that machine's to its \
                          environment, as with --env DISPLAY=:0.";

pub struct Run {
    session: Session,
    sends_files: bool,
    has_display: bool,
    /// What is still to be captured.
    planned: CaptureOptions,
    capturing: Vec<u64>,
    has_drawn: bool,
    is_stopping: bool,
}

impl Run {
    pub fn start(
        plan: Plan,
        with_layer: bool,
        sends_files: bool,
        wake: impl Fn() + Send + 'static,
    ) -> Result<Self, Error> {
        let mut launch = match plan {
            Plan::Profile(profile) => Launch::from_profile(&profile, None)?,
            Plan::Command { launch, typed_in } => resolve(launch, typed_in),
        };
        (launch.layer, launch.streams) = (with_layer.then_some(crate::LAYER), Streams::Captured);
        let session = Session::start(&launch, wake)?;
        let is_set = |name: &str| std::env::var_os(name).is_some() || launch.environment.iter().any(|it| it.0 == name);
        let (has_display, capturing) = (is_set("DISPLAY") || is_set("WAYLAND_DISPLAY"), Vec::new());
        let planned = if with_layer { launch.capture } else { CaptureOptions::default() };
        Ok(Self { session, sends_files, has_display, planned, capturing, has_drawn: false, is_stopping: false })
    }

    pub fn steer(&mut self, order: Order) {
        let controls = self.session.controls();
        match order {
            Order::Capture(reason) => controls.capture(reason),
            Order::Stop => {
                self.is_stopping = true;
                controls.stop();
            }
            Order::Options(options) => {
                self.planned.conditions = options.conditions;
                controls.set_options(options);
            }
        }
    }

    /// Gives whether the run goes on. With nobody listening, it does so only until what was planned is saved.
    pub fn pass_on_events(&mut self, is_alone: bool) -> bool {
        while let Some(mut event) = self.session.poll() {
            self.note(&mut event);
            let has_ended = matches!(event, Event::State(State::Ended(_)));
            let paths: Vec<_> = finished_files(&mut event).iter().map(|saved| saved.path.clone()).collect();
            reply(&Reply::Event(event));
            paths.iter().filter(|_| self.sends_files).for_each(|path| send_capture(path));
            if has_ended {
                return false;
            }
        }
        let CaptureOptions { frame, conditions, crash_dump, .. } = &self.planned;
        let is_waiting = frame.is_some() || crash_dump.is_some() || conditions.armed().next().is_some();
        if is_alone && !self.is_stopping && !is_waiting && self.capturing.is_empty() {
            self.steer(Order::Stop);
        }
        true
    }

    fn note(&mut self, event: &mut Event) {
        match event {
            Event::Frame(_) => self.has_drawn = true,
            Event::Capturing { frame, reasons } => {
                self.capturing.push(*frame);
                self.planned.frame.take_if(|_| reasons.contains(&Reason::Frame));
                reasons.iter().for_each(|reason| self.planned.conditions.spend(*reason));
            }
            Event::Saved(saved) => {
                self.planned.crash_dump.take_if(|_| saved.crash.is_some());
                self.capturing.retain(|frame| *frame != saved.frame && saved.crash.is_none());
            }
            Event::Failed { frame, .. } | Event::Withdrawn { frame } => {
                self.planned.frame.take_if(|planned| planned == frame);
                self.capturing.retain(|other| other != frame);
            }
            Event::State(State::Ended(ending)) if !self.has_display && !self.has_drawn => {
                ending.why_nothing.iter_mut().for_each(|why| *why += &format!(" {NO_DISPLAY}"));
            }
            _ => {}
        }
    }
}

/// Machines that share a folder run the program where it was typed, unless it is only in the home folder.
fn resolve(mut launch: Launch, typed_in: PathBuf) -> Launch {
    launch.program = expand_home(&launch.program);
    let is_at_home = launch.program.components().count() > 1 && !typed_in.join(&launch.program).exists();
    let shared = Some(typed_in).filter(|folder| folder.is_dir() && !is_at_home);
    launch.folder = launch.folder.as_deref().map(expand_home).or(shared);
    launch.destination = match launch.destination {
        Destination::File(path) if path != Path::new("") => Destination::File(expand_home(&path)),
        _ => Destination::Folder(folders::captures()),
    };
    launch
}
