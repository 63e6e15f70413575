//! What becomes of the files that the layer saves.

use super::Supervisor;
use crate::{Destination, Event, Saved};
use std::path::Path;

/// One of the longest frames so far.
pub(super) struct Worst {
    saved: Saved,
    duration_ms: f64,
}

impl Supervisor {
    /// `worst_ms` is its duration, if it is one of the run's worst frames.
    pub(super) fn saved(&mut self, mut saved: Saved, worst_ms: Option<f64>) {
        if !saved.is_provisional {
            self.move_if_first(&mut saved);
        }
        crate::trust::remember(&saved.path);
        self.record.saved += 1;
        self.reporter.send(Event::Saved(saved.clone()));
        let Some(duration_ms) = worst_ms else { return };
        let place = self.worst.partition_point(|other| other.duration_ms >= duration_ms);
        self.worst.insert(place, Worst { saved, duration_ms });
        let kept = self.plan.options.conditions.worst.map_or(usize::MAX, |count| count as usize).min(self.worst.len());
        for Worst { saved, .. } in self.worst.split_off(kept) {
            if saved.is_provisional && std::fs::remove_file(&saved.path).is_ok() {
                self.record.saved -= 1;
                self.reporter.send(Event::Withdrawn { frame: saved.frame });
            }
        }
    }

    /// The run is over, so no frame can displace these.
    pub(super) fn confirm_worst(&mut self) {
        let mut worst = std::mem::take(&mut self.worst);
        if let Some(longest) = worst.first_mut() {
            self.move_if_first(&mut longest.saved);
            crate::trust::remember(&longest.saved.path);
            self.reporter.send(Event::Worst(worst.into_iter().map(|it| (it.saved, it.duration_ms)).collect()));
        }
    }

    /// Only the launcher knows which of several processes saved first.
    pub(super) fn move_if_first(&mut self, saved: &mut Saved) {
        let Destination::File(path) = &self.plan.destination else { return };
        if !std::mem::replace(&mut self.has_first_file, true) {
            match std::fs::rename(&saved.path, path) {
                Ok(()) => self.moved = Some([std::mem::replace(&mut saved.path, Path::to_owned(path)), path.clone()]),
                Err(error) => self.notice(format!("cannot move the capture to {}: {error}", path.display())),
            }
        }
    }
}
