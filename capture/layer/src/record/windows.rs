//! A device's windows, and where their presents divide into frames.
//!
//! A frame ends when every window has presented, or before one presents again. On its own, that rule never recovers
//! from one extra present: each later frame would hold the end of one of the program's and the start of the next. So
//! the order in which a program usually presents is kept too, and a frame also ends before that order starts over.

/// A window that has presented in this many frames running keeps its place in the usual order while it pauses.
const STEADY_RUN: u32 = 3;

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

#[derive(Default)]
struct Window {
    native: u64,
    swapchains: u32,
    /// In the frame under way.
    presents: u32,
    has_ever_presented: bool,
    /// How many frames running it has sat out.
    absences: u32,
    /// How many frames it has presented in since it was last left out.
    run: u32,
}

#[derive(Default)]
pub struct Windows {
    /// In order of creation. The layer knows a window by its position here, and the user by its [`Numbering`].
    all: Vec<Window>,
    /// The windows of the frame under way as they first presented, each with the thread that did it.
    order: Vec<(u32, u32)>,
    last_order: Vec<(u32, u32)>,
    /// The order that one thread has presented in for two frames running.
    usual_order: Vec<u32>,
    /// The windows whose drawing ended the last frame, until the next present.
    expected: Vec<u32>,
    /// The program draws a window's next image before the other windows have presented, so drawing ends no frame.
    draws_ahead: bool,
}

impl Windows {
    pub fn numbering(&self) -> Numbering {
        Numbering((0..).zip(&self.all).filter(|(_, it)| it.has_ever_presented).map(|(at, _)| at).collect())
    }

    /// Returns the window's position.
    pub fn add_swapchain(&mut self, native: u64) -> u32 {
        let index = self.all.iter().position(|window| window.native == native).unwrap_or_else(|| {
            self.all.push(Window { native, ..Window::default() });
            self.all.len() - 1
        });
        let window = &mut self.all[index];
        window.swapchains += 1;
        // A new swapchain is a sign that a window which has paused is about to present.
        window.absences = 0;
        index as u32
    }

    pub fn remove_swapchain(&mut self, window: u32) {
        self.all[window as usize].swapchains -= 1;
    }

    /// One frame with an extra present does not put the usual windows out of the next.
    fn is_left_out(&self, window: u32) -> bool {
        self.all[window as usize].absences > u32::from(self.usual_order.contains(&window))
    }

    fn is_active(&self, window: u32) -> bool {
        self.all[window as usize].swapchains > 0 && !self.is_left_out(window)
    }

    /// Why a present to these windows belongs to the next frame, if it does.
    pub fn starts_over(&self, windows: &[u32]) -> Option<String> {
        let number = |window: u32| self.numbering().number(window);
        if let Some(again) = windows.iter().find(|window| self.all[**window as usize].presents > 0) {
            return Some(format!("window {} was about to present again", number(*again)));
        }
        let first = self.usual_order.iter().position(|window| self.is_active(*window))?;
        let has_later = self.order.iter().any(|(window, _)| self.usual_order[first..].contains(window));
        let first = self.usual_order[first];
        (has_later && windows.contains(&first))
            .then(|| format!("window {}, which usually comes first, was about to present", number(first)))
    }

    /// Whether [`Self::drawing_starts_over`] can have an answer now.
    pub fn heeds_drawing(&self) -> bool {
        !self.order.is_empty() && !self.draws_ahead
    }

    /// As [`Self::starts_over`], for the submit that draws these windows' images, so that it stays with its present.
    pub fn drawing_starts_over(&mut self, windows: &[u32]) -> Option<String> {
        let why = self.starts_over(windows).filter(|_| self.heeds_drawing())?;
        self.expected = windows.into();
        Some(why)
    }

    pub fn present(&mut self, windows: &[u32], thread: u32) {
        let expected = std::mem::take(&mut self.expected);
        self.draws_ahead |= !expected.is_empty() && !windows.iter().any(|window| expected.contains(window));
        for &position in windows {
            let window = &mut self.all[position as usize];
            if window.presents == 0 {
                self.order.push((position, thread));
            }
            window.presents += 1;
            window.has_ever_presented = true;
        }
    }

    /// Why the frame is whole, if it is.
    pub fn have_all_presented(&self) -> Option<&'static str> {
        let mut silent = (0..).zip(&self.all).filter(|(_, it)| it.swapchains > 0 && it.presents == 0);
        if silent.clone().any(|(position, _)| self.is_active(position)) {
            None
        } else if silent.any(|(_, window)| window.has_ever_presented) {
            Some("every active window presented")
        } else {
            Some("every window presented")
        }
    }

    /// Returns how often each window presented, by position.
    pub fn end_frame(&mut self) -> Vec<u32> {
        let order = std::mem::take(&mut self.order);
        // Threads present in any order.
        let is_settled = order.len() > 1 && order == self.last_order && order.iter().all(|it| it.1 == order[0].1);
        if is_settled && !order.iter().all(|(window, _)| self.usual_order.contains(window)) {
            self.usual_order = order.iter().map(|(window, _)| *window).collect();
        }
        self.last_order = order;
        let mut presents = Vec::new();
        for position in 0..self.all.len() as u32 {
            let window = &mut self.all[position as usize];
            presents.push(window.presents);
            if std::mem::take(&mut window.presents) > 0 {
                (window.absences, window.run) = (0, window.run.saturating_add(1));
                continue;
            }
            window.absences = window.absences.saturating_add(1);
            // One that comes back only now and then has a rate of its own.
            if self.is_left_out(position)
                && (1..STEADY_RUN).contains(&std::mem::take(&mut self.all[position as usize].run))
            {
                self.usual_order.retain(|other| *other != position);
            }
        }
        presents
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A digit presents that window, and a letter from `a` draws it. Spaces are ignored, and then put where frames end.
    fn divide(count: u64, calls: &str, thread_of: fn(u32) -> u32) -> String {
        let (mut windows, mut frames) = (Windows::default(), String::new());
        (0..count).for_each(|native| _ = windows.add_swapchain(native));
        for call in calls.replace(' ', "").chars() {
            let (presented, drawn) = (call.to_digit(10), [u32::from(call).wrapping_sub('a'.into())]);
            if presented.map_or_else(|| windows.drawing_starts_over(&drawn).is_some(), |_| false)
                || presented.is_some_and(|window| windows.starts_over(&[window]).is_some())
            {
                windows.end_frame();
                frames.push(' ');
            }
            frames.push(call);
            let Some(window) = presented else { continue };
            windows.present(&[window], thread_of(window));
            if windows.have_all_presented().is_some() {
                windows.end_frame();
                frames.push(' ');
            }
        }
        frames.trim_end().into()
    }

    #[track_caller]
    fn expect(count: u64, frames: &str) {
        assert_eq!(divide(count, frames, |_| 1), frames);
    }

    #[test]
    fn a_frame_waits_for_each_window_unless_it_sat_out_the_last() {
        expect(2, "01 10 0 0 0 10 01");
    }

    #[test]
    fn frames_are_whole_again_after_an_extra_present() {
        expect(3, "012 012 0 012 1 012 2 012 01 12 012 012");
    }

    #[test]
    fn a_window_that_pauses_comes_back_in_its_place() {
        expect(3, "012 012 012 02 02 02 02 012 012 12 12 12 012 012 01 01 01 2 012 012");
    }

    #[test]
    fn drawing_stays_with_its_present() {
        expect(2, "a0b1 a0b1 a0 a0b1 b1 a0b1");
    }

    #[test]
    fn a_program_that_draws_ahead_is_divided_by_its_presents() {
        expect(2, "ab0 a1b0 a1b0 a1b0");
    }

    #[test]
    fn threads_have_no_usual_order() {
        let frames = "01 01 01 10 01 10";
        assert_eq!(divide(2, frames, |window| window), frames);
    }
}
