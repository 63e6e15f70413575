//! Submitted work that the program has not yet seen finish. Until it has, the mapped memory that the work writes is
//! the GPU's.

use super::State;
use framelight_state::Id;
use framelight_state::ranges::Ranges;
use std::collections::VecDeque;
use std::ops::Range;

/// A program that never waits has long since finished the work beyond this many batches.
const MAX_FLIGHTS: usize = 1024;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MemoryWrite {
    pub memory: Id,
    pub range: Range<u64>,
    /// Every byte is written, as by a copy. A shader only may write any of them.
    pub is_certain: bool,
}

/// One batch.
#[derive(Default)]
pub struct Flight {
    pub frame: u64,
    pub queue: usize,
    pub fence: u64,
    /// Semaphores with their values, which are zero for binary ones.
    pub waits: Vec<(u64, u64)>,
    pub signals: Vec<(u64, u64)>,
    pub writes: Vec<MemoryWrite>,
}

#[derive(Default)]
pub struct Flights {
    /// In order of submission.
    all: VecDeque<Flight>,
}

impl State {
    /// Notes a batch of the frame under way.
    pub fn add_flight(&mut self, flight: Flight) {
        let dropped = self.flights.add(Flight { frame: self.frames.number, ..flight });
        self.settle(dropped);
    }
}

impl Flights {
    pub fn first_frame(&self) -> Option<u64> {
        self.all.front().map(|flight| flight.frame)
    }

    /// The frame of the latest flight that `picks` does.
    pub fn last_frame(&self, picks: impl Fn(&Flight) -> bool) -> Option<u64> {
        self.all.iter().rfind(|flight| picks(flight)).map(|flight| flight.frame)
    }

    /// Returns the writes of a flight that was dropped to make room.
    fn add(&mut self, flight: Flight) -> Vec<MemoryWrite> {
        // A fence or a binary semaphore that is used again now stands for this flight alone.
        for earlier in &mut self.all {
            if earlier.fence == flight.fence {
                earlier.fence = 0;
            }
            earlier.signals.retain(|signal| !flight.signals.contains(signal));
        }
        self.all.push_back(flight);
        if self.all.len() > MAX_FLIGHTS { self.land(|index, _| index == 0) } else { Vec::new() }
    }

    /// Removes the flights that `is_done` picks and all that must have finished before them, and returns their writes.
    pub fn land(&mut self, is_done: impl Fn(usize, &Flight) -> bool) -> Vec<MemoryWrite> {
        let (mut queues, mut reached, mut writes) = (Vec::new(), Vec::new(), Vec::new());
        for index in (0..self.all.len()).rev() {
            let flight = &self.all[index];
            if (is_done(index, flight) || queues.contains(&flight.queue) || flight.signals_up_to(&reached))
                && let Some(flight) = self.all.remove(index)
            {
                queues.push(flight.queue);
                reached.extend(flight.waits);
                writes.extend(flight.writes);
            }
        }
        writes
    }

    /// Whether one of them takes a timeline semaphore to this value or beyond.
    pub fn will_signal(&self, semaphore: u64, value: u64) -> bool {
        self.all.iter().flat_map(|flight| &flight.signals).any(|signal| signal.0 == semaphore && signal.1 >= value)
    }

    /// Returns what all flights write, and from now on allows that the program may write there too.
    pub fn doubt(&mut self) -> Vec<MemoryWrite> {
        let certain = self.all.iter_mut().flat_map(|flight| &mut flight.writes).filter(|write| write.is_certain);
        certain.map(|write| std::mem::replace(write, MemoryWrite { is_certain: false, ..write.clone() })).collect()
    }

    /// The ranges of one memory that flights write for certain, and those that they may write.
    pub fn writes_to(&self, memory: Id) -> (Ranges, Ranges) {
        let writes = self.all.iter().flat_map(|flight| &flight.writes).filter(|write| write.memory == memory);
        let pick =
            |is_certain| writes.clone().filter(|it| it.is_certain == is_certain).map(|it| it.range.clone()).collect();
        (pick(true), pick(false))
    }

    pub fn all_writes_to(&self, memory: Id) -> Ranges {
        let (mut all, possible) = self.writes_to(memory);
        all.extend(possible.iter());
        all
    }
}

impl Flight {
    /// Whether it must have finished for these semaphores to reach these values.
    pub fn signals_up_to(&self, reached: &[(u64, u64)]) -> bool {
        self.signals
            .iter()
            .any(|(semaphore, value)| reached.iter().any(|(other, at)| other == semaphore && value <= at))
    }
}

#[test]
fn a_fence_lands_its_queue_and_what_that_waited_for() {
    let flight = |queue, memory| Flight {
        queue,
        writes: vec![MemoryWrite { memory, range: 0..4, is_certain: true }],
        ..Flight::default()
    };
    let mut flights = Flights::default();
    flights.add(Flight { signals: vec![(7, 1)], ..flight(1, 10) });
    flights.add(Flight { signals: vec![(7, 2)], ..flight(1, 11) });
    flights.add(Flight { waits: vec![(7, 1)], ..flight(0, 12) });
    flights.add(Flight { fence: 5, ..flight(0, 13) });
    flights.add(flight(0, 14));
    let landed = flights.land(|_, flight| flight.fence == 5);
    assert_eq!(landed.iter().map(|write| write.memory).collect::<Vec<_>>(), [13, 12, 10]);
}
