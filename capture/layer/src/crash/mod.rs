//! Watches a device for a crash: puts checkpoints among its commands, streams its calls to the launcher, and reports a
//! loss or a hang. The launcher writes the dump, so the layer handles no signal and the program's handlers are its own.
//!
//! Its locks come after the device's state, and in this order: the flights, the log.

mod checkpoints;
mod extensions;
mod flights;
mod inline;
mod log;
mod markers;
mod passes;
mod report;
mod watcher;

pub use checkpoints::{Checkpointer, Checkpoints};
pub use extensions::Extensions;

use crate::device::Device;
use crate::gpu::Gpu;
use crate::link;
use crate::track::Object;
use flights::Flights;
use framelight_crash::log::Record;
use framelight_link::{Board, CrashOptions, FromProgram};
use framelight_state::crash::Way;
use log::Log;
use markers::Markers;
use parking_lot::Mutex;
use passes::Passes;
use std::sync::Arc;
use std::time::Duration;

pub struct Watch {
    log: Log,
    markers: Markers,
    pub passes: Passes,
    flights: Mutex<Flights>,
    extensions: Extensions,
    hang_after: Duration,
}

impl Watch {
    /// Says so if the device cannot be watched.
    ///
    /// # Safety
    /// The device has just been made, with these extensions.
    pub unsafe fn start(gpu: &Arc<Gpu>, extensions: Extensions, options: &CrashOptions) -> Option<Arc<Self>> {
        let make = || {
            let (board, descriptor) = Board::create().map_err(|error| error.to_string())?;
            let board = Arc::new(board);
            // SAFETY: passed on to the caller.
            let markers = unsafe { Markers::new(gpu, &board, &extensions) }.map_err(|error| error.to_string())?;
            link::send_with(FromProgram::Board, descriptor);
            let hang_after = Duration::try_from_secs_f64(options.hang_after_seconds).unwrap_or(Duration::MAX);
            let (log, passes, flights) = (Log::new(board), Passes::default(), Mutex::default());
            Ok(Arc::new(Self { log, markers, passes, flights, extensions, hang_after }))
        };
        make().inspect_err(|why: &String| link::notice(format!("A crash will leave no dump: {why}."))).ok()
    }

    pub fn add_render_pass(&self, device: &Device, pass: &Object) {
        if self.extensions.way() == Way::Portable {
            self.passes.add(device, pass.handle, pass.creation());
        }
    }

    /// The device is about to go, and is idle.
    pub fn close(&self) {
        self.stop_watching();
        self.markers.free();
        self.log.append(&Record::Closed);
    }

    fn stop_watching(&self) {
        let mut flights = self.flights.lock();
        self.retire(&mut flights);
        flights.is_closed = true;
    }
}
