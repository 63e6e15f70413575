//! One line on a terminal that says what takes so long. Logs get nothing.

use framelight_protocol::inert;
use std::io::{self, IsTerminal, Write};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

/// Quicker work is not worth a flicker.
const DELAY: Duration = Duration::from_millis(300);
const PERIOD: Duration = Duration::from_millis(100);
const WIPE: &str = "\r\x1b[K";
/// A line that wrapped could not be wiped.
const WRAP_OFF: &str = "\x1b[?7l";
const WRAP_ON: &str = "\x1b[?7h";

static LINE: Mutex<Line> = Mutex::new(Line { work: None, is_drawn: false });
/// Whether a thread draws the line. It has one of its own, so that the seconds go on while a step says nothing.
static HAS_PAINTER: LazyLock<bool> = LazyLock::new(|| {
    let paint = || loop {
        thread::sleep(PERIOD);
        line().draw();
    };
    io::stderr().is_terminal()
        && std::env::var_os("TERM").is_none_or(|kind| kind != "dumb")
        && thread::Builder::new().spawn(paint).is_ok()
});

pub struct Line {
    /// What is being done, and since when.
    work: Option<(String, Instant)>,
    is_drawn: bool,
}

impl Line {
    fn draw(&mut self) {
        if let Some((text, since)) = self.work.as_ref().filter(|(_, since)| since.elapsed() >= DELAY) {
            let seconds = since.elapsed().as_secs();
            _ = io::stderr().write_all(format!("{WIPE}{WRAP_OFF}{text} ({seconds} s){WRAP_ON}").as_bytes());
            self.is_drawn = true;
        }
    }
}

fn line() -> MutexGuard<'static, Line> {
    LINE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The line stays away for as long as this is held.
pub fn wipe() -> MutexGuard<'static, Line> {
    let mut line = line();
    if std::mem::take(&mut line.is_drawn) {
        _ = io::stderr().write_all(WIPE.as_bytes());
    }
    line
}

/// One piece of work's use of the line, which is wiped when this is dropped.
#[derive(Default)]
pub struct ProgressLine {
    since: Option<Instant>,
}

impl ProgressLine {
    pub fn show(&mut self, text: &str, fraction: f32) {
        self.tell(&format!("{text}: {:.0}%", fraction * 100.0));
    }

    /// For work that cannot say how far it has come.
    pub fn tell(&mut self, text: &str) {
        if *HAS_PAINTER {
            line().work =
                Some((inert(text).replace(char::is_control, " "), *self.since.get_or_insert_with(Instant::now)));
        }
    }

    pub fn clear(&mut self) {
        if self.since.take().is_some() {
            wipe().work = None;
        }
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.clear();
    }
}
