//! The supervisor's side of the conversation with each process that has loaded the layer.

use super::{Input, PeerId, STALL, Supervisor};
use crate::os::{KeyWatcher, Stream};
use crate::threads::Threads;
use crate::{CaptureOptions, Event, Frame, KeyState, Reason, Saved, ending};
use framelight_link::{Descriptor, FromProgram, Settings, ToProgram, Window};
use std::net::Shutdown;
use std::time::{Duration, Instant};

/// How long the process that draws may pause before another takes its place.
const HAND_OVER: Duration = Duration::from_secs(1);

pub(super) struct Peer {
    stream: Stream,
    pub pid: u32,
    /// None until it has said hello.
    pub program: Option<String>,
    pub gpu: Option<String>,
    pub last_frame: Option<u64>,
    pub last_progress: Instant,
    pub threads: Threads,
    /// The frames that are being recorded or saved.
    capturing: Vec<Capture>,
}

struct Capture {
    frame: u64,
    reasons: Vec<Reason>,
    duration_ms: Option<f64>,
}

impl Peer {
    pub fn is_capturing(&self) -> bool {
        !self.capturing.is_empty()
    }

    pub fn look_at_threads(&mut self) {
        // It takes two looks to tell whether a thread still makes calls.
        if self.last_progress.elapsed() > STALL / 2 {
            self.threads.look(self.pid);
        }
    }

    fn take_capture(&mut self, frame: u64) -> Option<Capture> {
        Some(self.capturing.remove(self.capturing.iter().position(|capture| capture.frame == frame)?))
    }

    fn send(&self, message: &ToProgram) {
        // A broken link shows as a disconnection, once what the process has sent is read.
        _ = framelight_link::send(&mut &self.stream, message);
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        _ = self.stream.shutdown(Shutdown::Both);
    }
}

impl Supervisor {
    pub(super) fn connect(&mut self, id: PeerId, pid: u32, stream: Stream) {
        if let Some(lifetime) = &mut self.lifetime {
            lifetime.tree.adopt(pid);
        }
        let (last_progress, (program, gpu, last_frame, threads, capturing)) = (Instant::now(), Default::default());
        let peer = Peer { stream, pid, program, gpu, last_frame, last_progress, threads, capturing };
        self.peers.insert(id, peer);
    }

    pub(super) fn disconnect(&mut self, id: PeerId, garbled: bool) {
        let Some(peer) = self.peers.remove(&id) else { return };
        self.drawing.take_if(|drawing| *drawing == id);
        self.note_disconnection(id);
        if garbled {
            self.notice("a program has the layer of another version of Framelight; run `framelight env` again".into());
        }
        for frame in peer.capturing.iter().map(|capture| capture.frame) {
            self.record.interrupted = Some(frame);
            self.reporter.send(Event::Failed { frame, message: "the program ended before it was saved".into() });
        }
    }

    pub(super) fn receive(&mut self, id: PeerId, message: FromProgram, descriptor: Option<Descriptor>) {
        let Some(peer) = self.peers.get_mut(&id) else { return };
        match message {
            FromProgram::Hello { program, .. } => {
                peer.program = Some(program.rsplit('/').next().unwrap_or_default().to_owned());
                self.record.used_vulkan = true;
                self.send_settings(&self.peers[&id]);
            }
            FromProgram::Threads => peer.threads = Threads::open(descriptor),
            FromProgram::Board => self.watch_for_crash(id, descriptor),
            FromProgram::Device { gpu } => {
                peer.gpu = Some(gpu);
                self.record.made_device = true;
                self.record.frame_end = self.plan.options.frame_end.clone();
            }
            FromProgram::Refused { extensions } => {
                self.notice(format!("the program asked for what Framelight hides: {}", ending::describe(&extensions)));
                self.record.refused = extensions;
            }
            FromProgram::Hidden { mut extensions } => {
                extensions.retain(|extension| !self.record.hidden.contains(extension));
                self.record.hidden.append(&mut extensions);
            }
            FromProgram::Window(window) => self.watch_for_key(id, window),
            FromProgram::Frame(frame) => {
                (peer.last_frame, peer.last_progress) = (Some(frame.number), Instant::now());
                self.frame_ended(id, frame);
            }
            FromProgram::Capturing { frame, reasons, duration_ms } => {
                peer.capturing.push(Capture { frame, reasons: reasons.clone(), duration_ms });
                self.spend(&reasons);
                self.reporter.send(Event::Capturing { frame, reasons });
            }
            FromProgram::Saved { frame, path, bytes } => {
                let (reasons, duration_ms) =
                    peer.take_capture(frame).map(|it| (it.reasons, it.duration_ms)).unwrap_or_default();
                let is_provisional = reasons == [Reason::Worst];
                let saved = Saved { frame, path: path.into(), bytes, is_provisional, crash: None };
                self.saved(saved, duration_ms.filter(|_| reasons.contains(&Reason::Worst)));
                self.stop_if_done(&reasons);
            }
            FromProgram::Failed { frame, message } => {
                let reasons = peer.take_capture(frame).map(|capture| capture.reasons).unwrap_or_default();
                self.failed(frame, message);
                self.stop_if_done(&reasons);
            }
            FromProgram::Withdrawn { frame } => {
                let is_programs = peer.take_capture(frame).is_some_and(|it| it.reasons == [Reason::Program]);
                self.record.has_discarded |= is_programs;
                self.reporter.send(Event::Withdrawn { frame });
            }
            FromProgram::Missed { frame, message } => self.failed(frame, message),
            FromProgram::Asked => self.record.asked_by_hand = true,
            FromProgram::Armed(conditions) => self.record.conditions = conditions,
            FromProgram::Locate(saved) => {
                let moved = self.moved.as_ref().filter(|[from, _]| *from == saved);
                let now = moved.map_or(saved.clone(), |[_, to]| to.into());
                peer.send(&ToProgram::Located { saved, now });
            }
            FromProgram::Amended(path) => crate::trust::remember(path.as_ref()),
            FromProgram::Notice(text) => self.notice(text),
            FromProgram::UnclearGpu { matches, all } => self.note_unclear_gpu(matches, &all),
        }
    }

    fn note_unclear_gpu(&mut self, matches: usize, all: &str) {
        let wanted = self.plan.options.gpu.as_deref().unwrap_or_default();
        let what = match matches {
            0 => format!("no GPU matches {wanted:?}, so the program was offered none"),
            _ => format!("{matches} GPUs match {wanted:?}, and the program picks among them"),
        };
        let text = format!("{what}. Choose one by its number or name, from {all}");
        if self.record.unclear_gpu.replace((text.clone(), matches > 0)).is_none() {
            self.notice(text);
        }
    }

    /// A program that runs on unseen may do so for hours.
    pub(super) fn warn_of_obstacles(&mut self) {
        let is_due = self.obstacles_due.take_if(|due| *due < Instant::now()).is_some();
        if let Some(obstacle) = self.record.obstacles.first().filter(|_| is_due && !self.record.used_vulkan) {
            self.notice(format!("no use of Vulkan by {} has been seen. {obstacle}", self.record.program));
        }
    }

    pub(super) fn request_capture(&mut self, target: Option<PeerId>, reason: Reason) {
        self.record.asked_by_hand = true;
        match target.and_then(|id| self.peers.get(&id)) {
            Some(peer) => peer.send(&ToProgram::Capture(reason)),
            None if reason == Reason::Key => {}
            None => {
                self.waiting_request = Some(reason);
                self.notice("nothing is drawing yet; the capture will be taken after the first frame".into());
            }
        }
    }

    pub(super) fn set_options(&mut self, options: CaptureOptions) {
        self.record.wanted_frame = options.frame;
        self.record.conditions = options.conditions;
        self.record.watches_for_crash = options.crash_dump.is_some();
        self.arming += u32::from(options.conditions != self.plan.options.conditions);
        self.plan.options = options;
        self.peers.values().for_each(|peer| self.send_settings(peer));
    }

    /// A condition is met once in a run, however many processes draw.
    fn spend(&mut self, reasons: &[Reason]) {
        let before = self.plan.options.conditions;
        reasons.iter().for_each(|reason| self.plan.options.conditions.spend(*reason));
        if self.plan.options.conditions != before {
            self.peers.values().for_each(|peer| self.send_settings(peer));
        }
    }

    pub(super) fn failed(&mut self, frame: u64, message: String) {
        self.record.failure = Some((frame, message.clone()));
        self.reporter.send(Event::Failed { frame, message });
    }

    fn send_settings(&self, peer: &Peer) {
        let Some(program) = &peer.program else { return };
        let options = &self.plan.options;
        peer.send(&ToProgram::Settings(Box::new(Settings {
            output: self.plan.destination.base_for(program).into(),
            frame: options.frame,
            frame_count: options.frame_count.max(1),
            conditions: options.conditions,
            arming: self.arming,
            keep_last_seconds: options.keep_last_seconds,
            budget_mib: options.budget_mib,
            overlay: options.overlay,
            frame_end: options.frame_end.clone(),
            host_writes: options.host_writes,
            stacks: options.stacks,
            crash_dump: options.crash_dump,
            gpu: options.gpu.clone(),
            environment: self.plan.environment.clone(),
        })));
    }

    fn frame_ended(&mut self, id: PeerId, frame: Frame) {
        self.record.last_frame = self.record.last_frame.max(Some(frame.number));
        frame.settled.iter().for_each(|(number, duration_ms)| self.record.note_duration(*number, *duration_ms));
        let current = self.drawing.and_then(|drawing| self.peers.get(&drawing));
        if current.is_none_or(|peer| peer.last_progress.elapsed() > HAND_OVER) {
            self.drawing = Some(id);
        }
        if self.drawing == Some(id) {
            self.reporter.send(Event::Frame(frame));
        }
        if let Some(reason) = self.waiting_request.take() {
            self.request_capture(Some(id), reason);
        }
    }

    /// A capture for these reasons has ended.
    fn stop_if_done(&mut self, reasons: &[Reason]) {
        let options = &self.plan.options;
        let is_by_hand = reasons.iter().any(|reason| matches!(reason, Reason::Key | Reason::Button | Reason::Signal));
        let awaits_frame = options.frame > self.record.last_frame && !reasons.contains(&Reason::Frame);
        let is_done = options.stop && (is_by_hand || !awaits_frame && options.conditions.armed().next().is_none());
        if let Some(lifetime) = self.lifetime.as_mut().filter(|run| is_done && !run.is_stopping()) {
            lifetime.stop();
        }
    }

    fn watch_for_key(&mut self, id: PeerId, window: Window) {
        let Some(key) = self.plan.key.clone() else { return };
        let place = match window {
            Window::X11 { display, id: window } => {
                let watcher = self.key_watchers.entry(display.clone()).or_insert_with(|| {
                    let (states, presses) = (self.inputs.clone(), self.inputs.clone());
                    let on_state = move |state| _ = states.send(Input::KeyState(state));
                    KeyWatcher::start(display, key, on_state, move |peer| _ = presses.send(Input::KeyPressed(peer)))
                });
                return watcher.watch(window, id);
            }
            Window::Wayland => "a Wayland window, whose keys only its own program sees (unset WAYLAND_DISPLAY for X11)",
            Window::Other => "a surface that has no keyboard",
        };
        self.report_key(KeyState::Unavailable(format!("{key} cannot work in {place}")));
    }

    pub(super) fn notice(&self, text: String) {
        self.reporter.send(Event::Notice(text));
    }
}
