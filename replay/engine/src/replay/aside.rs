//! Work with the program's bindings, outside its pass.

use super::{Replay, is_pass_state};
use crate::error::Result;

impl Replay {
    /// Does what comes before the next event is played, for a caller that is not a hook of [`Self::run_to`].
    pub fn load_for(&mut self, event: usize) -> Result<()> {
        self.step(event, |_, _| Ok(()))
    }

    /// Pauses, and binds the state of the event that comes next, under no condition. `record` begins a pass of its own.
    pub fn draw_aside(&mut self, event: usize, record: impl FnOnce(&Self) -> Result<()>) -> Result<()> {
        self.pause()?;
        // Lavapipe applies the count buffer of one indirect draw to later ones in the same submit.
        self.gpu.flush()?;
        let mut calls: Vec<_> = self.bound.latest.values().copied().collect();
        calls.retain(|(_, call)| !is_pass_state(self.script.call(*call).command()));
        calls.sort_unstable();
        calls.into_iter().try_for_each(|(_, call)| self.record(call))?;
        self.gpu.disturb_bound_state();
        self.with_mapped_addresses(event, || self.bind_selected_sequence(event).and_then(|()| record(self)))?;
        self.gpu.barrier();
        Ok(())
    }
}
