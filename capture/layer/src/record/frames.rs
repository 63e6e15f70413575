//! Counting and timing frames, and the rules for where one ends.

use framelight_link::{FrameEnd, Settings};
use framelight_state::saved::Frame;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Each device counts its own frames, from where the furthest one had got when it was created.
static FURTHEST_FRAME: AtomicU64 = AtomicU64::new(0);

pub struct Frames {
    pub settings: Option<Arc<Settings>>,
    /// Of the frame under way, as are the fields below.
    pub number: u64,
    pub draws: u32,
    pub dispatches: u32,
    pub layer_time: Duration,
    /// Spent waiting for the GPU or the display.
    pub wait_time: Duration,
    start: Instant,
    /// In order of creation. The layer knows a window by its position here, and the user by its [`Numbering`].
    windows: Vec<Window>,
}

/// The positions of the windows that have ever presented. Only these are numbered, since programs make others just
/// to learn about the display.
#[derive(Default)]
pub struct Numbering(Vec<u32>);

impl Numbering {
    /// A window that has not presented comes after those that have.
    pub fn number(&self, window: u32) -> u32 {
        self.0.iter().position(|other| *other == window).unwrap_or(self.0.len()) as u32
    }

    /// Turns counts by position into counts by number.
    pub fn arrange(&self, counts: &[u32]) -> Vec<u32> {
        self.0.iter().map(|window| counts.get(*window as usize).copied().unwrap_or(0)).collect()
    }
}

struct Window {
    native: u64,
    swapchains: u32,
    presents: u32,
    has_ever_presented: bool,
    sat_out_last_frame: bool,
}

impl Frames {
    pub fn new() -> Self {
        let (settings, draws, dispatches, layer_time, wait_time, windows) = Default::default();
        Self {
            settings,
            number: FURTHEST_FRAME.load(Relaxed),
            draws,
            dispatches,
            layer_time,
            wait_time,
            start: Instant::now(),
            windows,
        }
    }

    fn rule(&self) -> &FrameEnd {
        self.settings.as_ref().map_or(&FrameEnd::Auto, |settings| &settings.frame_end)
    }

    pub fn numbering(&self) -> Numbering {
        Numbering((0..).zip(&self.windows).filter(|(_, it)| it.has_ever_presented).map(|(at, _)| at).collect())
    }

    /// Returns the window's position.
    pub fn add_swapchain(&mut self, native: u64) -> u32 {
        let index = self.windows.iter().position(|window| window.native == native).unwrap_or_else(|| {
            self.windows.push(Window {
                native,
                swapchains: 0,
                presents: 0,
                has_ever_presented: false,
                sat_out_last_frame: false,
            });
            self.windows.len() - 1
        });
        self.windows[index].swapchains += 1;
        index as u32
    }

    pub fn remove_swapchain(&mut self, window: u32) {
        self.windows[window as usize].swapchains -= 1;
    }

    /// Why the frame ends just before a present to these windows, if it does.
    pub fn ends_before_present(&self, windows: &[u32]) -> Option<String> {
        let again = windows.iter().find(|window| self.windows[**window as usize].presents > 0);
        again
            .filter(|_| *self.rule() == FrameEnd::Auto)
            .map(|window| format!("window {} presented again", self.numbering().number(*window)))
    }

    /// Counts a present, and says why the frame ends with it, if it does.
    pub fn present(&mut self, windows: &[u32]) -> Option<String> {
        for window in windows {
            let window = &mut self.windows[*window as usize];
            window.presents += 1;
            window.has_ever_presented = true;
        }
        let is_awaited = |window: &Window| window.swapchains > 0 && window.presents == 0 && !window.sat_out_last_frame;
        match self.rule() {
            FrameEnd::Auto if self.windows.iter().any(is_awaited) => None,
            FrameEnd::Auto
                if self.windows.iter().any(|it| it.has_ever_presented && it.swapchains > 0 && it.presents == 0) =>
            {
                Some("every active window presented".into())
            }
            FrameEnd::Auto => Some("every window presented".into()),
            FrameEnd::Present => Some("a present".into()),
            FrameEnd::Window(number) => {
                let is_presented = windows.iter().any(|window| self.numbering().number(*window) == *number);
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
            FrameEnd::Auto if runs_shaders && !has_surface => Some("a submit drew or dispatched".into()),
            FrameEnd::Submit => Some("a submit".into()),
            FrameEnd::Label(label) if has_ending_label => Some(format!("a submit held the label {label}")),
            _ => None,
        }
    }

    /// Ends the frame under way and begins the next. Its presents are by position.
    pub fn advance(&mut self, ended_by: String) -> Frame {
        let milliseconds = |duration: Duration| duration.as_secs_f64() * 1e3;
        let elapsed = std::mem::replace(&mut self.start, Instant::now()).elapsed();
        let layer_time = std::mem::take(&mut self.layer_time);
        let duration = elapsed.saturating_sub(layer_time);
        let frame = Frame {
            number: self.number,
            entries: 0..0,
            duration_ms: milliseconds(duration),
            cpu_ms: milliseconds(duration.saturating_sub(std::mem::take(&mut self.wait_time))),
            gpu_ms: None,
            layer_ms: milliseconds(layer_time),
            draws: std::mem::take(&mut self.draws),
            dispatches: std::mem::take(&mut self.dispatches),
            presents: self.windows.iter().map(|window| window.presents).collect(),
            ended_by,
        };
        for window in &mut self.windows {
            window.sat_out_last_frame = std::mem::take(&mut window.presents) == 0;
        }
        self.number += 1;
        FURTHEST_FRAME.fetch_max(self.number, Relaxed);
        frame
    }
}

#[test]
fn a_frame_waits_for_each_window_unless_it_sat_out_the_last() {
    let mut frames = Frames::new();
    (0..2).for_each(|native| _ = frames.add_swapchain(native));
    let mut ended = Vec::new();
    for window in [0, 1, 1, 0, 0, 0, 0, 1, 0, 0, 1] {
        ended.extend(frames.ends_before_present(&[window]).map(|why| frames.advance(why).presents));
        ended.extend(frames.present(&[window]).map(|why| frames.advance(why).presents));
    }
    assert_eq!(ended, [[1, 1], [1, 1], [1, 0], [1, 0], [1, 0], [1, 1], [1, 1]]);
}
