//! What the GUI knows of a running program.

use super::notices::{Level, Notices};
use framelight_launch::{Event, Frame, KeyState, Profile, Saved, Session, State};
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
    pub frames: VecDeque<Frame>,
    pub output: VecDeque<String>,
    pub key: Option<KeyState>,
    /// The frame that is being recorded or saved.
    pub capturing: Option<u64>,
    pub saved: Vec<Saved>,
}

/// What a session calls when it has news.
pub fn waker(ctx: &egui::Context) -> impl Fn() + Send + 'static {
    let ctx = ctx.clone();
    move || ctx.request_repaint_after(REPAINT_DELAY)
}

impl Run {
    pub fn new(session: Session, profile: Option<Profile>, state: State) -> Self {
        let (frames, output) = Default::default();
        Self { session, profile, state, frames, output, key: None, capturing: None, saved: Vec::new() }
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.state, State::Ended(_))
    }

    pub fn can_capture(&self) -> bool {
        matches!(self.state, State::Connected { .. } | State::Stalled { .. })
    }

    /// Takes in the session's news, and returns the captures that it has saved since the last call.
    pub fn poll(&mut self, notices: &mut Notices) -> Vec<Saved> {
        let known = self.saved.len();
        while let Some(event) = self.session.poll() {
            match event {
                Event::State(state) => {
                    self.state = state;
                    if self.has_ended() {
                        self.capturing = None;
                    }
                }
                Event::Output(mut line) => {
                    line.truncate(line.floor_char_boundary(LONGEST_LINE));
                    push_within(&mut self.output, line, MOST_LINES);
                }
                Event::Frame(frame) => push_within(&mut self.frames, frame, MOST_FRAMES),
                Event::Key(key) => self.key = Some(key),
                Event::Capturing { frame } => self.capturing = Some(frame),
                Event::Saved(saved) => {
                    self.capturing = None;
                    self.saved.push(saved);
                }
                Event::Failed { frame, message } => {
                    self.capturing = None;
                    notices.add(Level::Error, format!("Frame {frame} was not captured: {message}"));
                }
                Event::Notice(message) => notices.add(Level::Warning, message),
            }
        }
        self.saved[known..].to_vec()
    }
}

fn push_within<T>(queue: &mut VecDeque<T>, item: T, limit: usize) {
    if queue.len() == limit {
        queue.pop_front();
    }
    queue.push_back(item);
}
