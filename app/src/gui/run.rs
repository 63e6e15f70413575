//! What the GUI knows of a running program.

use super::notices::{Level, Notices};
use crate::doctor::RunFacts;
use framelight_launch::{CaptureOptions, Event, Exit, Frame, KeyState, Profile, Reason, Saved, Session, State};
use std::collections::VecDeque;
use std::time::Duration;

const MOST_FRAMES: usize = 600;
const MOST_LINES: usize = 20_000;
const LONGEST_LINE: usize = 2_000;
/// A program may report thousands of frames a second, and each repaint takes time from it.
const REPAINT_DELAY: Duration = Duration::from_millis(200);

pub struct Run {
    pub session: Session,
    /// `None` for programs that were started elsewhere.
    pub profile: Option<Profile>,
    pub state: State,
    /// Its machine has not answered yet.
    pub is_connecting: bool,
    pub frames: VecDeque<Frame>,
    pub output: VecDeque<String>,
    pub key: Option<KeyState>,
    /// As the controls show them. A condition that has been met is switched off.
    pub options: CaptureOptions,
    /// As the session has them.
    sent_options: CaptureOptions,
    /// The frames that are being recorded or saved, apart from the worst so far.
    pub capturing: Vec<u64>,
    pub saved: Vec<Saved>,
    pub facts: RunFacts,
}

/// What a run has done to the folder of captures.
#[derive(Default)]
pub struct News {
    /// Those that are there to stay.
    pub saved: Vec<Saved>,
    pub has_changed_files: bool,
    /// What there is to say of a link that was lost.
    pub lost_link: Option<String>,
}

/// What a session calls when it has news.
pub fn waker(ctx: &egui::Context) -> impl Fn() + Send + 'static {
    let ctx = ctx.clone();
    move || ctx.request_repaint_after(REPAINT_DELAY)
}

impl Run {
    pub fn new(session: Session, profile: Option<Profile>, state: State) -> Self {
        let (frames, output, facts) = Default::default();
        let options = profile.as_ref().map(|profile| profile.capture.clone()).unwrap_or_default();
        let (sent_options, capturing, saved) = (options.clone(), Vec::new(), Vec::new());
        let is_connecting = profile.as_ref().is_some_and(|profile| !profile.host.trim().is_empty());
        Self {
            session,
            profile,
            state,
            is_connecting,
            frames,
            output,
            key: None,
            options,
            sent_options,
            capturing,
            saved,
            facts,
        }
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.state, State::Ended(_))
    }

    pub fn takes_options(&self) -> bool {
        !self.has_ended() && self.state != State::Bare
    }

    pub fn can_capture(&self) -> bool {
        matches!(self.state, State::Connected { .. } | State::Stalled { .. })
    }

    /// The latest, with what happened.
    pub fn crash_dump(&self) -> Option<(&Saved, &str)> {
        self.saved.iter().rev().find_map(|saved| Some((saved, saved.crash.as_deref()?)))
    }

    pub fn send_options(&mut self) {
        if self.options != self.sent_options {
            self.sent_options = self.options.clone();
            self.session.controls().set_options(self.options.clone());
        }
    }

    pub fn poll(&mut self, notices: &mut Notices, news: &mut News) {
        while let Some(event) = self.session.poll() {
            self.is_connecting = false;
            self.facts.note(&event);
            match event {
                Event::State(state) => {
                    if matches!(&state, State::Ended(ending) if ending.exit == Exit::OutOfReach) {
                        news.lost_link = Some(state.to_string());
                    }
                    self.state = state;
                    if self.has_ended() {
                        self.capturing.clear();
                    }
                }
                Event::Output(mut line) => {
                    line.truncate(line.floor_char_boundary(LONGEST_LINE));
                    push_within(&mut self.output, line, MOST_LINES);
                }
                Event::Frame(frame) => self.add_frame(frame),
                Event::Key(key) => self.key = Some(key),
                Event::Capturing { frame, reasons } => {
                    for options in [&mut self.options, &mut self.sent_options] {
                        reasons.iter().for_each(|reason| options.conditions.spend(*reason));
                    }
                    self.capturing.extend((reasons != [Reason::Worst]).then_some(frame));
                }
                Event::Saved(saved) => {
                    self.capturing.retain(|frame| *frame != saved.frame);
                    news.saved.extend((!saved.is_provisional).then(|| saved.clone()));
                    news.has_changed_files = true;
                    self.saved.push(saved);
                }
                Event::Withdrawn { frame } => {
                    self.capturing.retain(|other| *other != frame);
                    news.has_changed_files |=
                        self.saved.extract_if(.., |it| it.is_provisional && it.frame == frame).count() > 0;
                }
                Event::Worst(frames) => {
                    news.saved.extend(frames.into_iter().map(|(saved, _)| saved).filter(|it| it.is_provisional))
                }
                Event::Failed { frame, message } => {
                    self.capturing.retain(|other| *other != frame);
                    notices.add(Level::Error, format!("Frame {frame} was not captured: {message}"));
                }
                Event::Notice(message) => notices.add(Level::Warning, message),
            }
        }
    }

    fn add_frame(&mut self, mut frame: Frame) {
        let settled = std::mem::take(&mut frame.settled);
        push_within(&mut self.frames, frame, MOST_FRAMES);
        for (number, duration_ms) in settled {
            self.frames
                .iter_mut()
                .rfind(|it| it.number == number)
                .into_iter()
                .for_each(|it| it.duration_ms = duration_ms);
        }
    }
}

fn push_within<T>(queue: &mut VecDeque<T>, item: T, limit: usize) {
    if queue.len() == limit {
        queue.pop_front();
    }
    queue.push_back(item);
}
