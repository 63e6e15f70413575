//! The program's writes to mapped memory.

use super::Replay;
use crate::error::{Error, Result};
use framelight_model::Capture;
use framelight_state::Id;
use framelight_state::saved::Action;

const WORD: usize = 4;

/// The journal's ambiguous writes, which are not events: for each, the index of the event that it comes before, and
/// its own entry. They ascend.
pub(super) fn place_ambiguous(capture: &Capture) -> Vec<(usize, u32)> {
    let entries =
        (0..).zip(&capture.manifest.journal).filter(|(_, it)| matches!(it.action, Action::AmbiguousWrite { .. }));
    let mut event = 0;
    let place = |(entry, _)| {
        event += capture.events[event..].iter().take_while(|event| event.entry < entry).count();
        (event, entry)
    };
    entries.map(place).collect()
}

impl Replay {
    pub(super) fn write_ambiguous_before(&mut self, event: usize) -> Result<()> {
        let mut next = self.ambiguous_writes.partition_point(|(before, _)| *before < event);
        while let Some(&(_, entry)) = self.ambiguous_writes.get(next).filter(|(before, _)| *before == event) {
            self.write_memory(entry)?;
            next += 1;
        }
        Ok(())
    }

    pub(super) fn write_memory(&mut self, entry: u32) -> Result<()> {
        let capture = self.capture.clone();
        self.pause()?;
        self.gpu.barrier();
        let action = &capture.manifest.journal[entry as usize].action;
        if let Action::HostWrite { memory, runs, .. } | Action::AmbiguousWrite { memory, runs, .. } = action {
            self.objects.memory.update_mirrors(*memory, runs, &self.objects.images);
        }
        let (memory, runs, bytes) = match action {
            Action::HostWrite { memory, runs, bytes } => (*memory, runs, capture.bytes(bytes)?),
            Action::AmbiguousWrite { memory, runs, old, new } => {
                (*memory, runs, self.merge(*memory, runs, &capture.bytes(old)?, &capture.bytes(new)?)?)
            }
            _ => return Ok(()),
        };
        self.objects.memory.write(memory, runs, &bytes, &self.objects.images)
    }

    fn merge(&self, memory: Id, runs: &[(u64, u64)], old: &[u8], new: &[u8]) -> Result<Vec<u8>> {
        let size = runs.iter().fold(0u64, |sum, (_, size)| sum.saturating_add(*size));
        if [old.len() as u64, new.len() as u64] != [size; 2] {
            return Err(Error::Damaged("a write to memory has fewer bytes than it says".into()));
        }
        let mut bytes = self.objects.memory.read(memory, runs, old)?;
        let mut start = 0;
        for run in runs.iter().map(|&(_, size)| size as usize) {
            let range = start..start + run;
            take_unwritten(&mut bytes[range.clone()], &old[range.clone()], &new[range]);
            start += run;
        }
        Ok(bytes)
    }
}

/// A word that the replay's shaders have left alone was changed by the program.
fn take_unwritten(replayed: &mut [u8], old: &[u8], new: &[u8]) {
    for (replayed, (old, new)) in replayed.chunks_mut(WORD).zip(old.chunks(WORD).zip(new.chunks(WORD))) {
        if replayed == old {
            replayed.copy_from_slice(new);
        }
    }
}

#[test]
fn a_word_that_the_replay_wrote_is_kept() {
    let mut replayed = [1, 1, 1, 1, 1, 7, 1, 1];
    take_unwritten(&mut replayed, &[1; 8], &[2; 8]);
    assert_eq!(replayed, [2, 2, 2, 2, 1, 7, 1, 1]);
}
