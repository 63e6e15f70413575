//! Saves what a capture says about itself: the program, the trigger, and how long each frame took.

use super::saver::Saver;
use crate::device::Device;
use crate::os::{self, PerProcess};
use crate::record::Excerpt;
use crate::timing::{self, Charge, milliseconds};
use framelight_schema::f;
use framelight_state::saved;
use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant, SystemTime};

/// How long the program gets to make the waits that are charged to the last frames. It may have paused.
const WAITS_PATIENCE: Duration = Duration::from_millis(100);

/// What all captures of a device share. `environment` is what the user set at launch.
pub fn summary_of(device: &Device, environment: Vec<(String, String)>) -> saved::Summary {
    static RUN: PerProcess<RandomState> = PerProcess::new();
    let application = device.instance.creation().get(f::pApplicationInfo);
    let saved_at = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs());
    let system = saved::System { saved_at, ..device.state.lock().system.clone() };
    let program = saved::Program {
        path: os::program_path(),
        arguments: os::program_arguments(),
        environment,
        application: application.get(f::pApplicationName).str().into_owned(),
        engine: application.get(f::pEngineName).str().into_owned(),
    };
    saved::Summary { program, system, run: RUN.get().hash_one(std::process::id()), ..Default::default() }
}

impl Saver<'_> {
    pub(super) fn describe(&mut self, excerpt: &Excerpt) {
        let saved::Summary { program, system, run, .. } = summary_of(self.device, excerpt.settings.environment.clone());
        (self.summary.program, self.summary.system, self.summary.run) = (program, system, run);
        let trigger = &excerpt.trigger;
        let reason = trigger.reasons.first().map_or("", |reason| reason.name()).into();
        self.summary.trigger = saved::Trigger { frame: trigger.frame, reason, condition: trigger.condition.clone() };
        let recorders = self.manifest.recordings.iter().filter_map(|recording| Some(recording.recorded.as_ref()?.0));
        let threads: BTreeSet<u32> = self.manifest.journal.iter().map(|entry| entry.thread).chain(recorders).collect();
        self.manifest.threads =
            threads.into_iter().filter_map(|thread| Some((thread, os::thread_name(thread)?))).collect();
    }

    /// Comes last, as a frame's times are known only some frames after it.
    pub(super) fn add_times(&mut self, excerpt: &Excerpt) {
        let deadline = Instant::now() + WAITS_PATIENCE;
        let is_known = || excerpt.frames.last().is_none_or(|last| last.timing.get().is_some());
        while !is_known() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(2));
        }
        let mut ledger = self.device.state.lock().frames.ledger.clone();
        while !is_known() && ledger.close_oldest().is_some() {}

        for (index, timing) in excerpt.frames.iter().enumerate().filter_map(|(at, it)| Some((at, it.timing.get()?))) {
            let waits = timing.charges.iter().map(|charge| self.wait(charge)).collect();
            let frame = &mut self.summary.frames[index];
            *frame = saved::Frame {
                duration_ms: milliseconds(timing.duration_ns()),
                cpu_ms: milliseconds(timing.cpu_ns),
                waits,
                layer_ms: milliseconds(timing.layer_ns),
                layer_gpu_ms: milliseconds(timing.layer_gpu_ns),
                overlaps_save: timing.overlaps_save,
                ..std::mem::take(frame)
            };
        }
    }

    fn wait(&self, charge: &Charge) -> saved::Wait {
        saved::Wait {
            cause: charge.cause,
            ms: milliseconds(charge.ns),
            frame: charge.frame,
            call: charge.wait.as_ref().map(|wait| wait.call.into()),
            entry: charge.wait.as_ref().and_then(|wait| self.entry_of(wait, charge.frame)),
        }
    }

    fn entry_of(&self, wait: &timing::Wait, frame: u64) -> Option<u32> {
        let start_ns = self.since_origin(&wait.span).start;
        let frame = self.summary.frames.get(frame.checked_sub(self.summary.frames.first()?.number)? as usize)?;
        frame.entries.clone().rfind(|position| {
            let entry = &self.manifest.journal[*position as usize];
            let saved::Action::Call { call, .. } = entry.action else { return false };
            let is_named = self.calls.get(call as usize).is_some_and(|call| call.name() == wait.call);
            is_named && entry.thread == wait.thread && entry.start_ns <= start_ns
        })
    }
}
