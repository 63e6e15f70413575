//! Counters for each draw and dispatch. They take replays of their own, as counting slows a GPU down.

mod hardware;
mod registers;
mod statistics;

pub use statistics::{FRAGMENT_INVOCATIONS, PRIMITIVES, SAMPLES_PASSED};

use crate::error::Result;
use crate::replay::Replay;
use framelight_model::{Capture, Cursor, EventKind, FrameEvents};
use framelight_protocol::{Counter, Counters, EventCounters, Job};
use framelight_schema::f;
use framelight_shader::Stage;
use framelight_state::Id;
use std::ops::Range;

/// A draw or a dispatch.
struct Subject {
    event: usize,
    is_draw: bool,
    /// 0 with shader objects.
    pipeline: Id,
    /// A bit for each [`Stage`] that it runs.
    stages: u32,
    /// Of a dispatch whose size is among its arguments, for where no query counts them.
    stated_invocations: Option<f64>,
}

impl Subject {
    fn runs(&self, stage: Stage) -> bool {
        self.stages >> stage as u32 & 1 == 1
    }
}

/// The answer while it is being filled in. It has a row for each subject.
struct Sheet(Counters);

impl Sheet {
    /// `value` is given each subject's position. A column with no values is left out.
    fn add(&mut self, name: &str, description: &str, value: impl Fn(usize) -> Option<f64>) {
        let Counters { columns, events, .. } = &mut self.0;
        let mut is_used = false;
        for (row, event) in events.iter_mut().enumerate() {
            if let Some(value) = value(row).filter(|value| value.is_finite()) {
                event.values.resize(columns.len(), None);
                event.values.push(Some(value));
                is_used = true;
            }
        }
        let plain = snake_case(name);
        let mut names = std::iter::once(plain.clone()).chain((2..).map(|number| format!("{plain}_{number}")));
        let name = names.find(|name| columns.iter().all(|column| column.name != *name)).unwrap_or_default();
        columns.extend(is_used.then(|| Counter { name, description: description.into() }));
    }

    fn note(&mut self, note: String) {
        self.0.notes.push(note);
    }
}

/// What a frame's counters are taken over.
struct Survey {
    events: Range<usize>,
    subjects: Vec<Subject>,
}

impl Survey {
    fn of(replay: &Replay, frame: &FrameEvents) -> (Self, Sheet) {
        let (capture, mut cursor) = (&replay.capture, replay.capture.cursor());
        let work = frame.events.clone();
        let work = work.filter(|&event| matches!(capture.events[event].kind, EventKind::Draw | EventKind::Dispatch));
        let subjects = work.map(|event| Subject {
            event,
            is_draw: capture.events[event].kind == EventKind::Draw,
            stages: cursor.seek(event).stages().fold(0, |all, it| all | 1 << it.stage as u32),
            stated_invocations: stated_invocations(capture, &cursor),
            pipeline: cursor.bind_point().map_or(0, |point| point.pipeline),
        });
        let subjects: Vec<_> = subjects.collect();
        let row = |it: &Subject| EventCounters { event: (it.event - frame.events.start) as u32, values: Vec::new() };
        let sheet = Counters { frame: frame.number, events: subjects.iter().map(row).collect(), ..Counters::default() };
        (Self { events: frame.events.clone(), subjects }, Sheet(sheet))
    }

    /// The position of an event among the subjects.
    fn row_of(&self, event: usize) -> Option<usize> {
        self.subjects.binary_search_by_key(&event, |subject| subject.event).ok()
    }
}

/// The last frame's, which the table and the hints share.
#[derive(Default)]
pub struct Cache(Option<Counters>);

impl Cache {
    /// Pipeline statistics and samples.
    pub fn basic(&mut self, replay: &mut Replay, frame: &FrameEvents, job: &dyn Job) -> Result<&Counters> {
        let counters = match self.0.take().filter(|known| known.frame == frame.number) {
            Some(known) => known,
            None => {
                let (survey, mut sheet) = Survey::of(replay, frame);
                statistics::count(replay, &survey, &mut sheet, job)?;
                sheet.0
            }
        };
        Ok(self.0.insert(counters))
    }

    /// Those, and all that the driver adds.
    pub fn all(&mut self, replay: &mut Replay, frame: &FrameEvents, job: &dyn Job) -> Result<Counters> {
        let mut sheet = Sheet(self.basic(replay, frame, job)?.clone());
        let (survey, _) = Survey::of(replay, frame);
        registers::count(replay, &survey, &mut sheet);
        hardware::count(replay, &survey, &mut sheet, job)?;
        Ok(sheet.0)
    }
}

fn stated_invocations(capture: &Capture, cursor: &Cursor) -> Option<f64> {
    let call = capture.event_call(cursor.event())?;
    let size = capture.reflection(cursor.stages().find(|it| it.stage == Stage::Compute)?).workgroup_size?;
    let groups = [f::groupCountX, f::groupCountY, f::groupCountZ].map(|axis| Some(call.get(axis).present()?.u32()));
    groups.into_iter().chain(size.map(Some)).map(|factor| factor.map(f64::from)).product()
}

fn snake_case(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_lowercase()
}
