//! What each thread of a program is doing, for when it has stopped making frames.

use crate::os;
use framelight_link::{Descriptor, Place, Thread, ThreadTable};
use framelight_schema::Entry;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

const PERIOD: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ThreadReport {
    pub id: u32,
    pub name: String,
    pub last_call: String,
    pub place: Place,
    /// It has made calls in the last second.
    pub is_calling: bool,
    /// Such as "asleep", where the system says.
    pub activity: Option<String>,
}

impl ThreadReport {
    /// All but its name, which may be private.
    pub fn doing(&self) -> String {
        let call = &self.last_call;
        let place = match self.place {
            _ if self.is_calling => format!("still making calls, the last being {call}"),
            Place::Program => format!("in the program, since {call} returned"),
            Place::Layer => format!("in Framelight's layer, in {call}"),
            Place::Driver => format!("in the driver, in {call}"),
        };
        self.activity
            .as_ref()
            .filter(|_| !self.is_calling)
            .map_or(place.clone(), |activity| format!("{place} ({activity})"))
    }
}

impl fmt::Display for ThreadReport {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "thread {} ({}) is {}", self.id, self.name.escape_debug(), self.doing())
    }
}

#[derive(Default)]
pub(crate) struct Threads {
    pub table: Option<Arc<ThreadTable>>,
    pub reports: Vec<ThreadReport>,
    last_look: Option<(Instant, Vec<Thread>)>,
}

impl Threads {
    pub fn open(descriptor: Option<Descriptor>) -> Self {
        Self { table: descriptor.and_then(|it| ThreadTable::open(it).ok()).map(Arc::new), ..Self::default() }
    }

    /// Renews the reports, unless they are fresh.
    pub fn look(&mut self, pid: u32) {
        let is_due = self.last_look.as_ref().is_none_or(|(time, _)| time.elapsed() > PERIOD);
        let Some(threads) = self.table.as_ref().filter(|_| is_due).map(|table| table.threads()) else { return };
        let before = self.last_look.take().map(|(_, threads)| threads).unwrap_or_default();
        let report = |thread: &Thread| {
            let (name, state) = os::thread_state(pid, thread.id).unzip();
            ThreadReport {
                id: thread.id,
                name: name.unwrap_or_else(|| thread.name.clone()),
                last_call: Entry::all().nth(thread.entry).map_or("", Entry::name).into(),
                place: thread.place,
                is_calling: before.iter().any(|earlier| earlier.id == thread.id && earlier.calls != thread.calls),
                activity: state.and_then(|state| match state {
                    'R' => Some("running".into()),
                    'S' => Some("asleep".into()),
                    'D' => Some("waiting in the kernel".into()),
                    'T' | 't' => Some("stopped, as by a debugger".into()),
                    _ => None,
                }),
            }
        };
        self.reports = threads.iter().map(report).collect();
        self.last_look = Some((Instant::now(), threads));
    }
}
