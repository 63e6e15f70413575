//! What a report says about a run. None of it is a name.

use super::text::section;
use framelight_launch::{CaptureOptions, Event, Exit, FrameEnd, State, ThreadReport};

#[derive(Clone, Default)]
pub struct RunFacts {
    has_used_vulkan: bool,
    gpu: Option<String>,
    last_frame: Option<u64>,
    /// Kept until the next frame, so that it outlasts stopping the program.
    stalled_threads: Option<Vec<ThreadReport>>,
    is_capturing: bool,
    has_crash_dump: bool,
    exit: Option<Exit>,
}

impl RunFacts {
    pub fn note(&mut self, event: &Event) {
        match event {
            Event::State(State::Connected { gpu, .. }) => {
                (self.has_used_vulkan, self.gpu) = (true, gpu.clone().or(self.gpu.take()));
            }
            Event::State(State::Stalled { threads, .. }) => self.stalled_threads = Some(threads.clone()),
            Event::State(State::Ended(ending)) => self.exit = Some(ending.exit),
            Event::Frame(frame) => (self.last_frame, self.stalled_threads) = (Some(frame.number), None),
            Event::Capturing { .. } => self.is_capturing = true,
            Event::Saved(saved) if saved.crash.is_some() => self.has_crash_dump = true,
            Event::Saved(_) | Event::Failed { .. } | Event::Withdrawn { .. } => self.is_capturing = false,
            _ => {}
        }
    }

    pub fn has_stalled(&self) -> bool {
        self.stalled_threads.is_some()
    }

    pub fn text(&self, options: &CaptureOptions) -> String {
        let mut lines = vec![match (self.last_frame, &self.gpu) {
            (Some(frame), _) => format!("Its last frame was {frame}."),
            (None, Some(_)) => "It made a device, and finished no frame.".into(),
            (None, None) if self.has_used_vulkan => "It started Vulkan, and made no device.".into(),
            (None, None) => "No use of Vulkan was seen.".into(),
        }];
        if let Some(threads) = &self.stalled_threads {
            lines.push("Then it made no frame for 5 s or more:".into());
            lines.extend(
                threads.iter().zip(1..).map(|(thread, number)| format!("  Thread {number} is {}", thread.doing())),
            );
        }
        lines.extend(self.is_capturing.then(|| "A capture was under way.".into()));
        lines.extend(self.has_crash_dump.then(|| "A crash dump was saved.".into()));
        lines.extend(self.exit.map(|exit| format!("It {exit}.")));
        lines.extend(self.gpu.as_ref().map(|gpu| format!("GPU: {gpu}")));
        lines.push(format!("Options: {}", options_in_words(options)));
        section("The program's run", &lines)
    }
}

fn options_in_words(options: &CaptureOptions) -> String {
    let frame_end = match &options.frame_end {
        FrameEnd::Label(_) => "label".into(),
        other => format!("{other:?}"),
    };
    let switches = [
        ("call stacks", options.stacks),
        ("crash dump", options.crash_dump.is_some()),
        ("portable checkpoints", options.crash_dump.is_some_and(|crash| crash.is_portable)),
        ("conditions", options.conditions.armed().next().is_some()),
        ("keeping the past", options.keep_last_seconds.is_some()),
        ("overlay", options.overlay),
        ("a chosen GPU", options.gpu.is_some()),
    ];
    let first = format!("frame end {frame_end}, host writes {:?}", options.host_writes).to_lowercase();
    switches.into_iter().filter(|(_, is_on)| *is_on).fold(first, |all, (name, _)| all + ", " + name)
}
