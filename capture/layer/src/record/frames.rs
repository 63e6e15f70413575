//! Counting and timing frames, and the rules for where one ends.

use super::oddity::{Neighbours, Shape};
use super::windows::Windows;
use crate::os::{self, PerProcess};
use crate::save::WritingWatch;
use crate::timing::{self, Ledger, Timing, milliseconds, own_time};
use framelight_link::{FrameEnd, Settings};
use framelight_state::saved::Frame;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

/// Each device counts its own frames, from where the furthest one had got when it was created.
static FURTHEST_FRAME: PerProcess<AtomicU64> = PerProcess::new();
static IS_MARKED: PerProcess<AtomicBool> = PerProcess::new();

/// From now on, the program's marks take the place of the automatic rule. Returns whether they already did.
pub fn follow_marks() -> bool {
    IS_MARKED.get().swap(true, Relaxed)
}

pub struct Frames {
    pub settings: Option<Arc<Settings>>,
    /// Of the frame under way, as are the fields below.
    pub number: u64,
    pub draws: u32,
    pub dispatches: u32,
    own_time: Arc<own_time::Account>,
    saves: WritingWatch,
    pub ledger: Ledger,
    /// The frames whose durations have become known since the launcher was last told.
    pub unreported: Vec<(u64, f32)>,
    pub windows: Windows,
    neighbours: Neighbours,
    /// When the frame before began.
    pub last_start_ns: u64,
    /// The device or the program is ending.
    pub is_over: bool,
}

impl Frames {
    pub fn new(own_time: Arc<own_time::Account>) -> Self {
        let (settings, draws, dispatches, saves, unreported, windows, neighbours) = Default::default();
        let number = FURTHEST_FRAME.get().load(Relaxed);
        let ledger = Ledger::new(number, timing::now());
        let (last_start_ns, is_over) = Default::default();
        Self {
            settings,
            number,
            draws,
            dispatches,
            own_time,
            saves,
            ledger,
            unreported,
            windows,
            neighbours,
            last_start_ns,
            is_over,
        }
    }

    fn rule(&self) -> &FrameEnd {
        self.settings.as_ref().map_or(&FrameEnd::Auto, |settings| &settings.frame_end)
    }

    /// A rule that the user has chosen comes before the program's marks.
    pub fn follows_marks(&self) -> bool {
        *self.rule() == FrameEnd::Auto && IS_MARKED.get().load(Relaxed)
    }

    /// Whether neither the user nor the program has said where frames end.
    pub fn are_guessed(&self) -> bool {
        *self.rule() == FrameEnd::Auto && !self.follows_marks()
    }

    pub fn layer_ns_so_far(&self) -> u64 {
        self.own_time.so_far()
    }

    /// Why the frame ends just before a present to these windows, if it does.
    pub fn ends_before_present(&self, windows: &[u32]) -> Option<String> {
        self.windows.starts_over(windows).filter(|_| self.are_guessed())
    }

    /// Whether the frame may end just before a submit that draws a window.
    pub fn heeds_drawing(&self) -> bool {
        self.are_guessed() && self.windows.heeds_drawing()
    }

    /// Counts a present, and says why the frame ends with it, if it does.
    pub fn present(&mut self, windows: &[u32]) -> Option<String> {
        self.windows.present(windows, os::thread_id());
        match self.rule() {
            FrameEnd::Auto => self.windows.have_all_presented().filter(|_| self.are_guessed()).map(String::from),
            FrameEnd::Present => Some("a present".into()),
            FrameEnd::Window(number) => {
                let is_presented = windows.iter().any(|window| self.windows.numbering().number(*window) == *number);
                is_presented.then(|| format!("window {number} presented"))
            }
            FrameEnd::Submit | FrameEnd::Label(_) => None,
        }
    }

    /// The label whose submit ends a frame.
    pub fn ending_label(&self) -> Option<&str> {
        if let FrameEnd::Label(label) = self.rule() { Some(label) } else { None }
    }

    /// Why the frame ends with a submit, if it does.
    pub fn ends_with_submit(&self, runs_shaders: bool, has_ending_label: bool, has_surface: bool) -> Option<String> {
        match self.rule() {
            FrameEnd::Auto if runs_shaders && !has_surface && self.are_guessed() => {
                Some("a submit drew or dispatched".into())
            }
            FrameEnd::Submit => Some("a submit".into()),
            FrameEnd::Label(label) if has_ending_label => Some(format!("a submit held the label {label}")),
            _ => None,
        }
    }

    /// Ends the frame under way and begins the next. Its presents are by position, and its times come later.
    pub fn advance(&mut self, ended_by: String) -> (Frame, Arc<OnceLock<Timing>>) {
        let layer_ns = self.own_time.take();
        let (span_ns, timing) =
            self.ledger.end_frame(timing::now(), os::thread_id(), layer_ns, self.saves.has_seen_any());
        self.last_start_ns = span_ns.start;
        let presents = self.windows.end_frame();
        let shape = Shape { draws: self.draws, dispatches: self.dispatches, presents: presents.clone() };
        let frame = Frame {
            number: self.number,
            span_ns,
            layer_ms: milliseconds(layer_ns),
            draws: std::mem::take(&mut self.draws),
            dispatches: std::mem::take(&mut self.dispatches),
            presents,
            ended_by,
            unusual: self.neighbours.judge(shape, &self.windows.numbering()),
            ..Frame::default()
        };
        self.number += 1;
        FURTHEST_FRAME.get().fetch_max(self.number, Relaxed);
        (frame, timing)
    }
}
