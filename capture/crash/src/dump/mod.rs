//! Writes a mirror as a capture file.

mod calls;
mod verdict;

use crate::log::Stop;
use crate::{Mirror, addresses};
use calls::Assembly;
use framelight_file::Writer;
use framelight_link::Marker;
use framelight_schema::{Entry, Handle};
use framelight_state::crash::{self, CRASH_SECTION, Crash, Destruction, Place, Reason};
use framelight_state::saved::{self, Detail, ImageContents, Manifest, Summary};
use framelight_state::stacks::{STACKS_SECTION, Selection};
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const ONLY_ON_THE_GPU: &str = "a crash dump holds nothing that only the GPU had";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] framelight_file::Error),
    #[error("it could not be encoded: {0}")]
    Encoding(#[from] postcard::Error),
    #[error("the program wrote over its log, or died before it had begun one")]
    NoLog,
}

impl Mirror {
    /// For a process that has died, and so could not report it.
    pub fn stop_at_death(&self, text: String) -> Stop {
        let fault = Err("A driver reports a fault only when the device is lost.".into());
        let (markers, contents) = Default::default();
        Stop { reason: Reason::Signal, text, markers, fault, contents, time_ns: self.last_time_ns }
    }

    /// `name` is given the frame that triggered. Returns that frame, the file's path and its size.
    pub fn write_dump(
        &self,
        mut stop: Stop,
        threads: &[framelight_link::Thread],
        name: impl FnOnce(u64) -> PathBuf,
    ) -> Result<(u64, PathBuf, u64), Error> {
        let start = self.start.as_ref().ok_or(Error::NoLog)?;
        let mut assembly = Assembly::of(self);
        let noted: FxHashMap<u32, Marker> = stop.markers.iter().copied().collect();
        let marker = |slot| match stop.reason {
            Reason::Signal => self.board.marker(slot),
            _ => noted.get(&slot).copied().unwrap_or_default(),
        };
        let verdict = verdict::reach(self, start, &assembly, stop.reason, marker);
        if let Ok(fault) = &mut stop.fault {
            addresses::find_owners(&self.objects, &mut fault.addresses);
            fault.addresses.iter().flat_map(|it| &it.owners).for_each(|owner| assembly.include(owner.object));
        }
        assembly.add_objects();

        let frames = self.saved_frames(&assembly);
        let first_suspect = verdict.suspects.first().map(|suspect| suspect.entry);
        let holder = frames.iter().find(|frame| first_suspect.is_some_and(|entry| frame.entries.contains(&entry)));
        let with_work = frames.iter().rfind(|frame| frame.draws > 0 || frame.dispatches > 0);
        let latest = || with_work.or(frames.last());
        let frame = holder.or_else(latest).map_or(self.frame, |frame| frame.number);
        let mut summary = Summary { frames, ..start.summary.clone() };
        summary.trigger =
            saved::Trigger { frame, reason: stop.reason.name().into(), condition: Some(stop.text.clone()) };
        summary.system.saved_at = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs());

        let mut selection = Selection::default();
        let crash = Crash {
            reason: stop.reason,
            text: std::mem::take(&mut stop.text),
            way: start.way,
            unfinished: verdict.unfinished,
            suspects: verdict.suspects,
            caveats: verdict.caveats,
            fault: stop.fault.clone(),
            destroyed: self.destructions(&assembly.manifest, &mut selection),
            threads: threads.iter().map(|thread| self.saved_thread(thread, &mut selection)).collect(),
            kept_buffers: Vec::new(),
        };
        assembly.manifest.threads = threads.iter().map(|thread| (thread.id, thread.name.clone())).collect();
        let path = name(frame);
        let bytes = self.write_file(&path, &summary, assembly, crash, &stop, selection)?;
        Ok((frame, path, bytes))
    }

    fn write_file(
        &self,
        path: &Path,
        summary: &Summary,
        Assembly { calls, stacks, mut manifest, .. }: Assembly,
        mut crash: Crash,
        stop: &Stop,
        selection: Selection,
    ) -> Result<u64, Error> {
        let mut file = Writer::create(path)?;
        for (id, bytes) in &stop.contents {
            let object = manifest.objects.binary_search_by_key(id, |object| object.id).map(|at| &manifest.objects[at]);
            if let Ok(saved::Object { detail: Detail::Buffer { binding: Some(binding), .. }, .. }) = object {
                let (size, bytes) = (bytes.0.len() as u64, file.blobs(&bytes.0)?);
                let range = saved::MemoryRange { memory: binding.memory, offset: binding.offset, size, bytes };
                manifest.keyframe.memory.push(range);
                crash.kept_buffers.push(*id);
            }
        }
        let missing = |object: &saved::Object| saved::ImageState {
            image: object.id,
            layouts: Default::default(),
            contents: ImageContents::Missing(ONLY_ON_THE_GPU.into()),
        };
        manifest.keyframe.images = manifest.objects.iter().filter(|it| it.kind == Handle::Image).map(missing).collect();
        manifest.keyframe.open_labels = self.open_labels.clone();

        file.section(saved::SUMMARY_SECTION, &postcard::to_stdvec(summary)?)?;
        file.section(saved::MANIFEST_SECTION, &postcard::to_stdvec(&manifest)?)?;
        file.section(saved::CALLS_SECTION, &framelight_schema::encode(calls.iter()))?;
        file.section(STACKS_SECTION, &postcard::to_stdvec(&selection.finish(&self.stacks, &stacks))?)?;
        file.section(CRASH_SECTION, &postcard::to_stdvec(&crash)?)?;
        Ok(file.finish()?)
    }

    /// Those that have ended, and the one that never did, if it had begun.
    fn saved_frames(&self, assembly: &Assembly) -> Vec<saved::Frame> {
        let since = self.frames.back().map(|frame| frame.facts.span_ns.end);
        let since = since.or(self.start.as_ref().map(|start| start.time_ns)).unwrap_or(0);
        let (span_ns, ended_by) = (since..self.last_time_ns.max(since), "the crash".into());
        let under_way = saved::Frame { number: self.frame, span_ns, ended_by, ..Default::default() };
        let has_begun = self.frames.back().is_none_or(|last| last.end < self.end());
        let all = self.frames.iter().map(|frame| (frame.facts.clone(), frame.end));
        let all = all.chain(has_begun.then_some((under_way, self.end())));
        let mut first = 0;
        let saved = all.map(|(facts, end)| {
            let end = assembly.entry_at(end);
            let entries = std::mem::replace(&mut first, end)..end;
            let (draws, dispatches) = assembly.work_in(entries.clone());
            let span_ns = assembly.since_origin(&facts.span_ns);
            let duration_ms = (span_ns.end.saturating_sub(span_ns.start) as f64 / 1e6 - facts.layer_ms).max(0.0);
            let cpu_ms = (duration_ms - assembly.waiting_ms_in(entries.clone())).max(0.0);
            saved::Frame { entries, span_ns, duration_ms, cpu_ms, draws, dispatches, ..facts }
        });
        saved.collect()
    }

    fn destructions(&self, manifest: &Manifest, selection: &mut Selection) -> Vec<Destruction> {
        let destruction = |object: &saved::Object| {
            let death = self.objects.known.get(&object.id)?.death.as_ref()?;
            Some(Destruction {
                object: object.id,
                frame: death.frame,
                seconds_before: self.last_time_ns.saturating_sub(death.moment.span_ns.end) as f64 / 1e9,
                thread: death.moment.thread,
                stack: selection.add(&self.stacks, death.stack),
            })
        };
        manifest.objects.iter().filter_map(destruction).collect()
    }

    fn saved_thread(&self, thread: &framelight_link::Thread, selection: &mut Selection) -> crash::Thread {
        crash::Thread {
            id: thread.id,
            name: thread.name.clone(),
            last_call: Entry::all().nth(thread.entry).map_or("", Entry::name).into(),
            place: match thread.place {
                framelight_link::Place::Program => Place::Program,
                framelight_link::Place::Layer => Place::Layer,
                framelight_link::Place::Driver => Place::Driver,
            },
            stack: selection.add(&self.stacks, thread.stack),
        }
    }
}
