//! What `capture` says and writes when the program stops making frames.

use super::console::say;
use crate::doctor::RunFacts;
use framelight_launch::{Event, Launch, Place, State};
use std::path::PathBuf;
use std::thread::{self, JoinHandle};

pub struct Stalls {
    launch: Launch,
    report: Option<PathBuf>,
    facts: RunFacts,
    is_stalled: bool,
    /// Where the threads were when a stall was last told of. A program that draws on demand idles there again and again.
    told: Option<Vec<(u32, &'static str, Place)>>,
    /// The doctor takes a while, and the program's events go on.
    writer: Option<JoinHandle<()>>,
}

impl Stalls {
    pub fn new(launch: &Launch, report: Option<PathBuf>) -> Self {
        Self { launch: launch.clone(), report, facts: RunFacts::default(), is_stalled: false, told: None, writer: None }
    }

    pub fn note(&mut self, event: &Event) {
        self.facts.note(event);
        let Event::State(state) = event else { return };
        let was_stalled = std::mem::replace(&mut self.is_stalled, matches!(state, State::Stalled { .. }));
        match state {
            State::Stalled { threads, .. } if !was_stalled => {
                let resting = threads.iter().filter(|thread| !thread.is_calling);
                let places: Vec<_> = resting.map(|thread| (thread.id, thread.last_call, thread.place)).collect();
                if self.told.replace(places.clone()) != Some(places) {
                    say(state);
                    threads.iter().for_each(|thread| say(format_args!("  {thread}")));
                    if self.report.is_none() {
                        say("  with --report FILE, this is written down for a bug report, with no names");
                    }
                    self.write();
                }
            }
            State::Ended(_) => {
                // The report of a stall that lasted to the end stays as it is.
                if !self.facts.has_stalled() || self.writer.is_none() {
                    self.write();
                }
                self.writer.take().into_iter().for_each(|writer| _ = writer.join());
            }
            _ => {}
        }
    }

    fn write(&mut self) {
        let Some(path) = self.report.clone() else { return };
        let (launch, facts, earlier) = (self.launch.clone(), self.facts.clone(), self.writer.take());
        self.writer = Some(thread::spawn(move || {
            earlier.into_iter().for_each(|earlier| _ = earlier.join());
            match super::doctor::write_report(&path, &launch, &facts) {
                Ok(()) => say(format_args!("wrote a report with no names to {}", path.display())),
                Err(error) => say(format_args!("{error:#}")),
            }
        }));
    }
}
