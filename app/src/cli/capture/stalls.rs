//! What `capture` says and writes when the program stops making frames.

use crate::cli::console::say;
use crate::doctor::RunFacts;
use crate::remote::Host;
use framelight_launch::{Event, Launch, Place, State, write_whole};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};

pub struct Stalls {
    launch: Launch,
    host: Option<Host>,
    report: Option<PathBuf>,
    facts: RunFacts,
    is_stalled: bool,
    /// Where the threads were when a stall was last told of. A program that draws on demand idles there again and again.
    told: Option<Vec<(u32, String, Place)>>,
    /// The doctor takes a while, and the program's events go on.
    writer: Option<JoinHandle<()>>,
    doctors_text: Arc<OnceLock<String>>,
}

impl Stalls {
    pub fn new(launch: &Launch, host: Option<Host>, report: Option<PathBuf>) -> Self {
        let (facts, told, writer, doctors_text) = Default::default();
        Self { launch: launch.clone(), host, report, facts, is_stalled: false, told, writer, doctors_text }
    }

    pub fn note(&mut self, event: &Event) {
        self.facts.note(event);
        let Event::State(state) = event else { return };
        let was_stalled = std::mem::replace(&mut self.is_stalled, matches!(state, State::Stalled { .. }));
        match state {
            State::Stalled { threads, .. } if !was_stalled => {
                let resting = threads.iter().filter(|thread| !thread.is_calling);
                let places: Vec<_> =
                    resting.map(|thread| (thread.id, thread.last_call.clone(), thread.place)).collect();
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
                self.write();
                self.writer.take().into_iter().for_each(|writer| _ = writer.join());
            }
            _ => {}
        }
    }

    fn write(&mut self) {
        let Some(path) = self.report.clone() else { return };
        let (launch, doctors_text, earlier) = (self.launch.clone(), self.doctors_text.clone(), self.writer.take());
        let (run, host) = (self.facts.text(&launch.capture), self.host.clone());
        self.writer = Some(thread::spawn(move || {
            earlier.into_iter().for_each(|earlier| _ = earlier.join());
            let doctors_text = doctors_text.get_or_init(|| crate::cli::doctor::anonymous_text(&launch, host.as_ref()));
            match write_whole(&path, |file| writeln!(file, "{run}\n\n{doctors_text}")) {
                Ok(()) => say(format_args!("wrote a report with no names to {}", path.display())),
                Err(cause) => say(format_args!("cannot write the report to {}: {cause}", path.display())),
            }
        }));
    }
}
