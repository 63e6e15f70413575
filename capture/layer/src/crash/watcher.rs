//! The thread that notices a hang, and that keeps the launcher's view of the markers fresh.

use super::Watch;
use super::flights::Flights;
use crate::device::Device;
use crate::intercept::{guard, is_active};
use crate::link;
use crate::os::{self, PerProcess};
use framelight_crash::log::Record;
use framelight_state::crash::Reason;
use parking_lot::Mutex;
use std::hash::BuildHasher;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

pub(super) const COPY_PERIOD: Duration = Duration::from_millis(2);
const PERIOD: Duration = Duration::from_millis(20);
/// A longer gap between two looks means that the process was stopped, as in a debugger, and so does not count.
const LONGEST_GAP: Duration = Duration::from_millis(250);
/// A program whose every frame counts as a hang must not fill the disk.
const MOST_HANGS: u32 = 3;

static WATCHES: PerProcess<Mutex<Vec<Weak<Watch>>>> = PerProcess::new();

impl Watch {
    pub fn start_watching(self: &Arc<Self>, device: Weak<Device>) {
        // The driver may take its mappings away while the process exits.
        extern "C" fn stop_all() {
            guard(|| WATCHES.get().lock().iter().filter_map(Weak::upgrade).for_each(|watch| watch.stop_watching()));
        }
        let mut watches = WATCHES.get().lock();
        if watches.is_empty() {
            os::at_exit(stop_all);
        }
        watches.retain(|watch| watch.strong_count() > 0);
        watches.push(Arc::downgrade(self));
        let watch = self.clone();
        if let Err(error) = os::spawn("framelight-watch", move || _ = guard(|| watch.run(&device))) {
            link::notice(format!("A hang will leave no dump, as no thread could be started: {error}."));
        }
    }

    fn run(&self, device: &Weak<Device>) {
        let (mut last_look, mut hangs, mut hung_since) = (Instant::now(), 0, Instant::now());
        while is_active() {
            std::thread::sleep(if self.markers.are_copied() { COPY_PERIOD } else { PERIOD });
            let gap = std::mem::replace(&mut last_look, Instant::now()).elapsed().min(LONGEST_GAP);
            let mut flights = self.flights.lock();
            if flights.is_closed || flights.reported == Some(Reason::DeviceLost) {
                return;
            }
            self.retire(&mut flights);
            match (self.is_hung(&mut flights, gap), flights.reported) {
                (true, None) if hangs < MOST_HANGS => {
                    (hangs, hung_since) = (hangs + 1, Instant::now());
                    drop(flights);
                    device.upgrade().into_iter().for_each(|device| self.report_hang(&device));
                }
                (false, Some(_)) => {
                    flights.reported = None;
                    self.log.append(&Record::Resumed);
                    let seconds = (self.hang_after + hung_since.elapsed()).as_secs_f64();
                    link::notice(format!(
                        "The GPU went on after {seconds:.1} s. If that is usual, raise --hang-after."
                    ));
                }
                _ => {}
            }
        }
    }

    /// A batch that has not started may be waiting for another queue, so it has hung only if all have stopped.
    fn is_hung(&self, flights: &mut Flights, gap: Duration) -> bool {
        let (mut has_hung_within, mut are_all_still, mut has_work) = (false, true, false);
        for queue in flights.queues.values_mut() {
            let Some(first) = queue.batches.front().map(|batch| batch.number) else { continue };
            let own = self.markers.read(queue.lease.slot);
            // What is submitted later is no progress.
            let started = queue.batches.iter().take_while(|batch| batch.number <= own.started);
            let markers: Vec<_> = started.flat_map(|it| &it.leases).map(|it| self.markers.read(it.0.slot)).collect();
            let seen = rustc_hash::FxBuildHasher.hash_one((first, own, markers));
            let has_moved = std::mem::replace(&mut queue.seen, seen) != seen;
            queue.still_for = if has_moved { Duration::ZERO } else { queue.still_for + gap };
            let is_still = queue.still_for > self.hang_after;
            has_hung_within |= is_still && own.started >= first;
            (are_all_still, has_work) = (are_all_still && is_still, true);
        }
        has_hung_within || has_work && are_all_still
    }
}
