//! Saves what the program did in each frame.

use super::Error;
use super::contents::wait_for;
use super::saver::Saver;
use crate::record::{Action, Entry, Excerpt};
use crate::timing::{self, milliseconds};
use framelight_state::Id;
use framelight_state::ranges::Ranges;
use framelight_state::saved::{self, GpuTimes, ImageContents};
use rustc_hash::FxHashMap;

impl Saver<'_> {
    pub(super) fn add_journal(&mut self, excerpt: &Excerpt) -> Result<(), Error> {
        let mut read_ranges: FxHashMap<Id, Ranges> = FxHashMap::default();
        for (memory, range) in self.linear_resources().into_iter().filter_map(|(_, resource)| resource.place()) {
            read_ranges.entry(memory).or_default().insert(range);
        }
        for frame in &excerpt.frames {
            let first = self.manifest.journal.len();
            for entry in &excerpt.entries[frame.entries.clone()] {
                let Some(action) = self.action(entry, &read_ranges, frame.facts.number >= excerpt.trigger.frame)?
                else {
                    continue;
                };
                self.add_query_results(entry)?;
                if let (saved::Action::Call { call, .. } | saved::Action::Submit { call, .. }, Some(cause)) =
                    (&action, &entry.cause)
                {
                    self.gl.attribute(*call, cause);
                }
                let start_ns = timing::nanoseconds(entry.start).saturating_sub(self.origin_ns);
                let duration_ns = entry.duration.as_nanos() as u64;
                self.manifest.journal.push(saved::Entry { thread: entry.thread, start_ns, duration_ns, action });
            }
            let times = self.manifest.journal[first..].iter().filter_map(|entry| match &entry.action {
                saved::Action::Submit { gpu: Some(gpu), .. } => Some(gpu.span_ns.end - gpu.span_ns.start),
                _ => None,
            });
            let gpu_ms = times.reduce(|a, b| a + b).map(milliseconds);
            let entries = first as u32..self.manifest.journal.len() as u32;
            self.summary.frames.push(saved::Frame {
                entries,
                span_ns: self.since_origin(&frame.facts.span_ns),
                gpu_ms,
                ..frame.facts.clone()
            });
        }
        Ok(())
    }

    fn action(
        &mut self,
        entry: &Entry,
        read_ranges: &FxHashMap<Id, Ranges>,
        may_be_cover: bool,
    ) -> Result<Option<saved::Action>, Error> {
        Ok(Some(match &entry.action {
            Action::Call { call, result } => {
                saved::Action::Call { call: self.add_call(call, entry.stack), result: *result }
            }
            Action::Submit { call, recordings, timing, .. } => saved::Action::Submit {
                call: self.add_call(call, entry.stack),
                recordings: recordings.iter().map(|recording| self.add_recording(recording)).collect(),
                gpu: timing
                    .as_ref()
                    .map_or(Ok(None), |timing| wait_for(self.device, timing))?
                    .map(|times| GpuTimes { span_ns: self.since_origin(&times.span_ns), ..times }),
            },
            Action::Present { call, result, shown } => {
                let mut shown: Vec<_> = shown.iter().collect();
                shown.sort_by_key(|(window, ..)| *window);
                for (_, image, kept) in shown {
                    self.add_image_witness(self.manifest.journal.len(), *image, kept, may_be_cover)?;
                }
                saved::Action::Call { call: self.add_call(call, entry.stack), result: *result }
            }
            Action::SparseBind { call, contents } => {
                for (resource, kept) in contents {
                    if let ImageContents::Saved(bytes) =
                        self.image_contents(*resource, kept, "held after a sparse bind")?
                    {
                        let entry = self.manifest.journal.len() as u32;
                        self.manifest.rebound.push(saved::Witness { entry, resource: *resource, bytes });
                    }
                }
                saved::Action::Call { call: self.add_call(call, entry.stack), result: 0 }
            }
            Action::Gl(_) => return Ok(None),
            Action::MemoryChange { memory, written, is_ambiguous } => {
                let change = read_ranges.get(memory).map(|ranges| written.change().within(ranges));
                let Some(change) = change.filter(|change| !change.runs.is_empty()) else { return Ok(None) };
                let (memory, bytes) = (*memory, self.file.blobs(&change.new)?);
                let runs = change.runs.iter().map(|run| (run.start, run.end - run.start)).collect();
                if *is_ambiguous {
                    saved::Action::AmbiguousWrite { memory, runs, old: self.file.blobs(&change.old)?, new: bytes }
                } else {
                    saved::Action::HostWrite { memory, runs, bytes }
                }
            }
        }))
    }

    /// For the entry that is about to be added.
    fn add_query_results(&mut self, entry: &Entry) -> Result<(), Error> {
        let Action::Submit { query_results, .. } = &entry.action else { return Ok(()) };
        for (copy, results) in (0..).zip(query_results).filter_map(|(copy, it)| Some((copy, it.as_ref()?))) {
            wait_for(self.device, &results.outcome)?;
            let entry = self.manifest.journal.len() as u32;
            let saved = results.bytes().map(|bytes| saved::QueryResults { entry, copy, bytes: bytes.to_vec() });
            self.manifest.query_results.extend(saved);
        }
        Ok(())
    }
}
